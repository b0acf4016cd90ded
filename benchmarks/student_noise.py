"""Add to lab 02's simulated answers what makes a real class slower to grade."""

import json
from functools import cache

from autograder.authoring.lab import Lab
from benchmarks.diagnosis import ANSWERS_PATH

NOISE_PERIOD = 50  # The baseline's sample size. Its one loop is the quick kind, in its favour.
_INFINITE_LOOP_TEMPLATE = """def compute_cost(x, y, w, b):
    i, total = 0, 0
    while {}:
        total += (w * x[i] + b - y[i]) ** 2 + 1
    return total / (2 * len(x))"""
# The first two loops repeat their state. Only the timeout can end the third.
_LOOP_CONDITIONS = ("i < len(x)", "i != len(y)", "total >= 0")


def add_student_noise(lab: Lab, student_index: int, answers: dict[str, str]) -> dict[str, str]:
    """Return `answers` with the noise of the student at `student_index`.

    Of fifty students, one has an infinite loop and ten have a mistake that no spec lists. Twenty
    change the numbers in a demonstration, and five more change its code.
    """
    answers = dict(answers)
    if student_index % NOISE_PERIOD == 7:
        answers["compute_cost"] = _INFINITE_LOOP_TEMPLATE.format(
            _LOOP_CONDITIONS[student_index // NOISE_PERIOD % 3]
        )
    if student_index % 5 == 1:
        wrong_answer = _load_unlisted_answers(lab.name)[
            student_index // 5 % len(_load_unlisted_answers(lab.name))
        ]
        answers[wrong_answer["exercise"]] = wrong_answer["source"]
    if student_index % 2 == 0:
        demonstration = next(cell for cell in lab.cells if "x_train, 100, 150" in cell.source)
        arguments = f"{student_index}, 100" if student_index % 10 else f"w={student_index}, b=100"
        answers[demonstration.id] = demonstration.source.replace("100, 150", arguments)
    return answers


@cache
def _load_unlisted_answers(lab: str) -> list[dict[str, str]]:
    return [answer for answer in json.loads(ANSWERS_PATH.read_bytes()) if answer["lab"] == lab]
