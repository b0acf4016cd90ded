"""Integers are compared exactly, at any size."""

import json
from decimal import Decimal
from fractions import Fraction
from math import factorial

import pytest
import sympy
from support.exercises import check_source, evaluate_answer, make_suite

from autograder.worker.tolerance import passes_fresh_cases
from gdutils.checking.comparison import values_match
from gdutils.checking.invocation import invoke_answer
from gdutils.checking.serialization import describe_unserializable, serialize_value


@pytest.mark.parametrize("n", [12, 20, 100, 200, 3000])
@pytest.mark.parametrize("number_type", [int, Fraction, Decimal, sympy.Integer])
def test_only_the_exact_integer_passes(n, number_type):
    suite = make_suite(lambda n: factorial(n), {"n": n})
    assert evaluate_answer(suite, lambda n: number_type(factorial(n))).status == "passed"
    for wrong_value in (factorial(n) + 1, factorial(n) + 10**6, -factorial(n), factorial(n + 1)):

        def answer(n, wrong_value=wrong_value):
            return number_type(wrong_value)

        assert evaluate_answer(suite, answer).status == "failed"
        assert not passes_fresh_cases(suite, invoke_answer(answer, "", [{"n": n}]))


def test_float_must_round_to_the_expected_integer():
    assert values_match(1e7, 10**7) and values_match(3.0000000001, 3)
    assert (
        not values_match(1e7 + 1, 10**7)
        and not values_match(1e7 + 1.5, 10**7)
        and not values_match(3.1, 3)
    )
    assert not values_match(float(factorial(25)), factorial(25))
    assert not values_match(float("inf"), serialize_value(factorial(200)))
    assert not values_match(float("nan"), 3) and not values_match(float("inf"), 3)
    assert values_match(1e20 + 1e5, 1e20)


def test_big_integer_serializes_to_short_json():
    big_integer = 1 << 5_000_000
    value = serialize_value(
        [big_integer, {big_integer + 1, -big_integer}, {big_integer: "a"}, {"$huge": 1}]
    )
    text = json.dumps(value)
    assert len(text) < 1000 and not describe_unserializable(value)
    assert serialize_value(json.loads(text)) == value


def test_wrong_big_integer_is_formatted_and_localized():
    suite = make_suite(lambda n: factorial(n), {"n": 200}, {"n": 210})
    source = """
    def f(n):
        product = 1
        for i in range(1, n):
            product *= i
        return product
    """
    check_result = check_source(suite, source)
    assert check_result.line == "for i in range(1, n):"
    assert (
        "<a whole number near 7.886578674e+374 that ends in 000000>"
        in check_result.diagnosis.details
    )
