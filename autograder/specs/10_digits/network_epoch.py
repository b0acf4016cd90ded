from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, between
from autograder.specs.shared.digits import ATOL, RTOL, network
from autograder.specs.shared.scaling import shuffled, table
from autograder.specs.shared.shapes import MISALIGNED
from gdutils.standins.digits import toy_gradient


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, size in (
        ("", 5, 2),
        ("", 8, 3),
        ("a batch size that leaves nothing over", 6, 2),
        ("a batch size above the number of images", 3, 4),
        ("a last batch that is much shorter", 7, 3),
    ):
        yield Call(
            description,
            X=table(rng, m, 2) / 16,
            y=rng.permutation(9)[:m] + 1,
            params=network(rng, 2, 1, 3),
            order=shuffled(rng, m),
            batch_size=size,
            alpha=between(rng, 0.15, 0.35),
            gradient_function=Given(toy_gradient),
        )


BATCH_STARTS, BATCH = "range(0, len(order), batch_size)", "X[rows], y[rows]"
STEP = "params = [p - alpha * slope for p, slope in zip(params, slopes, strict=True)]"
LOOP_HEADER = f"    for start in {BATCH_STARTS}:"
ROWS = "rows = order[start : start + batch_size]"
BATCH_COUNTS = (
    f"len({BATCH_STARTS})",
    "max(1, len(order) // batch_size)",
    "len(order) // batch_size + 1",
)
NEW_PARAMS = "[p - alpha * slope for p, slope in zip(params, slopes, strict=True)]"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "`range(0, len(order), batch_size)` gives the place in `order` at which each batch begins.",
        "A slice of `order` is a batch of row numbers. Use it as the index of both X and y.",
        "`zip(params, slopes)` pairs each array with its gradient. Build a new list from the "
        "pairs, and call it `params` again.",
    ],
    parts=["W1", "b1", "W2", "b2"],
    rtol=RTOL,
    atol=ATOL,
    mistakes=[
        Mistake("adds the step", "You walk uphill. Subtract the step.", {"p - alpha": "p + alpha"}),
        Mistake("rate left out", "Your steps are not scaled by `alpha`.", {"alpha * ": ""}),
        Mistake(
            "parameters never move",
            "The parameters never move. `p = p - ...` in a loop only renames `p`, and the list "
            "keeps the old array. Collect the new arrays in a new list.",
            {STEP: "for p, slope in zip(params, slopes): p = p - alpha * slope"},
        ),
        Mistake(
            "caller's parameters changed",
            "You write into the caller's list or its arrays, so an earlier network could not be "
            "kept. `-=` and `params[i] = ...` both do that. Build a new list of new arrays.",
            {STEP: "for p, slope in zip(params, slopes): p -= alpha * slope"},
        ),
        Mistake(
            "gradient always from the start",
            "Every gradient is taken at the starting parameters. Pass the newest ones to "
            "`gradient_function`.",
            {
                LOOP_HEADER: f"    first = params\n{LOOP_HEADER}",
                "y[rows], params": "y[rows], first",
            },
        ),
        Mistake(
            "only the last step kept",
            "Only the last batch's step counts. Step inside the loop, and go on from the new "
            "parameters.",
            {f"        {STEP}": f"    {STEP}"},
        ),
        Mistake(
            "all data each step",
            "Every step uses all the data. Pass only the batch's rows of X and y.",
            {BATCH: "X, y"},
        ),
        Mistake(
            "shuffle ignored",
            "You take the rows in the order in which they are stored. Take the row numbers from "
            "`order`.",
            {"order[start": "np.arange(len(y))[start"},
        ),
        Mistake(
            "X and y shuffled apart",
            "The images no longer meet their own labels. Pick from both arrays with the same "
            "row numbers.",
            {BATCH: "X[rows], y[start : start + batch_size]"},
            {BATCH: "X[rows], y"},
            error=MISALIGNED,
        ),
        Mistake(
            "last batch dropped",
            "You leave out the short last batch. It gets a step like the others.",
            {BATCH_STARTS: "range(0, len(order) - batch_size + 1, batch_size)"},
        ),
        Mistake(
            "rows spread evenly",
            "You share the rows out evenly, as `np.array_split` does. Here every batch but the "
            "last must hold exactly `batch_size` rows.",
            *(
                {LOOP_HEADER: f"    for rows in np.array_split(order, {count}):", ROWS: "pass"}
                for count in BATCH_COUNTS
            ),
        ),
        Mistake(
            "size taken for a count",
            "You make `batch_size` batches. It is the number of rows in a batch, while "
            "`np.array_split` takes a number of pieces.",
            {LOOP_HEADER: "    for rows in np.array_split(order, batch_size):", ROWS: "pass"},
        ),
        Mistake(
            "batches overlap",
            "Each batch begins only one place after the one before. A batch should begin where "
            "the last one ended.",
            {BATCH_STARTS: "range(len(order))"},
        ),
        Mistake(
            "averaged twice",
            "You divide the step by the batch's length. The gradient is a mean already.",
            {"alpha * slope": "alpha * slope / len(rows)"},
            {"alpha * slope": "alpha * slope / batch_size"},
        ),
        Mistake(
            "return inside the loop",
            "You stop after one batch. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
        Mistake(
            "arithmetic on the list",
            "`params` and its slopes are Python lists of four arrays, and a list cannot be "
            "multiplied by a rate. Take the step for each array in turn.",
            {NEW_PARAMS: "params - alpha * slopes"},
            error="can't multiply sequence",
        ),
    ],
)
