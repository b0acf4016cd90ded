"""Reduce an array or a table that is too large to serialize to a small one that stands for it.

Each numeric column becomes the weighted means of blocks of rows. Positive and negative numbers are
averaged separately, so numbers that are within a tolerance give means that are too. Any other
column becomes a digest.
"""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

import numpy as np

from gdutils.checking.values.tables import format_label

SUMMARY = "$summary"  # The key of the original's type and shape.
ROW_LABELS = "$rows"
_MAX_BLOCKS = 1500  # Over all columns.


def summarize_value(value: Any, is_ordered: bool) -> Any:
    """Return the summary of `value`, or `value` itself if it is neither a table nor an array.

    Unless `is_ordered`, a table's rows are sorted by label first.
    """
    if hasattr(value, "iloc"):
        return _summarize_table(value if is_ordered else value.sort_index(kind="stable"))
    try:
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
    except ValueError:  # A ragged list.
        return value
    if not array.ndim:
        return value
    description = f"a list or array of shape {array.shape}"
    return {SUMMARY: description, "values": _summarize_column(array.ravel(), _MAX_BLOCKS)}


def is_sorted_by_value(value: Any) -> bool:
    """Return whether `value` is a table whose rows are sorted by a column, and not by label."""
    if not hasattr(value, "iloc") or value.index.is_monotonic_increasing:
        return False
    columns = (column for _, column in _list_columns(value))
    return any(
        column.is_monotonic_increasing != column.is_monotonic_decreasing for column in columns
    )


def _list_columns(table: Any) -> list[tuple[str, Any]]:
    if table.ndim == 1:
        return [("values", table)]
    return [(str(label), column) for label, column in table.items()]


def _summarize_table(table: Any) -> dict[str, Any]:
    columns = _list_columns(table)
    description = f"a {'Series' if table.ndim == 1 else 'DataFrame'} of shape {table.shape}"
    labels = table.index.tolist()
    is_plain = table.index.dtype.kind in "iu"
    summary = {SUMMARY: description}
    summary[ROW_LABELS] = _hash_texts(map(str if is_plain else format_label, labels))
    for label, column in columns:
        if not isinstance(column.dtype, np.dtype) or column.dtype.kind == "O":
            column = column.astype(object).where(column.notna(), np.nan).infer_objects()
        summary[label] = _summarize_column(column.to_numpy(), _MAX_BLOCKS // len(columns))
    return summary


def _hash_texts(texts: Iterable[str]) -> str:
    return sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:32]


def _summarize_column(values: np.ndarray, max_blocks: int) -> Any:
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]").astype(str)
    if values.dtype.kind not in "biuf" or not len(values):
        return _hash_texts(map(str, values.tolist()))
    numbers = values.astype(float)
    is_finite = np.isfinite(numbers)
    non_finite_digest = _hash_texts(map(str, [*np.flatnonzero(~is_finite), *numbers[~is_finite]]))
    numbers[~is_finite] = 0
    weights = 1 + np.arange(len(numbers)) * 0.618 % 1  # They make the order within a block count.
    starts = np.unique(np.linspace(0, len(numbers), max(max_blocks, 1), endpoint=False, dtype=int))
    means = [
        np.add.reduceat(np.maximum(sign * numbers, 0) * weights, starts)
        / np.add.reduceat(weights, starts)
        for sign in (1, -1)
    ]
    return [non_finite_digest, *np.concatenate(means).tolist()]
