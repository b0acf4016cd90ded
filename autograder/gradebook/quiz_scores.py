"""Store a lab's quiz scores as the nbgrader assignment `LAB-quiz`.

The assignment has one notebook with one graded cell, and no files.
"""

from collections.abc import Mapping

from nbgrader import api

from autograder.course.directory import Course
from autograder.gradebook.graded_cells import QUIZ_NOTEBOOK, QUIZ_SUFFIX, find_quizzed_lab
from autograder.gradebook.repository import BulkWriter
from autograder.gradebook.transaction import open_transaction
from autograder.utils.errors import UserError

_QUIZ_CELL = "quiz"


def get_quiz_name(lab: str) -> str:
    """Return the name of the assignment that holds the quiz scores of `lab`."""
    return lab + QUIZ_SUFFIX


def validate_quiz_name(course: Course, gradebook: api.Gradebook, lab: str) -> None:
    """Raise UserError if the name of the quiz on `lab` belongs to another assignment."""
    name = get_quiz_name(lab)
    has_notebooks = any(row.name == name and row.notebooks for row in gradebook.assignments)
    if name in course.list_labs() or (has_notebooks and not find_quizzed_lab(gradebook, name)):
        raise UserError(
            f"The quiz scores would be stored as {name}, but the course has an assignment of that "
            "name. Rename that assignment."
        )


def save_quiz_scores(
    course: Course,
    gradebook: api.Gradebook,
    lab: str,
    max_score: float,
    scores: Mapping[str, float],
) -> None:
    """Commit `scores`, keyed by student id. A manual score that overrides one is kept."""
    name = get_quiz_name(lab)
    assignment = gradebook.update_or_create_assignment(name)
    notebook = gradebook.update_or_create_notebook(QUIZ_NOTEBOOK, name)
    cell = gradebook.update_or_create_grade_cell(
        _QUIZ_CELL, QUIZ_NOTEBOOK, name, max_score=float(max_score), cell_type="code"
    )
    with open_transaction(course, gradebook, name, scores):
        writer = BulkWriter(gradebook)
        students = writer.select_rows(api.Student, id=scores)
        submissions = writer.select_rows(
            api.SubmittedAssignment, assignment_id=[assignment.id], student_id=scores
        )
        submission_ids = {}
        for student_id in scores:
            writer.upsert_row(api.Student, students, {"id": student_id})
            key = {"assignment_id": assignment.id, "student_id": student_id}
            submission_ids[student_id] = writer.upsert_row(
                api.SubmittedAssignment, submissions, key
            )
        notebooks = writer.select_rows(
            api.SubmittedNotebook, notebook_id=[notebook.id], assignment_id=submission_ids.values()
        )
        grades = writer.select_rows(
            api.Grade, cell_id=[cell.id], notebook_id=[row.id for row in notebooks.values()]
        )
        for student_id, score in scores.items():
            key = {"notebook_id": notebook.id, "assignment_id": submission_ids[student_id]}
            row_id = writer.upsert_row(api.SubmittedNotebook, notebooks, key)
            key = {"cell_id": cell.id, "notebook_id": row_id}
            writer.upsert_row(api.Grade, grades, key, auto_score=score)
        writer.flush()
