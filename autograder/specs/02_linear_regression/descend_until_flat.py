from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.regression import SLOPES, STEP_SLIPS
from gdutils.standins.regression import toy_gradient

BOUNDARY_CASE = "a slope whose size is exactly the tolerance"


def generate_cases(rng: Rng) -> Iterator[Call]:
    # Each row gives the slopes at the start, so that both are the last to settle somewhere.
    for description, slopes, tolerance, max_steps in (
        ("", (-9, 2), 0.5, 100),
        ("", (7, -9), 0.001, 200),
        ("a start where only dj_dw is small", (0.01, -6), 0.3, 100),
        ("a start where only dj_db is small", (-5, 0.01), 0.3, 100),
        ("a run that reaches max_steps", (8, 5), 0.001, 4),
        ("a start that is already level", (0.4, -0.4), 0.5, 50),
        (BOUNDARY_CASE, (0.5, 0.25), 0.5, 50),
        (BOUNDARY_CASE, (0.25, -0.5), 0.5, 50),
    ):
        w, b = away_from_zero(rng, 2)
        if description == BOUNDARY_CASE:
            # Quarters are stored exactly, so no rounding can break the tie.
            w, b = np.round([4 * w, 4 * b]) / 4
            dj_dw, dj_db = slopes
        else:
            dj_dw, dj_db = np.multiply(slopes, rng.uniform(0.9, 1.1, 2))
        yield Call(
            description,
            x=np.round([2 * w + b - dj_dw, 1.0], 3),
            y=np.round([w + 3 * b - dj_db, 2.0], 3),
            w=w,
            b=b,
            alpha=between(rng, 0.12, 0.2, 4),
            tolerance=tolerance,
            max_steps=max_steps,
            gradient_function=Given(toy_gradient),
        )


STOP_CONDITION = "abs(dj_dw) < tolerance and abs(dj_db) < tolerance"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Use a counter, and a loop that ends when it reaches max_steps.",
        "In each pass: get the slopes, leave with `break` if both are small, else step and count.",
    ],
    parts=["w", "b", "steps"],
    mistakes=[
        Mistake(
            "either slope",
            "You stop as soon as one slope is small. The ground is level only when both are.",
            {" and ": " or "},
        ),
        Mistake(
            "sign of the slope",
            "You stop on a steep negative slope, because it is less than the tolerance. "
            "Compare the size of each slope.",
            {STOP_CONDITION: "dj_dw < tolerance and dj_db < tolerance"},
        ),
        Mistake(
            "one slope tested",
            "You test only one of the slopes against the tolerance. Test both.",
            *({STOP_CONDITION: f"abs({slope}) < tolerance"} for slope in ("dj_dw", "dj_db")),
        ),
        Mistake(
            "length of the gradient",
            "You test the length of the whole gradient. That is a fine rule too, but this task "
            "compares each slope with the tolerance separately.",
            {STOP_CONDITION: "np.hypot(dj_dw, dj_db) < tolerance"},
        ),
        Mistake(
            "size of the step",
            "You compare the step with the tolerance. Compare the slopes, before alpha comes in.",
            {STOP_CONDITION: "max(abs(dj_dw), abs(dj_db)) * alpha < tolerance"},
        ),
        Mistake(
            "tests after stepping",
            "You take one more step after the slopes are small. Test before you step.",
            *(
                {"break": f"return w - alpha * dj_dw, b - alpha * dj_db, {count}"}
                for count in ("steps", "steps + 1")
            ),
        ),
        Mistake(
            "stops at the tolerance",
            "You stop when a slope's size equals the tolerance. It has to be less: look at `<` "
            "against `<=`, or at `>` against `>=`.",
            {STOP_CONDITION: "abs(dj_dw) <= tolerance and abs(dj_db) <= tolerance"},
            {STOP_CONDITION: "abs(dj_dw) <= tolerance and abs(dj_db) < tolerance"},
            {STOP_CONDITION: "abs(dj_dw) < tolerance and abs(dj_db) <= tolerance"},
        ),
        Mistake(
            "gradient always taken at the start",
            "Your slopes never change, because they are always the ones at the start. "
            "Ask for the gradient again after every step.",
            {
                SLOPES: "dj_dw, dj_db = first",
                "steps = 0": "steps, first = 0, gradient_function(x, y, w, b)",
            },
        ),
        *STEP_SLIPS,
        Mistake(
            "count one too high",
            "Your w and b are right, but your count is one too high. Count the steps taken, not "
            "the looks at the gradient.",
            {"return w, b, steps": "return w, b, min(steps + 1, max_steps)"},
        ),
        Mistake(
            "count starts at 1",
            "You count one step before you have taken any. Start the count at 0.",
            {"steps = 0": "steps = 1"},
        ),
        Mistake(
            "never stops early",
            "You always take max_steps steps. Leave the loop as soon as both slopes are small.",
            {"break": "pass"},
        ),
        Mistake(
            "limit ignored",
            "You go on past max_steps. The loop needs that second way to end.",
            {"steps < max_steps": "True"},
        ),
        Mistake(
            "one step past the limit",
            "You take one step more than max_steps.",
            {"steps < max_steps": "steps <= max_steps"},
        ),
        Mistake(
            "count short at the limit",
            "When the limit is reached, your count is one short. After `for i in range(n)` has run "
            "to its end, i is n - 1.",
            {"return w, b, steps": "return w, b, min(steps, max_steps - 1)"},
        ),
        Mistake(
            "nothing returned at the limit",
            "When the limit is reached, you return nothing. Add a `return` after the loop.",
            {"return w, b, steps": "return (w, b, steps) if steps < max_steps else None"},
        ),
    ],
)
