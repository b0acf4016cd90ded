from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.scaling import shuffled


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, size in (
        ("", 7, 3),
        ("", int(rng.integers(13, 16)), 4),
        ("a batch size that leaves nothing over", 6, 2),
        ("batches of one", 4, 1),
        ("one batch of exactly all the rows", 5, 5),
        ("a batch size above the number of rows", 3, rng.integers(4, 9)),
    ):
        yield Call(description, order=shuffled(rng, m), batch_size=size)
    yield Call("a single row", order=np.array([0]), batch_size=2)


STARTS, PIECE = "range(0, len(order), batch_size)", "order[start : start + batch_size]"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "At which positions do the batches begin? `range` takes a third argument, the stride.",
        "A slice may run past the end: `[5, 6, 7][2:10]` is `[7]`. So the short batch needs no "
        "special care.",
    ],
    mistakes=[
        Mistake(
            "last batch dropped",
            "You drop the short last batch, so its rows never get their turn. "
            "`//` rounds the number of batches down.",
            {STARTS: "range(0, len(order) - batch_size + 1, batch_size)"},
        ),
        Mistake(
            "last batch dropped",
            "You always drop the last batch, even a full one. Look at where your loop ends.",
            {STARTS: "range(0, len(order) - batch_size, batch_size)"},
        ),
        Mistake(
            "last batch dropped",
            "You drop the last batch when it has one row. `range` already stops before its end.",
            {STARTS: "range(0, len(order) - 1, batch_size)"},
        ),
        Mistake(
            "empty batch",
            "When nothing is left over, you add an empty batch. Its average would be 0 / 0.",
            {STARTS: "range(0, len(order) + 1, batch_size)"},
        ),
        Mistake(
            "order ignored",
            "Your batches hold 0, 1, 2, ... in turn, which undoes the shuffle. "
            "Take the row numbers from `order`, as they come.",
            {PIECE: "np.arange(len(order))[start : start + batch_size]"},
        ),
        Mistake(
            "batches overlap",
            "Each batch begins only one place after the one before, so they overlap. "
            "A batch should begin where the last one ended.",
            {STARTS: "range(len(order))"},
            {STARTS: "range(-(-len(order) // batch_size))"},
        ),
        Mistake(
            "slice ends at the batch size",
            "Only your first batch holds anything. A slice's second number is the position where "
            "it ends, not its length.",
            {"start + batch_size]": "batch_size]"},
        ),
        Mistake(
            "batches one short",
            "Each full batch is one row short. A slice already stops before its end.",
            {"start + batch_size]": "start + batch_size - 1]"},
        ),
        Mistake(
            "batches one long",
            "Each batch also takes the next one's first row. Look at where your slice ends.",
            {"start + batch_size]": "start + batch_size + 1]"},
        ),
        Mistake(
            "first row missing",
            "The first row number is left out. Python counts from 0.",
            {"range(0,": "range(1,"},
        ),
        Mistake(
            "size taken for a count",
            "You make `batch_size` batches. It is the number of rows in a batch, while "
            "`np.array_split` takes a number of pieces.",
            {f"[{PIECE} for start in starts]": "np.array_split(order, batch_size)"},
        ),
        Mistake(
            "rows spread evenly",
            "You share the rows out evenly. Here every batch but the last must be full.",
            {f"[{PIECE} for start in starts]": "np.array_split(order, len(starts))"},
        ),
    ],
)
