"""Spawn a student process without `fork`, which works on every platform."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

ENVIRONMENT_OVERRIDES = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PIP_NO_INDEX": "1",
    "PIP_DRY_RUN": "1",
}


@dataclass(frozen=True)
class StudentProcess:
    """Hold the PID, message streams and directories of a process that runs student code."""

    pid: int
    requests: IO[bytes]
    replies: IO[bytes]  # The reader closes it.
    scratch_directory: Path | None
    lab_directory: Path | None = None  # Holds the lab's cases and modules, if gdutils does not.


def build_python_command(module: str, import_root: Path) -> list[str]:
    """Return a command that runs `module.main()` from `import_root`, whatever the cwd holds."""
    package = module.partition(".")[0]
    code = (
        f"import sys; sys.path.insert(0, sys.argv.pop(1)); import gdutils, {package}; "
        f"del sys.path[0]; import gc; gc.disable(); from {module} import main; "
        "gc.freeze(); gc.enable(); main()"  # Garbage collection only slows the imports.
    )
    return [sys.executable, "-P", "-c", code, str(import_root)]


@contextmanager
def spawn_process(
    work_directory: Path,
    environment: Mapping[str, str],
    scratch_directory: Path | None = None,
    lab_directory: Path | None = None,
) -> Iterator[StudentProcess]:
    """Start a headless shell in `work_directory`, and kill its process group on exit."""
    child = subprocess.Popen(
        build_python_command("gdutils.execution.shell", Path(__file__).parents[2]),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=work_directory,
        env={**environment, **ENVIRONMENT_OVERRIDES},
        start_new_session=True,
    )
    assert child.stdin and child.stdout
    try:
        yield StudentProcess(child.pid, child.stdin, child.stdout, scratch_directory, lab_directory)
    finally:
        with suppress(OSError):
            if os.name == "posix":
                os.killpg(child.pid, signal.SIGKILL)
            child.kill()
            child.stdin.close()
        child.wait()
