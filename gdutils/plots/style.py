"""The style that all figures share, set on each figure without changing `rcParams`."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The Okabe-Ito palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY_BLUE, GREY, BLACK = "#CC79A7", "#56B4E9", "#8C8C8C", "#222222"
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY_BLUE, BLACK)
MAX_POINTS = 1500
MAX_DRAWABLE = 1e150  # Beyond this, Matplotlib's own arithmetic on axis limits overflows.


def panels(
    count: int = 1,
    width: float = 4.8,
    height: float = 3.8,
    three_d: Collection[int] = (),
    figure: "Figure | None" = None,
) -> tuple["Figure", list[Any]]:
    """Return a figure and its row of `count` axes, each `width` by `height` inches.

    The margins are fixed, because a layout engine would double the drawing time.
    """
    if figure is None:
        import matplotlib.pyplot as plt

        figure = plt.figure()
    figure.set_layout_engine("none")
    figure.set_size_inches(count * width, height)
    figure.set_facecolor("white")
    left, right, bottom, top = 0.85, 0.2, 0.55, 0.65
    axes = []
    for i in range(count):
        box = (
            (i * width + left) / (count * width),
            bottom / height,
            (width - left - right) / (count * width),
            (height - bottom - top) / height,
        )
        ax = figure.add_axes(box, projection="3d" if i in three_d else None, facecolor="white")
        ax.set_prop_cycle(color=COLOURS)
        if i in three_d:
            ax.locator_params(nbins=3)
            ax.tick_params(labelsize=8, pad=0)
        else:
            ax.locator_params(nbins=5)
            ax.spines[["top", "right"]].set_visible(False)
        axes.append(ax)
    return figure, axes


def get_or_create_axes(ax: "Axes | None") -> "Axes":
    """Return `ax`, or new axes on a new figure if it is None."""
    return panels(1, 6.0)[1][0] if ax is None else ax


def label_axes(ax: "Axes", x: str, y: str, title: str = "") -> None:
    """Set the axis labels and the title, and put a one-row legend above the axes.

    Call it after all labelled artists are added, and keep their labels few and short.
    """
    ax.set_xlabel(x)
    ax.set_ylabel(y)
    # A multiplier such as 1e9 goes above the numbers of its axis, where the legend does not begin.
    ax.yaxis.get_offset_text().set(x=-0.01, horizontalalignment="right", fontsize=8)
    entry_count = len(ax.get_legend_handles_labels()[1])
    if entry_count:
        ax.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=entry_count,
            frameon=False,
            fontsize=9,
            borderaxespad=0,
            handlelength=1.4,
            handletextpad=0.4,
            columnspacing=1.0,
        )
    # A fixed `y` skips Matplotlib's automatic title placement.
    ax.set_title(title, loc="left", fontsize=11, y=1, pad=24 if entry_count else 8)


def set_log_scale(ax: "Axes", axis_name: str = "y") -> None:
    """Make an axis logarithmic, with plain tick labels, which draw faster than typeset powers."""
    from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

    ax.set(**{f"{axis_name}scale": "log"})
    axis = ax.xaxis if axis_name == "x" else ax.yaxis
    axis.set_major_locator(LogLocator(numticks=7))
    axis.set_major_formatter(
        FuncFormatter(
            lambda value, _: (
                f"{value:.0e}".replace("e+00", "") if _needs_exponent(axis) else f"{value:g}"
            )
        )
    )
    axis.set_minor_locator(NullLocator())


def _needs_exponent(axis: Any) -> bool:
    """Return whether any tick label of `axis` needs an exponent."""
    low, high = axis.get_view_interval()
    return low < 1e-4 or high >= 1e6


def mask_overflow(values: ArrayLike) -> np.ndarray:
    """Return `values` as floats, with NaN (which is not drawn) for each that is too large."""
    array = np.asarray(values, dtype=float)
    return np.where(np.abs(array) < MAX_DRAWABLE, array, np.nan)


def compute_axis_limits(*values: ArrayLike, margin: float = 0.1) -> tuple[float, float]:
    """Return axis limits around all drawable `values`, with a nonzero width in every case."""
    numbers = np.concatenate([mask_overflow(array).ravel() for array in values])
    numbers = numbers[~np.isnan(numbers)]
    if not numbers.size:
        return -1.0, 1.0
    low, high = float(numbers.min()), float(numbers.max())
    has_width = high - low > 1e-12 * abs(high)
    padding = margin * (high - low) if has_width else max(0.1 * abs(high), 1.0)
    return low - padding, high + padding


def subsample_indices(count: int, max_count: int = MAX_POINTS) -> np.ndarray:
    """Return at most `max_count` indices below `count`: a dense first third, then evenly spaced."""
    if count <= max_count:
        return np.arange(count)
    dense_count = max_count // 3
    return np.concatenate(
        [
            np.arange(dense_count),
            np.linspace(dense_count, count - 1, max_count - dense_count).astype(int),
        ]
    )
