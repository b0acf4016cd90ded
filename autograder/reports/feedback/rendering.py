"""Render feedback as one HTML file, or as a notebook.

The notebook is for Canvas, which gives a returned file the name of the submitted one.
"""

import json
import re
import textwrap
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from hashlib import sha256
from typing import Any

from jinja2 import Template
from markupsafe import Markup

from autograder.markup import create_environment
from autograder.markup.markdown import escape_operators, render_markdown
from autograder.quiz.rendering import render_question_text
from autograder.quiz.storage import QuestionResult, QuizResult
from autograder.reports.feedback.content import DisplayedCell, Feedback, FeedbackSection
from autograder.worker.sanitization import sanitize_markdown
from gdutils.notebook.cells import Cell
from gdutils.quiz.models import OPTION_LETTERS, QuestionKind

_FAULTY_LINE_MARKER = "  # <-- LOOK AT THIS LINE"
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>&|~#]|(?<![^\W_])_|_(?![^\W_])")


def render_page(feedback: Feedback) -> bytes:
    """Render `feedback` as HTML, ending with a comment that holds the page's digest."""
    page = _load_template().render(feedback=feedback).encode(errors="replace")
    return page + f"\n<!-- {sha256(page).hexdigest()} -->\n".encode()


def is_page_current(existing_page: bytes, page: bytes) -> bool:
    """Return whether `existing_page` has the digest of `page`, even if an instructor edited it."""
    return page[-100:].splitlines()[-1] in existing_page


@cache
def _load_template() -> Template:
    jinja_environment = create_environment("autograder.reports")
    render_standalone = partial(render_markdown, standalone=True)
    jinja_environment.filters |= {
        "markdown": render_standalone,
        "outcome": _describe_outcome,
        "prompt": _render_prompt,
        "question_text": render_question_text,
        "comment": lru_cache(256)(render_standalone),
    }
    return jinja_environment.get_template("feedback.html")


@lru_cache(maxsize=64)
def _render_prompt(cell: Cell) -> Markup:
    return render_markdown(cell.source, cell.attachments, allow_html=True, standalone=True)


def render_notebook(feedback: Feedback) -> bytes:
    """Render `feedback` as the content of an .ipynb file."""
    cells = [
        cell | {"id": f"cell-{number}"} for number, cell in enumerate(_generate_cells(feedback))
    ]
    metadata = {"language_info": {"name": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook).encode()


def _generate_cells(feedback: Feedback) -> Iterator[dict[str, Any]]:
    sections = [section for notebook in feedback.notebooks for section in notebook.sections]
    rows = [
        f"| {_escape_markdown(section.cell.title)} | {section.points_text} |"
        for section in sections
    ]
    yield _make_markdown_cell(
        f"# Feedback on {_escape_markdown(feedback.lab.lab)}",
        f"For {_escape_markdown(feedback.student_name)}.",
        "This is not the whole lab, so do not save it over your own notebook.",
        f"**{feedback.score_text}**",
        *map(_escape_message, feedback.remarks),
        "\n".join(["| Part | Points |", "|:--|--:|", *rows]),
    )
    for notebook in feedback.notebooks:
        yield from (_serialize_cell(DisplayedCell(notice)) for notice in notebook.notices)
        for section in notebook.sections:
            yield from _generate_section_cells(section)
        for filename, module in notebook.modules.items():
            yield _make_markdown_cell(f"## Your {_escape_markdown(filename)}")
            yield _serialize_cell(module)
        if notebook.other_cells:
            yield _make_markdown_cell("## Other cells that you added or changed")
            yield from map(_serialize_cell, notebook.other_cells)
    if feedback.quiz:
        yield from _generate_quiz_cells(feedback.quiz)


def _describe_outcome(result: QuestionResult) -> str:
    if result.is_correct:
        return f"{result.letter} is right"
    choice = f"you chose {result.letter}" if result.letter else "no answer"
    return f"{choice}, and {result.question.answer_letter} is right"


def _generate_quiz_cells(quiz: QuizResult) -> Iterator[dict[str, Any]]:
    yield _make_markdown_cell(
        f"## Quiz: {quiz.correct_count} of {len(quiz.questions)} right",
        f"Sheet {quiz.code}. The quiz is scored apart from the lab.",
    )
    previous_listing = ""
    for number, result in enumerate(quiz.questions, 1):
        question, option = result.question, result.chosen_option
        if question.listing not in ("", previous_listing):
            previous_listing, lines = question.listing, enumerate(question.listing.split("\n"), 1)
            yield _make_markdown_cell("\n".join(f"    {i:>2} | {line}" for i, line in lines))
        escape = str if question.kind is QuestionKind.CONCEPT else _escape_message
        paragraphs = [
            f"### Question {number}: {_describe_outcome(result)}",
            escape(question.text),
            "\n".join(
                f"- **{letter}** {escape(item.text)}"
                for letter, item in zip(OPTION_LETTERS, question.options, strict=True)
            ),
        ]
        if option and option.explanation:
            paragraphs.append(f"**Why not {result.letter}.** {escape(option.explanation)}")
        paragraphs.append(f"**Why {question.answer_letter}.** {escape(question.explanation)}")
        yield _make_markdown_cell(*map(sanitize_markdown, paragraphs))


def _generate_section_cells(section: FeedbackSection) -> Iterator[dict[str, Any]]:
    heading = f"## {_escape_markdown(section.cell.title)}: {section.points_text}"
    yield _make_markdown_cell(heading, *map(_escape_message, section.remarks))
    if section.prompt:
        yield _serialize_cell(DisplayedCell(section.prompt))
    if section.answer_cells and section.prompt:
        yield _make_markdown_cell("**Your answer**")
    yield from map(_serialize_cell, section.answer_cells)
    if section.failure.failing_call:
        details = textwrap.indent(section.failure.failing_call, "    ")
        yield _make_markdown_cell("**The call that failed**", details)
    if section.failure.test_cell:
        yield _make_markdown_cell("**The test**")
        yield _serialize_cell(DisplayedCell(section.failure.test_cell))
    if section.rubric_lines:
        lines = [
            f"- {'✓' if is_earned else '✗'} **{points}** {_escape_comment(text)}"
            for points, text, is_earned in section.rubric_lines
        ]
        yield _make_markdown_cell("**How it was marked**", "\n".join(lines))
    for comment in section.comments:
        yield _make_markdown_cell("**From your instructor**", _escape_comment(comment))


def _escape_comment(text: str) -> str:
    """Return Markdown that Jupyter displays as the feedback page displays `text`."""
    return sanitize_markdown(escape_operators(text)).replace("\n", "  \n")


def _serialize_cell(displayed: DisplayedCell) -> dict[str, Any]:
    cell = displayed.cell
    if cell.cell_type != "code":
        return _make_markdown_cell(cell.source) | {"attachments": cell.attachments}
    lines = enumerate(cell.source.split("\n"), 1)
    return {
        "cell_type": "code",
        "source": "\n".join(
            line + _FAULTY_LINE_MARKER if number in displayed.highlighted_lines else line
            for number, line in lines
        ),
        "metadata": {},
        "execution_count": None,
        "outputs": cell.outputs,
    }


def _make_markdown_cell(*paragraphs: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "source": "\n\n".join(paragraphs), "metadata": {}}


def _escape_markdown(text: str) -> str:
    """Escape Markdown syntax. `$` needs backslashes, since Jupyter decodes entities first."""
    text = _MARKDOWN_SYNTAX.sub(lambda match: f"&#{ord(match[0])};", text)
    return text.replace("$", r"\\$")


def _escape_message(text: str) -> str:
    segments = re.split(r"(`[^`\n]+`)", text)
    escaped_segments = (
        segment if i % 2 else _escape_markdown(segment) for i, segment in enumerate(segments)
    )
    return "".join(escaped_segments).replace("\n", "  \n")
