"""Figures of polynomial fits and of training and validation errors, for lab 9."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import (
    BLACK,
    BLUE,
    GREEN,
    PURPLE,
    RED,
    get_or_create_axes,
    label_axes,
    mask_overflow,
    set_log_scale,
    subsample_indices,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DAY = np.linspace(-1, 1, 400)  # Where the curves are drawn.
TRAINING_MARKER_STYLE: dict[str, Any] = {
    "color": BLUE,
    "marker": "o",
    "markersize": 5,
    "linestyle": "",
}
VALIDATION_MARKER_STYLE: dict[str, Any] = {
    "color": RED,
    "marker": "x",
    "markersize": 4,
    "linestyle": "",
}
TRAINING_LINE_STYLE: dict[str, Any] = {"color": BLUE, "label": "training"}
VALIDATION_LINE_STYLE: dict[str, Any] = {"color": RED, "linestyle": "--", "label": "validation"}
OVERFLOW_MARKER_STYLE: dict[str, Any] = {"marker": "^", "linestyle": "", "clip_on": False}


def configure_day_axes(ax: "Axes", title: str = "") -> None:
    """Label `ax` for one day's temperatures, with fixed limits that keep the readings visible."""
    ax.set(xlim=(-1.03, 1.03), ylim=(0, 30))
    label_axes(ax, "x (-1 and 1 are midnight, 0 is noon)", "temperature (°C)", title)


def plt_day(
    x: ArrayLike, y: ArrayLike, curves: Mapping[str, ArrayLike], ax: "Axes | None" = None
) -> "Axes":
    """Plot the readings, and named `curves` that each have a value for every entry of `DAY`."""
    ax = get_or_create_axes(ax)
    indices = subsample_indices(np.size(x))
    ax.plot(
        mask_overflow(x)[indices],
        mask_overflow(y)[indices],
        label="readings",
        zorder=3,
        **TRAINING_MARKER_STYLE,
    )
    line_styles = cycle([(GREEN, "--"), (BLACK, "-"), (PURPLE, "-.")])
    for (name, values), (colour, line_style) in zip(curves.items(), line_styles, strict=False):
        ax.plot(DAY, mask_overflow(values), color=colour, linestyle=line_style, label=name)
    configure_day_axes(ax)
    return ax


def clip_errors(errors: ArrayLike, top: float) -> tuple[np.ndarray, np.ndarray]:
    """Return `errors` clipped to `top`, and an array that is `top` where clipped, else NaN."""
    values = np.asarray(errors, dtype=float)
    is_in_range = values <= top
    return np.where(is_in_range, values, top), np.where(is_in_range, np.nan, top)


def plt_errors(
    x: ArrayLike,
    train_errors: ArrayLike,
    val_errors: ArrayLike,
    x_label: str,
    unit: str,
    top: float,
    title: str = "",
    log: bool = False,
    kept: float | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot both errors against the counts `x`, from 0 to `top`. A triangle marks a larger error.

    `log` makes the x axis logarithmic, and `kept` is an x value to mark.
    """
    ax = get_or_create_axes(ax)
    indices = subsample_indices(np.size(x))
    xs = mask_overflow(x)[indices]
    for errors, line_style in (
        (train_errors, TRAINING_LINE_STYLE),
        (val_errors, VALIDATION_LINE_STYLE),
    ):
        clipped_errors, overflow_markers = clip_errors(np.asarray(errors)[indices], top)
        ax.plot(xs, clipped_errors, marker="." if len(xs) < 40 else "", clip_on=False, **line_style)
        ax.plot(xs, overflow_markers, color=line_style["color"], **OVERFLOW_MARKER_STYLE)
    if kept is not None:
        ax.axvline(kept, color=BLACK, linestyle=":", label="model kept")
    if log:
        set_log_scale(ax, "x")
    else:
        ax.locator_params(axis="x", integer=True, nbins=7)
    ax.set_ylim(0, 1.04 * top)
    label_axes(ax, x_label, f"typical error ({unit})", title)
    return ax
