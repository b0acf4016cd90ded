"""Recognise the lines of code that a lab provides, so that no diagnosis points at one of them."""

import ast
from collections.abc import Collection, Iterable, Iterator
from zlib import crc32

from gdutils.analysis.names import parse_cell

_DEFINITION_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def list_provided_lines(stub_source: str, other_sources: Iterable[str]) -> tuple[str, ...]:
    """Return a key for each line of `stub_source`, and of the definitions in `other_sources`.

    The sources are cells or modules as students receive them, without solutions.
    """
    lines = [*_iter_statement_lines(stub_source)]
    lines += [line for source in other_sources for line in _iter_statement_lines(source) if line[0]]
    return tuple(sorted({_compute_key(*line) for line in lines}))


def is_provided_line(provided_lines: Collection[str], qualified_name: str, text: str) -> bool:
    """Return whether the line `text`, with its indentation, is among `provided_lines`.

    `qualified_name` is the `co_qualname` of the code that contains the line, or "" at top level.
    """
    definition_name = qualified_name.partition(".")[0]
    key = _compute_key(definition_name if definition_name.isidentifier() else "", text)
    return key in provided_lines


def _iter_statement_lines(source: str) -> Iterator[tuple[str, str]]:
    """Yield the enclosing top-level definition's name, or "", and the text of each code line."""
    tree, lines = parse_cell(source), source.split("\n")
    for statement in tree.body if tree else ():
        name = statement.name if isinstance(statement, _DEFINITION_TYPES) else ""
        nodes = (node for node in ast.walk(statement) if isinstance(node, ast.stmt | ast.expr))
        for line_number in {node.lineno for node in nodes if node.lineno <= len(lines)}:
            yield name, lines[line_number - 1]


def _compute_key(definition_name: str, text: str) -> str:
    return f"{crc32(f'{definition_name} {text.rstrip()}'.encode(errors='replace')):08x}"
