"""Write an expression that draws an array with the properties that recorded arrays share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.importing.drafting.dimensions import Dimension, Sizes, count_labels
from autograder.importing.drafting.ranges import round_float_range, widen_integer_range
from autograder.importing.drafting.values import format_literal, join_collection, join_items

WORDS = (
    *("apple", "brick", "cloud", "delta", "eagle", "flute", "grape", "house", "ivory", "jelly"),
    *("koala", "lemon", "maple", "night", "ocean", "piano"),
)
PROBABILITY_HELPER = '''def draw_probabilities(rng, shape, axis=-1):
    """Return positive numbers that sum to 1 along `axis`."""
    weights = rng.integers(1, 10, shape)
    return weights / weights.sum(axis, keepdims=True)'''
_MAX_CATEGORIES = 5
_MAX_INSPECTED_ITEMS = 20_000


@dataclass(frozen=True)
class ArraySamples:
    """Hold one argument's recorded arrays, and the dimensions of the array to draw."""

    arrays: Sequence[np.ndarray]
    axes: Sequence[Dimension]
    dimensions: Mapping[Sizes, Dimension]  # Of the whole call.
    can_quote: bool  # Recorded items may appear in the expression.

    @property
    def shape(self) -> str:
        """Return the source of the shape."""
        sizes = [axis.source for axis in self.axes]
        return sizes[0] if len(sizes) == 1 else join_collection(tuple, sizes)

    @property
    def items(self) -> np.ndarray:
        """Return the items of all arrays, or evenly spaced ones of a large array."""
        return np.concatenate(
            [array.flat[:: 1 + array.size // _MAX_INSPECTED_ITEMS] for array in self.arrays]
        )

    @property
    def is_distinct(self) -> bool:
        """Return whether the arrays are vectors, and none repeats an item."""
        return self._has_long_vector and all(
            len(set(array.tolist())) == len(array) for array in self.arrays
        )

    @property
    def direction(self) -> int:
        """Return 1 if all arrays are ascending vectors, -1 if descending, and otherwise 0."""
        if not self._has_long_vector or self.items.dtype.kind not in "iufU":
            return 0
        is_ascending = all((array[:-1] <= array[1:]).all() for array in self.arrays)
        is_descending = all((array[:-1] >= array[1:]).all() for array in self.arrays)
        return int(is_ascending) - int(is_descending)

    @property
    def _has_long_vector(self) -> bool:
        return len(self.axes) == 1 and max(map(len, self.arrays)) >= 3


def write_array(samples: ArraySamples) -> str:
    """Return an expression in `rng` for an array like `samples`, which are not empty."""
    dtype = samples.items.dtype
    if dtype.kind == "b":
        return f"rng.choice([False, True], {samples.shape})"
    if dtype.kind not in "iuf":
        return _sort_like(samples, _write_categories(samples))
    source = _write_matrix(samples) or _write_distribution(samples) or _write_numbers(samples)
    if dtype.kind == "f" and np.isnan(samples.items).any():
        source = f"np.where(rng.random({samples.shape}) < 0.25, np.nan, {source})"
    return source if dtype in (np.dtype(int), np.dtype(float)) else f'{source}.astype("{dtype}")'


def _sort_like(samples: ArraySamples, source: str) -> str:
    return {0: source, 1: f"np.sort({source})", -1: f"np.sort({source})[::-1]"}[samples.direction]


def _write_categories(samples: ArraySamples) -> str:
    """Return a choice among the recorded strings or other objects, or among generic words."""
    is_distinct = samples.is_distinct
    pool_size = samples.axes[0].high + 2 if is_distinct else _MAX_CATEGORIES
    items = samples.items.tolist() if samples.can_quote else []
    literals = list(
        dict.fromkeys(format_literal(None if _is_nan(item) else item) for item in items)
    )
    if not literals or (is_distinct and len(literals) < pool_size and isinstance(items[0], str)):
        literals = list(dict.fromkeys([*literals, *map(format_literal, WORDS)]))
    options = ["replace=False"] if is_distinct and len(literals) >= samples.axes[0].high else []
    pool = join_items("[", literals[:pool_size], "]")
    return join_items("rng.choice(", [pool, samples.shape, *options], ")")


def _is_nan(item: Any) -> bool:
    return isinstance(item, float) and np.isnan(item)


def _write_matrix(samples: ArraySamples) -> str:
    """Return a symmetric matrix if all samples are, positive definite if they are, or else ""."""
    arrays, axes = samples.arrays, samples.axes
    if len(axes) != 2 or axes[0] != axes[1] or not np.isfinite(samples.items).all():
        return ""
    if max(map(len, arrays)) < 2 or not all(np.allclose(array, array.T) for array in arrays):
        return ""
    if all(np.linalg.eigvalsh(array.astype(float))[0] > 0 for array in arrays):
        identity = f"np.eye({axes[0].source}, dtype={'float' if _is_float(samples) else 'int'})"
        return f"(lambda a: a @ a.T + {identity})(rng.integers(-3, 4, {samples.shape}))"
    offset = "" if any(array.diagonal().any() for array in arrays) else ", 1"
    return f"(lambda a: np.triu(a{offset}) + np.triu(a, 1).T)({_write_numbers(samples)})"


def _is_float(samples: ArraySamples) -> bool:
    return samples.items.dtype.kind == "f"


def _write_distribution(samples: ArraySamples) -> str:
    """Return probabilities or one-hot vectors if the samples sum to 1 along an axis, or else ""."""
    items, axes = samples.items, samples.axes
    if not (items >= 0).all():
        return ""
    for axis in reversed(range(len(axes))):
        if axes[axis].high < 2 or not all(
            np.allclose(array.sum(axis), 1) for array in samples.arrays
        ):
            continue
        if not np.isin(items, (0, 1)).all():
            option = "" if axis == len(axes) - 1 else f", axis={axis}"
            return f"draw_probabilities(rng, {samples.shape}{option})"
        if len(axes) == 2:
            size, row_count = axes[axis].source, axes[1 - axis].source
            identity = f"np.eye({size})" if _is_float(samples) else f"np.eye({size}, dtype=int)"
            return f"{identity}[rng.integers(0, {size}, {row_count})]{'' if axis else '.T'}"
    return ""


def _write_numbers(samples: ArraySamples) -> str:
    items = samples.items[np.isfinite(samples.items)]
    if not items.size:
        return f"np.zeros({samples.shape})"
    values = np.unique(items).tolist()
    if source := _write_indices(samples, is_binary=set(values) <= {0, 1}):
        return source
    if not _is_float(samples) and set(values) == {0, 1}:
        return _sort_like(samples, f"rng.integers(0, 2, {samples.shape})")
    is_categorical = len(values) <= min(_MAX_CATEGORIES, len(items) // 3)
    if (is_categorical and samples.can_quote) or set(values) in ({0}, {0, 1}, {-1, 1}):
        if len(values) == 1:
            return f"np.full({samples.shape}, {format_literal(values[0])})"
        return _sort_like(samples, f"rng.choice({format_literal(values)}, {samples.shape})")
    low, high = _find_typical_bounds(samples.arrays)
    if _is_float(samples):
        return _write_floats(samples, low, high)
    low, high = widen_integer_range(int(low), int(high))
    if not samples.is_distinct:
        return _sort_like(samples, f"rng.integers({low}, {high + 1}, {samples.shape})")
    size = max(high - low + 1, 2 * samples.axes[0].high)
    source = f"rng.choice({size}, {samples.shape}, replace=False)"
    offset = f" {'+' if low > 0 else '-'} {abs(low)}" if low else ""
    if offset and not samples.direction:
        return f"({source}{offset})"
    return _sort_like(samples, source + offset)


def _find_typical_bounds(arrays: Sequence[np.ndarray]) -> tuple[Any, Any]:
    """Return the minimum and maximum of a typical array, so that an edge case sets no scale."""
    finite_arrays = [array[np.isfinite(array)] for array in arrays]
    bounds = [(array.min().item(), array.max().item()) for array in finite_arrays if array.size]
    bounds.sort(key=lambda pair: max(map(abs, pair)))
    typical_scale = max(map(abs, bounds[(len(bounds) - 1) // 2]))
    if typical_scale:
        bounds = [pair for pair in bounds if max(map(abs, pair)) <= 10 * typical_scale]
    return min(low for low, _ in bounds), max(high for _, high in bounds)


def _write_floats(samples: ArraySamples, low: float, high: float) -> str:
    bounds = round_float_range(low, high)
    is_evenly_spaced = samples.direction and all(
        len(array) > 3 and np.allclose(np.diff(array, 2), 0, atol=1e-9 * (high - low))
        for array in samples.arrays
    )
    if is_evenly_spaced:
        middle = round((bounds.low + bounds.high) / 2, bounds.digits)
        end = f"between(rng, {middle:.12g}, {bounds.high:.12g}, {bounds.digits})"
        source = f"np.linspace({bounds.low:.12g}, {end}, {samples.shape})"
        return source if samples.direction > 0 else f"{source}[::-1]"
    if samples.is_distinct and samples.direction:  # Rounding must not create a tie.
        grid = f"np.linspace({bounds.format_bounds()}, 101)"
        source = f"rng.choice({grid}, {samples.shape}, replace=False)"
    else:
        source = f"rng.uniform({bounds.format_bounds()}, {samples.shape})"
    return _sort_like(samples, f"{source}.round({bounds.digits})")


def _write_indices(samples: ArraySamples, is_binary: bool) -> str:
    """Return indices into, or labels for, a dimension that bounds all samples, or else ""."""
    counts = count_labels(samples.arrays)
    if not counts:
        return ""
    # The dimensions are in ascending order, so the first one that fits is the tightest bound.
    for sizes, bound in samples.dimensions.items():
        gaps = [size - label_count for size, label_count in zip(sizes, counts, strict=True)]
        is_exact = not any(gaps)
        has_zero = (samples.items == 0).any()
        if min(gaps) < 0 or not (is_exact or (not is_binary and has_zero and min(gaps) == 0)):
            continue
        if is_binary and not bound.is_variable:
            return ""
        if samples.is_distinct and samples.axes[0] == bound:
            function = "np.arange" if samples.direction > 0 else "rng.permutation"
            return f"{function}({bound.source})"
        if samples.is_distinct and samples.axes[0].high <= bound.low:
            return _sort_like(
                samples, f"rng.choice({bound.source}, {samples.shape}, replace=False)"
            )
        if len(samples.axes) == 1 and all(
            len(np.unique(array)) == size for array, size in zip(samples.arrays, sizes, strict=True)
        ):
            divisor = bound.source if " " not in bound.source else f"({bound.source})"
            return _sort_like(samples, f"rng.permutation(np.arange({samples.shape}) % {divisor})")
        if not samples.is_distinct:
            return _sort_like(samples, f"rng.integers(0, {bound.source}, {samples.shape})")
    return ""
