"""The squared-error cost surface of a linear model, for the figures that draw it."""

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import mask_overflow


class CostSurface:
    """Store the cost as a quadratic form, so evaluation time is independent of the data.

    `X` is a matrix of features, or one feature. A point holds the weights and then the bias.
    """

    def __init__(self, X: ArrayLike, y: ArrayLike) -> None:
        targets = mask_overflow(y).ravel()
        table = np.column_stack([mask_overflow(X), np.ones_like(targets), -targets])
        table = table[~np.isnan(table).any(axis=1)]
        self.moments = table.T @ table / max(len(table), 1)
        self.optimum = np.linalg.lstsq(table[:, :-1], -table[:, -1])[0]
        self.minimum_cost = float(self.compute_costs(self.optimum))

    def compute_costs(self, points: np.ndarray) -> np.ndarray:
        """Return the cost at each of `points`, whose last axis runs over the parameters."""
        padded = np.insert(points, points.shape[-1], 1.0, axis=-1)
        return mask_overflow(
            np.einsum("...i,ij,...j->...", padded, self.moments, padded).clip(0) / 2
        )

    def compute_scales(self) -> np.ndarray:
        """Return a characteristic scale of each parameter, for axis ranges that suit the data."""
        sizes = np.sqrt(self.moments.diagonal())
        sizes[sizes == 0] = 1.0
        return sizes[-1] / sizes[:-1]

    def compute_contours(self, radius: float) -> np.ndarray:
        """Return ellipses of equal cost in the first two parameters, as one line split by NaN.

        The third ellipse from the centre has the semi-major axis `radius`.
        """
        curvatures, directions = np.linalg.eigh(self.moments[:2, :2])
        # A level direction has no ellipse, so it gets a very long one.
        curvatures = curvatures.clip(1e-12 * curvatures[1] or 1.0)
        angles = np.append(np.linspace(0, 2 * np.pi, 120), np.nan)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        ellipse = circle * np.sqrt(curvatures[0] / curvatures) @ directions.T
        return np.concatenate([self.optimum[:2] + radius * 2.0**k * ellipse for k in range(-2, 6)])
