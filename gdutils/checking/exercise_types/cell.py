"""The exercise type of a cell that assigns variables, and is run again on each case."""

import ast
import linecache
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from types import CodeType, FunctionType, ModuleType
from typing import Any, ClassVar

from gdutils.analysis.names import analyse_names, hash_source, parse_cell
from gdutils.analysis.slicing import ProgramSlice, slice_cells, split_cell
from gdutils.analysis.source import is_placeholder
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.exercise_types.function import (
    Detector,
    ExerciseType,
    reword_cause,
    with_call_text,
)
from gdutils.checking.formatting import format_call, format_example
from gdutils.checking.models import CallResult, Case, Cause, Invocation, TestSuite
from gdutils.checking.serialization import serialize_value

INPUT_OVERWRITTEN = "input overwritten"
# The values of `Invocation.global_types`.
_OVERWRITTEN_INPUT, _UNRELATED_DATA, DEPENDENCY = "overwritten input", "unrelated data", "other"


@dataclass(frozen=True)
class CellAnswer:
    """The statements that compute `expression` in a notebook's `namespace`.

    To run edited code, replace `code_objects`, which has an item for each statement of `program`.
    """

    program: ProgramSlice
    code_objects: tuple[CodeType, ...]
    namespace: dict[str, Any]
    expression: str

    def run(self, inputs: dict[str, Any], serialize: Callable[[Any], Any] | None = None) -> Any:
        """Return the serialized value of the expression for `inputs`. The notebook is unchanged."""
        namespace, statements = self.namespace, self.program.statements
        if self.program.is_blank:
            raise NotImplementedError
        if self.program.answer_source and not parse_cell(self.program.answer_source):
            compile(self.program.answer_source, "<cell>", "exec")  # Raises its SyntaxError.
        with _restore_variables(namespace), _close_new_figures():
            _copy_variables(namespace, self.program.free_names - inputs.keys())
            written_names = {name for statement in statements for name in statement.writes}
            for name in analyse_names(self.expression).reads & written_names:
                if name not in self.program.free_names:
                    namespace.pop(name, None)
            namespace.update(inputs)
            for code in self.code_objects:
                exec(code, namespace)
            return (serialize or serialize_variable)(eval(self.expression, namespace))


def serialize_variable(value: Any) -> Any:
    """Serialize `value`. Raise NotImplementedError for the placeholder `...`, or for several."""
    items = value if type(value) is tuple else (value,)
    if any(item is ... for item in items):
        raise NotImplementedError
    return serialize_value(value)


def compile_slice(
    program: ProgramSlice, namespace: dict[str, Any], expression: str, stub_size: int = 0
) -> CellAnswer:
    """Return the answer that runs `program`.

    If its answer cell has more than `stub_size` statements, a `raise NotImplementedError()` at the
    end is omitted, since the variables have been assigned by then.
    """
    statements = program.statements
    is_attempted = len(split_cell(program.answer_source)) > max(stub_size, 1)
    if is_attempted and statements and is_placeholder(statements[-1].tree):
        statements = statements[:-1]
    code_objects = []
    for statement in statements:
        source = statement.cell_source
        filename = f"<cell {hash_source(source)} {len(source)}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        with suppress(SyntaxError):  # Such as a top-level `await`, which only IPython can run.
            code_objects.append(compile(ast.Module([statement.tree], []), filename, "exec"))
    if len(code_objects) < len(statements):
        return CellAnswer(replace(program, statements=()), (), namespace, expression)
    program = replace(program, statements=statements)
    return CellAnswer(program, tuple(code_objects), namespace, expression)


@contextmanager
def _restore_variables(namespace: dict[str, Any]) -> Iterator[None]:
    """Undo every binding on exit. A copy would not do: helpers read their own `__globals__`."""
    variables = dict(namespace)
    try:
        yield
    finally:
        for name in namespace.keys() - variables.keys():
            del namespace[name]
        namespace.update(variables)


def _copy_variables(namespace: dict[str, Any], names: Collection[str]) -> None:
    copies_by_id: dict[int, Any] = {}
    for name in names:
        value = namespace.get(name)
        if value is not None and not isinstance(value, ModuleType | FunctionType | type):
            with suppress(Exception):  # An open file, for example, has to be shared.
                namespace[name] = deepcopy(value, copies_by_id)


@contextmanager
def _close_new_figures() -> Iterator[None]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    initial_numbers = set(pyplot.get_fignums()) if pyplot else set()
    try:
        yield
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for number in set(pyplot.get_fignums()) - initial_numbers:
                pyplot.close(number)


def list_data_names(answer: CellAnswer) -> list[str]:
    """Return the notebook's variables that `answer` reads, without modules and functions."""
    values = {name: answer.namespace.get(name) for name in sorted(answer.program.free_names)}
    return [
        name
        for name, value in values.items()
        if not (value is None or callable(value) or isinstance(value, ModuleType))
    ]


def is_none(value: Any) -> bool:
    """Return whether `value` is None, or a tuple or list of nothing else."""
    items = value if isinstance(value, list | tuple) and value else [value]
    return all(item is None for item in items)


def is_left_as_none(program: ProgramSlice, expression: str) -> bool:
    """Return whether the last statement to write each variable of `expression` assigns None."""
    names = analyse_names(expression).reads
    last_writers = {name: item.tree for item in program.statements for name in item.writes & names}
    return bool(last_writers) and all(
        isinstance(node, ast.Assign) and ast.unparse(node.value) == "None"
        for node in last_writers.values()
    )


def describe_blank_variable(expression: str, call_results: Sequence[CallResult]) -> str | None:
    """Return the advice for a variable that still has a placeholder, or else None."""
    if not all(result.is_not_implemented for result in call_results):
        return None
    return "" if call_results[0].line else f"Write and run the cell that sets `{expression}`."


def report_none(expression: str) -> Cause:
    """Return the cause for a variable whose computed value is None."""
    return Cause(
        DiagnosisCode.NOTHING_RETURNED,
        f"`{expression}` is None here. Look for a branch that does not assign it, or for a call "
        "that returns nothing, such as `sort` or `print`.",
    )


@dataclass(frozen=True)
class CellType(ExerciseType):
    """A cell that computes `expression` from the variables `inputs`."""

    name: ClassVar[str] = "cell"
    reads_cells: ClassVar[bool] = True
    expression: str = ""
    exercise_name: str = ""  # This and the next three fields are explained in `slice_cells`.
    given_cell_keys: Sequence[str] = ()
    inputs: Sequence[str] = ()
    initialised_inputs: Sequence[str] = ()
    constants: Sequence[str] = ()  # The notebook's other data that the reference reads too.
    stub_size: int = 0  # The number of statements in the released answer cell.

    def load_answer(self, value: Any, namespace: dict[str, Any], cells: Sequence[str]) -> Any:
        """Return the CellAnswer for the latest of `cells` that writes the checked variables."""
        program = slice_cells(
            cells,
            self.expression,
            self.exercise_name,
            self.given_cell_keys,
            self.inputs,
            self.initialised_inputs,
        )
        return compile_slice(program, namespace, self.expression, self.stub_size)

    def invoke(self, answer: Any, args: dict[str, Any], completed: list[Any]) -> Any:
        """Run the cell with its input variables set to `args`."""
        value = answer.run(args)
        if is_none(value) and is_left_as_none(answer.program, self.expression):
            raise NotImplementedError
        return value

    def list_arguments(self, args: dict[str, Any]) -> list[tuple[str, Any]]:
        """Return the inputs that are not also part of the result."""
        outputs = analyse_names(self.expression).reads
        return [item for item in args.items() if item[0] not in outputs]

    def list_functions(self, answer: Any) -> list[FunctionType]:
        """Return no function, since the answer consists of statements."""
        return []

    def get_namespace(self, answer: Any) -> dict[str, Any]:
        """Return the notebook's variables."""
        return answer.namespace

    def inspect_answer(self, answer: Any, invocation: Invocation) -> Invocation:
        """Add the inputs that the cell never reads, and the other variables that it does."""
        program = answer.program
        unused_inputs = [name for name in self.inputs if name not in program.free_names]
        assigned_names = {name for statement in program.statements for name in statement.assigns}
        names = program.free_names.union(
            *(
                statement.writes
                for statement in program.statements
                if not statement.is_in_answer_cell
            )
        )
        global_types = dict.fromkeys(sorted(names - {*self.inputs}), DEPENDENCY)
        for name in list_data_names(answer):
            if name not in (*self.inputs, *self.constants):
                global_types[name] = _UNRELATED_DATA
        global_types |= {
            name: _OVERWRITTEN_INPUT for name in unused_inputs if name in assigned_names
        }
        return replace(invocation, unused_arguments=unused_inputs, global_types=global_types)

    def describe_stub(self, suite: TestSuite, call_results: Sequence[CallResult]) -> str | None:
        """Also count a variable that is left as None or `...` as unattempted."""
        return describe_blank_variable(self.expression, call_results)

    def format_call(self, suite: TestSuite, case: Case) -> str:
        """Return the input variables of `case`."""
        if suite.call_template:
            return format_call(suite, case)
        return "with " + format_call(replace(suite, name=""), case)[1:-1]

    def format_example(
        self, suite: TestSuite, case: Case, call_result: CallResult, show_expected: bool
    ) -> str:
        """Return the input variables, and the value that the cell computes from them."""
        text = self.format_call(suite, case)
        if not call_result.error:
            text += f"\n  {', '.join(suite.parts) or self.expression} after the cell:"
        return format_example(with_call_text(suite, text), case, call_result, show_expected)

    def diagnose(
        self, suite: TestSuite, invocation: Invocation, case_index: int, detect: Detector
    ) -> Cause | None:
        """Detect a cell that ignores an input, or else apply the general detectors."""
        cause = self._diagnose_result(suite, invocation, case_index, detect)
        names = [key for key, value in invocation.global_types.items() if value == _UNRELATED_DATA]
        if not names:
            return cause
        advice = (
            f"Your cell reads `{names[0]}`, which keeps the notebook's value while the check "
            f"changes {', '.join(f'`{name}`' for name in self.inputs)}."
        )
        if cause is None:
            return Cause(DiagnosisCode.NOTEBOOK_VARIABLE_USED, advice)
        return Cause(cause.name, f"{cause.advice} {advice}")

    def _diagnose_result(
        self, suite: TestSuite, invocation: Invocation, case_index: int, detect: Detector
    ) -> Cause | None:
        call_result = invocation.call_results[case_index]
        if invocation.unused_arguments and not call_result.error:
            return _diagnose_unused_input(invocation)
        if call_result.value is None and not call_result.error:
            return report_none(self.expression)
        cause = detect(suite, replace(invocation, unused_arguments=[], global_types={}), case_index)
        phrases = {"your function": "your cell", "your result": f"`{self.expression}`"}
        phrases |= {"the caller's ": "", "You return": "You assign", " its argument ": " "}
        return reword_cause(cause, phrases)


def _diagnose_unused_input(invocation: Invocation) -> Cause:
    name = invocation.unused_arguments[0]
    reason = "The check runs your cell again with other values"
    if invocation.global_types.get(name) == _OVERWRITTEN_INPUT:
        return Cause(
            INPUT_OVERWRITTEN,
            f"Your cell assigns to `{name}` before it reads it. {reason} of `{name}`, so use the "
            "value that it already has.",
        )
    return Cause(
        DiagnosisCode.ARGUMENT_IGNORED,
        f"Your cell never reads `{name}`. {reason} of `{name}`, so it must compute "
        "the result from that variable.",
    )
