"""Cases and mistakes that the specs of lab 9 share."""

from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.scaling import INTEGERS, table

ERRORS = "X @ w + b - y"
BIAS_LEFT_OUT = Mistake(
    "bias left out",
    "Your errors are those for b = 0. The bias is left out of the penalty, but it still belongs "
    "in every prediction.",
    {ERRORS: "X @ w - y"},
)


def penalised_models(rng: Rng) -> Iterator[Call]:
    """Yield the cases of the penalised cost and gradient."""
    for description, m, n in (
        ("", 3, 2),
        ("", 5, 3),
        ("more features than samples", 2, 4),
        ("a single sample", 1, 3),
        ("a single feature", 4, 1),
    ):
        yield _create_model_case(rng, description, m, n, between(rng, 2.3, 3.7))
    yield _create_model_case(rng, "no penalty", 3, 2, 0.0)
    # Small slopes, each some quarters plus 0.1 to 0.4, so an integer buffer always loses plenty.
    X, w, b = table(rng, 2, 3), rng.permutation(4)[:3] + 1, rng.integers(1, 4)
    y = X @ w + b - rng.permutation(3)[:2]
    yield Call(INTEGERS, X=X, y=y, w=w, b=b + 0.5, lam=rng.integers(1, 4) + 0.1)


def _create_model_case(rng: Rng, description: str, m: int, n: int, lam: float) -> Call:
    """Return a case with small features and mixed-sign weights, so that the penalty matters."""
    w = away_from_zero(rng, n, low=1.2, high=3)
    w[0] = -abs(w[0])
    X, b = table(rng, m, n) / 10, away_from_zero(rng, low=1.2, high=3)
    # No error is near zero, where it would be all rounding.
    y = np.round(X @ w + b + away_from_zero(rng, m, low=1, high=3), 1)
    return Call(description, X=X, y=y, w=w, b=b, lam=lam)
