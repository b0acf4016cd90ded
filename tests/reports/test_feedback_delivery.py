"""Test the files in feedback/, and their release to the exchange and to an LMS."""

import json
import shutil
import stat
from zipfile import ZipFile

import pytest
from nbgrader.utils import notebook_hash
from support.courses import (
    LAB,
    append_config,
    make_solved_notebook,
    set_manual_score,
    submit_notebook,
)
from support.reports_course import (
    PLAIN_ASSIGNMENT,
    copy_graded_course,
    create_formgrader_api,
    get_page_path,
    run_gdlabs,
    submit_plain_assignment,
)

from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab
from autograder.utils.errors import UserError


@pytest.fixture
def root(new_course, tmp_path):
    (tmp_path / "exchange").mkdir()
    return copy_graded_course(new_course, tmp_path / "course")


def list_feedback_files(root):
    directory = root / "feedback"
    return {
        path.relative_to(directory).as_posix(): path
        for path in directory.rglob("*")
        if path.is_file()
    }


def call_formgrader(root, method_name, *arguments):
    result = getattr(create_formgrader_api(root), method_name)(*arguments)
    assert result["success"], result
    return result["log"]


def get_released_path(root, student):
    name = notebook_hash(secret=f"secret of {student}", notebook_id=LAB)
    return root.parent / "exchange" / "course" / "feedback" / f"{name}.html"


def test_cli_and_formgrader_rewrite_only_changed_pages(root):
    output = run_gdlabs(root, "feedback", LAB)
    assert "4 written, 0 unchanged" in output and "  ada, dee\n" in output
    inodes = {name: path.stat().st_ino for name, path in list_feedback_files(root).items()}
    set_manual_score(root, "ada", 1)
    assert "1 written, 3 unchanged" in call_formgrader(root, "generate_feedback", LAB)
    changed_names = [
        name
        for name, path in list_feedback_files(root).items()
        if path.stat().st_ino != inodes[name]
    ]
    assert changed_names == [f"ada/{LAB}/{LAB}.html"]


def test_unrelated_files_are_moved_to_backup_directory(root):
    for name in (f"bo/{LAB}/{LAB}.ipynb.bak", f"bo/{LAB}/data/a.csv", f"gone/{LAB}/{LAB}.html"):
        (root / "feedback" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "feedback" / name).write_text("old")
    (root / "autograded" / "ada" / LAB / "solutions.txt").write_text("private")
    output = call_formgrader(root, "generate_feedback", LAB)
    (backup_directory,) = (root / ".gdlabs" / "set-aside").iterdir()
    moved_paths = {
        path.relative_to(backup_directory).as_posix() for path in backup_directory.rglob("*.*")
    }
    assert (
        moved_paths == {f"bo/{LAB}.ipynb.bak", "bo/data/a.csv"} and str(backup_directory) in output
    )
    exchange_filenames = ("timestamp.txt", "submission_secret.txt")
    assert set(list_feedback_files(root)) == {
        *(f"{student}/{LAB}/{LAB}.html" for student in ("ada", "bo", "cy", "dee")),
        *(f"{student}/{LAB}/{name}" for student in ("bo", "cy") for name in exchange_filenames),
    }


def test_page_of_superseded_submission_is_deleted(root):
    call_formgrader(root, "generate_feedback", LAB)
    submit_notebook(root, "bo", make_solved_notebook())
    output = call_formgrader(root, "generate_feedback", LAB)
    assert not get_page_path(root, "bo").exists()
    assert f"No page until you run `gdlabs grade {LAB}`: bo" in " ".join(output.split())


def test_pages_are_deleted_when_max_points_change(root):
    call_formgrader(root, "generate_feedback", PLAIN_ASSIGNMENT)
    source = root / "source" / PLAIN_ASSIGNMENT / "one.ipynb"
    notebook = json.loads(source.read_bytes())
    notebook["cells"][1]["metadata"]["nbgrader"]["points"] = 1
    source.write_text(json.dumps(notebook))
    assert not create_formgrader_api(root).generate_feedback(PLAIN_ASSIGNMENT)["success"]
    assert list_feedback_files(root) == {}
    with pytest.raises(UserError, match=f"Run `gdlabs grade {PLAIN_ASSIGNMENT}` first"):
        run_gdlabs(root, "feedback", PLAIN_ASSIGNMENT)


def test_corrupt_notebook_does_not_block_other_pages(root):
    (root / "autograded" / "ada" / LAB / f"{LAB}.ipynb").write_text('{"cells": [')
    assert "3 written" in run_gdlabs(root, "feedback", LAB)
    with pytest.raises(UserError, match="Check the name"):
        run_gdlabs(root, "feedback", LAB, "--student", "nobody")


def test_nbgrader_settings_are_applied_or_reported_as_ignored(root):
    append_config(
        root,
        "c.GenerateFeedback.permissions = 640",
        "c.GenerateFeedback.preprocessors = []",
        "c.CourseDirectory.groupshared = True",
        "c.CourseDirectory.student_id_exclude = 'ada'",
        "c.CourseDirectory.notebook_id = 'two'",
    )
    assert "preprocessors has no effect" in call_formgrader(root, "generate_feedback", "ps*")
    assert list(list_feedback_files(root)) == [f"bo/{PLAIN_ASSIGNMENT}/two.html"]
    path = get_page_path(root, "bo", PLAIN_ASSIGNMENT, "two")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert all(directory.stat().st_mode & 0o2770 == 0o2770 for directory in path.parents[:3])


def test_release_skips_submissions_without_exchange_secret(root):
    call_formgrader(root, "generate_feedback", LAB)
    output = call_formgrader(root, "release_feedback", LAB)
    for student in ("bo", "cy"):
        assert (
            get_released_path(root, student).read_bytes()
            == get_page_path(root, student).read_bytes()
        )
    assert len(list(get_released_path(root, "bo").parent.iterdir())) == 2
    assert "ada did not hand in through the exchange" in output


def test_release_refreshes_marks_and_omits_superseded_submissions(root):
    call_formgrader(root, "generate_feedback", LAB)
    set_manual_score(root, "bo", 1, "check_compute_cost")
    submit_notebook(root, "cy", make_solved_notebook())
    assert "cy gets nothing yet" in call_formgrader(root, "release_feedback", LAB)
    assert (
        "9 / 12" in get_released_path(root, "bo").read_text()
        and not get_released_path(root, "cy").exists()
    )


def test_release_preserves_edits_and_creates_no_pages(root):
    call_formgrader(root, "generate_feedback", LAB, "bo")
    path = get_page_path(root, "bo")
    path.write_bytes(path.read_bytes().replace(b"</header>", b"See me.</header>"))
    call_formgrader(root, "generate_feedback", LAB, "bo")
    call_formgrader(root, "release_feedback", LAB)
    assert (
        b"See me." in get_released_path(root, "bo").read_bytes()
        and not get_released_path(root, "cy").exists()
    )


@pytest.mark.parametrize("name", ["ML [Fall]", "why?", "a%20b (c+)"])
@pytest.mark.long
def test_course_path_may_contain_special_characters(root, name):
    root = shutil.move(root, root.with_name(name))
    call_formgrader(root, "generate_feedback", LAB)
    call_formgrader(root, "release_feedback", LAB)
    assert "8 / 12" in get_released_path(root, "bo").read_text()


@pytest.mark.long
def test_student_id_may_contain_special_characters(root):
    for student in (".dot", "a[d]a"):
        submit_plain_assignment(root, student, "return x + x")
    grade_lab(open_course(root), PLAIN_ASSIGNMENT)
    call_formgrader(root, "generate_feedback", PLAIN_ASSIGNMENT, "a[d]a")
    assert {name.split("/")[0] for name in list_feedback_files(root)} == {"a[d]a"}
    call_formgrader(root, "generate_feedback", PLAIN_ASSIGNMENT)
    assert {name.split("/")[0] for name in list_feedback_files(root)} == {
        ".dot",
        "a[d]a",
        "ada",
        "bo",
    }


@pytest.mark.parametrize(
    ("name", "expected_prefix"),
    [
        ("doe_{0}_70{0}_lab.ipynb", b'{"cells"'),
        ("Doe {0}_{0}_assignsubmission_file/lab.ipynb", b"<!DOCTYPE html>"),
    ],
)
@pytest.mark.long
def test_lms_archive_contains_feedback_for_each_student(course, name, expected_prefix):
    with ZipFile(course / "download.zip", "w") as download:
        download.writestr(name.format(1), json.dumps(make_solved_notebook()))
        download.writestr(name.format(2), json.dumps(make_solved_notebook(descend_until_flat=None)))
    rows = [f"Participant {number},Doe {number},{number}@x.edu" for number in (1, 2)]
    (course / "worksheet.csv").write_text("\n".join(["Identifier,Full name,Email address", *rows]))
    options = ["--moodle", "worksheet.csv"] if "assignsubmission" in name else []
    run_gdlabs(course, "collect", LAB, "download.zip", *options)
    first_student, _ = grade_lab(open_course(course), LAB).graded_students
    assert f"returns/{LAB}.zip" in run_gdlabs(course, "feedback", LAB, "--student", first_student)
    with ZipFile(course / "returns" / f"{LAB}.zip") as archive:
        first_content, second_content = (
            archive.read(filename) for filename in sorted(archive.namelist())
        )
    assert first_content.startswith(expected_prefix) and second_content.startswith(expected_prefix)
    assert b"10 / 12" in first_content and b"8 / 12" in second_content
