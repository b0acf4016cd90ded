"""The exercise types of a fixed value, whose public suite does not contain the expected one."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase
from types import FunctionType
from typing import Any, ClassVar

from gdutils.analysis.slicing import ProgramSlice, slice_cells
from gdutils.checking.exercise_types.cell import (
    DEPENDENCY,
    CellAnswer,
    compile_slice,
    describe_blank_variable,
    is_left_as_none,
    is_none,
    report_none,
    serialize_variable,
)
from gdutils.checking.exercise_types.function import (
    Detector,
    ExerciseType,
    reword_cause,
    with_call_text,
)
from gdutils.checking.exercise_types.sealing import (
    conceal_suite,
    diagnose_invalid_choice,
    diagnose_sealed_value,
    find_sealed_mistake,
    is_sealed,
    seal_suite,
)
from gdutils.checking.exercise_types.summaries import SUMMARY, summarize_value
from gdutils.checking.formatting import format_example
from gdutils.checking.models import CallResult, Case, Cause, Invocation, TestSuite
from gdutils.checking.rule_runner import apply_rule
from gdutils.checking.serialization import SerializedTuple
from gdutils.checking.values.model import OPAQUE, SET


@dataclass(frozen=True)
class FixedAnswer:
    """The `value` passed to `check`, and the `program` that computed it in `namespace`."""

    value: Any
    namespace: dict[str, Any]
    program: ProgramSlice


@dataclass(frozen=True)
class FixedValueType(ExerciseType):
    """The value of `expression`. The suite has one case, which has no arguments."""

    name: ClassVar[str] = "value"
    reads_cells: ClassVar[bool] = True
    expression: str = ""
    exercise_name: str = ""  # This and the next field are explained in `slice_cells`.
    given_cell_keys: Sequence[str] = ()
    is_tuple: bool = False  # `expression` lists the spec's `parts`, whatever `check` is passed.
    choices: Sequence[Any] = ()  # The valid options, as serialized values.
    # For each part that is too large to serialize: its index, or -1 for the whole value, and
    # whether its row order counts.
    large_parts: Sequence[tuple[int, bool]] = ()

    def load_answer(self, value: Any, namespace: dict[str, Any], cells: Sequence[str]) -> Any:
        """Return the FixedAnswer for `value`. Its cell is not run again."""
        return FixedAnswer(value, namespace, self._slice(cells))

    def load_editable_answer(
        self, value: Any, namespace: dict[str, Any], cells: Sequence[str]
    ) -> Any:
        """Return the cell as a CellAnswer, or None if it only assigns literals.

        A search among literals would tell the student how far off a guess is.
        """
        program = self._slice(cells)
        nodes = (node for statement in program.statements for node in ast.walk(statement.tree))
        if not any(isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) for node in nodes):
            return None
        return compile_slice(program, namespace, self.expression)

    def invoke(self, answer: Any, args: dict[str, Any], completed: list[Any]) -> Any:
        """Return the value."""
        if isinstance(answer, CellAnswer):
            return answer.run({}, self._serialize)
        has_variables = self.is_tuple and answer.namespace
        value = eval(self.expression, answer.namespace) if has_variables else answer.value
        program = answer.program
        if program.is_blank or (is_none(value) and is_left_as_none(program, self.expression)):
            raise NotImplementedError
        return self._serialize(value)

    def _slice(self, cells: Sequence[str]) -> ProgramSlice:
        return slice_cells(cells, self.expression, self.exercise_name, self.given_cell_keys)

    def _serialize(self, value: Any) -> Any:
        for index, is_ordered in self.large_parts:
            if index < 0:
                value = summarize_value(value, is_ordered)
            elif isinstance(value, tuple) and index < len(value):
                part = summarize_value(value[index], is_ordered)
                value = (*value[:index], part, *value[index + 1 :])
        return serialize_variable(value)

    def get_namespace(self, answer: Any) -> dict[str, Any]:
        """Return the notebook's variables."""
        return answer.namespace

    def inspect_answer(self, answer: Any, invocation: Invocation) -> Invocation:
        """Add the variables that the value was computed from, which may be earlier answers."""
        names = sorted(answer.program.free_names)
        return replace(invocation, global_types=dict.fromkeys(names, DEPENDENCY))

    def publish_suite(self, suite: TestSuite) -> TestSuite:
        """Return `suite` with fingerprints in place of its values."""
        return seal_suite(suite)

    def list_functions(self, answer: Any) -> list[FunctionType]:
        """Return no function, since the answer is a value."""
        return []

    def describe_stub(self, suite: TestSuite, call_results: Sequence[CallResult]) -> str | None:
        """Also count a variable that is left as None or `...` as unattempted."""
        return describe_blank_variable(self.expression, call_results)

    def format_call(self, suite: TestSuite, case: Case) -> str:
        """Return the checked expression."""
        return self.expression

    def format_example(
        self, suite: TestSuite, case: Case, call_result: CallResult, show_expected: bool
    ) -> str:
        """Return the student's value, and never the expected one."""
        call_result = replace(call_result, value=_abbreviate_summaries(call_result.value))
        return format_example(with_call_text(suite, self.expression), case, call_result, False)

    def find_mistake(self, suite: TestSuite, call_results: Sequence[CallResult]) -> Cause | None:
        """Return the cause of the sealed mistake that has the student's value, if any."""
        if call_results[0].error or not is_sealed(suite):
            return None
        return find_sealed_mistake(call_results[0].value, suite.cases[0].expected)

    def diagnose(
        self, suite: TestSuite, invocation: Invocation, case_index: int, detect: Detector
    ) -> Cause | None:
        """Diagnose from the seal. The general detectors could describe the expected value."""
        call_result = invocation.call_results[case_index]
        if call_result.error:
            return detect(suite, invocation, case_index)
        if call_result.value is None:
            return report_none(self.expression)
        (case,) = suite.cases
        cause = apply_rule(suite.rule, case, call_result) if suite.rule else None
        if not (cause and cause.name):
            cause = diagnose_invalid_choice(call_result.value, self.choices)
        if not cause and is_sealed(suite):
            cause = diagnose_sealed_value(call_result.value, case.expected)
        return reword_cause(cause, {"your result": f"`{self.expression}`"})


def _abbreviate_summaries(value: Any) -> Any:
    if isinstance(value, dict) and SUMMARY in value:
        return {OPAQUE: value[SUMMARY]}
    is_plain_list = type(value) in (list, SerializedTuple)
    return list(map(_abbreviate_summaries, value)) if is_plain_list else value


def _normalize_choice(value: Any, choices: Sequence[Any]) -> Any:
    """Return the option that `value` names, apart from case and padding, or else `value`.

    Without `choices`, every single letter is an option.
    """
    if type(value) in (list, SerializedTuple):
        return [_normalize_choice(item, choices) for item in value]
    if isinstance(value, dict) and SET in value and all(type(item) is str for item in value[SET]):
        return {SET: sorted(_normalize_choice(value[SET], choices), key=str)}
    if not isinstance(value, str) or value in choices:
        return value
    text = value.strip().lower()
    options = choices or ascii_lowercase
    return next((option for option in options if str(option).lower() == text), value)


@dataclass(frozen=True)
class ConcealedValueType(FixedValueType):
    """A fixed value of which only the form is checked before grading."""

    name: ClassVar[str] = "concealed_value"
    reveals_result: ClassVar[bool] = False

    def load_editable_answer(
        self, value: Any, namespace: dict[str, Any], cells: Sequence[str]
    ) -> Any:
        """Return None, since there is no expected value to search for."""
        return None

    def invoke(self, answer: Any, args: dict[str, Any], completed: list[Any]) -> Any:
        """Return the value. No check shows that "B" should be "b", so that costs nothing."""
        return _normalize_choice(super().invoke(answer, args, completed), self.choices)

    def publish_suite(self, suite: TestSuite) -> TestSuite:
        """Return `suite` with only the valid forms and `choices`."""
        return conceal_suite(suite, self.choices)

    def describe_pass(self, suite: TestSuite) -> str:
        """Say that only the form was checked."""
        return (
            f"{suite.name}: answered.\n"
            "Your answer has a valid form. Whether it is right is shown only after grading."
        )
