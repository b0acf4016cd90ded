"""Install gdlabs as users get it: from a wheel, or from a released commit."""

import site
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.courses import run_command
from support.documentation import CHECKOUT

FORMAT_1_COMMIT, FORMAT_2_COMMIT = "afc6899", "bb07364"
ISOLATED_ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "PYTHONPATH": "",
}  # No environment is active, nor the checkout.


def run_isolated(directory, *arguments, **options):
    return run_command(directory, *arguments, **ISOLATED_ENVIRONMENT | options)


def install_with_shared_libraries(directory, wheel):
    """Install `wheel` in a new environment that shares our libraries. Return its bin directory."""
    venv.create(directory, symlinks=True)
    python = directory / "bin" / "python"
    run_command(
        directory, sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel
    )
    packages = next(directory.glob("lib/*/site-packages"))
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])
    (directory / "share").symlink_to(f"{sys.prefix}/share")
    return directory / "bin"


@dataclass
class ReleasedVersion:
    """The code of one released commit, unpacked from the repository's history."""

    source_directory: Path

    @classmethod
    def unpack(cls, commit, source_directory):
        archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True)
        if archive.returncode:
            pytest.skip(f"this copy of the repository lacks commit {commit}")
        subprocess.run(["tar", "x", "-C", source_directory], input=archive.stdout, check=True)
        return cls(source_directory)

    def run_python(self, directory, script, *arguments):
        python_path = str(self.source_directory)
        return run_command(
            directory, sys.executable, "-c", script, *arguments, PYTHONPATH=python_path
        )

    def run_gdlabs(self, directory, *arguments):
        return self.run_python(directory, "from autograder.cli import main; main()", *arguments)


def unpack_format_1_gdlabs(source_directory):
    """Unpack the release of format 1, and return a function that runs its `gdlabs` command."""
    return ReleasedVersion.unpack(FORMAT_1_COMMIT, source_directory).run_gdlabs
