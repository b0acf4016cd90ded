from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero
from autograder.specs.shared.autodiff import loss_slips
from gdutils.standins import autodiff as standins


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, y in (
        ("", [1, 0]),
        ("", [0, 1, 1]),
        ("", [0, 0, 1, 0, 1, 0]),
        ("a single sample", [0]),
    ):
        w, b = away_from_zero(rng, low=1.1, high=2), away_from_zero(rng, high=0.9)
        yield Call(description, x=away_from_zero(rng, len(y), 1, 3), y=np.array(y), w=w, b=b)


POSITIVE_TERM, NEGATIVE_TERM = "y * np.log(p)", "(1 - y) * np.log(1 - p)"
LOSSES = f"{POSITIVE_TERM} + {NEGATIVE_TERM}"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Go in three stages: the scores, then the probabilities, then the mean of the charges.",
        "Each sample pays one of two charges. `np.where(condition, a, b)` chooses entry by entry, "
        "and so does multiplying by something that is 1 or 0.",
        "The log of a probability is negative, and a loss should be positive.",
    ],
    call=standins.value_and_slopes,
    rows=["x", "y"],
    mistakes=[
        *loss_slips(f"np.mean({LOSSES})", LOSSES),
        Mistake(
            "minus missing",
            "Your loss is negative. The log of a probability is below 0, so a charge is minus it.",
            {"-np.mean": "np.mean"},
        ),
        Mistake(
            "minus on one charge only",
            "One of your two charges has the wrong sign. Both are minus a log: check the brackets.",
            {LOSSES: f"{POSITIVE_TERM} - {NEGATIVE_TERM}"},
            {LOSSES: f"-{POSITIVE_TERM} + {NEGATIVE_TERM}"},
        ),
        Mistake(
            "yes and no exchanged",
            "Yes and no have changed places. Check the minus in the exponent, and which charge "
            "goes with y = 1.",
            {"np.exp(-z)": "np.exp(z)"},
        ),
        Mistake(
            "denominator not bracketed",
            "Your probabilities are above 1, so a log fails. Check the formula for p, and the "
            "brackets around its denominator.",
            {"1 / (1 + np.exp(-z))": "1 / 1 + np.exp(-z)"},
        ),
        Mistake(
            "no charge for a no",
            "Only the yeses are charged. A no pays too.",
            {f" + {NEGATIVE_TERM}": ""},
        ),
        Mistake(
            "no charge for a yes",
            "Only the noes are charged. A yes pays too.",
            {f"{POSITIVE_TERM} + ": ""},
        ),
        Mistake(
            "wrong charge for a no",
            "The yeses are charged rightly. For a no, take the log of the whole of 1 - p.",
            {"np.log(1 - p)": "(1 - np.log(p))"},
            {"np.log(1 - p)": "np.log(p)"},
            {"np.log(1 - p)": "np.log(1 + p)"},
            {"np.log(1 - p)": "(1 - p)"},
        ),
        Mistake(
            "charge not chosen by y",
            "Some samples pay the wrong charge, or both. A yes pays only the first, and a no only "
            "the second.",
            {LOSSES: "np.log(p) + np.log(1 - p)"},
            {LOSSES: f"np.log(p) + {NEGATIVE_TERM}"},
            {LOSSES: f"{POSITIVE_TERM} + np.log(1 - p)"},
            {LOSSES: f"{POSITIVE_TERM} + y * np.log(1 - p)"},
        ),
        Mistake(
            "if on an array",
            "An `if` needs one yes or no, but `y` holds one for each sample. Choose the charge "
            "sample by sample, in a loop or with `np.where`.",
            {LOSSES: "np.log(p) if y == 1 else np.log(1 - p)"},
            error="truth value",
        ),
        Mistake(
            "logs left out",
            "You average the probabilities themselves. A charge is minus the log of one.",
            {LOSSES: "y * p + (1 - y) * (1 - p)"},
        ),
        Mistake(
            "log of the raw score",
            "You take logs of the scores, which are not probabilities. Turn them into p first.",
            {"1 / (1 + np.exp(-z))": "z"},
        ),
        Mistake(
            "column times flat array",
            "Every answer is paired with every probability, as happens when a column meets a flat "
            "array. Keep both 1-D.",
            {"w * x": "w * x[:, None]"},
        ),
        Mistake(
            "log to another base",
            "Your logarithm has the wrong base. The natural logarithm, ln, is `np.log`.",
            {"-np.mean": "-np.log10(np.e) * np.mean"},
            {"-np.mean": "-np.log2(np.e) * np.mean"},
        ),
        Mistake(
            "squared error",
            "You return the squared error of the probabilities. Charge the logs instead.",
            {LOSSES: "-((p - y) ** 2)"},
        ),
        Mistake(
            "math.exp on an array",
            "The functions in `math` take one plain number. Use those of `np`.",
            {"np.exp(-z)": "__import__('math').exp(-z)"},
            error="Python scalars|real number",
        ),
    ],
)
