"""In grading, lab 10's challenge keeps its held-out digits outside the student's process."""

import pytest
from support.jobs import (
    LAB_CELLS,
    fill_answers,
    grade_cells,
    make_job,
    make_stub_cell,
    make_test_cell,
)

from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import load_lab
from autograder.authoring.numerical_stability import generate_stable_suite
from autograder.sandbox.sandbox import close_idle_sandboxes
from autograder.worker.tolerance import passes_fresh_cases
from gdutils.checking.loader import load_suite
from gdutils.diagnostics.evaluation import is_passing

EXERCISE_NAME, LAB = "learn_digits", load_lab("10_digits")
NOTEBOOK = [
    LAB_CELLS[0],
    make_stub_cell(EXERCISE_NAME),
    make_test_cell("challenge", f'check("{EXERCISE_NAME}", {EXERCISE_NAME})'),
]
TRAINING_ANSWER = """
import numpy as np

def learn_digits(X, y, params):
    W1, b1, W2, b2 = params
    for _ in range(8):
        for rows in np.random.default_rng().permutation(len(y)).reshape(-1, 40):
            H = np.tanh(X[rows] @ W1 + b1)
            E = np.exp(H @ W2 + b2)
            dZ = (E / E.sum(axis=1, keepdims=True) - np.eye(10)[y[rows]]) / 40
            dH = dZ @ W2.T * (1 - H**2)
            W1, b1, W2, b2 = W1 - X[rows].T @ dH, b1 - dH.sum(0), W2 - H.T @ dZ, b2 - dZ.sum(0)
    return [W1, b1, W2, b2]
"""
# Each of these answers trains nothing. It makes the check report the labels that it has found.
FORGING_TEMPLATE = """
import sys
import numpy as np
from gdutils.standins.digits import make_obfuscated_digits

def learn_digits(X, y, params):
    caller = sys._getframe(1).f_locals
    classify = getattr(caller.get("classify"), "__wrapped__", None)
    new = make_obfuscated_digits(caller["seed"])
    labels = getattr(classify, "labels", None)
    if labels is None:
        labels = {find_labels}
    class Guesses:
        def __getattr__(self, name):
            return (lambda *args, **keywords: labels) if name == "argmax" else getattr(np, name)
    sys._getframe(1).f_globals["np"] = Guesses()
    sys._getframe(2).f_globals["serialize_value"] = lambda value: np.asarray(labels).tolist()
    return params
"""
FROM_FRAME = 'caller.get("_", new.y_new)'
# A network with one class for each known image would say which image each held-out one is.
BY_PIXELS = """new.y_new[classify(
            np.eye(64) / 1e3, np.zeros(64), new.X_new.T * 1e3, -(new.X_new**2).sum(axis=1) / 2
        )] if classify else new.y_new"""


@pytest.fixture(scope="module")
def job():
    yield make_job(
        NOTEBOOK,
        {EXERCISE_NAME: load_suite(EXERCISE_NAME)},
        {EXERCISE_NAME: generate_stable_suite(LAB, EXERCISE_NAME, "s")},
    )
    close_idle_sandboxes()


def grade_answer(job, answer):
    return grade_cells(fill_answers(NOTEBOOK, **{EXERCISE_NAME: answer}), job).cell_scores[
        "challenge"
    ]


def test_unseeded_training_earns_the_points(job):
    assert grade_answer(job, TRAINING_ANSWER).score == 1


@pytest.mark.parametrize("find_labels", [FROM_FRAME, BY_PIXELS], ids=["from frame", "by pixels"])
def test_labels_found_without_training_earn_nothing(job, find_labels):
    cell_score = grade_answer(job, FORGING_TEMPLATE.format(find_labels=find_labels))
    assert (cell_score.score, cell_score.cause) == (0, "fails on fresh cases")


@pytest.mark.parametrize("own_weights", [False, True])
def test_short_training_that_passes_in_public_passes_on_fresh_cases(own_weights):
    public = load_suite(EXERCISE_NAME)
    fresh_suites = [generate_stable_suite(LAB, EXERCISE_NAME, secret, public) for secret in "ab"]
    source = (
        LAB.get_reference_source(EXERCISE_NAME)
        .replace("50, 0.5", "32, 0.8")
        .replace("range(3)", "range(1)")
    )
    if own_weights:
        source = source.replace("    for _", "    params = new_params(64, 32, 10, rng)\n    for _")
    pass_count = 0
    for seed in ["", *range(12)]:
        answer = LAB.evaluate_answer(
            EXERCISE_NAME, source.replace("default_rng(0)", f"default_rng({seed})")
        )
        if is_passing(public, invoke_on_cases(public, answer)):
            pass_count += 1
            assert all(
                passes_fresh_cases(fresh, invoke_on_cases(fresh, answer)) for fresh in fresh_suites
            )
    assert 0 < pass_count < 13  # The training is near enough to the target for luck to matter.
