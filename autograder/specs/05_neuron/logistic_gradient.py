from autograder.spec import Exercise, Mistake
from autograder.specs.shared.neuron import SCORE, SCORE_MISTAKES, samples
from autograder.specs.shared.shapes import MISALIGNED

SLOPES = "return dj_dw, dj_db"

exercise = Exercise(
    cases=samples,
    forbid_mutation=True,
    hints=[
        "Find the scores, then the probabilities, then the errors: m numbers each time.",
        "The slope for b is the mean error. For weight j, multiply each error by that sample's "
        "input j before you take the mean.",
        "Loop over the columns, or do them all at once: the rows of `X.T` are the columns of X.",
    ],
    parts=["dj_dw", "dj_db"],
    rows=["X", "y"],
    needs=["sigmoid"],
    atol=1e-9,
    mistakes=[
        *SCORE_MISTAKES,
        Mistake(
            "extra p(1-p)",
            "Your errors are multiplied by the sigmoid's slope, p(1 - p), which makes them too "
            "small. With the cross-entropy that factor cancels: the error p - y is all there is.",
            {"p - y": "(p - y) * p * (1 - p)"},
            {"p - y": "2 * (p - y) * p * (1 - p)"},
        ),
        Mistake(
            "sigmoid left out",
            "You compare the scores with the targets. Turn them into probabilities first.",
            {f"sigmoid({SCORE})": SCORE},
        ),
        Mistake(
            "not an error",
            "Your errors are wrong: each is the probability minus the target.",
            {"p - y": "p + y"},
            {"p - y": "p"},
        ),
        Mistake(
            "probabilities rounded",
            "You round each probability to 0 or 1. The error needs p as it is.",
            {"p - y": "np.round(p) - y"},
        ),
        Mistake(
            "error's sign reversed",
            "Every slope has the opposite sign. The error is the probability minus the target.",
            {"p - y": "y - p"},
        ),
        Mistake(
            "not averaged",
            "Some of your slopes are m times too large: they are sums, and should be means.",
            {SLOPES: "return dj_dw * len(y), dj_db * len(y)"},
            {SLOPES: "return dj_dw * len(y), dj_db"},
            {SLOPES: "return dj_dw, dj_db * len(y)"},
        ),
        Mistake(
            "divided by the number of inputs",
            "dj_dw is divided by the number of inputs. The mean is over the samples, the rows.",
            {"len(y)": "len(w)"},
        ),
        Mistake(
            "gradient vector summed again",
            "Your dj_dw is one number, because the slopes of all the weights are combined. Add up "
            "over the samples only (`@` has done so already), and keep one slope for each weight.",
            {"X.T @ errors": "np.sum(X.T @ errors)"},
            {"X.T @ errors": "np.mean(X.T @ errors) * len(y)"},
            {"X.T @ errors": "np.mean(X.T @ errors)"},
        ),
        Mistake(
            "* for @",
            "Your dj_dw is a table. `*` multiplies each error by the inputs, but does not add up "
            "over the samples, as `@` does.",
            {"X.T @ errors": "X.T * errors"},
        ),
        Mistake(
            "rows paired with the errors",
            "The shapes in your product do not fit. There is one error for each sample, so the "
            "errors pair up with a column of X, not with a row.",
            {"X.T @ errors": "X @ errors"},
            error=MISALIGNED,
        ),
        Mistake(
            "integer buffer",
            "dj_dw loses its decimals when w holds integers. An array made with `zeros_like(w)` "
            "can only hold integers too.",
            {"X.T @ errors": "(X.T @ errors).astype(w.dtype)"},
            {"X.T @ errors": "(X.T @ errors / len(y)).astype(w.dtype) * len(y)"},
        ),
        Mistake(
            "errors not combined",
            "Your dj_db holds every sample's error. It should be one number, their mean.",
            {"np.mean(errors)": "errors"},
        ),
        Mistake(
            "parts in the other order",
            "The slopes are right but in the other order. Return (dj_dw, dj_db).",
            {SLOPES: "return dj_db, dj_dw"},
        ),
    ],
)
