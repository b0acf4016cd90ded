"""Figures of regression with several features, for lab 4.

A run is `(w_history, b_history)`, and starts at zero.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import (
    BLACK,
    BLUE,
    GREY,
    compute_axis_limits,
    get_or_create_axes,
    label_axes,
    mask_overflow,
    panels,
    set_log_scale,
    subsample_indices,
)
from gdutils.plots.surface import CostSurface

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Run = Sequence[Any]
# So that paths differ by more than their colour.
MARKERS = "os^Dv"
MINIMUM_MARKER_STYLE: dict[str, Any] = {
    "marker": "*",
    "markersize": 13,
    "color": BLACK,
    "linestyle": "",
    "zorder": 4,
}


def subsample_run(run: Run, start: ArrayLike = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Return subsampled step numbers from 0, and the weights and bias after each of them."""
    w_history, b_history = run
    steps = subsample_indices(len(b_history))
    points = np.column_stack([[w_history[i] for i in steps], [b_history[i] for i in steps]])
    start_point = np.broadcast_to(np.asarray(start), points.shape[1])
    return np.append(0, steps + 1), mask_overflow(np.vstack([start_point, points]))


def plt_predictions(y: ArrayLike, predictions: ArrayLike, quantity: str) -> "Axes":
    """Plot `predictions` against the targets `y`. `quantity` is their name and unit."""
    actual, predicted = mask_overflow(y).ravel(), mask_overflow(predictions).ravel()
    ax = panels(1, 5.2, 4.2)[1][0]
    limits = compute_axis_limits(actual, predicted)
    ax.plot(actual, predicted, "o", color=BLUE, markersize=4, alpha=0.7, label="one sample")
    ax.plot(limits, limits, "--", color=GREY, label="perfect")
    ax.set(xlim=limits, ylim=limits)
    rms_error = np.linalg.norm(predicted - actual) / np.sqrt(len(actual))
    label_axes(ax, f"actual {quantity}", f"predicted {quantity}", f"Typical error: {rms_error:.3g}")
    return ax


def plt_features(X: ArrayLike, Z: ArrayLike, names: Sequence[str]) -> "Figure":
    """Plot two features before (`X`) and after (`Z`) scaling, with equal limits on both axes."""
    figure, axes = panels(2, 4.2, 4.35)
    for ax, table, title in zip(axes, (X, Z), ("As measured", "Standardised"), strict=True):
        points = mask_overflow(table)
        ax.plot(points[:, 0], points[:, 1], "o", color=BLUE, markersize=4, alpha=0.7)
        ax.plot(0, 0, "+", color=BLACK, markersize=12, label="zero")
        limits = compute_axis_limits(points, 0)
        ax.set(xlim=limits, ylim=limits)
        label_axes(ax, names[0], names[1], title)
    return figure


def plt_paths(
    X: ArrayLike, y: ArrayLike, runs: Mapping[str, Run], epochs: int | None = None
) -> "Figure":
    """Plot the named `runs` on the cost contours of two features, beside their costs."""
    surface = CostSurface(X, y)
    paths = [subsample_run(run)[1] for run in runs.values()]
    figure, (contour_ax, cost_ax) = panels(2)
    limits = [
        compute_axis_limits(surface.optimum[j], *(path[:, j] for path in paths), margin=0.25)
        for j in (0, 1)
    ]
    contour_ax.plot(*surface.compute_contours(np.ptp(limits) / 4).T, color=GREY, linewidth=0.6)
    for i, (name, path) in enumerate(zip(runs, paths, strict=True)):
        marker = MARKERS[i % len(MARKERS)] if len(path) < 60 else ""
        contour_ax.plot(
            path[:, 0], path[:, 1], marker=marker, markersize=3, linewidth=0.8, label=name
        )
    contour_ax.plot(*surface.optimum[:2], **MINIMUM_MARKER_STYLE)
    contour_ax.set(xlim=limits[0], ylim=limits[1])
    label_axes(contour_ax, "w[0]", "w[1]", "From zero towards the lowest cost (star)")
    plt_costs(y, {name: (X, run) for name, run in runs.items()}, epochs, cost_ax)
    return figure


def plt_costs(
    y: ArrayLike,
    runs: Mapping[str, tuple[ArrayLike, Run]],
    epochs: int | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the cost of each named `(X, run)`, by step or, if `epochs` is given, by epoch."""
    ax = get_or_create_axes(ax)
    minimum_costs = []
    for name, (X, run) in runs.items():
        surface, (steps, points) = CostSurface(X, y), subsample_run(run)
        times = steps * epochs / steps[-1] if epochs else steps
        ax.plot(times, surface.compute_costs(points), linewidth=1.2, label=name)
        minimum_costs.append(surface.minimum_cost)
    ax.axhline(min(minimum_costs), color=BLACK, linestyle="dashed", linewidth=0.8)
    if min(minimum_costs) > 0:
        set_log_scale(ax)
    label_axes(
        ax, "epoch" if epochs else "step", "cost J", "Cost on all training data (dashed: lowest)"
    )
    return ax
