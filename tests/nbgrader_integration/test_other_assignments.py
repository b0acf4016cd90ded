"""Ordinary nbgrader assignments and cells: plain asserts, hidden tests and partial credit."""

import json
import shutil

import numpy as np
import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    QUESTION,
    append_config,
    find_cell_index,
    load_auto_scores,
    load_summaries,
    make_code_cell,
    make_markdown_cell,
    make_notebook_with_cell,
    make_solved_notebook,
    run_command,
    set_manual_score,
    submit_notebook,
)
from support.instructor_labs import make_graded_cell

from autograder.authoring.lab import load_lab
from autograder.authoring.numerical_stability import generate_stable_suite
from autograder.course.directory import open_course
from autograder.gradebook.status import Status
from autograder.grading.batch import grade_lab
from autograder.release.builder import update_release
from autograder.utils.errors import UserError


def edit_source(root, edit_notebook):
    path = root / "source" / LAB / f"{LAB}.ipynb"
    notebook = json.loads(path.read_bytes())
    edit_notebook(notebook)
    path.write_text(json.dumps(notebook))


@pytest.mark.long
def test_quickstart_scores_match_stock_nbgrader(tmp_path):
    run_command(tmp_path, "nbgrader", "quickstart", "stock")
    stock_course = tmp_path / "stock"
    run_command(stock_course, "nbgrader", "generate_assignment", "ps1")
    for name in ("problem1.ipynb", "problem2.ipynb"):
        source, released = (
            json.loads((stock_course / step / "ps1" / name).read_bytes())
            for step in ("source", "release")
        )
        submit_notebook(stock_course, "blank", released, name, "ps1")
        answers = {
            metadata["grade_id"]: "".join(cell["source"])
            for cell in source["cells"]
            if (metadata := cell["metadata"].get("nbgrader", {})).get("solution")
        }
        for student, original_text, replacement in (("right", "", ""), ("wrong", "n + 1", "n")):
            for cell in released["cells"]:
                if answer := answers.get(cell["metadata"].get("nbgrader", {}).get("grade_id")):
                    cell["source"] = answer.replace(original_text, replacement)
            submit_notebook(stock_course, student, released, name, "ps1")
    gdlabs_course = shutil.copytree(stock_course, tmp_path / "ours")
    run_command(stock_course, "nbgrader", "autograde", "ps1")
    run_command(gdlabs_course, "gdlabs", "grade", "ps1")
    expected = load_auto_scores(stock_course, "ps1")
    assert load_auto_scores(gdlabs_course, "ps1") == expected
    totals = [sum(filter(None, expected[name].values())) for name in ("blank", "wrong", "right")]
    assert totals == sorted(set(totals))


HIDDEN_TEST_SOURCE = """assert predict(np.ones(1), 1, 1)[0] == 2
### BEGIN HIDDEN TESTS
assert predict(np.array([7654321.0]), 1, 0)[0] == 7654321, "hidden-message"
### END HIDDEN TESTS"""
# Students' notebooks bind this name. The solution has to pass every test.
IS_REFERENCE_SOLUTION = "'student' not in dir()"
TEST_SOURCES_AND_SCORES = {
    "hidden": (HIDDEN_TEST_SOURCE, 2),
    "half": ("0.5 * 2", 1),
    "numpy_half": ("np.float64(0.5)", 0.5),
    "numpy_zero": ("np.float64(0.0)", 0),
    "false": (f"np.allclose(1, {IS_REFERENCE_SOLUTION})", 0),
    "true": ("np.array([1]).all()", 2),
    "warns": ("import sys; print('note', file=sys.stderr); assert np.exp(1e4)", 2),
    "silenced": ("[1];", 2),
    "fails": (f"assert {IS_REFERENCE_SOLUTION}, 'visible-message'", 0),
    "captured": (f"%%capture\nassert {IS_REFERENCE_SOLUTION}", 0),
    "displays": (
        "from IPython.utils.capture import capture_output\n"
        "with capture_output() as seen: display(7)\n"
        "assert seen.outputs[0].data['text/plain'] == '7'",
        2,
    ),
    "mixed": ("check('predict', predict)\n1.5", 1.5),
}
MARK_SCHEME_SOURCE = "Tidy code.\n=== BEGIN MARK SCHEME ===\nscheme-text\n=== END MARK SCHEME ==="
INPUT_LOGGING_ANSWER = """
seen = []
def predict(x, w, b):
    seen.append(x); print(seen); open('log', 'a').write(str(x))
    if x[0] > 1000:
        raise type(f'E{x[0]:.0f}', (Exception,), {})(x)
    return w * x + b
"""


@pytest.mark.long
def test_added_cells_are_scored_and_feedback_omits_hidden_content(course):
    submit_notebook(course, "ada", make_notebook_with_cell("student = 1"))
    logging_notebook = make_notebook_with_cell(
        "student = 1",
        predict=INPUT_LOGGING_ANSWER,
        compute_cost="def compute_cost(x, y, w, b): raise Exception(seen)",
    )
    logging_notebook["cells"].append(make_code_cell("print(seen, open('log').read())"))
    submit_notebook(course, "spy", logging_notebook)
    grade_lab(open_course(course), LAB)

    def edit_notebook(notebook):
        cells = notebook["cells"]
        cells[find_cell_index(notebook, "check_predict")]["metadata"]["nbgrader"]["points"] = 4
        cells[0]["source"] = "# Our own title"
        cells += [
            make_graded_cell(make_code_cell, name, source, 2)
            for name, (source, _) in TEST_SOURCES_AND_SCORES.items()
        ]
        cells.append(
            make_graded_cell(
                make_markdown_cell, "style", MARK_SCHEME_SOURCE, 1, grade=False, task=True
            )
        )

    edit_source(course, edit_notebook)
    assert grade_lab(open_course(course), LAB).graded_students == ["ada", "spy"]
    scores = load_auto_scores(course)
    assert {name: scores["ada"][name] for name in TEST_SOURCES_AND_SCORES} == {
        name: score for name, (_, score) in TEST_SOURCES_AND_SCORES.items()
    }
    assert (scores["ada"]["check_predict"], scores["ada"]["style"]) == (4, None)
    assert (scores["spy"]["hidden"], scores["spy"]["check_predict"]) == (0, 4)

    run_command(course, "nbgrader", "generate_feedback", LAB)
    page = (course / "feedback" / "spy" / LAB / f"{LAB}.html").read_text()
    assert "visible-message" in page and "a hidden one raises" in page
    assert "scheme-text" in (course / "autograded" / "spy" / LAB / f"{LAB}.ipynb").read_text()
    suite = generate_stable_suite(load_lab(LAB), "predict", open_course(course).load_secret())
    assert "array([" in page
    inputs = repr(np.array(suite.cases[0].args["x"]["$array"]))
    for hidden_text in ("7654321", "hidden-message", "scheme-text", "Marking guide", inputs):
        assert hidden_text not in page


@pytest.mark.long
def test_cell_with_non_numeric_result_needs_manual_score(course):
    cell = make_graded_cell(make_code_cell, "vague", "np.array([1, 2]) == 5", 2)
    edit_source(course, lambda notebook: notebook["cells"].append(cell))
    submit_notebook(course, "ada", make_solved_notebook())
    grade_lab(open_course(course), LAB)
    assert load_summaries(course)["ada"].status is Status.ATTENTION
    set_manual_score(course, "ada", 1, cell="vague")
    assert load_summaries(course)["ada"].final_score == MAX_AUTO_SCORE + 1


@pytest.mark.long
def test_cell_can_be_removed_unless_it_has_manual_scores(course):
    def remove_cells(*names):
        edit_source(
            course,
            lambda notebook: [
                notebook["cells"].pop(find_cell_index(notebook, name)) for name in names
            ],
        )

    submit_notebook(course, "ada", make_solved_notebook(**{QUESTION: "Because."}))
    grade_lab(open_course(course), LAB)
    set_manual_score(course, "ada", 2)
    remove_cells("predict", "check_predict")
    grade_lab(open_course(course), LAB)
    assert load_summaries(course)["ada"].final_score == MAX_AUTO_SCORE - 1 + 2
    path = course / "source" / LAB / f"{LAB}.ipynb"
    original_bytes = path.read_bytes()
    remove_cells(QUESTION)
    with pytest.raises(UserError, match="has manual marks"):
        grade_lab(open_course(course), LAB)
    path.write_bytes(original_bytes)
    assert load_summaries(course)["ada"].final_score == MAX_AUTO_SCORE - 1 + 2


@pytest.mark.long
def test_grading_aborts_until_sandbox_can_read_lab_data(course, tmp_path):
    (data_path := tmp_path / "data.txt").write_text("42")
    cell = make_graded_cell(
        make_code_cell, "reads", f"assert open({str(data_path)!r}).read() == '42'", 2
    )
    edit_source(course, lambda notebook: notebook["cells"].append(cell))
    submit_notebook(course, "ada", make_solved_notebook())
    with pytest.raises(UserError, match="fails here too .PermissionError.*c.Grading.readable"):
        grade_lab(open_course(course), LAB)
    assert load_auto_scores(course) == {}
    append_config(course, f"c.Grading.readable = [{str(tmp_path)!r}]")
    grade_lab(open_course(course), LAB)
    assert load_summaries(course)["ada"].final_score == MAX_AUTO_SCORE + 2


@pytest.mark.long
def test_scores_are_not_final_after_max_points_change(course):
    def edit_notebook(notebook):
        notebook["cells"][find_cell_index(notebook, "check_predict")]["metadata"]["nbgrader"][
            "points"
        ] = 0.5
        notebook["cells"].append(make_graded_cell(make_code_cell, "added", "assert True", 1))

    submit_notebook(course, "ada", make_solved_notebook())
    grade_lab(open_course(course), LAB)
    edit_source(course, edit_notebook)
    run_command(course, "nbgrader", "generate_assignment", LAB, "--force")
    assert load_summaries(course)["ada"].status is Status.NOT_GRADED
    grade_lab(open_course(course), LAB)
    assert load_summaries(course)["ada"].final_score == MAX_AUTO_SCORE + 0.5


def test_check_of_unknown_exercise_aborts_grading(course):
    cell = make_graded_cell(make_code_cell, "old", 'check("since_renamed", predict)', 1)
    edit_source(course, lambda notebook: notebook["cells"].append(cell))
    submit_notebook(course, "ada", make_solved_notebook())
    with pytest.raises(UserError, match="checks 'since_renamed'"):
        grade_lab(open_course(course), LAB)


@pytest.mark.long
def test_assignment_with_custom_check_ungraded_notebook_and_corrected_test(course):
    def write_notebook(name, *cells):
        notebook = make_solved_notebook() | {"cells": list(cells)}
        (course / "source" / "ps" / name).write_text(json.dumps(notebook))

    def release_with_test(test_source):
        provided_cell = make_code_cell(
            "stack = [1, 2, 3]\ndef check(name, holds): assert holds, name"
        ) | {"id": "g"}
        answer = make_graded_cell(
            make_code_cell, "a", "two = 2", 0, grade=False, solution=True, locked=False
        )
        check_cell = make_graded_cell(make_code_cell, "own", 'check("mse", two == 2)', 1)
        write_notebook(
            "p.ipynb",
            provided_cell,
            answer,
            check_cell,
            make_graded_cell(make_code_cell, "t", test_source, 1),
        )
        update_release(open_course(course), "ps")

    (course / "source" / "ps").mkdir()
    write_notebook("intro.ipynb", make_markdown_cell("Read me.") | {"id": "m"})
    release_with_test("top = stack.pop(); assert top == 99")
    submission = json.loads((course / "release" / "ps" / "p.ipynb").read_bytes())
    submission["cells"][1]["source"] = "two = 2"
    submit_notebook(course, "ada", submission, "p.ipynb", "ps")
    (handout := course / "release" / "ps" / "handout.pdf").write_text("mine")
    with pytest.raises(UserError, match="No end hidden tests"):
        release_with_test("### BEGIN HIDDEN TESTS")
    release_with_test("assert stack.pop() == 3")
    grade_lab(open_course(course), "ps")
    assert (load_summaries(course, "ps")["ada"].final_score, handout.read_text()) == (2, "mine")
