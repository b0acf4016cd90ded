"""Restore the labels of serialized values, and align a result with the expected one by label."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import Any

from gdutils.checking.values.model import (
    LABELLED,
    NAMEDTUPLE,
    Label,
    LabelledList,
    make_default_labels,
)

_CONTAINERS = (list, dict)
_SCALAR_TYPES = frozenset({float, int, bool, str})


def replace_items(original: list[Any], items: Iterable[Any]) -> list[Any]:
    """Return a list of `items` that has the type and the labels of `original`."""
    result = copy(original)
    result[:] = items
    return result


def restore_labels(value: Any) -> Any:
    """Return the serialized `value` with each LABELLED tag replaced by a LabelledList."""
    if isinstance(value, dict) and LABELLED in value:
        type_name, labels, values, is_ordered = value[LABELLED]
        labels = [make_default_labels(len(values)) if axis is None else axis for axis in labels]
        return LabelledList(type_name, labels, restore_labels(values), is_ordered)
    return _map_containers(restore_labels, value)


def tag_labels(value: Any) -> Any:
    """Return `value` in its JSON form. This reverses `restore_labels`."""
    if isinstance(value, LabelledList):
        values = tag_labels(list(value))
        return {LABELLED: [value.type_name, value.labels, values, value.is_ordered]}
    return _map_containers(tag_labels, value)


def _map_containers(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply `function` to the lists and dicts in `value`. Return `value` if none changes."""
    if not isinstance(value, _CONTAINERS):
        return value
    items = list(value.values()) if isinstance(value, dict) else value
    if _SCALAR_TYPES.issuperset(map(type, items)):
        return value
    mapped_items = [function(item) if isinstance(item, _CONTAINERS) else item for item in items]
    if all(a is b for a, b in zip(items, mapped_items, strict=True)):
        return value
    if isinstance(value, dict):
        result = copy(value)
        result.update(zip(value, mapped_items, strict=True))
        return result
    return replace_items(value, mapped_items)


def find_labelled(value: Any) -> Iterator[LabelledList]:
    """Yield each LabelledList in `value`, outermost first."""
    if isinstance(value, LabelledList):
        yield value
    if isinstance(value, _CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, _CONTAINERS):
                yield from find_labelled(item)


def get_labels(value: Any) -> list[list[str]] | None:
    """Return the labels of `value`, or None if it has none."""
    return value.labels if isinstance(value, LabelledList) else None


def align_labels(actual: Any, expected: Any) -> Any:
    """Return `actual`, whose labels are restored, with its axes in the order of `expected`.

    Labels are dropped where `expected` has none. A plain list gets the expected labels if those
    are purely positional.
    """
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: align_labels(item, expected.get(key)) for key, item in actual.items()}
    if not (isinstance(actual, list) and isinstance(expected, list)):
        return actual
    if not isinstance(expected, LabelledList):
        actual = list(actual)
    elif isinstance(actual, LabelledList) and actual.labels:
        actual = _reorder(actual, expected)
    elif _is_positional(expected) and _fits_labels(actual, expected.labels):
        actual = replace_items(expected, actual)
    aligned = map(align_labels, actual, expected)
    return replace_items(actual, [*aligned, *actual[len(expected) :]])


def _is_positional(value: LabelledList) -> bool:
    is_default = all(axis == make_default_labels(len(axis)) for axis in value.labels)
    return is_default or value.type_name == NAMEDTUPLE


def _fits_labels(values: list[Any], labels: list[Any]) -> bool:
    if labels and labels[0] is not None and len(labels[0]) != len(values):
        return False
    return len(labels) < 2 or all(
        isinstance(row, list) and len(row) == len(labels[1]) for row in values
    )


def is_valid_labelled(data: Any) -> bool:
    """Return whether `data`, which may come from a student's process, describes a LabelledList."""
    match data:
        case [str(), list(labels), list(values), bool()] if len(labels) <= 2:
            named_axes = labels[1:] if labels[:1] == [None] else labels
            return all(
                isinstance(axis, list) and all(isinstance(label, str) for label in axis)
                for axis in named_axes
            ) and _fits_labels(values, labels)
    return False


def _reorder(actual: LabelledList, expected: LabelledList) -> LabelledList:
    labels, values = list(actual.labels), list(actual)
    for axis, (actual_labels, expected_labels) in enumerate(
        zip(actual.labels, expected.labels, strict=False)
    ):
        positions = {label: index for index, label in enumerate(actual_labels)}
        is_permutation = len(positions) == len(actual_labels) and sorted(actual_labels) == sorted(
            expected_labels
        )
        if not is_permutation or (axis == 0 and expected.is_ordered):
            continue
        labels[axis] = expected_labels
        if axis == 0:
            values = [values[positions[label]] for label in expected_labels]
        else:
            values = [[row[positions[label]] for label in expected_labels] for row in values]
    return LabelledList(actual.type_name, labels, values, expected.is_ordered)


def get_labelled_entries(value: LabelledList) -> list[tuple[Label, Any]]:
    """Return each label with its value. A table gives its columns, each as a Series."""
    if len(value.labels) < 2:
        return list(zip(map(Label, value.labels[0]), value, strict=True))
    rows, columns = value.labels
    return [
        (Label(column), LabelledList("Series", [rows], (row[index] for row in value), True))
        for index, column in enumerate(columns)
    ]


def describe_label_mismatch(actual: Any, expected: Any) -> str:
    """Return a predicate, such as "lacks the column 'a'", for the first label that differs."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        actual, expected = [actual.get(key) for key in expected], list(expected.values())
    if not (isinstance(actual, list) and isinstance(expected, list)):
        return ""
    if isinstance(expected, LabelledList):
        if len(get_labels(actual) or []) != len(expected.labels):
            return f"holds no {expected.type_name} where one is expected"
        nouns = ("row label", "column") if len(expected.labels) == 2 else ("label",)
        axes = zip(nouns, get_labels(actual) or [], expected.labels, strict=False)
        for noun, actual_labels, expected_labels in reversed(list(axes)):
            if missing := sorted(set(expected_labels) - set(actual_labels)):
                return f"lacks the {noun} {missing[0]}"
            if extra := sorted(set(actual_labels) - set(expected_labels)):
                return f"has the unexpected {noun} {extra[0]}"
            if sorted(actual_labels) != sorted(expected_labels):
                return f"has a {noun} too often or too seldom"
            if actual_labels != expected_labels:
                return f"has the right {noun}s in another order, and their order counts here"
    return next(filter(None, map(describe_label_mismatch, actual, expected)), "")
