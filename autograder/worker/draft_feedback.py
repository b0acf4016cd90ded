"""Add the diagnosis of a drafted spec to a failed test, without changing its score."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from autograder.worker.job import CellScore, GradingJob
from gdutils.checking.models import NOT_ATTEMPTED
from gdutils.execution.draft_checks import add_explanation, explain_failures
from gdutils.execution.protocol import StepResult
from gdutils.execution.runner import ProcessLauncher
from gdutils.notebook.cells import Cell


def explain_scores(
    job: GradingJob,
    cells: Sequence[Cell],
    cell_scores: Mapping[str, CellScore],
    failed_indices: Collection[int],
    step_results: Mapping[int, StepResult],
    launcher: ProcessLauncher,
) -> dict[str, CellScore]:
    """Return the scores that a draft explains, by grade ID, among the tests at `failed_indices`."""
    scores = {index: cell_scores[cells[index].grade_id] for index in failed_indices}
    indices = [
        index
        for index, cell_score in scores.items()
        if cell_score.score is not None and cell_score.cause != NOT_ATTEMPTED
    ]
    explanations = explain_failures(
        cells,
        job.public_suites,
        job.demonstration_keys,
        indices,
        step_results,
        launcher,
        job.policy.limits,
    )
    explained_scores: dict[str, CellScore] = {}
    for (index, _), explanation in explanations.items():
        if explanation.status == "failed":
            result = add_explanation(scores[index].message, explanation)
            cell_score = replace(scores[index], message=result.message, diagnosis=result.diagnosis)
            explained_scores.setdefault(cells[index].grade_id, cell_score)
    return explained_scores
