from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.descent import ONE_AT_A_TIME
from gdutils.standins.divergence import cubed, toy_slope


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, start, steps in (
        ("", away_from_zero(rng), 2),
        ("", away_from_zero(rng), 6),
        ("a start that is an array", away_from_zero(rng, 2), 3),
        ("a start that is an array of integers", rng.integers(-3, 3, 3), 4),
        ("no steps at all", away_from_zero(rng), 0),
    ):
        gradient = Given(toy_slope, shift=between(rng, 13, 19))
        yield Call(
            description, gradient=gradient, start=start, rate=between(rng, 0.11, 0.19), steps=steps
        )
    # From 14 to 18, the fifth step stays below 1e280 and the sixth is far beyond any float.
    # A message shows the shortest failing call, so a long array keeps this one a last resort.
    mixed = np.append(-between(rng, 14, 18), rng.uniform(0.5, 1, 4).round(2))
    for start in (between(rng, 14, 18), mixed):
        rate = between(rng, 0.4, 0.6)
        yield Call("a run that overflows", gradient=Given(cubed), start=start, rate=rate, steps=8)
    start = rng.integers(3, 40) / 4
    gradient = Given(toy_slope, shift=2 * start)
    yield Call(
        "a start where the slope is zero", gradient=gradient, start=start, rate=0.25, steps=3
    )


STEP, RECORD = "w = w - rate * gradient(w)", "path.append(w)"
IN_PLACE = "w -= rate * gradient(w)"
EARLY_STOPS = [
    f"if not np.all({is_finite}):\n            break" for is_finite in ("np.isfinite(w)", "w == w")
]

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Keep the current position in a variable, and a list that begins with the start.",
        "In each pass of the loop, call `gradient` at the current position, move, and then add the "
        "new position to the list.",
        "If each step makes a new value, numbers, arrays and overflow need no special treatment.",
    ],
    mistakes=[
        Mistake(
            "adds the step",
            "You walk uphill. The gradient points up, so the step goes against it.",
            {"w - rate": "w + rate"},
        ),
        Mistake(
            "rate left out",
            "You step by the whole gradient. Scale it by the argument `rate`.",
            {"rate * ": ""},
        ),
        Mistake(
            "rate fixed inside",
            "You use the same rate whatever is passed in. Use the argument `rate`.",
            *({"rate * ": f"{fixed} * "} for fixed in (0.01, 0.1, 0.25)),
        ),
        Mistake(
            "gradient always taken at the start",
            "All your moves are the same. Ask for the gradient again at each new position.",
            {"gradient(w)": "gradient(start)"},
        ),
        Mistake(
            "every step leaves from the start",
            "Every step sets off from the start. It should set off from where the last one ended.",
            {"w - rate": "start - rate"},
            {STEP: "w = start - rate * gradient(start)"},
        ),
        Mistake(
            "move taken for the position",
            "You replace the position with the move. Subtract the move from the position.",
            {"w - rate": "-rate"},
            {"w - rate": "rate"},
        ),
        Mistake(
            "start not recorded",
            "The steps are right, but the path should begin with the start itself.",
            {"path = [w]": "path = []"},
        ),
        Mistake(
            "last position missing",
            "Your path lacks its last position. With the start, it holds `steps + 1` of them: "
            "count your passes, and record after moving.",
            {"range(steps)": "range(steps - 1)"},
            {"return path": "return path[:-1]"},
        ),
        Mistake(
            "one step too many",
            "You take one step too many. The start is in the path, but it is not a step.",
            {"range(steps)": "range(steps + 1)"},
        ),
        Mistake(
            "recorded before the step",
            "The start appears twice, and the last position is lost. Move first, and then record.",
            {"return path": "return [start] + path[:-1]"},
        ),
        Mistake(
            "end only",
            "You return only the last position. Return the whole path.",
            {"return path": "return w"},
        ),
        Mistake(
            "recorded outside the loop",
            "Only the start and the end are recorded. Record inside the loop, after every step.",
            {f"    {RECORD}": RECORD},
        ),
        Mistake(
            "return inside the loop",
            "You return after the first step. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
        Mistake(
            "caller's array updated in place",
            "You write into the caller's array. `-=` changes an array where it is, and cannot put "
            "fractions into one of integers. Make a new value at each step.",
            {STEP: IN_PLACE},
            {STEP: IN_PLACE, "[w]": "[np.copy(w)]", RECORD: "path.append(np.copy(w))"},
            error="Cannot cast",
        ),
        Mistake(
            "one array recorded many times",
            "Your path holds the same array many times, so its rows all show the last position. "
            "`-=` changes an array where it is: make a new one at each step.",
            *(
                {"w = start": f"w = {copy}", "[w]": first, STEP: IN_PLACE}
                for copy in ("start * 1.0", "np.array(start, dtype=float)")
                for first in ("[w]", "[start]")
            ),
        ),
        Mistake(
            "integer copy updated in place",
            "A copy of an array of integers holds integers too, and `-=` cannot put fractions "
            "into it. Ask for floats when you copy, or make a new value at each step.",
            {
                "w = start": "w = np.copy(start)",
                "[w]": "[start]",
                STEP: IN_PLACE,
                RECORD: "path.append(w.copy())",
            },
            error="Cannot cast",
        ),
        Mistake(
            "arrays only",
            "Your code fails when `start` is a plain number, which has no `.copy()`, no length and "
            "no shape. If each step makes a new value, you need none of them.",
            {"w = start": "w = start.copy()"},
            {"w = start": "w = start\n    len(w)"},
            error="'float' object has no attribute|has no len",
        ),
        Mistake(
            "one parameter at a time",
            ONE_AT_A_TIME,
            {
                STEP: "for moving in np.eye(np.size(w)):\n"
                "            w = w - rate * gradient(w) * moving.reshape(np.shape(w))"
            },
        ),
        Mistake(
            "integer buffer",
            "Your positions lose their decimals when `start` holds integers. An array that is "
            "made from it can only hold integers too, unless you ask for floats.",
            {"= w - rate * gradient(w)": "= (w - rate * gradient(w)).astype(np.array(w).dtype)"},
        ),
        Mistake(
            "numbers only",
            "Your code fails when `start` is an array. A whole array does not fit into `float()`, "
            "or into one entry of a 1-D array. A list can hold positions of any form.",
            {"w = start": "w = float(start)"},
            {"w = start": "w = start\n    np.zeros(1)[0] = w"},
            error="Python scalars|with a sequence",
        ),
        Mistake(
            "stops at overflow",
            "You stop when the numbers overflow. This task wants every step, `inf` and `nan` too.",
            *({RECORD: f"{RECORD}\n        {stop}"} for stop in EARLY_STOPS),
            *({RECORD: f"{stop}\n        {RECORD}"} for stop in EARLY_STOPS),
        ),
        Mistake(
            "gradient not called",
            "`gradient` is a function. Call it at the current position to get something that you "
            "can multiply.",
            {"gradient(w)": "gradient"},
            error="and 'function'|'function' and",
        ),
    ],
)
