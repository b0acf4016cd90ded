"""Read a lab's graded cells from the gradebook, in the order of its notebooks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from nbgrader.api import Assignment, BaseCell, Gradebook, GradeCell, Notebook, SourceCell, TaskCell
from sqlalchemy import func, select

from autograder.course.directory import Course, resolve_lab_name
from autograder.course.release_record import get_grading_version
from autograder.utils.errors import UserError
from autograder.worker.job import compute_digest, get_cell_title
from gdutils.notebook.cells import Cell, NotebookParseError, read_cells
from gdutils.notebook.check_cells import find_answer_test

QUIZ_SUFFIX = "-quiz"  # Follows a lab's name in the name of the assignment with its quiz scores.
QUIZ_NOTEBOOK = "gdlabs-quiz"  # The only notebook of that assignment.
_CATEGORY_BY_CELL_TYPE = {"code": "code", "markdown": "written", None: "task"}


@dataclass(frozen=True)
class GradedCell:
    """One graded cell of the lab."""

    key: str  # notebook/grade_id
    title: str  # Unique within the lab.
    points: float
    is_manually_graded: bool
    # The keys of the cells that hold its comments. For a test they are the answers that it tests.
    comment_keys: tuple[str, ...] = ()
    exercise: str = ""  # Shared by all the cells that check one exercise.
    category: str = "code"  # The formgrader subtotal that includes it: code, written or task.

    @property
    def notebook(self) -> str:
        """The name of the cell's notebook, without its extension."""
        return self.key.partition("/")[0]

    @property
    def grade_id(self) -> str:
        """The cell's nbgrader id within its notebook."""
        return self.key.partition("/")[2]


@dataclass(frozen=True)
class LabLayout:
    """A lab's graded cells, and the gradebook's ids for its cells and notebooks."""

    cells: list[GradedCell]
    grade_cell_ids: dict[str, str]  # The id that a cell's grade rows refer to, by cell key.
    comment_cell_ids: dict[str, str]  # The id that a cell's comment rows refer to, by cell key.
    notebook_names: dict[str, str]  # By notebook id.


def find_lab(gradebook: Gradebook, lab: str) -> Assignment:
    """Return nbgrader's row for `lab`, reloaded. Raise UserError if there is none."""
    assignment = gradebook.db.query(Assignment).filter_by(name=lab).populate_existing().first()
    if assignment is None:
        raise UserError(f"The gradebook has no {lab} yet. Run `gdlabs build {lab}`.")
    return assignment


def find_quizzed_lab(gradebook: Gradebook, name: str) -> str:
    """Return the lab whose quiz scores the assignment `name` holds, or "" for any other."""
    if not name.endswith(QUIZ_SUFFIX):
        return ""
    query = select(Notebook.name).join(Assignment).where(Assignment.name == name)
    is_quiz = QUIZ_NOTEBOOK in gradebook.db.scalars(query).all()
    return name.removesuffix(QUIZ_SUFFIX) if is_quiz else ""


def list_reported_labs(course: Course, gradebook: Gradebook) -> list[str]:
    """Return the gradebook's labs that are in source/ or have submissions, by due date and name."""
    source_labs = course.list_labs()
    due_dates = {lab.name: lab.duedate or datetime.max for lab in gradebook.assignments}

    def get_sort_key(lab: Assignment) -> tuple[datetime, str]:
        quizzed_lab = find_quizzed_lab(gradebook, lab.name)  # A quiz follows its lab.
        return due_dates.get(quizzed_lab, due_dates[lab.name]), lab.name

    assignments = sorted(gradebook.assignments, key=get_sort_key)
    return [
        lab.name
        for lab in assignments
        if lab.name in source_labs or lab.num_submissions or course.list_submitters(lab.name)
    ]


def find_reported_lab(course: Course, name: str) -> str:
    """Return the lab that `name` refers to, which may have been moved out of source/."""
    with course.open_gradebook() as gradebook:
        labs = {*course.list_labs(), *list_reported_labs(course, gradebook)}
    return resolve_lab_name(name, sorted(labs), "This course")


def compute_scoring_digest(course: Course, gradebook: Gradebook, lab: str) -> str:
    """Return a digest of everything that determines the scores of `lab`, as last released.

    A cell's checksum covers its source, hidden tests and points. The grading version covers the
    solutions, specs and data files.
    """
    cells, tasks = (
        gradebook.db.execute(
            select(Notebook.name, model.name, column)
            .select_from(model)
            .join(Notebook, Notebook.id == model.notebook_id)
            .join(Assignment)
            .where(Assignment.name == lab)
            .order_by(Notebook.name)
        )
        for model, column in ((SourceCell, SourceCell.checksum), (TaskCell, TaskCell.max_score))
    )
    return get_grading_version(course, lab) + compute_digest(
        {f"{notebook}/{name}": str(checksum).encode() for notebook, name, checksum in cells}
        | {name: str(points).encode() for _, name, points in tasks}
    )


def read_layout(course: Course, gradebook: Gradebook, lab: str) -> LabLayout:
    """Return the graded cells of `lab`, with the ids of their rows in the gradebook."""
    base_table = BaseCell.__table__
    grade_table, task_table = GradeCell.__table__, TaskCell.__table__
    notebook_query = (
        select(Notebook.id, Notebook.name).join(Assignment).where(Assignment.name == lab)
    )
    notebook_names = dict(gradebook.db.execute(notebook_query).all())
    query = (
        select(
            base_table.c.id,
            base_table.c.name,
            Notebook.name.label("notebook"),
            func.coalesce(grade_table.c.max_score, task_table.c.max_score).label("points"),
            grade_table.c.id.label("grade"),
            grade_table.c.cell_type,
        )
        .select_from(base_table.outerjoin(grade_table).outerjoin(task_table))
        .join(Notebook, Notebook.id == base_table.c.notebook_id)
        .where(Notebook.id.in_(notebook_names.keys()))
    )
    points_by_notebook: dict[str, dict[str, float]] = defaultdict(dict)
    grade_cell_ids, comment_cell_ids, categories = {}, {}, {}
    for row in gradebook.db.execute(query):
        key, notebook_points = f"{row.notebook}/{row.name}", points_by_notebook[row.notebook]
        if row.points is not None:
            grade_cell_ids[key], notebook_points[row.name] = row.id, row.points
            categories[key] = _CATEGORY_BY_CELL_TYPE[row.cell_type]
        if row.grade is None:  # A solution cell or a task.
            comment_cell_ids[key] = row.id
    cells = []
    for notebook in sorted(points_by_notebook):
        sources, answer_ids = _index_notebook(_read_notebook_content(course, lab, notebook))
        cell_indices = {name: i for i, name in enumerate(sources)}
        notebook_points = points_by_notebook[notebook]
        for name in sorted(notebook_points, key=lambda name: (cell_indices.get(name, 0), name)):
            key = f"{notebook}/{name}"
            title = get_cell_title(name, sources.get(name, "")) if len(notebook_names) == 1 else key
            keys = [f"{notebook}/{grade_id}" for grade_id in [*answer_ids.get(name, []), name]]
            comment_keys = tuple(filter(comment_cell_ids.__contains__, keys)) or (key,)
            max_points, is_manual = notebook_points[name], key in comment_cell_ids
            cells.append(
                GradedCell(key, title, max_points, is_manual, comment_keys, title, categories[key])
            )
    return LabLayout(
        _add_part_numbers(cells), grade_cell_ids, grade_cell_ids | comment_cell_ids, notebook_names
    )


def _add_part_numbers(cells: list[GradedCell]) -> list[GradedCell]:
    """Add a part number to the title of each cell whose exercise has several graded cells."""
    numbered_cells = []
    for cell in cells:
        parts = [other for other in cells if other.exercise == cell.exercise]
        suffix = f" (part {parts.index(cell) + 1})" if len(parts) > 1 else ""
        numbered_cells.append(replace(cell, title=cell.title + suffix))
    return numbered_cells


def _read_notebook_content(course: Course, lab: str, notebook: str) -> bytes:
    """Return the notebook from release/ or source/, or a graded copy if the lab is in neither."""

    def iterate_directories() -> Iterator[Path]:
        yield from (course.get_directory(step, lab) for step in ("release", "source"))
        for student in course.list_students("autograded", lab):
            yield course.get_directory("autograded", lab, student)

    paths = (directory / f"{notebook}.ipynb" for directory in iterate_directories())
    return next((path.read_bytes() for path in paths if path.is_file()), b"")


@lru_cache(maxsize=16)
def _index_notebook(content: bytes) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Return, by grade_id, each cell's source and the ungraded answers whose comments it shows."""
    try:
        cells = read_cells(content)
    except NotebookParseError:
        cells = []
    answer_ids = defaultdict(list)
    for i, cell in enumerate(cells):
        is_ungraded_answer = cell.is_answer and not cell.is_manually_graded
        if is_ungraded_answer and (owner := _find_comment_owner(cells, i)):
            answer_ids[owner.grade_id].append(cell.grade_id)
    return {cell.grade_id: cell.source for cell in cells}, answer_ids


def _find_comment_owner(cells: list[Cell], index: int) -> Cell | None:
    """Return the first later test that uses the answer at `index`, or the nearest graded cell."""
    graded_cells = [
        cell for cell in cells[index:] + cells[index::-1] if cell.is_test or cell.is_manually_graded
    ]
    return find_answer_test(cells, index) or next(iter(graded_cells), None)
