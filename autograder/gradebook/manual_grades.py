"""Read and write manual grades, rubric grades and partial-credit rules.

Call the functions that write inside `open_transaction`, which records the provenance of each grade.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nbgrader.api import Comment, Grade, Gradebook, Student
from sqlalchemy import select

from autograder.course.directory import Course
from autograder.gradebook.cell_results import CellResult, ManualGrade, serialize_score
from autograder.gradebook.graded_cells import GradedCell, read_layout
from autograder.gradebook.repository import (
    BulkWriter,
    CreditRule,
    SubmissionRecord,
    load_credit_rules,
    save_credit_rule,
    save_records,
)
from autograder.gradebook.rubrics import (
    RubricItem,
    RubricSelection,
    compute_rubric_score,
    get_selected_items,
    load_rubric_selections,
    save_rubric,
    save_rubric_selections,
)
from autograder.gradebook.snapshot import SubmissionSnapshot, read_snapshot
from autograder.gradebook.status import LabSummary
from autograder.utils.errors import UserError


@dataclass(frozen=True)
class ManualGradeUpdate:
    """The new manual values of one row of nbgrader's grade table."""

    grade_row: Any
    points: float | None
    extra_credit: float | None
    comments: Mapping[str, str | None]  # By cell id in the gradebook. None deletes the comment.


def save_manual_grades(gradebook: Gradebook, updates: Sequence[ManualGradeUpdate]) -> None:
    """Write `updates` to nbgrader's grade and comment tables, in bulk."""
    writer = BulkWriter(gradebook)
    comment_rows = writer.select_rows(
        Comment,
        notebook_id={update.grade_row.notebook_id for update in updates},
        cell_id={cell_id for update in updates for cell_id in update.comments},
    )
    for update in updates:
        # The transaction recomputes needs_manual_grade. False would confirm a stale grade.
        values = {"manual_score": update.points, "extra_credit": update.extra_credit}
        writer.update_row(Grade, update.grade_row, **values, needs_manual_grade=True)
        for cell_id, text in update.comments.items():
            key = {"notebook_id": update.grade_row.notebook_id, "cell_id": cell_id}
            writer.upsert_row(Comment, comment_rows, key, manual_comment=text)
    writer.flush()


def save_automatic_score(gradebook: Gradebook, grade_rows: Sequence[Any], points: float) -> None:
    """Set the automatic score of each of `grade_rows` to `points`."""
    writer = BulkWriter(gradebook)
    for grade_row in grade_rows:
        writer.update_row(Grade, grade_row, auto_score=points)
    writer.flush()


def list_student_ids(gradebook: Gradebook) -> list[str]:
    """Return the id of every student in the gradebook."""
    return list(gradebook.db.scalars(select(Student.id)))


@dataclass(frozen=True)
class StoredGrade:
    """The grade that the gradebook stores for one student and one graded cell."""

    student: str
    cell: GradedCell
    snapshot: SubmissionSnapshot
    rubric_selection: RubricSelection | None  # None unless it matches the manual score.

    @property
    def submission_id(self) -> str:
        """The id of the submission's row."""
        return self.snapshot.row.id

    @property
    def result(self) -> CellResult:
        """The student's result for the cell."""
        return self.snapshot.results[self.cell.key]

    @property
    def is_superseded_by_auto_score(self) -> bool:
        """Whether the code changed after manual grading, and its automatic score is now higher."""
        return self.snapshot.is_superseded_by_auto_score(self.cell)


@dataclass(frozen=True)
class GradeChange:
    """A manual grade to write in place of `stored_grade`."""

    stored_grade: StoredGrade
    manual_grade: ManualGrade  # The complete new grade. Repeating the stored grade confirms it.
    rubric_selection: RubricSelection | None = None
    restored_result: CellResult | None = (
        None  # For undo: a grade that was stale becomes stale again.
    )


def read_stored_grades(
    course: Course,
    gradebook: Gradebook,
    lab: str,
    cell: GradedCell,
    students: Collection[str] | None,
) -> dict[str, StoredGrade]:
    """Return the grades for `cell` by student id, for `students` (None: all graded students)."""
    return build_stored_grades(
        gradebook, lab, cell, read_snapshot(course, gradebook, lab, students).submissions
    )


def build_stored_grades(
    gradebook: Gradebook, lab: str, cell: GradedCell, snapshots: Mapping[str, SubmissionSnapshot]
) -> dict[str, StoredGrade]:
    """Return the grades for `cell` by student id, from `snapshots` that were already read."""
    selections, stored_grades = load_rubric_selections(gradebook, lab, snapshots.keys()), {}
    for student, snapshot in snapshots.items():
        if cell.key in snapshot.grades and cell.key in snapshot.results:
            selection = selections.get((student, cell.key))
            is_consistent = selection and selection.matches_score(
                snapshot.results[cell.key].manual_grade.score
            )
            stored_grades[student] = StoredGrade(
                student, cell, snapshot, selection if is_consistent else None
            )
    return stored_grades


def is_notebook_unread(snapshot: SubmissionSnapshot, notebook: str) -> bool:
    """Return whether the grader wrote the blank lab in place of the student's `notebook`.

    It does so for a file that is corrupt, missing or over a limit, and after an internal error.
    """
    record = snapshot.record
    if record is None or not record.attention_reasons:
        return False
    return not any(
        input_hash
        for key, input_hash in record.input_hashes.items()
        if key.startswith(f"{notebook}/")
    )


def get_gradable_submissions(lab_summary: LabSummary) -> dict[str, SubmissionSnapshot]:
    """Return the snapshots of the students whose latest submission is graded, by student id."""
    return {
        summary.student.id: summary.snapshot
        for summary in lab_summary.students
        if summary.snapshot and summary.is_current
    }


def write_grade_changes(
    course: Course, gradebook: Gradebook, lab: str, changes: Sequence[GradeChange]
) -> None:
    """Write `changes`, whose stored grades must have been read in the enclosing transaction."""
    cell_ids = read_layout(course, gradebook, lab).comment_cell_ids
    updates, selections = [], {}
    records: dict[str, SubmissionRecord] = {}
    for change in changes:
        stored_grade, manual_grade = change.stored_grade, change.manual_grade
        cell, comments = stored_grade.cell, {}
        if manual_grade.comment != stored_grade.result.manual_grade.comment:
            cell_comments = _get_cell_comments(change)
            comments = {cell_ids[key]: cell_comments.get(key) for key in cell.comment_keys}
        selections[stored_grade.submission_id, cell.key] = change.rubric_selection
        grade_row = stored_grade.snapshot.grades[cell.key]
        updates.append(
            ManualGradeUpdate(grade_row, manual_grade.score, manual_grade.extra_credit, comments)
        )
        if record := records.get(stored_grade.submission_id, stored_grade.snapshot.record):
            records[stored_grade.submission_id] = _reset_provenances(record, change)
    save_manual_grades(gradebook, updates)
    save_records(gradebook, records)
    save_rubric_selections(gradebook, selections)


def _get_cell_comments(change: GradeChange) -> dict[str, str]:
    """Return the comments that `change` writes, by cell key."""
    if change.restored_result:
        return change.restored_result.stored_comments
    return (
        {change.stored_grade.cell.comment_keys[-1]: change.manual_grade.comment}
        if change.manual_grade.comment
        else {}
    )


def _reset_provenances(record: SubmissionRecord, change: GradeChange) -> SubmissionRecord:
    """Drop or restore the cell's provenances. A grade without one belongs to the current work."""
    cell = change.stored_grade.cell
    scores, comments = dict(record.score_provenances), dict(record.comment_provenances)
    scores.pop(cell.key, None)
    for key in cell.comment_keys:
        comments.pop(key, None)
    if restored := change.restored_result:
        comments |= restored.comment_provenances
        if restored.provenance:
            scores[cell.key] = restored.provenance
    max_points = record.max_points | {cell.key: cell.points}
    return replace(
        record, score_provenances=scores, comment_provenances=comments, max_points=max_points
    )


@dataclass(frozen=True)
class RubricGrade:
    """The rubric items, point adjustment and comment that were entered for an answer."""

    item_numbers: list[int]
    adjustment: float
    comment: str


def build_rubric_change(
    stored_grade: StoredGrade, rubric_grade: RubricGrade, rubric: list[RubricItem]
) -> GradeChange:
    """Return the change that applies `rubric_grade`. Extra credit is kept unless it is stale."""
    item_numbers, adjustment = rubric_grade.item_numbers, rubric_grade.adjustment
    result, comment = stored_grade.result, rubric_grade.comment.strip()
    points = compute_rubric_score(
        get_selected_items(rubric, item_numbers), adjustment, stored_grade.cell.points
    )
    accepts_auto_score = points == result.auto_score and not item_numbers
    if accepts_auto_score and stored_grade.is_superseded_by_auto_score:
        return GradeChange(stored_grade, ManualGrade(comment=comment))
    manual_grade = ManualGrade(points, result.extra_credit or None, comment)
    return GradeChange(
        stored_grade, manual_grade, RubricSelection(item_numbers, adjustment, points)
    )


def build_restoring_change(
    current_grade: StoredGrade, previous_grade: StoredGrade, rubric: list[RubricItem]
) -> GradeChange:
    """Return the change that restores `previous_grade`, with points recomputed from `rubric`.

    A stale grade stays stale.
    """
    result, selection = previous_grade.result, previous_grade.rubric_selection
    max_points = current_grade.cell.points
    if selection and (not result.stale_grade or result.stale_grade.max_points == max_points):
        points = compute_rubric_score(
            get_selected_items(rubric, selection.item_numbers), selection.adjustment, max_points
        )
        selection = replace(selection, points=points)
        manual_grade = replace(result.manual_grade, score=points)
        provenance = result.provenance and replace(
            result.provenance, value=serialize_score(manual_grade) or []
        )
        result = replace(result, manual_grade=manual_grade, provenance=provenance)
    return GradeChange(current_grade, result.manual_grade, selection, restored_result=result)


def update_rubric(
    course: Course, gradebook: Gradebook, lab: str, cell: GradedCell, rubric: list[RubricItem]
) -> int:
    """Store `rubric`, recompute the scores that use it, and return how many valid ones changed."""
    save_rubric(gradebook, lab, cell.key, rubric)
    affected_students = [
        student
        for (student, key), selection in load_rubric_selections(gradebook, lab).items()
        if key == cell.key
        and not selection.matches_score(
            compute_rubric_score(
                get_selected_items(rubric, selection.item_numbers),
                selection.adjustment,
                cell.points,
            )
        )
    ]
    stored_grades = read_stored_grades(course, gradebook, lab, cell, affected_students).values()
    changes = [
        build_restoring_change(grade, grade, rubric)
        for grade in stored_grades
        if grade.rubric_selection
    ]
    write_grade_changes(course, gradebook, lab, changes)
    return sum(change.stored_grade.result.manual_score is not None for change in changes)


def update_credit_rule(
    course: Course,
    gradebook: Gradebook,
    lab: str,
    cell: GradedCell,
    cause: str,
    rule: CreditRule | None,
    expected_rule: CreditRule | None,
) -> None:
    """Replace `expected_rule` with `rule`, and update the automatic scores for `cause`.

    The caller must also hold the course lock, or a running grader would keep using the old rules.
    """
    if load_credit_rules(gradebook, lab).get((cell.key, cause)) != expected_rule:
        raise UserError("Someone else has changed this rule meanwhile. Look at it again.")
    save_credit_rule(gradebook, lab, cell.key, cause, rule)
    grade_rows = [
        snapshot.grades[cell.key]
        for snapshot in read_snapshot(course, gradebook, lab).submissions.values()
        if snapshot.results[cell.key].cause == cause
        and snapshot.results[cell.key].auto_score is not None
    ]
    save_automatic_score(gradebook, grade_rows, rule.compute_points(cell.points) if rule else 0.0)
