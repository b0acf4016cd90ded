"""Call an exercise's rule, and decide whether the rule or the result is at fault if it raises."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gdutils.checking.arguments import decode_argument, import_function
from gdutils.checking.comparison import describe_type, is_number, iter_numbers
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.labels import get_labels, replace_items
from gdutils.checking.models import CHECK_ERROR, CallResult, Case, Cause
from gdutils.checking.serialization import describe_error

_SCALAR_TYPES = (bool, int, str, type(None))


def apply_rule(rule: str, case: Case, call_result: CallResult) -> Cause | None:
    """Return the Cause for which the rule named `rule` rejects `call_result`, or else None.

    A rule may assume that a result has the expected structure. An exception therefore
    fails the answer only if the result's structure differs and the rule does not raise for the
    expected value. Every other exception gives a Cause named CHECK_ERROR.
    """
    try:
        return _call_rule(rule, case, call_result)
    except Exception as error:
        check_error = Cause(CHECK_ERROR, f"The rule `{rule}` raised {describe_error(error)}")
    if _rule_raises(rule, case, replace(call_result, value=case.expected)):
        return check_error
    if _have_same_types(call_result.value, case.expected):
        if _is_finite(case.expected) and not _is_finite(call_result.value):
            return Cause(
                DiagnosisCode.NOT_FINITE, "Your result holds nan or inf, where it should be finite."
            )
        resized = _resize_lists(call_result.value, case.expected)
        if _rule_raises(rule, case, replace(call_result, value=resized)):
            return check_error
    description = describe_type(call_result.value)
    return Cause(
        DiagnosisCode.WRONG_SHAPE,
        f"Your result, {description}, does not have the form that the task asks for.",
    )


def _call_rule(rule: str, case: Case, call_result: CallResult) -> Cause | None:
    with np.errstate(all="ignore"):
        cause = import_function(rule)(decode_argument(case.args), call_result, case.expected)
    if cause and not isinstance(cause, Cause):
        raise TypeError(f"a rule must return a Cause or None, not {type(cause).__name__}")
    return cause or None


def _rule_raises(rule: str, case: Case, call_result: CallResult) -> bool:
    try:
        _call_rule(rule, case, call_result)
    except Exception:
        return True
    return False


def _is_finite(value: Any) -> bool:
    return all(map(math.isfinite, iter_numbers(value)))


def _have_same_types(actual: Any, expected: Any) -> bool:
    """Compare the types and dict keys at every depth, but not the lengths of lists."""
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(get_labels(actual) or []) == len(get_labels(expected) or [])
            and all(map(_have_same_types, actual, expected))
        )
    if isinstance(expected, dict):
        return (
            isinstance(actual, dict)
            and actual.keys() >= expected.keys()
            and all(_have_same_types(actual[key], expected[key]) for key in expected)
        )
    if isinstance(expected, float):
        return is_number(actual)
    return all(
        isinstance(actual, scalar_type) == isinstance(expected, scalar_type)
        for scalar_type in _SCALAR_TYPES
    )


def _resize_lists(actual: Any, expected: Any) -> Any:
    """Truncate or pad `actual`, which has the types of `expected`, to its lengths and keys."""
    if isinstance(expected, list):
        items = [*map(_resize_lists, actual, expected), *expected[len(actual) :]]
        return replace_items(expected, items)
    if isinstance(expected, dict):
        return {key: _resize_lists(actual[key], expected[key]) for key in expected}
    return actual
