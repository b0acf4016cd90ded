"""Convert an assignment and release its notebook, without running it."""

from nbgrader.preprocessors import CheckCellMetadata, ClearHiddenTests

from autograder.authoring.student_notebook import generate_student_notebook
from autograder.importing.cells import normalize_grade_ids, serialize_notebook
from autograder.importing.conversion import add_setup_cell, convert_assignment
from autograder.importing.model import Notes
from autograder.release.notebooks import ClearSolutionsWithStubs
from gdutils.notebook.cells import read_cells
from support.assignments import write_notebook


def convert(path, notes=None):
    return convert_assignment(path, "lab", path.parent / "course", notes or Notes())


def release(notebook):
    add_setup_cell(notebook)
    normalize_grade_ids(notebook.cells)
    steps = [CheckCellMetadata, ClearSolutionsWithStubs, ClearHiddenTests]
    return read_cells(generate_student_notebook(serialize_notebook(notebook.cells), "", steps))


def release_cells(tmp_path, cells):
    return release(convert(write_notebook(tmp_path / "hw" / "hw.ipynb", cells)).notebooks[0])


def list_points(cells):
    return {cell.grade_id: cell.points for cell in cells if cell.is_test or cell.is_manually_graded}


def join_sources(cells):
    return "\n".join(cell.source for cell in cells)
