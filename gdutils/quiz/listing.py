"""Extract the source of an answer and its helpers, as a quiz prints and runs it."""

import ast
import io
import symtable
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent
from types import FunctionType, ModuleType
from typing import Any

from gdutils.analysis.source import (
    find_definition,
    get_cell_source,
    is_library_file,
    parse_cached,
    try_parse,
    unwrap_student_function,
)
from gdutils.diagnostics.fault_localization.isolation import IsolationError, copy_namespace
from gdutils.quiz.values import NotPlainError, convert_to_plain, format_source

MAX_LINE_COUNT = 24
MAX_LINE_LENGTH = 130
_MAX_CONSTANT_LENGTH = 60
_USUAL_ALIASES = {"np", "pd"}
# A reader cannot work out the result of these: it varies, or it needs a computer.
_UNTRACEABLE_NAMES = {
    *("eig", "eigh", "eigvals", "eigvalsh", "svd", "solve", "inv", "pinv", "lstsq", "cond"),
    *("polyfit", "cholesky", "qr"),
    *("random", "default_rng", "randint", "randrange", "shuffle", "choice", "choices", "sample"),
    *("empty", "empty_like", "now", "today", "hash", "input", "open", "eval", "exec"),
}


class UnsuitableAnswerError(Exception):
    """No fair question can be made from an answer. The message completes "The answer ..."."""


@dataclass(frozen=True)
class Listing:
    """Self-contained source code, without comments, docstrings and blank lines."""

    text: str
    function_name: str
    namespace: dict[str, Any]  # The libraries that `text` uses, and side-effect-free built-ins.
    generated_line_count: int = 0  # The last lines of `text`, which the student did not write.

    @property
    def lines(self) -> list[str]:
        """The lines of `text`."""
        return self.text.split("\n")


def extract_listing(answer: Any) -> Listing:
    """Return the listing of `answer`, preceded by the constants and helpers that it uses."""
    function = unwrap_student_function(answer) if callable(answer) else None
    if function is None or isinstance(answer, type):
        raise UnsuitableAnswerError("is not a function")
    return build_listing(*_read_definition(function), function.__globals__)


def build_listing(
    function_name: str, source: str, namespace: dict[str, Any], generated_line_count: int = 0
) -> Listing:
    """Return the listing of the function in `source`, whose globals are in `namespace`."""
    if try_parse(source) is None:
        raise UnsuitableAnswerError("has no source code that can be shown")
    sources = {function_name: source}
    library_names: list[str] = []
    pending_sources = [source]
    for pending_source in pending_sources:
        for name in sorted(set(_iter_global_names(symtable.symtable(pending_source, "", "exec")))):
            if name in sources or name in library_names or name not in namespace:
                continue
            if definition := _format_global(name, namespace[name]):
                sources[name] = definition
            if definition and not isinstance(namespace[name], ModuleType):
                pending_sources.append(definition)
            else:
                library_names.append(name)
    lines = "\n".join(reversed(sources.values())).split("\n")
    text = "\n".join(filter(str.strip, lines))
    _validate_text(text)
    libraries = _isolate_libraries(namespace, library_names, text)
    return Listing(text, function_name, libraries, generated_line_count)


def _read_definition(function: FunctionType) -> tuple[str, str]:
    """Return the name and the cleaned source of the statement that defines `function`."""
    cell_source, definition = get_cell_source(function.__code__), find_definition(function.__code__)
    if function.__closure__:
        raise UnsuitableAnswerError("is made by another function")
    for node in ast.walk(parse_cached(cell_source)) if definition else ():
        match node:
            case ast.FunctionDef(name) if node is definition:
                return name, _clean_source(cell_source, node, function.__code__.co_firstlineno)
            case ast.Assign([ast.Name(name)], value) if value is definition:
                return name, _clean_source(cell_source, node, node.lineno)
    raise UnsuitableAnswerError("has no source code that can be shown")


def _read_class(name: str, cls: type) -> str:
    """Return the cleaned source of the class `name`, or "" if it belongs to a library."""
    codes = [value.__code__ for value in vars(cls).values() if isinstance(value, FunctionType)]
    for code in (code for code in codes if not is_library_file(code.co_filename)):
        cell_source = get_cell_source(code)
        for node in parse_cached(cell_source).body:
            if isinstance(node, ast.ClassDef) and node.name == name:
                first_line = min([node.lineno, *(item.lineno for item in node.decorator_list)])
                if first_line <= code.co_firstlineno <= (node.end_lineno or 0):
                    return _clean_source(cell_source, node, first_line)
    return ""


def _clean_source(cell_source: str, statement: ast.stmt, first_line: int) -> str:
    """Return the lines of `statement` without comments, docstrings and blank lines."""
    lines = cell_source.split("\n")[first_line - 1 : statement.end_lineno]
    if any("#" in line for line in lines):
        for token in tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline):
            if token.type == tokenize.COMMENT:
                lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]]
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Constant(str())) if node.end_lineno:
                start, end = node.lineno - first_line, node.end_lineno - first_line + 1
                if not lines[start][: node.col_offset].strip():
                    lines[start:end] = [""] * (end - start)
            case ast.Constant(str() as text) if "\n" in text and node.end_lineno != node.lineno:
                if lines[node.lineno - first_line]:
                    raise UnsuitableAnswerError("has a string of several lines")
    source = dedent("\n".join(line.rstrip() for line in lines if line.strip()))
    if try_parse(source) is None:
        raise UnsuitableAnswerError("has no source code that can be shown")
    return source


def _iter_global_names(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _iter_global_names(child)


def _format_global(name: str, value: Any) -> str:
    """Return the statement that defines a global, or "" if its name identifies a library object."""
    if isinstance(value, ModuleType):
        is_obvious = name in (*_USUAL_ALIASES, value.__name__)
        return "" if is_obvious else f"import {value.__name__} as {name}"
    if isinstance(value, type):
        return _read_class(name, value)
    if callable(value):
        helper = unwrap_student_function(value)
        if helper is None or is_library_file(helper.__code__.co_filename):
            return ""
        helper_name, source = _read_definition(helper)
        if helper_name != name:
            raise UnsuitableAnswerError(f"calls `{helper_name}` under the name `{name}`")
        return source
    try:
        convert_to_plain(value)  # Bounds the size.
        source = format_source(value)
    except NotPlainError:
        source = ""
    if not source or len(source) > _MAX_CONSTANT_LENGTH:
        raise UnsuitableAnswerError(f"uses the variable `{name}`, whose value cannot be shown")
    return f"{name} = {source}"


def _validate_text(text: str) -> None:
    lines = text.split("\n")
    if len(lines) > MAX_LINE_COUNT or max(map(len, lines)) > MAX_LINE_LENGTH:
        raise UnsuitableAnswerError(
            f"has more than {MAX_LINE_COUNT} lines with its helpers, or a very long line"
        )
    nodes = list(ast.walk(parse_cached(text)))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    if untraceable_names := sorted(names & _UNTRACEABLE_NAMES):
        raise UnsuitableAnswerError(
            f"uses `{untraceable_names[0]}`, whose result cannot be worked out on paper"
        )


def _isolate_libraries(namespace: dict[str, Any], names: list[str], text: str) -> dict[str, Any]:
    libraries = {name: namespace[name] for name in names}
    try:
        isolated = copy_namespace(libraries, [compile(text, "<quiz>", "exec")])
    except IsolationError:
        raise UnsuitableAnswerError("may have side effects") from None
    for name, value in libraries.items():
        if isolated.get(name, value) is not value:
            raise UnsuitableAnswerError(f"uses `{name}`, whose code cannot be shown")
    return isolated
