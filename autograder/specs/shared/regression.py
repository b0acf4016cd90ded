"""Cases and mistakes that the specs of lab 2 share."""

from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Mistake, Rng, away_from_zero
from autograder.specs.shared.descent import ADDS_THE_STEP, RATE_LEFT_OUT, in_either_step


def fits(rng: Rng) -> Iterator[Call]:
    """Yield cases of data and a line, for the cost and its gradient."""
    yield Call(x=np.array([1.0, 2.0, 4.0]), y=np.array([3.0, 2.0, 9.0]), w=1.0, b=2.0)
    for description, m in (("", 4), ("", 9), ("a single house", 1)):
        w, b = away_from_zero(rng, 2)
        yield Call(description, x=away_from_zero(rng, m), y=away_from_zero(rng, m, 5, 20), w=w, b=b)
    x, (w, b) = rng.permutation(9)[:5] + 1, away_from_zero(rng, 2)
    yield Call("arrays of integers", x=x, y=rng.integers(1, 30, 5), w=w, b=b)
    close_targets = np.round(w * x[:3] + b + away_from_zero(rng, 3) / 1000, 5)
    yield Call("a line that fits almost perfectly", x=x[:3] * 1.0, y=close_targets, w=w, b=b)


ERROR = "error = w * x[i] + b - y[i]"
LOOP = "for i in range(m):"
LAST_ONLY = (
    "Only the last house counts. Each pass of the loop should add to the total: look for `=` or "
    "`=+` in place of `+=`, or a line that has slipped out of the loop."
)
FIRST_ONLY = "Only the first house counts. Is your `return` inside the loop?"
SUM_SLIPS = [
    Mistake(
        "first sample missing",
        "The first house is left out. Python counts from 0.",
        {LOOP: "for i in range(1, m):"},
    ),
    Mistake(
        "last sample missing",
        "The last house is left out. `range(m)` already stops at m - 1.",
        {LOOP: "for i in range(m - 1):"},
    ),
    Mistake(
        "bias left out",
        "Your result is the one for b = 0. The bias belongs in every prediction.",
        {ERROR: "error = w * x[i] - y[i]"},
    ),
    Mistake(
        "brackets missing around the prediction",
        "The bias has the wrong sign. If you subtract the prediction, put brackets around all of "
        "it.",
        {ERROR: "error = w * x[i] - b - y[i]"},
    ),
    Mistake(
        "price added",
        "You add the price to the prediction. An error is the difference between them.",
        {"- y[i]": "+ y[i]"},
    ),
    Mistake(
        "size left out",
        "Your prediction is the same for every house. The weight multiplies that house's size.",
        {"w * x[i]": "w"},
    ),
]
NOTEBOOK_LENGTH = Mistake(
    "length of the notebook's data",
    "You always use two houses. Take m from the argument `x`, not from the notebook's data.",
    {"m = len(x)": "m = len(x_train)"},
    error="out of",
)
NOTEBOOK_ARRAYS = Mistake(
    "reads the notebook's arrays",
    "You get the result for the notebook's two houses whatever data is passed in. "
    "Use the arguments `x` and `y`.",
    {"m = len(x)": "x, y = x_train, y_train\n    m = len(x)"},
)
SLOPES = "dj_dw, dj_db = gradient_function(x, y, w, b)"
STEP_SLIPS = [
    ADDS_THE_STEP,
    RATE_LEFT_OUT,
    Mistake(
        "parameter replaced by its step",
        "You put the step in place of the parameter. Subtract it from the old value.",
        *in_either_step("{0} - alpha", "alpha"),
    ),
    *[
        Mistake(
            "a parameter never moves",
            f"{p} never moves. Store its new value under the same name, ready for the next step.",
            {f"{p} - alpha * dj_d{p}": f"{p} + 0 * dj_d{p}"},
        )
        for p in "wb"
    ],
    Mistake(
        "slopes unpacked in the other order",
        "Each parameter moves by the other's slope. The gradient comes as (dj_dw, dj_db).",
        {"dj_dw, dj_db =": "dj_db, dj_dw ="},
    ),
]
