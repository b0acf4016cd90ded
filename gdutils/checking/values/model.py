"""The description of a value type, and the tags and classes of serialized values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

MAX_ITEMS = 20_000

OPAQUE = "$other"  # The description of an object that cannot be serialized.
SET = "$set"  # The members, sorted.
PAIRS = "$dict"  # The keys and values of a dict whose keys are not all strings, sorted.
BIG_INTEGER = "$huge"  # An integer beyond MAX_BITS: its approximation, last digits and digest.
LITERAL = "$literal"  # A value that is compared exactly: the name of its type, and its text.
LABELLED = "$labelled"  # The arguments of a LabelledList.
ERROR = "$error"  # Why the check has no result to compare. Only at the top level.
TAGS = frozenset({OPAQUE, SET, PAIRS, BIG_INTEGER, LITERAL, LABELLED, ERROR})
TOO_LARGE = {OPAQUE: "a very large or deeply nested result"}
NAMEDTUPLE = "namedtuple"

Converter = Callable[[Any], Any]  # Encodes, decodes or formats a nested value.


@dataclass(frozen=True)
class ValueType:
    """How instances of one class and its subclasses are compared, and passed as arguments.

    `simplify` returns the value that a result is compared as, which is converted in turn. It may
    be a container, a number, text, or the result of `tag_labelled` or `tag_literal`.

    `encode` returns JSON data for an argument: a dict with the key `tag`, from which `decode`
    rebuilds it. Each is also given the function that converts a nested value. A type without
    `encode` cannot be an argument. `describe` formats that data for a message, without importing
    the library, and is given the function that formats nested data.
    """

    class_name: str  # As "package.Class", so that the package need not be imported.
    simplify: Callable[[Any], Any] | None = None
    tag: str = ""
    encode: Callable[[Any, Callable[[Any], Any]], Any] | None = None
    decode: Callable[[dict[str, Any], Callable[[Any], Any]], Any] | None = None
    describe: Callable[[dict[str, Any], Callable[[Any], str]], str] | None = None
    is_shared: bool = False  # An object that occurs twice in one case is decoded only once.


class Label(str):
    """A label, which is already a Python literal and so is shown without further quotes."""

    def __repr__(self) -> str:
        return str(self)


class SortedLabels(list[str]):
    """Labels that are ascending in their own order, such as that of categories, for the build."""


class LabelledList(list[Any]):
    """The values of a table, a Series or a record, as nested lists, with their labels.

    `labels` has a list for each axis, in which a label is its Python literal. It is empty if the
    type has labels that cannot be read. Unless `is_ordered`, the first axis may come in any order.
    """

    def __init__(
        self, type_name: str, labels: list[list[str]], values: Iterable[Any], is_ordered: bool
    ) -> None:
        super().__init__(values)
        self.type_name, self.labels, self.is_ordered = type_name, labels, is_ordered


class Approximate:
    """An expected number with its own absolute `tolerance`, which replaces rtol and atol."""

    tolerance: float


class ApproximateFloat(float, Approximate):
    """A float that has a tolerance."""


class ApproximateInt(int, Approximate):
    """An int that has a tolerance."""


def attach_tolerance(number: float, tolerance: float) -> float:
    """Return `number` as an instance of Approximate."""
    result = ApproximateInt(number) if isinstance(number, int) else ApproximateFloat(number)
    result.tolerance = tolerance
    return result


def make_default_labels(label_count: int) -> list[str]:
    """Return the labels of an axis that is labelled by position."""
    return list(map(str, range(label_count)))


def tag_labelled(
    type_name: str, labels: list[Any], values: Iterable[Any], is_ordered: bool = False
) -> dict[str, Any]:
    """Return the JSON form of a LabelledList. None stands for default row labels."""
    return {LABELLED: [type_name, labels, values, is_ordered]}


def tag_literal(type_name: str, text: str) -> dict[str, Any]:
    """Return the JSON form of a value that equals only those with this `type_name` and `text`."""
    return {LITERAL: [type_name, text]}
