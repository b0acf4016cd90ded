"""Convert a repaired notebook to execution steps, and step results to check results."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from gdutils.analysis.names import analyse_names, find_skippable_cells
from gdutils.checking.answer_files import extract_imports
from gdutils.checking.models import TestSuite
from gdutils.diagnostics.evaluation import (
    CheckResult,
    diagnose_violation,
    evaluate_invocation,
    report_violation,
)
from gdutils.execution.platform_imports import remove_platform_statements
from gdutils.execution.protocol import StepResult
from gdutils.execution.runner import Step
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import split_test_source
from gdutils.notebook.missing_definitions import (
    ExecutedCell,
    diagnose_missing_definition,
    report_undefined_name,
)

CheckKey = tuple[int, str]  # Cell index and exercise name. A lab may check an exercise twice.


def plan_steps(
    cells: Sequence[Cell],
    suites: Mapping[str, TestSuite],
    demonstration_keys: Collection[str],
    include_hidden: bool = False,
    excluded_checks: Collection[CheckKey] = (),
    draft_checks: Collection[CheckKey] = (),
) -> list[Step]:
    """Return the steps that run `cells`, without demonstrations and `excluded_checks`.

    With `include_hidden`, tests include their hidden parts, and metered arguments run in the
    grader's process. The check of a drafted spec runs only if it is in `draft_checks`.
    """
    code_cells = [
        (cell_index, cell.full_source if include_hidden else cell.source)
        for cell_index, cell in enumerate(cells)
        if cell.cell_type == "code"
    ]
    sources = [source for _, source in code_cells]
    skipped_indices = find_skippable_cells(sources, demonstration_keys)
    portable_sources = remove_platform_statements(sources)
    steps = []
    for code_index, (cell_index, source) in enumerate(code_cells):
        if cells[cell_index].is_test:
            checks, other_source = split_test_source(source, tuple(suites))
            imports = extract_imports(other_source) if checks and other_source else ""
            if imports and analyse_names(imports).binds & {
                "*",
                *analyse_names("\n".join(checks.values())).reads,
            }:
                steps.append(Step(cell_index, imports))  # The answer is in a module.
            for name, expression in checks.items():
                key, suite = (cell_index, name), suites[name]
                if key in draft_checks if suite.is_draft else key not in excluded_checks:
                    step = Step(cell_index, expression, suite, needs_diagnosis=not include_hidden)
                    steps.append(replace(step, is_metered=include_hidden and bool(suite.metered)))
            if other_source or not checks:
                steps.append(Step(cell_index, other_source, returns_value=True))
        elif code_index not in skipped_indices and source.strip():
            steps.append(Step(cell_index, portable_sources[code_index]))
    return steps


def collect_check_results(
    steps: Sequence[Step], results: Sequence[StepResult]
) -> dict[CheckKey, CheckResult]:
    """Return the result of each check in `steps`, which were planned without `include_hidden`."""
    check_results = {}
    for i, (step, result) in enumerate(zip(steps, results, strict=True)):
        if not (suite := step.suite):
            continue
        if result.invocation and result.fault_locations:
            check_result = evaluate_invocation(
                suite, result.invocation, fault_locations=result.fault_locations
            )
        elif result.check_result:
            check_result = result.check_result
        elif result.violation:
            check_result = report_violation(suite, result.violation, result.fault_locations)
        else:
            check_result = _diagnose_undefined_answer(step, steps, results[:i])
        check_results[step.cell_index, suite.name] = check_result
    return check_results


def _diagnose_undefined_answer(
    check_step: Step, steps: Sequence[Step], earlier_results: Sequence[StepResult]
) -> CheckResult:
    """Explain why the answer of `check_step` is undefined, from the cells that ran before it."""
    assert check_step.suite
    cells = [
        ExecutedCell(
            step.source,
            result.failure,
            diagnose_violation(result.violation) if result.violation else None,
        )
        for step, result in zip(steps, earlier_results, strict=False)
        if not step.suite
    ]
    name, exercise_names = (
        check_step.suite.name,
        [step.suite.name for step in steps if step.suite],
    )
    return diagnose_missing_definition(
        name, check_step.source, cells, exercise_names
    ) or report_undefined_name(name, check_step.source, cells)
