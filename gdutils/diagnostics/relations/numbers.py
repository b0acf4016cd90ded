"""Relations between two numbers."""

import math
from collections.abc import Iterator
from fractions import Fraction

from gdutils.diagnostics.relations.model import Relation, ValuePair

_MAX_ROUNDED_DECIMALS = 4


def format_ratio(ratio: float) -> str:
    """Format `ratio` as a multiplier, such as "twice" or "3/4 times"."""
    fraction = Fraction(ratio).limit_denominator(12)
    text = str(fraction) if math.isclose(fraction, ratio, rel_tol=1e-6) else f"{ratio:.7g}"
    return {"2": "twice", "1/2": "half"}.get(text, f"{text} times")


def iter_number_relations(pair: ValuePair) -> Iterator[Relation]:
    """Yield the relations between two different numbers, the most specific first."""
    actual, expected = float(pair.actual), float(pair.expected)
    if not math.isfinite(actual) or not math.isfinite(expected):
        return
    yield from _iter_rounding_relations(actual, expected)
    if pair.matches(-actual, expected):
        yield Relation("has the right size but the opposite sign", min_evidence=2)
    direction = "large" if actual > expected else "small"
    difference = abs(actual - expected)
    yield Relation(
        f"is too {direction} by {difference:.6g}", min_evidence=2 if difference == 1 else 3
    )
    if actual and expected:
        ratio = actual / expected
        if 1e-9 < abs(ratio) < 1e9 and abs(ratio - 1) > 1e-3:
            yield Relation(f"is {format_ratio(ratio)} the expected value", min_evidence=3)
        for name, is_match in (
            ("square", pair.matches(actual, expected * expected)),
            ("square root", pair.matches(actual * actual, expected)),
            ("reciprocal", pair.matches(1 / actual, expected)),
        ):
            if is_match:
                yield Relation(f"is the {name} of the expected value", min_evidence=2)
    if not expected.is_integer() and pair.matches(1 - actual, expected):
        yield Relation("is 1 minus the expected value", min_evidence=2)
    yield Relation(f"is {actual:.6g}", min_evidence=2 if actual in (0, 1, -1) else 3)
    if difference == 1:
        yield Relation("is off by one", min_evidence=3)
    if difference < 1e-3 * abs(expected):
        yield Relation("is within 0.1% of the expected value, but not close enough", min_evidence=2)
    if actual.is_integer() and expected.is_integer():
        yield Relation(f"is too {direction}", min_evidence=3, is_weak=True)


def _iter_rounding_relations(actual: float, expected: float) -> Iterator[Relation]:
    if expected.is_integer() or not actual:
        return
    min_evidence = 1 if abs(expected) > 2 else 3
    if actual == math.floor(expected):
        yield Relation("is the expected value rounded down", min_evidence=min_evidence)
    if actual == math.trunc(expected):
        yield Relation("is the expected value without its decimals", min_evidence=min_evidence)
    if actual == round(expected):
        yield Relation("is the expected value rounded to a whole number", min_evidence=min_evidence)
    if actual == math.ceil(expected):
        yield Relation("is the expected value rounded up", min_evidence=min_evidence + 1)
    for decimals in range(1, _MAX_ROUNDED_DECIMALS + 1):
        if actual == round(expected, decimals):
            yield Relation("is the expected value with fewer decimals", min_evidence=2)
