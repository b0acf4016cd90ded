"""Which markers are recognised, and what counts as a solution between them."""

import json
from textwrap import indent

import pytest

from autograder.authoring.solution_markers import find_marked_solution
from autograder.utils.paths import LABS_DIRECTORY

MARKER_PAIRS = [
    ("### START CODE HERE ### (≈ 2 lines of code)", "### END CODE HERE ###"),
    ("### START CODE HERE (REPLACE 'None' with your code) ###", "### END CODE HERE ###"),
    ("# start code here", "# end code here"),
    ("#START YOUR CODE HERE", "#END YOUR CODE HERE"),
    ("# *****START OF YOUR CODE (DO NOT DELETE)*****", "# *****END OF YOUR CODE*****"),
    ("# TODO: Compute the mean.   #\n######", "######\n#     END OF YOUR CODE    #"),
    ("# YOUR CODE STARTS HERE", "# YOUR CODE ENDS HERE"),
    ("### YOUR CODE HERE (~1 line)", "### END YOUR CODE"),
    ("# BEGIN_YOUR_CODE (our solution is 1 line)", "# END_YOUR_CODE"),
    ("# begin solution", "# end solution"),
    ("### START SOLUTION", "### STOP SOLUTION"),
    ("# SOLUTION-START", "# SOLUTION-END"),
    ("# BEGIN PROBLEM 3", "# END PROBLEM 3"),
    ("#<SOL>", "#</SOL>"),
    ("# <solution>", "# </solution>"),
    ("// BEGIN ANSWER", "// END ANSWER"),
    ("<!-- begin answer -->", "<!-- end answer -->"),
    ("### START CODE HERE ###", ""),
]
SOLUTIONS = [
    "return x * 2",
    "total = 42",
    "w = np.zeros((n, 1))\nb = 0",
    "y = x[..., None]",
    "y = x.sum(axis=None)",
    "y = table.get(key, None)",
    "best = None\nfor x in xs:\n    if best is None:\n        best = x",
    "y = np.dot(\n    x,\n    w,\n)\npass",
    "choice = 'B'",
    "if x: return x + 1",
    "xs.sort()",
    "The terms 1, 2, ... n cancel.",
]
STUBS = [
    "",
    "pass",
    "...",
    "# Use np.dot(x, w).\n\n# y = None",
    '"""Return the mean.\nUse np.mean(x)."""',
    "# YOUR CODE HERE\nraise NotImplementedError()",
    'raise Exception("Not written yet")',
    "y = None\nreturn y",
    "w, b = None, None\ncost = 0.0\nitems = []",
    "y =  # Complete this line.",
    "for i in range(None):\n    grads['w' + str(i)] = None",
    "y = np.dot(None, None)",
    "y = np.mean(...)\nz = ... + 1",
    "y = model.fit(____, ____)",
    "y = <FILL IN>",
    "print('Write me')",
    "answer = 'your answer here'",
    "_Type your answer here, replacing this text._",
]


def find_solution_in_cells(*cells):
    """Search a notebook of `cells`: each is a code source, or a (type, source, metadata) tuple."""
    triples = [("code", cell, {}) if isinstance(cell, str) else cell for cell in cells]
    keys = ("cell_type", "source", "metadata")
    notebook = {"cells": [dict(zip(keys, triple, strict=True)) for triple in triples]}
    return find_marked_solution(json.dumps(notebook).encode())


@pytest.mark.parametrize(("begin", "end"), MARKER_PAIRS)
def test_solutions_between_markers_are_found_and_stubs_are_not(begin, end):
    for body in SOLUTIONS + STUBS:
        block = indent("\n".join([begin, body, end]), "    ")
        source = f"def f(x):\n    given = x + 1\n{block}\nprint(f(2) + 1)"
        is_solution = body in SOLUTIONS
        assert bool(find_marked_solution(source.encode())) == is_solution, body
        assert bool(find_solution_in_cells(source)) == is_solution, body
        assert (
            bool(find_solution_in_cells(("markdown", f"```python\n{source}\n```", {})))
            == is_solution
        )


def make_raw_cell(source):
    return ("raw", source, {})


def make_question(*cells):
    prompt = ("markdown", "Set `n` to the number of rows.", {})
    tests = [make_raw_cell("# BEGIN TESTS"), "n > 0", make_raw_cell("# END TESTS")]
    begin, end = make_raw_cell("# BEGIN QUESTION\nname: q1"), make_raw_cell("# END QUESTION")
    return [begin, prompt, *cells, *tests, end]


@pytest.mark.parametrize(
    "cells",
    [
        ["n = len(rows) # SOLUTION"],
        ["def f(y):\n    return y  # SOLUTION NO PROMPT"],
        ["n = 0 #SOLUTION"],
        ["# SOLUTION\nn = len(rows)"],
        ["#@title Solution\nn = len(rows)"],
        [("markdown", "**SOLUTION:** They cancel.", {})],
        [("markdown", "::: {.solution}\nThey cancel.\n:::", {})],
        [make_raw_cell("# BEGIN ANSWER"), "n = len(rows)", make_raw_cell("# END ANSWER")],
        make_question("n = len(rows)"),
        [("code", "n = len(rows)", {"tags": ["Solution"]})],
        [("code", "n = len(rows)", {"tags": ["otter_assign_solution_cell"]})],
        [("markdown", "They cancel.", {"tags": ["solution"]})],
        [("code", "n = len(rows)", {"solution2": "hidden"})],
    ],
)
def test_solutions_marked_by_line_cell_or_tag_are_found(cells):
    assert find_solution_in_cells(*cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["n = ... # SOLUTION"],
        ["x = solve(a, b)  # solution"],
        ["# Solution of the normal equations\nx = solve(a, b)"],
        ["# Start the code with a seed.\nrng = make_rng(1)"],
        ["# TODO: Try other rates.\nrate = 0.1"],
        ["# SOLUTION\n", "n = len(rows)"],
        [("markdown", "## Solution\nThe closed form is short.", {})],
        [("markdown", "Write between `### START CODE HERE ###` and\n`### END CODE HERE ###`.", {})],
        [("markdown", "<!-- BEGIN QUESTION -->\nWhy?\n<!-- END QUESTION -->", {}), "n = len(rows)"],
        ["# YOUR CODE HERE\npass", "plot(x)", ("markdown", "**End of question 1**", {})],
        [("markdown", "**Start your answer with a verb.**", {}), "plot(x)", "# End of code"],
        [make_raw_cell("# BEGIN QUESTION\nname: q1"), "n = ..."],
        make_question("rows = load()\nn = ..."),
        make_question(("code", "k = 2 + 1", {"nbgrader": {"solution": True}})),
        [("code", "n = ...", {"tags": ["solution"]})],
        [("code", "n = len(rows)", {"tags": ["resolution", "no-solution"]})],
        [("code", "k = 2 + 1", {"tags": ["solution"], "nbgrader": {"solution": True}})],
    ],
)
def test_stubs_comments_and_quoted_markers_are_not_solutions(cells):
    assert find_solution_in_cells(*cells) is None


def test_no_shipped_student_notebook_has_a_marked_solution():
    locations = [find_marked_solution(path.read_bytes()) for path in LABS_DIRECTORY.glob("*.ipynb")]
    assert locations and not any(locations)
