"""Compare and inspect serialized values. Arrays are never broadcast."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from itertools import count
from typing import Any

import numpy as np

from gdutils.checking.labels import get_labels, replace_items
from gdutils.checking.values.model import (
    BIG_INTEGER,
    LITERAL,
    OPAQUE,
    SET,
    Approximate,
    ApproximateFloat,
    ApproximateInt,
    LabelledList,
    attach_tolerance,
)

_SCALAR_TYPES = frozenset({int, float, str, ApproximateInt, ApproximateFloat})


def is_number(value: Any) -> bool:
    """Return whether `value` is an int, a float or a boolean."""
    return isinstance(value, int | float)


def values_match(actual: Any, expected: Any, rtol: float = 1e-6, atol: float = 1e-10) -> bool:
    """Return whether the serialized value `actual` equals `expected` within the tolerances.

    An expected boolean requires a boolean, and an expected int must equal the rounded `actual`.
    An expected float keeps its tolerance even if it is integral, as every large one is. An instance
    of Approximate has its own tolerance, which replaces `rtol` and `atol`.
    """
    if isinstance(expected, bool):
        return actual is expected
    if is_number(expected):
        if not is_number(actual):
            return False
        is_integer = isinstance(expected, int)
        if isinstance(expected, Approximate):
            rtol, atol = 0, expected.tolerance
            is_integer = is_integer and isinstance(actual, int)
        if is_integer and math.isfinite(actual) and round(actual) != expected:
            return False
        return math.isclose(actual, expected, rel_tol=rtol, abs_tol=atol) or (
            math.isnan(actual) and math.isnan(expected)
        )
    if isinstance(expected, list):
        if not isinstance(actual, list) or len(actual) != len(expected):
            return False
        if isinstance(expected, LabelledList) and get_labels(actual) != expected.labels:
            return False
        if actual == expected and _SCALAR_TYPES.issuperset(map(type, expected)):
            return True
        return all(values_match(a, b, rtol, atol) for a, b in zip(actual, expected, strict=True))
    if isinstance(expected, dict):
        return (
            isinstance(actual, dict)
            and actual.keys() == expected.keys()
            and all(values_match(actual[key], expected[key], rtol, atol) for key in expected)
        )
    return actual == expected


def get_tolerance(expected: float, rtol: float, atol: float) -> float:
    """Return the absolute difference from `expected` that `values_match` allows."""
    if isinstance(expected, Approximate):
        return expected.tolerance
    return max(rtol * abs(expected), atol)


def copy_tolerances(value: Any, expected: Any) -> Any:
    """Return the wrong result `value` with tolerances at the scale of `expected`.

    Another result can then be compared with it, whatever the size of its numbers.
    """

    def copy_tolerance(number: Any, expected_number: Any) -> Any:
        if not (isinstance(number, float) and is_number(expected_number)):
            return number
        error = abs(number - expected_number)
        if not math.isfinite(error):
            return number
        if isinstance(expected_number, Approximate):
            return attach_tolerance(number, max(expected_number.tolerance, 1e-6 * error))
        is_rounding_error = abs(number) < 1e-12 * error
        return attach_tolerance(number, 1e-12 * error) if is_rounding_error else number

    return map_pairs(copy_tolerance, value, expected)


def map_pairs(function: Callable[[Any, Any], Any], actual: Any, expected: Any) -> Any:
    """Replace each leaf of `actual` by `function(leaf, its counterpart in expected)`."""
    if isinstance(actual, list) and isinstance(expected, list):
        items = [map_pairs(function, *pair) for pair in zip(actual, expected, strict=False)]
        return replace_items(actual, [*items, *actual[len(items) :]])
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: map_pairs(function, actual[key], expected.get(key)) for key in actual}
    return function(actual, expected)


def attach_tolerances(value: Any, tolerances: dict[int, float]) -> Any:
    """Return `value` with `tolerances`, which are keyed by position in `iter_numbers`."""
    positions = count()

    def attach_recursively(item: Any) -> Any:
        if isinstance(item, list):
            return replace_items(item, map(attach_recursively, item))
        if isinstance(item, dict):
            result = copy(item)
            result.update((key, attach_recursively(item[key])) for key in sorted(item))
            return result
        tolerance = tolerances.get(next(positions)) if is_number(item) else None
        return item if tolerance is None else attach_tolerance(item, tolerance)

    return attach_recursively(value) if tolerances else value


def unwrap_result(actual: Any, expected: Any, part_names: tuple[str, ...] = ()) -> Any:
    """Return `actual` with each one-element list unwrapped where `expected` has a number."""
    if part_names and all(
        isinstance(result, list) and len(result) == len(part_names) for result in (actual, expected)
    ):
        return replace_items(actual, map(unwrap_result, actual, expected))
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: unwrap_result(value, expected.get(key)) for key, value in actual.items()}
    is_quantity = is_number(expected) and not isinstance(expected, bool)  # [False] is truthy.
    while is_quantity and isinstance(actual, list) and len(actual) == 1:
        actual = actual[0]
    return actual


def get_shape(value: Any) -> tuple[int, ...] | None:
    """Return the shape of a number or of a rectangular array of numbers, otherwise None."""
    if is_number(value) or (isinstance(value, dict) and BIG_INTEGER in value):
        return ()
    if not isinstance(value, list):
        return None
    item_shapes = {get_shape(item) for item in value} or {()}
    item_shape = item_shapes.pop()
    return None if item_shapes or item_shape is None else (len(value), *item_shape)


def describe_type(value: Any) -> str:
    """Describe the type and shape of `value`. Values with one description are comparable."""
    value_shape = get_shape(value)
    if value is None:
        return "None"
    if isinstance(value, bool):
        return "True or False"
    if isinstance(value, LabelledList):
        return f"a {value.type_name} of shape {tuple(map(len, value.labels)) or value_shape}"
    if isinstance(value, dict) and LITERAL in value:
        return str(value[LITERAL][0])
    if value_shape == ():
        return "one number"
    if value_shape is not None:
        return f"a list or array of shape {value_shape}"
    if isinstance(value, list):
        return f"a list of {len(value)} items"
    if isinstance(value, dict):
        return str(value.get(OPAQUE) or ("a set" if SET in value else "a dict"))
    return "text"


def iter_numbers(value: Any) -> Iterator[float]:
    """Yield the numbers in `value`, depth first, with dict items in the order of their keys."""
    if is_number(value):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from iter_numbers(item)
    elif isinstance(value, dict):
        yield from iter_numbers([value[key] for key in sorted(value)])


def as_array(value: Any, expected_shape: tuple[int, ...]) -> np.ndarray:
    """Return `value` as a float array. Raise ValueError unless it has `expected_shape`."""
    if get_shape(value) != expected_shape:
        raise ValueError(f"{describe_type(value)} is not of shape {expected_shape}")
    return np.array(value, dtype=float)
