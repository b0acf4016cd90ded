"""Mock fitting and training functions for lab 09, so that each loop is checked independently."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Model = tuple[np.ndarray, float]


def toy_fit() -> Callable[..., Model]:
    """A made-up fit: w is the mean of the rows of X, and b is the mean of y."""

    def fit(X: Any, y: Any) -> Model:
        return np.mean(X, axis=0), float(np.mean(y))

    return fit


def toy_tuned_fit() -> Callable[..., Model]:
    """A made-up fit: w is the setting times the mean of the rows of X, and b is min(y) / 10."""

    def fit(X: Any, y: Any, setting: Any) -> Model:
        return np.mean(X, axis=0) * setting, float(np.min(y) / 10)

    return fit


def toy_step() -> Callable[..., Model]:
    """A made-up step, which adds 2 to every weight and 1 to b."""

    def step(w: Any, b: Any) -> Model:
        return np.add(w, 2), b + 1

    return step


def toy_errors(by_step: Sequence[float]) -> Callable[..., float]:
    """A made-up error: entry 0 of by_step at the start, entry 1 after one step, and so on."""

    def error(w: Any, b: Any) -> float:
        # `w` and `b` start near 0, so they encode the step count. A stale one lowers the count.
        step_count = round(float(min(w[0] / 2, b)))
        return float(by_step[min(step_count, len(by_step) - 1)])

    return error
