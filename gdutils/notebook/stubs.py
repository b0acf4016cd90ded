"""Analyse stubs, which are answer cells as they are released."""

import ast
from functools import lru_cache

from gdutils.analysis.names import parse_cell
from gdutils.notebook.cells import Cell


@lru_cache(maxsize=256)
def find_stub_names(stub: str) -> frozenset[str]:
    """Return the functions and classes that the source `stub` leaves unimplemented."""
    tree = parse_cell(stub)
    return frozenset(
        node.name
        for node in (tree.body if tree else [])
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and _has_placeholder(node)
    )


def _has_placeholder(definition: ast.stmt) -> bool:
    """Return whether `definition` has nbgrader's stub, or Otter's `...` in place of a value."""
    values = [
        node.value
        for node in ast.walk(definition)
        if isinstance(node, ast.Expr | ast.Assign | ast.Return)
    ]
    has_ellipsis = any(isinstance(value, ast.Constant) and value.value is ... for value in values)
    return has_ellipsis or "NotImplemented" in ast.dump(definition)


def is_blank(cell: Cell, stub_cell: Cell) -> bool:
    """Return whether `cell` is empty or equivalent to the stub in `stub_cell`."""
    if cell.source.split() in ([], stub_cell.source.split()):
        return True
    if stub_cell.cell_type != "code" or "NotImplemented" not in cell.source:
        return False
    # Comments alone are not an attempt.
    cell_tree, stub_tree = (parse_cell(cell.source), parse_cell(stub_cell.source))
    return bool(cell_tree and stub_tree and ast.dump(cell_tree) == ast.dump(stub_tree))
