"""Run a notebook's steps in a student process, and restart the process after a fatal step."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue

from gdutils.analysis.names import extract_definitions
from gdutils.checking.limit_errors import NotebookLimitError
from gdutils.checking.models import CHECK_ERROR, LocalizationRequest, TestSuite
from gdutils.diagnostics.evaluation import LimitViolation, evaluate_invocation
from gdutils.execution import protocol
from gdutils.execution.process import StudentProcess
from gdutils.execution.protocol import ProgramRequest, SearchRequest, StepRequest, StepResult
from gdutils.execution.remote_calls import CALL_PREFIX, RemoteCallServer
from gdutils.execution.resource_monitor import POLL_SECONDS, ResourceMonitor
from gdutils.notebook.limits import MB, Limits

ProcessLauncher = Callable[[], AbstractContextManager[StudentProcess]]
MAX_REPLY_BYTES = 8 * MB
STARTUP_TIMEOUT_SECONDS = 120
SEARCH_TIMEOUT_SECONDS = 10
RESTART_PENALTY_SECONDS = 2  # With it, the total timeout also bounds the restart count.


@dataclass(frozen=True)
class Step:
    """Describe a cell to run or, with `suite`, a check of the answer that `source` names."""

    cell_index: int
    source: str
    suite: TestSuite | None = None
    returns_value: bool = False  # A test, whose last expression may be a score.
    is_metered: bool = False  # The suite's metered arguments run in the grader's process.
    needs_diagnosis: bool = False  # Run fault localization on failure. For public cases only.
    peer_sources: Sequence[str] = ()  # For the LocalizationRequest.
    other_exercises: Sequence[str] = ()  # Not checked in this run, yet no helpers of this answer.


@dataclass
class _Clock:
    """The time charged to one run, over all its processes."""

    elapsed_seconds: float = 0.0


@dataclass
class _StepActivity:
    """The reader thread's observations of the current step."""

    sample_counts: Counter[str] = field(default_factory=Counter)  # By function name.
    is_handling_call: bool = False  # The process is waiting for a metered call's result.
    has_handled_call: bool = False  # Since the last poll.


def run_steps(
    steps: Sequence[Step],
    launch_process: ProcessLauncher,
    limits: Limits,
    keep_outputs: bool = True,
    fatal_results: Mapping[int, StepResult] | None = None,
) -> list[StepResult]:
    """Return the result of each of `steps`.

    `fatal_results` holds, by index, the steps that were fatal in an earlier run. After a restart,
    only the definitions of a fatal cell are run, unless they too are fatal.
    """
    results = dict(fatal_results or {})
    dropped_indices: set[int] = set()
    clock = _Clock()

    def select_steps() -> dict[int, Step]:
        selected_steps = {}
        for i, step in enumerate(steps):
            if i not in results or not (step.suite or results[i].violation):
                selected_steps[i] = step
            elif not step.suite and i not in dropped_indices:
                selected_steps[i] = Step(step.cell_index, extract_definitions(step.source))
        return selected_steps

    has_localized_faults = False
    while len(results) < len(steps):
        with launch_process() as process:
            connection = _ProcessConnection(
                process, steps, select_steps(), limits, keep_outputs, clock
            )
            for i, result in connection.iter_results():
                if result.violation and i in results and results[i].violation:
                    dropped_indices.add(i)
                elif result.violation or i not in results:
                    results[i] = _add_check_result(i, result, steps, results)
            has_localized_faults = not result.violation
            if has_localized_faults:
                results |= connection.locate_faults(results)
        clock.elapsed_seconds += RESTART_PENALTY_SECONDS
    if not has_localized_faults and _list_searches(steps, results):
        # The last step was fatal. This restart only improves diagnoses, so its failure is ignored.
        with suppress(NotebookLimitError), launch_process() as process:
            connection = _ProcessConnection(process, steps, select_steps(), limits, False, clock)
            if not any(result.violation for _, result in connection.iter_results()):
                results |= connection.locate_faults(results)
    return [results[i] for i in range(len(steps))]


def _add_check_result(
    step_index: int, result: StepResult, steps: Sequence[Step], results: Mapping[int, StepResult]
) -> StepResult:
    suite = steps[step_index].suite
    if not (suite and result.invocation and steps[step_index].needs_diagnosis):
        return result
    latest_results = {
        step.suite.name: results[j].check_result
        for j, step in enumerate(steps[:step_index])
        if step.suite
    }
    failing_names = [
        name
        for name, check_result in latest_results.items()
        if not check_result or check_result.status not in ("passed", CHECK_ERROR)
    ]
    return replace(
        result, check_result=evaluate_invocation(suite, result.invocation, failing_names)
    )


def _list_searches(steps: Sequence[Step], results: Mapping[int, StepResult]) -> list[SearchRequest]:
    exercise_names = [step.suite.name for step in steps if step.suite]
    searches = []
    for i, step in enumerate(steps):
        if step.needs_diagnosis and step.suite:
            check_result = results[i].check_result
            request = check_result.localization_request if check_result else None
            violation = results[i].violation
            if violation and violation.limit_type in ("time", "infinite_loop", "memory"):
                request = LocalizationRequest([], [])
            if request:
                request = replace(request, peer_sources=list(step.peer_sources))
                suite = replace(step.suite, mistakes=()) if request.is_cause_known else step.suite
                names = [*exercise_names, *step.other_exercises]
                searches.append(SearchRequest(i, suite, request, names))
    return searches


def _make_request(
    step: Step, call_server: RemoteCallServer | None, snapshot_index: int | None
) -> StepRequest:
    if not step.suite:
        return StepRequest(step.source, returns_value=step.returns_value)
    cases = (
        call_server.build_case_arguments()
        if call_server
        else [case.args for case in step.suite.cases]
    )
    return StepRequest(
        step.source,
        call_expression=step.suite.call,
        cases=cases,
        snapshot_index=snapshot_index,
        type_name=step.suite.type_name,
        type_settings=step.suite.type_settings,
        exercise_name=step.suite.name,
    )


class _ProcessConnection:
    """A connection to one student process, which runs the subset `program` of `steps`."""

    def __init__(
        self,
        process: StudentProcess,
        steps: Sequence[Step],
        program: dict[int, Step],
        limits: Limits,
        keep_outputs: bool,
        clock: _Clock,
    ) -> None:
        self.process, self.steps, self.program = process, steps, program
        self.limits, self.clock = limits, clock
        self.call_servers = {
            i: RemoteCallServer(step.suite) if step.suite and step.is_metered else None
            for i, step in program.items()
        }
        self.activity = _StepActivity()
        reply_queue: SimpleQueue[bytes | NotebookLimitError] = SimpleQueue()
        server_by_reply = [
            None,
            *self.call_servers.values(),
            *(None for step in steps if step.needs_diagnosis),
        ]
        thread_args = (_read_replies, process, reply_queue, server_by_reply, self.activity, limits)
        threading.Thread(target=copy_context().run, args=thread_args, daemon=True).start()
        # The whole program is sent before student code runs, so that code cannot block the write.
        max_output_bytes = limits.output_kb * 1024 if keep_outputs else 0
        request = ProgramRequest(
            list(self._iter_requests()), max_output_bytes, process.lab_directory
        )
        self._send_line(protocol.encode_program(request))
        self.monitor = ResourceMonitor(process.pid, process.scratch_directory, limits)
        self.replies = _poll_queue(reply_queue)

    def iter_results(self) -> Iterator[tuple[int, StepResult]]:
        """Yield each step's index and result, up to and including the first fatal step."""
        limits = self.limits
        if self._wait_for_reply(STARTUP_TIMEOUT_SECONDS) != protocol.READY_REPLY:
            raise RuntimeError(f"the student process {self.process.pid} did not start")
        for i, step in self.program.items():
            if self.clock.elapsed_seconds > limits.total_seconds:
                raise NotebookLimitError(
                    f"ran for more than {limits.total_seconds:g} seconds in all"
                )
            reply = self._wait_for_reply(
                limits.check_seconds if step.suite else limits.cell_seconds
            )
            if isinstance(reply, NotebookLimitError):
                raise reply
            if isinstance(reply, LimitViolation):
                # Public cases only: otherwise a function name could leak a hidden input.
                if step.needs_diagnosis and (sample_counts := self.activity.sample_counts.copy()):
                    reply = replace(reply, function_name=sample_counts.most_common(1)[0][0])
                result = StepResult(violation=reply)
            else:
                case_count = len(step.suite.cases) if step.suite else None
                result = protocol.decode_result(reply, case_count)
            if result.failure and result.failure.error == "MemoryError":
                # Restart, since memory that the process retains would make later cells fail.
                result = StepResult(violation=LimitViolation.from_memory_limit(limits.memory_mb))
            if result.invocation and (call_server := self.call_servers[i]):
                result = replace(
                    result, invocation=call_server.apply_call_counts(result.invocation)
                )
            yield i, result
            if result.violation:
                return

    def locate_faults(self, results: Mapping[int, StepResult]) -> dict[int, StepResult]:
        """Return the results of failing checks, with their fault locations added."""
        updated_results = {}
        if searches := _list_searches(self.steps, results):
            # Send from a thread, since student code may have stopped the process from reading.
            line = protocol.encode_searches(searches)
            threading.Thread(target=self._send_line, args=[line], daemon=True).start()
        for search in searches:
            reply = self._wait_for_reply(SEARCH_TIMEOUT_SECONDS)
            if not isinstance(reply, bytes) or not reply:
                break
            index, locations = search.snapshot_index, protocol.decode_fault_locations(reply)
            updated_results[index] = replace(results[index], fault_locations=locations)
        return updated_results

    def _iter_requests(self) -> Iterator[StepRequest]:
        for i, step in enumerate(self.steps):
            if i in self.program:
                yield _make_request(
                    self.program[i], self.call_servers[i], i if step.needs_diagnosis else None
                )
            elif step.needs_diagnosis:
                yield StepRequest(step.source, snapshot_index=i, snapshot_only=True)

    def _send_line(self, line: bytes) -> None:
        with suppress(OSError, ValueError):
            self.process.requests.write(line)
            self.process.requests.flush()

    def _wait_for_reply(
        self, timeout_seconds: float
    ) -> bytes | LimitViolation | NotebookLimitError:
        monitor, activity = self.monitor, self.activity
        start_seconds = monitor.elapsed_seconds
        while (line := next(self.replies)) is None:
            previous_seconds = monitor.elapsed_seconds
            violation = monitor.poll_usage(activity.is_handling_call or activity.has_handled_call)
            activity.has_handled_call = False
            self.clock.elapsed_seconds += monitor.elapsed_seconds - previous_seconds
            if violation or monitor.elapsed_seconds - start_seconds > timeout_seconds:
                return violation or LimitViolation.from_timeout(timeout_seconds)
        return line


def _poll_queue(
    reply_queue: SimpleQueue[bytes | NotebookLimitError],
) -> Iterator[bytes | NotebookLimitError | None]:
    """Yield each reply as it arrives, and None every POLL_SECONDS."""
    while True:
        deadline = time.monotonic() + POLL_SECONDS
        with suppress(Empty):
            while (remaining_seconds := deadline - time.monotonic()) > 0:
                yield reply_queue.get(timeout=remaining_seconds)
        yield None


def _read_replies(
    process: StudentProcess,
    reply_queue: SimpleQueue[bytes | NotebookLimitError],
    call_servers: list[RemoteCallServer | None],
    activity: _StepActivity,
    limits: Limits,
) -> None:
    """Queue one reply per item of `call_servers`. For speed, handle remote calls in this thread."""
    remaining_bytes = limits.notebook_mb * MB
    overflow_error = NotebookLimitError(f"produced more than {limits.notebook_mb} MB of output")
    with process.replies as replies, suppress(OSError, ValueError):
        for call_server in call_servers:
            activity.sample_counts = Counter()
            while line := replies.readline(MAX_REPLY_BYTES):
                if call_server and line.startswith(CALL_PREFIX):
                    activity.is_handling_call = True
                    process.requests.write(call_server.handle_call(line))
                    process.requests.flush()
                    activity.is_handling_call, activity.has_handled_call = False, True
                    continue
                remaining_bytes -= len(line)
                if remaining_bytes <= 0 or (function_name := protocol.decode_sample(line)) is None:
                    break
                activity.sample_counts[function_name] += 1
            reply_queue.put(line if remaining_bytes > 0 else overflow_error)
    reply_queue.put(b"")
