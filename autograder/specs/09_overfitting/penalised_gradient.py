from autograder.spec import Exercise, Mistake
from autograder.specs.shared.overfitting import BIAS_LEFT_OUT, ERRORS, penalised_models
from autograder.specs.shared.shapes import MISALIGNED

PENALTY_GRADIENT, DJ_DW, DJ_DB = "lam * w", "X.T @ errors / m + lam * w", "errors.sum() / m"

exercise = Exercise(
    cases=penalised_models,
    forbid_mutation=True,
    hints=[
        "Start from lab 4's gradient: the errors, `X.T @ errors / m`, and the mean error.",
        "Of all the squares in the penalty, only one changes with w[j]. What is the slope of "
        "lam / 2 times that square?",
        "The penalty's slopes are an array like w, added after the average. Does the penalty "
        "change when b does?",
    ],
    parts=["dj_dw", "dj_db"],
    rows=["X", "y"],
    atol=1e-5,  # A slope is a sum of terms of both signs, and may be far smaller than they are.
    mistakes=[
        Mistake(
            "penalty left out",
            "This is the gradient without the penalty. Add the penalty's slope to each weight's.",
            {f"+ {PENALTY_GRADIENT}": ""},
        ),
        Mistake(
            "penalty subtracted",
            "The penalty's slope has the wrong sign, so descent would make the weights grow. A "
            "gradient points uphill; the minus comes later, in the step.",
            {f"+ {PENALTY_GRADIENT}": f"- {PENALTY_GRADIENT}"},
        ),
        Mistake(
            "bias penalised",
            "dj_db includes a penalty. The penalty does not contain b, so it adds nothing to "
            "that slope.",
            {DJ_DB: f"{DJ_DB} + lam * b"},
        ),
        Mistake(
            "first weight spared",
            "You leave `w[0]` without a penalty. The bias is `b`, and all of w are weights.",
            {PENALTY_GRADIENT: "lam * np.append(0, w[1:])"},
        ),
        Mistake(
            "penalty divided by m",
            "You divide the penalty's slope by the number of samples. Add it after the average.",
            {PENALTY_GRADIENT: f"{PENALTY_GRADIENT} / m"},
        ),
        Mistake(
            "penalty added for every sample",
            "The penalty's slope is m times too large. Add it once, outside the loop over samples.",
            {PENALTY_GRADIENT: f"m * {PENALTY_GRADIENT}"},
        ),
        Mistake(
            "2 and half not cancelled",
            "The penalty's slope is off by a factor of 2. The square brings down a 2, which "
            "cancels the half.",
            {PENALTY_GRADIENT: f"2 * {PENALTY_GRADIENT}"},
            {PENALTY_GRADIENT: f"{PENALTY_GRADIENT} / 2"},
        ),
        Mistake(
            "one pull for all weights",
            "You add the same number to every weight's slope. Each weight's share of the penalty "
            "depends on that weight alone, so no sum is left in its slope.",
            {PENALTY_GRADIENT: "lam * np.sum(w)"},
            {PENALTY_GRADIENT: "lam / 2 * np.sum(w**2)"},
            {PENALTY_GRADIENT: "lam"},
        ),
        Mistake(
            "penalty for its slope",
            "You add squares of the weights. The gradient needs the slope of each square.",
            {PENALTY_GRADIENT: "lam / 2 * w**2"},
            {PENALTY_GRADIENT: "lam * w**2"},
        ),
        Mistake(
            "sign of the weight lost",
            "The penalty's slope should have the sign of its weight, so that negative weights are "
            "pulled up towards zero. Yours is always positive.",
            {PENALTY_GRADIENT: "lam * np.abs(w)"},
        ),
        Mistake(
            "lam left out",
            "Your penalty is the same whatever lam is. Multiply its slope by lam.",
            {PENALTY_GRADIENT: "w"},
        ),
        Mistake(
            "not averaged",
            "The errors' part of your slopes is m times too large. Average over the samples.",
            {"X.T @ errors / m": "X.T @ errors"},
            {DJ_DB: "errors.sum()"},
            {"m = len(y)": "m = 1"},
        ),
        Mistake(
            "error's sign reversed",
            "The errors' part of your slopes has the wrong sign. An error is the prediction minus "
            "the true value.",
            {ERRORS: "y - (X @ w + b)"},
        ),
        Mistake(
            "transpose missing",
            "You pair the errors with the rows of X. Each weight's slope needs its column.",
            {"X.T @": "X @"},
            error=MISALIGNED,
        ),
        Mistake(
            "integer buffer",
            "dj_dw loses its decimals when w holds integers. An array made from it with "
            "`zeros_like` or `copy` can only hold integers too.",
            {DJ_DW: f"({DJ_DW}).astype(w.dtype)"},
        ),
        BIAS_LEFT_OUT,
    ],
)
