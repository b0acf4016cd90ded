"""Edits that change, move, delete or insert whole statements.

Each generator yields a fault category and the whole edited tree.
"""

import ast

from gdutils.analysis.source import collect_names
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.expression_edits import (
    OPERATOR_REPLACEMENTS,
    OPPOSITE_OPERATORS,
)
from gdutils.diagnostics.fault_localization.scope import Scope, find_enclosing_loops, is_value
from gdutils.diagnostics.fault_localization.syntax_trees import (
    EditIterator,
    NodeSite,
    collect_stored_names,
    copy_as_load,
    copy_node,
    fill_template,
    get_callee_name,
    make_load,
    make_store,
)

_LOOP_TYPES = ast.For | ast.While
_COMPOUND_TYPES = ast.For | ast.While | ast.If


def generate_common_edits(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield the few edits that fix the most common faults in a statement."""
    node = site.node
    match node:
        case ast.Assign([ast.Name() | ast.Subscript() | ast.Attribute() as target], value):
            has_value = (
                not isinstance(target, ast.Name) or scope.binding_lines[target.id] <= site.line
            )
            for op in (ast.Add(), ast.Sub()) if has_value else ():
                tree = site.replace_node(ast.AugAssign(target, op, value))
                yield FaultCategory.ACCUMULATION, tree
        case ast.AugAssign(target, op, value):
            yield FaultCategory.ACCUMULATION, site.replace_node(ast.Assign([target], value))
            if type(op) in OPPOSITE_OPERATORS:
                tree = site.replace_node(copy_node(node, op=OPPOSITE_OPERATORS[type(op)]()))
                yield FaultCategory.SIGN, tree
            rebinding = ast.Assign([target], ast.BinOp(copy_as_load(target), op, value))
            yield FaultCategory.MUTATION, site.replace_node(rebinding)
    yield from _generate_dedents(site)
    yield from _generate_indents(site)


def generate_replacements(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield the less common edits that replace, reorder or delete a statement."""
    node, block, i = site.node, site.block, site.index or 0
    match node:
        case ast.Expr(ast.Constant()) | ast.Pass() | ast.FunctionDef() | ast.Import():
            return
        case ast.AugAssign(target, op, value):
            for op_type in OPERATOR_REPLACEMENTS.get(type(op), ()):
                yield FaultCategory.OPERATOR, site.replace_node(copy_node(node, op=op_type()))
            tree = site.replace_node(
                ast.Expr(fill_template("A.append(B)", A=copy_as_load(target), B=value))
            )
            yield FaultCategory.OPERATOR, tree
        case ast.Assign([target], value) if isinstance(
            target, ast.Name | ast.Subscript | ast.Attribute
        ):
            if isinstance(value, ast.Name | ast.Subscript | ast.Attribute):
                reversed_assignment = ast.Assign(
                    [copy_node(value, ctx=ast.Store())], copy_as_load(target)
                )
                yield FaultCategory.SWAPPED_OPERANDS, site.replace_node(reversed_assignment)
            tree = site.replace_node(ast.AugAssign(target, ast.Mult(), value))
            yield FaultCategory.ACCUMULATION, tree
            item = value.elts[0] if isinstance(value, ast.List) and value.elts else value
            for method, argument in (("append", item), ("extend", value)):
                method_call = fill_template(f"A.{method}(B)", A=copy_as_load(target), B=argument)
                yield FaultCategory.ACCUMULATION, site.replace_node(ast.Expr(method_call))
            if isinstance(target, ast.Subscript):
                method_call = fill_template("A.append(B)", A=target.value, B=value)
                yield FaultCategory.INDEX, site.replace_node(ast.Expr(method_call))
        case ast.Expr(value):
            if isinstance(value, ast.Call) and get_callee_name(value) == "print" and value.args:
                yield FaultCategory.PRINT_FOR_RETURN, site.replace_node(ast.Return(value.args[-1]))
                tree = site.replace_node(ast.Return(ast.Tuple(value.args, ast.Load())))
                yield FaultCategory.PRINT_FOR_RETURN, tree
                return
            # Earlier in the block, a `return` would skip later statements and hide their faults.
            if all(isinstance(statement, ast.Return) for statement in block[i + 1 :]):
                yield FaultCategory.DISCARDED_RESULT, site.replace_node(ast.Return(value))
            for name in sorted(collect_names(value) & set(scope.binding_lines)):
                tree = site.replace_node(ast.Assign([make_store(name)], value))
                yield FaultCategory.DISCARDED_RESULT, tree
        case ast.If(test, body, orelse):
            yield FaultCategory.CONTROL_FLOW, site.replace_node(*body)
            if orelse:
                tree = site.replace_node(copy_node(node, orelse=[]), *orelse)
                yield FaultCategory.CONTROL_FLOW, tree
            else:
                yield FaultCategory.CONTROL_FLOW, site.replace_node(ast.While(test, body, []))
                if block[i + 1 :]:
                    merged_if = copy_node(node, orelse=[block[i + 1]])
                    tree = site.replace_block([*block[:i], merged_if, *block[i + 2 :]])
                    yield FaultCategory.CONTROL_FLOW, tree
            match orelse:
                case [ast.If() as elif_branch]:
                    tree = site.replace_node(
                        copy_node(elif_branch, orelse=[copy_node(node, orelse=elif_branch.orelse)])
                    )
                    yield FaultCategory.STATEMENT_ORDER, tree
        case ast.While(test, body):
            yield FaultCategory.CONTROL_FLOW, site.replace_node(ast.If(test, body, []))
        case ast.Break():
            yield FaultCategory.CONTROL_FLOW, site.replace_node(ast.Continue())
        case ast.Continue() | ast.Return() if find_enclosing_loops(site):
            yield FaultCategory.CONTROL_FLOW, site.replace_node(ast.Break())
    if isinstance(node, ast.For) and isinstance(node.target, ast.Name):
        tree = site.replace_node(copy_node(node, target=make_store("_gd_unused")))
        yield FaultCategory.NAME, tree
    is_jump = isinstance(node, ast.Break | ast.Continue | ast.Return)
    category = FaultCategory.CONTROL_FLOW if is_jump else FaultCategory.EXTRA_STATEMENT
    yield category, site.replace_node()
    other_statements = [*block[:i], *block[i + 1 :]]
    for j in range(max(0, i - 6), min(len(block), i + 7)):
        crossed = block[j:i] if j < i else block[i + 1 : j + 1]
        if (
            crossed
            and not any(isinstance(statement, ast.Return) for statement in (node, *crossed))
            and _is_order_sensitive(node, block[j])
        ):
            tree = site.replace_block([*other_statements[:j], node, *other_statements[j:]])
            yield FaultCategory.STATEMENT_ORDER, tree
    # Merge two assignments that should both read the previous values.
    previous = _split_assignment(block[i - 1]) if i else None
    current = _split_assignment(node)
    if previous and current:
        targets = ast.Tuple([previous[0], current[0]], ast.Store())
        merged = ast.Assign([targets], ast.Tuple([previous[1], current[1]], ast.Load()))
        # If no other line reads the new value, the merge would only delete the previous statement.
        lines = site.line, getattr(block[i - 1], "lineno", 0)
        other_reads = {
            other.node.id
            for other in scope.all_sites
            if isinstance(other.node, ast.Name) and is_value(other) and other.line not in lines
        }
        if collect_stored_names(block[i - 1]) & collect_names(current[1]) & other_reads:
            tree = site.replace_block([*block[: i - 1], merged, *block[i + 1 :]])
            yield FaultCategory.SEQUENTIAL_UPDATE, tree


def generate_insertions(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that add a missing variable update after the last statement of a loop body."""
    node, loops = site.parent_node, find_enclosing_loops(site)
    is_last = site.field == "body" and site.block[-1] is site.node
    if is_last and loops and isinstance(node, _COMPOUND_TYPES):
        loop = loops[0].node
        updated_names = [name for name in scope.binding_lines if name in collect_stored_names(loop)]
        unchanged_names = [
            name for name in scope.list_variables(site) if name not in collect_stored_names(node)
        ]
        values = [
            *map(make_load, updated_names),
            *(fill_template("E[-1]", E=make_load(name)) for name in updated_names),
        ]
        if isinstance(node, ast.If):
            values += [child for child in ast.walk(node.test) if isinstance(child, ast.Call)]
        for name in unchanged_names:
            if name in collect_names(loop):
                increments = (
                    [fill_template("E + 1", E=make_load(name))]
                    if isinstance(loop, ast.While)
                    else []
                )
                for value in (*values, *increments):
                    tree = site.replace_node(site.node, ast.Assign([make_store(name)], value))
                    yield FaultCategory.MISSING_UPDATE, tree


def _split_assignment(node: ast.stmt) -> tuple[ast.expr, ast.expr] | None:
    """Return the target and the new value of an assignment, or None for another statement."""
    match node:
        case ast.Assign([target], value):
            return target, value
        case ast.AugAssign(target, op, value):
            return target, ast.BinOp(copy_as_load(target), op, value)
    return None


def _is_order_sensitive(first: ast.stmt, second: ast.stmt) -> bool:
    jump_types = ast.Break | ast.Return | ast.Continue
    has_jump = any(
        isinstance(child, jump_types) for node in (first, second) for child in ast.walk(node)
    )
    return has_jump or bool(collect_names(first) & collect_names(second))


def _generate_dedents(site: NodeSite) -> EditIterator:
    outer, block, i = site.parent, site.block, site.index or 0
    if not (outer and isinstance(outer.node, _COMPOUND_TYPES) and outer.index is not None):
        return
    parent_without_node = copy_node(outer.node, **{site.field: [*block[:i], *block[i + 1 :]]})
    truncated_parent = copy_node(outer.node, **{site.field: block[:i]})
    if i or site.field == "orelse":
        yield FaultCategory.OVER_INDENTED, outer.replace_node(truncated_parent, *block[i:])
    if isinstance(site.node, ast.Assign) and block[i + 1 :]:
        yield FaultCategory.OVER_INDENTED, outer.replace_node(site.node, parent_without_node)
        if i == 0 and isinstance(block[1], ast.Assign) and block[2:]:
            tree = outer.replace_node(*block[:2], copy_node(outer.node, **{site.field: block[2:]}))
            yield FaultCategory.OVER_INDENTED, tree


def _generate_indents(site: NodeSite) -> EditIterator:
    node, block, i = site.node, site.block, site.index or 0
    if (
        isinstance(node, ast.Return | ast.FunctionDef)
        or isinstance(getattr(node, "value", 0), ast.Constant)
        and isinstance(node, ast.Expr)
    ):
        return
    if i and isinstance(previous := block[i - 1], _COMPOUND_TYPES):
        for end in range(i + 1, min(len(block), i + 3) + 1):
            if not isinstance(block[end - 1], ast.Return):
                extended = copy_node(previous, body=[*previous.body, *block[i:end]])
                tree = site.replace_block([*block[: i - 1], extended, *block[end:]])
                yield FaultCategory.UNDER_INDENTED, tree
    for j in range(i + 1, len(block)) if isinstance(node, ast.Assign) else ():
        loop = block[j]
        if isinstance(loop, _LOOP_TYPES) and collect_stored_names(node) & collect_names(loop):
            tree = site.replace_block(
                [*block[:j], copy_node(loop, body=[node, *loop.body]), *block[j + 1 :]]
            )
            yield FaultCategory.UNDER_INDENTED, tree
            if j == i + 2 and isinstance(block[i + 1], ast.Assign):
                extended = copy_node(loop, body=[*block[i:j], *loop.body])
                tree = site.replace_block([*block[:j], extended, *block[j + 1 :]])
                yield FaultCategory.UNDER_INDENTED, tree
