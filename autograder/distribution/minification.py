"""Minify the files of `gdutils` that a student never reads, to keep a handout small.

Line numbers are preserved, so a traceback from a handout can be looked up in the repository.
"""

import ast
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from autograder.authoring.case_files import CASES_DIRECTORY

# Students read the other packages with help(), and messages quote their docstrings.
_ENGINE_PACKAGES = ("analysis", "checking", "diagnostics", "execution", "notebook", "quiz")
_ENGINE_PREFIXES = tuple(f"gdutils/{package}/" for package in _ENGINE_PACKAGES)
# gdutils has the syntax of Python 3.11, where an f-string cannot contain its own delimiter.
_STRING_OR_FILLER = re.compile(
    rb"""
    (?P<string> (?P<quote>"{3}|'{3}|"|') (?:\\.|[^\\])*? (?P=quote) )
    | (?P<indentation> ^(?:[ ]{4})+ )
    | [ ]*\#[^\n]*
    | (?<=[,:=])[ ] | [ ](?=[-+*/<>|&!=]+[ ]) | (?<=[-+*/<>|&])[ ]
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def minify_file(name: str, content: bytes) -> bytes:
    """Return `content`, minified if `name` is a module of the checking engine or a case file."""
    if name.startswith(_ENGINE_PREFIXES) and name.endswith(".py"):
        return _minify_module(content)
    if name.startswith(f"{CASES_DIRECTORY}/") and name.endswith(".json"):
        return json.dumps(json.loads(content), separators=(",", ":")).encode()
    return content


@cache  # The labs bundle mostly the same modules.
def _minify_module(source: bytes) -> bytes:
    """Return `source` without comments, docstrings, signature annotations and optional spaces."""
    line_offsets = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
    nodes = sorted(_iter_unused_nodes(ast.parse(source)), key=lambda n: (n.lineno, n.col_offset))
    parts, offset = [], 0
    for node in nodes:
        end_line = node.end_lineno or node.lineno
        placeholder = b"(%b)" % (b"\n" * (end_line - node.lineno))
        parts += [source[offset : line_offsets[node.lineno - 1] + node.col_offset], placeholder]
        offset = line_offsets[end_line - 1] + (node.end_col_offset or 0)
    return _STRING_OR_FILLER.sub(_shorten_match, b"".join([*parts, source[offset:]]))


def _iter_unused_nodes(parent: ast.AST) -> Iterator[ast.expr]:
    """Yield the docstrings and signature annotations. A dataclass needs those of its fields."""
    has_docstring = isinstance(parent, ast.Module | ast.ClassDef | ast.FunctionDef)
    match getattr(parent, "body", []):
        case [ast.Expr(ast.Constant(str()) as docstring), *_] if has_docstring:
            yield docstring
    if isinstance(parent, ast.FunctionDef):
        arguments = [node for node in ast.walk(parent.args) if isinstance(node, ast.arg)]
        yield from filter(None, [parent.returns, *(node.annotation for node in arguments)])
    for child in ast.iter_child_nodes(parent):
        if isinstance(child, ast.stmt):
            yield from _iter_unused_nodes(child)


def _shorten_match(match: re.Match[bytes]) -> bytes:
    return match["string"] or b" " * (len(match["indentation"] or b"") // 4)
