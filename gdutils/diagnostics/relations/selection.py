"""Select the relation that describes the wrong results of an answer best."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from gdutils.checking.comparison import describe_type
from gdutils.checking.formatting import format_value
from gdutils.diagnostics.case_arguments import (
    extract_arguments,
    has_array_argument,
)
from gdutils.diagnostics.findings import Failure, Finding, capitalize_sentence, format_count
from gdutils.diagnostics.relations.dispatch import list_relations
from gdutils.diagnostics.relations.model import Relation, ValuePair

_MIN_PATTERN_SHARE = 0.7  # Of the wrong results, apart from those for an empty argument.
_MAX_RELATED_CALLS = 30
_MAX_RELATED_CHARACTERS = 20_000  # Of the results as text. Further calls are left out, for speed.
_MIN_UNIFORM_CALLS = 3


def find_relation(failure: Failure, allowed_indices: Sequence[int]) -> Finding | None:
    """Return how the wrong result of one of the cases `allowed_indices` relates to its own."""
    suite = failure.suite
    indices = [i for i in failure.mismatch_indices if failure.call_results[i].value is not None]
    allowed_indices = _limit_calls(failure, [i for i in allowed_indices if i in indices], 1)
    indices = [*dict.fromkeys([*_limit_calls(failure, indices, 2), *allowed_indices])]
    findings = []
    for part_index in range(len(suite.parts)) if suite.parts else [None]:
        pairs = {i: _make_pair(failure, i, part_index) for i in indices}
        wrong_pairs = {i: pair for i, pair in pairs.items() if pair}
        name = "your result" if part_index is None else f"`{suite.parts[part_index]}`"
        if finding := _select_relation(failure, wrong_pairs, allowed_indices, name):
            pair = wrong_pairs[finding.case_indices[0]]
            has_expected_type = describe_type(pair.actual) == describe_type(pair.expected)
            findings.append((has_expected_type, finding))
    # A part of the wrong type or size comes first, since its other parts may only follow from it.
    findings.sort(key=lambda item: (item[0], item[1].is_weak))
    return findings[0][1] if findings else None


def _limit_calls(failure: Failure, indices: list[int], min_count: int) -> list[int]:
    """Return the first of the cases `indices`, as many as can be related quickly."""
    character_count = 0
    for count, i in enumerate(indices[:_MAX_RELATED_CALLS]):
        character_count += len(
            repr((failure.call_results[i].value, failure.suite.cases[i].expected))
        )
        if character_count > _MAX_RELATED_CHARACTERS and count >= min_count:
            return indices[:count]
    return indices[:_MAX_RELATED_CALLS]


def _make_pair(failure: Failure, case_index: int, part_index: int | None) -> ValuePair | None:
    """Return the values of one case, or of one part of them, if they exist and differ."""
    suite, case = failure.suite, failure.suite.cases[case_index]
    previous = failure.call_results[case_index - 1].value if case_index else None
    values: list[Any] = [failure.call_results[case_index].value, case.expected, previous]
    if part_index is not None:
        has_parts = [isinstance(value, list) and len(value) == len(suite.parts) for value in values]
        if not all(has_parts[:2]):
            return None
        values = [value[part_index] if has_parts[i] else None for i, value in enumerate(values)]
    actual, expected, previous = values
    if suite.matches(actual, expected):
        return None
    # A spec's `call` function may transform the arguments before the answer receives them.
    arguments = {} if suite.call else extract_arguments(suite, case)
    return ValuePair(suite, actual, expected, arguments, previous, has_array_argument(case))


def _select_relation(
    failure: Failure, pairs: dict[int, ValuePair], allowed_indices: Sequence[int], name: str
) -> Finding | None:
    suite = failure.suite
    relations = {i: list_relations(pair) for i, pair in pairs.items()}
    texts = {i: repr((pair.actual, pair.expected)) for i, pair in pairs.items()}
    occurrences: dict[tuple[str, str], dict[int, Relation]] = defaultdict(dict)
    for i, case_relations in relations.items():
        for relation in case_relations:
            occurrences[relation.identity][i] = relation
    ordinary_indices = pairs.keys() - failure.empty_indices
    candidates = []
    for i in allowed_indices:
        for position, relation in enumerate(relations.get(i, [])):
            matches = occurrences[relation.identity]
            share = len(matches) / len(ordinary_indices | matches.keys())
            # Calls with the same two values are no independent evidence.
            evidence = {texts[j]: match.evidence for j, match in matches.items()}
            is_supported = (
                share >= _MIN_PATTERN_SHARE and sum(evidence.values()) >= relation.min_evidence
            )
            if is_supported or not relation.is_pattern:
                is_special = bool(suite.cases[i].description) or i not in ordinary_indices
                rank = (
                    relation.is_weak,
                    not relation.is_pattern,
                    0 if relation.is_weak else -share,
                    is_special,
                    position,
                )
                candidates.append((rank, i, relation))
    if not candidates:
        return None
    _, case_index, relation = min(candidates, key=lambda candidate: candidate[0])
    matches = occurrences[relation.identity]
    sentence = capitalize_sentence(f"{relation.subject.format(name)} {relation.predicate}")
    if relation.min_evidence > 1 and len(matches) > 1 and not relation.key and "," not in sentence:
        sentence += f", here and in {format_count(len(matches) - 1, 'other call')}"
    return Finding(
        "", f"{sentence}.", [case_index], is_weak=relation.is_weak, is_complete=relation.is_complete
    )


def _describe_calls(failure: Failure, is_included: Callable[[int], bool]) -> str:
    """Describe the calls that satisfy `is_included`. The others raise or have an empty input."""
    results = failure.call_results
    excluded = [result for i, result in enumerate(results) if result.error or not is_included(i)]
    if not excluded:
        return f"all {len(results)} calls checked"
    reasons = {"raise an error" if result.error else "have an empty input" for result in excluded}
    return f"every call checked, apart from some that {' or '.join(sorted(reasons))}"


def find_uniform_result(failure: Failure, allowed_indices: Sequence[int]) -> Finding | None:
    """Detect an answer whose result never changes, or is always the opposite boolean."""
    suite, results = failure.suite, failure.call_results
    indices = [
        i for i, result in enumerate(results) if not result.error and i not in failure.empty_indices
    ]
    wrong_indices = [i for i in failure.mismatch_indices if i in indices]
    values: list[Any] = [results[i].value for i in indices]
    if len(indices) < _MIN_UNIFORM_CALLS or len(wrong_indices) < 2:
        return None
    expected_values = [suite.cases[i].expected for i in indices]
    if all(value == expected_values[0] for value in expected_values):
        return None
    shown_indices = [i for i in wrong_indices if i in allowed_indices]
    if not shown_indices or any(value is None for value in values):
        return None
    finding = Finding("", "", shown_indices, is_complete=True)
    text = format_value(values[0], 4)
    if len(text) < 30 and not suite.call and len(set(map(repr, values))) == 1:
        scope = _describe_calls(failure, lambda i: repr(results[i].value) == repr(values[0]))
        observation = f"Your function returns the same result, {text}, in {scope}."
        return replace(finding, observation=observation)
    if all(isinstance(value, bool) for value in (*values, *expected_values)):
        if len(wrong_indices) == len(indices):
            scope = _describe_calls(
                failure, lambda i: results[i].value is (not suite.cases[i].expected)
            )
            observation = f"Your result is the opposite of the expected one in {scope}."
            return replace(finding, observation=observation)
        wrong_values = {repr(results[i].value) for i in failure.mismatch_indices}
        if len(wrong_values) == 1:
            value = results[wrong_indices[0]].value
            observation = f"Each wrong result is {value} where {not value} is expected."
            return replace(finding, observation=observation, is_weak=True, is_complete=False)
    return None
