"""Run the tests of an assignment that `gdlabs import` converted from another tool.

Each function raises AssertionError on failure, so that its cell is an ordinary nbgrader test.
"""

import ast
import inspect
import io
import math
import os
import random
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import Any

from gdutils.notebook.cell_statuses import register_callback

# NumPy 2 prints `np.True_` and `np.float64(0.5)` where NumPy 1 printed `True` and `0.5`.
_NUMPY_SCALAR = re.compile(r"np\.(?:(True|False)_|(?:u?int\d+|float\d+|str_)\(([^()]*)\))")
_ANSI_ESCAPE = re.compile(r"\x1b\[[\d;]*m")
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|\w+|[\[\]]")
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-4, 1e-7
# A printed error below this is rounding error, which differs between correct answers.
_MAX_ROUNDING_ERROR = 1e-5
_ERROR_LABEL = re.compile(r"(?i)(?<![a-z])(?:err(?:or)?|diff(?:erence)?)(?![a-z])")


def normalize_output(text: str) -> str:
    """Return `text` without colours, trailing whitespace and the type names of NumPy scalars."""
    text = _NUMPY_SCALAR.sub(lambda match: match[1] or match[2], _ANSI_ESCAPE.sub("", text))
    return "\n".join(line.rstrip() for line in text.rstrip().split("\n"))


def capture_output(test: Callable[[], Any]) -> str:
    """Call `test`, and return what it prints, followed by the `repr` of its result unless None."""
    with redirect_stdout(io.StringIO()) as output:
        if (value := test()) is not None:
            print(repr(value))
    return normalize_output(output.getvalue())


def run_test(
    expected_output: str | None = None, failure_message: str = "", success_message: str = ""
) -> Callable[[Callable[[], Any]], None]:
    """Return a decorator that runs a test function at once.

    As in a doctest, its output and result must equal `expected_output`, unless that is None.
    """

    def run_function(test: Callable[[], Any]) -> None:
        try:
            output = capture_output(test)
        except Exception:
            _require_attempt(test)
            if failure_message:
                print(failure_message)
            raise
        if expected_output is not None and output != normalize_output(expected_output):
            _require_attempt(test)
            message = _describe_mismatch(test, expected_output, output)
            raise AssertionError(f"{failure_message}\n{message}".lstrip())
        print(success_message or "Test passed.")

    return run_function


def _require_attempt(test: Callable[[], Any]) -> None:
    """Raise NotImplementedError if the failed `test` reads an answer that is still Otter's stub."""
    for name in test.__code__.co_names:
        if _is_stub(test.__globals__.get(name)):
            error = NotImplementedError()  # With a message, it would not count as a stub's.
            error.add_note(f"`{name}` is not written yet.")
            raise error from None


def _is_stub(value: Any) -> bool:
    """Return whether `value` is `...`, or a function that has `...` and computes nothing."""
    with suppress(OSError, SyntaxError):
        if inspect.isfunction(value):
            definition = ast.parse(inspect.getsource(value)).body[0]
            values = [getattr(node, "value", node) for node in getattr(definition, "body", [])]
            has_ellipsis = any(getattr(node, "value", None) is ... for node in values)
            return has_ellipsis and all(
                isinstance(node, ast.Constant | ast.Name) for node in values
            )
    return value is ...


def _describe_mismatch(test: Callable[[], Any], expected_output: str, output: str) -> str:
    subject = "The test"
    with suppress(OSError):
        if match := re.search(r"(?m)^ +return (.*)\s*\Z", inspect.getsource(test)):
            subject = f"`{match[1]}`"
    expected, actual = (text or "no output" for text in (expected_output, output))
    if "\n" in expected + actual:
        return f"{subject} gives:\n{actual}\nExpected:\n{expected}"
    return f"{subject} gives {actual}; expected {expected}."


@contextmanager
def expect_lines(*expected_lines: str) -> Iterator[None]:
    """Require the block to print `expected_lines` in order. It may print other lines too.

    Spacing and punctuation do not count, and numbers may differ by 0.01%.
    """
    output = io.StringIO()
    try:
        with redirect_stdout(output):
            yield
    finally:
        sys.stdout.write(output.getvalue())
    actual_lines = iter(normalize_output(output.getvalue()).split("\n"))
    for expected_line in expected_lines:
        if not any(are_lines_equivalent(expected_line, line) for line in actual_lines):
            raise AssertionError(f"The output lacks the line: {expected_line}")


def are_lines_equivalent(expected_line: str, actual_line: str) -> bool:
    """Return whether two lines have the same words and brackets, and close numbers."""
    expected_tokens, actual_tokens = _TOKEN.findall(expected_line), _TOKEN.findall(actual_line)
    is_error = bool(_ERROR_LABEL.search(expected_line))
    return len(expected_tokens) == len(actual_tokens) and all(
        _are_tokens_equivalent(expected, actual, is_error)
        for expected, actual in zip(expected_tokens, actual_tokens, strict=True)
    )


def _are_tokens_equivalent(expected: str, actual: str, is_error: bool) -> bool:
    if not (re.fullmatch(_NUMBER, expected) and re.fullmatch(_NUMBER, actual)):
        return expected == actual
    if is_error and abs(float(expected)) < _MAX_ROUNDING_ERROR:
        return abs(float(actual)) < max(_MAX_ROUNDING_ERROR, 10 * abs(float(expected)))
    if expected.lstrip("-").isdigit():
        return float(expected) == float(actual)
    return math.isclose(
        float(expected), float(actual), rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE
    )


class _FailureRecorder:
    """A pytest plugin that stores the exceptions of tests and of their collection."""

    def __init__(self) -> None:
        self.errors: list[BaseException] = []

    def pytest_exception_interact(self, call: Any) -> None:
        error = call.excinfo.value
        is_wrapped = type(error).__name__ == "CollectError" and error.__cause__
        self.errors.append(error.__cause__ if is_wrapped else error)


def run_pytest(node_id: str, notebook_module: str = "") -> None:
    """Run the pytest or unittest test `node_id` in this process, and raise its first error.

    The test file can import the notebook's variables from the module `notebook_module`.
    """
    import types
    from unittest.mock import patch

    import pytest

    recorder, loaded_modules = _FailureRecorder(), set(sys.modules)
    options = ["-qx", "--tb=no", "--capture=no", "--rootdir=.", "--confcutdir=."]
    options += ["-c", os.devnull, "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"))
        stack.enter_context(patch.object(sys, "dont_write_bytecode", True))
        stack.enter_context(redirect_stdout(io.StringIO()))
        if notebook_module:
            sys.modules[notebook_module] = module = types.ModuleType(notebook_module)
            vars(module).update(_get_caller_globals())
        exit_code = pytest.main([*options, node_id], plugins=[recorder])
    # A test module holds the answers that it imported, so the next run must import it again.
    test_module = os.path.basename(node_id.partition(".py::")[0])  # noqa: PTH119
    for name in sys.modules.keys() - loaded_modules:
        if name.rpartition(".")[2] in (test_module, "conftest", notebook_module):
            del sys.modules[name]
    if recorder.errors and isinstance(recorder.errors[0], Exception):
        raise recorder.errors[0]
    if exit_code:
        reason = recorder.errors[0] if recorder.errors else f"pytest's exit code is {exit_code}"
        raise AssertionError(f"{node_id} failed: {reason}")
    print("Test passed.")


def _get_caller_globals() -> dict[str, Any]:
    """Return the globals of the nearest frame outside this module."""
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    return frame.f_globals if frame else {}


def seed_cells(seed: int, variable: str = "") -> None:
    """Before each later cell, seed `random` and NumPy with `seed`, or assign it to `variable`.

    Consecutive `run_test` cells count as one cell, as the tests of one question do in Otter.
    """
    import numpy as np

    namespace = _get_caller_globals()
    follows_test = False

    def apply_seed(info: Any = None) -> None:
        nonlocal follows_test
        is_test = f"@{__name__}.run_test" in getattr(info, "raw_cell", "")
        if variable:
            namespace[variable] = seed
        elif not (is_test and follows_test):
            np.random.seed(seed)
            random.seed(seed)
        follows_test = is_test

    apply_seed()
    register_callback("pre_run_cell", apply_seed)
