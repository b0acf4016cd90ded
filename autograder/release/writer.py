"""Write a lab's directory in release/, and withdraw files with solutions from it."""

import filecmp
import glob
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from autograder.authoring.case_files import CASES_DIRECTORY
from autograder.authoring.packaging import is_support_file, read_support_files
from autograder.course.answer_modules import list_released_modules
from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.course.release_record import ReleaseRecord, read_release_record
from autograder.course.source import LabSource
from autograder.release.validation import (
    HOLDS_SOLUTIONS,
    find_files_to_withdraw,
    list_withheld_names,
)
from autograder.utils.errors import UserError
from autograder.utils.files import list_files, write_files_atomically

WITHDRAWN_DIRECTORY = Path(STATE_DIRECTORY, "withdrawn")


def select_release_files(
    course: Course,
    lab: str,
    source: LabSource,
    withheld_names: Collection[str],
    previous_record: ReleaseRecord | None,
) -> tuple[dict[str, Path], list[str]]:
    """Return the source files to release, and the names of those that are excluded.

    A file is excluded if the instructor deleted it from release/, which is how nbgrader's manual
    advises hiding test data.
    """
    release_directory = course.get_directory("release", lab)
    files = {
        name: path
        for name, path in source.get_releasable_files().items()
        if name not in {*withheld_names, *source.symlinked_files}
    }
    previously_excluded = previous_record.deleted_files if previous_record else []
    previously_released = previous_record.files if previous_record else list(files)
    # A name stays excluded even while its file is absent from source/.
    deleted_names = set(previously_excluded)
    if any(release_directory.glob("*.ipynb")):
        deleted_names |= files.keys() & previously_released
    deleted_names = {name for name in deleted_names if not (release_directory / name).exists()}
    # A new file is excluded too if its whole directory was deleted from release/.
    kept_directories = _collect_parent_directories(set(previously_released) - deleted_names)
    deleted_directories = {
        directory
        for directory in _collect_parent_directories(deleted_names) - kept_directories
        if not (release_directory / directory).exists()
    }
    excluded_names = sorted(
        deleted_names
        | {name for name in files if _collect_parent_directories([name]) & deleted_directories}
    )
    for name in sorted(set(excluded_names) - set(previously_excluded)):
        course.log_warning(
            f"{lab}: {name} is not in {release_directory}, and stays out until you copy it there."
        )
    released_files = {name: path for name, path in files.items() if name not in excluded_names}
    return released_files, excluded_names


def _collect_parent_directories(names: Collection[str]) -> set[Path]:
    return {directory for name in names for directory in Path(name).parents[:-1]}


def write_release(
    course: Course,
    lab: str,
    notebooks: Mapping[str, bytes],
    files: Mapping[str, bytes | Path],
    withheld_names: Collection[str],
    previous_record: ReleaseRecord | None,
) -> list[str]:
    """Write `notebooks`, `files` and the support files to release/, and return `files`' names.

    Files that the instructor added to release/ are kept, unless they hold solutions.
    """
    release_directory = course.get_directory("release", lab)
    contents: dict[str, bytes | Path] = {**_find_support_files(course, lab), **files, **notebooks}
    changed_contents = {
        release_directory / name: content
        for name, content in contents.items()
        if _is_content_different(release_directory / name, content)
    }
    write_files_atomically(changed_contents)
    for path in changed_contents:
        path.chmod(course.get_file_mode("GenerateAssignment") | path.stat().st_mode & 0o111)
    managed_names = (
        {*previous_record.files, *previous_record.notebooks} if previous_record else set()
    )
    # An earlier version of a withheld module is the students' stub, unless it is withdrawn.
    withheld_modules = {name for name in withheld_names if name.endswith(".py")}
    managed_names -= withheld_modules - set(list_released_modules(previous_record))
    for name in withheld_modules:
        _delete_cached_copies(release_directory / name)
    for name, path in list_files(release_directory).items():
        if name not in contents and (name in managed_names or is_support_file(name)):
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()
    withdraw_solutions(course, lab, contents)
    return list(files)


def _delete_cached_copies(module_path: Path) -> None:
    """Delete the bytecode and checkpoint of `module_path`, which may be of a solved version."""
    stem = glob.escape(module_path.stem)
    for pattern in (f"__pycache__/{stem}.*.pyc", f".ipynb_checkpoints/{stem}-checkpoint.py"):
        for path in module_path.parent.glob(pattern):
            path.unlink()


def withdraw_solutions(course: Course, lab: str, validated_names: Collection[str] = ()) -> None:
    """Move every file that holds solutions or cannot be inspected out of the release of `lab`.

    `validated_names` are not scanned again.
    """
    release_directory = course.get_directory("release", lab)
    candidate_paths = _exclude_generated_files(
        {
            name: path
            for name, path in list_files(release_directory).items()
            if name not in validated_names
        }
    )
    vcs_names = [
        path.name
        for path in (release_directory / ".git", release_directory / ".hg")
        if _is_copied_from_source(course, path)
    ]
    reasons = dict.fromkeys(vcs_names, HOLDS_SOLUTIONS)
    reasons |= find_files_to_withdraw(course, lab, candidate_paths)
    for name, reason in reasons.items():
        if (release_directory / name).exists():
            target = course.root / WITHDRAWN_DIRECTORY / lab / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(target, ignore_errors=True)
            shutil.move(release_directory / name, target)
            course.log_warning(
                f"{lab}: {release_directory / name} {reason}, and was moved to {target}."
            )


def prepare_for_exchange(course: Course, lab: str) -> None:
    """Withdraw solutions from the release of `lab`. Raise `UserError` if it lacks a notebook."""
    release_directory = course.get_directory("release", lab)
    withdraw_solutions(course, lab)
    record = read_release_record(course, lab)
    notebook_names = {path.name for path in release_directory.glob("*.ipynb")}
    if not notebook_names or (record and not notebook_names.issuperset(record.notebooks)):
        raise UserError(
            f"{release_directory} lacks a notebook for students. Run `gdlabs build {lab}`."
        )


def _is_copied_from_source(course: Course, vcs_directory: Path) -> bool:
    """Return whether source/ has `vcs_directory` too, since nbgrader copies it like any other."""
    lab = vcs_directory.parent.name
    return (
        vcs_directory.exists()
        and (course.get_directory("source", lab) / vcs_directory.name).exists()
    )


def _find_support_files(course: Course, lab: str) -> dict[str, Path]:
    support_paths = {
        name: path
        for name, path in list_files(course.get_directory("source", lab)).items()
        if is_support_file(name)
    }
    withheld_names = list_withheld_names(course, lab, _exclude_generated_files(support_paths))
    return {name: path for name, path in support_paths.items() if name not in withheld_names}


def _exclude_generated_files(paths: Mapping[str, Path]) -> dict[str, Path]:
    """Return `paths` without case files and unmodified support files."""
    support_files = read_support_files()
    return {
        name: path
        for name, path in paths.items()
        if not (name.startswith(f"{CASES_DIRECTORY}/") and name.endswith(".json"))
        and not (name in support_files and path.read_bytes() == support_files[name])
    }


def _is_content_different(path: Path, content: bytes | Path) -> bool:
    if not path.is_file():
        return True
    if isinstance(content, bytes):
        return path.read_bytes() != content
    filecmp.clear_cache()
    return not filecmp.cmp(path, content, shallow=False)
