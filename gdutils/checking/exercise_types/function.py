"""The exercise types of functions. The plain function is also the base of every other type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any, ClassVar

from gdutils.analysis.source import unwrap_student_function
from gdutils.checking.arguments import decode_argument
from gdutils.checking.formatting import format_call, format_example
from gdutils.checking.labels import restore_labels
from gdutils.checking.models import CallResult, Case, Cause, Invocation, TestSuite
from gdutils.checking.serialization import serialize_value
from gdutils.checking.values.tensors import expose_tensor_state

# The general detectors, for a function's suite, its results and the index of the displayed case.
Detector = Callable[[TestSuite, Invocation, int], Cause | None]
ARGUMENT_NOT_UPDATED = "argument not updated"
_OTHER_DRAWS = Cause(
    "random result differs",
    "The result differs. The check seeds the random generators, so also make sure that you draw "
    "with the calls that the task names, in its order, and set no seed of your own.",
)


@dataclass(frozen=True)
class ExerciseType:
    """A function that is judged by its return value. Subclasses override what differs.

    The fields of a subclass are the `type_settings` in case files, so each holds JSON data.
    """

    name: ClassVar[str] = "function"
    reveals_result: ClassVar[bool] = True  # If not, a pass only means that the form is valid.
    reads_cells: ClassVar[bool] = False  # `load_answer` needs the notebook's cells.

    def load_answer(self, value: Any, namespace: dict[str, Any], cells: Sequence[str]) -> Any:
        """Return the answer to invoke, given the `value` that was passed to `check`.

        `cells` has the source of each cell that has run in `namespace`, oldest first.
        """
        return value

    def load_editable_answer(
        self, value: Any, namespace: dict[str, Any], cells: Sequence[str]
    ) -> Any:
        """Return the answer for fault localization, or None if no line may be reported."""
        return self.load_answer(value, namespace, cells)

    def invoke(self, answer: Any, args: dict[str, Any], completed: list[Any]) -> Any:
        """Run `answer` on the decoded `args` of one case, and return its serialized result.

        A type that makes several calls appends each result to `completed`, in case one raises.
        """
        return serialize_value(answer(*args.values()))

    def list_arguments(self, args: dict[str, Any]) -> list[tuple[str, Any]]:
        """Return the name and value of each argument to which `forbid_mutation` applies."""
        return list(expose_tensor_state(args).items())

    def list_functions(self, answer: Any) -> list[FunctionType]:
        """Return the student's functions of which `answer` consists."""
        function = unwrap_student_function(answer)
        return [function] if function else []

    def get_namespace(self, answer: Any) -> dict[str, Any]:
        """Return the global variables of `answer`."""
        return next((function.__globals__ for function in self.list_functions(answer)), {})

    def inspect_answer(self, answer: Any, invocation: Invocation) -> Invocation:
        """Return `invocation` with the facts about the code of `answer` that only a type knows."""
        return invocation

    def publish_suite(self, suite: TestSuite) -> TestSuite:
        """Return the part of the complete `suite` that students may have."""
        return suite

    def describe_pass(self, suite: TestSuite) -> str:
        """Return the message for an answer that passes the public cases."""
        return f"{suite.name}: passed."

    def describe_stub(self, suite: TestSuite, call_results: Sequence[CallResult]) -> str | None:
        """Return the advice for an unattempted answer, "" for the usual one, or else None."""
        return "" if all(result.is_not_implemented for result in call_results) else None

    def format_call(self, suite: TestSuite, case: Case) -> str:
        """Return the input of `case` as a student would write it, on one line."""
        return format_call(suite, case)

    def format_example(
        self, suite: TestSuite, case: Case, call_result: CallResult, show_expected: bool
    ) -> str:
        """Return the input of `case` and its result, as indented lines."""
        return format_example(suite, case, call_result, show_expected)

    def find_mistake(self, suite: TestSuite, call_results: Sequence[CallResult]) -> Cause | None:
        """Return the cause of a matching mistake that is stored outside `suite.mistakes`."""
        return None

    def diagnose(
        self, suite: TestSuite, invocation: Invocation, case_index: int, detect: Detector
    ) -> Cause | None:
        """Return why the normalized results in `invocation` fail the case at `case_index`."""
        cause = detect(suite, invocation, case_index)
        return cause or (_OTHER_DRAWS if suite.is_random else None)


def reword_cause(cause: Cause | None, replacements: dict[str, str]) -> Cause | None:
    """Return a general detector's `cause` with the phrases of another exercise type."""
    if cause is None:
        return None
    advice = cause.advice
    for phrase, replacement in replacements.items():
        advice = advice.replace(phrase, replacement)
        if phrase[0].islower():
            advice = advice.replace(_capitalize(phrase), _capitalize(replacement))
    return Cause(cause.name, advice)


def _capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_call_text(suite: TestSuite, text: str) -> TestSuite:
    """Return a copy of `suite` in whose messages every call is displayed as `text`."""
    return replace(suite, call_template=text.replace("{", "{{").replace("}", "}}"))


def select_values(values: dict[str, Any], names: Sequence[str]) -> Any:
    """Return the value of the only one of `names`, or else a tuple of their values."""
    values = expose_tensor_state(values)
    return values[names[0]] if len(names) == 1 else tuple(values[name] for name in names)


def diagnose_missing_update(
    suite: TestSuite, case: Case, call_result: CallResult, names: Sequence[str]
) -> Cause | None:
    """Return a cause if the arguments `names`, which are the result, have their initial values."""
    if call_result.error:
        return None
    initial_value = serialize_value(select_values(decode_argument(case.args), names))
    if not suite.matches(call_result.value, restore_labels(initial_value)):
        return None
    return Cause(
        ARGUMENT_NOT_UPDATED,
        f"Your function leaves the caller's `{names[0]}` as it was, and has to change it in place. "
        "Assigning to its name, or returning a new value, does not do that.",
    )


@dataclass(frozen=True)
class InPlaceType(ExerciseType):
    """A function that returns None, and is judged by the final state of `updated_arguments`."""

    name: ClassVar[str] = "in_place"
    updated_arguments: Sequence[str] = ()

    def invoke(self, answer: Any, args: dict[str, Any], completed: list[Any]) -> Any:
        """Call `answer`, and return the updated arguments."""
        answer(*args.values())
        return serialize_value(select_values(args, self.updated_arguments))

    def list_arguments(self, args: dict[str, Any]) -> list[tuple[str, Any]]:
        """Return the arguments that the function is not meant to update."""
        return [
            item for item in super().list_arguments(args) if item[0] not in self.updated_arguments
        ]

    def format_example(
        self, suite: TestSuite, case: Case, call_result: CallResult, show_expected: bool
    ) -> str:
        """Return the call, and the state of the updated arguments after it."""
        text = format_call(suite, case)
        if not call_result.error:
            text += f"\n  {', '.join(self.updated_arguments)} after the call:"
        return format_example(with_call_text(suite, text), case, call_result, show_expected)

    def diagnose(
        self, suite: TestSuite, invocation: Invocation, case_index: int, detect: Detector
    ) -> Cause | None:
        """Detect an argument that was not updated, or else apply the general detectors."""
        names, pairs = (
            self.updated_arguments,
            zip(suite.cases, invocation.call_results, strict=True),
        )
        causes = [diagnose_missing_update(suite, *pair, names) for pair in pairs]
        if all(causes):
            return causes[case_index]
        cause = detect(suite, invocation, case_index)
        return reword_cause(cause, {"your result": f"the updated `{names[0]}`"})
