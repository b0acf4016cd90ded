"""Choose round bounds for drawn numbers, which keep the signs of the recorded ones."""

import math
from dataclasses import dataclass

_MIN_INTEGER_SPAN = 8


@dataclass(frozen=True)
class FloatRange:
    """Hold the inclusive bounds of drawn floats, and their number of decimals."""

    low: float
    high: float
    digits: int

    def format_bounds(self) -> str:
        """Return both bounds as arguments of a call."""
        return f"{self.low:.12g}, {self.high:.12g}"


def round_float_range(low: float, high: float) -> FloatRange:
    """Return round bounds around `low` and `high`. Neither 0 nor 1 comes to lie within them."""
    if high <= 0 and low < 0:
        mirrored_range = round_float_range(-high, -low)
        return FloatRange(-mirrored_range.high, -mirrored_range.low + 0.0, mirrored_range.digits)
    is_fraction = low > 0 and high < 1
    if high - low <= 1e-9 * high:
        low, high = (low / 2, high * 2) if high else (0, 1)
    exponent = math.floor(math.log10(high - low))
    step, digits = 10.0**exponent, max(1, 2 - exponent)
    round_low, round_high = math.floor(low / step) * step, math.ceil(high / step) * step
    if low > 0:
        round_low = max(round_low, step / 10)
    if is_fraction:
        round_high = min(round_high, 1 - step / 10)
    return FloatRange(round(round_low, digits), round(round_high, digits), digits)


def widen_integer_range(low: int, high: int) -> tuple[int, int]:
    """Return inclusive bounds that leave several integers to draw, without a new sign."""
    if high < 0:
        mirrored_low, mirrored_high = widen_integer_range(-high, -low)
        return -mirrored_high, -mirrored_low
    if low == high and low > 1:
        low = max(2, low // 2)
    return low, max(high, low + _MIN_INTEGER_SPAN)
