"""Objects of libraries survive their encoding as arguments, and are displayed without them."""

import json
import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from autograder.authoring.packaging import list_case_imports
from gdutils.checking.arguments import decode_argument, decode_data, encode_argument
from gdutils.checking.formatting import _format_argument

DAYS = pd.date_range("2024-03-30", periods=3)
COLUMNS = [
    pd.array([1, None, 3], "Int64"),
    pd.array([True, None, False], "boolean"),
    pd.array(["a", None, "$set"], "string"),
    pd.Index(["x", "y", None]),
    pd.Index(["x", "y", "z"], dtype=object),
    pd.Index([(1, 2), None, date(2024, 1, 2)], dtype=object, tupleize_cols=False),
    pd.Categorical(["b", None, "a"], ["c", "b", "a"], ordered=True),
    pd.cut([1.5, 7, 20], [0, 5, 10]),
    pd.interval_range(0, 3),
    DAYS,
    DAYS.tz_localize("Europe/Paris"),
    DAYS.where([True, False, True]),
    DAYS.to_period("M"),
    DAYS - DAYS[0],
    np.array([0.1, np.nan, np.inf], "float32"),
    np.array([1, 2, 3], "uint8"),
]
columns = st.sampled_from(COLUMNS)
indexes = st.one_of(
    st.just(pd.RangeIndex(2, 8, 2)),
    columns.map(lambda values: pd.Index(values, name="key")),
    st.lists(st.sampled_from(COLUMNS[6:]), min_size=1, max_size=2).map(pd.MultiIndex.from_arrays),
)


def round_trip(value):
    data = json.loads(json.dumps(encode_argument(value)))
    assert "'$" not in _format_argument(data).replace("'$set'", "")
    return decode_argument(data)


@settings(max_examples=40)
@given(st.lists(columns, min_size=3, max_size=3), indexes, indexes, st.integers(0, 3))
def test_a_table_keeps_its_values_dtypes_and_labels(values, rows, labels, row_count):
    frame = pd.concat([pd.Series(column, dtype=column.dtype) for column in values], axis=1)
    frame = frame.set_axis(rows).set_axis(labels, axis=1).iloc[:row_count]
    pd.testing.assert_frame_equal(round_trip(frame), frame, check_exact=True, check_freq=False)
    assert getattr(round_trip(rows), "freq", None) == getattr(rows, "freq", None)
    series = frame.iloc[:, 0].rename("name")
    pd.testing.assert_series_equal(round_trip(series), series, check_exact=True, check_freq=False)


@pytest.mark.parametrize(
    "value",
    [
        date(2024, 2, 29),
        datetime(2024, 2, 29, 1, 2, 3, 4, tzinfo=UTC),
        timedelta(days=-2, microseconds=1),
        np.datetime64("2024-02"),
        np.timedelta64(3, "h"),
        pd.Timestamp("2024-07-01 12:00", tz="Asia/Tokyo"),
        pd.Timedelta(-90, "s"),
        pd.Period("2024Q3"),
        pd.Interval(0.5, 2, "both"),
        pd.NA,
        pd.NaT,
    ],
    ids=repr,
)
def test_a_scalar_keeps_its_type_and_value(value):
    assert repr(round_trip(value)) == repr(value)


@pytest.mark.parametrize("create", [sparse.csr_matrix, sparse.csc_array, sparse.lil_matrix])
def test_a_sparse_matrix_keeps_its_class(create):
    matrix = create(np.array([[0, 2, 0], [0, 0, 0]], "int16"))
    copy = round_trip(matrix)
    assert (type(copy), copy.dtype) == (type(matrix), matrix.dtype)
    assert copy.toarray().tolist() == [[0, 2, 0], [0, 0, 0]]


@pytest.mark.parametrize("create", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_random_generator_continues_from_its_state(create):
    generator = create(5)
    generator.random()
    assert round_trip(generator).random() == generator.random()


def test_an_iterator_can_be_encoded_twice_and_an_endless_one_is_refused():
    iterator = iter([1, (2, 3)])
    assert list(round_trip(iterator)) == list(round_trip(iterator)) == [1, (2, 3)]
    with pytest.raises(ValueError, match="more than 20000 items"):
        encode_argument(iter(int, 1))


@pytest.mark.long
def test_layers_compute_as_before_and_share_their_weights_with_an_optimizer():
    import torch
    from torch import nn

    layers = [
        nn.Sequential(nn.Conv1d(3, 3, 2), nn.BatchNorm1d(3), nn.Dropout(), nn.Flatten()).eval(),
        nn.LSTM(4, 2, batch_first=True),
        nn.Linear(4, 1, bias=False),
    ]
    inputs = torch.ones(2, 3, 4)
    for layer in layers:
        copy, optimizer = round_trip([layer, torch.optim.Adam(layer.parameters())])
        assert torch.equal(copy(inputs)[0], layer(inputs)[0])
        assert optimizer.param_groups[0]["params"][0] is next(copy.parameters())
    for tensor in (torch.ones(0, 2), torch.tensor(True), torch.tensor([0.1], dtype=torch.bfloat16)):
        assert repr(round_trip(tensor)) == repr(tensor)


def test_data_from_a_student_process_creates_no_library_object():
    data = encode_argument(pd.Series([1]))
    assert isinstance(decode_data(data, lambda item: item), dict)


def test_the_libraries_of_arguments_are_required_but_not_imported_to_display_them():
    content = json.dumps(encode_argument([pd.DataFrame({"a": DAYS}), sparse.eye(2)]))
    imports = list_case_imports({"gdutils/cases/lab/f.json": content.encode()})
    assert {"import pandas", "import scipy"} <= set(imports)
    script = (
        "import json, sys, gdutils.interactive.checks, gdutils.checking.formatting as formatting\n"
        f"print(formatting._format_argument(json.loads({content!r})))\n"
        "assert not {'pandas', 'scipy', 'sklearn', 'torch'} & sys.modules.keys()"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.startswith("[DataFrame({'a': [2024-03-30, 2024-03-31, 2024-04-01]}), dia_matrix(")
