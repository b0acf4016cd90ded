"""Cases and mistakes that the specs of lab 5 share."""

from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Given, Mistake, Rng, away_from_zero, between
from gdutils.standins.neuron import cubic


def nudges(rng: Rng) -> Iterator[Call]:
    """Yield the cases of the finite-difference exercises."""
    for x, h in (
        (int(rng.integers(2, 6)), 0.5),
        (between(rng, -3, -1), 0.1),
        (between(rng, 1, 3), 0.001),
        (0, 2),
    ):
        yield Call(f=Given(cubic, a=between(rng, 1, 4, 1)), x=x, h=h)


def tables(rng: Rng) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray, float]]:
    """Yield a description, X, y, w and b, with scores too small to overflow any sigmoid."""
    for description, m, n in (
        ("", 3, 2),
        ("", 5, 3),
        ("a single sample", 1, 2),
        ("a single input", 4, 1),
        ("arrays of integers", 4, 3),
    ):
        X, w = away_from_zero(rng, (m, n), 0.3, 2), away_from_zero(rng, n, 0.3, 1.5)
        if "integers" in description:
            X, w = rng.integers(1, 4, (m, n)), rng.permutation([1, -2, 1])
        yield (
            description,
            X,
            rng.permutation((np.arange(m) + 1) % 2),
            w,
            away_from_zero(rng, high=1.9),
        )


def samples(rng: Rng) -> Iterator[Call]:
    """Yield each of `tables` as a case."""
    for description, X, y, w, b in tables(rng):
        yield Call(description, X=X, y=y, w=w, b=b)


NOT_DIVIDED = "You return the rise alone. A slope is the rise divided by the run."
HALF_DIVIDED = "Only the second value of f is divided. Put brackets around the whole rise."
BACKWARDS = "The sign is reversed. The rise is the value on the right minus the value on the left."
OWN_NUDGE = "You use a nudge of your own. Use the `h` that is passed in."
TIMES_H = (
    "Your result is h² times the expected one, so you multiply by h where you should divide. "
    "Python reads `/2*h` as 'halve, then multiply by h'."
)
RUN_TOO_SHORT = "Your result is twice the expected one. How far apart are the two points?"
ONE_SIDED = "You look to one side only. A central difference nudges both up and down."
FLOORED = "Your slopes are whole numbers. `//` rounds down; ordinary division is `/`."
ADDED = "You add the two values of f. A rise is their difference."
ONE_VALUE = "You use one value of f. A rise is the difference between two."
FORWARD = "(f(x + h) - f(x)) / h"
SCORE = "X @ w + b"
SCORE_MISTAKES = [
    Mistake("bias left out", "Your result is the one for b = 0. Add the bias.", {SCORE: "X @ w"}),
    Mistake("bias multiplied", "You multiply by the bias. Add it.", {SCORE: "X @ w * b"}),
    Mistake("bias subtracted", "The bias has the wrong sign. Add it.", {SCORE: "X @ w - b"}),
    Mistake(
        "bias added for every input",
        "The bias is added once for every input. Add it once, after the weighted sum.",
        {SCORE: "(X * w + b).sum(axis=1)"},
    ),
    Mistake(
        "two inputs assumed",
        "You are right for two inputs, but X may have any number of columns. Add up over them all.",
        {SCORE: "X[:, 0] * w[0] + X[:, 1] * w[1] + b"},
        error="out of bounds|out of range",
    ),
    Mistake(
        "* for @",
        "`*` multiplies the inputs by the weights but does not add them up, so a sample has "
        "several scores. It should have one: see what `@` does.",
        {SCORE: "X * w + b"},
        error="broadcast",
    ),
]
