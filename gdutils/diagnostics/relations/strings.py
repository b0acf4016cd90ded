"""Relations between two strings."""

from collections import Counter
from collections.abc import Iterator
from os.path import commonprefix

from gdutils.diagnostics.relations.model import Relation, format_items


def iter_string_relations(actual: str, expected: str) -> Iterator[Relation]:
    """Yield the relations between two different strings, the most specific first."""
    if not actual:
        yield Relation("is an empty string", min_evidence=2, is_weak=True)
    if not actual or not expected:
        return
    yield from _iter_formatting_relations(actual, expected)
    yield from _iter_order_relations(actual, expected)
    if min(len(actual), len(expected)) > 1 or len(expected) > 2:
        yield from _iter_substring_relations(actual, expected)


def _iter_formatting_relations(actual: str, expected: str) -> Iterator[Relation]:
    if actual.lower() == expected.lower():
        yield Relation("differs from the expected text only in upper and lower case")
    elif "".join(actual.split()) == "".join(expected.split()):
        if actual.rstrip() == expected:
            yield Relation("has extra whitespace at its end")
        elif actual.lstrip() == expected:
            yield Relation("has extra whitespace at its start")
        yield Relation("differs from the expected text only in its whitespace")
    elif (letters := _keep_alphanumeric(actual)) and letters == _keep_alphanumeric(expected):
        if actual.removesuffix(expected) != actual or actual.removeprefix(expected) != actual:
            return  # A substring relation says where the extra characters are.
        yield Relation("differs from the expected text only in punctuation or spaces")


def _keep_alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _iter_order_relations(actual: str, expected: str) -> Iterator[Relation]:
    min_evidence = 1 if len(expected) > 3 else 2
    if actual == expected[::-1]:
        yield Relation("is the expected text reversed", min_evidence=min_evidence)
    actual_words, expected_words = actual.split(), expected.split()
    if actual_words != expected_words and sorted(actual_words) == sorted(expected_words):
        if actual_words == expected_words[::-1]:
            yield Relation("has the expected words in reverse order")
        yield Relation("has the expected words in another order")
    if Counter(actual) == Counter(expected):
        yield Relation("has the expected characters in another order", min_evidence=min_evidence)


def _iter_substring_relations(actual: str, expected: str) -> Iterator[Relation]:
    for verb, longer, shorter in (("lacks", expected, actual), ("has an extra", actual, expected)):
        if longer.startswith(shorter):
            yield Relation(
                f"{verb} {format_items([longer[len(shorter) :]])} at its end", f"{verb}$"
            )
        if longer.endswith(shorter):
            excerpt = format_items([longer[: -len(shorter)]])
            yield Relation(f"{verb} {excerpt} at its start", f"^{verb}")
    for adjective, longer, shorter in (("missing", expected, actual), ("extra", actual, expected)):
        remaining = iter(longer)
        if all(character in remaining for character in shorter):
            characters = format_items(list(Counter(longer) - Counter(shorter)))
            yield Relation(
                f"is right apart from {adjective} characters: {characters}",
                adjective,
                min_evidence=2,
            )
    if prefix_length := len(commonprefix([actual, expected])):
        yield Relation(
            f"starts right, and first goes wrong at index {prefix_length}",
            "prefix",
            min_evidence=3,
            is_weak=True,
        )
