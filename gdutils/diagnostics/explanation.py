"""Select the failing call that a message shows, and compose the cause for that call.

The name of a cause keys partial credit. So relations and input classes only add sentences: the name
is always that of a detector, of a fault location, or NO_DIAGNOSIS.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.models import DEFAULT_ADVICE, Cause, FaultLocation
from gdutils.diagnostics.call_detectors import (
    diagnose_call,
    diagnose_none_result,
    list_similar_failures,
)
from gdutils.diagnostics.categories import FaultCategory, describe_locations
from gdutils.diagnostics.detectors import (
    POSITION_ONLY_CODES,
    diagnose_values,
    find_constant_ratio,
)
from gdutils.diagnostics.exceptions import RAISING_LINE_CODES
from gdutils.diagnostics.findings import Failure, Finding
from gdutils.diagnostics.input_classes import describe_failing_inputs
from gdutils.diagnostics.relations.numbers import format_ratio
from gdutils.diagnostics.relations.selection import find_relation, find_uniform_result

# A cause with one of these codes keeps its name when a fault location is added.
_PREFERRED_CODES = {
    DiagnosisCode.INFINITE_LOOP,
    DiagnosisCode.NOTHING_RETURNED,
    DiagnosisCode.NOTEBOOK_VARIABLE_USED,
    *RAISING_LINE_CODES,
}
# A relation says more than the observation of these detectors, and replaces it.
_REFINED_CODES = {
    DiagnosisCode.WRONG_SHAPE,
    DiagnosisCode.WRONG_ORDER,
    DiagnosisCode.WRONG_FROM_INDEX,
}
# These faults do not depend on the input, or the detector has already said how they do.
_CODES_WITHOUT_INPUT_CLASS = {
    DiagnosisCode.NOTEBOOK_VARIABLE_USED,
    DiagnosisCode.ARGUMENT_CHANGED,
    DiagnosisCode.ARGUMENT_IGNORED,
    DiagnosisCode.PARTS_SWAPPED,
    DiagnosisCode.WRONG_SIGN,
    DiagnosisCode.CONSTANT_FACTOR,
    DiagnosisCode.SIZE_DEPENDENT_FACTOR,
    DiagnosisCode.DEPENDS_ON_ROW_ORDER,
    DiagnosisCode.SPECIAL_CASE,
    DiagnosisCode.TWO_FAULTS,
}


def select_case(failure: Failure, locations: Sequence[FaultLocation]) -> int:
    """Return the index of the failing case that shows the fault at `locations` best.

    An empty argument is avoided, since it would look like the reason for a fault that other calls
    have too.
    """
    for location in locations:
        if location.case_index in failure.failing_indices:
            return _select_located_case(failure, location.case_index, location.category)
    if len(failure.failing_indices) == 1:
        return failure.failing_indices[0]
    first_index = min(failure.failing_indices, key=failure.empty_indices.__contains__)
    indices = _diagnose_case(failure, first_index).case_indices
    ordinary_indices = [i for i in indices if i not in failure.empty_indices]
    return [*ordinary_indices, first_index][0]


def _select_located_case(failure: Failure, case_index: int, category: str) -> int:
    """Return `case_index` or, if it has an empty argument, another case with the same exception."""
    is_replaceable = (
        case_index in failure.empty_indices
        and failure.call_results[case_index].error
        and category != FaultCategory.MISSING_CASE.name
    )
    indices = list_similar_failures(failure, case_index) if is_replaceable else []
    return next((i for i in indices if i not in failure.empty_indices), case_index)


def explain_failure(
    failure: Failure, case_index: int, locations: Sequence[FaultLocation] = ()
) -> Cause | None:
    """Return the cause for a message that shows the case `case_index` and the fault `locations`."""
    shown_lines = {location.text.strip() for location in locations}
    finding = _diagnose_case(failure, case_index, shown_lines, is_case_fixed=True)
    is_restated = finding.code == DiagnosisCode.UNDEFINED_NAME and any(
        FaultCategory[location.category].title == FaultCategory.UNBOUND_VARIABLE.title
        for location in locations
    )
    sentences = [] if is_restated or (finding.is_weak and locations) else [finding.observation]
    if not locations:
        sentences.append(finding.suggestion)
    if not (finding.is_complete or finding.code in _CODES_WITHOUT_INPUT_CLASS):
        sentences.append(
            describe_failing_inputs(failure, case_index, any(sentences), bool(locations))
        )
    advice = " ".join(filter(None, sentences))
    code = _find_code(failure)
    if not advice and (locations or not code):
        return None
    return Cause(code or DiagnosisCode.NO_DIAGNOSIS, advice or DEFAULT_ADVICE)


def _find_code(failure: Failure) -> str:
    """Return the code for the simplest failing case, whichever case is shown."""
    case_index = failure.failing_indices[0]
    rule_causes = {i: cause for i, cause in failure.rule_causes.items() if i == case_index}
    if rule_causes != failure.rule_causes:
        failure = replace(failure, rule_causes=rule_causes)
    return _detect_fault(failure, case_index).code


def add_location(cause: Cause | None, locations: Sequence[FaultLocation]) -> Cause | None:
    """Return `cause` followed by the sentence that points at `locations`."""
    if not locations:
        return cause
    location_cause = describe_locations(locations)
    if not cause:
        return location_cause
    is_raising_line = location_cause.name == FaultCategory.RAISING_LINE.title
    name = cause.name if is_raising_line or cause.name in _PREFERRED_CODES else location_cause.name
    return Cause(name, f"{cause.advice} {location_cause.advice}")


def _detect_fault(failure: Failure, case_index: int, shown_lines: Collection[str] = ()) -> Finding:
    """Return the first detector's finding. One about values may hold only for other cases."""
    finding = diagnose_call(failure, case_index, shown_lines)
    rule_cause = failure.rule_causes.get(case_index)
    # An open-ended exercise may not need every argument, so the rule's cause takes precedence.
    if rule_cause and (not finding or finding.code == DiagnosisCode.ARGUMENT_IGNORED):
        return Finding(rule_cause.name, rule_cause.advice, [case_index], is_complete=True)
    if finding:
        return finding
    finding = failure.detect_once(diagnose_values)
    if not finding or finding.code in {DiagnosisCode.DEPENDS_ON_ROW_ORDER, *POSITION_ONLY_CODES}:
        finding = failure.detect_once(_detect_scaled_mistake) or finding
    return finding or Finding("", "", list_similar_failures(failure, case_index))


def _diagnose_case(
    failure: Failure,
    case_index: int,
    shown_lines: Collection[str] = (),
    is_case_fixed: bool = False,
) -> Finding:
    """Diagnose the case `case_index`. Unless `is_case_fixed`, the finding may be about others."""
    finding = _detect_fault(failure, case_index, shown_lines)
    if case_index in failure.rule_causes:
        return finding
    if is_case_fixed and case_index not in finding.case_indices:
        finding = Finding("", "", [case_index])
    indices = [i for i in finding.case_indices if i not in failure.rule_causes]
    indices = [case_index] if is_case_fixed or not indices else indices
    return _add_relation(failure, replace(finding, case_indices=indices))


def _add_relation(failure: Failure, finding: Finding) -> Finding:
    """Refine `finding` by how the result of one of its cases relates to the expected one."""
    indices = finding.case_indices
    if failure.call_results[indices[0]].value is None and finding.code == DiagnosisCode.WRONG_SHAPE:
        return replace(diagnose_none_result(failure, indices[0]), code=finding.code)
    is_replaceable = not finding.observation or finding.code in _REFINED_CODES
    if not is_replaceable and finding.code not in POSITION_ONLY_CODES:
        return finding
    candidates = [find_uniform_result(failure, indices), find_relation(failure, indices)]
    relation = min(filter(None, candidates), key=lambda other: other.is_weak, default=None)
    is_shape = finding.code == DiagnosisCode.WRONG_SHAPE
    if not relation or (relation.is_weak and finding.observation and not is_shape):
        return finding
    if is_replaceable or finding.is_weak:
        return replace(relation, code=finding.code)
    observation = f"{finding.observation} {relation.observation}"
    return Finding(finding.code, observation, relation.case_indices)


def _detect_scaled_mistake(failure: Failure) -> Finding | None:
    """Detect a known mistake whose result is also multiplied by a constant factor."""
    suite, values = failure.suite, [call_result.value for call_result in failure.call_results]
    for mistake, mistaken_values in zip(suite.mistakes, failure.mistaken_values, strict=True):
        if ratio := find_constant_ratio(values, mistaken_values, suite.atol):
            return Finding(
                DiagnosisCode.TWO_FAULTS,
                f"There seem to be two slips. {mistake.cause.advice} On top of that, your result "
                f"is {format_ratio(ratio)} what that slip alone would give.",
                failure.mismatch_indices or failure.failing_indices,
                is_weak=True,
            )
    return None
