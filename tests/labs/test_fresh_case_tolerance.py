"""Fresh cases fail an answer that memorises, and pass one that only has rounding errors."""

import json
import math

import numpy as np
import pytest

from autograder.authoring.case_generation import (
    generate_fresh_suite,
    generate_public_suite,
    invoke_on_cases,
)
from autograder.authoring.lab import create_lab, load_lab
from autograder.authoring.numerical_stability import generate_stable_suite
from autograder.worker.tolerance import passes_fresh_cases
from benchmarks.synthetic_answers import make_memorisers
from gdutils.checking.loader import load_suite
from gdutils.checking.models import CallResult, Case, Cause, Invocation, TestSuite
from gdutils.diagnostics.evaluation import MISMATCH, is_passing
from gdutils.notebook.cells import read_cells


def require_exact_result_within_budget(args, outcome, expected):
    if outcome.calls.get("f", 0) > 2:
        return Cause("over budget", "")
    return None if outcome.value == expected else MISMATCH


def passes_with_tolerance(
    expected, actual, rule="", rtol=1e-6, other_results=(-40.0, 3.0), **outcome
):
    cases = tuple(Case({}, value) for value in (expected, *other_results))
    suite = TestSuite("f", "lab", (), cases, (), (), (), "", "", rule, rtol, 1e-10)
    return passes_fresh_cases(
        suite, Invocation([CallResult(actual, **outcome), *map(CallResult, other_results)])
    )


@pytest.mark.parametrize(
    ("expected", "actual", "should_pass"),
    [
        (2.0, 2.001, True),
        (2.0, [2.001], True),
        (2.0, 2.01, False),
        (0.0, 1e-6, True),
        (0.0, 0.001, False),
        ([500.0, 1e-3, 700.0], [500.0, 1.1e-3, 700.0], True),
        ({"a": [1.0, "up"]}, {"a": [1.0001, "up"]}, True),
        ({"a": [1.0, "up"]}, {"a": [1.0001, "down"]}, False),
        ({"a": 1.0}, {"a": 1.0, "b": 1.0}, False),
        ([1.0, 2.0], [1.0], False),
        (5000, 5001, False),
        (5000, 5001.0, False),
        (True, 1.0001, False),
        (2.0, math.nan, False),
        (2, math.inf, False),
        (math.inf, 1e300, False),
        ([1.0, 2.0, 1e280], [1.5, 2.0, 1e280], False),
    ],
)
def test_fresh_tolerance_accepts_only_rounding_errors(expected, actual, should_pass):
    assert passes_with_tolerance(expected, actual) == should_pass


def test_rule_gets_the_tolerance_and_keeps_its_other_conditions():
    rule = f"{__name__}.require_exact_result_within_budget"
    assert passes_with_tolerance(2.0, 2.001, rule)
    assert not passes_with_tolerance(2.0, 2.01, rule)
    assert not passes_with_tolerance(2.0, 2.001, rule, calls={"f": 3})


def test_fresh_tolerance_scales_with_rtol_up_to_a_maximum():
    assert not passes_with_tolerance(2.0, 2.001, rtol=1e-9)
    assert passes_with_tolerance(2.0, 2.05, rtol=0.01)
    assert not passes_with_tolerance(2.0, 2.1, rtol=0.01)


def test_close_results_are_still_distinguished():
    assert not passes_with_tolerance(101_325.0, 101_340.0, other_results=(101_300.0, 101_340.0))


def test_an_argument_that_is_not_quite_restored_costs_nothing_but_an_error_does():
    assert passes_with_tolerance(2.0, 2.0, mutated_arguments=["theta"])
    assert not passes_with_tolerance(None, None, error="ValueError")


def test_standardize_in_float32_passes_under_every_secret():
    lab = load_lab("04_scaling_and_batches")
    source = lab.get_reference_source("standardize").replace(
        "mean =", "X = X.astype(np.float32); mean ="
    )
    answer, public = lab.evaluate_answer("standardize", source), load_suite("standardize")
    assert is_passing(public, invoke_on_cases(public, answer))
    suites = [generate_fresh_suite(lab, "standardize", f"secret {i}") for i in range(12, 24)]
    assert all(passes_fresh_cases(suite, invoke_on_cases(suite, answer)) for suite in suites)
    assert not all(is_passing(suite, invoke_on_cases(suite, answer)) for suite in suites)


def test_no_memoriser_classifies_runs():
    lab, public = load_lab("03_divergence"), load_suite("classify_run")
    for i in range(10):
        fresh = generate_stable_suite(lab, "classify_run", f"secret {i}", public)
        for solver in make_memorisers(public).values():
            assert not passes_fresh_cases(fresh, Invocation([solver(case) for case in fresh.cases]))


def create_instructor_lab(directory, body, arguments):
    """An instructor's lab, whose exercise is `f(x)`."""

    def create_cell(source, **nbgrader_metadata):
        return {"cell_type": "code", "source": source, "metadata": {"nbgrader": nbgrader_metadata}}

    (directory / "f.py").write_text(
        "from autograder.spec import Call, Exercise\n"
        f"exercise = Exercise(cases=lambda rng: [Call(x=x) for x in {arguments}])"
    )
    cells = [
        create_cell(f"def f(x):\n    return {body}", grade_id="f", solution=True),
        create_cell('check("f", f)', grade_id="check_f", grade=True, points=1),
    ]
    return create_lab("own", read_cells(json.dumps({"cells": cells})), directory)


@pytest.mark.parametrize(
    ("body", "unstable_input"),
    [
        ("int(x > 0.3)", "0.3 + 1e-12"),  # A choice,
        ("int(x / 0.1)", "0.7 + 1e-12"),  # a count,
        ("1 / (x - 0.3)", "0.3 + 1e-7"),  # and a cancellation.
    ],
)
def test_numerically_unstable_case_is_redrawn(tmp_path, body, unstable_input):
    draw = f"[{unstable_input} if rng.random() < 0.1 else rng.uniform(-9, 9) for _ in range(4)]"
    lab = create_instructor_lab(tmp_path, body, draw)

    def call_in_float32(x):
        return lab.evaluate_answer("f")(float(np.float32(x)) * (1 - 1e-7))

    def collect_results(draw_suite):
        suites = [draw_suite(lab, "f", f"secret {i}") for i in range(10)]
        return {
            passes_fresh_cases(suite, invoke_on_cases(suite, call_in_float32)) for suite in suites
        }

    assert collect_results(generate_fresh_suite) == {True, False}
    assert collect_results(generate_stable_suite) == {True}


def test_deliberate_tie_is_not_redrawn(tmp_path):
    lab = create_instructor_lab(tmp_path, "x[0] >= x[1]", "[[rng.random()] * 2, [0.5, 0.5]]")
    assert generate_stable_suite(lab, "f", "a secret") == generate_fresh_suite(lab, "f", "a secret")


def test_a_solution_that_needs_exact_numbers_keeps_its_cases(tmp_path):
    lab = create_instructor_lab(
        tmp_path, "{0.1: 1, 0.2: 2, 0.3: 3}[x]", "rng.choice([0.1, 0.2, 0.3], 3)"
    )
    assert generate_stable_suite(lab, "f", "a secret") == generate_fresh_suite(lab, "f", "a secret")


def test_a_fresh_case_is_not_a_public_one(tmp_path):
    lab = create_instructor_lab(tmp_path, "2 * x", "rng.integers(0, 30, 2)")
    public = {case.expected for case in generate_public_suite(lab, "f").cases}
    for i in range(20):
        assert public.isdisjoint(
            case.expected for case in generate_stable_suite(lab, "f", str(i)).cases
        )
