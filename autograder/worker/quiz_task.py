"""Generate one student's code questions, by running their notebook in the sandbox."""

import json
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from autograder.worker.job import GradingJob, Submission
from autograder.worker.job_sandbox import open_launcher, unpickle_job
from autograder.worker.notebook_selection import NotebookSelection, select_notebooks
from autograder.worker.task import collect_working_files
from gdutils.checking.limit_errors import NotebookLimitError
from gdutils.execution.draft_checks import list_draft_checks
from gdutils.execution.planner import plan_steps
from gdutils.execution.runner import Step, run_steps
from gdutils.quiz.models import QuizQuestion, deserialize_question, serialize_question
from gdutils.quiz.selection import MAX_TOTAL_LINE_COUNT, MIME_TYPE

_MAX_REPLY_LENGTH = 100_000


@dataclass(frozen=True)
class QuizRequest:
    """Hold the inputs for one student's code questions."""

    submission: Submission
    passed_cell_keys: frozenset[str]  # As `notebook/grade_id`.
    kinds: tuple[str, ...]  # The values of QuestionKind, one for each question.
    seed: int  # Student code can read it, so it must not determine the order of the options.


def generate_with_pickled_job(pickled_job: bytes, request: QuizRequest) -> str:
    """Return the questions for `request` as JSON, which any executor can send back."""
    questions = generate_code_questions(unpickle_job(pickled_job), request)
    return json.dumps(list(map(serialize_question, questions)))


def generate_code_questions(job: GradingJob, request: QuizRequest) -> list[QuizQuestion]:
    """Return at most one question for each of `request.kinds`, with the key as the first option."""
    selections = select_notebooks(job, request.submission)
    questions: list[QuizQuestion] = []
    for name in Random(request.seed).sample(sorted(selections), len(selections)):
        kinds = list(request.kinds)
        for question in questions:
            kinds.remove(question.kind if question.kind in kinds else kinds[-1])
        listings = {question.listing for question in questions}
        line_count = MAX_TOTAL_LINE_COUNT - sum(text.count("\n") + 1 for text in listings)
        if kinds and (
            steps := _plan_steps(job, request, name, selections[name], kinds, line_count)
        ):
            questions += _run_notebook(job, request.submission, selections[name], steps)[
                : len(kinds)
            ]
    return questions


def _plan_steps(
    job: GradingJob,
    request: QuizRequest,
    notebook_name: str,
    selection: NotebookSelection,
    kinds: list[str],
    max_line_count: int,
) -> list[Step]:
    """Return the cells up to the last check that passed, then a step that makes the questions."""
    cells = selection.repaired.runnable_cells if selection.repaired else []
    steps = plan_steps(
        cells,
        job.public_suites,
        job.demonstration_keys,
        draft_checks=list_draft_checks(cells, job.public_suites),
    )
    passed_steps = {
        index: step
        for index, step in enumerate(steps)
        if step.suite
        and f"{notebook_name}/{cells[step.cell_index].grade_id}" in request.passed_cell_keys
    }
    if not passed_steps:
        return []
    answers = ", ".join(
        f"{step.suite.name!r}: lambda: ({step.source})"
        for step in passed_steps.values()
        if step.suite
    )
    source = (
        "from gdutils.quiz.selection import publish_questions as _gd_publish\n"
        f"_gd_publish({{{answers}}}, {kinds!r}, {request.seed}, {max_line_count})"
    )
    cell_steps = [step for step in steps[: max(passed_steps)] if not step.suite]
    return [*cell_steps, Step(len(cells), source)]


def _run_notebook(
    job: GradingJob, submission: Submission, selection: NotebookSelection, steps: list[Step]
) -> list[QuizQuestion]:
    """Return the questions that the last of `steps` publishes, or none if that fails."""
    files, _ = collect_working_files(job, selection.path, submission)
    with open_launcher(job, files) as launch:
        try:
            results = run_steps(steps, launch, job.policy.limits, keep_outputs=False)
        except NotebookLimitError:
            return []
    for output in results[-1].outputs:
        with suppress(ValueError, TypeError, LookupError, RecursionError):  # It is untrusted.
            reply = output["data"][MIME_TYPE][:_MAX_REPLY_LENGTH]
            questions = map(deserialize_question, json.loads(reply))
            return [
                question
                for question in questions
                if question.topic in job.public_suites and question.kind != "concept"
            ]
    return []
