"""Compute each student's status and scores in a lab, read-only, for every page and export."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from nbgrader.api import Gradebook, Student

from autograder.course.directory import Course
from autograder.course.release_record import has_release_record, is_release_current
from autograder.gradebook.cell_results import CellResult
from autograder.gradebook.enrolment import Groups, load_groups
from autograder.gradebook.graded_cells import GradedCell, compute_scoring_digest
from autograder.gradebook.repository import SubmissionRecord
from autograder.gradebook.snapshot import GradebookSnapshot, SubmissionSnapshot, read_snapshot
from autograder.worker.job import (
    LATE_FLAG_FILENAME,
    ON_TIME_FLAG_FILENAME,
    read_submission_directory,
)
from gdutils.checking.models import NOT_ATTEMPTED
from gdutils.notebook.limits import Limits

_LAB_CHANGED_REASON = "The lab has changed since it was graded."
_MISSING_RECORD_REASON = (
    ".gdlabs/ has lost its record of the lab. Restore that directory, or grade again."
)


class Status(StrEnum):
    """The grading status of a submission. The values appear in exports."""

    GRADED = "graded"
    TO_MARK = "to mark"  # A cell has no manual score, or a stale grade.
    ATTENTION = "needs attention"
    NOT_GRADED = "not graded"  # Submitted or changed since the last `gdlabs grade`.
    MISSING = "missing"


@dataclass(frozen=True)
class SubmissionSummary:
    """One student's status, results and lateness in one lab."""

    student: Student
    status: Status
    reasons: list[str]  # For any status but GRADED and MISSING.
    results: dict[str, CellResult]  # By cell key. All are empty while NOT_GRADED or MISSING.
    repairs: list[str] = field(default_factory=list)
    timestamp: datetime | None = None  # In UTC.
    seconds_late: float | None = 0.0  # None if it may be late, but has no timestamp.
    penalties: dict[str, float] = field(default_factory=dict)  # By notebook.
    is_marked_late: bool = False  # By the LMS.
    extended_due_date: datetime | None = None  # In UTC.
    snapshot: SubmissionSnapshot | None = None  # The stored data, even for an earlier attempt.
    group: str = ""  # The id of the group whose submission counts for this student.

    @property
    def is_current(self) -> bool:
        """Whether the latest submission is the one in autograded/."""
        return self.status not in (Status.NOT_GRADED, Status.MISSING)

    @property
    def has_score(self) -> bool:
        """Whether the submission has a final or a provisional score."""
        return self.status in (Status.GRADED, Status.TO_MARK)

    @property
    def scores(self) -> dict[str, float | None]:
        """The scores by cell key, with None for a score that is missing or stale."""
        return {key: result.score for key, result in self.results.items()}

    @property
    def penalty(self) -> float:
        """The late penalty, summed over the notebooks."""
        return sum(self.penalties.values())

    @property
    def lateness_text(self) -> str:
        """A phrase such as "2 h 5 min late", or an empty string if it was on time."""
        if self.seconds_late is None:
            return "late, time unknown" if self.is_marked_late else "may be late, time unknown"
        hours, minutes = divmod(math.ceil(self.seconds_late / 60), 60)
        parts = {"d": hours // 24, "h": hours % 24, "min": minutes}
        duration = " ".join(f"{amount} {unit}" for unit, amount in parts.items() if amount)
        return f"{duration} late" if duration else ""

    @property
    def raw_score(self) -> float:
        """The points before any penalty. They are complete only if the status is GRADED."""
        return sum(score for score in self.scores.values() if score)

    @property
    def net_score(self) -> float:
        """The raw score minus the late penalty, and at least 0."""
        return max(0.0, self.raw_score - self.penalty)

    @property
    def final_score(self) -> float | None:
        """The net score if the status is GRADED, or else None."""
        return self.net_score if self.status is Status.GRADED else None


@dataclass(frozen=True)
class LabSummary:
    """The graded cells of one lab, and a summary for each student."""

    lab: str
    duedate: datetime | None
    cells: list[GradedCell]
    students: list[SubmissionSummary]  # One per submitter (student or group) and missing student.
    members: list[SubmissionSummary] = field(default_factory=list)  # Students graded via a group.
    group_ids: Collection[str] = ()  # The ids in `students` that name a group, not a person.

    @property
    def individuals(self) -> list[SubmissionSummary]:
        """One summary per person, sorted by id, with each group replaced by its members."""
        group_ids = {member.group for member in self.members if member.group in self.group_ids}
        non_groups = [summary for summary in self.students if summary.student.id not in group_ids]
        return sorted(non_groups + self.members, key=lambda summary: summary.student.id)

    @property
    def points(self) -> float:
        """The maximum points of the lab."""
        return sum(cell.points for cell in self.cells)

    def format_status_counts(self) -> str:
        """Return the number of students with each status, such as "3 graded, 1 missing"."""
        counts = Counter(summary.status for summary in self.students)
        return ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])

    def get_exercise_scores(self, summary: SubmissionSummary) -> dict[str, float | None]:
        """Return each exercise's total over its cells, or None while one of them has no score."""
        totals: dict[str, float | None] = {}
        for cell in self.cells:
            total, score = totals.get(cell.exercise, 0.0), summary.results[cell.key].score
            totals[cell.exercise] = None if total is None or score is None else total + score
        return totals

    def list_mistakes(self) -> list[tuple[GradedCell, str, list[SubmissionSummary]]]:
        """Return (first cell, mistake name, students) for each exercise, most frequent first."""
        first_cells: dict[tuple[str, str], GradedCell] = {}
        students: dict[tuple[str, str], dict[str, SubmissionSummary]] = defaultdict(dict)
        for summary in self.students:
            for cell in self.cells:
                if (cause := summary.results[cell.key].cause) not in ("", NOT_ATTEMPTED):
                    first_cells.setdefault((cell.exercise, cause), cell)
                    students[cell.exercise, cause][summary.student.id] = summary
        rows = [(cell, key[1], list(students[key].values())) for key, cell in first_cells.items()]
        return sorted(rows, key=lambda row: -len(row[2]))


def load_lab_summary(
    course: Course, gradebook: Gradebook, lab: str, students: Collection[str] | None = None
) -> LabSummary:
    """Return the summary of `lab` for `students` (None: all) and their groups, sorted by id."""
    groups_by_lab = load_groups(course)
    groups = groups_by_lab.get(lab, {})
    if students is not None:
        students = set(students)
        students |= {group for group, members in groups.items() if students.intersection(members)}
    snapshot = read_snapshot(course, gradebook, lab, students)
    submitters = set(course.list_submitters(lab))
    students_by_id = {student_id: Student(id=student_id) for student_id in submitters}
    students_by_id |= {student.id: student for student in gradebook.students}
    current_digest = compute_scoring_digest(course, gradebook, lab)
    # A lab that was removed from source/ keeps its scores.
    is_edited = lab in course.list_labs() and not is_release_current(course, lab)
    outdated_reason = (
        _LAB_CHANGED_REASON if has_release_record(course, lab) else _MISSING_RECORD_REASON
    )
    summaries, limits = [], course.settings.get_limits()
    student_ids = students_by_id if students is None else students_by_id.keys() & students
    for student_id in sorted(student_ids):
        submission = snapshot.submissions.get(student_id)
        directory = course.get_directory("submitted", lab, student_id)
        record = submission.record if submission else None
        if record and has_submission_changed(directory, record, limits):
            status, reasons = Status.NOT_GRADED, ["It has changed since it was graded."]
        elif record and (is_edited or record.scoring_digest != current_digest):
            status, reasons = Status.NOT_GRADED, [outdated_reason]
        elif submission and (
            record or any(result.score is not None for result in submission.results.values())
        ):
            status, reasons = _compute_status(snapshot.layout.cells, submission)
        else:
            status, reasons = Status.NOT_GRADED if student_id in submitters else Status.MISSING, []
        student = students_by_id[student_id]
        summaries.append(_build_summary(student, status, reasons, snapshot, directory))
    members = _build_member_summaries(summaries, groups)
    # Canvas files a group's work under one member's id, which remains that person's id.
    group_ids = {
        group_id
        for lab_groups in groups_by_lab.values()
        for group_id, member_ids in lab_groups.items()
        if group_id not in member_ids
    }
    # Neither a member nor a group that has no submission of its own is a missing student.
    exempt_ids = group_ids | set(members)
    summaries = [
        summary
        for summary in summaries
        if summary.status is not Status.MISSING or summary.student.id not in exempt_ids
    ]
    cells = snapshot.layout.cells
    return LabSummary(lab, snapshot.duedate, cells, summaries, list(members.values()), group_ids)


def _build_member_summaries(
    summaries: list[SubmissionSummary], groups: Groups
) -> dict[str, SubmissionSummary]:
    """Return, by student id, the group's summary for each member with no individual submission."""
    submitted_groups = defaultdict(list)
    for summary in summaries:
        if summary.status is not Status.MISSING:
            for member_id in set(groups.get(summary.student.id, [])):
                submitted_groups[member_id].append(summary)
    members = {}
    for summary in summaries:
        student, candidates = summary.student, submitted_groups[summary.student.id]
        if summary.status is not Status.MISSING or not candidates:
            continue
        group_ids = [group.student.id for group in candidates]
        if len(candidates) == 1:
            members[student.id] = replace(candidates[0], student=student, group=group_ids[0])
        else:
            reason = f"Listed in several groups that have submitted: {', '.join(group_ids)}."
            members[student.id] = replace(summary, status=Status.ATTENTION, reasons=[reason])
    return members


def has_submission_changed(directory: Path, record: SubmissionRecord, limits: Limits) -> bool:
    """Return whether `directory` differs from `record`. A removed submission keeps its scores."""
    return (
        directory.is_dir()
        and record.submission_digest
        != read_submission_directory(directory, limits).compute_digest()
    )


def _compute_status(
    cells: list[GradedCell], submission: SubmissionSnapshot
) -> tuple[Status, list[str]]:
    results = submission.results
    unscored_cells = [
        cell
        for cell in cells
        if results[cell.key].score is None and not results[cell.key].stale_grade
    ]
    reasons = [f"{cell.title} has no mark." for cell in unscored_cells]
    reasons += [
        f"{cell.title} is to mark again. {stale_grade.format_message()}"
        for cell in cells
        if (stale_grade := results[cell.key].stale_grade)
    ]
    if submission.record and submission.record.attention_reasons and reasons:
        return Status.ATTENTION, submission.record.attention_reasons
    if any(not cell.is_manually_graded for cell in unscored_cells):
        return Status.NOT_GRADED, [_LAB_CHANGED_REASON]
    return Status.TO_MARK if reasons else Status.GRADED, reasons


def _build_summary(
    student: Student,
    status: Status,
    reasons: list[str],
    snapshot: GradebookSnapshot,
    directory: Path,
) -> SubmissionSummary:
    """Marker files in the submitted `directory` record whether the LMS reported it as late."""
    submission = snapshot.submissions.get(student.id)
    is_marked_late = (directory / LATE_FLAG_FILENAME).exists()
    extension = submission.extension if submission else None
    extended_due_date = extension.due_date if extension and extension.duration else None
    if not submission or status in (Status.NOT_GRADED, Status.MISSING):
        # Any stored results belong to an earlier attempt, or an earlier version of the lab.
        return SubmissionSummary(
            student,
            status,
            reasons,
            {cell.key: CellResult() for cell in snapshot.layout.cells},
            seconds_late=None if is_marked_late else 0.0,
            is_marked_late=is_marked_late,
            extended_due_date=extended_due_date,
            snapshot=submission,
        )
    late_seconds = submission.seconds_late
    is_on_time = not snapshot.duedate or (directory / ON_TIME_FLAG_FILENAME).exists()
    if late_seconds is None and is_on_time and not is_marked_late:
        late_seconds = 0.0
    return SubmissionSummary(
        student,
        status,
        reasons,
        submission.results,
        submission.record.repairs if submission.record else [],
        submission.row.timestamp,
        late_seconds,
        {name: penalty for name, penalty in submission.penalties.items() if penalty},
        is_marked_late,
        extended_due_date,
        submission,
    )
