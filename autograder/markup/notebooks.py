"""Read a notebook and find a question's prompt, for the marking page and for feedback."""

import re
from dataclasses import replace
from pathlib import Path

from autograder.utils.errors import UserError
from autograder.utils.text import mask_code_blocks
from gdutils.notebook.cells import Cell, NotebookParseError, read_cells


def read_notebook(path: Path) -> list[Cell]:
    """Return the cells at `path`, or none if there is no file. Raise UserError if it is damaged."""
    try:
        return read_cells(path.read_bytes())
    except FileNotFoundError:
        return []
    except NotebookParseError as error:
        raise UserError(f"{path} {error}.") from None


def find_prompt(cells: list[Cell], answer_index: int) -> Cell | None:
    """Return the nearest text cell above `answer_index`, from its last heading onward."""
    for cell in reversed(cells[:answer_index]):
        if cell.cell_type == "markdown" and not cell.is_answer:
            prose = mask_code_blocks(cell.source)
            heading_offsets = [heading.start() for heading in re.finditer(r"(?m)^#+ ", prose)]
            return replace(cell, source=cell.source[max(heading_offsets, default=0) :])
    return None
