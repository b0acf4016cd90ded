"""Select the answer modules whose stubs a release gets, and validate those stubs."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from autograder.authoring.answer_modules import AnswerModule
from autograder.course.answer_modules import find_answer_modules
from autograder.course.directory import Course
from autograder.course.release_record import ReleaseRecord
from autograder.course.source import LabSource
from autograder.release.validation import find_files_to_withdraw, find_withheld_files
from autograder.utils.errors import UserError
from autograder.utils.files import write_files_atomically


def select_answer_modules(
    course: Course, lab: str, source: LabSource, previous_record: ReleaseRecord | None
) -> dict[str, AnswerModule]:
    """Return the answer modules of `lab`, except those with a custom stub in release/."""
    modules = {}
    for name, module in find_answer_modules(course, lab, source).items():
        path = course.get_directory("release", lab) / name
        has_custom_stub = (
            path.is_file()
            and name not in (previous_record.files if previous_record else ())
            and path.read_bytes() != module.encode_stub()
            and not find_files_to_withdraw(course, lab, {name: path})
        )
        if not has_custom_stub:
            modules[name] = module
    return modules


def validate_stubs(course: Course, lab: str, stubs: Mapping[str, bytes]) -> None:
    """Raise UserError if one of `stubs` still holds a hidden test or a solution."""
    if not stubs:
        return
    with tempfile.TemporaryDirectory(prefix="gdlabs-") as directory:
        paths = {name: Path(directory, name) for name in stubs}
        write_files_atomically({paths[name]: stub for name, stub in stubs.items()})
        leaking_names = list(find_withheld_files(course, lab, paths))
    if leaking_names:
        raise UserError(
            f"{leaking_names[0]} holds a hidden test or an answer outside its solution markers, "
            "which students would get. Put that code between markers, or move it to the notebook."
        )
