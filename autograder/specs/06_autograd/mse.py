from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero
from autograder.specs.shared.autodiff import loss_slips
from gdutils.standins import autodiff as standins


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m in (("", 2), ("", 3), ("", 6), ("a single sample", 1)):
        w, b = away_from_zero(rng, 2)
        yield Call(
            description, x=away_from_zero(rng, m), y=away_from_zero(rng, m, 21, 30), w=w, b=b
        )


SQUARES = "np.mean(errors**2)"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Work out all the errors at once: arithmetic on an array acts on every entry.",
        "Square first and average afterwards. Return the result as it is, without `float`.",
    ],
    call=standins.value_and_slopes,
    rows=["x", "y"],
    mistakes=[
        *loss_slips(SQUARES, "errors**2"),
        Mistake(
            "half kept",
            "Your loss is half the mean squared error. This one has no half in front.",
            {SQUARES: f"{SQUARES} / 2"},
        ),
        Mistake(
            "squared after adding up",
            "You square after adding up, so errors of opposite sign cancel. Square each first.",
            {SQUARES: "np.mean(errors) ** 2"},
            {SQUARES: "np.sum(errors) ** 2 / len(x)"},
        ),
        Mistake(
            "not squared",
            "Your errors are not squared. In Python a power is written `**`.",
            {"errors**2": "errors"},
            {"errors**2": "errors * 2"},
            {"errors**2": "np.abs(errors)"},
        ),
        Mistake(
            "caret for a power",
            "In Python `^` is not a power. Write `**`.",
            {"errors**2": "errors ^ 2"},
            error="xor",
        ),
        Mistake(
            "root taken",
            "You return the root of the mean squared error. Leave the root out.",
            {SQUARES: f"np.sqrt({SQUARES})"},
        ),
        Mistake(
            "y added",
            "You add y to the prediction. An error is the difference between them.",
            {"- y": "+ y"},
        ),
        Mistake(
            "y left out",
            "You square the predictions. Square the errors: how far each is from its y.",
            {" - y": ""},
        ),
        Mistake(
            "column minus flat array",
            "Every prediction is compared with every y, as happens when a column meets a flat "
            "array. Keep both 1-D.",
            {"w * x": "w * x[:, None]"},
        ),
    ],
)
