"""The intermediate results of an import."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode

from autograder.utils.errors import UserError
from autograder.utils.text import decode_bytes


class AmbiguousSolutionError(UserError):
    """Signal that the solution cannot be distinguished from the given code."""


@dataclass
class Notes:
    """Accumulate what the instructor is told about an import."""

    changes: list[str] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)  # What was not converted.
    tasks: list[str] = field(default_factory=list)  # What is left to do.

    def extend(self, other: "Notes", prefix: str = "") -> None:
        """Append the messages of `other`, each after `prefix`."""
        self.changes += [prefix + message for message in other.changes]
        self.omissions += [prefix + message for message in other.omissions]
        self.tasks += [prefix + message for message in other.tasks]


@dataclass
class ConvertedNotebook:
    """Hold a solved notebook with nbgrader metadata, which the import's steps edit in place."""

    name: str  # The file name.
    format_name: str
    cells: list[NotebookNode]
    has_original_points: bool = True  # Otherwise its tests and points are to be inferred.
    setup_lines: list[str] = field(default_factory=list)  # For the locked first cell.
    lists_its_files: bool = False  # Students got only the files that the configuration names.
    # Files and directories that the original's configuration names, for students and for tests.
    public_paths: list[str] = field(default_factory=list)
    private_paths: list[str] = field(default_factory=list)


@dataclass
class LabFiles:
    """Hold the files that go beside a lab's notebooks, by relative name."""

    contents: dict[str, Path | bytes] = field(default_factory=dict)
    held_back_names: set[str] = field(default_factory=set)  # Tests have them, but not students.
    answer_modules: set[str] = field(default_factory=set)

    def read_text(self, name: str) -> str:
        """Return the content of the text file `name`."""
        content = self.contents[name]
        return decode_source(content.read_bytes() if isinstance(content, Path) else content)


def decode_source(content: bytes) -> str:
    """Return the text of a source file, with LF line endings."""
    return re.sub("\r\n?", "\n", decode_bytes(content).unicode_markup or "")
