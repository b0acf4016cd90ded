from collections.abc import Iterator
from typing import Any

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero
from autograder.specs.shared.backprop import WRAPPED_AGAIN
from autograder.specs.shared.rules import named_by_rule
from gdutils.rules import backprop as rules
from gdutils.standins.backprop import with_parameters


def generate_cases(rng: Rng) -> Iterator[Call]:
    def draw_weights(size: Any = None) -> Any:
        return away_from_zero(rng, size, 0.1, 0.9).tolist()

    for description, n, k in (
        ("", 2, 3),
        ("", 3, 2),
        ("a single hidden neuron", 2, 1),
        ("a single input", 1, 4),
    ):
        x = away_from_zero(rng, n, 0.3, 1.5)
        yield Call(
            description,
            x=x,
            W=draw_weights((k, n)),
            b=draw_weights(k),
            v=draw_weights(k),
            c=draw_weights(),
        )


HIDDEN = "v[j] * score.tanh()"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Start with one hidden neuron j. Its score is its bias, plus each weight times its input.",
        "The score is a node, so `score.tanh()` is the neuron's answer.",
        "Loop over the hidden neurons, adding each answer times its v to a total that starts at c.",
    ],
    call=with_parameters,
    shows="network_output(x={x}, W={W}, b={b}, v={v}, c={c})\n"
    "  (slope: how fast the value rises when all the parameters do)",
    rule=rules.stays_linked,
    mistakes=[
        Mistake(
            "activation left out",
            "The hidden scores do not go through tanh. Without it the whole network is one "
            "weighted sum, with one straight boundary. `.tanh()` returns a new node: use that.",
            {".tanh()": ""},
        ),
        Mistake(
            "activation on the output",
            "You put the output through tanh too. Only the hidden neurons have an activation.",
            {"return output": "return output.tanh()"},
        ),
        Mistake(
            "v inside the activation",
            "You multiply by v before the tanh. It weighs the hidden neuron's answer, afterwards.",
            {HIDDEN: "(v[j] * score).tanh()"},
        ),
        Mistake("v left out", "Each hidden answer has to be weighted by its v.", {"v[j] * ": ""}),
        Mistake("hidden bias left out", "The hidden scores lack their bias b.", {"= b[j]": "= 0"}),
        Mistake(
            "output bias left out", "The output lacks its bias c.", {"output = c": "output = 0"}
        ),
        Mistake(
            "bias after the activation",
            "You add b after the tanh. It is part of the score.",
            {"= b[j]": "= 0", HIDDEN: "v[j] * (score.tanh() + b[j])"},
        ),
        Mistake(
            "bias added inside a loop",
            "A bias is added again on every pass of a loop. Each neuron gets its bias once.",
            {"= b[j]": "= b[j] * len(x)"},
            {"output = c": "output = c * len(W)"},
        ),
        Mistake(
            "score not restarted",
            "Each hidden neuron's score carries on from the one before. Start it afresh for each.",
            {"output = c": "output, score = c, 0", "= b[j]": "= score + b[j]"},
        ),
        Mistake(
            "last hidden neuron only",
            "Only the last hidden neuron counts. Each should add to the running total.",
            {"output + ": "c + "},
            {"output + ": ""},
        ),
        Mistake(
            "last input only",
            "Only the last input counts. Each weight times its input should add to the score.",
            {"score + ": "b[j] + "},
            {"score + ": ""},
        ),
        Mistake(
            "input left out", "Each weight has to be multiplied by its input.", {" * x[i]": ""}
        ),
        Mistake(
            "first hidden neuron only",
            "Only the first hidden neuron counts. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
        Mistake(
            "indices swapped",
            "An index runs off the end of a list. `W[j]` is the row of hidden neuron j, and has "
            "one weight for each input.",
            {"W[j][i]": "W[i][j]"},
            error="out of range",
        ),
        Mistake(
            "math.tanh on a node",
            "`math.tanh` needs a plain number, and would record nothing. A node has its own "
            "`.tanh()`.",
            {"score.tanh()": "math.tanh(score)"},
            error="must be real number",
        ),
        Mistake(
            "node wrapped again",
            WRAPPED_AGAIN,
            {"return output": "return Node(output)"},
            error=r"float\(\) argument",
        ),
        Mistake(
            "tanh not called",
            "`.tanh` is a method. Call it, with empty brackets, to get the node.",
            {".tanh()": ".tanh"},
            error="'method'",
        ),
        Mistake(
            "list indexed as an array",
            "`W` is a list of lists, not an array, so each index needs square brackets of its own.",
            {"W[j][i]": "W[j, i]"},
            error="not tuple",
        ),
        named_by_rule(rules.CUT, {"score.tanh()": "math.tanh(score.value)"}),
        named_by_rule(rules.NO_NODE, {"return output": "return output.value"}),
    ],
)
