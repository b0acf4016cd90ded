"""Figures of optimisers on ill-conditioned cost functions, for lab 7."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import (
    BLACK,
    BLUE,
    GREY,
    RED,
    get_or_create_axes,
    label_axes,
    mask_overflow,
    panels,
    set_log_scale,
    subsample_indices,
)
from gdutils.rules.momentum import TARGET_RELATIVE_COST, compute_relative_costs
from gdutils.standins.momentum import Valley, hidden_valley

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RELATIVE_COST_LIMITS = (1e-10, 1e2)  # As fractions of the starting cost.
COORDINATE_LIMIT = 1000  # Well outside the view of any valley.
RELATIVE_COST_LABEL = "cost / starting cost"


def draw_valley(ax: "Axes", valley: Valley) -> None:
    """Draw the contours and minimum of `valley`, with axis limits fixed to `valley.view`."""
    left, right, bottom, top = valley.view
    grid = np.meshgrid(np.linspace(left, right, 100), np.linspace(bottom, top, 100))
    costs = valley.cost(grid)
    levels = np.quantile(costs, [0.02, 0.08, 0.2, 0.4, 0.62, 0.85])
    ax.contour(*grid, costs, levels, colors=GREY, linewidths=0.6, alpha=0.7)
    ax.plot(*valley.minimum, "*", color=BLACK, markersize=12, zorder=3)
    ax.set(xlim=(left, right), ylim=(bottom, top))


def draw_target_cost(ax: "Axes") -> None:
    """Make the y axis a logarithmic one for relative costs, and draw the target on it."""
    ax.set_ylim(*RELATIVE_COST_LIMITS)
    set_log_scale(ax)
    ax.axhline(TARGET_RELATIVE_COST, color=GREY, linestyle="dashed", linewidth=1)


def compute_path_trace(
    valley: Valley, path: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the steps, points (one row per parameter) and relative costs to draw for `path`."""
    points = mask_overflow(path).reshape(-1, 2)
    steps = subsample_indices(len(points))
    clipped_points = points[steps].T.clip(-COORDINATE_LIMIT, COORDINATE_LIMIT)
    # A diverged run is truncated: its long segments draw slowly and hide the other paths.
    diverged_indices = np.flatnonzero((np.abs(clipped_points) == COORDINATE_LIMIT).any(axis=0))
    if diverged_indices.size:
        steps, clipped_points = (
            steps[: diverged_indices[0] + 1],
            clipped_points[:, : diverged_indices[0] + 1],
        )
    return (
        steps,
        clipped_points,
        _clip_for_log_axis(valley.cost(clipped_points) / valley.cost(valley.start)),
    )


def plt_valleys(runs: Mapping[str, tuple[Valley, ArrayLike]]) -> "Figure":
    """Plot each `(valley, path)` of `runs` in its own subplot, titled with its key."""
    figure, axes = panels(len(runs), height=3.4)
    for ax, (title, (valley, path)) in zip(axes, runs.items(), strict=True):
        draw_valley(ax, valley)
        ax.plot(*compute_path_trace(valley, path)[1], ".-", color=BLUE, linewidth=1, markersize=4)
        label_axes(ax, "w[0]", "w[1]", title)
    return figure


def plt_race(
    valley: Valley, paths: Mapping[str, ArrayLike], title: str = "From the circle to the star"
) -> "Figure":
    """Plot the named `paths` on the contours of `valley`, beside their cost at each step."""
    figure, (contour_ax, cost_ax) = panels(2)
    draw_valley(contour_ax, valley)
    draw_target_cost(cost_ax)
    for index, (name, path) in enumerate(paths.items()):
        steps, points, relative_costs = compute_path_trace(valley, path)
        # Later paths are thinner, so that one that shares a stretch with another hides neither.
        width = max(2.2 - 0.7 * index, 0.8)
        contour_ax.plot(*points, linewidth=width, label=name)
        cost_ax.plot(steps, relative_costs, linewidth=width, label=name)
    contour_ax.plot(*valley.start, "o", color=BLACK, markerfacecolor="white")
    label_axes(contour_ax, "w[0]", "w[1]", title)
    label_axes(cost_ax, "step", RELATIVE_COST_LABEL, "The cost after each step")
    return figure


def plt_schedules(valley: Valley, runs: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> "Figure":
    """Plot each named `(rates, path)` of `runs` as its schedule, beside its cost at each step."""
    figure, (schedule_ax, cost_ax) = panels(2)
    for (name, (schedule, path)), line_style in zip(runs.items(), cycle(("--", ":", "-"))):
        rates = mask_overflow(schedule).ravel()
        indices = subsample_indices(len(rates))
        schedule_ax.plot(indices, rates[indices], line_style, label=name)
        steps, _, relative_costs = compute_path_trace(valley, path)
        cost_ax.plot(steps, relative_costs, linewidth=1, label=name)
    cost_ax.set_ylim(1e-7, 10)
    set_log_scale(cost_ax)
    label_axes(schedule_ax, "step", "alpha", "The schedules")
    label_axes(cost_ax, "step", RELATIVE_COST_LABEL, "Descent on noisy gradients")
    return figure


def plt_budget(solver: Callable[..., Any], flattest: float, steepest: float, budget: int) -> "Axes":
    """Run `solver` on a practice problem, and plot the relative cost at each gradient call."""
    start, queried_points = np.array([2.0, -1.0, 3.0, 0.5]), []
    gradient = hidden_valley(0, start, flattest, steepest)

    def record_gradient_call(w: ArrayLike) -> np.ndarray:
        queried_points.append(np.array(w, dtype=float))
        return gradient(w)

    with np.errstate(all="ignore"):
        final_point = solver(record_gradient_call, start.copy(), flattest, steepest, budget)
        call_indices = subsample_indices(len(queried_points))
        relative_costs = _clip_for_log_axis(
            compute_relative_costs(
                gradient, start, [*(queried_points[i] for i in call_indices), final_point]
            )
        )
    ax = get_or_create_axes(None)
    draw_target_cost(ax)
    ax.plot(call_indices + 1, relative_costs[:-1], color=BLUE, label="asked about")
    final_cost = relative_costs[-1].clip(*RELATIVE_COST_LIMITS)
    ax.plot(
        len(queried_points),
        final_cost,
        "*",
        color=BLACK,
        markersize=12,
        clip_on=False,
        label="returned",
    )
    ax.axvline(budget, color=RED, linestyle="dotted", label="budget")
    label_axes(ax, "gradient calls", RELATIVE_COST_LABEL, "Your run in a practice valley")
    return ax


def _clip_for_log_axis(relative_costs: np.ndarray) -> np.ndarray:
    """Clip `relative_costs` to a range that a logarithmic axis can show without overflow."""
    return relative_costs.clip(1e-30, 1e30)
