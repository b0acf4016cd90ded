"""Mocks of lab 08's autodiff engine, so that each part is checked independently of the others.

Answers receive the notebook's own Dual and Node. The classes here are fallbacks for an answer whose
globals lack them.
"""

import cmath
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gdutils.standins.notebook import get_answer_globals, get_notebook_class, patch_global

NOT_A_NODE = "something that is not a Node"
UNKNOWN_NODE = "?"
# Complex-step differentiation: a calculation scales a tiny imaginary part by its derivative.
_COMPLEX_STEP = 1e-20
_OPERATIONS: dict[str, Callable[..., complex]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "exp": cmath.exp,
    "tanh": cmath.tanh,
}


class Dual(NamedTuple):
    """A dual number."""

    value: float
    slope: float


class Node:
    """Hold the attributes of the notebook's Node, without arithmetic."""

    def __init__(self, value: float, inputs: Sequence[Any] = (), slopes: Sequence[float] = ()):
        self.value, self.inputs, self.slopes = float(value), tuple(inputs), tuple(slopes)
        self.name, self.op, self.grad = "", "", 0.0


def _make_operator_method(op: str, is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: Node, other: Any) -> Any:
        if isinstance(other, Real):
            other = Node(float(other))
        if not hasattr(other, "slopes"):
            return NotImplemented
        return _apply_operation(LiveNode, op, [other, self] if is_reflected else [self, other])

    return method


class LiveNode(Node):
    """Add the arithmetic of the notebook's Node."""

    __add__ = __radd__ = _make_operator_method("+")
    __mul__ = __rmul__ = _make_operator_method("*")
    __sub__, __rsub__ = _make_operator_method("-"), _make_operator_method("-", is_reflected=True)

    def __neg__(self) -> Any:
        return self * -1

    def __truediv__(self, number: float) -> Any:
        return self * (1 / number)

    def __pow__(self, power: float) -> Any:
        if power < 1 or power % 1:
            raise ValueError("the power of a node must be 1, 2, 3, ...")
        factors: list[Any] = [self] * int(power)
        return math.prod(factors)

    def exp(self) -> Any:
        """Return the node of e to the power of this one."""
        return _apply_operation(LiveNode, "exp", [self])

    def tanh(self) -> Any:
        """Return the node of the hyperbolic tangent of this one."""
        return _apply_operation(LiveNode, "tanh", [self])


def with_duals(answer: Callable[..., Any], **duals: Dual) -> Any:
    """Call `answer` with `duals` converted to the notebook's Dual class."""
    dual_class = get_notebook_class(answer, Dual, "Dual")
    return answer(*(dual_class(*dual) for dual in duals.values()))


def recorded(answer: Callable[..., Any], op: str, values: dict[str, float], uses: list[str]) -> Any:
    """Return the fields of the node that `answer` creates from the inputs that `uses` names."""
    node_class = get_notebook_class(answer, Node, "Node")
    nodes = {name: node_class(value) for name, value in values.items()}
    result = answer(op, [nodes[name] for name in uses])
    if not hasattr(result, "slopes"):
        return _describe_non_node(result)
    inputs = _get_node_names(result.inputs, nodes)
    return {"value": result.value, "inputs": inputs, "slopes": result.slopes, "op": result.op}


def ordered_twice(answer: Callable[..., Any], inputs: dict[str, list[str]], output: str) -> Any:
    """Return the node order from each of two calls, to expose state kept between calls."""
    node_class = get_notebook_class(answer, Node, "Node")
    nodes: dict[str, Node] = {}
    for name, sources in inputs.items():
        # Nodes have equal values and no names, so that only identity distinguishes them.
        nodes[name] = node_class(1.0, [nodes[source] for source in sources], [1.0] * len(sources))
    orders = []
    for _ in range(2):
        order = answer(nodes[output])
        if order is None:
            return None
        orders.append(_get_node_names(order, nodes))
    return orders


def grads_after(answer: Callable[..., Any], graph: dict[str, list[Any]], old: float) -> Any:
    """Return each node's grad after the backward pass, starting from the grad `old`.

    `graph` lists the nodes in topological order, each with its inputs and slopes.
    """
    node_class = get_notebook_class(answer, Node, "Node")
    nodes: dict[str, Node] = {}
    for i, (name, edges) in enumerate(graph.items()):
        sources = [nodes[source] for source, _ in edges]
        nodes[name] = node_class(i + 2.5, sources, [slope for _, slope in edges])
        nodes[name].grad = old
    answer(list(nodes.values()))
    return {name: node.grad for name, node in nodes.items()}


def with_parameters(answer: Callable[..., Any], x: np.ndarray, **parameters: Any) -> Any:
    """Return the value and slope of `answer` when each number in `parameters` is a node."""
    with _mock_engine(answer) as node_class:
        nodes = [_make_parameters(node_class, values) for values in parameters.values()]
        return _extract_value_and_slope(answer(x, *nodes))


def with_toy_model(answer: Callable[..., Any], X: np.ndarray, y: np.ndarray, k: float) -> Any:
    """Return the value and slope of `answer` for the model k * sum(x), whose parameter is `k`."""
    with _mock_engine(answer) as node_class:
        parameter = _make_parameters(node_class, k)
        return _extract_value_and_slope(answer(X, y, lambda x: parameter * np.sum(x)))


def trained(answer: Callable[..., Any], start: list[float], alpha: float, steps: int) -> Any:
    """Return the costs from `answer` and the final parameter values, on a sum of cosh terms."""
    with _mock_engine(answer) as node_class:
        parameters = _make_parameters(node_class, start)
        costs = answer(
            list(parameters), lambda: _build_cosh_cost(node_class, parameters), alpha, steps
        )
    if isinstance(costs, list):
        costs = ["a Node" if hasattr(cost, "slopes") else cost for cost in costs]
    return costs, [parameter.value for parameter in parameters]


def _build_cosh_cost(node_class: Any, parameters: list[Node]) -> Any:
    """Return a cost node with its own `backward`, and a graph for answers that traverse it."""
    point = [float(parameter.value) for parameter in parameters]
    total = node_class(np.cosh(point).sum(), parameters, np.sinh(point).tolist())
    # The intermediate node makes a list of only the parameters and the cost an invalid order.
    cost = node_class(total.value, [total], [1.0])

    def backward() -> None:
        cost.grad = 1.0
        for parameter, slope in zip(parameters, total.slopes, strict=True):
            parameter.grad = slope

    cost.backward = backward
    return cost


@contextmanager
def _mock_engine(answer: Callable[..., Any]) -> Iterator[Any]:
    """Yield the node class, with arithmetic independent of the student's `record_operation`."""
    node_class = get_notebook_class(answer, LiveNode, "Node")
    student_record_operation: Any = get_answer_globals(answer).get("record_operation")

    def record_operation(op: str, inputs: Sequence[Node]) -> Any:
        return (
            _apply_operation(node_class, op, inputs)
            if op in _OPERATIONS
            else student_record_operation(op, inputs)
        )

    with patch_global(answer, "record_operation", record_operation):
        yield node_class


def _apply_operation(node_class: Any, op: str, inputs: Sequence[Node]) -> Any:
    """Apply `op` by complex-step differentiation, so that this code reveals no solution."""
    return _make_node(
        node_class,
        _OPERATIONS[op](*(complex(node.value, _compute_perturbation(node)) for node in inputs)),
    )


def _make_node(node_class: Any, number: complex) -> Any:
    node = node_class(number.real)
    node.nudge = number.imag
    return node


def _compute_perturbation(node: Node) -> float:
    """Return the node's imaginary perturbation. That of a manually built node uses its slopes."""
    edges = zip(node.inputs, node.slopes, strict=False)
    return getattr(node, "nudge", 0.0) + sum(
        slope * _compute_perturbation(source) for source, slope in edges
    )


def _make_parameters(node_class: Any, values: Any) -> Any:
    if isinstance(values, list):
        return [_make_parameters(node_class, value) for value in values]
    return _make_node(node_class, complex(values, _COMPLEX_STEP))


def _extract_value_and_slope(result: Any) -> Any:
    if not hasattr(result, "slopes"):
        return _describe_non_node(result)
    return {"value": result.value, "slope": _compute_perturbation(result) / _COMPLEX_STEP}


def _describe_non_node(result: Any) -> str | None:
    return None if result is None else NOT_A_NODE


def _get_node_names(items: Any, nodes: dict[str, Node]) -> list[str]:
    names_by_id = {id(node): name for name, node in nodes.items()}
    return [names_by_id.get(id(item), UNKNOWN_NODE) for item in items]
