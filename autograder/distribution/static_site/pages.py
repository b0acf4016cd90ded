"""Render the site's start page and a page for each notebook, and resolve their links.

All text comes from the released notebooks.
"""

import posixpath
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from mimetypes import guess_type
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from bs4 import BeautifulSoup
from jinja2 import Environment
from markupsafe import Markup

from autograder.distribution.handout import HANDOUTS_DIRECTORY, get_handout_name
from autograder.distribution.released_lab import NotebookSummary, ReleasedLab, summarize_notebook
from autograder.distribution.static_site.caching import (
    add_reload_script,
    compute_version,
    get_reload_script_hash,
)
from autograder.distribution.static_site.figures import NotebookFigures
from autograder.distribution.static_site.jupyterlite import get_lite_url
from autograder.markup import create_environment, render_markdown
from gdutils.analysis.names import hash_source
from gdutils.notebook.cells import Cell, read_cells

FILES_DIRECTORY = "files"
_HEADING_TAG = re.compile("^h[1-6]$")
_DISPLAY_MATH = re.compile(r"(?m)^\$\$([^$]+)\$\$$")
_CONNECTIVE_TEXT = re.compile(r"\\qquad\s*(\\text\{[^{}]*\})\s*\\qquad")  # Such as "where".


class LinkResolver:
    """Maps relative links to the site's pages and to released files, and collects those files.

    `page_names` has the page of each notebook, by "LAB/NOTEBOOK". Any other relative link loses
    its `href`, so a file that students do not get is never published.
    """

    def __init__(self, labs: Iterable[ReleasedLab], page_names: Mapping[str, str]) -> None:
        self._page_names = page_names
        self._released_files = {
            f"{lab.name}/{name}": content for lab in labs for name, content in lab.files.items()
        }
        self.linked_files: dict[str, bytes] = {}  # By their paths in the site.

    def resolve_links(self, cells: Sequence[Markup], lab: str, base_url: str = "") -> list[Markup]:
        """Return the rendered `cells` of one notebook with working links and with heading ids.

        `base_url` is the notebook's page, if `cells` are shown on another one.
        """
        documents = [BeautifulSoup(cell, "html.parser") for cell in cells]
        ids = []
        for document in documents:
            for heading in document.find_all(_HEADING_TAG, id=False):
                heading["id"] = heading.get_text().replace(" ", "-")  # As Jupyter names it.
            ids += [str(element["id"]) for element in document.select("[id]")]
            ids += [str(anchor["name"]) for anchor in document.select("a[name]")]
        for link in (link for document in documents for link in document.select("a[href]")):
            href = str(link["href"])
            if href.startswith("#"):
                link["href"] = f"{base_url}#{quote(_find_id(unquote(href[1:]), ids))}"
            elif url := self._resolve_url(href, lab):
                link["href"] = url
            else:
                del link["href"]
        return [Markup(str(document)) for document in documents]

    def _resolve_url(self, href: str, lab: str) -> str | None:
        if re.match(r"[a-z]+:|//", href):
            return href
        parts = urlsplit(href)
        path = posixpath.normpath(posixpath.join(lab, unquote(parts.path)))
        fragment = f"#{parts.fragment}" if parts.fragment else ""
        if path in self._released_files:
            site_path, content = f"{FILES_DIRECTORY}/{path}", self._released_files[path]
            self.linked_files[site_path] = content
            return f"{quote(site_path)}?v={compute_version(content)}{fragment}"
        # In a kit, the notebooks of all labs are in one directory.
        kit_paths = [
            key for key in self._page_names if key.partition("/")[2] == unquote(parts.path)
        ]
        for notebook_path in [path, *kit_paths]:
            if notebook_path in self._page_names:
                return quote(self._page_names[notebook_path]) + fragment
        return None


def _find_id(fragment: str, ids: Sequence[str]) -> str:
    """Return the id that `fragment` means. GitHub and VS Code drop capitals and punctuation."""

    def normalize_id(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    if fragment in ids:
        return fragment
    return next((name for name in ids if normalize_id(name) == normalize_id(fragment)), fragment)


@dataclass(frozen=True)
class RenderedCell:
    """A cell with its rendered Markdown, or with the figures that its code draws."""

    cell: Cell
    html: Markup
    figure_urls: list[str]
    output_text: str | None  # None if it is withheld.


@dataclass(frozen=True)
class LabPage:
    """The template data for one notebook's page."""

    name: str
    summary: NotebookSummary
    introduction: Markup  # The first paragraph, for the start page.
    cells: list[RenderedCell]
    download_url: str
    lite_url: str  # This and `colab_url` are empty if the site does not offer them.
    colab_url: str


def get_page_name(lab: ReleasedLab, notebook: str) -> str:
    """Return the file name of the page that shows `notebook`."""
    stem = get_handout_name(lab, notebook).removesuffix(".ipynb").replace("/", "-")
    return "index-lab.html" if stem.lower() == "index" else f"{stem}.html"


def build_page(
    lab: ReleasedLab,
    notebook_name: str,
    handout_content: bytes,
    figures: NotebookFigures,
    link_resolver: LinkResolver,
    has_lite: bool,
    colab_base_url: str,
) -> LabPage:
    """Return the page for `notebook_name`. `colab_base_url` is empty if Colab is not set up."""
    cells, handout = read_cells(lab.notebooks[notebook_name]), get_handout_name(lab, notebook_name)
    name, download_url = get_page_name(lab, notebook_name), quote(f"{HANDOUTS_DIRECTORY}/{handout}")
    figure_names = {key: iter(names) for key, names in figures.names_by_cell.items()}
    texts = {key: iter(cell_texts) for key, cell_texts in figures.texts_by_cell.items()}
    html_cells = [
        Markup() if cell.cell_type == "code" else _render_markdown_cell(cell, lab) for cell in cells
    ]
    page_cells = []
    for cell, html in zip(cells, link_resolver.resolve_links(html_cells, lab.name), strict=True):
        has_figures = cell.cell_type == "code" and not cell.is_answer
        names = (
            next(figure_names.get(hash_source(cell.source), iter([])), []) if has_figures else []
        )
        text = next(texts.get(hash_source(cell.source), iter([])), "") if has_figures else ""
        page_cells.append(RenderedCell(cell, html, names, text))
    summary = summarize_notebook(Path(handout).stem, cells)
    (introduction,) = link_resolver.resolve_links(
        [render_markdown(summary.introduction, allow_html=True)], lab.name, quote(name)
    )
    return LabPage(
        name=name,
        summary=summary,
        introduction=introduction,
        cells=page_cells,
        download_url=f"{download_url}?v={compute_version(handout_content)}",
        lite_url=get_lite_url(lab, handout) if has_lite else "",
        colab_url=f"{colab_base_url}/{download_url}" if colab_base_url else "",
    )


def render_pages(title: str, pages: Sequence[LabPage]) -> dict[str, bytes]:
    """Return the HTML of the start page and of each of `pages`, by file name."""
    context = {"title": title, "script_hash": get_reload_script_hash()}
    files = {
        "index.html": _get_jinja_environment()
        .get_template("index.html")
        .render(context, pages=pages)
    }
    for previous_page, page, next_page in zip(
        [None, *pages], pages, [*pages[1:], None], strict=False
    ):
        template = _get_jinja_environment().get_template("lab.html")
        files[page.name] = template.render(
            context, page=page, previous_page=previous_page, next_page=next_page
        )
    return {name: add_reload_script(text.encode()) for name, text in files.items()}


def _render_markdown_cell(cell: Cell, lab: ReleasedLab) -> Markup:
    attachments = {
        name: {guess_type(name)[0]: b64encode(content).decode()}
        for name, content in lab.files.items()
        if name in cell.source or quote(name) in cell.source
    }
    text = _DISPLAY_MATH.sub(_split_equations, cell.source)
    return render_markdown(text, attachments | cell.attachments, allow_html=True, keep_anchors=True)


def _split_equations(match: re.Match[str]) -> str:
    """Split side-by-side equations, which are too wide for a phone since MathML does not wrap."""
    formula = _CONNECTIVE_TEXT.sub(r"\\qquad \1\\quad ", match[1])
    parts = [part.strip() for part in re.split(r"(?:\\qquad\s*)+", formula)]
    for part in parts:
        is_balanced = part.count("{") == part.count("}") and not re.search(
            r"\\(begin|left)\b", part
        )
        if not (is_balanced and re.search(r"=|\\leftarrow", part)):
            return match[0]
    return "\n\n".join(f"$${part}$$" for part in parts)


@cache
def _get_jinja_environment() -> Environment:
    return create_environment("autograder.distribution.static_site")
