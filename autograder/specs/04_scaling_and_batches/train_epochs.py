from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero
from autograder.specs.shared.scaling import HISTORIES, LAST_POINT_ONLY, START_RECORDED, shuffled
from gdutils.standins.scaling import toy_epoch


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, count, m, n in (("", 2, 3, 1), ("", 3, 4, 2), ("a single epoch", 1, 4, 3)):
        first = shuffled(rng, m)
        yield Call(
            description,
            w=away_from_zero(rng, n),
            b=away_from_zero(rng),
            orders=[np.roll(first, epoch) for epoch in range(count)],
            epoch_function=Given(toy_epoch),
        )


CARRY, JOIN_W, JOIN_B = "w, b = ws[-1], bs[-1]", "w_history.extend(ws)", "b_history.extend(bs)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Loop over the orders. Each pass runs an epoch, keeps its steps, and notes where it ended.",
        "The last entry of a list has the index -1.",
        "`a.append(c)` adds c to the list a as one item, and `a.extend(c)` adds each of c's items.",
    ],
    parts=HISTORIES,
    mistakes=[
        Mistake(
            "one order every epoch",
            "Every epoch uses the same order. Each has a shuffle of its own in `orders`.",
            *({"b, order)": f"b, orders[{index}])"} for index in (0, -1)),
        ),
        Mistake(
            "every epoch starts afresh",
            "Every epoch starts from the original w and b, so what was learnt is lost. "
            "Start each one where the one before it ended.",
            {CARRY: ""},
        ),
        *[
            Mistake(
                "one parameter starts afresh",
                f"Every epoch starts from the original {dropped_name}. Carry both w and b over.",
                {CARRY: update},
            )
            for dropped_name, update in (("b", "w = ws[-1]"), ("w", "b = bs[-1]"))
        ],
        Mistake(
            "continues from the first step",
            "You carry on from an epoch's first step. Carry on from its last.",
            {CARRY: "w, b = ws[0], bs[0]"},
        ),
        Mistake(
            "continues from a whole history",
            "You start the next epoch from a whole history. `epoch_function` returns two lists, "
            "and the next epoch needs only the last entry of each.",
            {CARRY: "w, b = ws, bs"},
        ),
        Mistake(
            "histories nested",
            "Your histories hold one list for each epoch. Join the lists, so that there is one "
            "entry for each step: `append` adds a whole list as a single item.",
            {JOIN_W: "w_history.append(ws)", JOIN_B: "b_history.append(bs)"},
        ),
        Mistake(
            "one entry for each epoch",
            "You keep only the end of each epoch. Keep all its steps.",
            {JOIN_W: "w_history.append(ws[-1])", JOIN_B: "b_history.append(bs[-1])"},
        ),
        Mistake(
            "last epoch only",
            "Your histories hold only the last epoch. Add each epoch's steps to those before.",
            {JOIN_W: "w_history = ws", JOIN_B: "b_history = bs"},
        ),
        Mistake(
            "return inside the loop",
            "You stop after one epoch. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
        Mistake(
            "first epoch missing",
            "The first order is left out. Python counts from 0.",
            {"in orders:": "in orders[1:]:"},
        ),
        START_RECORDED,
        LAST_POINT_ONLY,
    ],
)
