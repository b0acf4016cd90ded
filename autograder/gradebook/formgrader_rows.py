"""Grades and comments as formgrader's page reads and saves them, with conflict detection."""

import math
from contextlib import suppress
from typing import Any

from nbgrader.api import Comment, Grade, Gradebook, SubmittedNotebook

from autograder.course.directory import Course
from autograder.gradebook.snapshot import GradebookSnapshot, read_snapshot
from autograder.gradebook.transaction import open_transaction
from autograder.utils.errors import UserError

Row = dict[str, Any]
# The page sends back every key of a row, so this key records what the page displayed.
_DISPLAYED_STATE_KEY = "gdlabs_seen"


class SaveConflictError(Exception):
    """Another user has changed the values that a save would overwrite."""


def read_work_version(course: Course, gradebook: Gradebook, notebook: SubmittedNotebook) -> str:
    """Return a string that changes when the graded work or the lab's points change."""
    return _get_work_version(_read_student_snapshot(course, gradebook, notebook))


def read_rows(
    course: Course, gradebook: Gradebook, notebook: SubmittedNotebook, models: list[Grade | Comment]
) -> list[Row]:
    """Return the JSON rows of `models`, which are grades or comments of `notebook`."""
    snapshot = _read_student_snapshot(course, gradebook, notebook)
    (submission_snapshot,) = snapshot.submissions.values()
    cells_by_key = {cell.key: cell for cell in snapshot.layout.cells}
    rows = []
    for model in models:
        row = model.to_dict()
        row[_DISPLAYED_STATE_KEY] = {
            "work": _get_work_version(snapshot),
            "values": _parse_values(model, row),
        }
        if isinstance(model, Grade):
            cell = cells_by_key[f"{notebook.name}/{model.name}"]
            row["needs_manual_grade"] = not submission_snapshot.results[cell.key].is_final
            if submission_snapshot.is_superseded_by_auto_score(
                cell
            ):  # Resolve then accepts the automatic score.
                row["manual_score"] = None
        rows.append(row)
    return rows


def save_row(course: Course, gradebook: Gradebook, model: Grade | Comment, row: Row) -> None:
    """Write `row` to `model`, unless the page displayed outdated work or outdated values."""
    notebook, values = model.notebook, _parse_values(model, row)
    submission = notebook.assignment
    with open_transaction(course, gradebook, submission.name, [submission.student_id]):
        if displayed_state := row.get(_DISPLAYED_STATE_KEY):
            if displayed_state["work"] != read_work_version(course, gradebook, notebook):
                raise UserError(
                    "The work or its points have changed since you opened this page. Reload it."
                )
            if _parse_values(model, model.to_dict()) not in (displayed_state.get("values"), values):
                raise SaveConflictError
        if isinstance(model, Grade):
            model.manual_score, model.extra_credit = values
            model.needs_manual_grade = model.manual_score is None and model.auto_score is None
        else:
            (model.manual_comment,) = values


def _read_student_snapshot(
    course: Course, gradebook: Gradebook, notebook: SubmittedNotebook
) -> GradebookSnapshot:
    submission = notebook.assignment
    return read_snapshot(course, gradebook, submission.name, [submission.student_id])


def _get_work_version(snapshot: GradebookSnapshot) -> str:
    (submission_snapshot,) = snapshot.submissions.values()
    work_digest = submission_snapshot.record and submission_snapshot.record.work_digest
    return f"{work_digest} {[item.points for item in snapshot.layout.cells]}"


def _parse_values(model: Grade | Comment, row: Row) -> list[Any]:
    """Return the editable values in `row`."""
    if isinstance(model, Comment):
        return [row.get("manual_comment") or None]
    return [_parse_points(row.get(key)) for key in ("manual_score", "extra_credit")]


def _parse_points(value: Any) -> float | None:
    if value is None:
        return None
    with suppress(ValueError, TypeError):
        if math.isfinite(points := float(value)):
            return points
    raise UserError(f"Points must be a finite number, not {value!r}.")
