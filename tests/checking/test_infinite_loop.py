"""Infinite loops are detected without false positives, in a notebook and in the grader."""

import textwrap
from contextlib import suppress

import pytest
from support.exercises import check_source, make_suite, run_cell

from gdutils.checking import infinite_loop
from gdutils.interactive import result_cache

SUITE = make_suite(lambda n: 1, {"n": 8000})
HELPER_SOURCE = """
import numpy as np
done, count = False, 0
def work(n):
    global done, count
    count += 1
    done = count > n
def short():
    i = 0
    while i < 2:
        i += 1
def take(items):
    while True:
        next(items)
"""
INFINITE_LOOPS = {
    "bare": "while True: pass",
    "no increment": "i = total = 0\nwhile i < n:\n    total += i",
    "a list grows": "w, path = 1.0, []\nwhile abs(w) > 0.1:\n    path.append(w)",
    "oscillates": "w = np.ones(2)\nwhile np.abs(w).max() > 0.1:\n    w = -w",
    "around a for": "w = 1\nwhile w:\n    for i in range(3):\n        step = i",
    "inside a for": "for k in range(3):\n    i = 0\n    while i < n:\n        y = k",
    "inside a while": "k = 0\nwhile k < 3:\n    k += 1\n    while k:\n        y = k",
    "inside a with": "with np.errstate(all='ignore'):\n    while n:\n        y = n + 1",
    "around a try": "k = 0\nwhile n:\n    try: k += 1\n    except KeyError: pass",
    "with a helper": "i = 0\nwhile i < n:\n    y = work(n)",
}
FINITE_LOOPS = {
    "counts": "i = 0\nwhile True:\n    i += 1\n    if i > n: break",
    "counts indirectly": "i = m = 0\nwhile i < 1:\n    m += 1\n    i = m // n",
    "an iterator": "it = iter(range(n, -1, -1))\nwhile next(it): pass",
    "a list shrinks": "left = [1] * n\nwhile left:\n    left.pop()",
    "short inner loops": "for _ in range(n):\n    i = 0\n    while i < 2:\n        i += 1",
    "a handler breaks": "k = n\nwhile True:\n    try: k = k - 1 + 0 // k\n    except: break",
    "a handler sets the flag": "k, on = n, 1\nwhile on:\n    try: k = k - 1 + 0 // k\n"
    "    except: on = 0",
    "a count raises": "k = n\ntry:\n    while True:\n        k = k - 1 + 0 // k\nexcept: pass",
    "many short loops": "for _ in range(n):\n    short()",
    "a comprehension": "i = 0\nwhile i < 9:\n    row = [k for k in range(n)]\n    i += 1",
    "a global": "while not done:\n    work(n)",
    "a nonlocal": "on, k = 1, 0\ndef go():\n    nonlocal on, k\n    k += 1\n    on = k < n\n"
    "while on:\n    go()",
    "a walrus": "on, k = 1, 0\nwhile on:\n    k += 1\n    z = (on := k < n)",
    "an exception": "it = iter(range(n))\ntry:\n    while True:\n        next(it)\n"
    "except StopIteration: pass",
    "the caller catches": "try: take(iter(range(n)))\nexcept StopIteration: pass",
}
parametrize_loops = pytest.mark.parametrize("name", [*INFINITE_LOOPS, *FINITE_LOOPS])


def make_cell_source(name):
    body = textwrap.indent((INFINITE_LOOPS | FINITE_LOOPS)[name], "    ")
    return f"{HELPER_SOURCE}\ndef f(n):\n{body}\n    return 1"


@parametrize_loops
def test_trace_limiter_detects_only_infinite_loops(name, monkeypatch):
    monkeypatch.setattr(result_cache, "TIMEOUT_SECONDS", 5)
    monkeypatch.setattr(result_cache, "LOOP_CHECK_INTERVAL_SECONDS", 0)
    monkeypatch.setattr("gdutils.checking.trace_limiter._SAMPLE_SECONDS", 1e-5)
    monkeypatch.setattr("gdutils.diagnostics.fault_localization.localizer.WORK_BUDGET", 0)
    cause = check_source(SUITE, make_cell_source(name)).cause
    assert (cause and cause.name) == ("never stops" if name in INFINITE_LOOPS else None)


@parametrize_loops
def test_loop_monitor_detects_only_infinite_loops(name, monkeypatch):
    def raise_timeout():
        raise TimeoutError

    monkeypatch.setattr(infinite_loop, "SAMPLE_INTERVAL_SECONDS", 0.001)
    # Treat this file as gdutils, so that its own `with` does not count as the student's.
    monkeypatch.setattr("gdutils.analysis.source._GDUTILS", __file__)
    monkeypatch.setattr("gdutils.analysis.source.is_library_file", bool)
    answer, result = run_cell(make_cell_source(name))["f"], None
    with suppress(TimeoutError), infinite_loop.monitor_loops(raise_timeout):
        result = answer(200_000)
    assert result == (None if name in INFINITE_LOOPS else 1)
