from autograder.spec import Exercise, Mistake
from autograder.specs.shared.regression import (
    ERROR,
    FIRST_ONLY,
    LAST_ONLY,
    NOTEBOOK_ARRAYS,
    NOTEBOOK_LENGTH,
    SUM_SLIPS,
    fits,
)

RETURN_SLOPES = "return dj_dw / m, dj_db / m"

exercise = Exercise(
    cases=fits,
    forbid_mutation=True,
    hints=[
        "Both slopes are built from the same errors as the cost, but nothing is squared.",
        "Keep two totals. One adds up the errors, the other each error times that house's size.",
        "Both totals become averages, with no half. Return the slope for w first.",
    ],
    parts=["dj_dw", "dj_db"],
    rows=["x", "y"],
    mistakes=[
        Mistake(
            "not averaged",
            "Both slopes are m times too large: they are sums, and should be averages.",
            {RETURN_SLOPES: "return dj_dw, dj_db"},
        ),
        Mistake(
            "divided inside the loop",
            "The running totals are divided by m again on every pass. Divide once, after the loop.",
            {RETURN_SLOPES: "    dj_dw, dj_db = dj_dw / m, dj_db / m\n    return dj_dw, dj_db"},
        ),
        Mistake(
            "x missing from dj_dw",
            "Your two slopes are equal. For dj_dw, each error is weighted by that house's size.",
            {"error * x[i]": "error"},
        ),
        Mistake(
            "x in dj_db",
            "Your two slopes are equal. The size belongs in dj_dw only: b is not multiplied by x.",
            {"dj_db += error": "dj_db += error * x[i]"},
        ),
        Mistake(
            "error's sign reversed",
            "Both slopes have the opposite sign. The error is the prediction minus the price.",
            {ERROR: "error = y[i] - (w * x[i] + b)"},
        ),
        Mistake(
            "factor 2 kept",
            "Both slopes are exactly twice the expected ones. The half in our cost cancels the 2 "
            "that comes from the square.",
            {RETURN_SLOPES: "return 2 * dj_dw / m, 2 * dj_db / m"},
        ),
        Mistake(
            "half kept",
            "Both slopes are exactly half the expected ones. The cost's half is gone in the "
            "gradient: it cancels the 2 that comes from the square.",
            {RETURN_SLOPES: "return dj_dw / (2 * m), dj_db / (2 * m)"},
        ),
        Mistake(
            "parts in the other order",
            "The slopes are right but in the other order. Return (dj_dw, dj_db).",
            {RETURN_SLOPES: "return dj_db / m, dj_dw / m"},
        ),
        Mistake(
            "errors averaged before multiplying by x",
            "Your dj_dw is an array: the errors are averaged first and multiplied by x afterwards. "
            "Multiply each error by its own x, then average.",
            {"return dj_dw / m": "return dj_db / m * x"},
        ),
        Mistake(
            "errors averaged before multiplying by x",
            "Your dj_dw is the mean error times the mean size. Multiply each error by its own x "
            "first, and average afterwards.",
            {"return dj_dw / m": "return dj_db / m * np.mean(x)"},
        ),
        Mistake(
            "brackets missing around the error",
            "In dj_dw, only the price is multiplied by the size. Put brackets around the whole "
            "error.",
            {"error * x[i]": "w * x[i] + b - y[i] * x[i]"},
        ),
        Mistake(
            "errors squared",
            "You square the errors, as in the cost. A slope needs their signs.",
            {ERROR: "error = (w * x[i] + b - y[i]) ** 2"},
        ),
        NOTEBOOK_ARRAYS,
        NOTEBOOK_LENGTH,
        Mistake(
            "last sample only",
            LAST_ONLY,
            {"dj_dw += ": "dj_dw = ", "dj_db += ": "dj_db = "},
            {"dj_dw += ": "dj_dw = "},
            {"dj_db += ": "dj_db = "},
        ),
        Mistake(
            "first sample only",
            FIRST_ONLY,
            {"    return": "        return"},
            {RETURN_SLOPES: "    return dj_dw, dj_db"},
        ),
        *SUM_SLIPS,
    ],
)
