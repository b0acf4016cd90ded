from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero
from gdutils.standins.one_weight import toy_errors


def generate_cases(rng: Rng) -> Iterator[Call]:
    # Errors are given as (down, here, up). Eighths add exactly, so that a tie is a tie.
    for description, errors in (
        ("", (7, 5, 2)),
        ("", (2, 5, 7)),
        ("a weight that is already the best", (6, 3, 8)),
        ("a weight where both directions are better", (1, 6, 4)),
        ("a weight where both directions are better", (4, 6, 1)),
        ("a tie", (3, 3, 3)),
        ("a tie", (2, 5, 2)),
        ("a tie", (3, 3, 5)),
        ("a tie", (5, 3, 3)),
        ("a tie", (2, 5, 5)),
        ("a tie", (5, 5, 2)),
    ):
        weight, step = away_from_zero(rng, None, 5, 30) // 1 / 4, rng.choice([0.125, 0.25, 0.5])
        error_offset = rng.integers(10, 20)
        table = Given(
            toy_errors,
            weights=[weight - step, weight, weight + step],
            errors=[error + error_offset for error in errors],
        )
        yield Call(description, weight=weight, step=step, error_at=table)


CANDIDATES = "(weight + step, weight - step)"
KEEP_BEST = "best, lowest = candidate, error"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Call `error_at` three times, once for each candidate, and keep the three results.",
        "Keep track of the best weight so far and of its error. Begin with the weight that you "
        "have.",
        "Look at up and then at down. Switch only if the error is strictly lower than the best so "
        "far: that settles the ties too.",
    ],
    mistakes=[
        Mistake(
            "error returned",
            "You return the lowest error. Return the weight that has it.",
            {"return best": "return lowest"},
        ),
        Mistake(
            "change returned",
            "You return how far to move. Return the weight at which you arrive.",
            {"return best": "return best - weight"},
        ),
        Mistake(
            "highest error chosen",
            "You choose the candidate with the highest error. Look at which way your comparisons "
            "point.",
            {"error < lowest": "error > lowest"},
        ),
        Mistake(
            "never stays",
            "You move even when neither direction is better. Staying is a candidate too.",
            {"weight, error_at(weight)": "weight, float('inf')"},
            {
                "weight, error_at(weight)": "weight, float('inf')",
                "error < lowest": "error <= lowest",
            },
        ),
        Mistake(
            "never moves",
            "You always return the weight that you were given. Is the better candidate stored, "
            "and is that what you return?",
            {"return best": "return weight"},
        ),
        Mistake(
            "never goes down",
            "You never move down. There are three candidates, and one is a step below the weight.",
            {CANDIDATES: "(weight + step,)"},
        ),
        Mistake(
            "never goes up",
            "You never move up. There are three candidates, and one is a step above the weight.",
            {CANDIDATES: "(weight - step,)"},
        ),
        Mistake(
            "directions not compared",
            "When both directions beat staying, you always take the same one. Compare their "
            "errors with each other too.",
            {KEEP_BEST: "return candidate"},
            {KEEP_BEST: "best = candidate"},
        ),
        Mistake(
            "moves on a tie",
            "You move when a candidate is only as good as staying. On a tie, stay: look at "
            "`<` against `<=`, and at the order in which you try the candidates.",
            {"error < lowest": "error <= lowest"},
            {"error < lowest": "error <= lowest", CANDIDATES: "(weight - step, weight + step)"},
        ),
        Mistake(
            "down wins a tie",
            "When up and down are equally good and beat staying, you go down. The task says up.",
            {CANDIDATES: "(weight - step, weight + step)"},
        ),
        Mistake(
            "stays when the directions tie",
            "When up and down are equally good, you stay, although both are better. Go up.",
            {
                "return best": (
                    "return weight if error_at(weight + step) == error_at(weight - step) else best"
                )
            },
        ),
        Mistake(
            "directions swapped",
            "You move away from the better candidate. Check which error belongs to which weight.",
            {"return best": "return 2 * weight - best"},
        ),
        Mistake(
            "function not called",
            "You use the function `error_at` as if it were a number. Call it, with a weight in "
            "brackets, to get an error.",
            {"error_at(candidate)": "error_at"},
            error="'function'",
        ),
        Mistake(
            "too many arguments",
            "`error_at` takes a weight and nothing else. The input and the goal are built into it.",
            {"error_at(candidate)": "error_at(candidate, step)"},
            error=r"error_at\(\) takes 1",
        ),
    ],
)
