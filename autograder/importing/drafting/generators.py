"""Write the statements that draw one case, from the recorded samples of each argument."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median_low
from typing import Any

import numpy as np

from autograder.importing.drafting.arrays import WORDS, ArraySamples, write_array
from autograder.importing.drafting.dimensions import (
    Dimension,
    Fidelity,
    Sizes,
    find_dimensions,
    is_coincidence_unlikely,
)
from autograder.importing.drafting.forms import (
    convert_to_array,
    describe_form,
    get_shape,
    list_fields,
    list_items,
)
from autograder.importing.drafting.ranges import round_float_range, widen_integer_range
from autograder.importing.drafting.values import (
    FunctionArgument,
    TensorArgument,
    UnsupportedValueError,
    format_literal,
    format_table,
    format_tensor,
    has_default_index,
    is_table,
    join_collection,
    join_items,
    list_columns,
)

MAX_COUNT = 12  # Of iterations and the like, if large integers are reduced.
_MAX_CHOICES = 6
_MAX_COLUMNS = 8
_MAX_LOOKUP_KEYS = 6
_MAX_POOLED_ITEMS = 200


@dataclass(frozen=True)
class Options:
    """Hold the settings of one attempt at a generator."""

    fidelity: Fidelity
    reduces_counts: bool  # Large integer arguments are taken for counts, and made small.
    can_quote: bool  # The samples are public, so their scalars may appear in the generator.
    can_quote_tables: bool  # The same, for the categories in tables.
    keywords: Collection[str]  # Strings that the solution mentions, such as the names of modes.


@dataclass(frozen=True)
class Generator:
    """Hold the statements that assign the arguments, and conditions for drawing them again."""

    statements: list[str]
    redraw_conditions: list[str]


def write_generator(samples_by_name: Mapping[str, Sequence[Any]], options: Options) -> Generator:
    """Return statements that assign each name a value like its samples, which have one form."""
    dimensions = find_dimensions(samples_by_name, options.fidelity)
    sample_lists = list(samples_by_name.values())
    labels = {label for samples in sample_lists for label in _list_labels(samples[0])}
    has_distinct_calls = any(
        len({repr(sample) for sample in samples[:20]}) > 1 for samples in sample_lists
    )
    writer = _ExpressionWriter(
        replace(options, keywords={*options.keywords, *labels}),
        dimensions,
        has_distinct_calls,
        len(samples_by_name) == 1,
    )
    sources = {
        dimension.source: _write_integer(dimension.low, dimension.high)
        for dimension in reversed(dimensions.values())
        if dimension.is_variable
    }
    member_sources: dict[str, str] = {}
    bounds: dict[str, tuple[float, float]] = {}
    for name, samples in samples_by_name.items():
        if name in sources:
            continue
        if source := _write_member(samples, samples_by_name):
            member_sources[name] = source
        else:
            writer.scalar_bounds = None
            sources[name] = writer.write_value(samples)
            if type(samples[0]) in (int, float) and writer.scalar_bounds:
                bounds[name] = writer.scalar_bounds
    statements = [f"{name} = {source}" for name, source in (sources | member_sources).items()]
    return Generator(statements, _list_order_violations(samples_by_name, bounds))


def _list_labels(value: Any) -> list[Any]:
    return list(value) if isinstance(value, dict) or (is_table(value) and value.ndim == 2) else []


def _list_order_violations(
    samples_by_name: Mapping[str, Sequence[Any]], bounds: Mapping[str, tuple[float, float]]
) -> list[str]:
    """Return a condition for each pair of adjacent scalars that may lose its recorded order."""
    conditions = []
    for names in pairwise(samples_by_name):
        for first, second in (names, names[::-1]) if set(names) <= bounds.keys() else ():
            pairs = zip(samples_by_name[first], samples_by_name[second], strict=True)
            if all(a < b for a, b in pairs) and bounds[first][1] >= bounds[second][0]:
                conditions.append(f"{first} >= {second}")
    return conditions


def _write_member(samples: Sequence[Any], samples_by_name: Mapping[str, Sequence[Any]]) -> str:
    """Return a choice from another argument, if that contains the scalar in every call."""
    is_text = isinstance(samples[0], str)
    if not (is_text or (type(samples[0]) is int and len(set(samples)) > 1)):
        return ""
    for name, collections in samples_by_name.items():
        item_lists = list(map(_list_members, collections))
        is_index_list = not is_text and all(
            set(items) <= set(range(len(items))) for items in item_lists
        )
        if not is_index_list and all(map(list.__contains__, item_lists, samples)):
            is_sequence = isinstance(collections[0], list | np.ndarray)
            return f"rng.choice({name if is_sequence else f'sorted({name})'})"
    return ""


def _list_members(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value) if list_fields(value) is None else []
    array = None if isinstance(value, TensorArgument) else convert_to_array(value)
    return array.tolist() if array is not None and array.ndim == 1 else []


def _write_integer(low: int, high: int) -> str:
    return str(low) if low == high else f"rng.integers({low}, {high + 1})"


def _write_choice(samples: Sequence[Any]) -> str:
    literals = list(dict.fromkeys(map(format_literal, samples)))[:_MAX_CHOICES]
    if len(literals) == 1:
        return literals[0]
    options = join_items("[", literals, "]")
    if type(samples[0]) in (str, bool, int):
        return f"rng.choice({options})"
    return f"{options}[rng.integers({len(literals)})]"


@dataclass
class _ExpressionWriter:
    """Write an expression for each argument of one form of call."""

    options: Options
    dimensions: Mapping[Sizes, Dimension]  # Empty for the items of a list, which share none.
    has_distinct_calls: bool  # Otherwise, a scalar that never varies need not be a constant.
    is_only_argument: bool
    scalar_bounds: tuple[float, float] | None = field(default=None)  # Of the last scalar written.

    def write_value(self, samples: Sequence[Any]) -> str:
        """Return an expression in `rng` for a value like `samples`."""
        sample = samples[0]
        if sample is None:
            return "None"
        if isinstance(sample, bool):
            return _write_choice(samples if self.options.can_quote else [False, True])
        if isinstance(sample, int | float):
            return self._write_number(samples)
        if isinstance(sample, str):
            return self._write_text(samples)
        if isinstance(sample, np.random.Generator):
            return "np.random.default_rng(rng.integers(1000))"
        if isinstance(sample, FunctionArgument):
            return self._quote_samples(samples)
        if is_table(sample):
            return self._write_table(samples)
        if convert_to_array(sample) is not None:
            return self._write_sequence(samples)
        if list_fields(sample) is not None:
            return self._write_fields(samples)
        return self._write_repetition(samples)

    def _quote_samples(self, samples: Sequence[Any]) -> str:
        if not self.options.can_quote:
            raise UnsupportedValueError("an argument that only hidden tests or solutions provide")
        return _write_choice(samples)

    def _write_number(self, samples: Sequence[Any]) -> str:
        options, numbers = self.options, [sample for sample in samples if math.isfinite(sample)]
        is_integer = all(type(number) is int for number in samples)
        dimension = self.dimensions.get(tuple(samples)) if is_integer else None
        if dimension and is_coincidence_unlikely(tuple(samples)):
            return dimension.source
        if is_integer and options.reduces_counts and max(numbers) > MAX_COUNT and min(numbers) >= 0:
            return _write_integer(3, MAX_COUNT)
        is_constant = len(set(numbers)) == 1 and (self.has_distinct_calls or numbers[0] == 0)
        keeps_samples = options.fidelity >= (
            Fidelity.RECORDED_SCALARS if is_integer else Fidelity.RECORDED_SHAPES
        )
        if not numbers or (
            options.can_quote and (keeps_samples or (is_constant and not self.is_only_argument))
        ):
            return _write_choice(samples)
        if not is_integer:
            bounds = round_float_range(min(numbers), max(numbers))
            self.scalar_bounds = bounds.low, bounds.high
            digits = "" if bounds.digits == 2 else f", digits={bounds.digits}"
            return f"between(rng, {bounds.format_bounds()}{digits})"
        if source := self._write_index(samples):
            return source
        if set(numbers) == {0, 1} and not self.is_only_argument:
            return _write_integer(0, 1)
        limit = 10 * max(median_low(map(abs, numbers)), 10)  # An extreme input sets no range.
        numbers = [number for number in numbers if abs(number) <= limit]
        low, high = widen_integer_range(min(numbers), max(numbers))
        if not options.can_quote and high in numbers:  # The largest draws would disclose it.
            high += 1 + abs(high) // 4 if high > 0 else 0
        self.scalar_bounds = low, high
        return _write_integer(low, high)

    def _write_index(self, samples: Sequence[int]) -> str:
        """Return an integer below the smallest dimension that exceeds all samples, or else ""."""
        for sizes, dimension in self.dimensions.items():
            if dimension.low > 1 and all(
                0 <= sample < size for sample, size in zip(samples, sizes, strict=True)
            ):
                return f"rng.integers({min(1, *samples)}, {dimension.source})"
        return ""

    def _write_text(self, samples: Sequence[str]) -> str:
        """Return new words or letters for free text, and recorded strings for anything else."""
        options = self.options
        if all(sample in options.keywords for sample in samples):
            return _write_choice(samples)
        texts = samples if options.can_quote else [" ".join(WORDS[:_MAX_CHOICES])]
        words = list(dict.fromkeys(word for text in texts for word in text.split()))
        is_free = options.fidelity is Fidelity.FREE and not set(samples) & {*options.keywords}
        if is_free and any(len(sample.split()) > 2 for sample in samples):
            pool = format_literal(words[: 2 * _MAX_CHOICES])
            return join_items('" ".join(rng.choice(', [pool, "rng.integers(3, 9)"], "))")
        if is_free and "".join(samples).isalpha():
            letters = format_literal("".join(sorted(set("".join(words)))))
            return f'"".join(rng.choice(list({letters}), rng.integers(2, 9)))'
        return _write_choice(samples if options.can_quote else words)

    def _list_axes(self, samples: Sequence[Any]) -> list[Dimension]:
        axes = []
        for sizes in zip(*map(get_shape, samples), strict=True):
            low, high = min(*sizes, 3), min(max(sizes), _MAX_CHOICES)
            low = high if len(set(sizes)) == 1 else low
            axes.append(
                self.dimensions.get(sizes) or Dimension(_write_integer(low, high), low, high)
            )
        return axes

    def _write_sequence(self, samples: Sequence[Any]) -> str:
        sample = samples[0]
        arrays = [array for array in map(convert_to_array, samples) if array is not None]
        if not (arrays[0].size and arrays[0].ndim):
            return self._quote_samples(samples)
        source = write_array(
            ArraySamples(arrays, self._list_axes(samples), self.dimensions, self.options.can_quote)
        )
        if isinstance(sample, TensorArgument):
            return format_tensor(source.replace("[::-1]", "[::-1].copy()"), sample.requires_grad)
        if isinstance(sample, np.ndarray):
            return source
        source = f"{source}.tolist()"
        return f"{type(sample).__name__}({source})" if isinstance(sample, tuple | set) else source

    def _write_table(self, samples: Sequence[Any]) -> str:
        options = self.options
        if options.fidelity is Fidelity.FREE and len(_list_labels(samples[0])) > _MAX_COLUMNS:
            labels = [
                label
                for position, label in enumerate(samples[0].columns)
                if position < 3 or label in options.keywords
            ]
            samples = [sample[labels] for sample in samples]
        axes = self._list_axes(samples)

        def write_column(columns: Sequence[Any]) -> str:
            is_numeric = isinstance(columns[0].dtype, np.dtype) and columns[0].dtype.kind in "biuf"
            arrays = [column.to_numpy(None if is_numeric else object) for column in columns]
            return write_array(ArraySamples(arrays, axes, {}, options.can_quote_tables))

        sources = list(map(write_column, zip(*map(list_columns, samples), strict=True)))
        has_labels = not all(map(has_default_index, samples))
        index_source = write_column([sample.index for sample in samples]) if has_labels else ""
        return format_table(samples[0], sources, index_source)

    def _write_fields(self, samples: Sequence[Any]) -> str:
        sample, field_lists = samples[0], [list_fields(sample) or [] for sample in samples]
        if isinstance(sample, dict) and len(sample) > 1 and all(map(_is_distribution, field_lists)):
            keys = format_literal(list(sample))
            return f"dict(zip({keys}, draw_probabilities(rng, {len(sample)}).tolist()))"
        writer = replace(self, is_only_argument=False)
        sources = list(map(writer.write_value, zip(*field_lists, strict=True)))
        if not isinstance(sample, dict):
            return join_collection(type(sample), sources)
        pairs = zip(sample, sources, strict=True)
        return join_items("{", [f"{format_literal(key)}: {source}" for key, source in pairs], "}")

    def _write_repetition(self, samples: Sequence[Any]) -> str:
        """Return a comprehension for a collection of like items, or a part of a lookup table."""
        sample, items = samples[0], list_items(samples)[:_MAX_POOLED_ITEMS]
        form = describe_form(items[0]) if items else None
        items = [item for item in items if describe_form(item) == form]
        if not items:
            return format_literal(sample)
        source = _ExpressionWriter(self.options, {}, len(items) > 1, False).write_value(items)
        if isinstance(sample, dict):
            keys = list(sample) if self.options.can_quote else list(WORDS)
            return f"{{key: {source} for key in {format_literal(keys[:_MAX_LOOKUP_KEYS])}}}"
        source = f"[{source} for _ in range({self._list_axes(samples)[0].source})]"
        return source if isinstance(sample, list) else f"{type(sample).__name__}({source})"


def _is_distribution(values: Sequence[Any]) -> bool:
    is_numeric = all(isinstance(value, float) and value >= 0 for value in values)
    return is_numeric and math.isclose(sum(values), 1)
