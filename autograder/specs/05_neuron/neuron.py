from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng
from autograder.specs.shared.neuron import SCORE, SCORE_MISTAKES, tables
from autograder.specs.shared.shapes import MISALIGNED
from gdutils.standins.neuron import toy_activation


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, X, _, w, b in tables(rng):
        yield Call(description, X=X, w=w * 1.0, b=b, activation=Given(toy_activation))


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "First find the scores, one for each row of X: a weighted sum, plus the bias.",
        "Then hand the scores to the function that came in as `activation`.",
    ],
    mistakes=[
        *SCORE_MISTAKES,
        Mistake(
            "activation not applied",
            "You return the scores. They still have to go through the activation.",
            {f"activation({SCORE})": SCORE},
        ),
        Mistake(
            "always the sigmoid",
            "You always use the sigmoid. Call the function that is passed in as `activation`.",
            {"return activation": "return sigmoid"},
        ),
        Mistake(
            "bias after the activation",
            "You add the bias after the activation. It is part of the score.",
            {" + b)": ") + b"},
        ),
        Mistake(
            "all samples summed",
            "You add up the whole table into one score. Each row needs a sum of its own.",
            {"X @ w": "np.sum(X * w)"},
        ),
        Mistake(
            "product in the other order",
            "The shapes in your product do not fit. `@` pairs each row on its left with the "
            "array on its right, and it is a row of X that is as long as w.",
            {"X @ w": "w @ X"},
            error=MISALIGNED,
        ),
        Mistake(
            "integer buffer",
            "Your outputs lose their decimals when X holds integers. Collect them in floats.",
            {f"activation({SCORE})": f"activation({SCORE}).astype(X.dtype)"},
        ),
    ],
)
