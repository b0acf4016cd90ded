"""Figures of automatically computed derivatives, for lab 6."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import (
    BLACK,
    BLUE,
    COLOURS,
    GREY,
    RED,
    compute_axis_limits,
    get_or_create_axes,
    label_axes,
    mask_overflow,
    panels,
    set_log_scale,
    subsample_indices,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_TANGENTS = 4  # As many as fit in the legend.
_SMALLEST_ERROR = 1e-17


def plt_tangents(f: Callable[..., Any], points: ArrayLike, slopes: ArrayLike) -> "Axes":
    """Plot the vectorised function `f` with tangents of `slopes` at the first four `points`."""
    tangent_xs, tangent_slopes = (
        mask_overflow(values).ravel()[:_MAX_TANGENTS] for values in (points, slopes)
    )
    xs = np.linspace(*compute_axis_limits(tangent_xs, margin=0.2), 200)
    with np.errstate(all="ignore"):
        curve, tangent_ys = mask_overflow(f(xs)), mask_overflow(f(tangent_xs))
    ax = get_or_create_axes(None)
    ax.plot(xs, curve, color=BLUE)
    offsets = np.ptp(xs) * np.array([-0.08, 0.08])
    for tangent_x, tangent_y, slope, colour in zip(
        tangent_xs, tangent_ys, tangent_slopes, COLOURS[1:], strict=False
    ):
        ax.plot(tangent_x + offsets, mask_overflow(tangent_y + slope * offsets), "--", color=colour)
        ax.plot(tangent_x, tangent_y, "o", color=colour, label=f"slope {slope:.2f}")
    label_axes(ax, "u", "value", "A formula and your slopes")
    return ax


def plt_route(f: Callable[..., Any], path: ArrayLike, lowest: Sequence[float]) -> "Axes":
    """Plot `path` on the contours of `f`, which must accept grids as `p[0]` and `p[1]`."""
    points = mask_overflow(path).reshape(-1, 2)
    points = points[subsample_indices(len(points))]
    grid_axes = [
        np.linspace(*compute_axis_limits(points[:, i], lowest[i], margin=0.25), 100) for i in (0, 1)
    ]
    with np.errstate(all="ignore"):
        costs = mask_overflow(f(np.array(np.meshgrid(*grid_axes))))
    ax = get_or_create_axes(None)
    if np.isfinite(costs).any():
        levels = np.unique(np.nanquantile(costs, [0.03, 0.1, 0.25, 0.45, 0.7, 0.9]))
        ax.contour(*grid_axes, costs, levels, colors=GREY, linewidths=0.7)
    ax.plot(*points.T, color=BLUE, label="path")
    ax.plot(*points[:1].T, "o", color=BLACK, label="start")
    ax.plot(*points[-1:].T, "s", color=BLUE, label="end")
    ax.plot(*lowest, "*", color=RED, markersize=13, label="lowest point")
    label_axes(ax, "p[0]", "p[1]", "Descent, seen from above")
    return ax


def plt_comparison(
    sizes: ArrayLike, seconds: Mapping[str, ArrayLike], errors: Mapping[str, ArrayLike]
) -> "Figure":
    """Plot each method's time and error against the input count, on logarithmic axes."""
    figure, (time_ax, error_ax) = panels(2)
    input_counts = mask_overflow(sizes).ravel()
    indices = subsample_indices(len(input_counts), 200)
    methods = dict.fromkeys([*seconds, *errors])
    line_styles = dict(zip(methods, cycle(zip(COLOURS, "os^", strict=False))))
    for ax, series, scale, y_label, title in (
        (time_ax, seconds, 1000, "milliseconds", "Time for one gradient"),
        (error_ax, errors, 1, "largest error", "Distance from the exact gradient"),
    ):
        for name, values in series.items():
            # An error of exactly 0 cannot be shown on a logarithmic axis, so it is clamped.
            y_values = np.maximum(scale * mask_overflow(values).ravel()[indices], _SMALLEST_ERROR)
            colour, marker = line_styles[name]
            ax.plot(input_counts[indices], y_values, color=colour, marker=marker, label=name)
        if np.isfinite(ax.dataLim.bounds).all():
            set_log_scale(ax, "x")
            set_log_scale(ax, "y")
        if len(input_counts) <= 8:
            ax.set_xticks(input_counts[input_counts > 0])
        label_axes(ax, "number of inputs", y_label, title)
    return figure
