"""Read all the gradebook's data on a lab's submissions in a few queries."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from nbgrader.api import Comment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import select

from autograder.course.directory import Course
from autograder.gradebook.cell_results import CellResult, build_cell_result
from autograder.gradebook.graded_cells import GradedCell, LabLayout, find_lab, read_layout
from autograder.gradebook.late_policy import (
    compute_penalty,
    compute_seconds_late,
    load_late_policy,
    resolve_extension,
)
from autograder.gradebook.migrations import migrate_gradebook
from autograder.gradebook.repository import (
    DeadlineExtension,
    SubmissionRecord,
    build_submission_filter,
    load_credit_rules,
    load_extensions,
    load_records,
)
from autograder.gradebook.term_check import validate_current_term


@dataclass(frozen=True)
class SubmissionSnapshot:
    """One student's submission as last graded, which autograded/ and formgrader show."""

    row: Any  # nbgrader's row for the submission.
    notebooks: dict[str, Any]  # nbgrader's rows, by notebook name.
    grades: dict[str, Any]  # nbgrader's rows, by cell key.
    record: SubmissionRecord | None
    results: dict[str, CellResult]  # By cell key.
    extension: DeadlineExtension | None  # Computed for the current due date.
    stored_extension: DeadlineExtension | None
    seconds_late: float | None
    penalties: dict[str, float | None]  # By notebook.

    def is_superseded_by_auto_score(self, cell: GradedCell) -> bool:
        """Return whether the code changed after manual grading, and now gets a higher score."""
        result = self.results[cell.key]
        if cell.is_manually_graded or not (
            result.stale_grade and result.auto_score and self.record
        ):
            return False
        provenances = (
            [result.provenance] if result.provenance else result.comment_provenances.values()
        )
        if all(provenance.work_digest == self.record.work_digest for provenance in provenances):
            return False  # Only the maximum points have changed.
        previous_score = result.stale_grade.previous_grade.score or 0.0
        return result.auto_score * result.stale_grade.max_points > previous_score * cell.points


@dataclass(frozen=True)
class GradebookSnapshot:
    """The gradebook's data on one lab."""

    duedate: datetime | None
    layout: LabLayout
    submissions: dict[str, SubmissionSnapshot]  # By student id.


def read_snapshot(
    course: Course, gradebook: Gradebook, lab: str, students: Collection[str] | None = None
) -> GradebookSnapshot:
    """Return the snapshot of `lab` for `students` (None: all), after any pending migration."""
    validate_current_term(course, gradebook)
    migrate_gradebook(course, gradebook)
    duedate, layout = find_lab(gradebook, lab).duedate, read_layout(course, gradebook, lab)
    records = load_records(gradebook, lab, students)
    extensions = load_extensions(gradebook, lab, students)
    conditions, policy = build_submission_filter(lab, students), load_late_policy(course.config)
    notebooks, grades, comments = _select_student_rows(gradebook, layout, conditions)
    submissions, rules = {}, load_credit_rules(gradebook, lab)
    for row in gradebook.db.execute(select(SubmittedAssignment.__table__).where(*conditions)):
        student = row.student_id
        record, stored_extension = records.get(student), extensions.get(student)
        results, totals = {}, dict.fromkeys(notebooks[student], 0.0)
        for cell in layout.cells:
            result = build_cell_result(
                cell, grades[student].get(cell.key), comments[student], record, rules
            )
            results[cell.key] = result
            if score := result.score:
                totals[cell.notebook] += score
        extension = resolve_extension(duedate, row.extension, stored_extension)
        duration = extension.duration if extension else row.extension
        late_seconds = compute_seconds_late(row.timestamp, duedate, duration)
        penalties = {
            notebook: compute_penalty(policy, student, totals[notebook], late_seconds)
            for notebook in totals
        }
        submissions[student] = SubmissionSnapshot(
            row,
            notebooks[student],
            grades[student],
            record,
            results,
            extension,
            stored_extension,
            late_seconds,
            penalties,
        )
    return GradebookSnapshot(duedate, layout, submissions)


def _select_student_rows(
    gradebook: Gradebook, layout: LabLayout, conditions: list[Any]
) -> tuple[Any, Any, Any]:
    """Return, per student, notebook rows by name, and grade rows and comments by cell key."""
    notebook, submission = SubmittedNotebook.__table__, SubmittedAssignment.__table__
    grade, comment = Grade.__table__, Comment.__table__
    cell_keys = {
        cell_id: key
        for ids in (layout.grade_cell_ids, layout.comment_cell_ids)
        for key, cell_id in ids.items()
    }
    notebooks, grades, comments = (defaultdict[str, dict[str, Any]](dict) for _ in range(3))
    # Each query names both columns of nbgrader's index, or it would read the whole table.
    conditions = [*conditions, notebook.c.notebook_id.in_(layout.notebook_names.keys())]
    query = select(submission.c.student_id, notebook).select_from(submission.join(notebook))
    student_ids = {}  # By the id of the submitted notebook.
    for row in gradebook.db.execute(query.where(*conditions)):
        notebooks[row.student_id][layout.notebook_names[row.notebook_id]] = row
        student_ids[row.id] = row.student_id
    notebook_ids = query.with_only_columns(notebook.c.id).where(*conditions)

    def select_cell_rows(table: Any, *extra_conditions: Any) -> Any:
        filters = table.c.notebook_id.in_(notebook_ids), table.c.cell_id.in_(cell_keys.keys())
        rows = gradebook.db.execute(select(table).where(*filters, *extra_conditions))
        # A concurrent grader may have added notebooks since the first query.
        return (row for row in rows if row.notebook_id in student_ids)

    for row in select_cell_rows(grade):
        grades[student_ids[row.notebook_id]][cell_keys[row.cell_id]] = row
    for row in select_cell_rows(comment, comment.c.manual_comment != ""):
        comments[student_ids[row.notebook_id]][cell_keys[row.cell_id]] = row.manual_comment
    return notebooks, grades, comments
