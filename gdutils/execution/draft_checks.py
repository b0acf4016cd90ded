"""Explain failed test cells with the cases of drafted specs, which never decide a score.

The cases run in a process of their own, after the tests, so they cannot change a test's result.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from textwrap import indent

from gdutils.checking.diagnosis import Diagnosis, DiagnosisCode
from gdutils.checking.limit_errors import NotebookLimitError
from gdutils.checking.models import NOT_ATTEMPTED, Cause, TestSuite
from gdutils.diagnostics.evaluation import CheckResult, report_not_attempted
from gdutils.execution.planner import CheckKey, collect_check_results, plan_steps
from gdutils.execution.protocol import StepResult
from gdutils.execution.runner import ProcessLauncher, run_steps
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import split_test_source
from gdutils.notebook.limits import Limits


def list_draft_checks(cells: Sequence[Cell], suites: Mapping[str, TestSuite]) -> list[CheckKey]:
    """Return the cell index and exercise name of each check of a drafted spec in `cells`."""
    if not any(suite.is_draft for suite in suites.values()):
        return []
    return [
        (cell_index, name)
        for cell_index, cell in enumerate(cells)
        if cell.is_test
        for name in split_test_source(cell.source, tuple(suites))[0]
        if suites[name].is_draft
    ]


def explain_failures(
    cells: Sequence[Cell],
    suites: Mapping[str, TestSuite],
    demonstration_keys: Collection[str],
    failed_indices: Collection[int],
    step_results: Mapping[int, StepResult],
    launch_process: ProcessLauncher,
    limits: Limits,
) -> dict[CheckKey, CheckResult]:
    """Return the draft checks that fail or are unattempted in the test cells at `failed_indices`.

    `step_results` are those of the public run, by cell index. Its fatal cells are not run again.
    """
    keys = [
        (cell_index, name)
        for cell_index, name in list_draft_checks(cells, suites)
        if cell_index in failed_indices and suites[name].cases
    ]
    if not keys:
        return {}
    first_keys = {name: (cell_index, name) for cell_index, name in reversed(keys)}
    steps = plan_steps(cells, suites, demonstration_keys, draft_checks=first_keys.values())
    steps = [
        replace(step, other_exercises=tuple(suites))
        for step in steps
        if not step.suite or step.suite.is_draft
    ]
    while not steps[-1].suite:
        steps.pop()
    fatal_results = {
        i: result
        for i, step in enumerate(steps)
        if not step.suite and (result := step_results.get(step.cell_index)) and result.violation
    }
    try:
        results = run_steps(steps, launch_process, limits, False, fatal_results)
    except NotebookLimitError:
        return {}
    check_results = collect_check_results(steps, results)
    return {
        (cell_index, name): check_results[first_keys[name]]
        for cell_index, name in keys
        if check_results[first_keys[name]].status in ("failed", NOT_ATTEMPTED)
    }


def add_explanation(test_message: str, explanation: CheckResult) -> CheckResult:
    """Return `explanation`, followed by the `test_message` of the test that it explains."""
    test_details = indent(f"The test: {test_message}", "  ")
    diagnosis = explanation.diagnosis
    return replace(
        explanation,
        message=f"{explanation.message}\n\n{test_details}",
        diagnosis=replace(
            diagnosis,
            cause=diagnosis.cause or Cause(DiagnosisCode.NO_DIAGNOSIS, ""),
            details="\n\n".join(filter(None, [diagnosis.details, test_details])),
        ),
    )


def run_draft_checks(
    cells: Sequence[Cell],
    suites: Mapping[str, TestSuite],
    demonstration_keys: Collection[str],
    step_results: Mapping[int, StepResult],
    launch_process: ProcessLauncher,
    limits: Limits,
) -> dict[CheckKey, CheckResult]:
    """Return the result of the visible tests of each drafted exercise, with any explanation.

    An exercise has the result of its first failing test cell. A cell that has no visible test has
    no result. `step_results` are those of a run of `cells`, by cell index.
    """
    keys = [key for key in list_draft_checks(cells, suites) if key[0] in step_results]
    messages = {index: _describe_test_failure(step_results[index]) for index, _ in keys}
    failed_indices = {index for index, message in messages.items() if message}
    explanations = explain_failures(
        cells, suites, demonstration_keys, failed_indices, step_results, launch_process, limits
    )
    results = {name: CheckResult("passed", f"{name}: passed.") for _, name in keys}
    for index, name in reversed(keys):
        if explanation := explanations.get((index, name)):
            results[name] = add_explanation(messages[index], explanation)
        elif index in failed_indices:
            results[name] = report_test_result(name, step_results[index])
    return {(index, name): results[name] for index, name in keys}


def report_test_result(name: str, result: StepResult) -> CheckResult:
    """Return the `result` of a test cell as that of a check with the name `name`."""
    if result.failure and result.failure.is_not_implemented:
        return report_not_attempted(name)
    if message := _describe_test_failure(result):
        cause = Cause(DiagnosisCode.FAILS_VISIBLE_TEST, message)
        return CheckResult("failed", f"{name}: not yet.\n{message}", Diagnosis(cause))
    return CheckResult("passed", f"{name}: passed.")


def _describe_test_failure(result: StepResult) -> str:
    """Return why the test cell with `result` failed, or "" if it passed."""
    if result.violation:
        return f"It {result.violation.description}."
    if result.failure:
        return f"{result.failure.error}: {result.failure.message}".rstrip(": ")
    return "It ends in False." if result.value is False else ""
