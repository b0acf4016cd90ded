from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng, between


def generate_cases(rng: Rng) -> Iterator[Call]:
    yield Call(x=np.array([between(rng, 0.5, 1.5), between(rng, 2, 4)]))
    yield Call(x=np.round(rng.uniform(1, 2, 5) + np.arange(5), 1))
    yield Call("negative inputs", x=np.round(rng.uniform(0, 1, 3) + (-5, -3, 1), 1))
    yield Call("small inputs", x=np.round(rng.uniform(0, 0.1, 4) + (0.1, 0.3, 0.4, 0.6), 2))
    yield Call("large integers", x=rng.permutation(30)[:6] * 10 + 100)


STEEPEST = "curvatures.max()"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Build H as a list of two rows. `np.mean` gives a mean, and `x**2` squares every entry.",
        "Solving 1 - αc = -1 gives a boundary for each curvature. A rate must stay below both.",
        "Test your formula on one parabola: c = 8 must give 0.25, and c = 2 must give 1.",
    ],
    mistakes=[
        Mistake(
            "factor of zero",
            "Your rate is half the boundary: it makes the steepest factor 0. A run still converges "
            "when it overshoots, until the factor reaches -1.",
            {"2 / ": "1 / "},
        ),
        Mistake(
            "gentlest direction",
            "You use the smaller eigenvalue. At that rate, the steeper direction diverges.",
            {STEEPEST: "curvatures.min()"},
        ),
        Mistake(
            "both boundaries",
            "You return a boundary for each direction. Return the one that is safe for both.",
            {STEEPEST: "curvatures"},
        ),
        Mistake(
            "curvature returned",
            "You return the largest curvature. One step remains: solve 1 - αc = -1 for the rate.",
            {"2 / ": ""},
        ),
        Mistake(
            "grows with the curvature",
            "Your rate grows with the curvature, but a steeper bowl needs a smaller one. Solve "
            "1 - αc = -1 again.",
            {f"2 / {STEEPEST}": f"{STEEPEST} / 2"},
            {"2 / ": "2 * "},
        ),
        Mistake(
            "negative rate",
            "Your rate is negative. Look at the signs where you solve 1 - αc = -1.",
            {"2 / ": "-2 / "},
        ),
        Mistake(
            "entry for eigenvalue",
            "You use an entry of H as the curvature. The steepest direction moves w and b "
            "together, so it takes an eigenvalue of the whole matrix.",
            {STEEPEST: "H[0, 0]"},
            {STEEPEST: "H.max()"},
        ),
        Mistake(
            "curvatures combined",
            "You add or average the two curvatures. The steeper one decides alone.",
            {STEEPEST: "curvatures.sum()"},
            {STEEPEST: "curvatures.mean()"},
        ),
        Mistake(
            "square of the mean",
            "You square the mean of x. H holds the mean of the squares: square first.",
            {"np.mean(x**2)": "np.mean(x) ** 2"},
        ),
        Mistake(
            "x not squared",
            "The top left of H needs the squares of x. A power takes two stars: `**`.",
            {"x**2": "x"},
            {"x**2": "x * 2"},
        ),
        Mistake(
            "caret for a power",
            "In Python, `^` is not a power. A power takes two stars: `**`.",
            {"x**2": "x ^ 2"},
            error="bitwise_xor",
        ),
        Mistake(
            "sums for means",
            "Your H holds sums over the inputs, where it should hold means.",
            {"eigvalsh(H)": "eigvalsh(H * len(x))"},
            {"eigvalsh(H)": "eigvalsh(H * [[len(x), len(x)], [len(x), 1]])"},
        ),
        Mistake(
            "the example's matrix",
            "You return the example's result whatever is passed in. Build H from the argument `x`.",
            {"eigvalsh(H)": "eigvalsh([[2.5, 1.5], [1.5, 1]])"},
        ),
        Mistake(
            "result rounded",
            "Your rate is rounded, which spoils the tiny rates of large inputs. Do not round it.",
            *({f"2 / {STEEPEST}": f"round(2 / {STEEPEST}, {digits})"} for digits in (2, 3, 4, 5)),
        ),
    ],
)
