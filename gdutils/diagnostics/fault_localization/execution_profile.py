"""Record which statements of a program run on a case, and the types of the values in them.

The search uses a profile to skip edits of code that does not run, or that cannot fit the types.
"""

import ast
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from gdutils.checking.models import CallResult
from gdutils.diagnostics.fault_localization.bounded_operations import (
    make_helper_call,
    make_helper_statement,
)

# By the name of a class or of one of its bases. Libraries are not imported.
_TYPE_NAMES = {
    **{name: name for name in ("bool", "int", "float", "str", "list", "tuple", "set", "dict")},
    **dict.fromkeys(("function", "builtin_function_or_method", "method", "type"), "function"),
    **dict.fromkeys(("ufunc", "_ArrayFunctionDispatcher", "method_descriptor"), "function"),
    **dict.fromkeys(("range", "dict_keys", "dict_values", "dict_items"), "view"),
    **{"bool_": "bool", "integer": "int", "floating": "float", "frozenset": "set"},
    **{"ndarray": "array", "Series": "series", "DataFrame": "frame", "Tensor": "tensor"},
    **{"NoneType": "none", "GroupBy": "groups", "module": "module"},
}
_SIZED_TYPES = (str, list, tuple, set, dict, range)
_MAX_SAMPLE_COUNT = 4  # For each expression and case.
_MAX_LABEL_COUNT = 16


class ValueSummary(NamedTuple):
    """Hold the type name of a value, and its length if it has one."""

    type_name: str
    length: int | None = None


def _get_type_name(value: Any) -> str:
    cls: Any = type(value)
    return _get_class_type_name(cls)


@cache
def _get_class_type_name(cls: type) -> str:
    return next(filter(None, (_TYPE_NAMES.get(base.__name__) for base in cls.__mro__)), "object")


def summarize_value(value: Any) -> ValueSummary:
    """Return the summary of `value`, without calling any method that a student has written."""
    type_name = _get_type_name(value)
    has_length = type(value) in _SIZED_TYPES or (type_name == "array" and value.ndim)
    return ValueSummary(type_name, len(value) if has_length else None)


@dataclass
class CaseTrace:
    """Hold what ran on one case. Each node is identified by its `id`."""

    statement_ids: list[int] = field(default_factory=list)  # In the order of execution.
    visit_counts: Counter[int] = field(default_factory=Counter)  # Of statements and expressions.
    last_values: dict[int, ValueSummary] = field(default_factory=dict)  # By expression.
    # The running statement of each call and its unfinished expressions, the innermost last.
    unfinished_ids: list[int] = field(default_factory=list)
    call_result: CallResult = field(default_factory=CallResult)
    is_complete: bool = True  # If not, the run was stopped at the profile's own limit.


class ExecutionProfile:
    """Collect a trace for each case, from code that `insert_probes` has instrumented."""

    def __init__(self) -> None:
        self.traces: dict[int, CaseTrace] = {}  # By case index.
        self.node_types: defaultdict[int, set[str]] = defaultdict(set)
        self.variable_types: defaultdict[str, set[str]] = defaultdict(set)
        self.labels: dict[str, None] = {}  # The string keys of dicts and columns of tables.
        self._statement_ids: set[int] = set()
        self._definition_trace = self._trace = CaseTrace()

    @property
    def helpers(self) -> dict[str, Callable[..., Any]]:
        """Return the functions that the probes call, by name."""
        return {"_gd_visit": self._visit, "_gd_enter": self._enter, "_gd_leave": self._leave}

    def start_case(self, case_index: int) -> CaseTrace:
        """Return a new trace, which records from now on."""
        self._trace = self.traces[case_index] = CaseTrace()
        self._trace.visit_counts.update(self._definition_trace.visit_counts)
        return self._trace

    def may_run(self, statement_id: int, case_index: int) -> bool:
        """Return False if the statement is known not to run on the case at `case_index`."""
        trace = self.traces.get(case_index)
        if not (statement_id and trace and trace.is_complete):
            return True
        return statement_id in trace.visit_counts

    def _visit(self, statement_id: int) -> None:
        trace = self._trace
        if trace.unfinished_ids and trace.unfinished_ids[-1] in self._statement_ids:
            trace.unfinished_ids.pop()  # The previous statement of the same call.
        self._statement_ids.add(statement_id)
        trace.unfinished_ids.append(statement_id)
        trace.statement_ids.append(statement_id)
        trace.visit_counts[statement_id] += 1
        if trace.visit_counts[statement_id] <= 2:
            for name, value in list(sys._getframe(1).f_locals.items()):
                self.variable_types[name].add(_get_type_name(value))

    def _enter(self, node_id: int) -> int:
        self._trace.unfinished_ids.append(node_id)
        return node_id

    def _leave(self, node_id: int, value: Any) -> Any:
        trace = self._trace
        while trace.unfinished_ids and trace.unfinished_ids.pop() != node_id:
            pass  # Statements of a callee, and expressions that a caught exception has ended.
        summary = trace.last_values[node_id] = summarize_value(value)
        trace.visit_counts[node_id] += 1
        if trace.visit_counts[node_id] <= _MAX_SAMPLE_COUNT:
            self.node_types[node_id].add(summary.type_name)
            if summary.type_name in ("dict", "frame") and len(self.labels) < _MAX_LABEL_COUNT:
                keys = list(value.keys())[:_MAX_LABEL_COUNT]
                self.labels |= dict.fromkeys(key for key in keys if type(key) is str)
        return value


def insert_probes(node: Any) -> Any:
    """Return a copy of the guarded tree `node` that reports to `ExecutionProfile.helpers`."""
    if isinstance(node, list):
        items = []
        for item in node:
            if isinstance(item, ast.stmt) and hasattr(item, "origin_id"):
                items.append(make_helper_statement("_gd_visit", [item.origin_id], item.lineno))
            items.append(insert_probes(item))
        return items
    if not isinstance(node, ast.AST) or not node._fields or isinstance(node, ast.pattern):
        return node
    duplicate = type(node).__new__(type(node))
    vars(duplicate).update(vars(node))
    if not isinstance(node, ast.JoinedStr):
        vars(duplicate).update(
            {name: insert_probes(value) for name, value in ast.iter_fields(node)}
        )
    if not _has_value(node):
        return duplicate
    node_id = make_helper_call("_gd_enter", [node.origin_id], node.lineno)  # type: ignore[attr-defined]
    return make_helper_call("_gd_leave", [node_id, duplicate], node.lineno)  # type: ignore[attr-defined]


def _has_value(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.expr)
        and hasattr(node, "origin_id")
        and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        and not isinstance(node, ast.Starred)
    )
