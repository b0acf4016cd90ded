"""A fault in a rule, a mock function or serialization is a check error, not a failed answer."""

import math
from dataclasses import replace

import pytest
from support.exercises import evaluate_answer, make_suite, run_cell

from autograder.worker import tolerance
from gdutils.checking.comparison import as_array
from gdutils.checking.models import CallResult, Cause, Invocation


def raise_key_error(args, outcome, expected):
    return args["renamed"]


def raise_runtime_error(args, outcome, expected):
    raise RuntimeError


def raise_for_other_values(args, outcome, expected):
    return None if outcome.value == expected else Cause("far", args["renamed"])


def return_text(args, outcome, expected):
    return "wrong"


def check_point_sum(args, outcome, expected):
    total = int(as_array(outcome.value["point"], (2,)).sum())
    return None if total == 3 else Cause("wrong total", "")


def evaluate_with_rule(rule, value):
    suite = make_suite(lambda: {"point": [1.0, 2.0]}, {}, rule=f"{__name__}.{rule}")
    return evaluate_answer(suite, lambda: value)


@pytest.mark.parametrize(
    ("rule", "point"),
    [
        ("raise_key_error", [1.0, 2.0]),
        ("raise_key_error", None),
        ("raise_runtime_error", [1.0, 2.0]),
        ("raise_for_other_values", [2.0, 1]),
        ("raise_for_other_values", [2.0, 1.0, 0.0]),
        ("return_text", [1.0, 2.0]),
        ("was_renamed", [1.0, 2.0]),
        ("missing_module.rule", [1.0, 2.0]),
    ],
)
def test_a_faulty_rule_is_a_check_error(rule, point):
    result = evaluate_with_rule(rule, {"point": point})
    assert result.status == "check error"
    assert "the check itself failed" in result.message
    assert rule in result.message
    assert result.localization_request is None


@pytest.mark.parametrize(
    "value",
    [3.0, "3", [1, 2], {}, {"point": []}, {"point": [1.0, 2.0, 0.0]}, {"point": [[1.0], [2.0]]}],
)
def test_result_with_wrong_shape_fails_when_rule_raises(value):
    result = evaluate_with_rule("check_point_sum", value)
    assert (result.status, result.cause.name) == ("failed", "wrong shape")


def test_a_nan_that_makes_the_rule_raise_fails():
    result = evaluate_with_rule("check_point_sum", {"point": [math.nan, 1.0]})
    assert (result.status, result.cause.name) == ("failed", "not finite")


def test_stub_is_not_attempted_even_if_rule_is_missing():
    stub = run_cell("def f():\n    raise NotImplementedError()")["f"]
    assert (
        evaluate_answer(make_suite(lambda: 1, {}, rule="gone.rule"), stub).status == "not attempted"
    )


def test_a_result_that_cannot_be_converted_is_a_check_error():
    class Tensor:
        def __array__(self, *args, **kwargs):
            raise RuntimeError("requires grad")

    result = evaluate_answer(make_suite(lambda: [1.0], {}), lambda: iter([Tensor()]))
    assert result.status == "check error"
    assert "RuntimeError: requires grad" in result.message


@pytest.mark.parametrize("answer", [lambda: (1 / n for n in [0]), lambda: [map(int, "x")]])
def test_a_lazy_result_that_raises_is_the_students_error(answer):
    assert evaluate_answer(make_suite(lambda: [1.0], {}), answer).cause.name.startswith("raises ")


def test_fresh_cases_distinguish_check_error_from_failure():
    suite = make_suite(lambda x: x, {"x": 1.0}, {"x": 5.0})
    broken_suite = replace(suite, rule=f"{__name__}.raise_key_error")
    assert (
        tolerance.evaluate_fresh_cases(suite, Invocation([CallResult(1.0001), CallResult(5.0)]))
        == "passed"
    )
    assert (
        tolerance.evaluate_fresh_cases(suite, Invocation([CallResult(2.0), CallResult(5.0)]))
        == "failed"
    )
    assert (
        tolerance.evaluate_fresh_cases(broken_suite, Invocation([CallResult(1.0), CallResult(5.0)]))
        == "check error"
    )
