"""Tests of the points summary in `progress` and in the pytest plugin."""

import json

import pytest
from support.courses import LAB, QUESTION, load_references, make_solved_notebook, run_command
from support.damaged_submissions import WRONG_COST
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    EXERCISE,
    add_test,
    edit_notebook,
    get_notebook_path,
)

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.distribution.student_package import write_kit
from autograder.grading.simulation import fill_notebook
from gdutils import progress


@pytest.fixture
def progress_output(capsys, monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)

    def run_progress(variables):
        capsys.readouterr()
        exec("progress()", variables | {"progress": progress})
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return run_progress


def test_progress_detects_the_lab_and_sums_its_points(progress_output):
    stub_source = "def compute_gradient(x, y, w, b):\n    raise NotImplementedError()"
    variables = load_lab(LAB).build_namespace(
        {"compute_cost": WRONG_COST, "compute_gradient": stub_source}
    )
    del variables["descend_until_flat"]
    lines = progress_output(variables)
    assert lines[0] == "4 of 10 points for code so far. 2 more will be marked by a person."
    assert lines[2:] == [
        "✓ predict 1 point passed",
        "✗ compute_cost 2 points not yet: its check says why",
        "○ compute_gradient 2 points not attempted yet",
        "✓ gradient_descent 3 points passed",
        "○ descend_until_flat 2 points its cell has not been run",
        f"? {QUESTION} 2 points marked by a person: make sure that you have answered it",
        "",
        "Left to do: compute_cost, compute_gradient, descend_until_flat.",
    ]
    assert progress_output({}) == [
        "There is nothing to count yet. Run the cells above, and then this one again."
    ]


def test_progress_reads_written_answers_from_the_saved_file(progress_output, tmp_path, monkeypatch):
    variables, path = load_lab(LAB).build_namespace({}), tmp_path / "my copy (2).ipynb"
    monkeypatch.setenv("JPY_SESSION_NAME", str(path))
    # The file is missing.
    assert "make sure that you have answered it" in progress_output(variables)[7]
    path.write_text(json.dumps(make_solved_notebook()))
    assert f"Left to do: {QUESTION}." in progress_output(variables)
    path.write_text(json.dumps(make_solved_notebook(**{QUESTION: "It overshoots."})))
    lines = progress_output(variables)
    assert lines[0].startswith("10 of 10 points") and lines[-1].startswith("Every check passes")


def test_progress_rechecks_answers_after_a_helper_changes(progress_output):
    cost_source = (
        "def compute_cost(x, y, w, b):\n    return np.mean((predict(x, w, b) - y) ** 2) / 2"
    )
    variables = load_lab(LAB).build_namespace({"compute_cost": cost_source})
    assert progress_output(variables)[0].startswith("10 of 10")
    exec(load_references()["predict"].replace("+ b", "- b"), variables)
    assert progress_output(variables)[0].startswith("7 of 10")


def test_pytest_summary_has_course_points_and_unanswered_questions(custom_course, tmp_path):
    edit_notebook(
        custom_course,
        lambda cells, find_index: cells[find_index(f"check_{EXERCISE}")]["metadata"][
            "nbgrader"
        ].update(points=3.5),
    )
    add_test(custom_course, "plain", "assert True", points=4)
    write_kit(tmp_path, open_course(custom_course))
    notebook = fill_notebook(
        get_notebook_path(custom_course, "release"), {EXERCISE: CORRECT_ANSWER}
    )
    (tmp_path / "labs" / f"{CUSTOM_LAB}.ipynb").write_text(json.dumps(notebook))
    output = run_command(tmp_path, "pytest").stdout
    assert (
        f"{CUSTOM_LAB}: 3.5 of 3.5 points for code so far. 1 more will be marked by a person. "
        "4 more will come from other tests.\n"
        "  Written questions not answered: why_sizes (1 point)\n"
    ) in output
    assert " 1 passed in" in output
