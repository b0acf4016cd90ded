"""Derive default tolerances from an exercise's results, whatever their magnitude.

A relative tolerance suits most numbers. Two kinds get an absolute one instead:

- Zeros and the results of cancellation, which rounding changes by more than `rtol`. Their rounding
  error is measured by calling the reference on arguments that differ in their last bits.
- Numbers that are a large offset plus a small signal, all of which `rtol` would accept.

In a reduced precision such as float32, only the first kind is distinguished.
"""

import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import Any

from autograder.authoring.precision import Precision, find_reduced_precision
from autograder.authoring.timeout import limit_cpu_time
from gdutils.checking.comparison import attach_tolerances, is_number, iter_numbers, values_match
from gdutils.checking.invocation import invoke_suite
from gdutils.checking.labels import get_labels
from gdutils.checking.limit_errors import CpuTimeoutError
from gdutils.checking.models import Case, TestSuite
from gdutils.checking.serialization import SerializedTuple
from gdutils.diagnostics.evaluation import normalize_result

PERTURBATION = 16 * sys.float_info.epsilon  # The largest relative change of an argument.
PERTURBATION_COUNT = 3
# For a reduced precision. The first two are multiples of its epsilon.
REDUCED_PERTURBATION = 4
REDUCED_ROUNDING_ERROR = 8  # Of any number, relative to the largest number of its part.
REDUCED_ERROR_FACTOR = 10
TIMEOUT_SECONDS = 3  # For the perturbed calls of one case.
ERROR_FACTOR = 30  # A tolerance is at least this multiple of the measured rounding error.
MAX_ROUNDING_ERROR = 1e-11  # Relative to the operands. A larger change is a discontinuity.
MIN_PRECISION = 0.01  # A number with a larger relative error is treated as zero.
ZERO_TOLERANCE = 1e-9  # Relative to the neighbouring numbers.
MAX_SIGNAL = 1e-4  # Relative to the offset, for a part to count as offset plus signal.
MAX_RECORD_LENGTH = 4  # The items of a list up to this length may be different quantities.
SIGNAL_TOLERANCE = 1e-3  # Relative to the signal.

PartPath = tuple[Any, ...]  # The tuple indices, dict keys and column labels that lead to a number.


@dataclass(frozen=True)
class _Number:
    position: int  # The index among the numbers of `case.expected`.
    value: float
    deviation: float  # Its largest change under the perturbations.

    @property
    def is_significant(self) -> bool:
        return self.deviation < MIN_PRECISION * abs(self.value)


class _CaseSummary:
    """Hold the numbers and magnitudes that all parts of one case's result share."""

    def __init__(self, case: Case, deviations: list[float] | None) -> None:
        values = list(iter_numbers(case.expected))
        deviations = deviations or [0.0] * len(values)
        self.expected = case.expected
        self.results = list(map(_Number, range(len(values)), values, deviations))
        self.arguments = {name: list(iter_numbers(value)) for name, value in case.args.items()}
        self.argument_ranges = {
            name: [min(items), max(items)] for name, items in self.arguments.items() if items
        }
        arguments = list(iter_numbers(case.args))
        floats = [number for number in arguments if isinstance(number, float)]
        self.argument_size = _get_max_magnitude(floats or arguments)
        self.size = max(self.argument_size, _get_max_magnitude(values))
        self.has_only_ints = all(isinstance(number, int) for number in [*arguments, *values])


@dataclass(frozen=True)
class _Sample:
    """Hold the numbers of one part of the result, in one case."""

    case_index: int
    case: _CaseSummary
    results: list[_Number]

    @cached_property
    def values(self) -> list[float]:
        return [number.value for number in self.results]

    @cached_property
    def significant_sizes(self) -> list[float]:
        return [abs(number.value) for number in self.results if number.is_significant]


def add_default_tolerances(
    suite: TestSuite, reference: Any, derive_rtol: bool, derive_atol: bool
) -> TestSuite:
    """Return `suite` with a tolerance on each expected number that needs a specific one.

    `derive_rtol` and `derive_atol` say which of the two the spec leaves at its default.
    """
    if not (derive_rtol or derive_atol):
        return suite
    precision = find_reduced_precision(suite)
    deviations: dict[int, list[float]] = {}
    with suppress(CpuTimeoutError):  # A loop may terminate only on unperturbed arguments.
        for index, case in enumerate(suite.cases):
            with limit_cpu_time(TIMEOUT_SECONDS):
                deviations[index] = _measure_deviations(suite, case, reference, precision)
    summaries = [_CaseSummary(case, deviations.get(i)) for i, case in enumerate(suite.cases)]
    tolerances: list[dict[int, float]] = [{} for _ in summaries]
    parts = _group_by_part(summaries, bool(suite.parts))
    for part in parts if derive_atol else ():
        for sample in part:
            tolerances[sample.case_index].update(
                _list_reduced_tolerances(sample, precision, suite.rtol)
                if precision
                else _widen_tolerances(sample, part, suite.rtol)
            )
    if derive_rtol and not precision:
        # One item of a short list, or one column of an array, may have an offset of its own.
        columns = _group_by_part(summaries, bool(suite.parts), MAX_RECORD_LENGTH)
        for part in [*parts, *(column for column in columns if len(column) == len(summaries))]:
            for sample, signal in zip(part, _find_signals(part), strict=True):
                tolerances[sample.case_index].update(_narrow_tolerances(sample, signal, suite))
    cases = (
        replace(case, expected=attach_tolerances(case.expected, case_tolerances))
        for case, case_tolerances in zip(suite.cases, tolerances, strict=True)
    )
    return replace(suite, cases=tuple(cases))


def _group_by_part(
    cases: list[_CaseSummary], has_parts: bool, record_length: int = 0
) -> list[list[_Sample]]:
    """Return the finite numbers of each part, with one sample for each case that has the part."""
    parts = defaultdict(list)
    for index, case in enumerate(cases):
        results = defaultdict(list)
        paths = _list_part_paths(case.expected, (), has_parts, record_length)
        for path, number in zip(paths, case.results, strict=True):
            if math.isfinite(number.value) and not isinstance(number.value, bool):
                results[path].append(number)
        for path, part_results in results.items():
            parts[path].append(_Sample(index, case, part_results))
    return list(parts.values())


def _list_part_paths(
    value: Any, path: PartPath, has_parts: bool, record_length: int
) -> Iterator[PartPath]:
    """Yield the part path of each number in `value`, in iteration order.

    The items of a list share a part, unless they are at most `record_length` numbers.
    """
    if is_number(value):
        yield path
    elif isinstance(value, dict):
        for key in sorted(value):
            yield from _list_part_paths(value[key], (*path, key), False, record_length)
    elif isinstance(value, list):
        labels = get_labels(value) or []
        # A label that is text names a quantity, whereas a numeric one only indexes it.
        names = labels[0] if len(labels) == 1 else [""] * len(value)
        is_record = len(value) <= record_length and all(map(is_number, value))
        has_parts = has_parts or is_record or isinstance(value, SerializedTuple)
        for index, item in enumerate(value):
            name = names[index] if names[index].startswith("'") else None
            item_path = (*path, index if has_parts else name)
            yield from _list_part_paths(item, item_path, len(labels) == 2, record_length)


def _measure_deviations(
    suite: TestSuite, case: Case, reference: Any, precision: Precision | None
) -> list[float]:
    """Return the largest change of each expected number under perturbed arguments."""
    values = list(iter_numbers(case.expected))
    deviations = [0.0] * len(values)
    max_change = REDUCED_PERTURBATION * precision.epsilon if precision else PERTURBATION
    perturbed_args = [
        _perturb_numbers(case.args, seed, max_change=max_change)
        for seed in range(PERTURBATION_COUNT)
    ]
    zero_threshold = MAX_ROUNDING_ERROR * _get_max_magnitude([*values, *iter_numbers(case.args)])
    has_small_number = any(abs(value) < zero_threshold for value in values)
    if not precision and any(0 < abs(value) < zero_threshold for value in values):
        # An int can stand for a real number, as the degrees do in cos(radians(90)).
        perturbed_args += [
            case.args | {name: _perturb_numbers(case.args[name], 0, True)} for name in case.args
        ]

    def call_reference(args: dict[str, Any]) -> list[float]:
        (outcome,) = invoke_suite(suite, reference, cases=[args]).call_results
        return list(iter_numbers(normalize_result(suite, case, outcome).value))

    for args in (args for args in perturbed_args if values and args != case.args):
        results = call_reference(args)
        if len(results) == len(values):
            changes = (abs(a - b) for a, b in zip(results, values, strict=True))
            deviations = list(map(max, deviations, changes))
        if not (has_small_number or precision) and values_match(
            results, values, MAX_ROUNDING_ERROR, 0
        ):
            return deviations  # Nothing cancels, as in most cases.
    is_repeatable = not any(deviations) or values_match(call_reference(case.args), values, 0, 0)
    return deviations if is_repeatable else [0.0] * len(values)


def _perturb_numbers(
    data: Any, seed: int, include_ints: bool = False, max_change: float = PERTURBATION
) -> Any:
    """Change the last bits of each float in encoded arguments. Equal numbers stay equal."""
    if isinstance(data, list):
        return [_perturb_numbers(item, seed, include_ints, max_change) for item in data]
    if isinstance(data, dict):
        if include_ints and "$array" in data and "int" in data["dtype"]:
            data = data | {"dtype": "float64"}
        return {
            key: _perturb_numbers(item, seed, include_ints, max_change)
            for key, item in data.items()
        }
    if not (isinstance(data, float) or (include_ints and type(data) is int)):
        return data
    generator = random.Random(f"{seed} {data}")
    return data * (1 + max_change * generator.choice([-1, 1]) * generator.uniform(0.25, 1))


def _widen_tolerances(
    sample: _Sample, part: list[_Sample], rtol: float
) -> Iterator[tuple[int, float]]:
    """Yield the position and tolerance of each number whose rounding error exceeds `rtol`."""
    inexact_numbers = [
        number
        for number in sample.results
        if not number.is_significant or ERROR_FACTOR * number.deviation > rtol * abs(number.value)
    ]
    if not inexact_numbers:
        return
    references = [other_sample for other_sample in part if other_sample.significant_sizes]
    size = sample.case.size
    if references:
        nearest_sample = min(
            references, key=lambda other_sample: _get_size_distance(sample, other_sample)
        )
        scale = median(sample.significant_sizes or nearest_sample.significant_sizes)
        operand_size = max(
            size, *(max(other_sample.significant_sizes) for other_sample in references)
        )
    else:  # The part is zero throughout, and may be a difference of products of the arguments.
        scale, operand_size = sample.case.argument_size or size or 1.0, max(size, size * size)
    for number in inexact_numbers:
        is_rounding = number.deviation <= MAX_ROUNDING_ERROR * operand_size
        tolerance = ERROR_FACTOR * number.deviation if is_rounding else 0.0
        if number.is_significant:
            tolerance = min(tolerance, MIN_PRECISION * abs(number.value) / 3)
        elif is_rounding or number.value == 0:
            tolerance = max(tolerance, ZERO_TOLERANCE * scale)
        if sample.case.has_only_ints:  # No rounding error reaches another whole number.
            tolerance = min(tolerance, MIN_PRECISION)
        if tolerance > 3 * rtol * abs(number.value):
            yield number.position, _round_to_power_of_ten(tolerance)


def _list_reduced_tolerances(
    sample: _Sample, precision: Precision, rtol: float
) -> Iterator[tuple[int, float]]:
    """Yield the position and tolerance of each number whose rounding error exceeds `rtol`.

    A perturbation of a few bits often leaves a number unchanged, so all the numbers of the part
    share the largest error that was measured.
    """
    floats = [number for number in sample.results if isinstance(number.value, float)]
    max_error = precision.rtol * max(sample.case.size, sample.case.argument_size**2)
    deviation = max(
        (number.deviation for number in floats if number.deviation <= max_error), default=0.0
    )
    scale = max(sample.significant_sizes, default=sample.case.size or 1.0)
    rounding_error = REDUCED_ROUNDING_ERROR * precision.epsilon * scale
    for number in floats:
        tolerance = max(
            rounding_error, deviation, REDUCED_ERROR_FACTOR * min(number.deviation, deviation)
        )
        if tolerance > rtol * abs(number.value):
            yield number.position, float(f"{tolerance:.0e}")


def _find_signals(part: list[_Sample]) -> list[float]:
    """Return for each sample the size of what varies beside a large offset, or else 0.

    The offset may be common to all cases, common to the numbers of one case, or an argument.
    """
    spread = _get_spread([value for sample in part for value in sample.values])
    candidates = [[spread] * len(part), [_get_spread(sample.values) for sample in part]]
    for name in part[0].case.arguments:
        candidates.append([_get_distance(sample, name) for sample in part])
    limits = [MAX_SIGNAL * _get_max_magnitude(sample.values) for sample in part]
    small_candidates = [
        signals
        for signals in candidates
        if all(signal <= limit for signal, limit in zip(signals, limits, strict=True))
    ]
    return [
        min(filter(None, (signals[index] for signals in small_candidates)), default=0.0)
        for index in range(len(part))
    ]


def _get_distance(sample: _Sample, argument_name: str) -> float:
    """Return how far the sample's numbers are from those of one argument."""
    argument = sample.case.arguments.get(argument_name)
    if not argument:
        return math.inf
    if len(argument) == len(sample.values):
        return max(abs(a - b) for a, b in zip(argument, sample.values, strict=True))
    return _get_spread(sample.case.argument_ranges[argument_name] + sample.values)


def _narrow_tolerances(
    sample: _Sample, signal: float, suite: TestSuite
) -> Iterator[tuple[int, float]]:
    """Yield the position and tolerance of each number in which `rtol` would hide `signal`."""
    for number in sample.results if signal else ():
        error = ERROR_FACTOR * max(number.deviation, math.ulp(number.value))
        tolerance = max(_round_to_power_of_ten(max(SIGNAL_TOLERANCE * signal, error)), suite.atol)
        is_narrower = tolerance < suite.rtol * abs(number.value)
        if isinstance(number.value, float) and signal > error and is_narrower:
            yield number.position, tolerance


def _get_size_distance(sample: _Sample, other_sample: _Sample) -> float:
    return abs(
        math.log(sample.case.argument_size or 1) - math.log(other_sample.case.argument_size or 1)
    )


def _get_max_magnitude(values: Iterable[float]) -> float:
    return float(max(filter(math.isfinite, map(abs, values)), default=0))


def _get_spread(values: list[float]) -> float:
    return max(values) - min(values)


def _round_to_power_of_ten(value: float) -> float:
    """Round `value`, which keeps case files short and the same on most machines."""
    return float(f"1e{round(math.log10(min(value, 1e308)))}")
