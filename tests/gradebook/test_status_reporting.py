"""Exports, reports and formgrader's lists agree on groups, repeated checks and archived labs."""

import json
import shutil

import pytest
from bs4 import BeautifulSoup
from support.gradebook_course import (
    LAB,
    POINTS,
    CourseDriver,
    NotebookSources,
    make_cell,
    make_notebook,
)

from autograder.gradebook.enrolment import save_groups
from autograder.gradebook.graded_cells import find_reported_lab
from autograder.gradebook.status import Status, load_lab_summary
from autograder.grading.batch import grade_lab
from autograder.reports.lab_report import write_report
from autograder.reports.term_report import build_term_report, write_term_report
from autograder.reports.terminal_summary import format_grading_summary


@pytest.fixture
def driver(tmp_path):
    return CourseDriver(tmp_path / "course").create()


def read_lab_summary(driver):
    with driver.course.open_gradebook() as gradebook:
        return load_lab_summary(driver.course, gradebook, LAB)


def read_page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def read_term_rows(driver):
    rows = read_page(write_term_report(driver.course)).select("#students tbody tr")
    return [" ".join(row.get_text().split()) for row in rows]


def test_members_have_their_groups_score_and_status(driver):
    for student in ("team", "other-team", "cy"):
        driver.submit_notebook(student, NotebookSources())
    driver.grade_submissions()
    driver.set_grade_columns("team", "why", manual_score=1)
    with driver.course.open_gradebook() as gradebook:
        for student in ("ada", "bo", "di", "ed"):
            gradebook.add_student(student)
    save_groups(driver.course, LAB, {"team": ["ada", "cy", "di"], "other-team": ["bo", "di"]})
    save_groups(driver.course, "earlier_lab", {"ed": []})

    individuals = read_lab_summary(driver).individuals
    assert {member.student.id: (member.status, member.final_score) for member in individuals} == {
        "ada": (Status.GRADED, 4),
        "bo": (Status.TO_MARK, None),
        "cy": (Status.TO_MARK, None),  # An individual submission takes precedence.
        "di": (Status.ATTENTION, None),  # Both groups have a submission.
    }
    assert read_term_rows(driver) == [
        "ada 4 80%",
        "bo 3 so far 100%",
        "cy 3 so far 100%",
        "di needs attention",
    ]
    assert [driver.export_grades()["ada"][key] for key in ("status", "score")] == ["graded", "4"]
    report = read_page(write_report(driver.course, LAB))
    assert report.select_one("[data-student=ada]")["data-final"] == "4.0"
    assert not report.select("#missing")
    assert driver.formgrader.get_student("ada")["score"] == 4
    (submission,) = driver.formgrader.get_student_submissions("ada")
    assert (submission["student"], submission["score"]) == ("ada", 4)
    assert driver.formgrader.get_student_notebook_submissions("ada", LAB)[0]["score"] == 4

    # A submitter who is listed as a member is a person, in this lab and in others.
    save_groups(driver.course, LAB, {"cy": ["cy", "bo"], "team": ["ada"], "other-team": ["di"]})
    save_groups(driver.course, "earlier_lab", {"ed": ["ed", "ada"]})
    individuals = read_lab_summary(driver).individuals
    assert [member.student.id for member in individuals] == ["ada", "bo", "cy", "di", "ed"]


@pytest.mark.long
def test_exercise_checked_in_two_cells_is_one_exercise(custom_course):
    source_path = custom_course / "source" / "ridge" / "ridge.ipynb"
    content = json.loads(source_path.read_bytes())
    cells = content["cells"]
    index = next(
        i for i, notebook_cell in enumerate(cells) if "check(" in "".join(notebook_cell["source"])
    )
    cells[index]["metadata"]["nbgrader"]["points"] = 2
    check_source = "".join(cells[index]["source"])
    cells.insert(index + 1, make_cell("again", check_source, grade=True, locked=True, points=5))
    source_path.write_text(json.dumps(content))
    solved_text = json.dumps(content)
    for student, text in {
        "ada": solved_text,
        "bo": solved_text.replace("return ", "return 1+"),
    }.items():
        (custom_course / "submitted" / student / "ridge").mkdir(parents=True)
        (custom_course / "submitted" / student / "ridge" / "ridge.ipynb").write_text(text)
    driver = CourseDriver(custom_course)
    grade_lab(driver.course, "ridge")

    with driver.course.open_gradebook() as gradebook:
        lab_summary = load_lab_summary(driver.course, gradebook, "ridge")
    name = lab_summary.cells[0].exercise
    assert [graded_cell.title for graded_cell in lab_summary.cells[:2]] == [
        f"{name} (part 1)",
        f"{name} (part 2)",
    ]
    assert [row[name] for row in driver.export_grades().values()] == ["7", "0"]
    assert [len(students) for _, _, students in lab_summary.list_mistakes()] == [1]
    assert not build_term_report([lab_summary]).rows[1].repeated_mistakes


@pytest.mark.parametrize("directories", [["source"], ["source", "release"]])
def test_archived_lab_stays_in_the_reports(driver, directories):
    driver.submit_notebook("ada", NotebookSources())
    driver.grade_submissions()
    driver.set_grade_columns("ada", "why", manual_score=1)
    driver.set_grade_columns("ada", "test_quad", comment="Neat.")
    rows_before, cells_before = read_term_rows(driver), read_lab_summary(driver).cells
    for directory in directories:
        shutil.rmtree(driver.root / directory / LAB)
    assert read_term_rows(driver) == rows_before == ["ada 4 80%"]
    assert read_lab_summary(driver).cells == cells_before
    assert [row["score"] for row in driver.formgrader.get_student_submissions("ada")] == [4]
    assert driver.export_grades()["ada"]["score"] == "4"
    assert find_reported_lab(driver.course, LAB) == LAB


def test_manually_graded_corrupt_file_no_longer_needs_attention(driver):
    driver.submit_notebook("ada", make_notebook(NotebookSources())[:200])
    driver.grade_submissions()
    assert driver.load_summaries()["ada"].status is Status.ATTENTION
    for name, points in POINTS.items():
        driver.set_grade_columns("ada", name, manual_score=points / 2)
    text = format_grading_summary(driver.course, LAB, driver.grade_submissions())
    assert driver.load_summaries()["ada"].final_score == 2.5
    assert "attention" not in text + str(driver.export_grades())
    assert "could not be run" not in write_report(driver.course, LAB).read_text(encoding="utf-8")
    assert not driver.formgrader.get_notebook_submissions(LAB, LAB)[0]["flagged"]


@pytest.mark.long
def test_formgrader_subtotals_and_averages_add_up(driver):
    driver.submit_notebook("ada", NotebookSources(), "2027-10-11 12:00:00")
    driver.grade_submissions()
    driver.set_grade_columns("ada", "why", manual_score=2)

    def assert_scores(code_score, written_score):
        api = driver.formgrader
        rows = api.get_submissions(LAB) + api.get_notebook_submissions(LAB, LAB)
        rows += api.get_student_submissions("ada") + api.get_student_notebook_submissions(
            "ada", LAB
        )
        expected = pytest.approx([code_score + written_score, code_score, written_score, 0])
        keys = ["score", "code_score", "written_score", "task_score"]
        for row in rows:
            assert [row[key] for key in keys] == expected
        for row in [api.get_assignment(LAB), *api.get_notebooks(LAB)]:
            assert [row[f"average_{key}"] for key in keys] == expected

    assert_scores(3, 2)
    driver.run_db_assignment_add("2027-10-10 12:00:00 UTC")
    assert_scores(2.7, 1.8)
    driver.course.config.LatePolicy.percent_per_day = 50
    assert_scores(1.5, 1)
    driver.submit_notebook("ada", NotebookSources(why="Another answer."), "2027-10-09 12:00:00")
    driver.grade_submissions()
    assert_scores(3, 0)
