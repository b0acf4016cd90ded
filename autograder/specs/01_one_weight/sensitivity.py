from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng
from autograder.specs.shared.one_weight import between
from gdutils.standins.one_weight import toy_curve


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, sign, nudge in (
        ("", 1, 0.1),
        ("", -1, 0.5),
        ("a tiny nudge", 1, 0.0001),
        ("a negative nudge", -1, -0.01),
    ):
        curve = Given(toy_curve, height=rng.integers(2, 9))
        yield Call(description, weight=sign * between(rng, 1.2, 2.9), nudge=nudge, error_at=curve)


CHANGE, DIVIDED_CHANGE = "error_at(weight + nudge) - error_at(weight)", "change / nudge"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Call `error_at` twice: at the weight, and at the nudged weight.",
        "Find how much the error changed, then divide the whole of that change by the nudge.",
    ],
    mistakes=[
        Mistake(
            "not divided",
            "You return the change in the error. A sensitivity is that change for each unit of "
            "nudge.",
            {DIVIDED_CHANGE: "change"},
        ),
        Mistake(
            "multiplied by the nudge",
            "You multiply the change by the nudge, where you should divide.",
            {DIVIDED_CHANGE: "change * nudge"},
        ),
        Mistake(
            "upside down",
            "Your fraction is upside down. The change in the error goes on top.",
            {DIVIDED_CHANGE: "nudge / change"},
        ),
        Mistake(
            "sign reversed",
            "Your result has the opposite sign. A change is the value after, minus the one before.",
            {DIVIDED_CHANGE: "-change / nudge"},
        ),
        Mistake(
            "sign dropped",
            "You drop a sign. Keep them all: the result's sign says which way is downhill.",
            {DIVIDED_CHANGE: "abs(change / nudge)"},
            {DIVIDED_CHANGE: "abs(change) / nudge"},
            {DIVIDED_CHANGE: "change / abs(nudge)"},
        ),
        Mistake(
            "brackets missing",
            "Only the second error is divided, because Python divides before it subtracts. Put "
            "brackets around the difference.",
            {DIVIDED_CHANGE: "error_at(weight + nudge) - error_at(weight) / nudge"},
        ),
        Mistake(
            "error nudged",
            "Your result is always 1. Is the nudge added to the error? It belongs with the "
            "weight, inside the brackets of `error_at`.",
            {"error_at(weight + nudge)": "error_at(weight) + nudge"},
        ),
        Mistake(
            "same weight twice",
            "Your result is always 0, as if both errors were measured at the same weight. Measure "
            "one before the nudge and one after it.",
            {"error_at(weight + nudge)": "error_at(weight)"},
        ),
        Mistake(
            "nudge taken for a weight",
            "You measure the error at the nudge itself. Measure it at the nudged weight.",
            {"error_at(weight + nudge)": "error_at(nudge)"},
        ),
        Mistake(
            "old error not subtracted",
            "You divide the new error by the nudge. Divide the change in the error.",
            {" - error_at(weight)": ""},
        ),
        Mistake(
            "nudged backwards",
            "You nudge in the opposite direction. Compare `weight` with `weight + nudge`.",
            {CHANGE: "error_at(weight) - error_at(weight - nudge)"},
        ),
        Mistake(
            "nudged both ways",
            "You nudge to both sides. That is a good method, which lab 5 explores, but this task "
            "compares `weight` with `weight + nudge`.",
            {CHANGE: "(error_at(weight + nudge) - error_at(weight - nudge)) / 2"},
        ),
        Mistake(
            "divided by a weight",
            "You divide by a weight. Divide by how much the weight changed.",
            *({DIVIDED_CHANGE: f"change / {weight}"} for weight in ("weight", "(weight + nudge)")),
        ),
        Mistake(
            "whole-number division",
            "Your result is rounded down to a whole number, as `//` does. Divide with `/`.",
            {DIVIDED_CHANGE: "change // nudge"},
        ),
    ],
)
