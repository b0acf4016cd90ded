from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.autodiff import GRAD_OF_A_NUMBER, LOOP_SLIPS, SAME_STEP, UPHILL
from gdutils.standins import autodiff as standins


def generate_cases(rng: Rng) -> Iterator[Call]:
    def create_quadratic(size: int) -> Given:
        return Given(standins.shifted_bowl, centre=away_from_zero(rng, size, 5, 9).tolist())

    for description, f, start, steps in (
        ("", Given(standins.shifted_bowl, centre=[0, 0, 0]), away_from_zero(rng, 3), 2),
        ("", create_quadratic(3), away_from_zero(rng, 3), 4),
        ("", Given(standins.tilted_trough), away_from_zero(rng, 2), 3),
        ("a start that holds integers", create_quadratic(2), rng.integers(1, 5, 2), 2),
        ("a single step with a single variable", create_quadratic(1), away_from_zero(rng, 1), 1),
    ):
        yield Call(description, f=f, start=start, alpha=between(rng, 0.12, 0.35), steps=steps)


STEP = "point = point - alpha * gradient(point)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "`grad(f)` is a function. Make it once, and call it on the current point in each step.",
        "Turn the start into floats, and put it in the path before the loop begins.",
        "`point -= ...` changes the array that is already in your path. Make a new one each step.",
    ],
    mistakes=[
        Mistake(
            "integer input",
            "Autograd cannot differentiate at integers. Turn the start into floats first.",
            {"start.astype(float)": "start"},
            error="differentiate w.r.t. type.*int",
        ),
        Mistake(
            "float of an array",
            "`float` takes one number. For a whole array, use its `.astype(float)`.",
            {"start.astype(float)": "float(start)"},
            error="Python scalars",
        ),
        Mistake(
            "path stored as integers",
            "When the start holds integers, your points lose their decimals. An array that is "
            "made from integers stays one, whatever you write into it.",
            {"np.array(path)": "np.array(path, dtype=start.dtype)"},
        ),
        Mistake(
            "grad given a number",
            GRAD_OF_A_NUMBER,
            {"gradient(point)": "grad(f(point))(point)"},
            error="not callable",
        ),
        Mistake(
            "gradient function not called",
            "`grad` returns a function, not a gradient. Call that function on the point.",
            {"gradient(point)": "grad(f)"},
            error="unsupported operand.*'function'",
        ),
        Mistake(
            "point passed to grad",
            "The point goes in a second pair of brackets: `grad` takes the function, and what it "
            "returns takes the point.",
            {"gradient(point)": "grad(f, point)"},
            error=r"^\[.*\]$",
        ),
        Mistake(
            "value in place of the gradient",
            "You step by the function's value. Step by its gradient.",
            {"grad(f)": "f"},
        ),
        Mistake(
            "gradient of one bowl only",
            "You use the gradient of x² + y² + z² whatever `f` is. Let autograd differentiate `f`.",
            {"gradient(point)": "2 * point"},
        ),
        Mistake("adds the step", UPHILL, {"point - alpha": "point + alpha"}),
        Mistake(
            "gradient always taken at the start",
            SAME_STEP,
            {"gradient(point)": "gradient(path[0])"},
        ),
        Mistake(
            "path holds one array",
            "Your path shows the last point many times. `-=` keeps changing the array that you "
            "have already stored; `point = point - ...` makes a new one.",
            {STEP: "point -= alpha * gradient(point)"},
        ),
        Mistake(
            "path holds one array",
            "After the start, your path shows the last point many times. `-=` keeps changing the "
            "array that you have already stored; `point = point - ...` makes a new one.",
            {STEP: "point -= alpha * gradient(point)", "[point]": "[start]"},
        ),
        Mistake(
            "start left out",
            "Your path lacks the start. It should have steps + 1 points.",
            {"[point]": "[]"},
        ),
        Mistake(
            "only the end returned",
            "You return only the last point. Return the whole path.",
            {"np.array(path)": "point"},
        ),
        Mistake(
            "last point missing",
            "Your path lacks its last point. Take all the steps, and record each after it is made.",
            {"range(steps)": "range(1, steps)"},
        ),
        *LOOP_SLIPS,
    ],
)
