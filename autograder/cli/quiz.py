"""The command that writes quiz sheets and scores the responses."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.arguments import LabArgument
from autograder.utils.errors import UserError
from autograder.utils.text import format_for_terminal

app = typer.Typer()


@app.command("quiz")
def run_quiz(
    lab: LabArgument,
    other_files: Annotated[list[Path] | None, typer.Argument(metavar="", hidden=True)] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--import", metavar="FILE ...", help="Score these files of responses."),
    ] = None,
    questions: Annotated[
        int | None, typer.Option(min=1, max=10, help="Questions on a sheet; 5 at first.")
    ] = None,
    moodle: Annotated[
        bool, typer.Option("--moodle", help="Write the concept questions as Moodle XML.")
    ] = False,
    canvas: Annotated[
        bool, typer.Option("--canvas", help="Write the concept questions as QTI for Canvas.")
    ] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Submissions at a time.")] = None,
    container: Annotated[
        bool, typer.Option("--container", help="Use a container even on Linux.")
    ] = False,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Run students' code with all your rights.")
    ] = False,
) -> None:
    """Write a printable quiz on each student's own code, or score the responses."""
    from autograder.course.directory import open_course

    if other_files and not files:
        raise UserError(f"To score responses, write --import before {other_files[0]}.")
    if files and questions:
        raise UserError("--questions is for writing the sheets. Leave it out with --import.")
    lms_names = [name for name, is_set in (("moodle", moodle), ("canvas", canvas)) if is_set]
    if lms_names and (files or questions):
        raise UserError(f"--{lms_names[0]} writes a question bank. Leave out the other options.")
    course = open_course()
    lab = course.resolve_lab(lab)
    if lms_names:
        from autograder.quiz.banks import write_question_banks

        print(format_for_terminal(write_question_banks(course, lab, lms_names)))
        return
    if files:
        from autograder.quiz.scoring import import_responses

        import_report = import_responses(course, lab, [*files, *(other_files or [])])
        print(format_for_terminal(import_report.format_lines()))
        if not import_report.scores:
            raise UserError("No row could be scored.")
        return

    from autograder.quiz.sheets import write_quiz_sheets
    from autograder.reports.terminal_summary import show_progress

    overrides = {"jobs": jobs, "container": container, "unconfined": unconfined}
    for name in filter(overrides.get, overrides):
        setattr(course.settings, name, overrides[name])
    with show_progress("Writing questions") as on_progress:
        report = write_quiz_sheets(course, lab, questions, on_progress)
    print(format_for_terminal(report.format_lines()))
    if report.errors:
        raise UserError("Some sheets have no questions on the student's code: see above.")
