"""Compute the statistics that the reports share: common mistakes and struggling students."""

from collections import Counter
from dataclasses import dataclass

from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.status import LabSummary, SubmissionSummary
from gdutils.checking.diagnosis import DiagnosisCode

STRUGGLING_THRESHOLD = 0.5  # As a fraction of the points that have been marked.
# Labels for the diagnoses that report a failure without identifying a mistake.
GENERIC_DIAGNOSES: dict[str, str] = {
    DiagnosisCode.NO_DIAGNOSIS: "no known mistake fits",
    DiagnosisCode.EARLIER_EXERCISE: "needs an earlier answer",
    DiagnosisCode.NEEDS_ATTENTION: "could not be run here",
}


@dataclass(frozen=True)
class CommonMistake:
    """Hold the students who made one mistake in one exercise."""

    cell: GradedCell
    name: str
    students: list[SubmissionSummary]
    message: str  # The most frequent diagnosis message.


def list_common_mistakes(lab: LabSummary) -> list[CommonMistake]:
    """Return the mistakes made in `lab`, most frequent first."""
    mistakes = []
    for cell, name, students in lab.list_mistakes():
        keys = [other_cell.key for other_cell in lab.cells if other_cell.exercise == cell.exercise]
        results = (summary.results[key] for summary in students for key in keys)
        message_counts = Counter(
            result.diagnosis_message for result in results if result.cause == name
        )
        message = message_counts.most_common(1)[0][0]
        if (
            message and len(message_counts) > 1
        ):  # Messages may differ, for example in the line number.
            message = f"For example: {message}"
        mistakes.append(CommonMistake(cell, name, students, message))
    return mistakes


def sum_marked_points(lab: LabSummary, summary: SubmissionSummary) -> float:
    """Return the maximum points of the cells that have a score in `summary`."""
    return sum(cell.points for cell in lab.cells if summary.results[cell.key].score is not None)


def is_struggling(lab: LabSummary, summary: SubmissionSummary) -> bool:
    """Return whether the score, before any late penalty, is below `STRUGGLING_THRESHOLD`."""
    return summary.has_score and summary.raw_score < STRUGGLING_THRESHOLD * sum_marked_points(
        lab, summary
    )


def compute_percent(value: float, total: float) -> int:
    """Return the rounded percentage, but 0 or 100 only if `value` is 0 or `total`."""
    rounded = int(100 * value / total + 0.5)
    return min(max(rounded, 1), 99) if 0 < value < total else rounded
