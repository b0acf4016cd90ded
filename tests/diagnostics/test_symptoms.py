"""Answers that no single edit repairs get the line at which their fault shows."""

import textwrap

import pytest
from support.exercises import make_suite, run_cell

from gdutils.diagnostics.fault_localization import localizer
from gdutils.interactive import result_cache

LISTS = ([3, 8, 8, 1, 6], [-7, -2, -9], [4, 4, 4, 15], [12, 5, 30, 2, 2, 11], [])
MEAN_SUITE = make_suite(lambda xs: sum(xs) / len(xs) if xs else 0.0, *({"xs": xs} for xs in LISTS))
EVENS_SUITE = make_suite(lambda xs: [x for x in xs if x % 2 == 0], *({"xs": xs} for xs in LISTS))
LARGEST_SUITE = make_suite(lambda xs: max(xs, default=None), *({"xs": xs} for xs in LISTS))
FACTORIAL_SUITE = make_suite(lambda n: [1, 1, 2, 6, 24, 120][n], *({"n": n} for n in (0, 3, 4, 5)))


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(localizer, "WORK_BUDGET", 400_000)
    monkeypatch.setattr(result_cache, "TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(result_cache, "MAX_MEMORY_BYTES", 20 * 2**20)


def locate(suite, body, monkeypatch):
    """Return the category and line numbers for a function with `body`, which starts at line 2."""
    locations, locate_fault = [], localizer.locate_fault

    def record_locations(*args):
        locations.extend(locate_fault(*args))
        return locations

    monkeypatch.setattr(localizer, "locate_fault", record_locations)
    source = f"def f({', '.join(suite.cases[0].args)}):\n{textwrap.indent(body, '  ')}"
    assert result_cache.diagnose_answer(suite, run_cell(source)["f"]).status == "failed"
    return (locations[0].category, *(item.line_number for item in locations)) if locations else None


@pytest.mark.parametrize(
    ("suite", "body", "expected"),
    [
        (MEAN_SUITE, "t = sum(xs)\nreturn t / len(xs)", ("MISSING_CASE", 3)),
        (MEAN_SUITE, "if len(xs) > 0:\n  return max(xs) / 2", ("MISSING_RETURN", 2)),
        (MEAN_SUITE, "for x in xs:\n  t = t + x\nreturn t", ("UNBOUND_VARIABLE", 3)),
        (MEAN_SUITE, "t = 1\nfor i in range(xs):\n  t *= i\nreturn t", ("WRONG_TYPE", 3)),
        (MEAN_SUITE, "xs = [1]\nreturn sum(xs)", ("OVERWRITTEN_PARAMETER", 2)),
        (EVENS_SUITE, "r = []\nfor x in xs:\n  r.append[x]\nreturn r", ("NOT_SUBSCRIPTABLE", 4)),
        (EVENS_SUITE, "return [xs(i) for i in range(len(xs))]", ("NOT_CALLABLE", 2)),
        (EVENS_SUITE, "r = xs.sort()\nreturn r[1:]", ("IN_PLACE_METHOD_RESULT", 2)),
        (EVENS_SUITE, "r = []\nfor x in xs:\n  print(x + 1)\nreturn r", ("NEVER_FILLED", 2)),
        (
            EVENS_SUITE,
            "for x in xs:\n  if x > 3:\n    xs.remove(x)\nreturn xs",
            ("MUTATION_DURING_ITERATION", 2),
        ),
        (
            LARGEST_SUITE,
            "for x in xs:\n  if x > 10:\n    return x\n  else:\n    return 0",
            ("EARLY_RETURN", 6),
        ),
        (
            FACTORIAL_SUITE,
            "if n > 2:\n  return n\nreturn 1 + n // 2",
            ("WRONG_SPECIAL_CASE", 3, 2),
        ),
        (
            EVENS_SUITE,
            "r, i = {}, 0\nwhile i < len(xs):\n  if xs[i] > 5:\n    i += 2\n  r[i] = xs[i]",
            ("UNCHANGED_CONDITION", 3),
        ),
        (FACTORIAL_SUITE, "return n * f(n - 1)", ("MISSING_BASE_CASE", 2)),
        (FACTORIAL_SUITE, "if n == 0:\n  return 0\nreturn n + f(n)", ("INFINITE_RECURSION", 4)),
    ],
)
def test_symptom_is_reported_at_its_line(suite, body, expected, monkeypatch):
    assert locate(suite, body, monkeypatch) == expected


def test_edit_that_repairs_all_but_the_empty_case_is_reported(monkeypatch):
    body = "best = 0\nfor x in xs:\n  if x > best:\n    best = x\nreturn best"
    assert locate(LARGEST_SUITE, body, monkeypatch) == ("INITIAL_VALUE", 2)


def test_harmless_return_in_a_while_loop_is_not_reported(monkeypatch):
    body = "while xs:\n  return [x for x in xs if x % 2 == 1]\nreturn []"
    assert locate(EVENS_SUITE, body, monkeypatch)[0] != "EARLY_RETURN"


def test_large_allocation_beside_a_right_result_is_not_called_a_wrong_formula(monkeypatch):
    body = "n = 3 * 10**7\nspare = bytes(n + 1)\nfor i in range(10**5): pass\n"
    body += "return max(xs, default=None)"
    assert locate(LARGEST_SUITE, body, monkeypatch) == ("EXCESSIVE_MEMORY", 3)


def test_both_lines_are_shown_if_a_comparison_can_make_up_for_a_constant(monkeypatch):
    suite = make_suite(lambda n: [1.5**i for i in range(n)], *({"n": n} for n in (1, 3, 4)))
    body = "r, x = [], 1.0\ni = 1\nwhile i < n:\n  r.append(x)\n  x *= 1.5\n  i += 1\nreturn r"
    assert sorted(locate(suite, body, monkeypatch)[1:]) == [3, 4]


def test_edit_that_does_the_work_of_a_faulty_loop_is_not_reported(monkeypatch):
    suite = make_suite(lambda xs: sorted(xs), *({"xs": xs} for xs in LISTS))
    body = "for i in range(len(xs) - 1):\n  if xs[i] > xs[i + 1]:\n    xs.reverse()\nreturn xs"
    assert 5 not in (locate(suite, body, monkeypatch) or ())


def test_opposite_function_precedes_an_edit_that_reverses_the_order(monkeypatch):
    suite = make_suite(lambda xs: min(xs, key=abs), *({"xs": xs} for xs in LISTS[:-1]))
    body = "d = [0] * len(xs)\nfor i in range(len(xs)):\n  d[i] = abs(xs[i])\n"
    body += "return xs[d.index(max(d))]"
    assert locate(suite, body, monkeypatch) == ("OPPOSITE_FUNCTION", 5)
