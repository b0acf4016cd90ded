"""The steps in docs/writing-an-exercise.md work as written, with only the installed wheel."""

import json
import re
import shutil
from contextlib import ExitStack
from zipfile import ZipFile

import pytest
from support.courses import (
    list_causes,
    load_auto_scores,
    load_summaries,
    make_code_cell,
    run_command,
)
from support.documentation import read_code_blocks, read_shell_commands
from support.installations import install_with_shared_libraries, run_isolated
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    edit_notebook,
    get_notebook_path,
    make_graded_cell,
    submit_answers,
)
from support.servers import run_server, wait_until

from autograder.grading.simulation import fill_notebook
from autograder.utils.paths import SPECS_DIRECTORY
from benchmarks.bench import find_free_port, is_listening

PAGE = "writing-an-exercise.md"
STUDENT_ANSWERS = {
    "mean_miss": CORRECT_ANSWER,
    "ridge_cost": "def ridge_cost(x, y, w, lam):\n    return np.mean((w*x - y)**2) + lam * w",
    "find_bottom": "def find_bottom(gradient, w):\n    return w - gradient(w) / 2 + 1e-4",
}
EXPECTED_SCORES = {"check_mean_miss": 2, "test_1": 0, "test_5": 1}


def add_documented_code(root):
    for i, block in enumerate(read_code_blocks(PAGE, "python")):
        first_line, _, source = block.partition("\n")
        if answer_match := re.fullmatch(r"# Answer cell: (\w+)", first_line):
            cell = make_graded_cell(
                make_code_cell, answer_match[1], source, 0, grade=False, solution=True, locked=False
            )
        elif first_line == "# Test cell":
            cell = make_graded_cell(make_code_cell, f"test_{i}", source, 1)
        else:
            (root / first_line.removeprefix("# ")).write_text(block)
            continue
        edit_notebook(root, lambda cells, _, cell=cell: cells.append(cell))


def run_documented_commands(directory, scripts_directory):
    for arguments in read_shell_commands(PAGE):
        if arguments[0] == "cd":
            directory /= arguments[1]
            continue
        if arguments[1] == "build":
            add_documented_code(directory)
        if arguments[1] == "grade":
            submit_answers(directory, "me", **STUDENT_ANSWERS)
        result = run_isolated(directory, scripts_directory / arguments[0], *arguments[1:])
        assert arguments[1] == "grade" or not result.stderr
    assert load_auto_scores(directory, CUSTOM_LAB)["me"] == EXPECTED_SCORES | {"why_sizes": 0}
    assert list_causes(load_summaries(directory, CUSTOM_LAB)["me"]) == ["penalty not squared"]
    path = directory.parent / "student-kit" / "labs" / "ridge.ipynb"
    path.write_text(json.dumps(fill_notebook(path, STUDENT_ANSWERS)))
    output = run_command(
        path.parent, "pytest", "-k", CUSTOM_LAB, expect_success=False, PYTHONPATH=""
    ).stdout
    assert "1 failed, 2 passed" in output and "grows with the square of w" in output
    return directory


def test_documented_exercise_names_differ_from_shipped_ones():
    """Exercise names must be unique within a kit."""
    assert not STUDENT_ANSWERS.keys() & {path.stem for path in SPECS_DIRECTORY.glob("[0-9]*/*.py")}


@pytest.mark.long
def test_documented_lab_works_with_report_dask_and_gradescope(tmp_path, wheel):
    scripts_directory = install_with_shared_libraries(tmp_path / "env", wheel)
    root = run_documented_commands(tmp_path, scripts_directory)
    run_isolated(root, scripts_directory / "gdlabs", "report", CUSTOM_LAB)
    assert "grows with the square of w" in (root / "reports" / "ridge.html").read_text()

    port = find_free_port()
    localhost_options = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    dask_command = (scripts_directory / "python", "-m", "dask")
    submit_answers(root, "remote", **STUDENT_ANSWERS)
    with ExitStack() as stack:
        for arguments in (("scheduler", "--port", port), ("worker", f"127.0.0.1:{port}")):
            stack.enter_context(
                run_server(tmp_path, *dask_command, *arguments, *localhost_options, PYTHONPATH="")
            )
            wait_until(lambda: is_listening(port))
        run_isolated(
            root,
            scripts_directory / "gdlabs",
            "grade",
            CUSTOM_LAB,
            "--scheduler",
            f"tcp://127.0.0.1:{port}",
        )
    assert load_auto_scores(root, CUSTOM_LAB)["remote"] == EXPECTED_SCORES | {"why_sizes": 0}

    run_isolated(root, scripts_directory / "gdlabs", "gradescope", CUSTOM_LAB)
    container = tmp_path / "container"
    with ZipFile(root / "gradescope" / CUSTOM_LAB / "autograder.zip") as archive:
        archive.extractall(container / "source")
    (container / "venv").symlink_to(scripts_directory.parent)
    shutil.copytree(get_notebook_path(root, "submitted/me").parent, container / "submission")
    shutil.rmtree(root)
    run_isolated(container, "bash", "source/run_autograder")
    tests = json.loads((container / "results" / "results.json").read_bytes())["tests"]
    assert [test["score"] for test in tests] == list(EXPECTED_SCORES.values())
