"""The manual's commands and examples, run as they are written."""

import getpass
import json
import re
import shutil
from zipfile import ZipFile

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    append_config,
    load_summaries,
    make_solved_notebook,
    run_command,
    submit_notebook,
)
from support.documentation import CHECKOUT, PAGES, read_code_blocks, read_shell_commands
from support.servers import run_server, wait_until

from autograder.authoring.lab import load_lab
from autograder.distribution.student_package import write_kit
from benchmarks.bench import find_free_port, is_listening
from gdutils import CheckFailed, check


def write_canvas_download(directory):
    with ZipFile(directory / "submissions.zip", "w") as archive:
        archive.writestr(f"doejane_1234_99_{LAB}.ipynb", json.dumps(make_solved_notebook()))


@pytest.mark.long
def test_instructor_page_commands_run(tmp_path):
    directory, lab = tmp_path, "03_divergence"
    (tmp_path / "exchange").mkdir()
    for arguments in read_shell_commands("instructors.md"):
        if arguments[0] == "cd":
            directory /= arguments[1]
            append_config(directory, f"c.Exchange.root = {str(tmp_path / 'exchange')!r}")
            write_canvas_download(directory)
            continue
        if arguments[:2] == ["nbgrader", "collect"]:
            inbound = tmp_path / "exchange" / "course" / "inbound"
            submission_directory = (
                inbound / f"{getpass.getuser()}+{lab}+2027-01-05 10:00:00.000000 UTC+abc"
            )
            submission_directory.mkdir()
            (submission_directory / f"{lab}.ipynb").write_text(
                json.dumps(make_solved_notebook(lab))
            )
            (submission_directory / "timestamp.txt").write_text("2027-01-05 10:00:00.000000 UTC")
            (submission_directory / "submission_secret.txt").write_text("abc")
        run_command(directory, *arguments)
    assert load_summaries(directory)["doejane-1234"].final_score == MAX_AUTO_SCORE
    assert list(tmp_path.glob("exchange/course/feedback/*.html"))


@pytest.mark.long
def test_documented_dask_commands_grade_a_submission(course):
    ports = {"8786": str(find_free_port()), "8787": str(find_free_port())}
    scheduler, worker, grade = (
        [re.sub("878[67]", lambda port: ports[port[0]], word) for word in arguments]
        for arguments in read_shell_commands("performance.md")
    )
    submit_notebook(course, "ada", make_solved_notebook())
    with run_server(course, *scheduler), run_server(course, *worker):
        wait_until(lambda: is_listening(int(ports["8786"])))
        run_command(course, *grade)
    assert load_summaries(course)["ada"].final_score == MAX_AUTO_SCORE


def test_student_page_commands_run(tmp_path):
    write_kit(tmp_path)
    (tmp_path / "labs" / f"{LAB}.ipynb").write_text(json.dumps(make_solved_notebook()))
    (arguments,) = read_shell_commands("students.md")
    assert "5 passed" in run_command(tmp_path, *arguments).stdout


@pytest.mark.long
def test_contributor_page_commands_run(tmp_path):
    for name in ("autograder", "gdutils", "solutions", "labs", "benchmarks"):
        shutil.copytree(CHECKOUT / name, tmp_path / name)
    path = tmp_path / "solutions" / f"{LAB}.py"
    path.write_text(path.read_text("utf-8").replace("Fitting a line", "A new title"), "utf-8")
    checkout_environment = {"PYTHONPATH": str(tmp_path)}
    stale = run_command(
        tmp_path, "gdlabs", "build", LAB, "--check", expect_success=False, **checkout_environment
    )
    assert "Out of date" in stale.output
    for arguments in read_shell_commands("contributing.md"):
        run_command(tmp_path, *arguments, **checkout_environment)
    assert "A new title" in (tmp_path / "labs" / f"{LAB}.ipynb").read_text("utf-8")


def test_the_readme_shows_a_real_diagnosis_and_real_targets():
    wrong_answer = """def compute_gradient(x, y, w, b):
    errors = w * x + b - y
    dj_dw = np.mean(errors * y)
    dj_db = np.mean(errors)
    return dj_dw, dj_db"""
    with pytest.raises(CheckFailed, match=re.escape(read_code_blocks("README.md", "text")[0])):
        check("compute_gradient", load_lab(LAB).evaluate_answer("compute_gradient", wrong_answer))
    for arguments in read_shell_commands("README.md"):
        assert "gdlabs" in run_command(CHECKOUT, *arguments, "--dry-run").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
