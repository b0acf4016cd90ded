"""Find the `check(...)` calls in a test cell, and the answer cells that it tests."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache

from gdutils.analysis.names import analyse_names, parse_cell
from gdutils.notebook.cells import Cell


def is_check_function(node: ast.AST) -> bool:
    """Return whether `node` is the name `check` or an attribute with that name."""
    match node:
        case ast.Name("check") | ast.Attribute(_, "check"):
            return True
    return False


def iter_check_calls(tree: ast.Module) -> Iterator[tuple[ast.stmt, str, str]]:
    """Yield each top-level `check` call with its exercise name and answer expression."""
    for node in tree.body:
        match node:
            case ast.Expr(ast.Call(function, arguments, keywords)) if is_check_function(function):
                arguments_by_name = dict(zip(("name", "answer"), arguments, strict=False))
                arguments_by_name |= {str(keyword.arg): keyword.value for keyword in keywords}
                match arguments_by_name:
                    case {"name": ast.Constant(str(name)), "answer": answer}:
                        yield node, name, ast.unparse(answer)


def find_tested_answers(cells: Sequence[Cell], test_index: int) -> list[int]:
    """Return the indices of the code answers that a test names, or else of the nearest above it."""
    named_indices = find_named_answers(cells, test_index, cells[test_index].full_source)
    return named_indices or _list_code_answers(cells, test_index)[-1:]


def find_named_answers(cells: Sequence[Cell], index: int, source: str) -> list[int]:
    """Return the indices of the code answers above `index` that bind a name that `source` reads."""
    read_names = analyse_names(source).reads
    return [
        i
        for i in _list_code_answers(cells, index)
        if analyse_names(cells[i].source).binds & read_names
    ]


def find_answer_test(cells: Sequence[Cell], answer_index: int) -> Cell | None:
    """Return the first test below an answer that names it, or else the first test below it."""
    test_indices = [i for i in range(answer_index, len(cells)) if cells[i].is_test]
    matches = (
        i
        for i in test_indices
        if answer_index in find_named_answers(cells, i, cells[i].full_source)
    )
    return cells[next(matches, test_indices[0])] if test_indices else None


def _list_code_answers(cells: Sequence[Cell], end_index: int) -> list[int]:
    return [i for i in range(end_index) if cells[i].is_answer and cells[i].cell_type == "code"]


@lru_cache(maxsize=256)
def split_test_source(source: str, exercise_names: tuple[str, ...]) -> tuple[dict[str, str], str]:
    """Return a test's checks of `exercise_names`, as expressions by name, and its other source."""
    tree, other_source, checks = parse_cell(source), source, {}
    for node, name, expression in iter_check_calls(tree) if tree else []:
        if name in exercise_names:
            checks[name] = expression
            other_source = other_source.replace(
                ast.get_source_segment(source, node) or "", "pass", 1
            )
    has_only_checks = tree is not None and len(tree.body) == len(checks) > 0
    return checks, "" if has_only_checks else other_source
