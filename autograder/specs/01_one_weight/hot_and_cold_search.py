from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero
from autograder.specs.shared.one_weight import FIRST_PASS_ONLY, LIST_SLIPS, RETURN_WEIGHTS
from gdutils.standins.one_weight import toy_route


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, move_count, max_moves, stride in (
        ("", 2, 9, 1),
        ("", 5, 8, -1),
        ("a search that reaches max_moves", 6, 3, 1),
        ("a search that reaches max_moves", 3, 1, -1),
        ("a start that is already the best", 0, 4, 1),
        ("very short moves", 3, 7, 0.0001),
    ):
        start = away_from_zero(rng)
        offsets = [0, *rng.uniform(0.2, 0.9, move_count).round(1).cumsum()]
        positions = [round(start + stride * offset, 5) for offset in offsets]
        yield Call(
            description,
            weight=positions[0],
            max_moves=max_moves,
            move=Given(toy_route, stops=positions),
        )


IS_UNCHANGED = "new_weight == weight"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Begin with a list that holds the starting weight, and loop at most `max_moves` times.",
        "In each pass, keep what `move` gives under a new name, so that you can compare it with "
        "the weight that you had. `break` leaves a loop early.",
        "If the weight did change, record it, and make it the one from which the next move starts.",
    ],
    mistakes=[
        *LIST_SLIPS,
        Mistake(
            "last weight repeated",
            "Your list ends with the same weight twice. Test whether the weight has changed "
            "before you record it.",
            {"break": "return [*weights, weight]"},
        ),
        Mistake(
            "never stops early",
            "You go on recording after the weight has stopped changing. Leave the loop when `move` "
            "gives back the weight that you passed to it.",
            {"break": "pass"},
        ),
        Mistake(
            "always moves from the start",
            "You make the first move again and again. Each move should start from the weight at "
            "which the last one ended.",
            {"weight = new_weight\n": "pass\n", "append(weight)": "append(new_weight)"},
        ),
        Mistake(
            "old weight recorded",
            "The start appears twice, and the last weight is missing. Record the weight after "
            "each move, not the one before it.",
            {
                "weight = new_weight\n": "old, weight = weight, new_weight\n",
                "append(weight)": "append(old)",
            },
        ),
        Mistake(
            "limit ignored",
            "You go on past `max_moves`. The loop needs that second way to end.",
            {"range(max_moves)": "range(1000)"},
        ),
        Mistake(
            "one move too few",
            "At the limit you are one move short. The start is not a move, so the list can hold "
            "`max_moves + 1` weights.",
            {"range(max_moves)": "range(max_moves - 1)"},
        ),
        Mistake(
            "one move too many",
            "At the limit you make one move more than `max_moves`.",
            {"range(max_moves)": "range(max_moves + 1)"},
        ),
        Mistake(
            "nothing returned at the limit",
            "When the limit is reached, you return nothing. Add a `return` after the loop.",
            {RETURN_WEIGHTS: "return None", "break": "return weights"},
        ),
        Mistake(
            "stops on a move down",
            "You stop when the weight goes down. A move may go either way: stop only when the "
            "weight stays the same.",
            {IS_UNCHANGED: "new_weight <= weight"},
        ),
        Mistake(
            "stops on a short move",
            "You stop when a move is merely short. Stop only when the weight is the very same.",
            {IS_UNCHANGED: "abs(new_weight - weight) < 0.001"},
        ),
        Mistake(
            "move taken as a change",
            "You add the result of `move` to the weight. It is the new weight already.",
            {"move(weight)": "weight + move(weight)"},
        ),
        Mistake(
            "return inside the loop",
            FIRST_PASS_ONLY,
            {RETURN_WEIGHTS: "    return weights"},
            {"range(max_moves)": "range(min(max_moves, 1))"},
        ),
    ],
)
