from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero
from gdutils.standins.overfitting import toy_tuned_fit

ZERO = "a best setting of 0"
# The rank in size of each setting, and the places of those that suit training, validation and test.
RANKINGS = (
    ("", [0, 1, 2], (0, 1, 2)),
    ("settings that are not in order of size", [2, 0, 4, 3, 1], (1, 3, 0)),
    ("a first setting that is the best", [0, 1, 2], (1, 0, 2)),
    ("a last setting that is the best", [2, 1, 0], (0, 2, 1)),
    ("a single setting", [1], (0, 0, 0)),
    (ZERO, [0, 1, 2], (1, 0, 2)),
)
SIZES = {"train": 4, "val": 3, "test": 2}


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, ranks, optima in RANKINGS:
        # So far apart that neither the noise nor the toy fit's bias can change a winner.
        settings = np.cumsum(rng.uniform(2, 3, 5)).round(1)[ranks]
        if description == ZERO:
            settings[0] = 0
        sets: dict[str, np.ndarray] = {}
        for (name, m), optimum in zip(SIZES.items(), optima, strict=True):
            X = rng.uniform(2, 3, (m, 2)).round(1)
            mean = sets.get("X_train", X).mean(axis=0)
            y = X @ mean * settings[optimum] + away_from_zero(rng, m, low=2, high=4)
            if sets:
                y += sets["y_train"].min() / 10
            sets |= {f"X_{name}": X, f"y_{name}": y.round()}
        yield Call(
            description, **sets, settings=settings.tolist(), fit_function=Given(toy_tuned_fit)
        )


FIT, ON_VAL = "fit_function(X_train, y_train, setting)", "typical_error(X_val, y_val, w, b)"
ON_TEST, BETTER = "typical_error(X_test, y_test, best_w, best_b)", "error < val_error"
RETURN = "return best, val_error,"
POOLED = "np.vstack([X_train, X_val]), np.append(y_train, y_val)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Loop over the settings. Each pass fits to the training set, and measures on the "
        "validation set.",
        "When an error is the lowest so far, keep it, along with its setting and its w and b.",
        "The test set appears in one line only, after the loop.",
    ],
    parts=["best", "val_error", "test_error"],
    rtol=1e-4,  # An error is a small difference of large numbers.
    mistakes=[
        Mistake(
            "chosen on the test set",
            "You choose the setting with the lowest test error, so that error is no longer an "
            "honest estimate. Choose on the validation set.",
            {ON_VAL: "typical_error(X_test, y_test, w, b)"},
            {
                ON_VAL: "typical_error(X_test, y_test, w, b)",
                RETURN: "return best, typical_error(X_val, y_val, best_w, best_b),",
            },
        ),
        Mistake(
            "chosen on the training set",
            "You choose the setting with the lowest training error, which favours whatever "
            "overfits most. Choose on the validation set.",
            {ON_VAL: "typical_error(X_train, y_train, w, b)"},
        ),
        Mistake(
            "last model tested",
            "Your test error is that of the last model in the loop. Keep the winner's w and b, "
            "and test those.",
            {ON_TEST: "typical_error(X_test, y_test, w, b)"},
        ),
        Mistake(
            "lowest test error reported",
            "You report the lowest test error of all the models, which need not be the winner's. "
            "Only the chosen model may meet the test set.",
            {
                ON_TEST: "min(typical_error(X_test, y_test, *fit_function(X_train, y_train, s))"
                " for s in settings)"
            },
        ),
        Mistake(
            "fitted to held-out rows",
            "You fit a model to the very rows on which you then measure it. Only the training "
            "set goes to fit_function.",
            {FIT: "fit_function(X_val, y_val, setting)"},
            {FIT: f"fit_function({POOLED}, setting)"},
            {ON_TEST: "typical_error(X_test, y_test, *fit_function(X_test, y_test, best))"},
        ),
        Mistake(
            "winner fitted again to more rows",
            "You fit the winner again, to the training and validation rows together. That is "
            "honest, and often done, but this task asks for the model that won.",
            {ON_TEST: f"typical_error(X_test, y_test, *fit_function({POOLED}, best))"},
        ),
        Mistake(
            "validation error reported twice",
            "Your test error is the validation error again. Measure the winner on the test set.",
            {ON_TEST: "val_error"},
        ),
        Mistake(
            "last validation error reported",
            "Your val_error is that of the last setting. Return the winner's.",
            {RETURN: "return best, error,"},
        ),
        Mistake(
            "position for setting",
            "You return the winner's position in the list. Return the setting itself.",
            {RETURN: "return settings.index(best), val_error,"},
        ),
        Mistake(
            "largest error chosen",
            "You choose the largest validation error. Lower is better.",
            {"np.inf": "0", BETTER: "error > val_error"},
        ),
        Mistake(
            "last setting always wins",
            "The last setting always wins. Is the lowest error so far updated, and compared with?",
            {BETTER: "True"},
        ),
        Mistake(
            "gives up at the first rise",
            "You stop as soon as the error rises. A later setting may still be better, so try all.",
            {f"if {BETTER}:": f"if error > val_error: break\n        if {BETTER}:"},
        ),
    ],
)
