"""Mock gradient and epoch functions for lab 04, so that each loop is checked independently."""

from collections.abc import Callable
from typing import Any

import numpy as np


def toy_slopes() -> Callable[..., tuple[np.ndarray, float]]:
    """A made-up gradient, (w + b - y @ X, w[0] + 2*b - max(y))."""

    def gradient(X: Any, y: Any, w: Any, b: Any) -> tuple[np.ndarray, float]:
        return np.add(w, b) - np.matmul(y, X), float(w[0] + 2 * b - max(y))

    return gradient


def toy_epoch() -> Callable[..., tuple[list[np.ndarray], list[float]]]:
    """A made-up epoch: for each k in order, w becomes w/2 + k and b becomes b/2 - k."""

    def epoch(w: Any, b: Any, order: Any) -> tuple[list[np.ndarray], list[float]]:
        weights, biases = [np.asarray(w)], [b]
        for k in order:
            weights.append(weights[-1] / 2 + k)
            biases.append(float(biases[-1] / 2 - k))
        return weights[1:], biases[1:]

    return epoch
