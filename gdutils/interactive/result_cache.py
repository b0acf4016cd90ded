"""Check answers in the notebook's own kernel, and cache the latest result of each exercise."""

from collections.abc import Iterable, Sequence
from typing import Any

from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.invocation import invoke_suite
from gdutils.checking.limit_errors import CpuTimeoutError, InfiniteLoopError, MemoryLimitError
from gdutils.checking.loader import find_case_files, load_suite
from gdutils.checking.models import CHECK_ERROR, NOT_ATTEMPTED, FaultLocation, Invocation, TestSuite
from gdutils.checking.trace_limiter import MB, TraceLimiter
from gdutils.diagnostics.evaluation import (
    INFINITE_LOOP,
    CheckResult,
    LimitViolation,
    evaluate_invocation,
    list_dependencies,
    report_failure,
    report_violation,
)
from gdutils.interactive import session
from gdutils.interactive.history import get_history, list_executed_cells
from gdutils.interactive.reloading import refresh_answer
from gdutils.notebook.limits import INTERACTIVE_CHECK_SECONDS
from gdutils.notebook.missing_definitions import (
    DEFAULT_MIN_SIMILARITY,
    STRICT_MIN_SIMILARITY,
    diagnose_missing_definition,
    report_undefined_name,
)

TIMEOUT_SECONDS = INTERACTIVE_CHECK_SECONDS
MAX_MEMORY_BYTES = 200 * MB  # Below the grader's limit, since a browser tab has little memory.
LOOP_CHECK_INTERVAL_SECONDS = 0.3  # CPU time between two infinite loop checks.

# By exercise name: the answer and its result.
_cached_results: dict[str, tuple[Any, CheckResult]] = {}


def diagnose_answer(
    suite: TestSuite,
    value: Any,
    namespace: dict[str, Any] | None = None,
    cells: Sequence[str] | None = None,
) -> CheckResult:
    """Check the `value` passed to `check` against `suite`, and return a full diagnosis.

    An answer that is a cell also needs the notebook's `namespace` and its executed `cells`, which
    default to those of the running shell.
    """
    name, exercise_names = suite.name, list(find_case_files())
    exercise_type, namespace = get_exercise_type(suite), namespace or {}
    if isinstance(value, session.Undefined):
        _cached_results.pop(name, None)
        later_cells, _ = session.get_cells_since_definition(value.name, value)
        return diagnose_missing_definition(
            name, value.name, later_cells, exercise_names
        ) or report_undefined_name(name, value.name, later_cells)
    value, stale_cause = refresh_answer(value)
    if stale_cause:
        _cached_results.pop(name, None)
        return report_failure(name, stale_cause)
    if cells is None:
        cells = list_executed_cells(namespace) if exercise_type.reads_cells else ()
    answer = exercise_type.load_answer(value, namespace, cells)
    invocation = _invoke_with_limits(suite, answer)
    result = _build_check_result(suite, invocation)
    if redefinition_result := _diagnose_failed_redefinition(name, value, result, exercise_names):
        return redefinition_result
    failing_names = []
    if isinstance(invocation, Invocation) and result.status != "passed":
        variables = exercise_type.get_namespace(answer)
        for dependency in list_dependencies(suite, invocation):
            if dependency in exercise_names and load_suite(dependency).lab == suite.lab:
                dependency_result = get_current_result(dependency, variables)
                if dependency_result and dependency_result.status not in ("passed", CHECK_ERROR):
                    failing_names.append(dependency)
    if failing_names:
        result = _build_check_result(suite, invocation, failing_names)
    if result.localization_request:
        # Imported lazily, since a correct answer never needs it.
        from gdutils.diagnostics.fault_localization.localizer import locate_fault

        answer = exercise_type.load_editable_answer(value, namespace, cells)
        if locations := locate_fault(answer, suite, result.localization_request, exercise_names):
            result = _build_check_result(suite, invocation, locations=locations)
    _cached_results[name] = value, result
    return result


def get_variable_pass(name: str) -> CheckResult | None:
    """Return the result of a variable that passed its check, unless its cell was edited since.

    Grading sees a variable as it was at its check, whatever later cells do with it.
    """
    _, result = _cached_results.get(name, (None, None))
    if not (result and result.status == "passed" and (shell := session.get_shell())):
        return None
    history = get_history(shell)
    runs = [run for run in history.runs if run.record.exercise == name]
    is_current = runs and runs[-1].record.passed and not history.is_edited(runs[-1])
    return result if is_current and get_exercise_type(load_suite(name)).reads_cells else None


def get_current_result(name: str, variables: dict[str, Any]) -> CheckResult | None:
    """Return the result for the answer `name` in `variables`, and recheck it if it may be stale.

    Without such an answer, return the cached result, or None.
    """
    cached_answer, result = _cached_results.get(name, (None, None))
    answer = variables.get(name)
    if answer is None or name not in find_case_files() or session.is_unattended():
        return result
    if get_variable_pass(name):
        return result
    # A failed answer may pass now, if one of its helpers has been fixed.
    is_final = result and (result.status == "passed" or result.was_stopped)
    if answer is not cached_answer or not is_final:
        suite = load_suite(name)
        exercise_type = get_exercise_type(suite)
        cells = list_executed_cells(variables) if exercise_type.reads_cells else ()
        loaded_answer = exercise_type.load_answer(answer, variables, cells)
        result = _build_check_result(suite, _invoke_with_limits(suite, loaded_answer))
        _cached_results[name] = answer, result
    return result


def _invoke_with_limits(suite: TestSuite, answer: Any) -> Invocation | LimitViolation:
    limiter = TraceLimiter(TIMEOUT_SECONDS, MAX_MEMORY_BYTES, LOOP_CHECK_INTERVAL_SECONDS)
    try:
        return invoke_suite(suite, answer, limiter)
    except InfiniteLoopError:
        return INFINITE_LOOP
    except CpuTimeoutError as error:
        return LimitViolation.from_timeout(error.timeout_seconds, error.function_name)
    except MemoryLimitError:
        return LimitViolation.from_memory_limit(MAX_MEMORY_BYTES // MB)


def _build_check_result(
    suite: TestSuite,
    invocation: Invocation | LimitViolation,
    failing_names: Iterable[str] = (),
    locations: Iterable[FaultLocation] = (),
) -> CheckResult:
    if isinstance(invocation, LimitViolation):
        return report_violation(suite, invocation, list(locations))
    return evaluate_invocation(suite, invocation, list(failing_names), list(locations))


def _diagnose_failed_redefinition(
    name: str, answer: Any, result: CheckResult, exercise_names: list[str]
) -> CheckResult | None:
    """Return a diagnosis if a later cell was meant to redefine `answer`, but did not."""
    later_cells, reruns = session.get_cells_since_definition(name, answer)
    if rerun_result := diagnose_missing_definition(name, name, reruns[-1:], exercise_names, 0):
        return rerun_result
    min_similarity = (
        DEFAULT_MIN_SIMILARITY if result.status == NOT_ATTEMPTED else STRICT_MIN_SIMILARITY
    )
    return diagnose_missing_definition(name, name, later_cells, exercise_names, min_similarity)
