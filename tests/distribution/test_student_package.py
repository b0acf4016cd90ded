"""The student kit: its pytest self-check, its upgrades, and that it contains no solutions."""

import json
import re

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    QUESTION,
    append_config,
    load_summaries,
    make_solved_notebook,
    run_command,
    set_manual_score,
    submit_notebook,
)
from support.damaged_submissions import WRONG_COST, inject_into_cost

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.course.manifest import MANIFEST_VERSION, Manifest, install_files, read_manifest
from autograder.distribution.scaffolding import init_course
from autograder.distribution.student_package import write_kit
from autograder.grading.batch import grade_lab
from autograder.utils.errors import UserError
from autograder.utils.paths import list_shipped_labs


@pytest.fixture
def kit(tmp_path):
    write_kit(tmp_path / "kit 2027 é")
    return tmp_path / "kit 2027 é"


def run_self_check(kit, notebook, *options, ok=False):
    content = notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode()
    (kit / "labs" / f"{LAB}.ipynb").write_bytes(content)
    return run_command(kit, "pytest", *(options or ("-k", "02")), expect_success=ok).stdout


def test_each_exercise_is_reported(kit):
    notebook = make_solved_notebook(compute_cost=WRONG_COST, compute_gradient=None)
    output = run_self_check(kit, notebook)
    assert f"passed         {LAB}  predict" in output
    assert f"failed         {LAB}  compute_cost: Your cost is exactly twice" in output
    assert f"not attempted  {LAB}  compute_gradient" in output
    assert re.search(r"1 failed, 3 passed, \d+ deselected, 1 not attempted", output)
    run_self_check(kit, notebook, "-k", "02 and predict", ok=True)
    run_self_check(kit, make_solved_notebook(predict=None))
    assert "5 passed" in run_self_check(kit, make_solved_notebook(), ok=True)


@pytest.mark.long
def test_a_crash_or_an_unreadable_notebook_is_explained(kit):
    assert "1 failed, 4 passed" in run_self_check(kit, inject_into_cost("import os; os._exit(0)"))
    assert "is cut short or damaged. Save it again" in run_self_check(kit, b'{"cells": [')


def iter_secret_texts(lab):
    """Yield solution code, mistake code and model answers, except short and generic fragments."""
    for cell in lab.questions.values():
        yield from (line for line in cell.source.splitlines() if len(line) > 40)
    for name in lab.exercises:
        for source in [
            lab.get_reference_source(name),
            *(wrong_source for _, wrong_source in lab.list_wrong_answers(name)),
        ]:
            for part in re.findall(r"BEGIN SOLUTION\n(.*?)\n *# END SOLUTION", source, re.DOTALL):
                lines = [line.strip() for line in part.splitlines()]
                if len(part.strip()) > 30:
                    yield " ".join(lines)
                pairs = map(" ".join, zip(lines, lines[1:], strict=False))
                yield from (pair for pair in pairs if len(pair) > 70)


def read_directory_text(directory):
    text = " ".join(
        path.read_text("utf-8", "replace") for path in directory.rglob("*") if path.is_file()
    )
    text = re.sub(r'\\n",\s+"|\\n', " ", text).replace('\\"', '"').replace("\\\\", "\\")
    return " ".join(text.split())


@pytest.mark.long
def test_kit_and_release_contain_no_solution_or_secret(kit, tmp_path):
    init_course(root := tmp_path / "course")
    secrets = {
        " ".join(secret.split())
        for lab in list_shipped_labs()
        for secret in iter_secret_texts(load_lab(lab))
    }
    source = read_directory_text(root / "source" / LAB)
    assert sum(secret in source for secret in secrets) > 10  # The search is effective.
    secrets |= {
        open_course(root).load_secret(),
        "Marking guide",
        "BEGIN SOLUTION",
        "import autograder",
    }
    for directory in (kit, root / "release"):
        text = read_directory_text(directory)
        assert [secret for secret in secrets if secret in text] == []


def test_upgrade_replaces_unmodified_files_and_keeps_modified_ones(tmp_path):
    old_files = dict.fromkeys(("untouched", "worked", "dropped", "dropped but edited"), b"old")
    install_files(tmp_path, Manifest("kit"), old_files)
    for name in ("worked", "dropped but edited", "theirs"):
        (tmp_path / name).write_bytes(b"mine")
    new_files = dict.fromkeys(("untouched", "worked", "theirs", "added"), b"new")
    changes = install_files(tmp_path, read_manifest(tmp_path, "kit"), new_files, prune_prefix="")
    assert changes.skipped == ["dropped but edited", "theirs", "worked"]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == {
        **dict.fromkeys(("untouched", "added"), b"new"),
        **dict.fromkeys(changes.skipped, b"mine"),
    }


def test_rewriting_a_kit_reports_skipped_files(kit):
    (kit / "labs" / f"{LAB}.ipynb").write_text(notebook_text := json.dumps(make_solved_notebook()))
    assert f"Left alone: labs/{LAB}.ipynb" in run_command(kit, "gdlabs", "kit", ".").stdout
    assert (kit / "labs" / f"{LAB}.ipynb").read_text() == notebook_text


@pytest.mark.long
def test_labs_can_be_released_incrementally(tmp_path):
    def write_and_list_labs(*requested_labs):
        write_kit(tmp_path, None, requested_labs)
        notebooks = sorted(path.stem for path in tmp_path.glob("labs/*.ipynb"))
        assert notebooks == sorted(path.stem for path in tmp_path.glob("gdutils/cases/*.json"))
        return notebooks

    assert write_and_list_labs(LAB) == write_and_list_labs() == [LAB]
    with pytest.raises(UserError, match="Did you mean 03_divergence"):
        write_and_list_labs("03")
    assert write_and_list_labs("03_divergence") == write_and_list_labs() == [LAB, "03_divergence"]


def test_repeated_init_keeps_edits_grades_and_secret(course):
    source = course / "source" / LAB / f"{LAB}.ipynb"
    source.write_text(source.read_text().replace("Fitting a line", "Our title"))
    append_config(course, "c.Grading.jobs = 1")
    submit_notebook(course, "ada", make_solved_notebook(**{QUESTION: "Because."}))
    grade_lab(open_course(course), LAB)
    set_manual_score(course, "ada", 2)
    secret = open_course(course).load_secret()
    (course / "source" / LAB / "gdutils" / "interactive" / "checks.py").unlink()
    changes = init_course(course, [LAB])
    assert changes.skipped == ["nbgrader_config.py", f"source/{LAB}/{LAB}.ipynb"]
    assert "Our title" in (course / "release" / LAB / f"{LAB}.ipynb").read_text()
    assert (course / "release" / LAB / "gdutils" / "interactive" / "checks.py").exists()
    assert (open_course(course).load_secret(), load_summaries(course)["ada"].final_score) == (
        secret,
        MAX_AUTO_SCORE + 2,
    )


def test_manifest_format_is_recorded_and_a_newer_one_rejected(kit, course):
    with pytest.raises(UserError, match="is a kit, not a course"):
        init_course(kit)
    for directory, reopen in ((kit, write_kit), (course, open_course)):
        path = directory / ".gdlabs" / "manifest.json"
        manifest = json.loads(path.read_text())
        assert manifest["format"] == MANIFEST_VERSION
        path.write_text(json.dumps(manifest | {"format": MANIFEST_VERSION + 1}))
        with pytest.raises(UserError, match="newer gdlabs"):
            reopen(directory)
