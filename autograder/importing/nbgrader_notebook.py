"""Upgrade the nbgrader metadata of any schema version to the current one."""

import ast
import math
import re
from collections.abc import Sequence
from typing import Any

from nbformat import NotebookNode

from autograder.importing.cells import describe_cell, format_solution_region, get_role, set_role
from autograder.importing.model import Notes
from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names, parse_cell
from gdutils.notebook.stubs import find_stub_names

FORMAT_NAME = "nbgrader"
_STUB = re.compile(r"# YOUR CODE HERE\s*raise NotImplementedError\(\)\s*(?:\n\S|\Z)")


def upgrade_metadata(cells: Sequence[NotebookNode]) -> None:
    """Give `cells` the current schema, without checksums. Raise UserError for invalid points."""
    for cell in cells:
        metadata = cell.metadata.pop("nbgrader", None)
        if not isinstance(metadata, dict):
            continue
        # Before version 0.1, `cell_type` was the role.
        is_solution = metadata.get("solution") or metadata.get("cell_type") == "solution"
        is_graded = metadata.get("grade") or metadata.get("cell_type") == "grade"
        if cell.cell_type != "code" and metadata.get("task"):
            role = "task"
        elif cell.cell_type != "code" and (is_solution or is_graded):
            role = "manual"
        elif is_solution:
            role = "manual" if is_graded else "answer"
        elif is_graded or metadata.get("locked"):
            role = "test" if is_graded else "locked"
        else:
            continue
        grade_id = str(metadata.get("grade_id") or "")
        default_id = min(analyse_names(cell.source).binds, default=role) if is_solution else role
        set_role(cell, role, grade_id or default_id, _parse_points(metadata.get("points"), cell))


def _parse_points(value: Any, cell: NotebookNode) -> float:
    try:
        points = float(value or 0)
    except (TypeError, ValueError):
        points = math.nan
    if not math.isfinite(points):
        raise UserError(f"{describe_cell(cell)} has points {value!r}; expected a number.")
    return max(points, 0)


def is_released_copy(cells: Sequence[NotebookNode]) -> bool:
    """Return whether nbgrader generated the notebook, which may have been solved since."""
    has_checksums = any("checksum" in (cell.metadata.get("nbgrader") or ()) for cell in cells)
    return has_checksums and not any("BEGIN SOLUTION" in cell.source for cell in cells)


def is_unsolved(cells: Sequence[NotebookNode]) -> bool:
    """Return whether there are code answers, and each still has nbgrader's stub."""
    sources = [cell.source for cell in _list_code_answers(cells)]
    return bool(sources) and all(map(_STUB.search, sources))


def _list_code_answers(cells: Sequence[NotebookNode]) -> list[NotebookNode]:
    return [
        cell
        for cell in cells
        if cell.cell_type == "code" and get_role(cell) in ("answer", "manual")
    ]


def mark_function_bodies(cells: Sequence[NotebookNode], notes: Notes) -> None:
    """In each answer without delimiters, mark all but imports, signatures and docstrings.

    nbgrader would remove the whole cell, with the signatures that its students were given.
    """
    answers = [cell for cell in _list_code_answers(cells) if "BEGIN SOLUTION" not in cell.source]
    for cell in answers:
        other_sources = [other.source for other in cells if other is not cell]
        mentioned_names = set(re.findall(r"\w+", " ".join(other_sources)))
        cell.source = _mark_bodies(cell.source, mentioned_names | find_stub_names(cell.source))
    if answers:
        notes.tasks.append(
            "It is a solved copy of the students' version, so it has no hidden tests, and its "
            "answers keep only their signatures. Read the release for other traces of a solution."
        )


def _mark_bodies(source: str, kept_names: set[str]) -> str:
    tree, lines = parse_cell(source), source.split("\n")
    given_indices: set[int] = set()
    statements = list(tree.body) if tree else []
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom):
            if sum(other.lineno == node.end_lineno for other in statements) <= 1:
                given_indices.update(range(node.lineno - 1, node.end_lineno or 0))
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in kept_names:
            given_indices.update(_list_header_indices(node, lines))
            if isinstance(node, ast.ClassDef):
                for method in (child for child in node.body if isinstance(child, ast.FunctionDef)):
                    given_indices.update(_list_header_indices(method, lines))
    new_lines, body = list[str](), list[str]()
    for index, line in enumerate([*lines, ""]):
        if index < len(lines) and index not in given_indices:
            body.append(line)
            continue
        if any(map(str.strip, body)):
            new_lines += format_solution_region("\n".join(body).strip("\n").split("\n"), None)
            new_lines += [""] if index < len(lines) else []
        new_lines += [line] if index < len(lines) else []
        body = []
    return "\n".join(new_lines)


def _list_header_indices(node: ast.FunctionDef | ast.ClassDef, lines: Sequence[str]) -> range:
    """Return the line indices of the signature and docstring of `node`, if they have no code."""
    first_statement = node.body[0]
    start = min(child.lineno for child in [node, *node.decorator_list]) - 1
    if lines[first_statement.lineno - 1][: first_statement.col_offset].strip():
        return range(0)
    if ast.get_docstring(node) is not None:
        return range(start, first_statement.end_lineno or 0)
    decorators = getattr(first_statement, "decorator_list", [])
    end = min(child.lineno for child in [first_statement, *decorators]) - 1
    while not lines[end - 1].strip() or lines[end - 1].lstrip().startswith("#"):
        end -= 1
    return range(start, end)
