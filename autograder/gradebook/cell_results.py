"""Compute one student's result for one graded cell, and whether its manual grade is stale.

Formgrader and scripts also write manual grades, and store no provenance. But the work that a grader
sees changes only on autograding, and before that every manual grade gets a provenance. So a grade
that has none, or whose value differs from its provenance, belongs to the current record.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.repository import CreditRules, GradeProvenance, SubmissionRecord
from autograder.worker.input_hash import get_answer_digest
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.models import NOT_ATTEMPTED


@dataclass(frozen=True)
class ManualGrade:
    """The score, extra credit and comment that were entered manually for a cell."""

    score: float | None = None
    extra_credit: float | None = None
    comment: str = ""

    def __bool__(self) -> bool:
        return self.score is not None or bool(self.extra_credit or self.comment)

    def format_summary(self, max_points: float) -> str:
        """Return a phrase such as "1 of 2 and a comment"."""
        parts = []
        if self.score is not None:
            parts.append(f"{self.score:g} of {max_points:g}")
        if self.extra_credit:
            parts.append(f"{self.extra_credit:g} extra credit")
        if self.comment:
            parts.append("a comment")
        return " and ".join(parts)


_EMPTY_GRADE = ManualGrade()


@dataclass(frozen=True)
class StaleGrade:
    """The parts of a manual grade that are stale, and the reason."""

    reason: str  # A sentence.
    previous_grade: ManualGrade  # Only the stale parts.
    max_points: float  # The cell's maximum points when they were entered.

    def format_message(self) -> str:
        """Return the reason, followed by the previous grade."""
        return f"{self.reason} It had {self.previous_grade.format_summary(self.max_points)}."


@dataclass(frozen=True)
class CellResult:
    """One student's automatic and manual results for one graded cell."""

    auto_score: float | None = None
    manual_grade: ManualGrade = _EMPTY_GRADE  # As stored, including any stale parts.
    stale_grade: StaleGrade | None = None
    is_blank: bool = False
    cause: str = ""  # The name of the diagnosed mistake.
    diagnosis_message: str = ""  # The message that the student reads.
    credit_comment: str = ""  # The comment of the credit rule for `cause`.
    input_hash: str = ""  # Identifies the work that a new manual grade would apply to.
    stored_comments: dict[str, str] = field(default_factory=dict)  # By cell key, even if stale.
    provenance: GradeProvenance | None = None  # For the manual score and the extra credit.
    comment_provenances: dict[str, GradeProvenance] = field(default_factory=dict)  # By cell key.

    @property
    def _stale_values(self) -> ManualGrade:
        return self.stale_grade.previous_grade if self.stale_grade else _EMPTY_GRADE

    @property
    def manual_score(self) -> float | None:
        """The manual score, or None if it is absent or stale."""
        return self.manual_grade.score if self._stale_values.score is None else None

    @property
    def extra_credit(self) -> float:
        """The extra credit, or 0 if it is absent or stale."""
        return 0.0 if self._stale_values.extra_credit else self.manual_grade.extra_credit or 0.0

    @property
    def comment(self) -> str:
        """The combined manual comments, or an empty string if they are stale."""
        return "" if self._stale_values.comment else self.manual_grade.comment

    @property
    def comments(self) -> dict[str, str]:
        """The comments that are not stale, by the key of the cell that holds each."""
        return {cell_key: text for cell_key, text in self.stored_comments.items() if self.comment}

    @property
    def score(self) -> float | None:
        """The score including extra credit, or None while a manual grade is missing or stale."""
        if self._stale_values.score is not None or self._stale_values.extra_credit:
            return None
        base_score = self.auto_score if self.manual_grade.score is None else self.manual_grade.score
        return None if base_score is None else base_score + self.extra_credit

    @property
    def is_final(self) -> bool:
        """Whether the cell has a score, and no part of its manual grade is stale."""
        return self.score is not None and not self.stale_grade


def build_cell_result(
    cell: GradedCell,
    grade_row: Any,
    comments: Mapping[str, str],
    record: SubmissionRecord | None,
    rules: CreditRules,
) -> CellResult:
    """Build the result from nbgrader's `grade_row` and the manual `comments`, keyed by cell."""
    if grade_row is None:
        return CellResult()
    stored_comments = {key: comments[key] for key in cell.comment_keys if key in comments}
    manual_grade = ManualGrade(
        grade_row.manual_score, grade_row.extra_credit, "\n\n".join(stored_comments.values())
    )
    is_blank = cell.is_manually_graded and grade_row.auto_score == 0
    if record is None:
        return CellResult(
            grade_row.auto_score, manual_grade, is_blank=is_blank, stored_comments=stored_comments
        )
    provenance, comment_provenances, stale_grade = None, dict[str, GradeProvenance](), None
    if manual_grade:
        provenance, comment_provenances = _update_provenances(
            cell, manual_grade, stored_comments, grade_row.needs_manual_grade, record
        )
        stale_grade = _find_stale_grade(cell, manual_grade, provenance, comment_provenances, record)
    cause, message = record.causes.get(cell.key, ""), record.diagnosis_messages.get(cell.key, "")
    if (
        cause == DiagnosisCode.NEEDS_ATTENTION
        and manual_grade.score is not None
        and not stale_grade
    ):
        cause = message = ""  # The manual score has resolved it.
    # The hash is incomplete if the notebook was not read, or the record was reconstructed.
    input_hash = record.input_hashes.get(cell.key, "")
    rule = rules.get((cell.key, cause)) if manual_grade.score is None else None
    return CellResult(
        grade_row.auto_score,
        manual_grade,
        stale_grade,
        is_blank or cause == NOT_ATTEMPTED,
        cause,
        message,
        rule.comment if rule else "",
        record.submission_digest if input_hash == get_answer_digest(input_hash) else input_hash,
        stored_comments,
        provenance,
        comment_provenances,
    )


def serialize_score(manual_grade: ManualGrade) -> list[Any] | None:
    """Return `[score, extra_credit]` as a provenance stores it, or None if neither is set."""
    if manual_grade.score is None and not manual_grade.extra_credit:
        return None
    return [manual_grade.score, manual_grade.extra_credit or 0.0]


def _create_provenance(
    cell: GradedCell, cell_key: str, value: list[Any], record: SubmissionRecord
) -> GradeProvenance:
    max_points = record.max_points.get(cell.key, cell.points)
    return GradeProvenance(
        value, record.input_hashes.get(cell_key, ""), record.work_digest, max_points
    )


def _update_provenances(
    cell: GradedCell,
    manual_grade: ManualGrade,
    stored_comments: dict[str, str],
    needs_manual_grade: bool,
    record: SubmissionRecord,
) -> tuple[GradeProvenance | None, dict[str, GradeProvenance]]:
    """Return the up-to-date provenance of the score, and those of the comments by cell key."""
    value, stored = serialize_score(manual_grade), record.score_provenances.get(cell.key)
    provenances = [stored, *map(record.comment_provenances.get, cell.comment_keys)]
    was_stale = any(provenance and provenance.is_stale for provenance in provenances)
    is_new_score = bool(value and (not stored or stored.value != value))
    # A user who saves a score sees the cell's comments too, so the save confirms them as well.
    is_confirmed = is_new_score or (was_stale and not needs_manual_grade)

    def update_provenance(
        cell_key: str, value: list[Any], provenance: GradeProvenance | None
    ) -> GradeProvenance:
        if is_confirmed or not provenance or provenance.value != value:
            provenance = _create_provenance(cell, cell_key, value, record)
        elif _is_same_work(provenance, cell_key, record):  # Other cells may have changed.
            input_hash = record.input_hashes.get(cell_key) or provenance.input_hash
            provenance = replace(provenance, input_hash=input_hash, work_digest=record.work_digest)
        is_stale = bool(_describe_staleness(cell, cell_key, provenance, record))
        return replace(provenance, is_stale=is_stale)

    return (
        update_provenance(cell.key, value, stored) if value else None,
        {
            key: update_provenance(key, [text], record.comment_provenances.get(key))
            for key, text in stored_comments.items()
        },
    )


def _find_stale_grade(
    cell: GradedCell,
    manual_grade: ManualGrade,
    provenance: GradeProvenance | None,
    comment_provenances: dict[str, GradeProvenance],
    record: SubmissionRecord,
) -> StaleGrade | None:
    stale_entries = [(key, entry) for key, entry in comment_provenances.items() if entry.is_stale]
    previous_grade = ManualGrade(comment=manual_grade.comment if stale_entries else "")
    if provenance and provenance.is_stale:
        stale_entries.insert(0, (cell.key, provenance))
        previous_grade = replace(
            previous_grade, score=manual_grade.score, extra_credit=manual_grade.extra_credit
        )
    if not stale_entries:
        return None
    cell_key, first_provenance = stale_entries[0]
    reason = _describe_staleness(cell, cell_key, first_provenance, record)
    return StaleGrade(reason, previous_grade, first_provenance.max_points)


def _is_same_work(provenance: GradeProvenance, cell_key: str, record: SubmissionRecord) -> bool:
    if provenance.work_digest in (record.work_digest, record.submission_digest):
        return True
    input_hash = record.input_hashes.get(cell_key, "")
    # A provenance from a reconstructed record has only the answer's digest.
    return bool(input_hash) and provenance.input_hash in (input_hash, get_answer_digest(input_hash))


def _describe_staleness(
    cell: GradedCell, cell_key: str, provenance: GradeProvenance, record: SubmissionRecord
) -> str:
    """Return why `provenance` does not match the current work and points, or an empty string."""
    if _is_same_work(provenance, cell_key, record):
        if provenance.max_points == cell.points:
            return ""
        return f"The points have changed from {provenance.max_points:g} to {cell.points:g}."
    input_hash = record.input_hashes.get(cell_key, "")
    if not input_hash or not provenance.input_hash:
        return "The submission has changed since it was marked."
    if get_answer_digest(input_hash) == get_answer_digest(provenance.input_hash):
        return "A cell or a file that the answer uses has changed since it was marked."
    return "The answer has changed since it was marked."
