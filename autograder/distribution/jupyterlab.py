"""`gdlabs start`: run JupyterLab on a kit, configured as for a student."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from autograder.course.manifest import STATE_DIRECTORY
from autograder.distribution.student_package import START_PAGE
from autograder.utils.files import write_files_atomically

# These are installed with gdlabs. Outside a course, their menu items only raise errors.
_SERVER_EXTENSIONS = (
    "autograder.manual_grading.extension",
    "jupyterlab_jupytext",
    "nbgrader.server_extensions.assignment_list",
    "nbgrader.server_extensions.course_list",
    "nbgrader.server_extensions.formgrader",
    "nbgrader.server_extensions.validate_assignment",
)
_LAB_EXTENSIONS = (
    "@jupyter/nbgrader",
    "@jupyterlab/apputils-extension:announcements",
    "@jupyterlite/pyodide-kernel-extension",
    "jupyterlab-jupytext",
)
_SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {"defaultViewers": {"markdown": "Markdown Preview"}}
}


def open_kit(kit: Path, options: Sequence[str] = ()) -> int:
    """Run JupyterLab on `kit` with the extra `options`, and return its exit status."""
    command, environment = _configure_jupyterlab(kit, options)
    # JupyterLab's terminals inherit `cwd`, from which pytest collects tests.
    with subprocess.Popen(command, env=environment, cwd=kit / "labs") as server:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab handles Ctrl+C.
        signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    return server.returncode


def _configure_jupyterlab(kit: Path, options: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Write JupyterLab's settings into `kit`, and return its command and environment."""
    kit = kit.resolve()
    config_directory, bin_directory = (
        kit / STATE_DIRECTORY / "jupyter",
        str(Path(sys.executable).parent),
    )
    server_config: dict[str, object] = {
        "root_dir": str(kit / "labs"),
        "jpserver_extensions": dict.fromkeys(_SERVER_EXTENSIONS, False),
    }
    if os.name == "posix" and (bash := shutil.which("bash")):
        # Shell start-up files often prepend another Python, with another pytest, to PATH.
        server_config["terminado_settings"] = {
            "shell_command": [bash, "--rcfile", f"{config_directory}/bashrc"]
        }
    files = {
        "bashrc": f'[ -f ~/.bashrc ] && . ~/.bashrc\nPATH={shlex.quote(bin_directory)}:"$PATH"\n',
        "jupyter_server_config.json": json.dumps({"ServerApp": server_config}),
        "labconfig/default_setting_overrides.json": json.dumps(_SETTINGS),
        "labconfig/page_config.json": json.dumps(
            {"disabledExtensions": dict.fromkeys(_LAB_EXTENSIONS, True)}
        ),
    }
    write_files_atomically({config_directory / name: text.encode() for name, text in files.items()})
    path_prefixes = {
        "PATH": bin_directory,
        "PYTHONPATH": str(kit),
        "JUPYTER_CONFIG_PATH": str(config_directory),
    }
    environment = dict(os.environ)
    for name, directory in path_prefixes.items():
        environment[name] = os.pathsep.join(filter(None, [directory, os.environ.get(name)]))
    environment["JUPYTERLAB_WORKSPACES_DIR"] = str(config_directory / "workspaces")
    url_option = f"--LabApp.default_url=/lab/tree/{START_PAGE}"
    return [sys.executable, "-m", "jupyterlab", "--allow-root", url_option, *options], environment
