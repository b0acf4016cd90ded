"""Courses that each released version made, with its own code, open whole in this one."""

import csv
import json
import shutil
import sys
from datetime import datetime

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    QUESTION,
    load_summaries,
    make_code_cell,
    make_markdown_cell,
    open_gradebook,
    run_command,
    set_manual_score,
    submit_notebook,
)
from support.handouts import run_isolated
from support.installations import FORMAT_1_COMMIT, FORMAT_2_COMMIT, ReleasedVersion
from support.instructor_labs import make_graded_cell

from autograder.grading.simulation import fill_notebook

pytestmark = pytest.mark.long
ASSERT_LAB, SPEC_LAB = "asserts", "ridge"
GRANT_PARTIAL_CREDIT = f"""
from autograder.course.folder import open_course
from autograder.pages.marking.desk import Desk
course = open_course()
with course.gradebook() as gradebook:
    desk = Desk(course, gradebook, "{LAB}", {{}})
    desk.change_rule("{LAB}/check_compute_cost", "no half", None, 1, "Only the factor.")
    desk.change_item("{LAB}/{QUESTION}", None, -0.5, "You blame the data.")
"""


def solve_notebook(course_root, lab, blank_path=None, **answers):
    source_cells = json.loads((course_root / "source" / lab / f"{lab}.ipynb").read_bytes())["cells"]
    sources = {cell["id"]: "".join(cell["source"]) for cell in source_cells}
    solutions = {name: source for name, source in sources.items() if "BEGIN SOLUTION" in source}
    blank_path = blank_path or course_root / "release" / lab / f"{lab}.ipynb"
    return fill_notebook(blank_path, solutions | answers)


def get_cost_without_half(course_root):
    cells = solve_notebook(course_root, LAB)["cells"]
    source = next(cell["source"] for cell in cells if cell["id"] == "compute_cost")
    return source.replace("(2 * m)", "m")


def write_assert_lab(course_root):
    answer = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    test = "assert double(0) == 0\n### BEGIN HIDDEN TESTS\nassert double(4) == 8\n"
    answer_roles = {"solution": True, "locked": False}
    cells = [
        make_graded_cell(make_code_cell, "double", answer, 0, grade=False, **answer_roles),
        make_graded_cell(make_code_cell, "test_double", test + "### END HIDDEN TESTS", 3),
        make_graded_cell(make_markdown_cell, "why", "Because.", 1, **answer_roles),
    ]
    del cells[0]["metadata"]["nbgrader"]["points"]
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernelspec}, "nbformat": 4}
    path = course_root / "source" / ASSERT_LAB / f"{ASSERT_LAB}.ipynb"
    path.parent.mkdir()
    path.write_text(json.dumps(notebook | {"nbformat_minor": 5}))


def grade_class(version, course_root):
    """Make what both formats have: a shipped lab and an instructor's, marks and an extension."""
    write_assert_lab(course_root)
    version.run_python(
        course_root,
        "from nbgrader.apps.nbgraderapp import main; main()",
        *("generate_assignment", ASSERT_LAB),
    )
    wrong_cost = {"compute_cost": get_cost_without_half(course_root)}
    for student, answers in {"ada": {}, "bo": wrong_cost, "cy": {}}.items():
        written_answer = {QUESTION: f"It overshoots, says {student}."}
        submit_notebook(
            course_root, student, solve_notebook(course_root, LAB, **answers | written_answer)
        )
    (course_root / "submitted" / "bo" / LAB / "timestamp.txt").write_text("2027-10-13 12:00:00 UTC")
    for student, answers in {"ada": {}, "bo": {"double": "double = lambda x: x"}}.items():
        notebook = solve_notebook(course_root, ASSERT_LAB, why="It is linear.", **answers)
        submit_notebook(course_root, student, notebook, lab=ASSERT_LAB)
    for lab in (LAB, ASSERT_LAB):
        version.run_gdlabs(course_root, "grade", lab)
    version.run_gdlabs(course_root, "due", LAB, "2027-10-12 12:00 UTC")
    version.run_gdlabs(course_root, "due", LAB, "2027-10-14 12:00 UTC", "--student", "bo")
    set_manual_score(course_root, "bo", 0.5, comment="Say why the steps grow.")
    for student in ("ada", "bo"):
        set_manual_score(course_root, student, 1, cell="why", lab=ASSERT_LAB)


def write_filled_kit(version, home, working_directory):
    version.run_gdlabs(working_directory, "kit", home / "kit")
    path = home / "kit" / "labs" / f"{LAB}.ipynb"
    path.write_text(json.dumps(solve_notebook(home / "course", LAB, path)))


def fill_sheet(sheet_path, student, rubric_letters, output_path):
    with sheet_path.open(encoding="utf-8-sig", newline="") as sheet:
        rows = list(csv.DictReader(sheet))
    (row,) = [row for row in rows if f"says {student}" in row["answer"]]
    with output_path.open("w", encoding="utf-8", newline="") as output:
        writer = csv.DictWriter(output, list(row))
        writer.writeheader()
        writer.writerow(row | {"items": rubric_letters})


@pytest.fixture(scope="module")
def format_1_home(tmp_path_factory):
    version = ReleasedVersion.unpack(FORMAT_1_COMMIT, tmp_path_factory.mktemp("version"))
    home = tmp_path_factory.mktemp("format_1")
    course_root = home / "course"
    version.run_gdlabs(home, "init", "course")
    for step in ("source", "release"):
        for directory in (course_root / step).iterdir():
            if directory.name != LAB:
                shutil.rmtree(directory)
    grade_class(version, course_root)
    set_manual_score(course_root, "ada", 1)
    write_filled_kit(version, home, home)
    version.run_gdlabs(course_root, "export", "--to", home / "released.csv")
    return home


@pytest.fixture(scope="module")
def format_2_home(tmp_path_factory):
    version = ReleasedVersion.unpack(FORMAT_2_COMMIT, tmp_path_factory.mktemp("version"))
    home = tmp_path_factory.mktemp("format_2")
    course_root = home / "course"
    version.run_gdlabs(home, "init", "course", "--lab", LAB)
    version.run_gdlabs(course_root, "new", SPEC_LAB)
    shipped_spec = version.source_directory / "autograder" / "specs" / LAB / "compute_cost.py"
    copied_spec = course_root / "specs" / LAB / "compute_cost.py"
    copied_spec.parent.mkdir()
    copied_spec.write_text(shipped_spec.read_text().replace("hints=[", 'hints=["Our own hint.",'))
    version.run_gdlabs(course_root, "build")
    grade_class(version, course_root)
    submit_notebook(
        course_root, "ada", solve_notebook(course_root, SPEC_LAB, why_sizes=None), lab=SPEC_LAB
    )
    version.run_gdlabs(course_root, "grade", SPEC_LAB)
    version.run_python(course_root, GRANT_PARTIAL_CREDIT)
    version.run_gdlabs(course_root, "mark", LAB, "--sheets", "1")
    sheet_path = course_root / "marking" / LAB / "sheet-1.csv"
    fill_sheet(sheet_path, "ada", "A", home / "ada.csv")
    fill_sheet(sheet_path, "cy", "A B C", home / "outstanding.csv")
    version.run_gdlabs(course_root, "mark", LAB, "--import", home / "ada.csv")
    version.run_gdlabs(course_root, "feedback", LAB)
    version.run_gdlabs(course_root, "handout", LAB)
    version.run_gdlabs(course_root, "site", home / "site", "--lab", LAB)
    write_filled_kit(version, home, course_root)
    version.run_gdlabs(course_root, "export", "--to", home / "released.csv")
    return home


@pytest.fixture(params=["format_1_home", "format_2_home"])
def any_home(request, tmp_path):
    return shutil.copytree(request.getfixturevalue(request.param), tmp_path / "home")


@pytest.fixture
def home(format_2_home, tmp_path):
    return shutil.copytree(format_2_home, tmp_path / "home")


def read_scores(export_path):
    with export_path.open(encoding="utf-8-sig") as export:
        rows = [row for row in csv.DictReader(export) if row["status"] != "missing"]
    return {(row["assignment"], row["student_id"]): (row["status"], row["score"]) for row in rows}


def assert_scores_unchanged(home):
    course_root = home / "course"
    run_command(course_root, "gdlabs", "export")
    assert read_scores(course_root / "grades.csv") == read_scores(home / "released.csv")
    students = load_summaries(course_root)
    assert students["ada"].final_score == MAX_AUTO_SCORE + 1
    assert students["bo"].extended_due_date == datetime(2027, 10, 14, 12)
    assert not any(
        result.stale_grade for row in students.values() for result in row.results.values()
    )
    assert [row.final_score for row in load_summaries(course_root, ASSERT_LAB).values()] == [
        4,
        1,
        None,
    ]
    with open_gradebook(course_root) as book:
        assert book.find_comment(QUESTION, LAB, LAB, "bo").comment == "Say why the steps grow."


def test_scores_marks_and_extensions_survive_opening_upgrading_and_regrading(any_home):
    course_root = any_home / "course"
    assert_scores_unchanged(any_home)
    run_command(course_root, "gdlabs", "init", ".")
    assert_scores_unchanged(any_home)
    for directory in sorted((course_root / "submitted" / "ada").iterdir()):
        run_command(course_root, "gdlabs", "grade", directory.name, "--force")
    assert_scores_unchanged(any_home)


def test_a_filled_in_kit_is_upgraded_and_still_passes(any_home):
    notebook_path = any_home / "kit" / "labs" / f"{LAB}.ipynb"
    notebook = notebook_path.read_bytes()
    run_command(any_home / "course", "gdlabs", "kit", any_home / "kit")
    assert notebook_path.read_bytes() == notebook
    assert "5 passed" in run_command(any_home / "kit", "pytest", "-k", LAB, PYTHONPATH="").stdout


def test_an_outstanding_sheet_is_imported_with_the_edited_rubric(home):
    course_root = home / "course"
    run_command(course_root, "gdlabs", "grade", LAB)
    run_command(course_root, "gdlabs", "mark", LAB, "--import", home / "outstanding.csv")
    assert load_summaries(course_root)["cy"].final_score == MAX_AUTO_SCORE + 1.5
    run_command(course_root, "gdlabs", "feedback", LAB)
    for student, sentence in {"ada": "You explain the overshoot", "cy": "You blame"}.items():
        assert sentence in (course_root / "feedback" / student / LAB / f"{LAB}.html").read_text()


def test_partial_credit_and_the_copied_spec_apply_to_later_work(home):
    course_root = home / "course"
    answers = {"compute_cost": get_cost_without_half(course_root), QUESTION: None}
    submit_notebook(course_root, "di", solve_notebook(course_root, LAB, **answers))
    run_command(course_root, "gdlabs", "grade", LAB)
    students = load_summaries(course_root)
    for student in ("bo", "di"):
        assert students[student].results[f"{LAB}/check_compute_cost"].score == 1
    case_file = course_root / "release" / LAB / "gdutils" / "cases" / LAB / "compute_cost.json"
    assert "Our own hint." in case_file.read_text()


def test_a_released_handout_runs_is_graded_and_is_replaced(home):
    course_root = home / "course"
    handout_path = course_root / "handouts" / f"{LAB}.ipynb"
    released_handout = handout_path.read_bytes()
    notebook = solve_notebook(course_root, LAB, handout_path, **{QUESTION: None})
    cell_reports = run_isolated(home / "student", sys.executable, notebook)
    assert [report["error"] for report in cell_reports if report["error"]] == []
    submit_notebook(course_root, "di", notebook)
    run_command(course_root, "gdlabs", "grade", LAB)
    assert load_summaries(course_root)["di"].final_score == MAX_AUTO_SCORE
    run_command(course_root, "gdlabs", "handout", LAB)
    assert handout_path.read_bytes() != released_handout


def test_a_released_site_is_published_again_with_its_chosen_labs(home):
    site = home / "site"
    released_handout = (site / "handouts" / f"{LAB}.ipynb").read_bytes()
    output = run_command(home / "course", "gdlabs", "site", site).stdout
    assert "Left alone" not in output
    assert (site / "handouts" / f"{LAB}.ipynb").read_bytes() != released_handout
    assert (site / f"{LAB}.html").is_file() and not (site / f"{SPEC_LAB}.html").exists()
