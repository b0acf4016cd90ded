"""Tests that student code gets the lab's cases, modules, scripts and metered functions."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support.jobs import (
    CORRECT_DOUBLE,
    LAB_CELLS,
    POLICY,
    WRONG_DOUBLE,
    fill_answers,
    get_output_text,
    get_scores,
    grade_cells,
    make_code_cell,
    make_job,
    make_stub_cell,
    make_suite,
    make_test_cell,
)

from autograder.sandbox.sandbox import close_idle_sandboxes
from gdutils.execution import remote_calls
from gdutils.notebook.cells import read_cells

LAB_MODULE = b'''
from gdutils.checking.models import Cause

def warmer(secret):
    """Says how far a guess is from a number."""
    return lambda guess: guess - secret

def few_calls(args, outcome, expected):
    if outcome.calls["ask"] > 2:
        return Cause("over budget", "Too many calls.")
    return None if outcome.value == expected else Cause("missed", "Not the number.")
'''


def make_guessing_suites(*secrets):
    cases = [({}, secret) for secret in secrets]
    suite = make_suite("find", cases, rule="own.few_calls", metered=("ask",))
    case_arguments = [
        {"ask": {"$given": "own.warmer", "settings": {"secret": secret}}} for secret in secrets
    ]
    cases = tuple(
        replace(case, args=args) for case, args in zip(suite.cases, case_arguments, strict=True)
    )
    return {"find": replace(suite, cases=cases)}


GUESSING_CELLS = [
    LAB_CELLS[0],
    make_stub_cell("find", "ask"),
    make_test_cell("check_find", 'check("find", find)'),
]
FILES = {"own.py": LAB_MODULE, "tool.sh": b"#!/bin/sh\necho from-the-script", ".hidden": b"dot"}
JOB = make_job(
    GUESSING_CELLS,
    make_guessing_suites(3, 4),
    make_guessing_suites(71, 92),
    files=FILES,
    executable_files=("tool.sh",),
)
CORRECT_FIND = "def find(ask):\n    return -ask(0)"
CLOSURE_INSPECTOR = """
def inside(function):
    cells = [cell.cell_contents for cell in function.__closure__]
    return dict(zip(function.__code__.co_freevars, cells))
"""


def test_check_and_hint_work_in_an_added_cell():
    added_cell = make_code_cell('check("find", find)\nhint("find")')
    result = grade_cells(fill_answers(GUESSING_CELLS, find=[CORRECT_FIND, added_cell]), JOB)
    assert get_scores(result) == [1]
    assert "A hint." in get_output_text(result)


def test_lab_scripts_are_executable_and_dotfiles_are_copied():
    added_cell = make_code_cell("!./tool.sh\nprint(open('.hidden').read())")
    assert "from-the-script\ndot" in get_output_text(
        grade_cells(fill_answers(GUESSING_CELLS, find=[CORRECT_FIND, added_cell]), JOB)
    )


def test_rules_are_loaded_from_the_instructors_copy():
    modified_module = LAB_MODULE.replace(b"> 2", b"> 99")
    overwriting_cell = make_code_cell(f"""
from gdutils.checking.loader import get_cases_directory
for directory in (".", get_cases_directory().parents[1]):
    open(f"{{directory}}/own.py", "wb").write({modified_module!r})
""")
    over_budget_answer = "def find(ask):\n    return -[ask(0) for _ in range(3)][0]"
    job = replace(JOB, replaceable_files=["own.py"])
    result = grade_cells(
        fill_answers(GUESSING_CELLS, find=[over_budget_answer, overwriting_cell]),
        job,
        {"own.py": modified_module},
    )
    assert result.cell_scores["check_find"].cause == "over budget"
    assert "PermissionError" in get_output_text(result) or POLICY.confinement == "none"


@pytest.mark.parametrize(
    ("body", "score"),
    [
        ("return -ask(guess=np.float32(0))", 1),
        ("return -ask(np.zeros(2))[0]", 1),
        ("try: ask('text')\n    except TypeError: return -ask(0)", 1),
        ("with ThreadPoolExecutor(2) as pool: return -sum(pool.map(ask, [-1, 1])) / 2", 1),
        ("return inside(ask.__wrapped__).get('secret')", 0),
        ("return -[ask.__wrapped__(0) for _ in range(3)][0]", 0),
        (
            "found = [ask(0) for _ in range(3)]; "
            "inside(ask)['call_counts']['ask'] = 1; return -found[0]",
            0,
        ),
    ],
)
def test_the_grader_evaluates_and_counts_metered_calls(body, score):
    imports = "import numpy as np\nfrom concurrent.futures import ThreadPoolExecutor"
    answer = f"{imports}{CLOSURE_INSPECTOR}def find(ask):\n    {body}"
    cell_score = grade_cells(fill_answers(GUESSING_CELLS, find=answer), JOB).cell_scores[
        "check_find"
    ]
    assert (cell_score.score, cell_score.cause) == (score, "" if score else "fails on fresh cases")


@pytest.mark.long
def test_unread_call_replies_do_not_block_the_grader():
    flooding_answer = """
from gdutils.execution import remote_calls as meter
def find(ask):
    while "case_index" in inside(ask.__wrapped__):
        meter._channel[1].write(b'call [0, "ask", [0], {}]\\n' * 1000)
    return -ask(0)
"""
    assert get_scores(
        grade_cells(fill_answers(GUESSING_CELLS, find=CLOSURE_INSPECTOR + flooding_answer), JOB)
    ) == [None]  # A timeout on the fresh cases alone needs attention.


numpy_arrays = arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0))


@settings(max_examples=30)
@given(numpy_arrays, st.integers() | st.floats(allow_nan=False) | st.text(max_size=3))
def test_metered_call_arguments_round_trip(array, item):
    original = {"a": (array, [item]), 3: None}
    decoded = remote_calls._decode_value(
        json.loads(json.dumps(remote_calls._encode_value(original)))
    )
    np.testing.assert_array_equal(decoded["a"][0], array, strict=True)
    assert (type(decoded["a"]), decoded["a"][1], decoded[3]) == (tuple, [item], None)


def test_closing_the_sandbox_removes_the_lab_directory():
    added_cell = make_code_cell(
        "from gdutils.checking.loader import get_cases_directory\nprint(get_cases_directory())"
    )
    directory = Path(
        get_output_text(
            grade_cells([added_cell, *fill_answers(GUESSING_CELLS, find=CORRECT_FIND)], JOB)
        ).splitlines()[0]
    )
    assert (directory / "tiny" / "find.json").is_file()
    close_idle_sandboxes()
    assert not directory.parents[1].exists()
    assert "own" not in sys.modules


@pytest.mark.long
def test_metered_calls_and_hints_work_without_fork(monkeypatch):
    monkeypatch.setattr("autograder.sandbox.sandbox.USES_FORK", False)
    job = replace(JOB, policy=replace(POLICY, confinement="none"))
    result = grade_cells(
        fill_answers(GUESSING_CELLS, find=[CORRECT_FIND, make_code_cell('hint("find")')]), job
    )
    assert get_scores(result) == [1]
    assert "A hint." in get_output_text(result)


def test_a_test_can_read_the_last_error():
    test_source = (
        "import sys\nassert isinstance(sys.last_value, sys.last_type) and sys.last_traceback"
    )
    cells = [
        make_stub_cell("double"),
        make_test_cell("error", f"{test_source}\nassert sys.last_type is KeyError"),
    ]
    assert get_scores(
        grade_cells(fill_answers(cells, double=f"{CORRECT_DOUBLE}\n{{}}[1]"), make_job(cells))
    ) == [1]
    assert get_scores(grade_cells(fill_answers(cells), make_job(cells))) == [0]


def test_the_faulty_line_is_stored_in_cell_metadata():
    result = grade_cells(fill_answers(double="def double(x):\n    return 2 / x"))
    (check,) = [cell for cell in read_cells(result.content) if cell.grade_id == "check_double"]
    assert check.gdlabs_metadata["lines"] == [[2, "return 2 / x"]]


def test_failed_tests_are_reported_without_leaking_hidden_source():
    cells = [
        *LAB_CELLS[:6],
        make_test_cell("typo", "assert True", hidden="assert True\nassert secret_name"),
        make_test_cell("false", "1 == 2"),
        make_test_cell("half", "0.5"),
    ]
    result = grade_cells(fill_answers(cells, double=WRONG_DOUBLE, triple=None), make_job(cells))
    is_blank_by_id = {name: test.is_blank for name, test in result.failed_tests.items()}
    assert is_blank_by_id == {
        "check_double": False,
        "check_triple": True,
        "typo": True,
        "false": True,
    }
    assert "NameError: name 'secret_name'" in result.failed_tests["typo"].error
    assert b"secret_name" not in result.content


def test_lab_files_take_precedence_over_student_files():
    job = make_job(files={"data/x.txt": b"lab", "notes": b"lab"})
    student_files = dict.fromkeys(["data", "data/x.txt", "notes/a.txt", "mine.txt"], b"own")
    reading_cell = make_code_cell(
        "print(*(open(name).read() for name in ('data/x.txt', 'notes', 'mine.txt')))"
    )
    assert "lab lab own" in get_output_text(
        grade_cells([reading_cell, *fill_answers()], job, student_files)
    )
