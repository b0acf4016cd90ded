"""Read the arguments of a case as serialized values, without importing or calling anything."""

from typing import Any

from gdutils.checking.models import Case, TestSuite
from gdutils.checking.serialization import MAX_BITS
from gdutils.checking.values.model import PAIRS, SET


class _UnreadableArgumentError(Exception):
    pass


def extract_arguments(suite: TestSuite, case: Case) -> dict[str, Any]:
    """Return the arguments of `case` that are plain data and appear in the displayed call."""
    arguments = {}
    for name, data in case.args.items():
        is_displayed = not suite.call_template or f"{{{name}}}" in suite.call_template
        if is_displayed and name.isidentifier():
            try:
                arguments[name] = _convert_argument(data)
            except _UnreadableArgumentError:
                continue
    return arguments


def has_array_argument(case: Case) -> bool:
    """Return whether an argument of `case` is an array, or a list of arrays."""
    items = [
        item
        for data in case.args.values()
        for item in (data[:1] if isinstance(data, list) else [data])
    ]
    return any(isinstance(item, dict) and "$array" in item for item in items)


def has_empty_argument(suite: TestSuite, case: Case) -> bool:
    """Return whether a string or a collection among the arguments of `case` is empty."""
    return any(map(is_empty, extract_arguments(suite, case).values()))


def is_empty(value: Any) -> bool:
    """Return whether the serialized `value` is an empty string, list, dict or set."""
    return value in ("", [], {}, {SET: []})


def _convert_argument(data: Any) -> Any:
    if type(data) in (float, str) or (type(data) is int and data.bit_length() < MAX_BITS):
        return data
    match data:
        case list(items) | {"$tuple": items}:
            return list(map(_convert_argument, items))
        case {"$array": values} if "bytes" not in data:
            return values
        case {"$set": items} | {"$frozenset": items}:
            return {SET: _convert_argument(items)}
        case {"$dict": pairs}:
            return {PAIRS: _convert_argument(pairs)}
        case dict() if any(key.startswith("$") for key in data):
            raise _UnreadableArgumentError
        case int() if not isinstance(data, bool):
            raise _UnreadableArgumentError
        case dict():
            return {key: _convert_argument(item) for key, item in data.items()}
    return data
