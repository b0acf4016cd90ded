"""List the relations of a pair of values by their types, descending into their items."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gdutils.checking.labels import get_labelled_entries, get_labels
from gdutils.checking.serialization import get_dict_items
from gdutils.checking.values.model import SET
from gdutils.diagnostics.relations.conversions import iter_type_relations
from gdutils.diagnostics.relations.mappings import iter_key_relations
from gdutils.diagnostics.relations.model import (
    MAX_UNORDERED_ITEMS,
    Relation,
    ValuePair,
    format_items,
    is_plain_list,
    is_real_number,
)
from gdutils.diagnostics.relations.numbers import iter_number_relations
from gdutils.diagnostics.relations.origins import iter_argument_relations, iter_state_relations
from gdutils.diagnostics.relations.sequences import (
    iter_difference_relations,
    iter_sequence_relations,
)
from gdutils.diagnostics.relations.strings import iter_string_relations

_MAX_DEPTH = 2
_MAX_WRONG_ITEMS = 40  # With more, the items are not related one by one.


def list_relations(pair: ValuePair, depth: int = 0) -> list[Relation]:
    """Return the relations between two different values, the most specific first."""
    relations = [
        *iter_state_relations(pair),
        *iter_argument_relations(pair),
        *_iter_value_relations(pair, depth),
        *iter_type_relations(pair),
    ]
    return list({relation.identity: relation for relation in relations}.values())


def _iter_value_relations(pair: ValuePair, depth: int) -> Iterator[Relation]:
    actual, expected = pair.actual, pair.expected
    actual_entries, expected_entries = get_dict_items(actual), get_dict_items(expected)
    if is_real_number(actual) and is_real_number(expected):
        yield from iter_number_relations(pair)
    elif isinstance(actual, str) and isinstance(expected, str):
        yield from iter_string_relations(actual, expected)
    elif is_plain_list(actual) and is_plain_list(expected):
        yield from iter_sequence_relations(pair)
        if len(actual) == len(expected):
            entries = list(enumerate(actual)), list(enumerate(expected))
            yield from _iter_entry_relations(pair, *entries, ("item", "index"), depth)
    elif actual_entries is not None and expected_entries is not None:
        yield from iter_key_relations(pair, actual_entries, expected_entries)
        yield from _iter_entry_relations(
            pair, actual_entries, expected_entries, ("value", "key"), depth
        )
    elif (labels := get_labels(expected)) and get_labels(actual) == labels:
        nouns = ("column", "label") if len(labels) == 2 else ("value", "label")
        yield from _iter_entry_relations(
            pair, get_labelled_entries(actual), get_labelled_entries(expected), nouns, depth
        )
    elif all(_is_small_set(value) for value in (actual, expected)):
        missing, extra = pair.subtract_items(actual[SET], expected[SET])
        yield from iter_difference_relations(pair, missing, extra, "item")


def _is_small_set(value: Any) -> bool:
    return isinstance(value, dict) and SET in value and len(value[SET]) <= MAX_UNORDERED_ITEMS


def _iter_entry_relations(
    pair: ValuePair,
    actual_entries: list[tuple[Any, Any]],
    expected_entries: list[tuple[Any, Any]],
    nouns: tuple[str, str],
    depth: int,
) -> Iterator[Relation]:
    """Yield what the wrong entries have in common, and where they are, if all keys are right."""
    actual_by_key = {repr(key): value for key, value in actual_entries}
    if depth >= _MAX_DEPTH or actual_by_key.keys() != {repr(key) for key, _ in expected_entries}:
        return
    wrong_entries = [
        (key, value)
        for key, value in expected_entries
        if not pair.matches(actual_by_key[repr(key)], value)
    ]
    if not wrong_entries:
        return
    noun, key_noun = nouns
    keys = [key for key, _ in wrong_entries]
    are_all_wrong = len(keys) == len(expected_entries)
    if len(keys) <= _MAX_WRONG_ITEMS:
        subject = f"each wrong {noun} of {{}}"
        item_pairs = [
            pair.select_items(actual_by_key[repr(key)], value) for key, value in wrong_entries
        ]
        yield from _iter_shared_relations(item_pairs, subject, depth + 1)
    if key_noun == "index":
        if not are_all_wrong:
            yield from _iter_position_relations(keys, len(expected_entries))
    elif pair.suite.call:  # The keys may be those of the spec's `call` function.
        if not are_all_wrong:
            predicate = f"is right apart from {format_items(keys)}"
            yield Relation(predicate, "wrong entries", is_pattern=False, is_weak=True)
    elif not are_all_wrong or key_noun == "key":
        plural = "" if len(keys) == 1 else "s"
        location = f"the {noun}{plural} {'' if noun == 'column' else 'for '}{format_items(keys)}"
        predicate = f"has the right {key_noun}s, but {location} {'are' if plural else 'is'} wrong"
        yield Relation(predicate, "wrong entries", is_pattern=False, is_weak=True)


def _iter_shared_relations(
    item_pairs: list[ValuePair], subject: str, depth: int
) -> Iterator[Relation]:
    """Yield the relations that all of `item_pairs` have in the very same words."""
    relations = list_relations(item_pairs[0], depth)
    for item_pair in item_pairs[1:]:
        if not relations:
            return
        statements = {
            (other.subject, other.predicate) for other in list_relations(item_pair, depth)
        }
        relations = [other for other in relations if (other.subject, other.predicate) in statements]
    evidence = len({repr((item.actual, item.expected)) for item in item_pairs}) if relations else 0
    for relation in relations:
        yield replace(
            relation,
            subject=subject if relation.subject == "{}" else "each wrong entry inside {}",
            evidence=evidence,
            min_evidence=relation.min_evidence + (relation.min_evidence > 1),
            is_pattern=True,
        )


def _iter_position_relations(wrong_indices: list[int], length: int) -> Iterator[Relation]:
    if length < 3:
        return
    for position, indices in (
        ("first item", [0]),
        ("last item", [length - 1]),
        ("first and last items", [0, length - 1]),
    ):
        if wrong_indices == indices:
            yield Relation(f"is right except for its {position}", min_evidence=2)
    if wrong_indices == list(range(1, length)):
        yield Relation("is right only in its first item", min_evidence=2)
    if len(wrong_indices) <= length // 5:
        noun = "index" if len(wrong_indices) == 1 else "indices"
        predicate = f"is right except at {noun} {format_items(wrong_indices)}"
        yield Relation(predicate, "few wrong items", is_pattern=False, is_weak=True)
