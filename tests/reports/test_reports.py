"""Test the lab report and the term report."""

import pytest
from nbgrader.api import Student
from support.courses import LAB, QUESTION, open_gradebook, set_manual_score
from support.reports_course import (
    HTML_INJECTION,
    PLAIN_ASSIGNMENT,
    copy_graded_course,
    extract_text,
    parse_page,
    run_gdlabs,
)

from autograder.course.directory import open_course
from autograder.gradebook.cell_results import CellResult
from autograder.gradebook.enrolment import save_sections
from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary
from autograder.reports.statistics import compute_percent, list_common_mistakes
from autograder.reports.term_report import build_term_report


@pytest.fixture
def root(new_course, tmp_path):
    root = copy_graded_course(new_course, tmp_path / "course")
    with open_gradebook(root) as database:
        database.update_or_create_student("bo", first_name="Bo", last_name=HTML_INJECTION)
        database.add_student("eve")
    return root


def generate_report(root, *lab):
    run_gdlabs(root, "report", *lab)
    return parse_page(root / "reports" / f"{lab[0] if lab else 'term'}.html")


def make_lab_summary(name, **causes):
    """Return a one-exercise lab. Each cause is a diagnosis, "" if correct, or None if missing."""
    graded_cell, students = (
        GradedCell("n/check_f", "f", 2, is_manually_graded=False, exercise="f"),
        [],
    )
    for student, cause in causes.items():
        result = CellResult(
            0 if cause else 2, cause=cause or "", diagnosis_message=f"Told to {student}."
        )
        status = Status.MISSING if cause is None else Status.GRADED
        students.append(
            SubmissionSummary(Student(id=student), status, [], {graded_cell.key: result})
        )
    return LabSummary(name, None, [graded_cell], students)


def test_percent_never_rounds_to_0_or_100():
    expected = {(4, 30): 13, (26, 30): 87, (1, 8): 13, (1, 300): 1, (299, 300): 99, (0, 5): 0}
    assert {pair: compute_percent(*pair) for pair in expected} == expected


def test_lab_report_shows_pass_rates(root):
    with open_gradebook(root) as database:
        database.find_grade("check_compute_cost", LAB, LAB, "bo").extra_credit = 2
        database.db.commit()
    rows = {row.th.text: row for row in generate_report(root, LAB).select(".rates tr")}
    assert extract_text(rows["predict"]) == "predict 67%"
    assert rows[QUESTION].div["title"] == "0 full points, 0 fewer, 2 not attempted, 1 to mark"
    assert rows["compute_cost"].div["title"].startswith("1 full points, 1 fewer, 1 not attempted")


def test_lab_report_lists_struggling_students_and_mistakes(root):
    save_sections(open_course(root), {"cy": "Tuesday"})
    page = generate_report(root, LAB)
    (row,) = page.select("#help tr")
    assert extract_text(row.th) == "cy · Tuesday" and "of 12" in row.text
    assert "predict: " in row.text and "Not attempted: compute_cost, compute_gradient" in row.text
    mistake = next(element for element in page.select(".finding") if "no half" in element.text)
    assert "exactly twice" in mistake.text and extract_text(mistake.li) == f"Bo {HTML_INJECTION} bo"
    for anchor, expected_text in (
        ("attention", "is a PDF"),
        ("to-mark", QUESTION),
        ("missing", "eve"),
    ):
        assert expected_text in page.find(id=anchor).text
    assert not page.select("img, script")


def test_common_mistake_has_student_count_and_example_message():
    (mistake,) = list_common_mistakes(
        make_lab_summary("a", ada="wrong operator", bo="wrong operator", cy="")
    )
    assert (len(mistake.students), mistake.message) == (2, "For example: Told to ada.")


def test_term_report_shows_scores_by_student_and_lab(root):
    set_manual_score(root, "ada", 1)
    rows = [
        [extract_text(cell) for cell in row.select("th, td")]
        for row in generate_report(root).select(".term tr")
    ]
    assert rows[0] == ["Student", f"{LAB}of 12", f"{PLAIN_ASSIGNMENT}of 4", "Share"]
    assert rows[1] == ["ada", "11", "2.5 so far", "90%"]
    assert rows[4:6] == [
        ["dee", "needs attention", "missing", "0%"],
        ["eve", *["missing"] * 2, "0%"],
    ]
    run_gdlabs(root, "due", PLAIN_ASSIGNMENT, "2099-01-01 12:00 UTC")
    assert "not due" in generate_report(root).select(".term tr")[5].text


def test_term_report_finds_at_risk_students_and_recurring_mistakes():
    sign_error, generic_cause = "wrong sign", "no diagnosis"
    term = build_term_report(
        [
            make_lab_summary(
                "a",
                repeat=sign_error,
                improved=sign_error,
                recent="",
                absent="",
                correct="",
                once="no half",
            ),
            make_lab_summary(
                "b", repeat=sign_error, improved="", recent="", absent="", correct="", once=""
            ),
            make_lab_summary(
                "c", repeat="", improved="", recent=generic_cause, absent=None, correct="", once=""
            ),
            make_lab_summary("d", repeat=None, improved=None),
        ]
    )
    assert [column.lab for column in term.columns] == ["a", "b", "c"]
    assert [row.student.id for row in term.at_risk_students] == ["repeat", "absent", "recent"]
    (recurring,) = term.recurring_mistakes
    assert (recurring.name, recurring.exercises) == (sign_error, ["f (a)", "f (b)"])
    assert [row.student.id for row in recurring.repeating_students] == ["repeat"]


def test_reports_are_written_for_course_without_submissions(course):
    assert "No scores yet" in generate_report(course, LAB).text
    assert "No scores yet" in generate_report(course).text


def test_reports_fit_narrow_viewport_and_make_no_requests(root, browser):
    page, requests = browser.new_page(viewport={"width": 340, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    generate_report(root, LAB), generate_report(root)
    for name in (LAB, "term"):
        page.goto((root / "reports" / f"{name}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        assert page.locator("#help").get_by_text("cy", exact=True).is_visible()
    assert len(requests) == 2
    page.close()
