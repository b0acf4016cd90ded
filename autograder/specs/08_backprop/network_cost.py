from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero
from autograder.specs.shared.backprop import WRAPPED_AGAIN
from autograder.specs.shared.rules import named_by_rule
from gdutils.rules import backprop as rules
from gdutils.standins.backprop import with_toy_model


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, m, n in (("", 3, 2), ("", 5, 3), ("a single sample", 1, 2), ("", 4, 1)):
        X, y = away_from_zero(rng, (m, n), high=2), rng.permutation(7)[:m] - 2
        yield Call(description, X=X, y=y, k=away_from_zero(rng, high=2))


exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Call the model on one row at a time. Its output minus the target is a node: the error.",
        "Add up the squared errors, starting from 0, and divide by the number of samples.",
    ],
    call=with_toy_model,
    shows="network_cost(X={X}, y={y}, model), where model(x) = k * sum(x) and k = {k}\n"
    "  (slope: how fast the value rises when k does)",
    rule=rules.stays_linked,
    mistakes=[
        Mistake(
            "not averaged",
            "Your cost is m times too large: it is a sum, and should be a mean.",
            {" / len(X)": ""},
        ),
        Mistake(
            "halved",
            "Your cost is half the expected one. This cost has no half in front.",
            {"/ len(X)": "/ (2 * len(X))"},
        ),
        Mistake(
            "errors not squared",
            "The errors are added without being squared, so they can cancel.",
            {"error * error": "error"},
            {"error * error": "error * 2"},
        ),
        Mistake(
            "squares the summed error",
            "You add the errors first and square afterwards. Square each one before adding.",
            {"error * error": "error", "return total": "return total * total"},
        ),
        Mistake(
            "last sample only",
            "Only the last sample counts. Each pass of the loop should add to the total.",
            {"total + ": ""},
        ),
        Mistake(
            "first sample only",
            "Only the first sample counts. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
        Mistake(
            "whole table passed",
            "You give the model all of X at once. It takes one row.",
            {"X[i]": "X"},
        ),
        Mistake(
            "node wrapped again",
            WRAPPED_AGAIN,
            {"total / len(X)": "Node(total / len(X))"},
            error=r"float\(\) argument",
        ),
        Mistake(
            "divided by a node",
            "Our engine cannot divide by a node. The number of samples can stay a plain number.",
            {"/ len(X)": "/ Node(len(X))"},
            error="unsupported operand.* /",
        ),
        Mistake("target added", "You add the target. An error is a difference.", {"- y": "+ y"}),
        Mistake("target left out", "You square the outputs, not their errors.", {" - y[i]": ""}),
        named_by_rule(
            rules.CUT,
            {"error * error": "Node(error.value**2) + 0 * error"},
            {"error * error": "error * error.value"},
        ),
        named_by_rule(rules.NO_NODE, {"(X[i])": "(X[i]).value"}),
    ],
)
