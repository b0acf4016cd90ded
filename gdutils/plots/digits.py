"""Figures of digit images, hidden-layer weights and confusion matrices, for lab 10."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.plots.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    RED,
    get_or_create_axes,
    label_axes,
    mask_overflow,
    panels,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

IMAGE_SIZE = 8
MAX_TILES = 40
TILE_WIDTH, TILE_HEIGHT = 10, 12  # The size of one tile with its caption, in pixels.


def plt_digits(images: ArrayLike, captions: Sequence[Any] = (), title: str = "") -> "Axes":
    """Show the first 40 `images`, each a row of 64 pixels, above their `captions`."""
    tiles = _reshape_to_tiles(images)
    max_intensity = np.nanmax(tiles, initial=0) or 1
    return _draw_tile_grid(tiles, captions, title, 10, cmap="Greys", vmin=0, vmax=max_intensity)


def plt_hidden_weights(W1: ArrayLike, title: str = "") -> "Axes":
    """Show each column of `W1` as an image, with positive weights blue and negative ones orange."""
    from matplotlib.colors import LinearSegmentedColormap

    tiles = _reshape_to_tiles(np.transpose(W1))
    max_magnitude = (
        np.quantile(np.nan_to_num(np.abs(tiles)), 0.995) or 1
    )  # One outlier would pale the rest.
    colormap = LinearSegmentedColormap.from_list("signs", [ORANGE, "white", BLUE])
    return _draw_tile_grid(
        tiles, range(len(tiles)), title, 8, cmap=colormap, vmin=-max_magnitude, vmax=max_magnitude
    )


def _reshape_to_tiles(rows: ArrayLike) -> np.ndarray:
    return mask_overflow(rows).reshape(-1, IMAGE_SIZE, IMAGE_SIZE)[:MAX_TILES]


def _draw_tile_grid(
    tiles: np.ndarray, captions: Sequence[Any], title: str, column_count: int, **imshow_options: Any
) -> "Axes":
    """Draw all `tiles` as one image, which is much faster than one pair of axes for each."""
    from matplotlib.patches import Rectangle

    row_count = max(1, -(-len(tiles) // column_count))
    width, height = 0.75 * column_count, 0.9 * row_count + 0.4
    _, (ax,) = panels(1, width, height)
    ax.set_position((0.01, 0, 0.98, 1 - 0.4 / height))
    pixels = np.full((row_count * TILE_HEIGHT, column_count * TILE_WIDTH), np.nan)
    for i, tile in enumerate(tiles):
        top, left = i // column_count * TILE_HEIGHT, i % column_count * TILE_WIDTH
        pixels[top : top + IMAGE_SIZE, left : left + IMAGE_SIZE] = tile
        corner = (left - 0.5, top - 0.5)
        ax.add_patch(
            Rectangle(corner, IMAGE_SIZE, IMAGE_SIZE, fill=False, color=GREY, lw=0.5, clip_on=False)
        )
        if i < len(captions):
            ax.text(
                left + 3.5, top + IMAGE_SIZE, str(captions[i]), ha="center", va="top", fontsize=9
            )
    ax.imshow(pixels, interpolation="nearest", **imshow_options)
    ax.set_axis_off()
    label_axes(ax, "", "", title)
    return ax


def plt_opinion(image: ArrayLike, probabilities: ArrayLike, title: str = "") -> "Axes":
    """Show `image` beside a bar chart of the probability of each digit."""
    tile, bar_heights = _reshape_to_tiles(image)[0], mask_overflow(probabilities).ravel()
    _, (image_ax, ax) = panels(2, 3.6, 3.0)
    image_ax.imshow(tile, cmap="Greys", vmin=0)
    image_ax.set(xticks=[0, IMAGE_SIZE - 1], yticks=[0, IMAGE_SIZE - 1])
    label_axes(image_ax, "column", "row", "The image")
    ax.bar(range(len(bar_heights)), bar_heights, color=BLUE)
    ax.set(xticks=range(len(bar_heights)), ylim=(0, 1))
    label_axes(ax, "digit", "probability", title)
    return ax


def plt_confusion(counts: ArrayLike, title: str = "", ax: "Axes | None" = None) -> "Axes":
    """Show a confusion matrix, with correct predictions blue and incorrect ones red."""
    from matplotlib.colors import to_rgba

    matrix, ax = mask_overflow(counts), get_or_create_axes(ax)
    colours = np.zeros((*matrix.shape, 4))
    for (true_digit, predicted_digit), count in np.ndenumerate(matrix):
        if count > 0:
            colours[true_digit, predicted_digit] = (
                to_rgba(BLUE, 0.25) if true_digit == predicted_digit else to_rgba(RED, 0.55)
            )
            ax.text(
                predicted_digit,
                true_digit,
                f"{count:g}",
                ha="center",
                va="center",
                color=BLACK,
                fontsize=9,
            )
    ax.imshow(colours, aspect="auto", interpolation="nearest")
    ax.set(xticks=range(matrix.shape[1]), yticks=range(matrix.shape[0]))
    label_axes(ax, "read as", "true digit", title)
    return ax
