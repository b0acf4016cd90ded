"""Convert a shipped lab's text file in solutions/ to the instructor's notebook."""

from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.utils.errors import UserError
from autograder.utils.paths import SOLUTIONS_DIRECTORY
from gdutils.analysis.names import hash_source

_MARKERS = {"exercise", "setup", "question", "points", "tags"}
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


@cache
def load_shipped_notebook(lab: str) -> bytes:
    """Return the instructor's notebook of the shipped `lab`."""
    path = SOLUTIONS_DIRECTORY / f"{lab}.py"
    return convert_text_to_notebook(path.read_text(encoding="utf-8"), path)


def convert_text_to_notebook(text: str, path: Path) -> bytes:
    """Return the notebook for `text`, which is jupytext's percent format with `_MARKERS`.

    `path` is used only in error messages.
    """
    import jupytext  # It is slow to import.

    cells: list[NotebookNode] = []
    for text_cell in jupytext.reads(text, fmt="py:percent").cells:
        markers = text_cell.metadata
        if not text_cell.source.strip() and not markers.keys() & _MARKERS:
            continue
        _validate_markers(path, text_cell)
        make_cell = new_code_cell if text_cell.cell_type == "code" else new_markdown_cell
        cell = make_cell(
            text_cell.source, metadata={"tags": markers["tags"]} if "tags" in markers else {}
        )
        if name := markers.get("exercise"):
            check_cell = new_code_cell(f'check("{name}", {name})')
            check_cell.metadata["tags"] = ["raises-exception"]  # So that "Run all" goes on.
            cells.append(_add_nbgrader_metadata(cell, name, solution=True))
            roles = {"grade": True, "locked": True, "points": markers["points"]}
            cells.append(_add_nbgrader_metadata(check_cell, f"check_{name}", **roles))
        elif name := markers.get("question"):
            cells.append(
                _add_nbgrader_metadata(
                    cell, name, solution=True, grade=True, points=markers["points"]
                )
            )
        elif name := markers.get("setup"):
            cells.append(_add_nbgrader_metadata(cell, f"setup_{name}", locked=True))
        else:
            duplicate_count = sum(other_cell.source == cell.source for other_cell in cells)
            cell.id = hash_source(f"{duplicate_count} {cell.source}")[:10]
            cells.append(cell)
    cell_ids = [cell.id for cell in cells]
    if duplicate_ids := [name for name in cell_ids if cell_ids.count(name) > 1]:
        raise UserError(f"{path}: two cells are called {duplicate_ids[0]}. Rename one.")
    notebook = new_notebook(cells=cells, metadata=deepcopy(_METADATA))
    return (nbformat.writes(notebook) + "\n").encode()


def _validate_markers(path: Path, cell: NotebookNode) -> None:
    """Raise UserError for invalid markers, which would release `cell` with its solution."""
    message_prefix, markers = (
        f"{path}: the cell that starts {cell.source.strip()[:40]!r}",
        cell.metadata,
    )
    if unknown_markers := markers.keys() - _MARKERS - {"lines_to_next_cell"}:
        raise UserError(
            f"{message_prefix} has the marker {unknown_markers.pop()!r}. Use {sorted(_MARKERS)}."
        )
    if "Marking guide" in cell.source and "question" not in markers:
        raise UserError(f'{message_prefix} has a marking guide. Mark it question="name".')
    if markers.keys() & {"exercise", "question"} and not markers.get("points", 0) > 0:
        raise UserError(f"{message_prefix} needs points=N, with N above 0.")
    if "exercise" in markers and "BEGIN SOLUTION" not in cell.source:
        raise UserError(f"{message_prefix} has no `# BEGIN SOLUTION` line.")


def _add_nbgrader_metadata(cell: NotebookNode, grade_id: str, **roles: Any) -> NotebookNode:
    cell.id = grade_id
    defaults = {"grade": False, "solution": False, "locked": False, "task": False}
    cell.metadata["nbgrader"] = {"grade_id": grade_id, "schema_version": 3} | defaults | roles
    return cell
