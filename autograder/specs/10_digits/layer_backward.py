from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.digits import ATOL, RTOL, SQUARE, small
from autograder.specs.shared.shapes import MISALIGNED


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n, k in (
        ("", 3, 4, 2),
        ("", 4, 2, 3),
        (SQUARE, 2, 2, 2),
        ("a single image", 1, 3, 2),
    ):
        yield Call(description, A=small(rng, m, n), W=small(rng, n, k), dZ=small(rng, m, k))


DA, DW, DB = "dZ @ W.T", "A.T @ dZ", "dZ.sum(axis=0)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Write down the shapes: A is (m, n), W is (n, k) and dZ is (m, k). A gradient has the "
        "shape of the thing that it belongs to.",
        "dW is a product of A and dZ that adds over the m images, so m must be the inner size. "
        "`.T` swaps the two sizes of a table.",
        "dA is a product of dZ and W that adds over the k outputs. db needs no product: add dZ's "
        "rows together.",
    ],
    parts=["dA", "dW", "db"],
    rtol=RTOL,
    atol=ATOL,
    mistakes=[
        Mistake(
            "averaged twice",
            "You divide by the number of images, but the 1/m is in `dZ` already. Here the "
            "images' shares are only added.",
            {DW: f"{DW} / len(A)", DB: "dZ.mean(axis=0)"},
            {DB: "dZ.mean(axis=0)"},
            {DW: f"{DW} / len(A)"},
        ),
        Mistake(
            "bias summed along the rows",
            "Your db has one number for each image. It needs one for each bias: add down the "
            "columns, with `axis=0`.",
            {"axis=0": "axis=1"},
        ),
        Mistake(
            "one slope for all biases",
            "Your db is a single number. Each output has a bias of its own, so add up each "
            "column of `dZ` separately.",
            {DB: "dZ.sum()"},
        ),
        Mistake(
            "bias not summed",
            "Your db still has a row for each image. All images share the biases, so add their "
            "rows together.",
            {DB: "dZ"},
        ),
        Mistake(
            "bias as a table",
            "Your db has the shape (1, k), and the biases have the shape (k,). Leave out "
            "`keepdims` here.",
            {"axis=0": "axis=0, keepdims=True"},
        ),
        Mistake(
            "dW transposed",
            "Your dW is transposed. It needs the shape of `W`, with one row for each input.",
            {DW: "dZ.T @ A"},
        ),
        Mistake(
            "dA transposed",
            "Your dA is transposed. It needs the shape of `A`, with one row for each image.",
            {DA: "W @ dZ.T"},
        ),
        Mistake(
            "inner sizes differ",
            "In a matrix product, the left table needs as many columns as the right one has "
            "rows. Write down the shapes, and see which order and which `.T` make them fit.",
            {DA: "dZ @ W"},
            {DW: "A @ dZ"},
            {DA: "dZ @ W", DW: "A @ dZ"},
            {DA: "W.T @ dZ"},
            {DW: "dZ @ A.T"},
            error=MISALIGNED,
        ),
        Mistake(
            "tanh in the layer",
            "You multiply by tanh's slope. This layer is only `A @ W + b`; tanh comes in the "
            "next exercise.",
            {DA: f"{DA} * (1 - A**2)"},
        ),
    ],
)
