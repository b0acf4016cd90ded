"""Detect patterns that hold for the values of all cases, such as a constant factor.

A detector reports only what the call results show. Most require their pattern on every case,
because a wrong diagnosis is worse than none.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations
from typing import Any

from gdutils.checking.comparison import (
    copy_tolerances,
    describe_type,
    get_shape,
    get_tolerance,
    is_number,
    iter_numbers,
    map_pairs,
)
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.labels import describe_label_mismatch, find_labelled, get_labels
from gdutils.checking.models import TestSuite
from gdutils.diagnostics.findings import Failure, Finding, capitalize_sentence, join_phrases
from gdutils.diagnostics.relations.numbers import format_ratio

# These codes say where or how a result is wrong, not why. The sweep counts them separately.
POSITION_ONLY_CODES = {
    DiagnosisCode.ONE_PART_WRONG,
    DiagnosisCode.WRONG_FROM_INDEX,
    DiagnosisCode.SPECIAL_CASE,
    DiagnosisCode.NO_DIAGNOSIS,
}
_SIZE_FACTORS: dict[str, Callable[[int], float]] = {
    "n": lambda n: n,
    "n²": lambda n: n * n,
    "√n": math.sqrt,
    "n / (n - 1)": lambda n: n / (n - 1) if n > 1 else math.nan,
    "(n + 1) / n": lambda n: (n + 1) / n,
}


@dataclass(frozen=True)
class ResultPart:
    """Hold one returned part's actual and expected values, with one entry for each case."""

    name: str
    actual: list[Any]
    expected: list[Any]
    wrong_indices: list[int]  # The failing cases in which this part is wrong, simplest first.

    @cached_property
    def number_pairs(self) -> list[list[tuple[float, float]]]:
        """The actual and the expected numbers of each case, in pairs."""
        return list(map(_pair_numbers, self.actual, self.expected))

    def make_finding(
        self, code: str, predicate: str, case_indices: Sequence[int] = (), suggestion: str = ""
    ) -> Finding:
        """Return a finding about this part, which by default holds wherever it is wrong."""
        observation = capitalize_sentence(f"{self.name} {predicate}.")
        return Finding(code, observation, case_indices or self.wrong_indices, suggestion)


def diagnose_values(failure: Failure) -> Finding | None:
    """Diagnose a wrong answer that raises no exception from its values on all cases."""
    suite, results = failure.suite, failure.call_results
    values = [result.value for result in results] + [case.expected for case in suite.cases]
    if any(result.error for result in results):
        return None
    if not all(has_expected_parts(suite, value) for value in values):
        return None
    parts = list(_split_results(failure))
    wrong_parts = [part for part in parts if part.wrong_indices]
    if finding := _detect_swapped_parts(suite, wrong_parts):
        return finding
    for part in wrong_parts:
        for detector in _PART_DETECTORS:
            if finding := detector(suite, part):
                return finding
    if description := get_common_description(suite, failure.failing_indices):
        observation = f"In the calls checked, your result is right except for {description}."
        return Finding(DiagnosisCode.SPECIAL_CASE, observation, failure.failing_indices)
    if len(wrong_parts) == 1 and (finding := _detect_first_wrong_index(suite, wrong_parts[0])):
        return finding
    return _detect_correct_parts(suite, parts, wrong_parts)


def has_expected_parts(suite: TestSuite, value: Any) -> bool:
    """Return whether `value` has as many parts as the exercise names, if it names any."""
    return not suite.parts or (isinstance(value, list) and len(value) == len(suite.parts))


def get_common_description(suite: TestSuite, case_indices: Sequence[int]) -> str:
    """Return the description that the cases share, or "" if there is none or no other case."""
    descriptions = {suite.cases[i].description for i in case_indices}
    is_common = len(descriptions) == 1 and len(case_indices) < len(suite.cases)
    return descriptions.pop() if is_common else ""


def _split_results(failure: Failure) -> Iterator[ResultPart]:
    suite, mismatch_indices = failure.suite, failure.mismatch_indices
    actual = [result.value for result in failure.call_results]
    expected = [case.expected for case in suite.cases]
    if not suite.parts:
        yield ResultPart("your result", actual, expected, mismatch_indices)
    for part_index, name in enumerate(suite.parts):
        actual_parts = [value[part_index] for value in actual]
        expected_parts = [value[part_index] for value in expected]
        wrong_indices = [
            i for i in mismatch_indices if not suite.matches(actual_parts[i], expected_parts[i])
        ]
        yield ResultPart(f"`{name}`", actual_parts, expected_parts, wrong_indices)


def _detect_swapped_parts(suite: TestSuite, wrong_parts: list[ResultPart]) -> Finding | None:
    for a, b in combinations(wrong_parts, 2):
        if suite.matches([a.actual, b.actual], [b.expected, a.expected]):
            observation = f"You return {a.name} and {b.name} in the other order."
            return Finding(DiagnosisCode.PARTS_SWAPPED, observation, a.wrong_indices)
    return None


def _detect_correct_parts(
    suite: TestSuite, parts: list[ResultPart], wrong_parts: list[ResultPart]
) -> Finding | None:
    correct_names = [part.name for part in parts if suite.matches(part.actual, part.expected)]
    if not correct_names or not wrong_parts:
        return None
    indices = [
        i
        for i in wrong_parts[0].wrong_indices
        if all(i in part.wrong_indices for part in wrong_parts)
    ]
    return Finding(
        DiagnosisCode.ONE_PART_WRONG,
        f"You have {join_phrases(correct_names)} right. "
        f"Look at how you get {join_phrases([part.name for part in wrong_parts])}.",
        indices or wrong_parts[0].wrong_indices,
        is_weak=True,
    )


def _detect_wrong_labels(suite: TestSuite, part: ResultPart) -> Finding | None:
    mismatches = {
        i: describe_label_mismatch(part.actual[i], part.expected[i]) for i in part.wrong_indices
    }
    mismatch = next(filter(None, mismatches.values()), "")
    indices = [i for i, text in mismatches.items() if text == mismatch]
    return part.make_finding(DiagnosisCode.WRONG_LABELS, mismatch, indices) if mismatch else None


def _detect_wrong_shape(suite: TestSuite, part: ResultPart) -> Finding | None:
    indices = [
        i
        for i in part.wrong_indices
        if describe_type(part.actual[i]) != describe_type(part.expected[i])
    ]
    predicate = "has another type or size than the expected one"
    return part.make_finding(DiagnosisCode.WRONG_SHAPE, predicate, indices) if indices else None


def _differ_only_in_numbers(actual: Any, expected: Any) -> bool:
    """Return whether both values have the same structure, keys and strings."""

    def erase_number(leaf: Any, _: Any) -> Any:
        return 0 if is_number(leaf) else leaf

    return map_pairs(erase_number, actual, actual) == map_pairs(erase_number, expected, expected)


def _pair_numbers(actual: Any, expected: Any) -> list[tuple[float, float]]:
    actual_numbers, expected_numbers = list(iter_numbers(actual)), list(iter_numbers(expected))
    if any(isinstance(number, bool) for number in expected_numbers):
        return []
    return (
        list(zip(actual_numbers, expected_numbers, strict=True))
        if len(actual_numbers) == len(expected_numbers)
        else []
    )


def _detect_non_finite(suite: TestSuite, part: ResultPart) -> Finding | None:
    for i in part.wrong_indices:
        for actual, expected in part.number_pairs[i]:
            if math.isfinite(expected) and not math.isfinite(actual):
                sources = (
                    "0 divided by 0, the mean of no values, the log or root of a negative number"
                    if math.isnan(actual)
                    else "a starting value that is never replaced, a division by zero, the log of 0"
                )
                return part.make_finding(
                    DiagnosisCode.NOT_FINITE,
                    f"holds {actual} here, where it should be finite",
                    [i],
                    f"That can come from {sources}, or an overflow.",
                )
    return None


def _find_common_value(values: Iterable[float]) -> float | None:
    count, first_value = 0, math.nan
    for value in values:
        first_value = first_value if count else value
        count += 1
        if not math.isclose(value, first_value, rel_tol=1e-6):
            return None
    # Require three values, because one or two can agree by chance.
    return first_value if count >= 3 else None


def _iter_ratios(pairs: Iterable[tuple[float, float]], atol: float) -> Iterator[float]:
    """Yield `actual / expected` for each pair, except where both are zero or non-finite."""
    for a, b in pairs:
        tolerance = get_tolerance(b if math.isfinite(b) else 0, 0, atol)
        if max(abs(a), abs(b)) > 10 * tolerance and (math.isfinite(a) or math.isfinite(b)):
            yield a / b if b else math.nan


def find_constant_ratio(actual: Any, expected: Any, atol: float) -> float | None:
    """Return the ratio of `actual` to `expected` if it is constant and not 0 or 1, else None."""
    return _find_constant_ratio(_pair_numbers(actual, expected), atol)


def _find_constant_ratio(pairs: Iterable[tuple[float, float]], atol: float) -> float | None:
    ratio = _find_common_value(_iter_ratios(pairs, atol))
    # A small error on top of a large offset gives near-equal ratios close to 1, so exclude them.
    return ratio if ratio and math.isfinite(ratio) and abs(ratio - 1) > 2e-6 else None


def _iter_argument_sizes(suite: TestSuite) -> Iterator[tuple[str, list[int]]]:
    """Yield the description of each argument dimension, and its size in every case."""
    for name in suite.cases[0].args:
        values = [case.args.get(name) for case in suite.cases]
        shapes = [
            get_shape(value.get("$array") if isinstance(value, dict) else value) or ()
            for value in values
        ]
        if all(dimensions and dimensions[0] for dimensions in shapes):
            yield f"the length of `{name}`", [dimensions[0] for dimensions in shapes]
        if all(len(dimensions) == 2 and dimensions[1] for dimensions in shapes):
            yield f"the number of columns of `{name}`", [dimensions[1] for dimensions in shapes]


def _detect_constant_factor(suite: TestSuite, part: ResultPart) -> Finding | None:
    ratio = _find_constant_ratio(chain(*part.number_pairs), suite.atol)
    if not ratio:
        return None
    if math.isclose(ratio, -1, rel_tol=1e-6):
        predicate = "has the right size but the opposite sign"
        return part.make_finding(DiagnosisCode.WRONG_SIGN, predicate)
    predicate = f"is always exactly {format_ratio(ratio)} the expected one"
    suggestion = "Look for a constant factor that is missing, extra or misplaced."
    # With a single expected number, a constant offset would fit as well.
    has_several_numbers = len(set(iter_numbers(part.expected)) - {0}) > 1
    return part.make_finding(
        DiagnosisCode.CONSTANT_FACTOR,
        predicate,
        suggestion=suggestion if has_several_numbers else "",
    )


def _detect_size_factor(suite: TestSuite, part: ResultPart) -> Finding | None:
    has_ratios = [any(True for _ in _iter_ratios(pairs, suite.atol)) for pairs in part.number_pairs]
    for size_description, sizes in _iter_argument_sizes(suite):
        for formula, factor in _SIZE_FACTORS.items():
            for power, verb in ((1, "multiplied"), (-1, "divided")):
                usable = [
                    i for i, n in enumerate(sizes) if has_ratios[i] and math.isfinite(factor(n))
                ]
                residual = _find_common_value(
                    ratio / factor(sizes[i]) ** power
                    for i in usable
                    for ratio in _iter_ratios(part.number_pairs[i], suite.atol)
                )
                indices = [i for i in part.wrong_indices if i in usable]
                has_several_sizes = len({sizes[i] for i in usable}) > 1
                if residual and math.isfinite(residual) and has_several_sizes and indices:
                    is_exact = math.isclose(residual, 1, rel_tol=1e-6)
                    prefix = "" if is_exact else f"{format_ratio(residual)} "
                    return part.make_finding(
                        DiagnosisCode.SIZE_DEPENDENT_FACTOR,
                        f"is {prefix}the expected one {verb} by {formula}, where n is "
                        f"{size_description}",
                        indices,
                        "Look at where you sum, and what you divide by.",
                    )
    return None


def _detect_constant_offset(suite: TestSuite, part: ResultPart) -> Finding | None:
    offset = _find_common_value(a - b for a, b in chain(*part.number_pairs))
    if not offset or not math.isfinite(offset):
        return None
    direction = "large" if offset > 0 else "small"
    predicate = f"is always too {direction} by {abs(offset):.6g}"
    return part.make_finding(DiagnosisCode.CONSTANT_OFFSET, predicate)


def _detect_permutation(suite: TestSuite, part: ResultPart) -> Finding | None:
    for actual, expected in zip(part.actual, part.expected, strict=True):
        if not suite.matches(sorted(iter_numbers(actual)), sorted(iter_numbers(expected))):
            return None
    indices = [
        i
        for i in part.wrong_indices
        if not suite.matches([*iter_numbers(part.actual[i])], [*iter_numbers(part.expected[i])])
    ]
    if not indices:
        return None
    if any(find_labelled(part.expected)):
        predicate = "holds the right numbers under the wrong labels"
        return part.make_finding(DiagnosisCode.WRONG_LABELS, predicate, indices)
    predicate = "holds the right numbers in another order"
    return part.make_finding(DiagnosisCode.WRONG_ORDER, predicate, indices)


def _detect_row_order_dependence(suite: TestSuite, part: ResultPart) -> Finding | None:
    for i, case in enumerate(suite.cases):
        if case.original_index is None:
            continue
        original = copy_tolerances(
            part.actual[case.original_index], part.expected[case.original_index]
        )
        indices = [j for j in part.wrong_indices if j in (i, case.original_index)]
        if indices and not suite.matches(part.actual[i], original):
            return part.make_finding(
                DiagnosisCode.DEPENDS_ON_ROW_ORDER,
                "changes when the same samples come in another order",
                indices,
                "Every sample should count, and count equally: look at your loop and its indices.",
            )
    return None


def _detect_first_wrong_index(suite: TestSuite, part: ResultPart) -> Finding | None:
    first_wrong_indices = {}
    for case_index in part.wrong_indices:
        actual, expected = part.actual[case_index], part.expected[case_index]
        if isinstance(expected, list) and not get_labels(expected):
            pairs = enumerate(zip(actual, expected, strict=True))
            wrong_indices = (i for i, (a, b) in pairs if not suite.matches(a, b))
            first_wrong_indices[case_index] = next(wrong_indices, 0)
    distinct_indices = set(first_wrong_indices.values())
    if len(distinct_indices) != 1 or 0 in distinct_indices:
        return None
    predicate = f"starts right, and first goes wrong at index {distinct_indices.pop()}"
    finding = part.make_finding(DiagnosisCode.WRONG_FROM_INDEX, predicate, [*first_wrong_indices])
    return replace(finding, is_weak=True)


def _detect_numeric_pattern(suite: TestSuite, part: ResultPart) -> Finding | None:
    """Apply the detectors that see only the numbers in a result."""
    detectors = (
        _detect_constant_factor,
        _detect_size_factor,
        _detect_constant_offset,
        _detect_permutation,
    )
    finding = next(filter(None, (detector(suite, part) for detector in detectors)), None)
    if not finding:
        return None
    is_dict_order = finding.code == DiagnosisCode.WRONG_ORDER and any(
        isinstance(value, dict) for value in part.expected
    )
    if is_dict_order or not _differ_only_in_numbers(part.actual, part.expected):
        # The statement would ignore wrong keys or strings. Partial credit may rest on the code.
        return Finding(finding.code, "", finding.case_indices)
    return finding


_PART_DETECTORS = (
    _detect_wrong_labels,
    _detect_wrong_shape,
    _detect_non_finite,
    _detect_numeric_pattern,
    _detect_row_order_dependence,
)
