from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, between
from gdutils.standins.divergence import toy_hill, toy_minimiser


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, side, height in (("", 1, 6), ("", -1, 12), ("a top below zero", 1, -8)):
        f = Given(toy_hill, top=side * between(rng, 1, 4), height=between(rng, height, height + 3))
        yield Call(description, f=f, minimiser=Given(toy_minimiser))


MIRROR, RETURN_TOP = "lambda w: -f(w)", "return w, -lowest"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "The minimiser wants a function. Make a new one, with `def` or `lambda`, whose graph is "
        "that of `f` upside down.",
        "The minimiser reports on the upside-down function. Which of its two results is also true "
        "of `f`, and which has to be turned back?",
    ],
    parts=["w", "highest"],
    mistakes=[
        Mistake(
            "value not turned back",
            "The place is right, but the value is that of the upside-down function. Turn it back.",
            {RETURN_TOP: "return w, lowest"},
        ),
        Mistake(
            "place negated",
            "Your w has the wrong sign. Turning a graph upside down moves nothing left or right: "
            "only the value needs turning back.",
            {RETURN_TOP: "return -w, -lowest"},
            {RETURN_TOP: "return -w, lowest"},
        ),
        Mistake(
            "f itself minimised",
            "You find the lowest point of `f`. Turn the function upside down before the minimiser "
            "sees it: changing a sign afterwards is too late.",
            *(
                {MIRROR: "f", RETURN_TOP: f"return {results}"}
                for results in ("w, lowest", "w, -lowest", "-w, -lowest")
            ),
        ),
        Mistake(
            "argument negated",
            "You mirror the graph from left to right, so the hill is still a hill. Change the sign "
            "of what `f` returns, not of what it is given.",
            {"-f(w)": "f(-w)"},
            {"-f(w)": "f(-w)", RETURN_TOP: "return w, lowest"},
        ),
        Mistake(
            "minus sign on the function",
            "Python cannot put a minus sign on a function, only on a number. Make a new function "
            "that calls `f` and changes the sign of the result.",
            {MIRROR: "-f"},
            error="unary -: 'function'",
        ),
        Mistake(
            "absolute value",
            "Your height is never negative, but the top of a hill can lie below zero. Change the "
            "sign, rather than dropping it.",
            {"-lowest": "abs(lowest)"},
        ),
    ],
)
