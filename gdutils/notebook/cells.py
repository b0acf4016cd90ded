"""Parse a notebook's cells, and tolerate invalid metadata.

nbformat's reader is not used, since it rejects repairable notebooks and is slow to import.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from gdutils.notebook.embedded_images import restore_image_paths
from gdutils.notebook.handout_bootstrap import is_bootstrap_cell, strip_bootstrap

MAX_CELLS = 2000


class NotebookParseError(ValueError):
    """Signal that a file is not a usable notebook. The message is to follow the file's name."""


@dataclass(frozen=True, eq=False)
class Cell:
    """Hold a cell whose `cell_type` is "code" or "markdown". Cells compare by identity."""

    cell_type: str
    source: str
    id: str = ""
    nbgrader_metadata: dict[str, Any] = field(default_factory=dict)
    outputs: list[Any] = field(default_factory=list)
    attachments: dict[str, Any] = field(default_factory=dict)
    hidden_source: str = ""  # In a template: the source including hidden tests or rubric.
    gdlabs_metadata: dict[str, Any] = field(default_factory=dict)  # Written by the autograder.
    may_raise: bool = False  # It has Jupyter's tag `raises-exception`.
    execution_count: int = 0  # As saved, or 0 for a cell that was not run.

    @property
    def grade_id(self) -> str:
        """Return the nbgrader ID, or "" if there is none."""
        return (
            _ensure_type(self.nbgrader_metadata.get("grade_id"), str)
            if self.nbgrader_metadata
            else ""
        )

    @property
    def points(self) -> float:
        """Return the cell's maximum score."""
        return float(self.nbgrader_metadata.get("points", 0))

    @property
    def full_source(self) -> str:
        """Return the source, including any hidden tests or rubric."""
        return self.hidden_source or self.source

    @property
    def is_answer(self) -> bool:
        """Return whether this is an nbgrader solution cell."""
        return bool(self.nbgrader_metadata.get("solution"))

    @property
    def is_test(self) -> bool:
        """Return whether this is an autograded test cell."""
        return (
            bool(self.nbgrader_metadata.get("grade"))
            and not self.is_answer
            and self.cell_type == "code"
        )

    @property
    def is_manually_graded(self) -> bool:
        """Return whether this is a manually graded answer or task."""
        return (
            bool(self.nbgrader_metadata.get("grade") or self.nbgrader_metadata.get("task"))
            and not self.is_test
        )

    @property
    def is_graded(self) -> bool:
        """Return whether the cell is an answer or has points."""
        return self.is_answer or self.is_test or self.is_manually_graded


@dataclass(frozen=True)
class Notebook:
    """Hold a notebook's cells and the Python version in its metadata, which may be ""."""

    cells: list[Cell]
    python_version: str = ""


def normalize_text(value: Any) -> str:
    """Return a notebook string or list of lines as one string with LF endings, or else ""."""
    if isinstance(value, list):
        value = "".join([line for line in value if isinstance(line, str)])
    if not isinstance(value, str):
        return ""
    return value.encode(errors="replace").decode().replace("\r\n", "\n")


def read_cells(content: bytes) -> list[Cell]:
    """Return the cells in the `content` of a notebook file."""
    return parse_notebook(content).cells


def parse_notebook(content: bytes) -> Notebook:
    """Parse a notebook file's `content`. Raise NotebookParseError if it has no usable cells."""
    try:
        notebook = _ensure_type(json.loads(content), dict)
    except RecursionError:
        raise NotebookParseError("is nested too deeply to be a notebook") from None
    except ValueError:
        raise NotebookParseError(_describe_invalid_content(content)) from None
    # Before nbformat 4, cells were nested in worksheets.
    worksheets = _ensure_type(notebook.get("worksheets"), list) or [notebook]
    raw_cells = [
        cell
        for sheet in worksheets
        for cell in _ensure_type(_ensure_type(sheet, dict).get("cells"), list)
    ]
    if len(raw_cells) > MAX_CELLS:
        raise NotebookParseError(f"has more than {MAX_CELLS} cells")
    cells = [_parse_cell_data(cell) for cell in raw_cells if isinstance(cell, dict)]
    if not cells:
        raise NotebookParseError("has no cells")
    return Notebook(cells, get_language_version(notebook.get("metadata")))


def get_language_version(metadata: Any) -> str:
    """Return `language_info.version` from a notebook's `metadata`, or "" if it is missing."""
    return _ensure_type(
        _ensure_type(_ensure_type(metadata, dict).get("language_info"), dict).get("version"), str
    )


def _ensure_type(value: Any, expected_type: type) -> Any:
    """Return `value` if it is an `expected_type`, and otherwise that type's empty value."""
    return value if isinstance(value, expected_type) else expected_type()


def _parse_cell_data(data: dict[str, Any]) -> Cell:
    metadata = _ensure_type(data.get("metadata"), dict)
    source, outputs = normalize_text(data.get("source", data.get("input"))), data.get("outputs")
    tags = _ensure_type(metadata.get("tags"), list)
    if is_bootstrap_cell(source, tags):
        source, outputs = strip_bootstrap(source), None
    return Cell(
        cell_type="markdown" if data.get("cell_type") in ("markdown", "raw", "heading") else "code",
        source=restore_image_paths(source),
        id=_ensure_type(data.get("id"), str),
        nbgrader_metadata=_ensure_type(metadata.get("nbgrader"), dict),
        outputs=_ensure_type(outputs, list),
        attachments=_ensure_type(data.get("attachments"), dict),
        gdlabs_metadata=_ensure_type(metadata.get("gdlabs"), dict),
        may_raise="raises-exception" in tags,
        execution_count=_ensure_type(data.get("execution_count"), int),
    )


def _describe_invalid_content(content: bytes) -> str:
    header = content[:200].removeprefix(b"\xef\xbb\xbf").lstrip()
    for signature, message in (
        (b"%PDF", "is a PDF, not a notebook"),
        (b"<", "is a web page, not a notebook"),
        (b"PK", "is a zip archive, not a notebook"),
        (b"{", "is cut short or damaged"),
    ):
        if header.startswith(signature):
            return message
    return "is not a notebook" if header else "is empty"
