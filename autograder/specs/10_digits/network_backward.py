from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.digits import ATOL, NETWORKS, RTOL, network, small
from autograder.specs.shared.shapes import MISALIGNED, NO_BROADCAST


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n, hidden, k in NETWORKS:
        X, params = abs(small(rng, m, n)), network(rng, n, hidden, k)
        # Not rounded, so that an answer which works H out again from X passes too.
        H = np.tanh(X @ params[0] + params[1])
        yield Call(description, X=X, H=H, dZ=small(rng, m, k), params=params)


TANH_DERIVATIVE, RESULT = "dH * (1 - H**2)", "[dW1, db1, dW2, db2]"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Go backwards, in three steps: the second layer, tanh, and the first layer.",
        "The second layer's input is H, so its dA is the gradient for H.",
        "tanh works on each entry alone, so multiply entry by entry, with `*`. The result is the "
        "dZ of the first layer, whose input is X.",
    ],
    parts=["dW1", "db1", "dW2", "db2"],
    needs=["layer_backward"],
    rtol=RTOL,
    atol=ATOL,
    mistakes=[
        Mistake(
            "tanh skipped",
            "The second layer's slopes are right, but the first layer's have not passed through "
            "tanh. Multiply by its local slope between the two.",
            {TANH_DERIVATIVE: "dH"},
        ),
        Mistake(
            "tanh applied twice",
            "You take tanh of `H`, which is tanh's result already. The local slope is 1 minus "
            "the square of that result.",
            {"H**2": "np.tanh(H) ** 2"},
        ),
        Mistake(
            "sigmoid's slope",
            "You use the local slope of the sigmoid. That of tanh is 1 minus the square of its "
            "result.",
            {"(1 - H**2)": "H * (1 - H)"},
        ),
        Mistake(
            "square misplaced",
            "Look at tanh's local slope: square `H` first, and then subtract that from 1.",
            {"(1 - H**2)": "(1 - H) ** 2"},
            {"(1 - H**2)": "(1 - H)"},
        ),
        Mistake(
            "brackets left out",
            "You subtract the square of `H` from the gradient. Multiply the gradient by the whole "
            "local slope, in brackets.",
            {TANH_DERIVATIVE: "dH * 1 - H**2"},
        ),
        Mistake(
            "chain broken",
            "You hand the first layer tanh's local slope alone. Along a chain slopes multiply, "
            "so multiply it by the gradient that came back for H.",
            {TANH_DERIVATIVE: "1 - H**2"},
        ),
        Mistake(
            "matrix product at tanh",
            "You take a matrix product with tanh's slopes. Each entry has its own, so use `*`.",
            {TANH_DERIVATIVE: "dH @ (1 - H**2)"},
            error=MISALIGNED,
        ),
        Mistake(
            "dZ handed to both layers",
            "The first layer gets the scores' gradient. It needs the one that has come back "
            "through the second layer and tanh.",
            {TANH_DERIVATIVE: "dZ"},
            error=f"{MISALIGNED}|{NO_BROADCAST}",
        ),
        Mistake(
            "averaged twice",
            "You divide by the number of images, but the 1/m is in `dZ` already.",
            {RESULT: f"[slope / len(X) for slope in {RESULT}]"},
        ),
        Mistake(
            "gradients in another order",
            "Your gradients are right, but in another order. Follow `params`: dW1, db1, dW2, db2.",
            {RESULT: "[dW2, db2, dW1, db1]"},
            {RESULT: "[dW1, dW2, db1, db2]"},
        ),
    ],
)
