"""Test questions on answers that are not plain functions in a notebook."""

from random import Random

import pytest
from support.exercise_types import NAME, build_exercise
from support.instructor_labs import grade_submissions, open_course_with_notices, submit_answers
from support.module_labs import MODULE_LAB, MODULE_PATH, STUDENT_MODULE, write_module_lab
from support.quiz_reader import find_correct_indices

from autograder.quiz.sheets import write_quiz_sheets
from autograder.release.builder import update_release
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.quiz.listing import UnsuitableAnswerError
from gdutils.quiz.questions import CODE_KINDS, QuestionFactory

CLASS = """
class Momentum:
    def __init__(self, rate):
        self.rate, self.velocity = rate, 0.0

    def step(self, gradient):
        self.velocity = 0.5 * self.velocity - self.rate * gradient
        return self.velocity
"""
CELL = """
total = 0
for error in errors:
    total += error**2
print(total)
cost = total / len(errors)
"""
STEP = '.call_method("step", gradient=between(rng, -3, 3))'


def create_factory(exercise):
    namespace, cells = exercise.run_cells(exercise.lab.cells[1].source)
    value = eval(exercise.lab.locations[NAME].expression, namespace)
    answer = get_exercise_type(exercise.suite).load_answer(value, namespace, cells)
    return QuestionFactory(exercise.suite, answer, Random(0))


@pytest.mark.parametrize(
    ("source", "expression", "calls", "edit", "last_line"),
    [
        (
            CLASS,
            "Momentum",
            f"Call(rate=between(rng, 0.1, 0.9)){STEP}{STEP}",
            {"- self.rate": "+ self.rate"},
            "    return obj.step(gradient_2)",
        ),
        (CELL, "cost", "Call(errors=away_from_zero(rng, n))", {"+=": "="}, "    return cost"),
    ],
    ids=["class", "cell"],
)
def test_answer_gets_all_kinds(tmp_path, source, expression, calls, edit, last_line):
    fields = f'mistakes=[Mistake("listed", "Advice.", {edit})]'
    exercise = build_exercise(tmp_path, source, expression, fields, calls, "errors = np.ones(3)")
    factory = create_factory(exercise)
    assert factory.listing.lines[-1] == last_line
    assert any(mutant.program and mutant.mistake_name == "listed" for mutant in factory.mutants)
    for kind in CODE_KINDS:
        assert find_correct_indices(factory.create_question(kind)) == [0]


def test_fixed_value_is_not_quizzed(tmp_path):
    with pytest.raises(UnsuitableAnswerError, match="different inputs"):
        create_factory(build_exercise(tmp_path, "rate = 0.25", "rate"))


@pytest.mark.long
def test_answer_in_a_module_is_quizzed(custom_course):
    write_module_lab(custom_course)
    course, _ = open_course_with_notices(custom_course)
    update_release(course, MODULE_LAB)
    path = submit_answers(custom_course, "ada", MODULE_LAB).parent / MODULE_PATH
    path.parent.mkdir(parents=True)
    path.write_text(STUDENT_MODULE)
    grade_submissions(custom_course, MODULE_LAB)
    (sheet,) = write_quiz_sheets(course, MODULE_LAB).sheets
    assert sheet.questions
    for question in sheet.questions:
        assert all(line in STUDENT_MODULE for line in question.listing.split("\n"))
        assert find_correct_indices(question) == [question.answer_index]
