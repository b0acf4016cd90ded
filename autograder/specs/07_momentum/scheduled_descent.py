from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng, between
from autograder.specs.shared.momentum import RUNS, UPHILL, path_slips, slope_and_start


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, size, steps in RUNS:
        rates = rng.choice(np.arange(2, 25), steps, replace=False) / 100
        yield Call(description, **slope_and_start(rng, size), rates=rates)
    rates = np.array([between(rng, 0.05, 0.2), 0.0] * 2)
    yield Call("rates that repeat, or are 0", **slope_and_start(rng, 2), rates=rates)


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "There is no `steps` argument: a `for` loop can run over the rates themselves.",
        "Each pass measures the gradient at the latest point, steps against it, and records the "
        "new point.",
    ],
    mistakes=[
        Mistake("uphill", UPHILL, {"w - rate": "w + rate"}),
        Mistake(
            "one rate for all steps",
            "You use the same rate in every step. Each step has its own.",
            *({"rate * ": f"rates[{index}] * "} for index in (0, -1)),
        ),
        Mistake(
            "all rates at once",
            "You multiply the gradient by the whole array `rates`. Each step uses one of them.",
            {"rate * ": "rates * "},
            error="broadcast",
        ),
        Mistake(
            "index for rate",
            "You use the number of the step as its rate. Use the entry of `rates` that stands "
            "there.",
            {"in rates": "in range(len(rates))"},
            {"in rates": "in range(1, len(rates) + 1)"},
        ),
        Mistake(
            "first rate skipped",
            "You skip the first rate. Python counts from 0.",
            {"in rates": "in rates[1:]"},
        ),
        Mistake(
            "rates one step late",
            "You begin with the last rate, and use each of the others a step late. In Python, the "
            "index -1 means the last entry.",
            {"in rates": "in np.roll(rates, 1)"},
        ),
        Mistake(
            "always steps from the start",
            "Every step sets off from the start. It should set off from where the last one ended.",
            {"w - rate * gradient(w)": "start - rate * gradient(start)"},
        ),
        *path_slips("w = w -"),
    ],
)
