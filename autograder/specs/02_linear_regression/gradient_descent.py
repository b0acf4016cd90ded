from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.descent import RETURN_IN_LOOP, one_too_few, one_too_many
from autograder.specs.shared.regression import SLOPES, STEP_SLIPS
from gdutils.standins.regression import toy_cost, toy_gradient


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, steps in (
        ("", 2),
        ("", 12),
        ("a single step", 1),
        ("a start held in arrays", 3),
    ):
        hold = np.array if "arrays" in description else float
        w, b = away_from_zero(rng, 2)
        yield Call(
            description,
            x=away_from_zero(rng, 3, 15, 20),
            y=away_from_zero(rng, 3, 20, 30),
            w_in=hold(w),
            b_in=hold(b),
            alpha=between(rng, 0.12, 0.25),
            num_iters=steps,
            cost_function=Given(toy_cost),
            gradient_function=Given(toy_gradient),
        )
    for description, slope, alpha in (
        ("a start that is already level", 0, 0.25),
        ("a run whose cost rises", 8, 0.75),
    ):
        w, b = rng.integers(3, 40, 2) / 4  # Quarters add exactly, so a slope can be exactly 0.
        yield Call(
            description,
            x=np.array([2 * w + b - slope, 1, 2]),
            y=np.array([w + 3 * b - slope, 3, 4]),
            w_in=w,
            b_in=b,
            alpha=alpha,
            num_iters=4,
            cost_function=Given(toy_cost),
            gradient_function=Given(toy_gradient),
        )


STEP_W, STEP_B = "w = w - alpha * dj_dw", "b = b - alpha * dj_db"
APPEND_COST, APPEND_PAIR = "J_history.append(cost_function(x, y, w, b))", "p_history.append([w, b])"
START = "w, b = w_in, b_in"
GLOBAL_COST = {"cost_function(": "compute_cost("}
GLOBAL_GRADIENT = {"gradient_function(": "compute_gradient("}

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Before the loop, set w and b to their starting values and make two empty lists.",
        "Each pass does three things in turn: get both slopes, move both parameters, record.",
        "`gradient_function` returns a pair, which you can unpack into two names in one line.",
    ],
    parts=["w", "b", "J_history", "p_history"],
    mistakes=[
        Mistake(
            "update not simultaneous",
            "The second parameter's slope is measured after the first has moved. "
            "Ask for the gradient once per step, and use it for both.",
            {STEP_B: "b = b - alpha * gradient_function(x, y, w, b)[1]"},
            {STEP_B: "w = w - alpha * gradient_function(x, y, w, b)[0]", STEP_W: STEP_B},
        ),
        Mistake(
            "gradient always taken at the start",
            "Every step is the same, because the gradient is always the one at the start. "
            "Ask for it inside the loop, at the current w and b.",
            {SLOPES: "dj_dw, dj_db = gradient_function(x, y, w_in, b_in)"},
        ),
        *STEP_SLIPS,
        Mistake(
            "b stepped with w's gradient",
            "w and b move by the same amount. b has a slope of its own.",
            {"alpha * dj_db": "alpha * dj_dw"},
        ),
        one_too_few("num_iters"),
        one_too_many("num_iters"),
        Mistake(
            "history recorded before the step",
            "Your history is one step behind. Record the cost and the pair after the update.",
            {APPEND_COST: "", APPEND_PAIR: "", SLOPES: f"{APPEND_COST}; {APPEND_PAIR}; {SLOPES}"},
            {APPEND_COST: "", SLOPES: f"{APPEND_COST}; {SLOPES}"},
        ),
        Mistake(
            "start recorded",
            "Your histories begin with the starting point. Record only after each step.",
            {"= [], []": "= [cost_function(x, y, w, b)], [[w, b]]"},
        ),
        *[
            Mistake(
                "rate fixed inside",
                f"Your steps always use the rate {rate}. Use the argument `alpha`.",
                {START: f"w, b, alpha = w_in, b_in, {rate}"},
            )
            for rate in (0.1, 0.01, 0.001)
        ],
        Mistake(
            "start ignored",
            "You always start at zero. Start at `w_in` and `b_in`.",
            {START: "w, b = 0.0, 0.0"},
        ),
        Mistake(
            "global function called",
            "You call your own compute_cost or compute_gradient. Call the functions that are "
            "passed in, `cost_function` and `gradient_function`, so that the loop works for any "
            "model.",
            GLOBAL_COST,
            GLOBAL_GRADIENT,
            GLOBAL_COST | GLOBAL_GRADIENT,
        ),
        Mistake(
            "caller's array updated in place",
            "You change the caller's starting array, so a second run would start somewhere else. "
            "`-=` writes into an array; `w = w - ...` makes a new value.",
            {STEP_W: "w -= alpha * dj_dw", STEP_B: "b -= alpha * dj_db"},
        ),
        Mistake(
            "history holds one object",
            "Every row of p_history shows the last point: it holds one list or array many times. "
            "Append a new `[w, b]` at each step.",
            {START: f"{START}; pair = []", APPEND_PAIR: "pair[:] = w, b; p_history.append(pair)"},
        ),
        Mistake(
            "history holds one object",
            "When the start is an array, every row of p_history shows the last point: `-=` keeps "
            "changing the array that you have already appended. `w = w - ...` makes a new value.",
            {
                START: "import copy; w, b = copy.copy(w_in), b_in",
                STEP_W: "w -= alpha * dj_dw",
            },
        ),
        Mistake(
            "one list for both histories",
            "Costs and pairs end up in the same list. `a = b = []` gives one list two names: "
            "make a list for each history.",
            {"J_history, p_history = [], []": "J_history = p_history = []"},
        ),
        Mistake(
            "progress interval of zero",
            "With fewer than 10 steps, an interval such as `num_iters // 10` is 0, and `%` divides "
            "by it. Make the interval at least 1, or drop the progress line.",
            {APPEND_PAIR: f"{APPEND_PAIR}; _ % (num_iters // 10)"},
            error="by zero",
        ),
        RETURN_IN_LOOP,
    ],
)
