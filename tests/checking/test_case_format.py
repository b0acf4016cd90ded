"""Case files have explicit keys and a version. Released ones load, and corrupt ones are errors."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from support.exercises import evaluate_answer, make_suite

from autograder.authoring.build import are_suites_equivalent, describe_judging_changes
from autograder.authoring.case_files import parse_suites
from autograder.utils.errors import UserError
from gdutils.checking.loader import deserialize_suite, serialize_suite
from gdutils.checking.models import CallResult, Cause, KnownMistake
from gdutils.checking.serialization import serialize_value
from gdutils.execution import remote_calls

RELEASED_DATA = {
    "name": "f",
    "lab": "own",
    "hints": ["Halve it."],
    "cases": [{"args": {"x": 4e-12}, "expected": 2e-12, "about": "a small x", "reorders": 0}],
    "mistakes": [
        {
            "cause": {"name": "slip", "advice": "Look again."},
            "outcomes": [{"error": "OSError", "message": "no", "outside": True, "changed": ["x"]}],
            "error": "n.",
        }
    ],
    "parts": [],
    "needs": ["g"],
    "call": "",
    "shows": "",
    "rule": "",
    "rtol": 1e-06,
    "atol": 1e-10,
    "metered": ["h"],
    "tuples": [1],
    "scaffolding": 2,
}
CASE_FILE_PATH = "gdutils/cases/own/f.json"


def reload_suite(suite):
    return deserialize_suite(json.loads(json.dumps(serialize_suite(suite))))


def test_released_case_file_loads_and_round_trips():
    suite = deserialize_suite(RELEASED_DATA)
    call_result = CallResult(error="OSError", message="no", mutated_arguments=["x"])
    assert suite.mistakes == (KnownMistake(Cause("slip", "Look again."), [call_result], "n."),)
    assert (suite.forbid_mutation, suite.atol, suite.cases[0].original_index) == (True, 1e-10, 0)
    assert (suite.metered, suite.tuple_depths, suite.stub_statement_count) == (("h",), (1,), 2)
    assert reload_suite(suite) == suite
    assert not reload_suite(replace(suite, forbid_mutation=False)).forbid_mutation


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "Expecting value"),
        ("null", "NoneType"),
        (json.dumps(RELEASED_DATA)[:99], "line 1"),
        (json.dumps(RELEASED_DATA | {"version": 4}), "has version 4"),
        (json.dumps(RELEASED_DATA | {"cases": []}), "no cases"),
        (json.dumps(RELEASED_DATA | {"cases": [{"args": {}}]}), "lacks the key 'expected'"),
    ],
    ids=range(6),
)
def test_corrupt_case_file_raises_unless_skipped(text, reason):
    with pytest.raises(UserError, match=f"{CASE_FILE_PATH} cannot be read: .*{reason}"):
        parse_suites({CASE_FILE_PATH: text.encode()})
    assert parse_suites({CASE_FILE_PATH: text.encode()}, skip_damaged=True) == {}


def test_grading_changes_since_release_are_described():
    released_suite = deserialize_suite(RELEASED_DATA)
    (mutation_notice,) = describe_judging_changes(
        released_suite, replace(released_suite, forbid_mutation=False)
    )
    assert "forbid_mutation=True" in mutation_notice
    (tolerance_notice,) = describe_judging_changes(
        released_suite, replace(released_suite, atol=0.0)
    )
    assert "tolerances" in tolerance_notice
    unlabelled, labelled = (
        make_suite(lambda: [1.5], {}),
        make_suite(lambda: pd.Series([1.5], ["a"]), {}),
    )
    assert describe_judging_changes(unlabelled, labelled) == [
        "The labels of its results now count."
    ]
    assert not are_suites_equivalent(labelled, unlabelled)
    assert are_suites_equivalent(replace(unlabelled, atol=0.0), unlabelled)


@pytest.mark.parametrize(
    "data",
    [
        ["Series", [["'a'"]], [1, 2], False],
        ["DataFrame", [None, ["'a'"]], [1], False],
        ["DataFrame", [None, None], [[1]], False],
        ["Series", [[1]], [1], False],
        "text",
    ],
)
def test_malformed_labels_fail_without_check_error(data):
    suite = make_suite(lambda: pd.Series([1.5], ["a"]), {})
    assert evaluate_answer(suite, lambda: {"$labelled": data}).status == "failed"


def test_labelled_serialization_is_idempotent():
    data = serialize_value(
        {"table": pd.DataFrame({"day": pd.to_datetime(["2020-01-02", None]), 3: [1, 2]})}
    )
    assert json.dumps(serialize_value(json.loads(json.dumps(data)))) == json.dumps(data)


def test_remote_call_arguments_do_not_decode_given():
    data = {"$given": "os.getcwd", "settings": {}}
    assert remote_calls._decode_value([data]) == [data]
