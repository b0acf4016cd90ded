"""The student process, which runs cells in IPython and sends each result as a line of JSON."""

import io
import os
import re
import site
import subprocess
import sys
import threading
import time
import traceback
from base64 import b64encode
from contextlib import nullcontext, suppress
from typing import IO, Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from gdutils.checking.exercise_types import create_exercise_type, get_exercise_type
from gdutils.checking.infinite_loop import monitor_loops
from gdutils.checking.invocation import capture_error, invoke_answer
from gdutils.checking.loader import use_lab_directory
from gdutils.checking.randomness import seed_generators
from gdutils.checking.serialization import serialize_value
from gdutils.diagnostics.fault_localization.localizer import locate_fault
from gdutils.execution import protocol, remote_calls
from gdutils.execution.protocol import StepRequest, StepResult
from gdutils.notebook.limits import TRUNCATION_NOTICE

MAX_DISPLAY_BYTES = 4 * 2**20
_INSTALL_COMMAND_PATTERN = re.compile(r"\b(pip[\d.]*|conda|mamba|apt|apt-get)\b.*\b(un)?install\b")


class _OutputBuffer:
    """One cell's outputs in notebook format, truncated to a size limit."""

    def __init__(self, max_text_bytes: int) -> None:
        self.items: list[dict[str, Any]] = []
        self.remaining_text_bytes, self.remaining_display_bytes = max_text_bytes, MAX_DISPLAY_BYTES

    def add_text(self, stream_name: str, text: str) -> None:
        if self.remaining_text_bytes < 0:
            return
        data = text[: self.remaining_text_bytes + 1].encode(errors="replace")
        text = data[: self.remaining_text_bytes].decode(errors="ignore")
        if len(data) > self.remaining_text_bytes:
            text += TRUNCATION_NOTICE
        self.remaining_text_bytes -= len(data)
        if self.items and self.items[-1].get("name") == stream_name:
            self.items[-1]["text"] += text
        else:
            self.items.append({"output_type": "stream", "name": stream_name, "text": text})

    def add_display_data(self, bundle: dict[str, Any]) -> None:
        data = {
            mime_type: b64encode(value).decode() if isinstance(value, bytes) else value
            for mime_type, value in bundle.items()
            if isinstance(value, str | bytes)
        }
        size = sum(map(len, data.values())) + 100
        if size <= self.remaining_display_bytes:
            self.remaining_display_bytes -= size
            self.items.append({"output_type": "display_data", "data": data})
        else:
            self.add_text("stdout", str(data.get("text/plain", "")) + TRUNCATION_NOTICE)


class _OutputStream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "HeadlessShell", name: str) -> None:
        self.shell, self.name = shell, name

    def write(self, text: str) -> int:
        self.shell.outputs.add_text(self.name, text)
        return len(text)

    def close(self) -> None:
        """Do nothing, so that one cell cannot close the stream for later cells."""


class _BufferedPublisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        HeadlessShell.instance().outputs.add_display_data(data)

    def clear_output(self, wait: bool = False) -> None:
        HeadlessShell.instance().outputs.items.clear()


class _BufferedDisplayHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        HeadlessShell.instance().outputs.add_display_data(format_dict)


class HeadlessShell(InteractiveShell):
    """Run IPython without a front end, and buffer its outputs."""

    is_unattended = True  # Read by `gdutils.interactive.session.is_unattended`.
    outputs = _OutputBuffer(0)
    error: BaseException | None = None

    def init_instance_attrs(self) -> None:
        """Also start the list of the cells and checks that have run."""
        super().init_instance_attrs()
        self.executed_sources: list[str] = []

    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing, since there is no GUI event loop."""

    def enable_matplotlib(self, gui: Any = None) -> Any:
        """Enable the inline backend, whatever `gui` is."""
        return super().enable_matplotlib("inline")

    def ask_exit(self) -> None:
        """Raise SystemExit, which ends only the current cell."""
        raise SystemExit

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """Store the error for `run_step`, and skip IPython's slow traceback rendering."""
        error = exc_tuple[1] if isinstance(exc_tuple, tuple) else sys.exception()
        if error is not None:
            self.error = sys.last_value = error  # A test may read the last error, as in Jupyter.
            sys.last_type, sys.last_traceback = type(error), error.__traceback__

    showsyntaxerror = showindentationerror = showtraceback  # type: ignore[assignment]

    def system(self, command: str) -> None:
        """Run the shell `command` and capture its output, unless it installs packages."""
        if _INSTALL_COMMAND_PATTERN.search(command):
            print("Nothing is installed while a notebook is being checked.")
            return
        with subprocess.Popen(
            self.var_expand(command, depth=1),
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            while process.stdout and (text := process.stdout.read(4096)):
                sys.stdout.write(text)
        self.user_ns["_exit_code"] = process.returncode

    def run_step(self, step: StepRequest, max_output_bytes: int) -> StepResult:
        """Run `step`, and keep at most `max_output_bytes` of its text output."""
        self.outputs, self.error = _OutputBuffer(max_output_bytes), None
        for name in ("stdout", "stderr"):  # A notebook's own redirection persists, as in Jupyter.
            stream = getattr(sys, name)
            if stream is getattr(sys, f"__{name}__") or getattr(stream, "closed", stream is None):
                setattr(sys, name, _OutputStream(self, name))
        # Formatting is slow, so skip it unless outputs are kept or a test uses the result.
        formatter: Any = self.display_formatter
        vars(formatter).pop("format", None)
        if not (max_output_bytes or step.returns_value):
            formatter.format = lambda *_, **__: ({}, {})
        if step.cases is not None:
            return self._run_check(step, step.cases)
        self.executed_sources.append(step.source)
        result = self.run_cell(step.source, store_history=True)
        # Magics such as %%capture and %run display an error without propagating it.
        error = result.error_before_exec or result.error_in_exec or self.error
        if error is None:
            return StepResult(
                self.outputs.items, serialize_value(result.result) if step.returns_value else None
            )
        call_result = capture_error(error)
        traceback.clear_frames(error.__traceback__)
        return StepResult(self.outputs.items, failure=call_result)

    def _run_check(self, step: StepRequest, cases: list[dict[str, Any]]) -> StepResult:
        exercise_type = create_exercise_type(step.type_name, step.type_settings)
        self.executed_sources.append(f"check({step.exercise_name!r}, {step.source})")
        try:
            value = eval(step.source, self.user_ns)
        except Exception as lookup_error:
            return StepResult(failure=capture_error(lookup_error))
        answer = exercise_type.load_answer(value, self.user_ns, self.executed_sources)
        return StepResult(
            invocation=invoke_answer(
                answer, step.call_expression, cases, exercise_type=exercise_type
            )
        )


def start_shell() -> HeadlessShell:
    """Return the singleton shell, with its history database disabled."""
    config = Config({"HistoryManager": {"enabled": False}})
    return HeadlessShell.instance(
        config=config, displayhook_class=_BufferedDisplayHook, display_pub_class=_BufferedPublisher
    )


def serve_requests(shell: HeadlessShell, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Run one program from `requests`, then any searches, and write the results to `replies`."""

    def send_line(line: bytes) -> None:
        if os.getpid() != pid:  # Student code has forked, and only the original process may reply.
            os._exit(0)
        replies.write(line)
        replies.flush()

    def exit_on_infinite_loop() -> None:
        send_line(protocol.INFINITE_LOOP_REPLY)
        os._exit(0)

    def send_sample(function_name: str) -> None:
        send_line(protocol.encode_sample(function_name))

    pid = os.getpid()
    program = protocol.decode_program(requests.readline())
    remote_calls.set_channel(requests, replies)
    # As in Jupyter, the notebook's directory follows the standard library in `sys.path`.
    site_indices = [i for i, path in enumerate(sys.path) if path in site.getsitepackages()]
    sys.path.insert(min(site_indices, default=len(sys.path)), "")
    send_line(protocol.READY_REPLY)
    with use_lab_directory(program.lab_directory) if program.lab_directory else nullcontext():
        snapshots = {}
        with monitor_loops(exit_on_infinite_loop, send_sample), seed_generators() as reseed:
            reseed()  # Only once, so that a seed set in one cell persists in the next.
            for step in program.steps:
                if step.snapshot_index is not None:
                    snapshots[step.snapshot_index] = (
                        step.source,
                        dict(shell.user_ns),
                        list(shell.executed_sources),
                    )
                if not step.snapshot_only:
                    result = shell.run_step(step, program.max_output_bytes)
                    send_line(protocol.encode_result(result))
        # All results have been sent, so fault localization cannot affect them.
        for search in protocol.decode_searches(requests.readline()) if snapshots else []:
            source, variables, cells = snapshots[search.snapshot_index]
            shell.user_ns.update(variables)
            value = None
            with suppress(Exception):
                value = eval(source, shell.user_ns)
            exercise_type = get_exercise_type(search.suite)
            locations = locate_fault(
                exercise_type.load_editable_answer(value, shell.user_ns, cells),
                search.suite,
                search.localization_request,
                search.exercise_names,
                is_batch=True,
            )
            send_line(protocol.encode_fault_locations(locations))


def main() -> None:
    """Serve one program on private duplicates of standard input and output."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    parent_pid, shell = os.getppid(), start_shell()
    redirect_stdio_to_null()

    def exit_with_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(0.5)
        os._exit(0)

    if os.name == "posix":  # On Windows, getppid() does not change when the parent exits.
        threading.Thread(target=exit_with_parent, daemon=True).start()
    serve_requests(shell, requests, replies)
    os._exit(0)


def redirect_stdio_to_null() -> None:
    """Redirect standard input, output and error to the null device."""
    null_fd = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null_fd, descriptor)
    os.close(null_fd)
