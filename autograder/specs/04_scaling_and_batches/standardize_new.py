from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.scaling import (
    CONSTANT,
    EXACT_ZERO,
    IF_ON_AN_ARRAY,
    INTEGER_TABLE,
    INTEGERS,
    LARGE_THRESHOLD,
    NO_BRACKETS,
    NOISY,
    NOT_CENTRED,
    PADDED,
    SHAPES,
    table,
)


def generate_cases(rng: Rng) -> Iterator[Call]:
    def create_call(description: str, X_new: np.ndarray, last_std: float | None = None) -> Call:
        n = X_new.shape[1]
        std = np.round(rng.uniform(1.5, 6, n), 1)
        std[-1] = std[-1] if last_std is None else last_std
        return Call(description, X_new=X_new, mean=rng.integers(1, 9, n) + 0.3, std=std)

    for description, m, n in SHAPES:
        yield create_call(description, table(rng, m, n) / 2)
    yield create_call(INTEGERS, table(rng, 4, 2))
    for description, last_std in ((CONSTANT, 0.0), (NOISY, 1e-17), ("a very small std", 2e-6)):
        yield create_call(description, table(rng, 2, 3) / 2, last_std)
    for description, last_std in (("a very small std", 4e-8), ("a std just below 1e-9", 4e-10)):
        yield create_call(description, table(rng, 2, 3) / 2, last_std)


DIVISOR, RESCALE = "np.where(std < 1e-9, 1.0, std)", "(X_new - mean) / divisor"
RECOMPUTED_MEAN, RECOMPUTED_STD = "mean = X_new.mean(axis=0); ", "std = X_new.std(axis=0); "


def create_recomputed_statistic_mistake(name: str, assignments: str) -> Mistake:
    edits = {"divisor = ": f"{assignments}divisor = "}
    return Mistake(
        "new data scaled by its own statistics",
        f"You use the {name} of X_new itself. The model knows only the training data's scale, so "
        "use the `mean` and `std` that are passed in.",
        edits,
        edits | {DIVISOR: "std"},
    )


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "There is nothing to measure here: the mean and the spread are given to you.",
        "Dividing by 1 is the same as not dividing. Make the divisors as a new array, so that "
        "the caller's `std` stays as it was.",
    ],
    mistakes=[
        create_recomputed_statistic_mistake("mean and spread", RECOMPUTED_MEAN + RECOMPUTED_STD),
        create_recomputed_statistic_mistake("mean", RECOMPUTED_MEAN),
        create_recomputed_statistic_mistake("spread", RECOMPUTED_STD),
        Mistake(
            "constant column",
            "You divide even where the training column was constant. Where `std` is below 1e-9, "
            "only subtract the mean.",
            {DIVISOR: "std"},
        ),
        Mistake(
            "if on an array",
            IF_ON_AN_ARRAY,
            {DIVISOR: "1.0 if std < 1e-9 else std"},
            error="truth value",
        ),
        Mistake(
            "statistics returned too",
            "You return `mean` and `std` as well. The caller has those already, so return only "
            "the standardised table.",
            {RESCALE: f"{RESCALE}, mean, std"},
        ),
        Mistake("exact test for zero", EXACT_ZERO, {"std < 1e-9": "std == 0"}),
        Mistake("threshold too large", LARGE_THRESHOLD, {"std < 1e-9": "std < 1e-4"}),
        Mistake("spread padded", PADDED, *({DIVISOR: f"std + {pad}"} for pad in (1e-8, 1e-9))),
        Mistake(
            "constant column set to zero",
            "You give zeros where the training column was constant. A new value may differ from "
            "that constant, and this task keeps the difference.",
            {RESCALE: f"np.where(std < 1e-9, 0, {RESCALE})"},
        ),
        Mistake(
            "constant column not centred",
            "You leave a constant column as it is. Its mean is still subtracted.",
            {RESCALE: f"np.where(std < 1e-9, X_new, {RESCALE})"},
        ),
        Mistake(
            "caller's std changed",
            "You write into the caller's `std`, which belongs to the model. "
            "Make a new array of divisors, or work on a copy.",
            {DIVISOR: "std; std[std < 1e-9] = 1"},
        ),
        Mistake("brackets missing", NO_BRACKETS, {RESCALE: "X_new - mean / divisor"}),
        Mistake(
            "not divided",
            "You subtract the mean, but never divide by the spread.",
            {RESCALE: "X_new - mean"},
        ),
        Mistake(
            "multiplied by the spread",
            "You multiply by the spread. To count how many spreads fit into a distance, divide.",
            {"/ divisor": "* divisor"},
        ),
        Mistake("mean not subtracted", NOT_CENTRED, {RESCALE: "X_new / divisor"}),
        Mistake("integer buffer", INTEGER_TABLE, {RESCALE: f"({RESCALE}).astype(X_new.dtype)"}),
    ],
)
