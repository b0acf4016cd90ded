from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.scaling import models
from autograder.specs.shared.shapes import MISALIGNED


def generate_cases(rng: Rng) -> Iterator[Call]:
    for model in models(rng):
        X, w, b = model.args.values()
        y = (rng.permutation(30)[: len(X)] + 1).astype(X.dtype)
        yield Call(model.about, X=X, y=y, w=w, b=b)


ERRORS, DJ_DW, DJ_DB = "X @ w + b - y", "X.T @ errors / m", "errors.sum() / m"
TRUNCATING_LOOP = "for term in X * errors[:, None]: dj_dw = (dj_dw + term).astype(w.dtype)"
W_SUMMED, B_SUMMED = {DJ_DW: "X.T @ errors"}, {DJ_DB: "errors.sum()"}


def create_unaveraged_mistake(subject: str, edits: dict[str, str]) -> Mistake:
    advice = "Without the average, a larger batch of samples would take a longer step."
    return Mistake("not averaged", f"{subject} m times too large. {advice}", edits)


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Get all m errors first, as a 1-D array. Both formulas use them.",
        "Entry j of dj_dw is the dot product of column j with the errors, divided by m.",
        "`@` takes a dot product with every row of a matrix, and `X.T` has X's columns as rows.",
    ],
    parts=["dj_dw", "dj_db"],
    rows=["X", "y"],
    mistakes=[
        Mistake(
            "gradient vector summed again",
            "You collapse the weights' slopes into one number. Add over the samples only, "
            "so that each weight keeps a slope of its own.",
            {DJ_DW: f"np.sum({DJ_DW})"},
            {DJ_DW: f"np.mean({DJ_DW})"},
            {DJ_DW: "np.mean(X.T @ errors)"},
        ),
        Mistake(
            "* for @",
            "dj_dw is a whole table: you multiply features by errors but never add over the "
            "samples. `*` works entry by entry; a dot product also adds.",
            {"X.T @ errors": "X.T * errors"},
        ),
        Mistake(
            "* for @",
            "An entry-by-entry operation meets a whole table and one number for each sample, "
            "and NumPy lines those numbers up with the columns. Look for a `*` where a dot "
            "product is needed.",
            {"X @ w": "X * w"},
            {"X.T @ errors": "X * errors"},
            {DJ_DW: "np.mean(X * errors, axis=0)"},
            {DJ_DW: "np.sum(X * errors) / m"},
            error="broadcast",
        ),
        Mistake(
            "transpose missing",
            "You pair the errors with the rows of X. Each weight's slope needs its column.",
            {"X.T @": "X @"},
            error=MISALIGNED,
        ),
        create_unaveraged_mistake("Both parts are", W_SUMMED | B_SUMMED),
        create_unaveraged_mistake("dj_dw is", W_SUMMED),
        create_unaveraged_mistake("dj_db is", B_SUMMED),
        *[
            Mistake(
                "divided by the wrong size",
                f"You divide by the number of {unit}. The average is over the samples: the rows.",
                {"m = len(y)": f"m = {size}"},
            )
            for unit, size in (("features", "len(w)"), ("entries in X", "X.size"))
        ],
        Mistake(
            "error's sign reversed",
            "Every slope has the wrong sign. An error is the prediction minus the true value.",
            {ERRORS: "y - (X @ w + b)"},
        ),
        Mistake(
            "bias left out",
            "Your result is the one for b = 0. The bias belongs in every prediction.",
            {ERRORS: "X @ w - y"},
        ),
        Mistake(
            "brackets missing around the prediction",
            "The bias has the wrong sign. If you subtract the prediction, put brackets around it.",
            {ERRORS: "X @ w - b - y"},
        ),
        Mistake(
            "predictions for errors",
            "You use the predictions where the errors belong. Subtract the true values.",
            {ERRORS: "X @ w + b"},
        ),
        Mistake(
            "errors averaged first",
            "You average the errors before they meet the features. Multiply each sample's error "
            "by that sample's feature, and average afterwards.",
            {DJ_DW: "X.mean(axis=0) * errors.mean()"},
        ),
        Mistake(
            "bias's slope not summed",
            "dj_db has one entry for each sample. Add them up into one number.",
            {DJ_DB: "errors / m"},
        ),
        Mistake(
            "bias's error added for every feature",
            "dj_db is n times too large. Is its line inside the loop over the features?",
            {DJ_DB: f"len(w) * {DJ_DB}"},
        ),
        Mistake(
            "integer buffer",
            "dj_dw loses its decimals when the arguments hold integers. An array made from "
            "one of them with `zeros_like` or `copy` can only hold integers too.",
            {DJ_DW: f"({DJ_DW}).astype(w.dtype)"},
            {DJ_DW: "(X.T @ errors).astype(w.dtype) / m"},
            {DJ_DW: f"0\n    {TRUNCATING_LOOP}\n    dj_dw = dj_dw / m"},
        ),
    ],
)
