"""Generate a lab's student notebooks with the course's nbgrader config, and record their cells."""

import re
from collections.abc import Mapping
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgrader.api import Assignment, Gradebook, MissingEntry, Notebook
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import ClearSolutions, IncludeHeaderFooter, InstantiateTests, SaveCells
from nbgrader.preprocessors.instantiatetests import CellExecutionError
from traitlets import import_item

from autograder.authoring.module_stubs import STUB_LINE_PATTERN
from autograder.authoring.student_notebook import generate_student_notebook
from autograder.course.directory import Course
from autograder.gradebook.repository import load_records, save_records
from autograder.gradebook.schema import acquire_write_lock
from autograder.utils.errors import UserError
from gdutils.analysis.names import parse_cell
from gdutils.notebook.cells import Cell, read_cells
from gdutils.notebook.check_cells import iter_check_calls, split_test_source


def read_source_cells(course: Course, lab: str, path: Path) -> list[Cell]:
    """Return the cells of the source notebook at `path`, with the course's header and footer."""
    return read_cells(_run_preprocessors([IncludeHeaderFooter], course, lab, path))


def generate_release_notebook(course: Course, lab: str, path: Path, record: bool = False) -> bytes:
    """Return the student notebook for `path`. With `record`, save its cells to the gradebook."""
    configured = GenerateAssignment(coursedir=course.coursedir, config=course.config).preprocessors
    preprocessors = [
        import_item(preprocessor) if isinstance(preprocessor, str) else preprocessor
        for preprocessor in configured
    ]
    overrides = {
        SaveCells: SaveChangedCells,
        InstantiateTests: InstantiateTestsWithoutChecks,
        ClearSolutions: ClearSolutionsWithStubs,
    }
    preprocessors = [
        overrides.get(preprocessor, preprocessor)
        for preprocessor in preprocessors
        if record or preprocessor is not SaveCells
    ]
    return _run_preprocessors(preprocessors, course, lab, path)


def _run_preprocessors(preprocessors: list[Any], course: Course, lab: str, path: Path) -> bytes:
    nbgrader_resources = {
        "student": ".",
        "assignment": lab,
        "notebook": path.stem,
        "db_url": course.coursedir.db_url,
    }
    resources = {
        "nbgrader": nbgrader_resources,
        "metadata": {"name": path.stem, "path": str(path.parent)},
    }
    with chdir(course.root):  # nbgrader resolves headers and test templates from here.
        return generate_student_notebook(
            path.read_bytes(), str(path), preprocessors, course.config, resources
        )


def list_recorded_notebooks(gradebook: Gradebook, lab: str) -> list[str]:
    """Return the file names of the notebooks of `lab` in `gradebook`."""
    try:
        return [f"{notebook.name}.ipynb" for notebook in gradebook.find_assignment(lab).notebooks]
    except MissingEntry:
        return []


def record_notebooks(course: Course, lab: str, paths: Mapping[str, Path]) -> dict[str, bytes]:
    """Update the gradebook's assignment for `lab`, and return the student notebooks by name."""
    with course.open_gradebook() as gradebook:
        assignment = gradebook.update_or_create_assignment(lab)
        _validate_notebook_changes(assignment, {path.stem for path in paths.values()})
        for name in set(list_recorded_notebooks(gradebook, lab)) - set(paths):
            gradebook.remove_notebook(Path(name).stem, lab)
    return {
        name: generate_release_notebook(course, lab, path, record=True)
        for name, path in paths.items()
    }


def _validate_notebook_changes(assignment: Assignment, names: set[str]) -> None:
    """Raise UserError if a notebook is added, or a graded one removed, after grading has begun."""
    if not any(notebook.submissions for notebook in assignment.notebooks):
        return
    recorded_notebooks = {notebook.name: notebook for notebook in assignment.notebooks}
    for name in sorted(names - set(recorded_notebooks)):
        raise UserError(
            f"{name}.ipynb cannot join {assignment.name}, whose grading has begun. "
            "Move it out of source/, or make it a lab of its own."
        )
    for name in sorted(set(recorded_notebooks) - names):
        if recorded_notebooks[name].grade_cells or recorded_notebooks[name].task_cells:
            raise UserError(f"{assignment.name} has scores for {name}.ipynb. Put it back.")


class ClearSolutionsWithStubs(ClearSolutions):
    """Replace a solution region that has `# STUB: code` lines by that code, not by `code_stub`."""

    def _replace_solution_region(self, cell: Any, language: str) -> bool:
        begin, end = map(re.escape, (self.begin_solution_delimeter, self.end_solution_delimeter))
        region_pattern = rf"(?m)^.*{begin}.*\n(?:(?!.*{begin}).*\n)*?.*{end}.*\n"

        def replace_region(region: re.Match[str]) -> str:
            stubs = STUB_LINE_PATTERN.findall(region[0])
            return (
                "".join(f"{indent}{code}\n" for indent, code in stubs if code)
                if stubs
                else region[0]
            )

        source = cell.source
        if cell.cell_type == "code":
            cell.source = re.sub(region_pattern, replace_region, f"{source}\n").removesuffix("\n")
        has_stubs = cell.source != source
        return super()._replace_solution_region(cell, language) or has_stubs


class InstantiateTestsWithoutChecks(InstantiateTests):
    """Expand AUTOTEST lines while skipping `check` calls, whose cases do not exist yet."""

    def _execute_code_snippet(self, code: str) -> Any:
        tree = parse_cell(code)
        names = tuple(name for _, name, _ in iter_check_calls(tree)) if tree else ()
        try:
            return super()._execute_code_snippet(split_test_source(code, names)[1])
        except CellExecutionError as error:  # It leaves the kernel running, and cannot be printed.
            self.kc.shutdown()
            first_line = code.strip().partition("\n")[0]
            raise RuntimeError(f"the code that starts `{first_line}` raises an error") from error


class SaveChangedCells(SaveCells):
    """Save cells like SaveCells, but allow adding and removing cells after submissions exist."""

    def _create_notebook(self, nb: object) -> None:
        try:
            notebook = self.gradebook.find_notebook(self.notebook_id, self.assignment_id)
        except MissingEntry:
            notebook = None
        if notebook is not None and notebook.submissions:
            self._sync_cells(notebook)
        super()._create_notebook(nb)

    def _sync_cells(self, notebook: Notebook) -> None:
        removed_rows, added_cells = [], []
        for cell_type in ("grade", "solution", "task", "source"):
            new_cells = getattr(self, f"new_{cell_type}_cells")
            old_cells = {cell.name: cell for cell in getattr(notebook, f"{cell_type}_cells")}
            removed_rows += [
                row
                for name in old_cells.keys() - new_cells.keys()
                for row in _list_dependent_rows(old_cells[name], cell_type)
            ]
            added_cells += [
                (cell_type, name, new_cells[name]) for name in new_cells.keys() - old_cells.keys()
            ]
        for row in removed_rows:
            self.gradebook.db.delete(row)
        if added_cells:
            _invalidate_submission_records(self.gradebook, notebook.assignment)
        self.gradebook.db.commit()
        for cell_type, name, fields in added_cells:
            add_cell = getattr(self.gradebook, f"add_{cell_type}_cell")
            add_cell(name, self.notebook_id, self.assignment_id, **fields)


def _list_dependent_rows(cell: Any, cell_type: str) -> list[Any]:
    """Return the rows to delete with `cell`. Raise RuntimeError if any was entered manually."""
    if cell_type == "source":
        return [cell]
    grades, comments = cell.grades, cell.comments
    has_manual_score = any(grade.manual_score is not None or grade.extra_credit for grade in grades)
    if has_manual_score or any(comment.manual_comment for comment in comments):
        raise RuntimeError(f"cell {cell.name} has manual marks or comments, so it has to stay")
    return [*grades, *comments, cell]


def _invalidate_submission_records(gradebook: Gradebook, assignment: Assignment) -> None:
    """Force regrading: a restored cell has lost its scores, though the lab's digest matches."""
    acquire_write_lock(gradebook, assignment.name)
    submission_ids = {submission.student_id: submission.id for submission in assignment.submissions}
    records = load_records(gradebook, assignment.name)
    save_records(
        gradebook,
        {submission_ids[name]: replace(record, lab_digest="") for name, record in records.items()},
    )
