"""A course with one small assignment, and a driver that submits, grades and exports it."""

import csv
import json
from dataclasses import dataclass
from functools import cached_property

from nbgrader.apps.api import NbGraderAPI
from nbgrader.apps.dbapp import DbAssignmentAddApp

from autograder.course.directory import open_course
from autograder.gradebook.graded_cells import read_layout
from autograder.gradebook.manual_grades import GradeChange, read_stored_grades, write_grade_changes
from autograder.gradebook.snapshot import read_snapshot
from autograder.gradebook.status import load_lab_summary
from autograder.gradebook.transaction import open_transaction
from autograder.grading.batch import grade_lab
from autograder.lms.export import export_grades
from autograder.release.builder import update_release

LAB = "doubling"
POINTS = {"test_double": 2, "test_quad": 1, "why": 2}
COMMENT_CELLS = {"test_double": "double", "test_quad": "quad", "why": "why"}
CONFIG_SOURCE = """
from pathlib import Path
from autograder.hooks import configure
c = get_config()
configure(c)
c.CourseDirectory.root = str(Path(__file__).resolve().parent)
c.Grading.timezone = "UTC"
c.Grading.jobs = 1
c.LatePolicy.percent_per_day = 10
"""


@dataclass(frozen=True)
class NotebookSources:
    """The source of each cell that a student can edit."""

    helper: str = "def factor():\n    return 2"
    double: str = "def double(x):\n    return factor() * x"
    quad: str = "def quad(x):\n    return 4 * x"
    why: str = "Because it adds."
    scratch: str = "print(1)"


def make_cell(name, source, cell_type="code", **roles):
    new_cell = {"cell_type": cell_type, "id": name, "source": source, "metadata": {}}
    if roles:
        default_roles = dict.fromkeys(("grade", "solution", "locked", "task"), False)
        new_cell["metadata"]["nbgrader"] = (
            default_roles | {"grade_id": name, "schema_version": 3} | roles
        )
    return new_cell | ({"outputs": [], "execution_count": None} if cell_type == "code" else {})


def make_notebook(sources, points=POINTS):
    def make_test_cell(name, source):
        return make_cell(name, source, grade=True, locked=True, points=points[name])

    cells = [
        make_cell("title", "# Doubling", "markdown"),
        make_cell("helper", sources.helper),
        make_cell("scratch", sources.scratch),
        make_cell("double", sources.double, solution=True),
        make_test_cell("test_double", "assert double(3) == 6"),
        make_cell("quad", sources.quad, solution=True),
        make_test_cell("test_quad", "assert quad(3) == 12"),
        make_cell("why", sources.why, "markdown", solution=True, grade=True, points=points["why"]),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    content = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(content).encode()


class CourseDriver:
    """Perform the actions of students and instructors on the course in `root`."""

    def __init__(self, root):
        self.root = root

    def create(self):
        (self.root / "source" / LAB).mkdir(parents=True)
        (self.root / "nbgrader_config.py").write_text(CONFIG_SOURCE)
        self.set_points(POINTS)
        return self

    @cached_property
    def course(self):
        return open_course(self.root)

    def set_points(self, points):
        (self.root / "source" / LAB / f"{LAB}.ipynb").write_bytes(
            make_notebook(NotebookSources(), points)
        )

    def release_lab(self):
        update_release(self.course, LAB)

    def submit_notebook(self, student, sources, time=None, files=()):
        """Submit a notebook. `sources` is a `NotebookSources`, or the file's bytes."""
        directory = self.root / "submitted" / student / LAB
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{LAB}.ipynb").write_bytes(
            sources if isinstance(sources, bytes) else make_notebook(sources)
        )
        if time:
            (directory / "timestamp.txt").write_text(f"{time} UTC")
        for name, text in dict(files).items():
            (directory / name).write_text(text)

    def grade_submissions(self, student="*", force=False):
        return grade_lab(self.course, LAB, student, force)

    def set_grade_columns(self, student, grade_id, **values):
        """Set columns of a grade, or the comment, with nbgrader's plain API."""
        with self.course.open_gradebook() as gradebook:
            if "comment" in values:
                comment = gradebook.find_comment(COMMENT_CELLS[grade_id], LAB, LAB, student)
                comment.manual_comment = values.pop("comment")
            grade = gradebook.find_grade(grade_id, LAB, LAB, student)
            for name, value in values.items():
                setattr(grade, name, value)
            gradebook.db.commit()

    def load_result(self, student, grade_id):
        with self.course.open_gradebook() as gradebook:
            submission = read_snapshot(self.course, gradebook, LAB).submissions[student]
        return submission.results[f"{LAB}/{grade_id}"]

    def write_manual_grade(self, student, grade_id, manual_grade, restored_result=None):
        """Write `manual_grade` as the marking page does."""
        course = self.course
        with (
            course.open_gradebook() as gradebook,
            open_transaction(course, gradebook, LAB, [student]),
        ):
            cells = read_layout(course, gradebook, LAB).cells
            (cell,) = [cell for cell in cells if cell.grade_id == grade_id]
            stored_grade = read_stored_grades(course, gradebook, LAB, cell, [student])[student]
            change = GradeChange(stored_grade, manual_grade, restored_result=restored_result)
            write_grade_changes(course, gradebook, LAB, [change])

    def run_db_assignment_add(self, duedate):
        app = DbAssignmentAddApp(config=self.course.config, duedate=duedate, extra_args=[LAB])
        app.coursedir = self.course.coursedir
        app.start()

    def load_summaries(self):
        with self.course.open_gradebook() as gradebook:
            return {
                summary.student.id: summary
                for summary in load_lab_summary(self.course, gradebook, LAB).students
            }

    def export_grades(self):
        export_grades(self.course, self.root / "grades.csv")
        with (self.root / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["student_id"]: row for row in csv.DictReader(file)}

    @cached_property
    def formgrader(self):
        return NbGraderAPI(self.course.coursedir, config=self.course.config)

    def list_formgrader_labels(self):
        """Return the status label in formgrader's list of submissions, by student id."""

        def get_label(row):
            if not row["autograded"]:
                return "needs autograding"
            return "needs manual grading" if row["needs_manual_grade"] else "graded"

        return {row["student"]: get_label(row) for row in self.formgrader.get_submissions(LAB)}
