"""Tests of `check`, `hint` and the general detectors, and property tests of result comparison."""

import json
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support.courses import LAB, load_references

from autograder.authoring.lab import load_lab
from gdutils import CheckFailed, check, hint, needs
from gdutils.checking.arguments import decode_argument, encode_argument
from gdutils.checking.comparison import values_match
from gdutils.checking.loader import find_case_files, load_suite
from gdutils.checking.models import CallResult, Invocation
from gdutils.checking.serialization import serialize_value
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.diagnostics.fault_localization import localizer

compute_reference_cost, compute_reference_gradient = map(
    load_lab(LAB).evaluate_answer, ("compute_cost", "compute_gradient")
)
json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda items: st.lists(items, max_size=4) | st.dictionaries(st.text(max_size=2), items),
    max_leaves=10,
)


def check_edited_reference(name, old_text, new_text):
    assert old_text in load_references()[name]
    with pytest.raises(CheckFailed) as exc_info:
        check(
            name,
            load_lab(LAB).evaluate_answer(
                name, load_references()[name].replace(old_text, new_text)
            ),
        )
    return exc_info.value


def test_passing_check_returns_none_and_suppresses_answer_output(capsys):
    def compute_cost_with_output(x, y, w, b):
        print(np.exp(1e4))
        return compute_reference_cost(x, y, w, b)

    assert check("compute_cost", compute_cost_with_output) is None
    assert tuple(capsys.readouterr()) == ("compute_cost: passed.\n", "")


def test_failure_message_has_cause_and_smallest_failing_call():
    assert check_edited_reference("compute_cost", "(2 * m)", "m")._render_traceback_() == [
        "compute_cost: not yet.",
        "Your cost is exactly twice the expected one. Look at the factor in front of the sum.",
        "",
        "  compute_cost(x=[1, 2, 4], y=[3, 2, 9], w=1, b=2)",
        "  got       4.333",
        "  expected  2.167",
        "",
        'hint("compute_cost") gives a nudge.',
    ]


RETURN_STATEMENT = "return w, b, J_history, p_history"


@pytest.mark.parametrize(
    ("name", "old_text", "new_text", "expected_cause"),
    [
        ("compute_cost", "return total", "total", "returns None"),
        ("compute_cost", "total / (2 * m)", "[total, total]", "shape (2,) where one number"),
        ("compute_cost", "total = 0.0", "total = np.nan", "holds nan"),
        ("compute_cost", "return total", "return -total", "opposite sign"),
        ("compute_cost", "(2 * m)", "(6 * m)", "exactly 1/3 times"),
        ("compute_cost", "(2 * m)", "3", "multiplied by n, where n is the length of `x`"),
        ("compute_cost", "return total", "return 1 + total", "too large by 1"),
        ("compute_cost", "- y[i]", "- x[i]", "never reads its argument `y`"),
        ("compute_cost", "- y[i]", "- y[0]", "another order"),
        ("compute_cost", "- y[i]", "- y_train[0]", "notebook's `y_train`"),
        ("compute_cost", "- y[i]", "- y[i + 1]", "IndexError in the line `error = w * x[i] + b -"),
        ("compute_cost", "(x, y, w, b)", "(x, y, w, b, m)", "Keep the arguments"),
        ("compute_cost", "(2 * m)", "(2 * max(m, 2))", "except for a single house"),
        ("compute_cost", "+ b - y[i]", "- y[i] + 0 * b\n        error *= 2", "two slips"),
        ("compute_gradient", "dj_dw +=", "djdw +=", "`djdw`"),
        ("compute_gradient", "return dj_dw", "return dj_w", "`dj_w` is not defined"),
        ("compute_gradient", "dj_db / m", "dj_db", "`dj_db` is the expected one multiplied by n"),
        ("compute_gradient", "error * x[i]", "error * abs(x[i])", "line 8"),
        ("gradient_descent", RETURN_STATEMENT, "", "(w, b, J_history, p_history)"),
        ("gradient_descent", RETURN_STATEMENT, "return w, b", "Yours returns 2"),
        ("gradient_descent", RETURN_STATEMENT, "return w, b, J_history", "Yours returns 3"),
        ("gradient_descent", RETURN_STATEMENT, f"{RETURN_STATEMENT}, 0", "Yours returns 5"),
        ("gradient_descent", "J_history, p_history\n", "p_history, J_history\n", "other order"),
        (
            "gradient_descent",
            "for _ in range(num_iters)",
            "while num_iters",
            "what should end this loop",
        ),
    ],
)
def test_general_detectors_report_expected_cause(
    name, old_text, new_text, expected_cause, monkeypatch
):
    if not any(fragment in expected_cause for fragment in ("line 8", "this loop")):
        monkeypatch.setattr(localizer, "WORK_BUDGET", 0)
    assert expected_cause in check_edited_reference(name, old_text, new_text).cause


def test_failing_dependency_is_reported_first():
    answers = {
        "predict": "predict = lambda *a: 0",
        "compute_cost": "compute_cost = lambda *a: predict",
    }
    with pytest.raises(CheckFailed, match="builds on `predict`"):
        check("compute_cost", load_lab(LAB).build_namespace(answers)["compute_cost"])


def test_unrecognised_error_has_no_cause_or_line():
    with pytest.raises(CheckFailed) as exc_info:
        check("compute_cost", lambda x, y, w, b: np.cos(compute_reference_cost(x, y, w, b)))
    assert (exc_info.value.cause, exc_info.value.line) == (None, None)


def test_hints_are_sequential_and_unknown_name_gets_a_suggestion(capsys):
    hint("predict", 1), hint("predict"), hint("predict")
    assert [line[:11] for line in capsys.readouterr().out.splitlines() if "Hint" in line] == [
        *("Hint 1 of 2", "Hint 2 of 2", "Hint 2 of 2")
    ]
    hint("compute_costs")
    assert "Did you mean 'compute_cost'" in capsys.readouterr().out


def test_needs_suppresses_errors_only_until_the_check_passes(capsys):
    check_edited_reference("compute_cost", "(2 * m)", "m")
    with needs("compute_cost"):
        raise TypeError("odd")
    assert "It needs compute_cost" in capsys.readouterr().out
    check("compute_cost", compute_reference_cost)
    with pytest.raises(TypeError), needs("compute_cost"):
        raise TypeError("odd")


@given(st.sampled_from([float, np.float64, Fraction, sympy.Float, np.array, np.atleast_2d]))
def test_any_numeric_type_is_accepted(number_type):
    assert (
        check("compute_gradient", lambda *args: map(number_type, compute_reference_gradient(*args)))
        is None
    )


@given(st.floats(1e-5, 10), st.sampled_from([1, -1]))
def test_scale_error_above_tolerance_fails_with_a_cause(relative_error, sign):
    with pytest.raises(CheckFailed) as exc_info:
        check(
            "compute_cost",
            lambda x, y, w, b: (1 + sign * relative_error) * compute_reference_cost(x, y, w, b),
        )
    assert exc_info.value.cause or sign * relative_error == -1


@pytest.mark.parametrize("name", find_case_files())
def test_constant_answer_fails_without_a_check_error(name):
    suite = load_suite(name)
    # With one public case, only fresh cases can distinguish a correct answer from a constant.
    constants = [case.expected for case in suite.cases] if len(suite.cases) > 1 else [None]
    call_counts = dict.fromkeys(suite.metered, 0)

    @settings(max_examples=25)
    @given(json_values | st.sampled_from(constants))
    def assert_constant_fails(value):
        invocation = Invocation(
            [CallResult(serialize_value(value), calls=call_counts)] * len(suite.cases)
        )
        assert evaluate_invocation(suite, invocation).status == "failed"

    assert_constant_fails()


@given(json_values)
def test_serialized_value_round_trips_through_json(value):
    data = serialize_value(value)
    assert values_match(serialize_value(json.loads(json.dumps(data))), data, 0, 0)


@given(arrays(st.sampled_from([float, int]), array_shapes()))
def test_arrays_preserve_dtype_and_are_not_broadcast(array):
    decoded = decode_argument(json.loads(json.dumps(encode_argument(array))))
    np.testing.assert_array_equal(decoded, array, strict=True)
    assert not values_match(serialize_value(array[..., None]), serialize_value(array))


def test_serialization_bounds_infinite_and_cyclic_values():
    cyclic_list = []
    cyclic_list.append(cyclic_list)
    for value in (cyclic_list, iter(int, 1), np.zeros(10**6)):
        assert "very large" in str(serialize_value(value))
