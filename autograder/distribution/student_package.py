"""`gdlabs kit`: write an installable package of labs for students, without any solutions."""

import shlex
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import quote

from autograder.authoring.case_files import parse_suites
from autograder.authoring.packaging import STUDENT_LIBRARIES, list_requirements, read_support_files
from autograder.course.directory import Course
from autograder.course.manifest import InstallReport, install_files, read_manifest
from autograder.distribution.released_lab import ReleasedLab, load_selected_labs, summarize_notebook
from autograder.distribution.templating import render_template
from autograder.utils.errors import UserError
from gdutils.notebook.cells import read_cells

START_PAGE = "START.md"


def write_kit(
    directory: Path, course: Course | None = None, requested_labs: Sequence[str] = ()
) -> InstallReport:
    """Write a kit to `directory`, with the labs of `course` or else the shipped labs."""
    manifest, package = read_manifest(directory, "kit"), distribution("gdlabs")
    labs = load_selected_labs(course, manifest, requested_labs)
    dependencies = list_requirements(
        STUDENT_LIBRARIES, [source for lab in labs for source in lab.list_sources()]
    )
    pyproject = render_template(
        "kit_pyproject.toml", version=package.version, requirements=dependencies
    )
    files = _merge_lab_files(labs)
    files["pyproject.toml"] = pyproject.encode()
    files["README.md"] = render_template(
        "kit_README.md", example=_get_example_keyword(labs)
    ).encode()
    files.setdefault(f"labs/{START_PAGE}", _render_start_page(labs))
    files["LICENSE"] = (package.read_text("licenses/LICENSE") or "").encode()
    return install_files(directory, manifest, files, prune_prefix="")


def _merge_lab_files(labs: list[ReleasedLab]) -> dict[str, bytes]:
    """Return one `gdutils` with the cases of all `labs`, and `labs/` with their other files."""
    support_files, kit_files = read_support_files(), dict[str, bytes]()
    owners: dict[str, tuple[str, object]] = {}
    for lab in labs:
        contents, suites = lab.files | lab.notebooks, parse_suites(lab.support_files)
        files = {f"labs/{_get_kit_path(lab, name)}": content for name, content in contents.items()}
        exercises = {f"the exercise {name}": suite for name, suite in suites.items()}
        for name, content in (files | exercises).items():
            owner, existing_content = owners.setdefault(name, (lab.name, content))
            if existing_content != content:
                raise UserError(
                    f"{owner} and {lab.name} both have {name}, and one kit cannot hold both. "
                    "Rename one, or distribute each lab's directory in release/."
                )
        support_files |= lab.support_files
        kit_files |= files
    for name, content in support_files.items():
        kit_files[name if name.startswith("gdutils/") else f"labs/{name}"] = content
    return kit_files


def _get_kit_path(lab: ReleasedLab, name: str) -> str:
    """Return the path below `labs/`. An assignment without `gdutils` gets a subdirectory."""
    return name if lab.support_files else f"{lab.name}/{name}"


def _get_example_keyword(labs: list[ReleasedLab]) -> str:
    """Return a notebook's name for the `pytest -k` example."""
    names = [Path(name).stem for lab in labs if lab.support_files for name in lab.notebooks]
    return shlex.quote(names[0]) if names else "NAME"


def _render_start_page(labs: list[ReleasedLab]) -> bytes:
    notebooks = [
        (summarize_notebook(Path(name).stem, read_cells(content)), quote(_get_kit_path(lab, name)))
        for lab in labs
        for name, content in lab.notebooks.items()
    ]
    return render_template(
        "kit_start.md", notebooks=notebooks, example=_get_example_keyword(labs)
    ).encode()
