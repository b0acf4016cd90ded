from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero, between
from gdutils.standins.overfitting import toy_errors, toy_step

ZERO, CLOSE = "errors of 0 or less", "errors that differ very little"
# The rank of the error at the start, and after each step.
RUNS = (
    ("", [7, 5, 2, 3, 4, 6, 1, 0], 2, 7),
    ("an error that rises for a while, and then falls again", [9, 6, 7, 8, 2, 5, 4, 3, 1, 0], 3, 9),
    ("a run that is still improving at max_steps", [5, 4, 3, 2, 1, 0], 2, 3),
    ("a run that reaches max_steps while it waits", [5, 4, 1, 2, 3, 0], 4, 4),
    ("an error that equals the lowest so far", [4, 3, 1, 1, 2, 0], 2, 5),
    ("a start that is better than every step", [0, 2, 3, 1, 4], 1, 4),
    (ZERO, [9, 4, 2, 3, 5, 1, 0], 2, 6),
    (ZERO, [9, 4, 1, 0, 3, 5, 2], 2, 6),
    (CLOSE, [7, 5, 4, 2, 3, 6, 0], 2, 6),
)


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, ranks, patience, max_steps in RUNS:
        error_values = (rng.uniform(100, 900) + np.cumsum(rng.uniform(20, 90, 10))).round()
        if description == ZERO:
            error_values -= error_values[2]
        elif description == CLOSE:  # Exact even in float32.
            error_values = rng.integers(1, 8) + np.arange(10) / 2**20
        yield Call(
            description,
            w=away_from_zero(rng, 2, low=0.1, high=0.8),
            b=between(rng, 0.05, 0.35),
            step_function=Given(toy_step),
            error_function=Given(toy_errors, by_step=error_values[ranks].tolist()),
            patience=patience,
            max_steps=max_steps,
        )


BETTER, RESET = "if error < lowest:", "lowest, waited = error, 0"
KEEP, RETURN = "best_w, best_b = w, b", "return best_w, best_b, errors"
STEP, STOP_CONDITION = "w, b = step_function(w, b)", "waited == patience"
START = "errors, lowest, waited = [], np.inf, 0"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Keep four things as you go: the errors, the lowest of them, the w and b that gave it, "
        "and how many steps you have waited since.",
        "Start the lowest error at `np.inf`, so that the first step always sets a record.",
        "Each pass: step, measure, append. A record sets the wait back to 0, and anything else "
        "adds 1 to it. Leave the loop with `break` when the wait reaches patience.",
    ],
    parts=["best_w", "best_b", "errors"],
    mistakes=[
        Mistake(
            "last model returned",
            "You return the model at which you stopped, which has been getting no better for a "
            "while. Keep the w and b of the lowest error, and return those.",
            {RETURN: "return w, b, errors"},
        ),
        Mistake(
            "best bias not kept",
            "You return the best weights with the last bias. Keep both when a record is set.",
            {RETURN: "return best_w, b, errors"},
        ),
        Mistake(
            "wait never reset",
            "Your count of bad steps never goes back to 0. Only steps in a row count, so a new "
            "record starts it afresh.",
            {RESET: "lowest = error"},
        ),
        Mistake(
            "compared with the step before",
            "You compare each error with the one before it. A step is only an improvement if it "
            "beats the lowest error so far.",
            {"waited += 1": "waited += 1; lowest = error"},
        ),
        Mistake(
            "a tie counts as better",
            "An error that only equals the lowest one is no improvement. With `<=`, a run that "
            "has gone flat would never stop.",
            {BETTER: "if error <= lowest:"},
        ),
        Mistake(
            "waits a step too long",
            "You wait one step too long. Stop as soon as `patience` steps in a row have failed.",
            {STOP_CONDITION: "waited > patience"},
        ),
        Mistake(
            "waits a step too few",
            "You stop one step too soon. The step that sets a record is not among the `patience` "
            "steps that set none: look at where your count starts, and where it ends.",
            {RESET: "lowest, waited = error, 1"},
            {RESET: "lowest, waited = error, 1", STOP_CONDITION: "waited >= patience"},
            {STOP_CONDITION: "waited == patience - 1"},
        ),
        Mistake(
            "no patience",
            "You stop at the first step that fails to improve. Wait for `patience` of them in a "
            "row.",
            {STOP_CONDITION: "waited == 1"},
        ),
        Mistake(
            "never stops early",
            "You always take max_steps steps. Leave the loop when your patience runs out.",
            {STOP_CONDITION: "False"},
            {"break": "continue"},
        ),
        Mistake(
            "lowest error never updated",
            "Every step counts as a record, because the lowest error so far never changes. Store "
            "it along with the best w and b.",
            {RESET: "waited = 0"},
        ),
        Mistake(
            "start competes",
            "The starting point takes part in your comparison, or in your list. Only the models "
            "after each step do, so the first step always sets a record.",
            {START: f"errors, lowest, waited = [], error_function(w, b), 0; {KEEP}"},
            {START: f"lowest = error_function(w, b); errors, waited = [lowest], 0; {KEEP}"},
        ),
        Mistake(
            "measured before the step",
            "Your errors are one step behind. Take the step first, and then measure.",
            {"error = error_function(w, b)": "", STEP: f"error = error_function(w, b); {STEP}"},
        ),
        Mistake(
            "last error not recorded",
            "The error of the step on which you stop is missing. Append it before you `break`.",
            {"break": "errors.pop(); break"},
        ),
        Mistake(
            "step not kept",
            "Your model never gets beyond its first step. Store what step_function returns in "
            "`w` and `b`, for the next step to start from.",
            {START: f"{START}; start = w, b", STEP: "w, b = step_function(*start)"},
        ),
    ],
)
