"""No public case of a draft gives away a hidden test or another answer."""

import pytest
from support.drafting import draft_lab, list_case_arguments

HIDDEN_LAB = (
    """
    def cube(n):
        return n**3
    """,
    """
    assert cube(2) == 8
    assert cube(5) > 0
    ### BEGIN HIDDEN TESTS
    assert cube(3) == 27
    assert cube(5) == 125
    ### END HIDDEN TESTS
    """,
    """
    def shout(text, count):
        return text.upper() * count
    """,
    """
    ### BEGIN HIDDEN TESTS
    assert shout("xylophone", 4817) and shout("quartz", 4817)
    ### END HIDDEN TESTS
    """,
    """
    def spread(values):
        return max(values) - min(values)
    """,
    """
    result = spread([1.25, 9.75, 4.5])
    assert result > 0
    ### BEGIN HIDDEN TESTS
    assert result == 8.5
    ### END HIDDEN TESTS
    """,
    """
    def shrink(rate):
        return 1 - rate
    best_rate = 0.0375
    """,
    """
    assert shrink(best_rate) < 1
    """,
    """
    def halve(n):
        return n / 2
    """,
    """
    import hashlib
    assert hashlib.md5(str(halve(6)).encode()).hexdigest()
    """,
    """
    def double(n):
        return 2 * n
    twelve = double(6)
    """,
    """
    assert twelve % 2 == 0
    """,
    """
    def make_slope():
        return lambda x: 37 * x
    def apply(f, x):
        return f(x)
    """,
    """
    apply(make_slope(), 2), apply(lambda x: x + 1, 2)
    """,
)


@pytest.fixture(scope="module")
def drafts():
    return draft_lab(*HIDDEN_LAB)[0]


def test_a_hidden_input_is_never_drawn_or_quoted(drafts):
    numbers = {args["n"] for args in list_case_arguments(drafts["cube"])}
    assert {2, 4, 6} <= numbers
    assert not {3, 5} & numbers


def test_a_function_with_only_hidden_tests_gets_other_values(drafts):
    assert drafts["shout"].test_indices == (4,)
    for args in list_case_arguments(drafts["shout"]):
        assert args["text"] not in ("xylophone", "quartz")
        assert not {"x", "q", "z"} & set(args["text"])
        assert args["count"] != 4817


def test_a_visible_call_whose_result_a_hidden_test_reads_is_not_quoted(drafts):
    assert {"values": [1.25, 9.75, 4.5]} not in list_case_arguments(drafts["spread"])


def test_the_value_of_another_answer_is_not_quoted(drafts):
    assert "0.0375" not in drafts["shrink"].spec_source


def test_a_call_whose_result_is_hashed_is_never_a_case(drafts):
    assert {"n": 6} not in list_case_arguments(drafts["halve"])


def test_a_call_that_a_solution_makes_is_never_a_case(drafts):
    assert drafts["double"].test_indices == (12,)
    assert {"n": 6} not in list_case_arguments(drafts["double"])


def test_the_source_of_a_solution_is_never_a_function_argument(drafts):
    assert "x + 1" in drafts["apply"].spec_source
    assert "37" not in drafts["apply"].spec_source
