"""Detect faults by static patterns in the syntax tree. Only failing answers are examined."""

import ast
import math
from collections.abc import Iterator, Sequence
from types import ModuleType

from gdutils.analysis.source import collect_names
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.scope import Scope, find_enclosing_loops
from gdutils.diagnostics.fault_localization.symptoms import Symptom
from gdutils.diagnostics.fault_localization.syntax_trees import (
    NodeSite,
    collect_stored_names,
    get_callee_name,
    is_literal_number,
)

_IN_PLACE_METHODS = {
    *("append", "extend", "insert", "sort", "reverse", "add", "update", "clear", "shuffle"),
    "remove",
}
_COPYING_METHODS = {
    *("sort_values", "sort_index", "drop", "dropna", "fillna", "rename", "reset_index", "astype"),
    *("drop_duplicates", "set_index", "replace", "reshape", "clip", "round"),
}
_DATA_TYPES = {"list", "str", "dict", "set", "array", "frame", "series", "tensor"}


def find_fault_patterns(program: Program, scopes: Sequence[Scope]) -> list[Symptom]:
    """Return a symptom for each pattern in the answer's own cell.

    If `scopes` have a profile, the pattern must run on one of its cases, which are failing ones.
    """
    symptoms = []
    for scope in scopes:
        fragment, profile = program.fragments[scope.fragment_index], scope.profile
        lines = fragment.cell_source.split("\n")
        for site in () if fragment.helper_name else scope.editable_sites[1:]:
            for category, name in _match_patterns(site, scope, lines[site.line - 1], program):
                statement_id = id(site.statement_site.node)
                case_indices = [i for i in profile.traces if profile.may_run(statement_id, i)]
                is_confirmed = case_indices or not profile.traces
                if is_confirmed and site.line not in fragment.provided_line_numbers:
                    case_index = case_indices[0] if case_indices else None
                    location = fragment.make_location(category, site.line, name, case_index)
                    symptoms.append(Symptom((location,)))
    return symptoms


def _match_patterns(
    site: NodeSite, scope: Scope, line_text: str, program: Program
) -> Iterator[tuple[FaultCategory, str]]:
    def is_global_data(node: ast.AST) -> bool:
        name = node.id if isinstance(node, ast.Name) else ""
        value = program.namespace.get(name, print)
        return name not in scope.binding_lines and not (
            callable(value) or isinstance(value, ModuleType)
        )

    node = site.node
    is_displayed = isinstance(site.parent_node, ast.Module)  # A cell may show any expression.
    match node:
        case ast.Assign(value=ast.Call(ast.Attribute(receiver, method)) as call) | ast.Return(
            ast.Call(ast.Attribute(receiver, method)) as call
        ) if method in _IN_PLACE_METHODS and _returns_none(call, receiver, scope):
            yield FaultCategory.IN_PLACE_METHOD_RESULT, method
        case (
            ast.Assign(value=ast.Attribute(receiver) as method)
            | ast.Return(ast.Attribute(receiver) as method)
            | ast.Expr(ast.Attribute(receiver) as method)
        ) if scope.get_types(method) == {"function"} and scope.get_types(receiver) & _DATA_TYPES:
            if not collect_stored_names(node) & scope.called_names:
                yield FaultCategory.MISSING_CALL, ""
        case ast.Expr(ast.Call() as call) if _is_pure_call(call, scope) and not is_displayed:
            yield FaultCategory.DISCARDED_RESULT, ""
        case ast.Assign([ast.Attribute(_, name)]) if name.startswith("set_"):
            yield FaultCategory.OVERWRITTEN_METHOD, name
        case ast.Assign([ast.Name(name)], value) if _overwrites_unread_parameter(name, site, scope):
            if name not in collect_names(value):
                yield FaultCategory.OVERWRITTEN_PARAMETER, name
        case ast.Assign([ast.Name(name)], value) if _is_empty_container(value) and _is_never_filled(
            name, scope
        ):
            yield FaultCategory.NEVER_FILLED, name
        case ast.Assign() if find_enclosing_loops(site) and (
            " =+ " in line_text or " =- " in line_text
        ):
            yield FaultCategory.REVERSED_AUGMENTED_ASSIGNMENT, "=+" if " =+ " in line_text else "=-"
        case ast.BoolOp(ast.Or(), [ast.Compare(), *_, ast.Constant()]):
            yield FaultCategory.INCOMPLETE_COMPARISON, ""
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]) if _is_nan(left) or _is_nan(
            right
        ):
            yield FaultCategory.NAN_COMPARISON, ""
        case ast.BinOp(_, ast.BitXor(), ast.Constant(2)):
            yield FaultCategory.XOR_AS_POWER, ""
        case ast.BinOp(ast.BinOp(_, ast.Pow(), ast.Constant(1)), ast.Div(), right) if (
            is_literal_number(right)
        ):
            yield FaultCategory.GROUPING, ""
        case ast.Constant(float(value)) if any(
            1e-5 < abs(value - constant) < 0.01 for constant in (math.e, math.pi)
        ):
            yield FaultCategory.ROUNDED_CONSTANT, ""
        case ast.For(ast.Name(name), iterable) if (
            name in scope.parameters and name not in collect_names(iterable)
        ):
            if all(use.line >= site.line for use in _list_uses(name, scope)):
                yield FaultCategory.SHADOWED_PARAMETER, name
        case ast.Return() if isinstance(site.parent_node, ast.For) and not scope.profile.traces:
            # With a profile, `loop_patterns` detects this and more.
            if site.field == "body" and not any(
                isinstance(child, ast.Continue) for child in ast.walk(site.parent_node)
            ):
                yield FaultCategory.EARLY_RETURN, ""
        case ast.FunctionDef(name) if not (node.decorator_list or is_displayed):
            uses = _list_uses(name, scope)
            if all(any(outer.node is node for outer in use.iter_ancestors()) for use in uses):
                yield FaultCategory.UNUSED_FUNCTION, name
        case ast.Expr(ast.BinOp() | ast.Compare() | ast.UnaryOp()) if not is_displayed:
            yield FaultCategory.DISCARDED_RESULT, ""
        case ast.Expr(ast.Call(ast.Attribute(receiver, "append" | "extend" | "add"))) if (
            is_global_data(receiver)
        ):
            yield FaultCategory.GLOBAL_VARIABLE, ast.unparse(receiver)
    if isinstance(node, ast.Return) and node.value:
        parts = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
        names = [ast.unparse(part) for part in parts if is_global_data(part)]
        yield from ((FaultCategory.GLOBAL_VARIABLE, name) for name in names if not name.isupper())


def _overwrites_unread_parameter(name: str, site: NodeSite, scope: Scope) -> bool:
    is_unconditional = site.parent is scope.root and isinstance(scope.root.node, ast.FunctionDef)
    if not is_unconditional or name not in scope.parameters:
        return False
    return all(use.line >= site.line for use in _list_uses(name, scope))


def _is_empty_container(node: ast.expr) -> bool:
    return ast.unparse(node) in ("[]", "{}", "set()", "list()", "dict()")


def _is_never_filled(name: str, scope: Scope) -> bool:
    """Return whether `name` is assigned once, and then only searched or returned at the end."""
    uses = _list_uses(name, scope)
    reads = [
        use
        for use in uses
        if use.field == "comparators"
        or (
            isinstance(use.parent_node, ast.Return)
            and use.parent is not None
            and use.parent.parent is scope.root
        )
    ]
    return bool(reads) and len(uses) == len(reads) + 1


def _returns_none(call: ast.Call, receiver: ast.expr, scope: Scope) -> bool:
    if types := scope.get_types(call):
        return types == {"none"}
    name = getattr(receiver, "id", "")
    return name in scope.binding_lines and name not in scope.parameters and not scope.profile.traces


def _is_pure_call(call: ast.Call, scope: Scope) -> bool:
    """Return whether `call` has computed a value, and cannot have had any other effect."""
    if scope.get_types(call) <= {"none"}:
        return False
    if isinstance(call.func, ast.Attribute):
        receiver_types = scope.get_types(call.func.value)
        return receiver_types == {"str"} or (
            bool(receiver_types & {"frame", "series", "array"})
            and call.func.attr in _COPYING_METHODS
        )
    return get_callee_name(call) in ("sorted", "reversed", "list", "set", "tuple", "abs", "round")


def _list_uses(name: str, scope: Scope) -> list[NodeSite]:
    name_sites = (site for site in scope.all_sites if isinstance(site.node, ast.Name))
    return [site for site in name_sites if site.node.id == name]


def _is_nan(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(_, "nan"):
            return True
        case ast.Call(args=[ast.Constant("nan")]):
            return get_callee_name(node) == "float"
    return False
