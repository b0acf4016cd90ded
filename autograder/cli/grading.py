"""Commands that grade submissions and set due dates."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.arguments import LabArgument
from autograder.utils.errors import UserError

app = typer.Typer()


@app.command("due")
def run_due(
    lab: LabArgument,
    date_parts: Annotated[
        list[str] | None, typer.Argument(metavar="[WHEN]", help="Like 2025-10-31 23:59, or none.")
    ] = None,
    student: Annotated[str, typer.Option(metavar="ID", help="Extend it for this student.")] = "",
) -> None:
    """Set or show a lab's due date and its extensions."""
    from autograder.course.directory import open_course
    from autograder.gradebook.deadlines import set_due_date

    course = open_course()
    print(set_due_date(course, course.resolve_lab(lab), " ".join(date_parts or []), student))


@app.command("grade")
def run_grade(
    lab: LabArgument,
    force: Annotated[bool, typer.Option("--force", help="Grade unchanged work too.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Submissions at a time.")] = None,
    student: Annotated[str, typer.Option(metavar="ID", help="Only this student.")] = "*",
    figures: Annotated[bool, typer.Option("--figures", help="Redraw every picture.")] = False,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help="Use a Dask cluster.")] = "",
    container: Annotated[
        bool, typer.Option("--container", help="Use a container even on Linux.")
    ] = False,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Run students' code with all your rights.")
    ] = False,
) -> None:
    """Grade the submissions that are new or changed."""
    from autograder.course.directory import open_course
    from autograder.reports.terminal_summary import grade_with_progress

    course = open_course()
    overrides = {"jobs": jobs, "figures": figures, "scheduler": scheduler}
    overrides |= {"container": container, "unconfined": unconfined}
    for name in filter(overrides.get, overrides):
        setattr(course.settings, name, overrides[name])
    if grade_with_progress(course, course.resolve_lab(lab), student, force).errored_students:
        raise UserError("The grader failed on some submissions: see above, then grade again.")


@app.command("demo")
def run_demo_command(
    directory: Annotated[Path | None, typer.Argument(metavar="[DIR]")] = None,
) -> None:
    """Make a course with a simulated class, grade it, and show the results."""
    from autograder.cli.demo import run_demo

    run_demo(directory)
