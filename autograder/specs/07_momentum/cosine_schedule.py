from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng, between


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, steps in (("", 4), ("", 7), ("just two steps", 2)):
        yield Call(
            description, high=between(rng, 0.4, 0.9), low=between(rng, 0.05, 0.2), steps=steps
        )
    yield Call("a low of 0", high=between(rng, 0.1, 0.9) / 100, low=0.0, steps=5)


COSINE = "(1 + np.cos(np.pi * p)) / 2"

exercise = Exercise(
    cases=generate_cases,
    atol=1e-10,  # As released. The default tolerance would be narrower for tiny results.
    hints=[
        "Work out the progress p for each t first. It should be 0 at first and exactly 1 at last.",
        "The fraction with the cosine glides from 1 to 0. It says how much of the gap between low "
        "and high is left.",
    ],
    mistakes=[
        Mistake(
            "never reaches low",
            "Your last rate is still above `low`. The last t is steps - 1, and p must be 1 there.",
            {"(steps - 1)": "steps"},
        ),
        Mistake(
            "brackets missing around steps - 1",
            "Your rates rise. Python reads `t / steps - 1` as `(t / steps) - 1`.",
            {"(steps - 1)": "steps - 1"},
        ),
        Mistake(
            "t counted from 1",
            "Your first rate is already below `high`. Count t from 0.",
            *(
                {"np.arange(steps) / (steps - 1)": f"np.arange(1, steps + 1) / {last}"}
                for last in ("steps", "(steps - 1)")
            ),
        ),
        Mistake(
            "one rate too many",
            "You return one rate too many. Unlike a path, a schedule has exactly `steps` entries.",
            {"np.arange(steps)": "np.arange(steps + 1)"},
        ),
        Mistake(
            "one rate too few",
            "The last rate is missing. `range(steps)` already stops at steps - 1.",
            {"np.arange(steps)": "np.arange(steps - 1)"},
        ),
        Mistake(
            "rises",
            "Your rates run from low to high. Look at the sign in front of the cosine, and at the "
            "order of `high` and `low`.",
            {"1 + np.cos": "1 - np.cos"},
        ),
        Mistake(
            "pi left out",
            "Your rates fall only part of the way. The cosine needs pi times the progress.",
            {"np.pi * p": "p"},
        ),
        Mistake(
            "not halved",
            "Your first rate is above `high`. One plus the cosine starts at 2, so halve it.",
            {")) / 2": "))"},
        ),
        Mistake(
            "cosine not lifted",
            "Your rates sink below `low`, because the cosine goes negative. Add 1 to it, and "
            "halve the sum.",
            {COSINE: "np.cos(np.pi * p)"},
            {COSINE: "np.cos(np.pi * p) / 2"},
        ),
        Mistake(
            "only the cosine halved",
            "Only the cosine is halved. Put brackets around one plus the cosine.",
            {COSINE: "(1 + np.cos(np.pi * p) / 2)"},
        ),
        Mistake(
            "low not added",
            "Your rates end at 0, and all are too small by `low`. Add it back.",
            {"low + ": ""},
        ),
        Mistake(
            "gap is high",
            "You start at high + low. The cosine should scale only the gap between the two.",
            {"(high - low)": "high"},
        ),
        Mistake(
            "straight line",
            "Your rates fall in a straight line. This schedule follows the cosine.",
            {COSINE: "(1 - p)"},
        ),
    ],
)
