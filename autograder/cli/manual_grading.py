"""The command for grading written answers manually."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autograder.cli.arguments import LabArgument
from autograder.utils.errors import UserError
from autograder.utils.text import format_for_terminal, format_section

if TYPE_CHECKING:
    from autograder.course.directory import Course

app = typer.Typer()


@app.command("mark")
def run_mark(
    lab: LabArgument,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="The sheets for --import.")
    ] = None,
    sheets: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Split what is unmarked into N sheets.")
    ] = None,
    should_import: Annotated[
        bool, typer.Option("--import", help="Read the marks in the sheets.")
    ] = False,
    ip: Annotated[str, typer.Option(metavar="ADDRESS", help="Listen here.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Use this port.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Mark written answers and give partial credit: on a page, or in spreadsheets."""
    from autograder.course.directory import open_course

    if should_import != bool(files) or (should_import and sheets):
        raise UserError("After the lab, give `--sheets N`, or `--import FILE ...`, or nothing.")
    course = open_course()
    lab = course.resolve_lab(lab)
    if sheets:
        print(format_for_terminal(_export_sheets(course, lab, sheets)))
    elif files:
        print(format_for_terminal(_import_sheets(course, lab, files)))
    else:
        from autograder.manual_grading.server import run_server

        run_server(course.root, lab, ip, port, not no_browser)


def _export_sheets(course: "Course", lab: str, sheet_count: int) -> list[str]:
    from autograder.manual_grading.sheet_export import write_sheets

    result = write_sheets(course, lab, sheet_count)
    lines = [] if result.unread_count else ["No written answer is left to mark."]
    if result.paths:
        lines = [
            f"To mark: {result.student_count}. "
            f"Different answers among them: {result.answer_count}.",
            *(f"Wrote {path}" for path in result.paths),
            "Fill in `points`, or the rubric's letters in `items`, and a `comment` if you like.",
            f"Then run `gdlabs mark {lab} --import FILE ...`.",
        ]
    if result.backup_directory:
        lines.append(
            f"The earlier sheets are now in {result.backup_directory}, and can still be imported."
        )
    if result.unread_count:
        lines.append(
            f"Left out because the grader could not read or find the answer: "
            f"{result.unread_count}. Mark those on the page, with `gdlabs mark {lab}`."
        )
    if result.ungraded_count:
        lines.append(f"Left out as not graded: {result.ungraded_count}. Run `gdlabs grade {lab}`.")
    return lines


def _import_sheets(course: "Course", lab: str, files: list[Path]) -> list[str]:
    from autograder.manual_grading.sheet_import import import_sheets

    result = import_sheets(course, lab, files)
    lines = [
        f"Marks entered: {result.saved_count}. Already there: {result.unchanged_count}. "
        f"Rows without a mark: {result.unmarked_count}.",
        *format_section("Left out", result.rejections),
    ]
    if result.rejections:
        lines += ["", "Fix these rows and import again, or mark those answers on the page."]
    return lines
