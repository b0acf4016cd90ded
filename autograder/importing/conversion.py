"""Convert an assignment to the notebooks and files of a lab, without writing to the course."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nbformat import NotebookNode

from autograder.importing import discovery, inferred_tests, verification
from autograder.importing.cells import (
    get_role,
    make_cell,
    normalize_grade_ids,
    read_notebook,
    set_role,
)
from autograder.importing.files import (
    convert_modules,
    find_referenced_files,
    list_original_files,
    select_files,
)
from autograder.importing.model import (
    AmbiguousSolutionError,
    ConvertedNotebook,
    LabFiles,
    Notes,
    decode_source,
)
from autograder.importing.originals import MARKERS_FORMAT_NAME, convert_notebooks
from autograder.importing.solved_run import CellRun, run_notebook
from autograder.utils.errors import UserError
from autograder.utils.files import write_files_atomically

_SETUP_CELL_ID = "gdlabs_setup"


@dataclass(frozen=True)
class ConvertedLab:
    """Hold a lab's notebooks and files."""

    notebooks: list[ConvertedNotebook]
    files: LabFiles


@dataclass(frozen=True)
class SolvedResult:
    """Hold how a notebook's solutions did in its tests."""

    earned_points: float
    has_graded_error: bool  # A cell with a `grade_id` raises, which would stop a build with specs.


def convert_assignment(path: Path, lab: str, course_root: Path, notes: Notes) -> ConvertedLab:
    """Return the lab for the notebook, module or directory at `path`."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if not path.is_dir() and path.suffix.lower() not in (".ipynb", ".py"):
        raise UserError(f"{path} is not a notebook (.ipynb), a module (.py) or a directory.")
    if path.is_dir() and course_root.resolve().is_relative_to(path.resolve()):
        raise UserError(f"{path} contains this course. Name one assignment's directory or file.")
    sources = [] if path.is_dir() else _read_sources(path)
    paths = list_original_files(path, "\n".join(sources), course_root)
    notebook_names = [name for name in paths if name.lower().endswith(".ipynb")]
    if path.is_dir():
        notebook_paths = {name: paths[name] for name in notebook_names if "/" not in name}
    else:
        notebook_paths = {path.name: path} if path.suffix.lower() == ".ipynb" else {}
    paths = {name: paths[name] for name in paths if name not in notebook_names}
    used_names = paths if path.is_dir() else find_referenced_files(sources, paths)
    module_sources, unused_names = convert_modules({name: paths[name] for name in used_names})
    notebooks, reasons = convert_notebooks(
        notebook_paths,
        paths.keys(),
        partial(_uses_any_file, module_sources.keys(), paths),
        notes,
    )
    if not notebooks and module_sources:
        notebooks = [_make_module_notebook(lab, sorted(module_sources))]
    if not notebooks:
        raise _make_empty_error(path, reasons, unused_names, notebook_names)
    notes.omissions += [f"{name} {reason}." for name, reason in reasons.items()]
    if nested_names := [name for name in notebook_names if "/" in name and path.is_dir()]:
        notes.omissions.append(f"Notebooks in subdirectories: {', '.join(nested_names[:10])}.")
    paths = {name: paths[name] for name in paths if name not in unused_names or not module_sources}
    files = select_files(paths, notebooks, module_sources, path.is_dir(), notes)
    if unscored_notebooks := [book for book in notebooks if not book.has_original_points]:
        _import_unused_modules(unscored_notebooks, files, paths)
        for notebook in unscored_notebooks:
            discovery.mark_test_cells(notebook, files)
        discovery.add_file_tests(unscored_notebooks, files)
    return ConvertedLab(notebooks, files)


def _read_sources(path: Path) -> list[str]:
    """Return the texts that name the files which the notebook or module at `path` needs."""
    if path.suffix.lower() == ".py":
        return [repr(path.name), decode_source(path.read_bytes())]
    return [cell.source for cell in read_notebook(path).cells]


def _uses_any_file(
    names: Collection[str], paths: Mapping[str, Path], cells: Sequence[NotebookNode]
) -> bool:
    sources = (cell.source for cell in cells if cell.cell_type == "code")
    return bool(names) and not find_referenced_files(sources, paths).isdisjoint(names)


def _make_empty_error(
    path: Path, reasons: Mapping[str, str], blank_names: set[str], notebook_names: Sequence[str]
) -> UserError:
    messages = [f"{name} {reason}" for name, reason in reasons.items()]
    messages += [f"{name} has no solution between its markers" for name in sorted(blank_names)]
    if messages or not path.is_dir():
        return AmbiguousSolutionError("; ".join(messages) or f"{path.name} has no solution markers")
    if directories := sorted({name.rpartition("/")[0] for name in notebook_names}):
        return UserError(
            f"{path} has notebooks only in subdirectories. Import one at a time: "
            f"{', '.join(directories[:10])}."
        )
    return UserError(f"{path} has no notebook, and no module with solution markers.")


def _make_module_notebook(lab: str, module_names: Sequence[str]) -> ConvertedNotebook:
    names = ", ".join(f"`{name}`" for name in module_names)
    text = f"# {lab}\n\nWrite your code in {names}. Then run the cells below to test it."
    cells = [make_cell("markdown", text), _make_import_cell(module_names)]
    return ConvertedNotebook(f"{lab}.ipynb", MARKERS_FORMAT_NAME, cells, has_original_points=False)


def _make_import_cell(module_names: Sequence[str]) -> NotebookNode:
    lines = []
    for filename in module_names:
        module = discovery.get_module_name(filename)
        is_importable = all(part.isidentifier() for part in module.split("."))
        lines.append(f"import {module}" if is_importable else f"%run {filename}")
    return set_role(make_cell("code", "\n".join(lines)), "locked", "modules", is_added=True)


def _import_unused_modules(
    notebooks: Sequence[ConvertedNotebook], files: LabFiles, paths: Mapping[str, Path]
) -> None:
    """Import the answer modules that no cell uses, which would otherwise be withheld."""
    sources = [cell.source for notebook in notebooks for cell in notebook.cells]
    if unused_names := files.answer_modules - find_referenced_files(sources, paths):
        notebooks[0].cells.append(_make_import_cell(sorted(unused_names)))


def stage_files(files: LabFiles, directory: Path) -> dict[str, Path]:
    """Return a path for each of `files`, after writing the generated ones to `directory`."""
    generated = {name: data for name, data in files.contents.items() if isinstance(data, bytes)}
    write_files_atomically({directory / name: data for name, data in generated.items()})
    return {
        name: content if isinstance(content, Path) else directory / name
        for name, content in files.contents.items()
    }


def add_setup_cell(notebook: ConvertedNotebook) -> None:
    """Insert the locked cell that imports `gdutils`, unless `notebook` has it."""
    if not any(
        get_role(cell) and cell.metadata.nbgrader.grade_id == _SETUP_CELL_ID
        for cell in notebook.cells
    ):
        source = "\n".join(["import gdutils.testing", *notebook.setup_lines])
        cell = set_role(make_cell("code", source), "locked", _SETUP_CELL_ID, is_added=True)
        index = next((i for i, cell in enumerate(notebook.cells) if cell.cell_type == "code"), 0)
        notebook.cells.insert(index, cell)


def complete_notebook(
    notebook: ConvertedNotebook,
    files: LabFiles,
    paths: Mapping[str, Path],
    cell_seconds: float,
    notes: Notes,
) -> SolvedResult:
    """Run the solved `notebook` beside `paths`, and complete its tests from the results."""
    if (
        not any(cell.cell_type == "code" and get_role(cell) for cell in notebook.cells)
        and not files.answer_modules
    ):
        normalize_grade_ids(notebook.cells)
        return SolvedResult(0, False)
    add_setup_cell(notebook)
    for grade_id, former_id in normalize_grade_ids(notebook.cells).items():
        if notebook.format_name == "nbgrader" and former_id not in ("answer", "test", "locked"):
            notes.changes.append(f"A cell with the ID {former_id!r} is now `{grade_id}`.")
    cells = list(notebook.cells)
    run_cells = partial(run_notebook, cells, paths, max(120, 2 * cell_seconds))
    runs = run_cells()
    verification.fill_unknown_outputs(cells, runs, notes)
    if not notebook.has_original_points:
        verification.require_solved_regions(cells, runs)
        inferred_tests.require_verdicts(cells, runs)
        inferred_tests.grade_untested_answers(notebook, files, runs, partial(run_cells, 1), notes)
        inferred_tests.assign_points(notebook.cells, notes)
        normalize_grade_ids(notebook.cells)
        runs = [
            replace(run, value=None) if "expect_lines" in cell.source else run
            for cell, run in zip(cells, runs, strict=True)
        ]
    verification.discard_test_values(cells, runs, notebook.has_original_points)
    verification.mark_public_tests(cells, runs)
    verification.report_errors(cells, runs, cell_seconds, notes)
    return SolvedResult(
        sum(map(_score_cell, cells, runs)),
        any(
            run.error and get_role(cell) and "raises-exception" not in cell.metadata.get("tags", [])
            for cell, run in zip(cells, runs, strict=True)
        ),
    )


def _score_cell(cell: NotebookNode, run: CellRun) -> float:
    if get_role(cell) != "test" or run.error:
        return 0
    return run.value if verification.has_score(cell, run) else cell.metadata.nbgrader.points
