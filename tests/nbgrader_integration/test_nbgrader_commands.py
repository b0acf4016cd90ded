"""nbgrader's own commands, on a course made by `gdlabs init`."""

import csv
import json
import shutil

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    append_config,
    load_auto_scores,
    load_references,
    run_command,
)
from support.damaged_submissions import SCORE_WITHOUT_COST, WRONG_COST

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.grading.simulation import fill_notebook, simulate_class


@pytest.mark.long
def test_nbgrader_workflow_from_release_to_export(course, tmp_path):
    exchange, home = tmp_path / "exchange", tmp_path / "student"
    exchange.mkdir(mode=0o777)
    home.mkdir()
    exchange_settings = [
        f"c.Exchange.root = {str(exchange)!r}",
        f"c.Exchange.cache = {str(home / '.c')!r}",
    ]
    append_config(course, *exchange_settings)
    append_config(home, *exchange_settings, "c.CourseDirectory.course_id = 'course'")

    run_command(course, "nbgrader", "generate_assignment", LAB, "--force")
    run_command(course, "nbgrader", "release_assignment", LAB)
    run_command(home, "nbgrader", "fetch_assignment", LAB)
    path = home / LAB / f"{LAB}.ipynb"
    path.write_text(
        json.dumps(fill_notebook(path, load_references() | {"compute_cost": WRONG_COST}))
    )
    assert "1 failed, 4 passed" in run_command(home / LAB, "pytest", expect_success=False).stdout
    validation_output = run_command(home, "nbgrader", "validate", path).stdout
    assert (
        "FAILED ON 2 CELL" in validation_output and "exactly twice" in validation_output
    )  # And the essay.
    run_command(home, "nbgrader", "submit", LAB)

    for step in ("collect", "autograde", "generate_feedback", "release_feedback"):
        run_command(course, "nbgrader", step, LAB)
    (page,) = (exchange / "course" / "feedback").glob("*.html")
    assert "exactly twice" in page.read_text()
    run_command(course, "nbgrader", "export")
    with (course / "grades.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert float(row["score"]) == SCORE_WITHOUT_COST


@pytest.mark.long
def test_gdlabs_patched_and_stock_nbgrader_give_equal_scores(course, tmp_path):
    simulate_class(open_course(course), load_lab(LAB), 4, seed=3)
    patched_course, stock_course = (
        shutil.copytree(course, tmp_path / name) for name in ("ours", "stock")
    )
    (stock_course / "nbgrader_config.py").unlink()
    run_command(course, "gdlabs", "grade", LAB)
    for root in (patched_course, stock_course):
        run_command(root, "nbgrader", "autograde", LAB)
    scores = load_auto_scores(course)
    assert scores == load_auto_scores(patched_course) == load_auto_scores(stock_course)
    totals = {sum(filter(None, cell_scores.values())) for cell_scores in scores.values()}
    assert MAX_AUTO_SCORE in totals and len(totals) > 1
    run_command(course, "gdlabs", "grade", LAB, "--figures")
    assert load_auto_scores(course) == scores
    assert "image/png" in next(course.glob("autograded/*/*/*.ipynb")).read_text()
