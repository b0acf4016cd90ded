"""Share files between the notebooks of one assignment, which nbgrader runs in one directory."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from autograder.worker.job import read_submission_directory
from autograder.worker.notebook_selection import NotebookSelection
from gdutils.notebook.cells import Cell
from gdutils.notebook.limits import Limits


class SharedDirectory:
    """Hold each notebook under its expected name, and the files that earlier notebooks wrote.

    Files are collected after a notebook's public run only, so that no hidden test leaks.
    """

    def __init__(self, selections: Mapping[str, NotebookSelection], limits: Limits) -> None:
        self.limits, self.last_notebook = limits, next(reversed(list(selections)), "")
        self.files = {
            f"{name}.ipynb": _serialize_code_cells(selection.repaired.cells)
            for name, selection in selections.items()
            if selection.repaired and len(selections) > 1
        }

    def collect_changed_files(
        self, notebook_name: str, initial_files: Mapping[str, bytes], directory: Path
    ) -> None:
        """Add the files in `directory` that differ from `initial_files`, for later notebooks."""
        if notebook_name != self.last_notebook and not directory.is_symlink():
            with suppress(OSError):  # The notebook may have removed or locked its directory.
                current_files = read_submission_directory(directory, self.limits).files
                self.files |= {
                    name: content
                    for name, content in current_files.items()
                    if content != initial_files.get(name)
                }


def overlay_files(
    files: Mapping[str, bytes], overlay: Mapping[str, bytes], links: Collection[str]
) -> dict[str, bytes]:
    """Return `files` updated with `overlay`, except where a path would conflict.

    A file conflicts if its path is a directory or one of `links`, or is below a file or a link.
    """
    merged_files = dict(files)
    directories = {parent for name in (*files, *links) for parent in _list_parents(name)}
    for name, content in overlay.items():
        has_conflicting_parent = any(
            parent in merged_files or parent in links for parent in _list_parents(name)
        )
        if not (has_conflicting_parent or name in directories or name in links):
            merged_files[name] = content
            directories.update(_list_parents(name))
    return merged_files


def _list_parents(name: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(name).parents]


def _serialize_code_cells(cells: list[Cell]) -> bytes:
    """Return the code of `cells` without hidden tests, for `%run` or a notebook importer."""
    empty_cell: dict[str, object] = {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    code_cells = [
        empty_cell | {"source": cell.source} for cell in cells if cell.cell_type == "code"
    ]
    return json.dumps(
        {"cells": code_cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    ).encode()
