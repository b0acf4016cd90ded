from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, degree in (
        ("", 2, 3),
        ("", 5, 4),
        ("as many samples as powers", 3, 3),
        ("degree 1", 4, 1),
        ("a single sample", 1, 2),
    ):
        x = away_from_zero(rng, m, low=1.2, high=2.8)
        x[0] = -abs(x[0])
        yield Call(description, x=x, degree=degree)
    yield Call("an array of integers", x=rng.permutation(np.arange(-3, 8))[:3], degree=2)


POWERS, COLUMN = "range(1, degree + 1)", "x**power"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "`x**3` is one whole column. Which powers do you need, from the first to the last?",
        "Collect the columns in a list. `np.column_stack` sets them side by side.",
    ],
    mistakes=[
        Mistake(
            "column of ones",
            "You have an extra column of ones, the power 0. The bias already does that job, so "
            "start from the power 1.",
            {POWERS: "range(degree + 1)"},
        ),
        Mistake(
            "powers from zero",
            "Your powers run from 0 to degree - 1. They should run from 1 to degree.",
            {POWERS: "range(degree)"},
        ),
        Mistake(
            "highest power missing",
            "The highest power is missing. `range` stops before its end.",
            {POWERS: "range(1, degree)"},
            error="at least one array",
        ),
        Mistake(
            "highest power first",
            "Your columns run from the highest power down, as `np.vander` makes them unless told "
            "otherwise. Put x itself first.",
            {POWERS: "range(degree, 0, -1)"},
        ),
        Mistake(
            "a row for each power",
            "You have a row for each power. Each sample needs a row, and each power a column.",
            {"np.column_stack": "np.array"},
        ),
        Mistake(
            "columns joined end to end",
            "Your columns are joined end to end, in one long array. `np.column_stack` sets them "
            "side by side.",
            {"np.column_stack": "np.hstack"},
        ),
        Mistake(
            "multiples for powers",
            "Your columns are x, 2x, 3x and so on, which can only make a straight line. A power "
            "is written `**`.",
            {COLUMN: "x * power"},
        ),
        Mistake(
            "^ for a power",
            "In Python, `^` is not a power. Write `**`.",
            {COLUMN: "x ^ power"},
            error="bitwise_xor|for \\^",
        ),
        Mistake(
            "one power in every column",
            "Every column holds the highest power. Each should have its own.",
            {COLUMN: "x**degree"},
        ),
        Mistake(
            "squared again and again",
            "You square the column before, which gives the powers 1, 2, 4 and 8. Multiply it by x.",
            {COLUMN: "x ** (2 ** (power - 1))"},
        ),
    ],
)
