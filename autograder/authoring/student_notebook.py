"""Generate the student notebook from the instructor's, with nbgrader's preprocessors."""

import logging
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import SaveCells
from traitlets.config import Config

from autograder.utils.errors import UserError
from autograder.utils.text import mask_code_blocks
from gdutils.notebook.points import format_points
from gdutils.notebook.repair import POINTS_SUFFIX_PATTERN

_HEADING = re.compile(r"(?m)^(#{1,6}) .*$")


def _list_default_preprocessors() -> list[Any]:
    """Return nbgrader's default preprocessors, except SaveCells, which needs a gradebook."""
    return [
        preprocessor
        for preprocessor in GenerateAssignment.preprocessors.default()
        if preprocessor is not SaveCells
    ]


def generate_student_notebook(
    source: bytes,
    display_name: str,
    preprocessors: Iterable[Any] = (),
    config: Config | None = None,
    resources: dict[str, Any] | None = None,
) -> bytes:
    """Return the notebook `source` after `preprocessors`, which default to nbgrader's.

    `display_name` identifies the file in error messages.
    """
    log, resources = logging.Logger("blank", logging.ERROR), resources or {}
    try:
        notebook = nbformat.reads(source.decode("utf-8-sig"), 4)
        update_heading_points(notebook)
        for preprocessor in preprocessors or _list_default_preprocessors():
            notebook, resources = preprocessor(config=config or Config(), log=log)(
                notebook, resources
            )
    except OSError:
        raise
    except Exception as error:  # nbgrader's steps raise errors of many types.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise UserError(
            f"nbgrader cannot release {display_name}: {cause}. Fix it there."
        ) from error
    _remove_residual_content(notebook)
    return (nbformat.writes(notebook) + "\n").encode()


def _remove_residual_content(notebook: NotebookNode) -> None:
    """Remove widget state and the attachments of model answers, which nbgrader keeps."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if "nbgrader" in cell.metadata and cell.get("attachments"):
            visible_text = cell.source + unquote(cell.source)
            cell.attachments = {
                name: attachment
                for name, attachment in cell.attachments.items()
                if name in visible_text
            }


def update_heading_points(notebook: NotebookNode) -> None:
    """Update each heading that ends in "(N points)" with the total of its section."""
    # The (level, points) of the items after this cell, last first. Graded cells have level 7.
    following_items: list[tuple[int, float]] = []
    for cell in reversed(notebook.cells):
        nbgrader_metadata = cell.metadata.get("nbgrader", {})
        if (
            nbgrader_metadata.get("grade") or nbgrader_metadata.get("task")
        ) and "points" in nbgrader_metadata:
            following_items.append((7, float(nbgrader_metadata["points"])))
        if cell.cell_type != "markdown" or nbgrader_metadata.get("solution"):
            continue
        prose = mask_code_blocks(cell.source)
        for heading in reversed(list(_HEADING.finditer(prose))):
            level, (start, end) = len(heading[1]), heading.span()
            if total := _sum_section_points(level, following_items):
                points_label = f"({format_points(total)})"
                line = POINTS_SUFFIX_PATTERN.sub(points_label, cell.source[start:end])
                cell.source = cell.source[:start] + line + cell.source[end:]
            following_items.append((level, 0))


def _sum_section_points(level: int, following_items: list[tuple[int, float]]) -> float:
    total = 0.0
    for item_level, points in reversed(following_items):
        if item_level <= level:
            break
        total += points
    return total
