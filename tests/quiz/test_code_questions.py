"""Test the questions that are made from a student's code, against an independent reader."""

import re
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.courses import load_references
from support.exercises import make_suite, run_cell
from support.quiz_reader import find_correct_indices

from autograder.authoring.lab import load_lab
from autograder.utils.paths import list_shipped_labs
from gdutils.checking.loader import load_suite
from gdutils.quiz.listing import UnsuitableAnswerError, extract_listing
from gdutils.quiz.mutations import list_mutations
from gdutils.quiz.questions import CODE_KINDS, QuestionFactory
from gdutils.quiz.selection import select_questions
from gdutils.quiz.values import is_simple_number

LISTS = [{"items": [14, 3, 27, 3, 8, 41, 14]}, {"items": [52, 7, 7, 19, 30, 2]}]
EXAMPLES = {
    "vectorized": (
        "import numpy as np\nf = lambda x, y: np.mean(np.abs(x - y)) * 2",
        [{"x": np.array([1.37, -2.5, 8.1, 0.3]), "y": np.array([0.21, 4.4, -3.9, 7.7])}],
    ),
    "list": (
        """
        def f(items):
            kept = []
            for item in items:
                if item not in kept:
                    kept.append(item)
            return kept
        """,
        LISTS,
    ),
    "string": (
        """
        def f(text):
            initials = ""
            for word in text.split():
                initials += word[0].upper()
            return initials
        """,
        [{"text": "portable network graphics are small"}, {"text": "as soon as possible, please"}],
    ),
    "dictionary": (
        """
        def f(words):
            counts = {}
            for word in words:
                counts[word] = counts.get(word, 0) + 1
            return counts
        """,
        [{"words": ["a", "b", "a", "c", "a", "b", "b"]}],
    ),
    "recursive": (
        """
        def f(n):
            if n <= 1:
                return 1
            return n * f(n - 1) + 1
        """,
        [{"n": 7}, {"n": 12}],
    ),
    "in place": (
        """
        def f(items):
            for i in range(1, len(items)):
                items[i] += items[i - 1]
        """,
        LISTS,
    ),
    "helper and constant": (
        """
        OFFSET = 3
        def shift(value):
            return value - OFFSET
        def f(items):
            größe = "é"; total = sum(shift(item) * 2 for item in items)
            return total + len(größe)
        """,
        LISTS,
    ),
    "table": (
        "def f(table):\n    return (table['price'] * table['count']).sum() - table['count'].max()",
        [{"table": pd.DataFrame({"price": [2.37, 8.1, 4.4, 9.9], "count": [12, 40, 7, 31]})}],
    ),
}


def make_questions(source, calls, seed=0):
    answer = run_cell(source)["f"]
    factory = QuestionFactory(make_suite(answer, *calls), answer, Random(seed))
    return list(filter(None, map(factory.create_question, CODE_KINDS)))


@pytest.mark.parametrize("name", EXAMPLES)
def test_any_function_gets_all_kinds_with_one_right_option(name):
    questions = make_questions(*EXAMPLES[name])
    assert tuple(question.kind for question in questions) == CODE_KINDS
    for question in questions:
        assert re.search("Step by step|The last steps", question.explanation)
        assert find_correct_indices(question) == [question.answer_index]


@settings(max_examples=15)
@given(st.lists(st.sampled_from("+-*"), min_size=3, max_size=3), st.integers(0, 1000))
def test_random_loop_has_one_right_option(operators, seed):
    source = """
        def f(items, k):
            total = 1
            for item in items:
                if item > k:
                    total = total {} (item {} k)
            return total {} k
    """.format(*operators)
    questions = make_questions(source, [call | {"k": 5} for call in LISTS], seed)
    assert questions
    for question in questions:
        assert find_correct_indices(question) == [question.answer_index]


def test_seed_decides_the_questions():
    first, repeated, other = (make_questions(*EXAMPLES["list"], seed) for seed in (1, 1, 2))
    assert first == repeated
    assert [question.text for question in first] != [question.text for question in other]


def test_wrong_options_come_from_known_mistakes():
    suite, answer = load_suite("compute_cost"), run_cell(load_references()["compute_cost"])
    factories = [QuestionFactory(suite, answer["compute_cost"], Random(seed)) for seed in range(6)]
    options = [item for f in factories for item in f.create_question(CODE_KINDS[0]).options[1:]]
    names = re.findall(r'known mistake: "(.*?)"', " ".join(item.explanation for item in options))
    assert len(names) > len(options) / 2
    assert set(names) <= {mistake.cause.name for mistake in suite.mistakes}


def test_listing_has_helpers_but_no_comments_or_docstrings():
    source = '''
        import numpy as xp
        SCALE = 2
        def double(x):  # Doubles.
            return SCALE * x

        def f(x):
            """Return 8 for 4.

            That is all.
            """
            # BEGIN SOLUTION
            label = "# kept"

            return xp.sum(double(x))
    '''
    assert extract_listing(run_cell(source)["f"]).lines == [
        *("SCALE = 2", "import numpy as xp", "def double(x):", "    return SCALE * x"),
        *("def f(x):", '    label = "# kept"', "    return xp.sum(double(x))"),
    ]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import random\ndef f(items):\n    return random.choice(items)", "`choice`"),
        ("DATA = list(range(500))\ndef f(items):\n    return DATA[items[0]]", "`DATA`"),
        ("import os\ndef f(items):\n    return len(os.sep) + items[0]", "`os`"),
        ("def f(items):\n" + "    items = items + []\n" * 30 + "    return items", "24 lines"),
        ("f = sum", "not a function"),
    ],
)
def test_code_that_a_reader_cannot_follow_is_rejected(source, reason):
    with pytest.raises(UnsuitableAnswerError, match=reason):
        make_questions(source, LISTS)


def test_no_question_depends_on_the_order_of_a_set():
    source = "def f(items):\n    return [2 * item + 1 for item in set(items + [0, 100])]"
    assert make_questions(source, LISTS) == []


def test_mutants_that_never_end_or_catch_every_error_are_stopped():
    source = """
        def f(n):
            total, i = 2, 0
            while i != n:
                try:
                    total = total + i * 2
                    i = i + 1
                except:
                    pass
            return total
    """
    questions = make_questions(source, [{"n": 9}])
    assert [find_correct_indices(question) for question in questions] == [[0]] * 3


def test_no_question_is_made_when_every_value_needs_a_calculator():
    source = "import math\ndef f(x):\n    return math.sqrt(2) * math.exp(x) + math.pi"
    assert make_questions(source, [{"x": 1.37}]) == []


@pytest.mark.parametrize("number", [0, -7, 144, 12.5, 2.25, 0.125, 0.3])
def test_simple_numbers(number):
    assert is_simple_number(number)


@pytest.mark.parametrize("number", [1 / 3, 0.1 + 0.2, 2.37, 4096, 47.25, float("nan")])
def test_numbers_that_are_not_simple(number):
    assert not is_simple_number(number)


def test_undefined_and_blank_answers_are_skipped():
    namespace = run_cell("def predict(x, w, b):\n    raise NotImplementedError()")
    run_cell(load_references()["compute_cost"], namespace)
    answers = {
        name: lambda name=name: namespace[name]
        for name in ("predict", "compute_cost", "compute_gradient")
    }
    questions = select_questions(answers, [*CODE_KINDS, *CODE_KINDS[:2]], Random(0))
    assert [question.topic for question in questions] == ["compute_cost"] * 5
    assert len({question.text.partition("`.")[0] for question in questions}) == 5


def test_suite_without_cases_is_rejected():
    with pytest.raises(UnsuitableAnswerError, match="no test cases"):
        QuestionFactory(replace(load_suite("predict"), cases=()), len, Random(0))


@pytest.mark.long
def test_every_key_for_every_shipped_style_agrees_with_an_independent_run():
    counts, longest_share = Counter(), 0.0
    for lab in map(load_lab, list_shipped_labs()):
        namespace = None
        for cell in lab.cells:
            if cell.cell_type == "code" and cell.grade_id and not cell.is_test:
                namespace = run_cell(cell.source, namespace)
        for name in lab.exercises:
            sources = [lab.get_reference_source(name), *lab.load_style_sources(name)]
            for seed, source in enumerate(sources):
                counts["answers"] += 1
                try:
                    answer = run_cell(source, dict(namespace))[name]
                    factory = QuestionFactory(load_suite(name), answer, Random(seed))
                except UnsuitableAnswerError:
                    continue
                imports = {k: v for k, v in factory.listing.namespace.items() if k[0] != "_"}
                questions = list(filter(None, map(factory.create_question, CODE_KINDS)))
                counts["quizzed answers"] += bool(questions)
                for question in questions:
                    assert find_correct_indices(question, imports) == [0], question
                    lengths = [len(option.text) for option in question.options]
                    assert len({option.text for option in question.options}) == 4
                    longest_share += (lengths[0] == max(lengths)) / lengths.count(max(lengths))
                    counts.update(["questions", question.kind.value])
                    counts["with a known mistake"] += "known mistake" in repr(question)
    print(counts, longest_share / counts["questions"])
    assert counts["quizzed answers"] > 0.6 * counts["answers"]
    assert min(counts[kind] for kind in CODE_KINDS) > 150
    assert counts["with a known mistake"] > 0.5 * counts["questions"]
    assert longest_share < 0.33 * counts["questions"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("return 2 * x / y", "`2 * x / y` becomes `2 + x / y`"),
        ("if 2 * x / y > 1:\n        return x", "`2 * x / y` becomes `2 + x / y`"),
        ("return abs(2 * x) / y", "`2 * x` becomes `2 + x`"),
    ],
)
def test_quoted_change_includes_the_code_whose_grouping_it_changes(line, expected):
    text = f"def f(x, y):\n    {line}"
    descriptions = {mutation.apply(text): mutation.description for mutation in list_mutations(text)}
    assert descriptions[text.replace("*", "+")] == f"in line 2, {expected}"
