from collections.abc import Iterator
from typing import Any

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.backprop import named_graphs
from gdutils.standins.backprop import grads_after


def generate_cases(rng: Rng) -> Iterator[Call]:
    def add_slopes(inputs: dict[str, list[str]]) -> dict[str, list[Any]]:
        slopes = iter(rng.permutation([-7, -6, -5, -4, -3, -2, 0.5, 1.5, 2.5, 8, 9]).tolist())
        return {name: [[source, next(slopes)] for source in inputs[name]] for name in inputs}

    graphs = list(named_graphs(rng))
    for description, inputs in graphs:
        yield Call(description, graph=add_slopes(inputs), old=0)
    for _, inputs in (graphs[0], graphs[-1]):
        yield Call("nodes that still hold old grads", graph=add_slopes(inputs), old=10)


CLEAR = "    for node in order:\n        node.grad = 0.0\n"
SEED = "    order[-1].grad = 1.0\n"
CONTRIBUTION = "slope * node.grad"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "There are three stages: clear every grad, give the output its grad, then walk backwards.",
        "On the walk, each node gives something to each of its inputs. Loop over its inputs and "
        "its slopes together.",
        "The share is the local slope times the grad of the node that gives it. The input may "
        "hold other shares already.",
    ],
    call=grads_after,
    shows="the grads after backward_pass, if all were {old} before it\n"
    "  nodes in order, with their [input, slope] pairs: {graph}",
    mistakes=[
        Mistake(
            "= for +=",
            "A node that is used twice keeps only the last share that it is handed. Where arrows "
            "meet, the shares add up.",
            {"+=": "="},
        ),
        Mistake(
            "= for +=",
            "A node that is used twice keeps only the first share that it is handed. Where arrows "
            "meet, the shares add up.",
            {f"+= {CONTRIBUTION}": f"= source.grad or {CONTRIBUTION}"},
        ),
        Mistake(
            "gradients not cleared",
            "You are right on new nodes, but old grads get into your sums. Clear every node's "
            "grad before the walk begins.",
            {CLEAR: ""},
            {CLEAR: CLEAR.replace("in order", "in [n for n in order if n.inputs]")},
            {CLEAR: CLEAR.replace("in order", "in [n for n in order if not n.inputs]")},
            {CLEAR: CLEAR.replace("in order", "in order[1:]")},
        ),
        Mistake(
            "output's grad not set",
            "Every grad is 0. The output's own grad has to be 1 when the walk begins: set it "
            "after the clearing, and do not clear during the walk.",
            {SEED: ""},
        ),
        Mistake(
            "shares subtracted",
            "You subtract each share. A grad is the true slope; going against it is for training.",
            {"+=": "-="},
        ),
        Mistake(
            "every grad starts at 1",
            "Every node starts with a grad of 1. Only the output should: the others start empty.",
            {"= 0.0": "= 1.0"},
        ),
        Mistake(
            "wrong end seeded",
            "You give the 1 to the first node. The output is the last.",
            {"order[-1]": "order[0]"},
        ),
        Mistake(
            "starts from the output's value",
            "You start from the output's value. Its slope for itself is 1.",
            {"= 1.0": "= order[-1].value"},
        ),
        Mistake(
            "walks forwards",
            "Only the output's own inputs get anything. Walk through all the nodes from the last "
            "to the first, so that each has its grad before it hands shares on.",
            {"reversed(order)": "order"},
        ),
        Mistake(
            "chain rule left out",
            "You hand back the local slope alone. Multiply it by the giving node's grad.",
            {CONTRIBUTION: "slope"},
        ),
        Mistake(
            "local slope left out",
            "You hand back a node's grad unchanged. Multiply it by the local slope for that input.",
            {CONTRIBUTION: "node.grad"},
        ),
        Mistake(
            "value in place of grad",
            "You multiply the slope by a node's value. It is the grad that is handed back.",
            {CONTRIBUTION: "slope * node.value"},
            {CONTRIBUTION: "slope * source.value"},
        ),
        Mistake(
            "slopes added",
            "Along an arrow, multiply. You add.",
            {CONTRIBUTION: "slope + node.grad"},
        ),
        Mistake(
            "nothing handed back",
            "Only the output has a grad. A share is the local slope times the grad of the node "
            "that gives it, and it is added to the grad of that node's input.",
            {CONTRIBUTION: "slope * source.grad"},
        ),
        Mistake(
            "slope looked up by its input",
            "When both inputs are the same node, you use one of its slopes twice. Pair inputs "
            "with slopes by their position; `.index` always finds the first.",
            {CONTRIBUTION: "node.slopes[node.inputs.index(source)] * node.grad"},
        ),
    ],
)
