"""Test the rubrics, predictions and Markdown of every shipped lab."""

import json
import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from autograder.authoring.lab import load_lab
from autograder.authoring.marking_guide import parse_guide
from autograder.markup.markdown import render_markdown
from autograder.utils.paths import GDUTILS_DIRECTORY, SOLUTIONS_DIRECTORY, list_shipped_labs
from gdutils.analysis.names import compute_demonstration_key

PREDICTION_HEADING = re.compile(r"(?m)^\*\*Predict\b")
OPTION = re.compile(
    r"<details><summary>(.+)</summary>\n\n> \*\*(Right|Not so)\.\*\* (.+\n(?:> .+\n)*)</details>"
)
PREDICTION = re.compile(rf"(?m)^\*\*Predict\.\*\* (?:.+\n)+\n((?:{OPTION.pattern}\n?)+)(?:\n|\Z)")

parametrize_labs = pytest.mark.parametrize("lab", list_shipped_labs())


@parametrize_labs
def test_each_question_has_a_rubric_that_adds_up_to_its_points(lab):
    questions = load_lab(lab).questions
    assert questions
    for name, cell in questions.items():
        guide = parse_guide(cell.source)
        assert guide.model_answer, name
        assert (
            sum(points for points, _ in guide.rubric_items) == cell.nbgrader_metadata["points"]
        ), name
        assert all(points > 0 and text.endswith(".") for points, text in guide.rubric_items), name


def parse_predictions(lab):
    """Each prediction's options, as (summary, verdict, reason)."""
    option_lists = []
    for cell in load_lab(lab).cells:
        matches = PREDICTION.findall(cell.source)
        assert len(matches) == len(PREDICTION_HEADING.findall(cell.source)), (
            f"Out of form: {cell.source}"
        )
        option_lists += [OPTION.findall(options) for options, *_ in matches]
    return option_lists


@parametrize_labs
def test_each_prediction_has_one_right_option_and_a_reason_for_all(lab):
    assert parse_predictions(lab)
    for options in parse_predictions(lab):
        summaries, verdicts, reasons = zip(*options, strict=True)
        assert 2 <= len(set(summaries)) == len(summaries) <= 4, summaries
        assert verdicts.count("Right") == 1, summaries
        # Markdown is not read in a summary, and a formula would take in the next line's ">".
        assert not re.search(r"[$`*]", "".join(summaries)), summaries
        assert all(line.count("$") % 2 == 0 for line in "".join(reasons).splitlines()), summaries


@parametrize_labs
def test_neither_position_nor_length_reveals_the_correct_option(lab):
    position_counts, longest_count = Counter(), 0
    for options in parse_predictions(lab):
        position = [verdict for _, verdict, _ in options].index("Right")
        lengths = [len(summary) for summary, _, _ in options]
        position_counts[position] += 1
        longest_count += lengths.pop(position) > max(lengths)
    assert max(position_counts.values()) <= 0.6 * position_counts.total()
    assert longest_count <= 0.5 * position_counts.total()


@parametrize_labs
def test_on_a_page_each_reason_is_folded_under_its_option(lab):
    prose = [cell.source for cell in load_lab(lab).cells if PREDICTION_HEADING.search(cell.source)]
    page = "".join(render_markdown(text, allow_html=True) for text in prose)
    collapsed_reasons = re.findall(
        r"(?s)<details><summary>.*?</summary>\s*<blockquote>(.*?)</details>", page
    )
    assert len(collapsed_reasons) == sum(map(len, parse_predictions(lab)))
    assert not any("$" in reason or "<details>" in reason for reason in collapsed_reasons)


@parametrize_labs
def test_the_instructors_notes_name_the_labs_own_exercises(lab):
    notes = (SOLUTIONS_DIRECTORY / "notes" / f"{lab}.md").read_text(encoding="utf-8")
    first_column = "".join(re.findall(r"(?m)^\|([^|]*)\|", notes))
    exercise_names = set(re.findall(r"`(\w+)`", first_column))
    assert exercise_names and exercise_names <= load_lab(lab).points.keys()


@parametrize_labs
def test_a_lab_ends_by_showing_progress_in_a_cell_that_the_grader_skips(lab):
    *_, heading, last = load_lab(lab).cells
    assert heading.source.startswith("## Before you hand in")
    assert last.source.endswith("progress()")
    outline = json.loads((GDUTILS_DIRECTORY / "cases" / f"{lab}.json").read_bytes())
    assert compute_demonstration_key(last.source) in outline["demonstrations"]


def find_accidental_blocks(text):
    """Return the lines that end a paragraph in mid-sentence by starting another Markdown block."""
    tokens = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin).parse(text)
    lines, accidental_lines = text.splitlines(), []
    block_starts = {token.map[0] for token in tokens if token.map and token.type != "inline"}
    item_indents = {
        token.map[0]: len(lines[token.map[0]]) - len(lines[token.map[0]].lstrip())
        for token in tokens
        if token.type == "list_item_open"
    }
    for token in tokens:
        if token.type == "heading_open" and token.markup in "=-":
            accidental_lines.append(lines[token.map[1] - 1])
        if token.type == "paragraph_open" and (end := token.map[1]) in block_starts:
            is_next_item = (
                token.map[0] in item_indents
                and item_indents.get(end, len(text)) <= item_indents[token.map[0]]
            )
            if not is_next_item and lines[end] != "</details>":
                accidental_lines.append(lines[end])
    return accidental_lines


@pytest.mark.parametrize(
    "line", ["1. Return it.", "1) Or", "- 2 is", "+ b", "* x", "> 0", "# of", "="]
)
@pytest.mark.parametrize("indent", ["", "  "])
def test_wrapped_line_that_starts_a_block_is_found(line, indent):
    text = f"{indent and '- '}The errors are 6 and\n{indent}{line}\n"
    assert find_accidental_blocks(text) == [indent + line]


@parametrize_labs
def test_no_wrapped_line_becomes_a_list_quote_or_heading(lab):
    texts = [cell.source for cell in load_lab(lab).cells if cell.cell_type == "markdown"]
    texts.append((SOLUTIONS_DIRECTORY / "notes" / f"{lab}.md").read_text(encoding="utf-8"))
    assert [line for text in texts for line in find_accidental_blocks(text)] == []
