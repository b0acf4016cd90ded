"""Mock functions for lab 01, so that each answer is checked independently."""

from collections.abc import Callable
from typing import Any

import numpy as np


def toy_errors(weights: list[float], errors: list[float]) -> Callable[[Any], Any]:
    """A made-up error_at, which has the listed errors at the listed weights."""

    def error_at(weight: Any) -> Any:
        error = np.interp(weight, weights, errors, left=99, right=99)
        return error if np.ndim(error) else float(error)

    return error_at


def toy_route(stops: list[float]) -> Callable[[float], float]:
    """A made-up move, which goes from each stop to the next, and stays at the last."""
    next_by_stop = dict(zip(stops, stops[1:], strict=False))

    def move(weight: float) -> float:
        return next_by_stop.get(float(weight), stops[-1])

    return move


def toy_curve(height: float) -> Callable[[float], float]:
    """A made-up error_at, height + weight**4."""

    def error_at(weight: float) -> float:
        return height + weight**4

    return error_at
