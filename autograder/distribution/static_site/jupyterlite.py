"""Build JupyterLite, which consists of static files and runs Python in the student's browser.

A browser stores a student's work by the site's URL and the notebook's path, and prefers it to the
site's copy. Both must therefore stay the same from one publication to the next.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from jupyter_core.paths import jupyter_path

from autograder.course.manifest import STATE_DIRECTORY, Manifest
from autograder.distribution.handout import build_handouts
from autograder.distribution.released_lab import ReleasedLab
from autograder.distribution.static_site.caching import (
    add_reload_script,
    compute_version,
    read_script,
)
from autograder.utils.errors import UserError
from autograder.utils.files import list_files, write_files_atomically
from autograder.worker.job import compute_digest

LITE_DIRECTORY = "lite"
PYODIDE_DIRECTORY = "static/pyodide"  # JupyterLite's default for a self-hosted copy.
INSTALL_HINT = 'Run `pip install ".[site]"` in your clone of gdlabs'
# By default, JupyterLite would include every installed extension, even nbgrader's.
_EXTENSIONS = ("@jupyterlite/pyodide-kernel-extension", "@jupyter-widgets/jupyterlab-manager")
_LIBRARIES = ("jupyterlite-core", "jupyterlite-pyodide-kernel", "jupyterlab-widgets")
_APPS = ("notebooks", "tree", "edit")
_EXTENSION_DIRECTORY = "extension"
_NOTEBOOK_PAGE = "notebooks/index.html"
_PAGE_CONFIG = {"appUrl": "./tree", "faviconUrl": "./icon-120x120.png"}
_DOWNLOAD_BUTTON = {
    "name": "download",
    "label": "Download",
    "caption": "Save the notebook, and download it to keep or to hand in",
    "rank": 11,
    "command": "docmanager:download",  # In JupyterLite, this command saves first.
}
_CONTINUE_BUTTON = {
    "name": "continue-from-file",
    "caption": "Continue from a notebook that you downloaded, here or on another computer",
    "rank": 12,
    "command": "gdlabs:continue-from-file",
}
_SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 10},
    "@jupyterlab/notebook-extension:panel": {"toolbar": [_DOWNLOAD_BUTTON, _CONTINUE_BUTTON]},
}


def is_installed() -> bool:
    """Return whether JupyterLite and its Pyodide kernel are installed."""
    return all(map(find_spec, ("jupyterlite_core", "jupyterlite_pyodide_kernel")))


def get_lite_url(lab: ReleasedLab, handout: str) -> str:
    """Return the URL that opens `handout`. `v` bypasses a cached page that has older scripts."""
    version = compute_version(_get_page_scripts())
    path = quote(_get_notebook_path(lab, handout))
    return f"{LITE_DIRECTORY}/{_NOTEBOOK_PAGE}?path={path}&v={version}"


def _get_page_scripts() -> bytes:
    return read_script("lite_page.js") + read_script("reload.js")


def _get_notebook_path(lab: ReleasedLab, handout: str) -> str:
    """Return a path in the lab's own directory, since two labs may have files of the same name."""
    return f"{lab.name}/{PurePosixPath(handout).name}"


def load_lite_files(
    labs: Sequence[ReleasedLab], pyodide: Path | None, site_directory: Path, manifest: Manifest
) -> dict[str, bytes]:
    """Return the JupyterLite files in `site_directory`, or build them if their inputs changed."""
    sources = _collect_build_inputs(labs, pyodide)
    tool_versions = {name: version(name).encode() for name in _LIBRARIES} | {
        "": _get_page_scripts()
    }
    record = {
        f"{STATE_DIRECTORY}/{LITE_DIRECTORY}": compute_digest(sources | tool_versions).encode()
    }
    with suppress(OSError):
        names = [
            name
            for name in manifest.file_digests
            if name.startswith(f"{LITE_DIRECTORY}/") or name in record
        ]
        existing_files = {name: (site_directory / name).read_bytes() for name in names}
        is_current = record.items() <= existing_files.items()
        if is_current and all(
            manifest.is_unmodified(name, content) for name, content in existing_files.items()
        ):
            return existing_files
    return record | {
        f"{LITE_DIRECTORY}/{name}": content for name, content in _run_build(sources).items()
    }


def _collect_build_inputs(labs: Sequence[ReleasedLab], pyodide: Path | None) -> dict[str, bytes]:
    """Return the build's input files. Without `pyodide`, browsers fetch Pyodide from its CDN."""
    extensions = [
        next(
            (str(path) for path in map(Path, jupyter_path("labextensions", name)) if path.is_dir()),
            None,
        )
        for name in _EXTENSIONS
    ]
    build_config = {
        "apps": _APPS,
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "ignore_sys_prefix": ["federated_extensions"],
        "federated_extensions": [*filter(None, extensions), _EXTENSION_DIRECTORY],
    }
    sources = {
        f"files/{_get_notebook_path(lab, name)}": content
        for lab in labs
        for name, content in build_handouts(lab, for_browser=True).items()
    }
    sources |= _get_extension_files()
    sources["jupyter_lite_config.json"] = json.dumps({"LiteBuildConfig": build_config}).encode()
    sources["jupyter-lite.json"] = json.dumps({"jupyter-config-data": _PAGE_CONFIG}).encode()
    sources["overrides.json"] = json.dumps(_SETTINGS).encode()
    if pyodide:
        for name, path in list_files(pyodide).items():
            sources[f"{PYODIDE_DIRECTORY}/{name}"] = path.read_bytes()
    return sources


def _get_extension_files() -> dict[str, bytes]:
    """Return our prebuilt extension. Its script is named by content, as browsers cache it."""
    script = read_script("lite_extension.js")
    script_name = f"static/entry.{compute_version(script)}.js"
    package = {
        "name": "gdlabs-site",
        "version": "1.0.0",
        "jupyterlab": {"extension": True, "_build": {"load": script_name, "extension": "./index"}},
    }
    files = {script_name: script, "package.json": json.dumps(package).encode()}
    return {f"{_EXTENSION_DIRECTORY}/{name}": content for name, content in files.items()}


def _run_build(sources: dict[str, bytes]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="gdlabs-") as temporary_directory:
        write_files_atomically(
            {Path(temporary_directory, name): content for name, content in sources.items()}
        )
        process = subprocess.run(
            [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", "_output"],
            cwd=temporary_directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        if process.returncode:
            last_lines = process.stdout.strip().splitlines()[-10:]
            raise UserError(
                "\n".join(
                    ["JupyterLite could not be built. Last lines of its output:", *last_lines]
                )
            )
        paths = list_files(Path(temporary_directory, "_output"))
        output_files = {name: path.read_bytes() for name, path in paths.items()}
    script = b"<script>" + read_script("lite_page.js") + b"</script>\n"
    for name in ("index.html", *(f"{app}/index.html" for app in _APPS)):
        # Before the page's first script, which fetches the settings.
        output_files[name] = add_reload_script(
            output_files[name].replace(b"<script", script + b"<script", 1)
        )
    return output_files
