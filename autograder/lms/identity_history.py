"""Store the names, ids and groups that earlier LMS files contained.

A student who has left is in no current file, but may still own work that was matched by name.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.lms.users import Lms
from autograder.utils.storage import JsonFormat, Key


@dataclass(frozen=True)
class RosterGroup:
    """A group that the latest grade file names, with its members' student ids."""

    name: Annotated[str, Key("name")]
    member_ids: Annotated[list[str], Key("members")]


@dataclass
class RosterHistory:
    """The accumulated evidence from one LMS's files. Names are keys made by `fold_name`."""

    # The download ids, and the logins or emails, that have appeared under each name.
    ids_by_name: Annotated[dict[str, list[str]], Key("ids")] = field(default_factory=dict)
    logins_by_name: Annotated[dict[str, list[str]], Key("logins")] = field(default_factory=dict)
    shared_names: Annotated[list[str], Key("shared_names")] = field(default_factory=list)
    # Students whose download id and login were joined by an id or an email, not by a name.
    verified_ids: Annotated[list[str], Key("verified")] = field(default_factory=list)
    groups: Annotated[list[RosterGroup], Key("groups")] = field(default_factory=list)


_FORMAT = JsonFormat(RosterHistory)


def load_history(course: Course, lms: Lms) -> RosterHistory:
    """Return the stored history of `lms`, which is empty before its first file."""
    return _FORMAT.read_file(_get_path(course, lms)) or RosterHistory()


def save_history(course: Course, lms: Lms, history: RosterHistory) -> None:
    """Store `history` if it differs from what is stored."""
    if history != load_history(course, lms):
        _FORMAT.write_file(_get_path(course, lms), history)


def _get_path(course: Course, lms: Lms) -> Path:
    return course.root / STATE_DIRECTORY / f"{lms.name.lower()}_history.json"
