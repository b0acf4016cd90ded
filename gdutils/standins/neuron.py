"""Mock functions for lab 05, so that each answer is checked independently."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def cubic(a: float) -> Callable[[Any], Any]:
    """The function f(x) = x**3 + a * x."""
    return lambda x: x * x * x + a * x


def cubes_and_product(a: float) -> Callable[[ArrayLike], float]:
    """The sum of the cubes of theta's entries, plus a times the product of the entries."""

    def f(theta: ArrayLike) -> float:
        entries = np.asarray(theta)
        return float((entries * entries * entries).sum() + a * entries.prod())

    return f


def toy_activation() -> Callable[[ArrayLike], Any]:
    """A made-up activation, z / (1 + |z|)."""
    return lambda z: np.divide(z, 1 + np.abs(z))


def toy_neuron_cost() -> Callable[..., float]:
    """A made-up cost, the mean of sqrt(1 + (score - y)**2)."""

    def cost(X: np.ndarray, y: np.ndarray, w: ArrayLike, b: Any) -> float:
        return float(np.hypot(1, (X * w).sum(axis=1) + b - y).sum() / len(y))

    return cost


def rough_slopes() -> Callable[..., np.ndarray]:
    """Rough slopes of f, each from one look backwards by h."""

    def slopes(f: Callable[..., float], theta: ArrayLike, h: float) -> np.ndarray:
        centre = np.array(theta, dtype=float)
        backward_values = [f(point) for point in centre - h * np.eye(len(centre))]
        return (f(centre) - np.array(backward_values)) / h

    return slopes
