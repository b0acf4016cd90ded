from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.rules import named_by_rule
from gdutils.rules import autodiff as rules
from gdutils.standins import autodiff as standins


def generate_cases(rng: Rng) -> Iterator[Call]:
    def create_generator() -> Given:
        return Given(standins.seeded, seed=int(rng.integers(10_000)))

    w, b = away_from_zero(rng, low=2.5), away_from_zero(rng, high=2)
    yield Call(rng=create_generator(), m=4, w=w, b=b, noise=0)
    yield Call(rng=create_generator(), m=rules.MANY, w=2, b=1, noise=between(rng, 0.1, 0.25))
    yield Call(rng=create_generator(), m=rules.MANY + 20, w=-w, b=b, noise=between(rng, 3, 4, 1))


DRAW_X, DRAW_NOISE = "rng.uniform(-2, 2, m)", "rng.normal(0, noise, m)"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Draw all m values of x first, and work out the line's height at each.",
        "Then add m normal numbers. Without a size, a generator gives one number for all.",
    ],
    call=standins.three_draws,
    rule=rules.scatters_around_the_line,
    mistakes=[
        named_by_rule(rules.NO_SCATTER, {DRAW_NOISE: "rng.normal(0, noise)"}, {DRAW_NOISE: "0"}),
        named_by_rule(rules.OFF_CENTRE, {DRAW_NOISE: "rng.uniform(0, noise, m)"}),
        named_by_rule(rules.WRONG_SPREAD, {DRAW_NOISE: "rng.normal(0, noise**2, m)"}),
        named_by_rule(rules.WRONG_RANGE, {DRAW_X: "rng.random(m)"}),
        named_by_rule(rules.OWN_RANDOMNESS, {"    x =": "    rng = np.random.default_rng(0); x ="}),
        Mistake(
            "spread left at 1",
            "Your noise has the standard deviation 1 whatever `noise` is. `rng.normal` takes "
            "the centre, the spread and the size, in that order.",
            {DRAW_NOISE: "rng.normal(size=m)"},
        ),
        Mistake(
            "noise added to x",
            "Your noise is multiplied by w. Add it to the line's height, not to x.",
            {f"w * x + b + {DRAW_NOISE}": f"w * (x + {DRAW_NOISE}) + b"},
        ),
        Mistake(
            "line fixed inside",
            "Your samples always follow 2x + 1. Use the arguments `w` and `b`.",
            {"w * x + b": "2 * x + 1"},
        ),
        Mistake(
            "parts swapped", "You return y first. Return `x, y`.", {"return x, y": "return y, x"}
        ),
    ],
)
