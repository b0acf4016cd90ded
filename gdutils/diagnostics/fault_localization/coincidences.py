"""Recognise edits that pass by doing without the student's code, and so say nothing about it.

After `return items` becomes `return sorted(items)`, a faulty sorting loop passes every case.
"""

import ast
from collections.abc import Iterable

from gdutils.diagnostics.fault_localization.edits import COMMON_STAGE, Edit
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.scope import is_print_statement
from gdutils.diagnostics.fault_localization.syntax_trees import NodeSite, iter_sites
from gdutils.diagnostics.fault_localization.trials import TrialRunner


def makes_loop_redundant(runner: TrialRunner, edit: Edit, case_indices: Iterable[int]) -> bool:
    """Return whether the edited program still passes `case_indices` without one of its loops."""
    if edit.stage == COMMON_STAGE:  # Such an edit adds no computation.
        return False
    indices = list(case_indices)
    for i, fragment in enumerate(edit.program.fragments):
        for site in iter_sites(NodeSite(fragment.tree)):
            if isinstance(site.node, ast.For | ast.While) and not _only_prints(site.node):
                answer = runner.define_answer(edit.program.replace_tree(i, site.replace_node()))
                if answer is not None and all(
                    runner.is_correct(runner.run_case(answer, j), j) for j in indices
                ):
                    return True
    return False


def _only_prints(loop: ast.For | ast.While) -> bool:
    return all(map(is_print_statement, loop.body))


def disables_statement(runner: TrialRunner, program: Program, edit: Edit) -> bool:
    """Return whether `edit` keeps another line, perhaps the faulty one, from running."""
    lines_before = _collect_executed_lines(runner, program)
    lines_after = _collect_executed_lines(runner, edit.program)
    return bool(lines_before - lines_after - {edit.position})


def _collect_executed_lines(runner: TrialRunner, program: Program) -> set[tuple[int, int]]:
    indices = list(runner.work_limit_by_case)
    profile = runner.record_profile(program, indices[:2] if runner.is_slow else indices)
    return {
        (i, node.lineno)
        for i, fragment in enumerate(program.fragments)
        for node in ast.walk(fragment.tree)
        if isinstance(node, ast.stmt)
        and hasattr(node, "lineno")
        and any(profile.may_run(id(node), j) for j in profile.traces)
    }
