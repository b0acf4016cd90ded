"""Create the nbgrader cells of an imported lab, and read and write its notebooks."""

import io
import re
import tokenize
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from autograder.utils.errors import UserError
from gdutils.notebook.cells import NotebookParseError, normalize_text, parse_notebook
from gdutils.notebook.repair.original_notebook import IMPORTED_KEY

BEGIN_SOLUTION, END_SOLUTION = "### BEGIN SOLUTION", "### END SOLUTION"
BEGIN_HIDDEN_TESTS, END_HIDDEN_TESTS = "### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS"
_KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
# Other metadata can hold outputs, tests or personal data.
_KEPT_METADATA = ("nbgrader", "gdlabs", "tags", "editable", "deletable", "jupyter", "slideshow")


def read_notebook(path: Path) -> NotebookNode:
    """Return the notebook at `path` in format 4. Raise UserError unless it is a Python notebook."""
    content = path.read_bytes()
    try:
        parse_notebook(content)  # Its errors name the cause.
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.from_dict(nbformat.convert(nbformat.reader.reads(content), 4))
        for cell in notebook.cells:
            cell.source = normalize_text(cell.get("source"))
            cell.metadata = cell.get("metadata") or NotebookNode()
        language = notebook.metadata.get("kernelspec", {}).get("language") or "python"
    except NotebookParseError as error:
        raise UserError(f"{path} {error}.") from None
    except Exception as error:  # nbformat raises errors of many types.
        cause = str(error).partition("\n")[0]
        raise UserError(f"{path} is not a valid notebook: {cause}") from error
    if not language.lower().startswith("python"):
        raise UserError(f"{path} is in {language}; gdlabs grades only Python.")
    return notebook


def serialize_notebook(cells: Sequence[NotebookNode]) -> bytes:
    """Return a notebook file with `cells`, but without their outputs and foreign metadata."""
    new_cells, cell_ids = [], list[str]()
    for index, cell in enumerate(cells):
        metadata = {key: cell.metadata[key] for key in _KEPT_METADATA if key in cell.metadata}
        if "nbgrader" in metadata:
            metadata.setdefault("gdlabs", {}).setdefault(IMPORTED_KEY, {})
        # An original ID identifies the cell in the original student notebook too.
        cell_id = str(cell.get("id", ""))
        if not re.fullmatch(r"[\w-]{1,64}", cell_id, re.ASCII) or cell_id in cell_ids:
            cell_id = make_unique_name(f"imported-{index}", cell_ids)
        cell_ids.append(cell_id)
        fields = {"cell_type": cell.cell_type, "id": cell_id, "source": cell.source}
        if cell.cell_type == "code":
            fields |= {"outputs": [], "execution_count": None}
        elif cell.get("attachments"):
            fields["attachments"] = cell.attachments
        new_cells.append(fields | {"metadata": metadata})
    metadata = {"kernelspec": _KERNELSPEC}
    notebook = {"cells": new_cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return (v4.writes(nbformat.from_dict(notebook)) + "\n").encode()


def make_unique_name(name: str, used_names: Iterable[str]) -> str:
    """Return `name`, with a numeric suffix if it is in `used_names`."""
    used_names, candidate, number = set(used_names), name, 1
    while candidate in used_names:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def make_cell(cell_type: str, source: str) -> NotebookNode:
    """Return a new cell without an ID."""
    return nbformat.from_dict({"cell_type": cell_type, "source": source, "metadata": {}})


def set_role(
    cell: NotebookNode, role: str, grade_id: str, points: float = 0, **import_fields: Any
) -> NotebookNode:
    """Give `cell` the nbgrader metadata of `role`, and return it.

    The roles are "answer", "manual", "test", "task" and "locked".
    """
    cell.metadata["nbgrader"] = {
        "schema_version": 3,
        "grade_id": grade_id,
        "grade": role in ("manual", "test"),
        "solution": role in ("answer", "manual"),
        "locked": role in ("test", "task", "locked"),
        "task": role == "task",
    } | ({"points": points} if role in ("manual", "test", "task") else {})
    cell.metadata["gdlabs"] = {IMPORTED_KEY: import_fields}
    if role in ("answer", "manual"):
        cell.metadata.pop("editable", None)
    return cell


def get_role(cell: NotebookNode) -> str:
    """Return the role of `cell` as in `set_role`, or "" if it has none."""
    metadata = cell.metadata.get("nbgrader") or {}
    if metadata.get("solution"):
        return "manual" if metadata.get("grade") else "answer"
    roles = (("task", "task"), ("grade", "test"), ("locked", "locked"))
    return next((role for key, role in roles if metadata.get(key)), "")


def normalize_grade_ids(cells: Sequence[NotebookNode]) -> dict[str, str]:
    """Make each `grade_id` valid and unique. Return the former IDs of those that changed."""
    metadata_list = [cell.metadata.nbgrader for cell in cells if get_role(cell)]
    all_ids = {str(metadata.get("grade_id")) for metadata in metadata_list}
    used_ids, former_ids = set[str](), {}
    for metadata in metadata_list:
        former_id = str(metadata.get("grade_id") or "")
        grade_id = re.sub(r"[^A-Za-z0-9_-]", "_", former_id) or "cell"
        if grade_id != former_id or grade_id in used_ids:
            grade_id = make_unique_name(grade_id, used_ids | all_ids)
            former_ids[grade_id] = former_id
        used_ids.add(grade_id)
        metadata["grade_id"] = grade_id
    return former_ids


def format_solution_region(lines: Sequence[str], stub_lines: Sequence[str] | None) -> list[str]:
    """Return `lines` between solution delimiters. Students get `stub_lines`, or nbgrader's stub."""
    code_lines = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    indent = get_indent(
        next(iter([*code_lines, *filter(str.strip, [*lines, *(stub_lines or [])]), ""]))
    )
    stubs = [] if stub_lines is None else list(filter(str.strip, stub_lines)) or [indent]
    directives = [f"{get_indent(stub)}# STUB: {stub.strip()}".rstrip() for stub in stubs]
    return [indent + BEGIN_SOLUTION, *lines, *directives, indent + END_SOLUTION]


def hide_test(source: str) -> str:
    """Return the source of a test cell in which students see only a comment."""
    comment = "# This test is hidden. It runs when your work is graded."
    return "\n".join([comment, BEGIN_HIDDEN_TESTS, source, END_HIDDEN_TESTS])


def get_indent(line: str) -> str:
    """Return the leading whitespace of `line`."""
    return line.removesuffix(line.lstrip())


def indent_code(source: str) -> str:
    """Indent `source` by one level, except for the continuation lines of its strings."""
    string_rows: set[int] = set()
    string_start_rows = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            token_name = tokenize.tok_name[token.type]
            if token_name in ("STRING", "FSTRING_START"):
                string_start_rows.append(token.start[0])
            if token_name in ("STRING", "FSTRING_END"):
                string_rows.update(range(string_start_rows.pop() + 1, token.end[0] + 1))
    return "\n".join(
        line if row in string_rows or not line.strip() else f"    {line}"
        for row, line in enumerate(source.split("\n"), 1)
    )


def describe_cell(cell: NotebookNode) -> str:
    """Return a phrase that identifies `cell` by its `grade_id` or its first line."""
    if get_role(cell):
        return f"cell `{cell.metadata.nbgrader.grade_id}`"
    first_line = next(filter(str.strip, cell.source.split("\n")), "").strip()[:50]
    return f"the cell that starts `{first_line}`"
