"""A pair of actual and expected values, and a relation that holds between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from gdutils.checking.comparison import is_number
from gdutils.checking.formatting import format_value
from gdutils.checking.labels import get_labels
from gdutils.checking.models import TestSuite
from gdutils.diagnostics.findings import join_phrases

MAX_UNORDERED_ITEMS = 80  # Comparing items in any order takes quadratic time.
_MAX_LISTED_ITEMS = 3
_MAX_ITEM_WIDTH = 40


@dataclass(frozen=True)
class Relation:
    """Hold a statement that is true of one call.

    A pattern, such as "reversed", may be true by coincidence. It is reported only if most wrong
    results have it, with a total `evidence` of at least `min_evidence`.
    """

    predicate: str  # Completes a sentence that starts with `subject`.
    key: str = ""  # Identifies the relation across calls, if `predicate` quotes values.
    min_evidence: int = 1
    evidence: int = 1  # The number of distinct values in this call of which it is true.
    is_pattern: bool = True
    is_weak: bool = False  # It adds little to the displayed results.
    is_complete: bool = False  # It accounts for which calls fail.
    subject: str = "{}"  # The braces stand for "your result", or for the name of a part.

    @property
    def identity(self) -> tuple[str, str]:
        """The value that is equal for two calls with the same relation."""
        return self.subject, self.key or self.predicate


@dataclass(frozen=True)
class ValuePair:
    """Hold the serialized actual and expected values of one call, or of one item in them."""

    suite: TestSuite
    actual: Any
    expected: Any
    arguments: dict[str, Any] = field(default_factory=dict)
    previous_actual: Any = None  # The result of the call before.
    uses_arrays: bool = False  # The task is about arrays, so a message may mention shapes.

    def matches(self, actual: Any, expected: Any) -> bool:
        """Return whether two values are equal within the exercise's tolerances."""
        return self.suite.matches(actual, expected)

    def select_items(self, actual: Any, expected: Any) -> Self:
        """Return the pair of two items of these values."""
        return replace(self, actual=actual, expected=expected, arguments={}, previous_actual=None)

    def subtract_items(
        self, actual: Sequence[Any], expected: Sequence[Any]
    ) -> tuple[list[Any], list[Any]]:
        """Return the items that only `expected` has and those that only `actual` has."""
        missing, extra = list(expected), []
        for item in actual:
            index = next((i for i, other in enumerate(missing) if self.matches(item, other)), None)
            if index is None:
                extra.append(item)
            else:
                del missing[index]
        return missing, extra


def is_real_number(value: Any) -> bool:
    """Return whether `value` is an int or a float, and not a boolean."""
    return is_number(value) and not isinstance(value, bool)


def is_plain_list(value: Any) -> bool:
    """Return whether `value` is a serialized list, tuple or array, without labels."""
    return isinstance(value, list) and get_labels(value) is None


def is_sortable(items: Sequence[Any]) -> bool:
    """Return whether `items` are all numbers or all strings."""
    return all(map(is_number, items)) or all(isinstance(item, str) for item in items)


def format_items(items: Sequence[Any]) -> str:
    """List the first few `items` for a sentence."""
    texts = [format_value(item, 4) for item in items[:_MAX_LISTED_ITEMS]]
    texts = [
        f"{text[:_MAX_ITEM_WIDTH]}..." if len(text) > _MAX_ITEM_WIDTH else text for text in texts
    ]
    if len(items) > len(texts):
        texts.append(f"{len(items) - len(texts)} more")
    return join_phrases(texts)
