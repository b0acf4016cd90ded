"""A message says how a wrong result relates to the expected one, on the call that it shows."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.exercises import evaluate_answer, make_suite

from gdutils.checking.models import CallResult, Invocation
from gdutils.checking.serialization import serialize_value
from gdutils.diagnostics.evaluation import evaluate_invocation

LISTS = ([4, 9, 2, 7], [8, 3, 3, 6, 1], [5, 12, 5, 20, 11, 2], [16, 14, 30, 7, 7, 9, 13], [])
TEXTS = ("Red fox, old Owl", "The Cat sat, twice", "One more Line, please")
TABLES = ([[1, 2, 3], [4, 5, 6]], [[7, 1, 0], [2, 9, 4], [3, 8, 5]], [[6, 2, 9], [0, 4, 1]])
DICTS = ({"a": 3, "b": 8}, {"c": 9, "d": 1, "e": 4}, {"f": 2, "g": 7, "h": 5})


def diagnose(reference, answer, inputs):
    suite = make_suite(reference, *({"data": value} for value in inputs))
    return evaluate_answer(suite, answer)


def double(data):
    return [2 * x for x in data]


def compute_mean(data):
    return sum(data) / len(data)


def find_largest_index(data):
    return data.index(max(data))


def build_table(data):
    return pd.DataFrame({"low": data, "high": double(data)})


@pytest.mark.parametrize(
    ("reference", "answer", "inputs", "expected_text"),
    [
        (double, lambda data: double(data)[::-1], LISTS, "expected items in reverse order"),
        (double, lambda data: sorted(double(data)), LISTS, "sorted in ascending order"),
        (double, lambda data: double(data)[:-1], LISTS, "lacks the last item: 14"),
        (double, lambda data: double(data)[1:], LISTS, "lacks the first item: 8"),
        (double, lambda data: double(data)[:1], LISTS, "only the first expected item"),
        (double, lambda data: [0, *double(data)], LISTS, "1 extra item at its start"),
        (double, lambda data: [double(data)], LISTS, "inside another list"),
        (double, lambda data: [*map(str, double(data))], LISTS, "is text where one number"),
        (double, lambda data: double(data)[-1:] and double(data)[-1], LISTS, "only the last"),
        (double, lambda data: set(double(data)), LISTS[:1], "Apart from its type, it is right"),
        (double, lambda data: np.cumsum(double(data)), LISTS, "running totals of the expected"),
        (double, lambda data: np.arange(len(data)) * sum(data), LISTS, "by the same amount"),
        (lambda data: sorted(data)[:2], lambda data: data[:2], LISTS, "just the start of `data`"),
        (sorted, lambda data: data, LISTS, "equals the given `data`, unchanged"),
        (sorted, lambda data: sorted(set(data)), LISTS, "where repeats should be kept"),
        (lambda data: sorted(set(data)), sorted, LISTS, "some of them more than once"),
        (
            lambda data: [x for x in data if x % 2],
            lambda data: [x for x in data if not x % 2],
            LISTS,
            "exactly the items of `data` that should be left out",
        ),
        (compute_mean, lambda data: sum(data) // len(data), LISTS[:4], "rounded down"),
        (compute_mean, lambda data: round(compute_mean(data), 1), LISTS[:4], "fewer decimals"),
        (sum, lambda data: sum(data[:-1]), LISTS, "minus the last item of `data`"),
        (sum, lambda data: data[0], LISTS, "is the first item of `data`"),
        (sum, lambda data: str(sum(data)), LISTS, "Apart from its type, it is right"),
        (sum, lambda data: 0 * len(data), LISTS, "returns the same result, 0, in all 5 calls"),
        (sum, lambda data: data.count, LISTS, "only if it is called"),
        (find_largest_index, max, LISTS[:4], "item of `data` where its index is expected"),
        (str.title, str.lower, TEXTS, "only in upper and lower case"),
        (str.upper, lambda data: data.upper() + " ", TEXTS, "extra whitespace at its end"),
        (str.upper, lambda data: data.upper()[:-1], TEXTS, "lacks 'L' at its end"),
        (str.upper, lambda data: data.upper()[::-1], TEXTS, "expected text reversed"),
        (str.upper, lambda data: data.upper().replace(",", ""), TEXTS, "only in punctuation"),
        (str.upper, lambda data: list(data.upper()), TEXTS, "Apart from its type, it is right"),
        (list, lambda data: [*zip(*data, strict=True)], TABLES, "rows and columns swapped"),
        (list, lambda data: [row[::-1] for row in data], TABLES, "columns in reverse order"),
        (list, lambda data: [row[:-1] for row in data], TABLES, "lacks the last column"),
        (dict, lambda data: {v: k for k, v in data.items()}, DICTS, "keys and values swapped"),
        (dict, lambda data: dict([*data.items()][1:]), DICTS, "lacks the key 'a'"),
        (dict, lambda data: {k.upper(): v for k, v in data.items()}, DICTS, "upper and lower"),
        (dict, lambda data: [*data.items()], DICTS, "Apart from its type, it is right"),
        (
            lambda data: max(data, key=data.get),
            lambda data: max(data.values()),
            DICTS,
            "value of `data` where its key is expected",
        ),
        (
            build_table,
            lambda data: build_table(data).assign(high=np.square(data)),
            LISTS[:3],
            "the column 'high' is wrong",
        ),
    ],
)
def test_relation_is_named(reference, answer, inputs, expected_text):
    assert expected_text in diagnose(reference, answer, inputs).cause.advice


def test_list_kept_between_calls_is_named():
    totals = []
    result = diagnose(double, lambda data: totals.extend(double(data)) or totals, LISTS[:4])
    assert "includes the result of the call before" in result.cause.advice


def test_relation_of_one_call_among_many_is_not_reported():
    results = dict(
        zip(map(str, LISTS), ([14, 4, 18, 8], [1] * 5, [0, 1] * 3, [9] * 7), strict=False)
    )
    result = diagnose(double, lambda data: results[str(data)], LISTS[:4])
    assert "reverse" not in result.message


def test_length_of_a_list_is_described_for_the_shown_call_without_shapes():
    result = diagnose(double, lambda data: [*data, 1, 1], LISTS)
    assert "shape" not in result.message
    assert "f(data=[4, 9, 2, 7])" in result.message
    assert "Your result" in result.message and "6 items where 4 are expected" in result.message


def test_shape_is_described_for_arrays():
    arrays = [np.array(table) for table in TABLES]
    result = diagnose(lambda data: data.sum(0), lambda data: data.sum(0, keepdims=True), arrays)
    assert "shape (1, 3) where a list or array of shape (3,) is expected" in result.cause.advice


def test_shown_call_is_one_with_the_described_value():
    result = diagnose(sum, lambda data: math.nan if len(data) == 6 else sum(data) + 1, LISTS)
    assert "holds nan here" in result.message
    assert "got       nan" in result.message


def test_dict_with_wrong_keys_is_not_described_by_its_numbers():
    result = diagnose(dict, lambda data: {key * 2: 2 * data[key] for key in data}, DICTS)
    assert "twice" not in result.message
    assert "has the wrong keys" in result.message


def test_dict_with_exchanged_values_is_not_called_reordered():
    result = diagnose(
        dict, lambda data: dict(zip(data, [*data.values()][::-1], strict=True)), DICTS
    )
    assert "order" not in result.message


@pytest.mark.parametrize(
    ("answer", "expected_code"),
    [
        (lambda data: double(data)[::-1], "wrong order"),
        (lambda data: double(data)[:-1], "wrong shape"),
        (lambda data: double(data)[:-1] or None, "nothing returned"),
        (lambda data: [*double(data)[:-1], 0] if data else [], "no diagnosis"),
    ],
)
def test_relation_does_not_change_the_code_that_keys_partial_credit(answer, expected_code):
    assert diagnose(double, answer, LISTS).diagnosis.code == expected_code


scalars = (
    st.none()
    | st.booleans()
    | st.integers(-2, 3)
    | st.sampled_from([0.5, -1e308, math.inf, math.nan, 2**999, 2**1100])
    | st.text("aB {", max_size=3)
)
keys = st.integers(0, 2) | st.text("aB", max_size=1)
values = st.recursive(
    scalars,
    lambda items: st.lists(items, max_size=3) | st.dictionaries(keys, items) | st.sets(keys),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(values, values, values, values), min_size=1, max_size=5))
def test_any_results_are_diagnosed_without_an_error(rows):
    expected_values = iter([row[2] for row in rows])
    calls = ({"a": row[0], "b": row[1]} for row in rows)
    suite = make_suite(lambda a, b: next(expected_values), *calls)
    invocation = Invocation([CallResult(serialize_value(row[3])) for row in rows])
    assert evaluate_invocation(suite, invocation).status in ("passed", "failed")
