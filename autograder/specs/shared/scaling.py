"""Cases and mistakes that the specs of lab 4 share."""

from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.descent import ADDS_THE_STEP, RATE_LEFT_OUT, RETURN_IN_LOOP

# Wrong code that fails on the shapes of other tables runs on a square one, and shows what it does.
SHAPES = (
    ("", 3, 2),
    ("", 5, 3),
    ("a table with as many rows as columns", 2, 2),
    ("a single sample", 1, 3),
    ("a single feature", 4, 1),
)
INTEGERS = "arrays of integers"
CONSTANT = "a constant column"
NOISY = "a constant column whose spread is rounding noise"


def table(rng: Rng, m: int, n: int) -> np.ndarray:
    """Return an `m` by `n` matrix of distinct positive integers."""
    return rng.permutation(m * n + 5)[: m * n].reshape(m, n) + 1


def shuffled(rng: Rng, m: int) -> np.ndarray:
    """Return a permutation of `m` rows that neither starts with 0 nor ends with `m - 1`."""
    while True:
        order = rng.permutation(m)
        if order[0] != 0 and order[-1] != m - 1:
            return order


def models(rng: Rng) -> Iterator[Call]:
    """Yield cases of features, weights and a bias."""
    for description, m, n in SHAPES:
        yield Call(
            description, X=table(rng, m, n) / 2, w=away_from_zero(rng, n), b=away_from_zero(rng)
        )
    # No column's sum times 0.37 is whole, so an integer buffer always loses something.
    yield Call(INTEGERS, X=table(rng, 4, 2), w=rng.permutation(5)[:2] + 1, b=rng.integers(5) + 0.37)


def loop_arguments(rng: Rng, m: int, n: int) -> dict[str, object]:
    """Return random arguments of a descent loop, for `m` samples and `n` features."""
    return {
        "X": table(rng, m, n) * 1.0,
        "y": rng.permutation(9)[:m] + 1.0,
        "w": away_from_zero(rng, n),
        "b": away_from_zero(rng),
        "alpha": between(rng, 0.12, 0.25),
    }


HISTORIES = ("w_history", "b_history")
START = "w_history, b_history = [], []"
STEP_W, STEP_B = "w = w - alpha * dj_dw", "b = b - alpha * dj_db"
KEEP_W, KEEP_B = "w_history.append(w)", "b_history.append(b)"
START_RECORDED = Mistake(
    "start recorded",
    "Your histories begin with the starting point. Record only what comes after each step.",
    {START: "w_history, b_history = [w], [b]"},
)
LAST_POINT_ONLY = Mistake(
    "last point only",
    "You return only the final w and b. Return the two lists, with an entry for every step.",
    {"return w_history, b_history": "return w, b"},
)


def loop_mistakes(data: str) -> list[Mistake]:
    """Return the mistakes of a descent loop that passes `data` to the gradient function."""
    slopes = f"dj_dw, dj_db = gradient_function({data}, w, b)"
    return [
        ADDS_THE_STEP,
        RATE_LEFT_OUT,
        Mistake(
            "weights never move",
            "The weights never move. Store their new value in `w`, ready for the next step.",
            {STEP_W: ""},
        ),
        Mistake(
            "caller's array updated in place",
            "You write into the caller's `w`, so a second run would start somewhere else. "
            "`-=` changes an array; `w = w - ...` makes a new one.",
            {STEP_W: "w -= alpha * dj_dw"},
        ),
        Mistake(
            "history holds one array",
            "Every entry of w_history shows the last weights: it holds one array many times, and "
            "you keep changing that array. Make a new one at each step.",
            {START: f"{START}; w = w.copy()", STEP_W: "w -= alpha * dj_dw"},
        ),
        Mistake(
            "update not simultaneous",
            "The bias's slope is measured after the weights have moved. "
            "Ask for the gradient once per step, and use it for both.",
            {STEP_B: f"b = b - alpha * gradient_function({data}, w, b)[1]"},
        ),
        Mistake(
            "gradient always taken at the start",
            "Every gradient is measured at the starting w and b. Measure it where you are now.",
            {START: f"{START}; start = w, b", f"{data}, w, b)": f"{data}, *start)"},
        ),
        Mistake("bias never moves", "The bias never moves. It takes a step too.", {STEP_B: ""}),
        Mistake(
            "history recorded before the step",
            "Your histories are one step behind. Record w and b after the update.",
            {KEEP_W: "", KEEP_B: "", slopes: f"{KEEP_W}; {KEEP_B}; {slopes}"},
        ),
        Mistake(
            "global function called",
            "You call your own gradient_many. Call `gradient_function`, the one that is passed "
            "in, so that the loop works for any model.",
            {"= gradient_function(": "= gradient_many("},
        ),
        RETURN_IN_LOOP,
        Mistake(
            "only the last step recorded",
            "Your histories hold only the last step. Append inside the loop, and make the empty "
            "lists before it.",
            {"return w_history, b_history": "return [w], [b]"},
        ),
        START_RECORDED,
        LAST_POINT_ONLY,
    ]


NO_BRACKETS = "Only the mean gets divided. Python divides before it subtracts, so use brackets."
NOT_CENTRED = "You divide by the spread, but never subtract the mean."
INTEGER_TABLE = (
    "Your result loses its decimals when the table holds integers. An array made from it with "
    "`zeros_like` or `copy` can only hold integers too."
)
EXACT_ZERO = (
    "You catch a spread of exactly 0, but a constant column's spread can also be rounding noise, "
    "such as 1e-17. Test whether it is below 1e-9."
)
LARGE_THRESHOLD = (
    "You treat a column with a small but real spread as constant. Only a spread below 1e-9 counts."
)
IF_ON_AN_ARRAY = (
    "An `if` needs one yes or no, but your test has an answer for every column. "
    "Choose entry by entry with `np.where`, or loop over the columns."
)
PADDED = (
    "You add a little to every spread, which distorts a column whose spread is really small. "
    "Treat the constant columns separately, and leave the others exact."
)
