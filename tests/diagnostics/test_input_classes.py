"""A message names the class of inputs that fail, unless the cases could fit it by chance."""

import random
from dataclasses import replace

import pytest
from support.exercises import evaluate_answer, make_suite

ORDINARY_LISTS = ([4, 9, 2], [8, 3, 6, 1], [15, 12, 5, 20, 11], [16, 14, 30, 7], [2, 19, 6])


def get_advice(reference, answer, *calls):
    cause = evaluate_answer(make_suite(reference, *calls), answer).cause
    return cause.advice if cause else ""


def make_calls(*special_lists, **arguments):
    return [{"xs": xs, **arguments} for xs in (*ORDINARY_LISTS, *special_lists)]


def compute_running_sums(xs, window):
    return [sum(xs[i : i + window]) for i in range(len(xs) - window + 1)]


def count_vowels(text):
    return sum(character in "aeiou" for character in text.lower())


def find_winner(votes):
    return max(sorted(votes), key=votes.get)


@pytest.mark.parametrize(
    ("reference", "answer", "calls", "expected_text"),
    [
        (sum, lambda xs: xs[0] + sum(xs[1:]), make_calls([]), "except when `xs` is empty (1 of 6"),
        (
            sum,
            lambda xs: sum(set(xs)),
            make_calls([3, 7, 3], [5, 1, 8, 1]),
            "except when `xs` has a repeated value (2 of 7",
        ),
        (
            sum,
            lambda xs: sum(map(abs, xs)),
            make_calls([3, -7, 4], [5, 1, -8, 2]),
            "except when `xs` has a negative number",
        ),
        (
            max,
            lambda xs: max([0, *xs]),
            make_calls([3, -7, 4], [-5, -1, -8]),
            "the only one where all numbers in `xs` are negative",
        ),
        (
            min,
            lambda xs: min(xs[0], xs[1], *xs),
            make_calls([3], [8]),
            "except when `xs` has only one item",
        ),
        (
            lambda xs, limit: sum(x >= limit for x in xs),
            lambda xs, limit: sum(x > limit for x in xs),
            make_calls([10, 3, 12], [4, 11, 10, 13], limit=10),
            "except when `limit` equals an item of `xs`",
        ),
        (
            lambda xs, x: xs.index(x) if x in xs else -1,
            lambda xs, x: xs.index(x),
            [*({"xs": xs, "x": xs[1]} for xs in ORDINARY_LISTS), *make_calls(x=10)[:2]],
            "except when `x` is not in `xs`",
        ),
        (
            count_vowels,
            lambda text: sum(character in "aeiou" for character in text),
            [{"text": text} for text in ("owl", "Eel", "heron", "Otter", "mouse", "bee", "hare")],
            "except when `text` has an upper-case letter",
        ),
        (
            compute_running_sums,
            lambda xs, window: [xs[i] * window for i in range(len(xs) - window + 1)],
            [*make_calls(window=1)[:2], *make_calls(window=2)[:2], *make_calls(window=3)[2:]],
            "except when `window` is greater than 1",
        ),
        (
            lambda xs, mode: min(xs) if mode == "low" else max(xs),
            lambda xs, mode: min(xs) if mode == "low" else xs[-1] + 100,
            [*make_calls(mode="low"), *make_calls(mode="high")],
            "except when `mode` is 'high'",
        ),
        (
            find_winner,
            lambda votes: max(votes, key=votes.get),
            [
                {"votes": dict(zip("zyxw", xs, strict=False))}
                for xs in (*ORDINARY_LISTS, [7, 7, 1], [2, 9, 4, 9], [1, 1, 5])
            ],
            "except when `votes` has a tie for the largest value",
        ),
        (
            lambda xs: xs == sorted(set(xs)),
            lambda xs: xs == sorted(xs),
            make_calls([1, 2, 5], [1, 4, 4], [2, 2, 3, 8]),
            "except when `xs` has a repeated value",
        ),
    ],
)
def test_failing_class_is_named(reference, answer, calls, expected_text):
    assert expected_text in get_advice(reference, answer, *calls)


def test_empty_input_is_not_blamed_for_a_fault_that_other_calls_have():
    suite = make_suite(sum, *make_calls([]))
    message = evaluate_answer(suite, lambda xs: xs[len(xs)]).message
    assert "is empty" not in message
    assert "f(xs=[4, 9, 2])" in message


def test_separate_fault_on_empty_input_is_set_apart():
    calls = make_calls([], [3, 7, 3], [5, 1, 8, 1])
    advice = get_advice(sum, lambda xs: sum(set(xs)) + 0 * xs[0], *calls)
    assert "apart from empty inputs, your result is right except when `xs` has a rep" in advice


def test_one_passing_case_establishes_no_class():
    calls = [{"xs": xs} for xs in ([4, 9], [3, -7], [5, -1, 2], [-6, 2])]
    assert "when" not in get_advice(sum, lambda xs: sum(map(abs, xs)), *calls)


def test_random_failures_are_seldom_given_a_class():
    rng, claim_count = random.Random(0), 0
    for _ in range(60):
        lists = [[rng.randint(-3, 12) for _ in range(rng.randint(2, 6))] for _ in range(10)]
        failing_lists = rng.sample(lists, rng.randint(2, 8))
        advice = get_advice(
            sum,
            lambda xs, failing_lists=failing_lists: sum(xs) + 100 * (xs in failing_lists),
            *({"xs": xs} for xs in lists),
        )
        claim_count += " when " in advice
    assert claim_count <= 3


def test_description_of_the_passing_cases_replaces_a_derived_class():
    suite = make_suite(sum, *make_calls([3], [8]))
    cases = [replace(case, description="a single sample") for case in suite.cases[-2:]]
    suite = replace(suite, cases=(*suite.cases[:-2], *cases))
    advice = evaluate_answer(suite, lambda xs: sum(xs) ** len(xs)).cause.advice
    assert "In the calls checked, your result is right only for a single sample." in advice
