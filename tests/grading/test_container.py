"""Tests of grading in containers, with a fake engine that runs the image's files."""

import json
import os
import pickle
import socket
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    append_config,
    load_auto_scores,
    make_notebook_with_cell,
    make_solved_notebook,
    run_command,
    submit_notebook,
)
from support.damaged_submissions import HARDCODED_COST, WRONG_COST
from support.fake_docker import install_fake_engine
from support.jobs import make_job

from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab
from autograder.grading.container.engine import (
    build_worker_command,
    find_engine,
    get_container_path,
)
from autograder.grading.container.executor import open_container_pool
from autograder.sandbox.policy import SandboxPolicy
from autograder.sandbox.sandbox import DirectoryContents
from autograder.utils.errors import UserError
from gdutils.notebook.limits import Limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def image_directory(monkeypatch):
    with install_fake_engine() as directory:
        monkeypatch.setenv("PATH", f"{directory}:{os.defpath}")
        yield directory / "docker.image"


def test_the_image_is_built_once_and_contains_no_solution(image_directory, tmp_path):
    course = tmp_path
    messages, job = [], make_job(files={"tool.py": b"import nbgrader"})
    assert build_worker_command(course, job, messages.append) == build_worker_command(
        course, job, messages.append
    )
    assert len(messages) == 1
    assert (image_directory / "lab-requirements.txt").read_text().startswith("nbgrader<")
    content = b"".join(path.read_bytes() for path in image_directory.rglob("*") if path.is_file())
    assert b"total += error**2" not in content and b"Marking guide" not in content
    (course / "requirements.txt").write_text("pandas")
    build_worker_command(course, job, messages.append)
    assert (len(messages), (image_directory / "course-requirements.txt").read_text()) == (
        2,
        "pandas",
    )


def test_readable_paths_are_mounted_without_the_course(image_directory, tmp_path):
    for name in ("Fall, 2027", "course/source"):
        (tmp_path / name).mkdir(parents=True)
    policy = SandboxPolicy("kernel", Limits(), (str(tmp_path / "course"),), (str(tmp_path),))
    arguments, data_directory = (
        build_worker_command(tmp_path, make_job(policy=policy), print),
        tmp_path / "Fall, 2027",
    )
    mounts = [argument for argument in arguments if argument.startswith("--mount")]
    assert mounts == [
        f'--mount=type=bind,"source={data_directory}","target={data_directory}",readonly'
    ]
    assert "--network=none" in arguments


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (PurePosixPath("/Users/ada/My Data"), "/Users/ada/My Data"),
        (PureWindowsPath(r"C:\Users\ada\data"), "/C/Users/ada/data"),
        (PureWindowsPath(r"\\server\share\data"), "/server/share/data"),
    ],
)
def test_host_paths_map_to_posix_container_paths(path, expected):
    assert get_container_path(path) == expected


def test_the_first_responding_engine_is_selected(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    DirectoryContents({"docker": b"#!/bin/sh\nexit 1"}, ("docker",)).write_to(tmp_path)
    with pytest.raises(UserError, match="docker is installed, but does not answer"):
        find_engine()
    DirectoryContents({"podman": b"#!/bin/sh"}, ("podman",)).write_to(tmp_path)
    assert find_engine() == str(tmp_path / "podman")


def test_a_failed_build_reports_its_output(image_directory, tmp_path):
    image_directory.with_name("docker").write_text(
        '#!/bin/sh\n[ $1 = info ] || ! echo "No such library"'
    )
    with pytest.raises(UserError, match="(?s)No such library.*could not be built"):
        build_worker_command(tmp_path, make_job(), print)


@pytest.mark.parametrize("reply", [b"", b"Cannot connect", pickle.dumps(print)])
def test_an_empty_or_invalid_reply_raises_a_user_error(reply, tmp_path):
    (tmp_path / "reply").write_bytes(reply)
    workers = open_container_pool(["cat", str(tmp_path / "reply")], 2)
    with pytest.raises(UserError, match="A container has stopped"), workers:
        pass


PROBE = """# own
import os, socket
def denied(attempt):
    try:
        attempt()
    except PermissionError:
        return True
print(*map(denied, [
    lambda: open(f"/proc/{{os.getppid()}}/mem", "rb"),
    lambda: open("{image}/gdutils/__init__.py", "a"),
    lambda: socket.socket().connect({listener}),
    lambda: open("mine.txt", "w"),
]))
"""


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="a container has root")
def test_without_landlock_a_class_gets_the_same_scores_and_is_confined(
    image_directory, course, monkeypatch
):
    submit_notebook(course, "wrong", make_solved_notebook(compute_cost=WRONG_COST))
    submit_notebook(course, "memorises", make_solved_notebook(compute_cost=HARDCODED_COST))
    grade_lab(open_course(course), LAB)
    expected = load_auto_scores(course)
    monkeypatch.setattr("landlockpy.abi_version", lambda: 0)
    append_config(course, "c.Grading.jobs = 2")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe = PROBE.format(image=image_directory, listener=listener.getsockname())
        submit_notebook(course, "prober", make_notebook_with_cell(probe))
        assert not grade_lab(open_course(course), LAB, force=True).errored_students
    scores = load_auto_scores(course)
    assert (sum(scores.pop("prober").values()), scores) == (MAX_AUTO_SCORE, expected)
    notebook = json.loads((course / "autograded/prober" / LAB / f"{LAB}.ipynb").read_bytes())
    (probe_cell,) = [cell for cell in notebook["cells"] if "# own" in cell["source"]]
    assert probe_cell["outputs"][0]["text"].split() == ["True", "True", "True", "None"]


IMPORT_ALL_SCRIPT = """
import importlib, pkgutil, sys
import autograder.cli
autograder.cli.disable_rfc3987_grammar()
sys.modules.update(landlockpy=None, pyseccomp=None)
for module in pkgutil.walk_packages(autograder.__path__, "autograder."):
    if module.name.split(".")[1] not in ("sandbox", "specs"):
        importlib.import_module(module.name)
imported_names = {
    getattr(value, "__name__", "")
    for name, module in list(sys.modules.items())
    if name.startswith(("autograder", "gdutils"))
    for value in vars(module).values()
    if type(value) is type(sys)
}
print(sorted(imported_names & {"fcntl", "grp", "pty", "pwd", "resource", "termios"}))
"""


@pytest.mark.long
def test_host_modules_import_no_linux_only_module(tmp_path):
    assert run_command(tmp_path, sys.executable, "-c", IMPORT_ALL_SCRIPT).stdout == "[]\n"
