"""Figures of cost functions and of the learning rate's effect on descent, for lab 3."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import (
    BLACK,
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    MAX_DRAWABLE,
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

Function = Callable[[Any], Any]
MAX_FRAMES = 16


@dataclass(frozen=True)
class Animation:
    """Hold an animated PNG, which a browser plays, and the `figure` of its last frame."""

    figure: "Figure"
    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png


def plt_landscape(
    f: Function, candidates: ArrayLike, search_result: Sequence[float], mirrored: bool = False
) -> "Axes":
    """Plot `f`, the `candidates`, and the pair `search_result = (w, value)`."""
    ax, candidate_ws = get_or_create_axes(None), mask_overflow(candidates).ravel()
    ws = np.linspace(*compute_axis_limits(candidate_ws, margin=0.03), 200)
    ax.plot(ws, _evaluate_function(f, ws), color=BLUE, label="f")
    if mirrored:
        ax.plot(ws, -_evaluate_function(f, ws), "--", color=GREEN, label="-f")
        ax.axhline(0, color=GREY, linewidth=0.8)
    candidate_ws = candidate_ws[subsample_indices(len(candidate_ws))]
    ax.plot(
        candidate_ws,
        (-1 if mirrored else 1) * _evaluate_function(f, candidate_ws),
        ".",
        color=BLACK,
        label="tried",
    )
    w, value = mask_overflow(search_result).ravel()
    ax.axvline(w, color=GREY, linestyle="dotted")
    ax.plot(w, value, "*", color=RED, markersize=13, label="your answer")
    label_axes(
        ax, "w", "value", "A hill and its mirror image" if mirrored else "A search by trying"
    )
    return ax


def plt_gradient_field(f: Function, gradient: Function, path: ArrayLike) -> "Figure":
    """Plot a descent on a function of `[x, y]` in 3D, and on its contours with gradient arrows."""
    points = mask_overflow(path).reshape(-1, 2)
    points = points[subsample_indices(len(points), 200)].T
    axis_limit = compute_axis_limits(np.abs(points), 0, margin=0.15)[1]
    grid = np.array(np.meshgrid(*[np.linspace(-axis_limit, axis_limit, 33)] * 2))
    surface, arrow_positions = _evaluate_function(f, grid), grid[:, 2::4, 2::4].reshape(2, -1)
    figure, (surface_ax, contour_ax) = panels(2, width=4.4, height=4.4, three_d=[0])
    surface_ax.plot_wireframe(*grid, surface, rcount=9, ccount=9, color=GREY, linewidth=0.6)
    surface_ax.plot(*points, _evaluate_function(f, points), ".-", color=RED)
    surface_ax.set_zlabel("cost")
    label_axes(surface_ax, "x", "y", "From the side")
    contour_ax.contour(*grid, surface, 5, colors=GREY, linewidths=0.6)
    gradients = mask_overflow([gradient(position) for position in arrow_positions.T]).T
    contour_ax.quiver(*arrow_positions, *gradients, angles="xy", pivot="middle", color=BLUE)
    contour_ax.plot(*points, ".-", color=RED, label="your path")
    contour_ax.plot([], [], marker=">", color=BLUE, label="gradient")
    contour_ax.set_aspect("equal")
    label_axes(contour_ax, "x", "y", "From above")
    return figure


def plt_runs(f: Function, runs: Mapping[str, ArrayLike]) -> "Figure":
    """Plot each named path on the curve of `f`, in its own subplot."""
    figure, axes = panels(len(runs), width=3.3, height=3.2)
    for ax, (name, path) in zip(axes, runs.items(), strict=True):
        path_ws = mask_overflow(path).ravel()
        path_ws = path_ws[subsample_indices(len(path_ws), 200)]
        ws = np.linspace(*compute_axis_limits(path_ws, -path_ws), 100)
        ax.plot(ws, _evaluate_function(f, ws), color=BLUE)
        ax.plot(
            path_ws, _evaluate_function(f, path_ws), ".-", color=RED, linewidth=0.9, label="steps"
        )
        ax.plot(path_ws[:1], _evaluate_function(f, path_ws[:1]), "o", color=BLACK, label="start")
        label_axes(ax, "w", "cost", name)
    return figure


def plt_cost_curves(runs: Mapping[str, ArrayLike], ceiling: float = MAX_DRAWABLE) -> "Axes":
    """Plot each named run's cost against the step, with the y axis limited to `ceiling`."""
    ax = get_or_create_axes(None)
    curves = {name: _mask_nonpositive(costs) for name, costs in runs.items()}
    for (name, costs), line_style in zip(curves.items(), cycle(("-", "--", "-."))):
        steps = subsample_indices(len(costs))
        ax.plot(steps, costs[steps], line_style, marker="." if len(steps) < 30 else "", label=name)
    exponents = [np.log10(np.minimum(costs, ceiling)) for costs in curves.values()]
    ax.set(ylim=np.power(10, compute_axis_limits(*exponents, margin=0.05)))
    ax.locator_params("x", integer=True)
    set_log_scale(ax)
    label_axes(ax, "step", "cost (log scale)", "The cost along each run")
    return ax


def plt_sweep(rates: ArrayLike, costs: ArrayLike, best: float | None) -> "Axes":
    """Plot the final cost for each rate, clipping costs above 100 times the first to the top."""
    rate_values, final_costs = _mask_nonpositive(rates), np.asarray(costs, dtype=float).ravel()
    positive_costs = _mask_nonpositive(final_costs)
    max_cost = 100 * next(iter(positive_costs[~np.isnan(positive_costs)]), 1.0)
    visible_indices, clipped_indices = (
        np.flatnonzero(positive_costs <= max_cost),
        np.flatnonzero(~(final_costs <= max_cost)),
    )
    visible_indices, clipped_indices = (
        visible_indices[subsample_indices(len(visible_indices))],
        clipped_indices[subsample_indices(len(clipped_indices), 12)],
    )
    ax = get_or_create_axes(None)
    ax.plot(
        rate_values[visible_indices],
        final_costs[visible_indices],
        "o-",
        color=BLUE,
        label="final cost",
    )
    ax.plot(
        rate_values[clipped_indices],
        np.full(len(clipped_indices), max_cost),
        "^",
        color=RED,
        label="off the scale",
    )
    for rate, cost in zip(rate_values[clipped_indices], final_costs[clipped_indices], strict=True):
        ax.text(rate, max_cost / 2, f"{cost:.0e}", ha="center", va="top", fontsize=9)
    if best is not None:
        ax.axvline(best, color=GREEN, linestyle="dotted", label="your best rate")
    ax.set(
        xlim=np.power(10, compute_axis_limits(np.log10(rate_values))),
        ylim=np.power(10, compute_axis_limits(np.log10([*final_costs[visible_indices], max_cost]))),
    )
    set_log_scale(ax, "x")
    set_log_scale(ax, "y")
    label_axes(ax, "rate (log scale)", "cost (log scale)", "A sweep by powers of ten")
    return ax


def animate_descents(f: Function, paths: ArrayLike) -> Animation:
    """Return a looping animation of `paths` of equal length along the curve of `f`."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    path_ws = np.atleast_2d(mask_overflow(paths))
    steps = subsample_indices(path_ws.shape[1], MAX_FRAMES)
    path_ws = path_ws[:, steps]
    canvas: Any = FigureCanvasAgg(Figure(dpi=80))
    figure, (ax,) = panels(1, 6.0, 3.6, figure=canvas.figure)
    ws = np.linspace(*compute_axis_limits(path_ws), 200)
    ax.plot(ws, _evaluate_function(f, ws), color=GREY)
    trails = []
    # Marker sizes alternate, so that two paths that end in one minimum both show.
    for start, colour, size in zip(path_ws[:, :1], cycle(COLOURS), cycle((12, 7))):
        line_style: dict[str, Any] = {"color": colour, "marker": "o"}
        ax.plot(
            start,
            _evaluate_function(f, start),
            fillstyle="none",
            label=f"from {start[0]:.3g}",
            **line_style,
        )
        # Only the last point of a trail has a marker.
        trails += ax.plot([], [], markersize=size, markevery=[-1], **line_style)
    label_axes(ax, "w", "cost", "The same rule from different starts")
    step_label = ax.text(0.5, 0.92, "", transform=ax.transAxes, ha="center")
    canvas.draw()
    background, frames = canvas.copy_from_bbox(figure.bbox), []
    for count, step in enumerate(steps, 1):
        canvas.restore_region(background)
        step_label.set_text(f"step {step}")
        for trail, trail_ws in zip(trails, path_ws[:, :count], strict=True):
            trail.set_data(trail_ws, _evaluate_function(f, trail_ws))
        for artist in (*trails, step_label):
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())))
    milliseconds = [1500 if step in (0, steps[-1]) else 350 for step in steps]
    png = io.BytesIO()
    # A viewer that cannot animate shows the default image, so that is the last frame.
    frames[-1].save(
        png,
        "png",
        save_all=True,
        default_image=True,
        append_images=frames,
        duration=milliseconds,
        compress_level=1,
    )
    return Animation(figure, png.getvalue())


def _evaluate_function(f: Function, points: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return mask_overflow(f(points))


def _mask_nonpositive(values: ArrayLike) -> np.ndarray:
    """Return `values` flattened, with NaN for each that a logarithmic axis cannot show."""
    array = mask_overflow(values).ravel()
    return np.where(array > 1 / MAX_DRAWABLE, array, np.nan)
