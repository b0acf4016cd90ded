"""Find the dimensions that the arguments of a call share, and give them small sizes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, count
from statistics import fmean
from typing import Any

from autograder.importing.drafting.forms import convert_to_array, get_shape, iter_leaves

Sizes = tuple[int, ...]  # One size for each recorded call.
_MAX_SMALL_SIZE = 12
_MAX_FIXED_SIZE = 64


class Fidelity(IntEnum):
    """How closely drawn cases follow the recorded calls. A draft has the lowest that is valid."""

    FREE = 0  # Nearly all sizes vary, and scalars and words are new.
    RECORDED_SCALARS = 1  # Sizes that never varied are kept, as are integers and strings.
    RECORDED_SHAPES = 2  # Only the content of one call's collections varies.


@dataclass(frozen=True)
class Dimension:
    """Describe the size of one or more axes in a drawn case."""

    source: str  # A variable, an integer or an expression.
    low: int
    high: int
    is_variable: bool = False  # The case has to draw it, from `low` to `high`.


def find_dimensions(
    samples_by_name: Mapping[str, Sequence[Any]], fidelity: Fidelity
) -> dict[Sizes, Dimension]:
    """Return a dimension for each set of axes whose sizes are equal in every recorded call.

    The dimensions keep their order by size, so that a subset still fits into its set.
    """
    leaves = [leaf for samples in samples_by_name.values() for leaf in iter_leaves(samples)]
    shapes = [list(zip(*map(get_shape, leaf), strict=True)) for leaf in leaves]
    axes = {sizes for shape in shapes for sizes in shape}
    label_counts = set(filter(None, map(count_labels, leaves)))
    parameter_names = {
        tuple(samples): name
        for name, samples in reversed(list(samples_by_name.items()))
        if all(type(sample) is int and sample > 1 for sample in samples)
        and tuple(samples) in axes | label_counts
    }
    all_sizes = sorted(axes | parameter_names.keys(), key=lambda sizes: (fmean(sizes), sizes))
    row_counts = {next((sizes for sizes in shape if max(sizes) > 1), ()) for shape in shapes}
    row_counts |= parameter_names.keys()
    free_sizes = [
        sizes
        for sizes in all_sizes
        if not _is_fixed(sizes, sizes in row_counts, sizes == all_sizes[-1], fidelity)
    ]
    unused_names = _iter_names(samples_by_name.keys())
    names = {sizes: parameter_names.get(sizes) or next(unused_names) for sizes in free_sizes[::-1]}
    dimensions: dict[Sizes, Dimension] = {}
    low = 3 if len(free_sizes) == 1 else 2
    for sizes in all_sizes:
        predecessor = dimensions.get(tuple(size - 1 for size in sizes))
        if sizes not in names:
            dimension = Dimension(str(sizes[0]), sizes[0], sizes[0])
        elif predecessor and is_coincidence_unlikely(sizes) and sizes not in parameter_names:
            source = f"{predecessor.source} + 1"
            dimension = Dimension(source, predecessor.low + 1, predecessor.high + 1)
        else:
            extra_size = 3 if sizes == free_sizes[-1] else 1 if len(free_sizes) <= 3 else 0
            dimension = Dimension(names[sizes], low, low + extra_size, is_variable=True)
        dimensions[sizes] = dimension
        low = max(low, min(dimension.high, _MAX_SMALL_SIZE) + 1)
    return dimensions


def count_labels(samples: Sequence[Any]) -> Sizes:
    """Return one more than the largest item of each sample, if all are arrays of indices."""
    counts = []
    for array in map(convert_to_array, samples):
        if array is None or array.dtype.kind not in "iu" or not array.size or array.min() < 0:
            return ()
        counts.append(int(array.max()) + 1)
    return tuple(counts)


def _is_fixed(sizes: Sizes, is_row_count: bool, is_largest: bool, fidelity: Fidelity) -> bool:
    size = sizes[0]
    if len(set(sizes)) > 1 or size > _MAX_FIXED_SIZE:
        return False
    if size <= 1 or fidelity is Fidelity.RECORDED_SHAPES:
        return True
    if fidelity is Fidelity.RECORDED_SCALARS:
        return not is_row_count or (size <= _MAX_SMALL_SIZE and not is_largest)
    return size <= 3 and not is_row_count  # Such as coordinates or colour channels.


def is_coincidence_unlikely(sizes: Sizes) -> bool:
    """Return whether `sizes` are too varied or too large to match others by chance."""
    return len(set(sizes)) > 1 or sizes[0] > _MAX_SMALL_SIZE


def _iter_names(reserved_names: Collection[str]) -> Iterator[str]:
    names = chain("nmkdpq", (f"size_{number}" for number in count(1)))
    return (name for name in names if name not in reserved_names)
