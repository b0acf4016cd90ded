"""Relations between two lists, tuples or arrays as wholes: their order, items and nesting."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

from gdutils.checking.comparison import is_number
from gdutils.diagnostics.findings import format_count
from gdutils.diagnostics.relations.model import (
    MAX_UNORDERED_ITEMS,
    Relation,
    ValuePair,
    format_items,
    is_plain_list,
    is_real_number,
    is_sortable,
)


def iter_sequence_relations(pair: ValuePair) -> Iterator[Relation]:
    """Yield the relations between two different lists, the most specific first."""
    actual, expected = pair.actual, pair.expected
    if not actual:
        yield Relation("is empty", min_evidence=2)
    elif not expected:
        yield from iter_difference_relations(pair, [], actual, "item")
    if not actual or not expected:
        return
    yield from _iter_nesting_relations(pair)
    yield from _iter_table_relations(pair)
    if len(actual) == len(expected):
        yield from _iter_order_relations(pair)
        yield from _iter_accumulation_relations(pair)
    else:
        yield from _iter_slice_relations(pair)
    if max(len(actual), len(expected)) <= MAX_UNORDERED_ITEMS:
        yield from _iter_membership_relations(pair)


def _get_item_noun(pair: ValuePair) -> str:
    return "row" if _is_table(pair.expected) and not pair.suite.tuple_depths else "item"


def _is_table(value: list[Any]) -> bool:
    return all(is_plain_list(row) and row and len(row) == len(value[0]) for row in value)


def _transpose(table: list[list[Any]]) -> list[list[Any]]:
    return [list(column) for column in zip(*table, strict=True)]


def _flatten(value: Any) -> list[Any]:
    if not isinstance(value, list):
        return [value]
    return [leaf for item in value for leaf in _flatten(item)]


def _iter_nesting_relations(pair: ValuePair) -> Iterator[Relation]:
    actual, expected = pair.actual, pair.expected
    if pair.uses_arrays:
        return  # The two shapes say more.
    if pair.matches(actual, [expected]):
        yield Relation("is the expected one inside another list")
    elif pair.matches(actual, [[item] for item in expected]):
        yield Relation("has each expected item inside a list of its own")
    elif pair.matches(actual, _flatten(expected)):
        yield Relation("has the expected values in one flat sequence, where they should be nested")
    elif pair.matches(_flatten(actual), expected):
        yield Relation("has the expected values, but nested where they should be flat")
    elif pair.matches(_flatten(actual), _flatten(expected)):
        yield Relation("has the expected values in the expected order, but grouped differently")


def _iter_table_relations(pair: ValuePair) -> Iterator[Relation]:
    if not (_is_table(pair.actual) and _is_table(pair.expected)):
        return
    actual_columns, expected_columns = _transpose(pair.actual), _transpose(pair.expected)
    if pair.matches(actual_columns, pair.expected):
        yield Relation("has its rows and columns swapped")
    if len(pair.actual) != len(pair.expected) or _get_item_noun(pair) != "row":
        return
    columns = pair.select_items(actual_columns, expected_columns)
    if len(actual_columns) != len(expected_columns):
        yield from _iter_slice_relations(columns, "column")
    elif pair.matches(actual_columns, expected_columns[::-1]):
        yield Relation("has the expected columns in reverse order")
    elif len(actual_columns) <= MAX_UNORDERED_ITEMS and not any(
        pair.subtract_items(actual_columns, expected_columns)
    ):
        yield Relation("has the expected columns in another order")


def _iter_order_relations(pair: ValuePair) -> Iterator[Relation]:
    actual, expected, noun = pair.actual, pair.expected, _get_item_noun(pair)
    min_evidence = 1 if len(set(map(repr, expected))) > 3 else 2
    if pair.matches(actual, expected[::-1]):
        yield Relation(f"has the expected {noun}s in reverse order", min_evidence=min_evidence)
    if is_sortable(expected):
        for direction, is_reversed in (("ascending", False), ("descending", True)):
            if pair.matches(actual, sorted(expected, reverse=is_reversed)):
                yield Relation(
                    f"has the expected items, but sorted in {direction} order",
                    min_evidence=min_evidence,
                )
    if len(expected) > 2:
        if pair.matches(actual[1:], expected[:-1]):
            yield Relation(f"has the expected {noun}s one index too late", min_evidence=2)
        if pair.matches(actual[:-1], expected[1:]):
            yield Relation(f"has the expected {noun}s one index too early", min_evidence=2)
        if len(set(map(repr, actual))) == 1:
            yield Relation(f"has the same {noun} at every index", min_evidence=2)


def _iter_accumulation_relations(pair: ValuePair) -> Iterator[Relation]:
    if len(pair.actual) < 2 or not all(map(is_real_number, [*pair.actual, *pair.expected])):
        return
    actual, expected = list(map(float, pair.actual)), list(map(float, pair.expected))
    min_evidence = 1 if len(actual) > 2 else 2
    if pair.matches(actual, list(accumulate(expected))):
        yield Relation("has the running totals of the expected items", min_evidence=min_evidence)
    if pair.matches(list(accumulate(actual)), expected):
        yield Relation("has only the steps between the expected items", min_evidence=min_evidence)
    if _has_equal_steps(pair, actual) and not _has_equal_steps(pair, expected):
        yield Relation("changes by the same amount from each item to the next", min_evidence=3)


def _has_equal_steps(pair: ValuePair, numbers: list[float]) -> bool:
    steps = [b - a for a, b in pairwise(numbers)]
    return bool(steps[0]) and pair.matches(steps[1:], steps[:-1])


def _iter_slice_relations(pair: ValuePair, noun: str = "") -> Iterator[Relation]:
    actual, expected, noun = pair.actual, pair.expected, noun or _get_item_noun(pair)
    if noun == "item" and is_sortable(expected) and is_sortable(actual):
        if pair.matches(actual, list(dict.fromkeys(expected))):
            yield Relation("has each expected value only once, where repeats should be kept")
        if pair.matches(list(dict.fromkeys(actual)), expected):
            yield Relation("has the expected values, but some of them more than once")
    count = abs(len(actual) - len(expected))
    if len(actual) > len(expected):
        for end, items in (("end", actual[:-count]), ("start", actual[count:])):
            if pair.matches(items, expected):
                extra = format_count(count, f"extra {noun}")
                yield Relation(f"is right except for {extra} at its {end}", f"extra {noun} {end}")
        return
    for end, items, missing in (
        ("last", expected[:-count], expected[-count:]),
        ("first", expected[count:], expected[:count]),
    ):
        if pair.matches(actual, items):
            if len(actual) == 1:
                other_end = "first" if end == "last" else "last"
                yield Relation(f"has only the {other_end} expected {noun}", min_evidence=2)
            amount = noun if count == 1 else f"{count} {noun}s"
            listing = f": {format_items(missing)}" if noun == "item" else ""
            yield Relation(
                f"is right except that it lacks the {end} {amount}{listing}", f"lacks {end} {noun}"
            )


def _iter_membership_relations(pair: ValuePair) -> Iterator[Relation]:
    noun = _get_item_noun(pair)
    missing, extra = pair.subtract_items(pair.actual, pair.expected)
    if not missing and not extra:
        min_evidence = 1 if len(set(map(repr, pair.expected))) > 2 else 2
        yield Relation(f"has the expected {noun}s in another order", min_evidence=min_evidence)
    else:
        yield from iter_difference_relations(pair, missing, extra, noun)


def iter_difference_relations(
    pair: ValuePair, missing: list[Any], extra: list[Any], noun: str
) -> Iterator[Relation]:
    """Yield the relations of a collection that has only `missing` or only `extra` members."""
    if bool(missing) == bool(extra):
        return
    items = missing or extra
    if missing:
        predicate = f"lacks the {noun if len(items) == 1 else noun + 's'} {format_items(items)}"
    else:
        predicate = f"has {format_count(len(items), noun)} too many: {format_items(items)}"
    key = f"{'missing' if missing else 'extra'} {noun}"
    for description in _iter_common_properties(pair, items):
        yield Relation(
            f"{predicate}. {'It' if len(items) == 1 else 'Each of them'} {description}",
            f"{key} {description}",
            min_evidence=3,
            evidence=len(set(map(repr, items))),
        )
    yield Relation(predicate, key, is_pattern=False)


def _iter_common_properties(pair: ValuePair, items: list[Any]) -> Iterator[str]:
    """Yield what puts all of `items` on a boundary that an argument sets."""
    for name, argument in pair.arguments.items():
        if all(pair.matches(item, argument) for item in items):
            yield f"equals `{name}`"
        elif is_number(argument) and all(
            isinstance(item, str | list) and len(item) == argument for item in items
        ):
            yield f"has a length of exactly `{name}`"
