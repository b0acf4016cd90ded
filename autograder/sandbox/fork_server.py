"""Import libraries once, then fork a confined child process for each run.

The server is a fresh interpreter that receives only the policy, so a child inherits no reference
solution, expected value, secret or other submission. Each child receives its cells through its own
socket.
"""

import gc
import os
import pickle
import resource
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from autograder.sandbox.policy import SandboxPolicy
from autograder.sandbox.privileges import compute_sandbox_uid, drop_privileges
from gdutils.execution.protocol import StepRequest
from gdutils.execution.shell import (
    HeadlessShell,
    redirect_stdio_to_null,
    serve_requests,
    start_shell,
)
from gdutils.notebook.limits import MB, Limits

_DEFAULT_PRELOAD_MODULES = (
    "matplotlib.pyplot",
    "gdutils.interactive.checks",
    "gdutils.interactive.needs",
    "gdutils.diagnostics.fault_localization.localizer",
)
# A library's first call loads and caches much more than its import does. A preloaded gdutils
# module may define `warm_up()` to make its own first call. Warm-up code contains no solutions.
_CHECK_WARM_UP_SOURCE = """
from gdutils.checking.invocation import invoke_answer
invoke_answer(lambda a: a.sum() * a, "", [{"a": {"$array": [1], "dtype": "f8"}}] * 20)
"""
_FIGURE_WARM_UP_SOURCE = """
import matplotlib.pyplot as plt
ax = plt.subplot(121, yscale="log", title="a", xlabel="b")
ax.plot([1, 2], [1, 1e4], "o-", label="c")
ax.legend()
ax.clabel(ax.contour([[1, 2], [3, 4]]))
plt.subplot(122, projection="3d").scatter([1], [1], [1])
"""


def main() -> None:
    """Serve fork requests until the control socket closes, then delete both directories."""
    control_socket = socket.socket(fileno=int(sys.argv[1]))
    scratch_directory, lab_directory = Path(sys.argv[2]), Path(sys.argv[3])
    policy = pickle.loads(bytes.fromhex(sys.argv[4]))
    del sys.argv[1:]
    try:
        gc.disable()
        shell = _warm_up_shell(policy)
        confine_process = _prepare_confinement(policy, scratch_directory, lab_directory)
        _heap_padding = _fill_heap_gaps()
        gc.freeze()  # Otherwise garbage collection in a child copies every page that it visits.
        gc.enable()
        with suppress(ConnectionError):
            while channel_fds := socket.recv_fds(control_socket, 1, 1)[1]:
                _serve_run(
                    control_socket,
                    channel_fds[0],
                    lambda: _enter_sandbox(scratch_directory, confine_process),
                    shell,
                )
    finally:
        for directory in (scratch_directory, lab_directory):
            shutil.rmtree(directory, ignore_errors=True)
    os._exit(0)


def _warm_up_shell(policy: SandboxPolicy) -> HeadlessShell:
    shell = start_shell()
    for name in (*_DEFAULT_PRELOAD_MODULES, *policy.preload_modules):
        with suppress(Exception):  # The notebook's own import reports the error.
            module = import_module(name)
            if name.startswith("gdutils.") and hasattr(module, "warm_up"):
                module.warm_up()
    sources = (
        [_CHECK_WARM_UP_SOURCE, _FIGURE_WARM_UP_SOURCE]
        if policy.uses_matplotlib
        else [_CHECK_WARM_UP_SOURCE]
    )
    for source in [*sources, *["def f(x):\n    return x"] * 10]:
        shell.run_step(StepRequest(source), 1000)
    shell.reset()
    for name in ("last_type", "last_value", "last_traceback", "last_exc"):
        vars(sys).pop(name, None)
    return shell


def _fill_heap_gaps() -> list[object]:
    """Allocate small objects of every size, to fill the heap gaps that imports left.

    Otherwise a child's new objects are scattered over those gaps, and each one causes a copy-on-
    write page fault.
    """
    return [bytes(size) for size in range(2, 480, 16) for _ in range(600)]


def _prepare_confinement(
    policy: SandboxPolicy, scratch_directory: Path, lab_directory: Path
) -> Callable[[], None]:
    steps: list[Callable[[], None]] = [lambda: _set_resource_limits(policy.limits)]
    if policy.confinement != "none":
        from autograder.sandbox.syscalls import compile_syscall_filter, set_child_subreaper

        set_child_subreaper()
        if policy.confinement == "user":
            steps += [
                partial(drop_privileges, compute_sandbox_uid(os.getpid())),
                compile_syscall_filter(True),
            ]
        else:
            from autograder.sandbox.filesystem import build_ruleset

            rules = build_ruleset(policy, scratch_directory, lab_directory)
            steps += [rules.restrict, rules.close, compile_syscall_filter(bool(rules.scoped))]

    def confine_process() -> None:
        for step in steps:
            step()

    return confine_process


def _set_resource_limits(limits: Limits) -> None:
    with suppress(OSError):  # Make this process the OOM killer's first choice.
        Path("/proc/self/oom_score_adj").write_bytes(b"1000")
    for resource_id, limit in (
        (resource.RLIMIT_DATA, limits.memory_mb * MB),
        (resource.RLIMIT_FSIZE, limits.files_mb * MB),
        (resource.RLIMIT_NOFILE, 256),
        (resource.RLIMIT_CORE, 0),
        # ResourceMonitor enforces timeouts. This is for a child whose grader and server both died.
        (resource.RLIMIT_CPU, int(2 * (limits.total_seconds + limits.cell_seconds))),
    ):
        hard_limit = resource.getrlimit(resource_id)[1]
        limit = limit if hard_limit == resource.RLIM_INFINITY else min(limit, hard_limit)
        resource.setrlimit(resource_id, (limit, limit))


def _enter_sandbox(scratch_directory: Path, confine_process: Callable[[], None]) -> None:
    os.chdir(scratch_directory / "work")
    confine_process()
    redirect_stdio_to_null()


def _serve_run(
    control_socket: socket.socket,
    channel_fd: int,
    enter_sandbox: Callable[[], None],
    shell: HeadlessShell,
) -> None:
    pid = os.fork()
    if not pid:
        try:
            os.setpgid(0, 0)
            control_socket.close()
            enter_sandbox()
            serve_requests(
                shell, os.fdopen(channel_fd, "rb", closefd=False), os.fdopen(channel_fd, "wb")
            )
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(0)
    os.close(channel_fd)
    try:
        with suppress(OSError):  # The child also calls setpgid, which avoids a race.
            os.setpgid(pid, pid)
        control_socket.send(str(pid).encode())
        control_socket.recv(1)  # Blocks until the run ends or the grader exits.
    finally:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-pid, 0)
    control_socket.send(b"ended")
