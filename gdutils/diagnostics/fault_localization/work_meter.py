"""Count the work of instrumented code, and stop it at a limit on work, CPU time or memory.

Trials are not traced. Their code calls `WorkMeter.count_work` in every function call and loop
iteration, so library code runs at full speed, and no `except` clause can turn the limits off.
"""

import math
import sys
from time import perf_counter
from types import FrameType
from typing import Self

from gdutils.checking.limit_errors import (
    CpuTimeoutError,
    LimitExceededError,
    MemoryLimitError,
    WorkLimitError,
)
from gdutils.checking.trace_limiter import MB, estimate_variable_bytes, get_cpu_time

INSTRUMENTED_FILENAME = "<instrumented>"
_MAX_MEMORY_BYTES = 8 * MB
_SAMPLE_SECONDS = 0.001


class WorkMeter:
    """A context manager in which instrumented code raises LimitExceededError at a limit.

    `max_work` and `timeout_seconds` apply to each `with` block. `deadline` is a CPU time.
    """

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.max_work: float = math.inf
        self.max_bytes = _MAX_MEMORY_BYTES
        self.timeout_seconds = math.inf
        self.work = 0  # The number of statements run in all blocks, roughly.
        self.error: LimitExceededError | None = None  # From the latest `with` block.
        self._work_limit: float = math.inf
        self._next_sample_time = 0.0
        self._first_cpu_time: float | None = None

    def __enter__(self) -> Self:
        self.error = self._first_cpu_time = None
        self._work_limit = self.work + self.max_work
        self._next_sample_time = perf_counter() + _SAMPLE_SECONDS
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def count_work(self, statement_count: int) -> bool:
        """Add `statement_count` to the work. Return True, so that it can be used as a condition."""
        self.work += statement_count
        if self.work > self._work_limit or perf_counter() > self._next_sample_time:
            self._check_limits(sys._getframe(1))
        return True

    def interrupt_library_call(self, frame: FrameType | None) -> None:
        """Raise CpuTimeoutError if instrumented code has called `frame` and has no time left."""
        while frame and frame.f_code.co_filename != INSTRUMENTED_FILENAME:
            if frame.f_code.co_name == "<module>":
                return  # An interrupted import would leave its library broken.
            frame = frame.f_back
        if frame and self._is_out_of_time():
            self._stop(CpuTimeoutError(self.timeout_seconds))

    def _check_limits(self, frame: FrameType) -> None:
        if self.work > self._work_limit:
            self._stop(WorkLimitError())
        if self._is_out_of_time():
            self._stop(CpuTimeoutError(self.timeout_seconds))
        if estimate_variable_bytes(frame, include_cells=True) > self.max_bytes:
            self._stop(MemoryLimitError())
        self._next_sample_time = perf_counter() + _SAMPLE_SECONDS

    def _is_out_of_time(self) -> bool:
        """Read the CPU clock, which is too slow to read on entering every block."""
        cpu_time = get_cpu_time()
        self._first_cpu_time = self._first_cpu_time or cpu_time
        return cpu_time > min(self.deadline, self._first_cpu_time + self.timeout_seconds)

    def _stop(self, error: LimitExceededError) -> None:
        """Raise the block's first error, here and in every later call of `count_work`."""
        self.error = self.error or error
        self._work_limit = -1
        raise self.error.with_traceback(None)
