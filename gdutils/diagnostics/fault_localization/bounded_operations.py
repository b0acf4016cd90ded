"""Compile a syntax tree so that its work is counted, and no operation in it can take long.

Every function and loop body calls `_gd_count`, which is `WorkMeter.count_work`. That cannot
interrupt `10 ** 10 ** 10` or `np.ones(10 ** 10)`, so the compiled code raises MemoryError before
such an operation.
"""

import ast
import math
from collections.abc import Callable, Sequence
from itertools import islice
from numbers import Rational
from types import CodeType
from typing import Any

import numpy as np

from gdutils.diagnostics.fault_localization.syntax_trees import (
    copy_as_load,
    get_callee_name,
    make_load,
)
from gdutils.diagnostics.fault_localization.work_meter import INSTRUMENTED_FILENAME

COUNTER_NAME = "_gd_count"
_MAX_ITEMS = 1_000_000
_MAX_ITERATOR_LENGTH = 100_000
_MAX_BITS = 20_000
_GROWING_OPERATORS = (ast.Pow, ast.Mult, ast.LShift)
# The cost of these functions grows with their integer arguments.
_SIZED_FUNCTIONS = {
    *("zeros", "ones", "empty", "full", "arange", "linspace", "logspace", "eye", "identity"),
    *("tile", "repeat", "pad", "resize", "bytes", "bytearray", "ljust", "rjust", "center", "zfill"),
    *("uniform", "normal", "standard_normal", "random", "rand", "randn", "choice", "permutation"),
    *("factorial", "comb", "perm", "pow", "round", "diff", "matrix_power", "randperm", "Linear"),
}
# `list`, `sum` and `in` consume what these functions return without running any counted code.
_LAZY_FUNCTIONS = {"range", "count", "cycle", "repeat", "product", "permutations", "combinations"}
# On nan or inf, LAPACK prints errors that Python cannot capture, and may not return.
_LAPACK_FUNCTIONS = {"lstsq", "polyfit", "pinv", "svd", "cond", "matrix_rank"}
_WRAPPED_FUNCTIONS = _SIZED_FUNCTIONS | _LAZY_FUNCTIONS | _LAPACK_FUNCTIONS
_DRAWING_METHODS = {"plot", "hist", "boxplot"}


def compile_bounded(tree: ast.stmt | ast.Module) -> CodeType:
    """Compile `tree` with guards. Its builtins must have `RUNTIME_HELPERS` and `COUNTER_NAME`."""
    return compile_guarded(wrap_in_module(insert_guards(tree)))


def compile_guarded(module: ast.Module) -> CodeType:
    """Compile `module`, whose statements `insert_guards` has returned."""
    return compile(module, INSTRUMENTED_FILENAME, "exec", dont_inherit=True)


def wrap_in_module(tree: ast.stmt | ast.Module) -> ast.Module:
    """Return `tree` if it is a module, or else a module that consists of it."""
    return tree if isinstance(tree, ast.Module) else ast.Module([tree], [])


def insert_guards(node: Any, line: int = 1) -> Any:
    """Return a copy of `node` with guard calls and source positions.

    The copy is cached on `node`, because edited trees share most of their nodes. Its attribute
    `origin_id` is the id of `node`.
    """
    fields = node.__dict__
    if "bounded" in fields:
        return fields["bounded"]
    node_type: Any = type(node)
    if not (node_type._fields or node_type._attributes):
        return node
    line = fields.get("lineno", line)
    guarded = node_type.__new__(node_type)
    guarded_fields = guarded.__dict__
    for field in node_type._fields:
        value = fields.get(field)
        if type(value) is list:
            value = [
                insert_guards(item, line) if isinstance(item, ast.AST) else item for item in value
            ]
        elif isinstance(value, ast.AST):
            value = insert_guards(value, line)
        guarded_fields[field] = value
    _set_position(guarded, line)
    if add_guard := _GUARDS.get(node_type):
        guarded = add_guard(node, guarded, line)
    guarded.origin_id = id(node)
    fields["bounded"] = guarded
    return guarded


def make_helper_call(name: str, arguments: list[Any], line: int) -> Any:
    """Return a call of the global `name` at `line`. Each argument is a node or a constant."""
    nodes: list[Any] = [
        value if isinstance(value, ast.AST) else _set_position(ast.Constant(value), line)
        for value in arguments
    ]
    return _set_position(ast.Call(_set_position(make_load(name), line), nodes, []), line)


def make_helper_statement(name: str, arguments: list[Any], line: int) -> Any:
    """Return the call that `make_helper_call` returns, as a statement."""
    return _set_position(ast.Expr(make_helper_call(name, arguments, line)), line)


def _set_position(node: Any, line: int) -> Any:
    node.lineno = node.end_lineno = line
    node.col_offset = node.end_col_offset = 0
    return node


def _guard_body(node: Any, guarded: Any, line: int) -> Any:
    guarded.body.insert(0, make_helper_statement(COUNTER_NAME, [len(node.body) + 1], line))
    return guarded


def _guard_comprehension(_: Any, guarded: Any, line: int) -> Any:
    guarded.ifs.insert(0, make_helper_call(COUNTER_NAME, [1], line))
    return guarded


def _guard_lambda(_: Any, guarded: Any, line: int) -> Any:
    operands = [make_helper_call(COUNTER_NAME, [1], line), guarded.body]
    guarded.body = _set_position(ast.BoolOp(ast.And(), operands), line)
    return guarded


def _guard_return(node: Any, guarded: Any, line: int) -> Any:
    """Check the limits as a recursion unwinds too, since each return may double a value."""
    if not isinstance(node.value, ast.Constant | None):
        operands = [make_helper_call(COUNTER_NAME, [0], line), guarded.value]
        guarded.value = _set_position(ast.BoolOp(ast.And(), operands), line)
    return guarded


def _guard_operator(node: Any, guarded: Any, line: int) -> Any:
    if not _can_grow(node.left, node.op, node.right):
        return guarded
    return make_helper_call(f"_gd_{type(node.op).__name__}", [guarded.left, guarded.right], line)


def _guard_assignment(node: Any, guarded: Any, line: int) -> Any:
    match node:
        case ast.AugAssign(target, op, value) if _can_grow(target, op, value):
            arguments = [type(op).__name__, insert_guards(copy_as_load(target)), guarded.value]
            guarded.value = make_helper_call("_gd_operand", arguments, line)
        case ast.Assign([ast.Subscript(ast.Name() as container)], item) | ast.AugAssign(
            ast.Name() as container, _, ast.List() as item
        ) if _can_be_container(item):
            arguments = [insert_guards(copy_as_load(container), line), guarded.value]
            guarded.value = make_helper_call("_gd_acyclic", arguments, line)
    return guarded


def _guard_call(node: Any, guarded: Any, line: int) -> Any:
    name = get_callee_name(node)
    if name in _WRAPPED_FUNCTIONS:
        arguments = [name, guarded.func, *guarded.args]
        keywords, guarded = guarded.keywords, make_helper_call("_gd_call", arguments, line)
        guarded.keywords = keywords
    elif name in ("append", "insert", "extend") and node.args and _can_be_container(node.args[-1]):
        container = getattr(node.func, "value", None)
        if isinstance(container, ast.Name):
            arguments = [insert_guards(container, line), guarded.args[-1]]
            guarded.args[-1] = make_helper_call("_gd_acyclic", arguments, line)
    return guarded


def _guard_attribute(node: Any, guarded: Any, line: int) -> Any:
    if node.attr in _DRAWING_METHODS:
        guarded.value = make_helper_call("_gd_drawing", [guarded.value], line)
    return guarded


_GUARDS: dict[type, Callable[[Any, Any, int], Any]] = {
    ast.FunctionDef: _guard_body,
    ast.For: _guard_body,
    ast.While: _guard_body,
    ast.comprehension: _guard_comprehension,
    ast.Lambda: _guard_lambda,
    ast.Return: _guard_return,
    ast.BinOp: _guard_operator,
    ast.Assign: _guard_assignment,
    ast.AugAssign: _guard_assignment,
    ast.Call: _guard_call,
    ast.Attribute: _guard_attribute,
}


def _can_grow(left: ast.AST, op: ast.AST, right: ast.AST) -> bool:
    if isinstance(op, ast.Mult):
        constants = (operand for operand in (left, right) if isinstance(operand, ast.Constant))
        return not any(constant.value in (2, 0.5) for constant in constants)
    return isinstance(op, _GROWING_OPERATORS)


def _can_be_container(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.List | ast.Tuple)


def _check_operands(op: str, left: Any, right: Any) -> Any:
    """Return `right`, or raise MemoryError if the result of `op` would be too large."""
    if isinstance(left, float) or isinstance(right, float):
        return right
    if type(left) is int and type(right) is int and op == "Mult":
        is_too_large = left.bit_length() > _MAX_BITS
    elif isinstance(left, Sequence) or isinstance(right, Sequence):
        is_too_large = op == "Mult" and _get_size(left) * _get_size(right) > _MAX_ITEMS
    elif isinstance(left, Rational) and isinstance(right, int) and op != "Mult":
        bit_count = (int(left.numerator) * int(left.denominator)).bit_length() if op == "Pow" else 1
        is_too_large = bit_count * abs(right) > _MAX_BITS
    else:
        is_too_large = False
    if is_too_large:
        raise MemoryError
    return right


def _reject_cycle(container: Any, item: Any) -> Any:
    """Return `item`, or raise MemoryError if it contains `container`.

    NumPy would recurse into a list that contains itself until memory is exhausted.
    """
    queue = [item]
    for current in queue:
        if current is container or len(queue) > 10_000:
            raise MemoryError
        if type(current) in (list, tuple):
            queue += [child for child in current if type(child) in (list, tuple)]
    return item


def _get_size(value: Any) -> int:
    if isinstance(value, Sequence):
        return len(value)
    return abs(int(value.numerator) // int(value.denominator)) if isinstance(value, Rational) else 1


def _estimate_cost(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> float:
    """Estimate the number of items that the function `name` creates from its arguments."""
    values = [*args[name == "round" :], *kwargs.values()]
    if name == "arange" and args and all(isinstance(arg, int | float | Rational) for arg in args):
        step = args[2] if len(args) > 2 else 1
        return max(map(abs, args)) / (abs(step) or 1)
    if name != "choice":
        values += [item for value in values if type(value) in (tuple, list) for item in value[:8]]
    size = math.prod(max(1, _get_size(value)) for value in values if isinstance(value, Rational))
    return size**2 if name in ("eye", "identity", "factorial", "pow") else size


def _has_non_finite_item(value: Any) -> bool:
    array = np.asarray(value if isinstance(value, np.ndarray | list | tuple) else 0)
    return array.dtype.kind == "f" and not np.isfinite(array).all()


def _call_checked(name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if name in _SIZED_FUNCTIONS and _estimate_cost(name, args, kwargs) > _MAX_ITEMS:
        raise MemoryError
    if name in _LAPACK_FUNCTIONS and any(map(_has_non_finite_item, args[:2])):
        raise np.linalg.LinAlgError(f"an argument of {name} is not finite")
    result = function(*args, **kwargs)
    if type(result) is range:
        return result[:_MAX_ITERATOR_LENGTH] if result[_MAX_ITERATOR_LENGTH:] else result
    is_lazy = type(result).__module__ == "itertools"
    return islice(result, _MAX_ITERATOR_LENGTH) if is_lazy else result


class NullObject:
    """Accept every call, attribute access and `with` statement, and do nothing."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> Any:
        """Return this object."""
        return self

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        pass


# The guard functions that compiled code calls.
RUNTIME_HELPERS: dict[str, Any] = {
    "_gd_Mult": lambda left, right: left * _check_operands("Mult", left, right),
    "_gd_Pow": lambda left, right: left ** _check_operands("Pow", left, right),
    "_gd_LShift": lambda left, right: left << _check_operands("LShift", left, right),
    "_gd_acyclic": _reject_cycle,
    "_gd_operand": _check_operands,
    "_gd_call": _call_checked,
    "_gd_drawing": lambda owner: NullObject() if hasattr(type(owner), "iloc") else owner,
}
