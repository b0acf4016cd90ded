"""The students' pytest plugin, which runs each saved notebook once and reports every exercise."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from gdutils.checking.limit_errors import NotebookLimitError
from gdutils.checking.loader import load_demonstration_keys, load_suite
from gdutils.checking.models import CHECK_ERROR, NOT_ATTEMPTED
from gdutils.diagnostics.evaluation import CheckResult
from gdutils.execution.draft_checks import report_test_result, run_draft_checks
from gdutils.execution.planner import collect_check_results, plan_steps
from gdutils.execution.process import spawn_process
from gdutils.execution.runner import run_steps
from gdutils.notebook.cells import NotebookParseError, read_cells
from gdutils.notebook.draft_parts import exclude_draft_checks, include_tests, list_public_tests
from gdutils.notebook.limits import Limits
from gdutils.notebook.points import (
    GradedPart,
    PointsSummary,
    find_outline_paths,
    find_unanswered_parts,
    format_points,
    is_concealed,
    list_graded_parts,
    load_outline,
    summarize_points,
)
from gdutils.notebook.repair import RepairedNotebook, repair_notebook
from gdutils.notebook.repair.attempts import NotebookVariant, select_attempts


@dataclass(frozen=True)
class _NotebookResult:
    check_results: dict[str, CheckResult]
    summary: PointsSummary
    unanswered_parts: list[GradedPart]


# By lab name: the result, or an error message if the notebook could not be run.
_results_by_lab: dict[str, _NotebookResult | str] = {}


def list_exercises() -> list[tuple[str, str]]:
    """Return every pair of lab name and exercise name, in course order."""
    pairs = []
    for lab in find_outline_paths():
        cells = load_outline(lab)
        test_ids = {cell.grade_id for cell in list_public_tests(cells)}
        for part in list_graded_parts(cells):
            # An imported test that has no check is an exercise of its own.
            pairs += [(lab, name) for name in part.checks or test_ids & {part.grade_id}]
    return list(dict.fromkeys(pairs))


def check_exercise(request: pytest.FixtureRequest, lab: str, exercise: str) -> None:
    """Fail the current test unless `exercise` passes in the saved notebook of `lab`."""
    if lab not in _results_by_lab:
        _results_by_lab[lab] = _check_notebook(request.path.with_name(f"{lab}.ipynb"))
    lab_result = _results_by_lab[lab]
    if isinstance(lab_result, str):
        check_result, cause = CheckResult("failed", lab_result), lab_result
    elif exercise not in lab_result.check_results:
        pytest.skip(f"{exercise} has only hidden tests.")
    else:
        check_result = lab_result.check_results[exercise]
        cause = check_result.cause.advice if check_result.cause else ""
        concealed_names = [n for part in lab_result.summary.concealed_parts for n in part.checks]
        if check_result.status == "passed" and exercise in filter(is_concealed, concealed_names):
            cause = "only its form is checked before grading"
    request.node.user_properties += [("status", check_result.status), ("cause", cause)]
    request.node.user_properties += [("exercise", f"{lab}  {exercise}")]
    if check_result.status != "passed":
        pytest.fail(check_result.message, pytrace=False)


def _check_notebook(notebook_path: Path) -> _NotebookResult | str:
    lab, filename = notebook_path.stem, notebook_path.name
    if not notebook_path.is_file():
        return f"{filename} is not in {notebook_path.parent}. Save your work there by that name."
    template = load_outline(lab)
    parts = list_graded_parts(template)
    try:
        repaired = repair_notebook(template, read_cells(notebook_path.read_bytes()))
        selection = select_attempts(template, repaired, partial(_run_checks, notebook_path, parts))
    except NotebookParseError as error:
        return f"{filename} {error}. Save it again from Jupyter, or restore a copy."
    except NotebookLimitError as error:
        return f"{filename} {error}. Remove or shorten the slow cells that you added."
    check_results: dict[str, CheckResult] = {}
    for test_id in selection.best_variant.credits:
        check_results |= selection.get_variant(test_id).result[test_id]
    statuses = {name: check_result.status for name, check_result in check_results.items()}
    test_ids = {cell.grade_id for cell in list_public_tests(template)} & statuses.keys()
    return _NotebookResult(
        check_results,
        summarize_points(include_tests(exclude_draft_checks(parts), test_ids), statuses),
        find_unanswered_parts(parts, repaired.attempted_ids),
    )


def _run_checks(
    notebook_path: Path, parts: list[GradedPart], repaired: RepairedNotebook
) -> NotebookVariant[dict[str, dict[str, CheckResult]]]:
    """Run `repaired` in the notebook's directory. Results are keyed by test ID and exercise."""
    suites = {name: load_suite(name) for part in parts for name in part.checks}
    cells, skipped_keys = repaired.runnable_cells, load_demonstration_keys(notebook_path.stem)
    steps = plan_steps(cells, suites, skipped_keys)
    launch_process = partial(spawn_process, notebook_path.parent, os.environ)
    results = run_steps(steps, launch_process, Limits(), keep_outputs=False)
    tests = [cell for cell in repaired.cells if cell.is_test]
    results_by_test: dict[str, dict[str, CheckResult]] = {cell.grade_id: {} for cell in tests}
    step_results = {
        step.cell_index: result
        for step, result in zip(steps, results, strict=True)
        if not step.suite
    }
    check_results = collect_check_results(steps, results) | run_draft_checks(
        cells, suites, skipped_keys, step_results, launch_process, Limits()
    )
    for (index, name), check_result in check_results.items():
        results_by_test[repaired.cells[index].grade_id][name] = check_result
    for cell in list_public_tests(cells):
        if result := step_results.get(cells.index(cell)):
            results_by_test[cell.grade_id][cell.grade_id] = report_test_result(
                cell.grade_id, result
            )
    credits = {
        test_id: float(all(check_result.status == "passed" for check_result in checks.values()))
        for test_id, checks in results_by_test.items()
    }
    return NotebookVariant(repaired, results_by_test, credits)


def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    """Report unattempted exercises and check errors separately, although both fail the run."""
    for status, letter in ((NOT_ATTEMPTED, "-"), (CHECK_ERROR, "?")):
        if report.when == "call" and ("status", status) in report.user_properties:
            return status, letter, status.upper()
    return None


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Print the status of each exercise and the points of each lab."""
    colours = {"passed": "green", "failed": "red", NOT_ATTEMPTED: "yellow", CHECK_ERROR: "purple"}
    reports = [report for status in colours for report in terminalreporter.stats.get(status, [])]
    terminalreporter.section("exercises")
    for report in sorted(reports, key=lambda report: report.start):
        properties = dict(report.user_properties)
        if "status" in properties:
            line = f"{properties['status']:<14} {properties['exercise']}"
            if properties["cause"]:
                line += f": {properties['cause']}"
            terminalreporter.line(line, **{colours[properties["status"]]: True})
    results = {
        lab: result
        for lab, result in _results_by_lab.items()
        if isinstance(result, _NotebookResult)
    }
    if results:
        terminalreporter.section("points")
    for lab, result in results.items():
        terminalreporter.line(f"{lab}: {result.summary.format_headline()}")
        for label, parts in (
            ("Left to do", result.summary.unfinished_parts),
            ("Written questions not answered", result.unanswered_parts),
        ):
            if parts:
                items = [f"{part.name} ({format_points(part.points)})" for part in parts]
                terminalreporter.line(f"  {label}: {', '.join(items)}", yellow=True)
