"""Collect the class's passing answers, with which the grader aligns wrong ones."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

from autograder.course.directory import Course
from autograder.worker.alignment_task import list_checked_answers
from autograder.worker.job import GradedNotebook, GradingJob
from gdutils.notebook.cells import NotebookParseError, read_cells

MAX_PEER_NOTEBOOKS = 150


def collect_peer_sources(
    course: Course, lab: str, job: GradingJob, reference: Iterable[GradedNotebook]
) -> dict[str, list[str]]:
    """Return, by exercise, the distinct passing answers in autograded/ and in the reference."""
    paths = (
        course.get_directory("autograded", lab, student) / f"{template.name}.ipynb"
        for student in course.list_submitters(lab)[:MAX_PEER_NOTEBOOKS]
        for template in job.templates
    )
    contents = chain(
        (notebook.content for notebook in reference),
        (path.read_bytes() for path in paths if path.is_file()),
    )
    sources = defaultdict(set)
    for content in contents:
        with suppress(NotebookParseError):
            for answer in list_checked_answers(job, read_cells(content)):
                if answer.test_cell.gdlabs_metadata.get("cause") == "":
                    sources[answer.suite.name].add(answer.answer_cell.source)
    return {name: sorted(sources[name]) for name in sources}
