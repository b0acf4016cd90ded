"""Tests of how timeouts and unseeded random numbers affect a score."""

import json
import math
from dataclasses import replace

import pytest
from support.courses import (
    load_auto_scores,
    load_references,
    make_solved_notebook,
    run_command,
    submit_notebook,
)
from support.jobs import (
    CORRECT_TRIPLE,
    LAB_CELLS,
    POLICY,
    fill_answers,
    get_scores,
    grade_cells,
    make_code_cell,
    make_job,
    make_test_cell,
    serialize_cells,
)

from autograder.authoring.lab import load_lab
from autograder.distribution.scaffolding import init_course
from autograder.worker.job import Submission
from autograder.worker.task import grade_submission
from gdutils.checking.loader import load_suite
from gdutils.interactive.result_cache import diagnose_answer
from gdutils.notebook.limits import Limits

SHORT_LIMITS = replace(POLICY, limits=Limits(cell_seconds=0.5, check_seconds=0.5))
SLOW_RANGE = "range(int(math.tau) * 10**12)"
SLOW_DOUBLE = f"""
import math
def spin():
    for i in {SLOW_RANGE}: pass
def double(x):
    if {{condition}}: spin()
    return 2 * x
"""
SLOW_CALL = SLOW_DOUBLE.format(condition="True")
SLOW_CELL = f"""
import math
factor = 2 + sum(0 for i in {SLOW_RANGE})
def double(x): return factor * x
"""
INDEPENDENT_TRIPLE = "def triple(x):\n    return 3 * x"
DIGITS_LAB = "10_digits"
UNSEEDED_EPOCH = """
def learn_digits(X, y, params):
    order = np.random.permutation(len(y))
    return network_epoch(X, y, params, order, 32, 0.5, network_gradient)
"""
BACKWARD_IN_LOOPS = """
def layer_backward(A, W, dZ):
    dA, dW = np.zeros(A.shape), np.zeros(W.shape)
    for row in range(len(A)):
        for i in range(len(W)):
            for j in range(W.shape[1]):
                dA[row, i] += dZ[row, j] * W[i, j]
                dW[i, j] += A[row, i] * dZ[row, j]
    return dA, dW, dZ.sum(axis=0)
"""


@pytest.fixture
def run_without_delay(editor, monkeypatch):
    """Run cells with `math.tau == 0`, so that the loops over SLOW_RANGE are empty."""

    def run_cells(cells):
        with monkeypatch.context() as patch:
            patch.setattr(math, "tau", 0)
            return editor.run_cells(cells)

    return run_cells


@pytest.mark.parametrize(
    ("answer", "reason"),
    [(SLOW_CALL, "mostly in `spin`"), (SLOW_CELL, "0.5 seconds")],
    ids=["public cases", "answer cell"],
)
@pytest.mark.parametrize("has_saved_pass", [False, True])
def test_a_timeout_scores_zero_unless_a_saved_record_shows_a_pass(
    run_without_delay, answer, reason, has_saved_pass
):
    cells = fill_answers(double=answer, triple=INDEPENDENT_TRIPLE)
    if has_saved_pass:
        cells = run_without_delay(cells)
    result = grade_cells(cells, make_job(policy=SHORT_LIMITS))
    assert get_scores(result)[:2] == [None if has_saved_pass else 0, 1]
    cell_score = result.cell_scores["check_double"]
    assert cell_score.cause == ("needs attention" if has_saved_pass else "too slow")
    assert reason in cell_score.message and "never" not in cell_score.message


def test_a_timeout_scores_zero_if_the_answer_was_edited_after_its_saved_pass(editor):
    cells = editor.run_cells(fill_answers(triple=INDEPENDENT_TRIPLE))
    cells[2] = replace(cells[2], source=SLOW_CALL)
    assert get_scores(grade_cells(cells, make_job(policy=SHORT_LIMITS)))[:2] == [0, 1]


def test_a_timeout_on_the_fresh_cases_needs_attention():
    cells = fill_answers(double=SLOW_DOUBLE.format(condition="x > 4"), triple=INDEPENDENT_TRIPLE)
    result = grade_cells(cells, make_job(policy=SHORT_LIMITS))
    assert get_scores(result)[:2] == [None, 1]
    message = result.cell_scores["check_double"].message
    assert "0.5 seconds" in message and "never" not in message


@pytest.mark.parametrize("answer", [SLOW_CALL, SLOW_CELL], ids=["test cell", "answer cell"])
@pytest.mark.parametrize(
    ("execution_count", "expected"), [(None, (0, "too slow")), (1, (None, "needs attention"))]
)
def test_a_plain_test_timeout_scores_zero_unless_the_test_ran_without_error(
    answer, execution_count, expected
):
    cells = [*LAB_CELLS[:3], make_test_cell("plain", "assert double(2) == 4")]
    notebook = json.loads(serialize_cells(fill_answers(cells, double=answer)))
    for cell in notebook["cells"]:
        cell["execution_count"] = execution_count
    submission = Submission({"tiny.ipynb": json.dumps(notebook).encode()})
    (result,) = grade_submission(make_job(cells, policy=SHORT_LIMITS), submission)
    assert (result.cell_scores["plain"].score, result.cell_scores["plain"].cause) == expected


def test_a_timeout_in_a_hidden_test_scores_zero():
    cells = [
        *LAB_CELLS[:3],
        make_test_cell("plain", "assert double(2) == 4", "assert double(5) == 10"),
    ]
    submitted_cells = fill_answers(cells, double=SLOW_DOUBLE.format(condition="x > 4"))
    cell_score = grade_cells(submitted_cells, make_job(cells, policy=SHORT_LIMITS)).cell_scores[
        "plain"
    ]
    assert (cell_score.score, cell_score.cause) == (0, "too slow")


def test_a_timeout_in_an_unrelated_cell_does_not_affect_scores():
    cells = fill_answers(
        double="def double(x): return x",
        triple=[make_code_cell("sum(range(10**13))"), CORRECT_TRIPLE],
    )
    assert get_scores(grade_cells(cells, make_job(policy=SHORT_LIMITS)))[:2] == [0, 0]


def test_a_plain_test_with_random_numbers_is_deterministic():
    source = "import random, numpy as np\nrandom.random() * np.random.default_rng().random()"
    cells = [make_test_cell("plain", source)]
    (score,) = {get_scores(grade_cells(cells, make_job(cells)))[0] for _ in range(3)}
    assert 0 < score < 1


@pytest.mark.long
def test_unseeded_training_scores_deterministically_and_matches_check(tmp_path):
    course = tmp_path / "course"
    init_course(course, [DIGITS_LAB])
    for index in range(20):
        submit_notebook(
            course,
            f"s{index}",
            make_solved_notebook(DIGITS_LAB, learn_digits=UNSEEDED_EPOCH),
            lab=DIGITS_LAB,
        )
    run_command(course, "gdlabs", "grade", DIGITS_LAB)
    points = {
        cells["check_learn_digits"] for cells in load_auto_scores(course, DIGITS_LAB).values()
    }
    answer = load_lab(DIGITS_LAB).evaluate_answer("learn_digits", UNSEEDED_EPOCH)
    status = diagnose_answer(load_suite("learn_digits"), answer).status
    assert points == {3 if status == "passed" else 0}


@pytest.mark.long
def test_an_unvectorized_backward_pass_meets_the_time_limit(tmp_path):
    course = tmp_path / "course"
    init_course(course, [DIGITS_LAB])
    submit_notebook(
        course,
        "ada",
        make_solved_notebook(DIGITS_LAB, layer_backward=BACKWARD_IN_LOOPS),
        lab=DIGITS_LAB,
    )
    run_command(course, "gdlabs", "grade", DIGITS_LAB)
    assert load_auto_scores(course, DIGITS_LAB)["ada"]["check_learn_digits"] == 3
    namespace = load_lab(DIGITS_LAB).build_namespace(
        load_references(DIGITS_LAB) | {"layer_backward": BACKWARD_IN_LOOPS}
    )
    check_result = diagnose_answer(load_suite("learn_digits"), namespace["learn_digits"])
    # A slow machine may need more than a notebook allows.
    assert check_result.status == "passed" or "mostly in `layer_backward`" in check_result.message
