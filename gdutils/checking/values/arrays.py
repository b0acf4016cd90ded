"""Value types of NumPy, and SciPy's sparse matrices."""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from gdutils.checking.values.model import (
    MAX_ITEMS,
    TOO_LARGE,
    Converter,
    ValueType,
    tag_labelled,
    tag_literal,
)
from gdutils.checking.values.standard import format_date, simplify_duration


def _simplify_array(array: np.ndarray) -> Any:
    """`tolist` would drop the field names of records, and the unit of dates and durations."""
    if array.dtype.kind not in "VMm":
        return array
    return iter(np.asarray(array)) if array.ndim else array[()]


def _encode_array(array: np.ndarray, encode_item: Callable[[Any], Any]) -> Any:
    dtype = array.dtype
    if dtype.kind == "V":
        raise ValueError(f"an array of {dtype} is not data: pass it as Given(maker, ...)")
    if dtype.kind in "cMmS" or dtype.char == "g":
        # JSON has no such items, so their text is only for messages.
        text = [str(item) for item in array.flat]
        data = {"$array": text, "dtype": dtype.str, "bytes": array.tobytes().hex()}
        return data | {"shape": list(array.shape)}
    name = dtype.name if dtype.isnative and dtype.kind != "U" else dtype.str
    data = {"$array": array.tolist(), "dtype": name}
    if dtype.hasobject and not all(
        isinstance(item, int | float | str | None) for item in array.flat
    ):
        data["$array"] = encode_item(data["$array"])
        return data | {"shape": list(array.shape), "objects": True}
    return data if array.size or array.ndim == 1 else data | {"shape": list(array.shape)}


def _decode_array(data: dict[str, Any], decode_item: Callable[[Any], Any]) -> np.ndarray:
    if "bytes" in data:
        array = np.frombuffer(bytearray.fromhex(data["bytes"]), data["dtype"])
    elif "objects" in data:  # `np.array` would take an item that is a list for another axis.
        items = [decode_item(data["$array"])]
        for _ in data["shape"]:
            items = [item for row in items for item in row]
        array = np.fromiter(items, object)
    else:
        array = np.array(data["$array"], dtype=data["dtype"])
    return array.reshape(data["shape"]) if "shape" in data else array


def _simplify_masked_array(array: Any) -> Any:
    if not np.ma.is_masked(array):
        return np.asarray(array)
    return iter(array) if array.ndim else tag_literal("a masked value", "masked")


def _simplify_record(record: Any) -> Any:
    names = record.dtype.names
    if not names:
        return bytes(record)
    return tag_labelled("record", [list(map(repr, names))], [record[name] for name in names])


def _simplify_date(value: np.datetime64) -> Any:
    return math.nan if np.isnat(value) else tag_literal("a date", format_date(value))


def _simplify_sparse_matrix(matrix: Any) -> Any:
    """Return a dense array or, for a large matrix, its shape and its nonzero entries."""
    if math.prod(matrix.shape) + matrix.shape[0] < MAX_ITEMS:
        return matrix.toarray()
    if matrix.nnz > MAX_ITEMS:
        return TOO_LARGE
    matrix = matrix.tocoo(copy=True)
    matrix.sum_duplicates()
    positions = zip(matrix.row.tolist(), matrix.col.tolist(), strict=True)
    entries = zip(positions, matrix.data.tolist(), strict=True)
    return {"shape": matrix.shape} | {str(position): value for position, value in entries if value}


def _encode_sparse_matrix(matrix: Any, encode_item: Converter) -> Any:
    entries = matrix.tocoo()
    return {
        "$sparse": f"{matrix.format}_{'array' if 'array' in type(matrix).__name__ else 'matrix'}",
        "shape": list(map(int, matrix.shape)),
        "values": encode_item(entries.data),
        "positions": [entries.row.tolist(), entries.col.tolist()][-len(matrix.shape) :],
    }


def _decode_sparse_matrix(data: dict[str, Any], decode_item: Converter) -> Any:
    sparse_format, _, family = data["$sparse"].partition("_")
    positions = tuple(np.array(axis, dtype=np.int32) for axis in data["positions"])
    create = getattr(import_module("scipy.sparse"), f"coo_{family}")
    matrix = create((decode_item(data["values"]), positions), shape=tuple(data["shape"]))
    return matrix.asformat(sparse_format)


def _describe_sparse_matrix(data: dict[str, Any], format_item: Converter) -> str:
    positions = ({"$tuple": list(position)} for position in zip(*data["positions"], strict=True))
    entries = {"$dict": list(zip(positions, data["values"]["$array"], strict=True))}
    return f"{data['$sparse']}({format_item(entries)}, shape={tuple(data['shape'])})"


def _encode_scalar(value: np.generic, encode_item: Converter) -> Any:
    """Keep the unit of a date or a duration, which `item` would drop."""
    return {"$numpy_scalar": encode_item(np.asarray(value))}


VALUE_TYPES = (
    ValueType("numpy.ndarray", _simplify_array, "$array", _encode_array, _decode_array),
    ValueType("numpy.generic", encode=lambda value, encode_item: encode_item(value.item())),
    ValueType("numpy.longdouble", encode=lambda value, encode_item: float(value)),
    ValueType("numpy.clongdouble"),
    ValueType("numpy.MaskedArray", _simplify_masked_array),
    ValueType("numpy.void", _simplify_record),
    ValueType(
        "numpy.datetime64",
        _simplify_date,
        "$numpy_scalar",
        _encode_scalar,
        lambda data, decode_item: decode_item(data["$numpy_scalar"])[()],
        lambda data, _: data["$numpy_scalar"]["$array"][0],
    ),
    ValueType(
        "numpy.timedelta64",
        lambda value: math.nan if np.isnat(value) else simplify_duration(value),
        encode=_encode_scalar,
    ),
    ValueType("numpy.dtype", lambda dtype: tag_literal("a dtype", str(dtype))),
    ValueType(
        "scipy._spbase",
        _simplify_sparse_matrix,
        "$sparse",
        _encode_sparse_matrix,
        _decode_sparse_matrix,
        _describe_sparse_matrix,
    ),
)
