"""A message claims no more than the checked calls show, and blames the line that made a value."""

import textwrap
from dataclasses import replace

import pytest
from support.exercises import check_source, evaluate_answer, make_suite

from gdutils.diagnostics.fault_localization import localizer
from gdutils.interactive import result_cache

LISTS = ([3, 8, 8, 1, 6], [-7, -2, -9], [4, 4, 4, 15], [12, 5, 30, 2, 2, 11], [])
CALLS = [{"xs": xs} for xs in LISTS]
REVERSE_SUITE = make_suite(lambda xs: xs[::-1], *CALLS)
MINIMUM_SUITE = make_suite(lambda xs: min(xs, default=None), *CALLS)
CONTAINS_SUITE = make_suite(lambda xs: 8 in xs or 4 in xs, *CALLS)
FIBONACCI_SUITE = make_suite(lambda n: [0, 1, 1, 2, 3, 5, 8][n], *({"n": n} for n in (0, 1, 5, 6)))
PAIRS_SUITE = make_suite(lambda xs: sorted(xs), {"xs": [("b", 2), ("a", 1)]})


@pytest.fixture(autouse=True)
def reduce_work_budget(monkeypatch):
    monkeypatch.setattr(localizer, "WORK_BUDGET", 100_000)


def check_body(suite, parameters, body):
    return check_source(suite, f"def f({parameters}):\n{textwrap.indent(body, '  ')}")


@pytest.mark.parametrize(
    ("suite", "parameters", "body", "expected_lines", "expected_text"),
    [
        (MINIMUM_SUITE, "xs", "h = len(xs) / 2\ni = h - 1\nreturn xs[i]", [2], "its `/` makes"),
        (REVERSE_SUITE, "xs, r=''", "r.append(xs[-1])\nreturn r", [1, 2], "not work on text"),
        (MINIMUM_SUITE, "xs", "for x in xs:\n  print(x[0])", [2, 3], "`x` has no items"),
        (
            MINIMUM_SUITE,
            "xs",
            "while len(xs) > -5:\n  x = xs[0]\n  xs.remove(x)",
            [2],
            "after it has emptied `xs`",
        ),
        (
            FIBONACCI_SUITE,
            "n, a=7",
            "if n == 0:\n  return a\nreturn a + f(n - 1, a)",
            [1, 3],
            "the default value of `a`",
        ),
        (
            REVERSE_SUITE,
            "xs, r=[]",
            "if xs == []:\n  return r\nr.append(xs[-1])\nreturn f(xs[:-1], r)",
            [1],
            "is made only once",
        ),
        (MINIMUM_SUITE, "xs", "return math.floor(min(xs))", [2], "the undefined name is used"),
        (MINIMUM_SUITE, "xs", "return sqrt(xs[0])", [2], "no built-in function of that name"),
        (MINIMUM_SUITE, "xs", "return values[0]", [2], "`def` line has only `xs`"),
        (
            REVERSE_SUITE,
            "xs",
            "result = []\nfor x in xs:\n  reslt.append(x + 1)\nreturn result",
            [4],
            "close to `result`",
        ),
        (MINIMUM_SUITE, "xs", "max = max(xs)\nreturn max + 1", [2], "hides the function"),
        (REVERSE_SUITE, "xs", "for x in xs:\n  return f(xs)", [3], "the same arguments"),
        (
            CONTAINS_SUITE,
            "xs",
            "for x in xs:\n  if x == 8:\n    return 'True'\n  return 'False'",
            [5],
            "it gives text",
        ),
    ],
)
def test_fault_is_reported_at_its_origin(suite, parameters, body, expected_lines, expected_text):
    result = check_body(suite, parameters, body)
    assert expected_text in result.message
    assert sorted(line_number for line_number, _ in result.lines) == expected_lines


def test_while_that_stands_for_an_if_is_not_said_to_end_early():
    body = "table = [0, 1, 1, 2, 3, 5, 8]\nwhile table[n]:\n  return table[n - 1] * 7"
    assert "first round" not in check_body(FIBONACCI_SUITE, "n", body).message


def test_renaming_that_repairs_only_an_edge_case_is_not_called_a_wrong_name():
    calls = [{"xs": xs, "k": k} for xs, k in zip(LISTS[:4], (2, 0, 3, 1), strict=True)]
    suite = make_suite(lambda xs, k: xs[:k], *calls)
    body = "r = []\nwhile xs:\n  r.append(xs.pop(0))\n  if len(r) == k:\n    break\nreturn r"
    message = check_body(suite, "xs, k", body).message
    assert "line 3: it does not do what this call needs" in message


def test_exception_is_not_tied_to_empty_input_if_another_line_raises_it():
    source = "def f(xs):\n  x = xs[0]\n  return f(xs[1:]) if x < 0 else xs[99]"
    assert "only when" not in check_source(MINIMUM_SUITE, source).message


def test_input_class_is_limited_to_the_calls_checked():
    message = evaluate_answer(MINIMUM_SUITE, lambda xs: min([*xs, 1000])).message
    assert "In the calls checked, your result is right except when `xs` is empty" in message


def test_empty_input_with_the_same_result_is_not_excepted():
    message = evaluate_answer(CONTAINS_SUITE, lambda xs: len(xs) > 99).message
    assert "the same result, False, in all 5 calls checked." in message


def test_argument_is_not_called_unread_beside_a_line_that_reads_its_name():
    assert "never reads" not in check_body(MINIMUM_SUITE, "ys", "return min(xs)").message


def test_assignment_to_a_tuple_prescribes_no_repair():
    result = check_body(PAIRS_SUITE, "xs", "xs[0][1] = 0")
    assert "cannot be changed in place." in result.message
    assert "new one" not in result.message


@pytest.mark.parametrize("value", [("b", 2, "a", 1), [[("a", 1)]], [[]]])
def test_result_is_shown_with_its_own_tuples_and_lists(value):
    assert f"got       {value}\n" in evaluate_answer(PAIRS_SUITE, lambda xs: xs and value).message


def test_repeating_loop_over_a_list_of_tuples_is_infinite(monkeypatch):
    monkeypatch.setattr(result_cache, "TIMEOUT_SECONDS", 3)
    message = check_body(PAIRS_SUITE, "xs", "while xs:\n  first = xs[0]").message
    assert "kept repeating the same steps" in message


def test_variable_of_the_same_name_in_a_helper_is_not_an_origin():
    source = "def g():\n  xs = 1\ndef f(xs):\n  g()\n  return xs - 1"
    assert check_source(MINIMUM_SUITE, source).lines == ((5, "return xs - 1"),)


def test_object_that_the_call_converts_is_not_called_text():
    import sympy

    call = "gdutils.standins.autodiff.with_formulas_as_text"
    suite = replace(FIBONACCI_SUITE, call=call)
    message = evaluate_answer(suite, lambda n: sympy.Symbol("x") + n).message
    assert "is something else where one number is expected" in message
