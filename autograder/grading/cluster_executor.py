"""The executor that grades on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from autograder.course.directory import Course
from autograder.utils.errors import UserError
from autograder.worker.job import GradingJob

CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def connect_to_cluster(
    course: Course, job: GradingJob, worker_count: int
) -> Iterator[tuple[Executor, int, GradingJob]]:
    """Yield the executor of the course's Dask scheduler, whose size overrides `worker_count`."""
    address = course.settings.scheduler
    try:
        from distributed import Client
    except ImportError:
        raise UserError('--scheduler needs Dask: pip install ".[cluster]" in gdlabs.') from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, or start one "
            "with `dask scheduler`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise UserError(f"The scheduler has no workers. Run `dask worker {address}`.") from None
        yield client.get_executor(pure=False), sum(client.nthreads().values()), job
