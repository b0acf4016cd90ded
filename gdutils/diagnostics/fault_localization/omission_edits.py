"""Edits that insert an omitted call, index, argument, factor or term into an expression.

They are the most numerous edits. Each generator yields a fault category and the replacement node.
"""

import ast
from itertools import product

from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.scope import (
    ARITHMETIC_TYPES,
    BUILTIN_NAMES,
    Scope,
    find_enclosing_loops,
    is_value,
)
from gdutils.diagnostics.fault_localization.syntax_trees import (
    EditIterator,
    NodeSite,
    copy_node,
    fill_template,
    get_callee_name,
    make_load,
    make_off_by_one,
    replace_item,
)

_NUMBERS = {"int", "float", "array"}
_TABLES = {"frame", "series"}
_SEQUENCES = {"list", "tuple", "str"}
# Each template is followed by the types of E to which it applies.
_NUMERICAL_TEMPLATES = {
    **dict.fromkeys(("_gd_np.sqrt(E)", "_gd_np.exp(E)", "_gd_np.log(E)"), _NUMBERS | _TABLES),
    **dict.fromkeys(("1 / E", "1 - E"), _NUMBERS | {"tensor", "series", "object"}),
    **dict.fromkeys(("_gd_np.sum(E)", "_gd_np.mean(E)", "_gd_np.sort(E)"), {"array", "list"}),
    **dict.fromkeys(("_gd_np.all(E)", "_gd_np.any(E)"), {"array"}),
    "_gd_np.array(E)": {"list", "tuple", "array"},
    "_gd_np.tanh(E)": _NUMBERS,
    "E.T": {"array", "tensor", "frame"},
    "E.tanh()": {"object", "tensor"},
}
_GENERAL_TEMPLATES = {
    **dict.fromkeys(("abs(E)", "E ** 2"), _NUMBERS | _TABLES | {"tensor", "object"}),
    **dict.fromkeys(("max(E)", "min(E)"), {"list", "tuple", "array", "set", "view"}),
    **dict.fromkeys(("E[1:]", "E[:-1]", "E[::-1]"), _SEQUENCES),
    **dict.fromkeys(("sorted(E)", "set(E)"), _SEQUENCES | {"set", "dict", "view"}),
    "len(E)": _SEQUENCES | _TABLES | {"array", "set", "dict", "view", "tensor"},
    "list(E)": _SEQUENCES | {"array", "set", "dict", "view", "object", "series"},
    "sum(E)": {"list", "tuple", "view", "object"},
    "[E]": _NUMBERS | _SEQUENCES | {"object", "dict"},
    "(E,)": {"int", "tuple", "str"},
    "int(E)": {"float", "str", "bool", "array"},
}
# These are tried only where the type is known.
_SPECIFIC_TEMPLATES = {
    **dict.fromkeys(("E.lower()", "E.upper()", "E.strip()", "E.split()"), {"str"}),
    **dict.fromkeys(("E.items()", "E.values()"), {"dict"}),
    **dict.fromkeys(("E.mean()", "E.sum()"), _TABLES | {"tensor", "groups"}),
    **dict.fromkeys(("E.dropna()", "E.fillna(0)", "E.drop_duplicates()"), _TABLES),
    **dict.fromkeys(("E.reset_index(drop=True)", "E.reset_index()", "E.sort_index()"), _TABLES),
    **dict.fromkeys(("E.sort_values()", "E.index", "E.str.lower()", "E.unique()"), {"series"}),
    **dict.fromkeys(("E.float()", "E.squeeze()", "E.unsqueeze(-1)", "E.detach()"), {"tensor"}),
    **dict.fromkeys(("E.sqrt()", "E.exp()", "E.log()", "E.relu()", "E.sigmoid()"), {"tensor"}),
}
_STRING_TEMPLATES = {
    **dict.fromkeys(("''.join(E)", "' '.join(E)"), {"list", "object"}),
    "str(E)": {"int", "float"},
}


def generate_insertions(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that insert a missing item, argument, index or call, or substitute a value."""
    node = site.node
    if not is_value(site) or site.field == "iter" or isinstance(site.parent_node, ast.Expr):
        return
    names = [make_load(name) for name in scope.list_variables(site)]
    substitutes = [make_load(name) for name in scope.list_substitutes(site)]
    if isinstance(node, ast.List):
        if len(node.elts) < 3:
            for name in names:
                yield FaultCategory.INITIAL_VALUE, copy_node(node, elts=[name, *node.elts])
                yield FaultCategory.INITIAL_VALUE, fill_template("[E.copy()]", E=name)
        return
    if isinstance(node, ast.Tuple):
        for i in range(len(node.elts) + 1) if isinstance(site.parent_node, ast.Return) else ():
            yield from (
                (
                    FaultCategory.MISSING_TERM,
                    copy_node(node, elts=replace_item(node.elts, i, name, *node.elts[i : i + 1])),
                )
                for name in names
            )
        return
    if isinstance(node, ast.Compare | ast.BoolOp):
        if scope.is_numerical and scope.may_have_type(node, "array", "series"):
            yield FaultCategory.MISSING_OPERATION, fill_template("_gd_np.all(E)", E=node)
            yield FaultCategory.MISSING_OPERATION, fill_template("_gd_np.any(E)", E=node)
        return
    if isinstance(node, ast.Lambda) or isinstance(getattr(node, "value", 0), str):
        return
    if isinstance(node, ast.Call):
        yield from _generate_argument_insertions(node, names)
        for i, loop_variable in product(range(len(node.args) - 1), scope.list_loop_variables(site)):
            items = [
                ast.Subscript(expression, make_load(loop_variable), ast.Load())
                for expression in node.args[i : i + 2]
            ]
            edited = copy_node(node, args=[*node.args[:i], *items, *node.args[i + 2 :]])
            yield FaultCategory.INDEX, edited
    if not isinstance(node, ast.Name):
        is_initial_value = isinstance(site.parent_node, ast.Assign) and isinstance(
            node, ast.Constant
        )
        yield from (
            (FaultCategory.INITIAL_VALUE if is_initial_value else FaultCategory.VALUE, name)
            for name in substitutes
        )
        is_before_loop = isinstance(site.parent_node, ast.Assign) and not find_enclosing_loops(site)
        if is_before_loop and not is_initial_value:
            for initial_value in ("0.0", "1.0", "_gd_np.inf", "-_gd_np.inf", "[]"):
                yield FaultCategory.INITIAL_VALUE, fill_template(initial_value)
    if isinstance(node, ast.Constant):
        yield from (
            (FaultCategory.VALUE, expression) for expression in scope.list_expressions(site)
        )
        return
    is_callable = scope.may_have_type(node, "function", "object")
    if is_callable and getattr(node, "id", "") in scope.called_names | set(scope.parameters):
        yield from ((FaultCategory.MISSING_CALL, ast.Call(node, [name], [])) for name in names)
        yield FaultCategory.MISSING_CALL, ast.Call(node, [], [])
    if isinstance(node, ast.Name | ast.Subscript | ast.Attribute | ast.Call):
        indices = [*map(make_load, scope.list_loop_variables(site)), *map(ast.Constant, (0, -1, 1))]
        if scope.may_have_type(node, *_SEQUENCES, "array", "tensor", "dict", "object"):
            for index in indices:
                yield FaultCategory.INDEX, ast.Subscript(node, index, ast.Load())
        for label in scope.labels if scope.get_types(node) & {"frame", "groups"} else ():
            yield FaultCategory.COLUMN, ast.Subscript(node, ast.Constant(label), ast.Load())
        if scope.may_have_type(node, "object", "array", "tensor", *_TABLES):
            for attribute in sorted(scope.attributes):
                yield FaultCategory.MISSING_OPERATION, ast.Attribute(node, attribute, ast.Load())
    if scope.may_have_type(node, *ARITHMETIC_TYPES):
        yield FaultCategory.MISSING_NEGATION, fill_template("-E", E=node)
    if site.field == "slice":
        return
    for template in _list_templates(node, scope):
        yield FaultCategory.MISSING_OPERATION, fill_template(template, E=node)
    for function in (*scope.dependencies, *scope.list_callables()):
        yield FaultCategory.MISSING_OPERATION, ast.Call(make_load(function), [node], [])
    if isinstance(node, ast.Name | ast.Subscript | ast.Call):
        yield from (
            (FaultCategory.VALUE, expression) for expression in scope.list_expressions(site)
        )


def _list_templates(node: ast.expr, scope: Scope) -> list[str]:
    """Return the templates of the operations that could be missing around `node`."""
    templates = _GENERAL_TEMPLATES | (_NUMERICAL_TEMPLATES if scope.is_numerical else {})
    templates |= _STRING_TEMPLATES if scope.uses_strings else {}
    return [
        *(template for template, types in templates.items() if scope.may_have_type(node, *types)),
        *(text for text, types in _SPECIFIC_TEMPLATES.items() if types & scope.get_types(node)),
    ]


def generate_term_insertions(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that insert one more factor or term."""
    edited: ast.AST
    node = site.node
    operand_types = ast.Name | ast.BinOp | ast.Call | ast.Subscript | ast.Attribute | ast.UnaryOp
    if not (is_value(site) and isinstance(node, operand_types)) or isinstance(
        site.parent_node, ast.Expr
    ):
        return
    if not scope.may_have_type(node, *ARITHMETIC_TYPES):
        yield from _generate_concatenations(site, scope)
        return
    parent_op = type(site.parent_node.op) if isinstance(site.parent_node, ast.BinOp) else None
    # Inside a product or sum, every position is equivalent, so insert only at the outermost node.
    ops: list[type] = [] if parent_op in (ast.Mult, ast.Div) else [ast.Mult, ast.Div]
    ops += [] if parent_op in (ast.Add, ast.Sub) else [ast.Add, ast.Sub]
    operands = [
        ast.Constant(2),
        *map(make_load, scope.list_variables(site)),
        *scope.list_expressions(site),
    ]
    operands = [operand for operand in operands if scope.may_have_type(operand, *ARITHMETIC_TYPES)]
    for op in ops:
        for operand in operands:
            yield FaultCategory.MISSING_TERM, ast.BinOp(node, op(), operand)
    for name in scope.list_variables(site):
        if ast.Mult in ops and scope.is_numerical:
            edited = fill_template("(1 - N) * E", E=node, N=make_load(name))
            yield FaultCategory.MISSING_TERM, edited
            if name in scope.parameters:
                edited = fill_template("E / len(N)", E=node, N=make_load(name))
                yield FaultCategory.MISSING_TERM, edited
        if isinstance(node, ast.Name) and name in scope.list_loop_variables(site):
            edited = fill_template("E ** N", E=node, N=make_load(name))
            yield FaultCategory.MISSING_OPERATION, edited
    if ast.Add in ops:
        yield from (
            (FaultCategory.OFF_BY_ONE, replacement) for replacement in make_off_by_one(node)
        )


def _generate_concatenations(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that append another sequence to a returned one, or limit its length."""
    if not isinstance(site.parent_node, ast.Return | ast.Assign | ast.AugAssign):
        return
    types = scope.get_types(site.node) & _SEQUENCES
    for operand in (*map(make_load, scope.list_variables(site)), *scope.list_expressions(site)):
        if types & scope.get_types(operand):
            yield FaultCategory.MISSING_TERM, ast.BinOp(site.node, ast.Add(), operand)
        elif types and scope.get_types(operand) == {"int"}:
            yield FaultCategory.INDEX, fill_template("E[:N]", E=site.node, N=operand)


def _generate_argument_insertions(node: ast.Call, names: list[ast.Name]) -> EditIterator:
    if get_callee_name(node) not in BUILTIN_NAMES - {"range"}:
        for i in range(len(node.args) + 1):
            for name in names:
                edited = copy_node(node, args=[*node.args[:i], name, *node.args[i:]])
                yield FaultCategory.MISSING_ARGUMENT, edited
