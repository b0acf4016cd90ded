"""Load and save submission records, extensions, credit rules and marking-sheet rows.

These are in the gdlabs tables of gradebook.db, and the caller commits. `BulkWriter` writes to
nbgrader's tables, because nbgrader's API commits each cell of each student separately.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated, Any

from nbgrader import api
from nbgrader.api import Assignment, Gradebook, SubmittedAssignment
from sqlalchemy import Table, bindparam, delete, insert, select, update

from autograder.gradebook.schema import CREDIT_RULES, EXTENSIONS, RECORDS, SHEET_ROWS, has_table
from autograder.utils.storage import JsonFormat, Key
from autograder.worker.job import CellScore


class BulkWriter:
    """A buffer of inserts and updates, executed as one statement per table and set of columns."""

    _INSERT_ORDER = (
        api.Student,
        api.SubmittedAssignment,
        api.SubmittedNotebook,
        api.Grade,
        api.Comment,
    )

    def __init__(self, gradebook: api.Gradebook) -> None:
        self.db = gradebook.db
        self.pending_inserts: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        self.pending_updates: dict[Any, list[dict[str, Any]]] = defaultdict(list)

    def select_rows(self, model: Any, **allowed_values: Any) -> dict[tuple[str, ...], Any]:
        """Return the rows of `model` whose columns have the `allowed_values`, keyed by those."""
        table = model.__table__
        query = select(table).where(
            *(table.c[name].in_(list(allowed_values[name])) for name in allowed_values)
        )
        return {
            tuple(getattr(row, name) for name in allowed_values): row
            for row in self.db.execute(query)
        }

    def upsert_row(self, model: Any, existing_rows: Any, key: dict[str, str], **values: Any) -> str:
        """Queue an update of the row at `key` in `existing_rows`, or an insert. Return its id."""
        if row := existing_rows.get(tuple(key.values())):
            self.update_row(model, row, **values)
            return row.id
        self.pending_inserts[model].append({"id": api.new_uuid()} | key | values)
        return self.pending_inserts[model][-1]["id"]

    def update_row(self, model: Any, row: Any, **values: Any) -> None:
        """Queue an update of `row`, unless it already has `values`."""
        if any(getattr(row, name) != value for name, value in values.items()):
            self.pending_updates[model, *values].append({"row": row.id} | values)

    def flush(self) -> None:
        """Execute the queued inserts, parent tables first, and then the queued updates."""
        for model in self._INSERT_ORDER:
            if self.pending_inserts[model]:
                self.db.execute(insert(model.__table__), self.pending_inserts[model])
        for (model, *_), updates in self.pending_updates.items():
            table = model.__table__
            self.db.execute(update(table).where(table.c.id == bindparam("row")), updates)


@dataclass(frozen=True)
class GradeProvenance:
    """A manually entered value, with the work and maximum points that it was entered for."""

    value: Annotated[list[Any], Key("value")]  # [score, extra_credit] or [comment].
    input_hash: Annotated[str, Key("basis")]  # A digest of the work that the cell depends on.
    work_digest: Annotated[str, Key("work")]  # A digest of all the student's files.
    max_points: Annotated[float, Key("points")]
    # Whether the value was detected as stale, and nbgrader's `needs_manual_grade` set for it.
    is_stale: Annotated[bool, Key("asked")] = False


@dataclass(frozen=True)
class SubmissionRecord:
    """The inputs and outcome of grading one submission. Cells are named `notebook/grade_id`."""

    # Digests of: the submitted files; all other inputs of grading (empty if it must be graded
    # again); the points, tests and solutions among those inputs; and the files in autograded/.
    submission_digest: Annotated[str, Key("submission")]
    lab_digest: Annotated[str, Key("lab")]
    scoring_digest: Annotated[str, Key("rubric")]
    autograded_digest: Annotated[str, Key("autograded")]
    # Why the submission, or a part of it, has no score.
    attention_reasons: Annotated[list[str], Key("attention")] = field(default_factory=list)
    repairs: Annotated[list[str], Key("repairs")] = field(default_factory=list)
    # By cell key: the mistake's name, the message for the student, and the answer's input hash.
    causes: Annotated[dict[str, str], Key("causes")] = field(default_factory=dict)
    diagnosis_messages: Annotated[dict[str, str], Key("advice")] = field(default_factory=dict)
    input_hashes: Annotated[dict[str, str], Key("answers")] = field(default_factory=dict)
    # A digest of the student's own files, without the timestamp.
    work_digest: Annotated[str, Key("work")] = ""
    # By cell key: the maximum points that are currently displayed for manual grading.
    max_points: Annotated[dict[str, float], Key("points")] = field(default_factory=dict)
    score_provenances: Annotated[dict[str, GradeProvenance], Key("marks")] = field(
        default_factory=dict
    )
    comment_provenances: Annotated[dict[str, GradeProvenance], Key("comments")] = field(
        default_factory=dict
    )
    notebooks_to_review: Annotated[list[str], Key("doubts")] = field(default_factory=list)
    # By notebook: whether gdlabs, rather than a user, set the flag.
    flags: Annotated[dict[str, bool], Key("flags")] = field(default_factory=dict)
    # Whether other work has been collected since.
    is_superseded: Annotated[bool, Key("superseded")] = False


def _drop_unused_keys(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in ("flagged", "changed")}


_RECORD_FORMAT = JsonFormat(
    SubmissionRecord, [_drop_unused_keys], "Restore gradebook.db from a backup."
)


@dataclass(frozen=True)
class DeadlineExtension:
    """An extended due date, and the duration that was last stored for it in nbgrader's table."""

    due_date: datetime
    duration: timedelta | None


def build_submission_filter(lab: str, students: Collection[str] | None) -> list[Any]:
    """Return SQL conditions that select the submissions of `lab` by `students` (None: all)."""
    table = SubmittedAssignment.__table__
    assignment_id = select(Assignment.id).where(Assignment.name == lab).scalar_subquery()
    conditions = [table.c.assignment_id == assignment_id]
    if students is not None:
        conditions.append(table.c.student_id.in_(list(students)))
    return conditions


def parse_record(text: str, description: str) -> SubmissionRecord:
    """Parse a stored record. Raise a UserError that includes `description` if it is unreadable."""
    return _RECORD_FORMAT.deserialize(text, f"The gradebook's record of {description}")


def load_records(
    gradebook: Gradebook, lab: str, students: Collection[str] | None = None
) -> dict[str, SubmissionRecord]:
    """Return the records of `lab` by student id, for `students` (None: all)."""
    return {
        row.student_id: parse_record(row.data, f"{lab} for {row.student_id}")
        for row in _select_submission_rows(gradebook, RECORDS, lab, students)
    }


def save_records(gradebook: Gradebook, records: dict[str, SubmissionRecord]) -> None:
    """Replace the stored `records`, keyed by submission id."""
    rows = {key: {"data": _RECORD_FORMAT.serialize(record)} for key, record in records.items()}
    _replace_submission_rows(gradebook, RECORDS, rows)


def load_extensions(
    gradebook: Gradebook, lab: str, students: Collection[str] | None = None
) -> dict[str, DeadlineExtension]:
    """Return the extensions of `lab` by student id, for `students` (None: all)."""
    rows = _select_submission_rows(gradebook, EXTENSIONS, lab, students)
    return {row.student_id: DeadlineExtension(row.due, row.length) for row in rows}


def save_extensions(gradebook: Gradebook, extensions: dict[str, DeadlineExtension | None]) -> None:
    """Replace the stored `extensions`, keyed by submission id. None deletes one."""
    rows = {
        key: extension and {"due": extension.due_date, "length": extension.duration}
        for key, extension in extensions.items()
    }
    _replace_submission_rows(gradebook, EXTENSIONS, rows)


def _select_submission_rows(
    gradebook: Gradebook, table: Table, lab: str, students: Collection[str] | None
) -> Any:
    if not has_table(gradebook, table):
        return []
    submissions = SubmittedAssignment.__table__
    query = select(submissions.c.student_id, table)
    query = query.join(submissions, table.c.submission_id == submissions.c.id)
    return gradebook.db.execute(query.where(*build_submission_filter(lab, students)))


def _replace_submission_rows(gradebook: Gradebook, table: Table, rows: dict[str, Any]) -> None:
    if rows:
        statement = delete(table).where(table.c.submission_id == bindparam("key"))
        gradebook.db.execute(statement, [{"key": key} for key in rows])
    if new_rows := [{"submission_id": key} | row for key, row in rows.items() if row]:
        gradebook.db.execute(insert(table), new_rows)


@dataclass(frozen=True)
class CreditRule:
    """Partial credit for a test that fails with a particular mistake.

    A rule sets the automatic score. It therefore applies to later submissions, a corrected answer
    earns full points, and a manual score takes precedence.
    """

    fraction: float  # Of the test's maximum points, so that the credit scales with them.
    comment: str = ""  # For the student.

    def compute_points(self, max_points: float) -> float:
        """Return the points that the rule gives for a test worth `max_points`."""
        return round(self.fraction * max_points, 6)


CreditRules = Mapping[tuple[str, str], CreditRule]  # By cell key and mistake name.


def load_credit_rules(gradebook: Gradebook, lab: str) -> CreditRules:
    """Return the credit rules of `lab`, by cell key and mistake name."""
    if not has_table(gradebook, CREDIT_RULES):
        return {}
    rows = gradebook.db.execute(select(CREDIT_RULES).filter_by(lab=lab))
    return {(row.cell, row.cause): CreditRule(row.share, row.comment) for row in rows}


def save_credit_rule(
    gradebook: Gradebook, lab: str, cell_key: str, cause: str, rule: CreditRule | None
) -> None:
    """Replace the rule for `cell_key` and `cause`. The caller updates the existing scores."""
    CREDIT_RULES.create(gradebook.db.connection(), checkfirst=True)
    key = {"lab": lab, "cell": cell_key, "cause": cause}
    gradebook.db.execute(delete(CREDIT_RULES).filter_by(**key))
    if rule:
        values = key | {"share": rule.fraction, "comment": rule.comment}
        gradebook.db.execute(insert(CREDIT_RULES).values(values))


def apply_credit_rules(rules: CreditRules, cell_key: str, cell_score: CellScore) -> float | None:
    """Return the automatic score to store: that of `cell_score`, or partial credit for a zero."""
    rule = rules.get((cell_key, cell_score.cause))
    return (
        rule.compute_points(cell_score.points)
        if rule and cell_score.score == 0
        else cell_score.score
    )


@dataclass(frozen=True)
class SheetRow:
    """The question and the submissions behind a row of a marking sheet, which is anonymous."""

    key: Annotated[str, Key("key")]  # The question's key.
    points: Annotated[float, Key("points")]  # The question's maximum points.
    input_hashes: Annotated[dict[str, str], Key("bases")]  # By submission id.
    answer_digest: Annotated[str, Key("fingerprint")]  # The digest of the row's answer text.


_SHEET_ROW_FORMAT = JsonFormat(SheetRow, remedy="Restore gradebook.db from a backup.")


def load_sheet_rows(gradebook: Gradebook, lab: str) -> dict[str, SheetRow]:
    """Return the marking-sheet rows of `lab`, by row id."""
    rows = gradebook.db.execute(select(SHEET_ROWS).filter_by(lab=lab))
    return {
        row.id: _SHEET_ROW_FORMAT.deserialize(row.data, f"The record of sheet row {row.id}")
        for row in rows
    }


def save_sheet_rows(gradebook: Gradebook, lab: str, rows: Mapping[str, SheetRow]) -> None:
    """Insert the new `rows`. A row's id is its digest, so a stored row never needs an update."""
    new_ids = rows.keys() - load_sheet_rows(gradebook, lab).keys()
    if values := [
        {"lab": lab, "id": row_id, "data": _SHEET_ROW_FORMAT.serialize(rows[row_id])}
        for row_id in new_ids
    ]:
        gradebook.db.execute(insert(SHEET_ROWS), values)
