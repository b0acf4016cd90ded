"""Test the rendering and sanitization of Markdown, TeX, code and outputs."""

import random
import re

import pytest
from support.html_checks import ACTIVE_CONTENT, assert_harmless, parse_html

from autograder.markup.code_cells import render_code, render_outputs
from autograder.markup.markdown import render_markdown, render_message
from autograder.utils.paths import LABS_DIRECTORY, list_shipped_labs
from gdutils.notebook.cells import read_cells

PNG_BASE64 = "iVBORw0KGgo="


@pytest.mark.parametrize("html", [False, True])
def test_rendered_html_has_no_active_content(html):
    rng = random.Random(0)
    fragments = [
        *ACTIVE_CONTENT,
        "$",
        "$$",
        "`",
        "\n\n",
        "\n",
        "<b>",
        "](",
        "![",
        "|",
        "\\",
        "<!--",
        '"',
    ]
    for text in ACTIVE_CONTENT + ["".join(rng.choices(fragments, k=6)) for _ in range(150)]:
        assert_harmless(render_markdown(text, allow_html=html))
        assert_harmless(render_outputs([{"data": {"text/html": text}}, {"text": text}]))
        assert_harmless(render_code(text) + render_message(text))


def test_html_tags_are_escaped_unless_allowed():
    source = "<details>w<b and <T> is x<sub>1</sub></details>"
    assert (
        parse_html(render_markdown(source)).text.strip() == "<details>w<b and <T> is x1</details>"
    )
    assert (
        parse_html(
            render_markdown("<details>\n\n*a*\n\n</details>", allow_html=True)
        ).details.em.text
        == "a"
    )


def test_all_lab_formulas_are_typeset():
    for lab in list_shipped_labs():
        cells = read_cells((LABS_DIRECTORY / f"{lab}.ipynb").read_bytes())
        page = "".join(
            render_markdown(cell.source, allow_html=True)
            for cell in cells
            if cell.cell_type != "code"
        )
        assert "<math" in page
        assert re.findall(r'class="tex">[^<]*', page) == []


@pytest.mark.parametrize("name", ["aligned", "align", "align*", "pmatrix", "cases"])
def test_environments_are_typeset(name):
    page = parse_html(render_markdown(f"$$\\begin{{{name}}} a &< b \\\\ c &= d \\end{{{name}}}$$"))
    assert [row.text for row in page.find_all("mtr")] == ["a<b", "c=d"]


def test_equation_environment_needs_no_delimiters():
    assert (
        parse_html(render_markdown("\\begin{equation}\n\\alpha = 1\n\\end{equation}")).math.text
        == "α=1"
    )


@pytest.mark.parametrize(
    "tex", ["x^", r"\nosuch x", r"\left( x", "x_1_2", "x+" * 2000, r"\def\a{\a\a}\a"]
)
def test_invalid_or_oversized_tex_is_displayed_verbatim(tex):
    assert parse_html(render_markdown(f"${tex}$")).code.text == tex


def test_oversized_markdown_is_displayed_verbatim():
    assert parse_html(render_markdown("[<" * 50_000)).pre.text == "[<" * 50_000


@pytest.mark.parametrize(
    "text",
    [
        "![a](attachment:my%20plot.png)",
        '<img width="9" src="attachment:my plot.png">',
        "![a](<./my plot.png>)",
        "![a](attachment:my%20plot.png)" * 50,
        f"![a](data:image/png;base64,{PNG_BASE64})",
    ],
)
def test_image_is_embedded_once(text):
    page = parse_html(render_markdown(text, {"my plot.png": {"image/png": PNG_BASE64}}))
    assert [img["src"] for img in page.find_all("img")] == [f"data:image/png;base64,{PNG_BASE64}"]


def test_standalone_page_has_no_relative_links():
    text = "[a](handed-in/a.pdf) [b](https://example.org)"
    assert len(parse_html(render_markdown(text)).select("[href]")) == 2
    assert [
        link.text for link in parse_html(render_markdown(text, standalone=True)).select("[href]")
    ] == ["b"]


def test_each_output_type_is_rendered():
    cell_outputs = [
        {"output_type": "stream", "text": ["\x1b[31ma<b\x1b[0m\n"]},
        {"data": {"image/svg+xml": ["<svg/>"], "text/plain": "<Figure>"}},
        {"data": {"text/html": "<script>1</script>", "text/plain": "widget"}},
        {"data": {"text/latex": r"$\alpha$"}},
        {"output_type": "error", "ename": "ValueError", "evalue": "no"},
        None,
    ]
    page = parse_html(render_outputs(cell_outputs))
    assert page.text.split() == ["a<bwidgetα", "ValueError:", "no"]
    assert page.img["src"] == "data:image/svg+xml;base64,PHN2Zy8+"


def test_code_line_is_highlighted():
    assert parse_html(render_code("a = 1\nb = a<2\n", {2})).mark.text == "b = a<2\n"
