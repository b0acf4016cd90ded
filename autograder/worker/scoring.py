"""Run a repaired notebook and score its graded cells, taking the best of the student's attempts.

The notebook runs twice. The public run has only the public cases and the visible tests, and is the
source of all text that anyone is shown. The hidden run, in a new process, has the fresh cases and
the hidden tests, and reports only scores.
"""

import builtins
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.worker.draft_feedback import explain_scores
from autograder.worker.environment_errors import (
    TIMEOUT,
    VERSION_MISMATCH,
    describe_environment_error,
    find_environment_errors,
    find_errors,
)
from autograder.worker.input_hash import compute_input_hashes, get_answer_digest
from autograder.worker.job import CellScore, FailedTest, GradingJob
from autograder.worker.result_digest import compute_result_digest
from autograder.worker.saved_results import SavedResults
from autograder.worker.tolerance import evaluate_fresh_cases
from gdutils.checking.comparison import describe_type
from gdutils.checking.diagnosis import Diagnosis, DiagnosisCode
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.models import (
    CHECK_ERROR,
    NOT_ATTEMPTED,
    CallResult,
    Cause,
    Invocation,
    TestSuite,
)
from gdutils.diagnostics.evaluation import (
    CheckResult,
    diagnose_violation,
    evaluate_invocation,
    is_passing,
    report_check_error,
    report_failure,
)
from gdutils.execution.planner import collect_check_results, plan_steps
from gdutils.execution.protocol import StepResult
from gdutils.execution.runner import ProcessLauncher, run_steps
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import find_tested_answers
from gdutils.notebook.repair import RepairedNotebook
from gdutils.notebook.repair.attempts import AttemptSelection, NotebookVariant, select_attempts

_HIDDEN_ENVIRONMENT_ERROR = (
    "On the cases that are not shown, it needs a file, a library or something else that the "
    "grader lacks or forbids. It has to be marked by hand."
)
_FRESH_CASES_CAUSE = Cause(
    DiagnosisCode.FAILS_FRESH_CASES,
    "It passes the public cases, but not new ones of the same kinds. It has to compute its "
    "result from its arguments, whatever their values.",
)
_WRONG_ANSWER_CAUSE = Cause("wrong answer", "This is not the right answer.")
_PLAIN_TEST_CAUSES = (DiagnosisCode.FAILS_VISIBLE_TEST, DiagnosisCode.FAILS_HIDDEN_TEST)
_ATTENTION_CREDIT = 0.999  # An attempt that needs attention may be correct, so it beats a failure.


@dataclass(frozen=True)
class NotebookScores:
    """Hold the scores of one notebook. The keys are grade IDs, unless stated otherwise."""

    cell_scores: dict[str, CellScore]
    step_results: dict[int, StepResult]  # By cell index, from the public run.
    failed_tests: dict[str, FailedTest]
    # For each test that fails in the public run: the reason why it needs attention if the saved
    # notebook shows a pass of the same code, or else "".
    public_failures: dict[str, str]


@dataclass
class _TestState:
    """Accumulate the results of one test cell over both runs."""

    check_results: dict[str, CheckResult] = field(default_factory=dict)  # By exercise.
    visible_result: StepResult | None = None  # Of the code other than checks, in the public run.
    full_result: StepResult | None = None  # Of that code with its hidden parts.
    public_environment_error: CallResult | None = None  # May be shown to the student.
    hidden_environment_error: CallResult | None = None
    public_timeout: CallResult | None = None  # In the test, or in a cell that it depends on.
    fresh_timeout: CallResult | None = None  # In a check that passed the public cases.
    has_exceeded_limit: bool = False
    has_wrong_concealed_answer: bool = False  # It has a valid form, and only its value is wrong.
    result_digests: list[str] = field(default_factory=list)  # Of each check that fails in public.
    # The errors behind each failure in the public run: by exercise, or "" for the other code.
    public_errors: dict[str, list[CallResult]] = field(default_factory=dict)

    @property
    def environment_error(self) -> CallResult | None:
        return self.public_environment_error or self.hidden_environment_error


def score_notebook(
    job: GradingJob,
    repaired: RepairedNotebook,
    launchers: tuple[ProcessLauncher, ProcessLauncher],
    external_answers: Mapping[str, str],
    saved_results: SavedResults,
) -> NotebookScores:
    """Score the graded cells of `repaired`, with one of `launchers` for each run.

    `external_answers` maps the ID of a blank answer to another submitted file that may contain it.
    """
    cells = repaired.runnable_cells
    tests = {i: _TestState() for i, cell in enumerate(cells) if cell.is_test}
    step_results = _run_public_tests(job, cells, tests, launchers[0], saved_results)
    interim_scores = {
        i: _score_test(test, cells[i].points)
        for i, test in tests.items()
        if not all(_reveals_result(job.public_suites[name]) for name in test.check_results)
    }
    _run_hidden_tests(job, cells, tests, step_results, launchers[1], saved_results)
    misplaced_ids = {*repaired.possibly_misplaced_ids, *external_answers}
    cell_scores, failed_tests, public_failures = {}, {}, {}
    for i, cell in enumerate(cells):
        if cell.is_test:
            test, answer_indices = tests[i], find_tested_answers(cells, i)
            # A blank answer may bind no name, so every answer in the range is considered.
            blank_ids = [
                answer.grade_id
                for answer in cells[min(answer_indices, default=i) : i]
                if answer.is_answer
                and answer.cell_type == "code"
                and answer.grade_id not in repaired.attempted_ids
            ]
            cell_score = _score_test(test, cell.points)
            is_blank = answer_indices and cells[answer_indices[-1]].grade_id in blank_ids
            if (
                is_blank
                and cell_score.cause in _PLAIN_TEST_CAUSES
                and _has_silent_stub(cells[answer_indices[-1]])
            ):
                cause = Cause(NOT_ATTEMPTED, cell_score.message)
                cell_score = replace(cell_score, diagnosis=Diagnosis(cause))
            if message := _describe_failure(test):
                failed_tests[cell.grade_id] = _make_failed_test(test, message, bool(blank_ids))
                renamed_answer = repaired.renamed_attempts.get(cell.grade_id)
                filename = next(filter(None, map(external_answers.get, blank_ids)), None)
                reason = _find_attention_reason(test, filename, renamed_answer, saved_results)
                # Students see that a cell needs attention, so that must not depend on the option.
                if reason and not test.has_wrong_concealed_answer:
                    cell_score = _make_attention_score(cell.points, reason)
            cell_score = replace(cell_score, interim_score=interim_scores.get(i))
            if test.public_errors and not is_blank:
                public_failures[cell.grade_id] = _describe_mismatch(saved_results, cells, i, test)
        elif cell.is_manually_graded:
            # A blank scores 0, as in nbgrader, unless the answer may be in another cell or file.
            is_blank = cell.is_answer and cell.grade_id not in repaired.attempted_ids
            may_be_misplaced = cell.grade_id in misplaced_ids
            cell_score = CellScore(0.0 if is_blank and not may_be_misplaced else None, cell.points)
        else:
            continue
        cell_scores[cell.grade_id] = cell_score
    unexplained_indices = [
        i
        for i, test in tests.items()
        if cells[i].grade_id in failed_tests
        and all(check.status == "passed" for check in test.check_results.values())
    ]
    cell_scores |= explain_scores(
        job, cells, cell_scores, unexplained_indices, step_results, launchers[1]
    )
    return NotebookScores(cell_scores, step_results, failed_tests, public_failures)


def _has_silent_stub(answer: Cell) -> bool:
    """Return whether the blank `answer` has Otter's `...`, which raises no error of its own."""
    return "..." in answer.source and "NotImplemented" not in answer.source


def _reveals_result(suite: TestSuite) -> bool:
    return get_exercise_type(suite).reveals_result


def _make_failed_test(test: _TestState, message: str, has_blank_answer: bool) -> FailedTest:
    error = (test.full_result and test.full_result.failure) or CallResult()
    has_exceeded_limit = test.has_exceeded_limit or bool(test.public_timeout)
    return FailedTest(
        message,
        is_blank=has_blank_answer or error.is_not_implemented,
        has_environment_error=has_exceeded_limit or bool(test.environment_error),
        is_missing_file=error.is_environment_error and not test.environment_error,
    )


def _make_attention_score(points: float, reason: str) -> CellScore:
    return CellScore(None, points, reason, Diagnosis(Cause(DiagnosisCode.NEEDS_ATTENTION, reason)))


def _describe_mismatch(
    saved_results: SavedResults, cells: list[Cell], test_index: int, test: _TestState
) -> str:
    """Return why `test` needs attention if the student saw its failing parts pass, or else ""."""
    version_notes = [
        saved_results.describe_pass(exercise, cells, test_index, errors)
        for exercise, errors in test.public_errors.items()
    ]
    if not all(version_notes):
        return ""
    errors = [error for part_errors in test.public_errors.values() for error in part_errors]
    detail = f" with {errors[-1].error}: {errors[-1].message}".rstrip(":. ") if errors else ""
    return (
        f"The saved notebook shows that it passed, but in the grader it fails{detail}. "
        f"{version_notes[0]} It has to be marked by hand."
    )


def _run_public_tests(
    job: GradingJob,
    cells: list[Cell],
    tests: dict[int, _TestState],
    launcher: ProcessLauncher,
    saved_results: SavedResults,
) -> dict[int, StepResult]:
    """Update `tests` from the public run, and return each cell's result by cell index."""
    steps = plan_steps(
        cells, job.public_suites, () if job.policy.uses_matplotlib else job.demonstration_keys
    )
    results = run_steps(steps, launcher, job.policy.limits)
    for (cell_index, name), check_result in collect_check_results(steps, results).items():
        tests[cell_index].check_results[name] = check_result
    step_results = {}
    errors = find_environment_errors(steps, results, job, saved_results.is_version_error)
    for index, (step, result, error) in enumerate(zip(steps, results, errors, strict=True)):
        if not step.suite:
            step_results[step.cell_index] = result
        if not (test := tests.get(step.cell_index)):
            continue
        test.has_exceeded_limit |= bool(result.violation)
        if step.suite:
            name = step.suite.name
            has_failed = test.check_results[name].status != "passed"
        else:
            name, test.visible_result, test.full_result = "", result, result
            has_failed = bool(result.failure or result.violation) or result.value is False
        if not has_failed:
            continue
        test.public_errors[name] = find_errors(index, steps, results)
        if step.suite:
            invocation = result.invocation
            digest = compute_result_digest(step.suite, invocation) if invocation else ""
            test.result_digests.append(digest)
        if _is_version_mismatch(error) and saved_results.has_recorded_failure(
            name, cells, step.cell_index
        ):
            continue
        if error and error.error == TIMEOUT:
            test.public_errors[name].append(error)
            test.public_timeout = test.public_timeout or error
        else:
            test.public_environment_error = test.public_environment_error or error
    return step_results


def _run_hidden_tests(
    job: GradingJob,
    cells: list[Cell],
    tests: dict[int, _TestState],
    public_results: dict[int, StepResult],
    launcher: ProcessLauncher,
    saved_results: SavedResults,
) -> None:
    """Update `tests` from the fresh cases of the checks that passed, and from the hidden tests."""
    failed_checks = [
        (cell_index, name)
        for cell_index, test in tests.items()
        for name, check_result in test.check_results.items()
        if check_result.status != "passed"
    ]
    steps = plan_steps(
        cells,
        job.fresh_suites,
        job.demonstration_keys,
        include_hidden=True,
        excluded_checks=failed_checks,
    )
    has_hidden_tests = any(cell.is_test and cell.hidden_source for cell in cells)
    while steps and not (steps[-1].suite or (has_hidden_tests and steps[-1].returns_value)):
        steps.pop()
    fatal_results = {
        i: public_results[step.cell_index]
        for i, step in enumerate(steps)
        if not step.suite
        and step.cell_index in public_results
        and public_results[step.cell_index].violation
    }
    results = run_steps(
        steps, launcher, job.policy.limits, keep_outputs=False, fatal_results=fatal_results
    )
    errors = find_environment_errors(steps, results, job, saved_results.is_version_error)
    for step, result, error in zip(steps, results, errors, strict=True):
        if not (step.suite or (has_hidden_tests and step.returns_value)):
            continue
        test = tests[step.cell_index]
        if step.suite and result.invocation and not _reveals_result(step.suite):
            _grade_concealed_answer(test, step.suite, result.invocation)
            continue
        if step.suite:
            name, invocation = step.suite.name, result.invocation
            status = evaluate_fresh_cases(step.suite, invocation) if invocation else "failed"
            if status == "passed":
                continue
            if status == CHECK_ERROR:  # Its details are omitted, as they could quote a fresh case.
                test.check_results[name] = report_check_error(name)
            else:
                test.check_results[name] = report_failure(name, _FRESH_CASES_CAUSE)
        else:
            test.full_result = result
        test.has_exceeded_limit |= bool(result.violation)
        if not error or error.error != TIMEOUT:
            test.hidden_environment_error = test.hidden_environment_error or error
        elif step.suite and not test.public_errors:
            test.fresh_timeout = test.fresh_timeout or error


def _grade_concealed_answer(test: _TestState, suite: TestSuite, invocation: Invocation) -> None:
    """Replace the result of the form check in `test` by that for the complete `suite`."""
    if is_passing(suite, invocation):
        test.check_results[suite.name] = CheckResult("passed", f"{suite.name}: passed.")
        return
    # Only the spec's own text is shown, since a value from this run could hold a fresh case.
    cause = evaluate_invocation(suite, invocation).cause
    if cause not in [mistake.cause for mistake in suite.mistakes]:
        cause = None
    cause = cause or _WRONG_ANSWER_CAUSE
    message = f"{suite.name}: wrong.\n{cause.advice}"
    test.check_results[suite.name] = CheckResult("failed", message, Diagnosis(cause))
    test.has_wrong_concealed_answer = True
    test.result_digests.append(compute_result_digest(suite, invocation))


def _is_version_mismatch(error: CallResult | None) -> bool:
    return error is not None and error.missing_name == VERSION_MISMATCH


def _find_attention_reason(
    test: _TestState, filename: str | None, renamed_answer: str | None, saved_results: SavedResults
) -> str:
    """Return why the answer to a failed `test` may be correct, or "". Students read the text."""
    public_error = test.public_environment_error
    if _is_version_mismatch(test.environment_error):
        location = f" at `{public_error.line}`" if public_error and public_error.line else ""
        return (
            f"It needs another version of Python or of a library{location}. "
            f"{saved_results.describe_versions()} It has to be marked by hand."
        )
    if timeout := test.fresh_timeout:
        return f"{timeout.message} Its result may be right, so it has to be marked by hand."
    if public_error:
        return describe_environment_error(public_error)
    if test.hidden_environment_error:
        return _HIDDEN_ENVIRONMENT_ERROR
    if filename:
        reason = f"It is blank in the notebook, but {filename} defines it."
    elif renamed_answer:
        reason = f"It fails, but `{renamed_answer}` was checked in its place."
    else:
        return ""
    return f"{reason} It has to be marked by hand."


def _describe_failure(test: _TestState) -> str:
    """Return why `test` failed, including its hidden parts, or "" if it passed."""
    messages = [check.message for check in test.check_results.values() if check.status != "passed"]
    result = test.full_result or StepResult()
    if not (messages or result.violation or result.failure):
        return "It ends in False." if result.value is False else ""
    timeout = test.public_timeout or test.fresh_timeout
    if error := test.environment_error or timeout or result.failure:
        return format_error(error)
    return f"It {result.violation.description}." if result.violation else messages[0]


def _score_test(test: _TestState, points: float) -> CellScore:
    cell_score = _score_results(test, points)
    is_diagnosed = cell_score.cause in (DiagnosisCode.TOO_SLOW, NOT_ATTEMPTED)
    if test.public_timeout and cell_score.score == 0 and not is_diagnosed:
        # The test raised only the NameError that followed from another cell's timeout.
        cause = Cause(DiagnosisCode.TOO_SLOW, test.public_timeout.message)
        return CellScore(0.0, points, cause.advice, Diagnosis(cause))
    result_digest = "".join(test.result_digests) if all(test.result_digests) else ""
    return replace(cell_score, result_digest=result_digest)


def _score_results(test: _TestState, points: float) -> CellScore:
    check_results, result = test.check_results.values(), test.full_result or StepResult()
    for check in check_results:
        if check.status not in ("passed", CHECK_ERROR):
            default_code = DiagnosisCode.NO_DIAGNOSIS if check.status == "failed" else check.status
            cause = check.cause or Cause(default_code, "")
            return CellScore(0.0, points, check.message, replace(check.diagnosis, cause=cause))
    if result.failure or result.violation:
        cause = _diagnose_plain_test(test.visible_result or StepResult(), result)
        return CellScore(0.0, points, cause.advice, Diagnosis(cause))
    for check in check_results:
        if check.status == CHECK_ERROR:
            details = check.diagnosis.details
            reason = f"The check itself failed, which is no fault of the answer. {details}"
            return _make_attention_score(points, reason.strip())
    earned_points = _convert_to_points(result.value, points)
    if earned_points is None:
        description = (
            "a number out of range" if describe_type(result.value) == "one number" else "a value"
        )
        message = f"The test ends in {description} that is not a score from 0 to {points:g}."
        return CellScore(None, points, message)
    if earned_points < points:
        message = f"The test gave {earned_points:g} of {points:g} points."
        diagnosis = Diagnosis(Cause(DiagnosisCode.PARTIAL_CREDIT, ""))
        return CellScore(earned_points, points, message, diagnosis)
    return CellScore(points, points, "\n".join(check.message for check in check_results))


def _convert_to_points(value: Any, max_points: float) -> float | None:
    """Apply nbgrader's partial credit rule, except that False is 0 and a non-score is None."""
    if value is None or isinstance(value, bool):
        return 0.0 if value is False else max_points
    if not isinstance(value, int | float) or not 0 <= value <= max_points + 1e-9:
        return None
    return min(float(value), max_points)


def _diagnose_plain_test(visible_result: StepResult, full_result: StepResult) -> Cause:
    if error := visible_result.failure:
        code = NOT_ATTEMPTED if error.is_not_implemented else DiagnosisCode.FAILS_VISIBLE_TEST
        return Cause(code, format_error(error))
    if violation := visible_result.violation or full_result.violation:
        return diagnose_violation(violation)
    # The name of an exception could leak a hidden input, unless it is a built-in one.
    error = full_result.failure
    error_name = error.error if error and hasattr(builtins, error.error) else "an error"
    message = f"The visible tests pass, but a hidden one raises {error_name}."
    return Cause(DiagnosisCode.FAILS_HIDDEN_TEST, message)


def format_error(failure: CallResult) -> str:
    """Return the exception in `failure` as text, with the line that raised it."""
    text = f"{failure.error}: {failure.message}".rstrip(": ")
    label = f"in {failure.module_position}".strip()
    return f"{text}\n  {label}: {failure.line}" if failure.line else text


def score_attempts(
    template: Sequence[Cell],
    repaired: RepairedNotebook,
    score_variant: Callable[[RepairedNotebook], NotebookScores],
) -> tuple[AttemptSelection[NotebookScores], NotebookScores]:
    """Return the variants passed to `score_variant`, and each test's best result among them."""

    def run_notebook(candidate: RepairedNotebook) -> NotebookVariant[NotebookScores]:
        scores = score_variant(candidate)
        test_ids = [cell.grade_id for cell in candidate.cells if cell.is_test]
        credits = {test_id: _compute_credit(scores.cell_scores[test_id]) for test_id in test_ids}
        return NotebookVariant(candidate, scores, credits)

    selection = select_attempts(template, repaired, run_notebook)
    cell_scores, failed_tests = dict(selection.best_variant.result.cell_scores), {}
    for test_id in selection.best_variant.credits:
        result = selection.get_variant(test_id).result
        if result.cell_scores[test_id].interim_score:  # The last attempt with a valid form counts.
            result = max(selection.variants, key=lambda variant: variant.credits[test_id]).result
        cell_score = result.cell_scores[test_id]
        if test_id in result.failed_tests:
            failed_tests[test_id] = result.failed_tests[test_id]
        # If any attempt passes the public run, that may be the pass which the student saw.
        reasons = [variant.result.public_failures.get(test_id) for variant in selection.variants]
        if cell_score.score == 0 and None not in reasons and any(reasons):
            attention_score = _make_attention_score(cell_score.points, next(filter(None, reasons)))
            cell_score = replace(attention_score, interim_score=cell_score.interim_score)
        cell_scores[test_id] = cell_score
    return selection, replace(
        selection.best_variant.result, cell_scores=cell_scores, failed_tests=failed_tests
    )


def _compute_credit(cell_score: CellScore) -> float:
    # If a concealed result chose among attempts, checking every option would earn the points.
    cell_score = cell_score.interim_score or cell_score
    if cell_score.score is None:
        return _ATTENTION_CREDIT
    if cell_score.points:
        return cell_score.score / cell_score.points
    return float(not cell_score.cause)


def merge_input_hashes(
    selection: AttemptSelection[NotebookScores],
    template: Sequence[Cell],
    files: Mapping[str, bytes],
) -> dict[str, str]:
    """Return the input hash of each graded cell, by grade ID.

    A cell keeps its hash from the first variant unless its answer or its credit differs, so the
    choice of an attempt at one exercise makes no other manual grade stale.
    """
    first_variant = selection.variants[0]
    hashes = compute_input_hashes(first_variant.repaired.cells, template, files)
    for variant in selection.variants[1:]:
        variant_hashes = compute_input_hashes(variant.repaired.cells, template, files)
        for grade_id, input_hash in variant_hashes.items():
            is_test = grade_id in first_variant.credits
            best_variant = selection.get_variant(grade_id) if is_test else selection.best_variant
            if variant is not best_variant:
                continue
            has_new_answer = get_answer_digest(input_hash) != get_answer_digest(hashes[grade_id])
            has_new_credit = (
                is_test and variant.credits[grade_id] != first_variant.credits[grade_id]
            )
            if has_new_answer or has_new_credit:
                hashes[grade_id] = input_hash
    return hashes
