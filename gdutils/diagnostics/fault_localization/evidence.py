"""Measure how close results are to the expected ones, and how unlikely a match is by chance."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gdutils.checking.comparison import is_number, iter_numbers, values_match
from gdutils.checking.models import CallResult, TestSuite

_MAX_BITS = 16.0  # For one result.


def estimate_evidence(values: Iterable[Any]) -> float:
    """Estimate, in bits, how unlikely it is that wrong code returns all `values` by chance.

    True or False is one bit, and a float with decimals is `_MAX_BITS`. A repeated value counts as
    one bit, since returning a constant would give it.
    """
    bits_by_value: dict[str, float] = {}
    for value in values:
        key = repr(value)
        bits_by_value[key] = bits_by_value[key] + 1 if key in bits_by_value else _count_bits(value)
    return sum(bits_by_value.values())


def _count_bits(value: Any) -> float:
    if isinstance(value, list | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        return min(_MAX_BITS, 1 + sum(_count_bits(item) / 2 for item in items[:32]))
    if isinstance(value, str):
        return min(_MAX_BITS, 1 + len(value))
    if not is_number(value) or not math.isfinite(value) or isinstance(value, bool):
        return 1
    if not (8.0 * value).is_integer():
        return _MAX_BITS
    return min(_MAX_BITS, 1 + math.log2(2 + abs(value)))


def collect_passed_checks(suite: TestSuite, call_results: Mapping[int, CallResult]) -> set[Any]:
    """Return a key for each property of `call_results` that is correct."""
    passed_checks: set[Any] = set()
    for i, call_result in call_results.items():
        if not call_result.error:
            passed_checks.add((i, "runs"))
            expected = suite.cases[i].expected
            passed_checks.update(_iter_matching_properties(call_result.value, expected, (i,)))
            if suite.forbid_mutation and not call_result.mutated_arguments:
                passed_checks.add((i, "leaves its arguments"))
    return passed_checks


def find_correct_parts(suite: TestSuite, call_results: Mapping[int, CallResult]) -> set[int]:
    """Return the indices of the returned parts that are correct in every case."""
    part_count = len(suite.parts)
    pairs = [(actual.value, suite.cases[i].expected) for i, actual in call_results.items()]
    if not all(
        isinstance(value, list) and len(value) == part_count for pair in pairs for value in pair
    ):
        return set()
    return {
        i
        for i in range(part_count)
        if all(suite.matches(actual[i], expected[i]) for actual, expected in pairs)
    }


def _iter_matching_properties(
    actual: Any, expected: Any, path: tuple[Any, ...]
) -> Iterator[tuple[Any, ...]]:
    if isinstance(actual, list) and isinstance(expected, list):
        if len(actual) == len(expected):
            yield *path, "length"
        for i, pair in enumerate(zip(actual[:12], expected, strict=False)):
            yield from _iter_matching_properties(*pair, (*path, i))
    elif isinstance(actual, dict) and isinstance(expected, dict):
        for key in actual.keys() & expected.keys():
            yield from _iter_matching_properties(actual[key], expected[key], (*path, key))
    elif type(actual) is type(expected) or (is_number(actual) and is_number(expected)):
        yield *path, "form"
        if values_match(actual, expected, atol=0):
            yield *path, "value"
            yield *path, "multiple"
        elif isinstance(expected, float) and _is_simple_multiple(actual, expected):
            yield *path, "multiple"


def _is_simple_multiple(actual: float, expected: float) -> bool:
    if not (actual and expected and math.isfinite(actual) and math.isfinite(expected)):
        return False
    ratio = max(abs(actual / expected), abs(expected / actual)) * 2
    return ratio < 100 and abs(ratio - round(ratio)) < 1e-9


def list_correct_values(suite: TestSuite, checks: Iterable[Any]) -> list[Any]:
    """Return the expected value of each of `checks` that is about a single value."""
    values = []
    for case_index, *path, check_name in checks:
        if check_name == "value":
            value = suite.cases[case_index].expected
            for key in path:
                value = value[key]
            values.append(value)
    return values


def compute_fingerprint(value: Any) -> str:
    """Return a short text that is equal for values that differ only by rounding errors."""
    values = list(map(float, iter_numbers(value)))
    return f"{len(values)} {sum(values):.5g}" if values else repr(value)
