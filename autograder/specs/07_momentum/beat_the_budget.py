from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero
from autograder.specs.shared.rules import named_by_rule
from gdutils.rules.momentum import DIVERGES, OVER_BUDGET, within_budget
from gdutils.standins.momentum import hidden_valley


def generate_cases(rng: Rng) -> Iterator[Call]:
    # Far apart in shape and in scale, so that no fixed beta and no fixed alpha suits them all.
    # Tilt, place and scale vary, but the condition numbers do not: a tuning that only just passes
    # in public must not fail in private.
    for size, root, scale in ((2, 5, 100), (6, 12, 0.001), (3, 36, 1)):
        start = away_from_zero(rng, size).round(1)
        flattest = scale * int(rng.integers(1, 6))
        shape = {"start": start, "flattest": flattest, "steepest": round(flattest * root**2, 6)}
        gradient = Given(hidden_valley, seed=rng.integers(1_000_000), **shape)
        yield Call(gradient=gradient, **shape, budget=15 * root)


BETA = "(1 - np.sqrt(flattest / steepest)) ** 2"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "The budget grows like the square root of the condition number. Which optimiser's needs "
        "grow like that, and do not depend on the tilt?",
        "No fixed settings suit every valley. Work them out from `flattest` and `steepest`.",
        "Section 2 has a recipe. Each step costs one call, and only the last point is wanted.",
    ],
    rule=within_budget,
    metered=["gradient"],
    mistakes=[
        Mistake(
            "plain descent",
            "This is plain descent, whose needs grow like the condition number. The budget "
            "grows only like its square root.",
            {BETA: "0"},
            {BETA: "0", "1 / steepest": "2 / (steepest + flattest)"},
        ),
        Mistake(
            "one beta for all valleys",
            "You use the same beta in every valley. A narrow one needs more momentum, and a "
            "round one less: work it out from the condition number.",
            *({BETA: beta} for beta in ("0.81", "0.9", "0.95", "0.99")),
        ),
        Mistake(
            "root left out of beta",
            "Your beta is so near 1 that the ball never settles. The recipe uses the square root "
            "of the condition number.",
            {"np.sqrt(flattest / steepest)": "flattest / steepest"},
        ),
        named_by_rule(DIVERGES, {"1 / steepest": "1 / flattest"}),
        named_by_rule(OVER_BUDGET, {"range(budget)": "range(budget + 1)"}),
    ],
)
