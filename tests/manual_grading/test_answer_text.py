"""Test the parsing of marking guides, and the comparison of answers."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.authoring.marking_guide import parse_code_guide, parse_guide
from autograder.manual_grading.similarity import (
    count_shared_words,
    list_ngrams,
    normalize_answer,
    order_by_similarity,
    split_words,
)


@pytest.mark.parametrize(
    ("source", "model", "advice", "items"),
    [
        ("Yes.", "Yes.", "", []),
        ("- (1) Part of the model.", "- (1) Part of the model.", "", []),
        ("Yes.\n\n**Marking guide.** One point each.", "Yes.", "One point each.", []),
        (
            "Yes.\n\n**Marking guide.** Be kind.\n\n- (1) Two\n  lines.\n* (0,5) Half.\n"
            "- (−1 point) Off.\n- Not an item.",
            "Yes.",
            "Be kind.\n\n- Not an item.",
            [(1, "Two lines."), (0.5, "Half."), (-1, "Off.")],
        ),
        ("Yes.\n\n### Marking guide\n\n- (2) All.", "Yes.", "", [(2, "All.")]),
        (
            "Plot it.\n=== BEGIN MARK SCHEME ===\nAxes.\n- (1) Labels.\n=== END MARK SCHEME ===",
            "Plot it.",
            "Axes.",
            [(1, "Labels.")],
        ),
    ],
)
def test_guide_is_split_into_model_answer_advice_and_items(source, model, advice, items):
    guide = parse_guide(source)
    assert (guide.model_answer, guide.advice.split(), guide.rubric_items) == (
        model,
        advice.split(),
        items,
    )


def test_code_guide_is_parsed_from_comments():
    guide = parse_code_guide(
        "### BEGIN SOLUTION\nplot(x)\n# **Marking guide.** Look.\n# - (1) Axes.\n### END SOLUTION"
    )
    assert (guide.model_answer, guide.advice, guide.rubric_items) == (
        "plot(x)",
        "Look.",
        [(1, "Axes.")],
    )


@given(st.lists(st.text("abcé=+.1", min_size=1), min_size=1), st.randoms())
def test_normalization_ignores_case_and_whitespace(words, rng):
    text = "".join(rng.choice([" ", "  ", "\n", "\t", "\xa0"]) + word for word in words)
    assert normalize_answer(text.upper() + " ") == normalize_answer(" ".join(words))


@pytest.mark.parametrize("pair", [("1 2", "12"), ("x²", "x2"), ("-1", "1"), ("a<b", "a>b")])
def test_normalization_preserves_significant_differences(pair):
    assert normalize_answer(pair[0]) != normalize_answer(pair[1])


@pytest.mark.parametrize("size", [40, 1200])
def test_similar_answers_are_adjacent(size):
    rng = random.Random(0)
    topics = [rng.randrange(8) for _ in range(size)]
    texts = [
        " ".join(["it is so", *(f"w{topic}x{i}" for i in range(12) if rng.random() < 0.8)])
        for topic in topics
    ]
    order = order_by_similarity(list(map(split_words, texts)))
    assert sorted(order) == list(range(size))
    topic_change_count = sum(
        topics[index] != topics[next_index]
        for index, next_index in zip(order, order[1:], strict=False)
    )
    assert topic_change_count <= 14  # At best 7; 7/8 of `size` in random order.


@given(st.lists(st.sampled_from(["", "?", "a b", "a b", "c"]), max_size=6))
def test_similarity_order_is_permutation(texts):
    assert sorted(order_by_similarity(list(map(split_words, texts)))) == list(range(len(texts)))


@given(*[st.lists(st.sampled_from("ab"), max_size=30)] * 2)
def test_overlapping_ngrams_count_each_word_once(words, other_words):
    starts = [i for i in range(len(words) - 4) if "".join(words[i : i + 5]) in "".join(other_words)]
    covered_indices = {start + offset for start in starts for offset in range(5)}
    assert count_shared_words(list_ngrams(words), set(list_ngrams(other_words))) == len(
        covered_indices
    )
