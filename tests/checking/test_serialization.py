"""Strings, booleans, tuples, dicts and sets work as arguments and as results."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.exercises import evaluate_answer, make_suite

from gdutils.checking.arguments import (
    decode_argument,
    encode_argument,
    get_qualified_name,
    import_function,
)
from gdutils.checking.comparison import unwrap_result, values_match
from gdutils.checking.serialization import describe_unserializable, serialize_value

TAGS = st.sampled_from(["$set", "$dict", "$other", "$tuple", "$array", "$given"])
SCALARS = st.none() | st.booleans() | st.integers() | st.text("ab$", max_size=3)
KEYS = SCALARS | TAGS | st.tuples(SCALARS, SCALARS) | st.frozensets(SCALARS, max_size=2)
VALUES = st.recursive(
    KEYS | st.sets(KEYS, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(KEYS, inner, max_size=3)
    ),
    max_leaves=6,
)


def convert_tuples(value):
    """Return `value` with its tuples as lists, since a check does not distinguish them."""
    if isinstance(value, dict):
        return {key: convert_tuples(item) for key, item in value.items()}
    return list(map(convert_tuples, value)) if isinstance(value, list | tuple) else value


@settings(max_examples=60, derandomize=True, deadline=None)
@given(VALUES, VALUES)
def test_any_value_round_trips_and_can_be_compared(value, other_value):
    decoded = decode_argument(json.loads(json.dumps(encode_argument(value))))
    assert (decoded, type(decoded)) == (value, type(value))
    assert values_match(
        serialize_value(json.loads(json.dumps(serialize_value(value)))),
        serialize_value(decoded),
        0,
        0,
    )
    suite = make_suite(lambda a: a, {"a": value})
    assert evaluate_answer(suite, lambda a: a).status == "passed"
    # A one-element sequence is accepted where a number is expected.
    serialized = serialize_value(other_value)
    is_unwrapped = unwrap_result(serialized, serialize_value(value)) != serialized
    if convert_tuples(value) != convert_tuples(other_value) and not is_unwrapped:
        assert evaluate_answer(suite, lambda a: other_value).status == "failed"


@pytest.mark.parametrize(
    ("expected", "actual", "message_part"),
    [
        (True, 1.0, "one number where True or False"),
        ([True, False], [1, 0], "expected  [True, False]"),
        (False, None, "returns None"),
        (None, 0, "expected  None"),
        (10**9, 10**9 + 1, "1000000001"),
        ("a" * 900 + "b", "a" * 900 + "c", "expected [880:960]  '" + "a" * 20 + "b'"),
        ("a" * 30_000 + "b", "a" * 30_000 + "c", "not yet"),
        ({1: "a"}, {"1": "a"}, "expected  {1: 'a'}"),
        ({(0, 1): (2,)}, {(1, 0): (2,)}, "expected  {(0, 1): (2,)}"),
        ([("a", 1)], [("a", 2)], "expected  [('a', 1)]"),
        ({1, 2}, [1, 2], "where a set is expected"),
        ({"b", "a"}, set(), "got       set()\n  expected  {'a', 'b'}"),
        (set(range(20)), set(range(1, 21)), "missing   {0}\n  extra     {20}"),
        (dict.fromkeys(range(20), 0), dict.fromkeys(range(20), 0) | {15: 1}, "got [15]"),
    ],
    ids=range(14),
)
def test_different_results_fail_and_are_formatted_as_literals(expected, actual, message_part):
    suite = make_suite(lambda: expected, {})
    assert evaluate_answer(suite, lambda: expected).status == "passed"
    assert message_part in evaluate_answer(suite, lambda: actual).message


@pytest.mark.parametrize(
    ("expected", "equivalent"),
    [(True, np.True_), ({2: 1, 1: 2}, Counter([1, 2, 1])), ({1, 2}, frozenset([2.0, 1]))],
)
def test_equal_result_of_another_type_passes(expected, equivalent):
    assert evaluate_answer(make_suite(lambda: expected, {}), lambda: equivalent).status == "passed"


def test_mutated_set_is_reported_without_a_hint():
    suite = make_suite(lambda seen, pair: seen | {0}, {"seen": {1, 2}, "pair": ("a",)})
    suite = replace(suite, forbid_mutation=True)
    message = evaluate_answer(suite, lambda seen, pair: seen.add(0) or seen).message
    assert "changes the caller's `seen`" in message
    assert "f(seen={1, 2}, pair=('a',))" in message
    assert "hint" not in message


def test_unserializable_object_is_described():
    assert describe_unserializable(serialize_value({1: [object()]})) == "an object of type object"
    assert not describe_unserializable(serialize_value({1: [{2}]}))


def test_qualified_name_requires_an_importable_function():
    assert import_function(get_qualified_name(make_suite)) is make_suite
    with pytest.raises(ValueError, match="top level of a module"):
        get_qualified_name(lambda: 0)


def test_part_with_earliest_difference_is_shown():
    steps = [0.125 * k for k in range(12)]
    suite = make_suite(lambda: (1.0, steps, steps), {}, parts=("w", "ws", "bs"))
    wrong_result = 2.0, [*steps[:4], *[9] * 8], [*steps[:3], *[9] * 9]
    assert "got bs[3]" in evaluate_answer(suite, lambda: wrong_result).message


@pytest.mark.parametrize("array", [np.array(["a", "bc"]), np.zeros((0, 3)), np.array([True])])
def test_string_empty_and_boolean_arrays_round_trip(array):
    np.testing.assert_array_equal(
        decode_argument(json.loads(json.dumps(encode_argument(array)))), array, strict=True
    )
