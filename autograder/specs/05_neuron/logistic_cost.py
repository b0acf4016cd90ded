from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.neuron import SCORE, SCORE_MISTAKES, samples


def generate_cases(rng: Rng) -> Iterator[Call]:
    yield from samples(rng)
    # Sure and right, and sure and wrong, for each of the two targets.
    X, y = np.array([[1.0], [2.0], [-1.0], [-3.0]]), np.array([1, 0, 0, 1])
    for low, high in ((42, 60), (800, 1000)):
        w = rng.integers(low, high, 1) * 1.0
        yield Call("scores so large that the sigmoid saturates", X=X, y=y, w=w, b=0.5)


LOSSES = "y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z)"


def format_textbook_cost(p: str = "sigmoid(z)", pad: float = 0) -> str:
    return f"-y * np.log({p} + {pad}) - (1 - y) * np.log(1 - {p} + {pad})"


def expand_cost_forms(edits: dict[str, str]) -> list[dict[str, str]]:
    """Return `edits` for both the numerically stable and the textbook form of the cost."""
    return [edits, edits | {LOSSES: format_textbook_cost()}]


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Find the scores first. You do not need the sigmoid at all.",
        "Each charge has the form log(e^0 + e^something), which is one call of `np.logaddexp`.",
        "The something is -z where the target is 1, and z where it is 0. Choose by multiplying "
        "with y and 1 - y, or with an `if` in a loop. Then take the mean.",
    ],
    rows=["X", "y"],
    mistakes=[
        *SCORE_MISTAKES,
        Mistake(
            "minus missing",
            "Your cost is negative. The log of a probability is below zero, so a charge is minus "
            "that log; the forms with log(1 + ...) have that minus built in.",
            *expand_cost_forms({"np.mean": "-np.mean"}),
        ),
        Mistake(
            "not averaged",
            "Your cost is m times too large: it is the sum of the charges, not their mean.",
            *expand_cost_forms({"np.mean": "np.sum"}),
        ),
        Mistake(
            "halved",
            "Your cost is half the expected one. The cross-entropy is a plain mean, with no half.",
            *expand_cost_forms({"np.mean": "0.5 * np.mean"}),
        ),
        Mistake(
            "charges not combined",
            "You return the charge of every sample. The cost is one number, their mean.",
            *expand_cost_forms({"np.mean(charges)": "charges"}),
        ),
        Mistake(
            "every label with every prediction",
            "Every target is paired with every score. That happens when a column of shape (m, 1) "
            "meets a flat array: NumPy makes an m by m table. Keep both flat.",
            *expand_cost_forms({SCORE: f"({SCORE})[:, None]"}),
        ),
        Mistake(
            "targets swapped",
            "You charge for being right. A target of 1 should be cheap when the score is large "
            "and positive: look at which term goes with which target.",
            *expand_cost_forms({SCORE: f"-({SCORE})"}),
        ),
        Mistake(
            "log of the raw score",
            "You take the log of the score itself, which may be negative and then gives nan. The "
            "p in the textbook formula is the sigmoid of the score.",
            {LOSSES: format_textbook_cost("z")},
        ),
        Mistake(
            "breaks when saturated",
            "You are right for moderate scores, but large ones give nan or inf: p is rounded to "
            "exactly 0 or 1, or the exponential overflows. Go from the score to the charge in one "
            "move, with `np.logaddexp`.",
            {LOSSES: format_textbook_cost()},
            {LOSSES: "-np.log(np.where(y, sigmoid(z), 1 - sigmoid(z)))"},
            {LOSSES: "y * np.log(1 + np.exp(-z)) + (1 - y) * np.log(1 + np.exp(z))"},
            {LOSSES: "np.log(1 + np.exp(np.where(y, -z, z)))"},
        ),
        Mistake(
            "logs padded with an epsilon",
            "Keeping p away from 0 and 1 with a tiny number avoids nan, but it caps the charge, so "
            "a badly wrong neuron has no slope to follow. Work from the score, not from p.",
            *({LOSSES: format_textbook_cost(pad=10.0**-k)} for k in (7, 8, 9, 10, 12, 15)),
            *(
                {LOSSES: format_textbook_cost(f"sigmoid(z).clip(1e-{k}, 1 - 1e-{k})")}
                for k in (7, 8, 9, 10, 12, 15)
            ),
        ),
        Mistake(
            "one term only",
            "Only the samples of one target are charged. Both the 0s and the 1s need their term.",
            {LOSSES: "y * np.logaddexp(0, -z)"},
            {LOSSES: "(1 - y) * np.logaddexp(0, z)"},
        ),
        Mistake(
            "one term subtracted",
            "The charges for one of the targets count as negative. Every charge is positive: "
            "look at your signs and brackets.",
            {LOSSES: LOSSES.replace(" + ", " - ")},
            {LOSSES: f"-{LOSSES}"},
        ),
        Mistake(
            "term not switched off",
            "One of the two terms is charged to every sample. Each needs its switch, y or 1 - y.",
            {LOSSES: LOSSES.replace("y * ", "")},
            {LOSSES: LOSSES.replace("(1 - y) * ", "")},
        ),
        Mistake(
            "switch not bracketed",
            "The switch of the second term is wrong. It is 1 - y, and needs its brackets.",
            {"(1 - y)": "1 - y"},
            {"(1 - y)": "(1 + y)"},
            {"(1 - y)": "y"},
        ),
        Mistake(
            "same sign in both terms",
            "Your charge is the same for both targets. The two exponents have opposite signs.",
            {LOSSES: "np.logaddexp(0, z)"},
            {LOSSES: "np.logaddexp(0, -z)"},
        ),
        Mistake(
            "logaddexp given 1",
            "`np.logaddexp` takes the two exponents, so a 1 there stands for e. Which power of e "
            "is 1?",
            {LOSSES: LOSSES.replace("(0,", "(1,")},
        ),
        Mistake(
            "log taken twice",
            "You take the log of what `np.logaddexp` returns. It has taken the log already.",
            {LOSSES: f"np.log({LOSSES})"},
            {LOSSES: f"-np.log({LOSSES})"},
            {LOSSES: "y * np.log(np.logaddexp(0, -z)) + (1 - y) * np.log(np.logaddexp(0, z))"},
        ),
        Mistake(
            "probability in place of the score",
            "You put the sigmoid's output where the score belongs. The forms with log(1 + ...) "
            "already have the sigmoid in them.",
            {SCORE: f"sigmoid({SCORE})"},
        ),
    ],
)
