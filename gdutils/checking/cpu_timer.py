"""Call a function at intervals of CPU time, which also interrupts library code."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def call_periodically(
    callback: Callable[[FrameType | None], None], interval_seconds: float
) -> Iterator[None]:
    """Call `callback` with the running frame after every `interval_seconds` of CPU time.

    Has no effect without `signal.setitimer`, outside the main thread, or under a profiler that
    uses the same timer.
    """
    if (
        not hasattr(signal, "setitimer")
        or sys.platform == "emscripten"
        or threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGPROF) not in (signal.SIG_DFL, signal.SIG_IGN)
    ):
        yield
        return
    signal.signal(signal.SIGPROF, lambda _, frame: callback(frame))
    try:
        signal.setitimer(signal.ITIMER_PROF, interval_seconds, interval_seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        # The default action would end the process if a last signal were still pending.
        signal.signal(signal.SIGPROF, signal.SIG_IGN)
