"""Assemble the site in a directory that may contain an earlier version and unrelated files."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.shipped_notebooks import load_shipped_notebook
from autograder.course.directory import Course
from autograder.course.manifest import InstallReport, install_files, read_manifest
from autograder.course.settings import CONFIG_FILENAME, Site, validate_setting_names
from autograder.distribution.handout import HANDOUTS_DIRECTORY, build_handouts, get_handout_name
from autograder.distribution.released_lab import ReleasedLab, load_selected_labs
from autograder.distribution.static_site import jupyterlite
from autograder.distribution.static_site.figures import NotebookFigures, load_figures
from autograder.distribution.static_site.pages import (
    LinkResolver,
    build_page,
    get_page_name,
    render_pages,
)
from autograder.utils.errors import UserError
from autograder.utils.paths import list_shipped_labs
from gdutils.notebook.cells import read_cells

DEFAULT_TITLE = "Gradient descent labs"
_REPOSITORY = re.compile(
    r"(?:(?:https?://)?(?:www\.)?github\.com/|git@github\.com:)?"
    r"(?P<repository>[\w-]+/[\w.-]+?)(?:\.git)?(?:/(?:tree|blob)/(?P<tree_path>[^\s?#]+?))?/?"
)


@dataclass(frozen=True)
class SiteResult:
    """The changed files of a site, and the notices for the instructor."""

    changes: InstallReport
    notices: list[str]


def write_site(
    directory: Path,
    course: Course | None,
    pyodide: Path | None = None,
    requested_labs: Sequence[str] = (),
) -> SiteResult:
    """Write the site to `directory`, with the labs of `course` or else the shipped labs."""
    manifest, has_lite, notices = read_manifest(directory, "site"), jupyterlite.is_installed(), []
    if not has_lite:
        if pyodide or any(
            name.startswith(f"{jupyterlite.LITE_DIRECTORY}/") for name in manifest.file_digests
        ):
            # Students reach the work in their browsers only through the site's JupyterLite.
            raise UserError(f"This site needs JupyterLite. {jupyterlite.INSTALL_HINT}.")
        notices.append(
            f'The pages lack "Run in your browser". {jupyterlite.INSTALL_HINT} to add it.'
        )
    if pyodide and not (pyodide / "pyodide.mjs").is_file():
        raise UserError(f"{pyodide} has no pyodide.mjs. Name the directory of an unpacked Pyodide.")
    hosted_pyodide = directory / jupyterlite.LITE_DIRECTORY / jupyterlite.PYODIDE_DIRECTORY
    if not pyodide and (hosted_pyodide / "pyodide.mjs").is_file():
        pyodide = hosted_pyodide
    settings = _read_site_settings(course)
    colab_url = get_colab_url(settings.github) if settings.github else ""
    labs = load_selected_labs(course, manifest, requested_labs)
    files = {
        f"{HANDOUTS_DIRECTORY}/{name}": content
        for lab in labs
        for name, content in build_handouts(lab).items()
    }
    files[".nojekyll"] = b""  # Otherwise GitHub Pages omits some of JupyterLite's files.
    notebooks = [(lab, name) for lab in labs for name in lab.notebooks]
    text_lab_names = {*settings.printed_results, *(lab.name for lab in labs if _is_unedited(lab))}

    def load_notebook_figures(notebook: tuple[ReleasedLab, str]) -> NotebookFigures:
        lab, name = notebook
        return load_figures(lab, name, directory, lab.name in text_lab_names)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        lite_future = None
        if has_lite:
            lite_future = pool.submit(
                jupyterlite.load_lite_files, labs, pyodide, directory, manifest
            )
        notebook_figures = list(pool.map(load_notebook_figures, notebooks))
        files |= lite_future.result() if lite_future else {}
    page_names = {f"{lab.name}/{name}": get_page_name(lab, name) for lab, name in notebooks}
    pages, link_resolver = [], LinkResolver(labs, page_names)
    for (lab, name), figures in zip(notebooks, notebook_figures, strict=True):
        handout = files[f"{HANDOUTS_DIRECTORY}/{get_handout_name(lab, name)}"]
        pages.append(build_page(lab, name, handout, figures, link_resolver, has_lite, colab_url))
        files |= figures.files
        notices += figures.warnings
    files |= link_resolver.linked_files | render_pages(settings.title or DEFAULT_TITLE, pages)
    return SiteResult(install_files(directory, manifest, files, prune_prefix=""), notices)


def _read_site_settings(course: Course | None) -> Site:
    if course is None:
        return Site()
    validate_setting_names(course.config, Site)
    return Site(config=course.config)


def _is_unedited(lab: ReleasedLab) -> bool:
    """Return whether `lab` has exactly the cells of a shipped lab, whose solution is public."""
    if lab.name not in list_shipped_labs():
        return False
    contents = [load_shipped_notebook(lab.name), *lab.solutions.values()]
    return len({tuple(cell.source for cell in read_cells(content)) for content in contents}) == 1


def get_colab_url(github: str) -> str:
    """Return the Colab URL of the site's directory, given its repository name or GitHub URL."""
    if not (match := _REPOSITORY.fullmatch(github.strip())):
        raise UserError(
            f'Fix {CONFIG_FILENAME}: c.Site.github must be like "owner/repository", '
            'or "owner/repository/tree/branch/folder".'
        )
    tree_path = match["tree_path"] or "main"
    return f"https://colab.research.google.com/github/{match['repository']}/blob/{tree_path}"
