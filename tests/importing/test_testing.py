"""The functions that run an imported assignment's tests."""

import numpy as np
import pytest

from gdutils.testing import expect_lines, run_test


def test_run_test_compares_output_and_result_as_a_doctest_does():
    run_test(expected_output="a\n'b'")(lambda: print("a") or "b")
    with pytest.raises(AssertionError, match=r"Count again.\n`1 \+ 1` gives 2; expected 3"):

        @run_test(expected_output="3", failure_message="Count again.")
        def test_sum():
            return 1 + 1


@pytest.mark.parametrize(
    "expected, value", [("True", np.True_), ("np.True_", True), ("[0.5]", [np.float64(0.5)])]
)
def test_numpy_scalars_match_python_scalars(capsys, expected, value):
    run_test(expected_output=expected)(lambda: value)
    assert capsys.readouterr().out == "Test passed.\n"


def test_expect_lines_allows_rounding_and_other_lines():
    with expect_lines("cost = [0.33333333 2.]", "All tests passed"):
        print("debug\ncost: [0.333334, 2.0]\n\x1b[92m All tests passed!")


@pytest.mark.parametrize("line", ["cost 0.34 100000", "cost -0.333 100000", "cost 0.333 100001"])
def test_expect_lines_rejects_other_numbers(line):
    with pytest.raises(AssertionError, match="lacks the line"), expect_lines("cost 0.333 100000"):
        print(line)
