"""Mistakes in a gradient descent loop, which several labs ask for."""

from autograder.spec import Mistake


def in_either_step(old: str, new: str) -> list[dict[str, str]]:
    """Return edits from `old` to `new` for both w and b, and for each alone.

    `{0}` in `old` and `new` stands for the parameter's name.
    """
    return [{old.format(name): new.format(name) for name in names} for names in ("wb", "w", "b")]


ADDS_THE_STEP = Mistake(
    "adds the step",
    "You add a step, which leads uphill. The gradient points up, so the steps of both w and b are "
    "subtracted.",
    *in_either_step("{0} - alpha", "{0} + alpha"),
)
RATE_LEFT_OUT = Mistake(
    "rate left out",
    "You step by a whole slope. The steps of both w and b are scaled by alpha.",
    *in_either_step("alpha * dj_d{0}", "dj_d{0}"),
)
RETURN_IN_LOOP = Mistake(
    "return inside the loop",
    "You stop after one step. Is your `return` inside the loop?",
    {"    return": "        return"},
)
ONE_AT_A_TIME = (
    "You move one parameter, and then measure the next one's slope from the new place. "
    "Ask for the gradient once in each step, before anything moves."
)


def one_too_few(count: str) -> Mistake:
    """Return the mistake of looping over `range(1, count)`."""
    return Mistake(
        "one step too few",
        "You take one step too few. `range(n)` already has n values.",
        {f"range({count})": f"range(1, {count})"},
    )


def one_too_many(count: str) -> Mistake:
    """Return the mistake of looping over `range(count + 1)`."""
    return Mistake(
        "one step too many",
        "You take one step too many. Look at the bounds of your loop.",
        {f"range({count})": f"range({count} + 1)"},
    )


WRONG_NUMBER_OF_STEPS = Mistake(
    "wrong number of steps",
    "You take one step too few or too many. `range(n)` makes exactly n passes.",
    *one_too_few("steps").ways,
    *one_too_many("steps").ways,
)
