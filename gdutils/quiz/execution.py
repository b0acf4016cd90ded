"""Run a listing, record its intermediate values, and measure the effort to trace it mentally.

The recorder also bounds every run, so that a mutant can neither loop forever nor exhaust memory.
"""

import ast
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gdutils.diagnostics.fault_localization.syntax_trees import get_callee_name
from gdutils.quiz.values import (
    NotPlainError,
    convert_to_plain,
    is_simple_value,
    iter_scalars,
)

MAX_EFFORT = 26  # Roughly the number of operations on single values.
_MAX_STEP_COUNT = 120
_MAX_CASE_STEP_COUNT = 2000  # On a public case, whose values are not small.
MAX_CASE_SIZE = 100_000  # Of an integer or a sequence.
_FREE_CALLS = {
    *("len", "range", "zip", "enumerate", "float", "int", "list", "tuple", "print", "isinstance"),
    *("array", "asarray", "astype", "copy", "zeros", "zeros_like", "ones", "tolist", "item"),
    *("append", "reversed", "items", "keys", "values", "dict", "reshape", "ravel"),
}
# The effort for each item of the result. Other calls and operators have 1.
_CALL_EFFORTS = dict.fromkeys(("dot", "matmul", "inner", "einsum", "mean", "average", "norm"), 3)
_CALL_EFFORTS |= {"sum": 2, "std": 4, "var": 4} | dict.fromkeys(_FREE_CALLS, 0)
# The result of these does not depend on the order in which a set yields its items.
_ORDER_INDEPENDENT_CALLS = {
    *("len", "sorted", "set", "frozenset", "sum", "min", "max", "any", "all", "isinstance"),
    *("union", "intersection", "difference", "issubset", "issuperset", "isdisjoint", "update"),
}
_LOOPS = (ast.For, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_REPEATING_NODES = (*_LOOPS, *_COMPREHENSIONS, ast.FunctionDef, ast.Lambda)
_LEAVES = (ast.Name, ast.Constant, ast.arguments, ast.pattern)


class RunAbortedError(Exception):
    """A run has become too long, or too hard to trace mentally."""


class Location(NamedTuple):
    """The span of an expression, or the line and name of a variable that a statement changes."""

    line: int
    start: int = 0  # Offsets are in bytes of UTF-8, as in `ast`.
    end: int = 0
    variable: str = ""


class Probe(NamedTuple):
    """A point in the code at which a value is recorded."""

    location: Location
    effort: int  # For each item of the value.
    is_askable: bool = False  # A question can refer to it unambiguously, and it is not trivial.
    is_repeatable: bool = False  # It is in a loop or a helper.
    is_observed: bool = False  # Its values are kept, for questions or their explanations.


class Observation(NamedTuple):
    """The plain value at one execution of a probe."""

    probe: Probe
    occurrence: int  # Counted from 1.
    value: Any
    effort: int  # Of the run so far.


@dataclass
class Run:
    """The observations of one call, up to its end or the point at which it was aborted."""

    observations: list[Observation] = field(default_factory=list)
    effort: int = 0
    is_complete: bool = False
    result: Any = None
    has_raised: bool = False
    result_name: str = ""  # The argument that is the result, if the function returns None.


class Program:
    """The instrumented and compiled form of a listing's `text`."""

    def __init__(self, text: str, function_name: str, namespace: dict[str, Any]) -> None:
        instrumenter = _Instrumenter(text, function_name)
        self._code = compile(instrumenter.instrument_module(), "<quiz>", "exec")
        self._probes, self._function_name = instrumenter.probes, function_name
        self._namespace = namespace

    def create_function(self) -> Callable[..., Any]:
        """Return the function, limited to the work of one public case. It records nothing."""
        step_count = 0

        def check_limits(index: int, value: Any) -> Any:
            nonlocal step_count
            step_count += 1
            size = len(value) if type(value) in (list, str, tuple) else 0
            if type(value) is int:
                size = abs(value)
            if step_count > _MAX_CASE_STEP_COUNT or size > MAX_CASE_SIZE:
                raise RunAbortedError
            return value

        return self._load_function(check_limits, lambda value: value)

    def run(self, arguments: dict[str, Any]) -> Run:
        """Call the function with `arguments`, in order, while its values remain simple."""
        recorder = _Recorder(self._probes)
        run = recorder.run
        try:
            function = self._load_function(recorder.record_value, recorder.reject_set)
            originals = _convert_mutable_arguments(arguments)
            result = convert_to_plain(function(*arguments.values()))
            if result is None:
                final_values = _convert_mutable_arguments(arguments)
                names = [name for name in originals if originals[name] != final_values[name]]
                if len(names) == 1:
                    run.result_name, result = names[0], final_values[names[0]]
        except (RunAbortedError, NotPlainError):
            return run
        except (Exception, SystemExit):
            return Run(has_raised=True)  # The arguments may be invalid, so ask nothing about them.
        run.result, run.is_complete = result, not recorder.is_aborted and is_simple_value(result)
        return run

    def _load_function(self, record_value: Any, reject_set: Any) -> Callable[..., Any]:
        namespace = self._namespace | {"_gd_record": record_value, "_gd_ordered": reject_set}
        exec(self._code, namespace)
        return namespace[self._function_name]


def _convert_mutable_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: convert_to_plain(value)
        for name, value in arguments.items()
        if isinstance(value, list | dict | set | np.ndarray)
    }


class _Recorder:
    def __init__(self, probes: list[Probe]) -> None:
        self.probes, self.run = probes, Run()
        self.occurrences: Counter[int] = Counter()
        self.step_count, self.is_aborted = 0, False

    def record_value(self, index: int, value: Any) -> Any:
        self.step_count += 1
        # The student's own `except` may have caught an earlier abort.
        if self.is_aborted or self.step_count > _MAX_STEP_COUNT:
            self._abort_run()
        probe, run = self.probes[index], self.run
        self.occurrences[index] += 1
        try:
            plain_value = convert_to_plain(value)
        except NotPlainError:
            if isinstance(value, list | tuple | np.ndarray) and len(value) > 10:
                self._abort_run()
            run.effort += probe.effort
            return value
        if probe.effort:
            is_scalar = not isinstance(plain_value, list)
            run.effort += probe.effort * (1 if is_scalar else len(list(iter_scalars(plain_value))))
        if run.effort > MAX_EFFORT or not is_simple_value(plain_value):
            self._abort_run()
        if probe.is_observed:
            run.observations.append(
                Observation(probe, self.occurrences[index], plain_value, run.effort)
            )
        return value

    def reject_set(self, value: Any) -> Any:
        """Abort if `value` is a set, since a reader cannot know the order of its items."""
        if isinstance(value, (set, frozenset)) and len(value) > 1:
            self._abort_run()
        return value

    def _abort_run(self) -> None:
        self.is_aborted = True
        raise RunAbortedError


class _Instrumenter:
    """Wrap each operation in a call of `_gd_record`, and add one after each assignment."""

    def __init__(self, text: str, function_name: str) -> None:
        self.tree, self.lines = ast.parse(text), text.encode().split(b"\n")
        self.function_name = function_name
        self.probes: list[Probe] = []
        self.parameter_names: set[str] = set()
        self.enclosing_names: list[str] = []
        self.is_recursive = False

    def instrument_module(self) -> ast.Module:
        for statement in self.tree.body:
            is_main = getattr(statement, "name", None) == self.function_name
            if isinstance(statement, ast.FunctionDef):
                self.parameter_names = {argument.arg for argument in statement.args.args}
            self._visit_children(statement, is_repeatable=not is_main)
        if self.is_recursive:  # "The second time that a line runs" would be ambiguous.
            self.probes = [probe._replace(is_askable=False) for probe in self.probes]
        return self.tree

    def _visit_children(self, node: ast.AST, is_repeatable: bool) -> None:
        if isinstance(node, ast.FunctionDef):
            self.enclosing_names.append(node.name)
        for name in node._fields:
            child = getattr(node, name, None)
            if isinstance(child, list):
                visited = [
                    new_item for item in child for new_item in self._visit(item, is_repeatable)
                ]
                setattr(node, name, visited)
            elif isinstance(child, ast.AST) and name not in ("annotation", "returns"):
                setattr(node, name, self._visit(child, is_repeatable)[0])
        if isinstance(node, ast.FunctionDef):
            self.enclosing_names.pop()

    def _visit(self, node: Any, is_repeatable: bool) -> list[Any]:
        if isinstance(node, _LEAVES) or not getattr(node, "_fields", ()):
            return [node]
        is_statement = isinstance(node, ast.stmt)
        variable_probes = self._create_variable_probes(node, is_repeatable) if is_statement else []
        self._visit_children(node, is_repeatable or isinstance(node, _REPEATING_NODES))
        if isinstance(node, ast.For | ast.comprehension):
            node.iter = _make_call("_gd_ordered", node.iter, node.iter)
        if isinstance(node, _LOOPS):
            step = self._record(Probe(Location(node.lineno), 0), _locate(ast.Constant(None), node))
            node.body.insert(0, _locate(ast.Expr(step), node))
        if isinstance(node, ast.Call):
            self._guard_arguments(node)
        if isinstance(node, ast.BinOp | ast.Compare | ast.Call):
            return [self._record(self._create_expression_probe(node, is_repeatable), node)]
        if not variable_probes:
            return [node]
        records = (
            self._record(probe, _load_variable(probe.location.variable, node))
            for probe in variable_probes
        )
        return [node, *(_locate(ast.Expr(record), node) for record in records)]

    def _guard_arguments(self, call: ast.Call) -> None:
        name = get_callee_name(call)
        self.is_recursive |= isinstance(call.func, ast.Name) and name in self.enclosing_names
        if name not in _ORDER_INDEPENDENT_CALLS or any(item.arg == "key" for item in call.keywords):
            for index, argument in enumerate(call.args):
                if isinstance(argument, ast.Starred):
                    argument.value = _make_call("_gd_ordered", argument, argument.value)
                elif not isinstance(argument, ast.Constant):
                    call.args[index] = _make_call("_gd_ordered", argument, argument)
        if name == "pop" and isinstance(call.func, ast.Attribute):
            call.func.value = _make_call("_gd_ordered", call, call.func.value)

    def _create_expression_probe(self, node: Any, is_repeatable: bool) -> Probe:
        effort = 3 if isinstance(getattr(node, "op", None), ast.MatMult) else 1
        if isinstance(node, ast.Call):
            effort = _CALL_EFFORTS.get(get_callee_name(node), 1)
            if get_callee_name(node) == "norm" and len(node.args) > 1:
                effort = MAX_EFFORT + 1  # It may be a matrix's largest singular value.
        line = self.lines[node.lineno - 1]
        is_observed = effort > 0 and node.lineno == node.end_lineno
        is_askable = (
            is_observed
            and not is_repeatable
            and line.count(line[node.col_offset : node.end_col_offset]) == 1
        )
        location = Location(node.lineno, node.col_offset, node.end_col_offset)
        return Probe(location, effort, is_askable, is_repeatable, is_observed)

    def _create_variable_probes(self, node: Any, is_repeatable: bool) -> list[Probe]:
        match node:
            case ast.Assign(targets, value):
                pass
            case ast.AugAssign(target, _, value) | ast.AnnAssign(target, _, ast.expr() as value):
                targets = [target]
            case ast.Expr(
                ast.Call(
                    ast.Attribute(ast.Name() | ast.Attribute(ast.Name("self")) as target)
                ) as value
            ):
                targets = [target]
            case _:
                return []
        is_whole_line = (
            node.lineno == node.end_lineno
            and len(self.lines[node.lineno - 1].strip()) == node.end_col_offset - node.col_offset
        )
        is_given = isinstance(value, ast.Call) and get_callee_name(value) in self.parameter_names
        is_augmented = isinstance(node, ast.AugAssign)
        # This excludes a counter, whose value follows from the number of times that its line ran.
        is_computed = not isinstance(value, ast.Constant) and (
            is_augmented or is_repeatable or any(map(_is_computation, ast.walk(value)))
        )
        is_askable = is_whole_line and is_computed and (is_augmented or not is_given)
        effort = int(is_augmented and not isinstance(targets[0], ast.Subscript))
        return [
            Probe(
                Location(node.lineno, variable=name), effort, is_askable, is_repeatable, is_askable
            )
            for name in dict.fromkeys(_list_root_names(targets))
        ]

    def _record(self, probe: Probe, node: Any) -> ast.expr:
        self.probes.append(probe)
        index = _locate(ast.Constant(len(self.probes) - 1), node)
        return _make_call("_gd_record", node, index, node)


def _is_computation(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return get_callee_name(node) not in _FREE_CALLS
    return isinstance(node, (ast.BinOp, ast.Compare, ast.Slice, *_COMPREHENSIONS))


def _list_root_names(targets: list[ast.expr]) -> list[str]:
    """Return the variables that assigning to `targets` changes: `a` for `a[i].b`, or `self.a`."""
    names = []
    for target in targets:
        match target:
            case ast.Name(name) if name != "_":
                names.append(name)
            case ast.Attribute(ast.Name("self"), name):
                names.append(f"self.{name}")
            case ast.Tuple(items) | ast.List(items):
                names += _list_root_names(items)
            case ast.Subscript(value) | ast.Attribute(value) | ast.Starred(value):
                names += _list_root_names([value])
    return names


def _locate(node: Any, original: Any) -> Any:
    node.lineno, node.col_offset = original.lineno, original.col_offset
    return node


def _load_variable(variable: str, original: Any) -> ast.expr:
    name, _, attribute = variable.partition(".")
    node = _locate(ast.Name(name, ast.Load()), original)
    return _locate(ast.Attribute(node, attribute, ast.Load()), original) if attribute else node


def _make_call(name: str, original: Any, *arguments: ast.expr) -> ast.expr:
    function = _locate(ast.Name(name, ast.Load()), original)
    return _locate(ast.Call(function, list(arguments), []), original)
