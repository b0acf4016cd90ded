"""Build a course with one small custom assignment, and mark it through the page's API."""

import csv
import io
import json

from autograder.course.directory import open_course
from autograder.gradebook.graded_cells import read_layout
from autograder.gradebook.status import load_lab_summary
from autograder.grading.batch import grade_lab
from autograder.manual_grading.handlers import run_action
from autograder.manual_grading.service import ManualGradingService
from autograder.manual_grading.sheet_import import import_sheets
from autograder.manual_grading.views import compute_handle

LAB = "halving"
RUBRIC_KEY, NO_RUBRIC_KEY, TEST_KEY = (f"{LAB}/{name}" for name in ("why", "plain", "test_half"))
STUB = "YOUR ANSWER HERE"
CORRECT_CODE, WRONG_CODE = "def half(x):\n    return x / 2", "def half(x):\n    return x"
MODEL_ANSWER = (
    "The derivative of a square brings down a two, and the half cancels it, so the slope is tidy."
)
MARKING_GUIDE = """**Marking guide.** Saying that it is a convention earns nothing at all here.

- (1) You name the two.
- (1) You say that it cancels."""
CONFIG_SOURCE = """
from pathlib import Path
from autograder.hooks import configure
c = get_config()
configure(c)
c.CourseDirectory.root = str(Path(__file__).resolve().parent)
c.Grading.jobs = 1
"""
PNG_BASE64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="  # noqa: E501
INJECTION_ANSWER = (
    '=cmd|"calc"!A1 <img src=x onerror="window.ran=1"> <script>window.ran=1</script> $x^2$'
)
ANSWERS = {
    "ada": "It cancels the two.",
    "bob": "it  cancels the TWO .",
    "cyd": "The square gives a two, é.",
    "dee": INJECTION_ANSWER,
    "eve": MODEL_ANSWER,
    "fay": STUB,
}


def make_cell(cell_id, source, cell_type="markdown", **nbgrader_metadata):
    cell = {"cell_type": cell_type, "id": cell_id, "source": source, "metadata": {}}
    if nbgrader_metadata:
        flags = dict.fromkeys(("grade", "solution", "locked", "task"), False)
        cell["metadata"]["nbgrader"] = (
            flags | {"grade_id": cell_id, "schema_version": 3} | nbgrader_metadata
        )
    return cell | ({"outputs": [], "execution_count": None} if cell_type == "code" else {})


def make_lab_cells(answer, code=CORRECT_CODE, second_answer=STUB, points=2):
    return [
        make_cell("title", "# Halving"),
        make_cell("half", code, "code", solution=True),
        make_cell("test_half", "assert half(4) == 2", "code", grade=True, locked=True, points=2),
        make_cell("asked", "Some prose.\n\n### Question\n\nWhy is there a $\\frac12$ in the cost?"),
        make_cell("why", answer, solution=True, grade=True, points=points),
        make_cell("asked-too", "What did you learn?"),
        make_cell("plain", second_answer, solution=True, grade=True, points=3),
    ]


def serialize_notebook(cells):
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    notebook = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook).encode()


class MarkingDriver:
    """Submit, grade and mark work in the course at `root`."""

    def __init__(self, root):
        self.root, self.undo_records = root, {}

    def create_course(self):
        """Create a graded course. Ada's and Bob's code is wrong; only Ada answers question 2."""
        (self.root / "source" / LAB).mkdir(parents=True)
        (self.root / "nbgrader_config.py").write_text(CONFIG_SOURCE)
        self.set_points(2)
        for student, answer in ANSWERS.items():
            code = WRONG_CODE if student in ("ada", "bob") else CORRECT_CODE
            self.submit_notebook(
                student, make_lab_cells(answer, code, "Much." if student == "ada" else STUB)
            )
        self.grade_submissions()
        return self

    @property
    def course(self):
        return open_course(self.root)

    def set_points(self, points):
        source = make_lab_cells(
            f"{MODEL_ANSWER}\n\n{MARKING_GUIDE}", second_answer="Anything.", points=points
        )
        (self.root / "source" / LAB / f"{LAB}.ipynb").write_bytes(serialize_notebook(source))

    def submit_notebook(self, student, cells, files=()):
        directory = self.root / "submitted" / student / LAB
        directory.mkdir(parents=True, exist_ok=True)
        for name, content in {
            f"{LAB}.ipynb": serialize_notebook(cells),
            **dict(files),
        }.items():
            (directory / name).write_bytes(content)

    def grade_submissions(self):
        grade_lab(self.course, LAB)

    def call_action(self, action, **body):
        """Run `action`, and round-trip its response through JSON as the page would receive it."""
        course = self.course
        with course.open_gradebook() as gradebook:
            response = run_action(
                ManualGradingService(course, gradebook, LAB, self.undo_records), action, body
            )
        return json.loads(json.dumps(response))

    def load_groups(self, key=RUBRIC_KEY, students=ANSWERS):
        """Return each answer group's notes, keyed by its space-separated student ids."""
        student_by_handle = {compute_handle(student): student for student in students}
        notes_by_students = {}
        for group in self.call_action("get_question", key=key)["groups"]:
            members = [student_by_handle[member] for member in group["students"]]
            notes_by_students[" ".join(members)] = group["notes"]
        return notes_by_students

    def import_sheets(self, *sheets):
        """Write each of `sheets` (bytes, or a list of rows) to a file, and import the files."""
        paths = [self.root / f"{i}.csv" for i in range(len(sheets))]
        for path, sheet in zip(paths, sheets, strict=True):
            path.write_bytes(sheet if isinstance(sheet, bytes) else format_csv(sheet).encode())
        return import_sheets(self.course, LAB, paths)

    def get_marks(self, *students, key=RUBRIC_KEY):
        marks = self.call_action("get_marks", key=key)["marks"]
        return {compute_handle(student): marks[compute_handle(student)] for student in students}

    def save_mark(
        self,
        *students,
        item_numbers=(),
        adjustment=0,
        comment="",
        key=RUBRIC_KEY,
        expected_marks=None,
    ):
        return self.call_action(
            "save_mark",
            key=key,
            expected_marks=expected_marks or self.get_marks(*students, key=key),
            expected_rubric=self.call_action("get_marks", key=key)["rubric"],
            item_numbers=item_numbers,
            adjustment=adjustment,
            comment=comment,
        )

    def undo_mark(self, response):
        return self.call_action(
            "undo_mark", undo_token=response["undo_token"], expected_marks=response["marks"]
        )

    def find_graded_cell(self, key):
        with self.course.open_gradebook() as gradebook:
            return next(
                graded_cell
                for graded_cell in read_layout(self.course, gradebook, LAB).cells
                if graded_cell.key == key
            )

    def update_item(self, number, key=RUBRIC_KEY, **changes):
        item = self.call_action("get_marks", key=key)["rubric"][number - 1]
        return self.call_action("save_item", key=key, expected_item=item, **item | changes)

    def add_rule(self, key, cause, points):
        body = {"expected_rule": None, "points": points, "comment": ""}
        return self.call_action("save_rule", key=key, cause=cause, **body)

    def set_formgrader_score(self, student, points, grade_id="why"):
        with self.course.open_gradebook() as gradebook:
            grade = gradebook.find_grade(grade_id, LAB, LAB, student)
            grade.manual_score, grade.needs_manual_grade = points, False
            gradebook.db.commit()

    def load_results(self, key=RUBRIC_KEY):
        course = self.course
        with course.open_gradebook() as gradebook:
            summaries = load_lab_summary(course, gradebook, LAB).students
            return {summary.student.id: summary.results[key] for summary in summaries}

    def load_scores(self, key=RUBRIC_KEY):
        """Return the scores that are set, by student, except for Fay's blank answer."""
        scores = {student: result.score for student, result in self.load_results(key).items()}
        return {
            student: score
            for student, score in scores.items()
            if score is not None and student != "fay"
        }


def format_csv(rows, **dialect):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
