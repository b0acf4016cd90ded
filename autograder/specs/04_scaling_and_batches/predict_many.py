from autograder.spec import Exercise, Mistake
from autograder.specs.shared.scaling import models
from autograder.specs.shared.shapes import MISALIGNED

exercise = Exercise(
    cases=models,
    forbid_mutation=True,
    hints=[
        "For one row, multiply each feature by its weight, add these up, and add the bias once.",
        "`@` with the matrix on its left does the multiplying and adding for every row at once.",
    ],
    mistakes=[
        Mistake("bias left out", "Every prediction is off by b. Add the bias.", {" + b": ""}),
        Mistake("bias subtracted", "You subtract the bias. It is added.", {" + b": " - b"}),
        Mistake(
            "* for @",
            "You multiply the features by the weights, but never add up along each row. "
            "`*` works entry by entry; a dot product also adds.",
            {"X @ w": "X * w"},
        ),
        Mistake(
            "bias added for every feature",
            "You add the bias once for every feature. Add it just once, after a row's sum.",
            {"X @ w + b": "(X * w + b).sum(axis=1)"},
        ),
        Mistake(
            "whole table summed",
            "You add up the whole table into one number. Each row needs a sum of its own.",
            {"X @ w": "np.sum(X * w)"},
        ),
        Mistake(
            "summed down the columns",
            "You get one number for each feature, not for each sample. `axis=0` adds down the "
            "columns, and a prediction adds along a row.",
            {"X @ w": "np.sum(X * w, axis=0)"},
        ),
        Mistake(
            "features averaged",
            "You average over the features. A prediction adds them up, without dividing.",
            {"X @ w": "np.mean(X * w, axis=1)"},
        ),
        Mistake(
            "weights on the left",
            "Your dot products pair the weights with the columns of X, which have m entries. "
            "They belong with the rows: order matters with `@` and `np.dot`.",
            {"X @ w": "w @ X"},
            error=MISALIGNED,
        ),
        Mistake(
            "last feature only",
            "Only the last feature counts. Each pass of the loop should add to the row's total.",
            {"X @ w": "X[:, -1] * w[-1]"},
        ),
        Mistake(
            "two features assumed",
            "You always use two features. X may have any number of columns.",
            {"X @ w": "X[:, 0] * w[0] + X[:, 1] * w[1]"},
            error="out of",
        ),
        Mistake(
            "integer buffer",
            "Your predictions lose their decimals when X holds integers. An array made from X "
            "with `zeros_like` or `copy` can only hold integers too.",
            {"X @ w + b": "(X @ w + b).astype(X.dtype)"},
        ),
        Mistake(
            "decimals added into integers",
            "When X and w hold integers, so do their products, and `+=` cannot write decimals "
            "into an array of integers. `a = a + ...` makes a new array, which can hold them.",
            {"return X @ w + b": "f = X @ w; f += b; return f"},
            error="Cannot cast",
        ),
        Mistake(
            "total never reset",
            "Each prediction includes the rows before it. Start a fresh total for every row.",
            {"X @ w": "np.cumsum(X @ w)"},
        ),
    ],
)
