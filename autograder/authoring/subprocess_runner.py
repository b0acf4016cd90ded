"""Run an author's code in a subprocess, in a temporary copy of the lab's directory.

Its imports and side effects then affect neither the course, nor the next lab, nor the Jupyter
server in which formgrader runs.
"""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from autograder.utils.errors import UserError
from autograder.utils.paths import PACKAGE_DIRECTORY
from gdutils.execution.process import ENVIRONMENT_OVERRIDES, build_python_command

T = TypeVar("T")


def run_in_subprocess(
    function: Callable[..., T],
    *arguments: Any,
    files: Mapping[str, Path] | None = None,
    links: Mapping[str, Path] | None = None,
) -> T:
    """Return `function(*arguments)` from a subprocess, re-raising any UserError.

    `files` are copied and `links` are symlinked into its working directory, each under its key.
    """
    with tempfile.TemporaryDirectory(
        prefix="gdlabs-", ignore_cleanup_errors=True
    ) as temporary_directory:
        working_directory, request_path = (
            Path(temporary_directory, "lab"),
            Path(temporary_directory, "request"),
        )
        working_directory.mkdir()
        for paths, create_file in ((files, shutil.copy), (links, os.symlink)):
            for name, path in (paths or {}).items():
                (working_directory / name).parent.mkdir(parents=True, exist_ok=True)
                create_file(path, working_directory / name)
        request_path.write_bytes(pickle.dumps((function, arguments)))
        process = subprocess.run(
            [*build_python_command(__name__, PACKAGE_DIRECTORY.parent), str(request_path)],
            cwd=working_directory,
            env=os.environ | ENVIRONMENT_OVERRIDES | {"MPLBACKEND": "agg"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        response_path = request_path.with_name("response")
        if not response_path.exists():
            last_lines = process.stderr.decode(errors="replace").strip().splitlines()[-1:]
            message = (
                f"A cell or a spec exited the build subprocess with code {process.returncode}."
            )
            raise UserError(" Last line of stderr: ".join([message, *last_lines]))
        result = pickle.loads(response_path.read_bytes())
    if isinstance(result, UserError):
        raise result
    return result


def main() -> None:
    """Run the pickled call whose path is the last command-line argument, and pickle its result."""
    request_path = Path(sys.argv.pop())
    function, arguments = pickle.loads(request_path.read_bytes())
    sys.dont_write_bytecode = True  # Cached bytecode would hide a second edit within a second.
    sys.path.append(str(Path.cwd()))
    try:
        result = function(*arguments)
    except UserError as error:
        result = UserError(str(error))
    request_path.with_name("response").write_bytes(pickle.dumps(result))
    sys.stderr.flush()
    os._exit(0)  # A cell may have left a thread running.
