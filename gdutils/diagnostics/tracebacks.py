"""Find the student's own line in the traceback of an exception."""

from collections.abc import Collection
from dataclasses import replace

from gdutils.analysis.provided_code import is_provided_line
from gdutils.checking.models import CallResult, TestSuite, TracebackLine


def find_student_line(suite: TestSuite, call_result: CallResult) -> TracebackLine | None:
    """Return the innermost line in the traceback that belongs to this answer, or None.

    A function that the lab provides is not part of the answer, and neither is an earlier exercise
    or whatever those call, unless they call back into the answer.
    """
    student_line, answer_names, has_left_answer = None, set(), False
    for line in call_result.traceback:
        name = line.function_name.partition(".")[0]
        is_provided = is_provided_line(suite.provided_lines, line.function_name, line.text)
        if is_provided or (student_line and name in suite.dependencies):
            has_left_answer = has_left_answer or bool(student_line and name not in answer_names)
        elif line.text and (name in answer_names or not has_left_answer):
            student_line = line
            answer_names.add(name)
    return student_line


def find_external_callee(suite: TestSuite, call_result: CallResult) -> str:
    """Return the name of the function outside the answer in which a call raised, or ""."""
    student_line = find_student_line(suite, call_result)
    if student_line is None:
        return ""
    callees = call_result.traceback[call_result.traceback.index(student_line) + 1 :]
    return next((_get_public_name(line) for line in callees if line.text), "")


def attribute_error(suite: TestSuite, call_result: CallResult) -> CallResult:
    """Return `call_result` with the student's line in place of a line that the lab provides."""
    if not call_result.traceback or call_result.error.endswith("SyntaxError"):
        return call_result
    student_line = find_student_line(suite, call_result)
    if student_line is None:
        return replace(call_result, line="", traceback=())
    return replace(call_result, line=student_line.text.strip(), traceback=(student_line,))


def describe_unwritten_helper(
    suite: TestSuite, call_result: CallResult, known_names: Collection[str]
) -> str:
    """Name the blank function that raised, unless it is the answer or among `known_names`."""
    name = _get_public_name(call_result.traceback[-1]) if call_result.traceback else ""
    if name in ("", "<module>", suite.name, *known_names):
        return ""
    return f"`{name}` is still blank: put your code in place of its `raise NotImplementedError()`."


def _get_public_name(line: TracebackLine) -> str:
    return line.function_name.partition(".<locals>")[0]
