"""Detect an exercise that computes in less than double precision, as PyTorch does by default."""

import json
import math
from dataclasses import dataclass

from gdutils.checking.comparison import iter_numbers
from gdutils.checking.models import TestSuite


@dataclass(frozen=True)
class Precision:
    """Hold the machine epsilon of a floating-point type, and the default `rtol` for its results."""

    epsilon: float
    rtol: float


# By dtype, the least precise first.
REDUCED_PRECISIONS = {
    "bfloat16": Precision(2.0**-7, 5e-2),
    "float16": Precision(2.0**-10, 1e-2),
    "float32": Precision(2.0**-23, 1e-4),
}
_FLOAT32_BIT_COUNTS = range(19, 25)  # 98% of the float32 results of a calculation have one.
_MAX_ROUND_BIT_COUNT = 12


def find_reduced_precision(suite: TestSuite) -> Precision | None:
    """Return the precision of the arguments or the results of `suite`, or None if it is double.

    A result has lost its dtype, as `loss.item()` does, so float32 is recognised by its values.
    """
    arguments = json.dumps([case.args for case in suite.cases])
    for dtype, precision in REDUCED_PRECISIONS.items():
        if f'"dtype": "{dtype}"' in arguments:
            return precision
    bit_counts = [
        count_significant_bits(number)
        for number in iter_numbers([case.expected for case in suite.cases])
        if isinstance(number, float) and math.isfinite(number) and not number.is_integer()
    ]
    long_counts = [count for count in bit_counts if count > _MAX_ROUND_BIT_COUNT]
    float32_count = sum(count in _FLOAT32_BIT_COUNTS for count in long_counts)
    return REDUCED_PRECISIONS["float32"] if 2 * float32_count > len(long_counts) else None


def count_significant_bits(number: float) -> int:
    """Return the length of the mantissa of the finite `number`, without its trailing zeros."""
    return len(f"{abs(number.as_integer_ratio()[0]):b}".rstrip("0"))
