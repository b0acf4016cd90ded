from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng
from autograder.specs.shared.scaling import HISTORIES, loop_arguments, loop_mistakes, shuffled
from autograder.specs.shared.shapes import MISALIGNED
from gdutils.standins.scaling import toy_slopes


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n, split_indices in (
        ("", 3, 2, [2]),
        ("", 8, 2, [3, 6]),
        ("batches of one", 4, 3, [1, 2, 3]),
        ("a single batch", 3, 1, []),
        ("a short batch that comes first", 6, 2, [1, 4]),
    ):
        arguments, batches = loop_arguments(rng, m, n), np.split(shuffled(rng, m), split_indices)
        yield Call(description, **arguments, batches=batches, gradient_function=Given(toy_slopes))


BATCH, LOOP_HEADER = "X[rows], y[rows]", "for rows in batches:"
BATCH_POSITIONS = "np.split(np.arange(len(y)), np.cumsum([len(rows) for rows in batches])[:-1])"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Start from your descend_many. The loop now goes over the batches, not over a range.",
        "A batch is an array of row numbers. Use it as the index of both X and y.",
    ],
    parts=HISTORIES,
    mistakes=[
        Mistake(
            "all data each step",
            "Every step uses all the data. Pass only the batch's rows of X and y.",
            {BATCH: "X, y"},
        ),
        Mistake(
            "X and y shuffled apart",
            "The rows of X no longer meet their own entries of y. "
            "Pick from both arrays with the same row numbers.",
            {
                LOOP_HEADER: f"for rows, places in zip(batches, {BATCH_POSITIONS}):",
                BATCH: "X[rows], y[places]",
            },
            {
                LOOP_HEADER: f"for rows, places in zip(batches, {BATCH_POSITIONS}):",
                BATCH: "X[places], y[rows]",
            },
            {
                LOOP_HEADER: f"for rows, places in zip(batches, {BATCH_POSITIONS}):",
                BATCH: "X[rows], y[: len(rows)]",
            },
        ),
        Mistake(
            "whole y with a batch of X",
            "You pick the batch from only one of X and y, so their lengths differ. Pick from both.",
            {BATCH: "X[rows], y"},
            error=MISALIGNED,
        ),
        Mistake(
            "data overwritten by a batch",
            "You store a batch under the names `X` and `y`, so the next one is picked from that "
            "batch and not from all the data. Give the batch names of its own.",
            {BATCH: "X, y", LOOP_HEADER: f"{LOOP_HEADER}\n        X, y = {BATCH}"},
            error="out of bounds",
        ),
        Mistake(
            "shuffle ignored",
            "You take the rows in the order in which they are stored. "
            "Use the row numbers that each batch holds.",
            {LOOP_HEADER: f"for rows in {BATCH_POSITIONS}:"},
        ),
        Mistake(
            "last batch dropped",
            "You leave out the last batch. Every batch gets a step.",
            {LOOP_HEADER: "for rows in batches[:-1]:"},
        ),
        Mistake(
            "last batch dropped",
            "You leave out the short last batch. It gets a step like the others.",
            {LOOP_HEADER: "for rows in [r for r in batches if len(r) == len(batches[0])]:"},
        ),
        Mistake(
            "one batch every step",
            "Every step uses the first batch. Move on to the next one each time.",
            {BATCH: "X[batches[0]], y[batches[0]]"},
        ),
        Mistake(
            "a step for every row",
            "You take a step for every row. Take one for each batch, with all its rows together.",
            {LOOP_HEADER: "for rows in np.concatenate(batches)[:, None]:"},
        ),
        *[
            Mistake(
                name,
                f"Your steps are {change}. `gradient_function` already gives the batch's average, "
                "so use it as it is.",
                {
                    "alpha * dj_dw": f"alpha * dj_dw {scaling}",
                    "alpha * dj_db": f"alpha * dj_db {scaling}",
                },
            )
            for name, change, scaling in (
                ("not averaged", "multiplied by the batch's length", "* len(rows)"),
                ("averaged twice", "divided by the batch's length", "/ len(rows)"),
                ("averaged twice", "divided by the number of batches", "/ len(batches)"),
            )
        ],
        *loop_mistakes(BATCH),
    ],
)
