from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.one_weight import (
    DELTA,
    FIRST_PASS_ONLY,
    LIST_SLIPS,
    RETURN_WEIGHTS,
    UPHILL,
    WRONG_DELTAS,
    between,
)


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, x, alpha, steps in (
        ("", (1.2, 1.9), (0.02, 0.09), 2),
        ("", (0.3, 0.8), (0.11, 0.3), 6),
        ("a single step", (2.1, 2.9), (0.01, 0.04), 1),
        ("a negative input", (-1.9, -1.2), (0.02, 0.09), 3),
        ("a run that diverges", (2.1, 2.9), (0.3, 0.45), 4),
    ):
        yield Call(
            description,
            weight=between(rng, 0.2, 0.9),
            x=between(rng, *x),
            goal=between(rng, 3.1, 5.9),
            alpha=between(rng, *alpha, digits=2),
            steps=steps,
        )
    weight, goal = between(rng, -0.9, -0.2), between(rng, -5.9, -3.1)
    yield Call("a negative weight and goal", weight=weight, x=1.5, goal=goal, alpha=0.05, steps=3)
    weight = rng.integers(3, 40) / 4  # Quarters multiply exactly, so delta is exactly 0.
    description = "a start that is already the best"
    yield Call(description, weight=weight, x=2.0, goal=2 * weight, alpha=0.05, steps=3)


DERIVATIVE, STEP = "2 * delta * x", "weight = weight - alpha * derivative"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Begin with a list that holds the starting weight, and loop `steps` times.",
        "Each pass has four stages: delta, the derivative, the new weight, and recording it.",
        "Delta changes whenever the weight does, so work it out inside the loop.",
    ],
    mistakes=[
        Mistake("wrong way", UPHILL, {"weight - alpha": "weight + alpha"}),
        Mistake(
            "factor 2 missing",
            "Each step is half as long as it should be. The true derivative has a factor 2.",
            {DERIVATIVE: "delta * x"},
        ),
        Mistake(
            "input missing from the derivative",
            "Your derivative leaves out the input, which scales the step and can reverse it.",
            {DERIVATIVE: "2 * delta"},
        ),
        Mistake(
            "delta alone",
            "You step by alpha times delta. The derivative has two more factors.",
            {DERIVATIVE: "delta"},
        ),
        Mistake(
            "weight in the derivative",
            "Your derivative multiplies by the weight, where the input belongs.",
            {DERIVATIVE: "2 * delta * weight"},
        ),
        Mistake(
            "error in place of delta",
            "Your derivative uses the squared error, which has lost its sign. Use delta.",
            {DERIVATIVE: "2 * delta**2 * x"},
        ),
        Mistake(
            "alpha left out",
            "You step by the whole derivative. Alpha says what share of it to take.",
            {"alpha * derivative": "derivative"},
        ),
        Mistake(
            "alpha left out, and the 2",
            "These are the steps of `update_weight`, whose alpha is always 0.5. Use the argument "
            "`alpha` and the true derivative.",
            {"alpha * derivative": "derivative / 2"},
        ),
        Mistake(
            "weight replaced by the step",
            "You replace the weight by the step. Take the step away from the weight that you have.",
            {STEP: "weight = -alpha * derivative"},
        ),
        Mistake(
            "derivative never refreshed",
            "All your steps are the same length. Work out delta and the derivative afresh in each "
            "pass, from the latest weight.",
            {DELTA: "weights[0] * x - goal"},
        ),
        Mistake(
            "always steps from the start",
            "You take the first step again and again. Each step should start from the weight at "
            "which the last one ended.",
            {"append(weight)": "append(weight)\n        weight = weights[0]"},
        ),
        Mistake(
            "one step too few",
            "The last weight is missing. With the start, the list holds `steps + 1` weights.",
            {"range(steps)": "range(steps - 1)"},
        ),
        Mistake(
            "one step too many",
            "You take one step too many. The start is in the list, but it is not a step.",
            {"range(steps)": "range(steps + 1)"},
        ),
        Mistake(
            "old weight recorded",
            "The start appears twice, and the last weight is missing. Record the weight after "
            "each step, not before it.",
            {RETURN_WEIGHTS: "return weights[:1] + weights[:-1]"},
        ),
        Mistake("return inside the loop", FIRST_PASS_ONLY, {RETURN_WEIGHTS: "    return weights"}),
        *LIST_SLIPS,
        *WRONG_DELTAS,
    ],
)
