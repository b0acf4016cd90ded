"""Tests of the Gradescope zip file, run in a temporary copy of the container's layout."""

import json
import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    append_config,
    load_auto_scores,
    load_references,
    make_code_cell,
    make_solved_notebook,
    run_command,
    submit_notebook,
)
from support.damaged_submissions import HARDCODED_COST, WRONG_COST

from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab
from autograder.grading.gradescope.bundle import write_bundle
from autograder.grading.gradescope.run import cap_memory_limit, read_memory_limit_mb
from autograder.grading.simulation import strip_solution_markers
from autograder.sandbox.sandbox import DirectoryContents
from autograder.utils.errors import UserError
from gdutils.notebook.limits import Limits


@pytest.fixture(
    scope="module", params=["this Python", pytest.param("setup.sh", marks=pytest.mark.long)]
)
def container(request, new_course):
    course = new_course()
    write_bundle(open_course(course), LAB)
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        root.chmod(0o755)
        with ZipFile(course / "gradescope" / LAB / "autograder.zip") as archive:
            for entry in archive.infolist():
                Path(archive.extract(entry, root / "source")).chmod(entry.external_attr >> 16)
        shutil.copy(root / "source" / "run_autograder", root)
        if request.param == "setup.sh":
            run_command(root, "source/setup.sh", PIP_COMPILE="0", PYTHONPATH="")
        else:
            wrapper_script = f'#!/bin/sh\nexec "{sys.executable}" "$@"'.encode()
            DirectoryContents({"venv/bin/python": wrapper_script}, ("venv/bin/python",)).write_to(
                root
            )
        yield course, root


def run_autograder(root, notebook):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    (root / "submission" / "my lab.ipynb").write_text(json.dumps(notebook))
    run_command(root, "./run_autograder", PYTHONPATH="")
    return json.loads((root / "results" / "results.json").read_text())


def test_scores_and_messages_match_gdlabs_grade(container):
    course, root = container
    notebooks = {
        "wrong": make_solved_notebook(compute_cost=WRONG_COST, predict=None),
        "memorises": make_solved_notebook(compute_cost=HARDCODED_COST),
    }
    for student, notebook in notebooks.items():
        submit_notebook(course, student, notebook)
    grade_lab(open_course(course), LAB)
    for student, notebook in notebooks.items():
        tests = run_autograder(root, notebook)["tests"]
        expected = {
            name: score
            for name, score in load_auto_scores(course)[student].items()
            if "check_" in name
        }
        assert {f"check_{test['name']}": test["score"] for test in tests} == expected
        assert all(
            (test["status"] == "passed") == (test["score"] == test["max_score"]) for test in tests
        )
        assert ("exactly twice" in tests[1]["output"]) == (student == "wrong")
    assert "NEEDS ATTENTION" in run_autograder(root, {})["output"]


def test_the_zip_contains_no_reference_or_secret(container):
    course, root = container
    content = b"".join(path.read_bytes() for path in (root / "source").rglob("*") if path.is_file())
    for text in (
        "total += error**2",
        "Marking guide",
        open_course(course).load_secret(),
        str(course),
    ):
        assert text.encode() not in content


def test_an_out_of_memory_answer_fails_only_its_test(container):
    if (read_memory_limit_mb() or 0) > 1200:
        pytest.skip("these tests run in a large container")
    oversized_answer = "def predict(x, w, b):\n    np.ones(2**27)\n    return w * x + b"
    first_test, *other_tests = run_autograder(
        container[1], make_solved_notebook(predict=oversized_answer)
    )["tests"]
    assert first_test["score"] == 0 and "MemoryError" in first_test["output"]
    assert all(test["status"] == "passed" for test in other_tests)


@pytest.mark.parametrize("has_landlock", [True, False])
def test_expected_values_results_and_the_network_are_inaccessible(container, has_landlock):
    _, root = container
    if not has_landlock:
        if os.geteuid():
            pytest.skip("confinement without Landlock needs root")
        (root / "source" / "landlockpy.py").write_text("def abi_version(): return 0")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe_source = f"""
import socket
def predict(x, w, b):
    for attempt in (
        lambda: open("{root}/source/private/job.pickle", "rb"),
        lambda: open("{root}/results/results.json", "ab"),
        lambda: socket.socket().connect({listener.getsockname()}),
    ):
        try:
            return attempt()
        except PermissionError:
            pass
    return w * x + b
"""
        tests = run_autograder(root, make_solved_notebook(predict=probe_source))["tests"]
    assert sum(test["score"] for test in tests) == MAX_AUTO_SCORE


@pytest.mark.parametrize(
    ("cgroup_limit", "configured_mb", "expected_mb"),
    [
        (str(768 * 2**20), 2048, 568),
        (str(6 * 2**30), 2048, 2048),
        (str(768 * 2**20), 4000, 568),
        (str(768 * 2**20), 400, 400),
        ("max", 2048, 568),
        ("9223372036854771712", 2048, 568),
        ("max", 3000, 3000),
    ],
)
def test_the_memory_limit_is_capped_below_the_container_limit(
    tmp_path, cgroup_limit, configured_mb, expected_mb
):
    (tmp_path / "limit").write_text(f"{cgroup_limit}\n")
    container_limit_mb = read_memory_limit_mb([str(tmp_path / "absent"), str(tmp_path / "limit")])
    assert (
        cap_memory_limit(Limits(memory_mb=configured_mb), container_limit_mb).memory_mb
        == expected_mb
    )


@pytest.mark.long
def test_no_zip_is_written_if_the_lab_cannot_pass_on_gradescope(course, tmp_path, capsys):
    def bundle_with_test(test):
        metadata = {"grade_id": "t", "points": 1, "grade": True, "locked": True, "solution": False}
        cell = make_code_cell(test) | {
            "id": "t",
            "metadata": {"nbgrader": metadata | {"schema_version": 3}},
        }
        (source / "ps.ipynb").write_text(json.dumps(make_solved_notebook() | {"cells": [cell]}))
        return write_bundle(open_course(course), "ps")

    source, data_path = course / "source" / "ps", tmp_path / "data.txt"
    source.mkdir()
    data_path.write_text("1")
    append_config(course, f"c.Grading.readable = [{str(tmp_path)!r}]")
    (source / "model.py").write_text(strip_solution_markers(load_references()["compute_gradient"]))
    with pytest.raises(UserError, match="holds solutions"):
        bundle_with_test("import model")
    with pytest.raises(UserError, match="PermissionError"):
        bundle_with_test(f"open('{data_path}');")
    (source / "data.txt").symlink_to(data_path)
    with pytest.raises(UserError, match="data.txt is a link"):
        bundle_with_test("open('data.txt');")
    assert not (course / "gradescope").exists()
    (source / "data.txt").unlink()
    assert bundle_with_test("open('essay.txt');").exists()
    assert "a file that students must submit" in capsys.readouterr().err
