"""Draw fresh cases whose check result does not depend on rounding.

A case can be ill-conditioned: its result nearly cancels, its iteration amplifies small errors, or a
count or choice is near a discontinuity. Such a case is detected when the reference exceeds the
tolerance on slightly perturbed arguments. It is replaced by the corresponding case of another draw,
and so is a case that equals a public one.
"""

import json
import random
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.authoring.case_generation import (
    generate_fresh_suite,
    generate_public_suite,
    load_answer,
)
from autograder.authoring.lab import Lab
from autograder.authoring.timeout import limit_cpu_time
from autograder.worker.tolerance import FreshCaseTolerance
from gdutils.checking.invocation import invoke_suite
from gdutils.checking.limit_errors import CpuTimeoutError
from gdutils.checking.models import TestSuite

# The largest input change, as a fraction of the tolerance. By default, 300 times float32 rounding.
PERTURBATION_FRACTION = 0.02
# Pairs of a seed and a sign. A discontinuity may be on either side of an input.
PERTURBATIONS = ((0, 1), (0, -1), (1, 1))
MAX_DRAWS = 5
DRAW_TIMEOUT_SECONDS = 5

CaseKey = tuple[str, int]  # A description, and the case's index among those that share it.


def generate_stable_suite(
    lab: Lab, name: str, secret: str, public_suite: TestSuite | None = None
) -> TestSuite:
    """Return a fresh suite for the exercise `name`, with its unstable cases redrawn.

    A case that is unstable in every draw is assumed to be intentional, and is kept.
    """
    suite = generate_fresh_suite(lab, name, secret)
    reference = load_answer(lab, suite)
    cases = dict(zip(_list_case_keys(suite), suite.cases, strict=True))
    public_args = {
        json.dumps(case.args) for case in (public_suite or generate_public_suite(lab, name)).cases
    }
    pending_keys, drawn_suite = set(cases), suite
    for draw_index in range(MAX_DRAWS):
        try:
            with limit_cpu_time(DRAW_TIMEOUT_SECONDS):
                if draw_index:
                    drawn_suite = generate_fresh_suite(lab, name, f"{secret}/{draw_index}")
                stable_indices = _find_stable_cases(
                    drawn_suite, reference, pending_keys, public_args
                )
        except (Exception, CpuTimeoutError):
            break  # The reference or a mock function requires unperturbed arguments.
        cases |= {key: drawn_suite.cases[i] for key, i in stable_indices.items()}
        pending_keys -= set(stable_indices)
        if not pending_keys:
            break
    return replace(suite, cases=tuple(cases.values()))


def _list_case_keys(suite: TestSuite) -> list[CaseKey]:
    keys, counts = [], Counter[str]()
    for case in suite.cases:
        keys.append((case.description, counts[case.description]))
        counts[case.description] += 1
    return keys


def _find_stable_cases(
    suite: TestSuite,
    reference: Any,
    pending_keys: Collection[CaseKey],
    public_args: Collection[str],
) -> dict[CaseKey, int]:
    """Return the index of each stable, non-public case among `pending_keys`, by key."""
    tolerance = FreshCaseTolerance(suite)
    stable_indices = {
        key: i
        for i, key in enumerate(_list_case_keys(suite))
        if key in pending_keys and json.dumps(suite.cases[i].args) not in public_args
    }
    for seed, sign in PERTURBATIONS:
        for key, i in list(stable_indices.items()):
            args = suite.cases[i].args
            perturbed_args = _perturb_floats(
                args, sign * PERTURBATION_FRACTION * tolerance.relative_tolerance, seed
            )
            if perturbed_args == args:
                continue
            (outcome,) = invoke_suite(suite, reference, cases=[perturbed_args]).call_results
            if tolerance.validate_result(i, outcome):
                del stable_indices[key]
    return stable_indices


def _perturb_floats(data: Any, max_change: float, seed: int, exact_type: type = np.float32) -> Any:
    """Return `data` with each float changed by a relative amount of up to `max_change`.

    Intentional ties are preserved: equal magnitudes change equally, and values that are exact in
    `exact_type`, such as 0.25 or 3.0, do not change.
    """
    if isinstance(data, list):
        return [_perturb_floats(item, max_change, seed, exact_type) for item in data]
    if isinstance(data, dict):
        if data.get("dtype") == "float32":  # All its values are exact in float32.
            exact_type = np.float16
        return {
            key: _perturb_floats(item, max_change, seed, exact_type) for key, item in data.items()
        }
    if not isinstance(data, float) or not abs(data) < 1e38:
        return data
    with np.errstate(over="ignore"):
        if float(exact_type(data)) == data:
            return data
    return data * (1 + max_change * random.Random(f"{seed} {abs(data)}").uniform(-1, 1))
