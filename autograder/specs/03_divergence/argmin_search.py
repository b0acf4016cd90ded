from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, between
from gdutils.standins.divergence import two_dips


def generate_cases(rng: Rng) -> Iterator[Call]:
    # Each row gives the candidates' distances beyond a dip, with the sign of the dip meant.
    for description, beyond, depth in (
        ("", (2, -1, 3), 2),
        ("", (3, -2, 5, 1, -6, 4), 5),
        ("negative costs", (-3, 1, 4, 2), -9),
        ("huge costs", (2, -3, 1), 1e12),
        ("a best candidate that comes first", (1, -3, 2), 3),
        ("a best candidate that comes last", (3, -4, 2, 5, -1), 1),
        ("a tie", (3, 1, 2, -1), 4),
        ("a tie", (-1, 2, 1), 4),
        ("a single candidate", (2,), 2),
    ):
        position, unit = between(rng, 1.1, 1.4), between(rng, 0.4, 0.5)
        candidates = np.round(np.sign(beyond) * position + np.multiply(beyond, unit), 2)
        f = Given(two_dips, at=position, depth=between(rng, depth, depth + 1, 1))
        yield Call(description, f=f, candidates=candidates)


RETURN_BEST = "return best, lowest"
LOOP_HEADER = "in candidates:"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Go through the candidates, and remember two things: the best one so far, and its cost.",
        "Begin with the first candidate as the best so far, or with a cost of `np.inf`, which "
        "any cost beats.",
        "Without a loop: `np.argmin` gives the *index* of an array's first lowest entry.",
    ],
    parts=["w", "lowest"],
    mistakes=[
        Mistake(
            "index returned",
            "You return the best candidate's index. Return the candidate that stands there.",
            {RETURN_BEST: "return list(candidates).index(best), lowest"},
        ),
        Mistake(
            "min before argmin",
            "The two results are in the other order. Return the place first, and then its cost.",
            {RETURN_BEST: "return lowest, best"},
        ),
        Mistake(
            "highest cost",
            "You find the highest cost. Look at which way your comparison points.",
            {"np.inf": "-np.inf", "cost < lowest": "cost > lowest"},
        ),
        Mistake(
            "smallest candidate",
            "You choose the smallest candidate. Compare the candidates' costs instead.",
            {RETURN_BEST: "return min(candidates), f(min(candidates))"},
        ),
        Mistake(
            "record starts at zero",
            "You find the lowest cost only when it is negative. A record that starts at 0 is "
            "never beaten by a positive cost.",
            *({"None, np.inf": f"{first}, 0"} for first in ("None", "0", "candidates[0]")),
        ),
        Mistake(
            "record starts too low",
            "Your record starts at a large number, but every cost may be larger still. Start from "
            "something that is sure to be beaten, or from a real candidate.",
            *(
                {"None, np.inf": f"{first}, {large}"}
                for first in ("None", "0")
                for large in (1000, 999999, 1e9)
            ),
        ),
        Mistake(
            "first candidate never stored",
            "When the first candidate is the best, you return its cost but not the candidate. "
            "Start both records from the same place.",
            *({"None, np.inf": f"{first}, f(candidates[0])"} for first in ("None", "0")),
        ),
        Mistake(
            "cost closest to zero",
            "You choose the cost that is closest to zero. A cost of -5 is lower than one of -1.",
            {"cost < lowest": "abs(cost) < abs(lowest)"},
        ),
        Mistake(
            "last of a tie",
            "In a tie you choose the last candidate. Only a strictly lower cost should take over.",
            {"cost < lowest": "cost <= lowest"},
        ),
        Mistake(
            "smallest of a tie",
            "In a tie you choose the smallest candidate, as sorting does. Choose the one that "
            "comes first in the array.",
            {LOOP_HEADER: "in sorted(candidates):"},
        ),
        Mistake(
            "stops in the first dip",
            "You stop as soon as the cost rises. A lower dip may come later: try every candidate.",
            {"= w, cost": "= w, cost\n        else:\n            break"},
        ),
        Mistake(
            "first candidate only",
            "You always return the first candidate. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
        Mistake(
            "last candidate returned",
            "The cost is right, but it comes with the last candidate. Remember the candidate "
            "whenever you remember its cost.",
            {RETURN_BEST: "return w, lowest"},
        ),
    ],
)
