"""Present an answer of any exercise type as one function, which is what questions are about.

A cell becomes the body of a function. A class is followed by a function that calls its methods.
"""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import replace
from textwrap import indent
from typing import Any

from gdutils.checking.exercise_types.classes import STEPS
from gdutils.checking.models import Case, TestSuite
from gdutils.quiz.listing import Listing, UnsuitableAnswerError, build_listing, extract_listing

_MAX_STEP_COUNT = 3
_CELL_FUNCTION, _CLASS_FUNCTION = "run_cell", "use_class"


def adapt_answer(suite: TestSuite, answer: Any) -> tuple[TestSuite, Listing]:
    """Return the listing of the loaded `answer`, and a suite whose cases call its function."""
    if not suite.cases:
        raise UnsuitableAnswerError("has no test cases")
    if suite.type_name in ("function", "in_place"):
        return suite, extract_listing(answer)
    if suite.type_name == "cell":
        return _as_function_suite(suite), _build_cell_listing(suite, answer)
    if suite.type_name == "class" and inspect.isclass(answer) and not suite.call:
        return _adapt_class(suite, answer)
    raise UnsuitableAnswerError("is not code that runs on different inputs")


def _as_function_suite(suite: TestSuite) -> TestSuite:
    return replace(suite, type_name="function", type_settings={})


def _format_function(name: str, parameters: Any, statements: list[str]) -> str:
    return f"def {name}({', '.join(parameters)}):\n" + indent("\n".join(statements), "    ")


def _build_cell_listing(suite: TestSuite, answer: Any) -> Listing:
    statements = [ast.unparse(statement.tree) for statement in answer.program.statements]
    if not statements:
        raise UnsuitableAnswerError("has no source code that can be shown")
    source = _format_function(
        _CELL_FUNCTION, suite.cases[0].args, [*statements, f"return {answer.expression}"]
    )
    return build_listing(_CELL_FUNCTION, source, answer.namespace, generated_line_count=1)


def _adapt_class(suite: TestSuite, cls: type) -> tuple[TestSuite, Listing]:
    """Use the first steps of one case, up to the last whose result is a value."""
    cases = sorted(suite.cases, key=lambda case: bool(case.description))
    model_case = max(cases, key=_count_usable_steps)
    step_count = _count_usable_steps(model_case)
    methods = [value for value in vars(cls).values() if inspect.isfunction(value)]
    if not step_count or not methods:
        raise UnsuitableAnswerError("has no method whose result can be asked for")
    calls = list(_list_calls(model_case, step_count))
    statements = [_format_call(cls, name, variables) for name, variables in calls]
    statements[-1] = f"return {statements[-1]}"
    parameters = _flatten_arguments(model_case, step_count)
    source = _format_function(_CLASS_FUNCTION, parameters, statements)
    namespace = methods[0].__globals__ | {cls.__name__: cls}
    indices = [
        index
        for index, case in enumerate(suite.cases)
        if list(_list_calls(case, step_count)) == calls
    ]

    def select_result(results: Any) -> Any:
        has_step = isinstance(results, list | tuple) and len(results) >= step_count
        return results[step_count - 1] if has_step else None

    adapted_cases = tuple(
        Case(_flatten_arguments(case, step_count), select_result(case.expected), case.description)
        for case in map(suite.cases.__getitem__, indices)
    )
    mistakes = tuple(
        replace(
            mistake,
            call_results=[
                replace(result, value=select_result(result.value))
                for result in map(mistake.call_results.__getitem__, indices)
            ],
        )
        for mistake in suite.mistakes
    )
    return (
        replace(_as_function_suite(suite), cases=adapted_cases, mistakes=mistakes),
        build_listing(_CLASS_FUNCTION, source, namespace, len(statements)),
    )


def _count_usable_steps(case: Case) -> int:
    results = case.expected[:_MAX_STEP_COUNT] if isinstance(case.expected, list | tuple) else []
    counts = [count for count, value in enumerate(results, 1) if not isinstance(value, dict | None)]
    return max(counts, default=0)


def _list_calls(case: Case, step_count: int) -> Iterator[tuple[str, dict[str, str] | None]]:
    """Yield each member's name ("" for the constructor), and the variable for each argument."""
    yield "", {name: name for name in case.args if name != STEPS}
    for number, (member, args) in enumerate(case.args.get(STEPS, [])[:step_count], 1):
        yield member, None if args is None else {name: f"{name}_{number}" for name in args}


def _flatten_arguments(case: Case, step_count: int) -> dict[str, Any]:
    all_args = [case.args, *(args for _, args in case.args.get(STEPS, []))]
    return {
        variable: args[name]
        for (_, variables), args in zip(_list_calls(case, step_count), all_args, strict=False)
        for name, variable in (variables or {}).items()
    }


def _format_call(cls: type, member: str, variables: dict[str, str] | None) -> str:
    """Pass arguments by position, unless the member's parameters have another order."""
    if variables is None:
        return f"obj.{member}"
    function = getattr(cls, member or "__init__", None)
    code = getattr(function, "__code__", None)
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount] if code else ()
    is_in_order = code and not code.co_kwonlyargcount and names[: len(variables)] == (*variables,)
    needs_names = variables.keys() <= set(names) and not is_in_order
    arguments = ", ".join(
        f"{name}={variable}" if needs_names else variable for name, variable in variables.items()
    )
    return f"obj.{member}({arguments})" if member else f"obj = {cls.__name__}({arguments})"
