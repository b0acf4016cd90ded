"""Value types of the standard library."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from importlib import import_module
from typing import Any

import numpy as np

from gdutils.checking.values.model import (
    NAMEDTUPLE,
    Converter,
    ValueType,
    tag_labelled,
    tag_literal,
)


def _simplify_tuple(value: Any) -> Any:
    if not hasattr(value, "_fields"):
        return value
    return tag_labelled(NAMEDTUPLE, [list(map(repr, value._fields))], list(value), is_ordered=True)


def format_date(value: date | np.datetime64) -> str:
    """Return the shortest ISO 8601 text of `value`, in UTC if it has a time zone."""
    if isinstance(value, datetime) and value.tzinfo:
        return format_date(value.astimezone(UTC).replace(tzinfo=None)) + " UTC"
    instant = np.datetime64(value.isoformat()) if isinstance(value, date) else value
    return str(np.datetime_as_string(instant, unit="auto"))


def simplify_duration(value: Any) -> Any:
    """Return a timedelta of any library as a literal in seconds."""
    return tag_literal("a duration", f"{np.timedelta64(value) / np.timedelta64(1, 's'):.15g} s")


def _describe_collection(collection: type, simplify: Any = None) -> ValueType:
    tag = f"${collection.__name__}"

    def encode(value: Any, encode_item: Callable[[Any], Any]) -> Any:
        items = list(map(encode_item, value))
        if collection is not tuple:  # Python orders a set of strings differently in each process.
            items.sort(key=lambda item: (len(repr(item)), repr(item)))
        return {tag: items}

    return ValueType(
        f"builtins.{collection.__name__}",
        simplify,
        tag,
        encode,
        lambda data, decode_item: collection(decode_item(data[tag])),
    )


def _encode_date(value: date, encode_item: Converter) -> Any:
    zone = getattr(getattr(value, "tzinfo", None), "key", "")  # Only a ZoneInfo has a key.
    return {"$date": value.isoformat(), "zone": zone}


def _decode_date(data: dict[str, Any], decode_item: Converter) -> date:
    if "T" not in data["$date"]:
        return date.fromisoformat(data["$date"])
    value = datetime.fromisoformat(data["$date"])
    return (
        value.astimezone(import_module("zoneinfo").ZoneInfo(data["zone"]))
        if data["zone"]
        else value
    )


VALUE_TYPES = (
    _describe_collection(tuple, _simplify_tuple),
    _describe_collection(set),
    _describe_collection(frozenset),
    ValueType("builtins.bytes", lambda value: tag_literal("bytes", repr(bytes(value)))),
    ValueType("builtins.bytearray", bytes),
    ValueType(
        "datetime.date",
        lambda value: tag_literal("a date", format_date(value)),
        "$date",
        _encode_date,
        _decode_date,
        lambda data, _: data["$date"],
    ),
    ValueType(
        "datetime.timedelta",
        simplify_duration,
        "$duration",
        lambda value, _: {"$duration": str(value // timedelta.resolution)},
        lambda data, _: int(data["$duration"]) * timedelta.resolution,
        lambda data, _: f"timedelta(seconds={int(data['$duration']) / 1e6:.15g})",
    ),
)
