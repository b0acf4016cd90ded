"""Commands that import submissions and rosters from an LMS, and export grades."""

import inspect
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.arguments import LabArgument
from autograder.lms.registry import GRADE_FILE_NAMES
from autograder.utils.errors import UserError

app = typer.Typer()


@app.command("collect")
def run_collect(
    lab: LabArgument,
    archive: Annotated[Path, typer.Argument(metavar="ARCHIVE", help="The zip, or its folder.")],
    moodle: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Moodle's worksheet, for emails and times.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Take it even if it is older, a draft or another lab's.")
    ] = False,
) -> None:
    """Put a Canvas, Moodle, Blackboard or Brightspace download into submitted/."""
    from autograder.course.directory import open_course
    from autograder.lms.submission_import import collect_submissions

    course = open_course()
    print(collect_submissions(course, course.resolve_lab(lab), archive, moodle, force))


def run_export(
    to: Annotated[Path | None, typer.Option(metavar="FILE", help="Instead of grades.csv.")] = None,
    lab: Annotated[str, typer.Option("--lab", metavar="LAB", help="Only this lab.")] = "",
    column: Annotated[str, typer.Option(metavar="TITLE", help="The lab's title in the LMS.")] = "",
    **grade_files: Path | None,
) -> None:
    """Write the grades as CSV, or into a copy of your LMS's own file."""
    from autograder.course.directory import open_course
    from autograder.gradebook.graded_cells import find_reported_lab
    from autograder.lms.export import export_grades, export_to_grade_file

    selected_files = [(lms, path) for lms in GRADE_FILE_NAMES if (path := grade_files[lms.lower()])]
    if len(selected_files) > 1:
        options = ", ".join(f"--{lms.lower()}" for lms in GRADE_FILE_NAMES)
        raise UserError(f"Give only one of {options}.")
    if column and not (lab and selected_files):
        raise UserError("--column needs --lab LAB, and the option for your LMS's grade file.")
    course = open_course(allow_empty=True)
    lab = lab and find_reported_lab(course, lab)
    if selected_files:
        print(export_to_grade_file(course, *selected_files[0], to, lab, column))
    else:
        print(export_grades(course, to, lab))


def _make_export_signature() -> inspect.Signature:
    """Return the signature of `run_export`, with an option per LMS in place of `grade_files`."""
    *parameters, _ = inspect.signature(run_export).parameters.values()
    for lms, file_name in GRADE_FILE_NAMES.items():
        option = typer.Option(metavar="FILE", help=f"Fill in this {lms} {file_name}.")
        kind, annotation = inspect.Parameter.KEYWORD_ONLY, Annotated[Path | None, option]
        parameters.append(inspect.Parameter(lms.lower(), kind, default=None, annotation=annotation))
    return inspect.Signature(parameters)


run_export.__signature__ = _make_export_signature()  # type: ignore[attr-defined]
app.command("export")(run_export)


@app.command("roster")
def run_roster(
    grade_file: Annotated[Path, typer.Argument(metavar="FILE", help="The LMS's grade file.")],
) -> None:
    """Enrol the class from a Canvas, Moodle, Blackboard or Brightspace grade file."""
    from autograder.course.directory import open_course
    from autograder.lms.roster import import_roster

    print(import_roster(open_course(), grade_file))
