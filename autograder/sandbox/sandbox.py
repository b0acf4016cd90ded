"""The grader's interface to a sandbox, which runs one student process at a time."""

import os
import pickle
import shutil
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from autograder.sandbox.policy import SandboxPolicy, get_confinement_error
from autograder.sandbox.privileges import compute_sandbox_uid
from autograder.utils.paths import PACKAGE_DIRECTORY
from gdutils.execution.process import (
    ENVIRONMENT_OVERRIDES,
    StudentProcess,
    build_python_command,
    spawn_process,
)

USES_FORK = sys.platform == "linux"  # Elsewhere fork is missing, or unsafe with system libraries.
_INHERITED_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_CORETYPE")
_idle_sandboxes: list["Sandbox"] = []


@dataclass(frozen=True)
class DirectoryContents:
    """Hold the files and symlinks of a directory, keyed by relative path."""

    files: Mapping[str, bytes]
    executable_paths: tuple[str, ...] = ()
    symlinks: Mapping[str, str] = field(default_factory=dict)

    def write_to(self, directory: Path) -> None:
        """Create the files and symlinks in `directory`."""
        for name, content in self.files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(content)
        for name in self.executable_paths:
            (directory / name).chmod(0o755)
        for name, target in self.symlinks.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).symlink_to(target)


class Sandbox:
    """Own a scratch directory, a read-only lab directory and, on Linux, a fork server."""

    def __init__(self, policy: SandboxPolicy, lab_contents: DirectoryContents) -> None:
        self.policy, self.lab_contents = policy, lab_contents
        if policy.confinement == "kernel" and (reason := get_confinement_error()):
            raise RuntimeError(f"a worker's machine cannot confine students' code, as {reason}")
        self.has_dedicated_uid = policy.confinement == "user"
        self.lab_directory = Path(tempfile.mkdtemp(prefix="gdlabs-lab-")).resolve()
        lab_contents.write_to(self.lab_directory)
        self.cases_root = (
            self.lab_directory if (self.lab_directory / "gdutils" / "cases").is_dir() else None
        )
        if self.has_dedicated_uid:
            for path in (self.lab_directory, *self.lab_directory.rglob("*")):
                if not path.is_symlink():
                    path.chmod(0o755)
        self.scratch_directory = Path(tempfile.mkdtemp(prefix="gdlabs-")).resolve()
        self.fork_server: subprocess.Popen[bytes] | None = None
        if USES_FORK:
            self.control_socket, server_socket = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with server_socket:
                self.fork_server = subprocess.Popen(
                    build_python_command("autograder.sandbox.fork_server", PACKAGE_DIRECTORY.parent)
                    + [
                        str(server_socket.fileno()),
                        str(self.scratch_directory),
                        str(self.lab_directory),
                    ]
                    + [pickle.dumps(policy).hex()],
                    pass_fds=[server_socket.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    cwd=self.scratch_directory,
                    env=self._build_environment() | ENVIRONMENT_OVERRIDES,
                    start_new_session=True,  # It must outlive a killed grader in order to clean up.
                )

    def _build_environment(self) -> dict[str, str]:
        """Return an environment that inherits only what Python needs in order to start."""
        home = str(self.scratch_directory)
        return {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ} | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
            "PYTHONUSERBASE": site.getuserbase(),
            # Otherwise Matplotlib rebuilds its font cache at every start.
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "USER": "student",
            "LANG": "C.UTF-8",
            "NBGRADER_EXECUTION": "autograde",
        }

    @contextmanager
    def launch_process(
        self, contents: DirectoryContents, on_exit: Callable[[Path], None] | None = None
    ) -> Iterator[StudentProcess]:
        """Start a process in a fresh working directory that holds only `contents`.

        `on_exit` is called with that directory after the process has ended.
        """
        work_directory = self.scratch_directory / "work"
        work_directory.mkdir()
        contents.write_to(work_directory)
        if self.fork_server and self.has_dedicated_uid:
            uid = compute_sandbox_uid(self.fork_server.pid)
            for path in (self.scratch_directory, *self.scratch_directory.rglob("*")):
                os.lchown(path, uid, uid)
        if self.fork_server:
            process_context = self._fork_process()
        else:
            process_context = spawn_process(
                work_directory, self._build_environment(), self.scratch_directory, self.cases_root
            )
        try:
            with process_context as process:
                yield process
            if on_exit:
                on_exit(work_directory)
        finally:
            self._clear_scratch_directory()

    @contextmanager
    def _fork_process(self) -> Iterator[StudentProcess]:
        grader_socket, child_socket = socket.socketpair()
        with grader_socket:
            with child_socket:
                socket.send_fds(self.control_socket, [b"f"], [child_socket.fileno()])
            pid = int(self.control_socket.recv(32))
            requests = grader_socket.makefile("wb")
            try:
                yield StudentProcess(
                    pid,
                    requests,
                    grader_socket.makefile("rb"),
                    self.scratch_directory,
                    self.cases_root,
                )
            finally:
                with suppress(OSError):
                    # Unblocks a write that the child never reads.
                    grader_socket.shutdown(socket.SHUT_RDWR)
                    requests.close()
                self.control_socket.send(b"k")
                # If the fork server died, a failed run may not be the student's fault.
                if self.control_socket.recv(32) != b"ended":
                    raise RuntimeError("the fork server exited during the run")

    def _clear_scratch_directory(self) -> None:
        for path in self.scratch_directory.iterdir():
            try:
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
            except (OSError, RecursionError):  # Deeply nested, or without permissions.
                subprocess.run(["chmod", "-R", "u+rwx", path], check=False)
                subprocess.run(["rm", "-rf", path], check=True)

    def close(self) -> None:
        """Stop the fork server and delete the sandbox's directories."""
        if self.fork_server:
            self.control_socket.close()
            self.fork_server.wait()
        for directory in (self.scratch_directory, self.lab_directory):
            shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def acquire_sandbox(policy: SandboxPolicy, lab_contents: DirectoryContents) -> Iterator[Sandbox]:
    """Yield a sandbox, and keep it for reuse unless the block raises an exception."""
    try:
        sandbox = _idle_sandboxes.pop()
    except IndexError:
        sandbox = Sandbox(policy, lab_contents)
    if (sandbox.policy, sandbox.lab_contents) != (policy, lab_contents):
        sandbox.close()
        sandbox = Sandbox(policy, lab_contents)
    try:
        yield sandbox
    except BaseException:
        sandbox.close()
        raise
    _idle_sandboxes.append(sandbox)


def close_idle_sandboxes() -> None:
    """Close all sandboxes that were kept for reuse."""
    with suppress(IndexError):
        while True:
            _idle_sandboxes.pop().close()
