from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.momentum import EXTRA_STEP, adaptive_runs, scaling_slips


def generate_cases(rng: Rng) -> Iterator[Call]:
    return adaptive_runs(rng, beta1=(0.6, 0.8), beta2=(0.91, 0.99))


M_HAT, S_HAT = "m / (1 - beta1**t)", "s / (1 - beta2**t)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Start from your RMSProp loop, and add a second running average, of the slopes themselves.",
        "You need the number of the step, counted from 1. `range(1, n + 1)` counts 1 to n.",
        "Give the corrected values names of their own, so that m and s stay as they are. Only the "
        "corrected ones appear in the move.",
    ],
    mistakes=[
        Mistake(
            "no bias correction",
            "You move with the uncorrected averages. The move uses the ones with hats.",
            {M_HAT: "m", S_HAT: "s"},
        ),
        Mistake("m not corrected", "You correct s, but move with the uncorrected m.", {M_HAT: "m"}),
        Mistake("s not corrected", "You correct m, but move with the uncorrected s.", {S_HAT: "s"}),
        Mistake(
            "t counted from 0",
            "Your path is NaN from the first step on. If t starts at 0, the correction divides by "
            "1 - 1. Count from 1.",
            {"range(1, steps + 1)": "range(steps)"},
        ),
        Mistake(
            "t counted from 2",
            "Your t is one too large. It is 1 in the first step.",
            {"range(1, steps + 1)": "range(2, steps + 2)"},
        ),
        Mistake("one step too many", EXTRA_STEP, {"steps + 1": "steps + 2"}),
        Mistake(
            "correction never changes",
            "You use the first step's correction in every step. The betas are raised to the power "
            "t, which goes up by one each time.",
            {"beta1**t": "beta1", "beta2**t": "beta2"},
        ),
        Mistake(
            "power is the number of steps",
            "You raise the betas to the total number of steps. Use the number of the current one.",
            {"beta1**t": "beta1**steps", "beta2**t": "beta2**steps"},
        ),
        Mistake(
            "times t",
            "You multiply the betas by t, so the correction soon turns negative. A power takes "
            "two stars: `**`.",
            {"beta1**t": "beta1 * t", "beta2**t": "beta2 * t"},
        ),
        Mistake(
            "power outside the brackets",
            "You raise the whole of 1 - beta to the power t. Only beta is raised to it.",
            {"beta1**t)": "beta1)**t", "beta2**t)": "beta2)**t"},
        ),
        Mistake(
            "corrections kept",
            "You store the corrected values in m and s, so they are corrected again at every "
            "step. Give them names of their own.",
            {"m_hat = ": "m = m_hat = ", "s_hat = ": "s = s_hat = "},
        ),
        Mistake(
            "wrong beta",
            "A beta is in the wrong place. beta1 goes with m and beta2 with s, in the "
            "averages and in their corrections.",
            {"beta2**t": "beta1**t"},
            {"beta1**t": "beta2**t"},
            {"(1 - beta2) *": "(1 - beta1) *"},
            {"path = [w]": "path, beta1, beta2 = [w], beta2, beta1"},
        ),
        Mistake(
            "moves by the gradient",
            "You move by the latest gradient, so there is no momentum. Move by the corrected m.",
            {"alpha * m_hat": "alpha * g"},
        ),
        Mistake(
            "slopes not averaged",
            "The new slopes go into m at full weight. Their share is 1 - beta1.",
            {"(1 - beta1) * g": "g"},
        ),
        Mistake(
            "slopes forgotten",
            "Your m holds only the latest slopes. Set it to zero once, before the loop, and carry "
            "it from step to step.",
            {"beta1 * m + ": ""},
        ),
        Mistake(
            "m squared",
            "You average the squares of m. s averages the squares of the gradient.",
            {"g**2": "m**2"},
        ),
        *scaling_slips("s_hat", "beta2"),
    ],
)
