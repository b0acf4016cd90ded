"""Test operators in comments, link anchors, TeX delimiters and the symbols of rubric items."""

import json

import pytest
from markdown_it import MarkdownIt
from nbgrader.api import Student
from support.html_checks import ACTIVE_CONTENT, assert_harmless, parse_html

from autograder.gradebook.cell_results import CellResult, ManualGrade
from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.rubrics import RubricItem
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary
from autograder.markup.markdown import render_markdown
from autograder.reports.feedback.content import (
    FailureDetails,
    Feedback,
    FeedbackSection,
    NotebookFeedback,
)
from autograder.reports.feedback.rendering import render_notebook

EXPRESSIONS = ["w*x + b*2", "x**2 + y**2", "(a)*b + c*(d)", "2*.5*x**-1", "__init__", "f[i](x)"]


def build_section(result, rubric=()):
    graded_cell = GradedCell("lab/why", "why", 2, is_manually_graded=True)
    return FeedbackSection(graded_cell, "why", result, FailureDetails(), None, [], list(rubric))


def render_canvas_notebook(section):
    """Return the text that a CommonMark renderer shows for the feedback notebook of `section`."""
    summary = SubmissionSummary(
        Student(id="ada"), Status.GRADED, [], {section.cell.key: section.result}
    )
    lab = LabSummary("lab", None, [section.cell], [summary])
    notebook = render_notebook(
        Feedback(lab, summary, [NotebookFeedback("lab", [], [section], [])], False)
    )
    source = "\n\n".join(cell["source"] for cell in json.loads(notebook)["cells"])
    return parse_html(MarkdownIt().render(source)).text


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_expression_in_comment_is_displayed_verbatim(text):
    assert parse_html(render_markdown(text, standalone=True)).text.strip() == text
    result = CellResult(None, ManualGrade(1, None, text), stored_comments={"lab/why": text})
    section = build_section(result, [(RubricItem(1, 1, text), True)])
    assert render_canvas_notebook(section).count(text) == 2


def test_emphasis_code_and_formulas_are_unchanged_beside_operators():
    text = "*so* **very** a*b `c*d` $e*f$\n\n    g*h\n\n```\ni*j\n```\n<https://example.org/k*l>"
    page = parse_html(render_markdown(text))
    assert (page.em.text, page.strong.text) == ("so", "very")
    assert "\\" not in page.text and page.a["href"].endswith("k*l")


def test_deduction_has_no_check_mark():
    rubric = [(RubricItem(1, 2, "Right."), True), (RubricItem(2, -0.5, "Long."), True)]
    text = render_canvas_notebook(build_section(CellResult(None, ManualGrade(1.5)), rubric))
    assert "✓ +2 Right." in text and "✗ -0.5 Long." in text
    assert build_section(CellResult(None, ManualGrade(2, -0.5))).state == "short"


@pytest.mark.parametrize("html", [False, True])
def test_backslash_delimiters_are_typeset(html):
    page = parse_html(
        render_markdown("\\\\(x_1\\\\) and\n\\\\[\ny^2\n\\\\] `\\\\(z\\\\)`", allow_html=html)
    )
    assert [(math.text, math["display"]) for math in page("math")] == [
        ("x1", "inline"),
        ("y2", "block"),
    ]
    assert page.code.text == r"\\(z\\)"
    assert (
        parse_html(render_markdown(r"\\(x and \(y\)", allow_html=html)).text.strip()
        == r"\(x and (y)"
    )


def test_anchors_are_sanitized_and_disabled_by_default():
    for text in ACTIVE_CONTENT:
        assert_harmless(render_markdown(text, allow_html=True, keep_anchors=True))
        assert_harmless(render_markdown(rf"\\({text.strip('$')}\\)"))
    assert parse_html(render_markdown("<a id='x'>", allow_html=True, keep_anchors=True)).select(
        "#x"
    )
    assert not parse_html(render_markdown("<a id='x'>", allow_html=True)).select("[id]")
