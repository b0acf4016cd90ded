"""Mistakes that the specs of lab 6 share."""

from autograder.spec import Mistake
from autograder.specs.shared.descent import RETURN_IN_LOOP, one_too_many
from gdutils.standins.autodiff import PLAIN_NUMPY

UPHILL = "You walk uphill. The gradient points up, so the step is subtracted."
SAME_STEP = (
    "Every step is the same, because the gradient is always the one at the start. "
    "Ask for it inside the loop, at the place that you have reached."
)
LOOP_SLIPS = [
    one_too_many("steps"),
    RETURN_IN_LOOP,
    Mistake(
        "rate left out",
        "You step by the whole gradient. Multiply it by `alpha`.",
        {"    for _": "    alpha = 1\n    for _"},
    ),
    *[
        Mistake(
            "rate fixed inside",
            f"Your steps always use the rate {rate}. Use the argument `alpha`.",
            {"    for _": f"    alpha = {rate}\n    for _"},
        )
        for rate in (0.1, 0.01)
    ],
]
GRAD_OF_A_NUMBER = (
    "You give `grad` the function's result. Give it the function itself, with no brackets after "
    "its name, and then call what `grad` returns."
)


def loss_slips(mean: str, terms: str) -> list[Mistake]:
    """Return the mistakes of any loss whose solution takes the `mean` of its `terms`."""
    return [
        Mistake(
            "not averaged",
            "You add up over the samples. Take the mean, so that more data is not a larger loss.",
            {"np.mean": "np.sum"},
        ),
        Mistake(
            "one loss per sample",
            "You return an array with several numbers. A loss is one number: the mean over the "
            "samples.",
            {mean: f"({terms})"},
            error="one number is wanted",
        ),
        Mistake(
            "bias left out",
            "Your result is the one for b = 0. The bias belongs in every prediction.",
            {"x + b": "x"},
        ),
        Mistake(
            "bias subtracted",
            "The bias has the wrong sign. The line is w times x, plus b, and a minus in front of "
            "it needs brackets around the whole.",
            {"x + b": "x - b"},
        ),
        Mistake(
            "weight left out",
            "Your result does not depend on w. Each prediction is w times x, plus b.",
            {"w * x": "x"},
        ),
        Mistake(
            "x left out",
            "Every sample gets the same prediction. Multiply the weight by that sample's x.",
            {"w * x": "w"},
        ),
        Mistake(
            "bias added first",
            "You add the bias before multiplying. The weight should multiply only x.",
            {"w * x + b": "w * (x + b)"},
        ),
        Mistake(
            "rounded",
            "You round the loss. A rounded number does not move when w moves a little, so its "
            "slopes are 0.",
            {mean: f"np.round({mean}, 2)"},
            {mean: f"np.round({mean}, 4)"},
        ),
        Mistake(
            "w and b swapped",
            "w and b have changed places: the weight is the one that multiplies x.",
            {"w * x + b": "b * x + w"},
        ),
        Mistake(
            "last sample only",
            "Only the last sample counts. In a loop, add to the total with `+=`.",
            {mean: f"({terms})[-1] / len(x)"},
        ),
        Mistake(
            "first sample only",
            "Only the first sample counts. Is your `return` inside the loop?",
            {mean: f"({terms})[0] / len(x)"},
        ),
        Mistake(
            "wrapper taken off",
            "Something in your loss wants a plain number, and autograd loses track there. Look "
            "for `float`, `round`, `.item()` or a function from `math`, and use those of `np`.",
            {mean: f"float({mean})"},
            error="cannot follow.*(real number|__round__|'item')",
        ),
        Mistake(
            "plain NumPy array",
            "Autograd's wrapped numbers cannot go into an ordinary array. Look for a line that "
            "assigns to an array's entries, or that makes an array without this lab's `np`.",
            {mean: f"np.mean(__import__('numpy').array({terms}))"},
            error="cannot follow.*(array element|__array_ufunc__)",
        ),
        Mistake(
            "operation that autograd lacks",
            "Your loss runs on plain numbers, but it uses something that autograd cannot "
            "differentiate. Compare it with the table above the `mse` exercise.",
            {"np.mean": "np.average"},
            error="cannot follow",
        ),
        Mistake(
            "np is plain NumPy",
            PLAIN_NUMPY,
            {"def ": "import numpy as np\ndef ", mean: f"np.mean(np.array({terms}))"},
            error="is now plain NumPy",
        ),
    ]
