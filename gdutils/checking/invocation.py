"""Call an answer on each case and record the results. This runs in the student's process."""

import dis
import inspect
import io
import linecache
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from functools import wraps
from itertools import islice
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

from gdutils.analysis.source import count_stub_statements, get_cell_source
from gdutils.checking.answer_files import get_answer_filename
from gdutils.checking.arguments import decode_argument, import_function
from gdutils.checking.comparison import values_match
from gdutils.checking.exercise_types import FUNCTION_TYPE, ExerciseType, get_exercise_type
from gdutils.checking.limit_errors import CallLimitError, Limiter, LimitExceededError
from gdutils.checking.models import CallResult, Invocation, TestSuite, TracebackLine
from gdutils.checking.randomness import seed_generators
from gdutils.checking.serialization import MAX_MESSAGE_LENGTH, serialize_value, truncate_text
from gdutils.checking.trace_limiter import TraceLimiter
from gdutils.checking.values.tensors import ArgumentState
from gdutils.checking.variable_summary import summarize_variables

MAX_CALLS = 20_000
MAX_TRACEBACK_LINES = 8
LIMIT_EXCEEDED_ERROR = "NeverStops"
# Exception types that depend on the machine. By name, so that their modules need not be imported.
_ENVIRONMENT_ERRORS = {
    "ImportError",
    "OSError",
    "SubprocessError",
    "BrokenExecutor",
    "OperationalError",
}


class _TruncatingBuffer(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_MESSAGE_LENGTH - self.tell())])
        return len(text)


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Suppress Python's warnings and NumPy's floating-point errors."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def invoke_suite(
    suite: TestSuite,
    answer: Any,
    limiter: TraceLimiter | None = None,
    seed: int = 0,
    cases: Sequence[dict[str, Any]] | None = None,
) -> Invocation:
    """Invoke `answer` as `suite` prescribes, on its cases or else on the arguments in `cases`."""
    cases = [case.args for case in suite.cases] if cases is None else cases
    return invoke_answer(answer, suite.call, cases, limiter, seed, get_exercise_type(suite))


def invoke_answer(
    answer: Any,
    call: str,
    cases: Sequence[dict[str, Any]],
    limiter: TraceLimiter | None = None,
    seed: int = 0,
    exercise_type: ExerciseType = FUNCTION_TYPE,
) -> Invocation:
    """Call `answer` with the arguments of each of `cases`, and return what was observed.

    `call` names a function `(answer, **args)`. If it is empty, `exercise_type` makes the call.
    Every case starts with the random generators at `seed`, so that neither the order of the cases
    nor earlier code changes a result. Raise `limiter.error` if a limit is exceeded.
    """
    call_results, max_calls = [], MAX_CALLS
    with suppress_warnings(), seed_generators(seed, exercise_type.get_namespace(answer)) as reseed:
        for args in cases:
            reseed()
            call_results.append(
                invoke_case(
                    answer, call, args, limiter, max_calls, exercise_type, has_variables=True
                )
            )
            if call_results[-1].error == LIMIT_EXCEEDED_ERROR:  # It has failed, so lower the limit.
                max_calls = MAX_CALLS // 5
            if limiter and limiter.error:
                raise limiter.error
    is_not_implemented = any(call_result.is_not_implemented for call_result in call_results)
    stubs = exercise_type.list_functions(answer)[:1] if is_not_implemented else []
    statement_count = sum(_count_statements(stub.__code__) for stub in stubs)
    invocation = Invocation(call_results, statement_count=statement_count)
    if inspect.isfunction(answer):
        argument_names = [] if call else list(cases[0])
        invocation = replace(
            invocation,
            unused_arguments=_find_unused_arguments(answer.__code__, argument_names),
            global_types=_classify_globals(answer),
        )
    else:  # Of a class, only the calls to other exercises matter.
        names = (_classify_globals(method) for method in exercise_type.list_functions(answer))
        items = (item for types in names for item in types.items() if item[1] == "function")
        invocation = replace(invocation, global_types=dict(items))
    return exercise_type.inspect_answer(answer, invocation)


def _extract_traceback(
    error: BaseException, answer_paths: Collection[str], has_variables: bool
) -> tuple[TracebackLine, ...]:
    """Return the innermost lines that are in a cell, an answer module or one of `answer_paths`."""
    frames: dict[tuple[CodeType, int], FrameType] = {}
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        # An instruction that the compiler added has no line number.
        if line_number is not None:
            frames.pop((frame.f_code, line_number), None)
            frames[frame.f_code, line_number] = frame
    lines = []
    for (code, line_number), frame in frames.items():
        is_in_cell = frame.f_globals.get("__name__") == "__main__"
        filename = "" if is_in_cell else get_answer_filename(code.co_filename)
        if is_in_cell or filename or code.co_filename in answer_paths:
            text = truncate_text(linecache.getline(code.co_filename, line_number).rstrip())
            if isinstance(error, RecursionError) and text.lstrip().startswith("def "):
                continue  # The tracer exceeded the limit as the call started.
            variables = truncate_text(summarize_variables(frame, text)) if has_variables else ""
            lines.append(TracebackLine(code.co_qualname, text, filename, line_number, variables))
    if isinstance(error, SyntaxError) and (filename := get_answer_filename(str(error.filename))):
        text = truncate_text((error.text or "").rstrip())
        lines.append(TracebackLine("<module>", text, filename, error.lineno or 0))
    return tuple(lines[-MAX_TRACEBACK_LINES:])


def _count_statements(code: CodeType) -> int:
    """Count in the cell of `code`. A module holds several exercises, so count in its definition."""
    names = code.co_qualname.split(".")[:1] if get_answer_filename(code.co_filename) else []
    return count_stub_statements(get_cell_source(code), names)


def capture_error(
    error: BaseException,
    output: str = "",
    answer_paths: Collection[str] = (),
    has_variables: bool = False,
) -> CallResult:
    """Return the CallResult that describes `error`. `answer_paths` are the answer's files.

    With `has_variables`, each traceback line has a summary of the variables that it reads.
    """
    traceback_lines = _extract_traceback(error, answer_paths, has_variables)
    line = traceback_lines[-1].text.strip() if traceback_lines else ""
    chain = list(islice(_iter_exception_chain(error), 10))
    environment_errors = [
        exception
        for exception in chain
        if any(cls.__name__ in _ENVIRONMENT_ERRORS for cls in type(exception).__mro__)
    ]
    missing_names = [
        getattr(exception, "name", None) or getattr(exception, "filename", None)
        for exception in environment_errors
    ]
    missing_names += [exception.name for exception in chain if isinstance(exception, NameError)]
    message = ""
    with suppress(Exception):  # The answer may define an exception whose `__str__` fails.
        message = str(error)
    if isinstance(error, SyntaxError):
        message, line = error.msg, (error.text or "").strip()
    return CallResult(
        error=type(error).__name__,
        message=truncate_text(message),
        line=truncate_text(line),
        output=output,
        missing_name=truncate_text(missing_names[0] or "") if missing_names else "",
        is_environment_error=bool(environment_errors),
        traceback=traceback_lines,
    )


def _iter_exception_chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error` and the exceptions that it replaced, following `raise ... from`."""
    while error is not None:
        yield error
        error = error.__cause__ or (error.__context__ if error.__suppress_context__ else None)


def invoke_case(
    answer: Any,
    call: str,
    case: dict[str, Any],
    limiter: Limiter | None = None,
    max_calls: int = MAX_CALLS,
    exercise_type: ExerciseType = FUNCTION_TYPE,
    has_variables: bool = False,
) -> CallResult:
    """Call `answer` with the encoded arguments in `case`, and return the result or exception."""
    try:
        args = decode_argument(case)
        call_function = import_function(call) if call else None
    except Exception as error:
        return CallResult.from_setup_error(error)
    call_counts = {name: 0 for name, value in args.items() if inspect.isfunction(value)}
    args |= {name: _limit_calls(args[name], name, call_counts, max_calls) for name in call_counts}
    mutable_args = [item for item in exercise_type.list_arguments(args) if _is_mutable(item[1])]
    args_before = [serialize_value(argument) for _, argument in mutable_args]
    output, completed = _TruncatingBuffer(), list[Any]()
    try:
        with redirect_stdout(output), redirect_stderr(output), limiter or nullcontext():
            if call_function:
                value = serialize_value(call_function(answer, **args))
            else:
                value = exercise_type.invoke(answer, args, completed)
            # This runs any generator that the answer has put into an argument.
            args_after = [serialize_value(argument) for _, argument in mutable_args]
    except LimitExceededError as error:
        if isinstance(error, CallLimitError) or (limiter and error is limiter.error):
            call_result = capture_error(error, output.getvalue())
            return replace(call_result, value=completed or None, error=LIMIT_EXCEEDED_ERROR)
        raise  # A caller's limit was exceeded.
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        paths = {function.__code__.co_filename for function in exercise_type.list_functions(answer)}
        call_result = capture_error(error, output.getvalue(), paths, has_variables)
        return replace(call_result, value=completed or None)
    mutated_arguments = [
        name
        for (name, _), before, after in zip(mutable_args, args_before, args_after, strict=True)
        if not values_match(after, before, 0, 0)
    ]
    return CallResult(
        value, output=output.getvalue(), mutated_arguments=mutated_arguments, calls=call_counts
    )


def _is_mutable(value: Any) -> bool:
    is_array = hasattr(value, "__array__") or hasattr(value, "toarray")
    return is_array or isinstance(value, list | dict | set | tuple | ArgumentState)


def _limit_calls(
    function: Callable[..., Any], name: str, call_counts: dict[str, int], max_calls: int
) -> Callable[..., Any]:
    @wraps(function)
    def call_with_limit(*args: Any, **kwargs: Any) -> Any:
        call_counts[name] += 1
        if call_counts[name] > max_calls:
            raise CallLimitError(name)
        return function(*args, **kwargs)

    return call_with_limit


def _find_unused_arguments(code: CodeType, names: list[str]) -> list[str]:
    if {"locals", "vars", "eval", "exec"} & set(code.co_names):
        return []
    read_names = set(code.co_cellvars)
    for instruction in dis.get_instructions(code):
        if "LOAD_FAST" in instruction.opname:  # Newer Pythons load two names in one instruction.
            read_names.update(
                instruction.argval
                if isinstance(instruction.argval, tuple)
                else [instruction.argval]
            )
    parameters = code.co_varnames[: code.co_argcount]
    return [
        name
        for name, parameter in zip(names, parameters, strict=False)
        if parameter not in read_names
    ]


def _iter_global_names(code: CodeType) -> Iterator[str]:
    yield from (
        instruction.argval
        for instruction in dis.get_instructions(code)
        if instruction.opname == "LOAD_GLOBAL"
    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_global_names(constant)


def _classify_globals(answer: Any) -> dict[str, str]:
    types_by_name = {"array": np.ndarray, "number": int | float, "function": FunctionType}
    return {
        name: type_name
        for name in _iter_global_names(answer.__code__)
        for type_name, types in types_by_name.items()
        if isinstance(answer.__globals__.get(name), types)
    }
