"""Draft the specs of a converted notebook, and put their checks into its test cells."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from autograder.authoring.case_files import CASES_DIRECTORY
from autograder.course.directory import Course
from autograder.importing.cells import serialize_notebook
from autograder.importing.drafting import Draft, draft_specs
from autograder.importing.model import ConvertedNotebook, Notes
from gdutils.notebook.cells import read_cells


def list_exercise_names(course: Course) -> set[str]:
    """Return the names of the course's exercises, which must differ within one kit."""
    return {
        path.stem
        for lab in course.list_labs()
        for path in (
            *course.get_specs_directory(lab).glob("*.py"),
            *(course.get_directory("source", lab) / CASES_DIRECTORY).glob("*/*.json"),
        )
    }


def draft_notebook_specs(
    notebook: ConvertedNotebook,
    paths: Mapping[str, Path],
    reserved_names: Collection[str],
    notes: Notes,
) -> list[Draft]:
    """Return the drafts for the solved `notebook`, and list the functions that get none."""
    result = draft_specs(read_cells(serialize_notebook(notebook.cells)), paths, reserved_names)
    for name, reason in result.skipped.items():
        notes.omissions.append(f"{name} gets no diagnosis: {reason.rstrip('.')}.")
    return result.drafts


def add_checks(notebook: ConvertedNotebook, drafts: Sequence[Draft]) -> ConvertedNotebook:
    """Return a copy of `notebook` in which the tests of `drafts` start with their checks."""
    cells = deepcopy(notebook.cells)
    for draft in reversed(drafts):
        for cell in (cells[index] for index in draft.test_indices):
            if not cell.source.lstrip().startswith("%%"):
                cell.source = f'gdutils.check("{draft.name}", {draft.expression})\n{cell.source}'
    return replace(notebook, cells=cells)
