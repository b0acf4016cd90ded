"""Cases and mistakes that the specs of lab 1 share."""

from collections.abc import Iterator
from functools import partial

from autograder import spec
from autograder.spec import Call, Mistake, Rng

between = partial(spec.between, digits=1)  # This lab's sums are meant to be done by hand.


def guesses(rng: Rng) -> Iterator[Call]:
    """Yield cases of a weight, an input and a goal."""
    # The ranges keep every delta well away from 0, 1 and 2, where wrong formulas give right values.
    for description, weight, x, goal in (
        ("", (2.1, 3.9), (2.1, 2.9), (0.2, 0.9)),
        ("", (0.2, 0.8), (1.2, 1.9), (5.1, 8.9)),
        ("a negative input", (1.2, 2.9), (-3.9, -2.1), (1.1, 1.9)),
        ("a negative weight and goal", (-0.9, -0.2), (1.2, 1.9), (-8.9, -5.1)),
        ("an input of 0", (1.2, 3.9), (0, 0), (4.1, 6.9)),
    ):
        yield Call(
            description, weight=between(rng, *weight), x=between(rng, *x), goal=between(rng, *goal)
        )
    small_weight, small_input = between(rng, 1.2, 1.9), between(rng, 2.1, 2.9)
    close_goal = round(small_weight * small_input + between(rng, 0.0011, 0.0039, digits=4), 4)
    yield Call("a very small miss", weight=small_weight, x=small_input, goal=close_goal)


DELTA = "weight * x - goal"
WRONG_DELTAS = [
    Mistake(
        "input left out",
        "You compare the weight itself with the goal. Compare the prediction, which depends on "
        "the input too.",
        {DELTA: "weight - goal"},
    ),
    Mistake(
        "input added",
        "Your prediction adds the weight and the input. It should multiply them.",
        {DELTA: "weight + x - goal"},
    ),
    Mistake(
        "goal added",
        "You add the goal to the prediction. Delta is the difference between them.",
        {DELTA: "weight * x + goal"},
    ),
    Mistake(
        "goal left out",
        "You use the prediction where delta belongs. It still has to be compared with the goal.",
        {DELTA: "weight * x"},
    ),
    Mistake(
        "goal subtracted first",
        "You subtract the goal from the input and multiply afterwards. Make the prediction first.",
        {DELTA: "weight * (x - goal)"},
    ),
]


def rounded(result: str, most_digits: int = 2) -> Mistake:
    """Return the mistake of rounding `result`, to each digit count up to `most_digits`."""
    return Mistake(
        "result rounded",
        "Your result is rounded, so very small misses are lost. Return it as it is.",
        *({f"return {result}": f"return round({result}, {n})"} for n in range(1, most_digits + 1)),
    )


RETURN_WEIGHTS = "return weights"
LIST_SLIPS = [
    Mistake(
        "start missing",
        "The starting weight is missing. It should be in the list before the loop begins.",
        {"weights = [weight]": "weights = []"},
    ),
    Mistake(
        "last weight only",
        "You return only the last weight. Return the whole list.",
        {RETURN_WEIGHTS: "return weights[-1]"},
    ),
    Mistake(
        "nothing recorded",
        "Your list holds only the starting weight. Is each new weight appended, and does the loop "
        "get that far?",
        {"weights.append(weight)": "pass"},
    ),
    Mistake(
        "append outside the loop",
        "Your list holds only the first and the last weight. Indent the `append`, so that it is "
        "inside the loop.",
        {"    weights.append(weight)": "weights.append(weight)"},
    ),
    Mistake(
        "result of append kept",
        "`append` changes the list and gives back None. Call it on a line of its own, without "
        "`=` in front.",
        {"weights.append(weight)": "weights = weights.append(weight)"},
        error="'NoneType' object has no attribute 'append'",
    ),
]
FIRST_PASS_ONLY = "You stop after the first pass of the loop. Is your `return` inside it?"
UPHILL = (
    "Your weight moves the wrong way, so the error grows. Delta is the prediction minus the goal, "
    "and the change is subtracted from the weight: one of those two is reversed."
)
