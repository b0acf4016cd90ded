"""Limits count CPU time, and a slow answer is not reported as an infinite loop."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import count

import psutil
import pytest
from support import exercises

from gdutils.checking import trace_limiter
from gdutils.diagnostics.fault_localization import localizer
from gdutils.execution import planner
from gdutils.execution.process import spawn_process
from gdutils.execution.resource_monitor import ResourceMonitor
from gdutils.execution.runner import Step, run_steps
from gdutils.interactive import result_cache
from gdutils.notebook.limits import Limits

SUITE = exercises.make_suite(lambda n: n, {"n": 3})
SLOW_ANSWER = """
def count_up(n):
    total = 0
    for i in range({iteration_count}):
        total += 1
    return total * n // {iteration_count}
def f(n):
    return count_up(n)
"""
# Takes this much CPU time on every machine, and shows whether it was traced.
BUSY_ANSWER = """
import sys, time
def f(n):
    end, traced = time.thread_time() + {seconds}, []
    for i in range(10**9):
        if time.thread_time() > end:
            break
        if len(traced) < (time.thread_time() - end + {seconds}) * 1000:
            traced.append(bool(sys.gettrace()))
    traced_fractions.append(sum(traced) / len(traced))
    return n
traced_fractions = []
"""
linux_only = pytest.mark.skipif(not psutil.LINUX, reason="needs the states of threads")


@pytest.fixture(autouse=True)
def _small_search_budget(monkeypatch):
    monkeypatch.setattr(localizer, "WORK_BUDGET", 30_000)


def check_in_subprocess(source, directory, limits):
    steps = [Step(0, source), Step(1, "f", SUITE, needs_diagnosis=True)]
    results = run_steps(steps, partial(spawn_process, directory, os.environ), limits)
    return planner.collect_check_results(steps, results)[1, "f"]


def assert_too_slow(check_result):
    assert (check_result.status, check_result.cause.name) == ("failed", "too slow")
    assert "`count_up`" in check_result.message
    assert "never" not in check_result.message and "end this loop" not in check_result.message


def test_fast_wall_clock_does_not_cause_timeout(monkeypatch):
    monkeypatch.setattr(trace_limiter, "perf_counter", count().__next__)
    assert exercises.check_source(SUITE, SLOW_ANSWER.format(iteration_count=200)).status == "passed"


def test_a_long_check_runs_untraced(monkeypatch):
    monkeypatch.setattr(result_cache, "LOOP_CHECK_INTERVAL_SECONDS", 0.02)
    namespace, tracer, thread_count = {}, sys.gettrace(), threading.active_count()
    assert (
        exercises.check_source(SUITE, BUSY_ANSWER.format(seconds=0.4), namespace).status == "passed"
    )
    assert namespace["traced_fractions"][0] < 0.3
    assert (sys.gettrace(), threading.active_count()) == (tracer, thread_count)


@pytest.mark.parametrize("platform", [sys.platform, "emscripten"])
def test_notebook_timeout_names_the_slow_function(platform, monkeypatch):
    monkeypatch.setattr(result_cache, "TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(result_cache, "LOOP_CHECK_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(trace_limiter, "_CAN_SUSPEND", platform != "emscripten", raising=False)
    assert_too_slow(exercises.check_source(SUITE, SLOW_ANSWER.format(iteration_count=10**12)))


def test_subprocess_timeout_names_the_slow_function(tmp_path):
    source = SLOW_ANSWER.format(iteration_count=10**12)
    assert_too_slow(check_in_subprocess(source, tmp_path, Limits(check_seconds=0.5)))


def test_the_grader_names_no_function_on_hidden_cases(tmp_path):
    steps = [Step(0, SLOW_ANSWER.format(iteration_count=10**12)), Step(1, "f", SUITE)]
    results = run_steps(
        steps, partial(spawn_process, tmp_path, os.environ), Limits(check_seconds=0.4)
    )
    assert results[1].violation.limit_type == "time" and "count_up" not in repr(results)


def test_sleep_counts_towards_notebook_timeout(monkeypatch):
    monkeypatch.setattr(result_cache, "TIMEOUT_SECONDS", 0.1)
    source = "from time import sleep\ndef f(n):\n    for i in range(100):\n        sleep(0.02)"
    assert exercises.check_source(SUITE, source).cause.name == "too slow"


def test_memory_limit_is_not_reported_as_infinite_loop(monkeypatch):
    monkeypatch.setattr(result_cache, "MAX_MEMORY_BYTES", 2**20)
    source = SLOW_ANSWER.format(iteration_count=10**6).replace(
        "total = 0", "total, _ = 0, bytes(2**21)"
    )
    check_result = exercises.check_source(SUITE, source)
    assert "1 MB of memory" in check_result.message and "never" not in check_result.message


def test_grader_timeout_is_at_least_three_notebook_timeouts():
    assert Limits().check_seconds >= 3 * result_cache.TIMEOUT_SECONDS


@contextmanager
def start_processes(code, process_count=1):
    command = [sys.executable, "-c", code]
    options = {"stdout": subprocess.PIPE, "start_new_session": True}
    processes = [subprocess.Popen(command, **options) for _ in range(process_count)]
    try:
        for process in processes:
            process.stdout.readline()
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.communicate()


@linux_only
def test_waiting_for_a_starved_worker_thread_is_not_charged(monkeypatch):
    code = (
        "import hashlib, threading, time\n"
        "threading.Thread(target=hashlib.pbkdf2_hmac, args=('sha1', b'', b'', 10**8)).start()\n"
        "time.sleep(0.1); print(flush=True); time.sleep(60)"
    )
    monkeypatch.setattr(psutil.Process, "cpu_times", lambda _: (0, 0, 0, 0))
    monkeypatch.setattr(psutil.Process, "oneshot", lambda _: nullcontext())
    with start_processes(code) as (process,):
        monitor = ResourceMonitor(process.pid, None, Limits())
        for _ in range(5):
            monitor.poll_usage()
            time.sleep(0.01)
    assert monitor.elapsed_seconds == 0


def test_work_done_while_the_grader_was_stalled_is_not_charged_to_one_step(monkeypatch):
    monkeypatch.setattr(psutil.Process, "cpu_times", lambda _: (100, 0, 0, 0))
    monkeypatch.setattr(psutil.Process, "oneshot", lambda _: nullcontext())
    with start_processes("import time; print(flush=True); time.sleep(60)") as (process,):
        monitor = ResourceMonitor(process.pid, None, Limits())
        monitor.poll_usage()
    assert monitor.elapsed_seconds <= 1


@pytest.mark.long
@linux_only
def test_correct_answer_passes_under_cpu_load(tmp_path, monkeypatch):
    """Five busy processes share the answer's core, so its wall time exceeds the timeout."""
    monkeypatch.setattr(result_cache, "TIMEOUT_SECONDS", 1)
    source, cores = BUSY_ANSWER.format(seconds=0.6), os.sched_getaffinity(0)
    busy_loop_code = "import time; print(flush=True)\nwhile time.process_time() < 20: pass"
    os.sched_setaffinity(0, {min(cores)})
    try:
        with start_processes(busy_loop_code, process_count=5):
            assert exercises.check_source(SUITE, source).status == "passed"
            assert check_in_subprocess(source, tmp_path, Limits(check_seconds=1)).status == "passed"
    finally:
        os.sched_setaffinity(0, cores)
