"""The exercise type of a class, which is judged by the results of a sequence of method calls."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any, ClassVar

from gdutils.analysis.source import (
    find_definition,
    is_library_file,
    iter_statements,
    unwrap_student_function,
)
from gdutils.checking.comparison import describe_type, unwrap_result
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.exercise_types.function import (
    Detector,
    ExerciseType,
    diagnose_missing_update,
    reword_cause,
    select_values,
    with_call_text,
)
from gdutils.checking.formatting import format_call, format_example, format_value
from gdutils.checking.labels import Label, align_labels
from gdutils.checking.models import CallResult, Case, Cause, Invocation, TestSuite
from gdutils.checking.serialization import SerializedTuple, serialize_value
from gdutils.checking.values.model import ERROR, TOO_LARGE, tag_literal

# The key in a case's arguments of its steps. A step is the name of a method and its arguments, or
# the name of an attribute and None. The other keys are the constructor's arguments.
STEPS = "$steps"
# The only key of an argument that is another instance. Its value has the constructor's arguments.
INSTANCE = "$instance"
SELF = tag_literal("the object itself", "self")
WRONG_STATE = "wrong state between calls"
MISSING_MEMBER = "missing method or attribute"
_INSTANCE_NAME = "obj"
_MAX_SHOWN_STEPS = 8


def call_with_arguments(function: Callable[..., Any], args: dict[str, Any]) -> Any:
    """Pass `args` by name if `function` has those parameters, and otherwise by position."""
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return function(*args.values())
    kinds = {name: parameter.kind for name, parameter in parameters.items()}
    named_kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    takes_only_keywords = inspect.Parameter.VAR_POSITIONAL not in kinds.values() and (
        inspect.Parameter.VAR_KEYWORD in kinds.values()
    )
    if takes_only_keywords or all(kinds.get(name) in named_kinds for name in args):
        return function(**args)
    return function(*args.values())


def get_constructor_arguments(args: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of a case without its steps."""
    return {name: value for name, value in args.items() if name != STEPS}


def _is_instance_argument(value: Any) -> bool:
    return isinstance(value, dict) and INSTANCE in value


def _serialize_result(result: Any, instance: Any) -> Any:
    """Serialize `result`. Another instance of the same class is compared by its attributes."""
    if result is instance:
        return SELF
    if type(result) is type(instance) and hasattr(result, "__dict__"):
        result = {name: value for name, value in vars(result).items() if name[0] != "_"}
    return serialize_value(result)


@dataclass(frozen=True)
class ClassType(ExerciseType):
    """A class. The result of a case is a list with the result of each of its steps.

    The answer may also be a function that returns an object, or the object itself.
    """

    name: ClassVar[str] = "class"
    # For each method that always returns None in the reference: the arguments that it updates.
    # They replace its return value, which is not compared.
    procedures: Mapping[str, Sequence[str]] = field(default_factory=dict)
    expression: str = ""  # The answer's name, for messages.
    is_instance: bool = False  # The answer is an object, of which each case gets a copy.

    def invoke(self, answer: Any, args: dict[str, Any], completed: list[Any]) -> Any:
        """Create an instance, and return the result of each step as it was at that time."""
        if self.is_instance:
            instance = deepcopy(answer)
        else:
            instance = call_with_arguments(answer, get_constructor_arguments(args))
        return self.run_steps(instance, args, completed)

    def run_steps(self, instance: Any, args: dict[str, Any], completed: list[Any]) -> Any:
        """Return the serialized result of each step in `args` on `instance`."""
        completed.append(SELF)  # Marks that the constructor has returned.
        for name, step_args in args.get(STEPS, ()):
            result = getattr(instance, name)
            if step_args is not None:
                step_args = {
                    key: call_with_arguments(type(instance), value[INSTANCE])
                    if _is_instance_argument(value)
                    else value
                    for key, value in step_args.items()
                }
                result = call_with_arguments(result, step_args)
            if step_args is not None and name in self.procedures:
                updated_names = [key for key in self.procedures[name] if key in step_args]
                result = select_values(step_args, updated_names) if updated_names else None
            completed.append(_serialize_result(result, instance))
            if isinstance(completed[-1], dict) and ERROR in completed[-1]:
                return completed[-1]
        results = SerializedTuple(completed[1:])
        return TOO_LARGE if serialize_value(results) == TOO_LARGE else results

    def list_arguments(self, args: dict[str, Any]) -> list[tuple[str, Any]]:
        """Return the arguments of the constructor and the methods, except the updated ones."""
        return [
            *get_constructor_arguments(args).items(),
            *(
                (key, value)
                for name, step_args in args.get(STEPS, ())
                for key, value in (step_args or {}).items()
                if key not in self.procedures.get(name, ())
            ),
        ]

    def list_functions(self, answer: Any) -> list[FunctionType]:
        """Return the methods and property getters that the student's code defines."""
        if inspect.isroutine(answer):
            return super().list_functions(answer)
        classes = (answer if inspect.isclass(answer) else type(answer)).__mro__
        members = (member for cls in classes for member in vars(cls).values())
        functions = (
            unwrap_student_function(member.fget if isinstance(member, property) else member)
            for member in members
            if isinstance(member, FunctionType | property | staticmethod | classmethod)
        )
        return [
            function
            for function in functions
            # The methods that `dataclass` generates have no file.
            if function
            and function.__code__.co_filename != "<string>"
            and not is_library_file(function.__code__.co_filename)
        ]

    def inspect_answer(self, answer: Any, invocation: Invocation) -> Invocation:
        """Count statements only in the stub that was reached, since other methods are separate."""
        stub_names = {
            result.traceback[-1].function_name
            for result in invocation.call_results
            if result.is_not_implemented and result.traceback
        }
        definitions = [
            find_definition(function.__code__)
            for function in (self.list_functions(answer) if stub_names else ())
            if function.__code__.co_qualname in stub_names
        ]
        counts = [len(list(iter_statements(node))) for node in definitions if node]
        statement_count = min(invocation.statement_count, max(counts, default=0))
        return replace(invocation, unused_arguments=[], statement_count=statement_count)

    def describe_stub(self, suite: TestSuite, call_results: Sequence[CallResult]) -> str | None:
        """Name the first method that still raises NotImplementedError, if no other one fails."""
        names = []
        for case, result in zip(suite.cases, call_results, strict=True):
            step_index = _find_failing_step(suite, case, result)
            if result.is_not_implemented and step_index == _count_completed(result):
                names.append(_get_step_name(case, step_index))
            elif step_index is not None:
                return None
        if not names:
            return None
        return f"Put your code in place of `raise NotImplementedError()` in `{names[0]}`."

    def format_call(self, suite: TestSuite, case: Case) -> str:
        """Return the constructor call and all the steps."""
        return "; ".join(self._format_steps(suite, case))

    def format_example(
        self, suite: TestSuite, case: Case, call_result: CallResult, show_expected: bool
    ) -> str:
        """Return the calls up to the first that fails, with the result of each."""
        lines, values = self._format_steps(suite, case), _list_step_values(call_result)
        step_index = _find_failing_step(suite, case, call_result)
        if step_index is None or (not show_expected and not call_result.error):
            text = "\n  ".join(lines)
            return format_example(with_call_text(suite, text), case, call_result, show_expected)
        lines = lines[: step_index + 2]
        for i, value in enumerate(values[: max(step_index, 0)]):
            if value is not None and value != SELF:
                lines[i + 1] += f"  # {format_value(value, 4)[:60]}"
        if len(lines) > _MAX_SHOWN_STEPS + 1:
            omitted_count = len(lines) - _MAX_SHOWN_STEPS
            lines[1 : omitted_count + 1] = [f"... {omitted_count} more calls"]
        step_case, step_result = _select_step(case, call_result, step_index)
        updated_names = self.procedures.get(_get_step_name(case, step_index))
        if updated_names and not step_result.error:
            lines.append(f"{', '.join(updated_names)} after the call:")
        step_suite = replace(with_call_text(suite, "\n  ".join(lines)), parts=(), tuple_depths=())
        return format_example(step_suite, step_case, step_result, show_expected)

    def diagnose(
        self, suite: TestSuite, invocation: Invocation, case_index: int, detect: Detector
    ) -> Cause | None:
        """Apply the general detectors to the calls of the first method that fails."""
        case, call_result = suite.cases[case_index], invocation.call_results[case_index]
        step_index = _find_failing_step(suite, case, call_result)
        if step_index is None or suite.rule:
            cause = detect(suite, invocation, case_index)
            return reword_cause(cause, {"your function": "your class"})
        name = _get_step_name(case, step_index)
        shown_step = _select_step(case, call_result, step_index)
        if cause := self._diagnose_step(suite, name, *shown_step):
            return cause
        # Later calls may be wrong only because they follow a wrong one, so they are left out.
        steps, repeat_counts = [shown_step], set()
        for other_case, other_result in zip(suite.cases, invocation.call_results, strict=True):
            failing_index = _find_failing_step(suite, other_case, other_result)
            indices = list(_iter_step_indices(other_case, name, failing_index))
            if failing_index in indices:
                repeat_counts.add(len(indices))
            steps += [
                _select_step(other_case, other_result, index)
                for index in indices
                if (other_case, index) != (case, step_index)
            ]
        step_suite = TestSuite(
            name, suite.lab, (), tuple(step[0] for step in steps), (), (), (), "", "", "",
            suite.rtol, suite.atol, forbid_mutation=suite.forbid_mutation,
        )  # fmt: skip
        cause = detect(step_suite, Invocation([step[1] for step in steps]), 0)
        is_attribute = step_index >= 0 and case.args[STEPS][step_index][1] is None
        subject = f"`{name}`" if is_attribute else f"the result of `{name}`"
        verb = "is" if is_attribute else "returns"
        cause = reword_cause(
            cause,
            {
                "your function returns None": f"`{name}` {verb} None",
                "your function": f"`{name}`",
                "your result": subject,
                "its result;": "`self`;" if shown_step[0].expected == SELF else "its result;",
            },
        )
        is_comparable = describe_type(shown_step[1].value) == describe_type(shown_step[0].expected)
        if min(repeat_counts, default=1) > 1 and is_comparable and not shown_step[1].error:
            return Cause(
                WRONG_STATE,
                f"`{name}` is right the first time, and goes wrong later. Look at how you update "
                "and use what the object keeps in `self` between calls.",
            )
        return cause or Cause("wrong method result", f"The first wrong result is that of `{name}`.")

    def format_constructor(self, suite: TestSuite, args: dict[str, Any]) -> str:
        """Return the expression that creates the object from the encoded `args`."""
        return self._format_step(suite, self.expression, None if self.is_instance else args)

    def _format_steps(self, suite: TestSuite, case: Case) -> list[str]:
        constructor = self.format_constructor(suite, get_constructor_arguments(case.args))
        steps = (
            self._format_step(suite, f"{_INSTANCE_NAME}.{name}".removesuffix(".__call__"), args)
            for name, args in case.args.get(STEPS, ())
        )
        return [f"{_INSTANCE_NAME} = {constructor}", *steps]

    def _format_step(self, suite: TestSuite, name: str, args: dict[str, Any] | None) -> str:
        if args is None:
            return name
        args = {
            key: Label(self._format_step(suite, self.expression, value[INSTANCE]))
            if _is_instance_argument(value)
            else value
            for key, value in args.items()
        }
        return format_call(replace(suite, name=name, call_template=""), Case(args, None))

    def _diagnose_step(
        self, suite: TestSuite, name: str, case: Case, result: CallResult
    ) -> Cause | None:
        if result.error == "AttributeError" and not result.line and repr(name) in result.message:
            return Cause(
                MISSING_MEMBER,
                f"Your object has no `{name}`. Check its spelling, that a method is indented "
                "inside the class, and that an attribute is assigned through `self`.",
            )
        if result.error == "NameError" and result.missing_name in case.args and name != "__init__":
            return Cause(
                DiagnosisCode.UNDEFINED_NAME,
                f"The name `{result.missing_name}` is not defined in `{name}`. An argument of "
                "another method is gone once that returns, unless it is stored in `self`.",
            )
        if result.error == "TypeError" and not result.line and "argument" in result.message:
            return Cause(
                DiagnosisCode.SIGNATURE_CHANGED,
                f"Keep the arguments of `{name}` as they were given, with `self` as the first.",
            )
        updated_names = [key for key in self.procedures.get(name, ()) if key in case.args]
        if updated_names:
            cause = diagnose_missing_update(suite, case, result, updated_names)
            return reword_cause(cause, {"your function": f"`{name}`"})
        return None


def _get_step_name(case: Case, step_index: int) -> str:
    return case.args[STEPS][step_index][0] if step_index >= 0 else "__init__"


def _iter_step_indices(case: Case, name: str, last_index: int | None) -> Iterator[int]:
    step_count = len(case.args.get(STEPS, ())) if last_index is None else last_index + 1
    return (i for i in range(-1, step_count) if _get_step_name(case, i) == name)


def _list_step_values(result: CallResult) -> list[Any]:
    """Return the results of the completed steps. Those before an error include the instance."""
    values = result.value if isinstance(result.value, list) else []
    return values[1:] if result.error else values


def _count_completed(result: CallResult) -> int:
    """Return the index of the step that raised, which is -1 for the constructor."""
    return len(result.value) - 1 if isinstance(result.value, list) else -1


def _find_failing_step(suite: TestSuite, case: Case, result: CallResult) -> int | None:
    """Return the index of the first step that raises or differs. The constructor's is -1."""
    pairs = zip(_list_step_values(result), case.expected, strict=False)
    for i, (actual, expected) in enumerate(() if suite.rule else pairs):
        if not suite.matches(unwrap_result(align_labels(actual, expected), expected), expected):
            return i
    return (
        min(_count_completed(result), len(case.args.get(STEPS, ())) - 1) if result.error else None
    )


def _select_step(case: Case, result: CallResult, step_index: int) -> tuple[Case, CallResult]:
    """Return one step as the case and the result of a function of all the arguments so far."""
    args = get_constructor_arguments(case.args)
    expected, values = None, _list_step_values(result)
    if step_index >= 0:
        for _, step_args in case.args[STEPS][: step_index + 1]:
            args |= step_args or {}
        expected = case.expected[step_index]
    step_case = Case(args, expected, case.description)
    if 0 <= step_index < len(values):
        value = unwrap_result(align_labels(values[step_index], expected), expected)
        return step_case, CallResult(value, output=result.output)
    return step_case, replace(result, value=None) if result.error else CallResult()
