"""Digests that recognise a serialized value within a tolerance, without containing it.

A digest of rounded numbers would reject a close result on the other side of a rounding boundary.
So each number has its own grid, which is shifted to centre a cell on it. The shift is stored as one
hexadecimal digit. Every result within the tolerance then falls into the same cell, and none that is
more than 1.14 times the tolerance away.

Anybody who can test a value against a digest can also search for the value, so a digest only keeps
it from being read.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from gdutils.checking.comparison import is_number, iter_numbers
from gdutils.checking.labels import find_labelled
from gdutils.checking.values.model import NAMEDTUPLE, LabelledList, make_default_labels

_SHIFT_COUNT = 16
_CELL_WIDTH = 2.14  # In tolerances. A centring error of 1/32 of it leaves one on either side.
_INTEGER_CODE, _BOOLEAN_CODE = "n", "t"  # The code of any other number is its shift.
_DITHER = 0.618  # Added for each position, so that equal numbers do not get equal codes.


@dataclass(frozen=True)
class Fingerprinter:
    """Creates and tests the fingerprints of one exercise. A fingerprint is JSON data."""

    salt: str
    rtol: float
    atol: float

    def create(self, value: Any, is_ordered: bool | None = None) -> dict[str, Any]:
        """Return the fingerprint of `value`. By default its tables say if row order counts."""
        tables = [table for table in find_labelled(value) if table.type_name != NAMEDTUPLE]
        if is_ordered is None:
            is_ordered = any(table.is_ordered for table in tables)
        numbers = iter_numbers(canonicalize(value, bool(tables), is_ordered))
        codes = "".join(self._choose_code(i, number) for i, number in enumerate(numbers))
        fingerprint = {"labelled": bool(tables), "ordered": is_ordered, "codes": codes}
        return fingerprint | {"digest": self.hash_data(self.quantize(value, fingerprint))}

    def matches(self, value: Any, fingerprint: dict[str, Any]) -> bool:
        """Return whether `value` equals, within the tolerance, the one that has `fingerprint`."""
        return self.hash_data(self.quantize(value, fingerprint)) == fingerprint["digest"]

    def hash_data(self, data: Any) -> str:
        """Return the salted digest of the JSON `data`."""
        return sha256(json.dumps([self.salt, data], sort_keys=True).encode()).hexdigest()[:32]

    def quantize(self, value: Any, fingerprint: dict[str, Any]) -> Any:
        """Return JSON data that is the same for every value that matches `fingerprint`."""
        codes = enumerate(fingerprint["codes"])
        canonical = canonicalize(value, fingerprint["labelled"], fingerprint["ordered"])
        return self._quantize_items(canonical, codes)

    def _quantize_items(self, value: Any, codes: Iterator[tuple[int, str]]) -> Any:
        if isinstance(value, list):
            return [self._quantize_items(item, codes) for item in value]
        if isinstance(value, dict):
            return {key: self._quantize_items(value[key], codes) for key in sorted(value)}
        if not is_number(value):
            return repr(value)
        index, code = next(codes, (0, _BOOLEAN_CODE))
        if code == _BOOLEAN_CODE or not math.isfinite(value):
            return value if isinstance(value, bool) else float(value)
        if code == _INTEGER_CODE:
            is_whole = math.isclose(value, round(value), rel_tol=self.rtol, abs_tol=self.atol)
            return round(value) if is_whole else None
        cell = self._find_position(index, value) - int(code, 16) / _SHIFT_COUNT
        if not math.isfinite(cell):
            return value + 0.0
        # With no absolute tolerance, the scale is logarithmic, and has neither a sign nor a zero.
        return round(cell) if self.atol else [round(cell), (value > 0) - (value < 0)]

    def _choose_code(self, index: int, number: float) -> str:
        if isinstance(number, int):
            return _BOOLEAN_CODE if isinstance(number, bool) else _INTEGER_CODE
        position = self._find_position(index, number)
        fraction = position % 1 if math.isfinite(position) else index * _DITHER % 1
        return f"{round(fraction * _SHIFT_COUNT) % _SHIFT_COUNT:x}"

    def _find_position(self, index: int, number: float) -> float:
        """Return `number` in grid cells, on a scale where the tolerance is the same everywhere."""
        log_step, size = -math.log1p(-min(self.rtol, 0.99)), abs(number)
        if not self.atol:
            scaled = math.log(size or 1) / log_step if log_step else math.inf
        elif size * log_step <= self.atol:
            scaled = number / self.atol
        else:
            log_ratio = math.log(size) + math.log(log_step or 1) - math.log(self.atol)
            scaled = math.copysign((1 + log_ratio) / (log_step or 1), number)
        return scaled / _CELL_WIDTH + (index + 1) * _DITHER


def canonicalize(value: Any, keep_labels: bool, is_ordered: bool) -> Any:
    """Return `value` as plain lists and dicts, with each table sorted by its labels.

    Rows keep their order if `is_ordered`. A table whose labels are positions becomes a list.
    """
    if isinstance(value, dict):
        return {key: canonicalize(item, keep_labels, is_ordered) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [canonicalize(item, keep_labels, is_ordered) for item in value]
    if not (keep_labels and isinstance(value, LabelledList)) or value.type_name == NAMEDTUPLE:
        return items
    labels = []
    for axis, axis_labels in enumerate(value.labels):
        indices = list(range(len(axis_labels)))
        if axis or not is_ordered:
            indices.sort(key=[(len(label), label) for label in axis_labels].__getitem__)
        labels.append([axis_labels[i] for i in indices])
        items = (
            [[row[i] for i in indices] for row in items] if axis else [items[i] for i in indices]
        )
    if all(axis_labels == make_default_labels(len(axis_labels)) for axis_labels in labels):
        return items
    return {"$labels": labels, "$values": items}
