"""A figure of a computation graph, for lab 8."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Any

from gdutils.plots.style import BLACK, BLUE, GREY, RED, label_axes, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NODES = 8  # More boxes than this would overlap.
_PAD = 0.4  # Around the text in a box, in font sizes.


def plt_graph(order: Sequence[Any], grads: bool = False) -> "Axes":
    """Draw the nodes of a computation graph as boxes, with each local slope on its edge.

    `order` comes from a student's code, so it may be unsorted and contain duplicates.
    """
    nodes = list({id(node): node for node in order}.values())
    visible_nodes = nodes[-MAX_NODES:]
    positions = _compute_node_positions(visible_nodes)
    column_sizes = Counter(column for column, _ in positions.values())
    column_count, row_count = max(len(column_sizes), 1), max(column_sizes.values(), default=0)
    _, (ax,) = panels(
        1, min(max(2.0 * column_count + 1, 6.0), 14.0), max(0.8 * row_count + 1.2, 3.8)
    )
    boxes = {}
    for node in visible_nodes:
        lines = [" ".join(filter(None, [node.name, node.op and f"({node.op})"])) or "constant"]
        lines.append(f"value {node.value:.4g}")
        if grads:
            lines.append(f"grad {node.grad:.4g}")
        box_style = {"boxstyle": f"round,pad={_PAD}", "fc": "white"}
        box_style["ec"] = GREY if node.inputs else BLUE
        text = ax.text(
            *positions[id(node)],
            "\n".join(lines),
            ha="center",
            va="center",
            color=BLACK,
            bbox=box_style,
        )
        boxes[id(node)] = partial(_get_text_bbox, text)
    for node in visible_nodes:
        slopes = defaultdict(list)  # An input that is used twice has two slopes on one arrow.
        for source, slope in zip(node.inputs, node.slopes, strict=False):
            if id(source) in positions:
                slopes[id(source)].append(f"{slope:.3g}")
        for source_id, texts in slopes.items():
            (x0, y0), (x1, y1) = positions[source_id], positions[id(node)]
            # From edge to edge, because clipping an arrow to the boxes is slow. The ends lean
            # towards each other, so that two arrows into one box do not share a head.
            vertical_offset = 0.3 * ((y1 > y0) - (y1 < y0))
            ax.annotate(
                "",
                (0, 0.5 - vertical_offset),
                (1, 0.5 + vertical_offset),
                xycoords=boxes[id(node)],
                textcoords=boxes[source_id],
                arrowprops={"arrowstyle": "-|>", "color": GREY, "shrinkA": 0, "shrinkB": 0},
            ).set_in_layout(False)
            ax.text(
                (x0 + x1) / 2,
                (y0 + y1) / 2,
                " and ".join(texts),
                ha="center",
                va="center",
                color=RED,
                zorder=5,
                bbox={"fc": "white", "ec": "none", "pad": 2},
            )
    ax.set(xlim=(-0.4, column_count - 0.6), ylim=(0, 1), xticks=range(column_count), yticks=[])
    ax.spines["left"].set_visible(False)
    title_suffix = (
        f" (the last {len(visible_nodes)} of {len(nodes)} nodes)"
        if len(nodes) > len(visible_nodes)
        else ""
    )
    label_axes(
        ax, "operations from the start", "nodes", f"The graph and its local slopes{title_suffix}"
    )
    return ax


def _get_text_bbox(text: Any, renderer: Any) -> Any:
    """Return the padded bounding box of `text`, without measuring its rounded corners."""
    pad = renderer.points_to_pixels(_PAD * text.get_fontsize())
    return text.get_window_extent(renderer).padded(pad)


def _compute_node_positions(nodes: list[Any]) -> dict[int, tuple[int, float]]:
    """Return each node's column (its depth in the graph) and y coordinate, keyed by `id`."""
    inputs = {id(node): {id(source) for source in node.inputs if source in nodes} for node in nodes}
    depths: dict[int, int] = {}
    for node_id in TopologicalSorter(inputs).static_order():
        depths[node_id] = 1 + max((depths[source] for source in inputs[node_id]), default=-1)
    columns = defaultdict(list)
    for node_id in inputs:
        columns[depths[node_id]].append(node_id)
    positions = {}
    for depth, node_ids in columns.items():
        for row, node_id in enumerate(node_ids):
            # Lone nodes zigzag, so that an arrow which skips a column misses the box there.
            single_node_y = 0.25 if depth % 2 else 0.75
            positions[node_id] = (
                depth,
                single_node_y if len(node_ids) == 1 else 1 - (row + 0.5) / len(node_ids),
            )
    return positions
