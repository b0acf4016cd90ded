"""Releases with unusual paths, files and settings, a full disk, or a lost state directory."""

import errno
import json
import shutil
from pathlib import Path

import pytest
from support.courses import (
    append_config,
    load_auto_scores,
    load_summaries,
    make_code_cell,
    run_command,
    set_manual_score,
)
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    add_test,
    build_release,
    edit_notebook,
    get_notebook_path,
    grade_submissions,
    replace_in_cell,
    snapshot_files,
    submit_answers,
)

from autograder.course.directory import open_course
from autograder.utils.errors import UserError


@pytest.mark.parametrize("name", ["what? 50%20 [Fall]", "a#b*c"])
@pytest.mark.long
def test_gradebook_stays_inside_course_path_with_special_characters(new_custom_course, name):
    root = new_custom_course(name)
    replace_in_cell(root, "mean_miss", "np.mean", "np.average")
    run_command(root, "nbgrader", "generate_assignment", CUSTOM_LAB)
    submit_answers(root, "ada", mean_miss=CORRECT_ANSWER)
    grade_submissions(root)
    assert [path.name for path in root.parent.iterdir()] == [name]
    assert load_summaries(root.rename(root.with_name("plain")), CUSTOM_LAB)["ada"].final_score == 2


@pytest.mark.long
def test_gradebook_at_truncated_path_is_recovered(new_custom_course):
    root = new_custom_course("ml?")
    submit_answers(root, "ada", mean_miss=CORRECT_ANSWER)
    grade_submissions(root)
    (root / "gradebook.db").rename(root.with_name("ml"))
    assert load_summaries(root, CUSTOM_LAB)["ada"].final_score == 2


@pytest.mark.long
def test_student_ids_with_dots_or_glob_characters_match_literally(custom_course):
    for student in (".ada", "bo[b]", "bob"):
        submit_answers(custom_course, student, mean_miss=CORRECT_ANSWER)
    grade_submissions(custom_course, student_pattern="bo[b]")
    assert list(load_auto_scores(custom_course, CUSTOM_LAB)) == ["bo[b]"]
    grade_submissions(custom_course)
    assert [
        summary.final_score for summary in load_summaries(custom_course, CUSTOM_LAB).values()
    ] == [2, 2, 2]


@pytest.mark.long
def test_dotfiles_scripts_and_symlinks_are_available_to_tests(custom_course, tmp_path):
    source = custom_course / "source" / CUSTOM_LAB
    for directory_name in ("small", "large"):
        (tmp_path / directory_name).mkdir()
        (tmp_path / directory_name / "data").write_text(directory_name)
        (source / directory_name).symlink_to(tmp_path / directory_name)
    (source / "linked.txt").symlink_to(tmp_path / "small" / "data")
    (source / ".settings").write_text("dot")
    (source / "run.sh").write_text("#!/bin/sh\necho ran")
    (source / "run.sh").chmod(0o755)
    append_config(custom_course, f"c.Grading.readable = [{str(tmp_path / 'large')!r}]")
    add_test(
        custom_course,
        "files",
        "import subprocess\nassert subprocess.check_output('./run.sh') == b'ran\\n'\n"
        "names = '.settings', 'linked.txt', 'small/data', 'large/data'\n"
        "assert [open(name).read() for name in names] == ['dot', 'small', 'small', 'large']",
    )
    submit_answers(custom_course, "ada")
    grade_submissions(custom_course)
    assert load_auto_scores(custom_course, CUSTOM_LAB)["ada"]["files"] == 1
    released_names = {path.name for path in (custom_course / "release" / CUSTOM_LAB).iterdir()}
    assert released_names >= {".settings", "run.sh", "linked.txt"} and not released_names & {
        "small",
        "large",
    }


def test_failing_hidden_test_aborts_grading_of_plain_assignment(custom_course):
    edit_notebook(custom_course, lambda cells, find_index: cells.pop(find_index("check_mean_miss")))
    add_test(
        custom_course,
        "typo",
        "### BEGIN HIDDEN TESTS\nassert mean_miss(1, 2) == 2\n### END HIDDEN TESTS",
    )
    submit_answers(custom_course, "ada", mean_miss=CORRECT_ANSWER)
    with pytest.raises(UserError, match="cannot be graded.*AssertionError.*cell `typo`"):
        grade_submissions(custom_course)
    assert load_auto_scores(custom_course, CUSTOM_LAB) == {}


@pytest.mark.long
def test_cell_with_side_effect_needed_by_answer_is_not_skipped(custom_course):
    def modify_cells(cells, find_index):
        cells[find_index("setup_imports")]["source"] += (
            "\nimport types\nscale = types.SimpleNamespace()"
        )
        cells.insert(find_index("mean_miss"), make_code_cell("scale.by = 2") | {"id": "one"})
        cells.insert(
            find_index("mean_miss"), make_code_cell("open('made', 'w').write('3')") | {"id": "two"}
        )

    edit_notebook(custom_course, modify_cells)
    replace_in_cell(
        custom_course, "mean_miss", "return ", "return scale.by * int(open('made').read()) * "
    )
    build_release(custom_course)
    source = json.loads(get_notebook_path(custom_course).read_bytes())
    submit_answers(custom_course, "ada", **{cell["id"]: cell["source"] for cell in source["cells"]})
    grade_submissions(custom_course)
    assert load_auto_scores(custom_course, CUSTOM_LAB)["ada"]["check_mean_miss"] == 2
    assert not list(custom_course.glob("*/ridge/made"))


@pytest.mark.parametrize(
    ("config_lines", "expected_seconds"),
    [
        (["c.Execute.timeout = 90"], 90),
        (["c.ExecutePreprocessor.timeout = None"], 86400),
        (["c.Execute.timeout = 90", "c.Grading.limits = {'cell_seconds': 5}"], 5),
    ],
)
def test_nbgrader_timeout_sets_cell_time_limit(custom_course, config_lines, expected_seconds):
    append_config(custom_course, *config_lines)
    limits = open_course(custom_course).settings.get_limits()
    assert limits.cell_seconds == expected_seconds and limits.total_seconds > expected_seconds


@pytest.mark.long
def test_nbgrader_settings_are_applied_or_reported(custom_course):
    header = json.loads(get_notebook_path(custom_course).read_bytes()) | {
        "cells": [make_code_cell("Z = 3") | {"id": "h"}]
    }
    (custom_course / "source" / "header.ipynb").write_text(json.dumps(header))
    append_config(
        custom_course,
        "c.LimitOutput.max_lines = 5",
        "c.Autograde.create_student = False",
        "c.IncludeHeaderFooter.header = 'source/header.ipynb'",
        "c.ClearSolutions.code_stub = {'python': 'pass  # Yours.'}",
    )
    replace_in_cell(custom_course, "mean_miss", "return ", "return Z * ")
    submit_answers(custom_course, "ada")
    output = grade_submissions(custom_course)
    assert "c.LimitOutput.max_lines has no effect: use output_kb" in output
    assert "ada is not graded" in output and load_auto_scores(custom_course, CUSTOM_LAB) == {}
    released_names = get_notebook_path(custom_course, "release").read_text()
    assert "Z = 3" in released_names and "pass  # Yours." in released_names


@pytest.mark.long
def test_groupshared_updates_permissions_of_existing_files(custom_course):
    append_config(custom_course, "c.CourseDirectory.groupshared = True")
    submit_answers(custom_course, "ada")
    run_command(custom_course, "gdlabs", "grade", CUSTOM_LAB)
    generated_paths = [
        custom_course / "gradebook.db",
        *custom_course.glob(".gdlabs/**/*"),
        *custom_course.glob("autograded/**/*"),
    ]
    assert [path for path in generated_paths if path.stat().st_mode & 0o060 != 0o060] == []
    assert (custom_course / ".gdlabs" / "secret").stat().st_mode & 0o777 == 0o660


@pytest.mark.long
def test_full_disk_leaves_previous_release_intact(custom_course, monkeypatch):
    original_write_bytes, files_before = Path.write_bytes, snapshot_files(custom_course / "release")

    def write_until_disk_full(path, content):
        if "release" in path.parts and "ridge.ipynb" in path.name:
            original_write_bytes(path, content[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return original_write_bytes(path, content)

    replace_in_cell(custom_course, "mean_miss", "np.mean", "np.sum")
    replace_in_cell(custom_course, "mean_miss", "goals):", "goals):  # Add them up.")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", write_until_disk_full)
        build_release(custom_course)
    assert snapshot_files(custom_course / "release") == files_before
    submit_answers(custom_course, "ada", mean_miss=CORRECT_ANSWER.replace("mean()", "sum()"))
    grade_submissions(custom_course)
    assert load_summaries(custom_course, CUSTOM_LAB)["ada"].final_score == 2


@pytest.mark.long
def test_missing_state_directory_is_reported_and_triggers_regrading(custom_course):
    submit_answers(custom_course, "ada", mean_miss=CORRECT_ANSWER, why_sizes="They cancel.")
    grade_submissions(custom_course)
    set_manual_score(custom_course, "ada", 1, cell="why_sizes", lab=CUSTOM_LAB)
    shutil.rmtree(custom_course / ".gdlabs")
    assert (
        ".gdlabs/ has lost its record"
        in load_summaries(custom_course, CUSTOM_LAB)["ada"].reasons[0]
    )
    assert ".gdlabs/secret is missing" in grade_submissions(custom_course)
    assert load_summaries(custom_course, CUSTOM_LAB)["ada"].final_score == 3
