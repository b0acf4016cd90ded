"""Assemble a Pyodide distribution, with its core from npm and some libraries from PyPI."""

import json
import re
import shutil
import sys
import tarfile
from hashlib import sha256
from importlib.metadata import version

import pytest
from jupyterlite_pyodide_kernel.constants import PYODIDE_VERSION

from support.courses import run_command

# matplotlib and Pillow have no wheels for the browser on PyPI.
_BUNDLED_PACKAGES = ("ipython", "jedi", "micropip", "numpy", "sympy")
# What a browser would fetch from PyPI, with its dependencies.
_PYPI_PACKAGES = {"autograd": ["numpy"], "comm": [], "ipywidgets": ["comm", "ipython"]}


def download_core(directory):
    """Download Pyodide's core, and return its directory and its parsed lock file."""
    if not shutil.which("npm"):
        pytest.skip("npm is not on the PATH")
    run_command(directory, "npm", "pack", f"pyodide@{PYODIDE_VERSION}")
    with tarfile.open(next(directory.glob("pyodide-*.tgz"))) as archive:
        archive.extractall(directory, filter="data")
    return directory / "package", json.loads(
        (directory / "package" / "pyodide-lock.json").read_bytes()
    )


def resolve_dependencies(names, packages):
    """Return the lock file entries of `names` and their transitive dependencies."""
    resolved, pending = {}, list(names)
    while pending:
        name = _normalize_name(pending.pop())
        if name not in resolved:
            resolved[name] = packages[name]
            pending += packages[name]["depends"]
    return resolved


def build_distribution(directory):
    """Download the core and the wheels, and return the distribution's directory."""
    root, lock = download_core(directory)
    packages = resolve_dependencies(_BUNDLED_PACKAGES, lock["packages"])
    for name, dependencies in _PYPI_PACKAGES.items():
        overrides = {
            "name": name,
            "version": version(name),
            "imports": [name],
            "depends": dependencies,
        }
        packages[name] = packages["jedi"] | overrides
    run_command(
        directory,
        *(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"),
        f"--platform=pyemscripten_{lock['info']['abi_version']}_wasm32",
        f"--python-version={lock['info']['python']}",
        f"--dest={root}",
        "numpy",  # PyPI lacks Pyodide's own version of it for the browser.
        *(f"{name}=={package['version']}" for name, package in packages.items() if name != "numpy"),
    )
    for wheel in root.glob("*.whl"):
        name, wheel_version, *_ = wheel.name.split("-")
        packages[_normalize_name(name)] |= {
            "version": wheel_version,
            "file_name": wheel.name,
            "sha256": sha256(wheel.read_bytes()).hexdigest(),
        }
    (root / "pyodide-lock.json").write_text(json.dumps(lock | {"packages": packages}))
    return root


def _normalize_name(name):
    return re.sub("[_.]", "-", name.lower())
