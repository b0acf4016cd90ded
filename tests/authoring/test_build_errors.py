"""The build reports the location of an error in a lab or spec, and keeps the previous release."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat import from_dict
from support.courses import make_code_cell
from support.instructor_labs import (
    CUSTOM_LAB,
    EXERCISE,
    add_test,
    build_release,
    edit_notebook,
    replace_in_cell,
    snapshot_files,
    write_spec,
)

from autograder.authoring.mistake_edits import EditMismatchError, apply_edits
from autograder.authoring.student_notebook import update_heading_points
from autograder.utils.errors import UserError

CALL = "Call(guesses=rng.normal(size=3), goals=rng.normal(size=3))"
CASES = f"def cases(rng):\n    yield {CALL}\n    yield {CALL}\n"
EXERCISE_DEFINITION = "exercise = Exercise(cases=cases)"


def capture_build_error(root):
    files_before = (
        snapshot_files(root / "release"),
        snapshot_files(root / "source" / CUSTOM_LAB / "gdutils"),
    )
    with pytest.raises(UserError) as exc_info:
        build_release(root)
    assert (
        snapshot_files(root / "release"),
        snapshot_files(root / "source" / CUSTOM_LAB / "gdutils"),
    ) == files_before
    return str(exc_info.value)


@pytest.mark.parametrize(
    ("spec", "line", "message"),
    [
        (CASES + "exercise = Exercise(cases=cases", 5, "SyntaxError"),
        pytest.param(
            CASES + "exercise = Exercise(cases=cases, hint=[])", 5, "hint", marks=pytest.mark.long
        ),
        pytest.param(
            CASES + "exercise = Exercise(cases=cases, hints='One.')",
            5,
            "must be a list",
            marks=pytest.mark.long,
        ),
        pytest.param(CASES, 4, "end it with `exercise =", marks=pytest.mark.long),
        pytest.param(
            CASES + f"    yield 1 / 0\n{EXERCISE_DEFINITION}",
            5,
            "ZeroDivisionError",
            marks=pytest.mark.long,
        ),
        (CASES + f"    yield Call(goals=1, guesses=2)\n{EXERCISE_DEFINITION}", 5, "in that order"),
        pytest.param(
            CASES + f"    yield Call(guesses=print)\n{EXERCISE_DEFINITION}",
            5,
            "Given",
            marks=pytest.mark.long,
        ),
        pytest.param(
            CASES + f"    yield Call(guesses='a', goals=2)\n{EXERCISE_DEFINITION}",
            5,
            "raises",
            marks=pytest.mark.long,
        ),
        pytest.param(
            CASES + f"    yield dict()\n{EXERCISE_DEFINITION}",
            6,
            "must yield Call",
            marks=pytest.mark.long,
        ),
        pytest.param(
            f"def cases(rng):\n    yield Call(guesses=1, goals=2)\n{EXERCISE_DEFINITION}",
            4,
            "vary",
            marks=pytest.mark.long,
        ),
        pytest.param(
            CASES + "def rule(*_): pass\nexercise = Exercise(cases=cases, rule=rule)",
            6,
            "beside the notebook",
            marks=pytest.mark.long,
        ),
    ],
)
def test_invalid_spec_is_reported_with_line_number(custom_course, spec, line, message):
    path = write_spec(custom_course, spec)
    output = capture_build_error(custom_course)
    assert f"{path}, line {line}" in output and message in output


@pytest.mark.parametrize(
    ("cell_id", "old_text", "new_text", "message"),
    [
        ("setup_imports", "numpy as np", "numpi as np", "`setup_imports`, raises ModuleNotFound"),
        (EXERCISE, "# END SOLUTION", "", "no end solution"),
        ("check_mean_miss", '"mean_miss"', '"mean_mis"', "Write specs/ridge/mean_mis.py"),
        ("check_mean_miss", "check(", "if True: check(", "in a way that cannot be graded"),
        pytest.param(
            EXERCISE, "np.mean", "np.maen", "`mean_miss`, raises Attribute", marks=pytest.mark.long
        ),
        pytest.param(EXERCISE, "return ", "", "returns None", marks=pytest.mark.long),
        pytest.param(
            EXERCISE, "np.mean(", "iter(map).__class__ or (", "raises", marks=pytest.mark.long
        ),
        pytest.param(
            EXERCISE, "return ", "return object(), ", "cannot be compared", marks=pytest.mark.long
        ),
        pytest.param(
            EXERCISE,
            "    # BEGIN",
            "    return abs(guesses - goals).mean()\n    # BEGIN",
            "passes as students get it",
            marks=pytest.mark.long,
        ),
    ],
)
def test_invalid_cell_is_reported(custom_course, cell_id, old_text, new_text, message):
    replace_in_cell(custom_course, cell_id, old_text, new_text)
    assert message in capture_build_error(custom_course)


def test_check_without_answer_cell_is_reported(custom_course):
    edit_notebook(custom_course, lambda cells, find_index: cells.pop(find_index(EXERCISE)))
    assert "no answer cell above it defines `mean_miss`" in capture_build_error(custom_course)


def test_hidden_test_failing_on_reference_is_reported(custom_course):
    add_test(
        custom_course, "typo", "### BEGIN HIDDEN TESTS\nassert mean_mis(1, 2)\n### END HIDDEN TESTS"
    )
    assert "`typo`, raises NameError" in capture_build_error(custom_course)


@pytest.mark.long
def test_invalid_mistakes_and_styles_are_dropped_with_line_numbers(custom_course):
    path = write_spec(
        custom_course,
        CASES
        + """exercise = Exercise(cases=cases, mistakes=[
    Mistake("absent", "A.", {"np.sum": ""}),
    Mistake("garbled", "B.", {"guesses - goals": "guesses - * goals"}),
    Mistake("harmless", "C.", {"guesses - goals": "goals - guesses"}),
    Mistake("signs", "D.", {"np.abs": ""}, {"nowhere": ""}),
    Mistake("twin", "E.", {"np.abs": "+"}),
    Mistake("misspelt", "F.", {"np.abs": "np.abz"}),
])""",
    )
    (path.parent / "styles").mkdir()
    (path.parent / "styles" / path.name).write_text("\n# %%\nmean_miss = max\n")
    edit_notebook(
        custom_course,
        lambda cells, _: cells.append(make_code_cell("%time print(dropped)") | {"id": "demo"}),
    )
    output = build_release(custom_course)
    for line, reason in enumerate(
        ("0 times", "is not Python", "passes", "0 times", "distinguished from 'signs'", "is meant"),
        6,
    ):
        assert re.search(f"{re.escape(str(path))}, line {line}\\): it .*{reason}", output)
    assert "one way of the mistake 'signs'" in output and "styles/mean_miss.py, line 2" in output
    assert "which starts `%time print(dropped)`, raises NameError" in output
    case_file_text = (
        custom_course / "release" / CUSTOM_LAB / "gdutils/cases/ridge/mean_miss.json"
    ).read_text()
    assert re.findall(r'"cause": {"name": "(\w+)"', case_file_text) == ["signs"]


SOLUTION = "def f(m):\n{0}t = 0  # t += i\n{0}for i in range(m):\n{0}{0}t{1}+={1}i\n{0}return t"


@given(st.sampled_from(["  ", "    ", "\t", "        "]), st.sampled_from(["", " ", "  "]))
def test_edits_ignore_whitespace_and_comments(indent, space):
    def run_edited_solution(edits):
        namespace = {}
        exec(apply_edits(SOLUTION.format(indent, space), edits), namespace)
        return namespace["f"](4)

    assert run_edited_solution({"t += i": "t -= i"}) == -6
    assert run_edited_solution({"    return": "        return"}) == 0
    assert run_edited_solution({"range( m ):": "range(m):\n        t += 1"}) == 10
    for pattern in ("i", "ran", "t +"):
        with pytest.raises(EditMismatchError):
            run_edited_solution({pattern: ""})


def test_heading_points_equal_section_totals():
    def make_markdown_cell(text):
        return {"cell_type": "markdown", "source": text, "metadata": {}}

    def make_scored_cell(points):
        return make_code_cell("") | {"metadata": {"nbgrader": {"grade": True, "points": points}}}

    cells = [
        make_markdown_cell(
            "# Lab (9 points)\n## A (2 points)\n```\n# not a heading (7 points)\n```"
        ),
        make_scored_cell(1),
        make_markdown_cell("## B (1 point)"),
        make_scored_cell(2),
        make_scored_cell(0.5),
        make_markdown_cell("## Bonus, on paper (3 points)"),
    ]
    notebook = from_dict({"cells": cells})
    update_heading_points(notebook)
    points_labels = re.findall(r"\((.*?)\)", " ".join(cell.source for cell in notebook.cells))
    assert points_labels == ["3.5 points", "1 point", "7 points", "2.5 points", "3 points"]
