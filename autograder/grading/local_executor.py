"""The executor that grades on this machine's CPUs."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager

import loky
import psutil

from autograder.course.directory import Course
from autograder.sandbox.sandbox import close_idle_sandboxes
from autograder.utils.errors import UserError
from autograder.utils.gc_tuning import reduce_gc_frequency
from autograder.worker.job import GradingJob


@contextmanager
def start_local_workers(
    course: Course, job: GradingJob, worker_count: int
) -> Iterator[tuple[Executor, int, GradingJob]]:
    """Yield a pool of `worker_count` processes, or a thread if only one worker is needed."""
    if worker_count == 1:
        thread_pool = ThreadPoolExecutor(1)
        try:
            yield thread_pool, 1, job
        finally:
            thread_pool.shutdown(cancel_futures=True)
            close_idle_sandboxes()
        return
    # Unlike multiprocessing's, loky's workers do not import the calling program again.
    pool = loky.ProcessPoolExecutor(
        worker_count,
        initializer=_initialize_worker,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        yield pool, worker_count, job
    except BrokenExecutor as error:
        raise UserError("A worker was killed. Grade again to finish the rest.") from error
    finally:
        pool.shutdown(wait=False)


def _initialize_worker(grader_pid: int) -> None:
    """Tune garbage collection, and make the worker exit when process `grader_pid` does."""
    reduce_gc_frequency()

    def exit_with_parent() -> None:
        while psutil.Process().ppid() == grader_pid:
            threading.Event().wait(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=exit_with_parent, daemon=True).start()
