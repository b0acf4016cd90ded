"""Draw an exercise's cases from its spec, and record the reference's results as expected values.

The results also determine whether the order of labels or keys is part of the answer.
"""

import inspect
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import islice, pairwise
from typing import Any

import numpy as np

from autograder.authoring.lab import Lab
from autograder.authoring.precision import find_reduced_precision
from autograder.authoring.spec_loader import locate_spec_errors
from autograder.authoring.tolerances import add_default_tolerances
from autograder.authoring.type_detection import apply_exercise_type, detect_exercise_type
from autograder.spec import Call
from autograder.utils.errors import UserError
from gdutils.checking.arguments import decode_argument, encode_argument, get_qualified_name
from gdutils.checking.exercise_types import ExerciseType, get_exercise_type
from gdutils.checking.exercise_types.classes import STEPS
from gdutils.checking.invocation import invoke_suite
from gdutils.checking.labels import find_labelled, get_labelled_entries, restore_labels
from gdutils.checking.models import Case, Invocation, TestSuite
from gdutils.checking.serialization import (
    SerializedOrderedDict,
    describe_unserializable,
    find_tuple_depths,
    get_dict_items,
    serialize_value,
)
from gdutils.checking.values.model import SortedLabels
from gdutils.checking.values.rows import count_rows, rotate_rows
from gdutils.checking.values.tables import format_label

# Two public draws to one fresh draw, so that an answer that passes the former passes the latter.
PUBLIC_SEEDS = ("public", "public again")
MAX_CASES = 200
DEFAULT_RTOL = 1e-6
# One derived from the value would disclose its size.
FIXED_VALUE_ATOL = 1e-9
MIN_BOOLEAN_CASES = 20  # Per draw, so that random guesses are unlikely to pass.


def mark_ordered_tables(suite: TestSuite) -> None:
    """Set `is_ordered` on each expected table or Series whose rows the reference has arranged.

    Rows may come in any order if the reference's are in that of an argument, are sorted by label,
    or are the same in every case. That is, unless it has reordered a pandas argument's rows.
    """
    tables = [
        [table for table in find_labelled(case.expected) if table.labels] for case in suite.cases
    ]
    for case, case_tables in zip(suite.cases, tables, strict=True):
        if not case_tables:
            continue
        arguments = [
            restore_labels(serialize_value(value)) for value in decode_argument(case.args).values()
        ]
        axes = [axis for table in find_labelled(arguments) for axis in table.labels]
        sequences = [*axes, *map(_list_as_labels, arguments)]
        for table in case_tables:
            rows = table.labels[0]
            is_reordered = any(
                set(rows) <= set(axis) and not _follows_order(rows, axis) for axis in axes
            )
            is_incidental = (
                _is_ascending(rows)
                or any(_follows_order(rows, sequence) for sequence in sequences)
                or all(
                    any(other_table.labels[0] == rows for other_table in other_tables)
                    for other_tables in tables
                )
            )
            table.is_ordered |= is_reordered or not is_incidental


def _mark_sorted_tables(value: Any) -> None:
    """Set `is_ordered` on each table in a fixed `value` that is sorted by a column."""
    for table in find_labelled(value):
        if table.labels and not _is_ascending(table.labels[0]):
            is_frame = len(table.labels) == 2
            columns = [item for _, item in get_labelled_entries(table)] if is_frame else [table]
            table.is_ordered |= any(map(_is_sorted, columns))


def _is_sorted(column: list[Any]) -> bool:
    try:
        return (column == sorted(column)) != (column == sorted(column, reverse=True))
    except TypeError:
        return False


def _list_as_labels(argument: Any) -> list[str]:
    items = (
        argument
        if isinstance(argument, list)
        else [key for key, _ in get_dict_items(argument) or []]
    )
    return list(map(format_label, items))


def _follows_order(labels: list[str], sequence: list[str]) -> bool:
    label_set = set(labels)
    return [label for label in dict.fromkeys(sequence) if label in label_set] == labels


def _is_ascending(labels: list[str]) -> bool:
    if isinstance(labels, SortedLabels):
        return True
    try:
        return all(float(a) <= float(b) for a, b in pairwise(labels))
    except ValueError:
        return labels == sorted(labels)


def has_varying_key_order(suite: TestSuite) -> bool:
    """Return whether the reference returns an OrderedDict whose keys depend on the case."""
    orders = {repr(list(_find_key_orders(case.expected))) for case in suite.cases}
    return len(orders) > 1


def _find_key_orders(value: Any) -> Iterator[list[str]]:
    if isinstance(value, SerializedOrderedDict):
        yield value.key_order
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _find_key_orders(item)


def invoke_on_cases(suite: TestSuite, answer: Any) -> Invocation:
    """Call `answer` on every case of `suite`, and return the results."""
    return invoke_suite(suite, answer)


def load_answer(lab: Lab, suite: TestSuite, source: str | None = None) -> Any:
    """Return the answer to `suite` that the cell `source` gives, by default the reference."""
    return lab.evaluate_answer(suite.name, source, get_exercise_type(suite))


def generate_fresh_suite(lab: Lab, name: str, secret: str) -> TestSuite:
    """Return a suite for the exercise `name` whose cases cannot be predicted without `secret`."""
    suite = _build_suite(lab, name, _draw_calls(lab, name, secret))
    if _has_boolean_results(suite):
        suite = _build_suite(lab, name, _draw_calls(lab, name, secret, MIN_BOOLEAN_CASES))
    # A rare draw may give a result that cannot be compared, such as one that is too large.
    comparable_cases = [
        case for case in suite.cases if suite.rule or not describe_unserializable(case.expected)
    ]
    return apply_fresh_rule(lab, replace(suite, cases=tuple(comparable_cases) or suite.cases))


def apply_fresh_rule(lab: Lab, suite: TestSuite) -> TestSuite:
    """Return `suite` with the spec's `fresh_rule` as its rule, if the spec has one."""
    spec = lab.exercises[suite.name]
    if not spec.fresh_rule:
        return suite
    with locate_spec_errors(lab.spec_paths[suite.name], spec.location):
        return replace(suite, rule=get_qualified_name(spec.fresh_rule))


def generate_public_suite(lab: Lab, name: str) -> TestSuite:
    """Return the suite that students get for the exercise `name`, without known mistakes."""
    suite = _draw_public_suite(lab, name)
    return (
        _draw_public_suite(lab, name, MIN_BOOLEAN_CASES) if _has_boolean_results(suite) else suite
    )


def _has_boolean_results(suite: TestSuite) -> bool:
    is_fixed = len(suite.cases) == 1 and not suite.cases[0].args
    return not is_fixed and all(isinstance(case.expected, bool) for case in suite.cases)


def _draw_public_suite(lab: Lab, name: str, min_case_count: int = 1) -> TestSuite:
    """Draw the public cases. If the spec has `rows`, add the longest case with rotated rows."""
    row_arguments = lab.exercises[name].rows
    seeds = PUBLIC_SEEDS if lab.exercises[name].draw_twice else PUBLIC_SEEDS[:1]
    drawn_calls = [call for seed in seeds for call in _draw_calls(lab, name, seed, min_case_count)]
    calls = list({json.dumps(encode_argument(call.args)): call for call in drawn_calls}.values())
    if not row_arguments:
        return _build_suite(lab, name, calls)
    with locate_spec_errors(lab.spec_paths[name], lab.exercises[name].location):
        longest_index = max(
            range(len(calls)), key=lambda i: count_rows(calls[i].args[row_arguments[0]])
        )
        longest_call = calls[longest_index]
        rotated_args = {
            argument: rotate_rows(longest_call.args[argument]) for argument in row_arguments
        }
    suite = _build_suite(
        lab, name, [*calls, Call(longest_call.about, **longest_call.args | rotated_args)]
    )
    *cases, rotated_case = suite.cases
    return replace(suite, cases=(*cases, replace(rotated_case, original_index=longest_index)))


def _draw_calls(lab: Lab, name: str, seed: str, min_case_count: int = 1) -> list[Call]:
    spec, calls = lab.exercises[name], list[Call]()
    if spec.cases is None:
        calls.append(Call())
        calls[0].location = spec.location
        return calls
    rng = np.random.default_rng(list(sha256(f"{seed}/{name}".encode()).digest()))
    with locate_spec_errors(lab.spec_paths[name], spec.location):
        while len(calls) < min_case_count:
            calls += _validate_calls(spec.cases(rng))
    for call in calls:
        with locate_spec_errors(lab.spec_paths[name], call.location):
            encode_argument(call.args)
    return calls


def _validate_calls(cases_result: object) -> list[Call]:
    calls = list(islice(cases_result, MAX_CASES + 1)) if isinstance(cases_result, Iterable) else []
    if not 0 < len(calls) <= MAX_CASES or not all(isinstance(call, Call) for call in calls):
        raise TypeError(f"`cases` must yield Call(...), from 1 to {MAX_CASES} times")
    return calls


def _build_suite(lab: Lab, name: str, calls: list[Call]) -> TestSuite:
    """Return the suite for `calls`, with the reference's results as the expected values."""
    spec, cell_description = (
        lab.exercises[name],
        lab.describe_cell(lab.locations[name].answer_index),
    )
    with locate_spec_errors(lab.spec_paths[name], spec.location):
        suite = TestSuite(
            name=name,
            lab=lab.name,
            hints=tuple(spec.hints),
            cases=tuple(Case(encode_argument(call.args), None, call.about) for call in calls),
            mistakes=(),
            parts=tuple(spec.parts),
            dependencies=tuple(
                dependency for dependency in spec.needs if dependency in lab.locations
            ),
            call=get_qualified_name(spec.call) if spec.call else "",
            call_template=spec.shows,
            rule=get_qualified_name(spec.rule) if spec.rule else "",
            rtol=DEFAULT_RTOL if spec.rtol is None else spec.rtol,
            atol=FIXED_VALUE_ATOL if spec.atol is None and not spec.cases else spec.atol or 0.0,
            metered=tuple(spec.metered),
            forbid_mutation=bool(spec.forbid_mutation),
        )
    try:
        state = lab.run_until_check(name)
    except Exception as error:
        raise UserError(
            f"{cell_description} gives no {name}: {type(error).__name__}: {error}"
        ) from error
    if not spec.call and not any(STEPS in call.args for call in calls) and spec.cases:
        _require_signature(state[0], calls)
    exercise_type = _get_detected_type(lab, name, state)
    suite = apply_exercise_type(suite, exercise_type)
    reference = exercise_type.load_answer(*state)
    # A mock function's factory may raise.
    with locate_spec_errors(lab.spec_paths[name], spec.location):
        exercise_type.format_call(suite, suite.cases[0])  # Report an invalid `shows` now.
        outcomes = invoke_on_cases(suite, reference).call_results
    cases = []
    for call, case, outcome in zip(calls, suite.cases, outcomes, strict=True):
        problem, value = "", restore_labels(outcome.value)
        if outcome.check_error:
            problem = f"cannot be checked ({outcome.check_error})"
        elif outcome.error:
            problem = f"raises {outcome.error} ({outcome.message})"
        elif spec.parts and not (isinstance(value, list) and len(value) == len(spec.parts)):
            problem = f"does not return the parts {', '.join(spec.parts)}"
        if problem:
            raise UserError(
                f"{cell_description} {problem} on {exercise_type.format_call(suite, case)}. "
                f"Fix it, or {call.location}."
            )
        cases.append(replace(case, expected=value))
    depths = find_tuple_depths([case.expected for case in cases])
    suite = replace(suite, cases=tuple(cases), tuple_depths=depths)
    if spec.rtol is None and (precision := find_reduced_precision(suite)):
        suite = replace(suite, rtol=precision.rtol)
    if spec.cases is None:
        _mark_sorted_tables(suite.cases[0].expected)
        return suite
    mark_ordered_tables(suite)
    derive_rtol = spec.rtol is None and not spec.rule
    return add_default_tolerances(suite, reference, derive_rtol, spec.atol is None)


def _get_detected_type(
    lab: Lab, name: str, state: tuple[Any, dict[str, Any], list[str]]
) -> ExerciseType:
    if name not in lab.exercise_types:
        calls = [call for seed in PUBLIC_SEEDS for call in _draw_calls(lab, name, seed)]
        lab.exercise_types[name] = detect_exercise_type(lab, name, state, calls)
    return lab.exercise_types[name]


def _require_signature(reference: Any, calls: list[Call]) -> None:
    """Raise UserError unless each call's arguments are in the order of `reference`'s parameters.

    Arguments are passed by position, so that students may rename the parameters.
    """
    if not inspect.isfunction(reference):
        return
    parameters = list(inspect.signature(reference).parameters)
    for call in calls:
        if list(call.args) != parameters[: len(call.args)]:
            raise UserError(
                f"Fix {call.location}: the Call gives ({', '.join(call.args)}), but the solution "
                f"takes ({', '.join(parameters)}), in that order."
            )
