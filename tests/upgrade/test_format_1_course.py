"""A course and a kit that the release of format 1 made, with its own code, open without loss."""

import csv
import json
import shutil
from datetime import datetime

import pytest
from distribution.test_new_term import read_tree
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    QUESTION,
    load_auto_scores,
    load_summaries,
    open_gradebook,
    run_command,
    set_manual_score,
    submit_notebook,
)
from support.damaged_submissions import SCORE_WITHOUT_COST, WRONG_COST
from support.installations import unpack_format_1_gdlabs
from support.instructor_labs import (
    edit_notebook,
    get_notebook_path,
    grade_submissions,
    replace_in_cell,
)

from autograder.course.directory import open_course
from autograder.gradebook.status import Status
from autograder.grading.simulation import fill_notebook
from autograder.utils.paths import list_shipped_labs

pytestmark = pytest.mark.long
DELETED = "04_scaling_and_batches"


def solve_notebook(root, lab, blank=None, **answers):
    cells = json.loads(get_notebook_path(root, lab=lab).read_bytes())["cells"]
    solutions = {c["id"]: c["source"] for c in cells if "BEGIN SOLUTION" in "".join(c["source"])}
    return fill_notebook(blank or get_notebook_path(root, "release", lab), solutions | answers)


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    run_released_gdlabs, home = (
        unpack_format_1_gdlabs(tmp_path_factory.mktemp("code")),
        tmp_path_factory.mktemp("old"),
    )
    run_released_gdlabs(home, "init", "course")
    run_released_gdlabs(home, "kit", "kit")
    root = home / "course"
    shutil.rmtree(root / "source" / DELETED)

    def edit_cells(cells, find_index):
        cells[0]["source"] = "# Our own title"
        cells[find_index("check_predict")]["metadata"]["nbgrader"]["points"] = 2

    edit_notebook(root, edit_cells, LAB)
    shutil.copy(get_notebook_path(root, lab=LAB), root / "source" / LAB / "backup.bak")
    submit_notebook(root, "ada", solve_notebook(root, LAB, **{QUESTION: "It overshoots."}))
    submit_notebook(root, "bo", solve_notebook(root, LAB, compute_cost=WRONG_COST))
    for lab in open_course(root).list_labs():
        submit_notebook(root, "all", solve_notebook(root, lab), lab=lab)
        run_released_gdlabs(root, "grade", lab)
        path = home / "kit" / "labs" / f"{lab}.ipynb"
        path.write_text(json.dumps(solve_notebook(root, lab, path)))
    run_released_gdlabs(root, "due", LAB, "2027-10-12 12:00 UTC")
    run_released_gdlabs(root, "due", LAB, "2027-10-14 12:00 UTC", "--student", "bo")
    set_manual_score(root, "ada", 1.5, comment="Nearly.")
    set_manual_score(root, "bo", 0)
    run_released_gdlabs(root, "export", "--to", "before.csv")
    return home


@pytest.fixture
def home(before, tmp_path):
    return shutil.copytree(before, tmp_path / "home")


def read_scores(path):
    with path.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["score"]]
    return {(row["assignment"], row["student_id"]): row["score"] for row in rows}


def test_the_course_keeps_its_edits_marks_dates_and_scores(home):
    root = home / "course"
    labs, secret = open_course(root).list_labs(), open_course(root).load_secret()
    notebooks = [get_notebook_path(root, lab=lab).read_bytes() for lab in labs]
    automatic_scores = [load_auto_scores(root, lab) for lab in labs]
    assert (root / "release" / LAB / "backup.bak").exists()

    def assert_unchanged():
        run_command(root, "gdlabs", "export")
        assert read_scores(root / "grades.csv") == read_scores(root / "before.csv")
        assert [load_auto_scores(root, lab) for lab in labs] == automatic_scores
        summaries = load_summaries(root)
        assert (summaries["ada"].final_score, summaries["bo"].final_score) == (
            MAX_AUTO_SCORE + 2.5,
            SCORE_WITHOUT_COST + 1,
        )
        assert summaries["bo"].extended_due_date == datetime(2027, 10, 14, 12)
        with open_gradebook(root) as book:
            assert book.find_comment(QUESTION, LAB, LAB, "ada").comment == "Nearly."

    assert_unchanged()
    output = run_command(root, "gdlabs", "init", ".").output
    assert "sweep_rates: its cases or its way of judging have changed" in output
    assert "raises" not in output and "computes something else" not in output
    assert open_course(root).list_labs() == [lab for lab in list_shipped_labs() if lab != DELETED]
    assert [get_notebook_path(root, lab=lab).read_bytes() for lab in labs] == notebooks
    assert open_course(root).load_secret() == secret
    assert not (root / "release" / LAB / "backup.bak").exists()
    assert_unchanged()
    for lab in labs:
        grade_submissions(root, lab)
    assert_unchanged()
    assert not list(root.glob("autograded/*/*/backup.bak"))


def test_an_edited_solution_that_was_ignored_counts_from_now_on_and_is_told(home, tmp_path):
    root = home / "course"
    replace_in_cell(root, "compute_cost", "(2 * m)", "m", LAB)
    (tmp_path / "code").mkdir()
    unpack_format_1_gdlabs(tmp_path / "code")(root, "grade", LAB)
    assert load_summaries(root)["bo"].final_score == SCORE_WITHOUT_COST + 1
    output = run_command(root, "gdlabs", "build", LAB).output
    assert "compute_cost: the solution computes something else" in output
    assert load_summaries(root)["bo"].status is Status.NOT_GRADED
    grade_submissions(root, LAB)
    assert load_summaries(root)["bo"].final_score == MAX_AUTO_SCORE + 1


def test_new_term_starts_from_a_format_1_course_without_changing_it(home):
    previous, root = home / "course", home / "next"
    (previous / "source" / LAB / "held_out.csv").write_text("1,2")  # Not in release/.
    tree_before = read_tree(previous)
    run_command(home, "gdlabs", "init", "next", "--from", "course")
    assert read_tree(previous) == tree_before
    assert open_course(root).list_labs() == [lab for lab in list_shipped_labs() if lab != DELETED]
    assert "Our own title" in get_notebook_path(root, "release", LAB).read_text()
    assert not {"held_out.csv", "backup.bak"} & {p.name for p in (root / "release" / LAB).iterdir()}
    assert load_summaries(root) == {}


def test_the_kit_keeps_its_filled_in_notebooks_and_they_still_pass(home):
    kit = home / "kit"
    solved_labs = [lab for lab in open_course(home / "course").list_labs()]
    work = [(kit / "labs" / f"{lab}.ipynb").read_bytes() for lab in solved_labs]
    run_command(home, "gdlabs", "kit", "kit")
    assert [(kit / "labs" / f"{lab}.ipynb").read_bytes() for lab in solved_labs] == work
    assert sorted(path.stem for path in kit.glob("labs/*.ipynb")) == list_shipped_labs()
    output = run_command(
        kit, "pytest", "-k", " or ".join(solved_labs), expect_success=None, PYTHONPATH=""
    ).stdout
    assert "52 passed" in output and "failed" not in output
