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
    table,
)
from gdutils.rules.scaling import either_spread

TINY = "a column of very small numbers"


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n in (("", 3, 2), ("a single sample", 1, 3), ("a single feature", 4, 1)):
        yield Call(description, X=table(rng, m, n) * 10.0 ** np.arange(n) / 2)
    yield Call(INTEGERS, X=table(rng, 4, 3))
    # Three 0.1s, or that doubled or halved, have a mean that is not quite their value.
    noisy = np.full(3, rng.choice([0.05, 0.1, 0.2, 0.4, 0.8]))
    yield Call(NOISY, X=np.column_stack([table(rng, 3, 1), noisy]))
    exact = np.full(2, rng.integers(2, 9) * 1.0)
    yield Call(CONSTANT, X=np.column_stack([exact, table(rng, 2, 1)]))
    # Its spread is always between 1e-6 and 1e-5, so no round threshold passes on some draws only.
    yield Call(TINY, X=table(rng, 3, 2) / [1, 5e5])
    # The spread is between 1e-8 and 1e-7, which `np.isclose` still tells from 0.
    # Four rows and powers of two keep the means exact, also in float32.
    yield Call(TINY, X=table(rng, 4, 2) / [1, 2**26])
    yield Call("negative numbers", X=table(rng, 4, 2) * [-0.5, 0.5])


MEAN, STD = "X.mean(axis=0)", "X.std(axis=0)"
GUARD, SCALE = "np.where(spread < 1e-9, 1.0, spread)", "(X - mean) / std"
TRUNCATED = {SCALE: f"({SCALE}).astype(X.dtype)"}
STD_RETURNED = {"return Z, mean, std": "return Z, mean, spread"}


def expand_std_conventions(edits: dict[str, str]) -> list[dict[str, str]]:
    """Return `edits` for each std of a constant column: 1, 0, or untreated."""
    return [edits, edits | STD_RETURNED, edits | {GUARD: "spread"}]


def create_guard_edits(guard: str) -> list[dict[str, str]]:
    return [{GUARD: guard}, {GUARD: guard} | STD_RETURNED]


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "You need one mean and one spread for each column, so work down the rows: `axis=0`.",
        "Get ordinary columns right first. Broadcasting lets you write the formula for Z as it is.",
        "A constant column is all zeros once its mean is subtracted. Before you divide, replace "
        "its spread with a number that does no harm.",
    ],
    parts=["Z", "mean", "std"],
    rule=either_spread,
    mistakes=[
        Mistake(
            "constant column",
            "A constant column makes you divide by zero, or by rounding noise. Find the columns "
            "whose spread is below 1e-9 before you divide.",
            {GUARD: "spread"},
        ),
        Mistake(
            "if on an array",
            IF_ON_AN_ARRAY,
            {GUARD: "1.0 if spread < 1e-9 else spread"},
            error="truth value",
        ),
        Mistake(
            "exact test for zero",
            EXACT_ZERO,
            *create_guard_edits("np.where(spread == 0, 1.0, spread)"),
        ),
        Mistake(
            "threshold too large",
            LARGE_THRESHOLD,
            *create_guard_edits("np.where(spread < 1e-4, 1.0, spread)"),
        ),
        Mistake(
            "spread padded",
            PADDED,
            *create_guard_edits("spread + 1e-8"),
            *create_guard_edits("spread + 1e-9"),
        ),
        Mistake(
            "one statistic for the matrix",
            "You take one mean and one spread for the whole table. Each column needs its own.",
            *expand_std_conventions({MEAN: "X.mean()", STD: "X.std()"}),
        ),
        Mistake(
            "one statistic for the matrix",
            "You take one spread for the whole table. Each column needs its own, like its mean.",
            *expand_std_conventions({STD: "X.std()"}),
        ),
        Mistake(
            "statistics of the rows",
            "You take the mean and spread of each row. A feature is a column: work down the "
            "rows, not along them.",
            *(
                {MEAN: f"X.mean({axis_argument})", STD: f"X.std({axis_argument})"}
                for axis_argument in ("axis=1", "axis=1, keepdims=True")
            ),
            error="broadcast",
        ),
        Mistake(
            "sample spread",
            "Your spread divides by m - 1, as `ddof=1` and `statistics.stdev` do. Divide by m.",
            *expand_std_conventions({STD: "X.std(axis=0, ddof=1)"}),
        ),
        Mistake(
            "variance for spread",
            "Your spread is the variance: the square root is missing.",
            *expand_std_conventions({STD: "X.var(axis=0)"}),
        ),
        Mistake(
            "brackets missing", NO_BRACKETS, *expand_std_conventions({SCALE: "X - mean / std"})
        ),
        Mistake("mean not subtracted", NOT_CENTRED, *expand_std_conventions({SCALE: "X / std"})),
        Mistake("integer buffer", INTEGER_TABLE, TRUNCATED, TRUNCATED | STD_RETURNED),
    ],
)
