from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng
from autograder.specs.shared.backprop import named_graphs
from autograder.specs.shared.rules import named_by_rule
from gdutils.rules import backprop as rules
from gdutils.standins.backprop import ordered_twice


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, inputs in named_graphs(rng):
        yield Call(description, inputs=inputs, output=list(inputs)[-1])


LIST_LAST = "            order.append(node)\n"
LIST_FIRST = {LIST_LAST: "", "seen.add(node)": "seen.add(node); order.append(node)"}

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Start from `show_tree`. Make it an inner function that adds to a list, where it printed.",
        "A node must come after its inputs. Do you add it before the loop over them, or after?",
        "Let the inner function do nothing for a node that it has met before. Make the list and "
        "the set in the outer function, so that each call starts afresh.",
    ],
    call=ordered_twice,
    shows="topological_order of the node {output}, twice, where each node's inputs are {inputs}",
    rule=rules.inputs_come_first,
    mistakes=[
        Mistake(
            "listed before its inputs",
            "You add each node as soon as you meet it, so it comes before its inputs. Deal with "
            "its inputs first.",
            LIST_FIRST,
        ),
        Mistake(
            "order of discovery reversed",
            "You list the nodes as you meet them, and turn the list round. That fails when a node "
            "can be reached by a short and a long route. Add a node only after all its inputs.",
            LIST_FIRST | {"return order": "return order[::-1]"},
        ),
        named_by_rule(rules.REVERSED, {"return order": "return order[::-1]"}),
        named_by_rule(rules.REPEATED, {"seen.add(node)": "pass"}),
        Mistake(
            "added outside the test",
            "A node that you have met before is added again. The test that skips its inputs "
            "should skip the adding too.",
            {LIST_LAST: LIST_LAST[4:]},
        ),
        Mistake(
            "added inside the loop",
            "A node is added once for each of its inputs, and so never if it has none. Add it "
            "once, after the loop.",
            {LIST_LAST: "    " + LIST_LAST},
        ),
        Mistake(
            "nodes told apart by value or name",
            "Your list holds the output alone. Do you go on to its inputs? And do you remember "
            "the nodes themselves? Different nodes can have the same value, and the same name.",
            *(
                {"node not in": f"node.{part} not in", "add(node)": f"add(node.{part})"}
                for part in ("value", "name")
            ),
        ),
        Mistake(
            "one level only",
            "You list the output's own inputs, but not theirs. Treat each input just as you treat "
            "the output.",
            {"visit(source)": "order.append(source)"},
        ),
        Mistake(
            "output left out",
            "The output itself is missing. It belongs at the end of the list.",
            {"return order": "return order[:-1]"},
        ),
        named_by_rule(
            rules.STRANGERS,
            {"append(node)": "append(node.value)"},
            {"append(node)": "append(node.name)"},
        ),
        named_by_rule(
            rules.LEFT_OVER,
            {"(output):": "(output, seen=set()):", "order, seen = [], set()": "order = []"},
        ),
    ],
)
