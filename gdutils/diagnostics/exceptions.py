"""Diagnoses of the exceptions that beginners' code raises most often."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from gdutils.checking.diagnosis import RAISES_PREFIX, DiagnosisCode
from gdutils.checking.invocation import LIMIT_EXCEEDED_ERROR
from gdutils.checking.models import CallResult, TestSuite
from gdutils.diagnostics.error_messages import explain_error_message
from gdutils.diagnostics.findings import capitalize_sentence
from gdutils.diagnostics.tracebacks import attribute_error, find_external_callee, find_student_line

_QUOTED_NAME = re.compile(r"'(\w+)'")
_SIGNATURE_PATTERN = r"\(\) (missing|takes|got) .*argument"
_COMMON_MODULE_NAMES = frozenset(
    [
        "np",
        "numpy",
        "pd",
        "pandas",
        "plt",
        "scipy",
        "torch",
        "math",
        "random",
        "re",
        "collections",
        "itertools",
        "statistics",
    ]
)


@dataclass(frozen=True)
class _ErrorPattern:
    error_type: str
    message_pattern: str  # Matches the exception's message in every supported Python version.
    line_pattern: str  # Matches the student's line that raised.
    code: str
    explanation: str  # Completes a sentence that starts with "The line `...`".


_DOMAIN_ERROR_PATTERN = "math domain error|expected a (positive|nonnegative) input"
_ERROR_PATTERNS = [
    _ErrorPattern(
        "ValueError",
        _DOMAIN_ERROR_PATTERN,
        r"^(?!.*sqrt).*\blog",
        DiagnosisCode.LOG_OF_ZERO,
        "takes the log of 0 or of a negative number, which has no value. A number very close to "
        "0 or 1 can get rounded to exactly that. If so, look for a form without this log.",
    ),
    _ErrorPattern(
        "ValueError",
        _DOMAIN_ERROR_PATTERN,
        r"^(?!.*log).*\bsqrt",
        DiagnosisCode.ROOT_OF_NEGATIVE_NUMBER,
        "takes the square root of a negative number.",
    ),
    _ErrorPattern(
        "OverflowError",
        "range|too large",
        r"exp|\*\*|pow",
        DiagnosisCode.OVERFLOW,
        "makes a number that is too large for a float. NumPy gives inf there, but `math` and "
        "Python's own `**` raise an error.",
    ),
    _ErrorPattern(
        "ValueError",
        "truth value of an array",
        "",
        DiagnosisCode.ARRAY_AS_CONDITION,
        "asks whether a whole array is true. A comparison of arrays gives one answer for each "
        "entry, where `if`, `and`, `or`, `min` and `max` need a single one.",
    ),
    _ErrorPattern(
        "TypeError",
        "can be converted to Python scalars",
        r"\bmath\.",
        DiagnosisCode.MATH_ON_ARRAY,
        "gives a whole array to a function of `math`, which takes one number. NumPy's take arrays.",
    ),
    _ErrorPattern(
        "AttributeError",
        "^module .* has no attribute",
        "",
        DiagnosisCode.NO_SUCH_FUNCTION,
        "uses a name that the library does not have. Check its spelling.",
    ),
]
# For these codes, the line that raised is the faulty line.
RAISING_LINE_CODES = {DiagnosisCode.UNDEFINED_NAME, *(meaning.code for meaning in _ERROR_PATTERNS)}


def get_exception_code(call_result: CallResult) -> str:
    """Return the name of the cause for the exception that `call_result` records."""
    error, message = call_result.error, call_result.message
    if error == LIMIT_EXCEEDED_ERROR:
        return DiagnosisCode.INFINITE_LOOP
    if error in ("NameError", "UnboundLocalError") and _QUOTED_NAME.search(message):
        return DiagnosisCode.UNDEFINED_NAME
    is_raised_by_call = not call_result.line and not call_result.traceback
    if error == "TypeError" and is_raised_by_call and re.search(_SIGNATURE_PATTERN, message):
        return DiagnosisCode.SIGNATURE_CHANGED
    if error == "RecursionError":
        return DiagnosisCode.INFINITE_RECURSION
    pattern = _find_error_pattern(call_result)
    return pattern.code if pattern else RAISES_PREFIX + error


def diagnose_exception(
    suite: TestSuite, call_result: CallResult, shown_lines: Collection[str] = ()
) -> str:
    """Explain the exception of `call_result`, and quote its line unless it is in `shown_lines`."""
    code = get_exception_code(call_result)
    if code == DiagnosisCode.INFINITE_LOOP:
        return (
            f"Your function called `{call_result.message}` thousands of times. "
            "Look at what should end its loop."
        )
    if code == DiagnosisCode.UNDEFINED_NAME:
        return _explain_undefined_name(suite, call_result)
    if code == DiagnosisCode.SIGNATURE_CHANGED:
        return "Keep the arguments of the `def` line as they were given."
    if code == DiagnosisCode.INFINITE_RECURSION:
        advice = " Each call should come closer to one that returns without another."
        return "Your function keeps calling itself." + ("" if shown_lines else advice)
    student_line = find_student_line(suite, call_result)
    text = attribute_error(suite, call_result).line
    position = f"the line `{text}`"
    if student_line and student_line.filename:
        position = f"line {student_line.line_number} of {student_line.filename}, `{text}`"
    if callee := find_external_callee(suite, call_result):
        return (
            f"In {position}, your code gives `{callee}` something that it cannot work with, so it "
            f"raises {call_result.error}. Look at what you pass to it."
        )
    if text and (pattern := _find_error_pattern(call_result)):
        separator = "," if student_line and student_line.filename else ""
        return capitalize_sentence(f"{position}{separator} {pattern.explanation}")
    if call_result.line and not text:
        statement = (
            f"The given line `{call_result.line}` raises {call_result.error} on the values that "
            "your code leaves for it."
        )
    elif text and text not in shown_lines:
        statement = f"Your code raises {call_result.error} in {position}."
    else:
        statement = f"Your code raises {call_result.error}."
    return f"{statement} {explain_error_message(call_result)}".rstrip()


def _find_error_pattern(call_result: CallResult) -> _ErrorPattern | None:
    for pattern in _ERROR_PATTERNS if call_result.line else ():
        if (
            call_result.error == pattern.error_type
            and re.search(pattern.message_pattern, call_result.message)
            and re.search(pattern.line_pattern, call_result.line)
        ):
            return pattern
    return None


def _explain_undefined_name(suite: TestSuite, call_result: CallResult) -> str:
    name = _QUOTED_NAME.findall(call_result.message)[0]
    if call_result.error == "UnboundLocalError" or "free variable" in call_result.message:
        return (
            f"Your function reads `{name}` before it has a value: no line that assigns to it has "
            "run in this call."
        )
    function_names = [line.function_name for line in call_result.traceback[-1:]]
    if name.capitalize() in ("True", "False", "None"):
        advice = "Python writes that constant with a capital first letter."
    elif name in _COMMON_MODULE_NAMES and f"{name}." in call_result.line:
        advice = "A module has to be imported before it is used."
    elif name in suite.cases[0].args and function_names == [suite.name] and not suite.call:
        advice = "The task gives that name to an argument, but your `def` line does not."
    elif hasattr(math, name) and f"{name}(" in call_result.line:
        advice = (
            "Python has no built-in function of that name, so it has to be imported or defined."
        )
    elif name == "self":
        advice = "It has to be the first parameter of the method."
    else:
        advice = (
            "Check its spelling, and that the line or cell which gives it a value comes first and "
            "has run."
        )
    return f"The name `{name}` is not defined. {advice}"
