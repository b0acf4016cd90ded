"""Test the question banks, by reading them along the paths that each LMS's importer follows."""

import io
import re
from contextlib import chdir
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup
from support.courses import LAB
from support.html_checks import assert_harmless
from support.reports_course import run_gdlabs
from typer.testing import CliRunner

from autograder.cli import app
from autograder.quiz.banks import (
    QuestionGroup,
    draw_group,
    render_canvas_bank,
    render_moodle_bank,
)
from autograder.quiz.concepts import ConceptGenerator, load_generators
from autograder.spec import Question
from autograder.utils.paths import SPECS_DIRECTORY
from gdutils.quiz.models import Option, QuestionKind, QuizQuestion


def read_moodle_bank(content):
    """Return (text, [(option, is_correct, feedback)], general feedback) lists, by topic."""
    groups = {}
    for node in fromstring(content).findall("question"):
        if node.get("type") == "category":
            top, _, topic = node.findtext("category/text").split("/")
            assert top == "top"
            questions = groups[topic] = []
            continue
        assert (node.get("type"), node.findtext("single")) == ("multichoice", "true")
        assert node.findtext("name/text")
        options = [
            (item.findtext("text"), item.get("fraction") == "100", item.findtext("feedback/text"))
            for item in node.findall("answer")
        ]
        questions.append(
            (node.findtext("questiontext/text"), options, node.findtext("generalfeedback/text"))
        )
    return groups


def read_canvas_item(item):
    feedback = {
        node.get("ident"): node.findtext(".//{*}mattext")
        for node in item.findall("{*}itemfeedback")
    }
    weights, comments = {}, {}
    for condition in item.findall(".//{*}respcondition"):
        option_id = condition.findtext(".//{*}varequal")
        weights[option_id] = condition.findtext("{*}setvar") == "100"
        for link in condition.findall("{*}displayfeedback"):
            # The importer takes such an id for feedback on the whole question.
            is_general = re.search("general|all|wrong|correct", link.get("linkrefid"))
            assert bool(is_general) == (option_id is None)
            comments[option_id] = feedback[link.get("linkrefid")]
    options = [
        (
            label.findtext(".//{*}mattext"),
            weights.get(label.get("ident"), False),
            comments.get(label.get("ident"), ""),
        )
        for label in item.findall(".//{*}response_label")
    ]
    return item.findtext("{*}presentation/{*}material/{*}mattext"), options, comments[None]


def read_canvas_bank(content):
    archive = ZipFile(io.BytesIO(content))
    paths = [
        node.get("href")
        for node in fromstring(archive.read("imsmanifest.xml")).findall(".//{*}file")
    ]
    assessment = fromstring(archive.read(paths[0])).find("{*}assessment")
    assert paths[1] == f"{assessment.get('ident')}/assessment_meta.xml"
    assert fromstring(archive.read(paths[1])).findtext("{*}available") == "false"
    item_ids = [item.get("ident") for item in assessment.findall(".//{*}item")]
    assert len(set(item_ids)) == len(item_ids)
    groups = {}
    for section in assessment.findall("{*}section/{*}section"):
        assert section.findtext("{*}selection_ordering/{*}selection/{*}selection_number") == "1"
        groups[section.get("title")] = list(map(read_canvas_item, section.findall("{*}item")))
    return groups


FORMATS = pytest.mark.parametrize(
    ("render_bank", "read_bank"),
    [(render_moodle_bank, read_moodle_bank), (render_canvas_bank, read_canvas_bank)],
)


def extract_text(html):
    return BeautifulSoup(html, "html.parser").text.strip()


def make_group(text):
    options = (Option(text, text), Option("0"), Option("1", "One."), Option("2", "Two."))
    return QuestionGroup(
        "topic", [QuizQuestion(QuestionKind.CONCEPT, "topic", text, options, 1, text)]
    )


@FORMATS
def test_bank_keeps_key_and_explanations(render_bank, read_bank):
    [(text, options, feedback)] = read_bank(render_bank("lab", [make_group("Why?")]))["topic"]
    assert extract_text(text) == extract_text(feedback) == "Why?"
    assert [(extract_text(html), key, extract_text(reason)) for html, key, reason in options] == [
        ("Why?", False, "Why?"),
        ("0", True, ""),
        ("1", False, "One."),
        ("2", False, "Two."),
    ]


@FORMATS
@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (r"Is $a<b_1 * c_2 \& d$?", r"Is \(a<b_1 * c_2 \& d\)?"),
        ("$$\\frac{1}{2}$$", r"$$\frac{1}{2}$$"),
        ("`<b>x</b> &amp; ]]>` < é 漢", "<b>x</b> &amp; ]]> < é 漢"),
        ("a\x0bb\x01c", "a\ufffdb\ufffdc"),
    ],
)
def test_text_survives_in_every_field(render_bank, read_bank, markdown, expected):
    [(text, options, feedback)] = read_bank(render_bank("R&D <1>", [make_group(markdown)]))["topic"]
    for html in (text, options[0][0], options[0][2], feedback):
        assert extract_text(html) == expected


@FORMATS
def test_scripts_are_removed_and_literal_delimiters_are_split(render_bank, read_bank):
    markdown = r"<b onclick=alert(1)>a</b><script>alert(1)</script> \$\$5 or \$\$6"
    [(text, _, _)] = read_bank(render_bank("lab", [make_group(markdown)]))["topic"]
    assert_harmless(text)
    assert "$$" not in text
    assert extract_text(text) == "a $$5 or $$6"


def test_variants_are_distinct_and_depend_on_the_secret():
    generator = load_generators(SPECS_DIRECTORY / LAB)[-1]
    first, same, other = (draw_group(generator, secret, LAB) for secret in "aab")
    assert first == same != other
    assert render_canvas_bank(LAB, [first]) == render_canvas_bank(LAB, [same])
    question = Question("Fixed?", 1, dict.fromkeys((2, 3, 4), "No."), "Yes.")
    fixed_generator = ConceptGenerator("fixed", lambda _: question, generator.path)
    assert len(draw_group(fixed_generator, "a", LAB).questions) == 1


def test_command_writes_both_banks_before_any_submission(new_course):
    root = new_course()
    run_gdlabs(root, "quiz", LAB, "--moodle", "--canvas")
    moodle = read_moodle_bank((root / "quizzes" / LAB / "moodle.xml").read_bytes())
    canvas = read_canvas_bank((root / "quizzes" / LAB / "canvas.zip").read_bytes())
    assert list(moodle) == [generator.name for generator in load_generators(SPECS_DIRECTORY / LAB)]
    for topic, questions in moodle.items():
        assert len(questions) >= 20
        for (text, options, _), canvas_question in zip(questions, canvas[topic], strict=True):
            assert text == canvas_question[0]
            assert [option[:2] for option in options] == [item[:2] for item in canvas_question[1]]
            assert sum(is_correct for _, is_correct, _ in options) == 1


def test_lab_without_generators_is_refused(new_course):
    root = new_course()
    names = [generator.name for generator in load_generators(SPECS_DIRECTORY / LAB)]
    (root / "specs" / LAB / "questions").mkdir(parents=True)
    (root / "specs" / LAB / "questions" / "none.py").write_text(f"excluded = {names}")
    with chdir(root):
        result = CliRunner().invoke(app, ["quiz", LAB, "--moodle"])
    assert "has no concept questions" in f"{result.output}{result.exception}"
    assert not (root / "quizzes").exists()
