"""The record of a lab's last release, used to detect whether the lab has changed since."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.course.source import LabSource, compute_file_digests, list_course_specs, read_source
from autograder.utils.errors import UserError
from autograder.utils.storage import JsonFormat, Key
from autograder.worker.job import compute_digest
from gdutils.notebook.cells import NotebookParseError, read_cells


@dataclass(frozen=True)
class ReleaseRecord:
    """The stored record of a lab's last release."""

    # A digest of the source notebooks, files and specs, and of the released notebooks.
    content_digest: Annotated[str, Key("written")] = ""
    # A digest of gdlabs itself, and of everything else in the lab's source and release directories.
    environment_digest: Annotated[str, Key("surroundings")] = ""
    # A digest of the code, specs and files that determine which answers are correct.
    grading_version: Annotated[str, Key("edition")] = ""
    # The grading version of the scores that were stored before such versions were recorded.
    initial_grading_version: Annotated[str, Key("first_edition")] = ""
    # A digest of the public cases and of their inputs.
    build_digest: Annotated[str, Key("built")] = ""
    notebooks: Annotated[list[str], Key("notebooks")] = field(default_factory=list)
    # The other files that were put into release/.
    files: Annotated[list[str], Key("files")] = field(default_factory=list)
    # The files that the instructor deleted from release/.
    deleted_files: Annotated[list[str], Key("held_back")] = field(default_factory=list)
    # The files that hold solutions or cannot be inspected.
    withheld_files: Annotated[list[str], Key("withheld")] = field(default_factory=list)
    notes: Annotated[list[str], Key("notes")] = field(default_factory=list)


_REMEDY = "Restore it from a backup, or delete it and run `gdlabs build`."
_RECORD_FORMAT = JsonFormat(ReleaseRecord, remedy=_REMEDY)


def get_release_record_path(course: Course, lab: str) -> Path:
    """Return the path of the release record of `lab`."""
    return course.root / STATE_DIRECTORY / "released" / f"{lab}.json"


def _get_legacy_path(course: Course, lab: str) -> Path:
    """Return the path of version 0.1's record: two digests, which the next release replaces."""
    return course.root / STATE_DIRECTORY / "released" / lab


def read_release_record(course: Course, lab: str) -> ReleaseRecord | None:
    """Return the release record of `lab`, or None. Raise UserError if it is unreadable."""
    path = get_release_record_path(course, lab)
    record = _RECORD_FORMAT.read_file(path)
    if record is not None and not (record.content_digest and record.grading_version):
        raise UserError(f"{path} is damaged (it has no digests). {_REMEDY}")
    return record


def write_release_record(course: Course, lab: str, record: ReleaseRecord) -> None:
    """Replace the release record of `lab` with `record`."""
    _RECORD_FORMAT.write_file(get_release_record_path(course, lab), record)
    _get_legacy_path(course, lab).unlink(missing_ok=True)


def has_release_record(course: Course, lab: str) -> bool:
    """Return whether `lab` has a release record, in the current or the legacy format."""
    return get_release_record_path(course, lab).is_file() or _get_legacy_path(course, lab).is_file()


def compute_content_digest(course: Course, lab: str, source: LabSource) -> str:
    """Return a digest of the lab's source notebooks, files and specs, and released notebooks."""
    private_files = list_course_specs(course, lab), source.get_ignored_modules()
    specs_digest = "".join(compute_digest(compute_file_digests(paths)) for paths in private_files)
    notebook_digests = [
        compute_digest(_read_notebooks(course, step, lab)) for step in ("source", "release")
    ]
    return compute_digest(
        {"": "".join([*notebook_digests, specs_digest, source.compute_files_digest()]).encode()}
    )


def is_release_current(course: Course, lab: str) -> bool:
    """Return whether the lab, its files and its specs are unchanged since the last release."""
    if record := read_release_record(course, lab):
        with suppress(UserError):
            return record.content_digest == compute_content_digest(
                course, lab, read_source(course, lab)
            )
        return False
    source, release = (_read_notebooks(course, step, lab) for step in ("source", "release"))
    if (path := _get_legacy_path(course, lab)).is_file():
        return path.read_bytes() == (compute_digest(source) + compute_digest(release)).encode()
    with suppress(NotebookParseError):  # Stock nbgrader released it, and kept no record.
        return _collect_max_points(source) == _collect_max_points(release)
    return False


def get_grading_version(course: Course, lab: str) -> str:
    """Return a possibly empty string that changes when the scores of `lab` become invalid."""
    record = read_release_record(course, lab) or ReleaseRecord()
    return (
        "" if record.grading_version == record.initial_grading_version else record.grading_version
    )


def _read_notebooks(course: Course, step: str, lab: str) -> dict[str, bytes]:
    return {
        path.name: path.read_bytes() for path in course.get_directory(step, lab).glob("*.ipynb")
    }


def _collect_max_points(notebooks: dict[str, bytes]) -> dict[tuple[str, str], float]:
    return {
        (name, cell.grade_id): cell.points
        for name, content in notebooks.items()
        for cell in read_cells(content)
        if cell.is_test or cell.is_manually_graded
    }
