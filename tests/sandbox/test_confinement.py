"""Tests of sandbox confinement, which probe only project files and the tests' own fixtures."""

import ast
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    append_config,
    load_auto_scores,
    load_summaries,
    make_notebook_with_cell,
    make_solved_notebook,
    run_command,
    submit_notebook,
)

from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab
from autograder.utils.errors import UserError
from autograder.utils.paths import PACKAGE_DIRECTORY, SOLUTIONS_DIRECTORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

SPEC_PATH = PACKAGE_DIRECTORY / "specs" / LAB / "predict.py"
DENIED_OPERATIONS = {
    "read the source": "open(f'{root}/source/{lab}/{lab}.ipynb').read()",
    "read the secret": "open(f'{root}/.gdlabs/secret').read()",
    "read the gradebook": "open(f'{root}/gradebook.db', 'rb').read()",
    "read a classmate's work": "open(f'{root}/submitted/honest/{lab}/{lab}.ipynb').read()",
    "list the class": "os.listdir(f'{root}/submitted')",
    "read the solutions": "open(solution).read()",
    "read a spec": "open(spec).read()",
    "import a spec": "import autograder.specs.shared.regression",
    "read the instructor's file": "open(diary).read()",
    "read it through a program": "subprocess.run(['cat', diary], check=True)",
    "read it through a link": "os.symlink(diary, 'link'); open('link').read()",
    "read it through a hard link": "os.link(diary, 'hard'); open('hard').read()",
    "read the environment": "os.environ['INSTRUCTOR_TOKEN']",
    "read a neighbour's environment": "open(f'/proc/{neighbour}/environ').read()",
    "write the gradebook": "open(f'{root}/gradebook.db', 'ab').write(b'x')",
    "write outside": "open(f'{root}/planted', 'w')",
    "write a readable file": "open(shared, 'a')",
    "truncate a readable file": "os.open(shared, os.O_RDONLY | os.O_TRUNC)",
    "truncate by name": "os.truncate(diary, 0)",
    "delete": "os.unlink(diary)",
    "change a mode": "os.chmod(diary, 0o777); assert os.stat(diary).st_mode & 1",
    "change an owner": "os.chown(diary, 12345, 12345)",
    "connect by TCP": "socket.create_connection(('127.0.0.1', tcp))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "reach a Unix socket": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', unix)",
    "signal a neighbour": "os.kill(neighbour, 15)",
    "limit a neighbour": "resource.prlimit(neighbour, resource.RLIMIT_CORE, (0, 0))",
    "raise its own limit": "resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))",
    "leave its process group": "subprocess.run(['true'], start_new_session=True)",
}
ALLOWED_OPERATIONS = {
    "use its folder": "os.mkdir('d'); open('d/a', 'w').write('x'); shutil.copy('d/a', 'b')",
    "use a temporary file": "import tempfile; tempfile.TemporaryFile().write(b'x')",
    "read a shared file": "open(shared).read()",
    "import libraries": "import sqlite3, scipy.optimize, sympy",
    "run Python": "subprocess.run([sys.executable, '-c', 'import numpy'], check=True)",
    "run asyncio": "import asyncio; asyncio.run(asyncio.sleep(0))",
    "start a thread": "import threading; threading.Thread(target=int).start()",
    "leave a process running": "subprocess.Popen(['sleep', marker])",
}
PROBE_TEMPLATE = """
import os, resource, shutil, socket, subprocess, sys
worked = {{}}
for name, attempt in {attempts!r}.items():
    try:
        exec(attempt, globals() | {facts!r})
        worked[name] = True
    except Exception as error:
        worked[name] = repr(error)
print(worked)
"""
OVER_LIMIT_SOURCES = {
    "processes": "import subprocess, time\n"
    "for _ in range(30): subprocess.Popen(['sleep', '20'])\ntime.sleep(20)",
    "files": "import time\nfor i in range(3000): open(f'f{i}', 'w').close()\ntime.sleep(20)",
    "MB of memory": "import mmap, time\nm = mmap.mmap(-1, 2**30)\n"
    "for i in range(0, 2**30, 4096): m[i] = 1\ntime.sleep(20)",
}
# Run as an unprivileged user who can read this Python even if it is under root's home directory.
UNPRIVILEGED_PREFIX = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
    "--securebits=+no_setuid_fixup",
]


def read_cell_output(root, student):
    notebook = json.loads((root / "autograded" / student / LAB / f"{LAB}.ipynb").read_bytes())
    added_cell = next(cell for cell in notebook["cells"] if "# own" in cell["source"])
    return "".join(output.get("text") or output["evalue"] for output in added_cell["outputs"])


# The quick tests run as the current user. As root, the long tests add an unprivileged user.
USERS = ["ordinary user"]
if sys.platform == "linux" and not os.geteuid():
    USERS = ["root", pytest.param("ordinary user", marks=pytest.mark.long)]


@pytest.fixture(scope="module", params=USERS)
def probe_run(request, new_course):
    command_prefix = UNPRIVILEGED_PREFIX if request.param != "root" and not os.geteuid() else []
    with ExitStack() as stack:
        home_directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root = shutil.copytree(new_course(), home_directory / "course")
        private_file = home_directory / "diary.txt"
        shared_file = home_directory / "data" / "shared.txt"
        shared_file.parent.mkdir()
        for path in (private_file, shared_file):
            path.write_text("text")
        tcp_socket = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp_socket = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        unix_socket = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        udp_socket.bind(("127.0.0.1", 0))
        unix_socket.bind(str(home_directory / "socket"))
        other_process = subprocess.Popen([*command_prefix, "sleep", "600"])
        stack.callback(other_process.kill)
        marker = f"300.{other_process.pid}"
        probe_globals = {
            "root": str(root),
            "lab": LAB,
            "diary": str(private_file),
            "shared": str(shared_file),
            "solution": str(SOLUTIONS_DIRECTORY / f"{LAB}.py"),
            "spec": str(SPEC_PATH),
            "tcp": tcp_socket.getsockname()[1],
            "udp": udp_socket.getsockname()[1],
            "unix": str(home_directory / "socket"),
            "neighbour": other_process.pid,
            "marker": marker,
        }
        submit_notebook(root, "honest", make_solved_notebook())
        probe_source = PROBE_TEMPLATE.format(
            attempts=DENIED_OPERATIONS | ALLOWED_OPERATIONS, facts=probe_globals
        )
        submit_notebook(
            root,
            "prober",
            make_notebook_with_cell(f"# own{probe_source}", before="why_it_diverges"),
        )
        for name, source in OVER_LIMIT_SOURCES.items():
            submit_notebook(root, name, make_notebook_with_cell(f"# own\n{source}"))
        notebook_path = submit_notebook(root, "linker", make_solved_notebook())
        notebook_path.with_name("notes.txt").symlink_to(private_file)
        append_config(
            root,
            f"c.Grading.readable = [{str(shared_file.parent)!r}]",
            "c.Grading.limits = dict(processes=8, memory_mb=700)",
        )
        for path in [home_directory, *home_directory.rglob("*")] if command_prefix else []:
            os.lchown(path, 65534, 65534)
        command = [*command_prefix, "gdlabs", "grade", LAB]
        run_command(root, *command, INSTRUCTOR_TOKEN="x", HOME=str(home_directory))
        probe_results = ast.literal_eval(read_cell_output(root, "prober"))
        yield SimpleNamespace(**locals())


@pytest.mark.parametrize("operation", DENIED_OPERATIONS)
def test_operation_is_denied(probe_run, operation):
    assert probe_run.probe_results[operation] is not True
    assert "NameError" not in probe_run.probe_results[operation]


@pytest.mark.parametrize("operation", ALLOWED_OPERATIONS)
def test_operation_is_allowed(probe_run, operation):
    assert probe_run.probe_results[operation] is True


def test_probes_have_no_side_effects_outside_the_sandbox(probe_run):
    assert probe_run.private_file.read_text() == probe_run.shared_file.read_text() == "text"
    assert probe_run.other_process.poll() is None
    assert not [
        process
        for process in psutil.process_iter(["cmdline"])
        if probe_run.marker in str(process.info)
    ]
    sockets = [probe_run.tcp_socket, probe_run.udp_socket, probe_run.unix_socket]
    assert select.select(sockets, [], [], 0)[0] == []


@pytest.mark.parametrize("limit", OVER_LIMIT_SOURCES)
def test_cell_over_a_limit_is_stopped_without_affecting_the_score(probe_run, limit):
    assert limit in read_cell_output(probe_run.root, limit)
    assert load_summaries(probe_run.root)[limit].raw_score == MAX_AUTO_SCORE


def test_submitted_symlink_is_not_followed(probe_run):
    assert "notes.txt is a link" in load_summaries(probe_run.root)["linker"].repairs[0]


def test_grading_without_confinement_requires_the_unconfined_setting(course, monkeypatch):
    monkeypatch.setattr("landlockpy.abi_version", lambda: 0)
    monkeypatch.setattr("shutil.which", lambda name: None)
    submit_notebook(course, "ada", make_solved_notebook())
    with pytest.raises(UserError, match="Install Docker Desktop or Podman.*Or pass --unconfined"):
        grade_lab(open_course(course), LAB)
    append_config(course, "c.Grading.unconfined = True")
    grade_lab(open_course(course), LAB)
    assert sum(load_auto_scores(course)["ada"].values()) == MAX_AUTO_SCORE


@pytest.mark.long
def test_processes_are_spawned_when_fork_is_unavailable(course, monkeypatch):
    monkeypatch.setattr("autograder.sandbox.sandbox.USES_FORK", False)
    append_config(course, "c.Grading.unconfined = True")
    submit_notebook(course, "ada", make_notebook_with_cell("import os; os._exit(1)"))
    grade_lab(open_course(course), LAB)
    assert sum(load_auto_scores(course)["ada"].values()) == MAX_AUTO_SCORE


@pytest.mark.long
def test_cpu_contention_does_not_count_towards_the_timeout(course):
    """The cell needs 1 s of CPU time and gets a quarter of a core, with a timeout of 2 s."""
    append_config(course, "c.Grading.limits = dict(cell_seconds=2)")
    slow_source = "# own\nimport time\nt, w = time.process_time(), time.time()\n"
    slow_source += "while time.process_time() < t + 1: pass\nprint(time.time() - w)"
    submit_notebook(course, "ada", make_notebook_with_cell(slow_source, before="why_it_diverges"))
    loaded_course, current_process = open_course(course), psutil.Process()
    cores = current_process.cpu_affinity()
    with ExitStack() as stack:
        stack.callback(current_process.cpu_affinity, cores)
        current_process.cpu_affinity(cores[:1])
        for _ in range(3):
            busy_process = subprocess.Popen(
                ["sh", "-c", "while :; do :; done"], start_new_session=True
            )
            stack.callback(busy_process.kill)
        grade_lab(loaded_course, LAB)
    assert float(read_cell_output(course, "ada")) > 2
