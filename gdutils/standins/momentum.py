"""Lab 07's cost surfaces, and the mock gradients that its checks pass to answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Gradient = Callable[[ArrayLike], np.ndarray]


@dataclass(frozen=True)
class Valley:
    """Define a two-parameter cost with curvature `along` on its floor and `across` normal to it."""

    along: float
    across: float
    start: tuple[float, float] = (-8.0, 1.0)
    view: tuple[float, float, float, float] = (-9.0, 5.0, -1.5, 1.5)  # Left, right, bottom, top.
    angle: float = 0.0  # The angle from the first axis to the floor, in radians.
    parabola_coefficient: float = 0.0  # The floor follows the parabola with this coefficient.
    minimum_position: float = 0.0  # The minimum's coordinate along the floor.

    def cost(self, w: Any) -> Any:
        """Return the cost at `w`, whose two entries may be grids."""
        along_position, across_offset = self._compute_coordinates(w)
        return (
            self.along * (along_position - self.minimum_position) ** 2
            + self.across * across_offset**2
        ) / 2

    def gradient(self, w: Any) -> np.ndarray:
        """Return the gradient at `w`."""
        along_position, across_offset = self._compute_coordinates(w)
        across_slope = self.across * across_offset
        along_slope = (
            self.along * (along_position - self.minimum_position)
            - 2 * self.parabola_coefficient * along_position * across_slope
        )
        return np.array(_rotate_point(along_slope, across_slope, self.angle))

    def noisy_gradient(self, spread: float, seed: int) -> Gradient:
        """Return a gradient function that adds new normal noise, of std `spread`, at each call."""
        rng = np.random.default_rng(seed)
        return lambda w: self.gradient(w) + rng.normal(0, spread, 2)

    @property
    def minimum(self) -> tuple[float, float]:
        """Return the point of lowest cost."""
        return _rotate_point(
            self.minimum_position, self.parabola_coefficient * self.minimum_position**2, self.angle
        )

    @property
    def hessian(self) -> np.ndarray:
        """Return the Hessian matrix at the minimum."""
        along_direction = np.array(_rotate_point(1.0, 0.0, self.angle))
        across_direction = np.array(
            _rotate_point(-2 * self.parabola_coefficient * self.minimum_position, 1.0, self.angle)
        )
        return self.along * np.outer(along_direction, along_direction) + self.across * np.outer(
            across_direction, across_direction
        )

    def _compute_coordinates(self, w: Any) -> tuple[Any, Any]:
        along_position, across_position = _rotate_point(w[0], w[1], -self.angle)
        return (
            along_position,
            across_position - self.parabola_coefficient * along_position * along_position,
        )


def _rotate_point(x: Any, y: Any, angle: float) -> tuple[Any, Any]:
    if not angle:
        return x, y
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x - sin * y, sin * x + cos * y


RAVINE = Valley(1, 100)
TILTED_RAVINE = Valley(
    1, 100, _rotate_point(-8.0, 1.0, math.pi / 4), (-8, 3, -8, 3), angle=math.pi / 4
)
ROSENBROCK = Valley(
    2, 200, (-1.2, 1.0), (-1.6, 1.6, -0.6, 1.8), parabola_coefficient=1, minimum_position=1
)


def toy_slopes(pull: ArrayLike) -> Gradient:
    """A made-up gradient, 2*w + w[::-1] - pull."""

    def gradient(w: ArrayLike) -> np.ndarray:
        point = np.asarray(w, dtype=float)
        return 2 * point + point[::-1] - pull

    return gradient


def hidden_valley(seed: int, start: ArrayLike, flattest: float, steepest: float) -> Gradient:
    """The gradient of a tilted bowl, whose tilt and lowest point follow from the seed."""
    rng, size = np.random.default_rng(seed), np.size(start)
    curvatures = flattest * (steepest / flattest) ** np.linspace(0, 1, size)
    normal = rng.uniform(0.4, 1, size) * rng.choice([-1, 1], size)
    axes = np.eye(size) - 2 * np.outer(normal, normal) / (normal @ normal)
    # Each axis holds an equal share of the starting cost, so that no seed is harder than another.
    minimum = start + axes @ (rng.uniform(3, 6) * np.sqrt(flattest / curvatures))
    hessian = axes * curvatures @ axes

    def gradient(w: ArrayLike) -> np.ndarray:
        if np.shape(w) != minimum.shape:  # Otherwise one call could evaluate many points.
            raise ValueError(f"gradient takes one point, of the shape {minimum.shape}")
        return hessian.dot(w - minimum)

    return gradient
