"""Sort recorded calls by whether a public case may show them, and select some to quote."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.importing.drafting.forms import describe_form
from autograder.importing.drafting.recording import RecordedCall
from autograder.importing.drafting.targets import split_hidden_tests
from autograder.importing.drafting.values import (
    FunctionArgument,
    TensorArgument,
    count_items,
    is_table,
)
from gdutils.analysis.names import analyse_names
from gdutils.checking.serialization import serialize_value
from gdutils.notebook.cells import Cell

MAX_QUOTED_ITEMS = 300
_MAX_SMALL_ANSWER_ITEMS = 30  # Ranges and categories would give away much of such an answer.
_MAX_UNCUT_SIZE = 12
_CUT_SIZE = 6
_HASH_FUNCTION = re.compile(r"(?i)hash|md5|sha\d")


@dataclass(frozen=True)
class CallGroups:
    """Hold the calls of one target that returned, by what students may learn of them."""

    quotable: list[RecordedCall]  # May be a public case.
    visible: list[RecordedCall]  # Students see the inputs. This includes the quotable calls.
    private: list[RecordedCall]  # Made by a solution, or with its values.
    hidden: list[RecordedCall]  # Made by a hidden test.
    protected: list[RecordedCall]  # Must not be a public case, even by coincidence.


def list_argument_dicts(call: RecordedCall) -> list[dict[str, Any]]:
    """Return the arguments of `call`, and those of each of its steps."""
    return [call.args, *(args or {} for _, args in call.steps)]


def list_values(call: RecordedCall) -> list[Any]:
    """Return the arguments of `call` and of its steps, in order."""
    return [value for args in list_argument_dicts(call) for value in args.values()]


def describe_call_form(call: RecordedCall) -> Hashable:
    """Return a key that is equal for calls that one function can draw."""
    return (
        tuple(name for name, _ in call.steps),
        tuple(tuple(args) for args in list_argument_dicts(call)),
        tuple(map(describe_form, list_values(call))),
    )


def compute_input_key(values: Sequence[Any]) -> str:
    """Return a key for the data in `values`, whatever their container and number types."""

    def normalize(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(normalize, value))
        if isinstance(value, dict):
            return {key: normalize(item) for key, item in value.items()}
        return int(value) if isinstance(value, float) and value.is_integer() else value

    data = [
        value.array if isinstance(value, TensorArgument) else value
        for value in values
        if not (callable(value) or isinstance(value, FunctionArgument))
    ]
    return repr(normalize(serialize_value(data)))


def group_calls(
    cells: Sequence[Cell], public_calls: Sequence[RecordedCall], all_calls: Sequence[RecordedCall]
) -> CallGroups:
    """Group the calls of a run without the hidden tests, and of a run with them."""
    public_calls, all_calls = _normalize_calls(public_calls), _normalize_calls(all_calls)
    concealed_indices = {
        index
        for index in set().union(*(call.cell_indices for call in public_calls))
        if _has_concealed_results(cells, index)
    }
    public_counts = Counter(map(_locate_call, public_calls))
    hidden_calls = []
    for call in all_calls:
        public_counts[_locate_call(call)] -= 1
        if public_counts[_locate_call(call)] < 0:
            hidden_calls.append(call)
    visible_calls: list[RecordedCall] = []
    private_calls: list[RecordedCall] = []
    protected_calls = [call for call in hidden_calls if not call.is_nested]
    for call in public_calls:
        is_in_answer = any(cells[index].is_answer for index in call.cell_indices)
        is_private = call.is_nested or is_in_answer or call.answer_size <= _MAX_SMALL_ANSWER_ITEMS
        (private_calls if is_private else visible_calls).append(call)
        if not call.is_nested and (is_in_answer or call.cell_indices & concealed_indices):
            protected_calls.append(call)
    protected_keys = set(map(_compute_call_key, protected_calls))
    quotable_calls = [
        call
        for call in visible_calls
        if call.answer_size == np.inf and _compute_call_key(call) not in protected_keys
    ]
    return CallGroups(quotable_calls, visible_calls, private_calls, hidden_calls, protected_calls)


def rank_calls(calls: Sequence[RecordedCall]) -> list[RecordedCall]:
    """Return the small `calls`. Those that first cover a form or a path come first."""
    small_calls = [call for call in calls if count_items(list_values(call)) <= MAX_QUOTED_ITEMS]
    small_calls.sort(key=lambda call: count_items(list_values(call)))
    counts, ranks = Counter[Hashable](), []
    for call in small_calls:
        key = frozenset(call.line_numbers), describe_call_form(call)
        ranks.append(counts[key])
        counts[key] += 1
    return [small_calls[i] for i in sorted(range(len(ranks)), key=ranks.__getitem__)]


def cut_call(call: RecordedCall) -> RecordedCall:
    """Return `call` with only the first items along each long axis of its arguments."""
    steps = [(name, args and _cut_value(args)) for name, args in call.steps]
    return replace(call, args=_cut_value(call.args), steps=steps)


def _cut_value(value: Any) -> Any:
    if isinstance(value, TensorArgument):
        return replace(value, array=_cut_value(value.array))
    if isinstance(value, np.ndarray) and value.ndim:
        return value[tuple(map(_slice_axis, value.shape))]
    if is_table(value):
        return value.iloc[_slice_axis(len(value))]
    if isinstance(value, dict):
        return {key: _cut_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_cut_value, value[_slice_axis(len(value))]))
    return value


def _slice_axis(size: int) -> slice:
    return slice(size if size <= _MAX_UNCUT_SIZE else _CUT_SIZE)


def _compute_call_key(call: RecordedCall) -> str:
    values = list_values(call)
    if count_items(values) > MAX_QUOTED_ITEMS:
        values = _cut_value(values)
    return compute_input_key(values)


def _locate_call(call: RecordedCall) -> Hashable:
    return min(call.cell_indices), call.is_nested, len(call.steps), _compute_call_key(call)


def _normalize_calls(calls: Sequence[RecordedCall]) -> list[RecordedCall]:
    """Return the calls that returned, without their trailing arguments that have the default."""
    return [replace(call, args=_strip_defaults(call)) for call in calls if not call.has_raised]


def _strip_defaults(call: RecordedCall) -> dict[str, Any]:
    names = list(call.args)
    while names and names[-1] in call.default_names:
        names.pop()
    return {name: call.args[name] for name in names}


def _has_concealed_results(cells: Sequence[Cell], index: int) -> bool:
    """Return whether a test may compare a result from the cell at `index` with a secret.

    That is so if it hashes a value, or if its hidden part reads a variable of that cell.
    """
    visible_source = split_hidden_tests(cells[index].full_source)[0]
    bound_names = analyse_names(visible_source).binds - _list_imported_names(visible_source)
    if _HASH_FUNCTION.search(visible_source):
        return True
    for cell in cells[index:]:
        source, hidden_source = split_hidden_tests(cell.full_source if cell.is_test else "")
        secret_source = cell.full_source if _HASH_FUNCTION.search(source) else hidden_source
        if bound_names & set(re.findall(r"\w+", secret_source)):
            return True
    return False


def _list_imported_names(source: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^(?:from|import) .*", source))))
