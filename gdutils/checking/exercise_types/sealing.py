"""Replace a fixed expected value in a public suite by a seal, and judge a result against it.

A seal is JSON data that stands where the expected value would. A function of this module is the
suite's rule. The seal of a concealed value holds only its form, so it is the same for every option.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import shake_128
from typing import Any

from gdutils.checking.arguments import get_qualified_name, import_function
from gdutils.checking.comparison import (
    describe_type,
    is_number,
    iter_numbers,
    map_pairs,
    unwrap_result,
    values_match,
)
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.exercise_types.fingerprints import Fingerprinter, canonicalize
from gdutils.checking.exercise_types.summaries import ROW_LABELS, SUMMARY
from gdutils.checking.formatting import format_value
from gdutils.checking.labels import get_labelled_entries, get_labels, restore_labels
from gdutils.checking.models import CallResult, Case, Cause, TestSuite
from gdutils.checking.serialization import get_dict_items
from gdutils.checking.values.model import NAMEDTUPLE, SET, LabelledList

INVALID_CHOICE = "invalid choice"
_MISMATCH = Cause("", "")
_FACTORS = (2, 3, 4, 10, 60, 100, 1000, 180 / math.pi)  # Each is also tried as a divisor.
_MAX_ENTRIES = 100  # Of a dict whose entries are sealed one by one.
_MAX_SCALED_NUMBERS = 2500  # Each factor takes another pass over them.
Seal = dict[str, Any]


def seal_suite(suite: TestSuite) -> TestSuite:
    """Return `suite` with fingerprints in place of its expected value and its mistakes."""
    fingerprinter = Fingerprinter(f"{suite.lab}/{suite.name}", suite.rtol, suite.atol)
    names = [f"`{name}`" for name in suite.parts] or ["your result"]
    parts = _split_parts(suite.cases[0].expected, len(suite.parts))
    seal: Seal = {"salt": fingerprinter.salt, "rtol": suite.rtol, "atol": suite.atol}
    seal |= {"names": names, "part_count": len(suite.parts), "rule": suite.rule}
    seal["forms"] = list(map(describe_form, parts))
    seal["parts"] = [] if suite.rule else [_seal_part(fingerprinter, part) for part in parts]
    seal["mistakes"] = []
    for mistake in suite.mistakes:
        value = restore_labels(mistake.call_results[0].value)
        fingerprint = fingerprinter.create(value, is_ordered=True)
        # Advice often quotes the wrong value, so the key that decrypts it is that value.
        text = json.dumps([mistake.cause.name, mistake.cause.advice]).encode()
        key = fingerprinter.quantize(value, fingerprint)
        seal["mistakes"].append([fingerprint, _apply_key(text, [seal["salt"], key]).hex()])
    return _replace_expected(suite, seal, get_qualified_name(validate_sealed_value))


def is_sealed(suite: TestSuite) -> bool:
    """Return whether `suite` is a result of `seal_suite`."""
    return suite.rule == get_qualified_name(validate_sealed_value)


def conceal_suite(suite: TestSuite, choices: Sequence[Any]) -> TestSuite:
    """Return `suite` with only the valid forms, which do not depend on which option is right."""
    values = [suite.cases[0].expected]
    if any(values_match(values[0], choice) for choice in choices):
        values += choices
    elif not choices:
        values += [restore_labels(mistake.call_results[0].value) for mistake in suite.mistakes]
    rows = [_split_parts(value, len(suite.parts)) for value in values]
    seal = {
        "names": [f"`{name}`" for name in suite.parts] or ["your result"],
        "part_count": len(suite.parts),
        "choices": list(choices),
        "forms": [
            sorted({describe_form(row[i]) for row in rows if len(row) == len(rows[0])})
            for i in range(len(rows[0]))
        ],
    }
    return _replace_expected(suite, seal, get_qualified_name(validate_form))


def _replace_expected(suite: TestSuite, seal: Seal, rule: str) -> TestSuite:
    return replace(suite, cases=(Case({}, seal),), mistakes=(), rule=rule, tuple_depths=())


def validate_form(args: dict[str, Any], result: CallResult, seal: Seal) -> Cause | None:
    """Return a cause unless each part of `result` has one of the forms in `seal`."""
    parts = _split_parts(result.value, seal["part_count"])
    if len(parts) != len(seal["names"]):
        return _report_part_count(seal)
    for name, part, forms in zip(seal["names"], parts, seal["forms"], strict=True):
        if describe_form(part) not in forms:
            return _report_form(name, describe_form(part), " or ".join(forms))
    return diagnose_invalid_choice(result.value, seal.get("choices", ()))


def validate_sealed_value(args: dict[str, Any], result: CallResult, seal: Seal) -> Cause | None:
    """Return None if `result` matches `seal`. A cause has no name unless it is about the form."""
    parts = _unwrap_parts(result.value, seal)
    if len(parts) != len(seal["names"]):
        return _report_part_count(seal)
    if seal["rule"]:
        result = replace(result, value=parts if seal["part_count"] else parts[0])
        cause = validate_form(args, result, seal | {"forms": [[form] for form in seal["forms"]]})
        return cause or import_function(seal["rule"])(args, result, None)
    return _MISMATCH if next(_iter_wrong_parts(parts, seal), None) else None


def find_sealed_mistake(value: Any, seal: Seal) -> Cause | None:
    """Return the cause of the mistake in `seal` whose result is `value`, if there is one."""
    for fingerprint, ciphertext in seal.get("mistakes", ()):
        fingerprinter = _create_fingerprinter(seal)
        if fingerprinter.matches(value, fingerprint):
            key = [seal["salt"], fingerprinter.quantize(value, fingerprint)]
            return Cause(*json.loads(_apply_key(bytes.fromhex(ciphertext), key)))
    return None


def diagnose_sealed_value(value: Any, seal: Seal) -> Cause | None:
    """Return a cause for the wrong `value` that does not disclose the expected one."""
    parts = _unwrap_parts(value, seal)
    wrong_parts = list(_iter_wrong_parts(parts, seal))
    for wrong_part in wrong_parts:
        if cause := next(_iter_causes(_create_fingerprinter(seal), *wrong_part), None):
            return cause
    if 0 < len(wrong_parts) < len(parts):
        wrong_names = " and ".join(name for name, _, _ in wrong_parts)
        return Cause(DiagnosisCode.ONE_PART_WRONG, f"Look at {wrong_names}. The rest is right.")
    return None


def diagnose_invalid_choice(value: Any, choices: Sequence[Any]) -> Cause | None:
    """Return a cause unless `value`, or else each of its items, is one of `choices`."""
    items = value.get(SET) if isinstance(value, dict) else value
    candidates = [[value], items] if isinstance(items, list) else [[value]]
    if not choices or any(
        all(any(values_match(item, choice) for choice in choices) for item in candidate)
        for candidate in candidates
    ):
        return None
    return Cause(INVALID_CHOICE, f"Choose among {', '.join(map(format_value, choices))}.")


def describe_form(value: Any) -> str:
    """Describe the type of `value` without its size."""
    if isinstance(value, dict) and SUMMARY in value:
        return str(value[SUMMARY]).partition(" of shape")[0]
    if isinstance(value, LabelledList) and value.type_name != NAMEDTUPLE:
        return f"a {value.type_name}"
    return "a list or array" if isinstance(value, list) else describe_type(value)


def _split_parts(value: Any, part_count: int) -> list[Any]:
    return list(value) if part_count and isinstance(value, list) else [value]


def _apply_key(data: bytes, key: Any) -> bytes:
    stream = shake_128(json.dumps(key, sort_keys=True).encode()).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, stream, strict=True))


def _seal_part(fingerprinter: Fingerprinter, value: Any) -> Seal:
    fingerprint = fingerprinter.create(value)
    return {
        "value": fingerprint,
        "shape": _describe_shape(value, fingerprint),
        "any_order": fingerprinter.create(_sort_items(value), is_ordered=False),
        "axes": [fingerprinter.hash_data(sorted(axis)) for axis in _list_axes(value)],
        "columns": {
            fingerprinter.hash_data(label): fingerprinter.create(column, is_ordered=False)
            for label, column in _list_columns(value)
        },
    }


def _list_columns(value: Any) -> list[tuple[str, Any]]:
    """Return the formatted label and the value of each column of a table, or entry of a dict."""
    if len(get_labels(value) or []) == 2:
        return list(get_labelled_entries(value))
    items = get_dict_items(value) or []
    entries = [(format_value(key), item) for key, item in items if key not in (SUMMARY, ROW_LABELS)]
    return entries if len(entries) <= _MAX_ENTRIES else []


def _list_axes(value: Any) -> list[list[str]]:
    if isinstance(value, dict) and ROW_LABELS in value:
        return [[str(value[ROW_LABELS])]]
    return get_labels(value) or []


def _describe_shape(value: Any, fingerprint: dict[str, Any]) -> str:
    if isinstance(value, dict) and SUMMARY in value:
        return str(value[SUMMARY])
    canonical = canonicalize(value, fingerprint["labelled"], False)
    return describe_type(canonical if isinstance(canonical, list) else value)


def _sort_items(value: Any) -> Any:
    if not isinstance(value, list) or isinstance(value, LabelledList):
        return value
    return sorted(value) if all(map(is_number, value)) else sorted(value, key=format_value)


def _create_fingerprinter(seal: Seal) -> Fingerprinter:
    return Fingerprinter(seal["salt"], seal["rtol"], seal["atol"])


def _unwrap_parts(value: Any, seal: Seal) -> list[Any]:
    """Split `value` into its parts, and unwrap a one-element list where a number is expected."""
    parts = _split_parts(value, seal["part_count"])
    for i, form in enumerate(seal["forms"][: len(parts)]):
        if form == describe_form(0):
            parts[i] = unwrap_result(parts[i], 0)
    return parts


def _iter_wrong_parts(parts: list[Any], seal: Seal) -> Iterator[tuple[str, Any, Seal]]:
    for name, part, part_seal in zip(seal["names"], parts, seal["parts"], strict=False):
        if not _create_fingerprinter(seal).matches(part, part_seal["value"]):
            yield name, part, part_seal


def _report_part_count(seal: Seal) -> Cause:
    return Cause(DiagnosisCode.WRONG_RESULT_COUNT, f"Give {', '.join(seal['names'])}.")


def _report_form(name: str, actual: str, expected: str) -> Cause:
    return _make_cause(
        DiagnosisCode.WRONG_SHAPE, f"{name} is {actual} where {expected} is expected."
    )


def _make_cause(code: DiagnosisCode, text: str) -> Cause:
    return Cause(code, text[0].upper() + text[1:])


def _iter_causes(
    fingerprinter: Fingerprinter, name: str, value: Any, seal: Seal
) -> Iterator[Cause]:
    """Yield what can be said of the wrong `value`, from its own content and the expected shape."""
    fingerprint, columns = seal["value"], _list_columns(value)
    for label, _ in columns if seal["columns"] else ():
        if fingerprinter.hash_data(label) not in seal["columns"]:
            noun = "key" if describe_form(value) == "a dict" else "column"
            text = f"{name} has the unexpected {noun} {label}."
            yield _make_cause(DiagnosisCode.WRONG_LABELS, text)
    if (shape := _describe_shape(value, fingerprint)) != seal["shape"]:
        yield _report_form(name, shape, seal["shape"])
    if 0 < len(columns) < len(seal["columns"]):
        yield _make_cause(DiagnosisCode.WRONG_LABELS, f"{name} lacks one of the expected keys.")
    for axis, digest in zip(_list_axes(value), seal["axes"], strict=False):
        if fingerprinter.hash_data(sorted(axis)) != digest:
            text = f"{name} has the right shape, but not the expected row labels."
            yield _make_cause(DiagnosisCode.WRONG_LABELS, text)
    if fingerprinter.matches(_sort_items(value), seal["any_order"]):
        text = f"{name} has the right entries in another order, and their order counts here."
        yield _make_cause(DiagnosisCode.WRONG_ORDER, text)
    yield from _iter_scaling_causes(fingerprinter, name, value, fingerprint)
    wrong_columns = [
        (label, column, column_fingerprint)
        for label, column in columns
        if (column_fingerprint := seal["columns"].get(fingerprinter.hash_data(label)))
        and not fingerprinter.matches(column, column_fingerprint)
    ]
    for label, column, column_fingerprint in wrong_columns[:3]:
        subject = f"{label} in {name}"
        yield from _iter_scaling_causes(fingerprinter, subject, column, column_fingerprint)
    if 0 < len(wrong_columns) < len(columns):
        labels = ", ".join(label for label, _, _ in wrong_columns[:5])
        text = f"{name} has wrong values under {labels}."
        yield _make_cause(DiagnosisCode.ONE_PART_WRONG, text)


def _iter_scaling_causes(
    fingerprinter: Fingerprinter, name: str, value: Any, fingerprint: dict[str, Any]
) -> Iterator[Cause]:
    def matches_scaled(factor: float) -> bool:
        scaled = map_pairs(lambda item, _: item * factor if is_number(item) else item, value, value)
        return fingerprinter.matches(scaled, fingerprint)

    numbers = list(iter_numbers(value))
    if len(numbers) != len(fingerprint["codes"]) or len(numbers) > _MAX_SCALED_NUMBERS:
        return
    # A short number has such a relation to the expected one by chance, and would give it away.
    if len(numbers) < 3 and all(float(f"{number:.3g}") == number for number in numbers):
        return
    if matches_scaled(-1):
        yield _make_cause(DiagnosisCode.WRONG_SIGN, f"{name} has the wrong sign.")
    if fingerprinter.rtol > 1e-3 or max(map(abs, numbers)) < 1000 * fingerprinter.atol:
        return
    if any(matches_scaled(factor) or matches_scaled(1 / factor) for factor in _FACTORS):
        yield _make_cause(
            DiagnosisCode.CONSTANT_FACTOR,
            f"{name} is off by a simple constant factor. Look at the units, and for a factor that "
            "is missing or extra.",
        )
