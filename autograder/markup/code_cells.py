"""Render a code cell's source and saved outputs as HTML."""

import re
from collections.abc import Container, Iterable
from html import escape
from typing import Any

from markupsafe import Markup

from autograder.markup.markdown import render_markdown
from autograder.markup.sanitization import build_image_url, sanitize_html
from gdutils.notebook.cells import normalize_text

MAX_OUTPUT_LENGTH = 20_000  # Characters in one output.
_MAX_INDENT = 16
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def render_code(source: str, highlighted_lines: Container[int] = ()) -> Markup:
    """Render `source` with line numbers. `highlighted_lines` are counted from 1."""
    lines = []
    for number, line in enumerate(
        escape(normalize_text(source).rstrip(), quote=False).split("\n"), 1
    ):
        tag = "mark" if number in highlighted_lines else "span"
        indent = min(len(line) - len(line.lstrip(" ")), _MAX_INDENT)  # For wrapped lines.
        lines.append(f'<{tag} style="--depth:{indent}">{line}\n</{tag}>')
    return Markup(f'<pre class="code"><code>{"".join(lines)}</code></pre>')


def render_outputs(cell_outputs: Iterable[Any]) -> Markup:
    """Render images, tables, formulas, text and errors. Widgets and scripts fall back to text."""
    fragments = (_render_output(output) for output in cell_outputs if isinstance(output, dict))
    return Markup("".join(f'<div class="output">{html}</div>' for html in fragments if html))


def _render_output(output: dict[str, Any]) -> str:
    if output.get("output_type") == "error":
        return _render_text(
            f"{normalize_text(output.get('ename'))}: {normalize_text(output.get('evalue'))}",
            "error",
        )
    data = output.get("data")
    if not isinstance(data, dict):
        return _render_text(normalize_text(output.get("text")))
    if url := build_image_url(data):
        return f'<img src="{url}" alt="A picture that the cell drew">'
    html = normalize_text(data.get("text/html"))
    sanitized_html = sanitize_html(html) if len(html) <= MAX_OUTPUT_LENGTH else ""
    if sanitized_html.strip():
        return sanitized_html
    if markdown_source := normalize_text(data.get("text/markdown", data.get("text/latex"))):
        return render_markdown(markdown_source[:MAX_OUTPUT_LENGTH])
    return _render_text(normalize_text(data.get("text/plain")))


def _render_text(text: str, css_class: str = "text") -> str:
    visible_text = _ANSI_ESCAPE.sub("", text[:MAX_OUTPUT_LENGTH]).rstrip()
    if len(text) > MAX_OUTPUT_LENGTH:
        visible_text += "\n[The rest is cut off.]"
    return f'<pre class="{css_class}">{escape(visible_text)}</pre>' if visible_text else ""
