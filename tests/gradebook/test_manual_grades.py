"""A manual grade is valid only while the work and the maximum points are unchanged."""

import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from nbgrader.apps import ExportApp
from nbgrader.plugins import CsvExportPlugin
from support.gradebook_course import LAB, POINTS, CourseDriver, NotebookSources, make_notebook

from autograder.gradebook.cell_results import ManualGrade
from autograder.gradebook.deadlines import set_due_date
from autograder.gradebook.graded_cells import read_layout
from autograder.gradebook.schema import METADATA
from autograder.gradebook.status import Status
from autograder.gradebook.transaction import record_superseded_submissions
from autograder.utils.errors import UserError

WRONG_HELPER = NotebookSources(helper="def factor():\n    return 3")


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    """Create a course in which ada's submission of 12 October has the final score 5 of 5."""
    driver = CourseDriver(tmp_path_factory.mktemp("model") / "course").create()
    driver.submit_notebook("ada", NotebookSources(), "2027-10-12 12:00:00")
    driver.grade_submissions()
    driver.set_grade_columns(
        "ada", "why", manual_score=2, needs_manual_grade=False, comment="Good."
    )
    return driver.root


@pytest.fixture
def driver(template_directory, tmp_path):
    return CourseDriver(shutil.copytree(template_directory, tmp_path / "course"))


@pytest.mark.long
def test_manual_override_becomes_stale_when_helper_cell_changes(driver):
    driver.submit_notebook("ada", WRONG_HELPER)
    driver.grade_submissions()
    driver.set_grade_columns("ada", "test_double", manual_score=0.5)
    assert driver.export_grades()["ada"]["score"] == "3.5"
    driver.submit_notebook("ada", NotebookSources())
    driver.grade_submissions()
    row = driver.export_grades()["ada"]
    assert (row["status"], row["score"], row["test_double"], row["why"]) == ("to mark", "", "", "2")
    assert "A cell or a file that the answer uses has changed" in row["notes"]
    assert "It had 0.5 of 2." in row["notes"]
    assert driver.list_formgrader_labels() == {"ada": "needs manual grading"}
    driver.set_grade_columns(
        "ada", "test_double", needs_manual_grade=False
    )  # Formgrader's Resolve.
    assert driver.export_grades()["ada"]["score"] == "3.5"


def test_extra_credit_and_comments_become_stale_when_answer_changes(driver):
    driver.set_grade_columns("ada", "test_double", extra_credit=1)
    driver.set_grade_columns("ada", "test_quad", comment="Neat.")
    driver.submit_notebook(
        "ada", NotebookSources(double="double = abs", quad="quad = abs", why="No idea.")
    )
    driver.grade_submissions()
    results = driver.load_summaries()["ada"].results.values()
    assert [result.stale_grade.previous_grade for result in results] == [
        ManualGrade(extra_credit=1),
        ManualGrade(comment="Neat."),
        ManualGrade(2, comment="Good."),
    ]
    assert [(result.score, result.comment) for result in results] == [
        (None, ""),
        (0, ""),
        (None, ""),
    ]


@pytest.mark.long
def test_manual_grade_is_valid_again_when_answer_is_restored(driver):
    driver.submit_notebook("ada", make_notebook(NotebookSources())[:200])
    driver.grade_submissions()
    assert driver.load_summaries()["ada"].status is Status.ATTENTION
    driver.submit_notebook("ada", NotebookSources(scratch="print(2)"))
    driver.grade_submissions()
    assert driver.load_summaries()["ada"].final_score == 5
    with driver.course.open_gradebook() as gradebook:
        submitted_notebook = gradebook.find_submission_notebook(LAB, LAB, "ada")
        assert not submitted_notebook.flagged and not submitted_notebook.needs_manual_grade


def test_score_is_not_final_after_max_points_change(driver):
    driver.set_points(POINTS | {"why": 1})
    row = driver.export_grades()["ada"]
    assert (row["status"], row["score"]) == ("not graded", "")
    assert driver.list_formgrader_labels() == {"ada": "needs autograding"}
    driver.grade_submissions()
    assert driver.load_result("ada", "why").stale_grade.format_message() == (
        "The points have changed from 2 to 1. It had 2 of 2 and a comment."
    )
    driver.write_manual_grade("ada", "why", ManualGrade(1))
    assert driver.load_summaries()["ada"].final_score == 4


def test_formgrader_lists_resubmission_as_not_graded(template_directory, tmp_path):
    driver = CourseDriver(shutil.copytree(template_directory, tmp_path / "course [Fall]"))
    assert driver.list_formgrader_labels() == {"ada": "graded"}
    assert [assignment["name"] for assignment in driver.formgrader.get_assignments()] == [LAB]
    driver.submit_notebook("ada", WRONG_HELPER)
    assert driver.list_formgrader_labels() == {"ada": "needs autograding"}
    assert not driver.formgrader.get_submission(LAB, "ada")["autograded"]
    assert driver.formgrader.get_notebook_submissions(LAB, LAB)[0]["needs_manual_grade"]
    for sources, needs_manual_grade in ((WRONG_HELPER, True), (NotebookSources(), False)):
        driver.submit_notebook("ada", sources)
        with driver.course.open_gradebook() as gradebook:
            record_superseded_submissions(driver.course, gradebook, LAB)
            assert gradebook.find_submission(LAB, "ada").needs_manual_grade == needs_manual_grade
            gradebook.db.commit()


@pytest.mark.long
def test_confirming_or_replacing_stale_grade_can_be_undone(driver):
    driver.write_manual_grade("ada", "why", ManualGrade(1, comment="Thin."))
    driver.submit_notebook("ada", NotebookSources(why="No idea."))
    driver.grade_submissions()
    stale_result = driver.load_result("ada", "why")
    for manual_grade in (stale_result.manual_grade, ManualGrade(0)):
        driver.write_manual_grade("ada", "why", manual_grade)
        assert driver.load_result("ada", "why").score == manual_grade.score
        driver.write_manual_grade(
            "ada", "why", stale_result.manual_grade, restored_result=stale_result
        )
        assert driver.load_result("ada", "why") == stale_result


def test_comment_on_test_cell_is_stored_on_answer_cell(driver):
    driver.write_manual_grade("ada", "test_quad", ManualGrade(comment="Use double."))
    with driver.course.open_gradebook() as gradebook:
        assert gradebook.find_comment("quad", LAB, LAB, "ada").comment == "Use double."


def set_due_date_with_api(driver, date):
    with driver.course.open_gradebook() as gradebook:
        gradebook.update_or_create_assignment(LAB, duedate=date)


@pytest.mark.parametrize(
    "move_due_date",
    [
        CourseDriver.run_db_assignment_add,
        set_due_date_with_api,
        lambda driver, date: set_due_date(driver.course, LAB, date),
    ],
)
def test_extension_date_is_unchanged_when_due_date_moves(driver, move_due_date):
    set_due_date(driver.course, LAB, "2027-10-10 12:00")
    set_due_date(driver.course, LAB, "2027-10-13 12:00", "ada")
    for date in ("2027-10-05 12:00:00", "2027-10-20 12:00:00", "2027-10-01 12:00:00"):
        move_due_date(driver, date)
        assert driver.load_summaries()["ada"].final_score == 5
    assert driver.load_summaries()["ada"].extended_due_date == datetime(2027, 10, 13, 12)
    set_due_date(driver.course, LAB, "none", "ada")
    assert driver.load_summaries()["ada"].final_score == 0


@pytest.mark.long
def test_nbgrader_extension_date_is_unchanged_when_due_date_moves(driver):
    driver.run_db_assignment_add("2027-10-10 04:00:00 -0800")
    with driver.course.open_gradebook() as gradebook:
        gradebook.grant_extension(LAB, "ada", days=1)
    driver.run_db_assignment_add("2027-10-08 12:00:00")
    with driver.course.open_gradebook() as gradebook:
        submission = gradebook.find_submission(LAB, "ada")
        assert (submission.extension, submission.late_submission_penalty) == (timedelta(3), 0.5)


def test_reading_summaries_does_not_modify_gradebook(driver):
    set_due_date_with_api(driver, "2027-10-11 12:00:00")
    original_bytes = (driver.root / "gradebook.db").read_bytes()
    assert driver.export_grades()["ada"]["score"] == "4.5"
    assert driver.list_formgrader_labels() == {"ada": "graded"}
    assert (driver.root / "gradebook.db").read_bytes() == original_bytes


def test_formgrader_scores_exclude_late_penalty_and_stale_grades(driver):
    def get_listed_scores():
        api = driver.formgrader
        rows = [*api.get_submissions(LAB), *api.get_notebook_submissions(LAB, LAB)]
        rows += [*api.get_students(), api.get_student("ada"), *api.get_student_submissions("ada")]
        return {row["score"] for row in rows + api.get_student_notebook_submissions("ada", LAB)}

    set_due_date(driver.course, LAB, "2027-10-11 12:00")
    assert get_listed_scores() == {4.5}
    driver.submit_notebook("ada", NotebookSources(why="No idea."))
    driver.grade_submissions()
    assert get_listed_scores() == {2.7}


def test_derived_columns_are_updated_for_other_export_plugin(driver):
    set_due_date_with_api(driver, "2027-10-11 12:00:00")
    app = ExportApp(config=driver.course.config, plugin_class=CsvExportPlugin)
    app.coursedir = driver.course.coursedir
    app.init_plugin()
    with driver.course.open_gradebook() as gradebook:
        assert gradebook.find_submission(LAB, "ada").late_submission_penalty == 0.5


@pytest.mark.long
def test_stock_nbgrader_grades_get_provenance_from_autograded_notebook(driver):
    driver.set_grade_columns("ada", "test_double", manual_score=1)
    with driver.course.open_gradebook() as gradebook:
        METADATA.drop_all(gradebook.db.connection())
        gradebook.db.commit()
    assert driver.load_summaries()["ada"].final_score == 4
    driver.submit_notebook("ada", replace(NotebookSources(), why="No idea."))
    driver.grade_submissions()
    assert list(driver.load_summaries()["ada"].scores.values()) == [1, 1, None]


@pytest.mark.long
def test_invalid_late_policy_setting_does_not_break_formgrader(driver):
    with (driver.root / "nbgrader_config.py").open("a") as config:
        config.write("c.LatePolicy.percent_a_day = 5\n")
    assert driver.list_formgrader_labels() == {"ada": "graded"}
    with pytest.raises(UserError, match="percent_a_day"):
        driver.export_grades()


@pytest.mark.long
def test_written_question_title_keeps_check_prefix(tmp_path):
    driver = CourseDriver(tmp_path).create()
    path = tmp_path / "source" / LAB / f"{LAB}.ipynb"
    path.write_bytes(path.read_bytes().replace(b'"why"', b'"check_not_train"'))
    driver.release_lab()
    with driver.course.open_gradebook() as gradebook:
        assert read_layout(driver.course, gradebook, LAB).cells[-1].title == "check_not_train"
