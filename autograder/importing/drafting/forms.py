"""Classify recorded arguments by structure, so that calls of one form share a generator."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from autograder.importing.drafting.values import TensorArgument, is_table, list_columns

MAX_FIELDS = 12  # A dict with more keys is a lookup table, and not a record.
_MAX_TUPLE_FIELDS = 4  # A longer tuple of scalars is a sequence.
_MAX_LIST_FIELDS = 6


def convert_to_array(value: Any) -> np.ndarray | None:
    """Return `value` as an array if it is one, or a rectangular collection of like scalars."""
    if isinstance(value, TensorArgument):
        return value.array
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, tuple) and len(value) <= _MAX_TUPLE_FIELDS:
        return None
    if not isinstance(value, list | tuple | set | range) or not value:
        return None
    items = sorted(value, key=repr) if isinstance(value, set) else list(value)
    item_types = set(map(type, items))
    if item_types in ({str}, {bool}) or item_types <= {int, float}:
        array = np.array(items)
        return array if array.dtype.kind != "O" else None
    rows = list(map(convert_to_array, items)) if item_types == {list} else [None]
    arrays = [row for row in rows if row is not None]
    is_rectangular = len({(row.shape, row.dtype.kind == "U") for row in arrays}) == 1
    return np.array(arrays) if len(arrays) == len(rows) and is_rectangular else None


def list_fields(value: Any) -> list[Any] | None:
    """Return the items of `value` if each has a role of its own, as in a tuple, or else None."""
    if convert_to_array(value) is not None:
        return None
    if isinstance(value, dict):
        return list(value.values()) if len(value) <= MAX_FIELDS else None
    if isinstance(value, tuple) and len(value) <= MAX_FIELDS:
        return list(value)
    if isinstance(value, list) and len(value) <= _MAX_LIST_FIELDS:
        has_arrays = any(isinstance(item, np.ndarray | TensorArgument) for item in value)
        return value if has_arrays or len(set(map(describe_form, value))) != 1 else None
    return None


def describe_form(value: Any) -> object:
    """Return a hashable key that is equal for values that differ only in sizes and scalars."""
    if (array := convert_to_array(value)) is not None:
        return (
            type(value),
            array.ndim,
            array.dtype.kind in "iuf" or array.dtype.kind,
            not array.size,
        )
    if is_table(value):
        labels = tuple(value.columns) if value.ndim == 2 else ()
        return type(value), labels, tuple(column.dtype.kind for column in list_columns(value))
    if (fields := list_fields(value)) is not None:
        keys = tuple(value) if isinstance(value, dict) else ()
        return type(value), keys, tuple(map(describe_form, fields))
    if isinstance(value, dict | list | tuple | set):
        return type(value), frozenset(map(describe_form, list_items([value])[:MAX_FIELDS]))
    return float if type(value) is int else type(value)


def list_items(collections: Sequence[Any]) -> list[Any]:
    """Return the items of all `collections`. Those of a dict are its values."""
    return [
        item
        for collection in collections
        for item in (collection.values() if isinstance(collection, dict) else collection)
    ]


def iter_leaves(samples: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Yield the samples of each nested field of `samples`, which have one form."""
    field_lists = list(map(list_fields, samples))
    if field_lists[0] is None:
        yield samples
        return
    for field_samples in zip(*(fields or [] for fields in field_lists), strict=True):
        yield from iter_leaves(field_samples)


def get_shape(value: Any) -> tuple[int, ...]:
    """Return the sizes of `value` that may vary. Those of a table are only its row count."""
    if (array := convert_to_array(value)) is not None:
        return array.shape
    return (len(value),) if is_table(value) or isinstance(value, list | tuple | set) else ()
