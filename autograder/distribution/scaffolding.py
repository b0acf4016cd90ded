"""Create or upgrade a course (`gdlabs init`), and add an example lab to it (`gdlabs new`)."""

import re
from collections.abc import Sequence
from pathlib import Path

from autograder.authoring.shipped_notebooks import convert_text_to_notebook, load_shipped_notebook
from autograder.course.directory import Course, open_course, resolve_lab_name
from autograder.course.lab_names import validate_new_lab_name
from autograder.course.manifest import InstallReport, Manifest, install_files, read_manifest
from autograder.course.settings import CONFIG_FILENAME
from autograder.distribution.templating import read_template, render_template
from autograder.gradebook.term_check import confirm_current_term, validate_current_term
from autograder.release.builder import update_release, update_releases
from autograder.utils.files import write_files_atomically
from autograder.utils.paths import SOLUTIONS_DIRECTORY, list_shipped_labs

# Changes that apply to every exercise. Append only: a course's manifest counts those announced.
# The build reports the changes to single exercises, by comparing their case files.
GRADING_CHANGES = (
    "Random generators are seeded for each case, so an unseeded answer always gets one score.",
    "An answer that passes at any `check` keeps its points, even if it is redefined later.",
    "An answer that passed for the student but fails in the grader needs attention, in place of 0.",
    "So does an answer whose check is itself at fault, as when its rule is missing.",
    "A list that holds one boolean no longer passes for that boolean.",
)


def make_course_id(directory: Path) -> str:
    """Return the default course id, which is made from the name of `directory`."""
    return re.sub(r"[^a-z0-9]+", "-", directory.resolve().name.lower()).strip("-") or "gdlabs"


def init_course(
    directory: Path, labs: Sequence[str] = (), same_term: bool = False
) -> InstallReport:
    """Make or upgrade a course. It gets the shipped `labs`, and keeps those that it has.

    `same_term` confirms that scores whose files are gone belong to the current term.
    """
    requested_labs = [resolve_lab_name(lab, list_shipped_labs(), "gdlabs") for lab in labs]
    manifest = read_manifest(directory, "course")
    config_text = render_template("course_config.txt", course_id=make_course_id(directory))
    config = {CONFIG_FILENAME: config_text.encode()}
    if not manifest.file_digests:
        manifest.announced_change_count = len(GRADING_CHANGES)
    if requested_labs and not manifest.file_digests:
        manifest.labs = []
    if manifest.labs is not None:
        manifest.labs = sorted({*manifest.labs, *requested_labs})
    config_changes = install_files(directory, manifest, config, write_once=config)
    course = open_course(directory, allow_empty=True)
    with course.acquire_lock():
        with course.open_gradebook() as gradebook:
            if same_term:
                confirm_current_term(course, gradebook)
            validate_current_term(course, gradebook)
        _announce_grading_changes(course, manifest)
        notebooks, notes = {}, {}
        for lab in _select_shipped_labs(course, manifest, requested_labs):
            notebooks[_get_notebook_name(course, lab)] = load_shipped_notebook(lab)
            if (path := SOLUTIONS_DIRECTORY / "notes" / f"{lab}.md").is_file():
                notes[f"notes/{path.name}"] = path.read_bytes()
        # Students may already have a notebook, so even an unedited one is not overwritten.
        changes = install_files(course.root, manifest, notebooks | notes, write_once=notebooks)
        course.load_secret()
        update_releases(course, [lab for lab in course.list_labs() if _uses_gdlabs(course, lab)])
    return InstallReport(
        config_changes.written + changes.written, config_changes.skipped + changes.skipped
    )


def _announce_grading_changes(course: Course, manifest: Manifest) -> None:
    if changes := GRADING_CHANGES[manifest.announced_change_count :]:
        heading = "From now on, also when work is graded again, in every exercise:"
        course.log_warning("\n- ".join([heading, *changes]))
        course.log_warning("Write handouts, kits and sites again, so that students' checks agree.")
        manifest.announced_change_count = len(GRADING_CHANGES)


def _get_notebook_name(course: Course, lab: str) -> str:
    return course.get_relative_path(course.get_directory("source", lab) / f"{lab}.ipynb")


def _select_shipped_labs(
    course: Course, manifest: Manifest, requested_labs: list[str]
) -> list[str]:
    """Return the labs to install. A missing notebook is restored, but not a deleted directory."""
    selected_labs = []
    for lab in list_shipped_labs():
        directory = course.get_directory("source", lab)
        if directory.is_dir():
            is_renamed = (
                any(directory.glob("*.ipynb")) and not (directory / f"{lab}.ipynb").exists()
            )
            should_install = not is_renamed
        else:
            is_selected = manifest.labs is None or lab in manifest.labs
            should_install = (
                is_selected and _get_notebook_name(course, lab) not in manifest.file_digests
            )
        if should_install or lab in requested_labs:
            selected_labs.append(lab)
    return selected_labs


def _uses_gdlabs(course: Course, lab: str) -> bool:
    """Return whether `lab` uses gdlabs. Other assignments may be unfinished and are skipped."""
    return lab in list_shipped_labs() or (course.get_directory("source", lab) / "gdutils").is_dir()


def create_lab(course: Course, lab: str) -> list[Path]:
    """Create and release the example lab `lab`, and return the paths of its notebook and spec."""
    validate_new_lab_name(course, lab)
    # Exercises of two labs cannot share a name in one kit.
    exercise = "mean_miss"
    if any(course.get_specs_directory(lab).parent.glob(f"*/{exercise}.py")):
        exercise += f"_{lab.replace('-', '_')}"
    notebook = render_template("new_lab.txt", lab=lab, exercise=exercise)
    path = course.get_directory("source", lab) / f"{lab}.ipynb"
    files = {
        path: convert_text_to_notebook(notebook, path),
        course.get_specs_directory(lab) / f"{exercise}.py": read_template("new_spec.txt").encode(),
    }
    with course.acquire_lock():
        write_files_atomically(files)
        update_release(course, lab)
    return list(files)
