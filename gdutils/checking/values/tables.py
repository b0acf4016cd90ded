"""Value types of pandas, which is imported only to decode an argument."""

import math
from collections.abc import Iterable, Iterator
from datetime import date
from importlib import import_module
from itertools import islice
from typing import Any

import numpy as np

from gdutils.checking.values.model import (
    MAX_ITEMS,
    Converter,
    Label,
    SortedLabels,
    ValueType,
    make_default_labels,
    tag_labelled,
    tag_literal,
)
from gdutils.checking.values.standard import format_date


def format_label(label: Any) -> str:
    """Return the text by which `label` is compared, which is the same for 1 and 1.0."""
    if isinstance(label, tuple):
        return f"({', '.join(map(format_label, label))})"
    if isinstance(label, str):
        return repr(str(label))
    if isinstance(label, float | np.floating):
        label = float(label)
        return str(int(label)) if label.is_integer() and abs(label) < 2**53 else f"{label:.12g}"
    if label is None or type(label).__name__ in ("NAType", "NaTType"):
        return "nan"
    return format_date(label) if isinstance(label, date) else str(label)


def _format_labels(index: Iterable[Any]) -> list[str]:
    return list(map(format_label, islice(index, MAX_ITEMS)))


def _format_row_labels(index: Any) -> list[str] | None:
    labels = _format_labels(index)
    if labels == make_default_labels(len(labels)):
        return None
    return SortedLabels(labels) if index.is_monotonic_increasing else labels


def _unify_missing(values: Iterable[Any]) -> Iterator[Any]:
    """Replace None by NaN, since the dtype decides if a missing value is None, NaN, NA or NaT."""
    return (math.nan if value is None else value for value in values)


def _simplify_series(series: Any) -> Any:
    return tag_labelled("Series", [_format_row_labels(series.index)], _unify_missing(series))


def _simplify_frame(frame: Any) -> Any:
    labels = [_format_row_labels(frame.index), _format_labels(frame.columns)]
    rows = (_unify_missing(row[1:]) for row in frame.itertuples(name=None))
    return tag_labelled("DataFrame", labels, rows)


def _simplify_interval(interval: Any) -> Any:
    return tag_literal("an interval", _format_interval(interval))


def _format_interval(interval: Any) -> str:
    opening, closing = "[" if interval.closed_left else "(", "]" if interval.closed_right else ")"
    return f"{opening}{format_label(interval.left)}, {format_label(interval.right)}{closing}"


def _import_pandas() -> Any:
    return import_module("pandas")


def _encode_column(column: Any, encode_item: Converter) -> Any:
    """Encode the values of a Series or an Index, with their exact dtype."""
    is_numpy = isinstance(column.dtype, np.dtype)
    return encode_item(column.to_numpy() if is_numpy else column.array)


def _encode_extension_array(array: Any, encode_item: Converter) -> Any:
    data = {"$pandas_array": encode_item(list(array)), "dtype": str(array.dtype)}
    if data["dtype"] == "category":
        data |= {"categories": encode_item(array.categories), "ordered": bool(array.ordered)}
    return data


def _decode_extension_array(data: dict[str, Any], decode_item: Converter) -> Any:
    pandas, dtype = _import_pandas(), data["dtype"]
    if dtype == "category":
        dtype = pandas.CategoricalDtype(decode_item(data["categories"]), data["ordered"])
    # Unlike `pandas.array`, this also reads the dtype "str" of pandas 3 in pandas 2.
    return pandas.Series(decode_item(data["$pandas_array"]), dtype=dtype).array


def _encode_index(index: Any, encode_item: Converter) -> Any:
    names = encode_item(list(index.names))
    if type(index).__name__ == "RangeIndex":
        return {"$index": [], "names": names, "range": f"{index.start} {index.stop} {index.step}"}
    levels = [_encode_column(index.get_level_values(i), encode_item) for i in range(index.nlevels)]
    data = {"$index": levels, "names": names, "is_multi": type(index).__name__ == "MultiIndex"}
    return data | {"freq": index.freqstr} if getattr(index, "freq", None) else data


def _decode_index(data: dict[str, Any], decode_item: Converter) -> Any:
    pandas, names = _import_pandas(), decode_item(data["names"])
    if "range" in data:
        return pandas.RangeIndex(*map(int, data["range"].split()), name=names[0])
    levels = [pandas.Index(values, dtype=values.dtype) for values in decode_item(data["$index"])]
    if data["is_multi"]:
        return pandas.MultiIndex.from_arrays(levels, names=names)
    index = levels[0].set_names(names)
    return type(index)(index, freq=data["freq"]) if "freq" in data else index


def _describe_index(data: dict[str, Any], format_item: Converter) -> str:
    if "range" in data:
        return f"range({data['range'].replace(' ', ', ').removesuffix(', 1')})"
    levels = list(map(_list_encoded_items, data["$index"]))
    if not data["is_multi"]:
        return str(format_item(levels[0]))
    return str(format_item([{"$tuple": list(labels)} for labels in zip(*levels, strict=True)]))


def _list_encoded_items(column: dict[str, Any]) -> list[Any]:
    if "bytes" not in column:
        return list(column.get("$array") or column.get("$pandas_array") or [])
    values = np.frombuffer(bytes.fromhex(column["bytes"]), column["dtype"])
    return [Label(format_date(value) if values.dtype.kind == "M" else value) for value in values]


def _describe_row_labels(index: dict[str, Any], format_item: Converter) -> str:
    is_default = index.get("range", "").split()[::2] == ["0", "1"]
    return "" if is_default else f", index={format_item(index)}"


def _encode_series(series: Any, encode_item: Converter) -> Any:
    return {
        "$series": _encode_column(series, encode_item),
        "index": encode_item(series.index),
        "name": encode_item(series.name),
    }


def _decode_series(data: dict[str, Any], decode_item: Converter) -> Any:
    values, index, name = (decode_item(data[key]) for key in ("$series", "index", "name"))
    return _import_pandas().Series(values, index, values.dtype, name)


def _describe_series(data: dict[str, Any], format_item: Converter) -> str:
    values = format_item(_list_encoded_items(data["$series"]))
    return f"Series({values}{_describe_row_labels(data['index'], format_item)})"


def _encode_frame(frame: Any, encode_item: Converter) -> Any:
    return {
        "$frame": [_encode_column(column, encode_item) for _, column in frame.items()],
        "index": encode_item(frame.index),
        "columns": encode_item(frame.columns),
    }


def _decode_frame(data: dict[str, Any], decode_item: Converter) -> Any:
    pandas, index = _import_pandas(), decode_item(data["index"])
    # Labels may repeat, so the columns are first assembled by position.
    columns = (pandas.Series(values, dtype=values.dtype) for values in decode_item(data["$frame"]))
    frame = pandas.DataFrame(dict(enumerate(columns)), index=range(len(index)))
    frame.index, frame.columns = index, decode_item(data["columns"])
    return frame


def _describe_frame(data: dict[str, Any], format_item: Converter) -> str:
    header = data["columns"]
    labels: list[Any] = list(range(*map(int, header["range"].split()))) if "range" in header else []
    for row in zip(*map(_list_encoded_items, header["$index"]), strict=True):
        labels.append({"$tuple": list(row)} if header["is_multi"] else row[0])
    columns = {"$dict": list(zip(labels, map(_list_encoded_items, data["$frame"]), strict=True))}
    return f"DataFrame({format_item(columns)}{_describe_row_labels(data['index'], format_item)})"


def _encode_scalar(value: Any, encode_item: Converter) -> Any:
    """Encode a scalar as the name of its class and the constructor's arguments."""
    class_name, arguments = type(value).__name__, list[Any]()
    if class_name == "Timestamp":
        arguments = [value.isoformat(), str(value.tz or ""), value.unit]
    elif class_name == "Timedelta":
        arguments = [str(value), "", value.unit]
    elif class_name == "Period":
        arguments = [str(value), value.freqstr]
    elif class_name == "Interval":
        arguments = encode_item([value.left, value.right, value.closed])
    return {"$pandas_scalar": class_name, "arguments": arguments, "text": str(value)}


def _decode_scalar(data: dict[str, Any], decode_item: Converter) -> Any:
    pandas, class_name = _import_pandas(), data["$pandas_scalar"]
    arguments = decode_item(data["arguments"])
    if not arguments:
        return getattr(pandas, class_name.removesuffix("Type"))
    if class_name in ("Period", "Interval"):
        return getattr(pandas, class_name)(*arguments)
    text, zone, unit = arguments
    value = getattr(pandas, class_name)(text).as_unit(unit)
    return value.tz_convert(zone) if zone else value


VALUE_TYPES = (
    ValueType(
        "pandas.DataFrame", _simplify_frame, "$frame", _encode_frame, _decode_frame, _describe_frame
    ),
    ValueType(
        "pandas.Series",
        _simplify_series,
        "$series",
        _encode_series,
        _decode_series,
        _describe_series,
    ),
    ValueType(
        "pandas.Index", _unify_missing, "$index", _encode_index, _decode_index, _describe_index
    ),
    ValueType(
        "pandas.ExtensionArray",
        _unify_missing,
        "$pandas_array",
        _encode_extension_array,
        _decode_extension_array,
        lambda data, format_item: format_item(data["$pandas_array"]),
    ),
    ValueType(
        "pandas.Timestamp",
        lambda value: tag_literal("a date", format_date(value)),
        "$pandas_scalar",
        _encode_scalar,
        _decode_scalar,
        lambda data, _: data["text"],
    ),
    ValueType("pandas.Timedelta", lambda value: value.to_timedelta64(), encode=_encode_scalar),
    ValueType(
        "pandas.Period", lambda value: tag_literal("a period", str(value)), encode=_encode_scalar
    ),
    ValueType("pandas.Interval", _simplify_interval, encode=_encode_scalar),
    ValueType("pandas.NAType", lambda value: math.nan, encode=_encode_scalar),
    ValueType("pandas.NaTType", lambda value: math.nan, encode=_encode_scalar),
    ValueType("pandas.ExtensionDtype", lambda dtype: tag_literal("a dtype", str(dtype))),
)
