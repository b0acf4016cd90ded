"""Evaluate an answer's call results, or its limit violation, and build the check result.

The notebook, the pytest plugin and every grader use this module, so they report the same result.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self

from gdutils.checking.comparison import copy_tolerances, unwrap_result
from gdutils.checking.diagnosis import Diagnosis, DiagnosisCode
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.formatting import format_call
from gdutils.checking.invocation import LIMIT_EXCEEDED_ERROR
from gdutils.checking.labels import align_labels, restore_labels
from gdutils.checking.models import (
    CHECK_ERROR,
    DEFAULT_ADVICE,
    NOT_ATTEMPTED,
    CallResult,
    Case,
    Cause,
    CheckState,
    FaultLocation,
    Invocation,
    KnownMistake,
    LocalizationRequest,
    TestSuite,
)
from gdutils.checking.rule_runner import apply_rule
from gdutils.diagnostics.categories import FaultCategory, describe_locations, format_excerpt
from gdutils.diagnostics.exceptions import RAISING_LINE_CODES
from gdutils.diagnostics.explanation import add_location, explain_failure, select_case
from gdutils.diagnostics.findings import Failure
from gdutils.diagnostics.tracebacks import attribute_error, describe_unwritten_helper

# The cause for a result that only differs from the expected one. A rule may return it too.
MISMATCH = Cause("", "")
LEFTOVER_RAISE = Cause(
    DiagnosisCode.LEFTOVER_RAISE,
    "Your function runs into the line `raise NotImplementedError()`, which is still there beside "
    "your own code. Delete that line, and return your result.",
)


@dataclass(frozen=True)
class CheckResult:
    """Hold the status, message and diagnosis of one check."""

    status: CheckState
    message: str
    diagnosis: Diagnosis = Diagnosis()
    localization_request: LocalizationRequest | None = None  # Set if localization could add a line.
    was_stopped: bool = False  # The answer had to be stopped on some case.

    @property
    def cause(self) -> Cause | None:
        """Return the cause in the diagnosis."""
        return self.diagnosis.cause

    @property
    def line(self) -> str:
        """Return the student's line at which the diagnosis points."""
        return self.diagnosis.line

    @property
    def lines(self) -> tuple[tuple[int, str], ...]:
        """Return the numbered lines that the diagnosis shows."""
        return self.diagnosis.lines


def is_passing(suite: TestSuite, invocation: Invocation) -> bool:
    """Return whether the result of every case is valid, without diagnosing failures."""
    pairs = zip(suite.cases, invocation.call_results, strict=True)
    return not any(
        validate_result(suite, case, normalize_result(suite, case, call_result))
        for case, call_result in pairs
    )


def evaluate_invocation(
    suite: TestSuite,
    invocation: Invocation,
    failing_exercises: Collection[str] = (),
    fault_locations: Sequence[FaultLocation] = (),
) -> CheckResult:
    """Return the check result of `invocation`, with a diagnosis if it fails.

    `failing_exercises` names the earlier exercises that are known not to pass. If the result has a
    `localization_request`, pass it to `locate_fault` and call this again with the
    `fault_locations`. They change the message, and never the status.
    """
    cases, exercise_type = suite.cases, get_exercise_type(suite)
    call_results = [
        normalize_result(suite, *pair) for pair in zip(cases, invocation.call_results, strict=True)
    ]
    invocation = replace(invocation, call_results=call_results)
    causes_by_index = _validate_results(suite, call_results)
    if not causes_by_index:
        return CheckResult("passed", exercise_type.describe_pass(suite))
    for error in causes_by_index.values():
        if error.name == CHECK_ERROR:
            return report_check_error(suite.name, error.advice)
    failing_dependencies = [
        name for name in list_dependencies(suite, invocation) if name in failing_exercises
    ]
    if invocation.statement_count > suite.stub_statement_count:
        line = next((result.line for result in call_results if result.is_not_implemented), "")
        return report_failure(suite.name, LEFTOVER_RAISE, line=line)
    if (advice := exercise_type.describe_stub(suite, call_results)) is not None:
        advice = advice or describe_unwritten_helper(suite, call_results[0], failing_dependencies)
        return report_not_attempted(suite.name, failing_dependencies, advice)
    return _report_wrong_answer(
        suite, invocation, causes_by_index, failing_dependencies, fault_locations
    )


def _report_wrong_answer(
    suite: TestSuite,
    invocation: Invocation,
    causes_by_index: dict[int, Cause],
    failing_dependencies: Sequence[str],
    locations: Sequence[FaultLocation],
) -> CheckResult:
    call_results, failing_indices = invocation.call_results, list(causes_by_index)
    exercise_type = get_exercise_type(suite)
    error_types = [call_result.error for call_result in call_results]
    shown_index = failing_indices[0]
    cause: Cause | None
    request, is_at_raising_line = None, False
    if failing_dependencies:
        dependency = failing_dependencies[0]
        advice = f"This builds on `{dependency}`, which does not pass yet. Fix that one first."
        cause, locations = Cause(DiagnosisCode.EARLIER_EXERCISE, advice), ()
    elif cause := _find_mistake_cause(suite, call_results):
        request = LocalizationRequest(failing_indices, error_types, is_cause_known=True)
    else:
        failure = _make_failure(suite, invocation, causes_by_index)
        shown_index = select_case(failure, locations)
        detect = partial(_diagnose_failure, failure, locations)
        cause = exercise_type.diagnose(suite, invocation, shown_index, detect)
        is_at_raising_line = cause is not None and cause.name in RAISING_LINE_CODES
        cause = add_location(cause, locations)
        request = LocalizationRequest(failing_indices, error_types)
    shown_result = attribute_error(suite, call_results[shown_index])
    show_expected = causes_by_index[shown_index] is MISMATCH
    details = exercise_type.format_example(
        suite, suite.cases[shown_index], shown_result, show_expected
    )
    line = shown_result.line if is_at_raising_line and not locations else ""
    return replace(
        report_failure(suite.name, cause, details, bool(suite.hints), locations, line),
        localization_request=request,
        was_stopped=LIMIT_EXCEEDED_ERROR in error_types,
    )


def list_dependencies(suite: TestSuite, invocation: Invocation) -> list[str]:
    """Return the suite's dependencies and the globals that the answer reads, without duplicates."""
    return [
        name
        for name in dict.fromkeys([*suite.dependencies, *invocation.global_types])
        if name != suite.name
    ]


def report_not_attempted(
    name: str, failing_dependencies: Collection[str] = (), advice: str = ""
) -> CheckResult:
    """Return the check result of exercise `name` when its stub is unchanged."""
    dependency_advice = "".join(
        f" It builds on `{dependency}`: do that one first." for dependency in failing_dependencies
    )
    advice = advice or "Put your code in place of `raise NotImplementedError()`."
    return CheckResult(NOT_ATTEMPTED, f"{name}: not attempted yet. {advice}{dependency_advice}")


def report_check_error(name: str, details: str = "") -> CheckResult:
    """Return the result for an error in the check of exercise `name`, which `details` describes."""
    advice = (
        "This is a fault in the check, and says nothing about your answer. Tell your instructor."
    )
    message = f"{name}: the check itself failed.\n{advice}\n\n{details}".rstrip()
    return CheckResult(CHECK_ERROR, message, Diagnosis(Cause(CHECK_ERROR, advice), details))


def report_failure(
    name: str,
    cause: Cause | None,
    details: str = "",
    has_hints: bool = False,
    locations: Sequence[FaultLocation] = (),
    line: str = "",
) -> CheckResult:
    """Return the check result of a failed exercise `name`, with its complete message."""
    advice = cause.advice if cause else DEFAULT_ADVICE
    hint_reminder = f'hint("{name}") gives a nudge.' if has_hints else ""
    message = "\n\n".join(
        filter(
            None, [f"{name}: not yet.\n{advice}", format_excerpt(locations), details, hint_reminder]
        )
    )
    lines = tuple((location.line_number, location.text.strip()) for location in locations)
    line = lines[0][1] if len(lines) == 1 else line
    return CheckResult("failed", message, Diagnosis(cause, details, line, lines))


def normalize_result(suite: TestSuite, case: Case, call_result: CallResult) -> CallResult:
    """Return `call_result` with its value in the form that comparisons and rules receive."""
    value = restore_labels(call_result.value)
    if call_result.error:
        return call_result if value is call_result.value else replace(call_result, value=value)
    if value is not call_result.value or case.has_labels:
        value = align_labels(value, case.expected)
    value = unwrap_result(value, case.expected, suite.parts)
    return call_result if value is call_result.value else replace(call_result, value=value)


def validate_result(suite: TestSuite, case: Case, call_result: CallResult) -> Cause | None:
    """Return why `call_result` is wrong for `case`, or None if it is valid."""
    if call_result.check_error:
        return Cause(CHECK_ERROR, call_result.check_error)
    if call_result.error or (call_result.mutated_arguments and suite.forbid_mutation):
        return MISMATCH
    if suite.rule:
        return apply_rule(suite.rule, case, call_result)
    return None if suite.matches(call_result.value, case.expected) else MISMATCH


def _rank_example_case(suite: TestSuite, case_index: int) -> tuple[bool, int]:
    """Return a sort key that prefers ordinary cases to special ones, and short calls to long."""
    case = suite.cases[case_index]
    return bool(case.description), len(format_call(suite, case))


def _validate_results(suite: TestSuite, call_results: Sequence[CallResult]) -> dict[int, Cause]:
    """Return the cause of each failing case by its index, with the simplest case first."""
    pairs = zip(suite.cases, call_results, strict=True)
    causes = {i: cause for i, pair in enumerate(pairs) if (cause := validate_result(suite, *pair))}
    return {i: causes[i] for i in sorted(causes, key=lambda i: _rank_example_case(suite, i))}


def _make_failure(suite: TestSuite, invocation: Invocation, causes: dict[int, Cause]) -> Failure:
    mistaken_values = [
        [
            _get_mistaken_result(suite, *pair)
            for pair in zip(suite.cases, mistake.call_results, strict=True)
        ]
        for mistake in suite.mistakes
    ]
    rule_causes = {i: cause for i, cause in causes.items() if cause is not MISMATCH}
    return Failure(suite, invocation, list(causes), rule_causes, mistaken_values)


def _diagnose_failure(
    failure: Failure,
    locations: Sequence[FaultLocation],
    suite: TestSuite,
    invocation: Invocation,
    case_index: int,
) -> Cause | None:
    """Explain `failure`, or the view of it that an exercise type passes as the last arguments."""
    if suite is not failure.suite or invocation is not failure.invocation:
        causes = _validate_results(suite, invocation.call_results)
        causes.setdefault(case_index, MISMATCH)
        failure = _make_failure(suite, invocation, causes)
    return explain_failure(failure, case_index, locations)


def _find_mistake_cause(suite: TestSuite, call_results: Sequence[CallResult]) -> Cause | None:
    mistake = _find_known_mistake(suite, call_results)
    return mistake.cause if mistake else get_exercise_type(suite).find_mistake(suite, call_results)


def _find_known_mistake(
    suite: TestSuite, call_results: Sequence[CallResult]
) -> KnownMistake | None:
    """Return the matching mistake that explains the most argument mutations, if any matches."""
    matches = (
        mistake for mistake in suite.mistakes if matches_mistake(suite, call_results, mistake)
    )
    return max(matches, key=_count_mutations, default=None)


def _count_mutations(mistake: KnownMistake) -> int:
    return sum(len(call_result.mutated_arguments) for call_result in mistake.call_results)


def matches_mistake(
    suite: TestSuite, call_results: Sequence[CallResult], mistake: KnownMistake
) -> bool:
    """Return whether `call_results` equal those of `mistake` on every case."""
    for case, actual, mistaken in zip(suite.cases, call_results, mistake.call_results, strict=True):
        if actual.error != mistaken.error or not set(mistaken.mutated_arguments) <= set(
            actual.mutated_arguments
        ):
            return False
        if suite.forbid_mutation and actual.mutated_arguments != mistaken.mutated_arguments:
            return False
        if actual.error and mistake.error_pattern:
            is_match = bool(re.search(mistake.error_pattern, actual.message))
        elif actual.error:
            is_match = re.sub(r"\d+", "", actual.message) == re.sub(r"\d+", "", mistaken.message)
        else:
            value = _get_mistaken_result(suite, case, mistaken)
            is_match = suite.matches(actual.value, value)
        if not is_match:
            return False
    return True


def _get_mistaken_result(suite: TestSuite, case: Case, call_result: CallResult) -> Any:
    return copy_tolerances(normalize_result(suite, case, call_result).value, case.expected)


@dataclass(frozen=True)
class LimitViolation:
    """Describe the limit violation that ended a cell or a check."""

    limit_type: Literal["time", "infinite_loop", "memory", "processes", "files", "crash"]
    description: str  # Completes a sentence that starts with "Your code".
    function_name: str = ""  # The function that used the most time, if that is known.

    @classmethod
    def from_timeout(cls, timeout_seconds: float, function_name: str = "") -> Self:
        """Return the violation of code that timed out, which may be correct but slow."""
        return cls("time", f"was still running after {timeout_seconds:g} seconds", function_name)

    @classmethod
    def from_memory_limit(cls, memory_mb: int) -> Self:
        """Return the violation of code that needed more than `memory_mb`."""
        return cls("memory", f"needed more than {memory_mb} MB of memory")


INFINITE_LOOP = LimitViolation("infinite_loop", "kept repeating the same steps")


def diagnose_violation(violation: LimitViolation) -> Cause:
    """Return the cause for `violation`. Only a loop whose state repeated counts as infinite."""
    if violation.limit_type == "infinite_loop":
        return Cause(
            DiagnosisCode.INFINITE_LOOP,
            f"Your code {violation.description}. Look for a loop that never ends.",
        )
    if violation.limit_type == "time":
        location = f", mostly in `{violation.function_name}`" if violation.function_name else ""
        return Cause(
            DiagnosisCode.TOO_SLOW,
            f"Your code is too slow: it {violation.description}{location}. "
            "Make it do less work, and check that each loop gets closer to its end.",
        )
    return Cause(DiagnosisCode.LIMIT_EXCEEDED, f"Your code {violation.description}.")


def report_violation(
    suite: TestSuite, violation: LimitViolation, locations: Sequence[FaultLocation] = ()
) -> CheckResult:
    """Return the check result of a stopped answer. `locations` add a line to the message."""
    cause = diagnose_violation(violation)
    if violation.limit_type == "time":
        # The search has a low line limit, so it reports every long loop as infinite.
        locations = [
            location
            for location in locations
            if location.category != FaultCategory.INFINITE_LOOP.name
        ]
    if locations:
        cause = Cause(cause.name, f"{cause.advice} {describe_locations(locations).advice}")
    check_result = report_failure(
        suite.name, cause, has_hints=bool(suite.hints), locations=locations
    )
    return replace(check_result, localization_request=LocalizationRequest([], []), was_stopped=True)
