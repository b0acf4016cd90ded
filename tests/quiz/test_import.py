"""Test `gdlabs quiz LAB --import`, and where its scores appear."""

import json

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from support.courses import LAB, load_summaries, open_gradebook
from support.lms_downloads import (
    WORKSHEET_HEADER,
    make_canvas_rows,
    make_worksheet_row,
    read_csv_rows,
    run_gdlabs,
    write_grade_file,
)
from support.quizzes import get_wrong_letter, import_rows, read_key

from autograder.course.directory import open_course
from autograder.quiz.codes import format_code
from autograder.quiz.responses import parse_answer, read_response_rows
from autograder.quiz.storage import load_quiz_results
from autograder.reports.feedback.writer import read_feedback
from autograder.utils.errors import UserError

QUIZ = f"{LAB}-quiz"


def load_scores(root):
    return {name: summary.final_score for name, summary in load_summaries(root, QUIZ).items()}


@pytest.fixture
def scored_root(quiz_root):
    key = read_key(quiz_root)
    code, first_letter, _, *other_letters = key["ada"]
    import_rows(quiz_root, [code, get_wrong_letter(first_letter), "", *other_letters], key["cy"])
    return quiz_root


@pytest.mark.parametrize(
    "text",
    [
        "code,1,2\nBCDFGH,A,D\nJKMNPQ,,\n",
        "Quiz of 3 March\n\nCode;Q1;Q2;\r\n bcd-fgh ;a);(d);\r\n",
        "2.0\t1.0\tcode\nOption D\tＡ\tBCDFGH\n",
        "Timestamp,Email,The code on your sheet,Answers [1],Answers [2]\n1/2/27,a@b.c,BCDFGH,A,D",
        "ID,Code,Points - Code,Question 1,Points - Question 1,Question 2\n7,BCDFGH,,A,0,D",
        "code,1,2\nBCDFGH,A,D\ncode,1,2\n",
    ],
)
def test_responses_are_read_as_spreadsheets_and_forms_save_them(tmp_path, text):
    (path := tmp_path / "responses.csv").write_text(text, encoding="utf-8-sig")
    (row,) = read_response_rows(path)
    assert row.code == "BCDFGH"
    assert {number: parse_answer(cell) for number, cell in row.cells.items()} == {1: "A", 2: "D"}


@pytest.mark.parametrize("cell", ["E", "AB", "A or B", "A, C", "?", "2", "A?"])
def test_ambiguous_answer_is_unreadable(cell):
    assert parse_answer(cell) is None


def test_repeated_question_column_is_refused(tmp_path):
    (path := tmp_path / "responses.csv").write_text("code,1,Q1\nBCDFGH,A,B")
    with pytest.raises(UserError, match="question 1 twice"):
        read_response_rows(path)


@given(st.integers(0, 19**5 - 1), st.integers(0, 4), st.integers(1, 18))
def test_two_codes_never_differ_in_only_one_letter(seed, position, step):
    digit = seed // 19**position % 19
    other_seed = seed + ((digit + step) % 19 - digit) * 19**position
    assert sum(map(str.__ne__, format_code(seed), format_code(other_seed))) == 2


def test_bad_rows_are_listed_and_left_out(quiz_root):
    ada, bo, cy = read_key(quiz_root).values()
    output = import_rows(
        quiz_root,
        *(ada, ada, bo, [bo[0], get_wrong_letter(bo[1]), *bo[2:]], [*cy[:-1], "A/B"]),
        [cy[0][:-1] + "A", *cy[1:]],
    )
    assert load_scores(quiz_root) == {"ada": 5, "bo": None, "cy": None}
    for expected in (
        f"row 3 ({ada[0]}, ada): a duplicate",
        *(f"row {number} ({bo[0]}, bo): a duplicate" for number in (4, 5)),
        f"row 6 ({cy[0]}, cy): the answer 'A/B' to question 5 is unreadable",
        f"row 7: the code {cy[0][:-1]}A is unknown. Is it {cy[0]}?",
    ):
        assert expected in output


def test_later_import_of_several_files_keeps_other_scores(scored_root):
    for name in ("ada", "bo"):
        row = ",".join(read_key(scored_root)[name])
        (scored_root / f"{name}.csv").write_text(f"code,1,2,3,4,5\n{row}")
    output = run_gdlabs(scored_root, "quiz", LAB, "--import", "ada.csv", "bo.csv")
    assert "ada: 3 is now 5." in output
    assert load_scores(scored_root) == {"ada": 5, "bo": 5, "cy": 5}


def test_scores_reach_the_gradebook_export_and_term_report(scored_root):
    with open_gradebook(scored_root) as gradebook:
        submission = gradebook.find_submission(QUIZ, "ada")
        assert (submission.score, submission.max_score) == (3, 5)
        assert not submission.needs_manual_grade
    run_gdlabs(scored_root, "export")
    rows = [row for row in read_csv_rows(scored_root) if row["assignment"] == QUIZ]
    assert [(row["student_id"], row["score"], row["status"]) for row in rows] == [
        *(("ada", "3", "graded"), ("bo", "", "missing"), ("cy", "5", "graded"))
    ]
    run_gdlabs(scored_root, "report")
    assert QUIZ in (scored_root / "reports" / "term.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("title", [QUIZ, "Lab 2 quiz", "Quiz: Linear regression"])
def test_score_reaches_its_own_column_of_the_lms_file(scored_root, title):
    headings, points, row = make_canvas_rows(("1", "Doe, Ada", "ada", "A"))
    headings[-1] = "Lab 2: Linear regression (77)"
    path = write_grade_file(
        scored_root, [[*headings, f"{title} (78)"], [*points, "10"], [*row, ""]]
    )
    run_gdlabs(scored_root, "export", "--canvas", path)
    assert read_csv_rows(scored_root)[1][f"{title} (78)"] == "6"


def test_score_reaches_a_moodle_worksheet(scored_root):
    rows = [WORKSHEET_HEADER, make_worksheet_row(7, "Ada Doe", "ada@example.org", maximum="5")]
    with open_gradebook(scored_root) as gradebook:
        gradebook.update_or_create_student("ada", email="ada@example.org")
    run_gdlabs(
        scored_root, "export", "--lab", QUIZ, "--moodle", write_grade_file(scored_root, rows)
    )
    assert read_csv_rows(scored_root)[0]["Grade"] == "3"


def test_feedback_explains_each_question(scored_root):
    course = open_course(scored_root)
    results = load_quiz_results(course, LAB)["ada"].questions
    writer = read_feedback(course, LAB)
    page = BeautifulSoup(writer.render_file("ada", ".html"), "html.parser")
    blocks = page.select("#quiz .quiz-question")
    assert ["full" in block["class"] for block in blocks] == [False, False, True, True, True]
    for explanation in (results[0].question.explanation, results[0].chosen_option.explanation):
        assert explanation.replace("`", "") in blocks[0].text
    sources = [cell["source"] for cell in json.loads(writer.render_file("ada", ".ipynb"))["cells"]]
    assert sum(source.startswith("### Question") for source in sources) == 5
    assert b'id="quiz"' not in writer.render_file("bo", ".html")


def test_student_without_a_submission_gets_a_quiz_page(scored_root):
    run_gdlabs(scored_root, "feedback", QUIZ)
    (path,) = (scored_root / "feedback" / "cy" / QUIZ).glob("*.html")
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    assert page.select_one("#score").text == "5 / 5"
    assert len(page.select(".quiz-question .comment")) == 5
