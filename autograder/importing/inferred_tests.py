"""Complete the grading of a notebook that had no points, from what its solved cells print."""

import re
from collections.abc import Callable, Sequence

from nbformat import NotebookNode

from autograder.importing.cells import (
    BEGIN_HIDDEN_TESTS,
    get_role,
    indent_code,
    make_cell,
    set_role,
)
from autograder.importing.discovery import (
    VERDICT,
    find_dependent_cells,
    list_marked_functions,
    name_test,
)
from autograder.importing.model import ConvertedNotebook, LabFiles, Notes
from autograder.importing.solved_run import CellRun
from autograder.utils.text import mask_code_blocks
from gdutils.analysis.names import analyse_names
from gdutils.testing import are_lines_equivalent, normalize_output

_MAX_EXPECTED_LINES = 40
_MAX_TEST_SECONDS = 5  # A slower cell trains a model, whose result varies between right answers.
_UNSTABLE_LINE = re.compile(r"(?i)\d\s*(?:[mµn]?s|sec\w*)\b|\b(?:time|took|elapsed)\b| at 0x")
_SHAPE_LINE = re.compile(r"(?:\(\d+, ?\d*(?:, \d+)*\) ?)+|torch\.Size.*")
_HEADING = re.compile(r"(?m)^(#{1,6}) (.*)")
_STATED_POINTS = re.compile(r"(?i)[(\[](\d+(?:\.\d+)?) ?(?:points?|pts?|marks?)\.?[)\]]")


def require_verdicts(cells: Sequence[NotebookNode], runs: Sequence[CellRun]) -> None:
    """Make each test require the verdicts that it printed, since it may not raise on failure."""
    for cell, run in zip(cells, runs, strict=True):
        if get_role(cell) == "test" and not run.error and "gdutils.testing" not in cell.source:
            lines = _list_output_lines(run)
            _require_lines(cell, [line for line in lines if _is_verdict(line)])


def _is_verdict(line: str) -> bool:
    return bool(VERDICT.search(line)) and not re.search(r"\d\.\d", line)


def _list_output_lines(run: CellRun) -> list[str]:
    lines = map(str.strip, normalize_output(run.stdout).split("\n"))
    return [line for line in lines if re.search(r"\w", line) and not _UNSTABLE_LINE.search(line)]


def _require_lines(cell: NotebookNode, lines: Sequence[str]) -> None:
    if not lines or cell.source.lstrip().startswith("%%"):
        return
    arguments = ", ".join(map(repr, lines[:_MAX_EXPECTED_LINES]))
    if len(arguments) > 60:
        arguments = "".join(f"\n    {line!r}," for line in lines[:_MAX_EXPECTED_LINES]) + "\n"
    visible_part, delimiter, body = cell.source.rpartition(f"{BEGIN_HIDDEN_TESTS}\n")
    wrapper = f"with gdutils.testing.expect_lines({arguments}):\n"
    cell.source = visible_part + delimiter + wrapper + indent_code(body.strip("\n"))


def grade_untested_answers(
    notebook: ConvertedNotebook,
    files: LabFiles,
    runs: Sequence[CellRun],
    rerun_notebook: Callable[[], Sequence[CellRun]],
    notes: Notes,
) -> None:
    """Make a test of each cell that prints an untested answer's result, or grade it manually.

    `rerun_notebook` uses another seed, which shows the output that depends on chance.
    """
    cells = notebook.cells
    had_tests = any(get_role(cell) == "test" for cell in cells)
    groups = _group_untested_answers(cells, files)
    candidate_indices = [
        index
        for _, indices in groups
        for index in indices
        if _can_be_test(cells[index], runs[index])
    ]
    second_runs = rerun_notebook() if candidate_indices else []
    test_count, manual_names = 0, []
    for answer, indices in groups:
        has_test = False
        for index in sorted(set(indices).intersection(candidate_indices)):
            lines = _list_output_lines(runs[index])
            if get_role(cells[index]) == "test":  # It also prints another answer's result.
                has_test = True
            elif _are_outputs_equivalent(lines, _list_output_lines(second_runs[index])):
                _require_lines(cells[index], lines)
                set_role(cells[index], "test", name_test(cells[index], cells))
                has_test, test_count = True, test_count + 1
        if answer and not has_test:
            manual_names.append(answer.metadata.nbgrader.grade_id)
            set_role(answer, "manual", manual_names[-1])
        elif not (has_test or had_tests):
            manual_names += sorted(files.answer_modules)
            task = make_cell(
                "markdown", f"*A person marks {', '.join(sorted(files.answer_modules))}.*"
            )
            cells.append(set_role(task, "task", "module_marking", is_added=True))
    if test_count:
        notes.tasks.append(
            "Check that every right answer prints what yours does, in the `expect_lines` cells "
            f"that had no assertion ({test_count} in all)."
        )
    if manual_names:
        notes.tasks.append(
            f"These have no test, and are marked manually: {', '.join(manual_names)}."
        )


def _are_outputs_equivalent(lines: Sequence[str], other_lines: Sequence[str]) -> bool:
    return len(lines) == len(other_lines) and all(map(are_lines_equivalent, lines, other_lines))


def _can_be_test(cell: NotebookNode, run: CellRun) -> bool:
    is_usable = not run.error and run.cpu_seconds < _MAX_TEST_SECONDS and "%%" not in cell.source
    lines = _list_output_lines(run)
    # A wrong answer usually has the right shape.
    has_values = not all(map(_SHAPE_LINE.fullmatch, lines))
    return is_usable and has_values and len(lines) <= _MAX_EXPECTED_LINES


def _group_untested_answers(
    cells: Sequence[NotebookNode], files: LabFiles
) -> list[tuple[NotebookNode | None, list[int]]]:
    """Return each untested answer, with the indices of the cells that use it before the next one.

    None stands for the answer modules.
    """
    starts = [index for index, cell in enumerate(cells) if get_role(cell) == "answer"]
    tests = [cell for cell in cells if get_role(cell) == "test"]
    # A test file's cells are at the end, and do not show what they call.
    has_file_tests = any("run_pytest" in cell.source for cell in tests)
    groups: list[tuple[NotebookNode | None, list[int]]] = []
    for start, end in zip(starts, [*starts[1:], len(cells)], strict=False):
        source = cells[start].source
        names = set(re.findall(r"(?m)^(?:def|class) +(\w+)", source)) or analyse_names(source).binds
        has_own_test = any(get_role(cell) == "test" for cell in cells[start:end])
        if not (has_own_test or has_file_tests or names & _list_test_words(cells[start:])):
            dependents = find_dependent_cells(cells[start:end], LabFiles())
            groups.append((cells[start], _list_indices(dependents, cells)))
    if files.answer_modules and not has_file_tests:
        dependents = find_dependent_cells(cells, files)
        untested_names = {
            name
            for filename in files.answer_modules
            for name in list_marked_functions(files.read_text(filename)) - _list_test_words(tests)
        }
        first_answer_index = starts[0] if starts else len(cells)
        indices = [
            index
            for index in _list_indices(dependents, cells)
            if untested_names.intersection(re.findall(r"(\w+)\(", cells[index].source))
            or (not tests and index < first_answer_index)
        ]
        groups.append((None, indices))
    return groups


def _list_test_words(cells: Sequence[NotebookNode]) -> set[str]:
    sources = (cell.source for cell in cells if get_role(cell) == "test")
    return set(re.findall(r"\w+", "\n".join(sources)))


def _list_indices(subset: Sequence[NotebookNode], cells: Sequence[NotebookNode]) -> list[int]:
    """Return the indices in `cells` of those cells of `subset` that are not tests."""
    cell_ids = {id(cell) for cell in subset if get_role(cell) != "test"}
    return [index for index, cell in enumerate(cells) if id(cell) in cell_ids]


def assign_points(cells: Sequence[NotebookNode], notes: Notes) -> None:
    """Divide the points that a heading states among its section's graded cells, or give each 1."""
    open_sections: list[tuple[int, float, list[NotebookNode]]] = []  # Level, points and cells.
    sections, default_count = [], 0
    for cell in cells:
        text = mask_code_blocks(cell.source) if cell.cell_type == "markdown" else ""
        for hashes, title in _HEADING.findall(text.partition("### BEGIN SOLUTION")[0]):
            open_sections = [section for section in open_sections if section[0] < len(hashes)]
            if stated_points := _STATED_POINTS.search(title):
                open_sections.append((len(hashes), float(stated_points[1]), []))
                sections.append(open_sections[-1])
        if get_role(cell) in ("test", "manual", "task") and not cell.metadata.nbgrader.points:
            is_appended = "run_pytest" in cell.source
            if open_sections and not is_appended:
                open_sections[-1][2].append(cell)
            else:
                cell.metadata.nbgrader.points = 1
                default_count += 1
    for _, points, graded_cells in sections:
        for cell in graded_cells:
            cell.metadata.nbgrader.points = points / len(graded_cells)
    if default_count:
        notes.tasks.append(
            f"Check the points. Each graded cell that had none now has 1 ({default_count} in all)."
        )
