"""Locate exercises in a lab's answer modules, and import variants of those modules.

An answer module is a Python file beside the notebook that has solution regions.
"""

import ast
import linecache
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path, PurePosixPath
from types import CodeType, ModuleType
from typing import Any

from autograder.authoring.mistake_edits import EditMismatchError, apply_edits
from gdutils.analysis.names import analyse_names, parse_cell
from gdutils.analysis.source import parse_cached
from gdutils.checking.answer_files import extract_imports, unload_local_modules
from gdutils.notebook.cells import Cell


@dataclass(frozen=True)
class AnswerModule:
    """Hold the instructor's source of an answer module, and the stub that students get."""

    source: str
    stub: str
    encoding: str = "utf-8"

    def encode_stub(self) -> bytes:
        """Return the content of the released file."""
        return self.stub.encode(self.encoding)


def find_answer_module(
    modules: Mapping[str, AnswerModule],
    cells: Sequence[Cell],
    check_index: int,
    exercise: str,
    expression: str,
) -> tuple[int, str] | None:
    """Return the cell index and the module name from which `expression` gets its answer, or None.

    The cell is the last one up to `check_index` that binds a name which `expression` reads. An
    answer cell that has the name `exercise`, or defines the answer, takes precedence.
    """
    answer_cells = [
        cell for cell in cells[:check_index] if cell.is_answer and cell.cell_type == "code"
    ]
    for cell in answer_cells:
        if (
            cell.grade_id == exercise
            or _list_defined_names(cell.source) & analyse_names(expression).reads
        ):
            return None
    source_by_index = {
        index: cell.source
        for index, cell in enumerate(cells[: check_index + 1])
        if cell.cell_type == "code"
    }
    texts, pending_names, binding_indices = [expression], [*analyse_names(expression).reads], []
    for name in (*pending_names, "*"):
        binding_indices += [
            index
            for index, source in source_by_index.items()
            if name in analyse_names(source).binds
        ]
    if not binding_indices:
        return None
    # Follow the definitions backwards, as from `model.predict` to `model = KNN()` and its import.
    for name in pending_names:
        for source in source_by_index.values():
            for statement in _list_binding_statements(source, name):
                texts.append(statement)
                pending_names += sorted(analyse_names(statement).reads - set(pending_names))
    for text in texts:
        words = set(re.findall(r"\w+", text))
        scores = {
            name: (
                bool(words & _list_defined_names(module.source)),
                PurePosixPath(name).stem in words,
            )
            for name, module in modules.items()
        }
        best_score = max(scores.values())
        best_names = [name for name in modules if scores[name] == best_score]
        if any(best_score) and len(best_names) == 1:
            return max(binding_indices), best_names[0]
    return None


def _list_binding_statements(source: str, name: str) -> list[str]:
    if not {name, "*"} & analyse_names(source).binds:
        return []
    tree = parse_cell(source)
    statements = map(ast.unparse, tree.body if tree else [])
    return [text for text in statements if {name, "*"} & analyse_names(text).binds]


def _list_defined_names(source: str) -> set[str]:
    """Return the top-level names that `source` binds, other than by an import."""
    return {
        name
        for node in (parse_cell(source) or parse_cached("")).body
        if not isinstance(node, ast.Import | ast.ImportFrom)
        for name in analyse_names(ast.unparse(node)).binds
    }


def extract_test_imports(cells: Sequence[Cell]) -> str:
    """Return the import statements of the test cells in `cells`, which the build does not run."""
    return "\n".join(extract_imports(cell.source) for cell in cells if cell.is_test)


def apply_module_edits(source: str, edits: Mapping[str, str], expression: str) -> str:
    """Apply `edits` to the definition in `source` that `expression` names, or else to all of it.

    So a pattern need not be unique among the functions of other exercises.
    """
    source = apply_edits(source, {})  # This normalizes the indentation.
    lines = source.split("\n")
    definitions = [
        node
        for name in reversed(re.findall(r"\w+", expression))
        for node in ast.walk(parse_cached(source))
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name
    ]
    for node in definitions:
        start, end = node.lineno - 1, node.end_lineno
        # The header keeps a method at its own depth, which multi-line replacements assume.
        header = "".join(f"{'    ' * depth}if 1:\n" for depth in range(node.col_offset // 4))
        with suppress(EditMismatchError):
            edited = apply_edits(header + "\n".join(lines[start:end]), edits).removeprefix(header)
            return "\n".join([*lines[:start], edited, *lines[end:]])
    return apply_edits(source, edits)


def _complete_source(module: AnswerModule, source: str) -> str:
    """Return `source`, appended to the reference unless it is a version of the whole module."""
    is_whole = source == module.stub or _list_defined_names(module.source) <= _list_defined_names(
        source
    )
    return source if is_whole else f"{module.source}\n\n{source}"


class _SourceTextLoader(SourceFileLoader):
    """Load a module from `source` instead of its file, which is never written."""

    def __init__(self, name: str, path: str, source: str) -> None:
        super().__init__(name, path)
        self.source = source

    def get_code(self, fullname: str | None) -> CodeType:
        lines = self.source.splitlines(keepends=True)
        linecache.cache[self.path] = (len(self.source), None, lines, self.path)
        return compile(self.source, self.path, "exec", dont_inherit=True)


class _ModuleVariantFinder(MetaPathFinder):
    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = {Path(name).resolve(): source for name, source in sources.items()}

    def find_spec(
        self, fullname: str, path: Any, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        stem = fullname.rpartition(".")[2]
        if not any(stem in (file.stem, file.parent.name) for file in self.sources):
            return None
        spec = PathFinder.find_spec(fullname, path, target)
        if not (spec and spec.origin and Path(spec.origin).resolve() in self.sources):
            return None
        source = self.sources[Path(spec.origin).resolve()]
        spec.loader = _SourceTextLoader(fullname, spec.origin, source)
        return spec


def install_module_variants(
    modules: Mapping[str, AnswerModule], variants: Mapping[str, str]
) -> None:
    """Make later imports of `modules` from the working directory run their `variants`, if any.

    Every module from that directory is imported anew, since it may refer to an earlier variant.
    """
    sources = {
        name: _complete_source(module, variants[name]) if name in variants else module.source
        for name, module in modules.items()
    }
    sys.meta_path[:] = [
        _ModuleVariantFinder(sources),
        *(finder for finder in sys.meta_path if not isinstance(finder, _ModuleVariantFinder)),
    ]
    unload_local_modules(Path.cwd())
