from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng


def draw_scores(rng: Rng, predictions: np.ndarray, k: int) -> np.ndarray:
    """Return scores in which each row's predicted class leads by at least 0.3."""
    Z = rng.uniform(-3, 0, (len(predictions), k))
    Z[np.arange(len(predictions)), predictions] = Z.max(axis=1) + rng.uniform(
        0.4, 2, len(predictions)
    )
    return Z.round(1)


def generate_cases(rng: Rng) -> Iterator[Call]:
    # Pairs of a label and a guess. Which class plays which part is drawn.
    for description, k, used, pairs in (
        ("", 3, 3, [(0, 1), (0, 1), (1, 2), (2, 2)]),
        ("", 4, 4, [(0, 0), (0, 0), (1, 3), (2, 1), (3, 3), *rng.integers(4, size=(3, 2))]),
        ("a last class that does not occur", 4, 3, [(0, 2), (1, 1), (2, 2)]),
        ("a single image", 3, 3, [(0, 1)]),
    ):
        y, predictions = rng.permutation(used)[rng.permutation(np.array(pairs))].T
        yield Call(description, Z=draw_scores(rng, predictions, k), y=y)


COUNT = "counts[true, guess] += 1"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "`Z.argmax(axis=1)` gives the column of each row's highest score: the network's guesses.",
        "Start from a table of zeros, with one row and one column for each column of `Z`.",
        "Loop over the images, and add 1 to one entry for each.",
    ],
    rows=["Z", "y"],
    mistakes=[
        Mistake(
            "rows and columns swapped",
            "Your table is transposed. Here the row is the true class, and the column the guess.",
            {"[true, guess]": "[guess, true]"},
        ),
        Mistake(
            "repeats counted once",
            "No count of yours goes above 1. `= 1` does that, and so does `+= 1` with whole "
            "arrays as indices, which counts a repeated pair once. Add for one image at a time.",
            {"+= 1": "= 1"},
        ),
        Mistake(
            "lowest score picked",
            "You take the class with the lowest score. The guess is the one with the highest.",
            {"argmax": "argmin"},
        ),
        Mistake(
            "argmax down the columns",
            "You find the best image for each class. Find the best class for each image, along "
            "`axis=1`.",
            {"axis=1), strict=True": "axis=0)"},
            error="out of bounds",
        ),
        Mistake(
            "score used as an index",
            "You use the highest score itself as an index. `argmax` gives its place.",
            {"argmax": "max"},
            error="only integers|must be of integer",
        ),
        Mistake(
            "always ten classes",
            "Your table is always 10 by 10. Take the number of classes from the shape of `Z`.",
            {"Z.shape[1]": "10"},
        ),
        Mistake(
            "classes counted from the labels",
            "You work out the number of classes from `y`, which need not hold them all. Take it "
            "from the shape of `Z`.",
            {"Z.shape[1]": "y.max() + 1"},
            {"Z.shape[1]": "len(set(y))"},
            error="out of bounds",
        ),
        Mistake(
            "only errors counted",
            "Your diagonal is empty. Count the images that were read right too.",
            {COUNT: "counts[true, guess] += true != guess"},
        ),
        Mistake(
            "return inside the loop",
            "You count only the first image. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
    ],
)
