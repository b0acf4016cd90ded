"""Edits that change an expression's operators, grouping, names, constants, indices or calls.

Each generator yields a fault category and the node that replaces the expression.
"""

import ast
import math
from collections.abc import Iterator
from typing import Any

from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.library_edits import get_option_category
from gdutils.diagnostics.fault_localization.scope import (
    ARITHMETIC_TYPES,
    BUILTIN_NAMES,
    LIBRARY_NAMES,
    SEQUENCE_TYPES,
    Scope,
    is_library,
    is_value,
)
from gdutils.diagnostics.fault_localization.syntax_trees import (
    EditIterator,
    NodeSite,
    copy_node,
    fill_template,
    generate_swaps,
    get_callee_name,
    is_literal_number,
    list_confusable_names,
    make_load,
    make_off_by_one,
    replace_item,
)

OPERATOR_REPLACEMENTS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Mult,),
    ast.Sub: (ast.Mult, ast.Div),
    ast.Mult: (ast.Div, ast.Add, ast.Sub, ast.Pow, ast.MatMult),
    ast.Div: (ast.Mult, ast.FloorDiv, ast.Sub, ast.Mod),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv, ast.Div),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitXor: (ast.Pow,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
}
OPPOSITE_OPERATORS: dict[type, type] = {ast.Add: ast.Sub, ast.Sub: ast.Add}
# Groups of functions, methods and constants that beginners confuse.
_CONFUSABLE_NAMES = (
    *("min argmin", "max argmax", "any all"),
    *("sum mean", "mean median", "max mean", "max sum", "sum prod", "sum cumsum", "len sum"),
    *("std var", "std mean", "append extend", "append add", "add update", "floor ceil"),
    *("log log10 log2 log1p exp", "sin cos tan tanh", "sqrt square", "abs square"),
    *("zeros ones", "zeros_like ones_like", "empty zeros", "isnan isinf isfinite"),
    *("dot multiply outer", "uniform normal integers", "eig eigvals", "eigh eigvalsh"),
    *("diag eigvalsh", "sort argsort", "arange linspace", "plot scatter", "sorted reversed"),
    *("lower upper", "strip lstrip rstrip", "startswith endswith", "keys values items"),
    *("find rfind", "pop popleft", "union intersection difference", "list set", "inf nan"),
    *("isalpha isdigit isalnum", "nanargmin argmin", "nanmin min", "asarray array"),
    *("remove pop", "index count", "find index", "isupper islower", "sort reverse"),
    *("list tuple", "int float", "title capitalize upper", "split splitlines", "list sorted"),
)
_OPPOSITE_NAMES = (
    *("min max", "argmin argmax", "minimum maximum", "idxmin idxmax", "nlargest nsmallest"),
)
_ROUNDING_FUNCTIONS = {"round", "int", "floor", "ceil", "around", "rint"}
_AXIS_FUNCTIONS = {"sum", "mean", "std", "var", "min", "max", "argmin", "argmax", "prod", "cumsum"}
_RELATIONAL_OPERATORS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_EQUALITY_OPERATORS = (ast.Eq, ast.NotEq)
_COMPARISON_GROUPS: tuple[tuple[type, ...], ...] = (
    _RELATIONAL_OPERATORS,
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
)


def _generate_binop_edits(node: ast.BinOp) -> EditIterator:
    edited: ast.AST
    left, op, right = node.left, node.op, node.right
    # With an operand of 1, another operator only removes that operand, which has its own category.
    if 1 not in (getattr(left, "value", 0), getattr(right, "value", 0)) or isinstance(op, ast.Div):
        yield from (
            (FaultCategory.OPERATOR, copy_node(node, op=other()))
            for other in OPERATOR_REPLACEMENTS.get(type(op), ())
        )
    elif type(op) in OPPOSITE_OPERATORS and is_literal_number(right):
        yield FaultCategory.OFF_BY_ONE, left
    if isinstance(op, ast.Div | ast.Pow | ast.MatMult | ast.FloorDiv | ast.Mod):
        yield FaultCategory.SWAPPED_OPERANDS, copy_node(node, left=right, right=left)
    if isinstance(op, ast.FloorDiv):
        yield FaultCategory.TRUNCATION, copy_node(node, op=ast.Div())
        yield FaultCategory.MISSING_OPERATION, fill_template("-(-A // B)", A=left, B=right)
    if isinstance(op, ast.Pow):
        yield FaultCategory.OPERATOR, fill_template("abs(E)", E=left)
        yield FaultCategory.TRUNCATION, fill_template("(A * 1.0) ** B", A=left, B=right)
    yield FaultCategory.EXTRA_OPERATION, left
    yield FaultCategory.EXTRA_OPERATION, right
    yield from (
        (FaultCategory.GROUPING, regrouping)
        for regrouping in list(_generate_regroupings(node, 3))[:12]
    )
    # A closing bracket that is too early, as in `f(a) * b` for `f(a * b)`.
    for side, call in (("left", left), ("right", right)):
        if get_callee_name(call) in ("sum", "mean") and isinstance(op, ast.Div) and side == "left":
            continue  # The edit would change only the rounding error.
        if isinstance(call, ast.Call) and call.args:
            call_argument = copy_node(node, **{side: call.args[0]})
            yield FaultCategory.GROUPING, copy_node(call, args=[call_argument, *call.args[1:]])
        elif isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            call_argument = copy_node(node, **{side: call.func.value})
            edited = copy_node(call, func=copy_node(call.func, value=call_argument))
            yield FaultCategory.GROUPING, edited
    match left, right:
        case ast.Call(args=[a]) as call, ast.Call(args=[b]) if get_callee_name(
            left
        ) == get_callee_name(right):
            yield FaultCategory.GROUPING, copy_node(call, args=[copy_node(node, left=a, right=b)])
    # Swap two operands at different depths of a longer formula.
    for side, other, inner in (("left", "right", left), ("right", "left", right)):
        for inner_side in ("left", "right") if isinstance(inner, ast.BinOp) else ():
            new_inner = copy_node(inner, **{inner_side: getattr(node, other)})
            edited = copy_node(node, **{side: new_inner, other: getattr(inner, inner_side)})
            yield FaultCategory.SWAPPED_OPERANDS, edited
    if isinstance(left, ast.BinOp) and isinstance(right, ast.BinOp):
        edited = copy_node(
            node, left=copy_node(left, left=right.left), right=copy_node(right, left=left.left)
        )
        yield FaultCategory.SWAPPED_OPERANDS, edited
        edited = copy_node(
            node,
            left=copy_node(left, right=right.right),
            right=copy_node(right, right=left.right),
        )
        yield FaultCategory.SWAPPED_OPERANDS, edited


def _generate_regroupings(node: ast.BinOp, depth: int) -> Iterator[ast.expr]:
    """Yield `node` with its operands and operators in the same order but grouped differently."""
    left, op, right = node.left, node.op, node.right
    if isinstance(left, ast.BinOp):
        if not _is_associative(left.op, op):
            yield ast.BinOp(left.left, left.op, ast.BinOp(left.right, op, right))
        for inner in _generate_regroupings(left, depth - 1) if depth > 1 else ():
            if isinstance(inner, ast.BinOp):
                yield ast.BinOp(inner.left, inner.op, ast.BinOp(inner.right, op, right))
    if isinstance(right, ast.BinOp):
        if not _is_associative(op, right.op):
            yield ast.BinOp(ast.BinOp(left, op, right.left), right.op, right.right)
        for inner in _generate_regroupings(right, depth - 1) if depth > 1 else ():
            if isinstance(inner, ast.BinOp):
                yield ast.BinOp(ast.BinOp(left, op, inner.left), inner.op, inner.right)
    if isinstance(left, ast.UnaryOp) and type(op) in OPPOSITE_OPERATORS:
        yield copy_node(left, operand=ast.BinOp(left.operand, op, right))


def _is_associative(first: ast.AST, second: ast.AST) -> bool:
    return (type(first), type(second)) in {
        (ast.Add, ast.Add),
        (ast.Add, ast.Sub),
        (ast.Mult, ast.Mult),
        (ast.Mult, ast.Div),
    }


def _generate_name_edits(site: NodeSite, scope: Scope) -> EditIterator:
    node = site.node
    if is_library(node):
        return
    if site.field == "func":
        for candidate in list_confusable_names(node.id, _CONFUSABLE_NAMES):
            edited = (
                make_load(candidate)
                if candidate in BUILTIN_NAMES
                else fill_template(f"_gd_np.{candidate}")
            )
            yield FaultCategory.FUNCTION, edited
        if node.id in ("min", "max", "sum", "any", "all") and scope.is_numerical:
            yield FaultCategory.FUNCTION, fill_template(f"_gd_np.{node.id}")
        if node.id in ("min", "max") and scope.is_numerical:
            yield FaultCategory.FUNCTION, fill_template(f"_gd_np.{node.id}imum")
        candidates = [] if node.id in BUILTIN_NAMES else scope.list_callables()
    elif isinstance(node.ctx, ast.Store):
        candidates = [name for name in scope.binding_lines if name not in scope.called_names]
        candidates += sorted(
            scope.loaded_names - scope.called_names - set(scope.binding_lines) - LIBRARY_NAMES
        )
    else:
        candidates = scope.list_substitutes(site) + (
            [] if isinstance(site.parent_node, ast.BinOp) else scope.list_callables()
        )
        if site.field == "slice":
            yield from ((FaultCategory.INDEX, ast.Constant(index)) for index in (0, -1))
    if "self" in scope.parameters and site.field != "func":
        for name in sorted(scope.attributes):
            yield FaultCategory.NAME, ast.Attribute(make_load("self"), name, node.ctx)
    yield from (
        (FaultCategory.NAME, copy_node(node, id=candidate))
        for candidate in candidates
        if candidate != node.id
    )


def _generate_constant_edits(site: NodeSite, scope: Scope) -> EditIterator:
    value = site.node.value
    value_site = site.parent if site.parent and isinstance(site.parent_node, ast.Tuple) else site
    is_initial_value = isinstance(value_site.parent_node, ast.Assign)
    category = FaultCategory.INITIAL_VALUE if is_initial_value else FaultCategory.CONSTANT
    if any(ancestor.field == "slice" for ancestor in (site, *site.iter_ancestors())):
        category = FaultCategory.INDEX
    if isinstance(site.parent_node, ast.keyword):
        category = FaultCategory.KEYWORD_ARGUMENT
    candidates: list[Any] = []
    if type(value) in (int, float) and abs(value) < 1e300:
        candidates = [value + 1, value - 1, 0, 1, 2, -value]
        if category is not FaultCategory.INDEX:
            candidates += [value * 2, value * 10]
            if scope.is_numerical:
                candidates += [float(value), 0.5, value / 10]
                candidates += [1 / value] if value else []
            candidates += [
                number for number in (math.e, math.pi) if math.isclose(number, value, rel_tol=0.02)
            ]
            candidates += [math.inf, -math.inf] if is_initial_value else []
            candidates += [
                other.node.value for other in scope.editable_sites if is_literal_number(other.node)
            ]
    elif isinstance(value, str) and not isinstance(site.parent_node, ast.Expr):
        candidates = [value.lower(), value.strip(), "", " ", *scope.string_literals]
    if is_initial_value and not isinstance(value, str):
        candidates += [None, math.inf]
    if isinstance(site.parent_node, ast.BinOp) and (site.field == "right" or value != 1):
        identity = 0 if type(site.parent_node.op) in OPPOSITE_OPERATORS else 1
        candidates = [candidate for candidate in candidates if candidate != identity]
    candidates_by_repr = {repr(candidate): candidate for candidate in candidates}
    candidates_by_repr.pop(repr(value), None)
    for candidate in candidates_by_repr.values():
        yield category, ast.Constant(candidate)


def _generate_index_edits(node: ast.Subscript) -> EditIterator:
    edited: ast.AST
    index = node.slice
    if isinstance(node.ctx, ast.Load):
        yield FaultCategory.INDEX, node.value
        yield FaultCategory.INDEX, ast.Call(node.value, [index], [])
    if isinstance(index, ast.Slice):
        for bound_field in ("lower", "upper"):
            old_bound = getattr(index, bound_field)
            new_bounds = (
                [None, *make_off_by_one(old_bound)]
                if old_bound
                else [ast.Constant(1), ast.Constant(-1)]
            )
            yield from (
                (
                    FaultCategory.INDEX,
                    copy_node(node, slice=copy_node(index, **{bound_field: replacement})),
                )
                for replacement in new_bounds
            )
        edited = copy_node(node, slice=copy_node(index, lower=index.upper, upper=index.lower))
        yield FaultCategory.INDEX, edited
        for bound in filter(None, (index.lower, index.upper)):
            yield FaultCategory.INDEX, copy_node(node, slice=bound)
            if isinstance(bound, ast.Call) and get_callee_name(bound) == "len" and bound.args:
                yield FaultCategory.INDEX, copy_node(node, slice=bound.args[0])
    elif isinstance(index, ast.Tuple):
        yield from ((FaultCategory.INDEX, copy_node(node, slice=element)) for element in index.elts)
    else:
        full_slice = ast.Slice(None, None, None)
        column = ast.Tuple([full_slice, index], ast.Load())
        for replacement in (
            *make_off_by_one(index),
            column,
            copy_node(full_slice, upper=index),
            copy_node(full_slice, lower=index),
        ):
            yield FaultCategory.INDEX, copy_node(node, slice=replacement)
        if isinstance(inner := node.value, ast.Subscript):
            edited = copy_node(node, value=copy_node(inner, slice=index), slice=inner.slice)
            yield FaultCategory.INDEX, edited


def _generate_call_edits(node: ast.Call) -> EditIterator:
    edited: ast.AST
    name, args = get_callee_name(node), node.args
    yield from (
        (FaultCategory.SWAPPED_OPERANDS, copy_node(node, args=replacement))
        for replacement in generate_swaps(args)
    )
    unwrap_category = (
        FaultCategory.TRUNCATION if name in _ROUNDING_FUNCTIONS else FaultCategory.EXTRA_OPERATION
    )
    yield from (
        (unwrap_category, replacement)
        for replacement in args[:2]
        if not isinstance(replacement, ast.Starred)
    )
    if isinstance(node.func, ast.Attribute) and not is_library(node.func.value):
        yield unwrap_category, node.func.value
    if not args:
        yield FaultCategory.EXTRA_OPERATION, node.func
    for i in range(len(args)) if len(args) > 1 else ():
        yield FaultCategory.EXTRA_OPERATION, copy_node(node, args=replace_item(args, i))
    for i in range(len(node.keywords)):
        edited = copy_node(node, keywords=replace_item(node.keywords, i))
        yield FaultCategory.KEYWORD_ARGUMENT, edited
    if name in _AXIS_FUNCTIONS and not node.keywords:
        for axis in (0, 1):
            edited = copy_node(node, keywords=[ast.keyword("axis", ast.Constant(axis))])
            yield FaultCategory.KEYWORD_ARGUMENT, edited
    if name in ("zeros_like", "array", "empty_like", "full", "asarray") and not node.keywords:
        edited = copy_node(node, keywords=[ast.keyword("dtype", make_load("float"))])
        yield FaultCategory.TRUNCATION, edited
    if len(args) == 1 and not isinstance(args[0], ast.Starred):
        yield FaultCategory.INDEX, ast.Subscript(node.func, args[0], ast.Load())
        if isinstance(node.func, ast.Name | ast.Constant | ast.BinOp):
            yield FaultCategory.OPERATOR, ast.BinOp(node.func, ast.Mult(), args[0])
        if name == "abs":
            yield FaultCategory.FUNCTION, ast.UnaryOp(ast.USub(), args[0])
        if name == "append":
            edited = copy_node(
                node, func=copy_node(node.func, attr="insert"), args=[ast.Constant(0), *args]
            )
            yield FaultCategory.FUNCTION, edited
    if name == "insert" and len(args) == 2 and isinstance(node.func, ast.Attribute):
        edited = copy_node(node, func=copy_node(node.func, attr="append"), args=args[1:])
        yield FaultCategory.FUNCTION, edited
    match args:
        # A closing bracket that is too late, as in `f(a * b)` for `f(a) * b`.
        case [ast.BinOp(left, _, right) as inner, *other_args]:
            edited = copy_node(inner, left=copy_node(node, args=[left, *other_args]))
            yield FaultCategory.GROUPING, edited
            edited = copy_node(inner, right=copy_node(node, args=[right, *other_args]))
            yield FaultCategory.GROUPING, edited
            if type(inner.op) in OPPOSITE_OPERATORS:
                edited = copy_node(
                    inner,
                    left=copy_node(node, args=[left, *other_args]),
                    right=copy_node(node, args=[right, *other_args]),
                )
                yield FaultCategory.GROUPING, edited
        case [ast.Compare(left) as inner]:
            yield FaultCategory.GROUPING, copy_node(inner, left=copy_node(node, args=[left]))
        case [ast.UnaryOp(_, operand) as inner]:
            yield FaultCategory.GROUPING, copy_node(inner, operand=copy_node(node, args=[operand]))
        case [ast.Call(args=[inner_argument]) as inner]:
            edited = copy_node(inner, args=[copy_node(node, args=[inner_argument])])
            yield FaultCategory.SWAPPED_OPERANDS, edited


def generate_common_edits(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield the few edits that fix the most common faults in an expression."""
    edited: ast.AST
    node = site.node
    match node:
        case ast.BinOp(left, op, right):
            if type(op) in OPPOSITE_OPERATORS:
                yield FaultCategory.SIGN, copy_node(node, op=OPPOSITE_OPERATORS[type(op)]())
            if isinstance(op, ast.Sub):
                yield FaultCategory.SIGN, copy_node(node, left=right, right=left)
            if isinstance(op, ast.BitXor):
                yield FaultCategory.XOR_AS_POWER, copy_node(node, op=ast.Pow())
            yield from (
                (FaultCategory.GROUPING, regrouping)
                for regrouping in _generate_regroupings(node, 1)
            )
        case ast.UnaryOp(ast.USub(), operand):
            yield (FaultCategory.INDEX if site.field == "slice" else FaultCategory.SIGN), operand
        case ast.Name(name) | ast.Attribute(_, name) if site.field == "func":
            field = "id" if isinstance(node, ast.Name) else "attr"
            for other_name in list_confusable_names(name, _OPPOSITE_NAMES):
                yield FaultCategory.OPPOSITE_FUNCTION, copy_node(node, **{field: other_name})
        case ast.UnaryOp(ast.Not(), operand):
            yield FaultCategory.CONDITION, operand
        case ast.Constant(bool(value)) if not isinstance(site.parent_node, ast.keyword):
            is_initial_value = isinstance(site.parent_node, ast.Assign) and not any(
                isinstance(ancestor.node, ast.If) for ancestor in site.iter_ancestors()
            )
            category = FaultCategory.INITIAL_VALUE if is_initial_value else FaultCategory.CONSTANT
            yield category, ast.Constant(not value)
        case ast.Constant(bool(value)):
            yield get_option_category(site.parent_node.arg), ast.Constant(not value)
        case ast.BoolOp(op):
            edited = copy_node(node, op=ast.And() if isinstance(op, ast.Or) else ast.Or())
            yield FaultCategory.CONDITION, edited
        case ast.Compare(ops=ops):
            # `items >= []` is always true, so it would pass for a repair of another line.
            is_ordered = scope.may_have_type(node.left, *ARITHMETIC_TYPES)
            for i, op_type in enumerate(map(type, ops)):
                group = next(group for group in _COMPARISON_GROUPS if op_type in group)
                if op_type in _EQUALITY_OPERATORS and not is_ordered:
                    group = _EQUALITY_OPERATORS
                for other_type in group:
                    if other_type is not op_type:
                        edited = copy_node(node, ops=replace_item(ops, i, other_type()))
                        yield FaultCategory.COMPARISON, edited
        case ast.Call(args=[*bounds]) if get_callee_name(node) in ("range", "arange") and bounds:
            bounds = bounds if len(bounds) > 1 else [ast.Constant(0), *bounds]
            for i in (0, 1):
                for bound in make_off_by_one(bounds[i]):
                    edited = copy_node(node, args=replace_item(bounds, i, bound))
                    yield FaultCategory.RANGE_BOUND, edited
            if get_callee_name(node) == "range" and len(bounds) == 2:
                shifted_bounds = [make_off_by_one(bound) for bound in bounds]
                yield from (
                    (FaultCategory.RANGE_BOUND, copy_node(node, args=list(bound_pair)))
                    for bound_pair in zip(*shifted_bounds, strict=True)
                )


def generate_replacements(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield the less common edits that replace or remove a part of an expression."""
    edited: ast.AST
    node = site.node
    match node:
        case ast.BinOp():
            yield from _generate_binop_edits(node)
        case ast.BoolOp(values=values):
            for i in range(len(values)):
                remaining_values = values[:i] + values[i + 1 :]
                edited = (
                    copy_node(node, values=remaining_values)
                    if len(remaining_values) > 1
                    else remaining_values[0]
                )
                yield FaultCategory.CONDITION, edited
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [right]) if scope.is_numerical:
            template = "abs(A - B) < 1e-9" if isinstance(op, ast.Eq) else "abs(A - B) >= 1e-9"
            yield FaultCategory.EXACT_EQUALITY, fill_template(template, A=left, B=right)
        case ast.Compare(_, [ast.Is() | ast.IsNot() as op]):
            equality = ast.Eq() if isinstance(op, ast.Is) else ast.NotEq()
            yield FaultCategory.COMPARISON, copy_node(node, ops=[equality])
        case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
            yield FaultCategory.SWAPPED_OPERANDS, copy_node(node, left=right, comparators=[left])
        case ast.IfExp(_, body, orelse):
            yield FaultCategory.CONDITION, copy_node(node, body=orelse, orelse=body)
        case ast.Name():
            yield from _generate_name_edits(site, scope)
        case ast.Constant():
            yield from _generate_constant_edits(site, scope)
        case ast.Attribute(value, name, ctx):
            yield from (
                (FaultCategory.FUNCTION, copy_node(node, attr=other_name))
                for other_name in list_confusable_names(name, _CONFUSABLE_NAMES)
            )
            if site.field != "func" and not is_library(value):
                for other_name in sorted(scope.attributes - {name}):
                    yield FaultCategory.NAME, copy_node(node, attr=other_name)
                if isinstance(ctx, ast.Load):
                    yield FaultCategory.EXTRA_OPERATION, value
                    yield FaultCategory.MISSING_CALL, ast.Call(node, [], [])
            if getattr(value, "id", "") == "self" and name in scope.binding_lines:
                yield FaultCategory.NAME, ast.Name(name, ctx)
            if site.field == "func" and getattr(value, "id", "") == "math":
                yield FaultCategory.FUNCTION, copy_node(node, value=make_load("_gd_np"))
        case ast.Subscript():
            yield from _generate_index_edits(node)
        case ast.Call():
            yield from _generate_call_edits(node)
        case ast.Tuple(items) | ast.List(items):
            yield from (
                (FaultCategory.SWAPPED_OPERANDS, copy_node(node, elts=swapped_items))
                for swapped_items in generate_swaps(items)
            )
            if isinstance(node.ctx, ast.Load):
                for i in range(len(items)):
                    is_initial_value = isinstance(site.parent_node, ast.Assign) and len(items) == 1
                    edited = copy_node(node, elts=replace_item(items, i))
                    if is_initial_value:
                        yield FaultCategory.INITIAL_VALUE, edited
                    else:
                        yield FaultCategory.EXTRA_OPERATION, edited
                if len(items) == 1:
                    yield FaultCategory.EXTRA_OPERATION, items[0]
        case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops) if len(loops) == 2:
            yield FaultCategory.SWAPPED_OPERANDS, type(node)(item, loops[::-1])
    if not is_value(site):
        return
    if site.field == "test":
        yield FaultCategory.CONDITION, fill_template("not E", E=node)
    if site.field == "iter":
        yield FaultCategory.ITERATION_ORDER, fill_template("list(E)[::-1]", E=node)
        yield FaultCategory.INDEX, fill_template("list(E)[1:]", E=node)
        yield FaultCategory.INDEX, fill_template("list(E)[:-1]", E=node)
        if get_callee_name(node) == "range" and len(node.args) == 1:
            edited = (
                node.args[0].args[0] if get_callee_name(node.args[0]) == "len" else node.args[0]
            )
            yield FaultCategory.INDEX, edited
        else:
            yield FaultCategory.INDEX, fill_template("range(len(E))", E=node)
            yield FaultCategory.RANGE_BOUND, fill_template("range(E)", E=node)
    is_mutable = scope.may_have_type(node, "list", "dict", "set", "array", "frame", "series")
    if _is_stored(site) and isinstance(node, ast.Name | ast.Subscript) and is_mutable:
        yield FaultCategory.ALIASING, fill_template("E.copy()", E=node)
    if _is_stored(site) and "tensor" in scope.get_types(node):
        yield FaultCategory.ALIASING, fill_template("E.clone()", E=node)
    if _is_stored(site) and isinstance(node, ast.Name | ast.Subscript) and scope.is_numerical:
        yield FaultCategory.ALIASING, fill_template("_gd_np.array(E, dtype=float)", E=node)
    if _is_stored(site) and get_callee_name(node) in (
        "copy",
        "array",
        "zeros_like",
        "full",
        "empty_like",
    ):
        yield FaultCategory.TRUNCATION, fill_template("E.astype(float)", E=node)
    if isinstance(site.parent_node, ast.Return) and scope.may_have_type(node, *SEQUENCE_TYPES):
        yield FaultCategory.ITERATION_ORDER, fill_template("E[::-1]", E=node)


def _is_stored(site: NodeSite) -> bool:
    parent = site.parent_node
    return (
        isinstance(parent, ast.Assign | ast.List | ast.Tuple) or get_callee_name(parent) == "append"
    )
