"""Commands that write feedback pages and reports."""

from typing import Annotated

import typer

from autograder.cli.arguments import LabArgument
from autograder.utils.text import format_for_terminal

app = typer.Typer()


@app.command("feedback")
def run_feedback(
    lab: LabArgument,
    student: Annotated[str, typer.Option(metavar="ID", help="Only this student's page.")] = "*",
) -> None:
    """Write a feedback page for each student, and the zip that your LMS takes back."""
    from autograder.course.directory import open_course
    from autograder.gradebook.graded_cells import find_reported_lab
    from autograder.lms.feedback_archive import write_feedback_archive
    from autograder.reports.feedback.writer import read_feedback

    course = open_course(allow_empty=True)
    lab = find_reported_lab(course, lab)
    with course.acquire_lock():
        class_feedback = read_feedback(course, lab)
        result = class_feedback.write_pages(student)
        archive_lines = write_feedback_archive(course, lab, class_feedback.render_file)
    result.require_pages()
    location_line = f"The pages are in {course.get_directory('feedback', lab, 'STUDENT')}."
    first_line, *other_lines = result.format_lines()
    lines = [first_line, location_line, *other_lines]
    if archive_lines:
        lines += ["", *archive_lines]
    print(format_for_terminal(lines))


@app.command("report")
def run_report(
    lab: Annotated[
        str, typer.Argument(metavar="[LAB]", help="Leave it out for the whole term.")
    ] = "",
) -> None:
    """Write a lab's report or the term's: scores, common mistakes, and who needs help."""
    from autograder.course.directory import open_course
    from autograder.gradebook.graded_cells import find_reported_lab
    from autograder.reports.lab_report import write_report
    from autograder.reports.term_report import write_term_report

    course = open_course(allow_empty=True)
    path = (
        write_report(course, find_reported_lab(course, lab)) if lab else write_term_report(course)
    )
    print(f"Wrote {path}")
