"""Find and load an exercise's spec and its alternative solutions in styles/."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module, invalidate_caches
from pathlib import Path
from traceback import extract_tb
from types import ModuleType

from autograder.spec import Exercise
from autograder.utils.errors import UserError
from autograder.utils.paths import SPECS_DIRECTORY
from gdutils.analysis.names import hash_source


@dataclass(frozen=True)
class Style:
    """Hold the cell source of an alternative correct solution, and its file and line."""

    source: str
    location: str


def find_spec(spec_directory: Path | None, lab: str, name: str) -> Path | None:
    """Return the path of the spec `name` in `spec_directory`, or else among the shipped specs.

    All shipped labs are searched, `lab` first, so that a renamed or merged lab keeps its specs.
    """
    if not name.isidentifier():
        return None
    directories = [
        *([spec_directory] if spec_directory else []),
        SPECS_DIRECTORY / lab,
        *sorted(SPECS_DIRECTORY.glob("[0-9]*")),
    ]
    return next(filter(Path.is_file, (directory / f"{name}.py" for directory in directories)), None)


def import_spec_module(path: Path) -> ModuleType:
    """Import the spec or the concept generators at `path`.

    Its directory becomes a package, so that specs can share code by `from .helpers import ...`.
    """
    package = f"specs_{hash_source(str(path.parent))}"
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(path.parent)]
    invalidate_caches()
    with locate_spec_errors(path):
        return import_module(f"{package}.{path.stem}")


def load_spec(path: Path) -> Exercise:
    """Import the spec at `path`, and return its `exercise`."""
    exercise = getattr(import_spec_module(path), "exercise", None)
    if not isinstance(exercise, Exercise):
        line_count = len(path.read_bytes().splitlines()) or 1
        raise UserError(
            f"Fix {path}, line {line_count}: end it with `exercise = Exercise(cases=...)`."
        )
    return exercise


def load_styles(spec_path: Path) -> list[Style]:
    """Return the alternative solutions for `spec_path`, each of which follows a `# %%` line.

    Code above the first such line is only for editors and linters.
    """
    path = spec_path.parent / "styles" / spec_path.name
    text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    preamble, *cells = re.split(r"(?m)^# %%.*$", text)
    styles, line_number = [], preamble.count("\n") + 1
    for cell in cells:
        styles.append(Style(cell.strip(), f"{path}, line {line_number}"))
        line_number += cell.count("\n")
    return styles


@contextmanager
def locate_spec_errors(spec_path: Path, default_location: str = "") -> Iterator[None]:
    """Convert an exception to a UserError that names the innermost line in the spec's directory.

    If the traceback has no such line, name `default_location`, or else `spec_path`.
    """
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        frames = [(frame.filename, frame.lineno) for frame in extract_tb(error.__traceback__)]
        message = str(error)
        if isinstance(error, SyntaxError):
            frames, message = [*frames, (str(error.filename), error.lineno)], error.msg
        spec_locations = [
            f"{file}, line {line_number}"
            for file, line_number in frames
            if Path(file).is_relative_to(spec_path.parent)
        ]
        location = spec_locations[-1] if spec_locations else (default_location or spec_path)
        raise UserError(f"Fix {location}: {type(error).__name__}: {message}") from error
