"""Test the lab report on a simulated class with planted copies, a quiz and a rubric."""

import json

import pytest
from support.courses import LAB, load_references, make_solved_notebook, submit_notebook
from support.reports_course import HTML_INJECTION, extract_text, parse_page, run_gdlabs

from autograder.course.directory import open_course
from autograder.gradebook.enrolment import save_groups
from autograder.gradebook.graded_cells import read_layout
from autograder.gradebook.manual_grades import (
    RubricGrade,
    build_rubric_change,
    read_stored_grades,
    write_grade_changes,
)
from autograder.gradebook.rubrics import RubricItem, load_or_create_rubric
from autograder.gradebook.transaction import open_transaction
from autograder.grading.batch import grade_lab
from autograder.grading.simulation import strip_solution_markers
from autograder.quiz.scoring import import_responses
from autograder.quiz.sheets import write_quiz_sheets

pytestmark = pytest.mark.long

COST = "def compute_cost(x, y, w, b):\n    "
PREDICT = "def predict(x, w, b):\n    return w * x + b  # "
COMMENT = f"my first attempt kept blowing up until Sam said the array was reused {HTML_INJECTION}"
TEAM_COMMENT = (
    "we wrote this part together in the library on Tuesday after our second lecture ended"
)
TASK = "Return a 1-D array (or a list) with one predicted price for each size. " + (
    "For one house, the prediction is its size times the weight, plus the bias."
)
ANSWERS = {
    "ada": {},
    "abe": {},
    "bo": {"compute_cost": COST + "return np.sum(np.abs(w * x + b - y) ** 3) / 7"},
    "bea": {"compute_cost": COST + "e = x * w + b - y\n    return sum(abs(e) ** 3) / 7"},
    "cy": {"predict": PREDICT + COMMENT},
    "cal": {"predict": PREDICT + COMMENT.upper()},
    "dee": {"compute_cost": COST + "return np.mean((w * x + b - y) ** 2)"},
    "dan": {"compute_cost": COST + "return np.mean((w * x + b - y) ** 2)"},
    "eve": {"predict": PREDICT + TASK},
    "eli": {"predict": PREDICT + TASK},
    "fay": {"predict": PREDICT + TEAM_COMMENT},
    "flo": {"predict": PREDICT + TEAM_COMMENT},
    "gus": {"compute_cost": None, "compute_gradient": None},
}
CORRECT_COUNTS = {"ada": 5, "abe": 3, "cy": 2, "hal": 0, "gus": 0}


def mark_with_rubric(course):
    lines = [(1, r"It overshoots if $\alpha > 2$."), (1, "The slope grows."), (-0.5, "Too long.")]
    rubric = [RubricItem(number, *line) for number, line in enumerate(lines)]
    selections = {"ada": [0, 1], "abe": [0, 2], "bo": [0], "bea": []}
    with course.open_gradebook() as database, open_transaction(course, database, LAB):
        cell = read_layout(course, database, LAB).cells[-1]
        load_or_create_rubric(database, LAB, cell.key, rubric)
        grades = read_stored_grades(course, database, LAB, cell, list(selections))
        changes = [
            build_rubric_change(grades[student], RubricGrade(numbers, 0, ""), rubric)
            for student, numbers in selections.items()
        ]
        write_grade_changes(course, database, LAB, changes)


def answer_quiz(course):
    rows = ["code,1,2,3,4,5"]
    for sheet in write_quiz_sheets(course, LAB).sheets:
        if (count := CORRECT_COUNTS.get(sheet.student_id)) is not None:
            letters = [
                "ABCD"[question.answer_index - (index >= count)]
                for index, question in enumerate(sheet.questions)
            ]
            rows.append(",".join([sheet.code, *letters]))
    (course.root / "typed.csv").write_text("\n".join(rows))
    import_responses(course, LAB, [course.root / "typed.csv"])


@pytest.fixture(scope="module")
def report_path(new_course):
    root = new_course()
    solved = {name: strip_solution_markers(code) for name, code in load_references().items()}
    for student, answers in ANSWERS.items():
        submit_notebook(root, student, make_solved_notebook(**solved | answers))
    submit_notebook(root, "hal", json.loads((root / "source" / LAB / f"{LAB}.ipynb").read_bytes()))
    course = open_course(root)
    save_groups(course, LAB, {"fay": ["fay", "flo"]})
    grade_lab(course, LAB)
    mark_with_rubric(course)
    answer_quiz(course)
    run_gdlabs(root, "report", f"{LAB}-quiz")
    return root / "reports" / f"{LAB}.html"


def list_rows(path, anchor):
    return {
        extract_text(row.th): " | ".join(map(extract_text, row.select("td")))
        for row in parse_page(path).select(f"#{anchor} tr")
    }


def test_only_planted_copies_are_listed(report_path):
    assert list_rows(report_path, "reference-text") == {"hal": "BEGIN SOLUTION END SOLUTION"}
    assert list_rows(report_path, "shared") == {
        "bea bo": "The same wrong results in compute_cost",
        "cal cy": f"The same words in a comment: {COMMENT.upper()}",
    }


def test_students_with_passing_code_and_failing_quiz_are_listed(report_path):
    rows = list_rows(report_path, "quiz-failed")
    assert [(student, text.partition(" | Missed")[0]) for student, text in rows.items()] == [
        ("hal", "code 10 of 10 | quiz 0 of 5"),
        ("cy", "code 10 of 10 | quiz 2 of 5"),
    ]


def test_rates_cover_every_response_and_rubric_item(report_path):
    page = parse_page(report_path)
    rubric_rates = [extract_text(tag) for tag in page.select("#rubric-rates .figure")]
    assert rubric_rates == ["75% 3 of 4", "25% 1 of 4", "75% 3 of 4"]
    counts = [tag.text.split(" of ") for tag in page.select("#question-rates .figure .id")]
    assert [sum(map(int, column)) for column in zip(*counts, strict=True)] == [10, 25]


def test_page_opens_an_example_and_fits_a_phone(report_path, browser):
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto(report_path.as_uri())
    page.locator("#question-rates summary").first.click()
    assert page.locator(".example").first.is_visible()
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.close()
