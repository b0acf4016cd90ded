"""Tests of grading on a real Dask cluster, on the loopback interface."""

import os
import shutil
import signal
from contextlib import ExitStack

import pytest
from distributed import Client, LocalCluster
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    load_auto_scores,
    load_summaries,
    make_notebook_with_cell,
    make_solved_notebook,
    submit_notebook,
)
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    EXERCISE,
    SIGNED_ERROR_ANSWER,
    get_notebook_path,
)
from support.servers import run_server, wait_until

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab
from autograder.grading.simulation import fill_notebook, simulate_class
from autograder.sandbox.sandbox import close_idle_sandboxes
from autograder.utils.errors import UserError
from benchmarks.bench import find_free_port, is_listening


def test_a_custom_lab_is_graded_on_the_cluster(custom_course):
    for student, answer in (("right", CORRECT_ANSWER), ("signed", SIGNED_ERROR_ANSWER)):
        submit_notebook(
            custom_course,
            student,
            fill_notebook(get_notebook_path(custom_course, "release"), {EXERCISE: answer}),
            lab=CUSTOM_LAB,
        )
    course = open_course(custom_course)
    network_options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, **network_options
    ) as cluster:
        course.settings.scheduler = cluster.scheduler_address
        grade_lab(course, CUSTOM_LAB)
    close_idle_sandboxes()
    scores = {
        name: cells[f"check_{EXERCISE}"]
        for name, cells in load_auto_scores(custom_course, CUSTOM_LAB).items()
    }
    assert scores["right"] > scores["signed"] == 0


@pytest.mark.long
def test_cluster_scores_match_local_scores_after_a_worker_is_killed(course, tmp_path):
    simulate_class(open_course(course), load_lab(LAB), 30)
    outside_file = tmp_path / "bait.txt"
    outside_file.write_text("x")
    submit_notebook(
        course,
        "prober",
        make_solved_notebook(predict=f"open({str(outside_file)!r})\npredict = lambda x,w,b: w*x+b"),
    )
    submit_notebook(course, "crasher", make_notebook_with_cell("import os; os._exit(1)"))
    remote_course = open_course(shutil.copytree(course, tmp_path / "remote"))
    grade_lab(open_course(course), LAB)
    assert load_summaries(course)["prober"].raw_score == MAX_AUTO_SCORE - 1

    port, host_options = find_free_port(), ("--host", "127.0.0.1", "--no-dashboard")
    remote_course.settings.scheduler = address = f"tcp://127.0.0.1:{port}"
    dashboard_options = ("--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        stack.enter_context(
            run_server(
                tmp_path, "dask", "scheduler", "--port", port, *host_options, *dashboard_options
            )
        )
        wait_until(lambda: is_listening(port))
        worker_args = (
            "dask",
            "worker",
            address,
            "--nthreads",
            1,
            *host_options,
            *dashboard_options,
        )
        first_worker, _ = (
            stack.enter_context(run_server(tmp_path, *worker_args)) for _ in range(2)
        )
        with Client(address) as client:
            client.wait_for_workers(2)
        assert not grade_lab(remote_course, LAB).errored_students
        assert load_auto_scores(remote_course.root) == load_auto_scores(course)

        def kill_midway(completed_count, _):
            if completed_count == 10:
                os.killpg(first_worker.pid, signal.SIGKILL)

        assert not grade_lab(
            remote_course, LAB, force=True, on_progress=kill_midway
        ).errored_students
        assert first_worker.wait() == -signal.SIGKILL
    assert load_auto_scores(remote_course.root) == load_auto_scores(course)


def test_an_unreachable_scheduler_raises_a_user_error(course, monkeypatch):
    monkeypatch.setattr("autograder.grading.cluster_executor.CONNECT_TIMEOUT_SECONDS", 1)
    submit_notebook(course, "ada", make_solved_notebook())
    loaded_course = open_course(course)
    loaded_course.settings.scheduler = f"tcp://127.0.0.1:{find_free_port()}"
    with pytest.raises(UserError, match="No Dask scheduler answers"):
        grade_lab(loaded_course, LAB)
