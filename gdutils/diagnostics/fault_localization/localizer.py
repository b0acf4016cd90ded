"""Locate the faulty line of a failing answer, from its symptoms and by searching for a repair.

It runs in the student's process. The evidence is used in this order: one edit that repairs the
answer, a certain symptom, a repair of several edits, a probable symptom, and a partial repair.
"""

import gc
import linecache
import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from gdutils.checking.invocation import LIMIT_EXCEEDED_ERROR, suppress_warnings
from gdutils.checking.limit_errors import SearchBudgetExceededError
from gdutils.checking.models import CallResult, Case, FaultLocation, LocalizationRequest, TestSuite
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.alignment.locations import locate_by_alignment
from gdutils.diagnostics.fault_localization.coincidences import disables_statement
from gdutils.diagnostics.fault_localization.edits import (
    COMMON_STAGE,
    INSERTION_STAGE,
    REPLACEMENT_STAGE,
    TERM_STAGE,
)
from gdutils.diagnostics.fault_localization.evidence import estimate_evidence
from gdutils.diagnostics.fault_localization.isolation import IsolationError
from gdutils.diagnostics.fault_localization.loop_patterns import find_loop_symptoms
from gdutils.diagnostics.fault_localization.non_termination import (
    locate_infinite_loop,
    may_run_forever,
)
from gdutils.diagnostics.fault_localization.patterns import find_fault_patterns
from gdutils.diagnostics.fault_localization.program import Program, extract_program
from gdutils.diagnostics.fault_localization.repair_chains import (
    complete_partial_repairs,
    find_common_pair,
    select_conclusive_edits,
)
from gdutils.diagnostics.fault_localization.scope import list_scopes
from gdutils.diagnostics.fault_localization.search import PartialRepair, RepairSearch
from gdutils.diagnostics.fault_localization.selection import select_locations
from gdutils.diagnostics.fault_localization.symptoms import FailingRun, Symptom
from gdutils.diagnostics.fault_localization.trials import TrialRunner, open_trial_runner

WORK_BUDGET = 1_000_000
# If the answer has a known mistake. Most of a class's failures do, so a batch has a lower budget.
QUICK_WORK_BUDGET = 150_000
BATCH_WORK_BUDGET = 16_000
_MAX_TRACED_CASES = 6
_NON_TERMINATION_ERRORS = {LIMIT_EXCEEDED_ERROR, "RecursionError", "MemoryError"}
_NAME_ERROR_SYMPTOMS = {
    FaultCategory.UNDEFINED_NAME.name,
    FaultCategory.UNDEFINED_VARIABLE.name,
    FaultCategory.MISSPELT_NAME.name,
}
_MIN_RENAMING_BITS = 4  # The evidence that the failing cases must give for a wrong name.
_logger = logging.getLogger(__name__)
_logger.addHandler(logging.NullHandler())


def locate_fault(
    answer: Any,
    suite: TestSuite,
    request: LocalizationRequest,
    exercise_names: Collection[str],
    is_batch: bool = False,
) -> list[FaultLocation]:
    """Return the most likely faulty line of `answer`, two alternatives, or an empty list.

    `is_batch` is true when a saved notebook is graded, and no student is waiting for the line.
    """
    work_budget = WORK_BUDGET
    if request.is_cause_known:
        work_budget = min(work_budget, BATCH_WORK_BUDGET if is_batch else QUICK_WORK_BUDGET)
    try:
        with suppress_warnings(), _reduce_gc_frequency():
            program = extract_program(
                answer, exercise_names, suite.dependencies, suite.provided_lines
            )
            return _locate_in_program(program, suite, request, work_budget) if program else []
    except Exception:  # A bug in the search: tests fail on the log, and the check continues.
        _logger.exception("The search for a faulty line in %s failed", suite.name)
        return []


def warm_up() -> None:
    """Run a small search, so that processes forked afterwards start with filled caches."""
    source = "def f(a):\n  for i in range(len(a)):\n    b = a[i] * 2 - 1\n  return b\n"
    linecache.cache[__name__] = len(source), None, source.splitlines(keepends=True), __name__
    namespace: dict[str, Any] = {"__name__": "__main__"}
    exec(compile(source, __name__, "exec"), namespace)
    cases = (Case({"a": [1.0, 2.0]}, 0.7),)
    suite = TestSuite("f", "", (), cases, (), (), (), "", "", "", 0, 0)
    request = LocalizationRequest([0], [""], is_cause_known=True)
    locate_fault(namespace["f"], suite, request, (), is_batch=True)


def _locate_in_program(
    program: Program, suite: TestSuite, request: LocalizationRequest, work_budget: int
) -> list[FaultLocation]:
    locations = None
    with (
        suppress(IsolationError, SearchBudgetExceededError),
        open_trial_runner(program, suite, work_budget) as runner,
    ):
        locations = _locate_by_search(runner, program, request)
    if locations is None:  # The answer could not be run, so no pattern has been confirmed.
        symptoms = _exclude_misleading(find_fault_patterns(program, list_scopes(program)), request)
        locations = _get_first_locations(symptoms)
    return locations


def _locate_by_search(
    runner: TrialRunner, program: Program, request: LocalizationRequest
) -> list[FaultLocation] | None:
    """Return the locations, or None if the copy of the answer does not behave like the answer."""
    call_results = _reproduce_failure(runner, program, request)
    if call_results is None:
        return None
    if request.peer_sources:
        return locate_by_alignment(runner, program, request.peer_sources)
    search = RepairSearch(runner, program, call_results)
    symptoms = _exclude_misleading(_find_symptoms(search, request), request)
    symptom_locations = [location for symptom in symptoms for location in symptom.locations]
    certain_locations = _get_first_locations([item for item in symptoms if item.is_certain])
    is_stopped = not request.error_types or LIMIT_EXCEEDED_ERROR in request.error_types
    if not request.error_types and not may_run_forever(program):
        return certain_locations  # It is slow or large, and an edit could only skip its work.
    stages = [COMMON_STAGE, REPLACEMENT_STAGE]
    if request.is_cause_known and not certain_locations:
        stages += [INSERTION_STAGE, TERM_STAGE]
    with suppress(SearchBudgetExceededError):
        suspect_lines = {location.line_number for location in symptom_locations}
        if repairs := search.find_repairs(stages, request.is_cause_known, suspect_lines):
            locations = select_locations(program, repairs, symptom_locations)
            return _generalize_renaming(locations, runner.suite, request) or certain_locations
        if not (certain_locations or is_stopped or request.is_cause_known):
            return _locate_by_longer_search(search, symptoms)
    return certain_locations or _get_first_locations(symptoms)


def _generalize_renaming(
    locations: list[FaultLocation], suite: TestSuite, request: LocalizationRequest
) -> list[FaultLocation]:
    """Return `locations` without the claim of a wrong name, if only an edge case supports it."""
    evidence = estimate_evidence(suite.cases[i].expected for i in request.failing_indices)
    is_edge_case = 0 < 2 * len(request.failing_indices) < len(suite.cases)
    if not is_edge_case or any(request.error_types) or evidence >= _MIN_RENAMING_BITS:
        return locations
    return [
        replace(location, category=FaultCategory.UNHANDLED_CALL.name)
        if location.category == FaultCategory.NAME.name
        else location
        for location in locations
    ]


def _reproduce_failure(
    runner: TrialRunner, program: Program, request: LocalizationRequest
) -> dict[int, CallResult] | None:
    """Return the results of the unedited `program`, or None unless it fails as the answer did."""
    answer = runner.define_answer(program)
    if answer is None:
        return None
    case_indices: Sequence[int] = range(len(runner.suite.cases))
    if request.is_cause_known:
        case_indices = request.failing_indices[:1]
    call_results = {}
    for i in case_indices:
        error = request.error_types[i] if request.error_types else LIMIT_EXCEEDED_ERROR
        is_terminating = error not in _NON_TERMINATION_ERRORS
        call_result = runner.run_first_case(answer, i, is_terminating)
        if is_terminating and call_result.error != error:
            return None
        if error == "RecursionError" and call_result.error:  # The copy may stop before it raises.
            call_result = CallResult(error=error)
        call_results[i] = call_result
    if not request.error_types:
        has_failed = any(
            result.error in _NON_TERMINATION_ERRORS for result in call_results.values()
        )
    else:
        has_failed = not all(runner.is_correct(result, i) for i, result in call_results.items())
    return call_results if has_failed else None


def _find_symptoms(search: RepairSearch, request: LocalizationRequest) -> list[Symptom]:
    """Return the symptoms of the failing cases. Those of the case that is shown come first."""
    program, runner, call_results = search.program, search.runner, search.call_results
    ranked_indices = dict.fromkeys([*request.failing_indices, *search.failing_indices])
    indices = [i for i in ranked_indices if i in search.failing_indices]
    indices.sort(key=lambda i: call_results[i].error not in _NON_TERMINATION_ERRORS)
    if not request.error_types:  # The message is only about the call that was stopped.
        indices = [i for i in indices if call_results[i].error in _NON_TERMINATION_ERRORS]
    traced_indices = indices[: 1 if runner.is_slow else _MAX_TRACED_CASES]
    scopes = search.create_scopes(traced_indices)
    runs = [
        FailingRun(program, scopes, runner, i, call_results[i])
        for i in traced_indices
        if scopes and i in scopes[0].profile.traces
    ]
    # A symptom on an empty argument may hide the fault that ordinary cases have.
    runs.sort(
        key=lambda run: (
            run.call_result.error not in _NON_TERMINATION_ERRORS,
            bool(runner.list_empty_arguments(run.case_index)),
        )
    )
    symptoms = find_fault_patterns(program, scopes)
    symptoms += [symptom for run in runs for symptom in find_loop_symptoms(scopes, run)]
    for run in runs:
        symptoms += run.find_symptoms(runs)
        if run.call_result.error == LIMIT_EXCEEDED_ERROR and run.stack:
            symptoms += locate_infinite_loop(run)
    if runs and not request.is_cause_known:
        symptoms += runs[0].find_missing_case(search.failing_indices)
    # No other fault explains a NameError, and a misspelt name can look like a missing statement.
    return sorted(symptoms, key=lambda item: item.locations[0].category not in _NAME_ERROR_SYMPTOMS)


def _exclude_misleading(symptoms: list[Symptom], request: LocalizationRequest) -> list[Symptom]:
    """Next to a known mistake's advice, these lines would be misread as that mistake's line."""
    if not request.is_cause_known:
        return symptoms
    return [
        symptom
        for symptom in symptoms
        if symptom.is_certain
        and symptom.locations[0].category != FaultCategory.UNUSED_FUNCTION.name
    ]


def _get_first_locations(symptoms: Sequence[Symptom]) -> list[FaultLocation]:
    return list(symptoms[0].locations) if symptoms else []


def _locate_by_longer_search(search: RepairSearch, symptoms: list[Symptom]) -> list[FaultLocation]:
    """Try insertions and several edits, each with a fraction of the budget."""
    runner, program = search.runner, search.program
    common_edits = search.list_effective_edits(COMMON_STAGE)
    partial_repairs: list[PartialRepair] = []
    with runner.limit_budget(0.2):
        partial_repairs = search.find_partial_repairs()
    with runner.limit_budget(0.55):
        if repairs := search.find_repairs([INSERTION_STAGE]) or search.find_repairs([TERM_STAGE]):
            locations = [location for symptom in symptoms for location in symptom.locations]
            return select_locations(program, repairs, locations)
    with runner.limit_budget(0.3):
        partial_repairs += search.find_partial_repairs()
    partial_repairs.sort(key=PartialRepair.get_sort_key)
    result = None
    with runner.limit_budget(0.8):
        result = complete_partial_repairs(search, partial_repairs)
    if not (result or symptoms):
        result = select_conclusive_edits(partial_repairs)
    with runner.limit_budget(0.7):
        result = result or find_common_pair(search, common_edits)
    locations = []
    with suppress(SearchBudgetExceededError):
        if result and not disables_statement(runner, program, result.edits[0]):
            locations = select_locations(program, result.edits, is_partial=True)
    case_index = min(
        result.fixed_indices if result else (),
        key=lambda i: len(repr(search.suite.cases[i].args)),
        default=None,
    )
    return [
        replace(location, is_partial=True, case_index=case_index) for location in locations
    ] or _get_first_locations(symptoms)


@contextmanager
def _reduce_gc_frequency() -> Iterator[None]:
    """Raise the GC threshold. Collections triggered by new trees would take a third of the time."""
    gen0, gen1, gen2 = gc.get_threshold()
    gc.set_threshold(20 * gen0, gen1, gen2)
    try:
        yield
    finally:
        gc.set_threshold(gen0, gen1, gen2)
