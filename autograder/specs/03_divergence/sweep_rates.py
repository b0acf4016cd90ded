from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, between
from gdutils.standins.divergence import toy_trial, toy_trial_with_mishap


def generate_cases(rng: Rng) -> Iterator[Call]:
    # Powers are counted from the best one. At 2 above it the trial gives inf, and beyond that nan.
    for description, lowest, highest in (
        ("", -1, 1),
        ("", -2, 0),
        ("a sweep in which some runs overflow", -2, 4),
        ("a sweep in which some runs overflow", 0, 2),
        ("a sweep in which every run overflows", 2, 4),
        ("a sweep of a single rate", 1, 1),
    ):
        best, optimal_rate = draw_best_rate(rng)
        trial = Given(toy_trial, sweet_spot=optimal_rate)
        yield Call(description, trial=trial, lowest=best + lowest, highest=best + highest)
    description = "a sweep in which a run before the best one overflows"
    for before, cost in ((2, np.nan), (1, np.inf)):
        best, optimal_rate = draw_best_rate(rng)
        diverging_rate = 10.0 ** (best - before)
        trial = Given(
            toy_trial_with_mishap, sweet_spot=optimal_rate, unlucky=diverging_rate, cost=cost
        )
        yield Call(description, trial=trial, lowest=best - 2, highest=best + 1)
    best, optimal_rate = draw_best_rate(rng)
    cost = between(rng, 2, 9) * 1e30
    trial = Given(toy_trial_with_mishap, sweet_spot=optimal_rate, unlucky=10.0**best, cost=cost)
    yield Call("a lowest cost that is huge", trial=trial, lowest=best, highest=best)


def draw_best_rate(rng: Rng) -> tuple[int, float]:
    """Return the best power of ten, and a rate just below it."""
    best = int(rng.integers(-4, 0))
    return best, round(between(rng, 0.8, 0.99) * 10.0**best, 6)


POWERS = "[10.0**power for power in range(lowest, highest + 1)]"
RETURN_SWEEP = "return rates, costs, best"

exercise = Exercise(
    cases=generate_cases,
    atol=1e-10,  # As released. The default tolerance would be narrower for tiny results.
    hints=[
        "Loop over the whole numbers from `lowest` to `highest`, and raise 10.0 to each. Remember "
        "where `range` stops.",
        "Keep every cost, but let only finite ones compete. `np.argmin` is no help by itself: it "
        "chooses `nan` if there is one.",
        "If `best` starts as None and changes only when a finite cost sets a record, the case in "
        "which everything overflows looks after itself.",
    ],
    parts=["rates", "costs", "best"],
    mistakes=[
        Mistake(
            "highest power missing",
            "The highest power is missing. `range` and `np.arange` stop before their end.",
            {"highest + 1": "highest"},
        ),
        Mistake(
            "negative power of an integer",
            "NumPy will not raise an integer to a negative power. Make the base a float.",
            {POWERS: "10 ** np.arange(lowest, highest + 1)"},
            error="negative integer powers",
        ),
        Mistake(
            "not powers of ten",
            "Your rates are not powers of ten. In Python a power is written with `**`; `*` "
            "multiplies, and `^` is something else altogether.",
            {"10.0**power": "10.0 * power"},
            {"10.0**power": "10 ^ power"},
            {"10.0**power": "power"},
        ),
        Mistake(
            "ten times too large",
            "Every rate is ten times too large. `10e-3` means 10 × 10⁻³, and a rate that is "
            "multiplied before it is tried skips the first power.",
            {"10.0**power": "10.0 ** (power + 1)"},
        ),
        Mistake(
            "evenly spaced",
            "Your rates are evenly spaced. Each should be ten times the one before.",
            {POWERS: "np.linspace(10.0**lowest, 10.0**highest, highest - lowest + 1)"},
        ),
        Mistake(
            "power tried for the rate",
            "You pass the exponent to `trial`. It wants the rate.",
            {"for rate in rates": "for rate in range(lowest, highest + 1)"},
        ),
        Mistake(
            "all rates at once",
            "`trial` takes one rate at a time. Call it once for each.",
            {"[trial(rate) for rate in rates]": "trial(np.array(rates))"},
            error="Python scalars",
        ),
        Mistake(
            "nan wins",
            "You choose a rate whose cost is `nan`. `np.argmin` does that, and so does a test "
            "that `nan` slips through. Let only finite costs compete.",
            {RETURN_SWEEP: "return rates, costs, rates[np.argmin(costs)]"},
            {RETURN_SWEEP: "return rates, costs, best and rates[np.argmin(costs)]"},
            {"cost < best_cost": "not cost >= best_cost"},
            {RETURN_SWEEP: "return rates, costs, best and rates[costs.index(min(costs))]"},
        ),
        Mistake(
            "a best among failures",
            "When every run overflows you still name a best rate. `inf` is not finite either: "
            "return None there.",
            {"None, np.inf": "rates[0], np.inf"},
        ),
        Mistake(
            "nothing left to choose from",
            "When every run overflows, you look for the lowest of no costs at all. Return None as "
            "`best` there.",
            {RETURN_SWEEP: f"min(filter(np.isfinite, costs))\n    {RETURN_SWEEP}"},
            error="empty|zero-size",
        ),
        Mistake(
            "cost for rate",
            "Your `best` is the lowest cost. Return the rate that gave it.",
            {"rates[i], cost": "cost, cost"},
            {RETURN_SWEEP: f"{RETURN_SWEEP}_cost"},
        ),
        Mistake(
            "index for rate",
            "Your `best` is an index or an exponent. Return the rate itself.",
            {"rates[i], cost": "i, cost"},
            {"rates[i], cost": "lowest + i, cost"},
        ),
        Mistake(
            "largest finite rate",
            "You choose the largest rate that did not overflow, even when a smaller one ended "
            "lower. Keep a record of the lowest cost so far, and compare with that.",
            {"cost < best_cost": "cost < np.inf"},
        ),
        Mistake(
            "overflows left out",
            "You drop or replace the costs of runs that overflowed. Leave them in `costs` as they "
            "are, and ignore them only when choosing `best`.",
            {RETURN_SWEEP: "return rates, [c for c in costs if c < np.inf], best"},
            {RETURN_SWEEP: "return rates, np.fmin(costs, np.inf), best"},
            {RETURN_SWEEP: "return *np.array([rates, costs])[:, np.isfinite(costs)], best"},
        ),
        Mistake(
            "index into the finite costs",
            "When a run before the best one overflows, you choose too small a rate. A position "
            "among the finite costs is not a position in `rates`: drop the same runs from both.",
            {"enumerate(costs)": "enumerate(filter(np.isfinite, costs))"},
        ),
        Mistake(
            "stops at the first overflow",
            "You stop looking for the best rate at the first run that overflows. A later one may "
            "still be the best.",
            {"if cost <": "if not cost < np.inf:\n            break\n        if cost <"},
        ),
    ],
)
