"""Test `gdlabs quiz LAB`."""

import io
import shutil
from dataclasses import replace
from statistics import mean

import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader
from support.courses import LAB, load_summaries, make_solved_notebook, submit_notebook
from support.instructor_labs import (
    CUSTOM_LAB,
    grade_submissions,
    open_course_with_notices,
    snapshot_files,
    submit_answers,
)
from support.lms_downloads import run_gdlabs
from support.quiz_reader import find_correct_indices
from support.quizzes import import_rows, read_key

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.distribution.new_term import copy_course
from autograder.grading.simulation import simulate_class
from autograder.quiz.rendering import PrintedSheet, render_sheets
from autograder.quiz.sheets import write_quiz_sheets
from autograder.quiz.storage import load_quiz_record
from autograder.utils.errors import UserError
from gdutils.quiz.models import OPTION_LETTERS


def load_sheets(root, lab=LAB):
    return {sheet.student_id: sheet for sheet in load_quiz_record(open_course(root), lab).sheets}


def write_sheets(root, lab=LAB, question_count=None):
    return write_quiz_sheets(open_course_with_notices(root)[0], lab, question_count)


def test_each_enrolled_student_gets_five_questions_on_passing_code(quiz_template):
    sheets = load_sheets(quiz_template)
    assert {
        name: [item.kind for item in sheet.questions].count("concept")
        for name, sheet in sheets.items()
    } == {"ada": 2, "bo": 2, "cy": 5}
    assert len({question.kind for question in sheets["ada"].questions}) >= 3
    assert {item.topic for item in sheets["bo"].questions if item.listing} == {"compute_cost"}
    for name, sheet in sheets.items():
        letters = [question.answer_letter for question in sheet.questions]
        assert read_key(quiz_template)[name] == [sheet.code, *letters]
        for question in filter(lambda question: question.listing, sheet.questions):
            assert find_correct_indices(question) == [question.answer_index]


def test_page_has_codes_listings_and_formulas(quiz_template):
    page = BeautifulSoup(
        (quiz_template / "quizzes" / LAB / "sheets.html").read_bytes(), "html.parser"
    )
    sections = page.select("section")
    assert [section.select_one(".sheet-code").text for section in sections] == [
        row[0] for row in read_key(quiz_template).values()
    ]
    assert "def compute_cost(x, y, w, b):" in sections[1].select_one("pre.code").text
    assert "<b>Cy</b> Zed" in sections[2].header.text
    assert sections[2].select("math") and "$" not in sections[2].text


def test_page_does_not_depend_on_the_key(quiz_template):
    sheet = load_sheets(quiz_template)["ada"]
    other_data = [
        data
        | {"answer": "A", "explanation": "", "options": [[text, ""] for text, _ in data["options"]]}
        for data in sheet.question_data
    ]
    pages = {
        render_sheets(LAB, [PrintedSheet(item, "", "")])
        for item in (sheet, replace(sheet, question_data=other_data))
    }
    assert len(pages) == 1


def test_sheets_are_the_same_when_generated_again(quiz_root):
    files = snapshot_files(quiz_root / "quizzes")
    shutil.rmtree(quiz_root / ".gdlabs" / "quizzes")
    shutil.rmtree(quiz_root / "quizzes")
    write_sheets(quiz_root)
    assert snapshot_files(quiz_root / "quizzes") == files


def test_edited_response_form_is_never_overwritten(quiz_root):
    path = quiz_root / "quizzes" / LAB / "responses.csv"
    content = path.read_bytes().replace(b",,,,,", b",A,,,,", 1)
    path.write_bytes(content)
    assert "left as it is" in run_gdlabs(quiz_root, "quiz", LAB)
    assert path.read_bytes() == content


def test_ungraded_lab_is_refused(course):
    with pytest.raises(UserError, match=f"gdlabs grade {LAB}"):
        write_sheets(course)


@pytest.mark.long
def test_earlier_sheet_is_scored_after_a_resubmission(quiz_root):
    old_key = read_key(quiz_root)
    submit_notebook(quiz_root, "bo", make_solved_notebook(compute_cost=None))
    assert write_sheets(quiz_root).ungraded_ids == ["bo"]
    assert read_key(quiz_root) == old_key
    grade_submissions(quiz_root, LAB)
    assert write_sheets(quiz_root).replaced_ids == ["bo"]
    new_key = read_key(quiz_root)
    assert new_key["ada"] == old_key["ada"] and new_key["bo"][0] != old_key["bo"][0]
    import_rows(quiz_root, old_key["bo"])
    assert load_summaries(quiz_root, f"{LAB}-quiz")["bo"].final_score == 5


@pytest.mark.long
def test_another_secret_gives_other_sheets(quiz_root):
    old_sheets = load_sheets(quiz_root)
    (quiz_root / ".gdlabs" / "secret").write_text("0" * 64)
    for sheet in write_sheets(quiz_root).sheets:
        old_sheet = old_sheets[sheet.student_id]
        assert sheet.code != old_sheet.code
        assert [item.text for item in sheet.questions] != [
            item.text for item in old_sheet.questions
        ]


@pytest.mark.long
def test_new_term_has_generators_but_no_quiz_data(quiz_root, tmp_path):
    path = quiz_root / "specs" / LAB / "questions" / "_helpers.py"
    path.parent.mkdir(parents=True)
    path.write_text("")
    import_rows(quiz_root, read_key(quiz_root)["ada"])
    copy_course(quiz_root, tmp_path / "next")
    assert (tmp_path / "next" / path.relative_to(quiz_root)).is_file()
    code = read_key(quiz_root)["ada"][0].encode()
    assert not any(code in content for content in snapshot_files(tmp_path / "next").values())
    with open_course(tmp_path / "next").open_gradebook() as gradebook:
        assert f"{LAB}-quiz" not in [assignment.name for assignment in gradebook.assignments]


@pytest.mark.long
def test_lab_without_generators_has_only_code_questions(custom_course):
    source = (
        "def mean_miss(predictions, targets):\n    return np.mean(np.abs(predictions - targets))"
    )
    submit_answers(custom_course, "bo")
    grade_submissions(custom_course)
    with pytest.raises(UserError, match="No question can be made"):
        write_sheets(custom_course, CUSTOM_LAB)
    submit_answers(custom_course, "ada", mean_miss=source)
    grade_submissions(custom_course)
    report = write_sheets(custom_course, CUSTOM_LAB)
    ada, bo = report.sheets
    assert len(ada.questions) == 5 and len({question.kind for question in ada.questions}) == 3
    assert bo.questions == []
    assert "No questions, as no passing code can be quizzed:\n  bo" in "\n".join(
        report.format_lines()
    )


@pytest.fixture(scope="module")
def class_root(new_course):
    root = new_course()
    (root / ".gdlabs" / "secret").write_text("1" * 64)
    simulate_class(open_course(root), load_lab(LAB), 24)
    grade_submissions(root, LAB)
    write_sheets(root)
    return root


@pytest.mark.long
def test_guessing_and_copying_earn_under_40_percent(class_root):
    sheets = [sheet.questions for sheet in load_sheets(class_root).values()]
    questions = [question for sheet in sheets for question in sheet]
    for letter in OPTION_LETTERS:
        assert mean(question.answer_letter == letter for question in questions) < 0.4
    longest_options = [max(item.options, key=lambda option: len(option.text)) for item in questions]
    keys = [question.options[question.answer_index] for question in questions]
    assert mean(map(lambda option, key: option is key, longest_options, keys)) < 0.4
    neighbours = [question for sheet in [*sheets[1:], sheets[0]] for question in sheet]
    assert (
        mean(a.answer_letter == b.answer_letter for a, b in zip(questions, neighbours, strict=True))
        < 0.4
    )


@pytest.mark.long
@pytest.mark.parametrize("question_count", [5, 10])
def test_each_sheet_prints_on_one_page(class_root, browser, question_count, tmp_path):
    root = shutil.copytree(class_root, tmp_path / "course")
    sheets = write_sheets(root, question_count=question_count).sheets
    page = browser.new_page()
    page.goto((root / "quizzes" / LAB / "sheets.html").as_uri())
    for paper in ("A4", "Letter"):
        pages = PdfReader(io.BytesIO(page.pdf(format=paper))).pages
        assert len(pages) == len(sheets)
        assert sheets[-1].code in pages[-1].extract_text().replace(" ", "")
