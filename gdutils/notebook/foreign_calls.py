"""Remove the calls of Otter and okpy from a cell, since an imported lab needs neither installed."""

import ast
import re

from gdutils.analysis.names import parse_cell

_PACKAGE = r"(?:otter|client\.api\.notebook|gofer\.ok)\b"
_METHOD = r"check|check_all|export|to_pdf|run_plugin|add_plugin_files|grade|auth|submit|backup"
_FOREIGN_STATEMENT = re.compile(
    rf"import {_PACKAGE}[\w. ]*$|from {_PACKAGE}|(?:\w+ = otter\.|(?:grader|ok) = )Notebook\("
    rf"|(?:_ = )?(?:print\(|display\(|\[)?(?:grader|ok)\.(?:{_METHOD})\("
)
_CHECK_CALL = re.compile(r"\.(?:check|grade)\('(?:tests/)?([^']+?)(?:\.py)?'")
_STATEMENT_TYPES = (ast.Import, ast.ImportFrom, ast.Assign, ast.Expr)


def remove_foreign_calls(source: str) -> tuple[str, list[str]]:
    """Return `source` without Otter's statements, and the names of the questions that they check.

    The returned source is empty if only comments would remain.
    """
    tree = parse_cell(source) if re.search(r"otter|grader|\bok\b|client\.api", source) else None
    if not tree:
        return source, []
    lines: list[str | None] = list(source.split("\n"))
    checked_names, has_changed = [], False
    statements = [node for node in ast.walk(tree) if isinstance(node, _STATEMENT_TYPES)]
    for node in sorted(statements, key=lambda node: (node.lineno, -node.col_offset)):
        text = ast.unparse(node)
        if isinstance(node, ast.Import) and len(node.names) > 1:
            node.names = [alias for alias in node.names if not re.match(_PACKAGE, alias.name)]
            replacement = ast.unparse(node)
        else:
            replacement = "pass" if _FOREIGN_STATEMENT.match(text) else text
        if replacement == text:
            continue
        has_changed = True
        checked_names += _CHECK_CALL.findall(text)
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        prefix = (lines[first] or "").encode()[: node.col_offset].decode()
        suffix = (lines[last] or "").encode()[node.end_col_offset :].decode()
        lines[first : last + 1] = [None] * (last + 1 - first)
        if prefix or replacement != "pass" or re.match(r"\s*;\s*[^\s#]", suffix):
            lines[first] = prefix + replacement + suffix
    if not has_changed:
        return source, []
    kept_lines = [line for line in lines if line is not None]
    if all(re.match(r"\s*(#|$)", line) for line in kept_lines):
        return "", checked_names
    return "\n".join(kept_lines).strip("\n"), checked_names
