from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero
from autograder.specs.shared.neuron import (
    ADDED,
    BACKWARDS,
    FLOORED,
    HALF_DIVIDED,
    NOT_DIVIDED,
    ONE_SIDED,
    RUN_TOO_SHORT,
    TIMES_H,
)
from gdutils.standins.neuron import cubes_and_product


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, theta, h in (
        ("", away_from_zero(rng, 2), 0.25),
        ("", away_from_zero(rng, 4), 0.001),
        ("a single parameter", away_from_zero(rng, 1), 0.1),
        ("an array of integers", rng.permutation(5)[:3] + 1, 0.05),
        ("entries that are equal", np.repeat(away_from_zero(rng), 3), 0.1),
    ):
        yield Call(
            description, f=Given(cubes_and_product, a=int(rng.integers(2, 6))), theta=theta, h=h
        )


COPIES = "up, down = theta.astype(float), theta.astype(float)"
LOOP_HEADER = "    for i in range(len(theta)):\n"
DIFFERENCE = "f(up) - f(down)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Loop over the positions i. Each pass finds one slope, from two calls of f.",
        "f always wants the whole array. In each pass make two fresh float copies of theta, and "
        "change only entry i: up in one, down in the other.",
        "Collect the slopes in a list, or in an array from `np.zeros`, which holds floats.",
    ],
    atol=1e-7,
    mistakes=[
        Mistake("brackets missing around 2h", TIMES_H, {"(2 * h)": "2 * h"}),
        Mistake("divided by h", RUN_TOO_SHORT, {"(2 * h)": "h"}),
        Mistake("not divided", NOT_DIVIDED, {" / (2 * h)": ""}),
        Mistake("rise not bracketed", HALF_DIVIDED, {f"({DIFFERENCE})": DIFFERENCE}),
        Mistake("sign reversed", BACKWARDS, {DIFFERENCE: "f(down) - f(up)"}),
        Mistake("one side only", ONE_SIDED, {DIFFERENCE: "2 * (f(up) - f(theta))"}),
        Mistake(
            "second point not below theta",
            "One of your two points is theta itself. If you reuse one array, going down by h only "
            "undoes the nudge up. The points must lie on both sides of theta.",
            {DIFFERENCE: "f(up) - f(theta)"},
            {DIFFERENCE: "f(theta) - f(down)"},
        ),
        Mistake("values added", ADDED, {"- f": "+ f"}),
        Mistake("floor division", FLOORED, {") / ": ") // "}),
        Mistake(
            "entry replaced by the nudge",
            "You replace the entry by h or -h, so you measure the slope at 0. Add the nudge to it.",
            {"+= h": "= h", "-= h": "= -h"},
        ),
        Mistake(
            "integer array nudged",
            "When theta holds integers, your nudge is cut to a whole number. A plain copy of "
            "theta, or `zeros_like(theta)`, can only hold integers too: nudge an array of floats.",
            {COPIES: "up, down = +theta, +theta"},
            {
                "up[i] += h": "nudge = np.zeros_like(theta)",
                "down[i] -= h": "nudge[i] = h",
                DIFFERENCE: "f(theta + nudge) - f(theta - nudge)",
            },
        ),
        Mistake(
            "integer buffer",
            "Your slopes lose their decimals when theta holds integers. An array made with "
            "`zeros_like(theta)` or `theta.copy()` can only hold integers too.",
            {"np.zeros(len(theta))": "np.zeros_like(theta)"},
        ),
        Mistake(
            "one coordinate passed",
            "You pass f one entry by itself. A slope can depend on the other entries, so f needs "
            "the whole array, with that one entry nudged.",
            {DIFFERENCE: "f(up[i]) - f(down[i])"},
        ),
        Mistake(
            "all entries nudged",
            "You nudge all the entries together, so every slope is the same. Nudge one at a time.",
            {DIFFERENCE: "f(theta + h) - f(theta - h)"},
        ),
        Mistake(
            "all entries nudged",
            "You nudge all the entries together, and get one number. Each entry needs a slope of "
            "its own, from a nudge to that entry alone.",
            {LOOP_HEADER: f"    return (f(theta + h) - f(theta - h)) / (2 * h)\n{LOOP_HEADER}"},
        ),
        Mistake(
            "nudge not undone",
            "The first slope is right, but its nudge is still there when you measure the next. "
            "Start from the original values for every entry.",
            *(
                {f"{LOOP_HEADER}        {COPIES}\n": f"    {COPIES}\n{LOOP_HEADER}"} | edits
                for edits in ({}, {"(2 * h)": "(2 * h)\n        up[i] = down[i]"})
            ),
        ),
        Mistake(
            "one array under two names",
            "Every slope is 0, so f sees the same point twice. `a = b` does not copy an array: "
            "a change through one name shows through the other.",
            {COPIES: "up = down = theta.astype(float)"},
        ),
        Mistake(
            "first entry only",
            "Only the first slope is filled in. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
    ],
)
