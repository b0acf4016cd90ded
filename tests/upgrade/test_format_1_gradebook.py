"""A course that version 0.1 graded, with that version's own code from the repository's history."""

import shutil
from datetime import datetime
from functools import partial

import pytest
from support.gradebook_course import LAB, POINTS, CourseDriver, NotebookSources
from support.installations import unpack_format_1_gdlabs

from autograder.gradebook.cell_results import ManualGrade
from autograder.gradebook.status import Status
from autograder.manual_grading.sheet_export import write_sheets
from autograder.manual_grading.sheet_import import import_sheets

pytestmark = pytest.mark.long
FINALS = {"helper": 4.5, "rewritten": None, "same": 4.5, "scratch": 4.5}


@pytest.fixture(scope="module")
def old_course(tmp_path_factory):
    released = unpack_format_1_gdlabs(tmp_path_factory.mktemp("version"))
    driver = CourseDriver(tmp_path_factory.mktemp("old") / "course").create()

    gdlabs = partial(released, driver.root)
    for name in FINALS:
        driver.submit_notebook(name, NotebookSources(), "2027-10-12 12:00:00")
    gdlabs("grade", LAB)
    gdlabs("due", LAB, "2027-10-12 12:00")
    gdlabs("due", LAB, "2027-10-13 12:00", "--student", "same")
    for name in FINALS:
        driver.set_grade_columns(
            name, "why", manual_score=2, needs_manual_grade=False, comment="Good."
        )
        driver.set_grade_columns(name, "test_double", manual_score=0.5, comment="Why a helper?")
        driver.set_grade_columns(name, "test_quad", extra_credit=1)
    driver.submit_notebook("rewritten", NotebookSources(why="No idea."))
    gdlabs("grade", LAB)
    return driver.root


@pytest.fixture
def driver(old_course, tmp_path):
    return CourseDriver(shutil.copytree(old_course, tmp_path / "course"))


def get_final_scores(driver):
    return {name: record.final_score for name, record in driver.load_summaries().items()}


def test_scores_survive_opening_and_regrading(driver):
    assert get_final_scores(driver) == FINALS
    assert driver.grade_submissions().graded_students == list(FINALS)
    assert get_final_scores(driver) == FINALS
    assert driver.load_summaries()["rewritten"].status is Status.TO_MARK
    driver.set_grade_columns("rewritten", "why", needs_manual_grade=False)
    driver.grade_submissions(force=True)
    assert get_final_scores(driver) == dict.fromkeys(FINALS, 4.5)
    with driver.course.open_gradebook() as book:
        assert not any(record.flagged for record in book.notebook_submissions(LAB, LAB))


def test_work_that_comes_in_with_the_upgrade_is_compared_with_what_was_marked(driver):
    driver.submit_notebook("helper", NotebookSources(helper="def factor():\n    return 3"))
    driver.submit_notebook("scratch", NotebookSources(scratch="print(2)"))
    driver.grade_submissions()
    assert get_final_scores(driver) == FINALS | {"helper": None}


def test_points_that_change_with_the_upgrade_are_noticed(driver):
    driver.set_points(POINTS | {"why": 1})
    driver.grade_submissions()
    assert (
        driver.load_result("same", "why").stale_grade.reason
        == "The points have changed from 2 to 1."
    )
    assert driver.load_result("same", "test_double").score == 0.5


def test_stale_grade_can_be_replaced_before_regrading(driver):
    driver.write_manual_grade("rewritten", "why", ManualGrade(2))
    assert get_final_scores(driver) == dict.fromkeys(FINALS, 4.5)


def test_sheet_exported_before_regrading_is_imported_after_it(driver):
    (path,) = write_sheets(driver.course, LAB, 1).paths
    path.write_bytes(path.read_bytes().replace(b"No idea.,,", b"No idea.,2,"))
    driver.grade_submissions()
    assert import_sheets(driver.course, LAB, [path]).rejections == []
    assert get_final_scores(driver) == dict.fromkeys(FINALS, 4.5)


def test_its_extensions_keep_their_dates(driver):
    driver.run_db_assignment_add("2027-10-01 12:00:00")
    assert driver.load_summaries()["same"].extended_due_date == datetime(2027, 10, 13, 12)
