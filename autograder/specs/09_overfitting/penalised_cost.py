from autograder.spec import Exercise, Mistake
from autograder.specs.shared.overfitting import BIAS_LEFT_OUT, penalised_models

SQUARES, DATA_TERM, PENALTY = "np.sum(w**2)", "np.mean(errors**2) / 2", "lam / 2"

exercise = Exercise(
    cases=penalised_models,
    forbid_mutation=True,
    hints=[
        "Work out the two terms separately. The first is the cost that you know from lab 4.",
        "The penalty needs only lam and w: square each weight, add up, and multiply by lam / 2.",
    ],
    rows=["X", "y"],
    mistakes=[
        Mistake(
            "penalty left out",
            "This is the cost without the penalty. Add the second term.",
            {"misfit + penalty": "misfit"},
        ),
        Mistake(
            "penalty subtracted",
            "You subtract the penalty, which rewards large weights. Add it.",
            {"misfit + penalty": "misfit - penalty"},
        ),
        Mistake(
            "bias penalised",
            "Your penalty includes the bias. Only the weights are penalised.",
            {SQUARES: f"({SQUARES} + b**2)"},
        ),
        Mistake(
            "first weight spared",
            "You leave `w[0]` out of the penalty. Some books keep the bias there, but ours is `b`, "
            "and every entry of w is a weight.",
            {SQUARES: "np.sum(w[1:] ** 2)"},
        ),
        Mistake(
            "penalty divided by m",
            "You divide the penalty by the number of samples. Some books do, but in our formula "
            "only the errors are averaged.",
            {PENALTY: "lam / (2 * len(y))"},
        ),
        Mistake(
            "penalty averaged",
            "You average the squared weights. The penalty adds them up.",
            {SQUARES: "np.mean(w**2)"},
        ),
        Mistake(
            "half missing",
            "Your penalty is twice as large as it should be. It has a half of its own.",
            {PENALTY: "lam"},
        ),
        Mistake(
            "half missing",
            "Your first term is twice as large as it should be. It is half the mean squared error.",
            {DATA_TERM: "np.mean(errors**2)"},
        ),
        Mistake(
            "not averaged",
            "You add up the squared errors, but do not divide by the number of samples.",
            {DATA_TERM: "np.sum(errors**2) / 2"},
        ),
        Mistake(
            "summed before squaring",
            "You add the weights up and then square, so weights of opposite signs cancel. Square "
            "each one first.",
            {SQUARES: "np.sum(w) ** 2"},
        ),
        Mistake(
            "weights not squared",
            "Your penalty does not add up the squares of the weights. Look for a missing square, "
            "or a root such as the one in `np.linalg.norm`.",
            {SQUARES: "np.sum(w)"},
            {SQUARES: "np.sum(np.abs(w))"},
            {SQUARES: "np.linalg.norm(w)"},
        ),
        Mistake(
            "penalty not summed",
            "You return one cost for each weight. Add the squared weights up into one number.",
            {SQUARES: "w**2"},
        ),
        Mistake(
            "lam left out",
            "Your penalty is the same whatever lam is. Multiply by it.",
            {PENALTY: "1 / 2"},
        ),
        BIAS_LEFT_OUT,
        Mistake(
            "root of the mean squared error",
            "Your first term has a square root in it, as `typical_error` does. The cost uses the "
            "mean squared error itself.",
            {DATA_TERM: "np.sqrt(np.mean(errors**2)) / 2"},
            {DATA_TERM: "np.sqrt(np.mean(errors**2))"},
        ),
    ],
)
