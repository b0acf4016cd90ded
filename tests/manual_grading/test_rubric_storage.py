"""Test the stored format of rubric marks and sheet rows, and the errors for corrupt data."""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest
from support.manual_grading_course import LAB, RUBRIC_KEY, read_rows

from autograder.manual_grading.sheet_export import write_sheets
from autograder.manual_grading.sheet_import import import_sheets
from autograder.manual_grading.views import compute_handle
from autograder.reports.feedback.writer import write_feedback
from autograder.utils.errors import UserError


def execute_sql(driver, statement, *parameters):
    with closing(sqlite3.connect(driver.root / "gradebook.db")) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def test_rubric_selection_storage_keys_are_stable(driver):
    driver.save_mark("cyd", item_numbers=[1], adjustment=0.5)
    ((text,),) = execute_sql(driver, "SELECT data FROM gdlabs_rubric_ticks")
    released_data = {"numbers": [1], "adjustment": 0.5, "points": 1.5}
    assert json.loads(text) == {"version": 1} | released_data
    execute_sql(driver, "UPDATE gdlabs_rubric_ticks SET data = ?", json.dumps(released_data))
    assert driver.get_marks("cyd")[compute_handle("cyd")]["item_numbers"] == [1]
    execute_sql(driver, "UPDATE gdlabs_rubric_ticks SET data = '{}'")
    with pytest.raises(UserError, match="of cyd in halving/why is damaged"):
        driver.get_marks("cyd")


def test_sheet_row_storage_keys_and_id_are_stable(driver):
    paths = write_sheets(driver.course, LAB, 1).paths
    row_id = read_rows(paths[0])[0]["id"]
    ((text,),) = execute_sql(driver, "SELECT data FROM gdlabs_sheet_row WHERE id = ?", row_id)
    data = json.loads(text)
    released_data = {key: data[key] for key in ("key", "points", "bases", "fingerprint")}
    assert data == {"version": 1} | released_data
    assert row_id == f"id-{sha256(json.dumps([released_data]).encode()).hexdigest()[:12]}"
    execute_sql(driver, "UPDATE gdlabs_sheet_row SET data = '[]' WHERE id = ?", row_id)
    with pytest.raises(UserError, match=f"{row_id} is damaged"):
        import_sheets(driver.course, LAB, paths)


def test_corrupt_course_notebook_is_reported(driver):
    (driver.root / "autograded" / "cyd" / LAB / f"{LAB}.ipynb").write_text("{")
    answers = driver.call_action("get_answers", key=RUBRIC_KEY, students=[compute_handle("cyd")])
    assert "damaged" in answers[compute_handle("cyd")]["unread_reason"]
    assert write_feedback(driver.course, LAB, "cyd").ungraded_students == ["cyd"]
    (driver.root / "source" / LAB / f"{LAB}.ipynb").write_text("{")
    with pytest.raises(UserError, match="ipynb is cut short or damaged"):
        driver.call_action("get_marks", key=RUBRIC_KEY)
