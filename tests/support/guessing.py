"""Strategies that guess a question's answer from its options alone."""

import re
from collections import Counter
from difflib import SequenceMatcher
from statistics import mean

NUMBER = r"-?\d+(?:\.\d+)?"


def score_highest(values, answer_index):
    """Return the chance of picking `answer_index` among the highest of `values`."""
    values = [round(value, 9) for value in values]
    return (values[answer_index] == max(values)) / values.count(max(values))


def rate_options(texts):
    """Return each strategy's rating of the option `texts`. A strategy picks its highest."""
    ratings = {
        "longest": [len(text) for text in texts],
        "shortest": [-len(text) for text in texts],
        "most similar": [
            sum(SequenceMatcher(None, text, other).ratio() for other in texts) for text in texts
        ],
    }
    if all(re.fullmatch(NUMBER, text) for text in texts):
        numbers = [float(text) for text in texts]
        average = mean(numbers)
        ratings |= {
            "largest": numbers,
            "smallest": [-number for number in numbers],
            "middle": [int(min(numbers) < number < max(numbers)) for number in numbers],
            "nearest to the mean": [-abs(number - average) for number in numbers],
            "has an opposite": [int(number != 0 and -number in numbers) for number in numbers],
        }
    return ratings


def measure_strategies(questions):
    """Return the mean score of each strategy on `questions`, which share a generator."""
    scores = Counter()
    for question in questions:
        for name, ratings in rate_options([option.text for option in question.options]).items():
            scores[name] += score_highest(ratings, question.answer_index)
    answers = Counter(question.options[question.answer_index].text for question in questions)
    scores["commonest answer"] = max(answers.values())
    return {name: score / len(questions) for name, score in scores.items()}
