from autograder.spec import Exercise, Mistake
from autograder.specs.shared.digits import ATOL, RTOL, opinions
from autograder.specs.shared.shapes import NO_BROADCAST

SUBTRACT_LABEL, RESULT = "Y[np.arange(len(y)), y] = 1", "(P - Y) / len(y)"

exercise = Exercise(
    cases=opinions,
    forbid_mutation=True,
    hints=[
        "Build Y first. It has the shape of `P`, and is 0 except for one 1 in each row.",
        "The pairs of indices that picked entries in `cross_entropy` can also be assigned to.",
    ],
    rtol=RTOL,
    atol=ATOL,
    mistakes=[
        Mistake(
            "always ten classes",
            "You make a table with 10 columns, but the check has fewer classes. Take their number "
            "from the shape of `P`.",
            {"np.zeros(P.shape)": "np.zeros((len(y), 10))"},
            error=r"broadcast.*,10\)",
        ),
        Mistake(
            "not averaged",
            "Your slopes are m times too large. The cost is a mean over the images, so its slopes "
            "are divided by their number too.",
            {RESULT: "P - Y"},
        ),
        Mistake(
            "divided by another count",
            "You divide by the wrong count. m is the number of images, which are the rows of `P`.",
            {"/ len(y)": "/ P.shape[1]"},
            {"/ len(y)": "/ P.size"},
        ),
        Mistake(
            "only the target divided",
            "Only Y is divided by m. Put brackets round the difference.",
            {RESULT: "P - Y / len(y)"},
        ),
        Mistake(
            "difference reversed",
            "Your signs are reversed. Raising the true class's score lowers the cost, so that "
            "slope is the negative one.",
            {"P - Y": "Y - P"},
        ),
        Mistake(
            "labels subtracted",
            "You subtract the labels themselves. A label is not an amount: it says in which "
            "column to subtract 1.",
            {"P - Y": "P - y[:, None]"},
            {"P - Y": "P - y"},
            error=NO_BROADCAST,
        ),
        Mistake(
            "whole columns marked",
            "`[:, y]` marks whole columns, so each image gets the others' labels too. Pair each "
            "row number with its own label.",
            {SUBTRACT_LABEL: "Y[:, y] = 1"},
        ),
        Mistake(
            "1 subtracted everywhere",
            "You subtract 1 from every probability. Subtract it only in the true class's column.",
            {"P - Y": "P - 1"},
        ),
        Mistake(
            "classes counted from the labels",
            "You work out the number of classes from `y`, but a batch need not hold them all. "
            "Take it from the shape of `P`.",
            {"np.zeros(P.shape)": "np.zeros((len(y), y.max() + 1))"},
            error=NO_BROADCAST,
        ),
        Mistake(
            "rows averaged",
            "You merge the images' rows. Every score has a slope of its own, so the result has "
            "the shape of `P`.",
            {RESULT: "(P - Y).mean(axis=0)"},
        ),
        Mistake(
            "probabilities changed in place",
            "You write into the caller's `P`. `dZ = P` only gives the same array a second name; "
            "`P.copy()` makes a new one.",
            {RESULT: "np.subtract(P, Y, out=P) / len(y)"},
        ),
    ],
)
