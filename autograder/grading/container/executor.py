"""An executor whose workers are containers, which receive pickled tasks on stdin.

The course is never mounted: locks and SQLite do not work across Docker Desktop's shared
directories.
"""

import pickle
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Any

from autograder.course.directory import Course
from autograder.grading.container.engine import adapt_job_to_container, build_worker_command
from autograder.utils.errors import UserError
from autograder.worker.container_main import get_cpu_count
from autograder.worker.job import CellScore, FailedTest, GradedNotebook, GradingJob
from gdutils.checking.diagnosis import Diagnosis, DiagnosisCode
from gdutils.checking.models import Cause

_RESULT_CLASSES = {
    (result_class.__module__, result_class.__name__): result_class
    for result_class in (GradedNotebook, CellScore, FailedTest, Diagnosis, Cause, DiagnosisCode)
}


class _ResultUnpickler(pickle.Unpickler):
    """Unpickle only the result classes, so that a container's reply cannot execute code."""

    def find_class(self, module: str, name: str) -> type:
        if (module, name) not in _RESULT_CLASSES:
            raise pickle.UnpicklingError(f"{module}.{name} is not an allowed result class")
        return _RESULT_CLASSES[module, name]


class _WorkerProcess:
    """Communicate with worker/container_main.py in one container."""

    def __init__(self, command: Sequence[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.task_stream, self.reply_stream = self.process.stdin, self.process.stdout

    def call_function(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            pickle.dump((function, args), self.task_stream)
            self.task_stream.flush()
            return _ResultUnpickler(self.reply_stream).load()
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise BrokenExecutor from error

    def close(self) -> None:
        with suppress(OSError):
            self.process.communicate(pickle.dumps(None))


class _ContainerPool(Executor):
    def __init__(self, workers: Sequence[_WorkerProcess]) -> None:
        self.thread_pool, self.idle_workers = (
            ThreadPoolExecutor(len(workers)),
            SimpleQueue[_WorkerProcess](),
        )
        for worker in workers:
            self.idle_workers.put(worker)

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Future:  # type: ignore[override]
        return self.thread_pool.submit(self._run_on_idle_worker, function, *args)

    def _run_on_idle_worker(self, *task: Any) -> Any:
        worker = self.idle_workers.get()
        try:
            return worker.call_function(*task)
        finally:
            self.idle_workers.put(worker)


@contextmanager
def open_container_pool(
    command: Sequence[str], worker_count: int
) -> Iterator[tuple[Executor, int]]:
    """Yield an executor and its size: `worker_count`, or the engine's CPU count if lower."""
    with ExitStack() as stack:

        def start_worker() -> _WorkerProcess:
            worker = _WorkerProcess(command)
            stack.callback(worker.close)
            return worker

        try:
            first_worker = start_worker()
            worker_count = min(worker_count, first_worker.call_function(get_cpu_count))
            pool = _ContainerPool(
                [first_worker, *(start_worker() for _ in range(worker_count - 1))]
            )
            stack.callback(pool.thread_pool.shutdown, cancel_futures=True)
            yield pool, worker_count
        except BrokenExecutor as error:
            raise UserError(
                "A container has stopped. If no line above says why, give the engine more memory "
                "or pass fewer --jobs. Then grade again to finish the rest."
            ) from error


@contextmanager
def start_containers(
    course: Course, job: GradingJob, worker_count: int
) -> Iterator[tuple[Executor, int, GradingJob]]:
    """Yield a pool of containers for `job`, after building their image if necessary."""
    command = build_worker_command(course.root, job, course.log_warning)
    with open_container_pool(command, worker_count) as (pool, pool_size):
        yield pool, pool_size, adapt_job_to_container(job)
