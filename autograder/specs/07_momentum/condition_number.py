from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng


def generate_cases(rng: Rng) -> Iterator[Call]:
    a, b, c = rng.permutation([2.0, 3.0, 4.0]) + rng.integers(0, 9, 3) / 10
    yield Call("a valley that lines up with the axes", hessian=np.diag([10 * a, b]))
    yield Call(hessian=np.array([[a + 2, -b / 2], [-b / 2, c + 5]]).round(2))
    for size in (3, 4):
        half = rng.integers(1, 4, (size, size))
        # A diagonal that outweighs the rest of its row keeps every eigenvalue positive.
        diagonal = np.diag(rng.permutation(size) * 9.0 + 6 * size)
        yield Call("more than two parameters", hessian=half + half.T + diagonal)
    mixed_signs = np.array([[a + 4, -b / 2, 1], [-b / 2, b + 4, c / 2], [1, c / 2, c + 4]])
    yield Call("more than two parameters", hessian=mixed_signs.round(2))


RATIO, EIGENVALUES = "curvatures[-1] / curvatures[0]", "np.linalg.eigvalsh(hessian)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Get the curvatures first: the text above names the NumPy function that finds them.",
        "There may be more than two. You need the largest and the smallest. `eigvalsh` sorts them, "
        "but `eigvals` and `eig` do not.",
    ],
    mistakes=[
        Mistake(
            "upside down",
            "Your ratio is upside down. A condition number is never below 1.",
            {RATIO: "curvatures[0] / curvatures[-1]"},
        ),
        Mistake(
            "diagonal taken for the curvatures",
            "You read the curvatures off the diagonal, which works only for a valley that lines "
            "up with the axes. Use the eigenvalues.",
            {EIGENVALUES: "np.sort(np.diag(hessian))"},
        ),
        Mistake(
            "entries taken for the curvatures",
            "You compare the table's largest and smallest entries. Compare its eigenvalues.",
            {RATIO: "hessian.max() / hessian.min()"},
        ),
        Mistake(
            "first two only",
            "You compare the two smallest curvatures. With more than two parameters, the second "
            "is not the steepest.",
            {"[-1]": "[1]"},
        ),
        Mistake(
            "difference",
            "You subtract the flattest curvature from the steepest. Take their ratio.",
            {"] / curvatures": "] - curvatures"},
        ),
        Mistake(
            "steepest only",
            "You return the steepest curvature. It has to be compared with the flattest.",
            {RATIO: "curvatures[-1]"},
        ),
        Mistake(
            "eigenvalues returned",
            "You return all the curvatures. Make one number of the steepest and the flattest.",
            {RATIO: "curvatures"},
        ),
        Mistake(
            "whole-number division",
            "Your ratio is rounded down to a whole number, as `//` does. Divide with `/`.",
            {"] / curvatures": "] // curvatures"},
        ),
    ],
)
