"""Locate the loop in which an answer was stopped."""

import ast
from collections.abc import Collection, Iterator

from gdutils.analysis.source import collect_names
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.symptoms import FailingRun, Symptom
from gdutils.diagnostics.fault_localization.syntax_trees import (
    NodeSite,
    collect_stored_names,
    get_callee_name,
)

_EXIT_TYPES = (ast.Break, ast.Return, ast.Raise, ast.Yield)


def _is_unbounded_loop(node: ast.AST) -> bool:
    is_over_collection = isinstance(node, ast.For) and get_callee_name(node.iter) != "range"
    return is_over_collection or isinstance(node, ast.While)


def may_run_forever(program: Program) -> bool:
    """Return whether `program` has a `while` loop, a loop that grows a list, or a recursion."""
    for node in (node for fragment in program.fragments for node in ast.walk(fragment.tree)):
        if isinstance(node, ast.While):
            return True
        callees = (
            {get_callee_name(child) for child in ast.walk(node)} if hasattr(node, "body") else ()
        )
        if _is_unbounded_loop(node) and {"append", "extend", "insert"} & {*callees}:
            return True
        if isinstance(node, ast.FunctionDef) and node.name in callees:
            return True
    return False


def locate_infinite_loop(run: FailingRun) -> Iterator[Symptom]:
    """Locate the innermost running `while`, or else the outermost `for` not over a range."""
    site = run.stack[-1]
    loops = [outer for outer in (site, *site.iter_ancestors()) if _is_unbounded_loop(outer.node)]
    # An inner loop that was entered late in the trace is only being repeated by an outer one.
    late_ids = set(run.trace.statement_ids[len(run.trace.statement_ids) // 2 :])
    loops = [loop for loop in loops if id(loop.node) not in late_ids]
    while_loops = [loop for loop in loops if isinstance(loop.node, ast.While)][:1]
    root = [site, *site.iter_ancestors()][-1].node
    loop_count = sum(isinstance(node, ast.While | ast.For) for node in ast.walk(root))
    if while_loops and _has_constant_condition(while_loops[0], late_ids):
        yield from run.make_symptom(FaultCategory.UNCHANGED_CONDITION, while_loops)
    # If the only loop updates its condition, any of its lines may be faulty.
    elif not (loop_count == 1 and while_loops and _is_condition_updated(while_loops[0].node)):
        yield from run.make_symptom(FaultCategory.INFINITE_LOOP, while_loops or loops[-1:])


def _has_constant_condition(loop: NodeSite, running_ids: Collection[int]) -> bool:
    """Return whether `loop` has no other exit, and no running statement can change its test."""
    test, nodes = loop.node.test, list(ast.walk(loop.node))
    names = collect_names(test) - {"len"}
    is_simple = all(
        get_callee_name(node) == "len" for node in ast.walk(test) if isinstance(node, ast.Call)
    )
    if not names or not is_simple or any(isinstance(node, _EXIT_TYPES) for node in nodes):
        return False
    for statement in nodes:
        if id(statement) in running_ids and not hasattr(statement, "body"):
            has_call = any(isinstance(node, ast.Call) for node in ast.walk(statement))
            targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
            changed = [statement] if has_call else [_strip_subscripts(node) for node in targets]
            if any(names & collect_names(node) for node in changed):
                return False
    return True


def _strip_subscripts(target: ast.AST) -> ast.AST:
    return _strip_subscripts(target.value) if isinstance(target, ast.Subscript) else target


def _is_condition_updated(loop: ast.While) -> bool:
    return not collect_stored_names(loop).isdisjoint(collect_names(loop.test))
