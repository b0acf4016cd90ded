from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.digits import ATOL, RTOL, opinions, probabilities


def generate_cases(rng: Rng) -> Iterator[Call]:
    yield from opinions(rng)
    P = np.insert(probabilities(rng, 2, 2), 1, 0.0, axis=1)
    yield Call("a wrong class with the probability 0", P=P, y=rng.permutation([0, 2]))


PICK, COST = "P[np.arange(len(y)), y]", "-np.mean(np.log(right))"
ONE_HOT = "np.eye(P.shape[1])[y]"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Only one entry of each row matters: in row i, the one in column `y[i]`.",
        "Two arrays of indices pick one entry for each pair. The rows are `np.arange(len(y))`.",
        "Pick first. Then take the logarithm, the mean, and the minus sign.",
    ],
    rows=["P", "y"],
    rtol=RTOL,
    atol=ATOL,
    mistakes=[
        Mistake(
            "minus sign left out",
            "Your cost is negative. The logarithm of a probability is below 0, so the formula "
            "has a minus sign.",
            {"-np.mean": "np.mean"},
        ),
        Mistake(
            "not averaged",
            "You add the charges up. The cost is their mean, so that it does not grow with the "
            "batch.",
            {"np.mean": "np.sum"},
        ),
        Mistake(
            "one charge for each image",
            "You return each image's charge. Return their mean, as one number.",
            {COST: "-np.log(right)"},
        ),
        Mistake(
            "averaged over the classes too",
            "You divide by the number of entries in `P`. Divide by the number of images.",
            {COST: "-np.sum(np.log(right)) / P.size"},
            {COST: f"-np.mean({ONE_HOT} * np.log(P))"},
        ),
        Mistake(
            "whole columns picked",
            "`P[:, y]` picks whole columns, so each image is charged for the others' labels too. "
            "Pair each row number with its own label.",
            {PICK: "P[:, y]"},
        ),
        Mistake(
            "row and column swapped",
            "You use the label as a row number. The row is the image, and the label is the column.",
            {PICK: "P[y, np.arange(len(y))]"},
            {PICK: "P[y]"},
            error="out of bounds",
        ),
        Mistake(
            "highest probability charged",
            "You charge the probability of the network's favourite class. Charge that of the "
            "true class, however low it is.",
            {PICK: "P.max(axis=1)"},
        ),
        Mistake(
            "logarithm of the mean",
            "You average the probabilities, and then take one logarithm. Take the logarithm of "
            "each first, or a confident error would hardly count.",
            {COST: "-np.log(np.mean(right))"},
        ),
        Mistake(
            "logarithm in another base",
            "Your logarithm has another base. Use the natural one, `np.log`.",
            {"np.log(": "np.log2("},
            {"np.log(": "np.log10("},
        ),
        Mistake(
            "zero times the logarithm of zero",
            "You take the logarithm of every entry, and 0 times log(0) is NaN. Pick the true "
            "classes' probabilities first, and take the logarithm of those alone.",
            {COST: f"-np.sum({ONE_HOT} * np.log(P)) / len(y)"},
        ),
        Mistake(
            "softmax applied twice",
            "You apply softmax to `P`, which holds probabilities already.",
            {PICK: "(np.exp(P) / np.exp(P).sum(axis=1, keepdims=True))[np.arange(len(y)), y]"},
        ),
    ],
)
