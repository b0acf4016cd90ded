from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.momentum import EXTRA_STEP, adaptive_runs, scaling_slips


def generate_cases(rng: Rng) -> Iterator[Call]:
    return adaptive_runs(rng, beta=(0.6, 0.88))


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "The loop has the same outline as momentum's, with s in place of the velocity.",
        "s is an array, with one running average for each parameter. Update it before you move.",
        "Check your brackets: the divisor is the root of s, plus epsilon.",
    ],
    mistakes=[
        *scaling_slips("s", "beta"),
        Mistake("one step too many", EXTRA_STEP, {"range(steps)": "range(steps + 1)"}),
        Mistake(
            "average starts at one",
            "Your s starts at 1, as in some libraries. Here it starts at zero.",
            {"zeros_like": "ones_like"},
        ),
        Mistake(
            "Adagrad",
            "You add up all the squares, which is another method, Adagrad. Keep a running "
            "average, with the shares beta and 1 - beta.",
            {"beta * s + (1 - beta) * g**2": "s + g**2"},
        ),
        Mistake(
            "slopes not scaled",
            "Your path is that of plain descent. Divide each slope by its recent size.",
            {" / (np.sqrt(s) + epsilon)": ""},
        ),
    ],
)
