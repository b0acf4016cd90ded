"""Edits of expressions that work on lists, strings, sets and dicts.

Each generator yields a fault category and the node that replaces the expression.
"""

import ast
from collections.abc import Iterator
from contextlib import suppress

from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.scope import SEQUENCE_TYPES, Scope, is_value
from gdutils.diagnostics.fault_localization.syntax_trees import (
    EditIterator,
    NodeSite,
    copy_node,
    fill_template,
    get_callee_name,
    is_literal_number,
    make_load,
    make_off_by_one,
)

_RESIZING_METHODS = {"append", "extend", "insert", "remove", "pop", "add", "discard", "clear"}
_SORTING_FUNCTIONS = {"sorted", "sort"}
_KEY_TEMPLATES = ("lambda _gd: _gd[0]", "lambda _gd: _gd[1]", "len", "abs", "str.lower")


def iter_resized_containers(loop: ast.For | ast.While) -> Iterator[tuple[ast.stmt, ast.expr]]:
    """Yield each statement in `loop` that adds or removes items, with its container."""
    for statement in (node for child in loop.body for node in ast.walk(child)):
        match statement:
            case ast.Delete([ast.Subscript(container)]):
                yield statement, container
            case ast.Expr() | ast.Assign():
                for node in ast.walk(statement):
                    if isinstance(node, ast.Attribute) and node.attr in _RESIZING_METHODS:
                        yield statement, node.value


def generate_common_edits(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield the few edits that fix the most common faults with collections."""
    node = site.node
    if site.field == "iter" and isinstance(site.parent_node, ast.For):
        is_view = isinstance(node, ast.Name) or get_callee_name(node) in ("enumerate", "items")
        if is_view and any(iter_resized_containers(site.parent_node)):
            yield FaultCategory.MUTATION_DURING_ITERATION, fill_template("list(E)", E=node)
    if get_callee_name(node) in _SORTING_FUNCTIONS and not _has_keyword(node, "reverse"):
        yield FaultCategory.SORT_ORDER, _add_keyword(node, "reverse", "True")


def generate_replacements(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits of the items that a loop visits, and of initial, special and returned values."""
    node = site.node
    if not is_value(site):
        return
    types = scope.get_types(node)
    if site.field == "iter":
        if types & {"dict", "set", "view"} and get_callee_name(node) != "range":
            yield FaultCategory.ITERATION_ORDER, fill_template("sorted(E)", E=node)
        if "dict" in types:
            yield FaultCategory.MISSING_OPERATION, fill_template("E.items()", E=node)
            yield FaultCategory.MISSING_OPERATION, fill_template("E.values()", E=node)
        if isinstance(getattr(site.parent_node, "target", None), ast.Tuple):
            yield FaultCategory.MISSING_OPERATION, fill_template("enumerate(E)", E=node)
        if get_callee_name(node) == "range":
            yield from _generate_range_edits(node, site, scope)
    if get_callee_name(node) in (*_SORTING_FUNCTIONS, "min", "max"):
        for template in () if _has_keyword(node, "key") else _KEY_TEMPLATES:
            yield FaultCategory.KEYWORD_ARGUMENT, _add_keyword(node, "key", template)
    if isinstance(node, ast.Constant):
        yield from _generate_constant_edits(site, scope)
    elif types == {"int"} and _is_bound_or_result(site):
        yield from ((FaultCategory.OFF_BY_ONE, edited) for edited in make_off_by_one(node))
    is_conditional = site.parent and isinstance(site.parent.parent_node, ast.If)
    if isinstance(site.parent_node, ast.Return) and is_conditional:
        for text in () if isinstance(node, ast.Constant) else scope.special_results:
            yield FaultCategory.VALUE, fill_template(text)
    if isinstance(node, ast.Name) and node.id in scope.list_loop_variables(site):
        is_index = types == {"int"} and site.field != "slice"
        for name in scope.list_sequences(site) if is_index else ():
            yield FaultCategory.INDEX, ast.Subscript(make_load(name), node, ast.Load())
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name):
        yield FaultCategory.INDEX, node.slice
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and types & SEQUENCE_TYPES:
        yield FaultCategory.SWAPPED_OPERANDS, copy_node(node, left=node.right, right=node.left)


def _generate_range_edits(node: ast.Call, site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that make a range depend on a parameter, or on an outer loop's variable."""
    bounds = node.args if len(node.args) > 1 else [ast.Constant(0), *node.args]
    for name in scope.parameters:  # A window of this size fits fewer times.
        if len(bounds) == 2 and scope.get_types(make_load(name)) == {"int"}:
            stop = fill_template("E - N + 1", E=bounds[1], N=make_load(name))
            yield FaultCategory.RANGE_BOUND, copy_node(node, args=[bounds[0], stop])
    own_names = {getattr(getattr(site.parent_node, "target", None), "id", "")}
    for name in set(scope.list_loop_variables(site)) - own_names if len(bounds) == 2 else ():
        variable = make_load(name)
        for start in (variable, make_off_by_one(variable)[0]):
            yield FaultCategory.RANGE_BOUND, copy_node(node, args=[start, bounds[1]])
        yield FaultCategory.RANGE_BOUND, copy_node(node, args=[bounds[0], variable])


def _generate_constant_edits(site: NodeSite, scope: Scope) -> EditIterator:
    node, parent = site.node, site.parent_node
    is_initial_value = isinstance(parent, ast.Assign)
    if is_initial_value or isinstance(parent, ast.Return | ast.IfExp):
        category = FaultCategory.INITIAL_VALUE if is_initial_value else FaultCategory.CONSTANT
        for text in scope.special_results:
            if text != repr(node.value):
                yield category, fill_template(text)
        for name in scope.list_sequences(site):
            yield category, fill_template("E[0]", E=make_load(name))
    if isinstance(node.value, str):
        with suppress(ValueError):
            yield FaultCategory.CONSTANT, ast.Constant(int(node.value))
    elif is_literal_number(node) and isinstance(node.value, int):
        is_returned = isinstance(parent, ast.Return)
        for name in scope.list_sequences(site) if is_returned or node.value > 2 else ():
            yield FaultCategory.HARD_CODED_SIZE, fill_template("len(E)", E=make_load(name))
            if "array" in scope.get_types(make_load(name)):
                yield FaultCategory.HARD_CODED_SIZE, fill_template("E.shape[-1]", E=make_load(name))


def _is_bound_or_result(site: NodeSite) -> bool:
    parent = site.parent_node
    is_bound = isinstance(parent, ast.Compare) and get_callee_name(site.node) == "len"
    return is_bound or isinstance(parent, ast.Return)


def _has_keyword(call: ast.Call, name: str) -> bool:
    return any(keyword.arg == name for keyword in call.keywords)


def _add_keyword(call: ast.Call, name: str, template: str) -> ast.Call:
    return copy_node(call, keywords=[*call.keywords, ast.keyword(name, fill_template(template))])
