"""Tests of incremental regrading, of preserved manual grades, and of killed or concurrent runs."""

import random
import shutil
import sqlite3
import time

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    QUESTION,
    append_config,
    load_auto_scores,
    load_summaries,
    make_solved_notebook,
    open_gradebook,
    run_command,
    set_manual_score,
    submit_notebook,
)
from support.damaged_submissions import SCORE_WITHOUT_COST, WRONG_COST
from support.servers import run_server, wait_until

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.gradebook.status import Status
from autograder.grading.batch import grade_lab
from autograder.grading.simulation import simulate_class
from autograder.utils.errors import UserError


def grade_course(root, **options):
    return grade_lab(open_course(root), LAB, **options)


def dump_results(root):
    """Return the gradebook's rows without their random IDs, and the files in autograded/."""
    joins = """JOIN base_cell c ON c.id = cell_id JOIN submitted_notebook n ON n.id = t.notebook_id
        JOIN submitted_assignment s ON s.id = n.assignment_id
        LEFT JOIN gdlabs_record r ON r.submission_id = s.id ORDER BY 1, 2"""
    with sqlite3.connect(root / "gradebook.db") as connection:
        rows = [
            connection.execute(
                f"SELECT student_id, c.name, {columns} FROM {table} t {joins}"
            ).fetchall()
            for table, columns in (
                ("grade", "auto_score, manual_score, needs_manual_grade, flagged, timestamp, data"),
                ("comment", "auto_comment, manual_comment"),
            )
        ]
    files = sorted(path for path in (root / "autograded").rglob("*") if path.is_file())
    return rows, [(path.relative_to(root), path.read_bytes()) for path in files]


def test_only_changed_submissions_are_regraded(course):
    append_config(course, "c.Grading.jobs = 1")
    for student in ("ada", "bob", "cy"):
        submit_notebook(course, student, make_solved_notebook())
    assert grade_course(course).graded_students == ["ada", "bob", "cy"]
    assert grade_course(course).graded_students == []
    submit_notebook(course, "bob", make_solved_notebook(compute_cost=WRONG_COST))
    shutil.rmtree(course / "autograded" / "cy")
    assert load_summaries(course)["bob"].status is Status.NOT_GRADED
    assert grade_course(course).graded_students == ["bob", "cy"]
    assert load_summaries(course)["bob"].raw_score == SCORE_WITHOUT_COST
    assert grade_course(course, student_pattern="ada", force=True).graded_students == ["ada"]


def test_a_manual_grade_is_kept_and_flagged_only_if_its_answer_changed(course):
    append_config(course, "c.Grading.jobs = 1")
    for student in ("same", "other"):
        submit_notebook(course, student, make_solved_notebook(**{QUESTION: "It overshoots."}))
    grade_course(course)
    for student in ("same", "other"):
        set_manual_score(course, student, 1.5, comment="Good.")
    submit_notebook(
        course,
        "same",
        make_solved_notebook(compute_cost=WRONG_COST, **{QUESTION: "It overshoots."}),
    )
    submit_notebook(course, "other", make_solved_notebook(**{QUESTION: "No idea."}))
    grade_course(course)
    grade_course(course, force=True)
    summaries = load_summaries(course)
    assert (summaries["same"].status, summaries["same"].final_score) == (
        Status.GRADED,
        SCORE_WITHOUT_COST + 1.5,
    )
    assert (summaries["other"].status, summaries["other"].raw_score) == (
        Status.TO_MARK,
        MAX_AUTO_SCORE,
    )
    with open_gradebook(course) as database:
        assert database.find_submission_notebook(LAB, LAB, "other").flagged
        assert database.find_comment(QUESTION, LAB, LAB, "other").comment == "Good."
    set_manual_score(course, "other", 0)
    assert load_summaries(course)["other"].final_score == MAX_AUTO_SCORE


@pytest.mark.long
def test_an_unreadable_resubmission_clears_previous_scores(course):
    submit_notebook(course, "ada", make_solved_notebook())
    grade_course(course)
    submit_notebook(course, "ada", b"")
    grade_course(course)
    assert set(load_auto_scores(course)["ada"].values()) == {None}


@pytest.mark.long
def test_a_grader_error_needs_attention_and_is_retried(course, monkeypatch):
    submit_notebook(course, "ada", make_solved_notebook())
    with monkeypatch.context() as patch:
        patch.setattr("autograder.worker.task.score_notebook", None)
        assert grade_course(course).errored_students == ["ada"]
    assert load_summaries(course)["ada"].status is Status.ATTENTION
    assert grade_course(course).graded_students == ["ada"]
    assert load_summaries(course)["ada"].final_score == MAX_AUTO_SCORE


def test_grading_fails_while_the_course_is_locked(course):
    submit_notebook(course, "ada", make_solved_notebook())
    with (
        open_course(course).acquire_lock(),
        pytest.raises(UserError, match="Another gdlabs command"),
    ):
        grade_course(course)


@pytest.mark.parametrize(
    "timestamp", ["2027-01-05 10:00:00 -0800", "2027-01-05 18:00:00.000000 UTC"]
)
def test_the_timestamp_is_stored_in_utc(course, timestamp):
    submit_notebook(course, "ada", b"").with_name("timestamp.txt").write_text(timestamp)
    grade_course(course)
    assert str(load_summaries(course)["ada"].timestamp) == "2027-01-05 18:00:00"


@pytest.mark.long
def test_a_killed_grader_resumes_to_the_same_gradebook(course, tmp_path):
    lab, rng = load_lab(LAB), random.Random(0)
    simulate_class(open_course(course), lab, 10)
    grade_course(course)
    set_manual_score(course, "simulated-03", 1.5, comment="Keep me.")
    simulate_class(open_course(course), lab, 60, seed=1)
    baseline_course = shutil.copytree(course, tmp_path / "calm")
    start_time = time.monotonic()
    run_command(baseline_course, "gdlabs", "grade", LAB)
    duration, expected = time.monotonic() - start_time, dump_results(baseline_course)
    assert "Keep me." in str(expected[0])
    for index in range(20):
        root = shutil.copytree(course, tmp_path / f"killed {index}")
        with run_server(root, "gdlabs", "grade", LAB):
            if index % 2:
                time.sleep(rng.uniform(0, duration))
            else:  # Half of the kills happen while results are being written.
                wait_until((root / "autograded" / f"simulated-{rng.randint(11, 55)}").exists)
        grade_course(root)
        assert dump_results(root) == expected


def test_a_missing_library_needs_attention(course):
    submit_notebook(
        course,
        "ada",
        make_solved_notebook(predict="import rare\npredict = lambda x, w, b: w * x + b"),
    )
    grade_course(course)
    summary = load_summaries(course)["ada"]
    assert (summary.status, summary.raw_score) == (Status.ATTENTION, MAX_AUTO_SCORE - 1)
    assert "It needs rare" in summary.reasons[0]
