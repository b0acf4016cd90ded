"""Name the class of inputs on which an answer fails, unless the match may be a coincidence."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sized
from dataclasses import dataclass
from math import comb
from typing import Any

from gdutils.checking.formatting import format_value
from gdutils.checking.models import TestSuite
from gdutils.diagnostics.call_detectors import list_similar_failures
from gdutils.diagnostics.case_arguments import extract_arguments
from gdutils.diagnostics.detectors import get_common_description
from gdutils.diagnostics.findings import Failure, join_phrases
from gdutils.diagnostics.input_properties import InputProperty, Plausibility, list_properties
from gdutils.diagnostics.relations.model import is_real_number

# The largest accepted probability that a random set of cases would fit some property as well.
_MAX_COINCIDENCE = {Plausibility.EDGE_CASE: 0.3, Plausibility.INCIDENTAL: 0.08}
# A single case is only described, with no claim about its class.
_MAX_SINGLE_CASE_COINCIDENCE = 0.65
_MIN_OTHER_CASES = 2
_MAX_FAMILIES = 2
_PARAMETER_FAMILY = "parameter"

_CaseSets = dict[InputProperty, frozenset[int]]


@dataclass(frozen=True)
class InputClass:
    """Hold a condition on the arguments that is true of every affected case."""

    condition: str  # Starts with "when", "where" or "for".
    is_exact: bool  # It is true of no other case.
    is_general: bool  # The cases suffice for a claim about other inputs.
    is_passing: bool = False  # The condition describes the unaffected cases instead.


def describe_failing_inputs(
    failure: Failure, case_index: int, has_observation: bool, has_location: bool
) -> str:
    """Return a sentence about the inputs that fail as the case `case_index` does, or "".

    The message has a sentence about that call if `has_observation`, and a line if `has_location`.
    """
    suite, empty_indices = failure.suite, failure.empty_indices
    failing_indices = set(failure.failing_indices)
    similar_indices = set(list_similar_failures(failure, case_index))
    error = failure.call_results[case_index].error
    # Many wrong answers are right on an empty input, and many fail there for a reason of its own.
    attempts = [set()] if case_index in empty_indices else [empty_indices - failing_indices]
    if case_index not in empty_indices and empty_indices & failing_indices:
        attempts.append(empty_indices)
    for ignored_indices in attempts:
        indices = sorted(similar_indices - ignored_indices)
        is_only_fault = failing_indices <= similar_indices | ignored_indices
        is_wrong_value = failure.call_results[case_index].value is not None
        if not is_only_fault and (is_wrong_value or not has_observation):
            continue
        # "That happens only" would be read as a claim about the exception's type, at any line.
        other_indices = failing_indices - similar_indices - ignored_indices
        if error and any(failure.call_results[i].error == error for i in other_indices):
            continue
        description = get_common_description(suite, indices)
        input_class = (
            InputClass(f"for {description}", is_exact=True, is_general=True)
            if description
            else find_input_class(suite, indices, ignored_indices)
        )
        if input_class and input_class.is_general:
            sentence = _describe_class(input_class, is_only_fault)
            if ignored_indices & failing_indices:
                return f"In the calls checked, apart from empty inputs, {sentence}."
            if not description and not input_class.is_passing:
                sentence += f" ({len(indices)} of {len(suite.cases)} calls)"
            return f"In the calls checked, {sentence}."
        if input_class and is_only_fault and not has_location:
            calls = "calls checked with non-empty inputs" if ignored_indices else "calls checked"
            return (
                f"Of the {len(suite.cases) - len(ignored_indices)} {calls}, only this one fails, "
                f"and it is the only one {input_class.condition}."
            )
    return ""


def _describe_class(input_class: InputClass, is_only_fault: bool) -> str:
    if input_class.is_passing:
        subject = "your result is right only" if is_only_fault else "that happens except"
        return f"{subject} {input_class.condition}"
    if not is_only_fault:
        return f"that happens only {input_class.condition}"
    verb = "is right except" if input_class.is_exact else "is wrong only"
    return f"your result {verb} {input_class.condition}"


def find_input_class(
    suite: TestSuite, affected_indices: Collection[int], ignored_indices: Collection[int]
) -> InputClass | None:
    """Return what distinguishes the cases `affected_indices` from the suite's other cases.

    The cases `ignored_indices` count as no evidence for or against a class.
    """
    affected = frozenset(affected_indices)
    others = frozenset(range(len(suite.cases))) - affected - frozenset(ignored_indices)
    if len(others) < _MIN_OTHER_CASES:
        return None
    arguments = [extract_arguments(suite, case) for case in suite.cases]
    case_sets = _group_cases(arguments)
    for prop, indices in case_sets.items():
        if prop.plausibility == Plausibility.EMPTY and indices == affected:
            return InputClass(f"when {prop.statement}", is_exact=True, is_general=True)
    trivial_matches = [
        prop
        for prop, indices in case_sets.items()
        if prop.plausibility == Plausibility.NOT_TRIVIAL
        and indices & (affected | others) == affected
        and len(affected) > 1
    ]
    if trivial_matches and (description := get_common_description(suite, sorted(others))):
        return InputClass(f"for {description}", is_exact=True, is_general=True, is_passing=True)
    if len(trivial_matches) == 1:
        return InputClass(f"when {trivial_matches[0].statement}", is_exact=True, is_general=True)
    if trivial_matches or all(suite.cases[i].description for i in others):
        return None  # It fails every ordinary case.
    independent = _select_independent_cases(suite, arguments, affected, others)
    # A wrong boolean is right half of the time, so any property that goes with the result fits.
    is_boolean = all(isinstance(case.expected, bool) for case in suite.cases)
    for plausibility in [Plausibility.EDGE_CASE] if is_boolean else _MAX_COINCIDENCE:
        eligible = {
            prop: indices & (affected | others)
            for prop, indices in case_sets.items()
            if Plausibility.EDGE_CASE <= prop.plausibility <= plausibility
        }
        if input_class := _match_properties(eligible, affected, independent, plausibility):
            return input_class
    return None


def _group_cases(arguments: list[dict[str, Any]]) -> _CaseSets:
    """Return the indices of the cases that have each property."""
    groups: dict[InputProperty, set[int]] = defaultdict(set)
    for i, case_arguments in enumerate(arguments):
        for prop in list_properties(case_arguments):
            groups[prop].add(i)
    case_sets = {prop: frozenset(indices) for prop, indices in groups.items()}
    for name in arguments[0]:
        case_sets.update(_iter_parameter_classes(name, [values.get(name) for values in arguments]))
    return case_sets


def _iter_parameter_classes(
    name: str, values: list[Any]
) -> Iterator[tuple[InputProperty, frozenset[int]]]:
    """Yield the cases that share a value of the parameter `name`, or exceed its minimum."""
    are_numbers = all(map(is_real_number, values))
    if not are_numbers and not all(isinstance(value, str) for value in values):
        return
    if are_numbers and (minimum := min(values)) in (0, 1):
        statement = f"`{name}` is greater than {minimum:g}"
        indices = frozenset(i for i, value in enumerate(values) if value > minimum)
        yield InputProperty(statement, _PARAMETER_FAMILY, Plausibility.NOT_TRIVIAL), indices
    if len(set(values)) <= len(values) / 3:  # The parameter selects one of a few options.
        for option in dict.fromkeys(values):
            indices = frozenset(i for i, value in enumerate(values) if value == option)
            yield InputProperty(f"`{name}` is {format_value(option)}", _PARAMETER_FAMILY), indices


def _select_independent_cases(
    suite: TestSuite,
    arguments: list[dict[str, Any]],
    affected: frozenset[int],
    others: frozenset[int],
) -> frozenset[int]:
    """Return the cases that count as evidence.

    A spec's cases are drawn more than once. If the sizes of the arguments decide which cases are
    affected, a second draw adds no evidence.
    """
    groups = defaultdict(set)
    for i in affected | others:
        sizes = [
            len(value) if isinstance(value, Sized) else None for value in arguments[i].values()
        ]
        groups[suite.cases[i].description, *sizes].add(i)
    if len(groups) > 2 and all(group <= affected or group <= others for group in groups.values()):
        return frozenset(map(min, groups.values()))
    return affected | others


def _compute_coincidence(
    case_sets: _CaseSets, affected: frozenset[int], independent: frozenset[int], fit: frozenset[int]
) -> float:
    """Bound the probability that some property fits a random set of cases as `fit` fits these."""
    affected_count, max_size = len(affected & independent), len(fit & independent)
    sizes = map(len, {indices & independent for indices in case_sets.values()})
    fitting_count = sum(comb(size, affected_count) for size in sizes if size <= max_size)
    return fitting_count / comb(len(independent), affected_count)


def _match_properties(
    eligible: _CaseSets,
    affected: frozenset[int],
    independent: frozenset[int],
    plausibility: Plausibility,
) -> InputClass | None:
    limit = _MAX_COINCIDENCE[plausibility]
    matches = [prop for prop, indices in eligible.items() if indices == affected]
    is_rare_edge_case = len(affected & independent) == 1 and plausibility == Plausibility.EDGE_CASE
    if not matches:
        limit /= 6  # The property is necessary for the failure, but not sufficient.
        matches = [prop for prop, indices in eligible.items() if affected < indices]
    elif is_rare_edge_case:
        limit = _MAX_SINGLE_CASE_COINCIDENCE
    elif len(affected & independent) > len(independent - affected):
        limit /= 3  # An answer that is wrong in general is often right by chance.
    matches = [
        prop
        for prop in matches
        if _compute_coincidence(eligible, affected, independent, eligible[prop]) <= limit
    ]
    is_single = len(affected) == 1
    # A parameter's value is the reason only if no relation between the arguments is.
    matches = [prop for prop in matches if prop.family != _PARAMETER_FAMILY] or matches
    props_by_family: dict[str, InputProperty] = {}
    for prop in matches:
        props_by_family.setdefault(prop.family, prop)
    props = list(props_by_family.values())
    if not 0 < len(props) <= _MAX_FAMILIES:
        return None
    is_exact = frozenset.intersection(*(eligible[prop] for prop in props)) == affected
    condition = join_phrases([prop.statement for prop in props])
    conjunction = "where" if is_single else "when"
    return InputClass(f"{conjunction} {condition}", is_exact, is_general=not is_single)
