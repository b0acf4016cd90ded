"""Cases and mistakes that the specs of lab 7 share."""

from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Given, Mistake, Rng, away_from_zero, between
from gdutils.standins.momentum import toy_slopes


def slope_and_start(rng: Rng, size: int) -> dict[str, object]:
    """Return a gradient function and a start, with slopes of both signs and magnitude 2 or more."""
    start = away_from_zero(rng, size, 0.5, 2).round(1)
    offset = np.resize([1.0, -1.0], size) * rng.choice([-1, 1]) * rng.integers(8, 15, size)
    return {"gradient": Given(toy_slopes, pull=offset), "start": start}


RUNS = (("", 2, 3), ("", 3, 5), ("a single step", 2, 1), ("a single parameter", 1, 2))


def rolls(rng: Rng) -> Iterator[Call]:
    """Yield the cases of momentum and Nesterov descent."""
    for description, size, steps in RUNS:
        alpha, beta = between(rng, 0.03, 0.15), between(rng, 0.6, 0.88)
        yield Call(description, **slope_and_start(rng, size), alpha=alpha, beta=beta, steps=steps)
    yield Call("a beta of 0", **slope_and_start(rng, 2), alpha=0.1, beta=0.0, steps=2)
    start = rng.integers(1, 20, 2) / 2
    zero_gradient = Given(toy_slopes, pull=2 * start + start[::-1])
    yield Call("slopes of 0", gradient=zero_gradient, start=start, alpha=0.125, beta=0.75, steps=2)


def adaptive_runs(rng: Rng, **betas: tuple[float, float]) -> Iterator[Call]:
    """Yield the cases of RMSProp and Adam. `betas` gives the range of each decay rate."""

    def draw_hyperparameters(epsilon: float) -> dict[str, float]:
        decay_rates = {name: between(rng, *limits) for name, limits in betas.items()}
        return {"alpha": between(rng, 0.1, 0.25), **decay_rates, "epsilon": epsilon}

    for (description, size, steps), epsilon in zip(RUNS, (1e-8, 0.5, 0.1, 1e-8), strict=True):
        yield Call(
            description, **slope_and_start(rng, size), **draw_hyperparameters(epsilon), steps=steps
        )
    # Whole numbers make the slopes exactly 0, where a missing epsilon shows as NaN.
    start = rng.integers(1, 5, 2) * 1.0
    zero_gradient = Given(toy_slopes, pull=2 * start + start[::-1])
    yield Call(
        "slopes of 0", gradient=zero_gradient, start=start, **draw_hyperparameters(1e-8), steps=1
    )


RETURN_PATH, RECORD = "return path", "path.append(w)"
UPHILL = "You walk uphill. The gradient points up, so it needs exactly one minus on its way to w."


def path_slips(move: str, slope_at: str = "gradient(w)") -> list[Mistake]:
    """Return the mistakes of a loop that records a path. `move` starts the update of w."""
    in_place = f"w {move[-1]}="
    return [
        Mistake(
            "start missing",
            "The start is missing from your path. It should be there before the first step.",
            {"path = [w]": "path = []"},
        ),
        Mistake(
            "last point missing",
            "Your path lacks its last point. With the start, it holds one point more than there "
            "are steps.",
            {RETURN_PATH: "return path[:-1]"},
        ),
        Mistake(
            "recorded before the step",
            "The start appears twice, and the last point is missing. Record w after each step.",
            {RETURN_PATH: "return path[:1] + path[:-1]"},
        ),
        Mistake(
            "last point only",
            "You return only the last point. Return the whole path.",
            {RETURN_PATH: "return w"},
        ),
        Mistake(
            "nothing recorded",
            "Your path holds only the start. Append w after each step.",
            {RECORD: "pass"},
        ),
        Mistake(
            "append outside the loop",
            "Your path holds only the first and the last point. Record w inside the loop.",
            {f"    {RECORD}": RECORD},
        ),
        Mistake(
            "return inside the loop",
            "You stop after the first step. Is your `return` inside the loop?",
            {RETURN_PATH: f"    {RETURN_PATH}"},
        ),
        Mistake(
            "one array many times",
            "Your path holds the same array many times, so its points all show the last "
            "value. `+=` and `-=` write into an array: make a new w at each step.",
            {move: in_place},
            {move: in_place, "path = [w]": "w = w.copy()\n    path = [w]"},
            {move: in_place, "path = [w]": "w = w.copy()\n    path = [start]"},
        ),
        Mistake(
            "start changed",
            "Your path is right, but you change the caller's `start`. `+=` and `-=` write into "
            "an array: work on a copy, or make a new w at each step.",
            {move: in_place, "path = [w]": "path = [w.copy()]", RECORD: "path.append(w.copy())"},
        ),
        Mistake(
            "gradient always taken at the start",
            "You measure the gradient at the start every time. Measure it afresh as w moves.",
            {slope_at: "gradient(start)"},
        ),
    ]


EXTRA_STEP = "You take one step too many. The start is in the path, but it is not a step."
TWO_ONLY = (
    "Your code works for two parameters only. `start` may have any length, so take the size of "
    "your zeros from it."
)
VELOCITY, ROLL = "v = beta * v - alpha * g", "w = w + v"
VELOCITY_SLIPS = [
    Mistake("uphill", UPHILL, {"- alpha": "+ alpha"}),
    Mistake("one step too many", EXTRA_STEP, {"range(steps)": "range(steps + 1)"}),
    Mistake("two parameters only", TWO_ONLY, {"zeros_like(start)": "zeros(2)"}, error="broadcast"),
    Mistake(
        "velocity forgotten",
        "Your path is that of plain descent. The velocity has to survive from one step to the "
        "next: set it to zero once, before the loop, and keep the share beta of it.",
        {RECORD: f"{RECORD}\n        v = 0"},
    ),
    Mistake(
        "gradient averaged in",
        "You multiply the gradient by 1 - beta. Some libraries do, but here the push is alpha "
        "times the whole gradient.",
        {"alpha * g": "alpha * (1 - beta) * g"},
    ),
    Mistake(
        "no friction",
        "You keep all of the old velocity. Keep only the share beta of it.",
        {VELOCITY: "v = v - alpha * g"},
    ),
    Mistake(
        "beta on the push too",
        "Beta multiplies the new push as well. It should shrink only the old velocity.",
        {VELOCITY: "v = beta * (v - alpha * g)"},
    ),
    Mistake(
        "old velocity reversed",
        "The old velocity enters with the wrong sign, so it brakes where it should carry on.",
        {VELOCITY: "v = -beta * v - alpha * g"},
    ),
    Mistake(
        "alpha twice",
        "Alpha is applied twice. It is in the velocity already, so w moves by the whole of v.",
        {ROLL: "w = w + alpha * v"},
    ),
    Mistake(
        "moves by the old velocity",
        "Your first step goes nowhere, because w moves before the velocity is updated.",
        {VELOCITY: "old, v = v, beta * v - alpha * g", ROLL: "w = w + old"},
    ),
    Mistake(
        "velocity does not start at zero",
        "Your ball is already moving at the start. The velocity begins at zero.",
        {"np.zeros_like(start)": "start"},
        {"np.zeros_like(start)": "np.ones_like(start)"},
    ),
]


def scaling_slips(average: str, beta: str) -> list[Mistake]:
    """Return the mistakes common to RMSProp and Adam. `average` is the term under the root."""
    root = f"np.sqrt({average})"
    divisor = f"({root} + epsilon)"
    return [
        Mistake("uphill", UPHILL, {"w - alpha": "w + alpha"}),
        Mistake(
            "epsilon under the root",
            "Your epsilon is under the root. Some libraries put it there, but here it is added "
            "afterwards.",
            {divisor: f"np.sqrt({average} + epsilon)"},
        ),
        Mistake(
            "epsilon left out",
            "Without epsilon in the divisor, a slope of 0 gives 0 / 0, which is NaN.",
            {divisor: root},
        ),
        Mistake(
            "brackets missing around the divisor",
            "Epsilon is added after the division, where it protects nothing. Put brackets "
            "around the whole divisor.",
            *(
                {divisor: f"{root} {trailing_term}"}
                for trailing_term in ("+ epsilon", "- alpha * epsilon")
            ),
        ),
        Mistake(
            "epsilon fixed",
            "You use a tiny epsilon of your own. Use the argument, which may be large.",
            {"+ epsilon": "+ 1e-8"},
        ),
        Mistake(
            "no root",
            "You divide by the average of the squares. Take its root, to get back to the size of "
            "a slope.",
            {root: average},
        ),
        Mistake(
            "caret for a power",
            "In Python, `^` is not a power. A power takes two stars: `**`.",
            {"g**2": "(g ^ 2)"},
            error="bitwise_xor",
        ),
        Mistake(
            "root of one number",
            "Something in your code takes one number and is given a whole array, as happens with "
            "`math.sqrt`. NumPy's functions work entry by entry.",
            {root: f"__import__('math').sqrt({average})"},
            error="Python scalars",
        ),
        Mistake(
            "two parameters only",
            TWO_ONLY,
            {"np.zeros_like(start)\n": "np.zeros(2)\n"},
            error="broadcast",
        ),
        Mistake(
            "slopes not squared",
            "The slopes go into s without being squared, so a negative one has no root. A power "
            "takes two stars: `**`.",
            {"g**2": "g"},
        ),
        Mistake(
            "one size for all parameters",
            "All your parameters share one value of s. Square entry by entry, with no sum, "
            "mean or dot product, so that each gets its own rate.",
            *({"g**2": f"np.{reduction}(g**2)"} for reduction in ("sum", "mean")),
        ),
        Mistake(
            "squares not averaged",
            f"The new squares go into s at full weight. Their share is 1 - {beta}.",
            {f"(1 - {beta}) * g**2": "g**2"},
        ),
        Mistake(
            "shares swapped",
            f"The two shares in s have changed places. {beta} is the share of the old average.",
            {f"{beta} * s + (1 - {beta})": f"(1 - {beta}) * s + {beta}"},
        ),
        Mistake(
            "squares forgotten",
            "Your s holds only the latest squares. Set it to zero once, before the loop, and "
            "carry it from step to step.",
            {f"{beta} * s + ": ""},
        ),
        Mistake(
            "old squares never fade",
            f"You keep all of the old s. Keep only the share {beta} of it.",
            {f"{beta} * s + ": "s + "},
        ),
        *path_slips("w = w -"),
    ]
