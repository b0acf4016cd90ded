"""Figures of learning one weight, drawn with the student's error function, for lab 1."""

from collections.abc import Callable, Mapping
from itertools import cycle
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
    subsample_indices,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ErrorFunction = Callable[[float], Any]
MAX_ANNOTATED_POINTS = 12  # Up to this many points, each gets its own number or arrow.


def as_number(value: ArrayLike) -> float:
    """Return `value` as a float. The checks also accept a number in a one-element array."""
    return float(np.asarray(value).item())


def for_arrays_too(error_at: ErrorFunction) -> Callable[[Any], Any]:
    """Return a vectorised `error_at`, to match the error functions that the checks pass."""
    return lambda weight: np.vectorize(error_at)(weight) if np.ndim(weight) else error_at(weight)


def plt_deltas(weights: ArrayLike, deltas: ArrayLike, goal: float) -> "Axes":
    """Plot each weight's prediction, at its delta from `goal`."""
    ax = get_or_create_axes(None)
    ws, delta_values = mask_overflow(weights).ravel(), mask_overflow(deltas).ravel()
    ax.axhline(goal, color=GREEN, label="goal")
    ax.plot(ws, goal + delta_values, "o", color=BLUE, zorder=3, label="prediction")
    if len(ws) <= MAX_ANNOTATED_POINTS:
        ax.vlines(ws, goal, goal + delta_values, color=RED, linestyles="dotted", label="delta")
        for weight, delta in zip(ws, delta_values, strict=True):
            text = f"{delta:+.3g}" if abs(delta) > 1e-12 else "0"
            ax.annotate(text, (weight, goal + delta), (6, 5), textcoords="offset points", color=RED)
    ax.set(
        xlim=compute_axis_limits(ws, margin=0.15),
        ylim=compute_axis_limits(goal + delta_values, goal, margin=0.15),
    )
    label_axes(ax, "weight", "prediction", "How far each prediction is from the goal")
    return ax


def plt_error_measures(absolute: Callable[..., Any], squared: Callable[..., Any]) -> "Axes":
    """Plot two error functions of `(weight, x, goal)` against the delta, at x = 1 and goal = 0."""
    ax = get_or_create_axes(None)
    deltas = np.linspace(-2.5, 2.5, 101)
    for error_function, line_style, name in (
        (absolute, "--", "absolute error"),
        (squared, "-", "squared error"),
    ):
        ax.plot(
            deltas,
            mask_overflow([error_function(delta, 1, 0) for delta in deltas]),
            line_style,
            label=name,
        )
    label_axes(ax, "delta", "error", "Two ways to score a miss")
    return ax


def plt_bowl(
    error_at: ErrorFunction, weights: ArrayLike, slopes: ArrayLike | None = None
) -> "Axes":
    """Plot the first three `weights` on the error curve, with tangents if `slopes` is given."""
    ax = get_or_create_axes(None)
    ws = mask_overflow(weights).ravel()[:3]
    low, high = compute_axis_limits(ws, margin=2.5 if slopes is None else 0.35)
    _draw_error_curve(ax, error_at, low, high)
    offsets = 0.12 * (high - low) * np.array([-1, 1])
    points = zip(ws, _compute_errors(error_at, ws), (RED, BLACK, GREEN), "osD", strict=False)
    for i, (weight, error, colour, marker) in enumerate(points):
        name = f"weight {weight:.3g}"
        if slopes is not None:
            slope = mask_overflow(slopes).ravel()[i]
            ax.plot(weight + offsets, mask_overflow(error + slope * offsets), "--", color=colour)
            name = f"slope {round(slope, 2) + 0.0:.3g}"
        ax.plot(weight, error, marker, color=colour, label=name)
    label_axes(ax, "weight", "error", "The error bowl")
    return ax


def plt_bowl_steps(error_at: ErrorFunction, weights: ArrayLike) -> "Figure":
    """Plot the first three updates of `weights` on the error curve, each in its own subplot."""
    ws = mask_overflow(weights).ravel()[:4]
    figure, axes = panels(max(len(ws) - 1, 1), width=3.4, height=3.3)
    for i, ax in enumerate(axes):
        _draw_error_curve(ax, error_at, *compute_axis_limits(ws, margin=0.3))
        pair = ws[i : i + 2]
        _draw_steps(ax, pair, _compute_errors(error_at, pair), ("before", "after"))
        label_axes(ax, "weight", "error", f"Update {i + 1}")
    return figure


def plt_learning(error_at: ErrorFunction, weights: ArrayLike) -> "Figure":
    """Plot `weights` on the error curve, beside the error at each step."""
    ws = mask_overflow(weights).ravel()
    steps = subsample_indices(len(ws))
    ws = ws[steps]
    errors = _compute_errors(error_at, ws)
    figure, (curve_ax, history_ax) = panels(2)
    _draw_error_curve(curve_ax, error_at, *compute_axis_limits(ws, margin=0.4))
    _draw_steps(curve_ax, ws, errors, ("start", "end"))
    label_axes(curve_ax, "weight", "error", "The steps on the bowl")
    history_ax.plot(steps, errors, color=RED, marker="o" if len(ws) <= MAX_ANNOTATED_POINTS else "")
    history_ax.locator_params(axis="x", integer=True)
    label_axes(history_ax, "step", "error", "The error after each step")
    return figure


def plt_predictions(runs: Mapping[float, ArrayLike], goal: float) -> "Axes":
    """Plot the prediction at each step, with one line for each alpha in `runs`."""
    ax = get_or_create_axes(None)
    ax.axhline(goal, color=GREY, linestyle="dashed", label="goal")
    for (alpha, run), marker in zip(runs.items(), cycle("osD^")):
        values = mask_overflow(run).ravel()
        steps = subsample_indices(len(values))
        visible_marker = marker if len(steps) < 40 else ""
        ax.plot(steps, values[steps], marker=visible_marker, markersize=4, label=f"alpha {alpha:g}")
    ax.locator_params(axis="x", integer=True)
    label_axes(ax, "step", "prediction", "The same start with different alphas")
    return ax


def _compute_errors(error_at: ErrorFunction, weights: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return mask_overflow([error_at(weight) for weight in weights]).ravel()


def _draw_error_curve(ax: "Axes", error_at: ErrorFunction, low: float, high: float) -> None:
    grid = np.linspace(low, high, 101)
    ax.plot(grid, _compute_errors(error_at, grid), color=BLUE)


def _draw_steps(
    ax: "Axes", ws: np.ndarray, errors: np.ndarray, endpoint_labels: tuple[str, str]
) -> None:
    if len(ws) <= MAX_ANNOTATED_POINTS:
        arrow_style = {
            "arrowstyle": "-|>",
            "color": RED,
            "shrinkA": 3,
            "shrinkB": 3,
            "linewidth": 1.4,
        }
        for i in np.flatnonzero(np.isfinite(errors[:-1] + errors[1:] + ws[:-1] + ws[1:])):
            ax.annotate("", (ws[i + 1], errors[i + 1]), (ws[i], errors[i]), arrowprops=arrow_style)
    ax.plot(ws, errors, "." if len(ws) <= MAX_ANNOTATED_POINTS else ".-", color=RED)
    ax.plot(ws[:1], errors[:1], "o", color=BLACK, markerfacecolor="white", label=endpoint_labels[0])
    ax.plot(ws[-1:], errors[-1:], "o", color=RED, label=endpoint_labels[1])
