"""Localization reports less when an edit may only compensate for a fault on another line."""

from dataclasses import replace

from support.exercises import check_source, make_suite, run_cell

from gdutils.checking.invocation import invoke_answer
from gdutils.checking.models import Cause, KnownMistake

SPEED_SUITE = make_suite(
    lambda a, b, t: (b - a) / t,
    *(
        {"a": a, "b": b, "t": t}
        for a, b, t in ((1.5, 4.0, 0.3), (-2.0, 7.5, 1.7), (3.0, 0.25, 6.0))
    ),
)


def test_bypassed_assignment_is_reported_with_its_use():
    result = check_source(
        SPEED_SUITE, "def f(a, b, t):\n  time = a * b + t * t\n  return (b - a) / time"
    )
    assert [number for number, _ in result.lines] == [2, 3]
    assert "`time` is worked out wrongly" in result.message and not result.line


def test_no_line_is_reported_if_several_assignments_are_bypassed():
    source = "def f(a, b, t):\n  u = a * b + 3\n  time = u + t * t\n  return (b - a) / time"
    result = check_source(SPEED_SUITE, source)
    assert result.status == "failed" and not result.lines


def test_wrong_name_is_reported_at_its_line_if_its_variable_stays_live():
    result = check_source(SPEED_SUITE, "def f(a, b, t):\n  way = b - a\n  return way / way")
    assert result.line == "return way / way"


def test_unused_function_is_not_reported_as_the_line_of_a_known_mistake():
    source = "def f(a, b, t):\n  def speed():\n    return (b - a) / t\n  return a"
    call_results = invoke_answer(
        run_cell(source)["f"], "", [case.args for case in SPEED_SUITE.cases]
    ).call_results
    suite = replace(
        SPEED_SUITE,
        mistakes=(KnownMistake(Cause("start", "That is the start."), call_results),),
    )
    result = check_source(suite, source)
    assert result.cause.name == "start" and not result.lines


def test_single_loop_condition_is_not_reported_if_the_body_updates_it():
    source = "def f(a, b, t):\n  while t > 0:\n    t = abs(t) % 5 + 9\n  return 0"
    result = check_source(SPEED_SUITE, source)
    assert result.cause.name == "never stops" and not result.lines
