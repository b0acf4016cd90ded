"""Detect a gradebook that was copied from an earlier term without the students' work.

Its scores and due dates would be mistaken for the current term's. A course that was moved or
restored completely still has the graded files, and one such submission is sufficient evidence.
"""

from pathlib import Path

from nbgrader.api import Assignment, Gradebook, Notebook, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import select

from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.gradebook.graded_cells import QUIZ_NOTEBOOK
from autograder.gradebook.repository import load_records
from autograder.utils.errors import UserError
from autograder.utils.files import read_mapping, write_mapping
from autograder.worker.job import read_submission_directory

# For each course path, the ids of the submissions whose files were removed on purpose. The path
# is the key so that a copy of the course does not inherit the confirmation.
_ARCHIVED_PATH = Path(STATE_DIRECTORY, "archived.json")
# A submission without notebooks only holds an extension, and one for a quiz has no files.
_LAB_NOTEBOOKS = (
    select(SubmittedNotebook.assignment_id)
    .join(Notebook, Notebook.id == SubmittedNotebook.notebook_id)
    .where(Notebook.name != QUIZ_NOTEBOOK)
)
_GRADED_SUBMISSIONS = (
    select(SubmittedAssignment.id, Assignment.name, SubmittedAssignment.student_id)
    .join(Assignment, Assignment.id == SubmittedAssignment.assignment_id)
    .where(SubmittedAssignment.id.in_(_LAB_NOTEBOOKS))
)


def validate_current_term(course: Course, gradebook: Gradebook) -> None:
    """Raise UserError if the gradebook has graded submissions, and the course has none of them."""
    missing_ids = set()
    with gradebook.db.execute(_GRADED_SUBMISSIONS) as rows:
        for submission_id, lab, student_id in rows:
            if _has_graded_files(course, gradebook, lab, student_id):
                return
            missing_ids.add(submission_id)
    if missing_ids and not missing_ids <= _load_archived_ids(course):
        raise UserError(
            "The gradebook has scores, but none of that work is in submitted/ or autograded/. "
            "This looks like a copy of an earlier term, so its scores and due dates are not used.\n"
            f'For a new term, run `gdlabs init NEW_DIRECTORY --from "{course.root}"`.\n'
            "If it is the same term, put those directories back, or run "
            "`gdlabs init . --same-term`."
        )


def confirm_current_term(course: Course, gradebook: Gradebook) -> None:
    """Record that the submissions graded so far are this term's, with or without their files."""
    submission_ids = sorted(gradebook.db.scalars(_GRADED_SUBMISSIONS))
    write_mapping(course.root / _ARCHIVED_PATH, {str(course.root.resolve()): submission_ids})


def _load_archived_ids(course: Course) -> set[str]:
    ids_by_path = read_mapping(course.root / _ARCHIVED_PATH, "Run `gdlabs init . --same-term`")
    return set(ids_by_path.get(str(course.root.resolve()), []))


def _has_graded_files(course: Course, gradebook: Gradebook, lab: str, student_id: str) -> bool:
    if course.get_directory("autograded", lab, student_id).is_dir():
        return True
    submitted_directory = course.get_directory("submitted", lab, student_id)
    if not submitted_directory.is_dir():
        return False
    record = load_records(gradebook, lab, [student_id]).get(student_id)
    if record is None:  # Stock nbgrader graded it, and kept no digest.
        return True
    # A repeating student's new submission is in the same directory, and must not count.
    submission = read_submission_directory(submitted_directory, course.settings.get_limits())
    return record.submission_digest == submission.compute_digest()
