"""A diagnosis is passed from evaluation to the gradebook as one value."""

import io
import pickle

from support.exercises import evaluate_answer, make_suite

from autograder.grading.container.executor import _ResultUnpickler
from autograder.worker.job import CellScore


def test_cell_score_with_a_diagnosis_code_passes_the_container_unpickler():
    result = evaluate_answer(make_suite(lambda x: x, {"x": 2.0}), lambda x: 3.0)
    score = CellScore(0.0, 1.0, result.message, result.diagnosis)
    received = _ResultUnpickler(io.BytesIO(pickle.dumps(score))).load()
    assert received == score
    assert repr(received.cause) == "'argument ignored'"
