from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.rules import named_by_rule
from gdutils.rules import backprop as rules
from gdutils.standins.backprop import recorded


def generate_cases(rng: Rng) -> Iterator[Call]:
    for op, uses in (("+", "ab"), ("-", "ab"), ("*", "ab"), ("*", "aa"), ("-", "aa")):
        a, b = away_from_zero(rng, low=1.1, high=1.9), away_from_zero(rng, low=2.1)
        values = {"a": a} if uses == "aa" else {"a": a, "b": b}
        yield Call(f'the operation "{op}"', op=op, values=values, uses=list(uses))
    for op in ("exp", "tanh"):
        for sign in (1, -1):
            a = sign * between(rng, 0.3, 1.8)
            yield Call(f'the operation "{op}"', op=op, values={"a": a}, uses=["a"])
    values = {"a": away_from_zero(rng), "b": 0.0}
    yield Call('the operation "*"', op="*", values=values, uses=["a", "b"])


NEW_NODE = "Node(value, inputs, slopes, op)"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "Write one branch for each op. Each finds a `value` and a list of `slopes`, from "
        "`inputs[0].value` and, where there is one, `inputs[1].value`.",
        "If b rises by 1, what happens to a - b? And to a * b?",
        "An operation on one input still needs a list of slopes, with one number in it.",
    ],
    call=recorded,
    shows="record_operation({op}, {uses}), where the nodes have the values {values}",
    rule=rules.keeps_its_inputs,
    mistakes=[
        Mistake(
            "exp's slope taken from its input",
            "Your local slope for exp is its input. It should be its result.",
            {"[value]": "[values[0]]"},
        ),
        Mistake(
            "exp applied twice",
            "Your local slope for exp is the exp of the result. It is the result itself.",
            {"[value]": "[math.exp(value)]"},
        ),
        Mistake(
            "tanh's slope taken from its input",
            "Your local slope for tanh squares the input. It should square the result.",
            {"value**2": "values[0] ** 2"},
        ),
        Mistake(
            "tanh's slope misread",
            "Look again at the local slope of tanh: square the result first, then take that "
            "from 1.",
            {"1 - value**2": "(1 - value) ** 2"},
            {"1 - value**2": "1 - value"},
            {"1 - value**2": "1 - value * 2"},
            {"1 - value**2": "1 + value**2"},
            {"1 - value**2": "value**2 - 1"},
            {"1 - value**2": "value * (1 - value)"},
        ),
        Mistake(
            "product's slopes swapped",
            "In a product, you give each input its own value as its slope. When a rises by 1, "
            "how far does a * b rise?",
            {"[b, a]": "[a, b]"},
        ),
        Mistake(
            "product's slopes are 1",
            "Your product has the slopes of a sum. When a rises by 1, how far does a * b rise?",
            {"[b, a]": "[1, 1]"},
        ),
        Mistake(
            "signs of a difference",
            "Look at the signs of your slopes for a - b. Which input raises the result, and which "
            "lowers it?",
            {"[1, -1]": "[1, 1]"},
            {"[1, -1]": "[-1, 1]"},
            {"[1, -1]": "[-1, -1]"},
        ),
        Mistake(
            "difference the other way round",
            "You subtract the first input from the second. It should be the other way round.",
            {"a - b, [1, -1]": "b - a, [1, -1]"},
            {"a - b, [1, -1]": "b - a, [-1, 1]"},
        ),
        named_by_rule(rules.OTHER_INPUTS, {NEW_NODE: "Node(value, values, slopes, op)"}),
        Mistake(
            "history not stored",
            "Your node has the right value, but not all of its record. Pass `Node` the inputs, "
            "the slopes and the op as well.",
            {NEW_NODE: "Node(value)"},
            {NEW_NODE: "Node(value, inputs, slopes)"},
        ),
        Mistake(
            "no node returned", "Wrap the result and its record in a `Node`.", {NEW_NODE: "value"}
        ),
        Mistake(
            "slope not in a list",
            "For an operation on one input, `slopes` must still be a list, with one number in "
            "it. Round brackets alone do not make one.",
            {"[value]": "value"},
            {"[1 - value**2]": "1 - value**2"},
            {"[value]": "value", "[1 - value**2]": "1 - value**2"},
            error="not iterable",
        ),
        Mistake(
            "calculates with the nodes",
            "You calculate with the nodes themselves, but arithmetic on nodes is the very thing "
            "that this function is to define. Use their `.value`.",
            {"node.value for": "node for"},
            error="Node|recursion",
        ),
        Mistake(
            "second input assumed",
            "You reach for a second input, but exp and tanh have only one.",
            {"[node.value for node in inputs]": "inputs[0].value, inputs[1].value"},
            {"[node.value for node in inputs]": "[node.value for node in inputs]; a, b = values"},
            error="out of range|unpack",
        ),
    ],
)
