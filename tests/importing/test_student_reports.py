"""The public tests of an imported lab count in `progress`, in pytest and in the feedback."""

import json
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from support.assignments import make_code, make_question, write_notebook
from support.courses import (
    build_environment,
    list_causes,
    load_summaries,
    run_command,
    submit_notebook,
)

from autograder.distribution.student_package import write_kit
from autograder.grading.batch import grade_lab
from autograder.importing.importer import import_assignment


@pytest.mark.long
def test_public_tests_are_counted(empty_course, tmp_path):
    solutions = {"a": "a = 2", "b": "b = 3", "c": "c = 4", "d": "items.append(5)"}
    tests = {"a": ("a", "2"), "b": ("b", "3"), "c": ("# HIDDEN\nc", "4"), "d": ("items", "[5]")}
    cells = [make_code("items = []")]
    for name, source in solutions.items():
        answer = make_code(f"{source} # SOLUTION")
        cells += make_question(f"name: {name}", "Set it.", [answer], [make_code(*tests[name])])
    import_assignment(empty_course, write_notebook(tmp_path / "hw" / "hw.ipynb", cells), "hw")
    write_kit(tmp_path / "kit", empty_course)
    path = tmp_path / "kit" / "labs" / "hw.ipynb"
    path.write_text(path.read_text().replace("a = ...", "a = 2"))
    assert json.loads((tmp_path / "kit/gdutils/cases/hw.json").read_text())["code"] == ""
    headline = "1 of 3 points for code so far. 1 more will come from other tests."

    output = run_command(
        tmp_path / "kit", sys.executable, "-m", "pytest", "-q", expect_success=False
    ).output
    assert headline in output and "1 failed, 1 passed, 1 not attempted" in output

    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell("gdutils.progress()"))
    NotebookClient(notebook, allow_errors=True).execute(
        cwd=str(tmp_path / "kit"), env=build_environment(PYTHONPATH=str(tmp_path / "kit"))
    )
    output = "".join(item.text for item in notebook.cells[-1].outputs)
    assert headline in output and "Left to do: b_test, d_test." in output

    submit_notebook(empty_course.root, "ada", path.read_bytes(), "hw.ipynb", "hw")
    grade_lab(empty_course, "hw")
    assert list_causes(load_summaries(empty_course.root, "hw")["ada"]).count("not attempted") == 3
