from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Rng
from autograder.specs.shared.descent import one_too_few, one_too_many
from autograder.specs.shared.scaling import HISTORIES, loop_arguments, loop_mistakes
from gdutils.standins.scaling import toy_slopes


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n, steps in (
        ("", 3, 2, 2),
        ("", 2, 3, 5),
        ("a single step", 4, 2, 1),
        ("a single feature", 2, 1, 3),
    ):
        arguments = loop_arguments(rng, m, n)
        yield Call(description, **arguments, num_iters=steps, gradient_function=Given(toy_slopes))


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Make two empty lists before the loop.",
        "Each pass does three things in turn: get the gradient, move w and b, append them.",
        "dj_dw is an array as long as w, so you can treat the two like plain numbers.",
    ],
    parts=HISTORIES,
    mistakes=[
        *loop_mistakes("X, y"),
        one_too_few("num_iters"),
        one_too_many("num_iters"),
    ],
)
