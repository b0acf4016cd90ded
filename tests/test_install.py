"""Every command of gdlabs, and the kit, installed under a path with spaces and accents."""

import json
import os
import shutil
import subprocess
import tomllib
from contextlib import contextmanager
from http.client import HTTPConnection
from zipfile import ZipFile

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    QUESTION,
    append_config,
    load_summaries,
    make_solved_notebook,
    run_command,
    submit_notebook,
)
from support.documentation import CHECKOUT
from support.fake_docker import install_fake_engine
from support.installations import ISOLATED_ENVIRONMENT, install_with_shared_libraries, run_isolated
from support.servers import run_server, wait_until
from typer.main import get_command

from autograder.cli import app
from autograder.utils.paths import list_shipped_labs
from benchmarks.bench import find_free_port, is_listening

ADA = "byronada-7"
# It finds the installed solutions, and passes only if it may not read them.
SOLUTION_READING_ANSWER = """
import pathlib, sysconfig
def predict(x, w, b):
    try:
        pathlib.Path(sysconfig.get_path("purelib"), "autograder/solutions/LAB.py").read_text()
    except PermissionError:
        return w * x + b
""".replace("LAB", LAB)


class Term:
    """One method for each command, in the order in which they are run."""

    def __init__(self, home):
        self.home, self.root, self.script = home, home / "course", home / "env" / "bin" / "gdlabs"

    def _gdlabs(self, *arguments, **env):
        return run_isolated(self.root, self.script, *arguments, **env).stdout

    @contextmanager
    def _serving(self, *arguments):
        """Yields a function that fetches a page."""

        def fetch(path):
            connection = HTTPConnection("127.0.0.1", port, timeout=90)
            connection.request("GET", path, headers={"Authorization": "token open"})
            response = connection.getresponse()
            assert response.status == 200, path
            return response.read().decode()

        port, env = (
            find_free_port(),
            ISOLATED_ENVIRONMENT | {"HOME": str(self.home), "JUPYTER_TOKEN": "open"},
        )
        with run_server(
            self.root, self.script, *arguments, "--no-browser", f"--port={port}", **env
        ):
            wait_until(lambda: is_listening(port))
            yield fetch

    def demo(self):
        assert (
            "Commonest mistakes" in run_isolated(self.home, self.script, "demo", "the demo").stdout
        )
        assert len(list(self.home.glob("the demo/feedback/*/*/*.html"))) == 30

    def init(self):
        run_isolated(self.home, self.script, "init", "course", "--lab", LAB)
        assert (self.root / "notes" / f"{LAB}.md").is_file()
        append_config(self.root, "c.Grading.timezone = 'Europe/Paris'")

    def new(self):
        self._gdlabs("new", "ridge")
        assert (self.root / "specs" / "ridge" / "mean_miss.py").is_file()

    def build(self):
        spec = self.root / "specs" / "ridge" / "mean_miss.py"
        spec.write_text(spec.read_text().replace("hints=[", 'hints=["Our own hint.", '))
        self._gdlabs("build")
        cases = self.root / "release" / "ridge" / "gdutils" / "cases" / "ridge" / "mean_miss.json"
        assert "Our own hint." in cases.read_text()

    def kit(self):
        run_isolated(self.home, self.script, "kit", "kit")
        assert len(list(self.home.glob("kit/labs/*.ipynb"))) == len(list_shipped_labs())
        project = tomllib.loads((self.home / "kit" / "pyproject.toml").read_text())["project"]
        assert any(line.startswith("autograd<") for line in project["dependencies"])

    def handout(self):
        self._gdlabs("handout", "ridge")
        assert "mean_miss" in (self.root / "handouts" / "ridge.ipynb").read_text()

    def site(self):
        self._gdlabs("site", "../site")
        for name in ("index.html", f"{LAB}.html", "ridge.html", "lite/notebooks/index.html"):
            assert (self.home / "site" / name).is_file()

    def start(self):
        with self._serving("start", "../my labs", "--LabApp.extension_manager=readonly") as fetch:
            assert "JupyterLab" in fetch("/lab") and "ridge.ipynb" in fetch("/api/contents")

    def gradescope(self):
        self._gdlabs("gradescope", LAB)
        with ZipFile(self.root / "gradescope" / LAB / "autograder.zip") as archive:
            assert b"nh3<" in archive.read("requirements.txt") and archive.read("setup.sh")

    def roster(self):
        (self.root / "class.csv").write_text(
            "Student,ID,SIS User ID,SIS Login ID,Section\n"
            "Points Possible,,,,\n"
            '"Byron, Ada",7,,ada,A\n'
        )
        self._gdlabs("roster", "class.csv")
        assert list(load_summaries(self.root)) == [ADA]

    def due(self):
        assert "31 Oct 2099" in self._gdlabs("due", LAB, "2099-10-31 23:59")

    def collect(self):
        notebook = make_solved_notebook(
            predict=SOLUTION_READING_ANSWER, **{QUESTION: "It overshoots."}
        )
        with ZipFile(self.root / "download.zip", "w") as download:
            download.writestr(f"byronada_7_701_{LAB}.ipynb", json.dumps(notebook))
        self._gdlabs("collect", LAB, "download.zip")
        assert (self.root / "submitted" / ADA / LAB / f"{LAB}.ipynb").is_file()

    def grade(self):
        submit_notebook(self.root, "bo", make_solved_notebook())
        if os.geteuid() == 0:  # As in a container.
            with install_fake_engine() as engine:
                path = f"{engine}:{ISOLATED_ENVIRONMENT['PATH']}"
                self._gdlabs("grade", LAB, "--container", "--student=bo", PATH=path)
                assert "pyseccomp<" in (engine / "docker.image" / "requirements.txt").read_text()
        self._gdlabs("grade", LAB)
        assert [summary.raw_score for summary in load_summaries(self.root).values()] == [
            MAX_AUTO_SCORE,
            MAX_AUTO_SCORE,
        ]

    def quiz(self):
        self._gdlabs("quiz", LAB)
        assert "Byron" in (self.root / "quizzes" / LAB / "sheets.html").read_text()

    def mark(self):
        with self._serving("mark", LAB) as fetch:
            assert "main.js" in fetch(f"/gdlabs/mark/{LAB}") and fetch("/gdlabs/static/main.js")

    def feedback(self):
        self._gdlabs("feedback", LAB)
        page = self.root / "feedback" / ADA / LAB / f"{LAB}.html"
        assert "It overshoots." in page.read_text()

    def report(self):
        self._gdlabs("report", LAB)
        self._gdlabs("report")
        assert {path.stem for path in self.root.glob("reports/*.html")} == {LAB, "term"}

    def export(self):
        self._gdlabs("export")
        assert "Byron" in (self.root / "grades.csv").read_text()

    def import_(self):
        answer = "def double(x):\n    # START CODE HERE\n    return x + x\n    # END CODE HERE"
        cells = [new_code_cell(answer), new_code_cell("assert double(3) == 6")]
        (self.home / "original").mkdir()
        (self.home / "original" / "hw.ipynb").write_text(json.dumps(new_notebook(cells=cells)))
        self._gdlabs("import", self.home / "original", "--lab", "doubling")
        assert "x + x" not in (self.root / "release" / "doubling" / "hw.ipynb").read_text()
        assert (self.root / "specs" / "doubling" / "double.py").is_file()


COMMANDS = [name for name in vars(Term) if not name.startswith("_")]


def test_every_command_is_covered():
    assert sorted(name.rstrip("_") for name in COMMANDS) == sorted(get_command(app).commands)


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "mes cours d'été").mkdir()
    return home


def run_every_command(home):
    for name in COMMANDS:
        getattr(Term(home), name)()


@pytest.mark.long
def test_wheel_runs_every_command_with_shared_libraries(home, wheel):
    install_with_shared_libraries(home / "env", wheel)
    run_every_command(home)


@pytest.mark.long
@pytest.mark.parametrize(("version", "origin"), [("3.11", "git"), ("3.13", "wheel")])
def test_new_environment_runs_every_command_and_the_kit(home, wheel, version, origin):
    python = shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"there is no python{version}")
    for name in ("env", "student"):
        run_command(home, python, "-m", "venv", name)
    source = wheel.as_uri() if origin == "wheel" else f"git+file://localhost{CHECKOUT}"
    run_command(home, "env/bin/pip", "install", f"gdlabs[site] @ {source}", PYTHONPATH="")
    run_every_command(home)

    run_command(home, "student/bin/pip", "install", "./kit")
    installed = run_command(home, "student/bin/pip", "freeze").stdout
    assert "nbgrader" not in installed and "gdlabs=" not in installed
    student_pytest = home / "student" / "bin" / "pytest"
    assert (
        "not attempted in"
        in run_isolated(home / "kit", student_pytest, expect_success=False).stdout
    )
    for path in home.glob("kit/labs/*.ipynb"):
        path.write_text(json.dumps(make_solved_notebook(path.stem)))
    run_isolated(home / "kit", student_pytest)
    fetched = shutil.copytree(home / "course" / "release" / LAB, home / "fetched")
    (fetched / f"{LAB}.ipynb").write_text(json.dumps(make_solved_notebook()))
    assert "5 passed" in run_isolated(fetched, student_pytest).stdout
