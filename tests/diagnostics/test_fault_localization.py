"""Fault localization finds the faulty line without known mistakes, and has no side effects."""

import random
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from support.exercises import check_source, evaluate_answer, make_suite, run_cell

from gdutils.analysis.source import count_stub_statements
from gdutils.checking.invocation import invoke_answer
from gdutils.checking.models import Cause, KnownMistake
from gdutils.diagnostics.fault_localization import localizer
from gdutils.interactive import result_cache

CORRECT_SOURCE = """
def f(xs, k):
    total = 0
    for i in range(len(xs)):
        total += (xs[i] - k) ** 2
    return total / (len(xs) + 1)
"""
CASE_ARGUMENTS = [
    {"xs": [3.5, -1.25, 7.0, 2.75][:n], "k": k} for n, k in ((2, 1.5), (3, -2.25), (4, 0.3))
]
SPREAD_SUITE = make_suite(run_cell(CORRECT_SOURCE)["f"], *CASE_ARGUMENTS)
WORD_COUNT_SOURCE = """
def f(text):
    counts = {}
    for word in text.lower().split():
        counts[word] = counts.get(word, 0) + 1
    return counts
"""
WORD_COUNT_SUITE = make_suite(
    run_cell(WORD_COUNT_SOURCE)["f"], {"text": "a B b"}, {"text": "The cat the cat the"}
)


@pytest.fixture(autouse=True)
def small_work_budget(monkeypatch):
    monkeypatch.setattr(localizer, "WORK_BUDGET", 400_000)


@pytest.mark.parametrize(
    ("correct_text", "faulty_text", "cause_name"),
    [
        ("total +=", "total =", "= and += mixed up"),
        ("total +=", "total =+", "=+ for +="),
        ("range(len", "range(1, len", "range off by one"),
        ("(len(xs) + 1)", "len(xs) + 1", "wrong grouping"),
        ("- k", "+ k", "wrong sign"),
        ("- k", "- i", "wrong name"),
        ("** 2", "* 2", "wrong operator"),
        ("** 2", "^ 2", "^ for a power"),
        ("total = 0", "total = 1", "wrong starting value"),
        ("    return", "        return", "return inside the loop"),
        ("return total", "return totl", "undefined name"),
        (" ** 2", "", "operation missing"),
        ("(xs[i] - k)", "xs[i]", "factor or term missing"),
    ],
)
def test_fault_is_reported_at_its_line_without_the_fix(correct_text, faulty_text, cause_name):
    source = CORRECT_SOURCE.replace(correct_text, faulty_text)
    ((line_number, faulty_line, fixed_line),) = [
        (i, actual.strip(), correct.strip())
        for i, (actual, correct) in enumerate(
            zip(source.split("\n"), CORRECT_SOURCE.split("\n"), strict=True)
        )
        if actual != correct
    ]
    result = check_source(SPREAD_SUITE, source)
    assert (result.cause.name, result.line, result.lines) == (
        cause_name,
        faulty_line,
        ((line_number, faulty_line),),
    )
    assert f"Look at line {line_number}: " in result.message
    assert fixed_line == faulty_line or fixed_line not in result.message


@pytest.mark.parametrize(
    ("correct_text", "faulty_text", "line"),
    [
        (".lower()", "", "for word in text.split():"),
        ("word, 0", "word, 1", "counts[word] = counts.get(word, 1) + 1"),
    ],
)
def test_fault_is_located_in_string_and_dict_code(correct_text, faulty_text, line):
    assert (
        check_source(WORD_COUNT_SUITE, WORD_COUNT_SOURCE.replace(correct_text, faulty_text)).line
        == line
    )


def test_message_names_a_faulty_helper_in_another_cell():
    namespace = run_cell("def square(a):\n    return a * 2")
    result = check_source(
        SPREAD_SUITE, CORRECT_SOURCE.replace("(xs[i] - k) ** 2", "square(xs[i] - k)"), namespace
    )
    assert "line 2 of the cell that defines `square`" in result.message


def test_known_mistake_keeps_its_advice_and_a_second_fault_is_located():
    mistaken_source = CORRECT_SOURCE.replace("range(len", "range(1, len")
    call_results = invoke_answer(
        run_cell(mistaken_source)["f"], "", [case.args for case in SPREAD_SUITE.cases]
    ).call_results
    mistake = KnownMistake(Cause("first left out", "You skip the first."), call_results)
    suite = replace(SPREAD_SUITE, mistakes=(mistake,))
    one_fault_result = check_source(suite, mistaken_source)
    assert (one_fault_result.cause, one_fault_result.line) == (
        mistake.cause,
        "for i in range(1, len(xs)):",
    )
    two_fault_result = check_source(suite, mistaken_source.replace("- k", "+ k"))
    assert two_fault_result.line == "total += (xs[i] + k) ** 2"
    assert "may not be the only slip" in two_fault_result.message


def test_search_does_not_affect_files_globals_random_state_or_output(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    setup = """
        import os, random, sys
        import numpy as np
        log, table, calls = [], np.zeros(1), 0
        class Tally:
            count = 0
            def bump(self):
                Tally.count += 1
        tally = Tally()
        def note(seen=[]):
            seen.append(1)
    """
    side_effects = """
    global calls
    calls += 1
    log.insert(0, random.random() + np.random.rand())
    table[0] += 1
    tally.bump()
    note()
    os.write(1, b"x")
    with open("log.txt", "a") as file:
        file.write("x")
    total = 0"""
    source = CORRECT_SOURCE.replace("\n    total = 0", side_effects).replace("- k", "+ k")

    def capture_state(evaluate):
        random.seed(1), np.random.seed(1)
        namespace = run_cell(source, run_cell(setup))
        result, log_text = (
            evaluate(SPREAD_SUITE, namespace["f"]),
            (tmp_path / "log.txt").read_text(),
        )
        (tmp_path / "log.txt").unlink()
        state = [
            namespace["calls"],
            namespace["log"],
            namespace["table"][0],
            namespace["Tally"].count,
        ]
        state += [
            namespace["note"].__defaults__,
            sorted(namespace),
            random.random(),
            np.random.rand(),
        ]
        return result.line, [*state, log_text, capfd.readouterr(), list(tmp_path.iterdir())]

    (line, state_with_search), (_, state_without_search) = (
        capture_state(result_cache.diagnose_answer),
        capture_state(evaluate_answer),
    )
    assert line == "total += (xs[i] + k) ** 2"
    assert state_with_search == state_without_search


def test_search_is_skipped_if_the_answer_writes_files_through_a_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = CORRECT_SOURCE.replace("total = 0", "total = 0; np.save(str(k), xs)").replace(
        "- k", "+ k"
    )
    assert check_source(SPREAD_SUITE, "import numpy as np" + source).status == "failed"
    assert len(list(tmp_path.iterdir())) == len(CASE_ARGUMENTS)


def test_memory_allocated_by_the_caller_does_not_count_against_an_edit(monkeypatch):
    monkeypatch.setattr("gdutils.checking.trace_limiter._SAMPLE_SECONDS", 0)
    allocation = bytes(20 * 2**20)
    assert (
        check_source(SPREAD_SUITE, CORRECT_SOURCE.replace("- k", "+ k")).line
        == "total += (xs[i] + k) ** 2"
    )
    del allocation


def test_edits_are_limited_in_time_and_memory():
    source = """
        import numpy as np
        def f(xs, k):
            n, big, rows, text = 0, 10**9, [], "ab"
            while n < 3:
                n += 1
                rows.append(n * big)
                text = text + "c"
            return np.cos(np.ones(n) + np.argmin(rows) + len([0] * n))[0]
    """
    tracemalloc.start()
    try:
        assert check_source(SPREAD_SUITE, source).status == "failed"
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "while total < 1:\n        k += 1",
        "while True:\n        try: k += 1\n        except: pass",
        "while total < 1:\n        total -= 1",
        "while xs:\n        xs = xs + xs",
        "for x in xs:\n        xs.append(bytes(100_000))",
    ],
    ids=["empty body", "no update", "bare except", "wrong direction", "doubling", "appending"],
)
def test_infinite_loop_is_stopped_and_located_unless_its_body_may_be_faulty(loop, monkeypatch):
    monkeypatch.setattr(result_cache, "TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(result_cache, "LOOP_CHECK_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(result_cache, "MAX_MEMORY_BYTES", 20 * 2**20)
    monkeypatch.setattr(localizer, "WORK_BUDGET", 60_000)
    tracer = sys.gettrace()
    result = check_source(
        SPREAD_SUITE, f"def f(xs, k):\n    total = 0\n    {loop}\n    return total"
    )
    is_body_faulty = "total -= 1" in loop or "xs + xs" in loop
    expected_line = "" if is_body_faulty else loop.split("\n")[0]
    is_growing = "xs" in loop
    expected_cause = (
        "had to be stopped" if is_growing else "too slow" if "-=" in loop else "never stops"
    )
    assert (result.cause.name, result.line) == (expected_cause, expected_line)
    assert sys.gettrace() is tracer


@pytest.mark.parametrize("next_line", ["    return", "    total = 0"])
def test_student_code_with_a_leftover_raise_counts_as_an_attempt(next_line):
    result = check_source(
        SPREAD_SUITE,
        CORRECT_SOURCE.replace(next_line, f"    raise NotImplementedError()\n{next_line}"),
    )
    assert (result.status, result.line) == ("failed", "raise NotImplementedError()")
    assert "Delete that line" in result.message


def test_unchanged_stub_with_provided_code_is_not_an_attempt():
    stub = "def f(xs, k):\n    total = 0\n    raise NotImplementedError()\n    return total"
    suite = replace(SPREAD_SUITE, stub_statement_count=count_stub_statements(stub))
    assert check_source(suite, stub).status == "not attempted"
    assert (
        check_source(suite, stub.replace("    raise", "    total += 1\n    raise")).status
        == "failed"
    )
