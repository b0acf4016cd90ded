from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero
from gdutils.standins import autodiff as standins


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, centres in (
        ("", [0, 3]),
        ("", [1, 4, -2, 0]),
        ("a single score", [5]),
        ("very large scores", [1000, 1002, 999]),
        ("very negative scores", [-1000, -1002]),
        ("scores that are far apart", [-1900, 1500, 1501]),
    ):
        x = np.round(centres + rng.uniform(-0.9, 0.9, len(centres)), 2)
        yield Call(description, x=x, g=away_from_zero(rng, low=1.5))


SHIFT, RULE = "c = np.max(x)", "lambda g: g * np.exp(x - ans)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Which c makes every exponent 0 or less, and one of them exactly 0?",
        "`ans` is L, already worked out. One of the two forms of the slope needs nothing else.",
        "Follow `cube_vjp`: define a function of g inside, and return it without calling it.",
    ],
    call=standins.value_and_vjp,
    parts=["logsumexp", "logsumexp_vjp"],
    shows="logsumexp(x={x}), and its rule with g={g}",
    # At a value near 1000, the usual tolerance would hide an error in the third decimal.
    rtol=1e-8,
    mistakes=[
        Mistake(
            "no shift",
            "You are right for small scores, but the exponentials overflow for large ones. "
            "Take the common factor out first.",
            {SHIFT: "c = 0"},
        ),
        Mistake(
            "wrong shift",
            "Your c still lets an exponential overflow when the scores are far apart. Choose it "
            "so that no exponent is above 0.",
            {SHIFT: "c = np.min(x)"},
            {SHIFT: "c = np.mean(x)"},
            {SHIFT: "c = x[0]"},
        ),
        Mistake(
            "wrong shift",
            "With very negative scores all your exponentials become 0. Choose c so that the "
            "largest of them is exactly 1.",
            {SHIFT: "c = np.max(np.abs(x))"},
            {SHIFT: "c = max(0, np.max(x))"},
        ),
        Mistake(
            "shift not added back",
            "You take c off the scores and never add it back after the log.",
            {"c + np.log": "np.log"},
        ),
        Mistake(
            "shift not taken off",
            "You add c after the log, but never take it off the scores.",
            {"np.exp(x - c)": "np.exp(x)"},
        ),
        Mistake(
            "nothing returned",
            "Your logsumexp returns None. It should end by returning L; printing is not returning.",
            {"return c +": "c +"},
        ),
        Mistake(
            "log left out",
            "The logarithm is missing from your value.",
            {"np.log(np.sum(np.exp(x - c)))": "np.sum(np.exp(x - c))"},
        ),
        Mistake(
            "log inside the sum",
            "You take the log of each term, which only undoes its exponential. Add up first.",
            {"np.log(np.sum(": "np.sum(np.log("},
        ),
        Mistake(
            "sum left out",
            "Your logsumexp returns several numbers. Add up the exponentials before the log.",
            {"np.sum(np.exp(x - c))": "np.exp(x - c)"},
            error="one number is wanted",
        ),
        Mistake(
            "g left out",
            "Your value and slopes are right, but the rule ignores g. The chain rule multiplies "
            "by it.",
            {"g * np.exp": "np.exp"},
        ),
        Mistake(
            "rule overflows",
            "Your value is right, but the rule overflows for large scores. Subtract inside the "
            "exponent, instead of dividing one huge number by another.",
            {"np.exp(x - ans)": "np.exp(x) / np.sum(np.exp(x))"},
        ),
        Mistake(
            "slopes do not add up to 1",
            "Your value is right, but your slopes do not add up to 1. Look at what you subtract "
            "in the rule's exponent: it should be L.",
            {"np.exp(x - ans)": "np.exp(x - np.max(x))"},
            {"np.exp(x - ans)": "np.exp(x)"},
            {"np.exp(x - ans)": "np.exp(x) / ans"},
        ),
        Mistake(
            "exponent reversed",
            "Your value is right, but the subtraction in the rule is the wrong way round.",
            {"x - ans": "ans - x"},
        ),
        Mistake(
            "slopes added up",
            "Your rule returns one number. It should return one for each entry of x.",
            {RULE: "lambda g: np.sum(g * np.exp(x - ans))"},
        ),
        Mistake(
            "rule returns no function",
            "`logsumexp_vjp` must return a function of g, as `cube_vjp` does: not an array, and "
            "not nothing.",
            {RULE: "np.exp(x - ans)"},
            error="cannot use.*not callable",
        ),
        Mistake(
            "rule returns a list",
            "Your inner function returns a list. Autograd goes on calculating with the slopes, so "
            "turn them into an array.",
            {RULE: "lambda g: list(g * np.exp(x - ans))"},
            error="needs an array",
        ),
        Mistake(
            "not a primitive",
            "Keep the line `@primitive` above logsumexp. Without it, autograd ignores your rule.",
            {"@primitive\n": ""},
            error="not a primitive",
        ),
        Mistake(
            "rule not registered",
            "Autograd has not been told about your rule. Keep the `defvjp` line at the end.",
            {"defvjp(logsumexp, logsumexp_vjp)": ""},
            error="VJP of .* not defined",
        ),
    ],
)
