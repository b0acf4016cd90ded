"""Start real servers on loopback for the duration of a `with` block."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress

from benchmarks.bench import find_free_port, is_listening
from support.courses import build_environment


def wait_until(condition, timeout_seconds=90):
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, (
            f"the condition was not met within {timeout_seconds} seconds"
        )
        time.sleep(0.02)
    return result


@contextmanager
def run_server(directory, *arguments, **env):
    process = subprocess.Popen(
        list(map(str, arguments)),
        cwd=directory,
        env=build_environment(**env),
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def serve_jupyterlab(directory):
    """Yield the URL of a JupyterLab, with formgrader, that serves `directory`."""
    port = find_free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        private_directories = {
            f"JUPYTER{name}_DIR": home
            for name in ("_CONFIG", "_DATA", "_RUNTIME", "LAB_SETTINGS", "LAB_WORKSPACES")
        }
        options = [
            *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
            "--IdentityProvider.token=",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        with run_server(directory, "jupyter-lab", *options, **private_directories):
            wait_until(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}"
