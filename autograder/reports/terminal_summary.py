"""Display the progress bar and the final summary of `gdlabs grade`."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from autograder.course.directory import Course
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary, load_lab_summary
from autograder.grading.batch import BatchResult, ProgressCallback, grade_lab
from autograder.utils.text import format_for_terminal, format_section

MAX_LISTED_LINES = 40


@contextmanager
def show_progress(title: str) -> Iterator[ProgressCallback]:
    """Show a progress bar in a terminal, and yield the function that updates it."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(title, total=None)
        yield lambda completed, total: progress.update(task, completed=completed, total=total)


def grade_with_progress(
    course: Course, lab: str, student: str = "*", force: bool = False
) -> BatchResult:
    """Grade `lab` with a progress bar, and print the summary."""
    with show_progress("Grading") as on_progress:
        batch = grade_lab(course, lab, student, force, on_progress)
    print(format_grading_summary(course, lab, batch))
    return batch


def format_grading_summary(course: Course, lab: str, batch: BatchResult) -> str:
    """Return the scores, mistakes and pending work of the students in `batch`, as text."""
    with course.open_gradebook() as gradebook:
        lab_summary = load_lab_summary(
            course, gradebook, lab, {*batch.graded_students, *batch.unchanged_students}
        )
    students = lab_summary.students
    lines = [
        f"{lab}: {len(batch.graded_students)} graded, {len(batch.unchanged_students)} unchanged."
    ]
    lines += format_section("Scores", _format_scores(lab_summary))
    mistake_lines = [
        f"{len(affected_students):>4}  {cell.exercise}: {name}"
        for cell, name, affected_students in lab_summary.list_mistakes()
    ]
    lines += format_section("Commonest mistakes", mistake_lines[:8])
    needing_attention = [
        student_summary
        for student_summary in students
        if student_summary.status is Status.ATTENTION
    ]
    lines += format_section(
        "Needs attention",
        [
            _format_student_notes(student_summary, student_summary.reasons)
            for student_summary in needing_attention
        ],
    )
    repair_lines = [
        _format_student_notes(student_summary, student_summary.repairs)
        for student_summary in students
        if student_summary.repairs
    ]
    lines += format_section("Repaired", _truncate_lines(repair_lines))
    stale_lines = [
        f"{student_summary.student.id}: {cell.title}. {stale_grade.format_message()}"
        for student_summary in students
        for cell in lab_summary.cells
        if (stale_grade := student_summary.results[cell.key].stale_grade)
    ]
    lines += format_section("To mark again", _truncate_lines(stale_lines))
    lines += ["", f"Status: {lab_summary.format_status_counts()}."]
    if any(student_summary.status is Status.TO_MARK for student_summary in students):
        lines.append(f"Scores that are still to mark are not final. Next: `gdlabs mark {lab}`.")
    return format_for_terminal(lines)


def _truncate_lines(lines: list[str]) -> list[str]:
    if len(lines) <= MAX_LISTED_LINES:
        return lines
    return [*lines[:MAX_LISTED_LINES], f"... and {len(lines) - MAX_LISTED_LINES} more"]


def _format_student_notes(summary: SubmissionSummary, notes: list[str]) -> str:
    suffix = f" (and {len(notes) - 2} more)" if len(notes) > 2 else ""
    return f"{summary.student.id}: {' '.join(notes[:2])}{suffix}"


def _format_scores(lab_summary: LabSummary) -> list[str]:
    scored = [summary for summary in lab_summary.students if summary.has_score]
    if not scored:
        return []
    totals = [summary.net_score for summary in scored]
    width = max(len(summary.student.id) for summary in scored)
    lines = [
        f"{summary.student.id:<{width}}  {total:>5g} / {lab_summary.points:g}"
        + (f"  (late: -{summary.penalty:g})" if summary.penalty else "")
        + ("  (still to mark)" if summary.status is Status.TO_MARK else "")
        for summary, total in zip(scored, totals, strict=True)
    ]
    distribution = (
        f"lowest {min(totals):g}, median {statistics.median(totals):g}, highest {max(totals):g}"
    )
    overall_line = f"So far: {distribution}, of {lab_summary.points:g}."
    return [*lines, overall_line] if len(lines) <= MAX_LISTED_LINES else [overall_line]
