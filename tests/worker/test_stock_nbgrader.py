"""Tests that ordinary nbgrader assignments get the same scores as with stock nbgrader."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import nbgrader
import pytest
from support.courses import load_auto_scores, make_code_cell, run_command, submit_notebook
from support.jobs import (
    fill_answers,
    get_output_text,
    get_scores,
    make_job,
    make_nbgrader_cell,
    make_test_cell,
    serialize_cells,
)

from autograder.worker.job import NotebookTemplate, Submission
from autograder.worker.task import grade_submission
from gdutils.notebook.limits import Limits

USER_GUIDE_DIRECTORY = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"


def test_notebooks_share_code_and_files_except_from_hidden_tests():
    hidden_source = "assert two == 2\nopen('seen.txt', 'w').write('hidden');"
    first_cells = [
        make_nbgrader_cell("a", "two = ...", solution=True),
        make_test_cell("t1", "assert two == 2", hidden_source),
    ]
    second_cells = [
        make_nbgrader_cell(
            "b", "%run first.ipynb\nimport os\nprint(sorted(os.listdir()))", solution=True
        ),
        make_test_cell("t2", "assert open('out/two.txt').read() == str(two)"),
    ]
    job = make_job(
        templates=[
            NotebookTemplate("first", first_cells, {}),
            NotebookTemplate("second", second_cells, {}),
        ]
    )
    job = replace(job, policy=replace(job.policy, limits=Limits()))  # `%run` imports nbformat.
    answer = "import os\ntwo = 2\n"
    answer += "if not os.path.exists('out'): os.mkdir('out'); open('out/two.txt', 'w').write('2')"
    files = {
        "mine (1).ipynb": serialize_cells(fill_answers(first_cells, a=answer)),
        "b.ipynb": serialize_cells(second_cells),
    }
    results = grade_submission(job, Submission(files))
    assert [get_scores(result) for result in results] == [[1], [1]]
    assert "'out'" in get_output_text(results[1]) and "seen.txt" not in get_output_text(results[1])


def grade_with_both_graders(stock_course, lab):
    gdlabs_course = shutil.copytree(stock_course, stock_course.with_name("ours"), symlinks=True)
    run_command(stock_course, "nbgrader", "autograde", lab)
    run_command(gdlabs_course, "gdlabs", "grade", lab)
    expected = load_auto_scores(stock_course, lab)
    assert load_auto_scores(gdlabs_course, lab) == expected
    return {student: sum(filter(None, cells.values())) for student, cells in expected.items()}


@pytest.fixture
def stock_course(tmp_path):
    root = tmp_path / "stock"
    root.mkdir()
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.CourseDirectory.course_id = 'c'")
    return root


@pytest.mark.long
def test_the_user_guide_example_matches_stock_scores(stock_course):
    shutil.copytree(USER_GUIDE_DIRECTORY / "source" / "ps1", stock_course / "source" / "ps1")
    shutil.copytree(USER_GUIDE_DIRECTORY / "submitted", stock_course / "submitted")
    run_command(stock_course, "nbgrader", "generate_assignment", "ps1")
    totals = grade_with_both_graders(stock_course, "ps1")
    assert 0 < totals["bitdiddle"] < totals["hacker"]


def make_cell(grade_id, source, points=None):
    """Return a test cell if `points` is given, and otherwise an answer cell."""
    is_test = points is not None
    metadata = {"grade": is_test, "solution": not is_test, "locked": is_test, "task": False}
    metadata |= {"grade_id": grade_id, "schema_version": 3} | (
        {"points": points} if is_test else {}
    )
    if not is_test:
        source = f"### BEGIN SOLUTION\n{source}\n### END SOLUTION"
    return make_code_cell(source) | {"id": grade_id, "metadata": {"nbgrader": metadata}}


def append_hidden_tests(visible_source, hidden_source):
    return f"{visible_source}\n### BEGIN HIDDEN TESTS\n{hidden_source}\n### END HIDDEN TESTS"


NOTEBOOKS = {
    "a_load": [
        make_cell("load", "from reader import numbers\nxs = numbers('data/xs.txt')"),
        make_cell("loaded", append_hidden_tests("assert xs", "assert xs == [1, 2, 3]"), 1),
        make_cell("mean", "def mean(xs): return sum(xs) / len(xs)"),
        make_cell(
            "means", append_hidden_tests("assert mean([2]) == 2", "assert mean([1, 2]) == 1.5"), 2
        ),
        make_cell("save", "with open('mean.txt', 'w') as file: file.write(str(mean(xs)))"),
        make_cell(
            "module", "with open('mine.py', 'w') as file: file.write('def four(): return 4')"
        ),
    ],
    "b_use": [
        make_cell("read", "saved = float(open('mean.txt').read())"),
        make_cell("was_saved", "assert saved == 2", 1),
        make_cell("imports", "from mine import four\nassert four() == 4", 1),
        make_cell("script", "output = !./tool.sh\nassert output == ['tool']", 1),
        make_cell("partly", "0.5 if saved else 0", 1),
    ],
    "c_run": [
        make_code_cell("%run a_load.ipynb") | {"id": "run"},
        make_cell("spread", "def spread(xs): return max(xs) - mean(xs)"),
        make_cell(
            "spreads",
            append_hidden_tests("assert callable(spread)", "assert spread([1, 2]) == 0.5"),
            3,
        ),
    ],
}
EDITS_BY_STUDENT = {
    "right": ("", ""),
    "fails-hidden": ("sum(xs) / len(xs)", "sum(xs) // len(xs)"),
    "saves-nothing": ("with open('mean.txt', 'w') as file: file.write(str(mean(xs)))", "pass"),
}


@pytest.mark.long
def test_data_files_hidden_tests_and_dependent_notebooks_match_stock_scores(stock_course):
    source = stock_course / "source" / "ps"
    (source / "data").mkdir(parents=True)
    (source / "data" / "xs.txt").write_text("1 2 3")
    (source / "reader.py").write_text("def numbers(p): return [*map(int, open(p).read().split())]")
    (source / "tool.sh").write_text("#!/bin/sh\necho tool")
    (source / "tool.sh").chmod(0o755)
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    for name, cells in NOTEBOOKS.items():
        notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        (source / f"{name}.ipynb").write_text(json.dumps(notebook))
    run_command(stock_course, "nbgrader", "generate_assignment", "ps")
    for name, cells in NOTEBOOKS.items():
        submitted_notebook = json.loads(
            (stock_course / "release" / "ps" / f"{name}.ipynb").read_bytes()
        )
        for student, (old_text, new_text) in EDITS_BY_STUDENT.items():
            for submitted_cell, source_cell in zip(submitted_notebook["cells"], cells, strict=True):
                if source_cell["metadata"].get("nbgrader", {}).get("solution"):
                    submitted_cell["source"] = source_cell["source"].replace(old_text, new_text)
            submit_notebook(stock_course, student, submitted_notebook, f"{name}.ipynb", "ps")
    submit_notebook(
        stock_course, "right", b"9 9 9", "data/xs.txt", "ps"
    )  # The lab's copy replaces it.
    totals = grade_with_both_graders(stock_course, "ps")
    assert totals.pop("right") == 9.5 > max(totals.values())
