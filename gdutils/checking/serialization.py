"""Convert the result of an answer to a serialized value, which JSON can represent.

A serialized value consists of None, booleans, numbers, strings, lists, and dicts with string keys.
A dict whose only key is one of the TAGS represents another type. Serialization is idempotent.
"""

import math
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator, Mapping, Set, ValuesView
from decimal import MAX_EMAX, Context, Decimal
from hashlib import sha256
from itertools import islice
from numbers import Number, Rational
from typing import Any

import numpy as np

from gdutils.checking.labels import is_valid_labelled
from gdutils.checking.values import get_value_type
from gdutils.checking.values.model import (
    BIG_INTEGER,
    ERROR,
    LABELLED,
    LITERAL,
    MAX_ITEMS,
    OPAQUE,
    PAIRS,
    SET,
    TAGS,
    TOO_LARGE,
    LabelledList,
    SortedLabels,
    tag_labelled,
)

MAX_DEPTH = 12
MAX_STRING_LENGTH = 20_000  # The end of a longer string in a result is replaced by its digest.
MAX_MESSAGE_LENGTH = 500  # For an exception's message, or captured output.
MAX_BITS = 1000  # A smaller integer fits a float, and has few enough digits for JSON.
CHARACTERS_PER_ITEM = 20

# An array-like object with one of these has labels or a unit, which its values do not show.
_LABEL_ATTRIBUTES = ("dims", "coords", "columns", "index", "labels", "mask", "unit", "units")


class SerializedTuple(list[Any]):
    """A list that records that the original value was a tuple, for the build."""


class SerializedOrderedDict(dict[str, Any]):
    """A dict that records the `key_order` of the original OrderedDict, for the build."""

    key_order: list[str]


class _TooLargeError(Exception):
    pass


class _IterationError(Exception):
    """A wrapper for the exception that a lazy result raised."""


def truncate_text(text: Any) -> str:
    """Return `str(text)` truncated to MAX_MESSAGE_LENGTH, with lone surrogates replaced."""
    return str(text)[:MAX_MESSAGE_LENGTH].encode(errors="replace").decode()


def describe_error(error: BaseException) -> str:
    """Return the type and the truncated message of `error`."""
    return truncate_text(f"{type(error).__name__}: {error}".removesuffix(": "))


def _wrap_iteration_errors(items: Iterable[Any]) -> Iterator[Any]:
    """Yield `items`. A lazy result runs student code, whose errors are not conversion errors."""
    try:
        yield from items
    except Exception as error:
        raise _IterationError(error) from None


def serialize_value(value: Any) -> Any:
    """Return the serialized form of `value`, which keeps no custom `__eq__`.

    Lists, tuples, generators and arrays all become lists.
    """
    remaining_items = MAX_ITEMS

    def convert(item: Any, depth: int) -> Any:
        nonlocal remaining_items
        remaining_items -= 1
        if remaining_items < 0 or depth > MAX_DEPTH:
            raise _TooLargeError
        if item is None or type(item) in (float, bool):
            return item
        if type(item) is np.float64:
            return float(item)
        if type(item) is int:
            if item.bit_length() < MAX_BITS:
                return item
            return {BIG_INTEGER: convert(_summarize_integer(item), depth + 1)}
        if isinstance(item, str):
            text = _normalize_string(item)
            remaining_items -= len(text) // CHARACTERS_PER_ITEM
            return text
        simplify = get_value_type(type(item)).simplify
        if simplify and (simplified := simplify(item)) is not item:
            remaining_items += 1
            return convert(simplified, depth)
        if isinstance(item, list | tuple | range | deque | Iterator | ValuesView):
            source = _wrap_iteration_errors(item) if isinstance(item, Iterator) else item
            items = [convert(element, depth + 1) for element in islice(source, MAX_ITEMS)]
            if type(item) is SortedLabels:
                return SortedLabels(items)
            return SerializedTuple(items) if isinstance(item, tuple) else items
        if isinstance(item, Set):
            return {SET: sorted(convert(iter(item), depth + 1), key=_get_sort_key)}
        if isinstance(item, OrderedDict):
            ordered = SerializedOrderedDict(convert_mapping(item, depth))
            ordered.key_order = list(map(repr, item))
            return ordered
        if isinstance(item, Mapping):
            return convert_mapping(item, depth)
        if hasattr(item, "__array__") and not isinstance(item, type):
            array = np.asarray(item)
            if type(item) is not np.ndarray and _has_labels(item):
                return convert(tag_labelled(type(item).__name__, [], np.atleast_1d(array)), depth)
            # Its rows count too, as they will when its lists are converted again by the grader.
            item_count = sum(math.prod(array.shape[: axis + 1]) for axis in range(array.ndim))
            if item_count > remaining_items or depth + array.ndim > MAX_DEPTH:
                raise _TooLargeError
            if array.dtype.kind in "biuf" and array.dtype.itemsize <= 8:
                remaining_items -= item_count
                return array.tolist()
            if array.dtype.kind in "VMm":
                return convert(array, depth)
            if array.ndim or array.dtype.kind in "US":
                return convert(array.tolist(), depth)
        if _is_integer(item):
            return convert(int(item), depth)
        # `is_real` and `is_number` are SymPy's attributes for an exact number such as sqrt(2).
        is_exact_number = getattr(item, "is_number", False) is True and item.is_real
        if is_exact_number or (isinstance(item, Number) and not isinstance(item, complex)):
            return float(item)
        return {OPAQUE: f"an object of type {type(item).__name__}"}

    def convert_mapping(item: Mapping[Any, Any], depth: int) -> Any:
        if all(isinstance(key, str) for key in item):
            converted = {convert(key, depth): convert(item[key], depth + 1) for key in item}
            if TAGS.isdisjoint(converted) or _is_tagged(converted):
                return converted
        pairs = convert(([key, item[key]] for key in item), depth + 1)
        return {PAIRS: sorted(pairs, key=lambda pair: _get_sort_key(pair[0]))}

    try:
        return convert(value, 0)
    except _TooLargeError:
        return dict(TOO_LARGE)
    except _IterationError as error:
        raise error.args[0] from None
    except MemoryError:
        raise
    except Exception as error:
        return {ERROR: f"Converting the result raised {describe_error(error)}"}


def get_dict_items(value: Any) -> list[tuple[Any, Any]] | None:
    """Return the (key, value) pairs if `value` is a serialized dict, otherwise None."""
    if not isinstance(value, dict) or value.keys() & (TAGS - {PAIRS}):
        return None
    return [(key, item) for key, item in value.get(PAIRS, value.items())]


def describe_unserializable(value: Any) -> str:
    """Describe the first object in `value` that could not be serialized, or return ""."""
    if isinstance(value, LabelledList) and not value.labels:
        return f"an object of type {value.type_name}"
    if isinstance(value, dict):
        return value.get(OPAQUE) or describe_unserializable(list(value.values()))
    return (
        next(filter(None, map(describe_unserializable, value)), "")
        if isinstance(value, list)
        else ""
    )


def find_tuple_depths(values: list[Any]) -> tuple[int, ...]:
    """Return the depths at which `values` contain tuples and no lists, for formatting."""
    depths: list[int] = []
    for depth in range(MAX_DEPTH):
        lists = [value for value in values if isinstance(value, list)]
        if lists and all(isinstance(value, SerializedTuple) for value in lists):
            depths.append(depth)
        dict_values = [item for value in values for _, item in get_dict_items(value) or []]
        values = dict_values + [item for value in lists for item in value]
    return tuple(depths)


def _has_labels(item: Any) -> bool:
    attributes = (getattr(item, name, None) for name in _LABEL_ATTRIBUTES)
    return any(attribute is not None and not callable(attribute) for attribute in attributes)


def _is_integer(item: Any) -> bool:
    if isinstance(item, Decimal):
        return item.as_tuple().exponent == 0
    return isinstance(item, Rational) and item.denominator == 1


def _summarize_integer(number: int) -> list[str]:
    """Return the approximation, last digits and digest that display and identify `number`."""
    context = Context(prec=30, Emax=MAX_EMAX)
    shift = number.bit_length() - 64
    approximation = context.multiply(number >> shift, context.power(2, shift))
    digest = sha256(hex(number).encode()).hexdigest()
    return [
        f"{Context(prec=10, Emax=MAX_EMAX).plus(approximation):e}",
        f"{abs(number) % 10**6:06}",
        digest,
    ]


def _normalize_string(text: str) -> str:
    data = str.encode(text, errors="replace")
    text = data.decode()
    return (
        text
        if len(text) <= MAX_STRING_LENGTH
        else text[: MAX_STRING_LENGTH - 64] + sha256(data).hexdigest()
    )


def _is_tagged(mapping: dict[str, Any]) -> bool:
    match list(mapping.items()):
        case [(tag, str())]:
            return tag in (OPAQUE, ERROR)
        case [(tag, [str(), str(), str()])] if tag == BIG_INTEGER:
            return True
        case [(tag, [str(), str()])] if tag == LITERAL:
            return True
        case [(tag, data)] if tag == LABELLED:
            return is_valid_labelled(data)
        case [(tag, list(items))]:
            has_pairs = all(isinstance(pair, list) and len(pair) == 2 for pair in items)
            return tag == SET or (tag == PAIRS and has_pairs)
    return False


def _get_sort_key(item: Any) -> tuple[int, Any]:
    """Return a key that orders serialized values of any type."""
    if isinstance(item, int | float):
        return 0, item
    if isinstance(item, dict) and LABELLED in item:  # A namedtuple sorts as its tuple does.
        item = item[LABELLED][2]
    if isinstance(item, list):
        return 1, list(map(_get_sort_key, item))
    return (2, item) if isinstance(item, str) else (3, repr(item))
