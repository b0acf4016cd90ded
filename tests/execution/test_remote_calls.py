"""Tests of argument encoding and setup errors in remote calls."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support.exercises import evaluate_answer, make_suite

from gdutils.checking.arguments import Given, encode_argument
from gdutils.checking.models import CallResult, Case, Invocation
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.execution import remote_calls


@pytest.mark.parametrize(
    "value",
    [
        np.float32(0.1),
        np.array([0.1, np.inf, -0.0]),
        np.array([1 / 3 + 2j]),
        np.array([1], np.longdouble) / 3,
        np.zeros((0, 3), int),
        np.array(2.5),
        np.array([1], ">i2"),
        np.array(["NaT", "2020-01-02"], "M8[ns]"),
        {(1, "a"): [{2}, np.int8(3)], "$array": None},
    ],
    ids=range(9),
)
def test_value_encoding_round_trips(value):
    message = json.dumps(remote_calls._encode_value(value))
    assert repr(remote_calls._decode_value(json.loads(message))) == repr(value)


def raise_key_error():
    raise KeyError("size")


def test_mock_factory_exception_is_a_check_error():
    case = Case(encode_argument({"f": Given(raise_key_error)}), 1.0)
    suite = replace(make_suite(lambda: 1.0, {}), cases=(case,), metered=("f",))
    assert evaluate_answer(suite, lambda f: 1.0).status == "check error"
    invocation = remote_calls.RemoteCallServer(suite).apply_call_counts(
        Invocation([CallResult(error="KeyError")])
    )
    assert "KeyError: 'size'" in evaluate_invocation(suite, invocation).diagnosis.details
