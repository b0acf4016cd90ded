"""Compare a converted notebook with a run of its solutions, and list what does not hold."""

import re
from collections.abc import Sequence

from nbformat import NotebookNode

from autograder.importing.cells import describe_cell, get_role
from autograder.importing.marked_solutions import has_empty_region
from autograder.importing.model import AmbiguousSolutionError, Notes
from autograder.importing.solved_run import UNKNOWN_OUTPUT_ARGUMENT, CellRun
from gdutils.notebook.draft_parts import PUBLIC_TEST_KEY
from gdutils.notebook.repair.original_notebook import IMPORTED_KEY

_DECORATOR = re.compile(r"(?m)^@gdutils\.testing\.run_test\(.*")
_MAX_LISTED_ERRORS = 8


def fill_unknown_outputs(
    cells: Sequence[NotebookNode], runs: Sequence[CellRun], notes: Notes
) -> None:
    """Give each Otter test that has no saved output the output that it had in `runs`."""
    for cell, run in zip(cells, runs, strict=True):
        if UNKNOWN_OUTPUT_ARGUMENT not in cell.source:
            continue
        outputs, lines = iter(run.test_outputs), cell.source.split("\n")
        for index, line in enumerate(lines):
            if _DECORATOR.match(line):
                output = next(outputs, "True" if "    return " in cell.source else "")
                if output == "False" and UNKNOWN_OUTPUT_ARGUMENT in line:
                    notes.tasks.append(
                        f"Check {describe_cell(cell)}: it had no saved output, and now expects "
                        "False, which is what your solution gives."
                    )
                lines[index] = line.replace(UNKNOWN_OUTPUT_ARGUMENT, f"expected_output={output!r}")
        cell.source = "\n".join(lines)


def discard_test_values(
    cells: Sequence[NotebookNode], runs: Sequence[CellRun], has_partial_credit: bool
) -> None:
    """End each test with `pass` if the grader would wrongly take its last value for a score."""
    for cell, run in zip(cells, runs, strict=True):
        if get_role(cell) != "test" or run.value is None or run.value is True:
            continue
        is_number = type(run.value) in (int, float)
        if not (
            has_partial_credit and is_number and 0 <= run.value <= cell.metadata.nbgrader.points
        ):
            cell.source = f"{cell.source.rstrip()}\npass  # The value above is not a score."


def mark_public_tests(cells: Sequence[NotebookNode], runs: Sequence[CellRun]) -> None:
    """Mark each test whose points `progress` and pytest can count, as it is wholly visible."""
    for cell, run in zip(cells, runs, strict=True):
        has_hidden_part = re.search("HIDDEN TESTS|AUTOTEST", cell.source)
        if get_role(cell) == "test" and not has_hidden_part and not has_score(cell, run):
            cell.metadata.gdlabs[IMPORTED_KEY][PUBLIC_TEST_KEY] = True


def has_score(cell: NotebookNode, run: CellRun) -> bool:
    """Return whether the test `cell` ends in a number that is its score."""
    return type(run.value) in (int, float) and not cell.source.endswith("not a score.")


def require_solved_regions(cells: Sequence[NotebookNode], runs: Sequence[CellRun]) -> None:
    """Raise AmbiguousSolutionError if an answer passes its tests with nothing in a region."""
    answer, has_passed = None, False
    for cell, run in [*zip(cells, runs, strict=True), (None, CellRun())]:
        if cell is None or get_role(cell) == "answer":
            if answer and has_passed and has_empty_region(answer.source):
                raise AmbiguousSolutionError(
                    f"{describe_cell(answer)} passes its test with no code between two markers"
                )
            answer, has_passed = cell, False
        elif get_role(cell) == "test":
            has_passed |= not run.error


def report_errors(
    cells: Sequence[NotebookNode], runs: Sequence[CellRun], cell_seconds: float, notes: Notes
) -> None:
    """List the cells that raise or are too slow. Tag the given ones, so that a build goes on."""
    messages, has_import_error = [], False
    for cell, run in zip(cells, runs, strict=True):
        tags, outputs = cell.metadata.get("tags", []), cell.get("outputs", [])
        is_given = get_role(cell) in ("", "locked")
        is_expected = "raises-exception" in tags or any("ename" in output for output in outputs)
        if run.error and is_given:
            cell.metadata["tags"] = sorted({*tags, "raises-exception"})
        has_import_error |= run.error.startswith(("ModuleNotFoundError", "ImportError"))
        if has_import_error and run.error.startswith("NameError"):
            continue  # The failed import is the cause, and has its own message.
        if run.error and not (is_given and is_expected):
            error = " ".join(run.error.split())[:200].rstrip(".")
            messages.append(f"With your solutions, {describe_cell(cell)} raises {error}.")
        elif run.cpu_seconds > cell_seconds / 2:
            messages.append(
                f"Raise c.Execute.timeout: {describe_cell(cell)} takes {run.cpu_seconds:.0f} "
                f"of the {cell_seconds:g} seconds that a cell may."
            )
    notes.tasks += messages[:_MAX_LISTED_ERRORS]
    if len(messages) > _MAX_LISTED_ERRORS:
        notes.tasks.append(f"So do {len(messages) - _MAX_LISTED_ERRORS} more cells.")
