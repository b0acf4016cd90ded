"""The `start_quiz` function: ungraded practice on the student's own correct answer.

Each option is an HTML disclosure element that holds its explanation, so that the quiz needs neither
widgets nor a script, and works in every notebook editor.
"""

import sys
from collections.abc import Sequence
from html import escape
from random import Random
from typing import Any

from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.loader import load_suite
from gdutils.interactive import session
from gdutils.interactive.checks import render_inline_code
from gdutils.interactive.history import list_executed_cells
from gdutils.interactive.result_cache import diagnose_answer
from gdutils.quiz.listing import UnsuitableAnswerError
from gdutils.quiz.models import OPTION_LETTERS, QuizQuestion
from gdutils.quiz.questions import CODE_KINDS, QuestionFactory

_CORRECT_COLOUR, _WRONG_COLOUR = "46, 160, 67", "230, 80, 60"


class PracticeQuiz:
    """The questions that `start_quiz` has shown."""

    def __init__(self, questions: Sequence[QuizQuestion] = ()) -> None:
        self.questions = questions

    def answer(self, number: int, letter: str) -> None:
        """Print whether `letter` is the right option of question `number`, and why."""
        letter = str(letter).strip().upper()
        if not self.questions:
            print("This quiz has no questions.")
        elif number not in range(1, len(self.questions) + 1) or letter not in [*OPTION_LETTERS]:
            print(
                f"Give a question from 1 to {len(self.questions)} and a letter from "
                f'{OPTION_LETTERS[0]} to {OPTION_LETTERS[-1]}, as in answer(1, "B").'
            )
        else:
            print(_explain_option(self.questions[number - 1], OPTION_LETTERS.index(letter)))

    def _ipython_display_(self) -> None:
        """Display nothing, since `start_quiz` has displayed the questions."""


def start_quiz(name: str, answer: Any = None) -> PracticeQuiz:
    """Show new practice questions on your answer to exercise `name`, which must pass its check.

    `answer` is needed only if the function is not in a variable called `name`.
    """
    if session.is_unattended():
        return PracticeQuiz()
    if not isinstance(name, str):  # The quotes were omitted.
        name, answer = getattr(name, "__name__", str(name)), name
    name = name.strip()
    namespace = sys._getframe(1).f_globals
    try:
        questions = _create_questions(name, answer, namespace)
    except _NoQuizError as error:
        print(error)
        return PracticeQuiz()
    text = _format_text(name, questions)
    if hasattr(session.get_shell(), "kernel"):
        bundle = {"text/plain": text, "text/html": _render_html(name, questions)}
        session.get_shell().display_pub.publish(bundle)
    else:
        print(text)
    return PracticeQuiz(questions)


class _NoQuizError(Exception):
    """There are no questions to show. The message tells the student why."""


def _create_questions(name: str, value: Any, namespace: dict[str, Any]) -> list[QuizQuestion]:
    try:
        suite = load_suite(name)
    except ValueError as error:
        raise _NoQuizError(error) from None
    exercise_type = get_exercise_type(suite)
    value = namespace.get(name) if value is None else value
    if value is None and not exercise_type.reads_cells:
        raise _NoQuizError(
            f"{name} is not defined. Run the cell with your answer first. If it has another name, "
            f'pass it as you do to check: start_quiz("{name}", your_function).'
        )
    if diagnose_answer(suite, value, namespace).status != "passed":
        raise _NoQuizError(
            f'{name} does not pass yet. Run check("{name}", ...) to see why. '
            "The quiz is on an answer that passes."
        )
    cells = list_executed_cells(namespace) if exercise_type.reads_cells else ()
    rng = Random()
    try:
        factory = QuestionFactory(suite, exercise_type.load_answer(value, namespace, cells), rng)
    except UnsuitableAnswerError as error:
        raise _NoQuizError(f"There is no quiz on {name}, because your answer {error}.") from None
    questions = list(filter(None, map(factory.create_question, CODE_KINDS)))
    if not questions:
        raise _NoQuizError(
            f"There is no quiz on {name}: no small numbers were found on which it can be traced "
            "mentally. Try another exercise."
        )
    return [question.shuffle_options(rng) for question in questions]


def _explain_option(question: QuizQuestion, index: int) -> str:
    if index == question.answer_index:
        return f"✓ Right. {question.explanation}"
    return f"✗ Not this one. {question.options[index].explanation}"


def _format_listing(listing: str) -> str:
    return "\n".join(f"{number:>2} | {line}" for number, line in enumerate(listing.split("\n"), 1))


def _format_text(name: str, questions: list[QuizQuestion]) -> str:
    paragraphs = [f"Practice quiz on {name}", _format_listing(questions[0].listing)]
    for number, question in enumerate(questions, 1):
        options = (
            f"   {letter}) {option.text}"
            for letter, option in zip(OPTION_LETTERS, question.options, strict=True)
        )
        paragraphs.append("\n".join([f"{number}. {question.text}", *options]))
    usage = f'To answer in code: quiz = start_quiz("{name}"), and then quiz.answer(1, "B").'
    return "\n\n".join([*paragraphs, usage])


def _render_html(name: str, questions: list[QuizQuestion]) -> str:
    fragments = [
        f"<div><b>Practice quiz on {escape(name)}.</b> Work each question out without running "
        "code, then click an option. It is not graded. Run the cell again for new questions.</div>",
        '<pre style="margin: 8px 0; padding: 0; background: none; color: inherit">'
        f"{escape(_format_listing(questions[0].listing))}</pre>",
    ]
    for number, question in enumerate(questions, 1):
        fragments.append(
            f'<div style="margin: 12px 0 4px"><b>{number}.</b> '
            f"{render_inline_code(question.text)}</div>"
        )
        for index, option in enumerate(question.options):
            colour = _CORRECT_COLOUR if index == question.answer_index else _WRONG_COLOUR
            fragments.append(
                '<details style="margin-left: 1.2em"><summary style="cursor: pointer">'
                f"<b>{OPTION_LETTERS[index]}</b>&ensp;{render_inline_code(option.text)}</summary>"
                f'<div style="border-left: 4px solid rgb({colour}); padding: 4px 10px; '
                f'margin: 2px 0 6px; background: rgba({colour}, 0.12)">'
                f"{render_inline_code(_explain_option(question, index))}</div></details>"
            )
    # The "ignore" classes stop MathJax from interpreting dollar signs.
    classes = "gdlabs-quiz tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}" style="line-height: 1.5">{"".join(fragments)}</div>'
