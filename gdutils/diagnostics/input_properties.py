"""List the properties of a call's arguments that often decide whether an answer works."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise, permutations
from typing import Any

from gdutils.checking.comparison import get_shape, iter_numbers
from gdutils.checking.serialization import get_dict_items
from gdutils.checking.values.model import SET
from gdutils.diagnostics.case_arguments import is_empty
from gdutils.diagnostics.relations.model import is_real_number, is_sortable


class Plausibility(IntEnum):
    """How readily a property is accepted as the reason for a failure. Lower is more readily."""

    EMPTY = 0
    NOT_TRIVIAL = 1  # A length or count is above its minimum, at which many faults have no effect.
    EDGE_CASE = 2  # An author includes it on purpose, and beginners overlook it.
    INCIDENTAL = 3  # Random arguments have it about as often as not.


@dataclass(frozen=True)
class InputProperty:
    """Hold a statement about the arguments of a call, which follows the word "when"."""

    statement: str
    family: str  # Properties of one family are variants of one reason.
    plausibility: Plausibility = Plausibility.EDGE_CASE


# A statement, its family, and whether it is true.
_Test = tuple[str, str, bool]


def list_properties(arguments: dict[str, Any]) -> list[InputProperty]:
    """Return the properties of `arguments`, with the most general of each family first."""
    quoted = {f"`{name}`": value for name, value in arguments.items()}
    empty_names = [name for name, value in quoted.items() if is_empty(value)]
    statements = [f"{name} is empty" for name in empty_names]
    statements += ["one of the arguments is empty"] if empty_names else []
    properties = [InputProperty(text, "empty", Plausibility.EMPTY) for text in statements]
    properties += [
        InputProperty(
            f"{name} has more than one {_get_item_noun(value)}", "length", Plausibility.NOT_TRIVIAL
        )
        for name, value in quoted.items()
        if len(_list_items(value) or ()) > 1
    ]
    for plausibility, iter_tests, iter_pair_tests in (
        (Plausibility.EDGE_CASE, _iter_edge_cases, _iter_pair_edge_cases),
        (Plausibility.INCIDENTAL, _iter_incidental_tests, _iter_pair_incidental_tests),
    ):
        tests = [test for name, value in quoted.items() for test in iter_tests(name, value)]
        for first, second in permutations(quoted.items(), 2):
            tests += iter_pair_tests(*first, *second)
        properties += [
            InputProperty(statement, family, plausibility)
            for statement, family, is_true in tests
            if is_true
        ]
    return properties


def _list_items(value: Any) -> list[Any] | None:
    """Return the characters of a string, the items of a list or set, or the values of a dict."""
    if isinstance(value, list | str):
        return list(value)
    if isinstance(value, dict):
        return value[SET] if SET in value else [item for _, item in get_dict_items(value) or []]
    return None


def _get_item_noun(value: Any) -> str:
    if isinstance(value, str):
        return "character"
    return "row" if len(get_shape(value) or ()) == 2 else "item"


def _has_repeats(items: list[Any]) -> bool:
    return len(set(map(repr, items))) < len(items)


def _iter_edge_cases(name: str, value: Any) -> Iterator[_Test]:
    if value is None or isinstance(value, bool):
        yield f"{name} is {value}", name, True
    elif is_real_number(value):
        yield f"{name} is negative", "sign", value < 0
        yield f"{name} is 0", "sign", value == 0
        yield f"{name} is 0 or negative", "sign", value <= 0
        yield f"{name} is 1", "sign", value == 1
    elif items := _list_items(value):
        yield f"{name} has only one {_get_item_noun(value)}", "length", len(items) == 1
        if not isinstance(value, str):
            yield from _iter_collection_edge_cases(name, items, isinstance(value, list))
        texts = [value] if isinstance(value, str) else [x for x in items if isinstance(x, str)]
        yield from _iter_text_edge_cases(name, texts)


def _iter_collection_edge_cases(name: str, items: list[Any], is_list: bool) -> Iterator[_Test]:
    yield f"{name} has a repeated value", "repeats", _has_repeats(items)
    if is_list:
        has_equal_neighbours = any(a == b for a, b in pairwise(items))
        yield f"{name} has equal values next to each other", "repeats", has_equal_neighbours
    if is_sortable(items):
        yield f"{name} has a tie for the largest value", "repeats", items.count(max(items)) > 1
        yield f"{name} has a tie for the smallest value", "repeats", items.count(min(items)) > 1
    yield f"all values in {name} are equal", "repeats", items[1:] == items[:-1] and len(items) > 1
    rows = [item for item in items if isinstance(item, list) and item]
    if len(rows) == len(items) and not all(map(is_sortable, rows)):  # Records, as (name, score).
        for position, index in (("first", 0), ("last", -1)):
            has_tie = _has_repeats([row[index] for row in rows])
            yield f"two items of {name} have the same {position} value", "repeats", has_tie
    if numbers := list(filter(is_real_number, iter_numbers(items))):
        yield f"{name} has a negative number", "sign", min(numbers) < 0
        yield f"all numbers in {name} are negative", "sign", max(numbers) < 0
        yield f"{name} has no positive number", "sign", max(numbers) <= 0
        yield f"all numbers in {name} are positive", "sign", min(numbers) > 0
        yield f"{name} contains 0", "zero", 0 in numbers
        yield f"{name} contains nan", "nan", any(number != number for number in numbers)
    yield f"{name} contains None", "none", None in items
    yield f"an item of {name} is empty", "empty item", any(map(is_empty, items))
    if len(shape := get_shape(items) or ()) == 2:
        yield f"{name} is not square", "length", shape[0] != shape[1]
        yield f"{name} has only one column", "length", shape[1] == 1


def _iter_text_edge_cases(name: str, texts: list[str]) -> Iterator[_Test]:
    characters = set("".join(texts))
    has_punctuation = any(not (c.isalnum() or c.isspace()) for c in characters)
    has_extra_spaces = any(text != " ".join(text.split()) for text in texts)
    yield f"{name} has an upper-case letter", "case", any(map(str.isupper, characters))
    yield f"{name} has punctuation", "characters", has_punctuation
    yield f"{name} has a digit", "characters", any(map(str.isdigit, characters))
    yield f"{name} has a space", "characters", " " in characters
    yield (
        f"{name} has whitespace other than one space between words",
        "characters",
        has_extra_spaces,
    )
    yield (
        f"{name} has a character other than letters",
        "characters",
        not "".join(texts).isalpha() and bool(characters),
    )


def _iter_incidental_tests(name: str, value: Any) -> Iterator[_Test]:
    if is_real_number(value):
        yield f"{name} is not a whole number", name, value % 1 != 0
        yield f"{name} is odd", name, value % 2 == 1
        yield f"{name} is even", name, value % 2 == 0
    elif items := _list_items(value):
        yield f"{name} has an odd length", "length", len(items) % 2 == 1
        yield f"{name} has an even length", "length", len(items) % 2 == 0
        if isinstance(value, str):
            yield f"{name} has a repeated character", "repeats", _has_repeats(items)
            yield f"{name} has a repeated word", "repeats", _has_repeats(value.split())
        elif isinstance(value, list) and is_sortable(items):
            yield f"{name} is not in ascending order", "order", items != sorted(items)
            for position, item in (("first", items[0]), ("last", items[-1])):
                yield f"the largest item of {name} comes {position}", "order", item == max(items)
                yield f"the smallest item of {name} comes {position}", "order", item == min(items)
        elif isinstance(value, list):
            yield f"{name} contains a list", "nesting", any(isinstance(x, list) for x in items)


def _iter_pair_edge_cases(name: str, value: Any, other_name: str, other: Any) -> Iterator[_Test]:
    items = _list_items(other)
    if items is None:
        is_equal = is_real_number(value) and value == other and name < other_name
        yield f"{name} equals {other_name}", "boundary", is_equal
        return
    if isinstance(value, str) and isinstance(other, dict):
        items = [key for key, _ in get_dict_items(other) or []] or items
    if isinstance(value, str) and isinstance(other, str):
        if len(value) == 1:
            yield f"{name} is not in {other_name}", "membership", value not in other
    elif is_sortable([value, *items]):
        yield f"{name} is not in {other_name}", "membership", value not in items
        if items:
            yield f"{name} equals an item of {other_name}", "membership", value in items
            yield f"{name} is in {other_name} more than once", "membership", items.count(value) > 1
            yield f"{name} is the first item of {other_name}", "membership", value == items[0]
            yield f"{name} is the last item of {other_name}", "membership", value == items[-1]
        if items and is_real_number(value):
            yield f"{name} is greater than all of {other_name}", "membership", value > max(items)
            yield f"{name} is less than all of {other_name}", "membership", value < min(items)
    if type(value) is int and items:
        yield f"{name} exceeds the length of {other_name}", "boundary", value > len(items)
        yield f"{name} is less than the length of {other_name}", "boundary", value < len(items)
        yield f"{name} equals the length of {other_name}", "boundary", value == len(items)
        yield f"{name} is at least the length of {other_name}", "boundary", value >= len(items)
        if not isinstance(other, str):
            has_length = any(isinstance(item, str) and len(item) == value for item in items)
            yield f"an item of {other_name} has a length of exactly {name}", "boundary", has_length


def _iter_pair_incidental_tests(
    name: str, value: Any, other_name: str, other: Any
) -> Iterator[_Test]:
    items, other_items = _list_items(value), _list_items(other)
    if items is not None and other_items is not None:
        if name < other_name:
            is_shared = not set(map(repr, items)).isdisjoint(map(repr, other_items))
            yield (
                f"{name} and {other_name} differ in length",
                "length",
                len(items) != len(other_items),
            )
            yield f"{name} and {other_name} share a value", "repeats", is_shared
        yield f"{name} is longer than {other_name}", "length", len(items) > len(other_items)
    elif is_real_number(value) and is_real_number(other):
        yield f"{name} is greater than {other_name}", "boundary", value > other
    elif type(value) is int and value > 1 and other_items:
        has_remainder = len(other_items) % value != 0
        yield f"the length of {other_name} is not a multiple of {name}", "length", has_remainder
