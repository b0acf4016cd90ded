"""Count and rotate the rows of an argument, whichever library it comes from."""

from typing import Any

import numpy as np


def count_rows(rows: Any) -> int:
    """Return the length of the first axis of `rows`. A sparse matrix has no `len`."""
    return int(rows.shape[0]) if hasattr(rows, "shape") else len(rows)


def rotate_rows(rows: Any) -> Any:
    """Return a copy of `rows` in which the last row comes first."""
    if not hasattr(rows, "shape"):
        return rows[-1:] + rows[:-1]
    order = np.roll(np.arange(count_rows(rows)), 1)
    if hasattr(rows, "iloc"):
        is_positional = type(rows.index).__name__ == "RangeIndex"
        return rows.iloc[order].set_axis(rows.index) if is_positional else rows.iloc[order]
    return rows.tocsr()[order].asformat(rows.format) if hasattr(rows, "tocsr") else rows[order]
