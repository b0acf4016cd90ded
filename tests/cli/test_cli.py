"""Invalid command-line input produces a one-line error message with a remedy."""

import sys

import pytest
from support.courses import LAB, append_config, make_solved_notebook, submit_notebook

from autograder.cli import main


@pytest.fixture
def run_failing_command(monkeypatch):
    def run_command(directory, *arguments):
        monkeypatch.chdir(directory)
        monkeypatch.setattr(sys, "argv", ["gdlabs", *arguments])
        with pytest.raises(SystemExit) as exc_info:
            main()
        assert "\n" not in exc_info.value.code
        return exc_info.value.code

    return run_command


def test_invalid_lab_names_and_directories_are_reported(run_failing_command, course, tmp_path):
    assert f"Did you mean {LAB}?" in run_failing_command(course, "grade", "02")
    assert f"Choose from {LAB}" in run_failing_command(course, "grade", "xyz")
    assert "gdlabs collect" in run_failing_command(course, "grade", LAB)
    assert "gdlabs init" in run_failing_command(tmp_path, "grade", LAB)
    assert f"Go to {course}" in run_failing_command(course / "source", "grade", LAB)
    assert "is not empty" in run_failing_command(tmp_path, "demo", str(course))
    assert "is a file" in run_failing_command(course, "kit", "gradebook.db")
    assert "is a course, not a kit" in run_failing_command(course, "kit", ".")
    assert list(tmp_path.iterdir()) == []
    submit_notebook(course, "ada", make_solved_notebook())
    assert "'bob' has not submitted" in run_failing_command(
        course, "grade", LAB, "--student", "bob"
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("c.Grading.jobs = (", "SyntaxError"),
        ("c.Grading.jobs = 'many'", "jobs"),
        ("c.Grading.unconfind = True", "no setting c.Grading.unconfind"),
        ("c.Grading.limits = {'seconds': 3}", "Use cell_seconds"),
        ("c.Grading.limits = {'files': -3}", "must be a positive"),
    ],
)
def test_invalid_config_is_reported(run_failing_command, course, line, message):
    submit_notebook(course, "ada", make_solved_notebook())
    append_config(course, line)
    assert message in run_failing_command(course, "grade", LAB)


@pytest.mark.parametrize(
    ("name", "message"),
    [(f"source/{LAB}/{LAB}.ipynb", "Restore it"), ("gradebook.db", "restore it from a backup")],
)
def test_corrupt_course_file_is_reported_and_not_modified(
    run_failing_command, course, name, message
):
    submit_notebook(course, "ada", make_solved_notebook())
    (course / name).write_text("{ damaged" * 200)
    assert message in run_failing_command(course, "grade", LAB)
    assert (course / name).read_text() == "{ damaged" * 200
