from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng
from gdutils.standins.overfitting import toy_fit


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n, sizes in (
        ("", 4, 2, [2, 4]),
        ("", 7, 3, [2, 3, 6]),
        ("a single size", 5, 2, [4]),
        ("a size of 1", 4, 1, [1, 3]),
        ("sizes that are not in order", 5, 2, [4, 2, 3]),
    ):
        # The values are negative and the toy fit's weights positive, so no error is near zero.
        X, y = rng.uniform(1, 4, (m + 3, n)).round(1), -1.0 - rng.permutation(m + 3) / 4
        yield Call(
            description,
            X_train=X[:m],
            y_train=y[:m],
            X_val=X[m:],
            y_val=y[m:],
            sizes=sizes,
            fit_function=Given(toy_fit),
        )


PART, FIT = "X_train[:size], y_train[:size]", "fit_function(X, y)"
ON_TRAIN, ON_VAL = "typical_error(X, y, w, b)", "typical_error(X_val, y_val, w, b)"
RETURN = "return train_errors, val_errors"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Make two empty lists, and loop over the sizes.",
        "`X_train[:size]` is the first `size` rows. Cut y_train in the same way.",
        "Each pass fits once, and calls typical_error twice with that same w and b.",
    ],
    parts=["train_errors", "val_errors"],
    mistakes=[
        Mistake(
            "training error on rows not trained on",
            "You measure the training error on all of X_train, with rows that this model never "
            "saw. Use only those that it was fitted to.",
            {ON_TRAIN: "typical_error(X_train, y_train, w, b)"},
        ),
        Mistake(
            "validation set cut too",
            "You cut the validation set down as well. Every model must sit the same exam: all of "
            "X_val.",
            {ON_VAL: "typical_error(X_val[:size], y_val[:size], w, b)"},
        ),
        Mistake(
            "fitted to the validation set",
            "Your validation errors come from a model that was fitted to the validation rows. "
            "Fit to the training rows only, and measure that one model twice.",
            {ON_VAL: "typical_error(X_val, y_val, *fit_function(X_val, y_val))"},
            {FIT: "fit_function(X_val, y_val)"},
        ),
        Mistake(
            "always fitted to all rows",
            "Every model is fitted to all the training rows. Give fit_function only the first "
            "`size` of them.",
            {FIT: "fit_function(X_train, y_train)"},
            {PART: "X_train, y_train"},
        ),
        Mistake(
            "one row too many",
            "You use one row too many. `[:size]` already holds `size` rows.",
            {PART: "X_train[: size + 1], y_train[: size + 1]"},
        ),
        Mistake(
            "last rows",
            "You train on the last rows. Take the first ones.",
            {PART: "X_train[-size:], y_train[-size:]"},
        ),
        Mistake(
            "position for size",
            "You train on 1, 2, 3, ... rows. The numbers of rows are the entries of `sizes`.",
            {"in sizes": "in range(1, len(sizes) + 1)"},
        ),
        Mistake(
            "data overwritten by a part",
            "You store the first rows under the names `X_train` and `y_train`, so the rest are "
            "gone when a larger size needs them. Give the part names of its own.",
            {f"X, y = {PART}": f"X, y = X_train, y_train = {PART}"},
        ),
        Mistake(
            "only X cut",
            "Your rows and your true values differ in number. Cut X_train and y_train alike.",
            {PART: "X_train[:size], y_train"},
            error="broadcast",
        ),
        Mistake(
            "last size only",
            "Your lists hold only the last size's errors. Append inside the loop, and make the "
            "empty lists before it.",
            {RETURN: "return train_errors[-1:], val_errors[-1:]"},
        ),
        Mistake(
            "one list for both errors",
            "Both of your results are the very same list, with all the errors in it. `a = b = []` "
            "makes one list with two names.",
            {"train_errors, val_errors = [], []": "train_errors = val_errors = []"},
        ),
    ],
)
