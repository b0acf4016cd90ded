"""Select the code questions of one sheet from a student's correct answers."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any

from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.loader import load_suite
from gdutils.quiz.listing import UnsuitableAnswerError
from gdutils.quiz.models import QuestionKind, QuizQuestion, serialize_question
from gdutils.quiz.questions import CODE_KINDS, QuestionFactory

MIME_TYPE = "application/vnd.gdlabs.quiz"
MAX_LISTING_COUNT = 3
MAX_TOTAL_LINE_COUNT = 30
_MAX_FACTORY_COUNT = 6
# A trace question can be made from most code, so the other kinds get the first choice.
_SEARCH_ORDER = (QuestionKind.FAULT, QuestionKind.CONSEQUENCE, QuestionKind.TRACE)


def select_questions(
    answers: Mapping[str, Callable[[], Any]],
    kinds: Sequence[QuestionKind],
    rng: Random,
    max_line_count: int = MAX_TOTAL_LINE_COUNT,
) -> list[QuizQuestion]:
    """Return at most one question for each of `kinds`, of another kind if there is none of that.

    `answers` has a function that returns the answer, by exercise name. The questions are spread
    over two exercises if possible, and their listings have at most `max_line_count` lines.
    """
    pending_kinds = sorted(kinds, key=_SEARCH_ORDER.index)
    selected: dict[QuestionFactory, list[QuizQuestion]] = {}
    failures: set[tuple[QuestionFactory, QuestionKind]] = set()

    def add_question(factory: QuestionFactory, kind: QuestionKind) -> bool:
        if (factory, kind) not in failures and (question := factory.create_question(kind)):
            selected.setdefault(factory, []).append(question)
            return True
        failures.add((factory, kind))
        return False

    def fill_pending(factory: QuestionFactory, max_count: int) -> None:
        for kind in [*dict.fromkeys(pending_kinds), *pending_kinds]:
            has_room = kind in pending_kinds and len(selected.get(factory, ())) < max_count
            if has_room and add_question(factory, kind):
                pending_kinds.remove(kind)

    factory_count = 0
    for name in rng.sample(sorted(answers), len(answers)):
        is_full = len(selected) == MAX_LISTING_COUNT or factory_count == _MAX_FACTORY_COUNT
        if is_full or not pending_kinds:
            break
        if (factory := _create_factory(name, answers[name], rng)) is None:
            continue
        if sum(len(other.listing.lines) for other in [*selected, factory]) > max_line_count:
            continue
        factory_count += 1
        fill_pending(factory, len(kinds) if selected else (len(kinds) + 1) // 2)
        for earlier_factory in list(selected) if len(selected) > 1 else ():
            fill_pending(earlier_factory, len(kinds))
    for factory in list(selected):
        fill_pending(factory, len(kinds))
    for _ in pending_kinds:
        candidates = [(factory, kind) for factory in selected for kind in CODE_KINDS]
        rng.shuffle(candidates)
        if not any(add_question(*candidate) for candidate in candidates):
            break
    return [
        question
        for questions in selected.values()
        for question in sorted(questions, key=lambda question: CODE_KINDS.index(question.kind))
    ]


def _create_factory(
    name: str, load_answer: Callable[[], Any], rng: Random
) -> QuestionFactory | None:
    try:
        answer = load_answer()
    except Exception:  # It evaluates the student's variables, which a later cell may have deleted.
        return None
    try:
        return QuestionFactory(load_suite(name), answer, rng)
    except UnsuitableAnswerError:
        return None


def publish_questions(
    answers: Mapping[str, Callable[[], Any]], kinds: Sequence[str], seed: int, max_line_count: int
) -> None:
    """Select questions, and send them to the grader as a display output of the running cell.

    `answers` has a function that evaluates the second argument of `check`, by exercise name.
    """
    shell = sys.modules["IPython"].get_ipython()

    def load_answer(name: str) -> Any:
        exercise_type = get_exercise_type(load_suite(name))
        return exercise_type.load_answer(answers[name](), shell.user_ns, shell.executed_sources)

    loaders = {name: partial(load_answer, name) for name in answers}
    questions = select_questions(
        loaders, list(map(QuestionKind, kinds)), Random(seed), max_line_count
    )
    shell.display_pub.publish({MIME_TYPE: json.dumps(list(map(serialize_question, questions)))})
