"""Data classes for test suites, call results and fault locations."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

from gdutils.checking.comparison import values_match
from gdutils.checking.labels import find_labelled
from gdutils.checking.serialization import describe_error
from gdutils.checking.values.model import ERROR

CheckState = Literal["passed", "failed", "not attempted", "check error"]
NOT_ATTEMPTED: CheckState = "not attempted"
# A rule, a mock function or the serialization of a result failed, so there is no result to check.
CHECK_ERROR: CheckState = "check error"
DEFAULT_ADVICE = "The result is not the expected one."


@dataclass(frozen=True)
class Cause:
    """Why an answer is wrong: a name for the class report, and advice for the student."""

    name: str  # A DiagnosisCode, unless a spec or fault localization names it.
    advice: str


@dataclass(frozen=True)
class TracebackLine:
    """One line of a notebook or of a student's module in the traceback of an exception."""

    function_name: str  # The `co_qualname` of its code.
    text: str  # With its indentation.
    filename: str = ""  # The answer module that contains the line, or "" for a cell.
    line_number: int = 0
    variables: str = ""  # A summary of the local variables that the line reads.


@dataclass(frozen=True)
class CallResult:
    """The return value or exception of one call of an answer, and its side effects."""

    value: Any = None  # With an error: the results before it, if the case makes several calls.
    error: str = ""  # The exception's type.
    message: str = ""
    line: str = ""  # The line of student code that raised it.
    output: str = ""
    mutated_arguments: list[str] = field(default_factory=list)  # The names of arguments.
    calls: dict[str, int] = field(default_factory=dict)  # The call count of each function argument.
    missing_name: str = ""  # The module, name or file that was not found or not accessible.
    is_environment_error: bool = False  # The error may not occur on another machine.
    traceback: tuple[TracebackLine, ...] = ()  # The innermost lines, outermost first.

    @property
    def is_not_implemented(self) -> bool:
        """Whether the error is the stub's NotImplementedError. A library's has a message."""
        return self.error == "NotImplementedError" and not self.message

    @property
    def module_position(self) -> str:
        """The position of the error, as in "line 3 of knn.py", or "" if it is not in a module."""
        line = self.traceback[-1] if self.traceback else None
        return f"line {line.line_number} of {line.filename}" if line and line.filename else ""

    @property
    def check_error(self) -> str:
        """The reason that the check could not make the call or serialize its result, or ""."""
        return str(self.value.get(ERROR, "")) if isinstance(self.value, dict) else ""

    @classmethod
    def from_setup_error(cls, error: BaseException) -> Self:
        """Return the result of a case whose arguments or `call` function could not be loaded."""
        return cls({ERROR: f"Preparing the call raised {describe_error(error)}"})


@dataclass(frozen=True)
class Invocation:
    """The results of calling one answer on every case, and facts about its code."""

    call_results: list[CallResult]
    unused_arguments: list[str] = field(default_factory=list)  # Never read by its code.
    # For each global name that it reads: "array", "number" or "function".
    global_types: dict[str, str] = field(default_factory=dict)
    statement_count: int = 0  # Counted only if it reached a `raise NotImplementedError()`.


@dataclass(frozen=True)
class LocalizationRequest:
    """The part of a CheckResult that fault localization needs."""

    failing_indices: list[int]  # Of the cases, simplest first.
    error_types: list[str]  # For each case. Empty if the answer exceeded a limit.
    is_cause_known: bool = False  # If so, the search has a smaller budget.
    # Classmates' passing answers. If there are any, the answer is only aligned with them.
    peer_sources: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FaultLocation:
    """A faulty line of student code, and the category of its fault."""

    category: str  # The name of a FaultCategory.
    line_number: int
    text: str
    helper_name: str = ""  # The enclosing function, if it is defined in another cell.
    name: str = ""  # The identifier in the line that the fault concerns.
    is_partial: bool = False  # Fixing this line is not sufficient.
    filename: str = ""  # The student's module, or "" for a cell.
    case_index: int | None = None  # The public case on which the line was established.


@dataclass(frozen=True)
class Case:
    """The arguments and the expected result of one call."""

    args: dict[str, Any]  # Encoded: see arguments.py.
    expected: Any  # A serialized value, with its labels restored: see labels.py.
    description: str = ""  # Of an edge case. It follows the words "except for".
    original_index: int | None = None  # The case that has the same rows in another order.

    @cached_property
    def has_labels(self) -> bool:
        """Whether the expected value holds a LabelledList."""
        return next(find_labelled(self.expected), None) is not None


@dataclass(frozen=True)
class KnownMistake:
    """The recorded results of a wrong answer, by which the same mistake is recognised."""

    cause: Cause
    call_results: list[CallResult]
    error_pattern: str = ""  # A regular expression for the exception's text, if it raises one.


@dataclass(frozen=True)
class TestSuite:
    """The cases, known mistakes and comparison settings of one exercise."""

    __test__ = False  # Prevents collection by pytest.

    name: str
    lab: str
    hints: tuple[str, ...]
    cases: tuple[Case, ...]
    mistakes: tuple[KnownMistake, ...]
    parts: tuple[str, ...]
    dependencies: tuple[str, ...]
    call: str
    call_template: str
    rule: str
    rtol: float
    atol: float  # Neither applies to an expected number that has its own: see Approximate.
    metered: tuple[str, ...] = ()  # Function arguments whose calls the grader executes and counts.
    tuple_depths: tuple[int, ...] = ()  # Where the reference's results contain tuples.
    stub_statement_count: int = 0  # Excludes the stub's `raise`.
    forbid_mutation: bool = False  # An answer that changes one of its arguments fails.
    provided_lines: tuple[str, ...] = ()  # See analysis/provided_code.py.
    type_name: str = "function"  # With the next field, see `get_exercise_type`.
    type_settings: dict[str, Any] = field(default_factory=dict)
    is_random: bool = False  # Only the reference's order of random draws passes.
    is_draft: bool = False  # It never decides a score, and may have no cases: see draft_checks.py.

    def matches(self, actual: Any, expected: Any) -> bool:
        """Return whether `actual` equals `expected` within this exercise's tolerances."""
        return values_match(actual, expected, self.rtol, self.atol)
