"""Test `fresh_rule`, which replaces `rule` on the fresh cases: those that only grading uses."""

import pytest
from support.courses import load_auto_scores
from support.instructor_labs import (
    CUSTOM_LAB,
    add_exercise,
    build_release,
    grade_submissions,
    submit_answers,
)

from autograder.utils.errors import UserError

RULES = """
from gdutils import Cause

def within(limit, outcome, expected):
    return None if abs(outcome.value - expected) < limit else Cause("too far", "Get closer.")

def close(args, outcome, expected):
    return within(0.1, outcome, expected)

def near(args, outcome, expected):
    return within(0.5, outcome, expected)

def impossible(args, outcome, expected):
    return within(0, outcome, expected)
"""
SPEC = """
from tools import *
def private(args, outcome, expected): ...
exercise = Exercise(cases=lambda rng: [Call(x=rng.uniform(1, 9))], rule=close, fresh_rule={})
"""


def add_exercise_with_fresh_rule(root, fresh_rule):
    (root / "source" / CUSTOM_LAB / "tools.py").write_text(RULES)
    add_exercise(root, "double", "def double(x):\n    return 2 * x", SPEC.format(fresh_rule))


def test_fresh_rule_applies_only_to_fresh_cases(custom_course):
    add_exercise_with_fresh_rule(custom_course, "near")
    build_release(custom_course)
    case_file_text = (
        custom_course / "release" / CUSTOM_LAB / "gdutils" / "cases" / CUSTOM_LAB / "double.json"
    ).read_text()
    for student, public_error, fresh_error in (
        ("unlucky", 0, 0.3),
        ("short", 0.3, 0),
        ("far", 0, 0.7),
    ):
        error_expression = f"{public_error} if repr(x) in {case_file_text!r} else {fresh_error}"
        submit_answers(
            custom_course,
            student,
            double=f"def double(x):\n    return 2 * x + ({error_expression})",
        )
    grade_submissions(custom_course)
    scores = {
        student: cell_scores["check_double"]
        for student, cell_scores in load_auto_scores(custom_course, CUSTOM_LAB).items()
    }
    assert scores == {"unlucky": 1, "short": 0, "far": 0}


@pytest.mark.parametrize(
    ("fresh_rule", "message"),
    [("impossible", "does not pass its `fresh_rule`"), ("private", "beside the notebook")],
)
def test_unsatisfiable_or_unreleased_fresh_rule_fails_build(custom_course, fresh_rule, message):
    add_exercise_with_fresh_rule(custom_course, fresh_rule)
    with pytest.raises(UserError, match=message):
        build_release(custom_course)
