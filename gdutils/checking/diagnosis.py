"""The diagnosis of a failed answer, and the built-in diagnosis codes."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from gdutils.checking.models import Cause

# Followed by the type of an exception that has no code of its own.
RAISES_PREFIX = "raises "


class DiagnosisCode(StrEnum):
    """The name of a Cause. A spec's mistakes and rules, and fault localization, add other names.

    Gradebooks store the values, and partial credit is keyed by them, so a value must not change.
    """

    # From the call.
    NOTEBOOK_VARIABLE_USED = "notebook variable used"
    NOTHING_RETURNED = "nothing returned"
    ARGUMENT_CHANGED = "argument changed"
    ARGUMENT_IGNORED = "argument ignored"
    LEFTOVER_RAISE = "leftover raise"
    EARLIER_EXERCISE = "earlier exercise"
    # From a limit.
    INFINITE_LOOP = "never stops"
    TOO_SLOW = "too slow"
    LIMIT_EXCEEDED = "had to be stopped"
    # From an exception.
    UNDEFINED_NAME = "undefined name"
    SIGNATURE_CHANGED = "signature changed"
    INFINITE_RECURSION = "endless recursion"
    LOG_OF_ZERO = "log of zero"
    ROOT_OF_NEGATIVE_NUMBER = "root of a negative number"
    OVERFLOW = "overflow"
    ARRAY_AS_CONDITION = "array used as a condition"
    MATH_ON_ARRAY = "math on an array"
    NO_SUCH_FUNCTION = "no such function"
    # From the results.
    RESULT_TOO_LARGE = "result too large"
    WRONG_RESULT_COUNT = "wrong number of results"
    PARTS_SWAPPED = "parts swapped"
    WRONG_LABELS = "wrong labels"
    WRONG_SHAPE = "wrong shape"
    NOT_FINITE = "not finite"
    WRONG_SIGN = "wrong sign"
    CONSTANT_FACTOR = "constant factor"
    SIZE_DEPENDENT_FACTOR = "factor that follows the data size"
    CONSTANT_OFFSET = "constant offset"
    WRONG_ORDER = "wrong order"
    DEPENDS_ON_ROW_ORDER = "depends on row order"
    SPECIAL_CASE = "special case"
    WRONG_FROM_INDEX = "wrong from some entry on"
    ONE_PART_WRONG = "one part wrong"
    TWO_FAULTS = "two slips"
    # From the notebook, if the answer is not defined.
    CELL_DOES_NOT_RUN = "cell does not run"
    NAME_MISSPELT = "name misspelt"
    NOT_DEFINED = "not defined"
    # From the grader.
    FAILS_FRESH_CASES = "fails on fresh cases"
    FAILS_VISIBLE_TEST = "fails a visible test"
    FAILS_HIDDEN_TEST = "fails a hidden test"
    PARTIAL_CREDIT = "partial credit"
    NO_DIAGNOSIS = "no diagnosis"
    NEEDS_ATTENTION = "needs attention"

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        """Pickle by value. Python 3.11 would use `getattr`, which no container's reply may name."""
        return type(self), (self.value,)


@dataclass(frozen=True)
class Diagnosis:
    """The explanation of a failed answer. A CheckResult and a CellScore each embed one."""

    cause: Cause | None = None
    details: str = ""  # The failing call and its result.
    line: str = ""  # The text of the student's line that the diagnosis points at.
    # The displayed lines as (line number in the cell, text). Of two, either may be the faulty one.
    lines: tuple[tuple[int, str], ...] = ()

    @property
    def code(self) -> str:
        """The name of the cause, or "" if there is none."""
        return str(self.cause.name) if self.cause else ""

    @property
    def advice(self) -> str:
        """The advice of the cause, or "" if there is none."""
        return self.cause.advice if self.cause else ""
