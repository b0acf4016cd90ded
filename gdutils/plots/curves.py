"""A generic figure of several curves on one pair of axes."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import (
    GREY,
    get_or_create_axes,
    label_axes,
    mask_overflow,
    set_log_scale,
    subsample_indices,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plt_curves(
    x: ArrayLike,
    curves: Mapping[str, ArrayLike],
    x_label: str,
    y_label: str,
    title: str = "",
    log: str = "",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot named curves over the same `x`, each with its own line style and colour.

    `log` names the logarithmic axes: "x", "y" or "xy". A horizontal line marks zero if there are
    both positive and negative values.
    """
    ax = get_or_create_axes(ax)
    xs = mask_overflow(x).ravel()
    indices, marker = subsample_indices(len(xs)), "." if len(xs) < 40 else ""
    for (name, values), line_style in zip(curves.items(), cycle(["-", "--", "-.", ":"])):
        points = {"x": xs[indices], "y": mask_overflow(values).ravel()[indices]}
        for axis_name in log:
            points[axis_name] = np.where(points[axis_name] > 0, points[axis_name], np.nan)
        ax.plot(points["x"], points["y"], linestyle=line_style, marker=marker, label=name)
    if np.isfinite(ax.dataLim.get_points()).all():  # A logarithmic axis needs something to show.
        for axis_name in log:
            set_log_scale(ax, axis_name)
    if ax.dataLim.y0 < 0 < ax.dataLim.y1:
        ax.axhline(0, color=GREY, linewidth=0.5, zorder=1)
    label_axes(ax, x_label, y_label, title)
    return ax
