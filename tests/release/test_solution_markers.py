"""A release has no solution with another tool's markers, and lacks no module that it imports."""

import json

import pytest
from support.courses import append_config, make_code_cell, make_markdown_cell, run_command
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    EXERCISE,
    add_test,
    build_release,
    edit_notebook,
    get_notebook_path,
    replace_in_cell,
    snapshot_files,
    submit_answers,
)

from autograder.course.directory import open_course
from autograder.release.writer import prepare_for_exchange, withdraw_solutions
from autograder.utils.errors import UserError
from autograder.utils.files import create_zip

MARKED_SOLUTION = (
    "def area(r):\n    ### START CODE HERE ###\n    return 3.14 * r**2\n    ### END CODE HERE ###"
)
MODULE_WITH_SOLUTION = "def fit(x):\n    # BEGIN SOLUTION\n    return x * 2\n    # END SOLUTION"
# It has no markers, and is withheld because it repeats the notebook's solution.
SOLVED_MODULE = "def mean_miss(guesses, goals):\n    return np.mean(np.abs(guesses - goals))"


def write_source_file(root, name, content):
    path = root / "source" / CUSTOM_LAB / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def make_notebook(*cells):
    cells = [cell | {"id": f"c{index}"} for index, cell in enumerate(cells)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def append_cell(root, cell):
    edit_notebook(root, lambda cells, _: cells.append(cell | {"id": "added"}))


@pytest.mark.parametrize(
    ("name", "content", "location"),
    [
        (
            "second.ipynb",
            make_notebook(make_markdown_cell("Hi"), make_code_cell(MARKED_SOLUTION)),
            "second.ipynb, cell 2",
        ),
        ("lib/area.py", MARKED_SOLUTION, "lib/area.py, line 2"),
        ("area.py", MARKED_SOLUTION.replace("\n", "\r\n").encode("utf-16"), "area.py, line 2"),
        ("notes.md", f"Solved:\n```python\n{MARKED_SOLUTION}\n```", "notes.md, line 4"),
        (
            "old.zip",
            create_zip({"a.ipynb": make_notebook(make_code_cell(MARKED_SOLUTION)).encode()}),
            "old.zip, cell 1",
        ),
    ],
    ids=["notebook", "module", "utf-16", "markdown", "archive"],
)
def test_marked_solution_fails_build(plain_course, name, content, location):
    files_before = snapshot_files(plain_course / "release")
    write_source_file(plain_course, name, content)
    with pytest.raises(UserError, match=f"{location}.*START CODE HERE"):
        build_release(plain_course)
    assert snapshot_files(plain_course / "release") == files_before
    append_config(plain_course, f"c.Grading.release_anyway = ['{CUSTOM_LAB}/{name}']")
    build_release(plain_course)
    assert (plain_course / "release" / CUSTOM_LAB / name).exists()


def test_markers_around_a_stub_or_within_nbgraders_region_are_released(plain_course):
    replace_in_cell(plain_course, EXERCISE, "    return", "    ### START CODE HERE ###\n    return")
    replace_in_cell(
        plain_course, EXERCISE, "    # END SOL", "    ### END CODE HERE ###\n    # END SOL"
    )
    replace_in_cell(plain_course, EXERCISE, "    # BEGIN", "    # START OF YOUR CODE\n    # BEGIN")
    replace_in_cell(plain_course, EXERCISE, "END SOLUTION", "END SOLUTION\n    # END OF YOUR CODE")
    append_cell(plain_course, make_code_cell(MARKED_SOLUTION.replace("3.14 * r**2", "None")))
    build_release(plain_course)
    assert "START CODE HERE" in get_notebook_path(plain_course, "release").read_text()


def test_a_marked_solution_that_was_released_earlier_is_withdrawn(custom_course):
    path = custom_course / "release" / CUSTOM_LAB / "area.py"
    path.write_text(MARKED_SOLUTION)
    withdraw_solutions(open_course(custom_course), CUSTOM_LAB)
    assert (
        not path.exists()
        and (custom_course / ".gdlabs" / "withdrawn" / CUSTOM_LAB / "area.py").exists()
    )


def test_exchange_rejects_release_with_withdrawn_notebook(custom_course):
    prepare_for_exchange(open_course(custom_course), CUSTOM_LAB)
    get_notebook_path(custom_course, "release").write_text(
        make_notebook(make_code_cell(MARKED_SOLUTION))
    )
    with pytest.raises(UserError, match="lacks a notebook for students"):
        prepare_for_exchange(open_course(custom_course), CUSTOM_LAB)


def test_release_without_student_notebook_fails_build(custom_course):
    get_notebook_path(custom_course).write_text(make_notebook(make_code_cell(MODULE_WITH_SOLUTION)))
    with pytest.raises(UserError, match="no notebook for students.*ridge.ipynb"):
        build_release(custom_course)
    assert get_notebook_path(custom_course, "release").exists()


@pytest.mark.parametrize(
    ("statement", "files", "missing_module"),
    [
        ("from knn import fit", {}, "knn.py"),
        ("%matplotlib inline\ndef load():\n    import knn", {}, "knn.py"),
        ("%run knn.py", {}, "knn.py"),
        ("import tools", {"tools.py": "import knn"}, "knn.py"),
        ("import models", {"models/__init__.py": "from .knn import *"}, "models/knn.py"),
        ("from models import knn", {}, "models/knn.py"),
        ("import sys\nsys.path.append('./lib')\nimport knn", {}, "lib/knn.py"),
    ],
)
def test_importing_withheld_module_fails_build(plain_course, statement, files, missing_module):
    for name, text in (files | {missing_module: SOLVED_MODULE}).items():
        write_source_file(plain_course, name, text)
    append_cell(plain_course, make_code_cell(statement))
    with pytest.raises(UserError, match=f"needs {missing_module}, which students would not get"):
        build_release(plain_course)
    write_source_file(plain_course, missing_module, MODULE_WITH_SOLUTION)
    assert f"{missing_module} is released without its solutions" in build_release(plain_course)
    assert "x * 2" not in (plain_course / "release" / CUSTOM_LAB / missing_module).read_text()


def test_importing_ignored_or_deleted_module_fails_build(plain_course):
    write_source_file(plain_course, "tools.py", "SCALE = 2")
    append_cell(plain_course, make_code_cell("import tools"))
    build_release(plain_course)
    (plain_course / "release" / CUSTOM_LAB / "tools.py").unlink()
    with pytest.raises(UserError, match="needs tools.py.*deleted from"):
        build_release(plain_course)
    append_config(plain_course, "c.CourseDirectory.ignore = ['tools.py']")
    with pytest.raises(UserError, match="needs tools.py.*c.CourseDirectory.ignore"):
        build_release(plain_course)


@pytest.mark.parametrize(
    "scenario", ["optional", "sibling", "starter", "declared", "submitted", "test"]
)
def test_module_not_required_from_source_may_be_withheld(plain_course, scenario):
    statements = {
        "optional": "try:\n    import models.knn\nexcept ImportError:\n    pass",
        "sibling": "import models.other",
        "test": "",
    }
    write_source_file(plain_course, "models/knn.py", SOLVED_MODULE)
    write_source_file(plain_course, "models/other.py", "")
    append_cell(plain_course, make_code_cell(statements.get(scenario, "import models.knn")))
    if scenario == "declared":
        append_config(
            plain_course, "c.Autograde.exclude_overwriting = {'ridge': ['models/knn.py']}"
        )
    elif scenario == "test":
        add_test(plain_course, "module", "import models.knn")
    elif scenario in ("starter", "submitted"):
        directory = plain_course / "release" / CUSTOM_LAB
        if scenario == "submitted":
            directory = submit_answers(plain_course, "ada", mean_miss=CORRECT_ANSWER).parent
        (directory / "models").mkdir()
        (directory / "models" / "knn.py").write_text("def fit(x):\n    pass")
    assert "models/knn.py is kept from students" in build_release(plain_course)


def test_released_stub_module_is_kept_when_source_gains_solutions(plain_course):
    stub_source = "def fit(x):\n    pass"
    write_source_file(plain_course, "knn.py", stub_source)
    append_cell(plain_course, make_code_cell("import knn"))
    build_release(plain_course)
    write_source_file(plain_course, "knn.py", SOLVED_MODULE)
    build_release(plain_course)
    path = plain_course / "release" / CUSTOM_LAB / "knn.py"
    assert path.read_text() == stub_source
    path.write_text(SOLVED_MODULE + "\n# An earlier version.")
    with pytest.raises(UserError, match="needs knn.py"):
        build_release(plain_course)


def test_unresolved_import_is_reported(plain_course):
    append_cell(plain_course, make_code_cell("from lab_utils import *\nimport json, numpy"))
    (notice,) = [line for line in build_release(plain_course).splitlines() if "imports" in line]
    assert "imports lab_utils, which is neither in source/ridge nor installed" in notice


@pytest.mark.long
@pytest.mark.parametrize(
    "command_line",
    [
        "gdlabs build",
        "nbgrader generate_assignment ridge --force",
        "gdlabs kit out",
        "gdlabs handout ridge",
        "gdlabs site out",
    ],
)
def test_every_release_command_rejects_marked_solution(plain_course, command_line):
    append_cell(plain_course, make_code_cell(MARKED_SOLUTION))
    assert (
        "START CODE HERE"
        in run_command(plain_course, *command_line.split(), expect_success=False).output
    )
    paths_with_solution = [
        path for path, content in snapshot_files(plain_course).items() if b"3.14 * r" in content
    ]
    assert paths_with_solution == [get_notebook_path(plain_course)]
