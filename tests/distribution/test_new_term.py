"""A new term is copied from a previous course, and a plain directory copy gives no wrong score."""

import csv
import shutil
from pathlib import Path

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    QUESTION,
    append_config,
    load_summaries,
    make_solved_notebook,
    run_command,
    set_manual_score,
    submit_notebook,
)
from support.instructor_labs import grade_submissions

from autograder.authoring.lab import load_lab
from autograder.authoring.marking_guide import parse_guide
from autograder.course.directory import open_course
from autograder.distribution.new_term import copy_course
from autograder.distribution.scaffolding import init_course
from autograder.gradebook.deadlines import set_due_date
from autograder.gradebook.repository import CreditRule, load_credit_rules, save_credit_rule
from autograder.gradebook.rubrics import RubricItem, load_rubrics, save_rubric
from autograder.lms.export import export_grades
from autograder.release.builder import update_release
from autograder.utils.errors import UserError

STUDENT_DIRECTORIES = ("submitted", "autograded", "feedback")
QUESTION_KEY = f"{LAB}/{QUESTION}"
RUBRIC = [RubricItem(1, 2, "Edited on the page."), RubricItem(2, 1, "Removed.", is_removed=True)]
RULE_KEY, RULE = (f"{LAB}/check_compute_cost", "half left out"), CreditRule(0.5, "Nearly.")


@pytest.fixture(scope="module")
def graded_course(new_course):
    root = new_course()
    append_config(root, "c.LatePolicy.percent_per_day = 10")
    (root / "requirements.txt").write_text("pandas")
    (root / "notes" / "ours.md").write_text("Start slowly.")
    for name in ("train.csv", "held_out.csv"):
        (root / "source" / LAB / name).write_text(name)
    update_release(open_course(root), LAB)
    (root / "release" / LAB / "held_out.csv").unlink()
    (root / "release" / LAB / "added.txt").write_text("Added by hand.")
    for student_id in ("repeater", "leaver"):
        submit_notebook(root, student_id, make_solved_notebook())
    grade_submissions(root, LAB)
    set_due_date(open_course(root), LAB, "2026-10-10 12:00 UTC")
    set_manual_score(root, "repeater", 2)
    course = open_course(root)
    with course.open_gradebook() as gradebook:
        save_rubric(gradebook, LAB, QUESTION_KEY, RUBRIC)
        save_credit_rule(gradebook, LAB, *RULE_KEY, RULE)
        gradebook.db.commit()
    export_grades(course, root / "grades.csv")
    return root


@pytest.fixture
def previous(graded_course, tmp_path):
    return shutil.copytree(graded_course, tmp_path / "previous")


@pytest.fixture
def plain_copy(graded_course, tmp_path):
    ignore = shutil.ignore_patterns(*STUDENT_DIRECTORIES, "grades.csv")
    return shutil.copytree(graded_course, tmp_path / "copy", ignore=ignore)


def read_tree(root):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [root, *root.rglob("*")]
    }


def export_scores(root):
    export_grades(open_course(root), root / "grades.csv")
    with (root / "grades.csv").open(encoding="utf-8-sig") as file:
        return {row["student_id"]: row["score"] for row in csv.DictReader(file)}


def submit_this_term(root, student_id):
    path = submit_notebook(root, student_id, make_solved_notebook())
    path.with_name("timestamp.txt").write_text("2027-10-09 12:00:00 UTC")


@pytest.mark.long
def test_new_term_has_the_teaching_material_and_no_student_data(previous, tmp_path):
    tree_before, root = read_tree(previous), tmp_path / "autumn 2027"
    output = run_command(tmp_path, "gdlabs", "init", root.name, "--from", previous.name).output
    assert read_tree(previous) == tree_before
    assert "Not copied: grades.csv." in output

    course = open_course(root)
    assert (course.list_labs(), course.coursedir.course_id) == ([LAB], "autumn-2027")
    assert course.load_secret() != open_course(previous).load_secret()
    for name in ("requirements.txt", "notes/ours.md", f"source/{LAB}/held_out.csv"):
        assert (root / name).read_bytes() == (previous / name).read_bytes()
    released_names = {path.name for path in (root / "release" / LAB).iterdir()}
    assert {"train.csv", "added.txt"} <= released_names and "held_out.csv" not in released_names
    with course.open_gradebook() as gradebook:
        assert (gradebook.students, gradebook.find_assignment(LAB).duedate) == ([], None)
        assert load_rubrics(gradebook, LAB) == {QUESTION_KEY: RUBRIC}
        assert load_credit_rules(gradebook, LAB) == {RULE_KEY: RULE}
    files = [path for path in root.rglob("*") if path.is_file()]
    assert not [path for path in files if b"repeater" in path.read_bytes()]

    submit_this_term(root, "newcomer")
    grade_submissions(root, LAB)
    set_manual_score(root, "newcomer", 2)
    assert export_scores(root) == {"newcomer": f"{MAX_AUTO_SCORE + 2:g}"}


def test_absolute_paths_in_the_config_do_not_lead_to_the_previous_course(previous, tmp_path):
    append_config(
        previous,
        f"c.CourseDirectory.root = {str(previous)!r}",
        f"c.CourseDirectory.db_url = 'sqlite:///{previous}/gradebook.db'",
        "c.CourseDirectory.course_id = str('previous')",
    )
    tree_before, root = read_tree(previous), tmp_path / "2027" / "previous"
    copy_course(previous, root)
    course = open_course(root)
    assert course.root == root and course.coursedir.course_id != "previous"
    with course.open_gradebook() as gradebook:
        assert gradebook.students == [] and load_credit_rules(gradebook, LAB) == {RULE_KEY: RULE}
    assert read_tree(previous) == tree_before


def test_links_keep_their_destination_unless_it_is_private(previous, tmp_path):
    (tmp_path / "shared.csv").write_text("1,2")
    lab_directory = previous / "source" / LAB
    (lab_directory / "outside.csv").symlink_to("../../../shared.csv")
    (lab_directory / "inside.csv").symlink_to(lab_directory / "train.csv")
    (lab_directory / "work").symlink_to("../../submitted")
    (previous / "source" / "everything").symlink_to("..")
    (tmp_path / "images").mkdir()
    (previous / "images").symlink_to(tmp_path / "images")
    append_config(previous, "c.Grading.readable = ['images']")
    copy_course(previous, tmp_path / "2027" / "course")
    copied_directory = tmp_path / "2027" / "course" / "source" / LAB
    assert (copied_directory / "outside.csv").read_text() == "1,2"
    assert (copied_directory / "inside.csv").readlink() == Path("train.csv")
    assert not (copied_directory / "work").is_symlink()
    assert not (copied_directory.parent / "everything").exists()
    assert (copied_directory.parents[1] / "images").readlink() == tmp_path / "images"


def test_unedited_rubric_follows_its_marking_guide_again(previous, tmp_path):
    cell = next(cell for cell in load_lab(LAB).cells if cell.grade_id == QUESTION)
    rubric = [
        RubricItem(number, *item)
        for number, item in enumerate(parse_guide(cell.source).rubric_items, 1)
    ]
    with open_course(previous).open_gradebook() as gradebook:
        save_rubric(gradebook, LAB, QUESTION_KEY, rubric)
        gradebook.db.commit()
    copy_course(previous, tmp_path / "new")
    with open_course(tmp_path / "new").open_gradebook() as gradebook:
        assert rubric and load_rubrics(gradebook, LAB) == {}


def test_invalid_directories_are_rejected_without_partial_output(previous, tmp_path):
    with pytest.raises(UserError, match="is inside"):
        copy_course(previous, previous / "next")
    with pytest.raises(UserError, match="is not empty"):
        copy_course(previous, tmp_path)
    with pytest.raises(UserError, match="not a course"):
        copy_course(tmp_path / "missing", tmp_path / "new")
    (previous / "gradebook.db").write_text("This is no database, though it is long enough.")
    with pytest.raises(UserError, match="gradebook .* cannot be read"):
        copy_course(previous, tmp_path / "new")
    append_config(previous, f"c.CourseDirectory.submitted_directory = {str(tmp_path / 'work')!r}")
    with pytest.raises(UserError, match="submitted_directory is outside"):
        copy_course(previous, tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("student_ids", [[], ["newcomer"], ["newcomer", "repeater"]])
def test_plain_copy_is_neither_exported_nor_graded(plain_copy, student_ids):
    for student_id in student_ids:
        submit_this_term(plain_copy, student_id)
    with pytest.raises(UserError, match="copy of an earlier term(?s:.*)--from"):
        export_scores(plain_copy)
    if student_ids:
        with pytest.raises(UserError, match="copy of an earlier term"):
            grade_submissions(plain_copy, LAB)
    assert not (plain_copy / "grades.csv").exists() and not (plain_copy / "autograded").exists()


@pytest.mark.long
def test_plain_copy_can_start_a_new_term(plain_copy, tmp_path):
    copy_course(plain_copy, tmp_path / "new")
    init_course(tmp_path / "new")
    assert load_summaries(tmp_path / "new") == {}


def test_same_term_confirms_the_scores_for_that_directory_only(plain_copy, tmp_path):
    with pytest.raises(UserError, match="--same-term"):
        init_course(plain_copy)
    init_course(plain_copy, same_term=True)
    assert export_scores(plain_copy)["repeater"] == f"{MAX_AUTO_SCORE + 2:g}"
    with pytest.raises(UserError, match="copy of an earlier term"):
        export_scores(shutil.copytree(plain_copy, tmp_path / "next"))


@pytest.mark.parametrize(
    "removed_names",
    [
        [],
        ["submitted/repeater"],
        ["submitted/repeater", "autograded/repeater"],
        ["submitted"],
        ["autograded"],
    ],
)
def test_moved_course_with_some_of_its_work_keeps_its_scores(previous, tmp_path, removed_names):
    root = previous.rename(tmp_path / "renamed")
    for name in removed_names:
        shutil.rmtree(root / name)
    assert export_scores(root)["repeater"] == f"{MAX_AUTO_SCORE + 2:g}"
