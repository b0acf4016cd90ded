"""Retrieve and inspect student code through `linecache`, which holds the executed cells."""

import ast
import linecache
import site
import sys
import sysconfig
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from os.path import normcase, sep
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
_GDUTILS = str(Path(__file__).parents[1])


def _list_site_directories() -> list[str]:
    """Return where packages are installed, in this environment and any that is layered under it."""
    directories = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
    # In a browser there is no user directory, and `site` returns None for it.
    directories.update(filter(None, [*site.getsitepackages(), site.getusersitepackages()]))
    directories -= {sys.prefix, sys.base_prefix}  # `site` lists these on Windows.
    names = {Path(directory).name for directory in directories}
    return [*directories, *(entry for entry in sys.path if Path(entry).name in names)]


_SITE_DIRECTORIES = _list_site_directories()
# In a browser the standard library is in a zip file, which sysconfig does not name.
_STANDARD_DIRECTORIES = [sysconfig.get_path("stdlib"), str(Path(ast.__file__).parent)]


def _is_inside(filename: str, directories: list[str]) -> bool:
    return normcase(filename).startswith(tuple(normcase(f"{path}{sep}") for path in directories))


@cache
def is_installed_file(filename: str) -> bool:
    """Return whether `filename` belongs to an installed package."""
    return _is_inside(filename, _SITE_DIRECTORIES)


@cache
def is_library_file(filename: str | None) -> bool:
    """Return whether `filename` belongs to the standard library, a package or gdutils."""
    return _is_inside(str(filename), [*_STANDARD_DIRECTORIES, *_SITE_DIRECTORIES, _GDUTILS])


def iter_student_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield the frames of student code from `frame` outwards, up to the first gdutils frame."""
    while frame and not str(filename := frame.f_globals.get("__file__")).startswith(_GDUTILS):
        if not is_library_file(filename):
            yield frame
        frame = frame.f_back


def get_function_name(code: CodeType) -> str:
    """Return the name of the innermost `def` that holds `code`, or "" if there is none."""
    names = [name for name in code.co_qualname.split(".") if name.isidentifier()]
    return names[-1] if names else ""


def get_cell_source(code: CodeType) -> str:
    """Return the source of the cell in which `code` was defined."""
    return "".join(linecache.getlines(code.co_filename))


def try_parse(source: str) -> ast.Module | None:
    """Return the syntax tree of `source`, or None if it is not valid Python."""
    with warnings.catch_warnings(action="ignore"), suppress(*PARSE_ERRORS):
        return ast.parse(source)
    return None


@lru_cache(maxsize=32)
def parse_cached(source: str) -> ast.Module:
    """Return the syntax tree of `source`, or an empty one. It is shared, so do not mutate it."""
    return try_parse(source) or ast.Module([], [])


def find_definition(code: CodeType) -> Definition | None:
    """Return the `def` or `lambda` node from which `code` was compiled, or None."""
    for node in ast.walk(parse_cached(get_cell_source(code))):
        if isinstance(node, Definition) and getattr(node, "name", "<lambda>") == code.co_name:
            first_node = [*getattr(node, "decorator_list", []), node][0]
            if first_node.lineno == code.co_firstlineno:
                return node
    return None


def unwrap_student_function(answer: Any, depth: int = 0) -> FunctionType | None:
    """Return the student's function in `answer`, unwrapping any library decorators, or None."""
    if isinstance(answer, FunctionType) and not is_installed_file(answer.__code__.co_filename):
        return answer
    candidates = [getattr(answer, "__wrapped__", None)]
    for cell in getattr(answer, "__closure__", None) or ():
        with suppress(ValueError):
            candidates.append(cell.cell_contents)
    functions = (
        unwrap_student_function(candidate, depth + 1)
        for candidate in candidates
        if callable(candidate) and depth < 3
    )
    return next(filter(None, functions), None)


def is_placeholder(node: ast.AST) -> bool:
    """Return whether `node` is a stub's `raise NotImplementedError()`, which has no message."""
    match node:
        case ast.Raise(
            ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"), [])
        ):
            return True
    return False


def iter_statements(function: ast.AST) -> Iterator[ast.stmt]:
    """Yield the statements in `function`, except docstrings, `pass` and the stub's `raise`."""
    for node in ast.walk(function):
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.stmt() if node is not function and not is_placeholder(node):
                yield node


def count_stub_statements(source: str, names: Collection[str] = ()) -> int:
    """Return the largest statement count of the functions in `source` that have a placeholder.

    If `source` defines any of `names` at its top level, only those definitions count.
    """
    tree = parse_cached(source)
    roots: list[ast.AST] = [node for node in tree.body if getattr(node, "name", None) in names]
    functions = [
        node
        for root in roots or [tree]
        for node in ast.walk(root)
        if isinstance(node, ast.FunctionDef)
    ]
    stubs = [function for function in functions if any(map(is_placeholder, ast.walk(function)))]
    return max((len(list(iter_statements(function))) for function in stubs), default=0)


def collect_names(node: ast.AST) -> set[str]:
    """Return the identifiers of all `ast.Name` nodes in `node`."""
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}
