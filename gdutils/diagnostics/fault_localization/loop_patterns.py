"""Detect faulty loops by their form, and confirm each from the trace of a failing case."""

import ast
from collections.abc import Iterator, Sequence

from gdutils.analysis.source import collect_names
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.collection_edits import iter_resized_containers
from gdutils.diagnostics.fault_localization.scope import Scope
from gdutils.diagnostics.fault_localization.symptoms import FailingRun, Symptom
from gdutils.diagnostics.fault_localization.syntax_trees import (
    NodeSite,
    collect_stored_names,
    get_callee_name,
    iter_sites,
)


def find_loop_symptoms(scopes: Sequence[Scope], run: FailingRun) -> Iterator[Symptom]:
    """Yield a symptom for each loop that ends at once, or changes its own collection, in `run`."""
    for scope in scopes:
        for site in scope.all_sites:
            node = site.node
            if isinstance(node, ast.For | ast.While) and id(node) in run.trace.visit_counts:
                yield from _detect_single_iteration(site, scope, run)
                if isinstance(node, ast.For) and _is_resized_in_body(site, run):
                    yield from run.make_symptom(FaultCategory.MUTATION_DURING_ITERATION, [site])


def _always_returns(block: Sequence[ast.stmt]) -> bool:
    for statement in block:
        if isinstance(statement, ast.Return):
            return True
        if isinstance(statement, ast.If) and _always_returns(statement.body):
            if _always_returns(statement.orelse):
                return True
        elif any(isinstance(node, ast.Continue | ast.Break) for node in ast.walk(statement)):
            return False
    return False


def _detect_single_iteration(loop: NodeSite, scope: Scope, run: FailingRun) -> Iterator[Symptom]:
    node = loop.node
    if run.call_result.error or not _always_returns(node.body):
        return
    if isinstance(node, ast.For):
        summary = run.trace.last_values.get(id(node.iter))
        has_more_items = summary and (summary.length is None or summary.length > 1)
    else:
        has_more_items = _is_meant_to_repeat(node, scope) and not _has_only_short_inputs(run)
    returns = [site for site in iter_sites(loop) if isinstance(site.node, ast.Return)]
    unconditional = [site for site in returns if site.parent_node is node][:1]
    for site in unconditional or returns:
        # A constant of the wrong type is wrong in whichever iteration it is returned.
        is_wrong_constant = isinstance(site.node.value, ast.Constant) and run.has_unexpected_type()
        if has_more_items and id(site.node) in run.trace.visit_counts and not is_wrong_constant:
            yield from run.make_symptom(FaultCategory.EARLY_RETURN, [site])


def _is_meant_to_repeat(loop: ast.While, scope: Scope) -> bool:
    """Return whether `loop` updates its test or compares a variable, unlike a mere `if`."""
    has_comparison = any(isinstance(node, ast.Compare) for node in ast.walk(loop.test))
    stored_names = collect_stored_names(scope.root.node if has_comparison else loop)
    stored_names |= {getattr(node, "id", "") for _, node in iter_resized_containers(loop)}
    return not stored_names.isdisjoint(collect_names(loop.test))


def _has_only_short_inputs(run: FailingRun) -> bool:
    """Return whether the case of `run` has lists or strings, and none has a second item."""
    arguments = run.suite.cases[run.case_index].args.values()
    lengths = [len(value) for value in arguments if isinstance(value, list | str)]
    return max(lengths, default=2) < 2


def _is_resized_in_body(loop: NodeSite, run: FailingRun) -> bool:
    """Return whether the loop went on after its body had changed the length of its collection."""
    iterable = loop.node.iter
    if get_callee_name(iterable) == "enumerate" and iterable.args:
        iterable = iterable.args[0]
    names = {iterable.id} if isinstance(iterable, ast.Name) else set()
    if get_callee_name(iterable) == "range" and run.call_result.error == "IndexError":
        names = collect_names(iterable)
    names -= collect_stored_names(loop.node)
    resizing_ids = {
        id(statement)
        for statement, container in iter_resized_containers(loop.node)
        if getattr(container, "id", "") in names and id(statement) in run.trace.visit_counts
    }
    return any(
        id(site.node) in resizing_ids and not isinstance(site.block[-1], ast.Break | ast.Return)
        for site in iter_sites(loop)
    )
