"""The gdlabs tables in the gradebook: their stored keys, their version, and unreadable data."""

import json
import shutil
import subprocess
import sys

import pytest
from sqlalchemy import select, update
from support.gradebook_course import LAB, CourseDriver, NotebookSources

from autograder.gradebook.cell_results import ManualGrade
from autograder.gradebook.schema import RECORDS, SCHEMA_VERSION
from autograder.utils.errors import UserError


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    driver = CourseDriver(tmp_path_factory.mktemp("marked") / "course").create()
    driver.submit_notebook("ada", NotebookSources())
    driver.grade_submissions()
    driver.write_manual_grade("ada", "why", ManualGrade(1))
    return driver.root


@pytest.fixture
def driver(template_directory, tmp_path):
    return CourseDriver(shutil.copytree(template_directory, tmp_path / "course"))


def execute_statement(driver, statement):
    with driver.course.open_gradebook() as gradebook:
        gradebook.db.execute(statement)
        gradebook.db.commit()


def test_record_keys_are_stable(driver):
    with driver.course.open_gradebook() as gradebook:
        data = json.loads(gradebook.db.scalar(select(RECORDS.c.data)))
    assert data["version"] == 2
    assert set(data) >= {
        *("submission", "lab", "rubric", "autograded", "attention", "repairs", "causes", "advice"),
        *("answers", "work", "points", "marks", "comments", "doubts", "flags", "superseded"),
    }
    assert set(data["marks"][f"{LAB}/why"]) == {"value", "basis", "work", "points", "asked"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "is damaged"), ("{}", "is damaged"), ('{"version": 99}', "has format version 99")],
)
def test_unreadable_record_is_an_error(driver, text, message):
    execute_statement(driver, update(RECORDS).values(data=text))
    for read_scores in (driver.load_summaries, driver.list_formgrader_labels):
        with pytest.raises(UserError, match=f"record of {LAB} for ada {message}"):
            read_scores()


def test_newer_schema_is_an_error(driver):
    execute_statement(driver, update(SCHEMA_VERSION).values(version=99))
    with pytest.raises(UserError, match="schema version 99"):
        driver.load_summaries()


@pytest.mark.long
def test_nbgrader_is_patched_by_configure_and_not_by_import():
    script = """
from nbgrader import api, converters
from traitlets.config import Config
get_functions = lambda: [converters.Autograde.start, api.get_alembic_version]
stock_functions = get_functions()
import autograder.hooks
assert get_functions() == stock_functions
autograder.hooks.configure(Config())
patched_functions = get_functions()
assert not set(patched_functions) & set(stock_functions)
autograder.hooks.configure(Config())
assert get_functions() == patched_functions
"""
    subprocess.run([sys.executable, "-c", script], check=True)
