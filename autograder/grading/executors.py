"""Select and start the executor for grading tasks: local processes, containers or a Dask cluster.

To add an executor, write a module with a function of the type `StartWorkers`, and register it in
`EXECUTORS`.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager

import loky

from autograder.course.directory import Course
from autograder.course.settings import Grading
from autograder.grading.cluster_executor import connect_to_cluster
from autograder.grading.container.executor import start_containers
from autograder.grading.local_executor import start_local_workers
from autograder.sandbox.policy import get_confinement_error
from autograder.worker.job import GradingJob

# An executor, the number of tasks that it runs concurrently, and the job adapted to its workers.
Workers = tuple[Executor, int, GradingJob]
StartWorkers = Callable[[Course, GradingJob, int], AbstractContextManager[Workers]]


def _needs_container(settings: Grading) -> bool:
    return not settings.unconfined and bool(settings.container or get_confinement_error())


# The first executor whose condition holds for the course's settings is used.
EXECUTORS: list[tuple[Callable[[Grading], bool], StartWorkers]] = [
    (lambda settings: bool(settings.scheduler), connect_to_cluster),
    (_needs_container, start_containers),
    (lambda settings: True, start_local_workers),
]


def start_workers(
    course: Course, job: GradingJob, task_count: int
) -> AbstractContextManager[Workers]:
    """Start the executor that the course's settings select, for `task_count` submissions."""
    start_executor = next(start for is_selected, start in EXECUTORS if is_selected(course.settings))
    return start_executor(course, job, min(course.settings.jobs or loky.cpu_count(), task_count))
