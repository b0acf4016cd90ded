"""Validate the name of a lab that is to be added to a course."""

import re

from autograder.course.directory import Course
from autograder.utils.errors import UserError
from autograder.utils.paths import list_shipped_labs


def validate_new_lab_name(course: Course, lab: str) -> None:
    """Raise UserError unless `lab` is a valid name that neither `course` nor gdlabs uses."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", lab):
        raise UserError(f"Name the lab with up to 60 letters, digits, _ and -, not {lab!r}.")
    if lab in list_shipped_labs():
        raise UserError(f"{lab} is a shipped lab. `gdlabs init . --lab {lab}` adds it.")
    existing_names = [
        *course.list_labs(),
        *(path.name for path in course.get_specs_directory(lab).parent.glob("*")),
    ]
    if lab.casefold() in map(str.casefold, existing_names):
        raise UserError(f"source/ or specs/ has {lab} already. Choose another name.")
