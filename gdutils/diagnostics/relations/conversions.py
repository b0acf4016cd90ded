"""Relations between two values of different types or sizes."""

from collections.abc import Iterator
from typing import Any

from gdutils.checking.comparison import describe_type, get_shape
from gdutils.checking.serialization import get_dict_items
from gdutils.checking.values.model import OPAQUE, SET
from gdutils.diagnostics.findings import format_count
from gdutils.diagnostics.relations.model import (
    MAX_UNORDERED_ITEMS,
    Relation,
    ValuePair,
    is_plain_list,
    is_real_number,
)

_FUNCTION_TYPES = ("function", "method")  # The ends of the names of Python's function types.


def describe_value(value: Any, uses_arrays: bool) -> str:
    """Describe the type of `value`. Only a task that `uses_arrays` is told about shapes."""
    if is_plain_list(value) and not (uses_arrays and get_shape(value)):
        return f"a sequence of {format_count(len(value), 'item')}" if value else "an empty sequence"
    return describe_type(value)


def iter_type_relations(pair: ValuePair) -> Iterator[Relation]:
    """Yield the relations between two values whose types or sizes differ."""
    actual, expected = pair.actual, pair.expected
    actual_type, expected_type = (
        describe_value(value, pair.uses_arrays) for value in (actual, expected)
    )
    if actual_type == expected_type:
        return
    mismatch = f"is {actual_type} where {expected_type} is expected"
    if pair.suite.call and isinstance(actual, str):  # `call` may have converted an object to text.
        mismatch = f"is something else where {expected_type} is expected"
    if not (is_plain_list(actual) and is_plain_list(expected)):
        if comment := _comment_on_content(pair):
            yield Relation(f"{mismatch}. {comment}", comment)
        yield from _iter_selection_relations(pair, mismatch)
        key = "type" if is_plain_list(actual) or is_plain_list(expected) else ""
        yield Relation(mismatch, key, is_pattern=False)
    elif pair.uses_arrays and max(len(get_shape(value) or ()) for value in (actual, expected)) > 1:
        yield Relation(mismatch, "shape", is_pattern=False)
    elif len(actual) != len(expected):
        verb = "is" if len(expected) == 1 else "are"
        predicate = f"has {format_count(len(actual), 'item')} where {len(expected)} {verb} expected"
        key = "too long" if len(actual) > len(expected) else "too short"
        yield Relation(predicate, key, is_pattern=False, is_weak=not pair.uses_arrays)


def _comment_on_content(pair: ValuePair) -> str:
    """Return a sentence if the result has the expected content in another type, or else ""."""
    actual, expected = pair.actual, pair.expected
    if isinstance(actual, dict) and str(actual.get(OPAQUE)).endswith(_FUNCTION_TYPES):
        return "A function gives its result only if it is called, with parentheses"
    is_convertible = (
        _is_text_of(actual, expected)
        or _is_text_of(expected, actual)
        or (isinstance(expected, bool) and is_real_number(actual) and actual == expected)
        or pair.matches(actual, [expected])
        or pair.matches([actual], expected)
    )
    actual_items, expected_items = _list_members(actual), _list_members(expected)
    if actual_items and expected_items and len(actual_items) <= MAX_UNORDERED_ITEMS:
        is_convertible = is_convertible or not any(
            pair.subtract_items(actual_items, expected_items)
        )
    return "Apart from its type, it is right" if is_convertible else ""


def _is_text_of(text: Any, value: Any) -> bool:
    if not isinstance(text, str):
        return False
    if is_plain_list(value) and all(isinstance(item, str | int) for item in value):
        joined = (separator.join(map(str, value)) for separator in ("", " ", ",", ", "))
        return bool(value) and text in (str(value), *joined)
    return isinstance(value, int | float) and text.lower() == str(value).lower()


def _list_members(value: Any) -> list[Any]:
    """Return the items of a list or set, or the entries of a dict as two-item lists."""
    if isinstance(value, dict):
        return value.get(SET) or list(map(list, get_dict_items(value) or []))
    return value if is_plain_list(value) else []


def _iter_selection_relations(pair: ValuePair, mismatch: str) -> Iterator[Relation]:
    actual, expected = pair.actual, pair.expected
    if is_plain_list(expected) and len(expected) > 1:
        candidates = {"only the first": expected[0], "only the last": expected[-1]}
        comments = {f"It is {name} expected item": value for name, value in candidates.items()}
        comments["It is the number of expected items"] = len(expected)
        if all(map(is_real_number, expected)):
            comments["It is the sum of the expected items"] = sum(expected)
        for comment, value in comments.items():
            if pair.matches(actual, value):
                yield Relation(f"{mismatch}. {comment}", comment, min_evidence=2)
    elif is_plain_list(actual) and len(actual) > 1:
        candidates = {"first item": actual[0], "last item": actual[-1], "length": len(actual)}
        if all(map(is_real_number, actual)):
            candidates |= {"sum": sum(actual), "mean": sum(actual) / len(actual)}
        for name, value in candidates.items():
            if pair.matches(value, expected):
                comment = f"Its {name} is the expected result"
                yield Relation(f"{mismatch}. {comment}", comment, min_evidence=2)
