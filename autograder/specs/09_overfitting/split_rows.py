from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n_val, n_test in (
        ("", 9, 3, 2),
        ("", int(rng.integers(12, 15)), 2, 4),
        ("a single training row", 6, 3, 2),
        ("no test rows", 7, 2, 0),
    ):
        yield Call(description, order=rng.permutation(m), n_val=n_val, n_test=n_test)


TRAIN, VAL, TEST = "order[:val_start]", "order[val_start:test_start]", "order[test_start:]"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "First find two positions: where the validation rows begin, and where the test rows do.",
        "Each slice should begin exactly where the one before it ends.",
        "Count from the front. `order[-n:]` is the last n entries, except when n is 0.",
    ],
    parts=["train", "val", "test"],
    mistakes=[
        Mistake(
            "minus zero",
            "With no test rows, a slice of yours goes wrong: -0 is just 0, which means the front "
            "and not the end. Count the positions from the front.",
            {"len(order) - n_test": "-n_test"},
            {TEST: "order[-n_test:]"},
            {VAL: "order[val_start:-n_test]"},
        ),
        Mistake(
            "validation rows trained on",
            "Your training set includes the validation rows, so they would not be new to the "
            "model. It must end where they begin.",
            {TRAIN: "order[:test_start]"},
        ),
        Mistake(
            "test rows in the validation set",
            "Your validation set runs on into the test rows. It must end where they begin.",
            {VAL: "order[val_start:]"},
        ),
        Mistake(
            "size taken for a position",
            "A slice's second number is the position where it ends, not its length. Look at your "
            "validation set.",
            {VAL: "order[val_start:n_val]"},
        ),
        Mistake(
            "every set from the front",
            "All three sets begin at the front, so they share rows. Each should begin where the "
            "one before it ends.",
            {VAL: "order[:n_val]", TEST: "order[:n_test]"},
        ),
        Mistake(
            "a row skipped at each cut",
            "A row goes missing at each cut. A slice stops before its end, so the next one starts "
            "at that very position.",
            {VAL: "order[val_start + 1 : test_start]", TEST: "order[test_start + 1 :]"},
        ),
        Mistake(
            "sizes swapped",
            "Your validation set has n_test rows, and your test set has n_val.",
            {
                "len(order) - n_test": "len(order) - n_val",
                "test_start - n_val": "test_start - n_test",
            },
        ),
        Mistake(
            "held-out rows from the front",
            "You take the validation and test rows from the front. Here the training rows come "
            "first.",
            {
                TRAIN: "order[n_val + n_test :]",
                VAL: "order[:n_val]",
                TEST: "order[n_val : n_val + n_test]",
            },
        ),
        Mistake(
            "order ignored",
            "Your sets hold 0, 1, 2, ... in turn, which undoes the shuffle. Take the row numbers "
            "from `order`, as they come.",
            {"test_start = len": "order = np.sort(order); test_start = len"},
        ),
    ],
)
