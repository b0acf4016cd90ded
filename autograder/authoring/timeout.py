"""A CPU time limit for an author's code during a build."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gdutils.checking.limit_errors import CpuTimeoutError


@contextmanager
def limit_cpu_time(timeout_seconds: float) -> Iterator[None]:
    """Raise CpuTimeoutError after `timeout_seconds` of CPU time.

    Has no effect without `signal.setitimer`, or outside the main thread.
    """
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def raise_timeout(*_: object) -> None:
        raise CpuTimeoutError(timeout_seconds)

    previous_handler = signal.signal(signal.SIGVTALRM, raise_timeout)
    previous_seconds, _ = signal.setitimer(signal.ITIMER_VIRTUAL, timeout_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, previous_seconds)
        signal.signal(signal.SIGVTALRM, previous_handler)
