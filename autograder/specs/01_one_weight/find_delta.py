from autograder.spec import Exercise, Mistake
from autograder.specs.shared.one_weight import DELTA, WRONG_DELTAS, guesses, rounded

exercise = Exercise(
    cases=guesses,
    hints=[
        "There are two stages: make the prediction from the weight and the input, then compare.",
        "A prediction that is too high should give a positive result. End with `return`.",
    ],
    mistakes=[
        *[
            Mistake(mistake.name, mistake.advice, {"prediction - goal": mistake.ways[0][DELTA]})
            for mistake in WRONG_DELTAS
        ],
        Mistake(
            "sign reversed",
            "Your delta has the opposite sign. A prediction that is too high should give a "
            "positive delta: look at the order of your subtraction.",
            {"prediction - goal": "goal - prediction"},
        ),
        Mistake(
            "sign dropped",
            "Your delta is never negative. Keep its sign, which tells too low from too high.",
            {"prediction - goal": "abs(prediction - goal)"},
        ),
        Mistake(
            "squared",
            "You square the difference. Delta is the plain difference, with its sign.",
            {"prediction - goal": "(prediction - goal) ** 2"},
        ),
        Mistake(
            "the example's numbers",
            "You return the example's result whatever is passed in. Use the arguments `weight`, "
            "`x` and `goal` in place of its numbers.",
            {"prediction - goal": "-0.55"},
        ),
        rounded("prediction - goal"),
    ],
)
