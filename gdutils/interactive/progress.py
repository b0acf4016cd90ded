"""The `progress` function, which prints a lab's current points and its unfinished parts."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gdutils.checking.answer_files import list_answer_filenames
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.loader import load_suite
from gdutils.checking.models import CHECK_ERROR, NOT_ATTEMPTED
from gdutils.interactive import session
from gdutils.interactive.history import CheckHistory, CheckRun, get_history
from gdutils.interactive.reloading import list_files_to_submit
from gdutils.interactive.result_cache import diagnose_answer, get_variable_pass
from gdutils.notebook.cell_statuses import get_cell_status
from gdutils.notebook.cells import Cell, NotebookParseError, read_cells
from gdutils.notebook.check_records import compute_cell_digests
from gdutils.notebook.draft_parts import exclude_draft_checks, include_tests, list_public_tests
from gdutils.notebook.points import (
    GradedPart,
    find_outline_paths,
    find_unanswered_parts,
    format_points,
    list_graded_parts,
    load_outline,
    summarize_points,
)
from gdutils.notebook.repair import repair_notebook

_NOT_RUN, _NOT_CHECKED, _PASSED_EARLIER = "not run", "not checked", "passed earlier"
_STATUS_MESSAGES = {
    "passed": "passed",
    "failed": "not yet: its check says why",
    NOT_ATTEMPTED: "not attempted yet",
    _NOT_RUN: "its cell has not been run",
    _NOT_CHECKED: "changed since its check failed: run a check below the new version",
    _PASSED_EARLIER: "passed with an earlier version, which counts if you keep its cell",
    CHECK_ERROR: "the check itself failed, which costs you nothing: tell your instructor",
}


def progress() -> None:
    """Check every exercise of this lab, and print the points and the unfinished parts."""
    if session.is_unattended():
        return
    variables = sys._getframe(1).f_globals
    lab = _detect_current_lab(variables)
    if not lab:
        print("There is nothing to count yet. Run the cells above, and then this one again.")
        return
    cells = load_outline(lab)
    parts = exclude_draft_checks(list_graded_parts(cells))
    checks = {name: expression for part in parts for name, expression in part.checks.items()}
    notebook_path = _find_notebook_path(variables)
    saved_cells = _read_saved_cells(notebook_path)
    statuses = {
        name: _get_answer_status(name, expression, variables) for name, expression in checks.items()
    }
    if session.get_shell():
        statuses |= _revise_statuses(
            get_history(session.get_shell()), checks, statuses, saved_cells
        )
    test_statuses = _get_test_statuses(cells)
    parts, statuses = include_tests(parts, test_statuses), statuses | test_statuses
    earlier_passes = {name: "passed" for name in statuses if statuses[name] == _PASSED_EARLIER}
    summary = summarize_points(parts, statuses | earlier_passes)
    unanswered_parts = _find_unanswered_questions(saved_cells, cells, parts)

    print(summary.format_headline(), end="\n\n")
    name_width = max((len(part.name) for part in parts), default=0)
    for part in parts:
        symbol, message = _format_part_status(part, statuses, unanswered_parts)
        print(f"{symbol} {part.name:<{name_width}}  {format_points(part.points):<9} {message}")
    if unfinished_names := [
        part.name for part in summary.unfinished_parts + (unanswered_parts or [])
    ]:
        print(f"\nLeft to do: {', '.join(dict.fromkeys(unfinished_names))}.")
    elif summary.other_test_parts and not checks:
        print("\nWhen every test cell passes, save the notebook, and hand it in.")
    elif summary.check_error_parts:
        print("\nEvery check that works passes. Save the notebook, and hand it in.")
    elif summary.manual_parts and unanswered_parts is None:
        print("\nEvery check passes. Look over your written answers, save, and hand the lab in.")
    else:
        print("\nEvery check passes. Save the notebook, and hand it in.")
    if filenames := list_files_to_submit():
        print(f"Hand in {', '.join(filenames)} too: your answers are there.")
    if notebook_path and unanswered_parts:
        print(
            f"Written answers are read from {notebook_path.name} as last saved, so save it first."
        )


def _get_test_statuses(cells: Sequence[Cell]) -> dict[str, str]:
    """Return the status of each public imported test's last run, by grade ID."""
    return {
        cell.grade_id: get_cell_status(cell.source) or _NOT_RUN for cell in list_public_tests(cells)
    }


def _format_part_status(
    part: GradedPart, statuses: dict[str, str], unanswered_parts: list[GradedPart] | None
) -> tuple[str, str]:
    if part.is_manually_graded:
        if unanswered_parts is None or not part.is_answer:
            return "?", "marked by a person: make sure that you have answered it"
        return (
            ("○", "not answered yet")
            if part in unanswered_parts
            else ("✓", "answered, to be marked")
        )
    failure_statuses = [statuses[name] for name in part.checks if statuses[name] != "passed"]
    if failure_statuses:
        status = min(
            failure_statuses, key=lambda status: (status == _PASSED_EARLIER, status == CHECK_ERROR)
        )
        if status != _PASSED_EARLIER or part.has_only_checks:
            symbols = {"failed": "✗", CHECK_ERROR: "?", _PASSED_EARLIER: "✓"}
            return symbols.get(status, "○"), _STATUS_MESSAGES[status]
    if part.is_concealed:
        return "✓", "answered: whether it is right is shown after grading"
    if not part.has_only_checks:
        return "?", "not counted here: run its test cell"
    return "✓", _STATUS_MESSAGES["passed"]


def _detect_current_lab(variables: dict[str, Any]) -> str:
    """Return the lab that best matches the executed cells, or "" on a tie.

    The file name is not used, since a notebook may have been renamed.
    """
    labs = list(find_outline_paths())
    if len(labs) == 1:
        return labs[0]
    executed_sources = {str(source).strip() for source in variables.get("_ih", [])}
    match_counts = {}
    for lab in labs:
        cells = load_outline(lab)
        defined_count = sum(
            name in variables for part in list_graded_parts(cells) for name in part.checks
        )
        executed_count = sum(
            cell.cell_type == "code" and cell.source.strip() in executed_sources for cell in cells
        )
        match_counts[lab] = defined_count + executed_count
    best_labs = [lab for lab in labs if match_counts[lab] == max(match_counts.values())]
    return best_labs[0] if len(best_labs) == 1 else ""


def _get_answer_status(name: str, expression: str, variables: dict[str, Any]) -> str:
    if get_variable_pass(name):
        return "passed"
    try:
        answer = eval(expression, variables)
    except NameError:  # The stub of a variable does not define it.
        return NOT_ATTEMPTED if get_exercise_type(load_suite(name)).reads_cells else _NOT_RUN
    except Exception:
        return "failed"
    return diagnose_answer(load_suite(name), answer, variables).status


def _revise_statuses(
    history: CheckHistory,
    checks: Mapping[str, str],
    statuses: Mapping[str, str],
    saved_cells: Sequence[Cell],
) -> dict[str, str]:
    """Return the statuses that differ for the grader, which counts any passing checked attempt.

    `statuses` are those of the current definitions, and `checks` maps exercise names to
    expressions.
    """
    saved_digests = compute_cell_digests(saved_cells)
    current_runs = {name: history.describe_answer(name, checks[name], False) for name in checks}

    def is_in_notebook(run: CheckRun) -> bool:
        # A saved file without the current code is too old to show that a cell was deleted.
        is_saved = (
            bool(saved_digests) and current_runs[run.record.exercise].digests <= saved_digests
        )
        if (
            list_answer_filenames()
            and run.record.modules != current_runs[run.record.exercise].record.modules
        ):
            return False  # Only the last version of a module is graded.
        return not history.is_edited(run) and (not is_saved or run.digests <= saved_digests)

    runs = [run for run in history.runs if checks.get(run.record.exercise) == run.expression]
    runs = [run for run in runs if run.digests and is_in_notebook(run)]
    passing_runs = {run.record.exercise: run for run in runs if run.record.passed}
    revised_statuses: dict[str, str] = {}
    earlier_values: dict[str, Any] = {}
    for name, run in passing_runs.items():
        if statuses[name] != "passed" and run.digests != current_runs[name].digests:
            revised_statuses[name] = _PASSED_EARLIER
            earlier_values |= run.values
    if revised_statuses:  # Recheck failing exercises against the earlier attempts that count.
        variables = history.shell.user_ns
        current_values = {name: variables[name] for name in earlier_values if name in variables}
        for name in checks:
            if statuses[name] == "failed" and name not in revised_statuses:
                variables.update(earlier_values)
                try:
                    revised_statuses[name] = _get_answer_status(name, checks[name], variables)
                finally:
                    variables.update(current_values)
    checked_digests = set().union(*(run.digests for run in passing_runs.values()))
    for name, run in {run.record.exercise: run for run in runs}.items():
        if (
            statuses[name] == "passed"
            and current_runs[name].digests - run.digests - checked_digests
        ):
            revised_statuses[name] = "passed" if name in passing_runs else _NOT_CHECKED
    return revised_statuses


def _find_notebook_path(variables: dict[str, Any]) -> Path | None:
    """Return the notebook's path, if known. A kernel can read Markdown cells only from the file."""
    name = variables.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    if sys.platform == "emscripten":
        filenames = [path.name for path in Path().glob("*.ipynb")]
        name = filenames[0] if len(filenames) == 1 else None
    return Path(name) if name else None


def _read_saved_cells(path: Path | None) -> list[Cell]:
    with suppress(OSError, NotebookParseError):
        return read_cells(path.read_bytes()) if path else []
    return []


def _find_unanswered_questions(
    saved_cells: Sequence[Cell], template: Sequence[Cell], parts: Sequence[GradedPart]
) -> list[GradedPart] | None:
    """Return the unanswered written questions, or None if `saved_cells` are from another lab."""
    notebook = repair_notebook(template, saved_cells)
    return find_unanswered_parts(parts, notebook.attempted_ids) if notebook.matched_ids else None
