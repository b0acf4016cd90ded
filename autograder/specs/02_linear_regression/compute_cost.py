from autograder.spec import Exercise, Mistake
from autograder.specs.shared.regression import (
    FIRST_ONLY,
    LAST_ONLY,
    NOTEBOOK_ARRAYS,
    NOTEBOOK_LENGTH,
    SUM_SLIPS,
    fits,
)

exercise = Exercise(
    cases=fits,
    forbid_mutation=True,
    hints=[
        "Start with one house: its error is the prediction minus the actual price.",
        "Square each error separately, and keep a running total (or use `np.sum` on an array).",
        "Divide once, at the end. In Python, `a / 2 * m` is not the same as `a / (2 * m)`.",
    ],
    rows=["x", "y"],
    atol=1e-11,
    mistakes=[
        Mistake(
            "no half",
            "Your cost is exactly twice the expected one. Look at the factor in front of the sum.",
            {"(2 * m)": "m"},
        ),
        Mistake(
            "brackets missing around 2m",
            "Your cost is m² times too large, so you multiply by m where you should divide. "
            "Python reads `1/2*m` as `(1/2)*m`.",
            {"total / (2 * m)": "1 / 2 * m * total"},
        ),
        Mistake(
            "sum never divided",
            "You return the plain sum of the squared errors. It still has to be divided.",
            {" / (2 * m)": ""},
        ),
        Mistake(
            "not averaged",
            "Your cost is m times too large: it is halved, but not averaged over the houses.",
            {"(2 * m)": "2"},
        ),
        Mistake(
            "// for /",
            "Your cost is rounded down to a whole number, as `//` and `int` do. Keep its decimals.",
            {"total / (": "total // ("},
        ),
        Mistake(
            "averaged twice",
            "Your cost is m times too small. A mean has already been divided by m.",
            {"(2 * m)": "(2 * m * m)"},
        ),
        Mistake(
            "squares the summed error",
            "You add the errors first and square afterwards, so they can cancel. "
            "Square each one before adding.",
            {"error**2": "error", "return total": "return total**2"},
        ),
        Mistake(
            "errors not squared",
            "The errors are added without being squared, so they can cancel.",
            {"error**2": "error"},
        ),
        Mistake(
            "doubled, not squared",
            "The errors are doubled, not squared. A power takes two stars: `**`.",
            {"error**2": "error * 2"},
        ),
        Mistake(
            "absolute error",
            "You add up the sizes of the errors. This cost adds up their squares.",
            {"error**2": "abs(error)"},
        ),
        Mistake(
            "whole y inside the loop",
            "You return an array, because each prediction is compared with the whole of `y`. "
            "Inside the loop, use the price of house i alone.",
            {"- y[i]": "- y"},
        ),
        Mistake(
            "squares never added",
            "You return one number for each house. The cost adds them up into a single number.",
            {"return total / (2 * m)": "return (w * x + b - y) ** 2 / (2 * m)"},
            {"return total / (2 * m)": "return (w * x + b - y) ** 2 / 2"},
        ),
        Mistake(
            "result rounded",
            "Your cost is rounded, so small costs become 0 and progress can no longer be "
            "seen. Return it as it is.",
            *(
                {"total / (2 * m)": f"round(total / (2 * m), {digits})"}
                for digits in (0, 1, 2, 3, 4, 5, 6)
            ),
        ),
        NOTEBOOK_LENGTH,
        NOTEBOOK_ARRAYS,
        Mistake(
            "column minus flat array",
            "Every prediction is compared with every price. That happens when a column of "
            "shape (m, 1) meets a flat array: NumPy makes an m by m table. Keep both flat.",
            *({"- y[i]": "- y", "error**2": f"np.{total}(error**2)"} for total in ("sum", "mean")),
        ),
        Mistake(
            "^ for power",
            "In Python, `^` is not a power. Write `**`.",
            {"error**2": "error ^ 2"},
            error=r"bitwise_xor|for \^",
        ),
        Mistake("last sample only", LAST_ONLY, {"total += ": "total = "}),
        Mistake("first sample only", FIRST_ONLY, {"    return": "        return"}),
        *SUM_SLIPS,
    ],
)
