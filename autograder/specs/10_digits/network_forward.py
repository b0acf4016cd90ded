from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.digits import ATOL, NETWORKS, RTOL, network, small
from autograder.specs.shared.shapes import MISALIGNED, NO_BROADCAST


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n, hidden, k in NETWORKS:
        yield Call(description, X=abs(small(rng, m, n)), params=network(rng, n, hidden, k))


HIDDEN, SCORES = "np.tanh(X @ W1 + b1)", "H @ W2 + b2"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Unpack first: `W1, b1, W2, b2 = params`. Then each layer is one line, with no loop.",
        "`@` is the matrix product. The data goes on its left, and the weights on its right.",
        "The first bias goes inside `np.tanh`. The scores get no activation at all.",
    ],
    parts=["H", "Z"],
    rtol=RTOL,
    atol=ATOL,
    mistakes=[
        Mistake(
            "activation left out",
            "Your hidden layer has no tanh. Without a bend, two layers can do no more than one.",
            {HIDDEN: "X @ W1 + b1"},
        ),
        Mistake(
            "hidden values from before tanh",
            "Your scores are right, but you return the hidden layer from before tanh. H is what "
            "comes out of it.",
            {"return H, Z": "return X @ W1 + b1, Z"},
        ),
        Mistake(
            "bias outside tanh",
            "You add `b1` after tanh. It belongs to the weighted sum, inside the brackets.",
            {HIDDEN: "np.tanh(X @ W1) + b1"},
        ),
        Mistake(
            "bias left out",
            "A bias is missing. Each of the two layers adds its own.",
            {" + b1": ""},
            {" + b2": ""},
            {" + b1": "", " + b2": ""},
        ),
        Mistake(
            "scores squashed",
            "You pass the scores through tanh or softmax. Return them as they are: softmax is "
            "applied later, and needs scores of any size.",
            {SCORES: f"np.tanh({SCORES})"},
            {"return H, Z": "return H, np.exp(Z) / np.exp(Z).sum(axis=1, keepdims=True)"},
        ),
        Mistake(
            "another activation",
            "Your hidden layer uses a sigmoid or a ReLU. This network uses `np.tanh`.",
            {HIDDEN: "1 / (1 + np.exp(-(X @ W1 + b1)))"},
            {HIDDEN: "np.maximum(0, X @ W1 + b1)"},
        ),
        Mistake(
            "product the wrong way round",
            "A matrix product is the wrong way round. Here a neuron's weights are a column, so "
            "the data goes on the left, and nothing is transposed.",
            {"X @ W1": "W1 @ X", "H @ W2": "W2 @ H"},
            {"X @ W1": "X @ W1.T", "H @ W2": "H @ W2.T"},
            error=f"{MISALIGNED}|{NO_BROADCAST}",
        ),
        Mistake(
            "entries multiplied",
            "`*` multiplies entry by entry. A layer needs the matrix product, `@`.",
            {"X @ W1": "X * W1", "H @ W2": "H * W2"},
            error=NO_BROADCAST,
        ),
        Mistake(
            "scores only",
            "Your scores are right. Return H too, in front of them: the way back needs it.",
            {"return H, Z": "return Z"},
        ),
    ],
)
