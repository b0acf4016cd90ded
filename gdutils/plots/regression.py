"""Figures of linear regression with one feature, for lab 2."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import (
    BLACK,
    BLUE,
    GREEN,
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
from gdutils.plots.surface import CostSurface

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plt_house_x(
    x: ArrayLike, y: ArrayLike, f_wb: ArrayLike | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Plot the houses as points and, if `f_wb` is given, those predictions and their errors."""
    ax = get_or_create_axes(ax)
    xs, ys = mask_overflow(x).ravel(), mask_overflow(y).ravel()
    is_small_dataset = len(xs) <= 200
    ax.plot(
        xs,
        ys,
        "o" if is_small_dataset else ".",
        color=RED,
        zorder=3 if is_small_dataset else 1,
        label="sold for",
    )
    if f_wb is not None:
        predictions, order = mask_overflow(f_wb).ravel(), np.argsort(xs)
        ax.plot(
            xs[order],
            predictions[order],
            color=BLUE,
            marker="." if is_small_dataset else "",
            label="predicted",
        )
        if is_small_dataset:
            ax.vlines(xs, ys, predictions, color=GREY, linestyles="dotted", label="error")
    label_axes(ax, "size (1000 square feet)", "price ($1000)", "House prices")
    return ax


def plt_gradients(
    x: ArrayLike, y: ArrayLike, cost: Callable[..., Any], gradient: Callable[..., Any]
) -> "Figure":
    """Plot tangents from `gradient` on a slice of `cost`, beside the gradient field."""
    cost_surface = CostSurface(x, y)
    (best_w, best_b), (w_scale, b_scale) = cost_surface.optimum, cost_surface.compute_scales()
    ws = best_w + w_scale * np.linspace(-1, 1, 41)
    costs = mask_overflow([cost(x, y, w, best_b) for w in ws]).ravel()
    grid_w, grid_b = np.meshgrid(ws[2::6], best_b + b_scale * np.linspace(-0.9, 0.9, 7))
    grid_points = zip(grid_w.flat, grid_b.flat, strict=True)
    gradients = mask_overflow([gradient(x, y, w, b) for w, b in grid_points]).reshape(-1, 2)
    tangents = [(i, mask_overflow(gradient(x, y, ws[i], best_b)[0]).item()) for i in (6, 20, 31)]

    figure, (slice_ax, field_ax) = panels(2)
    slice_ax.plot(ws, costs, color=BLUE, label="cost")
    offsets = 0.22 * w_scale * np.array([-1, 1])
    for (i, slope), colour in zip(tangents, (RED, BLACK, GREEN), strict=True):
        rounded = round(slope, 6) + 0.0
        slice_ax.plot(ws[i] + offsets, costs[i] + slope * offsets, "--", color=colour)
        slice_ax.plot(ws[i], costs[i], "o", color=colour, label=f"{rounded:.3g}")
    label_axes(slice_ax, "w", "cost J", f"Slopes dj_dw along b = {best_b:.4g}")
    if np.nansum(np.abs(gradients)):
        field_ax.quiver(grid_w, grid_b, *gradients.T, angles="xy", color=BLUE, pivot="middle")
    field_ax.plot(*cost_surface.optimum, "*", color=RED, markersize=13, label="lowest cost")
    field_ax.set(xlim=compute_axis_limits(grid_w), ylim=compute_axis_limits(grid_b))
    label_axes(field_ax, "w", "b", "The gradient points uphill")
    return figure


def plt_cost_history(J_hist: ArrayLike) -> "Figure":
    """Plot the cost over the first 100 steps, beside the cost over the last 90% of the run."""
    costs = mask_overflow(J_hist).ravel()
    figure, (start_ax, tail_ax) = panels(2, height=3.2)
    tail_start = len(costs) // 10
    for ax, steps, title in (
        (start_ax, np.arange(min(100, len(costs))), "The first steps"),
        (
            tail_ax,
            tail_start + subsample_indices(len(costs) - tail_start),
            f"From step {tail_start + 1:,} on",
        ),
    ):
        ax.plot(steps + 1, costs[steps], color=BLUE, marker="." if len(steps) < 30 else "")
        label_axes(ax, "step", "cost J", title)
    return figure


def plt_contour_wgrad(
    x: ArrayLike,
    y: ArrayLike,
    hist: ArrayLike,
    ax: "Axes | None" = None,
    w_range: Sequence[float] | None = None,
    b_range: Sequence[float] | None = None,
    contours: Sequence[float] | None = None,
    resolution: float | None = None,
) -> "Axes":
    """Plot the path `hist` of `[w, b]` pairs on the contours of the cost.

    A range is `[low, high, step]`. `resolution` is the minimum distance between arrowheads.
    """
    cost_surface, path = CostSurface(x, y), mask_overflow(hist).reshape(-1, 2)
    path = path[subsample_indices(len(path))]
    ws, bs = (
        _create_grid_axis(w_range, path[:, 0], cost_surface.optimum[0]),
        _create_grid_axis(b_range, path[:, 1], cost_surface.optimum[1]),
    )
    costs = cost_surface.compute_costs(np.dstack(np.meshgrid(ws, bs)))
    ax = get_or_create_axes(ax)
    if np.isfinite(costs).any():
        quantiles = np.nanquantile(costs, [0.03, 0.12, 0.3, 0.55, 0.85])
        levels = np.unique(
            [float(f"{level:.2g}") for level in quantiles] if contours is None else contours
        )
        lines = ax.contour(ws, bs, costs, levels, colors=GREY, linewidths=0.8)
        ax.clabel(lines, fmt="%g", fontsize=8)
    ax.plot(*path.T, color=BLUE, marker="." if len(path) < 30 else "", label="path")
    _draw_arrowheads(ax, path, (ws[0], bs[0]), (ws[-1], bs[-1]), resolution)
    ax.plot(*cost_surface.optimum, "*", color=RED, markersize=13, label="lowest cost")
    ax.set(xlim=(ws[0], ws[-1]), ylim=(bs[0], bs[-1]))
    label_axes(ax, "w", "b", "Descent on the contours of the cost")
    return ax


def plt_divergence(p_hist: ArrayLike, J_hist: ArrayLike, x: ArrayLike, y: ArrayLike) -> "Figure":
    """Plot a diverging run's cost against w, beside its path on the cost surface."""
    cost_surface, path, costs = (
        CostSurface(x, y),
        mask_overflow(p_hist).reshape(-1, 2),
        mask_overflow(J_hist).ravel(),
    )
    steps = np.flatnonzero(~np.isnan(path.sum(axis=1) + costs))
    steps = steps[subsample_indices(len(steps), 200)]
    (w, b), costs = path[steps].T, costs[steps]
    figure, (cost_ax, surface_ax) = panels(2, three_d=[1])
    cost_ax.plot(w, costs, ".-", color=RED, label="steps")
    cost_ax.plot(w[:1], costs[:1], "o", color=BLACK, label="after step 1")
    if len(costs) and costs.min() > 0 and costs.max() > 100 * costs.min():
        set_log_scale(cost_ax)
    label_axes(cost_ax, "w", "cost J", "The cost at each w visited")

    grid = np.meshgrid(
        *(
            np.linspace(*compute_axis_limits(path_values, cost_surface.optimum[j]), 13)
            for j, path_values in enumerate((w, b))
        )
    )
    grid_costs = cost_surface.compute_costs(np.dstack(grid))
    max_cost = compute_axis_limits(grid_costs, costs)[1]
    unit = 10.0 ** np.floor(np.log10(max_cost)) if max_cost > 1e4 else 1.0
    surface_ax.plot_wireframe(*grid, grid_costs / unit, color=BLUE, linewidth=0.5, alpha=0.6)
    surface_ax.plot(w, b, costs / unit, ".-", color=RED)
    surface_ax.set_zlabel("cost J" if unit == 1 else f"cost J / {unit:g}")
    surface_ax.view_init(22, -70)
    label_axes(surface_ax, "w", "b", "The same steps on the cost surface")
    return figure


def _create_grid_axis(
    axis_range: Sequence[float] | None, path_values: np.ndarray, optimum: float
) -> np.ndarray:
    if axis_range is None:
        return np.linspace(*compute_axis_limits(path_values, optimum, margin=0.25), 80)
    low, high, *step = axis_range
    return np.linspace(low, high, int(np.clip((high - low) / step[0], 40, 150)) if step else 80)


def _draw_arrowheads(
    ax: "Axes", path: np.ndarray, low: Any, high: Any, min_spacing: float | None
) -> None:
    size = np.subtract(high, low)
    is_inside = np.all((path >= low) & (path <= high), axis=1)
    visible_indices = np.flatnonzero(is_inside[:-1] & is_inside[1:])
    displacements = path[visible_indices + 1] - path[visible_indices]
    lengths = np.hypot(*(displacements / size).T)
    if not lengths.any():
        return
    spacing = max(0.15, lengths.sum() / 30, (min_spacing or 0) / size.max())
    arrow_indices = np.flatnonzero(np.diff(np.cumsum(lengths) // spacing, prepend=0))
    for i in arrow_indices:
        ax.annotate(
            "",
            path[visible_indices[i]] + displacements[i] / 2,
            path[visible_indices[i]] + displacements[i] * (0.5 - 0.01 / lengths[i]),
            arrowprops={"arrowstyle": "-|>", "color": BLUE, "shrinkA": 0, "shrinkB": 0},
        )
