"""Convert run-time values to plain data, and format and compare them as options."""

import math
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

MAX_ITEM_COUNT = 40
MAX_MAGNITUDE = 150
_MAX_DEPTH = 4
_SCALAR_TYPES = (float, int, bool, str, type(None))


class NotPlainError(Exception):
    """A value has a type or a size that a question cannot show."""


def convert_to_plain(value: Any, depth: int = 0) -> Any:
    """Return a copy of `value` that has only built-in types, or raise NotPlainError."""
    if type(value) in _SCALAR_TYPES:
        return value
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "biufU" and value.size <= MAX_ITEM_COUNT:
            return value.tolist()
    elif isinstance(value, list | tuple | deque | set | frozenset | dict):
        if len(value) > MAX_ITEM_COUNT or depth > _MAX_DEPTH:
            raise NotPlainError
        items = [convert_to_plain(item, depth + 1) for item in value]
        if isinstance(value, dict):
            return {key: convert_to_plain(value[key], depth + 1) for key in items}
        if isinstance(value, set | frozenset):
            return frozenset(items)
        return tuple(items) if isinstance(value, tuple) else items
    raise NotPlainError


def iter_scalars(value: Any) -> Iterator[Any]:
    """Yield the numbers, strings and constants in the plain `value`, in a canonical order."""
    if isinstance(value, dict):
        value = sorted(value.items(), key=repr)
    elif isinstance(value, frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, list | tuple):
        for item in value:
            yield from iter_scalars(item)
    else:
        yield value


@lru_cache(maxsize=1024)
def is_simple_number(number: float) -> bool:
    """Return whether `number` suits mental arithmetic, like 144, 12.5, 2.25, 0.125 or 0.3.

    The comparison is exact, so that no branch in a question depends on a rounding error.
    """
    magnitude = abs(number)
    if not magnitude <= MAX_MAGNITUDE:
        return magnitude == math.inf
    if magnitude % 1 == 0 or (magnitude < 30 and magnitude % 0.5 == 0):
        return True
    if magnitude < 10 and (magnitude % 0.25 == 0 or round(magnitude, 1) == magnitude):
        return True
    return magnitude in (0.125, 0.01)


def is_simple_value(value: Any) -> bool:
    """Return whether all the numbers in the plain `value` suit mental arithmetic."""
    if type(value) in (float, int):
        return is_simple_number(value)
    if isinstance(value, list | tuple | frozenset):
        return all(map(is_simple_value, value))
    return not isinstance(value, dict) or is_simple_value(list(value.items()))


def get_comparison_key(value: Any) -> tuple[Any, ...]:
    """Return a key that is equal for values that differ only in nesting, type or rounding."""
    return tuple(
        round(scalar, 2) if isinstance(scalar, float) else scalar for scalar in iter_scalars(value)
    )


def get_structure(value: Any) -> tuple[Any, ...]:
    """Return the types in `value`, without lengths. Options of one question share a structure."""
    if isinstance(value, tuple):
        return ("tuple", *map(get_structure, value))
    if isinstance(value, list):
        is_nested = bool(value) and isinstance(value[0], list | tuple)
        return ("list", is_nested, isinstance(next(iter_scalars(value), None), bool))
    return ("number",) if type(value) in (float, int) else (type(value).__name__,)


def format_value(value: Any) -> str:
    """Return the plain `value` as an option shows it: like `repr`, but 2.0 is 2."""
    if isinstance(value, float):
        return f"{value + 0.0:g}"
    if isinstance(value, dict):
        pairs = (f"{format_value(key)}: {format_value(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(format_value, value)))}}}" if value else "set()"
    if isinstance(value, list):
        return f"[{', '.join(map(format_value, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(format_value, value))}{',' * (len(value) == 1)})"
    return repr(value)


def format_source(value: Any) -> str:
    """Return an expression that evaluates to `value`, or raise NotPlainError."""
    if isinstance(value, np.ndarray) and value.size:
        return f"np.array({convert_to_plain(value)!r})"
    if type(value) is dict:
        pairs = (f"{format_source(key)}: {format_source(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if type(value) in (set, frozenset) and value:
        return f"{{{', '.join(sorted(map(format_source, value)))}}}"
    if type(value) is list:
        return f"[{', '.join(map(format_source, value))}]"
    if type(value) is tuple:
        return f"({', '.join(map(format_source, value))}{',' * (len(value) == 1)})"
    if type(value) is set or type(value) in _SCALAR_TYPES or isinstance(value, np.generic):
        return "set()" if type(value) is set else repr(convert_to_plain(value))
    raise NotPlainError
