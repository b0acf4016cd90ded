"""Exceptions and None results are explained, with advice that applies and the student's lines."""

import importlib.util
import sys
import textwrap
from dataclasses import replace

import numpy as np
import pytest
from support.exercises import evaluate_answer, make_suite, run_cell

from gdutils.analysis.provided_code import list_provided_lines
from gdutils.checking.variable_summary import summarize_variables

SUITE = make_suite(sum, *({"xs": xs} for xs in ([4, 9, 2], [8, 3, 6, 1], [5, 12, 7, 7, 1], [])))
HELPER_SOURCE = "def scale(xs, factor):\n    return [x * factor for x in xs]\n"


def evaluate_body(body, suite=SUITE, namespace=None):
    source = "def f(xs):\n" + textwrap.indent(body, "    ")
    return evaluate_answer(suite, run_cell(source, namespace)["f"])


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ("return xs[len(xs)]", "the last index is n - 1"),
        ("ys = []\nys[0] = xs", "Assigning never adds an item"),
        ("return xs[len(xs) / 2]", "`/` always gives a float"),
        ("return sum(xs.sort())", "It uses None where a value is needed"),
        ("return xs.count[0]", "A call needs parentheses"),
        ("sum = 0\nreturn sum(xs)", "It calls a value of type `int`"),
        ("for x in len(xs): pass", "a single value as if it were a sequence"),
        ("return xs - 0.5 * xs", "arithmetic on a whole Python list"),
        ("return {}[len(xs)]", "It looks up the key 3"),
        ("return xs.shape", "`shape` belongs to NumPy arrays"),
        ("a, b = xs", "unpacks a value into 2 names"),
        ("return xs and true", "with a capital first letter"),
        ("return math.fsum(xs)", "has to be imported"),
        ("return totl + sum(xs)", "`totl` is not defined. Check its spelling"),
    ],
)
def test_exception_is_explained(body, expected_text):
    assert expected_text in evaluate_body(body).cause.advice


def test_unbound_variable_gets_no_spelling_advice():
    advice = evaluate_body("for x in xs:\n    total = sum(xs)\nreturn total").cause.advice
    assert "reads `total` before it has a value" in advice
    assert "except when `xs` is empty" in advice
    assert "spelling" not in advice


@pytest.mark.parametrize(
    ("body", "mentions_printing"),
    [("sum(xs)", False), ("if xs:\n    return sum(xs)", False), ("print(sum(xs))", True)],
)
def test_printing_is_mentioned_only_if_the_call_prints(body, mentions_printing):
    advice = evaluate_body(body).cause.advice
    assert "returns None" in advice
    assert ("print" in advice) == mentions_printing


def test_none_is_described_only_for_a_call_that_returns_it():
    message = evaluate_body("if not xs:\n    return False\nif len(xs) > 3:\n    return 1").message
    assert "returns None here" in message
    assert "got       None" in message


def test_forbidden_mutation_does_not_hide_a_wrong_result():
    suite = replace(SUITE, forbid_mutation=True)
    assert "wrong too" in evaluate_body("xs.sort()\nreturn sum(xs[1:])", suite).cause.advice
    assert "wrong too" not in evaluate_body("xs.sort()\nreturn sum(xs)", suite).cause.advice


def test_variables_of_the_raising_line_are_shown():
    message = evaluate_body("for i in range(len(xs)):\n    last = xs[i + 1]").message
    assert "with      xs = [4, 9, 2], i = 2" in message


def test_variable_summary_runs_no_student_code():
    class Node:
        def __repr__(self):
            raise AssertionError

    def summarize(nodes, table, label):
        return summarize_variables(sys._getframe(), "label = nodes[0] + table.T + 'label'")

    summary = summarize([Node()], np.ones((2, 3)), "unused")
    assert summary == "nodes = [<Node>], table = <array of shape (2, 3)>"


@pytest.mark.parametrize(
    "fields",
    [{"provided_lines": list_provided_lines("", [HELPER_SOURCE])}, {"dependencies": ("scale",)}],
)
def test_error_inside_a_given_function_quotes_the_call(fields):
    body = "return sum(scale(1, xs))"
    message = evaluate_body(body, replace(SUITE, **fields), run_cell(HELPER_SOURCE)).message
    assert f"In the line `{body}`, your code gives `scale` something" in message
    assert "factor" not in message


def test_error_inside_the_students_helper_quotes_the_helper():
    message = evaluate_body("return sum(scale(1, xs))", SUITE, run_cell(HELPER_SOURCE)).message
    assert "`return [x * factor for x in xs]`" in message


def test_type_error_in_a_file_is_not_taken_for_a_changed_signature(tmp_path):
    path = tmp_path / "answers.py"
    path.write_text("def f(xs):\n    return sum(len())\n\ndef g(xs, extra):\n    return 0\n")
    spec = importlib.util.spec_from_file_location("answers", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert "TypeError in the line `return sum(len())`" in evaluate_answer(SUITE, module.f).message
    assert "Keep the arguments" in evaluate_answer(SUITE, module.g).message


def test_blank_helper_is_named():
    namespace = run_cell("def add(a, b):\n    raise NotImplementedError()")
    result = evaluate_body("return add(0, sum(xs))", SUITE, namespace)
    assert result.status == "not attempted"
    assert "`add` is still blank" in result.message
