"""Install Colab's versions of Python and the libraries, and start a kernel with them."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import pytest
from filelock import FileLock
from jupyter_client import KernelManager

from support.courses import build_environment

PYTHON_VERSION = "3.13"
# From pip-freeze.txt in github.com/googlecolab/backend-info, at commit 003ff57.
REQUIREMENTS = (
    *("ipython==7.34.0", "ipykernel==6.17.1", "ipywidgets==7.7.1", "traitlets==5.7.1"),
    *("jupyter_client==7.4.9", "numpy==2.1.3", "matplotlib==3.10.0", "pillow==11.3.0"),
    *("scipy==1.16.3", "sympy==1.14.0", "autograd==1.9.1", "psutil==5.9.5"),
    "numdifftools",  # Colab lacks it, and a handout installs it there.
)


def install_environment():
    """Return a Python with `REQUIREMENTS`, cached between runs. Skip if it cannot be installed."""
    cache_directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    digest = sha256(repr((PYTHON_VERSION, REQUIREMENTS)).encode()).hexdigest()[:8]
    directory = cache_directory / "gdlabs-tests" / f"colab-{digest}"
    python, marker = directory / "bin" / "python", directory / "installed"
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.with_suffix(".lock")):
        if not marker.exists():
            shutil.rmtree(directory, ignore_errors=True)
            _run_installer(*_get_create_command(directory))
            pip = [sys.executable, "-m", "pip", "--python", python]
            _run_installer(*pip, "install", "--no-compile", *REQUIREMENTS)
            marker.touch()
    return python


def _get_create_command(directory):
    python = shutil.which(f"python{PYTHON_VERSION}")
    # A shim of pyenv is on the PATH even if its version is not selected.
    if python and subprocess.run([python, "--version"], capture_output=True).returncode == 0:
        return [python, "-m", "venv", "--without-pip", directory]
    if micromamba := shutil.which("micromamba"):
        options = ["--yes", "--prefix", directory, "--channel", "conda-forge"]
        return [micromamba, "create", *options, f"python={PYTHON_VERSION}"]
    pytest.skip(f"neither python{PYTHON_VERSION} nor micromamba is on the PATH")


def _run_installer(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        pytest.skip(f"Colab's versions cannot be installed: {result.stderr[-500:]}")


class Kernel:
    """A client that sends requests with Colab's cell IDs, and returns the published messages."""

    def __init__(self, client):
        self._client = client

    def run_cell(self, source, cell_id="added"):
        content = {"code": source, "silent": False, "store_history": True, "allow_stdin": False}
        return self._send_request("execute_request", content, {"colab": {"cell_id": cell_id}})

    def update_widget(self, model_id, **state):
        data = {"method": "update", "state": state, "buffer_paths": []}
        return self._send_request("comm_msg", {"comm_id": model_id, "data": data}, {})

    def _send_request(self, message_type, content, metadata):
        request = self._client.session.msg(message_type, content, metadata=metadata)
        self._client.shell_channel.send(request)
        messages = []
        while True:
            message = self._client.get_iopub_msg(timeout=300)
            if message["parent_header"].get("msg_id") == request["msg_id"]:
                if message["content"].get("execution_state") == "idle":
                    return messages
                messages.append(message)


@contextmanager
def start_kernel(python, directory):
    """Start a kernel of `python` in `directory`, with an empty module as `google.colab`."""
    manager = KernelManager()
    manager.kernel_spec.argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    environment = build_environment(PYTHONPATH="", IPYTHONDIR=str(directory / ".ipython"))
    environment.pop("MPLBACKEND", None)  # The kernel sets its inline backend.
    manager.start_kernel(cwd=directory, env=environment)
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        kernel = Kernel(client)
        kernel.run_cell("import sys; sys.modules['google.colab'] = type(sys)('google.colab')")
        yield kernel
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
