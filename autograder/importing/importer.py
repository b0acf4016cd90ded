"""Add an assignment to a course as a lab, or leave the course as it was."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import MissingEntry

from autograder.course.directory import Course
from autograder.course.lab_names import validate_new_lab_name
from autograder.course.manifest import install_files, read_manifest
from autograder.course.release_record import get_release_record_path, write_release_record
from autograder.importing.cells import get_role, serialize_notebook
from autograder.importing.conversion import (
    ConvertedLab,
    SolvedResult,
    complete_notebook,
    convert_assignment,
    stage_files,
)
from autograder.importing.drafted_checks import (
    add_checks,
    draft_notebook_specs,
    list_exercise_names,
)
from autograder.importing.drafting import Draft
from autograder.importing.files import format_names
from autograder.importing.model import AmbiguousSolutionError, ConvertedNotebook, Notes
from autograder.release.builder import update_release
from autograder.utils.errors import UserError
from autograder.utils.files import write_files_atomically
from autograder.utils.text import format_for_terminal, format_section
from gdutils.notebook.points import format_points


@dataclass(frozen=True)
class ImportReport:
    """Hold the summary of an import."""

    lab: str
    summary_lines: list[str]
    notes: Notes

    def format_text(self) -> str:
        """Return the report for the terminal."""
        lines = [f"Imported and built {self.lab}.", *self.summary_lines]
        lines += format_section("Changed", self.notes.changes)
        lines += format_section("Not converted", self.notes.omissions)
        lines += format_section("Left to do", self.notes.tasks)
        return format_for_terminal(lines)


def import_assignment(course: Course, path: Path, lab: str) -> ImportReport:
    """Make and build the lab `lab` from the notebook, module or directory at `path`."""
    notes = Notes()
    with course.acquire_lock(), TemporaryDirectory(prefix="gdlabs-") as staging_directory:
        _validate_destination(course, lab)
        try:
            converted = convert_assignment(path, lab, course.root, notes)
            paths = stage_files(converted.files, Path(staging_directory))
            results = [
                _complete_notebook(course, converted, notebook, paths, notes)
                for notebook in converted.notebooks
            ]
            runnable_notebooks = [
                notebook
                for notebook, result in zip(converted.notebooks, results, strict=True)
                if not result.has_graded_error
            ]
            with _remove_lab_on_error(course, lab), _collect_build_warnings(course, lab, notes):
                _write_lab(course, lab, converted, paths)
                drafts = _add_drafts(course, lab, runnable_notebooks, paths, notes)
        except AmbiguousSolutionError as error:
            raise UserError(
                f"Nothing was imported, as students could get a solution. {error}. "
                "In the solved version, put each solution between `### START CODE HERE ###` and "
                "`### END CODE HERE ###`, or your tool's own markers."
            ) from None
        except UserError as error:
            raise UserError(f"Nothing was imported. {error}") from None
    summary_lines = list(map(_summarize_notebook, converted.notebooks, results))
    summary_lines += _summarize_files(converted) + _summarize_drafts(lab, drafts, notes)
    return ImportReport(lab, summary_lines, notes)


def _validate_destination(course: Course, lab: str) -> None:
    """Raise UserError if anything of `lab` exists, since a failed import removes all of it."""
    validate_new_lab_name(course, lab)
    for step in ("source", "release"):
        if (directory := course.get_directory(step, lab)).exists():
            raise UserError(f"{directory} exists. Remove it, or choose another name.")
    with course.open_gradebook() as gradebook, suppress(MissingEntry):
        if gradebook.find_assignment(lab).submissions:
            raise UserError(f"The gradebook has scores for {lab}. Choose another name.")
    get_release_record_path(course, lab).unlink(missing_ok=True)


def _complete_notebook(
    course: Course,
    converted: ConvertedLab,
    notebook: ConvertedNotebook,
    paths: Mapping[str, Path],
    notes: Notes,
) -> SolvedResult:
    notebook_notes, cell_seconds = Notes(), course.settings.get_limits().cell_seconds
    result = complete_notebook(notebook, converted.files, paths, cell_seconds, notebook_notes)
    if result.has_graded_error:
        notebook_notes.tasks.append(
            "No specs were drafted, and a test that your solutions fail stops `gdlabs grade`. "
            "After installing a library or adding a file, remove the lab and import it again."
        )
    notes.extend(notebook_notes, f"{notebook.name}: " if len(converted.notebooks) > 1 else "")
    return result


@contextmanager
def _remove_lab_on_error(course: Course, lab: str) -> Iterator[None]:
    with course.open_gradebook() as gradebook:
        had_assignment = any(assignment.name == lab for assignment in gradebook.assignments)
    try:
        yield
    except BaseException:
        source_directory = course.get_directory("source", lab)
        directories = [course.get_directory("release", lab), course.get_specs_directory(lab)]
        for directory in [*directories, source_directory]:
            shutil.rmtree(directory, ignore_errors=True)
        get_release_record_path(course, lab).unlink(missing_ok=True)
        prefix = f"{course.get_relative_path(source_directory)}/"
        install_files(course.root, read_manifest(course.root, "course"), {}, prune_prefix=prefix)
        with course.open_gradebook() as gradebook, suppress(MissingEntry):
            if not had_assignment:
                gradebook.remove_assignment(lab)
        raise


@contextmanager
def _collect_build_warnings(course: Course, lab: str, notes: Notes) -> Iterator[None]:
    messages: list[str] = []
    log_warning, course.log_warning = course.log_warning, messages.append
    try:
        yield
    finally:
        course.log_warning = log_warning
    notes.tasks += [
        message.removeprefix(f"{lab}: ")
        for message in dict.fromkeys(messages)
        if "is released without its solutions" not in message
    ]


def _write_lab(
    course: Course, lab: str, converted: ConvertedLab, paths: Mapping[str, Path]
) -> None:
    """Write and build the lab without specs. Its held-back files never enter release/."""
    directory, held_back_names = (
        course.get_directory("source", lab),
        converted.files.held_back_names,
    )
    _write_notebooks(directory, converted.notebooks)
    _copy_files(directory, {name: paths[name] for name in paths.keys() - held_back_names})
    record = update_release(course, lab)
    if held_back_names:
        write_release_record(course, lab, replace(record, deleted_files=sorted(held_back_names)))
        _copy_files(directory, {name: paths[name] for name in held_back_names})


def _add_drafts(
    course: Course,
    lab: str,
    notebooks: Sequence[ConvertedNotebook],
    paths: Mapping[str, Path],
    notes: Notes,
) -> list[Draft]:
    """Draft the specs of `notebooks`, and build the lab. If it fails with them, it gets none."""
    directory, specs_directory = (
        course.get_directory("source", lab),
        course.get_specs_directory(lab),
    )
    drafts, checked_notebooks = list[Draft](), []
    for notebook in notebooks:
        reserved_names = list_exercise_names(course) | {draft.name for draft in drafts}
        notebook_drafts = draft_notebook_specs(notebook, paths, reserved_names, notes)
        checked_notebooks.append(add_checks(notebook, notebook_drafts))
        drafts += notebook_drafts
    specs_directory.mkdir(parents=True)
    write_files_atomically(
        {specs_directory / f"{draft.name}.py": draft.spec_source.encode() for draft in drafts}
    )
    _write_notebooks(directory, checked_notebooks)
    try:
        update_release(course, lab)
    except UserError as error:
        if not drafts:
            raise
        notes.omissions.append(f"The drafted specs, with which the build stops: {error}")
        for draft in drafts:
            (specs_directory / f"{draft.name}.py").unlink()
        _write_notebooks(directory, notebooks)
        update_release(course, lab)
        return []
    return drafts


def _summarize_drafts(lab: str, drafts: Sequence[Draft], notes: Notes) -> list[str]:
    if not drafts:
        return []
    notes.tasks.append(
        f"Read the specs in specs/{lab}/. They only explain failures until you delete `draft=True`."
    )
    names = [
        draft.name + ("" if draft.has_drawn_cases else " (recorded calls only)") for draft in drafts
    ]
    return [f"  Drafted specs: {', '.join(names)}."]


def _write_notebooks(directory: Path, notebooks: Sequence[ConvertedNotebook]) -> None:
    write_files_atomically(
        {
            (directory / notebook.name).with_suffix(".ipynb"): serialize_notebook(notebook.cells)
            for notebook in notebooks
        }
    )


def _copy_files(directory: Path, paths: Mapping[str, Path]) -> None:
    write_files_atomically({directory / name: path for name, path in paths.items()})
    for name in paths:  # The original may be read-only.
        (directory / name).chmod((directory / name).stat().st_mode | 0o200)


def _summarize_notebook(notebook: ConvertedNotebook, result: SolvedResult) -> str:
    test_points, manual_points = (
        [cell.metadata.nbgrader.points for cell in notebook.cells if get_role(cell) in roles]
        for roles in (("test",), ("manual", "task"))
    )
    parts = [f"  {notebook.name} ({notebook.format_name}):"]
    if test_points:
        parts.append(
            f"your solutions earn {result.earned_points:g} of {format_points(sum(test_points))} "
            f"in {len(test_points)} test cell{'s' * (len(test_points) > 1)}."
        )
    if manual_points or not test_points:
        parts.append(f"{format_points(sum(manual_points))} to be marked manually.")
    return " ".join(parts)


def _summarize_files(converted: ConvertedLab) -> list[str]:
    files = converted.files
    groups = {
        "Students complete": files.answer_modules,
        "Held back for the tests": files.held_back_names,
        "Other files": files.contents.keys() - files.answer_modules - files.held_back_names,
    }
    return [
        f"  {title}: {format_names(sorted(names))}." for title, names in groups.items() if names
    ]
