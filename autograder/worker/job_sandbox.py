"""Prepare a worker to run a job's notebooks: unpickle the job, and open a sandbox for its lab."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial

from autograder.sandbox.sandbox import DirectoryContents, acquire_sandbox
from autograder.worker.job import GradingJob
from gdutils.checking.loader import use_lab_directory
from gdutils.execution.process import StudentProcess


@lru_cache(maxsize=1)
def unpickle_job(pickled_job: bytes) -> GradingJob:
    """Return the job. The grader pickles it once, and each worker unpickles it once."""
    return pickle.loads(pickled_job)


@contextmanager
def open_launcher(
    job: GradingJob, working_files: dict[str, bytes]
) -> Iterator[Callable[..., AbstractContextManager[StudentProcess]]]:
    """Yield a function that starts a confined process in a directory with `working_files`."""
    lab_contents = DirectoryContents(job.files | job.case_files, job.executable_files, job.links)
    contents = DirectoryContents(working_files, job.executable_files, job.links)
    with (
        acquire_sandbox(job.policy, lab_contents) as sandbox,
        use_lab_directory(sandbox.cases_root) if sandbox.cases_root else nullcontext(),
    ):
        yield partial(sandbox.launch_process, contents)
