"""Give a wrong answer its faulty line by aligning it with classmates' passing answers.

This runs the graded notebook again, in a process that holds the classmates' code. So only a line
number, a case index and a FaultCategory are taken from it. No score or diagnosis code changes.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.worker.autograded_notebook import is_stopped_cell, update_diagnoses
from autograder.worker.job import CellScore, GradedNotebook, GradingJob, Submission
from autograder.worker.job_sandbox import open_launcher, unpickle_job
from autograder.worker.notebook_selection import select_notebooks
from autograder.worker.task import collect_working_files
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.limit_errors import NotebookLimitError
from gdutils.checking.models import Cause, FaultLocation, TestSuite
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.diagnostics.fault_localization.alignment.locations import select_peers
from gdutils.diagnostics.fault_localization.alignment.outline import build_outline
from gdutils.execution.draft_checks import list_draft_checks
from gdutils.execution.planner import plan_steps
from gdutils.execution.protocol import StepResult
from gdutils.execution.runner import Step, run_steps
from gdutils.notebook.cells import Cell, read_cells
from gdutils.notebook.check_cells import split_test_source

# The fault is elsewhere, or running the answer again would take the whole time limit.
_EXCLUDED_CODES = {
    DiagnosisCode.EARLIER_EXERCISE,
    DiagnosisCode.TOO_SLOW,
    DiagnosisCode.LIMIT_EXCEEDED,
    DiagnosisCode.NEEDS_ATTENTION,
}
_logger = logging.getLogger("gdutils.alignment")


@dataclass(frozen=True)
class CheckedAnswer:
    """A function or class that one test cell checks."""

    test_cell: Cell
    suite: TestSuite
    definition_name: str
    answer_cell: Cell  # The cell that defines it, or that shows its module.


def list_checked_answers(job: GradingJob, cells: Sequence[Cell]) -> list[CheckedAnswer]:
    """Return the answers that the tests among the `cells` of an autograded notebook check."""
    module_cells = [cell for cell in cells if cell.gdlabs_metadata.get("module")]
    answers = []
    for index, test_cell in enumerate(cells):
        if not test_cell.is_test:
            continue
        checks, _ = split_test_source(test_cell.source, tuple(job.public_suites))
        for exercise, expression in checks.items():
            name = expression.rpartition(".")[2]
            answer_cells = (
                cell
                for cell in reversed([*module_cells, *cells[:index]])
                if cell.cell_type == "code" and build_outline(cell.source, name)
            )
            if answer_cell := next(answer_cells, None):
                answers.append(
                    CheckedAnswer(test_cell, job.public_suites[exercise], name, answer_cell)
                )
    return answers


def list_unlocated_tests(job: GradingJob, notebook: GradedNotebook) -> list[str]:
    """Return the IDs of the tests that show a failing call, but no line or known mistake."""
    suites = job.public_suites.values()
    mistake_names = {mistake.cause.name for suite in suites for mistake in suite.mistakes}
    return [
        grade_id
        for grade_id, cell_score in notebook.cell_scores.items()
        if cell_score.score == 0
        and cell_score.diagnosis.details
        and not (cell_score.diagnosis.line or cell_score.diagnosis.lines)
        and cell_score.cause not in _EXCLUDED_CODES | mistake_names
    ]


def align_with_pickled_job(
    pickled_job: bytes,
    submission: Submission,
    notebooks: list[GradedNotebook],
    peer_sources: Mapping[str, Sequence[str]],
) -> list[GradedNotebook]:
    """Return `notebooks` with the lines that `peer_sources`, keyed by exercise, indicate."""
    job = unpickle_job(pickled_job)
    try:
        paths = {name: item.path for name, item in select_notebooks(job, submission).items()}
        return [
            _align_notebook(job, submission, paths[notebook.name], notebook, peer_sources)
            for notebook in notebooks
        ]
    except NotebookLimitError:
        pass
    except Exception:  # A bug in the alignment: tests fail on the log, and the scores are kept.
        _logger.exception("The alignment with classmates' answers failed")
    return notebooks


def _align_notebook(
    job: GradingJob,
    submission: Submission,
    path: str,
    notebook: GradedNotebook,
    peer_sources: Mapping[str, Sequence[str]],
) -> GradedNotebook:
    cells, grade_ids = read_cells(notebook.content), list_unlocated_tests(job, notebook)
    answers = {
        (answer.test_cell.grade_id, answer.suite.name): answer
        for answer in list_checked_answers(job, cells)
        if answer.test_cell.grade_id in grade_ids
    }
    steps: list[Step] = []
    answer_by_index = {}
    suites, draft_checks = job.public_suites, list_draft_checks(cells, job.public_suites)
    for step in plan_steps(cells, suites, job.demonstration_keys, draft_checks=draft_checks):
        cell = cells[step.cell_index]
        if step.suite and (answer := answers.get((cell.grade_id, step.suite.name))):
            sources = peer_sources.get(step.suite.name, ())
            if peers := select_peers(answer.answer_cell.source, answer.definition_name, sources):
                answer_by_index[len(steps)] = answer
                steps.append(replace(step, peer_sources=peers))
        elif not (step.suite or step.returns_value or is_stopped_cell(cell)):
            steps.append(step)
    if not answer_by_index:
        return notebook
    results = _run_steps(job, submission, path, steps[: max(answer_by_index) + 1])
    cell_scores = {}
    for index, answer in answer_by_index.items():
        grade_id = answer.test_cell.grade_id
        if cell_score := _add_location(notebook.cell_scores[grade_id], answer, results[index]):
            cell_scores[grade_id] = cell_score
    content = update_diagnoses(notebook.content, cell_scores)
    return replace(notebook, content=content, cell_scores=notebook.cell_scores | cell_scores)


def _run_steps(
    job: GradingJob, submission: Submission, path: str, steps: list[Step]
) -> list[StepResult]:
    files, _ = collect_working_files(job, path, submission)
    with open_launcher(job, files) as launch:
        return run_steps(steps, launch, job.policy.limits, keep_outputs=False)


def _add_location(
    cell_score: CellScore, answer: CheckedAnswer, result: StepResult
) -> CellScore | None:
    """Return `cell_score` with the location in `result`, or None if it has none that applies.

    The invocation is safe to quote, since it was sent before the classmates' code was received.
    """
    if not (result.invocation and result.check_result and result.fault_locations):
        return None
    diagnosis, details = cell_score.diagnosis, result.check_result.diagnosis.details
    location, lines = result.fault_locations[0], answer.answer_cell.source.split("\n")
    # Other details mean that another attempt, or another check of the cell, was diagnosed.
    if not (diagnosis.details.startswith(details) and 0 < location.line_number <= len(lines)):
        return None
    trusted_location = FaultLocation(
        location.category,
        location.line_number,
        lines[location.line_number - 1].rstrip(),
        is_partial=location.is_partial,
        filename=answer.answer_cell.gdlabs_metadata.get("module", ""),
        case_index=location.case_index,
    )
    located = evaluate_invocation(answer.suite, result.invocation, (), [trusted_location])
    test_details = diagnosis.details.removeprefix(details)  # Of a test that a draft explains.
    located_diagnosis = replace(
        located.diagnosis,
        cause=Cause(diagnosis.code, located.diagnosis.advice),
        details=located.diagnosis.details + test_details,
    )
    return replace(cell_score, message=located.message + test_details, diagnosis=located_diagnosis)
