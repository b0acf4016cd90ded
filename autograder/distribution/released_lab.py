"""Load the released files of a course's labs or of the shipped labs, and summarize notebooks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograder.authoring.packaging import (
    is_support_file,
    list_case_imports,
    read_shipped_cases,
    read_support_files,
)
from autograder.authoring.shipped_notebooks import load_shipped_notebook
from autograder.course.answer_modules import list_released_modules
from autograder.course.directory import Course, open_course, resolve_lab_name
from autograder.course.manifest import Manifest
from autograder.course.settings import CONFIG_FILENAME
from autograder.distribution.course_requirements import read_course_requirements
from autograder.release.builder import list_releasable_labs, update_release
from autograder.utils.files import list_files
from autograder.utils.paths import LABS_DIRECTORY, list_shipped_labs
from gdutils.notebook.cells import Cell, read_cells
from gdutils.notebook.points import format_points, list_graded_parts, sum_points


@dataclass(frozen=True)
class ReleasedLab:
    """The contents of one lab's release directory. Each dict is keyed by file name."""

    name: str
    notebooks: dict[str, bytes]
    files: dict[str, bytes]  # The lab's data and modules.
    support_files: dict[str, bytes]  # `gdutils` with this lab's cases, and the pytest file.
    solutions: dict[str, bytes]  # The instructor's notebooks. Never distribute these.
    # The instructor's version of each answer module, whose stub is in `files`. Never distribute.
    solved_modules: dict[str, bytes] = field(default_factory=dict)
    # The lines of the course's requirements.txt, by distribution name.
    course_requirements: dict[str, str] = field(default_factory=dict)

    def list_sources(self) -> list[str]:
        """Return the source of each code cell and Python file, and the imports of the cases."""
        cells = [cell for content in self.notebooks.values() for cell in read_cells(content)]
        scripts = [content for name, content in self.files.items() if name.endswith(".py")]
        sources = [cell.source for cell in cells if cell.cell_type == "code"]
        sources += list_case_imports(self.support_files)
        return sources + [script.decode(errors="replace") for script in scripts]


def find_current_course() -> Course | None:
    """Return the course that contains the working directory, or None."""
    directories = [Path.cwd(), *Path.cwd().parents]
    roots = [
        path for path in directories if (path / CONFIG_FILENAME).is_file() and _may_be_course(path)
    ]
    return open_course(roots[0]) if roots else None


def _may_be_course(directory: Path) -> bool:
    """Tell a course from a student's or server's directory, which has an nbgrader config too."""
    return any((directory / name).exists() for name in ("source", ".gdlabs/secret", "gradebook.db"))


def load_released_labs(course: Course | None, labs: Sequence[str] = ()) -> list[ReleasedLab]:
    """Return `labs`, or all labs if it is empty. A course's changed labs are released first."""
    names = [_resolve_lab_name(course, lab) for lab in labs] or _list_labs(course)
    if course is None:
        return list(map(_load_shipped_lab, names))
    with course.acquire_lock():
        return [_load_course_lab(course, lab) for lab in names]


def load_selected_labs(
    course: Course | None, manifest: Manifest, requested_labs: Sequence[str]
) -> list[ReleasedLab]:
    """Add `requested_labs` to `manifest.labs` and return those labs, or all if it is None."""
    if requested_labs:
        manifest.labs = sorted(
            {*(manifest.labs or []), *(_resolve_lab_name(course, lab) for lab in requested_labs)}
        )
    if manifest.labs is None:
        return load_released_labs(course)
    existing_labs = [lab for lab in manifest.labs if lab in _list_labs(course)]
    # If none exists, the error names the first of `manifest.labs`.
    return load_released_labs(course, existing_labs or manifest.labs)


def _resolve_lab_name(course: Course | None, lab: str) -> str:
    return (
        course.resolve_lab(lab) if course else resolve_lab_name(lab, list_shipped_labs(), "gdlabs")
    )


def _list_labs(course: Course | None) -> list[str]:
    return list_releasable_labs(course) if course else list_shipped_labs()


def _load_shipped_lab(lab: str) -> ReleasedLab:
    name = f"{lab}.ipynb"
    student_notebook, solution = (LABS_DIRECTORY / name).read_bytes(), load_shipped_notebook(lab)
    return ReleasedLab(
        lab,
        {name: student_notebook},
        {},
        read_support_files() | read_shipped_cases(lab),
        {name: solution},
    )


def _load_course_lab(course: Course, lab: str) -> ReleasedLab:
    record, source_directory = update_release(course, lab), course.get_directory("source", lab)
    names = record.notebooks
    paths = list_files(course.get_directory("release", lab))
    files = {name: path.read_bytes() for name, path in paths.items()}
    support_files = {name: files[name] for name in files if is_support_file(name)}
    return ReleasedLab(
        lab,
        {name: files[name] for name in names},
        {name: files[name] for name in files if name not in names and name not in support_files},
        support_files,
        {name: (source_directory / name).read_bytes() for name in names},
        {name: (source_directory / name).read_bytes() for name in list_released_modules(record)},
        read_course_requirements(course.root),
    )


@dataclass(frozen=True)
class NotebookSummary:
    """The description of a notebook on the start page of a kit or site."""

    title: str
    has_heading: bool
    introduction: str  # The first paragraph, in Markdown.
    size_text: str  # Such as "2 exercises, 4 points".


def summarize_notebook(default_title: str, cells: Sequence[Cell]) -> NotebookSummary:
    """Return the summary of `cells`. `default_title` is used if they have no heading."""
    prose = next((cell.source for cell in cells if cell.cell_type != "code"), "")
    heading = re.search(r"(?m)^# +(.+)$", prose)
    paragraphs = re.split(r"\n\s*\n", re.sub(r"(?m)^#.*$", "", prose).strip())
    parts = list_graded_parts(cells)
    question_count = sum(part.is_manually_graded for part in parts)
    counts = {"exercise": len(parts) - question_count, "written question": question_count}
    size_phrases = [
        f"{count} {noun}{'s' if count > 1 else ''}" for noun, count in counts.items() if count
    ]
    if parts:
        size_phrases.append(format_points(sum_points(parts)))
    title = heading[1].strip() if heading else default_title
    return NotebookSummary(title, bool(heading), paragraphs[0], ", ".join(size_phrases))
