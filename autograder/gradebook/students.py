"""Add, delete and merge nbgrader's student rows. Changes are pending until `commit_students`."""

from nbgrader.api import Gradebook, Student, SubmittedAssignment


def add_student(gradebook: Gradebook, student: Student) -> None:
    """Add `student` to the session. Has no effect if it is already there."""
    gradebook.db.add(student)


def delete_student(gradebook: Gradebook, student: Student) -> None:
    """Delete `student`, who need not have been stored yet."""
    gradebook.db.add(student)
    gradebook.db.flush()
    gradebook.db.delete(student)


def commit_students(gradebook: Gradebook) -> None:
    """Commit the pending changes to students and their submissions."""
    gradebook.db.commit()


def find_submission(student: Student, lab: str) -> SubmittedAssignment | None:
    """Return the submission row of `student` for `lab`, or None."""
    return next((row for row in student.submissions if row.assignment.name == lab), None)


def reassign_submission(
    gradebook: Gradebook, row: SubmittedAssignment, student: Student, overwrite: bool
) -> None:
    """Assign the submission `row` to `student`.

    If `student` has a row for that lab, `overwrite` selects `row` as the one to keep. The other
    must hold only an extension, which is copied.
    """
    if existing_row := find_submission(student, row.assignment.name):
        row, duplicate_row = (row, existing_row) if overwrite else (existing_row, row)
        row.extension = duplicate_row.extension or row.extension
        duplicate_row.student.submissions.remove(duplicate_row)
        gradebook.db.delete(duplicate_row)
        gradebook.db.flush()
    row.student = student
