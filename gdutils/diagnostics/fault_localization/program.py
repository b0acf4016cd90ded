"""Extract an answer and its helpers from a notebook, as syntax trees that can be edited and run."""

import ast
import builtins
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from types import CodeType, FunctionType, ModuleType
from typing import Any

from gdutils.analysis.provided_code import is_provided_line
from gdutils.analysis.source import (
    collect_names,
    find_definition,
    get_cell_source,
    parse_cached,
    unwrap_student_function,
)
from gdutils.checking.answer_files import get_answer_filename
from gdutils.checking.exercise_types.cell import CellAnswer
from gdutils.checking.models import FaultLocation
from gdutils.checking.serialization import truncate_text
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.bounded_operations import compile_bounded

MAX_NODES = 3000
MAX_DEPTH = 100  # The tree is processed recursively.


@dataclass(frozen=True)
class Fragment:
    """Hold a definition, a call that registers a function, or the statements of a cell."""

    tree: Any
    cell_source: str  # Or the source of its module.
    helper_name: str = ""  # The definition's name, if it is not in the answer's cell.
    filename: str = ""  # The student's module, or "" for a cell.
    provided_line_numbers: frozenset[int] = frozenset()  # The lab's own lines are never edited.
    node_count: int = 0  # Of the unedited tree.

    @cached_property
    def code(self) -> CodeType:
        """Return the statement compiled with guards."""
        return compile_bounded(self.tree)

    def make_location(
        self, category: FaultCategory, line: int, name: str = "", case_index: int | None = None
    ) -> FaultLocation:
        """Return the location of a fault of `category` at `line`."""
        text = truncate_text(self.cell_source.split("\n")[line - 1].rstrip())
        return FaultLocation(
            category.name,
            line,
            text,
            self.helper_name,
            name,
            filename=self.filename,
            case_index=case_index,
        )


@dataclass(frozen=True)
class Program:
    """Hold the statements that define the answer `name`, and the notebook's namespace."""

    name: str
    fragments: tuple[Fragment, ...]
    namespace: dict[str, Any]
    dependencies: tuple[str, ...]  # The earlier answers that it must call.
    edited_node_count: int = 0  # The size of the fragment that has to be compiled again.
    cell_answer: CellAnswer | None = None  # If so, the fragments that are modules replace its code.
    input_names: tuple[str, ...] = ()  # The variables that such a cell reads.

    @property
    def entry_points(self) -> list[str]:
        """Return the expressions that a check evaluates in the namespace, beside the fragments."""
        return [*self.dependencies, *([self.cell_answer.expression] if self.cell_answer else [])]

    def replace_tree(self, index: int, tree: Any) -> "Program":
        """Return a copy in which fragment `index` has the syntax tree `tree`."""
        old = self.fragments[index]
        # `dataclasses.replace` would take a twentieth of the search's time.
        fragment = Fragment(
            tree,
            old.cell_source,
            old.helper_name,
            old.filename,
            old.provided_line_numbers,
            old.node_count,
        )
        fragments = (*self.fragments[:index], fragment, *self.fragments[index + 1 :])
        return Program(
            self.name,
            fragments,
            self.namespace,
            self.dependencies,
            old.node_count,
            self.cell_answer,
            self.input_names,
        )

    def define_answer(
        self, namespace: dict[str, Any], code_objects: Sequence[CodeType] = ()
    ) -> Any:
        """Execute the fragments, or their `code_objects`, in `namespace`. Return the answer."""
        cell_code = []
        for i, fragment in enumerate(self.fragments):
            code = code_objects[i] if code_objects else fragment.code
            if isinstance(fragment.tree, ast.Module):
                cell_code.append(code)
            else:
                exec(code, namespace)
        if self.cell_answer:
            return replace(self.cell_answer, code_objects=tuple(cell_code), namespace=namespace)
        return namespace[self.name]


@dataclass(frozen=True)
class _Definition:
    name: str
    statement: ast.stmt
    function: FunctionType  # The function itself, or a method of the class.

    @property
    def source(self) -> str:
        return get_cell_source(self.function.__code__)

    @property
    def filename(self) -> str:
        return get_answer_filename(self.function.__code__.co_filename)


def extract_program(
    answer: Any,
    exercise_names: Collection[str],
    dependencies: tuple[str, ...],
    provided_lines: Collection[str] = (),
) -> Program | None:
    """Return the program of `answer` and the student's helpers, or None if it cannot be edited.

    Definitions in `exercise_names` are left out, because they have their own checks.
    `provided_lines` is that of the exercise's suite.
    """
    if isinstance(answer, CellAnswer):
        program = _extract_cells(answer, provided_lines)
    elif definition := _find_definition(answer):
        statements = [
            definition.statement,
            *_find_registrations(definition.source, definition.name),
        ]
        fragments = [
            _make_fragment(statement, definition.source, provided_lines, definition.filename)
            for statement in statements
        ]
        program = Program(definition.name, tuple(fragments), definition.function.__globals__, ())
    else:
        return None
    helpers = _find_helpers(program, exercise_names, provided_lines)
    # A base class from another cell is found after its subclass, and must be defined before it.
    fragments = [fragment for fragment in reversed(helpers) if fragment.helper_name]
    fragments += sorted(
        [*(fragment for fragment in helpers if not fragment.helper_name), *program.fragments],
        key=lambda fragment: getattr(fragment.tree, "lineno", math.inf),
    )
    is_too_large = sum(fragment.node_count for fragment in fragments) > MAX_NODES or any(
        _measure_depth(fragment.tree) > MAX_DEPTH for fragment in fragments
    )
    if is_too_large or not program.fragments:
        return None
    return replace(program, fragments=tuple(fragments), dependencies=dependencies)


def _extract_cells(answer: CellAnswer, provided_lines: Collection[str]) -> Program:
    """Return a fragment for each cell of the slice. Only the answer cell's lines are editable."""
    fragments = []
    for (source, is_editable), statements in groupby(
        answer.program.statements, lambda item: (item.cell_source, item.is_in_answer_cell)
    ):
        tree = ast.Module([statement.tree for statement in statements], [])
        fragment = _make_fragment(tree, source, provided_lines)
        all_lines = frozenset(range(1, source.count("\n") + 2))
        fragments.append(
            fragment if is_editable else replace(fragment, provided_line_numbers=all_lines)
        )
    input_names = tuple(
        name
        for name in sorted(answer.program.free_names)
        if not isinstance(answer.namespace.get(name), ModuleType | FunctionType | type)
        and (name in answer.namespace or not hasattr(builtins, name))
    )
    return Program("", tuple(fragments), answer.namespace, (), 0, answer, input_names)


def _find_helpers(
    program: Program, exercise_names: Collection[str], provided_lines: Collection[str]
) -> list[Fragment]:
    """Return the student's functions and classes that `program` uses, directly or not."""
    fragments, namespace = list(program.fragments), program.namespace
    answer_source = fragments[-1].cell_source if fragments else ""
    visited_names = {program.name, *exercise_names} | {
        getattr(statement, "name", "")
        for fragment in fragments
        if isinstance(fragment.tree, ast.Module)
        for statement in fragment.tree.body
    }
    for fragment in fragments:
        for name in sorted(collect_names(fragment.tree) - visited_names):
            visited_names.add(name)
            helper = _find_definition(namespace.get(name))
            if helper and helper.name == name and helper.function.__globals__ is namespace:
                helper_fragment = _make_fragment(
                    helper.statement, helper.source, provided_lines, helper.filename
                )
                if helper.source != answer_source:
                    helper_fragment = replace(helper_fragment, helper_name=name)
                if not _is_provided(helper_fragment):
                    fragments.append(helper_fragment)
    return fragments[len(program.fragments) :]


def _make_fragment(
    tree: Any, source: str, provided_lines: Collection[str], filename: str = ""
) -> Fragment:
    lines = source.split("\n")
    provided_line_numbers = frozenset(
        line
        for statement in (tree.body if isinstance(tree, ast.Module) else [tree])
        for line in {node.lineno for node in ast.walk(statement) if hasattr(node, "lineno")}
        if is_provided_line(provided_lines, getattr(statement, "name", ""), lines[line - 1])
    )
    node_count = sum(1 for _ in ast.walk(tree))
    return Fragment(tree, source, "", filename, provided_line_numbers, node_count)


def _is_provided(fragment: Fragment) -> bool:
    statements = (node for node in ast.walk(fragment.tree) if isinstance(node, ast.stmt))
    return all(node.lineno in fragment.provided_line_numbers for node in statements)


def _measure_depth(tree: ast.AST) -> int:
    depth, nodes = 0, [tree]
    while nodes:
        depth += 1
        nodes = [child for node in nodes for child in ast.iter_child_nodes(node)]
    return depth


def _find_definition(value: Any) -> _Definition | None:
    """Return the statement that defines the student's function or class `value`, or None."""
    if isinstance(value, type):
        return _find_class_definition(value)
    function = unwrap_student_function(value) if callable(value) else None
    if function is None or function.__closure__:
        return None
    node = find_definition(function.__code__)
    if isinstance(node, ast.FunctionDef):
        return _Definition(node.name, node, function)
    for statement in parse_cached(get_cell_source(function.__code__)).body:
        match statement:
            case ast.Assign([ast.Name(name)], lambda_node) if lambda_node is node:
                return _Definition(name, statement, function)
    return None


def _find_class_definition(cls: type) -> _Definition | None:
    """Find `cls` through one of its methods, since a class does not record its cell."""
    members = (getattr(member, "__func__", member) for member in vars(cls).values())
    for method in filter(None, map(unwrap_student_function, members)):
        code = method.__code__
        for node in parse_cached(get_cell_source(code)).body:
            if (
                isinstance(node, ast.ClassDef)
                and code.co_qualname.startswith(f"{node.name}.")
                and node.name == cls.__name__
                and node.lineno <= code.co_firstlineno <= (node.end_lineno or 0)
            ):
                return _Definition(node.name, node, method)
    return None


def _find_registrations(cell_source: str, name: str) -> Iterator[ast.stmt]:
    """Yield calls such as `register(answer, rule)`, which extend a decorated answer."""
    for statement in parse_cached(cell_source).body:
        match statement:
            case ast.Expr(ast.Call(args=[ast.Name(first_argument), _, *_])) if (
                first_argument == name
            ):
                yield statement
