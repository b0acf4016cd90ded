from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero
from autograder.specs.shared.digits import ATOL, RTOL, SQUARE
from autograder.specs.shared.shapes import NO_BROADCAST


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, k in (("", 2, 3), ("", 3, 5), (SQUARE, 3, 3), ("a single row", 1, 4)):
        yield Call(description, Z=away_from_zero(rng, (m, k), 0.1, 2.5))
    # Quarters, which float32 holds exactly also in the thousands.
    near = rng.permutation(12)[:6].reshape(2, 3) / 4
    yield Call("scores near 1000", Z=near + 1000)
    yield Call("rows whose scores lie far apart", Z=near + np.array([[900], [-900]]))
    yield Call("scores far apart within a row", Z=near + np.array([0, -1500, 0]))
    yield Call("scores far apart within a row", Z=near + np.array([1900, -1900, 1900]))


SHIFT, ROW_SUM = "Z - Z.max(axis=1, keepdims=True)", "E.sum(axis=1, keepdims=True)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "There are three steps: shift each row, take `np.exp`, and divide each row by its sum.",
        "Both the maximum and the sum are taken along a row, which is `axis=1`.",
        "With `keepdims=True` the result is a column of shape (m, 1), which NumPy stretches "
        "across each row.",
    ],
    rtol=RTOL,
    atol=ATOL,
    mistakes=[
        Mistake(
            "overflow",
            "Your formula is right, but `np.exp` overflows on large scores. Subtract each row's "
            "highest score first, which changes no probability.",
            {SHIFT: "Z"},
        ),
        Mistake(
            "one maximum for all rows",
            "You subtract the highest score of the whole table. A row far below it becomes all "
            "zeros, and then 0 / 0. Shift each row by its own maximum.",
            {SHIFT: "Z - Z.max()"},
        ),
        Mistake(
            "shifted by the minimum",
            "Your shift still leaves large positive scores, which overflow. After the right "
            "shift, the highest score of each row is 0.",
            {"Z.max(": "Z.min("},
        ),
        Mistake(
            "one sum for all rows",
            "Your whole table adds up to 1. Each row is another image, and must add up to 1 by "
            "itself: sum along `axis=1`.",
            {ROW_SUM: "E.sum()"},
            {ROW_SUM: "E.sum()", SHIFT: "Z - Z.max()"},
            {ROW_SUM: "E.sum()", SHIFT: "Z"},
        ),
        Mistake(
            "along the columns",
            "You work down the columns, which mixes different images. One image's scores lie "
            "along a row, which is `axis=1`.",
            {"sum(axis=1": "sum(axis=0", "max(axis=1": "max(axis=0"},
            {"sum(axis=1": "sum(axis=0"},
            {"max(axis=1": "max(axis=0"},
        ),
        Mistake(
            "keepdims left out",
            "A maximum or sum of shape (m,) is lined up with the columns, and not with the rows. "
            "`keepdims=True` makes it a column of shape (m, 1).",
            {ROW_SUM: "E.sum(axis=1)", SHIFT: "Z - Z.max(axis=1)"},
            {ROW_SUM: "E.sum(axis=1)"},
            {SHIFT: "Z - Z.max(axis=1)"},
            error=NO_BROADCAST,
        ),
        Mistake(
            "exponential left out",
            "You divide the scores themselves by their sum. Scores may be negative, so take "
            "`np.exp` of them first.",
            {f"np.exp({SHIFT})": "Z"},
            {f"np.exp({SHIFT})": SHIFT},
        ),
        Mistake(
            "only the top shifted",
            "You shift the scores above the line, but not those in the sum. Divide the shifted "
            "exponentials by their own sum.",
            {ROW_SUM: "np.exp(Z).sum(axis=1, keepdims=True)"},
        ),
        Mistake(
            "not divided",
            "Your rows do not add up to 1. Divide the exponentials by the sum of their row.",
            {f"E / {ROW_SUM}": "E"},
            {"E.sum(": "E.mean("},
        ),
        Mistake(
            "scores changed in place",
            "You change the caller's `Z`. `-=` writes into it; `Z = Z - ...` makes a new array.",
            {f"E = np.exp({SHIFT})": "Z -= Z.max(axis=1, keepdims=True); E = np.exp(Z)"},
        ),
    ],
)
