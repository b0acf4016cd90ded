"""The exercise type of a cell that creates an object, such as a fitted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, ClassVar

from gdutils.checking.exercise_types.cell import CellType, describe_blank_variable
from gdutils.checking.exercise_types.classes import ClassType, get_constructor_arguments
from gdutils.checking.exercise_types.function import Detector
from gdutils.checking.models import CallResult, Case, Cause, Invocation, TestSuite


@dataclass(frozen=True)
class CellObjectType(ClassType):
    """A cell that takes the place of a constructor: it runs on each case, before the steps."""

    name: ClassVar[str] = "cell_object"
    reads_cells: ClassVar[bool] = True
    cell_settings: Mapping[str, Any] = field(default_factory=dict)  # The fields of a CellType.

    @property
    def cell_type(self) -> CellType:
        """Return the type that runs the cell."""
        return CellType(**self.cell_settings)

    def load_answer(self, value: Any, namespace: dict[str, Any], cells: Sequence[str]) -> Any:
        """Return the CellAnswer that creates the object."""
        return self.cell_type.load_answer(value, namespace, cells)

    def invoke(self, answer: Any, args: dict[str, Any], completed: list[Any]) -> Any:
        """Run the cell, and return the result of each step on its object."""

        def run_steps(instance: Any) -> Any:
            if instance is None or instance is ...:
                raise NotImplementedError
            return self.run_steps(instance, args, completed)

        return answer.run(get_constructor_arguments(args), run_steps)

    def list_functions(self, answer: Any) -> list[FunctionType]:
        """Return no function, since the answer consists of statements."""
        return []

    def get_namespace(self, answer: Any) -> dict[str, Any]:
        """Return the notebook's variables."""
        return answer.namespace

    def inspect_answer(self, answer: Any, invocation: Invocation) -> Invocation:
        """Add the variables that the cell does and does not read."""
        return self.cell_type.inspect_answer(answer, invocation)

    def describe_stub(self, suite: TestSuite, call_results: Sequence[CallResult]) -> str | None:
        """Count a variable that is None or `...` as unattempted."""
        return describe_blank_variable(self.expression, call_results)

    def format_constructor(self, suite: TestSuite, args: dict[str, Any]) -> str:
        """Return the variable, and the inputs from which the cell computes it."""
        return f"{self.expression}  # {self.cell_type.format_call(suite, Case(args, None))}"

    def diagnose(
        self, suite: TestSuite, invocation: Invocation, case_index: int, detect: Detector
    ) -> Cause | None:
        """Diagnose the cell if it raises or ignores an input, and otherwise the steps."""
        result = invocation.call_results[case_index]
        if result.value is None or (invocation.unused_arguments and not result.error):
            return self.cell_type.diagnose(suite, invocation, case_index, detect)
        return super().diagnose(suite, invocation, case_index, detect)
