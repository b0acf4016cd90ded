"""Relations of a wrong result to the arguments of its call, and to the call before."""

from collections.abc import Iterator
from typing import Any

from gdutils.checking.serialization import get_dict_items
from gdutils.diagnostics.relations.model import (
    MAX_UNORDERED_ITEMS,
    Relation,
    ValuePair,
    is_plain_list,
    is_real_number,
    is_sortable,
)

_STATE_PREDICATE = (
    "includes the result of the call before, so something keeps its value between calls, as a "
    "global variable or a default argument does"
)


def iter_state_relations(pair: ValuePair) -> Iterator[Relation]:
    """Yield a relation if the result is the expected one added to the previous result."""
    actual, expected, previous = pair.actual, pair.expected, pair.previous_actual
    values = (actual, expected, previous)
    if not previous:
        return
    if all(map(is_plain_list, values)) or all(isinstance(value, str) for value in values):
        is_accumulated = len(actual) > len(expected) and actual[: len(previous)] == previous
    elif all(map(is_real_number, values)):
        is_accumulated = pair.matches(actual, previous + expected)
    else:
        actual_keys, expected_keys, previous_keys = (
            {repr(key) for key, _ in get_dict_items(value) or []} for value in values
        )
        is_accumulated = actual_keys != expected_keys and actual_keys == {
            *expected_keys,
            *previous_keys,
        }
    if is_accumulated:
        yield Relation(_STATE_PREDICATE, min_evidence=2, is_complete=True)


def iter_argument_relations(pair: ValuePair) -> Iterator[Relation]:
    """Yield the relations between the result and one of the arguments."""
    for name, argument in pair.arguments.items():
        if pair.actual and pair.matches(pair.actual, argument):
            min_evidence = 3 if is_real_number(argument) else 2
            yield Relation(
                f"equals the given `{name}`, unchanged", min_evidence=min_evidence, is_complete=True
            )
        if all(map(is_real_number, (argument, pair.actual, pair.expected))):
            yield from _iter_arithmetic_relations(pair, f"`{name}`", argument)
        elif isinstance(argument, list | str) and 1 < len(argument) <= MAX_UNORDERED_ITEMS:
            yield from _iter_lookup_relations(
                pair, name, dict(enumerate(argument)), "index", "item"
            )
            yield from _iter_item_relations(pair, name, list(argument))
        elif isinstance(argument, dict) and argument and get_dict_items(argument):
            entries = {key: value for key, value in get_dict_items(argument) or [] if _is_key(key)}
            yield from _iter_lookup_relations(pair, name, entries, "key", "value")


def _is_key(value: Any) -> bool:
    return isinstance(value, str) or type(value) is int


def _iter_lookup_relations(
    pair: ValuePair, name: str, entries: dict[Any, Any], key_noun: str, value_noun: str
) -> Iterator[Relation]:
    def look_up(keys: Any) -> Any:
        if is_plain_list(keys):
            values = list(map(look_up, keys))
            return values if values and None not in values else None
        return entries.get(keys) if _is_key(keys) else None

    actual_value, expected_value = look_up(pair.actual), look_up(pair.expected)
    subject = "each item of {}" if is_plain_list(pair.actual) else "{}"
    predicates = []
    if expected_value is not None and pair.matches(pair.actual, expected_value):
        predicates.append(f"is the {value_noun} of `{name}` where its {key_noun} is expected")
    if actual_value is not None and pair.matches(actual_value, pair.expected):
        predicates.append(f"is the {key_noun} in `{name}` where the {value_noun} there is expected")
    for predicate in predicates:
        yield Relation(predicate, min_evidence=2, subject=subject, is_complete=True)
    if _is_key(pair.actual) and actual_value is not None and actual_value == expected_value:
        yield Relation(
            f"and the expected {key_noun} have equal {value_noun}s in `{name}`, so the tie is "
            "broken the wrong way",
            min_evidence=1 if key_noun == "key" else 2,
        )


def _iter_item_relations(pair: ValuePair, name: str, items: list[Any]) -> Iterator[Relation]:
    if is_plain_list(pair.actual) and is_plain_list(pair.expected):
        if pair.actual and not any(pair.subtract_items([*pair.actual, *pair.expected], items)):
            predicate = f"has exactly the items of `{name}` that should be left out"
            yield Relation(predicate, min_evidence=2)
        count = len(pair.actual)
        for position, part in (("start", items[:count]), ("end", items[-count:])):
            if 1 < count < len(items) and pair.matches(pair.actual, part):
                predicate = f"is just the {position} of `{name}`, in its original order"
                yield Relation(predicate, min_evidence=3, is_complete=True)
        return
    candidates = {"first item": items[0], "last item": items[-1], "length": len(items)}
    if is_sortable(items):
        candidates |= {"smallest item": min(items), "largest item": max(items)}
    if all(map(is_real_number, items)):
        candidates["sum"] = sum(items)
    for description, value in candidates.items():
        if type(value) is not bool and pair.matches(pair.actual, value):
            yield Relation(f"is the {description} of `{name}`", min_evidence=3, is_complete=True)
    if all(map(is_real_number, [pair.actual, pair.expected, *items])):
        for position in ("first", "last"):
            operand = candidates[f"{position} item"]
            yield from _iter_arithmetic_relations(pair, f"the {position} item of `{name}`", operand)
        yield from _iter_arithmetic_relations(pair, f"the length of `{name}`", len(items))
        if pair.expected in items and pair.actual not in items:
            predicate = f"does not occur in `{name}`, although the expected value does"
            yield Relation(predicate, min_evidence=2, is_weak=True)


def _iter_arithmetic_relations(pair: ValuePair, name: str, operand: float) -> Iterator[Relation]:
    """Yield how the result is computed from the expected number and `operand`, if it is."""
    expected = float(pair.expected)
    values = {"plus": expected + operand, "minus": expected - operand, "times": expected * operand}
    if operand:
        values["divided by"] = expected / operand
    for operation, value in values.items():
        if pair.actual and pair.matches(pair.actual, value):
            predicate = f"is the expected value {operation} {name}"
            yield Relation(predicate, min_evidence=3, is_complete=True)
