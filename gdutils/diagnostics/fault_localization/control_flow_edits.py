"""Edits that change where a loop or a function ends, or insert a missing statement.

Each generator yields a fault category and the whole edited tree.
"""

import ast

from gdutils.analysis.source import collect_names
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.scope import Scope, find_enclosing_loops
from gdutils.diagnostics.fault_localization.syntax_trees import (
    EditIterator,
    NodeSite,
    collect_stored_names,
    copy_as_load,
    copy_node,
    fill_template,
    get_callee_name,
    make_load,
    substitute_nodes,
)

_JUMP_TYPES = ast.Return | ast.Break | ast.Continue | ast.Raise


def generate_common_edits(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that move a `return` out of a branch in a loop, to after that loop."""
    loops = find_enclosing_loops(site)
    if isinstance(site.node, ast.Return) and loops and site.parent_node is not loops[0].node:
        for loop in loops:
            edited_loop = substitute_nodes(loop.node, {id(site.node): ast.Pass()})
            yield FaultCategory.PREMATURE_RETURN, loop.replace_node(edited_loop, site.node)


def generate_replacements(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that turn a statement into another kind, or remove or add a branch's end."""
    node = site.node
    match node:
        case ast.Expr(ast.Compare(ast.Name() | ast.Subscript() as target, [ast.Eq()], [value])):
            assignment = ast.Assign([copy_node(target, ctx=ast.Store())], value)
            yield FaultCategory.DISCARDED_RESULT, site.replace_node(assignment)
        case ast.Assign([_], ast.Call(ast.Attribute(_, method)) as call) if (
            scope.get_types(call) == {"none"} and method != "get"
        ):
            yield FaultCategory.IN_PLACE_METHOD_RESULT, site.replace_node(ast.Expr(call))
        case ast.AugAssign(target, ast.Add(), value) if scope.get_types(value) & {"list", "str"}:
            prepended = ast.Assign([target], ast.BinOp(value, ast.Add(), copy_as_load(target)))
            yield FaultCategory.ITERATION_ORDER, site.replace_node(prepended)
        case ast.If(_, body, orelse) if find_enclosing_loops(site):
            if not isinstance(body[-1], _JUMP_TYPES):
                edited = copy_node(node, body=[*body, ast.Break()])
                yield FaultCategory.MISSING_BREAK, site.replace_node(edited)
            if not orelse and site.block[-1] is not node:  # The rest belongs in an `else`.
                i = site.index or 0
                edited = copy_node(node, orelse=site.block[i + 1 :])
                yield FaultCategory.CONTROL_FLOW, site.replace_block([*site.block[:i], edited])
    if get_callee_name(getattr(node, "value", node)) == "backward" and scope.uses_libraries:
        yield from _generate_gradient_resets(site, scope)


def generate_insertions(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that add a `return` to a function, or a list operation to a loop's body."""
    if site.block[-1] is not site.node or isinstance(site.node, _JUMP_TYPES):
        return
    if find_enclosing_loops(site):
        yield from _generate_list_operations(site, scope)
    elif isinstance(site.parent_node, ast.FunctionDef):
        values = [make_load(name) for name in scope.binding_lines]
        values += [fill_template(f"self.{name}") for name in sorted(scope.own_attributes)]
        for value in (*values, *map(fill_template, scope.special_results)):
            yield FaultCategory.MISSING_RETURN, site.replace_node(site.node, ast.Return(value))


def _generate_list_operations(site: NodeSite, scope: Scope) -> EditIterator:
    loop = find_enclosing_loops(site)[0].node
    variables = [make_load(name) for name in scope.binding_lines]
    items = [variable for variable in variables if variable.id in collect_stored_names(loop)]
    for container in variables:
        for item in items if scope.get_types(container) == {"list"} else ():
            for method in ("append", "remove") if item is not container else ():
                call = ast.Expr(fill_template(f"A.{method}(B)", A=container, B=item))
                yield FaultCategory.MISSING_LIST_OPERATION, site.replace_node(site.node, call)


def _generate_gradient_resets(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that reset PyTorch's gradients before a call of `backward`."""
    for name in sorted(collect_names(scope.root.node) - scope.called_names):
        types = scope.get_types(make_load(name))
        if types & {"object", "tensor"}:
            template = "E.zero_grad()" if "object" in types else "setattr(E, 'grad', None)"
            reset = ast.Expr(fill_template(template, E=make_load(name)))
            yield FaultCategory.MISSING_STATEMENT, site.replace_node(reset, site.node)
