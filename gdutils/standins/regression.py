"""Mock cost and gradient functions for lab 02, so that each descent is checked independently."""

from collections.abc import Callable
from typing import Any

import numpy as np


def toy_cost() -> Callable[..., float]:
    """A made-up cost, |w - x[0]| + 2 * |b - y[0]|."""

    def cost(x: np.ndarray, y: np.ndarray, w: Any, b: Any) -> float:
        return float(abs(w - x[0]) + 2 * abs(b - y[0]))

    return cost


def toy_gradient() -> Callable[..., tuple[float, float]]:
    """A made-up gradient, (2*w + b - x[0], w + 3*b - y[0])."""

    def gradient(x: np.ndarray, y: np.ndarray, w: Any, b: Any) -> tuple[float, float]:
        return float(2 * w + b - x[0]), float(w + 3 * b - y[0])

    return gradient
