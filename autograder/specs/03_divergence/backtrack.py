from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero, between
from gdutils.standins.divergence import cliff, cliff_slope, toy_bowl, toy_bowl_slope


def generate_cases(rng: Rng) -> Iterator[Call]:
    # On a parabola the condition holds up to 1 / curvature, and no try comes within 5% of that.
    for description, slope, halving_count in (
        ("", 9, 1),
        ("", -14, 4),
        ("a gentle slope", 0.7, 2),
        ("a first rate that is already good enough", -6, 0),
        ("a point where the slope is zero", 0, 2),
        ("a rate that has to be halved very many times", 5, 30),
    ):
        curvature, minimum = between(rng, 3, 6, 1), float(away_from_zero(rng))
        yield Call(
            description,
            f=Given(toy_bowl, curvature=curvature, bottom=minimum),
            gradient=Given(toy_bowl_slope, curvature=curvature, bottom=minimum),
            w=round(minimum + slope * between(rng, 0.95, 1.05) / curvature, 2),
            rate=round(between(rng, 0.72, 0.85) * 2**halving_count / curvature, 2),
        )
    for result, w in (("inf", -between(rng, 3.05, 3.2)), ("nan", between(rng, 3.6, 4.2))):
        description = f"a try whose cost overflows to {result}"
        yield Call(description, f=Given(cliff), gradient=Given(cliff_slope), w=w, rate=1.0)


TARGET = "cost - rate * slope**2 / 2"
ACCEPT, HALVE = f"f(new_w) <= {TARGET}", "rate = rate / 2"
RETURN_STEP = "return new_w, rate"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "The cost and the slope at `w` never change, so find them once. The landing place and the "
        "right-hand side both depend on the rate, so they belong in the loop.",
        "Write the condition just as it stands, and stop when it is True. Going on while the cost "
        "is too high is not the same thing: think what `>` says about `nan`.",
    ],
    parts=["new_w", "rate"],
    # Loose enough that every rate halved down to rounding noise counts as the same mistake.
    atol=1e-6,
    rtol=1e-5,
    mistakes=[
        Mistake(
            "nan accepted",
            "You accept a try whose cost is `nan`. `nan > anything` is False, so a loop that goes "
            "on while the cost is too high stops there. Go on until the condition is True.",
            {ACCEPT: f"not f(new_w) > {TARGET}"},
        ),
        Mistake(
            "any fall accepted",
            "You accept any step that lowers the cost. It must fall by half of what the slope "
            "promises.",
            {ACCEPT: "f(new_w) <= cost"},
            {ACCEPT: "not f(new_w) > cost"},
        ),
        Mistake(
            "promise added",
            "You accept steps that raise the cost. The cost must end below `f(w)` by half of the "
            "promise: look at the sign.",
            {"cost - rate": "cost + rate"},
        ),
        Mistake(
            "slope not squared",
            "Your promise has the slope only once. It is the slope times the distance moved, and "
            "that distance has the slope in it too.",
            {"slope**2": "slope"},
            {"slope**2": "abs(slope)"},
        ),
        Mistake(
            "doubled, not squared",
            "The slope in your promise is doubled, not squared. A power takes two stars: `**`.",
            {"slope**2": "slope * 2"},
        ),
        Mistake(
            "tries never change",
            "Once a try fails, your loop never ends. The rate, the landing place and the "
            "right-hand side of the condition must all be worked out afresh for each try, from "
            "the original `w`.",
            {HALVE: "pass"},
        ),
        # Demanding the whole promise ends in rounding noise, so the edit gives its limit instead.
        Mistake(
            "halved to nothing",
            "You halve the rate until next to nothing is left, because no real step meets your "
            "condition. Check that the step goes downhill, and that it need deliver only half of "
            "the promise.",
            {RETURN_STEP: "return w, 0 if slope else rate"},
        ),
        Mistake(
            "equality refused",
            "Where the slope is zero, you never stop. The two sides are equal there, and the "
            "condition allows that.",
            {"<=": "<"},
        ),
        Mistake(
            "halved before trying",
            "You halve before the first try. The given rate may already be good enough.",
            {"    while True:": f"    {HALVE}\n    while True:"},
        ),
        Mistake(
            "halved once more",
            "The step is right, but the rate that you return has been halved once more.",
            {RETURN_STEP: f"{RETURN_STEP} / 2"},
        ),
        Mistake(
            "halved only once",
            "You halve at most once. Keep halving until the condition holds: that takes a loop.",
            {HALVE: f"{HALVE}\n        return w - rate * slope, rate"},
        ),
        Mistake(
            "first rate returned",
            "The step is right, but you return the rate that you were given. Return the one that "
            "was accepted.",
            {
                "    while True:": "    given = rate\n    while True:",
                "new_w, rate\n": "new_w, given\n",
            },
        ),
        Mistake(
            "landing place of the first try",
            "You halve the rate, but your landing place is still that of the first try. Work it "
            "out again for each rate.",
            {
                "    while True:": "    first = w - rate * slope\n    while True:",
                RETURN_STEP: "return first, rate",
            },
            {
                "        new_w = w - rate * slope\n": "",
                "    while True:": "    new_w = w - rate * slope\n    while True:",
            },
        ),
        Mistake(
            "step not taken",
            "The rate is right, but you return the old `w`. Return where the step lands.",
            {RETURN_STEP: "return w, rate"},
        ),
        Mistake(
            "cost for position",
            "You return the cost after the step. Return where the step lands.",
            {RETURN_STEP: "return f(new_w), rate"},
        ),
        Mistake(
            "divided by ten",
            "You divide the rate by ten after a failed try. This task halves it.",
            {HALVE: "rate = rate / 10"},
        ),
    ],
)
