from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.autodiff import GRAD_OF_A_NUMBER, LOOP_SLIPS, SAME_STEP, UPHILL
from autograder.specs.shared.descent import one_too_few
from gdutils.standins import autodiff as standins


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, steps in (("", 3, 2), ("", 4, 3), ("", 5, 7), ("a single step", 3, 1)):
        yield Call(
            description,
            loss=Given(standins.toy_loss),
            x=away_from_zero(rng, m, 2, 5),
            y=away_from_zero(rng, m, 11, 19),
            alpha=between(rng, 0.12, 0.2),
            steps=steps,
        )


STEP_W, STEP_B = "w = w - alpha * dj_dw", "b = b - alpha * dj_db"
ARGNUM = "argnum=(2, 3)"


def create_step_mistakes(p: str) -> list[Mistake]:
    step = f"= {p} - alpha * dj_d{p}"
    return [
        Mistake("one parameter stays", f"{p} never moves. Step both parameters.", {step: f"= {p}"}),
        Mistake(
            "adds the step", f"{p} moves uphill. Subtract its step.", {step: step.replace("-", "+")}
        ),
        Mistake(
            "rate left out",
            f"The step for {p} is not multiplied by alpha.",
            {step: step.replace("alpha * ", "")},
        ),
    ]


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Count the arguments of `loss(x, y, w, b)` from 0. At which positions are w and b?",
        "The function that `grad` returns takes the same four arguments as the loss does.",
        "Start from floats. In each pass, get both slopes and then move both parameters.",
    ],
    parts=["w", "b"],
    mistakes=[
        Mistake(
            "integer input",
            "Autograd cannot differentiate at integers. Start from floats: `0` is an integer.",
            {"0.0, 0.0": "0, 0"},
            error="differentiate w.r.t. type.*int",
        ),
        Mistake(
            "argnum left out",
            "Without `argnum`, autograd gives the slopes along the first argument, which is the "
            "data x. Ask for those along w and b.",
            {f", {ARGNUM}": ""},
            error="too many values to unpack",
        ),
        Mistake(
            "wrong argnum",
            "You differentiate along the data. `argnum` counts all the arguments of "
            "`loss(x, y, w, b)`, from 0.",
            {ARGNUM: "argnum=(0, 1)"},
            {ARGNUM: "argnum=(1, 2)"},
        ),
        Mistake(
            "argnum beyond the arguments",
            "You ask for the slope along an argument that is not there. `argnum` counts from 0, "
            "and the gradient function takes all four arguments of the loss.",
            {ARGNUM: "argnum=(3, 4)"},
            error="tuple index out of range",
        ),
        Mistake(
            "one argnum for two slopes",
            "With one position, `grad` gives one slope. For two, pass a tuple of positions.",
            {ARGNUM: "argnum=2"},
            error="0-d array|unpack non-iterable",
        ),
        Mistake(
            "grad given a number",
            GRAD_OF_A_NUMBER,
            {"grad(loss,": "grad(loss(x, y, 0.0, 0.0),"},
            error="not callable",
        ),
        Mistake(
            "global function called",
            "You differentiate your own `mse`. Use the `loss` that is passed in, so that the loop "
            "works for any model.",
            {"grad(loss,": "grad(mse,"},
        ),
        Mistake(
            "slopes in the other order",
            "Each parameter moves by the other's slope. The slopes come in the order of `argnum`.",
            {"dj_dw, dj_db =": "dj_db, dj_dw ="},
        ),
        Mistake(
            "b stepped with w's gradient",
            "w and b move by the same amount. b has a slope, and an `argnum`, of its own.",
            {"alpha * dj_db": "alpha * dj_dw"},
        ),
        Mistake(
            "update not simultaneous",
            "The slope along b is measured after w has moved. Get both slopes first.",
            {STEP_B: "b = b - alpha * gradient(x, y, w, b)[1]"},
        ),
        Mistake("adds the step", UPHILL, {"w - alpha": "w + alpha", "b - alpha": "b + alpha"}),
        Mistake(
            "gradient always taken at the start",
            SAME_STEP,
            {"gradient(x, y, w, b)": "gradient(x, y, 0.0, 0.0)"},
        ),
        Mistake(
            "start not zero",
            "Your descent starts somewhere else. Start with both w and b at zero.",
            {"0.0, 0.0": "1.0, 1.0"},
            {"0.0, 0.0": "1.0, 0.0"},
            {"0.0, 0.0": "0.0, 1.0"},
        ),
        *create_step_mistakes("w"),
        *create_step_mistakes("b"),
        Mistake(
            "parameters replaced by the step",
            "You replace w and b by their steps. Subtract each step from the value that you had.",
            {"w - alpha": "-alpha", "b - alpha": "-alpha"},
        ),
        one_too_few("steps"),
        *LOOP_SLIPS,
    ],
)
