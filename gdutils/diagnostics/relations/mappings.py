"""Relations between the keys of two dicts."""

from collections.abc import Iterator
from typing import Any

from gdutils.diagnostics.relations.model import (
    MAX_UNORDERED_ITEMS,
    Relation,
    ValuePair,
    format_items,
)
from gdutils.diagnostics.relations.sequences import iter_difference_relations

Entries = list[tuple[Any, Any]]


def iter_key_relations(pair: ValuePair, actual: Entries, expected: Entries) -> Iterator[Relation]:
    """Yield the relations between two dicts, given as their entries, if their keys differ."""
    if not actual:
        yield Relation("is empty", min_evidence=2)
    if not actual or max(len(actual), len(expected)) > MAX_UNORDERED_ITEMS:
        return
    missing, extra = pair.subtract_items([key for key, _ in actual], [key for key, _ in expected])
    if not missing and not extra:
        return
    swapped_entries = [[value, key] for key, value in actual]
    if not any(pair.subtract_items(swapped_entries, list(map(list, expected)))):
        yield Relation("has its keys and values swapped")
    yield from iter_difference_relations(pair, missing, extra, "key")
    if not missing or not extra:
        return
    example = f"such as {format_items(extra[:1])}"
    expected_texts = {str(key) for key, _ in expected}
    if all(str(key) in expected_texts for key in extra):
        yield Relation(f"has keys of the wrong type, {example}", "key type")
    elif all(str(key).lower() in {text.lower() for text in expected_texts} for key in extra):
        yield Relation(f"has keys with the wrong upper and lower case, {example}", "key case")
    yield Relation(
        f"has the wrong keys: it lacks {format_items(missing)}, and should not have "
        f"{format_items(extra)}",
        "wrong keys",
        is_pattern=False,
    )
