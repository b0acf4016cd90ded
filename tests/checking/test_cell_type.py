"""A cell that assigns variables is run again on each case."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from support.exercise_types import STUB, build_exercise

from autograder.utils.errors import UserError
from gdutils.interactive.result_cache import diagnose_answer

GIVEN = "x = np.array([1.0, 2.0, 6.0])\ncount = len(x)\nhistory = []"
CALLS = "Call(x=rng.uniform(1, 5, n).round(2))"


@pytest.fixture(scope="module")
def mean(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cell")
    return build_exercise(directory, "mean = x.sum() / len(x)", "mean", calls=CALLS, given=GIVEN)


@pytest.mark.parametrize(
    "cells",
    [
        ["mean = x.sum() / count"],
        ["total = x.sum()", "mean = total / count"],
        ["def get_mean():\n    return x.sum() / size", "size = len(x)", "mean = get_mean()"],
        ["total = 0", "for item in x:\n    total += item", "mean = total / count"],
        ["for item in x:\n    history.append(item)\nmean = sum(history) / len(history)"],
        ["x = x / count", "mean = x.sum()"],
        ["x /= count\nmean = x.sum()"],
        ["mean = 0", "mean = x.mean()", "mean = float(mean)", "print(mean)", "mean"],
        ["mean = x.mean()\nassert mean == 3\nprint([0, 1, 2, 3][count])"],
        ["def store():\n    global mean\n    mean = x.mean()", "store()"],
        ["mean = x.mean()\nraise NotImplementedError()"],
        ["x = np.array([5.0, 1.0])  # An experiment.", "mean = x.mean()"],
        [
            "parts = [0.0]",
            "def add(items):\n    items[0] += x.mean()",
            "add(parts)",
            "mean = parts[0]",
        ],
        [
            "rows = [[item] for item in x]",
            "for row in rows:\n    row[0] /= count",
            "mean = np.sum(rows)",
        ],
        ["if count > 99:\n    mean = 0\nelse:\n    mean = x.mean()"],
        ["with np.errstate(all='ignore'):\n    total = x.sum()\n    mean = total / count"],
        ["try:\n    mean = x.mean()\nexcept ValueError:\n    mean = 0"],
    ],
)
def test_correct_answer_passes_however_it_is_split_into_cells(mean, cells):
    assert mean.check(*cells).message == "task: passed."


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        (["mean = 3.0"], "never reads `x`"),
        (["x = np.array([1.0, 2.0, 6.0])\nmean = x.mean()"], "assigns to `x` before it reads it"),
        (["mean = -x.mean()"], "sign"),
        (["mean = x.mean()", "mean = x.sum()"], "the length of `x`"),
        (["mean = None\nif count < 0:\n    mean = x.mean()"], "`mean` is None here"),
        (["mean = x.mean()", "mean = x.mean("], "SyntaxError"),
        (["mean = (x[0] + x[1] + x[2]) / 3"], ""),
        (["if count == 3:\n    mean = x.mean()"], "`mean`"),
    ],
)
def test_wrong_answer_fails_with_its_cause(mean, cells, advice):
    result = mean.check(*cells)
    assert result.status == "failed" and advice in result.message


@pytest.mark.parametrize("source", ["mean = ...", "mean = None\nraise NotImplementedError()"])
def test_placeholder_is_not_attempted(mean, source):
    assert mean.check(source).status == "not attempted"


def test_check_changes_no_variable_file_or_figure(mean, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace, cells = mean.run_cells("""
        import matplotlib.pyplot as plt
        x -= 1
        history.append(x.mean() + 1)
        mean = history[-1]
        figure = plt.figure()
        np.savetxt("x.txt", x)
        with open("mean.txt", "w") as file:
            file.write(str(mean))
    """)
    variables, figure_numbers = dict(namespace), plt.get_fignums()
    assert diagnose_answer(mean.suite, namespace["mean"], namespace, cells).status == "passed"
    assert namespace.keys() == variables.keys()
    assert all(namespace[name] is variables[name] for name in variables)
    assert (namespace["x"].tolist(), namespace["history"]) == ([0, 1, 5], [3])
    assert np.loadtxt("x.txt").tolist() == [0, 1, 5]
    assert (tmp_path / "mean.txt").read_text() == "3.0"
    assert plt.get_fignums() == figure_numbers


def test_parts_are_variables_and_example_data_is_replaced(tmp_path):
    example = "x = np.array([1.0, 4.0])\n"
    solution, fields = f"{example}low = x.min()\nhigh = x.max()", 'parts=["low", "high"]'
    exercise = build_exercise(tmp_path, solution, "low", fields, CALLS)
    assert exercise.check(f"{example}low, high = min(x), max(x)").status == "passed"
    assert exercise.check(f"{example}low, high = max(x), min(x)").cause.advice.startswith(
        "You assign `low` and `high` in the other order"
    )


def test_variable_that_the_cases_do_not_change_is_named(tmp_path):
    given, solution = "size, scale = 3, 2\nx = np.ones(size)", "mean = scale * x.mean()"
    exercise = build_exercise(tmp_path, solution, "mean", calls=CALLS, given=given)
    advice = exercise.check("mean = scale * x.sum() / size").cause.advice
    assert "reads `size`, which keeps the notebook's value" in advice


def test_infinite_loop_is_stopped_and_the_variables_are_restored(mean):
    source = "i = 3\nwhile i < len(x):\n    total = x[i]\nmean = x.mean()"
    namespace, cells = mean.run_cells(source)
    assert diagnose_answer(mean.suite, 3, namespace, cells).cause.name == "never stops"
    assert namespace["x"].tolist() == [1, 2, 6] and "total" not in namespace


def test_faulty_line_is_found(mean):
    result = mean.check(
        "total = 0\nfor i in range(1, count):\n    total += x[i]\nmean = total / count",
        has_search=True,
    )
    assert result.lines[0] == (2, "for i in range(1, count):")


def test_cell_may_change_its_input(tmp_path):
    given = "table = {'a': [1, 2]}\ntable['a'].append(5)"
    calls = "Call(table={'a': rng.integers(1, 99, n).tolist()})"
    exercise = build_exercise(tmp_path, "table['b'] = sum(table['a'])", "table", "", calls, given)
    assert exercise.check("table['b'] = 0", "table['b'] += sum(table['a'])").status == "passed"
    assert exercise.check("alias = table\nalias['b'] = sum(alias['a'])").status == "passed"
    assert exercise.check("table['b'] = 8").status == "failed"
    assert exercise.check(STUB).status == "not attempted"
    earlier_exercise = ["table['a'] = table['a'] * 2", "check = max\ncheck('earlier', str(table))"]
    assert exercise.check(*earlier_exercise, STUB).status == "not attempted"
    assert exercise.check(*earlier_exercise, "table['b'] = sum(table['a'])").status == "passed"
    assert exercise.check("table['b'] = sum(table['a'])", STUB).status == "passed"


def test_build_rejects_a_variable_that_the_lab_lacks(tmp_path):
    with pytest.raises(UserError, match="the lab has no `xs`"):
        build_exercise(tmp_path, "mean = x.mean()", "mean", "", "Call(xs=rng.random(n))", GIVEN)
