"""Commands that create a course and build its labs."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.arguments import DirectoryArgument, LabArgument
from autograder.utils.errors import UserError

app = typer.Typer()


@app.command("init")
def run_init(
    directory: DirectoryArgument,
    lab: Annotated[
        list[str] | None, typer.Option("--lab", metavar="LAB", help="Only this lab. Repeat it.")
    ] = None,
    previous_directory: Annotated[
        Path | None,
        typer.Option("--from", metavar="COURSE", help="Start a new term from this course."),
    ] = None,
    same_term: Annotated[
        bool, typer.Option("--same-term", help="Keep using scores whose files were removed.")
    ] = False,
    extra_labs: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
) -> None:
    """Make or upgrade an nbgrader course, with the shipped labs."""
    from autograder.course.settings import CONFIG_FILENAME
    from autograder.distribution.new_term import copy_course
    from autograder.distribution.scaffolding import init_course

    if extra_labs and not lab:
        raise UserError("Name one directory, and put --lab before the labs.")
    if previous_directory and (lab or same_term):
        raise UserError("--from takes neither --lab nor --same-term. It copies every lab.")
    is_new = not (directory / CONFIG_FILENAME).exists()
    if previous_directory:
        skipped_names = copy_course(previous_directory, directory)
        print("Copied the labs, specs, notes, settings, rubrics and partial-credit rules.")
        print("The new term has no students, scores or due dates, and has its own secret.")
        if skipped_names:
            print(f"Not copied: {', '.join(skipped_names)}.")
    report = init_course(directory, [*(lab or []), *(extra_labs or [])], same_term)
    if is_new:
        print(f"The course is in {directory.resolve()}. Go there for the other commands.")
        print(f"Its time zone and late policy are set in {CONFIG_FILENAME}.")
    else:
        print(report.format_summary())
        print(f"The course is in {directory.resolve()}. Existing work, marks and secret are kept.")


@app.command("new")
def run_new(
    lab: Annotated[str, typer.Argument(metavar="LAB", help="A name, such as ridge.")],
) -> None:
    """Add a small working lab to the course, for you to edit."""
    from autograder.course.directory import open_course
    from autograder.distribution.scaffolding import create_lab

    course = open_course(allow_empty=True)
    notebook, spec = map(course.get_relative_path, create_lab(course, lab))
    print(f"Edit {notebook} and {spec}. Then run `gdlabs build {lab}`.")


@app.command("import")
def run_import(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A solved notebook or module, or a directory.")
    ],
    lab: Annotated[str, typer.Option("--lab", metavar="LAB", help="The name of the new lab.")],
) -> None:
    """Make a lab from an Otter, nbgrader or START/END CODE assignment."""
    from autograder.course.directory import open_course
    from autograder.importing.importer import import_assignment

    print(import_assignment(open_course(allow_empty=True), path, lab).format_text())


@app.command("build")
def run_build(
    labs: Annotated[list[str] | None, typer.Argument(help="Only these labs.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only tell whether it is needed.")] = False,
) -> None:
    """Verify the course's labs, and write release/. In a checkout: build the shipped labs."""
    from autograder.course.release_record import is_release_current
    from autograder.distribution.released_lab import find_current_course
    from autograder.release.builder import list_releasable_labs, update_releases

    if (course := find_current_course()) is None:
        return _build_shipped_labs(labs or [], check)
    lab_names = list(map(course.resolve_lab, labs or list_releasable_labs(course)))
    if not check:
        with course.acquire_lock():
            update_releases(course, lab_names, force=True)
        print(f"Built {', '.join(lab_names)}.")
    elif stale_names := [name for name in lab_names if not is_release_current(course, name)]:
        raise UserError(f"Out of date: {', '.join(stale_names)}. Run `gdlabs build`.")
    else:
        print("Everything is current.")


def _build_shipped_labs(labs: list[str], check: bool) -> None:
    from autograder.authoring.repository_build import build_shipped_labs
    from autograder.course.directory import resolve_lab_name
    from autograder.utils.paths import IS_CHECKOUT, list_shipped_labs

    if not IS_CHECKOUT:
        raise UserError(
            "This is not a course directory. Go to one, or make one with `gdlabs init`."
        )
    lab_names = [resolve_lab_name(lab, list_shipped_labs(), "gdlabs") for lab in labs]
    stale_names = ", ".join(
        path.name for path in build_shipped_labs(lab_names or list_shipped_labs(), write=not check)
    )
    if check and stale_names:
        raise UserError(f"Out of date: {stale_names}. Run `gdlabs build`.")
    print(f"Updated {stale_names}." if stale_names else "Everything is current.")


@app.command("gradescope")
def run_gradescope(lab: LabArgument) -> None:
    """Write the lab's autograder.zip for Gradescope."""
    from autograder.course.directory import open_course
    from autograder.grading.gradescope.bundle import write_bundle

    course = open_course()
    print(f"Upload {write_bundle(course, course.resolve_lab(lab))} as the assignment's autograder.")
