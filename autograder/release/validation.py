"""Decide which files of a lab are withheld from students, and validate the resulting release.

Validation rejects a release that would leak a solution, or that lacks a module students need.
"""

import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions

from autograder.authoring.leak_detection import (
    HiddenContent,
    UninspectableError,
    extract_hidden_content,
    read_chunks,
)
from autograder.authoring.packaging import find_imported_modules
from autograder.authoring.solution_markers import find_marked_solution
from autograder.course.answer_modules import list_module_cells
from autograder.course.directory import Course
from autograder.course.release_record import read_release_record
from autograder.course.source import LabSource, find_required_modules, find_used_files
from autograder.utils.errors import UserError
from gdutils.notebook.cells import Cell, NotebookParseError, read_cells

HOLDS_SOLUTIONS = "holds solutions"
_IS_COPY = "is a copy of the lab"


def _read_notebook_cells(path: Path) -> list[Cell]:
    try:
        return read_cells(path.read_bytes())
    except NotebookParseError as error:
        raise UserError(f"{path} {error}. Restore it from a copy.") from None


def _read_nbgrader_notebooks(course: Course, lab: str) -> dict[str, list[Cell]]:
    """Return the cells of each source notebook that has nbgrader metadata, by file name.

    A copy without that metadata is omitted, since its solutions would count as public text.
    """
    cells_by_name = {}
    for path in course.get_directory("source", lab).glob("*.ipynb"):
        with suppress(NotebookParseError):
            cells_by_name[path.name] = read_cells(path.read_bytes())
    return {
        name: cells for name, cells in cells_by_name.items() if any(cell.grade_id for cell in cells)
    }


def _collect_hidden_content(course: Course, labs: list[str]) -> HiddenContent:
    notebooks = [cells for lab in labs for cells in _read_nbgrader_notebooks(course, lab).values()]
    cells = [cell for notebook in notebooks for cell in notebook]
    cells += [cell for lab in labs for cell in list_module_cells(course, lab)]
    solutions, tests, schemes = (
        preprocessor(config=course.config)
        for preprocessor in (ClearSolutions, ClearHiddenTests, ClearMarkScheme)
    )
    return extract_hidden_content(
        cells,
        [
            (solutions.begin_solution_delimeter, solutions.end_solution_delimeter),
            (tests.begin_test_delimeter, tests.end_test_delimeter),
            (schemes.begin_mark_scheme_delimeter, schemes.end_mark_scheme_delimeter),
        ],
        solutions.code_stub.get("python", ""),
    )


def list_withheld_names(course: Course, lab: str, paths: dict[str, Path]) -> list[str]:
    """Return the names of those `paths` that hold solutions or cannot be inspected."""
    return list(find_withheld_files(course, lab, paths))


def find_withheld_files(course: Course, lab: str, paths: dict[str, Path]) -> dict[str, str]:
    """Return, by name, why each of `paths` that students must not get is withheld.

    The solutions of every lab count, since a file may have been copied from another lab. But the
    notebooks of `lab`, and the files that their starter cells use, may contain another lab's
    solutions: a later lab can provide an earlier lab's answer as a helper.
    """
    allowed_names = course.settings.release_anyway
    paths = {name: path for name, path in paths.items() if f"{lab}/{name}" not in allowed_names}
    reasons = _scan_for_solutions(course, course.list_labs(), paths)
    if not reasons:
        return {}
    notebooks = _read_nbgrader_notebooks(course, lab)
    cells = [
        cell for notebook in notebooks.values() for cell in notebook if cell.cell_type == "code"
    ]
    starter_sources = [cell.source for cell in cells if not (cell.is_answer or cell.is_test)]
    intended_names = {*notebooks, *find_used_files(starter_sources, paths)}
    current_lab_reasons = _scan_for_solutions(
        course, [lab], {name: paths[name] for name in reasons if name in intended_names}
    )
    return {
        name: reason
        for name, reason in reasons.items()
        if name in current_lab_reasons or name not in intended_names
    }


def _scan_for_solutions(course: Course, labs: list[str], paths: dict[str, Path]) -> dict[str, str]:
    if not paths:
        return {}
    hidden_content, reasons = _collect_hidden_content(course, labs), {}
    for name, path in paths.items():
        try:
            if any(map(hidden_content.is_leaked_by, read_chunks(path))):
                reasons[name] = HOLDS_SOLUTIONS
        except UninspectableError as error:
            reasons[name] = f"cannot be inspected ({error})"
    return reasons


def find_marked_solution_in_file(path: Path) -> str | None:
    """Return the location of a solution with another tool's marker in `path` or in a member.

    `find_withheld_files` must have passed `path`, which shows that it can be inspected.
    """
    return next(filter(None, map(find_marked_solution, read_chunks(path))), None)


def find_files_to_withdraw(course: Course, lab: str, paths: dict[str, Path]) -> dict[str, str]:
    """Return, by name, why each of `paths` that must leave release/ does. Markers count too."""
    reasons = find_withheld_files(course, lab, paths)
    for name, path in paths.items():
        is_decided = name in reasons or f"{lab}/{name}" in course.settings.release_anyway
        if not is_decided and find_marked_solution_in_file(path):
            reasons[name] = HOLDS_SOLUTIONS
    return reasons


def find_withheld_notebooks(
    course: Course, lab: str, source: LabSource, recorded_names: Collection[str]
) -> dict[str, str]:
    """Return, by name, why each notebook that is a copy or shows solutions is withheld."""
    cells_by_name = {name: _read_notebook_cells(path) for name, path in source.notebooks.items()}
    nbgrader_names = [
        name for name in cells_by_name if any(cell.grade_id for cell in cells_by_name[name])
    ]
    plain_paths = {
        name: source.notebooks[name] for name in cells_by_name if name not in nbgrader_names
    }
    reasons = find_withheld_files(course, lab, plain_paths)
    nbgrader_names.sort(
        key=lambda name: (name not in recorded_names, name != f"{lab}.ipynb", len(name), name)
    )
    for i, name in enumerate(nbgrader_names):
        is_allowed = name in recorded_names or f"{lab}/{name}" in course.settings.release_anyway
        if not is_allowed and any(
            _is_copy(cells_by_name[name], cells_by_name[earlier_name])
            for earlier_name in nbgrader_names[:i]
        ):
            reasons[name] = _IS_COPY
    return reasons


def _is_copy(cells: list[Cell], original_cells: list[Cell]) -> bool:
    """Return whether most graded `cells` match `original_cells` in `grade_id` and source."""
    graded_cells, original_graded_cells = (
        {(cell.grade_id, cell.source) for cell in notebook if cell.is_answer or cell.is_test}
        for notebook in (cells, original_cells)
    )
    return len(graded_cells & original_graded_cells) > len(graded_cells) / 2


def validate_release(
    course: Course,
    lab: str,
    source: LabSource,
    notebooks: Mapping[str, bytes],
    files: Mapping[str, bytes | Path],
    withheld_reasons: Mapping[str, str],
) -> None:
    """Raise `UserError` unless the student `notebooks` and `files` of `lab` can be released.

    `withheld_reasons` has, by name, the reason for which a file or notebook is withheld.
    """
    if not notebooks:
        name = next(iter(source.notebooks))
        raise UserError(
            f"{lab} has no notebook for students: {name} is kept from them, as it "
            f'{withheld_reasons[name]}. Make each cell with a solution an "Autograded answer" cell.'
        )
    contents: dict[str, bytes | Path] = {**notebooks, **files}
    for name, content in contents.items():
        if f"{lab}/{name}" in course.settings.release_anyway:
            continue
        if isinstance(content, Path):
            location = find_marked_solution_in_file(content)
        else:
            location = find_marked_solution(content)
        if location:
            raise UserError(
                f"Students would get a solution in {name}, {location}. nbgrader removes only what "
                'is between `# BEGIN SOLUTION` and `# END SOLUTION` in an "Autograded answer" '
                f'cell. Mark it so, or delete it. If it is meant for students, add "{lab}/{name}" '
                "to c.Grading.release_anyway."
            )
    modules = source.get_releasable_files() | source.get_ignored_modules()
    for name in sorted(find_required_modules(_list_student_code(notebooks), modules) - set(files)):
        if not _is_provided_otherwise(course, lab, name, name in withheld_reasons):
            raise UserError(
                f"{lab} needs {name}, which students would not get: "
                + _describe_missing_module(course, lab, name, source, withheld_reasons)
            )


def _list_student_code(notebooks: Mapping[str, bytes]) -> list[str]:
    """Return the code cells' sources, except tests, which may import a student-written module."""
    cells = [cell for content in notebooks.values() for cell in read_cells(content)]
    return [cell.source for cell in cells if cell.cell_type == "code" and not cell.is_test]


def _is_provided_otherwise(course: Course, lab: str, name: str, is_withheld: bool) -> bool:
    """Return whether the instructor put another `name` into release/, or students submit it."""
    if name in course.config.Autograde.get("exclude_overwriting", {}).get(lab, []):
        return True
    released_path, record = (
        course.get_directory("release", lab) / name,
        read_release_record(course, lab),
    )
    is_obsolete = not is_withheld and record is not None and name in record.files
    if released_path.is_file() and not is_obsolete:
        return not find_files_to_withdraw(course, lab, {name: released_path})
    students = course.list_submitters(lab)
    return any(
        (course.get_directory("submitted", lab, student) / name).is_file() for student in students
    )


def _describe_missing_module(
    course: Course, lab: str, name: str, source: LabSource, withheld_reasons: Mapping[str, str]
) -> str:
    release_directory = course.get_relative_path(course.get_directory("release", lab))
    if name in withheld_reasons:
        return (
            f"it {withheld_reasons[name]}. Put a version without solutions into "
            f'{release_directory}, or add "{lab}/{name}" to c.Grading.release_anyway.'
        )
    if name in source.ignored_files:
        return "c.CourseDirectory.ignore names it. Take it out of that list."
    if name in source.symlinked_files:
        return "it is in a linked directory. Replace the link by a copy."
    return f"it was deleted from {release_directory}. Copy it there."


def describe_unknown_imports(
    course: Course, lab: str, source: LabSource, notebooks: Mapping[str, bytes]
) -> Iterator[str]:
    """Yield a notice for each imported module that is neither in `source` nor installed.

    It is not an error, since students may have the library.
    """
    known_modules = {"gdutils", *sys.stdlib_module_names, *sys.modules}
    for name in [*source.files, *source.ignored_files, *source.links]:
        known_modules.update(part.partition(".")[0] for part in name.split("/"))
    imported_modules = find_imported_modules(_list_student_code(notebooks), top_level_only=True)
    for module in sorted({name.partition(".")[0] for name in imported_modules} - known_modules):
        if find_spec(module) is None:
            directory = course.get_relative_path(course.get_directory("source", lab))
            yield (
                f"the notebook imports {module}, which is neither in {directory} nor installed. "
                "If it is a module of yours, put it there."
            )
