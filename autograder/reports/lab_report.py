"""Write the HTML report on one lab, for `gdlabs report LAB`."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.directory import Course
from autograder.course.timestamps import format_time, get_course_timezone
from autograder.gradebook.cell_results import CellResult
from autograder.gradebook.enrolment import load_groups, load_sections
from autograder.gradebook.graded_cells import GradedCell, find_quizzed_lab
from autograder.gradebook.rubrics import load_rubric_feedback
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary, load_lab_summary
from autograder.markup import create_environment
from autograder.quiz.rendering import render_question_text
from autograder.quiz.storage import load_quiz_results
from autograder.reports.lab_materials import load_lab_materials, read_optional_cells
from autograder.reports.overlaps import OverlapIndex
from autograder.reports.statistics import (
    GENERIC_DIAGNOSES,
    compute_percent,
    is_struggling,
    list_common_mistakes,
    sum_marked_points,
)
from autograder.reports.understanding import (
    compute_question_rates,
    compute_rubric_rates,
    list_quiz_discrepancies,
)
from autograder.utils.files import write_atomically

MAX_HISTOGRAM_BINS = 20
TERM_REPORT_NAME = "term"


@dataclass(frozen=True)
class PassRate:
    """Count the students by their result on one graded cell."""

    cell: GradedCell
    full_count: int
    partial_count: int
    blank_count: int
    unmarked_count: int


@dataclass(frozen=True)
class StrugglingStudent:
    """Hold a low-scoring student's mistakes and unanswered cells."""

    summary: SubmissionSummary
    max_points: float
    mistakes: list[tuple[GradedCell, str]]  # Each cell with its diagnosis name, or else its score.
    blank_cells: list[GradedCell]


def write_report(course: Course, lab: str) -> Path:
    """Write the report on `lab` to reports/, and return its path.

    For the assignment that holds a lab's quiz scores, write the report on that lab.
    """
    with course.open_gradebook() as gradebook:
        lab = find_quizzed_lab(gradebook, lab) or lab
        name = f"{lab}-lab" if lab.casefold() == TERM_REPORT_NAME else lab
        summary, quizzes = load_lab_summary(course, gradebook, lab), load_quiz_results(course, lab)
        context = _build_context(summary) | _build_overlap_context(course, summary)
        context |= {
            "quiz_count": len(quizzes),
            "question_rates": compute_question_rates(quizzes),
            "quiz_discrepancies": list_quiz_discrepancies(summary, quizzes),
            "rubric_rates": compute_rubric_rates(summary, load_rubric_feedback(gradebook, summary)),
        }
        return write_page(course, "report.html", name, context)


def write_page(course: Course, template: str, name: str, context: dict[str, object]) -> Path:
    """Render `template` with `context` to reports/NAME.html, and return that path."""
    timezone, jinja_environment = (
        get_course_timezone(course),
        create_environment("autograder.reports"),
    )
    jinja_environment.filters |= {
        "time": lambda utc_time: format_time(utc_time, timezone),
        "percent": compute_percent,
        "question_text": render_question_text,
    }
    jinja_environment.globals["sections"] = load_sections(course)
    page = jinja_environment.get_template(template).render(context, now=datetime.now(UTC))
    path = course.root / "reports" / f"{name}.html"
    write_atomically(path, page.encode(errors="replace"))
    return path


def _build_context(lab: LabSummary) -> dict[str, object]:
    # A submission counts once, however many members its group has.
    summaries = lab.students + [member for member in lab.members if not member.group]
    by_status = {
        status.name: [summary for summary in summaries if summary.status is status]
        for status in Status
    }
    scored = by_status["GRADED"] + by_status["TO_MARK"]
    mistakes = list_common_mistakes(lab)
    generic_mistakes = [mistake for mistake in mistakes if mistake.name in GENERIC_DIAGNOSES]
    struggling = [
        _describe_struggling_student(lab, summary)
        for summary in lab.individuals
        if is_struggling(lab, summary)
    ]
    struggling.sort(key=lambda student: student.summary.raw_score / (student.max_points or 1))
    return {
        "lab": lab,
        "by_status": by_status,
        "scored": scored,
        "median": statistics.median(summary.raw_score for summary in scored) if scored else None,
        "histogram": _compute_histogram(scored, lab.points),
        "pass_rates": [_compute_pass_rate(cell, scored) for cell in lab.cells],
        "struggling": struggling,
        "mistakes": [mistake for mistake in mistakes if mistake.name not in GENERIC_DIAGNOSES],
        "generic_mistakes": [
            (GENERIC_DIAGNOSES[mistake.name], mistake) for mistake in generic_mistakes
        ],
        "generic_count": sum(len(mistake.students) for mistake in generic_mistakes),
        "has_untimed": any(summary.seconds_late is None for summary in lab.students),
        "late": [summary for summary in lab.students if summary.lateness_text],
        "repaired": [summary for summary in lab.students if summary.repairs],
    }


def _build_overlap_context(course: Course, lab: LabSummary) -> dict[str, object]:
    """Return what the current submissions share with the reference and with each other."""
    summaries = {summary.student.id: summary for summary in lab.students if summary.is_current}
    index = OverlapIndex(load_lab_materials(course, lab.lab))
    notebook_names = dict.fromkeys(cell.notebook for cell in lab.cells)
    for submitter in summaries:
        directory = course.get_directory("autograded", lab.lab, submitter)
        notebooks = {
            name: read_optional_cells(directory / f"{name}.ipynb") for name in notebook_names
        }
        index.add_submission(submitter, notebooks)
    # Members of a group may each submit the group's work.
    group_ids = {
        member: group_id
        for group_id, members in load_groups(course).get(lab.lab, {}).items()
        for member in members
    }
    exercises = {cell.key: cell.exercise or cell.title for cell in lab.cells}
    return {
        "reference_overlaps": [
            (summaries[submitter], texts) for submitter, texts in index.reference_texts.items()
        ],
        "shared_overlaps": [
            (
                [summaries[submitter] for submitter in overlap.submitters],
                list(dict.fromkeys(exercises.get(key, key) for key in overlap.test_keys)),
                overlap.comments,
            )
            for overlap in index.list_overlaps()
            if len({group_ids.get(submitter, submitter) for submitter in overlap.submitters}) > 1
        ],
    }


def _compute_histogram(
    scored: list[SubmissionSummary], max_points: float
) -> list[tuple[int, int, int]]:
    """Return each bin's lower bound, and its counts of graded and still unmarked submissions."""
    max_score = max([max_points, *(summary.raw_score for summary in scored)])
    bin_width = max(1, math.ceil(max_score / MAX_HISTOGRAM_BINS))
    counts = Counter(
        (int(max(0, round(summary.raw_score, 6)) // bin_width), summary.status)
        for summary in scored
    )
    return [
        (bin_index * bin_width, counts[bin_index, Status.GRADED], counts[bin_index, Status.TO_MARK])
        for bin_index in range(int(round(max_score, 6) // bin_width) + 1)
    ]


def _classify_result(cell: GradedCell, result: CellResult) -> str:
    if result.score is None:
        return "unmarked"
    earned_points = round(result.score - result.extra_credit, 9)
    if result.is_blank and not earned_points:
        return "blank"
    return "full" if earned_points >= cell.points else "short"


def _compute_pass_rate(cell: GradedCell, scored: list[SubmissionSummary]) -> PassRate:
    counts = Counter(_classify_result(cell, summary.results[cell.key]) for summary in scored)
    return PassRate(cell, counts["full"], counts["short"], counts["blank"], counts["unmarked"])


def _describe_struggling_student(lab: LabSummary, summary: SubmissionSummary) -> StrugglingStudent:
    mistakes, blank_cells = [], []
    for cell in lab.cells:
        result = summary.results[cell.key]
        category = _classify_result(cell, result)
        if category == "blank":
            blank_cells.append(cell)
        elif category == "short":
            name = GENERIC_DIAGNOSES.get(result.cause, result.cause)
            mistakes.append((cell, name or f"{result.score:g} of {cell.points:g}"))
    return StrugglingStudent(summary, sum_marked_points(lab, summary), mistakes, blank_cells)
