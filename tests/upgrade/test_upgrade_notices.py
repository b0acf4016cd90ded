"""`gdlabs init` says how judging changes in a course that the release of format 2 made."""

import re
import shutil

import pytest
from distribution.test_new_term import read_tree
from support.courses import LAB, load_summaries, run_command
from support.installations import FORMAT_2_COMMIT, ReleasedVersion

from autograder.distribution.scaffolding import GRADING_CHANGES

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def released_course(tmp_path_factory):
    version = ReleasedVersion.unpack(FORMAT_2_COMMIT, tmp_path_factory.mktemp("version"))
    root = tmp_path_factory.mktemp("home") / "course"
    version.run_gdlabs(root.parent, "init", "course", "--lab", LAB, "--lab", "10_digits")
    version.run_gdlabs(root, "new", "ridge")
    (root / "source" / "ridge" / "held_out.csv").write_text("1,2")
    version.run_gdlabs(root, "build", "ridge")
    (root / "release" / "ridge" / "held_out.csv").unlink()
    version.run_gdlabs(root, "build", "ridge")
    version.run_gdlabs(root, "due", LAB, "2026-10-12 12:00 UTC")
    return root


def test_init_names_each_changed_exercise_and_the_general_changes_once(released_course, tmp_path):
    root = shutil.copytree(released_course, tmp_path / "course")
    output = run_command(root, "gdlabs", "init", ".").output
    notices = dict(re.findall(r"(?m)^\w+: (\w+): (.*)", output))
    for name in ("gradient_descent", "network_epoch", "learn_digits"):
        assert "way of judging have changed" in notices[name]
    assert "may now change its arguments" in notices["mean_miss"]
    assert "may now change its arguments" not in notices["network_epoch"]
    assert not {"predict", "layer_backward"} & notices.keys()
    assert "computes something else" not in output
    assert all(change in output for change in GRADING_CHANGES)

    second_output = run_command(root, "gdlabs", "init", ".").output
    assert "judging" not in second_output and "From now on" not in second_output


def test_new_course_is_told_of_no_change(tmp_path):
    output = run_command(tmp_path, "gdlabs", "init", "course", "--lab", LAB).output
    assert "judging" not in output and "From now on" not in output


def test_new_term_starts_from_it_without_changing_it(released_course, tmp_path):
    tree_before, root = read_tree(released_course), tmp_path / "next"
    output = run_command(tmp_path, "gdlabs", "init", root, "--from", released_course).output
    assert read_tree(released_course) == tree_before
    assert "network_epoch: its cases" in output
    assert (root / "specs" / "ridge" / "mean_miss.py").is_file()
    assert (root / "source" / "ridge" / "held_out.csv").is_file()
    assert not (root / "release" / "ridge" / "held_out.csv").exists()
    assert load_summaries(root) == {}
    assert "has no due date" in run_command(root, "gdlabs", "due", LAB).output
