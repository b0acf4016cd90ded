"""The validator for lab 07's challenge, which checks the final cost and the gradient call count."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gdutils.checking.comparison import as_array, get_shape
from gdutils.checking.models import CallResult, Cause
from gdutils.standins.momentum import Gradient

TARGET_RELATIVE_COST = 1e-6  # The fraction of the starting cost that may remain.
OVER_BUDGET = Cause(
    "over budget",
    "You call `gradient` more often than `budget` allows. Every call counts, also one before the "
    "loop or a second one in the same step.",
)
DIVERGES = Cause(
    "diverges",
    "You end higher than you started. If the run blows up, the rate is too large for the steepest "
    "direction or beta is not below 1; check too that you step against the gradient.",
)


def compute_relative_costs(gradient: Gradient, start: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Return a quadratic's cost at `points` relative to that at `start`, from `gradient` alone."""
    start_gradient = gradient(start)
    hessian = np.array(
        [gradient(start + unit_step) - start_gradient for unit_step in np.eye(len(start))]
    )
    slopes = start_gradient + (np.asarray(points, dtype=float) - start) @ hessian
    inverse = np.linalg.inv(hessian)
    return np.sum(slopes @ inverse * slopes, axis=-1) / (start_gradient @ inverse @ start_gradient)


def within_budget(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check that the answer reaches `TARGET_RELATIVE_COST` within its budget of gradient calls."""
    start = args["start"]
    if (get_shape(outcome.value) or ())[1:] == start.shape:
        return Cause("path returned", "You return a whole path. Return only its last point.")
    relative_cost = compute_relative_costs(
        args["gradient"], start, as_array(outcome.value, start.shape)
    )
    if outcome.calls["gradient"] > args["budget"]:
        return OVER_BUDGET
    if relative_cost <= TARGET_RELATIVE_COST:
        return None
    if np.array_equal(outcome.value, start):
        return Cause("never moves", "You return the starting point. Return where the run ends.")
    if not relative_cost <= 1:
        return DIVERGES
    return Cause(
        "target missed",
        f"After {outcome.calls['gradient']} of your {args['budget']} calls, the cost is "
        f"{relative_cost:.2g} times the starting one, and the target is "
        f"{TARGET_RELATIVE_COST:g}. This valley's "
        f"condition number is {args['steepest'] / args['flattest']:.0f}: do your settings suit it?",
    )
