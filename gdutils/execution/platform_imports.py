"""Remove the set-up statements that work only in Colab or JupyterLite, such as `drive.mount`.

In the checker they would raise, and the answer below them in the same cell would not be defined.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from gdutils.analysis.names import analyse_names, parse_cell

_PLATFORM_MODULE = re.compile(r"(?:google\.colab|piplite|micropip)\b")


def remove_platform_statements(sources: Sequence[str]) -> list[str]:
    """Return the cells `sources` without platform imports, and calls whose result is unused.

    Line numbers are preserved. An import remains if other code uses its name, so that the failure
    is reported as a missing library. So does one in a `try`, which detects the platform.
    """
    if not any(re.search("colab|piplite|micropip", source) for source in sources):
        return list(sources)
    statements = [list(_iter_statements(parse_cell(source))) for source in sources]
    names = {
        name for nodes in statements for node in nodes for name in _find_platform_aliases(node)
    }

    def remove_names(removed_names: set[str]) -> list[str]:
        cells = zip(sources, statements, strict=True)
        return [_remove_statements(source, nodes, removed_names) for source, nodes in cells]

    used_names = {name for source in remove_names(names) for name in analyse_names(source).reads}
    return remove_names(names - used_names)


def _iter_statements(parent: ast.AST | None) -> Iterator[ast.stmt]:
    """Yield the statements below `parent` in source order, except those in a `try`."""
    for node in ast.iter_child_nodes(parent) if parent else ():
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Try):
            yield node
            yield from _iter_statements(node)


def _find_platform_aliases(node: ast.stmt) -> dict[str, ast.alias]:
    """Return the aliases with which `node` imports from a platform's module, by bound name."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return {}
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return {
        alias.asname or alias.name.partition(".")[0]: alias
        for alias in node.names
        if _PLATFORM_MODULE.match(prefix + alias.name)
    }


def _get_replacement(node: ast.stmt, names: set[str]) -> str | None:
    """Return the source of `node` without its use of `names`, or None if it is to be kept."""
    match node:
        case ast.Expr(ast.Call(function) | ast.Await(ast.Call(function))):
            return "pass" if ast.unparse(function).partition(".")[0] in names else None
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            removed = [item for name, item in _find_platform_aliases(node).items() if name in names]
            kept = ", ".join(ast.unparse(alias) for alias in aliases if alias not in removed)
            prefix = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            if removed:
                return f"{prefix}import {kept}" if kept else "pass"
    return None


def _remove_statements(source: str, nodes: list[ast.stmt], names: set[str]) -> str:
    lines = source.split("\n")
    for node in reversed(nodes):
        if replacement := _get_replacement(node, names):
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            prefix = lines[first].encode()[: node.col_offset].decode()
            suffix = lines[last].encode()[node.end_col_offset :].decode()
            lines[first : last + 1] = [prefix + replacement + suffix, *[""] * (last - first)]
    return "\n".join(lines)
