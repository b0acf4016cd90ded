"""Enforce time, memory and line limits on student code, from within its own process.

A browser has no fork, threads or alarm signal, so this traces the code line by line. Tracing slows
plain loops several times, so where there are threads a long run is traced only at intervals.
"""

import dis
import math
import signal
import sys
import threading
import time
import weakref
from _thread import interrupt_main
from collections import defaultdict, deque
from contextlib import ExitStack
from functools import partial
from itertools import islice
from time import perf_counter
from types import FrameType
from typing import Any, NoReturn, Self

from gdutils.analysis.source import get_function_name, is_library_file, iter_student_frames
from gdutils.checking.cpu_timer import call_periodically
from gdutils.checking.infinite_loop import LoopDetector, needs_opcode_events
from gdutils.checking.limit_errors import (
    CpuTimeoutError,
    InfiniteLoopError,
    LimitExceededError,
    MemoryLimitError,
)

MB = 2**20
_SAMPLE_SECONDS = 0.001
_SUSPEND_SECONDS = 0.03
_LOOP_WINDOW_LINES = 10_000
_BYTES_PER_BLOCK = 64
_MAX_CLEANUP_LINES = 1000
_MAX_SAMPLED_FRAMES = 16
_WATCHDOG_SECONDS = 0.1
# The trace function needs this many frames. A RecursionError inside it would end the tracing.
_RESERVED_FRAME_COUNT = 48
_STACK_CHECK_INTERVAL = 16  # In calls.
_CAN_SUSPEND = sys.platform != "emscripten"
# Never sent: `interrupt_main` only calls its handler. The second name is for Windows.
_RESUME_SIGNAL = getattr(signal, "SIGUSR2", None) or getattr(signal, "SIGBREAK", 0)

# Excludes the threads of BLAS, which spin on a busy machine. A browser has only the wall clock.
get_cpu_time = getattr(time, "thread_time", perf_counter)


class TraceLimiter:
    """A context manager that raises a LimitExceededError in student code that exceeds a limit.

    `timeout_seconds` of CPU time and `max_bytes` apply to all `with` blocks together. It checks
    for an infinite loop after every `loop_check_seconds` of CPU time.
    """

    def __init__(
        self, timeout_seconds: float, max_bytes: int, loop_check_seconds: float = math.inf
    ) -> None:
        self.error: LimitExceededError | None = None  # From the latest `with` block.
        self._timeout_seconds, self._max_bytes = timeout_seconds, max_bytes
        self._loop_check_seconds = loop_check_seconds
        self._seconds_by_function: defaultdict[str, float] = defaultdict(float)
        self._last_cpu_time, self._last_wall_time = get_cpu_time(), perf_counter()
        self._initial_block_count = self._sample_count = 0
        self._recent_bytes: deque[int] = deque([0], maxlen=6)  # The latest memory estimates.
        self._module_count = len(sys.modules)
        self._line_count = self._lines_since_error = 0
        self._next_sample_time = 0.0
        self._last_offsets: dict[int, int] = {}  # Bytecode offsets, by the id of the frame.
        self._detectors: dict[FrameType, LoopDetector] = {}
        self._next_window_seconds, self._window_end_line = loop_check_seconds, 0
        self._timer: threading.Timer | None = None
        self._student_call_count = 0
        self._is_stack_deep = False

    def __enter__(self) -> Self:
        self.error = None
        self._last_offsets.clear()
        self._lines_since_error = 0
        self._next_sample_time = perf_counter() + _SAMPLE_SECONDS
        self._thread_count = threading.active_count()
        self._entry_frame: FrameType | None = sys._getframe(1)
        self._previous_tracer = sys.gettrace()
        self._is_stack_deep = False
        self._exit_stack = ExitStack()
        self._exit_stack.enter_context(call_periodically(self._on_watchdog, _WATCHDOG_SECONDS))
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
            signal.signal(_RESUME_SIGNAL, self._previous_handler)
        sys.settrace(self._previous_tracer)
        self._timer = self._entry_frame = None
        self._exit_stack.close()
        self._detectors = {}

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        if is_library_file(frame.f_globals.get("__file__")):
            return None
        if self.error and event == "call":
            self._raise_and_keep_tracing(frame, self.error)
        self._student_call_count += 1
        should_check = self._is_stack_deep or self._student_call_count % _STACK_CHECK_INTERVAL == 0
        if event == "call" and should_check and not _has_free_frames(_RESERVED_FRAME_COUNT):
            self._reserve_frames(frame)
        if needs_opcode_events(frame.f_code):
            frame.f_trace_opcodes = True
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, _: Any) -> Any:
        self._line_count += 1
        if self._detectors:
            self._update_detectors(frame, event)
        if not self.error and perf_counter() > self._next_sample_time:
            self._check_limits(frame)
        if self.error:
            self._raise_error(frame, event, self.error)
        return frame.f_trace

    def _reserve_frames(self, frame: FrameType) -> None:
        """Extend the recursion limit once, and then raise RecursionError at the original limit."""
        if self._is_stack_deep:
            self._raise_and_keep_tracing(frame, RecursionError("maximum recursion depth exceeded"))
        self._is_stack_deep = True
        self._exit_stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(sys.getrecursionlimit() + _RESERVED_FRAME_COUNT)

    def _raise_and_keep_tracing(self, frame: FrameType, error: BaseException) -> NoReturn:
        """Raise `error` from the trace function, so that an `except` clause cannot escape limits.

        Python then turns tracing off and releases `frame.f_trace`, whose finalizer turns it on.
        """
        frame.f_trace = partial(self._on_line)
        weakref.finalize(frame.f_trace, self._restore_tracing, frame)
        raise error

    def _restore_tracing(self, frame: FrameType) -> None:
        if self._entry_frame:
            frame.f_trace = self._on_line
            sys.settrace(self._on_call)

    def _on_watchdog(self, frame: FrameType | None) -> None:
        """Stop code that runs no traced line, such as one huge power or a long library call."""
        if self._has_imported():
            self._last_cpu_time = get_cpu_time()
        student_frame = next(iter_student_frames(frame), None)
        untraced_seconds = get_cpu_time() - self._last_cpu_time
        remaining_seconds = self._timeout_seconds - sum(self._seconds_by_function.values())
        is_overdue = untraced_seconds > max(remaining_seconds, _WATCHDOG_SECONDS)
        if student_frame and self._entry_frame and is_overdue:
            function_name = get_function_name(student_frame.f_code)
            self.error = self.error or CpuTimeoutError(self._timeout_seconds, function_name)
            self._resume_tracing(0, frame)
            raise self.error

    def _has_imported(self) -> bool:
        """Return whether a module was imported since the last call. PyTorch's take seconds."""
        previous_count, self._module_count = self._module_count, len(sys.modules)
        return self._module_count > previous_count

    def _check_limits(self, frame: FrameType) -> None:
        """Charge CPU time and sleep, and check the limits. The wall clock only schedules this."""
        cpu_time, wall_time = get_cpu_time(), perf_counter()
        may_sleep = "sleep" in frame.f_code.co_names
        elapsed = wall_time - self._last_wall_time if may_sleep else cpu_time - self._last_cpu_time
        elapsed = 0.0 if self._has_imported() else elapsed
        self._last_cpu_time, self._last_wall_time = cpu_time, wall_time
        self._next_sample_time = wall_time + _SAMPLE_SECONDS
        self._last_offsets.clear()
        profile = self._seconds_by_function
        profile[get_function_name(frame.f_code)] += elapsed
        used_seconds = sum(profile.values())
        self._recent_bytes.append(used_bytes := self._estimate_memory(frame))
        if used_seconds > self._timeout_seconds:
            slowest_function = max(profile, key=profile.__getitem__)
            self.error = CpuTimeoutError(self._timeout_seconds, slowest_function)
        elif used_bytes > self._max_bytes:
            self.error = MemoryLimitError()
        elif used_seconds > self._loop_check_seconds and not self._detectors:
            if used_seconds > self._next_window_seconds:
                self._next_window_seconds = used_seconds + self._loop_check_seconds
                self._open_loop_window(frame)
            # A value that doubles would exhaust the memory before tracing resumes.
            is_growing = used_bytes > 2 * self._recent_bytes[0] + MB // 100
            if not (self._detectors or self._is_stack_deep or is_growing):
                self._suspend_tracing()

    def _open_loop_window(self, frame: FrameType) -> None:
        threads = [thread for thread in threading.enumerate() if thread is not self._timer]
        if len(threads) <= self._thread_count:  # A student's thread could end any loop.
            detectors = {caller: LoopDetector(caller) for caller in iter_student_frames(frame)}
            self._detectors = {
                caller: detector
                for caller, detector in detectors.items()
                if detector.is_in_while_loop
            }
            self._window_end_line = self._line_count + _LOOP_WINDOW_LINES

    def _update_detectors(self, frame: FrameType, event: str) -> None:
        if frame in self._detectors and self._detectors[frame](frame, event):
            self.error = InfiniteLoopError()
        if self.error or self._line_count > self._window_end_line:
            self._detectors = {}

    def _suspend_tracing(self) -> None:
        if not _CAN_SUSPEND or threading.current_thread() is not threading.main_thread():
            return
        if not self._timer:
            self._previous_handler = signal.signal(_RESUME_SIGNAL, self._resume_tracing)
        sys.settrace(None)
        self._timer = threading.Timer(_SUSPEND_SECONDS, interrupt_main, [_RESUME_SIGNAL])
        self._timer.start()

    def _resume_tracing(self, _: int, frame: FrameType | None) -> None:
        while frame and frame is not self._entry_frame:
            frame.f_trace = self._on_call(frame, "resume", None)
            frame = frame.f_back
        sys.settrace(self._on_call)

    def _raise_error(self, frame: FrameType, event: str, error: BaseException) -> None:
        """Raise at once. If the code catches that, raise again at each backward jump.

        Other lines may be cleanup code, and up to `_MAX_CLEANUP_LINES` of them run.
        """
        self._lines_since_error += event == "line"
        frame.f_trace_opcodes = True
        is_overdue = event == "line" and not 1 < self._lines_since_error <= _MAX_CLEANUP_LINES
        if self._is_backward_jump(frame, event) or is_overdue:
            self._raise_and_keep_tracing(frame, error)

    def _is_backward_jump(self, frame: FrameType, event: str) -> bool:
        if event == "opcode":
            return "BACKWARD" in dis.opname[frame.f_code.co_code[frame.f_lasti]]
        previous_offset = self._last_offsets.get(id(frame), -1)
        self._last_offsets[id(frame)] = frame.f_lasti
        if event == "return":
            del self._last_offsets[id(frame)]
        return event == "line" and frame.f_lasti <= previous_offset

    def _estimate_memory(self, frame: FrameType) -> int:
        """Estimate the bytes in use by student code, which no portable API reports."""
        self._sample_count += 1  # `getallocatedblocks` is slow, so most samples skip it.
        should_count = self._max_bytes > 100 * MB and self._sample_count % 10 == 0
        block_count = sys.getallocatedblocks() if should_count else 0
        self._initial_block_count = self._initial_block_count or block_count
        allocated_bytes = (block_count - self._initial_block_count) * _BYTES_PER_BLOCK
        return max(estimate_variable_bytes(frame), allocated_bytes)


def _has_free_frames(frame_count: int) -> bool:
    try:
        return frame_count == 0 or _has_free_frames(frame_count - 1)
    except RecursionError:
        return False


def estimate_variable_bytes(frame: FrameType, include_cells: bool = False) -> int:
    """Estimate the bytes in the variables of the student's `frame` and of its callers.

    With `include_cells`, the variables that top-level code names are counted too.
    """
    values: dict[int, Any] = {}
    for student_frame in islice(iter_student_frames(frame), _MAX_SAMPLED_FRAMES):
        is_cell = student_frame.f_code.co_name == "<module>"
        if len(values) >= 200 or (is_cell and not include_cells):
            break
        local_values = () if is_cell else student_frame.f_locals.values()
        global_values = [
            student_frame.f_globals.get(name) for name in student_frame.f_code.co_names
        ]
        values |= {id(value): value for value in (*local_values, *global_values)}
    return sum(map(_estimate_size, values.values()))


def _estimate_size(value: Any, depth: int = 0) -> int:
    """Estimate the bytes of `value` from its last item, counted once if it is also the first."""
    if type(value) not in (list, tuple, deque, dict) or not value or depth > 2:
        return sys.getsizeof(value, 0)
    items = value.values() if type(value) is dict else value
    first, last = next(iter(items)), next(reversed(items))
    return sys.getsizeof(value) + _estimate_size(last, depth + 1) * (
        1 if first is last else len(value)
    )
