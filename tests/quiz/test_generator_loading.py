"""Test how an instructor's concept generators are loaded and drawn from."""

import pytest
from support.courses import LAB
from support.documentation import read_code_blocks

from autograder.course.directory import open_course
from autograder.course.release_record import is_release_current
from autograder.quiz.concepts import draw_question, load_course_generators, load_generators
from autograder.utils.errors import UserError

GENERATOR = """from autograder.spec import Question, QuestionGenerator
@QuestionGenerator
def add_tenths(rng):
    n = rng.integers(1, 4)
    return Question("?", answer={answer}, wrong={{0.3: "a", 7: "b", 8: "c"}}, explanation="")
"""


def write_generator(directory, text):
    (directory / "questions").mkdir(parents=True, exist_ok=True)
    (directory / "questions" / "mine.py").write_text(text)


def test_numbers_that_make_a_wrong_option_right_are_drawn_again(tmp_path):
    write_generator(tmp_path, GENERATOR.format(answer="n * 0.1"))
    (generator,) = load_generators(tmp_path)
    questions = [draw_question(generator, seed) for seed in range(30)]
    assert {item.options[item.answer_index].text for item in questions} == {"0.1", "0.2"}
    assert {question.answer_letter for question in questions} == set("ABCD")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GENERATOR.format(answer="7"), "never returned a Question with 3 distinct"),
        (GENERATOR.format(answer="m"), r"mine.py, line 5: NameError"),
        (GENERATOR.format(answer="n").replace("@QuestionGenerator", ""), "no function with"),
        ('excluded = ["typo"]', "'typo', which is no generator"),
    ],
)
def test_faulty_generator_is_located(tmp_path, text, message):
    write_generator(tmp_path, text)
    with pytest.raises(UserError, match=message):
        draw_question(load_generators(tmp_path)[0], 0)


def test_course_adds_and_excludes_generators_without_outdating_the_release(course):
    shipped_names = [item.name for item in load_course_generators(open_course(course), LAB)]
    text = GENERATOR.format(answer="n") + f"excluded = {shipped_names[:1]}"
    write_generator(course / "specs" / LAB, text)
    names = {item.name for item in load_course_generators(open_course(course), LAB)}
    assert names == {"add_tenths", *shipped_names[1:]}
    assert is_release_current(open_course(course), LAB)


def test_documented_generator_works(tmp_path):
    write_generator(tmp_path, read_code_blocks("quizzes.md", "python")[0])
    (generator,) = load_generators(tmp_path)
    assert len({draw_question(generator, seed).text for seed in range(20)}) > 5
