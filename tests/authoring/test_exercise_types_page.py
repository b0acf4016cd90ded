"""The examples in docs/exercise-types.md are built, checked and graded in every way."""

import json
import os
import re
import shutil
import sys
from zipfile import ZipFile

import nbformat
import pytest
from nbclient import NotebookClient
from support.courses import (
    find_cell_index,
    load_auto_scores,
    load_summaries,
    make_code_cell,
    run_command,
    submit_notebook,
)
from support.documentation import read_code_blocks
from support.fake_docker import install_fake_engine
from support.handouts import make_handout, run_isolated
from support.instructor_labs import (
    build_release,
    edit_notebook,
    get_notebook_path,
    grade_submissions,
    make_graded_cell,
    replace_in_cell,
    snapshot_files,
)

from autograder.course.directory import open_course
from autograder.distribution.released_lab import load_released_labs
from autograder.distribution.scaffolding import create_lab
from autograder.distribution.static_site.figures import load_figures
from autograder.grading.gradescope.bundle import write_bundle
from autograder.grading.simulation import fill_notebook
from autograder.sandbox.sandbox import DirectoryContents
from gdutils.analysis.names import hash_source

pytestmark = pytest.mark.long
LAB = "tour"
BLOCKS = [block.partition("\n")[::2] for block in read_code_blocks("exercise-types.md", "python")]
CORRECT = {
    title.removeprefix("# Answer cell: "): re.sub(r"(?m)^ *# (BEGIN|END) SOLUTION\n", "", source)
    for title, source in BLOCKS
    if title.startswith("# Answer cell: ")
}
# By exercise: an edit of the solution, and text of the message that it must get.
FAULTS = {
    "best_k": ("argmin", "argmax", "The best k has the smallest error."),
    "error_spread": (".std", ".var", "The spread is the root of the variance."),
    "larger_k": ('"b"', '"a"', "one point matters less"),
    "Momentum": ("0.9 *", "0.5 *", "`step` is right the first time"),
    "clip_in_place": ("gradient[gradient > limit] = limit", "gradient = limit", "in place"),
    "add_noise": ("x + scale", "x - scale", "line 2"),
}
WRONG = CORRECT | {name: CORRECT[name].replace(*fault[:2]) for name, fault in FAULTS.items()}
REVEALED_FAULTS = {name: fault for name, fault in FAULTS.items() if name != "larger_k"}


def write_documented_lab(root):
    create_lab(open_course(root), LAB)
    shutil.rmtree(root / "specs" / LAB)
    cells = []
    for title, source in BLOCKS:
        if title.startswith("# Answer cell: "):
            name, roles = title.split()[-1], {"grade": False, "solution": True, "locked": False}
            cells.append(make_graded_cell(make_code_cell, name, source, 0, **roles))
        elif title == "# Test cell":
            name = re.search(r'check\("(\w+)"', source)[1]
            cells.append(make_graded_cell(make_code_cell, f"check_{name}", source, 1))
        elif title == "# Given cell":
            cells.append(
                make_graded_cell(make_code_cell, f"given_{len(cells)}", source, 0, grade=False)
            )
        else:
            DirectoryContents({title.removeprefix("# "): source.encode()}).write_to(root)

    def replace_cells(notebook_cells, _):
        notebook_cells[2:-1] = cells

    edit_notebook(root, replace_cells, LAB)


def make_submission(root, answers):
    return fill_notebook(get_notebook_path(root, "release", LAB), answers)


def add_checked_options(notebook, options):
    index = find_cell_index(notebook, "check_larger_k") + 1
    for option in reversed(options):
        sources = [f'larger_k = "{option}"', 'check("larger_k", larger_k)']
        notebook["cells"][index:index] = map(make_code_cell, sources)
    return notebook


@pytest.fixture(scope="module")
def root(new_course):
    root = new_course()
    write_documented_lab(root)
    notices = build_release(root, LAB).splitlines()
    assert len(notices) == 1 and "only one order of draws can pass" in notices[0], notices
    memorised = {"best_k": "best_k = 3", "larger_k": 'larger_k = " B"'}
    notebooks = {
        "correct": make_submission(root, CORRECT),
        "wrong": make_submission(root, WRONG),
        "blank": make_submission(root, {}),
        "memorises": make_submission(root, CORRECT | memorised),
        "ends_wrong": add_checked_options(make_submission(root, CORRECT), "ac"),
        "ends_right": add_checked_options(make_submission(root, WRONG), "cb"),
    }
    for student, notebook in notebooks.items():
        submit_notebook(root, student, notebook, lab=LAB)
    grade_submissions(root, LAB)
    return root


def list_failed(root, student):
    scores = load_auto_scores(root, LAB)[student]
    return {name.removeprefix("check_") for name, score in scores.items() if score != 1}


def test_each_submission_gets_its_score(root):
    assert list_failed(root, "correct") == set()
    assert list_failed(root, "wrong") == set(FAULTS)
    assert list_failed(root, "blank") >= set(CORRECT)
    assert list_failed(root, "memorises") == {"best_k"}
    blank_results = load_summaries(root, LAB)["blank"].results.values()
    assert {result.cause for result in blank_results} == {"not attempted"}


def test_only_the_last_checked_option_counts(root):
    assert list_failed(root, "ends_wrong") == {"larger_k"}
    assert list_failed(root, "ends_right") == set(REVEALED_FAULTS)


def test_feedback_explains_each_fault_without_a_fixed_value(root):
    run_command(root, "gdlabs", "feedback", LAB)
    (path,) = (root / "feedback" / "wrong" / LAB).glob("*.html")
    text = re.sub(r"</?code>", "`", path.read_text())
    assert [name for name, fault in FAULTS.items() if fault[2] not in text] == []
    assert "0.01, 0.02" not in text


def test_pytest_in_the_release_gives_the_same_messages(root, tmp_path):
    directory = shutil.copytree(root / "release" / LAB, tmp_path / LAB)
    (directory / f"{LAB}.ipynb").write_text(json.dumps(make_submission(root, WRONG)))
    output = run_command(directory, "pytest", expect_success=False, PYTHONPATH="").stdout
    assert [name for name, fault in REVEALED_FAULTS.items() if fault[2] not in output] == []
    assert "larger_k: only its form is checked" in output and FAULTS["larger_k"][2] not in output
    assert "1 more will be known after grading" in output


def test_handout_checks_each_type(root, tmp_path):
    def run_handout(answers):
        notebook = make_handout(LAB, open_course(root), **answers)
        return run_isolated(tmp_path, sys.executable, notebook)

    report = run_handout(CORRECT)
    assert not any(cell["error"] for cell in report)
    assert "Every check passes" in report[-1]["text"]
    assert "whether it is right is shown after grading" in report[-1]["text"]
    text = "".join(cell["text"] + cell["error"] for cell in run_handout(WRONG))
    assert [name for name, fault in REVEALED_FAULTS.items() if fault[2] not in text] == []


def test_blank_notebook_in_a_kernel_reports_each_variable_as_not_attempted(root):
    notebook = nbformat.reads(json.dumps(make_submission(root, {})), 4)
    resources = {"metadata": {"path": root / "release" / LAB}}
    NotebookClient(notebook, allow_errors=True, resources=resources).execute()
    for name in FAULTS:
        outputs = notebook.cells[find_cell_index(notebook, f"check_{name}")].outputs
        assert f"{name}: not attempted yet" in json.dumps(outputs)


def test_gradescope_shows_the_same_for_each_option_until_published(root, tmp_path):
    write_bundle(open_course(root), LAB)
    with ZipFile(root / "gradescope" / LAB / "autograder.zip") as archive:
        archive.extractall(tmp_path / "source")
    wrapper = f'#!/bin/sh\nexec "{sys.executable}" "$@"'.encode()
    DirectoryContents({"venv/bin/python": wrapper}, ("venv/bin/python",)).write_to(tmp_path)

    def run_autograder(option):
        notebook = make_submission(root, CORRECT | {"larger_k": f'larger_k = "{option}"'})
        shutil.copytree(root / "submitted" / "correct" / LAB, tmp_path / "submission")
        (tmp_path / "submission" / f"{LAB}.ipynb").write_text(json.dumps(notebook))
        run_command(tmp_path, "bash", "source/run_autograder", PYTHONPATH="")
        shutil.rmtree(tmp_path / "submission")
        results = json.loads((tmp_path / "results" / "results.json").read_bytes())
        visible_tests = [test for test in results["tests"] if test["visibility"] == "visible"]
        return results["score"], [results["output"], visible_tests]

    (wrong_score, wrong_view), (correct_score, correct_view) = map(run_autograder, "ab")
    assert wrong_view == correct_view
    assert wrong_score + 1 == correct_score == sum(load_auto_scores(root, LAB)["correct"].values())


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_container_gives_the_same_scores(root, monkeypatch):
    shutil.copytree(root / "submitted" / "wrong", root / "submitted" / "contained")
    with install_fake_engine() as directory:
        monkeypatch.setenv("PATH", f"{directory}:{os.defpath}")
        run_command(root, "gdlabs", "grade", LAB, "--container")
    assert list_failed(root, "contained") == set(FAULTS)


def test_students_files_do_not_depend_on_the_right_option(root, new_course, tmp_path):
    def publish(course, directory):
        run_command(course, "gdlabs", "kit", directory / "kit")
        shutil.copytree(course / "release", directory / "release")
        (directory / "handout.ipynb").write_text(json.dumps(make_handout(LAB, open_course(course))))
        files = snapshot_files(directory).items()
        return {path.relative_to(directory): data for path, data in files if path.suffix != ".pyc"}

    other_root = new_course()
    write_documented_lab(other_root)
    replace_in_cell(other_root, "larger_k", '"b"', '"c"', LAB)
    spec_path = other_root / "specs" / LAB / "larger_k.py"
    spec = spec_path.read_text().replace("""{'"b"': '"c"'}""", """{'"c"': '"b"'}""")
    spec_path.write_text(spec.replace("""{'"b"': '"a"'}""", """{'"c"': '"a"'}"""))
    assert "larger_k" not in build_release(other_root, LAB)
    files, other_files = publish(root, tmp_path / "b"), publish(other_root, tmp_path / "c")
    assert files.keys() == other_files.keys()
    assert [path for path in files if files[path] != other_files[path]] == []


def test_site_has_no_figure_of_a_fixed_value(new_course, tmp_path):
    root = new_course()
    write_documented_lab(root)
    sources = [
        "import matplotlib.pyplot as plt\nplt.plot(errors);",
        "widths = 2 * error_spread",
        "plt.bar(ks, widths);",
    ]
    new_cells = [make_code_cell(source) | {"id": hash_source(source)} for source in sources]
    edit_notebook(root, lambda cells, _: cells.extend(new_cells), LAB)
    (lab,) = load_released_labs(open_course(root), [LAB])
    figures = load_figures(lab, f"{LAB}.ipynb", tmp_path, include_text=True)
    figure_counts = [len(figures.names_by_cell.get(cell["id"], [[]])[0]) for cell in new_cells]
    assert figure_counts == [1, 0, 0]
