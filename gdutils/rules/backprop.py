"""Validators for lab 08, where several results are correct or one fault has many forms."""

from typing import Any

from gdutils.checking.comparison import values_match
from gdutils.checking.models import CallResult, Cause
from gdutils.diagnostics.evaluation import MISMATCH
from gdutils.standins.backprop import NOT_A_NODE, UNKNOWN_NODE

LEFT_OVER = Cause(
    "state kept between calls",
    "Your first call is right and the second is not, so something survives from one call to the "
    "next: a global, a default argument such as `seen=set()`, or a mark left on the nodes.",
)
STRANGERS = Cause(
    "not the graph's nodes",
    "Your list holds things (shown as '?') that are not nodes of this graph. List the nodes "
    "themselves, not their values or names, and start a new list on every call.",
)
REPEATED = Cause(
    "node listed twice",
    "A node is in your list more than once. One that is used twice can be reached along two "
    "routes, so remember which nodes you have dealt with.",
)
REVERSED = Cause(
    "order reversed",
    "Your list is back to front. The inputs come first, and the output last.",
)
OTHER_INPUTS = Cause(
    "values stored as inputs",
    "The new node's inputs are not the nodes that you were given (they show as '?'). It must keep "
    "those very nodes, or there is no way back to them.",
)
CUT = Cause(
    "cut from the graph",
    "The value is right, but the link to the parameters is cut, so no true gradient can flow "
    "back. `.value` gives a bare number with no history: calculate with the nodes themselves.",
)
NO_NODE = Cause(
    "no node returned",
    "Return one Node. A bare number, such as `.value` gives, has no history to follow back, and "
    "a list of nodes still has to be combined into one.",
)


def keeps_its_inputs(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check the new node, and diagnose inputs that are not the nodes passed in."""
    if values_match(outcome.value, expected):
        return None
    has_unknown_inputs = isinstance(outcome.value, dict) and UNKNOWN_NODE in outcome.value["inputs"]
    return OTHER_INPUTS if has_unknown_inputs else MISMATCH


def inputs_come_first(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check that both calls return a topological order of the graph."""
    first_cause, second_cause = (_validate_order(order, args["inputs"]) for order in outcome.value)
    return first_cause or (LEFT_OVER if second_cause else None)


def _validate_order(order: list[str], inputs: dict[str, list[str]]) -> Cause | None:
    if not set(order) <= set(inputs):
        return STRANGERS
    if len(set(order)) < len(order):
        return REPEATED
    if missing_names := [name for name in inputs if name not in order]:
        return Cause(
            "node missing",
            f"Your list lacks the node {missing_names[0]}. It needs the output, its inputs, their "
            "inputs, and so on. Nodes with equal values are still different nodes.",
        )
    edges = [(source, name) for name in order for source in inputs[name]]
    backward_edges = [(a, b) for a, b in edges if order.index(a) > order.index(b)]
    if not backward_edges:
        return None
    if backward_edges == edges:
        return REVERSED
    source, name = backward_edges[0]
    return Cause(
        "node before its input",
        f"You list {name} before its input {source}. Add a node only once all its inputs are in.",
    )


def stays_linked(args: dict[str, Any], outcome: CallResult, expected: Any) -> Cause | None:
    """Check the node's value and slope, and diagnose a result detached from the graph."""
    if values_match(outcome.value, expected):
        return None
    if outcome.value == NOT_A_NODE:
        return NO_NODE
    return CUT if values_match(outcome.value["value"], expected["value"]) else MISMATCH
