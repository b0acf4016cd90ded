from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m in (("", 3), ("", 7), ("a single house", 1)):
        w, b = away_from_zero(rng, 2)
        yield Call(description, x=away_from_zero(rng, m), w=w, b=b)
    yield Call("arrays of integers", x=rng.integers(1, 9, 4), w=0.25, b=away_from_zero(rng))


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "For one house, the prediction is its size times the weight, plus the bias.",
        "Arithmetic on an array acts on every entry, so the formula for one house works for all.",
    ],
    mistakes=[
        Mistake("bias left out", "Every prediction is off by b. Add the bias.", {" + b": ""}),
        Mistake("bias subtracted", "You subtract the bias. It is added.", {" + b": " - b"}),
        Mistake(
            "w and b swapped",
            "w and b have changed places: the weight is the one that multiplies the size.",
            {"w * x + b": "b * x + w"},
        ),
        Mistake(
            "bias added first",
            "You add the bias before multiplying. The weight should multiply only the size.",
            {"w * x + b": "w * (x + b)"},
        ),
        Mistake(
            "first house only",
            "You return one number, the first house's price. Return one for every house.",
            {"w * x + b": "w * x[0] + b"},
        ),
        Mistake(
            "array inside a list",
            "Your predictions are right, but wrapped in an extra list. Arithmetic on `x` already "
            "gives one for every house, so it needs no square brackets around it.",
            {"w * x + b": "[w * x + b]"},
        ),
        Mistake(
            "integer buffer",
            "Your predictions lose their decimals when x holds integers. An array made with "
            "`zeros_like(x)` or `x.copy()` can only hold integers too.",
            {"return w * x + b": "return (w * x + b).astype(x.dtype)"},
        ),
    ],
)
