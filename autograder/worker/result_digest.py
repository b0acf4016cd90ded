"""Identify a wrong answer by its results, so that answers with the same behaviour are grouped."""

import json
import math
from hashlib import sha256
from typing import Any

from gdutils.checking.comparison import is_number, iter_numbers
from gdutils.checking.models import Invocation, TestSuite
from gdutils.diagnostics.evaluation import normalize_result

_NOISE_RATIO = 1e-11  # A number this much smaller than the largest in its result counts as 0.


def compute_result_digest(suite: TestSuite, invocation: Invocation) -> str:
    """Return a digest of the result of each case, to eight significant digits.

    It is "" if no case returns a value, since such answers may have nothing in common.
    """
    pairs = zip(suite.cases, invocation.call_results, strict=True)
    results = [normalize_result(suite, *pair) for pair in pairs]
    if all(result.value is None for result in results):
        return ""
    rows = []
    for result in results:
        magnitudes = [abs(number) for number in iter_numbers(result.value)]
        scale = max((number for number in magnitudes if number < math.inf), default=0)
        value = _round_numbers(result.value, _NOISE_RATIO * min(scale, 1e300))
        rows.append([value, result.error, suite.forbid_mutation and result.mutated_arguments])
    return sha256(json.dumps([suite.name, rows], sort_keys=True).encode()).hexdigest()[:16]


def _round_numbers(value: Any, noise: float) -> Any:
    if isinstance(value, list):
        return [_round_numbers(item, noise) for item in value]
    if isinstance(value, dict):
        return {key: _round_numbers(item, noise) for key, item in value.items()}
    if not is_number(value) or abs(value) > 1e300:
        return value
    return 0.0 if abs(value) <= noise else float(f"{value:.8g}")
