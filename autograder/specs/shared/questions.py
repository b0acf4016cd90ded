"""Build concept questions whose options do not reveal which one is correct."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from itertools import combinations
from math import isclose
from statistics import fmean
from typing import Any, TypeVar

from autograder.spec import Question, Rng
from gdutils.quiz.models import DISTRACTOR_COUNT

MAX_DECIMAL_COUNT = 3
MAX_ATTEMPT_COUNT = 60

Value = TypeVar("Value")
GeneratorFunction = Callable[[Rng], Question | None]


def draw_value(rng: Rng, *values: Value) -> Value:
    """Return one of `values`, with its type unchanged."""
    return values[rng.integers(len(values))]


def draw_signed(rng: Rng, *magnitudes: float) -> float:
    """Return one of `magnitudes` with a random sign."""
    return draw_value(rng, *magnitudes) * draw_value(rng, -1, 1)


def draw_distinct(rng: Rng, low: int, high: int, count: int) -> list[int]:
    """Return `count` distinct integers from `low` to `high` inclusive, in random order."""
    return [low + int(offset) for offset in rng.permutation(high - low + 1)[:count]]


def build_choice(text: str, options: Mapping[Any, str], answer: Any, explanation: str) -> Question:
    """Return a question whose `options` are each correct for other parameters in `text`.

    `options` maps each option to the explanation that is shown if it is chosen and wrong. If
    `answer` is drawn uniformly from them, then no property of an option identifies it.
    """
    wrong = {option: reason for option, reason in options.items() if option != answer}
    return Question(text, answer, wrong, explanation)


def balance_options(function: GeneratorFunction) -> GeneratorFunction:
    """Wrap a numeric generator so that its answer's rank among the options is uniform.

    Mistakes tend to lie on both sides of the answer and to share its digits, which would make a
    middle option, or the one most like the others, a good guess. So these properties are drawn
    first, and then parameters and wrong options that have them. The rank takes precedence.
    """

    @wraps(function)
    def draw_balanced(rng: Rng) -> Question | None:
        rank = int(rng.integers(DISTRACTOR_COUNT + 1))
        is_most_similar = rng.integers(DISTRACTOR_COUNT + 1) == 0
        is_nearest_to_mean = 0 < rank < DISTRACTOR_COUNT and rng.random() < 0.5
        best_question, best_match_count = None, -1
        for _ in range(MAX_ATTEMPT_COUNT):
            question = function(rng)
            if question is None or not (selections := _list_selections(question, rank)):
                continue
            question = replace(question, wrong=draw_value(rng, *selections))
            matches = [
                _is_answer_most_similar(rng, question) == is_most_similar,
                _is_answer_nearest_to_mean(rng, question) == is_nearest_to_mean,
            ]
            if all(matches):
                return question
            if sum(matches) > best_match_count:
                best_question, best_match_count = question, sum(matches)
        return best_question

    return draw_balanced


def _list_selections(question: Question, rank: int) -> list[dict[float, str]]:
    """Return each selection of wrong options of which `rank` are less than the answer."""
    answer = round(question.answer, MAX_DECIMAL_COUNT)
    wrong = {
        round(value, MAX_DECIMAL_COUNT): reason
        for value, reason in question.wrong.items()
        if _has_few_decimals(value)
    }
    if answer in wrong or not _has_few_decimals(question.answer):
        return []
    return [
        {value: wrong[value] for value in values}
        for values in combinations(wrong, DISTRACTOR_COUNT)
        if sum(value < answer for value in values) == rank
    ]


def _is_answer_most_similar(rng: Rng, question: Question) -> bool:
    """Return whether the answer shares most characters with the other options. Ties are drawn."""
    characters = [set(f"{value:g}") for value in (question.answer, *question.wrong)]
    similarities = [
        (sum(len(first & second) / len(first | second) for second in characters), rng.random())
        for first in characters
    ]
    return similarities[0] == max(similarities)


def _is_answer_nearest_to_mean(rng: Rng, question: Question) -> bool:
    """Return whether the answer is the option nearest to the mean of all. Ties are drawn."""
    values = [question.answer, *question.wrong]
    distances = [(round(abs(value - fmean(values)), 9), rng.random()) for value in values]
    return distances[0] == min(distances)


def _has_few_decimals(value: float) -> bool:
    """Return whether `value` is exact with MAX_DECIMAL_COUNT decimals."""
    return isclose(value, round(value, MAX_DECIMAL_COUNT), abs_tol=1e-9)
