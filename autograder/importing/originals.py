"""Read an assignment's notebooks, recognise their format and convert them to nbgrader cells."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from nbformat import NotebookNode

from autograder.authoring.solution_markers import has_solution
from autograder.importing import nbgrader_notebook
from autograder.importing.cells import get_role, read_notebook, set_role
from autograder.importing.colab import remove_drive_access
from autograder.importing.marked_solutions import (
    clear_prose_solutions,
    convert_marked_cells,
    convert_written_answers,
    has_markers,
    list_region_bodies,
    name_answer,
)
from autograder.importing.model import AmbiguousSolutionError, ConvertedNotebook, Notes
from autograder.importing.otter.converter import convert_master
from autograder.importing.otter.master import is_master, parse_master
from autograder.importing.otter.solutions import convert_solution_markers
from autograder.importing.otter.solved_notebook import (
    has_checks,
    is_solved_notebook,
    parse_solved_notebook,
)
from autograder.importing.student_version import (
    has_marked_solutions,
    mark_differences,
    pair_student_versions,
)
from autograder.utils.errors import UserError

MARKERS_FORMAT_NAME = "START/END CODE markers"
_STUDENT_VERSION_REASON = "is the students' version, with no solutions"
_UNMARKED_REASON = (
    "has no solution markers, so its solutions cannot be told from given code, unless you import "
    "a directory that also has its students' version"
)
CellsPredicate = Callable[[Sequence[NotebookNode]], bool]


def convert_notebooks(
    paths: Mapping[str, Path],
    filenames: Collection[str],
    uses_answer_module: CellsPredicate,
    notes: Notes,
) -> tuple[list[ConvertedNotebook], dict[str, str]]:
    """Return the converted notebooks, and by name why each other one of `paths` is left out.

    `filenames` are those of the other files beside the notebooks.
    """
    originals = {name: read_notebook(path) for name, path in paths.items()}
    student_names = pair_student_versions({name: book.cells for name, book in originals.items()})
    reasons = dict.fromkeys(student_names.values(), _STUDENT_VERSION_REASON)
    notebooks, unmarked_notebooks = [], []
    for name, original in originals.items():
        if name in reasons:
            continue
        path, notebook_notes = paths[name], Notes()
        try:
            if student_name := student_names.get(name):
                path = paths[student_name]
                original = _merge_versions(original, originals[student_name], notebook_notes)
            elif _has_only_checks(original.cells) and not uses_answer_module(original.cells):
                reasons[name] = _UNMARKED_REASON
                continue
            original.cells = remove_drive_access(original.cells, filenames, notebook_notes)
            notebook = _convert_notebook(path, original, uses_answer_module, notebook_notes)
        except AmbiguousSolutionError as error:
            raise AmbiguousSolutionError(f"{name}: {error}") from None
        except UserError as error:
            message = str(error)
            raise UserError(message if str(path) in message else f"{name}: {message}") from None
        if notebook is None:
            reasons[name] = _STUDENT_VERSION_REASON
        elif _has_exercises(notebook.cells) or uses_answer_module(notebook.cells):
            notebooks.append(notebook)
            notes.extend(notebook_notes, f"{name}: " if len(paths) > 1 else "")
        else:
            unmarked_notebooks.append(notebook)
    # nbgrader releases such a notebook as it is. The build still withholds a solved copy.
    if any(notebook.format_name == nbgrader_notebook.FORMAT_NAME for notebook in notebooks):
        for notebook in unmarked_notebooks:
            notebook.has_original_points = True
        return notebooks + unmarked_notebooks, reasons
    return notebooks, reasons | {notebook.name: _UNMARKED_REASON for notebook in unmarked_notebooks}


def _has_exercises(cells: Sequence[NotebookNode]) -> bool:
    return any(get_role(cell) not in ("", "locked") for cell in cells)


def _has_only_checks(cells: Sequence[NotebookNode]) -> bool:
    """Return whether `cells` are Otter's students' version, which may have been solved since."""
    return has_checks(cells) and not has_marked_solutions(cells) and not is_master(cells)


def _merge_versions(solved: NotebookNode, student: NotebookNode, notes: Notes) -> NotebookNode:
    """Return the `student` notebook, with the solutions of `solved` between markers."""
    cells = mark_differences(solved.cells, student.cells, notes)
    for cell in [] if has_checks(cells) else cells:
        if cell.cell_type == "code" and has_marked_solutions([cell]):
            cell.source = convert_solution_markers(cell.source)
            set_role(cell, "answer", name_answer(cell.source))
    notes.changes.append("Its solutions are the lines that differ from the students' version.")
    return NotebookNode(cells=cells, metadata=student.metadata)


def _convert_notebook(
    path: Path, original: NotebookNode, uses_answer_module: CellsPredicate, notes: Notes
) -> ConvertedNotebook | None:
    """Return `original`, which is from `path`, as converted, or None if it is unsolved."""
    cells = original.cells
    if is_master(cells) or is_solved_notebook(cells):
        master = (
            parse_master(cells)
            if is_master(cells)
            else parse_solved_notebook(original, path.parent, notes)
        )
        notebook = convert_master(path, master, notes)
        if not any(
            get_role(cell) in ("answer", "manual") for cell in notebook.cells
        ) and not uses_answer_module(cells):
            raise AmbiguousSolutionError("it has no `# SOLUTION` or `# BEGIN SOLUTION`")
        clear_prose_solutions(notebook.cells, notes)
        return notebook
    is_released_copy = nbgrader_notebook.is_released_copy(cells)
    has_module = uses_answer_module(cells)
    is_marked = has_module or any(
        cell.cell_type == "code" and has_markers(cell.source) for cell in cells
    )
    nbgrader_notebook.upgrade_metadata(cells)
    roles = set(map(get_role, cells))
    has_points = bool(roles & {"test", "manual", "task"})
    has_answers = bool(roles & {"answer", "manual"})
    if is_released_copy and nbgrader_notebook.is_unsolved(cells):
        return None
    convert_marked_cells(cells, is_strict=is_marked and not has_answers)
    bodies = [body for cell in cells for body in list_region_bodies(cell.source)]
    if not has_answers and bodies and not any(map(has_solution, bodies)):
        return None
    if is_released_copy:
        nbgrader_notebook.mark_function_bodies(cells, notes)
    if (bodies or has_module) and not has_points:
        convert_written_answers(cells)
        notes.tasks.append("Read the release: only marked code and labelled answers are removed.")
    clear_prose_solutions(cells, notes)
    format_name = nbgrader_notebook.FORMAT_NAME if has_points else MARKERS_FORMAT_NAME
    return ConvertedNotebook(path.name, format_name, cells, has_original_points=has_points)
