"""`gdlabs init DIR --from COURSE`: start a new term from a course, which is only read."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook
from sqlalchemy import URL, make_url
from sqlalchemy.exc import DatabaseError

from autograder.authoring.marking_guide import parse_code_guide, parse_guide
from autograder.course.directory import Course, open_course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.course.settings import CONFIG_FILENAME
from autograder.distribution.scaffolding import make_course_id
from autograder.gradebook.repository import load_credit_rules, save_credit_rule
from autograder.gradebook.rubrics import RubricItem, load_rubrics, save_rubric
from autograder.utils.errors import UserError
from gdutils.notebook.cells import read_cells

_STUDENT_STEPS = ("submitted", "autograded", "feedback")
# release/ and its records show which files are withheld, and contain those added manually.
_COPIED_STEPS = ("source", "release")
_COPIED_PATTERNS = (
    *("*.py", "requirements.txt", "autotests.yml", "specs", "notes"),
    *(f"{STATE_DIRECTORY}/manifest.json", f"{STATE_DIRECTORY}/released"),
)
_CACHE_NAMES = {"__pycache__", ".ipynb_checkpoints", ".pytest_cache"}
_COURSE_ID_LINE = re.compile(r"""(?m)^c\.CourseDirectory\.course_id *= *(["']).*?\1""")


def copy_course(previous_directory: Path, directory: Path) -> list[str]:
    """Copy labs, specs, notes, settings, rubrics and partial-credit rules to an empty `directory`.

    Return the names of the instructor's other top-level files, which may hold students' data.
    """
    previous, directory = open_course(previous_directory), directory.resolve()
    if directory.is_relative_to(previous.root.resolve()):
        raise UserError(f"{directory} is inside {previous.root}. Choose a directory outside it.")
    if directory.exists() and (directory.is_file() or any(directory.iterdir())):
        raise UserError(f"{directory} is not empty. --from needs a new or empty directory.")
    paths = _list_copied_paths(previous)
    directory.mkdir(parents=True, exist_ok=True)
    try:
        for path in paths:
            _copy_path(previous, paths, path, directory / path.relative_to(previous.root))
        _copy_grading_rules(previous, _open_copy(previous, directory))
    except BaseException:
        shutil.rmtree(directory)
        raise
    known_names = {*_STUDENT_STEPS, "gradebook.db", "quizzes", *_CACHE_NAMES}
    known_names.update(path.name for path in directory.iterdir())
    return sorted(path.name for path in previous.root.iterdir() if path.name not in known_names)


def _get_step_directory(course: Course, step: str) -> Path:
    return course.root / getattr(course.coursedir, f"{step}_directory")


def _list_copied_paths(course: Course) -> list[Path]:
    paths = {path for pattern in _COPIED_PATTERNS for path in course.root.glob(pattern)}
    paths |= {_get_step_directory(course, step) for step in _COPIED_STEPS}
    paths |= {course.root / name for name in course.settings.readable}
    paths = {Path(os.path.normpath(path)) for path in paths if path.exists()}
    paths = {path for path in paths if course.root in path.parents}
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def _copy_path(previous: Course, copied_paths: list[Path], path: Path, target: Path) -> None:
    """Copy a file or a tree, writable even if the previous course was archived read-only."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink() and _is_private(previous, path.resolve()):
        return
    # A linked source/ or lab is copied, or the new term's builds would write through the link.
    lab_parents = {_get_step_directory(previous, step) for step in _COPIED_STEPS}
    is_edited_in_place = not lab_parents.isdisjoint([path, path.parent]) or (
        path in copied_paths and path.name not in previous.settings.readable
    )
    if path.is_symlink() and not is_edited_in_place:
        destination = path.resolve()
        is_copied = any(map(destination.is_relative_to, copied_paths))
        target.symlink_to(os.path.relpath(destination, path.parent) if is_copied else destination)
    elif path.is_dir():
        target.mkdir()
        for child in path.iterdir():
            if child.name not in _CACHE_NAMES:
                _copy_path(previous, copied_paths, child, target / child.name)
    elif path.is_file():
        shutil.copy(path, target)
        target.chmod(target.stat().st_mode | 0o200)


def _is_private(course: Course, destination: Path) -> bool:
    """Return whether a link to `destination` would expose the students' data of `course`."""
    private_paths = [_get_step_directory(course, step) for step in _STUDENT_STEPS]
    private_paths += [course.root / name for name in (STATE_DIRECTORY, "gradebook.db", "quizzes")]
    return course.root.is_relative_to(destination) or any(
        destination.is_relative_to(path.resolve()) for path in private_paths
    )


def _open_copy(previous: Course, directory: Path) -> Course:
    """Give the copied config its own course id, root and gradebook, and open the course."""
    config_path = directory / CONFIG_FILENAME
    if not config_path.is_file():
        raise UserError(f"{previous.root} has no {CONFIG_FILENAME}, so it is not a course.")
    # nbgrader's exchange stores submissions by course id.
    course_id = make_course_id(directory)
    if course_id == previous.coursedir.course_id:
        course_id += f"-{datetime.now(UTC):%Y-%m}"
    id_line = f'c.CourseDirectory.course_id = "{course_id}"'
    config = _COURSE_ID_LINE.sub(id_line, config_path.read_text("utf-8"))
    config_path.write_text(config, "utf-8")

    course, overrides = open_course(directory, allow_empty=True), []
    if course.coursedir.course_id != course_id:
        overrides.append(id_line)
    if course.root != directory:
        overrides.append(f"c.CourseDirectory.root = {str(directory)!r}")
    if "db_url" in course.config.CourseDirectory:
        overrides.append('del c.CourseDirectory["db_url"]')
    if overrides:
        comment = "# Added by `gdlabs init --from`, so that nothing is shared with the last term."
        config_path.write_text("\n".join([config, comment, *overrides, ""]), "utf-8")
        course = open_course(directory, allow_empty=True)
    for step in (*_COPIED_STEPS, *_STUDENT_STEPS):
        if not _get_step_directory(course, step).resolve().is_relative_to(directory):
            raise UserError(
                f"c.CourseDirectory.{step}_directory is outside {previous.root}, so both terms "
                f"would share it. Make it a relative path in {CONFIG_FILENAME}, and try again."
            )
    return course


def _copy_grading_rules(previous: Course, course: Course) -> None:
    with _open_gradebook_copy(previous) as previous_gradebook, course.open_gradebook() as gradebook:
        for lab in course.list_labs():
            for (cell, cause), rule in load_credit_rules(previous_gradebook, lab).items():
                save_credit_rule(gradebook, lab, cell, cause, rule)
            for cell, rubric in load_rubrics(previous_gradebook, lab).items():
                # An unedited rubric is not stored, so that it follows edits to its marking guide.
                if rubric != _read_guide_rubric(course, lab, cell):
                    save_rubric(gradebook, lab, cell, rubric)
        gradebook.db.commit()


def _read_guide_rubric(course: Course, lab: str, cell_key: str) -> list[RubricItem]:
    notebook_name, _, grade_id = cell_key.partition("/")
    path = course.get_directory("source", lab) / f"{notebook_name}.ipynb"
    for cell in read_cells(path.read_bytes()) if path.is_file() else []:
        if cell.grade_id == grade_id:
            guide = (parse_code_guide if cell.cell_type == "code" else parse_guide)(cell.source)
            return [RubricItem(number, *item) for number, item in enumerate(guide.rubric_items, 1)]
    return []


@contextmanager
def _open_gradebook_copy(course: Course) -> Iterator[Gradebook]:
    """Open a temporary copy of an SQLite gradebook, since nbgrader writes to one that it opens."""
    url = make_url(course.coursedir.db_url)
    with TemporaryDirectory() as temporary_directory:
        if url.get_backend_name() == "sqlite":
            original, copy = course.root / str(url.database), Path(temporary_directory, "copy.db")
            for suffix in ("", "-journal", "-wal"):
                if Path(f"{original}{suffix}").is_file():
                    shutil.copyfile(f"{original}{suffix}", f"{copy}{suffix}")
            url = URL.create("sqlite", database=str(copy))
        try:
            course_id = course.coursedir.course_id or "default_course"
            with Gradebook(url.render_as_string(hide_password=False), course_id) as gradebook:
                yield gradebook
        except DatabaseError as error:
            raise UserError(
                f"The gradebook of {course.root} cannot be read ({error.orig}). It holds the "
                "rubrics and partial-credit rules. Restore it, or move it away to do without them."
            ) from error
