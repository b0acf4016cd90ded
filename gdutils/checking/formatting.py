"""Format a failing call with its actual and expected results, for the student."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from os.path import commonprefix
from typing import Any

from gdutils.checking.arguments import describe_library_argument, import_function
from gdutils.checking.comparison import describe_type, is_number
from gdutils.checking.labels import Label, get_labelled_entries, get_labels
from gdutils.checking.models import CallResult, Case, TestSuite
from gdutils.checking.serialization import MAX_DEPTH, find_tuple_depths, get_dict_items
from gdutils.checking.values.model import (
    BIG_INTEGER,
    LITERAL,
    OPAQUE,
    SET,
    LabelledList,
    make_default_labels,
)

MAX_SHOWN_ITEMS = 8
MAX_SHOWN_CHARACTERS = 80
MAX_WIDTH = 400


def format_value(
    value: Any, digits: int = 10, tuple_depths: Collection[int] = (), depth: int = 0
) -> str:
    """Format `value` like a Python literal. Lists at `tuple_depths` are formatted as tuples."""
    if isinstance(value, float):
        return f"{value + 0.0:.{digits}g}"
    if isinstance(value, str) and len(value) > MAX_SHOWN_CHARACTERS:
        return f"{value[:MAX_SHOWN_CHARACTERS]!r}... {len(value)} characters in all"
    if isinstance(value, LabelledList) and value.labels:
        return _format_labelled(value, digits)
    if isinstance(value, list):
        items = (format_value(item, digits, tuple_depths, depth + 1) for item in value)
        return _format_collection("()" if depth in tuple_depths else "[]", items, len(value))
    if not isinstance(value, dict):
        return repr(value)
    if OPAQUE in value:
        return f"<{value[OPAQUE]}>"
    if LITERAL in value:
        return format_value(Label(value[LITERAL][1]))
    if BIG_INTEGER in value:
        approximation, last_digits, _ = value[BIG_INTEGER]
        return f"<a whole number near {approximation} that ends in {last_digits}>"
    if SET in value:
        return (
            _format_collection("{}", map(_format_key, value[SET]), len(value[SET]))
            if value[SET]
            else "set()"
        )
    pairs = get_dict_items(value) or []
    items = (
        f"{_format_key(key)}: {format_value(item, digits, tuple_depths, depth + 1)}"
        for key, item in pairs
    )
    return _format_collection("{}", items, len(pairs))


def _format_labelled(value: LabelledList, digits: int) -> str:
    pairs, index_text = get_labelled_entries(value), ""
    if len(value.labels) == 2:
        pairs = [(column, list(series)) for column, series in pairs]
        if value.labels[0] != make_default_labels(len(value)):
            index_text = f", index={_format_collection('[]', value.labels[0], len(value))}"
    items = (f"{label}: {format_value(item, digits)}" for label, item in pairs)
    return f"{value.type_name}({_format_collection('{}', items, len(pairs))}{index_text})"


def _format_key(value: Any) -> str:
    """Format a dict key or a set member. A list there must have been a tuple."""
    return format_value(value, tuple_depths=range(MAX_DEPTH))


def _format_collection(brackets: str, items: Iterable[str], item_count: int) -> str:
    shown_items = list(islice(items, MAX_SHOWN_ITEMS))
    if item_count > MAX_SHOWN_ITEMS:
        shown_items.append(f"... {item_count} in all")
    comma = "," if brackets == "()" and item_count == 1 else ""
    return f"{brackets[0]}{', '.join(shown_items)}{comma}{brackets[1]}"


def _format_argument(value: Any) -> str:
    if description := describe_library_argument(value, _format_argument):
        return description
    match value:
        case list():
            return _format_collection("[]", map(_format_argument, value), len(value))
        case {"$array": data}:
            return format_value(data) if isinstance(data, list) else f"np.array({data})"
        case {"$tuple": items}:
            return _format_collection("()", map(_format_argument, items), len(items))
        case {"$set": items}:
            return (
                _format_collection("{}", map(_format_argument, items), len(items))
                if items
                else "set()"
            )
        case {"$frozenset": items}:
            return f"frozenset({_format_argument({'$set': items}) if items else ''})"
        case {"$given": factory_name}:
            return f"{factory_name.rpartition('.')[2]}({_format_keywords(value['settings'])})"
        case dict():
            pairs = value.get("$dict", value.items())
            formatted_items = (
                f"{_format_argument(key)}: {_format_argument(item)}" for key, item in pairs
            )
            return _format_collection("{}", formatted_items, len(pairs))
    return format_value(value)


def _format_keywords(args: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_format_argument(value)}" for name, value in args.items())


def format_call(suite: TestSuite, case: Case) -> str:
    """Return the call of `case` as a student would write it."""
    if suite.call_template:
        arguments = {name: _format_argument(value) for name, value in case.args.items()}
        return suite.call_template.format(**arguments)
    return f"{suite.name}({_format_keywords(case.args)})"


def format_example(
    suite: TestSuite, case: Case, call_result: CallResult, show_expected: bool
) -> str:
    """Format the call of `case` with its result, exception and captured output.

    `show_expected` is false if several results are correct.
    """
    rows = []
    if call_result.error:
        rows.append(("raised", f"{call_result.error}: {call_result.message}".rstrip(": ")))
        if call_result.line:
            rows.append(("in", call_result.line))
        for line in call_result.traceback[-1:]:
            if line.variables and line.text.strip() == call_result.line:
                rows.append(("with", line.variables))
    elif show_expected:
        rows += _format_difference(suite, call_result.value, case.expected)
    else:
        tuple_depths = _infer_tuple_depths(suite, call_result.value)
        rows.append(("got", format_value(call_result.value, 4, tuple_depths)))
    rows += [("printed", line) for line in call_result.output.splitlines()[:5]]
    width = max(8, *(len(label) for label, _ in rows)) + 2
    lines = [format_call(suite, case)]
    lines += [f"{label:<{width}}{text[:MAX_WIDTH]}" for label, text in rows]
    return "\n".join(f"  {line}" for line in [*lines, *_describe_mocks(case)])


def _format_difference(suite: TestSuite, actual: Any, expected: Any) -> list[tuple[str, str]]:
    """Return (label, text) rows for both results or, if they are long, their first difference."""
    tuple_depths, subscript, depth = _get_tuple_depths(suite), "", 0
    actual_tuple_depths = _infer_tuple_depths(suite, actual)
    while _is_long(expected, 40 if suite.parts and not depth else 100):
        if not (differences := list(_iter_differences(suite, actual, expected))):
            break
        if suite.parts and not depth:
            differences.sort(key=lambda part: _rank_first_difference(suite, *part[1:]))
        key, actual, expected = differences[0]
        is_part = suite.parts and not depth and isinstance(key, int)
        subscript = f" {suite.parts[key]}" if is_part else f"{subscript or ' '}[{_format_key(key)}]"
        depth += 1
    match actual, expected:
        case str(), str() if max(len(actual), len(expected)) > MAX_SHOWN_CHARACTERS:
            start = max(0, len(commonprefix([actual, expected])) - MAX_SHOWN_CHARACTERS // 4)
            end = start + MAX_SHOWN_CHARACTERS
            subscript = f"{subscript or ' '}[{start}:{end}]"
            actual, expected = actual[start:end], expected[start:end]
        case dict(), dict() if _is_long(expected, 100) and describe_type(actual) == describe_type(
            expected
        ):
            actual_keys, expected_keys = _list_keys(actual), _list_keys(expected)
            mismatches = {
                f"missing{subscript}": _subtract_items(expected_keys, actual_keys),
                f"extra{subscript}": _subtract_items(actual_keys, expected_keys),
            }
            if any(mismatches.values()):
                return [
                    (label, format_value({SET: keys})) for label, keys in mismatches.items() if keys
                ]
    distinguishing_digits = (
        digits
        for digits in range(4, 17)
        if format_value(actual, digits) != format_value(expected, digits)
    )
    digits = next(distinguishing_digits, 4)
    return [
        (f"got{subscript}", format_value(actual, digits, actual_tuple_depths, depth)),
        (f"expected{subscript}", format_value(expected, digits, tuple_depths, depth)),
    ]


def _get_tuple_depths(suite: TestSuite) -> set[int]:
    return {*suite.tuple_depths, 0} if suite.parts else set(suite.tuple_depths)


def _infer_tuple_depths(suite: TestSuite, actual: Any) -> set[int]:
    """Return the depths at which the result `actual` has tuples.

    A result from another process does not record its tuples. So if `actual` has none, its lists
    count as tuples where the expected results have tuples of the same lengths.
    """
    if depths := find_tuple_depths([actual]):
        return set(depths)
    expected_values = [case.expected for case in suite.cases]
    return {
        depth
        for depth in _get_tuple_depths(suite)
        if suite.parts
        or _collect_lengths([actual], depth) <= _collect_lengths(expected_values, depth)
    }


def _collect_lengths(values: list[Any], depth: int) -> set[int]:
    """Return the lengths of the lists at `depth` in `values`."""
    for _ in range(depth):
        dict_values = [item for value in values for _, item in get_dict_items(value) or []]
        values = dict_values + [
            item for value in values if isinstance(value, list) for item in value
        ]
    return {len(value) for value in values if isinstance(value, list)}


def _is_long(value: Any, width: int) -> bool:
    items = value if isinstance(value, list) else _list_keys(value)
    return len(items) > MAX_SHOWN_ITEMS or len(format_value(value, 4)) > width


def _list_keys(value: Any) -> list[Any]:
    """Return the members of a serialized set, or the keys of a serialized dict."""
    if isinstance(value, dict) and SET in value:
        return value[SET]
    return [key for key, _ in get_dict_items(value) or []]


def _subtract_items(items: list[Any], excluded_items: list[Any]) -> list[Any]:
    excluded_reprs = set(map(repr, excluded_items))
    return [item for item in items if repr(item) not in excluded_reprs]


def _rank_first_difference(suite: TestSuite, actual: Any, expected: Any) -> tuple[float, int]:
    """Return a sort key for a part. An error propagates, so the earliest difference is shown."""
    for index, actual_items, expected_items in _iter_differences(suite, actual, expected):
        if isinstance(index, int):
            match_count = 0
            if isinstance(expected_items, list):
                match_count = len(expected_items) - len(
                    [*_iter_differences(suite, actual_items, expected_items)]
                )
            return index, -match_count
    return math.inf if is_number(expected) else 0, 0


def _iter_differences(
    suite: TestSuite, actual: Any, expected: Any
) -> Iterator[tuple[Any, Any, Any]]:
    """Yield (key, actual item, expected item) for each mismatch, if both have the same keys."""
    actual_items: list[tuple[Any, Any]]
    expected_items: list[tuple[Any, Any]]
    if get_labels(expected):
        if get_labels(actual) == expected.labels:
            pairs = zip(get_labelled_entries(actual), get_labelled_entries(expected), strict=True)
            yield from ((key, a, b) for (key, a), (_, b) in pairs if not suite.matches(a, b))
        return
    if isinstance(actual, list) and isinstance(expected, list):
        actual_items, expected_items = list(enumerate(actual)), list(enumerate(expected))
    else:
        actual_items, expected_items = get_dict_items(actual) or [], get_dict_items(expected) or []
    actual_by_key = {repr(key): item for key, item in actual_items}
    if actual_by_key.keys() == {repr(key) for key, _ in expected_items}:
        for key, item in expected_items:
            if not suite.matches(actual_by_key[repr(key)], item):
                yield key, actual_by_key[repr(key)], item


def _describe_mocks(case: Case) -> Iterator[str]:
    factory_names = [value.get("$given") for value in case.args.values() if isinstance(value, dict)]
    for factory_name in dict.fromkeys(filter(None, factory_names)):
        summary = (import_function(factory_name).__doc__ or "").partition("\n")[0]
        yield f"({factory_name.rpartition('.')[2]}: {summary.rstrip('.')})"
