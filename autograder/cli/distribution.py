"""Commands that distribute the labs to students."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.arguments import DirectoryArgument, LabArgument

app = typer.Typer()

LabsOption = Annotated[
    list[str] | None,
    typer.Option("--lab", metavar="LAB", help="Only this lab, and those named before. Repeat it."),
]


@app.command("handout")
def run_handout(lab: LabArgument) -> None:
    """Write the lab to handouts/, as one notebook that needs no other file."""
    from autograder.distribution.handout import write_handouts
    from autograder.distribution.released_lab import find_current_course

    for path in write_handouts(find_current_course(), lab):
        print(f"Hand out {path} ({path.stat().st_size / 1000:,.0f} kB).")


@app.command("site")
def run_site(
    directory: DirectoryArgument,
    lab: LabsOption = None,
    pyodide: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="An unpacked Pyodide, for the site to serve itself."),
    ] = None,
) -> None:
    """Write or update a static site on which the labs can be read, downloaded and run."""
    from autograder.distribution.released_lab import find_current_course
    from autograder.distribution.static_site.writer import write_site

    course = find_current_course()
    print("Building the site. A lab that has changed is run, to draw its figures.", flush=True)
    site_report = write_site(directory, course, pyodide, lab or [])
    print(site_report.changes.format_summary(), *site_report.notices, sep="\n")
    origin = "this course's" if course else "the shipped"
    print(f"The site of {origin} labs is in {directory.resolve()}. Copy it to any web host.")


@app.command("kit")
def run_kit(directory: DirectoryArgument, lab: LabsOption = None) -> None:
    """Write or update the student kit. Work in it is never overwritten."""
    from autograder.distribution.released_lab import find_current_course
    from autograder.distribution.student_package import write_kit

    course = find_current_course()
    print(write_kit(directory, course, lab or []).format_summary())
    origin = "this course's" if course else "the shipped"
    print(f"The kit of {origin} labs is in {directory.resolve()}. Its README.md says how to start.")


@app.command("start", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run_start(directory: DirectoryArgument, context: typer.Context) -> None:
    """Write or update the student kit, and open it. Further options go to JupyterLab."""
    from autograder.distribution.jupyterlab import open_kit
    from autograder.distribution.released_lab import find_current_course
    from autograder.distribution.student_package import write_kit

    print(write_kit(directory, find_current_course()).format_summary(), flush=True)
    raise typer.Exit(open_kit(directory, context.args))
