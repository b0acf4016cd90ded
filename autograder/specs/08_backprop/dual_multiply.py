from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.backprop import dual
from gdutils.standins.backprop import with_duals


def generate_cases(rng: Rng) -> Iterator[Call]:
    for slope in (None, None, None, 0):
        yield Call("a constant" if slope == 0 else "", a=dual(rng), b=dual(rng, slope))


PRODUCT_RULE = "a.slope * b.value + a.value * b.slope"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "The value is the ordinary product of `a.value` and `b.value`.",
        "The slope has two terms. Each is one number's slope times the other number's value.",
    ],
    call=with_duals,
    parts=["value", "slope"],
    mistakes=[
        Mistake(
            "slopes multiplied",
            "You multiply the two slopes. That is the h² term, the one that is negligible. The "
            "slope is what multiplies h.",
            {PRODUCT_RULE: "a.slope * b.slope"},
        ),
        Mistake(
            "slopes added",
            "You add the slopes, as for a sum. In a product, each is scaled by the other's value.",
            {PRODUCT_RULE: "a.slope + b.slope"},
        ),
        Mistake(
            "one term only",
            "Your slope allows for only one of the two numbers changing. Both can.",
            {PRODUCT_RULE: "a.slope * b.value"},
            {PRODUCT_RULE: "a.value * b.slope"},
        ),
        Mistake(
            "slope times its own value",
            "You multiply each slope by its own value. It goes with the other number's value.",
            {PRODUCT_RULE: "a.slope * a.value + b.value * b.slope"},
        ),
        Mistake(
            "h² term kept",
            "You keep the product of the two slopes. It multiplies h², and is left out.",
            {PRODUCT_RULE: f"{PRODUCT_RULE} + a.slope * b.slope"},
        ),
        Mistake("terms subtracted", "The two terms of the slope are added.", {" + ": " - "}),
        Mistake(
            "dual numbers multiplied",
            "You multiply a whole dual number, which is the very thing that this function is to "
            "define. Calculate with `.value` and `.slope`.",
            {"a.value * b.value": "a * b"},
            {"a.value * b.value": "a.value * b"},
            error="recursion|multiply sequence|as an integer",
        ),
    ],
)
