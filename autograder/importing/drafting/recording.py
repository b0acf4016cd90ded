"""Run a solved notebook, and record the calls of its answers.

The recorder is a trace function, so that the tests see the answers themselves, and not wrappers.
"""

import inspect
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from autograder.authoring.timeout import limit_cpu_time
from autograder.importing.drafting.targets import Target, split_hidden_tests
from autograder.importing.drafting.values import (
    NotebookScope,
    UnsupportedValueError,
    copy_argument,
    count_items,
)
from gdutils.analysis.names import analyse_names
from gdutils.checking.randomness import seed_generators
from gdutils.notebook.cells import Cell

CELL_TIMEOUT_SECONDS = 240
MAX_DIRECT_CALLS = 200  # For each cell and target.
MAX_NESTED_CALLS = 10
MAX_STEPS = 10  # Method calls on one instance.
MAX_REPEATED_STEPS = 3  # Of one method in a row, as in a training loop.
_MAX_LINE_EVENTS = 1000  # For each call.
# nbgrader generates tests from the expressions that follow it.
_AUTOTEST_DIRECTIVE = re.compile(r"(?m)^([ \t]*)### *(?:HASHED )?AUTOTEST +")

Step = tuple[str, dict[str, Any] | None]  # A method and its arguments, or an attribute and None.


@dataclass
class RecordedCall:
    """Hold one call of a function, or the construction of an instance and the calls on it."""

    args: dict[str, Any]  # With a key for every parameter.
    default_names: frozenset[str]  # The parameters that have their default value.
    cell_indices: set[int]
    is_nested: bool  # Another answer made the call.
    # The item count of the smallest argument that is a variable which students have to compute.
    answer_size: float
    steps: list[Step] = field(default_factory=list)
    line_numbers: set[int] = field(default_factory=set)  # The lines that it executed.
    has_raised: bool = False
    is_long: bool = False  # It ran more lines than fault localization can repeat for each edit.


@dataclass
class TargetRecord:
    """Hold what one run of the notebook showed about a target."""

    calls: list[RecordedCall] = field(default_factory=list)
    direct_indices: set[int] = field(default_factory=set)  # Of the cells that call it.
    nested_indices: set[int] = field(default_factory=set)  # Those that do so via another answer.
    # By test cell index: the expression that gives the target when that cell starts.
    expressions: dict[int, str] = field(default_factory=dict)
    unsupported_reason: str = ""  # Why a call could not be recorded.


@dataclass(frozen=True)
class Recording:
    """Hold each target's record, and the notebook's variables at the start of each test cell."""

    records: dict[Target, TargetRecord]
    namespace: dict[str, Any]
    variables_by_index: dict[int, dict[str, Any]]


def record_notebook(
    cells: Sequence[Cell], targets: Sequence[Target], include_hidden: bool
) -> Recording:
    """Run `cells`, and return the calls of `targets`. Call via `run_in_subprocess`."""
    from gdutils.execution.shell import start_shell  # IPython is slow to import.

    shell, variables_by_index = start_shell(), {}
    recorder = _Recorder(cells, targets, shell.user_ns)
    with seed_generators() as reseed:
        reseed()
        for index, cell in enumerate(cells):
            if cell.cell_type != "code":
                continue
            source = cell.full_source
            if cell.is_test:
                variables_by_index[index] = dict(shell.user_ns)
                source = source if include_hidden else split_hidden_tests(source)[0]
                source = _AUTOTEST_DIRECTIVE.sub(r"\1", source)
            recorder.start_cell(index)
            sys.settrace(recorder.trace_call)
            try:
                with limit_cpu_time(CELL_TIMEOUT_SECONDS):
                    shell.run_cell(source, store_history=True)
            finally:
                sys.settrace(None)
            recorder.end_cell()
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
    recorder.finish_steps()
    return Recording(recorder.records, shell.user_ns, variables_by_index)


def _iter_functions(answer: Any) -> Iterator[tuple[str, Any]]:
    """Yield the name and function of each method of a class, or "" and a function itself."""
    if not inspect.isclass(answer):
        members = {"": answer}
    else:
        members = {name: item for cls in answer.__mro__[::-1] for name, item in vars(cls).items()}
    for name, member in members.items():
        function = inspect.unwrap(member) if callable(member) else getattr(member, "fget", None)
        if inspect.isfunction(function) and not isinstance(member, staticmethod):
            yield name, function


class _Recorder:
    """Fill a TargetRecord for each target from the `call` events of `sys.settrace`."""

    def __init__(
        self, cells: Sequence[Cell], targets: Sequence[Target], namespace: dict[str, Any]
    ) -> None:
        self.cells, self.namespace, self.cell_index = cells, namespace, 0
        self.records = {target: TargetRecord() for target in targets}
        self.module_paths = {
            target: Path(target.module_path).resolve() for target in targets if target.module_path
        }
        self.solution_filenames = set(map(str, self.module_paths.values()))
        self.owners: dict[tuple[CodeType, str], list[tuple[Target, str, Any]]] = {}
        self.call_counts: Counter[tuple[Target, int, bool]] = Counter()
        self.instances: dict[int, tuple[Any, RecordedCall]] = {}  # By `id` of the instance.
        self.answer_values: list[Any] = []  # Of the variables that answer cells assign.
        self.lab_names = _list_bound_names([cell for cell in cells if not cell.is_test])

    def start_cell(self, index: int) -> None:
        """Attribute the following calls to the cell at `index`."""
        self.cell_index = index
        for target, record in self.records.items() if self.cells[index].is_test else ():
            if expression := self._find_expression(target):
                record.expressions[index] = expression

    def end_cell(self) -> None:
        """Note the values that the current cell has assigned, if it is an answer."""
        cell = self.cells[self.cell_index]
        for name in analyse_names(cell.source).binds if cell.is_answer else ():
            value = self.namespace.get(name)
            if not (value is None or callable(value)):
                self.answer_values.append(value)

    def trace_call(self, frame: FrameType, event: str, _: Any) -> Callable[..., Any] | None:
        """Record the call that `frame` starts, if it is one of a target."""
        if (owners := self.owners.get(_identify_code(frame))) is None:
            owners = self.owners[_identify_code(frame)] = self._find_owners(frame)
            is_cell_code = frame.f_globals is self.namespace and frame.f_code.co_name == "<module>"
            if is_cell_code and self.cells[self.cell_index].is_answer:
                self.solution_filenames.add(frame.f_code.co_filename)
        if not owners or not frame.f_trace_lines:
            return None
        frame.f_trace_lines = False  # Also marks a generator's frame, which is entered repeatedly.
        for target, method_name, function in owners:
            try:
                if call := self._record_call(frame, target, method_name, function):
                    return _trace_lines(frame, call)
            except UnsupportedValueError as error:
                self.records[target].unsupported_reason = f"it takes {error}"
        return None

    def finish_steps(self) -> None:
        """Drop each instance's last step if it raised, or else add the attributes read."""
        for instance, call in self.instances.values():
            if call.has_raised and call.steps:
                call.steps, call.has_raised = call.steps[:-1], False
                continue
            sources = [
                split_hidden_tests(self.cells[i].source)[0] for i in sorted(call.cell_indices)
            ]
            read_names = re.findall(r"\.([a-zA-Z]\w*)\b(?!\()", "\n".join(sources))
            call.steps += [
                (name, None)
                for name in dict.fromkeys(read_names)
                if name in getattr(instance, "__dict__", ())
            ]

    def _get_answer(self, target: Target, frame: FrameType | None = None) -> Any:
        if not target.module_path:
            return self.namespace.get(target.name)
        # A test runner may import the module again, so that a frame has its own copy.
        namespaces = (
            [frame.f_globals]
            if frame
            else [vars(module) for module in list(sys.modules.values()) if inspect.ismodule(module)]
        )
        path = self.module_paths[target]
        for namespace in namespaces:
            filename = str(namespace.get("__file__"))
            if filename.endswith(path.name) and Path(filename).resolve() == path:
                return namespace.get(target.name)
        return None

    def _find_expression(self, target: Target) -> str:
        answer = self._get_answer(target)
        if not callable(answer):
            return ""
        if self.namespace.get(target.name) is answer:
            return target.name
        for name in sorted(self.lab_names & self.namespace.keys()):
            value = self.namespace[name]
            if value is answer:
                return name
            if inspect.ismodule(value) and vars(value).get(target.name) is answer:
                return f"{name}.{target.name}"
        is_imported = str(answer.__module__).partition(".")[0] in self.lab_names
        return f"{answer.__module__}.{target.name}" if is_imported else ""

    def _find_owners(self, frame: FrameType) -> list[tuple[Target, str, Any]]:
        """Return each target that has the code of `frame`, with its method name and function."""
        if "site-packages" in frame.f_code.co_filename:
            return []
        return [
            (target, name, function)
            for target in self.records
            for name, function in _iter_functions(self._get_answer(target, frame))
            if function.__code__ is frame.f_code
        ]

    def _is_nested(self, frame: FrameType) -> bool:
        caller = frame.f_back
        while caller and not self.owners.get(_identify_code(caller)):
            caller = caller.f_back
        return caller is not None

    def _record_call(
        self, frame: FrameType, target: Target, method_name: str, function: Any
    ) -> RecordedCall | None:
        record, is_nested = self.records[target], self._is_nested(frame)
        signature = inspect.signature(function)
        values = {name: frame.f_locals[name] for name in signature.parameters}
        instance = values.pop(next(iter(values), ""), None) if target.is_class else None
        if target.is_class and type(instance).__name__ != target.name:
            return None
        (record.nested_indices if is_nested else record.direct_indices).add(self.cell_index)
        if target.is_class and is_nested:
            return None
        if id(instance) in self.instances:
            call = self.instances[id(instance)][1]
            recent_names = [name for name, _ in call.steps[-MAX_REPEATED_STEPS:]]
            is_repeated = recent_names == [method_name] * MAX_REPEATED_STEPS
            if call.has_raised or is_repeated or len(call.steps) >= MAX_STEPS:
                return None
            self._add_step(call, method_name, values, signature, instance)
            return call
        if target.is_class and method_name != "__init__" and _has_constructor(instance):
            return None
        key = (target, self.cell_index, is_nested)
        self.call_counts[key] += 1
        if self.call_counts[key] > (MAX_NESTED_CALLS if is_nested else MAX_DIRECT_CALLS):
            return None
        is_step = target.is_class and method_name != "__init__"
        args = {} if is_step else self._copy_arguments(values, signature)
        default_names = frozenset(
            name for name in args if values[name] is signature.parameters[name].default
        )
        call = RecordedCall(
            args, default_names, {self.cell_index}, is_nested, self._measure_answers(values)
        )
        record.calls.append(call)
        if target.is_class:
            self.instances[id(instance)] = instance, call
        if is_step:
            self._add_step(call, method_name, values, signature, instance)
        return call

    def _add_step(
        self,
        call: RecordedCall,
        name: str,
        values: dict[str, Any],
        signature: inspect.Signature,
        instance: Any,
    ) -> None:
        is_property = isinstance(getattr(type(instance), name, None), property)
        args = self._copy_arguments(values, signature)
        while args and values[key := list(args)[-1]] is signature.parameters[key].default:
            del args[key]
        call.steps.append((name, None if is_property else args))
        call.cell_indices.add(self.cell_index)
        call.answer_size = min(call.answer_size, self._measure_answers(values))

    def _measure_answers(self, values: Mapping[str, Any]) -> float:
        answer_ids = set(map(id, self.answer_values))
        sizes = (count_items(value) for value in values.values() if id(value) in answer_ids)
        return min(sizes, default=math.inf)

    def _copy_arguments(
        self, values: Mapping[str, Any], signature: inspect.Signature
    ) -> dict[str, Any]:
        """Return copies of the positional `values`, since a Call passes arguments by position."""
        variables = {
            name: self.namespace[name] for name in sorted(self.lab_names & self.namespace.keys())
        }
        args, scope = {}, NotebookScope(variables, self.solution_filenames)
        for name, value in values.items():
            parameter = signature.parameters[name]
            if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
                args[name] = copy_argument(value, scope)
            elif parameter.kind is parameter.VAR_POSITIONAL and value:
                raise UnsupportedValueError(f"a variable number of arguments, *{name}")
            elif value if parameter.kind > parameter.KEYWORD_ONLY else _is_set(parameter, value):
                raise UnsupportedValueError(f"keyword-only arguments, in {name}")
        return args


def _identify_code(frame: FrameType) -> tuple[CodeType, str]:
    """Return a key for the code of `frame`. Identical code objects of two cells compare equal."""
    return frame.f_code, frame.f_code.co_filename


def _is_set(parameter: inspect.Parameter, value: Any) -> bool:
    return parameter.kind is parameter.KEYWORD_ONLY and value is not parameter.default


def _has_constructor(instance: Any) -> bool:
    return type(instance).__init__ is not object.__init__


def _list_bound_names(cells: Sequence[Cell]) -> set[str]:
    return {
        name
        for cell in cells
        if cell.cell_type == "code"
        for name in analyse_names(cell.source).binds
    }


def _trace_lines(frame: FrameType, call: RecordedCall) -> Callable[..., Any]:
    """Return a local trace function that notes the lines of `call`, and whether it raises."""
    event_count = 0

    def trace_event(frame: FrameType, event: str, argument: Any) -> Callable[..., Any]:
        nonlocal event_count
        if event == "line":
            event_count += 1
            call.line_numbers.add(frame.f_lineno)
            frame.f_trace_lines = event_count < _MAX_LINE_EVENTS
            call.is_long |= not frame.f_trace_lines
        if event != "return" or argument is not None:
            call.has_raised = event == "exception" and argument[0] is not GeneratorExit
        return trace_event

    frame.f_trace_lines = not inspect.CO_GENERATOR & frame.f_code.co_flags
    return trace_event
