"""An nbgrader course directory: its config, subdirectories, gradebook, lock and secret."""

import glob
import os
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

from filelock import FileLock, Timeout
from jupyter_core.paths import jupyter_config_path
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from traitlets import TraitError
from traitlets.config import Config, PyFileConfigLoader

from autograder.course.database import patch_database_setup
from autograder.course.manifest import STATE_DIRECTORY, read_manifest
from autograder.course.settings import CONFIG_FILENAME, Grading, validate_setting_names
from autograder.utils.errors import UserError
from autograder.utils.text import format_for_terminal

_MISSING_SECRET_WARNING = (
    f"{STATE_DIRECTORY}/secret is missing, although work has been graded here. A new secret was "
    "made, so everyone is graded again, on new cases. Marks and comments stay. If you have a "
    f"backup of {STATE_DIRECTORY}/, restore it: it also holds your LMS's ids and the earlier "
    "attempts."
)


class Course:
    """An nbgrader course, with its validated `Grading` settings."""

    def __init__(self, config: Config, coursedir: CourseDirectory) -> None:
        self.config, self.coursedir, self.root = config, coursedir, Path(coursedir.root)
        validate_setting_names(config, Grading)
        self.settings = Grading(config=config)
        read_manifest(self.root, "course")
        self.log_warning: Callable[[str], None] = _print_warning  # For non-fatal problems.
        self.excluded_students = coursedir.student_id_exclude.split(",")

    def get_directory(self, step: str, lab: str, student: str = ".") -> Path:
        """Return the directory of `step`: source, release, submitted, autograded or feedback."""
        return Path(
            self.coursedir.format_path(getattr(self.coursedir, f"{step}_directory"), student, lab)
        )

    def get_specs_directory(self, lab: str) -> Path:
        """Return the directory that holds the course's specs for `lab`."""
        return self.root / "specs" / lab

    def get_relative_path(self, path: Path) -> str:
        """Return `path` relative to the course root, with forward slashes."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def list_labs(self) -> list[str]:
        """Return the sorted names of the labs in source/."""
        return [
            lab
            for lab in self._list_matching_names(self.get_directory("source", "\0"))
            if lab[0] != "."
        ]

    def list_students(self, step: str, lab: str) -> list[str]:
        """Return the sorted ids of the students who have a directory for `lab` in `step`."""
        return self._list_matching_names(self.get_directory(step, lab, "\0"))

    def list_submitters(self, lab: str) -> list[str]:
        """Return the sorted ids of the students who have submitted `lab`."""
        return self.list_students("submitted", lab)

    def _list_matching_names(self, pattern: Path) -> list[str]:
        """Return the names that replace the NUL in `pattern` to give an existing directory."""
        prefix, _, suffix = str(pattern).partition("\0")
        paths = glob.glob(f"{glob.escape(prefix)}*{glob.escape(suffix)}", include_hidden=True)  # noqa: PTH207
        directories = (path for path in paths if Path(path).is_dir())
        names = (path[len(prefix) : len(path) - len(suffix)] for path in directories)
        return sorted(name for name in names if name not in (".ipynb_checkpoints", "__pycache__"))

    def resolve_lab(self, name: str) -> str:
        """Return the lab in source/ that `name` refers to, or raise UserError."""
        return resolve_lab_name(name, self.list_labs(), "This course")

    @contextmanager
    def open_gradebook(self) -> Iterator[Gradebook]:
        """Open the gradebook, and convert a database error to a UserError."""
        try:
            with Gradebook(
                self.coursedir.db_url, self.coursedir.course_id or "default_course"
            ) as gradebook:
                yield gradebook
        except DatabaseError as error:
            raise UserError(
                f"The gradebook cannot be used ({error.orig}). Close whatever else is writing to "
                "it, or restore it from a backup, and try again."
            ) from error

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Hold the course lock, which guards changes to submissions and scores.

        Raise UserError if another process holds it. The operating system releases it if that
        process is killed.
        """
        (self.root / STATE_DIRECTORY).mkdir(exist_ok=True)
        if self.coursedir.groupshared:
            self._share_with_group()
        try:
            lock = FileLock(self.root / STATE_DIRECTORY / "lock").acquire(timeout=0)
        except Timeout:
            raise UserError("Another gdlabs command is running here. Wait for it to end.") from None
        with lock:
            yield

    def _share_with_group(self) -> None:
        """Give the group access to new files, and to those that predate `groupshared`."""
        os.umask(os.umask(0o007) & 0o007)
        secret_path = self.root / STATE_DIRECTORY / "secret"
        if secret_path.exists() and secret_path.stat().st_mode & 0o060 != 0o060:
            for path in self.root.rglob("*"):
                with suppress(OSError):  # Only a file's owner can change its mode.
                    if not path.is_symlink():
                        path.chmod(path.stat().st_mode | (0o2070 if path.is_dir() else 0o060))

    def get_file_mode(self, converter_name: str) -> int:
        """Return the mode for the output of an nbgrader converter. A setting of 644 is octal."""
        octal_digits = 664 if self.coursedir.groupshared else 644
        for section in ("BaseConverter", converter_name):
            octal_digits = self.config.get(section, {}).get("permissions") or octal_digits
        return int(str(octal_digits), 8)

    def restrict_permissions(self, path: Path) -> None:
        """Make `path` accessible only to its owner, and to the group if `groupshared` is set."""
        path.chmod(0o660 if self.coursedir.groupshared else 0o600)

    def load_secret(self) -> str:
        """Return the secret that seeds the course's generated cases, creating it on first use."""
        path = self.root / STATE_DIRECTORY / "secret"
        if not path.exists() or not path.stat().st_size:
            if any(self.list_students("autograded", lab) for lab in self.list_labs()):
                self.log_warning(_MISSING_SECRET_WARNING)
            path.parent.mkdir(exist_ok=True)
            path.touch()
            self.restrict_permissions(path)
            path.write_text(secrets.token_hex(32), encoding="ascii")
        return path.read_text(encoding="ascii").strip()


def _print_warning(text: str) -> None:
    print(format_for_terminal(text.split("\n")), file=sys.stderr)


def resolve_lab_name(name: str, labs: list[str], owner: str) -> str:
    """Return the lab in `labs` that `name` refers to, or raise a UserError that names `owner`.

    `name` may be a path such as `source/lab/`, which shell completion produces.
    """
    if (name := Path(name).name) not in labs:
        close_matches = [lab for lab in labs if name in lab] or get_close_matches(name, labs)
        suggestion = f"Choose from {', '.join(labs)}."
        if close_matches:
            suggestion = f"Did you mean {close_matches[0]}?"
        raise UserError(f"{owner} has no lab {name!r}. {suggestion}")
    return name


def select_names(names: list[str], pattern: str) -> list[str]:
    """Return `pattern` if it is in `names`, or else the names that match it as a glob."""
    return [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]


def open_course(directory: Path = Path(), allow_empty: bool = False) -> Course:
    """Load the course in `directory`. Unlike nbgrader, raise UserError for an invalid config.

    Unless `allow_empty` is set, the course must have at least one lab.
    """
    patch_database_setup()
    directory = directory.resolve()
    config = Config({"CourseDirectory": {"root": str(directory)}})
    for config_directory in [*reversed(jupyter_config_path()), str(directory)]:
        if (path := Path(config_directory, CONFIG_FILENAME)).is_file():
            try:
                config.merge(
                    PyFileConfigLoader(CONFIG_FILENAME, path=config_directory).load_config()
                )
            except Exception as error:
                raise UserError(f"Fix {path}: {type(error).__name__}: {error}") from error
    try:
        course = Course(config, CourseDirectory(config=config))
    except TraitError as error:
        raise UserError(f"Fix {CONFIG_FILENAME}: {error}") from error
    if not course.list_labs() and not (allow_empty and (directory / CONFIG_FILENAME).is_file()):
        parent_courses = [
            parent for parent in directory.parents if (parent / CONFIG_FILENAME).is_file()
        ]
        suggestion = "Go to one, or make one with `gdlabs init DIR`."
        if parent_courses:
            suggestion = f"Go to {parent_courses[0]}."
        raise UserError(f"{directory} is not a course directory. {suggestion}")
    return course
