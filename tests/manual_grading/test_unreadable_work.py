"""Test that work which the grader did not read is never displayed as blank, or grouped."""

import shutil

import pytest
from support.manual_grading_course import (
    LAB,
    MODEL_ANSWER,
    RUBRIC_KEY,
    STUB,
    TEST_KEY,
    MarkingDriver,
    make_lab_cells,
    read_rows,
    serialize_notebook,
)

from autograder.gradebook.manual_grades import read_stored_grades
from autograder.gradebook.repository import SheetRow, save_sheet_rows
from autograder.grading import batch
from autograder.manual_grading.sheet_export import compute_answer_digest, write_sheets
from autograder.manual_grading.views import compute_handle
from autograder.worker.task import report_grader_error

SCRIPT_FILES = {"work.py": b"def half(x):\n    return x / 2\n"}
BLANK_CODE = "def half(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
UNREAD_SUBMISSIONS = {
    "cut": ([], {f"{LAB}.ipynb": serialize_notebook(make_lab_cells("An essay."))[:-400]}),
    "pdf": ([], {f"{LAB}.ipynb": b"%PDF-1.4"}),
    "script": (make_lab_cells(STUB, BLANK_CODE, "Much more."), SCRIPT_FILES),
}
STUDENTS = [f"{scenario}{number}" for scenario in UNREAD_SUBMISSIONS for number in (1, 2)]


@pytest.fixture(scope="module")
def graded_course(template_course, tmp_path_factory):
    driver = MarkingDriver(
        shutil.copytree(template_course, tmp_path_factory.mktemp("unread") / "course")
    )
    solution = "def half(x):\n    # BEGIN SOLUTION\n    return x / 2\n    # END SOLUTION"
    source = serialize_notebook(make_lab_cells(MODEL_ANSWER, solution, "Anything."))
    (driver.root / "source" / LAB / f"{LAB}.ipynb").write_bytes(source)
    for student in STUDENTS:
        driver.submit_notebook(student, *UNREAD_SUBMISSIONS[student[:-1]])
    for student in ("sheet1", "sheet2"):
        driver.submit_notebook(
            student, make_lab_cells("See my spreadsheet."), {"work.xlsx": student.encode()}
        )
    driver.grade_submissions()
    return driver.root


@pytest.fixture
def driver(graded_course, tmp_path):
    return MarkingDriver(shutil.copytree(graded_course, tmp_path / "course"))


def list_groups(driver, key):
    return driver.load_groups(key, driver.load_results().keys()).keys()


@pytest.mark.parametrize("key", [RUBRIC_KEY, TEST_KEY])
def test_unread_submissions_are_not_grouped(driver, key):
    assert list_groups(driver, key) >= {*STUDENTS, "ada bob"}


def test_equal_text_with_different_files_is_not_grouped(driver):
    assert list_groups(driver, RUBRIC_KEY) >= {"sheet1", "sheet2"}


@pytest.mark.long
def test_submissions_with_grader_error_are_not_grouped(driver, monkeypatch):
    for student in ("una", "val"):
        driver.submit_notebook(student, make_lab_cells(f"The essay of {student}."))
    monkeypatch.setattr(
        batch, "_get_task_result", lambda job, _: report_grader_error(job, OSError("disk"))
    )
    driver.grade_submissions()
    assert list_groups(driver, RUBRIC_KEY) >= {"una", "val"}
    answers = driver.call_action("get_answers", key=RUBRIC_KEY, students=[compute_handle("una")])
    assert "The grader failed" in answers[compute_handle("una")]["unread_reason"]


def test_export_omits_unread_submissions(driver):
    export = write_sheets(driver.course, LAB, 1)
    assert all(row["answer"] for row in read_rows(export.paths[0]))
    assert export.unread_count == 10


def test_blank_row_for_unread_submission_is_rejected(driver):
    """Cyd represents work that was read only after the export, as after a grader error."""
    course = driver.course
    with course.open_gradebook() as gradebook:
        graded_cell = driver.find_graded_cell(RUBRIC_KEY)
        grades = read_stored_grades(
            course, gradebook, LAB, graded_cell, [*STUDENTS, "cyd"]
        ).values()
        input_hashes = {grade.submission_id: grade.result.input_hash for grade in grades}
        save_sheet_rows(
            gradebook,
            LAB,
            {"id-1": SheetRow(RUBRIC_KEY, 2, input_hashes, compute_answer_digest(""))},
        )
        gradebook.db.commit()
    report = driver.import_sheets([{"id": "id-1", "answer": "", "points": "0"}])
    assert driver.load_scores() == {}
    assert "did not show" in report.rejections[0]


def test_imported_comment_is_matched_by_whole_lines(driver):
    (path,) = write_sheets(driver.course, LAB, 1).paths
    row = next(row for row in read_rows(path) if row["answer"].startswith("The square"))
    driver.save_mark("cyd", adjustment=1, comment="Good start")
    driver.import_sheets([row | {"points": "1", "comment": "Good"}])
    assert driver.load_results()["cyd"].comment == "Good start\nGood"
