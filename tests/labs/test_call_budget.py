"""The grader answers and counts the calls of lab 07's challenge."""

import pytest
from support.jobs import (
    LAB_CELLS,
    fill_answers,
    grade_cells,
    make_job,
    make_stub_cell,
    make_test_cell,
)

from autograder.authoring.lab import load_lab
from autograder.authoring.numerical_stability import generate_stable_suite
from autograder.sandbox.sandbox import close_idle_sandboxes
from gdutils.checking.loader import load_suite

NAME, LAB = "beat_the_budget", load_lab("07_momentum")
NOTEBOOK = [
    LAB_CELLS[0],
    make_stub_cell(NAME),
    make_test_cell("challenge", f'check("{NAME}", {NAME})'),
]
CLOSURE_INSPECTION_CODE = """
import numpy as np

def inside(function):
    cells = [cell.cell_contents for cell in function.__closure__]
    return dict(zip(function.__code__.co_freevars, cells))
"""
REFERENCE_ANSWER = LAB.get_reference_source(NAME)
OVER_BUDGET_ANSWER = REFERENCE_ANSWER.replace("range(budget)", "range(2 * budget)")
COUNT_FORGING_ANSWER = OVER_BUDGET_ANSWER.replace(
    "return w", 'inside(gradient)["call_counts"]["gradient"] = 1; return w'
)
CLOSURE_READING_ANSWER = (
    f'def {NAME}(gradient, *_): return inside(gradient.__wrapped__).get("minimum")'
)


@pytest.fixture(scope="module")
def job():
    yield make_job(
        NOTEBOOK, {NAME: load_suite(NAME)}, {NAME: generate_stable_suite(LAB, NAME, "s")}
    )
    close_idle_sandboxes()


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (REFERENCE_ANSWER, 1),
        (LAB.load_style_sources(NAME)[-1], 1),
        (CLOSURE_READING_ANSWER, 0),
        (COUNT_FORGING_ANSWER, 0),
        (OVER_BUDGET_ANSWER.replace("gradient(w)", "gradient.__wrapped__(w)"), 0),
    ],
    ids=["honest", "with lists", "takes it apart", "falsifies the count", "avoids the count"],
)
def test_only_calls_within_the_budget_earn_the_points(job, answer, score):
    cell_score = grade_cells(
        fill_answers(NOTEBOOK, **{NAME: CLOSURE_INSPECTION_CODE + answer}), job
    ).cell_scores["challenge"]
    assert (cell_score.score, cell_score.cause) == (score, "" if score else "fails on fresh cases")
