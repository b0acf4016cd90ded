from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.backprop import dual
from gdutils.standins.backprop import with_duals


def generate_cases(rng: Rng) -> Iterator[Call]:
    for slope in (None, None, 1, 0):
        yield Call("a constant" if slope == 0 else "", a=dual(rng, slope))


exercise = Exercise(
    cases=generate_cases,
    hints=[
        "The value is `math.exp` of the value that comes in. Keep it in a variable.",
        "That result is also the local slope. The chain rule multiplies it by the incoming slope.",
    ],
    call=with_duals,
    parts=["value", "slope"],
    mistakes=[
        Mistake(
            "chain rule left out",
            "You return the local slope alone. It has to be multiplied by the slope that comes in.",
            {" * a.slope": ""},
        ),
        Mistake(
            "exp's slope taken from its input",
            "You use the input as the local slope. The local slope of exp is its result.",
            {"result * a.slope": "a.value * a.slope"},
            {"result * a.slope": "a.value"},
        ),
        Mistake(
            "exp of the slope",
            "You put the slope through exp. Only the value goes through it: the slope is "
            "multiplied by the local slope.",
            {"result * a.slope": "math.exp(a.slope)"},
            {"result * a.slope": "result * math.exp(a.slope)"},
            {"result * a.slope": "a.slope * math.exp(a.slope)"},
        ),
        Mistake(
            "local slope left out",
            "You pass the slope on unchanged. Multiply it by the local slope of exp.",
            {"result * ": ""},
        ),
        Mistake("slopes added", "Along a chain, slopes multiply. You add them.", {" * ": " + "}),
        Mistake(
            "rule for powers",
            "You use the rule for x to a fixed power. Here the exponent is what changes, and the "
            "local slope is the result itself.",
            {"result * a.slope": "a.value * math.exp(a.value - 1) * a.slope"},
        ),
        Mistake(
            "exp of the dual number",
            "`math.exp` needs a plain number. Give it the dual number's `.value`.",
            {"(a.value)": "(a)"},
            error="real number",
        ),
        Mistake(
            "calls the dual number's exp",
            "`a.exp()` is the very thing that this function is to define. Use `math.exp` on the "
            "dual number's `.value`.",
            {"math.exp(a.value)": "a.exp()"},
            error="recursion",
        ),
    ],
)
