"""The lab of docs/modules-and-libraries.md, through `check`, pytest and each kind of grader."""

import json
import os
import re
import shutil
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from support.courses import load_auto_scores, make_code_cell, run_command, submit_notebook
from support.documentation import read_code_blocks
from support.fake_docker import install_fake_engine
from support.instructor_labs import (
    build_release,
    get_notebook_path,
    grade_submissions,
    make_graded_cell,
)
from support.module_labs import make_test_cell, write_lab

from autograder.grading.simulation import fill_notebook
from autograder.sandbox.sandbox import DirectoryContents

pytestmark = pytest.mark.long

LAB = "toolbox"
BLOCKS = [
    block.partition("\n")[::2] for block in read_code_blocks("modules-and-libraries.md", "python")
]
CORRECT = {
    title.split()[-1].removeprefix(f"source/{LAB}/"): re.sub(r".*SOLUTION\n", "", source)
    for title, source in BLOCKS
    if "SOLUTION" in source
}
EDITS = {
    "knn.py": ("points - query", "points + query"),
    "mean_prices": (".mean()", ".sum()"),
    "fit_ridge": ("alpha=alpha", "alpha=-alpha"),
    "train_step": (".mean()", ".sum()"),
}
WRONG = {name: CORRECT[name].replace(*edit) for name, edit in EDITS.items()}
EXERCISES = ["distances", "mean_prices", "fit_ridge", "train_step"]


@pytest.fixture(scope="module")
def root(new_custom_course):
    root, cells = new_custom_course(), []
    for title, source in BLOCKS:
        if title.startswith("# Answer cell: "):
            roles = {"grade": False, "solution": True, "locked": False}
            cells.append(make_graded_cell(make_code_cell, title.split()[-1], source, 0, **roles))
        elif title == "# Test cell":
            cells.append(make_test_cell("check_" + source.split('"')[1], source))
        elif title == "# Given cell":
            cells.append(make_code_cell(source))
        else:
            DirectoryContents({title.removeprefix("# "): source.encode()}).write_to(root)
    write_lab(root, LAB, cells, {})
    assert len(build_release(root, LAB).splitlines()) == 1  # That knn.py is released blank.
    return root


def make_files(root, answers):
    cell_answers = {name: source for name, source in answers.items() if name != "knn.py"}
    notebook = fill_notebook(get_notebook_path(root, "release", LAB), cell_answers)
    return {f"{LAB}.ipynb": json.dumps(notebook).encode(), "knn.py": answers["knn.py"].encode()}


def submit_answers(root, student, answers):
    for name, content in make_files(root, answers).items():
        submit_notebook(root, student, content, name, LAB)


def list_scores(root, student):
    return [load_auto_scores(root, LAB)[student][f"check_{name}"] for name in EXERCISES]


def test_the_sandbox_scores_right_wrong_and_oversized_answers(root):
    oversized_step = CORRECT["train_step"] + "    torch.ones(2**30)\n"
    submit_answers(root, "right", CORRECT)
    submit_answers(root, "wrong", WRONG)
    submit_answers(root, "oversized", CORRECT | {"train_step": oversized_step})
    grade_submissions(root, LAB)
    assert list_scores(root, "right") == [1, 1, 1, 1]
    assert list_scores(root, "wrong") == [0, 0, 0, 0]
    assert list_scores(root, "oversized") == [1, 1, 1, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_the_container_has_the_libraries_and_grades_the_module(root, monkeypatch):
    submit_answers(root, "contained", CORRECT | {"knn.py": WRONG["knn.py"]})
    with install_fake_engine() as directory:
        monkeypatch.setenv("PATH", f"{directory}:{os.defpath}")
        run_command(root, "gdlabs", "grade", LAB, "--container")
        requirements = (directory / "docker.image" / "lab-requirements.txt").read_text()
    assert list_scores(root, "contained") == [0, 1, 1, 1]
    assert all(name in requirements for name in ("pandas", "scikit-learn", "torch"))


def test_pytest_passes_right_answers_and_a_kernel_explains_wrong_ones(root, tmp_path):
    directory = shutil.copytree(root / "release" / LAB, tmp_path / LAB)
    DirectoryContents(make_files(root, CORRECT)).write_to(directory)
    assert "4 passed" in run_command(directory, sys.executable, "-m", "pytest").output
    DirectoryContents(make_files(root, WRONG)).write_to(directory)
    notebook = nbformat.read(directory / f"{LAB}.ipynb", 4)
    resources = {"metadata": {"path": directory}}
    NotebookClient(notebook, allow_errors=True, resources=resources).execute()
    messages = [output.evalue for cell in notebook.cells for output in cell.outputs]
    assert [message.partition(": not yet.")[0] for message in messages] == EXERCISES
    assert "line 5 of knn.py" in messages[0]
    assert "expected  Series({" in messages[1]
