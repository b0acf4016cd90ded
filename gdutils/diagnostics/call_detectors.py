"""Detect faults that need no comparison of values: in what a call reads, raises and returns."""

import re
from collections.abc import Collection
from dataclasses import replace

from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.models import TestSuite
from gdutils.checking.values.model import TOO_LARGE
from gdutils.diagnostics.case_arguments import has_array_argument
from gdutils.diagnostics.detectors import has_expected_parts
from gdutils.diagnostics.exceptions import diagnose_exception, get_exception_code
from gdutils.diagnostics.findings import Failure, Finding


def diagnose_call(
    failure: Failure, case_index: int, shown_lines: Collection[str]
) -> Finding | None:
    """Diagnose the call of the case `case_index`. `shown_lines` are displayed with the finding."""
    suite, call_result = failure.suite, failure.call_results[case_index]
    finding, global_finding = None, _detect_global_variable(failure)
    if call_result.error:
        observation = diagnose_exception(suite, call_result, shown_lines)
        if (
            failure.invocation.unused_arguments
            and call_result.line
            and not (suite.rule or global_finding)
        ):
            name = failure.invocation.unused_arguments[0]
            # If the `def` line has another name for it, the line that raised may use this one.
            if name not in re.findall(r"\w+", call_result.line):
                observation += f" Also, your function never reads its argument `{name}`."
        indices = list_similar_failures(failure, case_index)
        finding = Finding(get_exception_code(call_result), observation, indices)
    elif call_result.value is None and suite.cases[case_index].expected is not None:
        finding = diagnose_none_result(failure, case_index)
    if global_finding:
        if finding:
            observation = f"{global_finding.observation} {finding.observation}"
            return Finding(global_finding.code, observation, finding.case_indices)
        return global_finding
    return (
        finding
        or _detect_mutation(failure, case_index)
        or _detect_wrong_part_count(failure, case_index)
        or _detect_unused_argument(failure)
    )


def list_similar_failures(failure: Failure, case_index: int) -> list[int]:
    """Return the failing cases that raise the same error at the same line as `case_index`.

    Without an error, they are those that also return None, or those that also return a value.
    """

    def get_symptom(index: int) -> tuple[str, str] | bool:
        result = failure.call_results[index]
        return (get_exception_code(result), result.line) if result.error else result.value is None

    return [i for i in failure.failing_indices if get_symptom(i) == get_symptom(case_index)]


def diagnose_none_result(failure: Failure, case_index: int) -> Finding:
    """Return the finding for a call that returns None where a value is expected."""
    suite, results = failure.suite, failure.call_results
    output, expected = results[case_index].output, suite.cases[case_index].expected
    result_name = _describe_expected_result(suite)
    if any(result.value is not None and not result.error for result in results):
        observation = "Your function returns None here, although it returns a value in other calls."
        suggestion = "Check that every path through it ends in a `return` with a value."
    else:
        observation = "Your function returns None here."
        suggestion = f"It should end by returning {result_name}."
    if output.strip() and str(expected) in output:
        observation += " It prints the result, but printing is not returning."
    elif output.strip():
        suggestion += " What it prints is not returned."
    indices = list_similar_failures(failure, case_index)
    return Finding(DiagnosisCode.NOTHING_RETURNED, observation, indices, suggestion)


def _describe_expected_result(suite: TestSuite) -> str:
    return f"({', '.join(suite.parts)})" if suite.parts else "its result"


def _detect_global_variable(failure: Failure) -> Finding | None:
    unused_arguments = failure.invocation.unused_arguments
    # A global number may be a harmless constant, unless an argument is also unused.
    suspect_types = ("array", "number") if unused_arguments else ("array",)
    global_types = failure.invocation.global_types
    names = [name for name, type_name in global_types.items() if type_name in suspect_types]
    if not names:
        return None
    if unused_arguments:
        observation = (
            f"Your function reads the notebook's `{names[0]}` and never reads "
            f"`{unused_arguments[0]}`. It is called with other data too, so it must work from its "
            "arguments."
        )
    else:
        observation = (
            f"Your function reads the notebook's `{names[0]}`, which stays the same when the "
            "function is called with other data. Unless the task says to use it, work from the "
            "arguments."
        )
    return Finding(DiagnosisCode.NOTEBOOK_VARIABLE_USED, observation, failure.failing_indices)


def _detect_mutation(failure: Failure, case_index: int) -> Finding | None:
    names = failure.call_results[case_index].mutated_arguments
    if not names or not failure.suite.forbid_mutation:
        return None
    is_array = has_array_argument(failure.suite.cases[case_index])
    operations = "`-=` and `a[i] = ...`" if is_array else "`sort`, `pop` and `a[i] = ...`"
    observation = (
        f"Your function changes the caller's `{names[0]}`. Operations such as {operations} write "
        "into the original: build a new value, or work on a copy."
    )
    if case_index in failure.mismatch_indices:
        observation += " The result is wrong too."
    return Finding(DiagnosisCode.ARGUMENT_CHANGED, observation, [case_index])


def _detect_wrong_part_count(failure: Failure, case_index: int) -> Finding | None:
    suite, value = failure.suite, failure.call_results[case_index].value
    if has_expected_parts(suite, value):
        return None
    if not has_expected_parts(suite, suite.cases[case_index].expected):
        return None
    finding = Finding(DiagnosisCode.WRONG_RESULT_COUNT, "", [case_index])
    if value == TOO_LARGE:
        observation = "Your result is far larger than the expected one."
        return Finding(DiagnosisCode.RESULT_TOO_LARGE, observation, [case_index], is_weak=True)
    count = f"{len(value)} in a tuple, list or array" if isinstance(value, list) else "1"
    return replace(
        finding,
        observation=f"Return {len(suite.parts)} things, {_describe_expected_result(suite)}. "
        f"Yours returns {count}.",
    )


def _detect_unused_argument(failure: Failure) -> Finding | None:
    if not failure.invocation.unused_arguments:
        return None
    name = failure.invocation.unused_arguments[0]
    observation = f"Your function never reads its argument `{name}`, but the result depends on it."
    return Finding(DiagnosisCode.ARGUMENT_IGNORED, observation, failure.failing_indices)
