"""Cases that the specs of lab 10 share."""

from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Rng, away_from_zero

# Sums of a few products may cancel, and float32 must pass all the same.
RTOL, ATOL = 1e-5, 5e-6
# Wrong code that fails on the shapes of other tables runs on square ones, and shows what it does.
SQUARE = "tables with as many rows as columns"
# Samples, inputs, hidden neurons and classes.
NETWORKS = (
    ("", 2, 4, 3, 5),
    ("", 4, 3, 2, 3),
    (SQUARE, 2, 2, 2, 2),
    ("a single image", 1, 2, 3, 2),
)


def small(rng: Rng, *size: int) -> np.ndarray:
    """Return numbers of either sign, in the range where tanh is neither linear nor saturated."""
    return away_from_zero(rng, size, 0.2, 0.9)


def network(rng: Rng, n: int, hidden: int, k: int) -> list[np.ndarray]:
    """Return random parameters of a network with `n` inputs, `hidden` neurons and `k` classes."""
    return [small(rng, n, hidden), small(rng, hidden), small(rng, hidden, k), small(rng, k)]


def probabilities(rng: Rng, m: int, k: int) -> np.ndarray:
    """Return `m` rows of `k` distinct, nonzero multiples of 0.01 that sum to 1."""
    rows: list[np.ndarray] = []
    while len(rows) < m:
        row = rng.multinomial(100 - 4 * k, rng.dirichlet(np.ones(k))) + 4
        if len(set(row)) == k:
            rows.append(row / 100)
    return np.array(rows)


def opinions(rng: Rng) -> Iterator[Call]:
    """Yield cases of probabilities and labels. In the first, one label is the least likely."""
    P = probabilities(rng, 2, 3)
    least_likely = P[0].argmin()
    yield Call(P=P, y=np.array([least_likely, (least_likely + 1) % 3]))
    yield Call(P=probabilities(rng, 5, 3), y=rng.permutation([0, 1, 2, 2, 1]))
    yield Call(SQUARE, P=probabilities(rng, 3, 3), y=np.roll([0, 1, 2], rng.integers(1, 3)))
    yield Call("a single image", P=probabilities(rng, 1, 4), y=np.array([3]))
    yield Call(
        "a batch in which the last class does not occur",
        P=probabilities(rng, 3, 4),
        y=rng.permutation([0, 2, 2]),
    )
