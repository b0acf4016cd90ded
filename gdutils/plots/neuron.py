"""Figures of finite differences and of decision boundaries, for labs 5 and 8."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.curves import plt_curves
from gdutils.plots.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    RED,
    SKY_BLUE,
    compute_axis_limits,
    label_axes,
    mask_overflow,
    panels,
    subsample_indices,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure

Model = Callable[[np.ndarray], ArrayLike]  # From a table of inputs to one output for each row.
_MARKER_STYLE = {"linestyle": "", "markersize": 9, "markeredgecolor": "white"}
TARGET_MARKER_STYLES: dict[int, dict[str, Any]] = {
    0: _MARKER_STYLE | {"marker": "s", "color": RED, "label": "target 0"},
    1: _MARKER_STYLE | {"marker": "o", "color": BLUE, "label": "target 1"},
}
_TEXT_BACKGROUND = {
    "fc": "white",
    "ec": "none",
    "alpha": 0.8,
    "pad": 1,
}  # Hides a boundary behind text.
# Coarse, because the network of lab 08 builds a whole graph for every point.
GRID_SIZE = 31


def plt_secants(
    f: Callable[[float], float], x: float, h: float, forward: float, central: float
) -> "Figure":
    """Plot `f` near `x`, with secant lines of the slopes `forward` and `central`."""
    xs = x + h * np.linspace(-1.4, 1.4, 57)
    ys = mask_overflow([f(point) for point in xs])
    # NumPy's own estimate on the fine grid is exact enough to draw the tangent.
    tangent = ys[28] + np.gradient(ys, xs)[28] * (xs - x)
    slopes = [mask_overflow(slope).item() for slope in (forward, central)]
    figure, axes = panels(2)
    for ax, name, slope, start in zip(
        axes, ("Forward", "Central"), slopes, (x, x - h), strict=True
    ):
        ax.plot(xs, ys, color=BLUE, label="f")
        ax.plot(xs, tangent, ":", color=BLACK, label="tangent")
        ax.plot(
            xs, mask_overflow(f(start)) + slope * (xs - start), "--", color=RED, label="your slope"
        )
        ax.plot([start, x + h], mask_overflow([f(start), f(x + h)]), "o", color=RED)
        ax.set_ylim(compute_axis_limits(ys, tangent))
        label_axes(ax, "x", "f(x)", f"{name} difference: {slope:.4g}")
    return figure


def plt_sampled(t: ArrayLike, y: ArrayLike, speeds: Mapping[str, ArrayLike]) -> "Figure":
    """Plot the positions `y` at the times `t`, beside the named estimates in `speeds`."""
    figure, (position_ax, speed_ax) = panels(2)
    times = mask_overflow(t).ravel()
    indices = subsample_indices(len(times))
    position_ax.plot(
        times[indices], mask_overflow(y).ravel()[indices], ".", color=GREY, markersize=4
    )
    label_axes(position_ax, "time (s)", "position (m)", "The measurements")
    plt_curves(t, speeds, "time (s)", "speed (m/s)", "Their slope", ax=speed_ax)
    return figure


def plt_decisions(X: ArrayLike, y: ArrayLike, models: Mapping[str, Model]) -> "Figure":
    """Plot each named model's output over two inputs, its boundary at 0.5, and the samples.

    `y` holds the targets, as one row for all the models or one row for each.
    """
    samples = mask_overflow(X).reshape(-1, 2)
    targets = np.broadcast_to(mask_overflow(y), (len(models), len(samples)))
    grid_xs, grid_ys = (
        np.linspace(*compute_axis_limits(column, margin=0.4), GRID_SIZE) for column in samples.T
    )
    # Before the figure exists, so that an unfinished model leaves no empty one behind.
    output_grids = {
        title: evaluate_on_grid(model, grid_xs, grid_ys) for title, model in models.items()
    }
    figure, axes = panels(len(models), width=3.7, height=3.85)
    for ax, (title, model), model_targets in zip(axes, models.items(), targets, strict=True):
        outputs = output_grids[title]
        draw_output_image(ax, grid_xs, grid_ys, outputs)
        for target, marker_style in TARGET_MARKER_STYLES.items():
            ax.plot(*samples[model_targets == target][:2000].T, **marker_style)
        # An undecided model differs from 0.5 only by rounding, which is no boundary.
        if (outputs < 0.5 - 1e-6).any() and (outputs > 0.5 + 1e-6).any():
            ax.contour(grid_xs, grid_ys, outputs, [0.5], colors=BLACK, linewidths=1.2)
        if len(samples) <= 8:
            for point, output in zip(samples, mask_overflow(model(samples)).ravel(), strict=True):
                text = f"{round(output, 2) + 0.0:.2f}"
                ax.annotate(
                    text,
                    point,
                    (0, 9),
                    textcoords="offset points",
                    ha="center",
                    bbox=_TEXT_BACKGROUND,
                )
        label_axes(ax, "first input", "second input", title)
    return figure


def evaluate_on_grid(model: Model, grid_xs: np.ndarray, grid_ys: np.ndarray) -> np.ndarray:
    """Return the output of `model` at each point of the grid `grid_xs` by `grid_ys`."""
    points = np.stack(np.meshgrid(grid_xs, grid_ys), axis=-1)
    return mask_overflow(model(points.reshape(-1, 2))).reshape(points.shape[:2])


def draw_output_image(
    ax: "Axes", grid_xs: np.ndarray, grid_ys: np.ndarray, outputs: np.ndarray
) -> Any:
    """Draw `outputs` as an image that runs from orange at 0, through white, to blue at 1."""
    half_x, half_y = (grid_xs[1] - grid_xs[0]) / 2, (grid_ys[1] - grid_ys[0]) / 2
    image = ax.imshow(
        outputs,
        _create_output_colormap(),
        vmin=0,
        vmax=1,
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
        interpolation_stage="data",
        extent=(
            grid_xs[0] - half_x,
            grid_xs[-1] + half_x,
            grid_ys[0] - half_y,
            grid_ys[-1] + half_y,
        ),
    )
    ax.set(xlim=(grid_xs[0], grid_xs[-1]), ylim=(grid_ys[0], grid_ys[-1]))
    return image


def _create_output_colormap() -> "Colormap":
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("outputs", [ORANGE, "white", SKY_BLUE])
