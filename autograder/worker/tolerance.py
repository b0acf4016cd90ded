"""Evaluate an answer on the fresh cases, with a wider tolerance than on the public ones.

The public cases test accuracy. The fresh cases only test that the result is computed and not hard-
coded, so rounding must never fail them. Each number within the tolerance is replaced by the
expected one, and the result is then validated as usual, by the exercise's rule if it has one.
authoring/numerical_stability.py redraws the cases for which no tolerance would be enough.
"""

import math
from dataclasses import replace
from statistics import median
from typing import Any

from gdutils.checking.comparison import get_tolerance, is_number, iter_numbers, map_pairs
from gdutils.checking.models import (
    CHECK_ERROR,
    CallResult,
    Cause,
    CheckState,
    Invocation,
    TestSuite,
)
from gdutils.diagnostics.evaluation import is_passing, normalize_result, validate_result

# The relative tolerance is RTOL_FACTOR times the exercise's `rtol`, clamped to these bounds.
RTOL_FACTOR = 1000
MIN_RTOL, MAX_RTOL = 1e-12, 1e-3
PUBLIC_TOLERANCE_FACTOR = 3  # This multiple of the public tolerance is added to it.
MIN_SCALE_FRACTION = 0.01  # A number's scale is at least this fraction of the typical magnitude,
NEGLIGIBLE_FRACTION = 1e-5  # unless the number is below this fraction of that minimum scale.
MAX_RANGE_FRACTION = 0.01  # Caps the tolerance, so that results in a narrow range stay distinct.


def evaluate_fresh_cases(suite: TestSuite, invocation: Invocation) -> CheckState:
    """Return "passed", "failed" or CHECK_ERROR for `invocation` on the fresh cases in `suite`."""
    if is_passing(suite, invocation):
        return "passed"
    tolerance = FreshCaseTolerance(suite)
    causes = [
        tolerance.validate_result(i, call_result)
        for i, call_result in enumerate(invocation.call_results)
    ]
    if any(cause and cause.name == CHECK_ERROR for cause in causes):
        return CHECK_ERROR
    return "failed" if any(causes) else "passed"


def passes_fresh_cases(suite: TestSuite, invocation: Invocation) -> bool:
    """Return whether `invocation` passes the fresh cases in `suite`."""
    return evaluate_fresh_cases(suite, invocation) == "passed"


class FreshCaseTolerance:
    """Bound the distance of a correctly computed result from each expected one in `suite`."""

    def __init__(self, suite: TestSuite) -> None:
        self.suite = suite
        self.relative_tolerance = min(max(RTOL_FACTOR * suite.rtol, MIN_RTOL), MAX_RTOL)
        expected_numbers = _list_finite_numbers([case.expected for case in suite.cases]) or [0]
        self.max_tolerance = MAX_RANGE_FRACTION * (max(expected_numbers) - min(expected_numbers))
        self.typical_magnitude = self._compute_median_magnitude(expected_numbers)

    def validate_result(self, index: int, call_result: CallResult) -> Cause | None:
        """Return why `call_result` fails case `index` despite the tolerance, or None."""
        case = self.suite.cases[index]
        # An argument that is perturbed and restored may differ in its last digit in some cases.
        call_result = normalize_result(self.suite, case, replace(call_result, mutated_arguments=[]))
        if not validate_result(self.suite, case, call_result):
            return None
        magnitude = self._compute_median_magnitude(_list_finite_numbers(case.expected))
        min_scale = MIN_SCALE_FRACTION * max(magnitude, self.typical_magnitude)

        def snap_to_expected(actual: Any, expected: Any) -> Any:
            return expected if self._is_close(actual, expected, min_scale) else actual

        value = map_pairs(snap_to_expected, call_result.value, case.expected)
        return validate_result(self.suite, case, replace(call_result, value=value))

    def _compute_median_magnitude(self, values: list[float]) -> float:
        return median([abs(value) for value in values if not self.suite.matches(0, value)] or [0])

    def _is_close(self, actual: Any, expected: Any, min_scale: float) -> bool:
        if not (is_number(actual) and is_number(expected) and math.isfinite(expected)):
            return False
        if isinstance(expected, bool) or (isinstance(expected, int) and actual % 1 == 0):
            return False  # A different integer is not a rounding error.
        magnitude = abs(expected)
        public_tolerance = get_tolerance(expected, self.suite.rtol, self.suite.atol)
        if magnitude > public_tolerance:  # A small number that is not noise keeps its scale.
            is_negligible = min_scale >= magnitude / NEGLIGIBLE_FRACTION
            min_scale = 0 if is_negligible else min(min_scale, 3 * magnitude / MIN_SCALE_FRACTION)
        tolerance = min(self.relative_tolerance * max(magnitude, min_scale), self.max_tolerance)
        if public_tolerance < self.suite.rtol * magnitude:  # A small signal on a large offset.
            tolerance = min(tolerance, public_tolerance)
        return abs(actual - expected) <= PUBLIC_TOLERANCE_FACTOR * public_tolerance + tolerance


def _list_finite_numbers(value: Any) -> list[float]:
    return [number for number in iter_numbers(value) if math.isfinite(number)]
