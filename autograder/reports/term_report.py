"""Write the HTML report on all labs, for `gdlabs report`: scores and recurring mistakes."""

import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.api import Student

from autograder.course.directory import Course
from autograder.gradebook.graded_cells import list_reported_labs
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary, load_lab_summary
from autograder.reports.lab_report import TERM_REPORT_NAME, write_page
from autograder.reports.statistics import GENERIC_DIAGNOSES, is_struggling, sum_marked_points
from gdutils.checking.diagnosis import DiagnosisCode

# Any two tests can fail in these ways, for reasons that have nothing in common.
_NONSPECIFIC_DIAGNOSES = {
    *GENERIC_DIAGNOSES,
    DiagnosisCode.FAILS_VISIBLE_TEST,
    DiagnosisCode.FAILS_HIDDEN_TEST,
    DiagnosisCode.PARTIAL_CREDIT,
}


@dataclass(frozen=True)
class LabScore:
    """Hold one student's score in one lab."""

    status: Status
    points: float = 0.0  # After any penalty.
    max_points: float = 0.0  # Of the marked cells, or of the whole lab if it is missing.
    is_struggling: bool = False
    is_late: bool = False
    is_not_due: bool = False  # Set only for a missing submission.


@dataclass
class Transcript:
    """Hold one student's scores and mistakes in all labs."""

    student: Student
    scores: dict[str, LabScore] = field(default_factory=dict)  # By lab.
    # The exercises in which each mistake was made, by its name.
    mistakes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def points(self) -> float:
        """Return the total score after late penalties."""
        return sum(score.points for score in self.scores.values())

    @property
    def max_points(self) -> float:
        """Return the total of each lab score's `max_points`."""
        return sum(score.max_points for score in self.scores.values())

    @property
    def low_score_labs(self) -> list[str]:
        """Return the labs in which the student is struggling."""
        return [lab for lab, score in self.scores.items() if score.is_struggling]

    @property
    def missing_labs(self) -> list[str]:
        """Return the labs that are missing, except those that are not due yet."""
        scores = self.scores.items()
        return [
            lab for lab, score in scores if score.status is Status.MISSING and not score.is_not_due
        ]

    @property
    def needs_help(self) -> bool:
        """Return whether the latest lab, or any two labs, are missing or have a low score."""
        failed_labs = self.low_score_labs + self.missing_labs
        counted_labs = [
            lab for lab, score in self.scores.items() if score.max_points or lab in failed_labs
        ]
        return len(failed_labs) > 1 or bool(failed_labs and failed_labs == counted_labs[-1:])

    @property
    def repeated_mistakes(self) -> list[str]:
        """Return the mistakes that the student made in more than one exercise."""
        return [name for name, exercises in self.mistakes.items() if len(exercises) > 1]


@dataclass(frozen=True)
class LabColumn:
    """Hold a lab's maximum points and median score."""

    lab: str
    points: float
    median: float | None


@dataclass(frozen=True)
class RecurringMistake:
    """Hold a mistake that occurs in more than one exercise."""

    name: str
    exercises: list[str]
    students: list[Transcript]

    @property
    def repeating_students(self) -> list[Transcript]:
        """Return the students who made this mistake more than once."""
        return [row for row in self.students if len(row.mistakes[self.name]) > 1]


@dataclass(frozen=True)
class TermReport:
    """Hold the content of the term report."""

    columns: list[LabColumn]
    rows: list[Transcript]
    at_risk_students: list[Transcript]
    recurring_mistakes: list[RecurringMistake]


def write_term_report(course: Course) -> Path:
    """Write the term report to reports/, and return its path."""
    with course.open_gradebook() as gradebook:
        labs = list_reported_labs(course, gradebook)
        term = build_term_report(load_lab_summary(course, gradebook, lab) for lab in labs)
        return write_page(course, "term.html", TERM_REPORT_NAME, {"term": term})


def build_term_report(labs: Iterable[LabSummary]) -> TermReport:
    """Aggregate `labs` by student, omitting labs without submissions."""
    now = datetime.now(UTC).replace(tzinfo=None)
    columns = []
    rows: dict[str, Transcript] = {}
    for lab in labs:
        if all(summary.status is Status.MISSING for summary in lab.students):
            continue  # The lab has no submissions yet.
        totals = [summary.net_score for summary in lab.students if summary.has_score]
        median = statistics.median(totals) if totals else None
        columns.append(LabColumn(lab.lab, lab.points, median))
        for summary in lab.individuals:
            row = rows.setdefault(summary.student.id, Transcript(summary.student))
            row.scores[lab.lab] = _compute_lab_score(lab, summary, now)
        for cell, mistake, students in replace(lab, students=lab.individuals).list_mistakes():
            if mistake not in _NONSPECIFIC_DIAGNOSES:
                for summary in students:
                    rows[summary.student.id].mistakes[mistake].append(
                        f"{cell.exercise} ({lab.lab})"
                    )
    transcripts = [rows[student] for student in sorted(rows)]
    at_risk_students = [row for row in transcripts if row.needs_help]
    at_risk_students.sort(key=lambda row: row.points / (row.max_points or 1))
    return TermReport(columns, transcripts, at_risk_students, _find_recurring_mistakes(transcripts))


def _compute_lab_score(lab: LabSummary, summary: SubmissionSummary, now: datetime) -> LabScore:
    if summary.status is Status.MISSING:
        due_date = summary.extended_due_date or lab.duedate
        if due_date and due_date > now:
            return LabScore(summary.status, is_not_due=True)
        return LabScore(summary.status, max_points=lab.points)
    if not summary.has_score:
        return LabScore(summary.status)
    is_late = summary.is_marked_late if summary.seconds_late is None else summary.seconds_late
    return LabScore(
        summary.status,
        summary.net_score,
        sum_marked_points(lab, summary),
        is_struggling(lab, summary),
        is_late=bool(is_late),
    )


def _find_recurring_mistakes(rows: list[Transcript]) -> list[RecurringMistake]:
    """Return the mistakes made in more than one exercise, by descending student count."""
    students_by_mistake: dict[str, list[Transcript]] = defaultdict(list)
    for row in rows:
        for name in row.mistakes:
            students_by_mistake[name].append(row)
    recurring = []
    for name, students in students_by_mistake.items():
        exercises = dict.fromkeys(exercise for row in students for exercise in row.mistakes[name])
        if len(exercises) > 1:
            recurring.append(RecurringMistake(name, list(exercises), students))
    return sorted(recurring, key=lambda mistake: (-len(mistake.students), mistake.name))
