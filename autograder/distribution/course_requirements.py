"""Read the libraries in a course's requirements.txt, so that a handout can name them."""

import re
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from autograder.utils.text import decode_bytes


def read_course_requirements(course_root: Path) -> dict[str, str]:
    """Return the requirements in the course's requirements.txt, by canonical distribution name.

    Options, paths and URLs are omitted: they may contain credentials, or exist only on the grader.
    """
    path = course_root / "requirements.txt"
    if not path.is_file():
        return {}
    text = decode_bytes(path.read_bytes()).unicode_markup or ""
    requirements: dict[str, str] = {}
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        with suppress(InvalidRequirement):
            requirement = Requirement(re.split(r"(?:^|\s)(?:#|--)", line)[0].strip())
            if not requirement.url and not requirement.name.endswith((".whl", ".zip", ".gz")):
                # The handout prints each requirement in double quotes.
                name = canonicalize_name(requirement.name)
                requirements[name] = str(requirement).replace('"', "'")
    return requirements
