"""Find the functions and classes of a solved lab that students write."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gdutils.analysis.names import parse_cell
from gdutils.notebook.cells import Cell

_SOLUTION_REGION = re.compile(r"(?ms)^[ \t]*#+ *BEGIN SOLUTION.*?^[ \t]*#+ *END SOLUTION")
_HIDDEN_REGION = re.compile(
    r"(?ms)^([ \t]*)#+ *BEGIN HIDDEN TESTS.*?(?:^[ \t]*#+ *END HIDDEN TESTS[^\n]*|\Z)"
)


@dataclass(frozen=True)
class Target:
    """Identify a function or class that is all or part of an answer."""

    name: str
    module_path: str  # Relative to the notebook, or "" for a definition in a cell.
    is_class: bool
    result_names: tuple[str, ...]  # Of the variables that it returns as a tuple.
    strings: frozenset[str]  # Its string constants.
    # A `call` in gdutils.standins.expressions, for use if its return value cannot be compared.
    fallback_call: str


def find_targets(cells: Sequence[Cell], modules: Mapping[str, str]) -> list[Target]:
    """Return the targets in the answer `cells` and in `modules`, whose keys are paths."""
    sources = [("", cell.source) for cell in cells if cell.is_answer and cell.cell_type == "code"]
    sources += [item for item in modules.items() if _SOLUTION_REGION.search(item[1])]
    targets = (target for path, source in sources for target in _iter_targets(source, path))
    return list({(target.module_path, target.name): target for target in targets}.values())


def split_hidden_tests(source: str) -> tuple[str, str]:
    """Return the visible and the hidden code of a test cell."""
    hidden_source = "\n".join(match[0] for match in _HIDDEN_REGION.finditer(source))
    return _HIDDEN_REGION.sub(r"\1pass", source), hidden_source


def _iter_targets(source: str, module_path: str) -> Iterator[Target]:
    """Yield each top-level definition that overlaps a solution region, or all if there is none."""
    regions = [
        (source.count("\n", 0, match.start()) + 1, source.count("\n", 0, match.end()) + 1)
        for match in _SOLUTION_REGION.finditer(source)
    ]
    tree = parse_cell(source)
    for node in tree.body if tree else []:
        match node:
            case (
                ast.FunctionDef(name)
                | ast.ClassDef(name)
                | ast.Assign([ast.Name(name)], ast.Lambda())
            ):
                end_line = node.end_lineno or node.lineno
                if regions and not any(
                    start <= end_line and node.lineno <= end for start, end in regions
                ):
                    continue
                strings = frozenset(
                    child.value
                    for child in ast.walk(node)
                    if isinstance(child, ast.Constant) and isinstance(child.value, str)
                )
                is_class = isinstance(node, ast.ClassDef)
                result_names = () if is_class else _find_result_names(node)
                call = "" if is_class else _select_fallback_call(node)
                yield Target(name, module_path, is_class, result_names, strings, call)


def _select_fallback_call(function: ast.AST) -> str:
    nodes = list(ast.walk(function))
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes):
        return "take_first_items"
    has_result = any(isinstance(node, ast.Return) and node.value for node in nodes)
    has_print = any(isinstance(node, ast.Name) and node.id == "print" for node in nodes)
    return "capture_printed_lines" if has_print and not has_result else ""


def _find_result_names(function: ast.AST) -> tuple[str, ...]:
    """Return the names in `return a, b` if every `return` of `function` has them, or else ()."""
    values = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    if not all(isinstance(value, ast.Tuple) for value in values):
        return ()
    name_lists = {
        tuple(getattr(item, "id", "") for item in getattr(value, "elts", [])) for value in values
    }
    names = name_lists.pop() if len(name_lists) == 1 else ()
    return names if all(names) and len(set(names)) == len(names) > 1 else ()
