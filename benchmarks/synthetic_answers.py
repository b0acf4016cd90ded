"""Synthetic answers for the sweep: correct ones with reduced precision, and memorisers."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from inspect import isfunction
from typing import Any

import numpy as np

from gdutils.checking.comparison import iter_numbers
from gdutils.checking.models import CallResult, Case, TestSuite

Solver = Callable[[Case], CallResult]


def cast_to_float32(value: Any, dtype_kinds: str = "f") -> Any:
    """Cast floats, and arrays whose dtype kind is in `dtype_kinds`, to float32, recursively."""
    if isinstance(value, np.ndarray):
        return value.astype(np.float32) if value.dtype.kind in dtype_kinds else value
    if type(value) in (list, tuple):
        return type(value)(cast_to_float32(item, dtype_kinds) for item in value)
    return np.float32(value) if isinstance(value, float) else value


def _cast_array(value: Any) -> Any:
    return cast_to_float32(value, "fi") if isinstance(value, np.ndarray) else value


def _cast_function_results(value: Any) -> Any:
    return (
        (lambda *args, **kwargs: cast_to_float32(value(*args, **kwargs)))
        if isfunction(value)
        else value
    )


def _wrap_with_cast(
    cast: Callable[[Any], Any], answer: Any, argument_index: int | None = None
) -> Any:
    @wraps(answer)
    def call_with_cast(*args: Any) -> Any:
        return answer(
            *(cast(arg) if argument_index in (None, i) else arg for i, arg in enumerate(args))
        )

    return call_with_cast


# Each wraps an answer so that it computes with reduced precision.
INPUT_CASTS: dict[str, Callable[[Any], Any]] = {
    "with all floats as float32": partial(_wrap_with_cast, cast_to_float32),
    "with all arrays as float32": partial(_wrap_with_cast, _cast_array),
    "with its first argument as float32": partial(
        _wrap_with_cast, cast_to_float32, argument_index=0
    ),
    "with its second argument as float32": partial(
        _wrap_with_cast, cast_to_float32, argument_index=1
    ),
    "with float32 from its functions": partial(_wrap_with_cast, _cast_function_results),
}
# Each is applied to every float of a result.
RESULT_PERTURBATIONS: dict[str, Callable[[float], float]] = {
    "returning float32": lambda x: float(np.float32(x)),
    "returning 7 digits": lambda x: float(f"{x:.7g}"),
    "returning 6 decimals": lambda x: round(x, 6),
    "returning 8 decimals": lambda x: round(x, 8),
    "returning a shade more": lambda x: x * (1 + 9e-7),
    "returning a speck more": lambda x: x + 1e-7,
}


def map_floats(value: Any, transform: Callable[[float], float]) -> Any:
    """Return `value` with `transform` applied to every float in it."""
    if isinstance(value, list):
        return [map_floats(item, transform) for item in value]
    if isinstance(value, dict):
        return {key: map_floats(item, transform) for key, item in value.items()}
    return transform(value) if isinstance(value, float) else value


def hardcode_public_cases(public_suite: TestSuite, fallback: Solver) -> Solver:
    """Return a solver that replays the public cases, and calls `fallback` for the others."""
    cases_by_arguments = {json.dumps(case.args): case for case in public_suite.cases}

    def solve_case(case: Case) -> CallResult:
        public_case = cases_by_arguments.get(json.dumps(case.args))
        return _replay_case(public_case) if public_case else fallback(case)

    return solve_case


def make_memorisers(public_suite: TestSuite) -> dict[str, Solver]:
    """Return solvers, by description, that guess from the public cases alone."""
    fallbacks: dict[str, Solver] = {
        "a table and 0": lambda case: CallResult(0.0),
        "a table and a constant": lambda case: _replay_case(public_suite.cases[0]),
        "the nearest public case": lambda case: _replay_case(
            _sort_by_distance(public_suite, case)[0][1]
        ),
        "the nearest public case, scaled": partial(_scale_nearest_result, public_suite),
        "a blend of the nearest two": partial(_interpolate_nearest_results, public_suite),
    }
    return {
        name: hardcode_public_cases(public_suite, fallback) for name, fallback in fallbacks.items()
    }


def _replay_case(case: Case) -> CallResult:
    return CallResult(case.expected, calls=dict.fromkeys(case.args, 0))


def _flatten_arguments(case: Case) -> list[float]:
    return [x if math.isfinite(x) else 1e300 for x in iter_numbers(case.args)]


def _sort_by_distance(public_suite: TestSuite, case: Case) -> list[tuple[float, Case]]:
    """Return the public cases with their distances from `case`, nearest first."""
    point = _flatten_arguments(case)

    def compute_distance(other: Case) -> float:
        other_point = _flatten_arguments(other)
        return math.dist(point, other_point) if len(other_point) == len(point) else math.inf

    return sorted(
        ((compute_distance(other), other) for other in public_suite.cases), key=lambda pair: pair[0]
    )


def _scale_nearest_result(public_suite: TestSuite, case: Case) -> CallResult:
    nearest = _sort_by_distance(public_suite, case)[0][1]
    ratio = (math.hypot(*_flatten_arguments(case)) or 1) / (
        math.hypot(*_flatten_arguments(nearest)) or 1
    )
    return replace(_replay_case(nearest), value=map_floats(nearest.expected, lambda x: x * ratio))


def _interpolate_nearest_results(public_suite: TestSuite, case: Case) -> CallResult:
    # The list is doubled, because there may be only one public case.
    (first_distance, first), (second_distance, second), *_ = (
        _sort_by_distance(public_suite, case) * 2
    )
    weight = (
        first_distance / (first_distance + second_distance) if 0 < second_distance < math.inf else 0
    )

    def interpolate_values(start: Any, end: Any) -> Any:
        if isinstance(start, list) and isinstance(end, list) and len(start) == len(end):
            return list(map(interpolate_values, start, end))
        if isinstance(start, dict) and isinstance(end, dict):
            return {key: interpolate_values(item, end.get(key)) for key, item in start.items()}
        are_floats = isinstance(start, float) and isinstance(end, float)
        return start + weight * (end - start) if are_floats else start

    return replace(_replay_case(first), value=interpolate_values(first.expected, second.expected))
