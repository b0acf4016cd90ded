"""Mock functions that lab 03's checks pass to answers.

Those that can overflow compute in NumPy for any argument type. A Python float would raise
OverflowError on `**`, so an answer would pass or fail by the float type that it uses.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Function = Callable[[Any], Any]


def two_dips(at: float, depth: float) -> Function:
    """A made-up cost, abs(abs(w) - at) + depth."""
    return lambda w: np.abs(np.abs(w) - at) + depth


def toy_hill(top: float, height: float) -> Function:
    """A made-up hill, height - abs(w - top)."""
    return lambda w: height - np.abs(np.subtract(w, top))


def toy_minimiser() -> Function:
    """Takes a function, and returns (w, lowest) for its lowest point between -5 and 6."""

    def minimiser(function: Function) -> tuple[float, float]:
        low, high = -5.0, 6.0
        while high - low > 0.002:
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            low, high = (low, right) if function(left) < function(right) else (left, high)
        return round(low, 2), function(round(low, 2))

    return minimiser


def toy_slope(shift: float) -> Function:
    """A made-up gradient, w + np.sum(w) - shift."""
    return lambda w: np.add(w, np.sum(w)) - shift


def cubed() -> Function:
    """A made-up gradient, w**3, which gives inf when that overflows."""
    return lambda w: np.asarray(w, dtype=float) ** 3


def toy_trial(sweet_spot: float) -> Function:
    """A made-up final cost: least near the rate sweet_spot, inf or nan far above it."""

    def trial(rate: float) -> float:
        rate_ratio = np.float64(float(rate)) / sweet_spot
        divergence = np.exp(5 * (rate_ratio - 15))
        return 0.5 + np.abs(np.log10(rate_ratio)) + divergence * divergence - divergence

    return trial


def toy_trial_with_mishap(sweet_spot: float, unlucky: float, cost: float) -> Function:
    """A made-up final cost: least near the rate sweet_spot, and cost at the rate unlucky."""
    trial = toy_trial(sweet_spot)
    return lambda rate: np.float64(cost) if 0.5 < float(rate) / unlucky < 2 else trial(rate)


def toy_bowl(curvature: float, bottom: float) -> Function:
    """A made-up cost, curvature / 2 * (w - bottom)**2 + 1."""
    return lambda w: curvature / 2 * np.square(w - bottom) + 1


def toy_bowl_slope(curvature: float, bottom: float) -> Function:
    """Its gradient, curvature * (w - bottom)."""
    return lambda w: curvature * np.subtract(w, bottom)


def cliff() -> Function:
    """A steep cost, np.cosh(2*w) - np.cosh(w): inf beyond ±355, and nan beyond ±710."""
    return lambda w: np.cosh(2 * w) - np.cosh(w)


def cliff_slope() -> Function:
    """Its gradient, 2 * np.sinh(2*w) - np.sinh(w)."""
    return lambda w: 2 * np.sinh(2 * w) - np.sinh(w)
