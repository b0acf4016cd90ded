"""Cases that the specs of lab 8 share."""

from collections.abc import Iterator

from autograder.spec import Given, Rng, away_from_zero
from gdutils.standins.backprop import Dual

# Each node's inputs, by position. A short and a long route to one node, met in either order, are
# what defeat a walk that lists nodes as it finds them.
SHAPES: list[tuple[str, list[list[int]]]] = [
    ("", [[], [], [0, 1], [2]]),
    ("a node that is used twice", [[], [0], [0, 1]]),
    ("a node that is used twice", [[], [], [0, 1], [2], [3], [4, 2]]),
    ("a node that is used twice", [[], [0], [1], [2], [1, 3], [4, 0], [3, 5]]),
    ("an operation on a node and itself", [[], [0, 0], [1, 1]]),
    ("a node with no inputs", [[]]),
]


def dual(rng: Rng, slope: float | None = None) -> Given:
    """Return a random dual number as an argument, with `slope` if that is given."""
    random_slope = away_from_zero(rng, low=1.2, high=3)
    value = away_from_zero(rng, low=1.2, high=3)
    return Given(Dual, value=value, slope=random_slope if slope is None else slope)


def named_graphs(rng: Rng) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """Yield a description and a graph with random node names, for each of `SHAPES`."""
    for description, shape in SHAPES:
        names = rng.permutation(list("abcdefghkmnpqrst"))[: len(shape)].tolist()
        inputs = [[names[i] for i in sources] for sources in shape]
        yield description, dict(zip(names, inputs, strict=True))


WRAPPED_AGAIN = (
    "`Node(...)` and `float(...)` take a plain number, and you give them a node. Arithmetic on "
    "nodes already gives a node, with its history: use it as it is."
)
