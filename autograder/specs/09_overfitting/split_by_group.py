from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, sizes, count in (
        ("a single group held out", [2, 3, 2], 1),
        ("", [3, 2, 1, 3, 2], 2),
        ("", [2, 2, 2, 3, 1, 2], 3),
        ("groups of one row each", [1] * 7, 2),
    ):
        labels = rng.permutation(40)[: len(sizes)] + 15
        groups = rng.permutation(labels.repeat(sizes))
        yield Call(
            description, groups=groups, held_out=sorted(labels[:count].tolist(), reverse=True)
        )
    groups = rng.permutation([0, 0, 1, 1, 1, 2, 3, 3, 4])
    yield Call("labels that could be row numbers", groups=groups, held_out=[3, 0])


HELD_OUT, TRAIN, VAL = "np.isin(groups, held_out)", "rows[~is_held]", "rows[is_held]"
FIRST = "np.isin(rows, np.unique(groups, return_index=True)[1])"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Go through the row numbers in turn. For each, ask whether its label is in held_out.",
        "Append the row's number, not its label, to one of two lists. Or let "
        "`np.isin(groups, held_out)` ask for all the rows at once.",
    ],
    parts=["train", "val"],
    mistakes=[
        Mistake(
            "labels for row numbers",
            "You return the labels of the rows. Return their positions in `groups`.",
            {"np.arange(len(groups))": "groups"},
        ),
        Mistake(
            "masks for row numbers",
            "You return True or False for every row. Return the numbers of the rows: "
            "`np.flatnonzero` gives the positions of the Trues.",
            {TRAIN: "~is_held", VAL: "is_held"},
        ),
        Mistake(
            "row numbers compared with labels",
            "You look for the row's number in held_out. That list holds labels, so look for "
            "`groups[i]`.",
            {HELD_OUT: "np.isin(rows, held_out)"},
        ),
        Mistake(
            "one group only",
            "You hold out only one of the groups. Every label in held_out counts.",
            {HELD_OUT: "groups == held_out[0]"},
            {HELD_OUT: "groups == held_out[-1]"},
        ),
        Mistake(
            "first row of each group only",
            "You hold out only the first row of each group, so its other rows leak into training. "
            "`index` finds just one position.",
            {HELD_OUT: f"{HELD_OUT} & {FIRST}"},
        ),
        Mistake(
            "held-out rows trained on",
            "Your training set has all the rows, with the held-out ones. A row goes to one set "
            "only.",
            {TRAIN: "rows"},
        ),
        Mistake(
            "a row added for each other label",
            "Rows are added to your training set once for every held-out label that is not theirs. "
            "Decide once for each row, with `in`.",
            {TRAIN: "[i for i in rows for label in held_out if groups[i] != label]"},
            {TRAIN: "[i for label in held_out for i in rows if groups[i] != label]"},
        ),
        Mistake(
            "listed group by group",
            "You have the right rows, but list them group by group. Put them in increasing order.",
            {VAL: "[i for label in held_out for i in rows if groups[i] == label]"},
        ),
        Mistake(
            "== with a list",
            "`==` pairs two arrays entry by entry. To ask whether a label is any of those in "
            "held_out, use `in` or `np.isin`.",
            {HELD_OUT: "groups == held_out"},
            error="broadcast",
        ),
        Mistake(
            "np.where's tuple",
            "Each of your sets is wrapped in a tuple. `np.where(mask)` gives one array for each "
            "dimension, so take its `[0]`.",
            {TRAIN: "np.where(~is_held)", VAL: "np.where(is_held)"},
        ),
    ],
)
