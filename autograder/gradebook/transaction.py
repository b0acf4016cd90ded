"""Write transactions on the gradebook, which keep its derived columns up to date.

The derived columns are the late penalties, the durations of extensions, `needs_manual_grade` and
the flags. Formgrader and scripts read them; the gdlabs reports compute these values themselves.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from nbgrader.api import Grade, Gradebook, SubmittedAssignment, SubmittedNotebook

from autograder.course.directory import Course
from autograder.gradebook.graded_cells import GradedCell, compute_scoring_digest
from autograder.gradebook.migrations import migrate_gradebook
from autograder.gradebook.repository import (
    BulkWriter,
    SubmissionRecord,
    load_records,
    save_extensions,
    save_records,
)
from autograder.gradebook.schema import acquire_write_lock
from autograder.gradebook.snapshot import SubmissionSnapshot, read_snapshot
from autograder.gradebook.status import has_submission_changed


def update_derived_columns(
    course: Course, gradebook: Gradebook, lab: str, students: Collection[str] | None = None
) -> None:
    """Update the columns for `students` (None: all). The caller locks and commits."""
    if students is not None and not students:
        return
    gradebook.db.flush()
    snapshot = read_snapshot(course, gradebook, lab, students)
    writer, records, extensions = BulkWriter(gradebook), {}, {}
    current_digest = compute_scoring_digest(course, gradebook, lab)
    for submission in snapshot.submissions.values():
        record, extension = submission.record, submission.extension
        is_outdated = bool(
            record and (record.is_superseded or record.scoring_digest != current_digest)
        )
        for key, grade in submission.grades.items():
            if result := submission.results.get(key):
                writer.update_row(
                    Grade, grade, needs_manual_grade=is_outdated or not result.is_final
                )
        for name, notebook in submission.notebooks.items():
            writer.update_row(
                SubmittedNotebook, notebook, late_submission_penalty=submission.penalties[name]
            )
        if extension != submission.stored_extension:
            extensions[submission.row.id] = extension
        if extension:
            writer.update_row(SubmittedAssignment, submission.row, extension=extension.duration)
        if record:
            record = _copy_provenances(submission, record, snapshot.layout.cells)
            flags = _update_flags(writer, submission, record, snapshot.layout.cells)
            record = replace(record, flags=flags)
            if record != submission.record:
                records[submission.row.id] = record
    writer.flush()
    save_records(gradebook, records)
    save_extensions(gradebook, extensions)
    gradebook.db.expire_all()


def _copy_provenances(
    submission: SubmissionSnapshot, record: SubmissionRecord, cells: list[GradedCell]
) -> SubmissionRecord:
    """Return `record` with the current maximum points and the provenances of `submission`."""
    results = submission.results
    return replace(
        record,
        max_points={cell.key: cell.points for cell in cells},
        score_provenances={
            key: result.provenance for key, result in results.items() if result.provenance
        },
        comment_provenances={
            cell_key: provenance
            for result in results.values()
            for cell_key, provenance in result.comment_provenances.items()
        },
    )


def _update_flags(
    writer: BulkWriter,
    submission: SubmissionSnapshot,
    record: SubmissionRecord,
    cells: list[GradedCell],
) -> dict[str, bool]:
    """Set a notebook's flag when a reason for it appears, and clear it when none remains.

    A flag that a user set stays set, and one that a user cleared stays cleared.
    """
    results = [(cell.notebook, submission.results[cell.key]) for cell in cells]
    names_to_flag = {
        *record.notebooks_to_review,
        *(name for name, result in results if result.stale_grade),
    }
    if record.attention_reasons and all(result.is_final for _, result in results):
        # Every cell that the grader could not score has a manual score.
        names_to_flag -= {name for name, result in results if result.auto_score is None}
    flags = {}
    for name, notebook in sorted(submission.notebooks.items()):
        if name in names_to_flag:
            flags[name] = record.flags.get(name, not notebook.flagged)
            if name not in record.flags:
                writer.update_row(SubmittedNotebook, notebook, flagged=True)
        elif record.flags.get(name):
            writer.update_row(SubmittedNotebook, notebook, flagged=False)
    return flags


@contextmanager
def open_transaction(
    course: Course, gradebook: Gradebook, lab: str, students: Collection[str] | None = None
) -> Iterator[None]:
    """Hold the write lock for a change to the data of `students` (None: all) in `lab`.

    Derived columns are updated on entry, which records the work and dates that existing manual
    grades and extensions were entered for, and again before the commit. An exception rolls back.
    """
    with _commit_under_lock(course, gradebook, lab):
        update_derived_columns(course, gradebook, lab, students)
        yield
        update_derived_columns(course, gradebook, lab, students)


def refresh_lab(course: Course, gradebook: Gradebook, lab: str) -> None:
    """Update and commit the derived columns of `lab` after a change outside a transaction."""
    with _commit_under_lock(course, gradebook, lab):
        update_derived_columns(course, gradebook, lab)


def record_superseded_submissions(course: Course, gradebook: Gradebook, lab: str) -> None:
    """Record which submissions have changed since grading, so that their scores are not final."""
    records, limits = load_records(gradebook, lab), course.settings.get_limits()
    is_changed = {
        student: has_submission_changed(
            course.get_directory("submitted", lab, student), record, limits
        )
        for student, record in records.items()
    }
    students = [
        name for name, record in records.items() if record.is_superseded != is_changed[name]
    ]
    if not students:
        return
    with open_transaction(course, gradebook, lab, students):
        updated_records = {
            submission.row.id: replace(submission.record, is_superseded=is_changed[student])
            for student, submission in read_snapshot(
                course, gradebook, lab, students
            ).submissions.items()
            if submission.record
        }
        save_records(gradebook, updated_records)


@contextmanager
def _commit_under_lock(course: Course, gradebook: Gradebook, lab: str) -> Iterator[None]:
    migrate_gradebook(course, gradebook)  # It may commit, which would release the lock.
    try:
        acquire_write_lock(gradebook, lab)
        gradebook.db.expire_all()  # Discard what was read before the lock.
        yield
        gradebook.db.commit()
    finally:
        gradebook.db.rollback()
