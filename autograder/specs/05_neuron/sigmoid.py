from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero, between


def generate_cases(rng: Rng) -> Iterator[Call]:
    yield Call(z=0)
    yield Call(z=between(rng, 0.5, 4))
    yield Call(z=between(rng, -4, -0.5))
    yield Call("arrays", z=np.append(away_from_zero(rng, 2), [-rng.integers(13, 17), 8]))
    yield Call("a table of scores", z=away_from_zero(rng, (2, 3)))
    yield Call("an array of integers", z=rng.integers(1, 6, 3) * [1, -1, 1])
    yield Call("very large scores", z=np.array([-1000, away_from_zero(rng), 1000]))
    for sign in (-1.0, 1.0):
        yield Call("very large scores", z=sign * int(rng.integers(800, 1000)))


FORMULA = "1 / (1 + np.exp(-z))"

exercise = Exercise(
    cases=generate_cases,
    atol=1e-10,  # As released. The default tolerance would be narrower for tiny results.
    forbid_mutation=True,
    hints=[
        "`np.exp` works on a number and on every entry of an array, so you need no loop or `if`.",
        "Mind the minus sign in the exponent, and put brackets around the whole denominator.",
    ],
    mistakes=[
        Mistake(
            "denominator not bracketed",
            "You get 2 at z = 0, which is the denominator itself. Divide 1 by all of it: "
            "it needs brackets.",
            {FORMULA: "1 / 1 + np.exp(-z)"},
        ),
        Mistake(
            "minus lost",
            "Your curve falls where it should rise: it is 1 minus the sigmoid. Look at the sign "
            "in the exponent.",
            {"-z": "z"},
        ),
        Mistake(
            "minus in the denominator",
            "The exponential is subtracted in your denominator. The minus sign belongs only in "
            "the exponent.",
            {"1 + np.exp(-z)": "1 - np.exp(-z)"},
            {"1 + np.exp(-z)": "1 - np.exp(z)"},
        ),
        Mistake(
            "math.exp",
            "`math.exp` takes only one number, and stops at an overflow. NumPy's version copes "
            "with both arrays and overflow.",
            {f"return {FORMULA}": "import math; return 1 / (1 + math.exp(-z))"},
            error="scalar|math range",
        ),
        Mistake(
            "infinity over infinity",
            "For a very large score you divide infinity by infinity, which is nan. Use a form in "
            "which an overflow can only happen in the denominator.",
            {FORMULA: "np.exp(z) / (1 + np.exp(z))"},
        ),
        Mistake(
            "if on an array",
            "An `if` needs one yes or no, but comparing an array gives one for each entry. The "
            "formula works without any `if`.",
            {FORMULA: f"{FORMULA} if z >= 0 else np.exp(z) / (1 + np.exp(z))"},
            error="truth value",
        ),
        Mistake(
            "Python's own power",
            "A power of plain Python numbers stops at an overflow. `np.exp` gives inf and goes on.",
            {"np.exp(-z)": "np.e ** -z"},
            error="range|too large",
        ),
        Mistake(
            "e rounded",
            "Your e has only a few digits. `np.exp` works with all of them.",
            {"np.exp(-z)": "2.718 ** -z"},
            {"np.exp(-z)": "np.power(2.718, -z)"},
            error="range|too large",
        ),
        Mistake(
            "scores clipped",
            "You cut the scores off so early that outputs near 0 are wrong. No cut is needed.",
            {"-z": "-np.clip(z, -10, 10)"},
        ),
        Mistake(
            "exponential left out",
            "The exponential is missing. The denominator holds e to the power -z, not -z itself.",
            {"np.exp(-z)": "-z"},
        ),
        Mistake(
            "1 missing from the denominator",
            "You return e to the power z, which has no upper limit. Look at the denominator.",
            {"1 + ": ""},
        ),
    ],
)
