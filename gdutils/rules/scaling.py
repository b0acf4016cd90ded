"""The validator for lab 04's `standardize`, where a constant column has two valid stds."""

from typing import Any

import numpy as np

from gdutils.checking.comparison import as_array, get_shape, values_match
from gdutils.checking.models import CallResult, Cause
from gdutils.diagnostics.evaluation import MISMATCH

CONSTANT_NOT_ZERO = Cause(
    "constant column",
    "A constant column must become zeros, and yours does not. Its spread is 0 or rounding noise, "
    "and dividing by that, even with a little added, gives NaN or blows the noise up. "
    "Find such columns before you divide.",
)
WRONG_CONSTANT_STD = Cause(
    "spread of a constant column",
    "For a constant column, the `std` that you return should be about 0, or else 1.",
)


def either_spread(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check for the expected result, but accept a std of about 0 or 1 for a constant column."""
    shapes = [get_shape(part) or () for part in expected]
    if not isinstance(outcome.value, list) or list(map(get_shape, outcome.value)) != shapes:
        return MISMATCH
    Z, mean, std = map(as_array, outcome.value, shapes)
    expected_scaled, expected_mean, expected_std = map(as_array, expected, shapes)
    is_varying = np.ptp(args["X"], axis=0) > 0
    pairs = (
        (Z[:, is_varying], expected_scaled[:, is_varying]),
        (mean, expected_mean),
        (std[is_varying], expected_std[is_varying]),
    )
    if not all(values_match(actual.tolist(), reference.tolist()) for actual, reference in pairs):
        return MISMATCH
    if not np.all(np.abs(Z[:, ~is_varying]) < 1e-10):
        return CONSTANT_NOT_ZERO
    if not all(
        abs(column_std) < 1e-6 or values_match(column_std, 1)
        for column_std in std[~is_varying].tolist()
    ):
        return WRONG_CONSTANT_STD
    return None
