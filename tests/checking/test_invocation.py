"""A failure of the check's own code is not reported as the answer's exception."""

import dataclasses
from dataclasses import replace
from types import TracebackType

import pytest
from support import exercises

from gdutils.analysis.source import is_library_file
from gdutils.checking.invocation import capture_error, invoke_answer
from gdutils.checking.models import CHECK_ERROR, Case
from gdutils.diagnostics.fault_localization import localizer

IDENTITY_SUITE = exercises.make_suite(lambda x: x, {"x": 1})


@pytest.mark.parametrize(
    "overrides",
    [
        {"call": "gdutils.standins.digits.renamed"},
        {"cases": (Case({"x": {"$given": "gdutils.data.renamed", "settings": {}}}, 1),)},
        {"cases": (Case({"x": {"$given": "gdutils.data.load_digits", "settings": {"a": 1}}}, 1),)},
    ],
    ids=["missing call", "missing mock", "mock raises"],
)
def test_a_case_that_cannot_be_prepared_is_a_check_error(overrides):
    check_result = exercises.check_source(
        replace(IDENTITY_SUITE, **overrides), "def f(x):\n    return x"
    )
    assert check_result.status == CHECK_ERROR and "Your code" not in check_result.message


def test_a_traceback_without_a_line_number_is_reported():
    frame = exercises.run_cell("import sys\nframe = sys._getframe()")["frame"]
    function = exercises.run_cell("def f():\n    raise KeyError(1)")["f"]
    function.__code__ = function.__code__.replace(co_linetable=b"\xff" * 8)
    with pytest.raises(KeyError) as exc_info:
        function()
    error = exc_info.value.with_traceback(TracebackType(exc_info.tb, frame, 0, 2))
    assert (capture_error(error).error, capture_error(error).line) == (
        "KeyError",
        "frame = sys._getframe()",
    )


def test_unformattable_exception_is_attributed_to_the_answer():
    source = "class Odd(Exception):\n    def __str__(self): return 1\ndef f(x):\n    raise Odd"
    assert exercises.check_source(IDENTITY_SUITE, source).cause.name == "raises Odd"


def test_generator_error_in_argument_is_attributed_to_the_answer():
    suite = exercises.make_suite(len, {"items": [1]})
    source = "def f(items):\n    items.append(1 / 0 for _ in 'a')\n    return 1"
    assert (
        exercises.evaluate_answer(suite, exercises.run_cell(source)["f"]).cause.name
        == "raises ZeroDivisionError"
    )


def test_mutated_data_frame_is_detected():
    case = {"table": {"$given": "pandas.DataFrame", "settings": {"data": {"a": [1, 2]}}}}
    (call_result,) = invoke_answer(lambda table: table.insert(1, "b", 0), "", [case]).call_results
    assert call_result.mutated_arguments == ["table"]


def test_library_file_is_identified_by_directory():
    assert is_library_file(pytest.__file__) and is_library_file(dataclasses.__file__)
    assert not is_library_file("/home/ada/my-packages/lab.zip.d/helpers.py")


def test_localization_error_is_logged_and_keeps_check_result(monkeypatch, caplog):
    monkeypatch.setattr(localizer, "_locate_by_search", lambda *_: 1 / 0)
    monkeypatch.setattr(localizer._logger, "propagate", False)
    monkeypatch.setattr(localizer._logger, "handlers", [caplog.handler])
    assert exercises.check_source(IDENTITY_SUITE, "def f(x):\n    return -x").status == "failed"
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]
