"""Store each lab's groups and each student's section, for which nbgrader has no columns.

A group's submission is stored under a separate student id.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.utils.files import read_mapping, write_mapping
from autograder.utils.storage import JsonFormat, Key

Groups = dict[str, list[str]]  # The members' student ids, by the group's student id.


@dataclass(frozen=True)
class _GroupFile:
    groups_by_lab: Annotated[dict[str, Groups], Key("labs")]


_GROUPS_FORMAT = JsonFormat(_GroupFile)
_SECTIONS_FILENAME = "sections.json"


def load_groups(course: Course) -> dict[str, Groups]:
    """Return the groups of every lab, by lab name."""
    group_file = _GROUPS_FORMAT.read_file(_get_groups_path(course))
    return group_file.groups_by_lab if group_file else {}


def save_groups(course: Course, lab: str, groups: Groups) -> None:
    """Replace the groups of `lab`. An empty list means that the members are unknown."""
    _GROUPS_FORMAT.write_file(
        _get_groups_path(course), _GroupFile(load_groups(course) | {lab: groups})
    )


def _get_groups_path(course: Course) -> Path:
    return course.root / STATE_DIRECTORY / "groups.json"


def load_sections(course: Course) -> dict[str, str]:
    """Return the section of each student whose section is known, by student id."""
    return read_mapping(
        course.root / STATE_DIRECTORY / _SECTIONS_FILENAME,
        "Delete it, and run `gdlabs roster` again",
    )


def save_sections(course: Course, sections: dict[str, str]) -> None:
    """Replace the stored sections with `sections`, keyed by student id."""
    write_mapping(course.root / STATE_DIRECTORY / _SECTIONS_FILENAME, sections)
