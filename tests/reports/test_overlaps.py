"""Test which comments and wrong results the lab report lists as shared."""

import random
import textwrap
import time

import pytest

from autograder.reports.comments import extract_comments
from autograder.reports.lab_materials import LabMaterials
from autograder.reports.overlaps import Overlap, OverlapIndex, compute_rarity_limit
from gdutils.notebook.cells import Cell

TASK = "Return the mean of the squared errors over all the houses, divided by two, as one number."
STUB = f'def cost(errors):\n    """{TASK}"""\n    # YOUR CODE HERE\n    raise NotImplementedError()'
REFERENCE_COMMENT = "Squaring keeps opposite misses from cancelling out"
REFERENCE = f"""def cost(errors):
    ### BEGIN SOLUTION
    # {REFERENCE_COMMENT}
    squares = errors**2  # square them
    total = np.sum(squares)  # add up
    return total / (2 * len(errors))  # halve it
    ### END SOLUTION"""
MATERIALS = LabMaterials(
    [STUB],
    [REFERENCE],
    ("BEGIN SOLUTION", "END SOLUTION"),
    frozenset({"half left out"}),
    {"lab/test": ["lab/cost"]},
)
CORRECT_CODE = "return np.sum(errors**2) / (2 * len(errors))"
OWN_COMMENT = "my first attempt kept blowing up until Sam pointed out that the array was reused"
LONG_CODE = (
    "total = 0\nfor i in range(len(errors)):\n    square = errors[i] * errors[i]\n"
    "    total = total - square\ncount = 2 * len(errors)\nreturn total / count"
)


def make_cells(body, cause="", digest=""):
    source = "def cost(errors):\n" + textwrap.indent(body, "    ")
    return [
        Cell("code", source, nbgrader_metadata={"solution": True, "grade_id": "cost"}),
        Cell(
            "code",
            "check()  # BEGIN SOLUTION",
            nbgrader_metadata={"grade": True, "grade_id": "test"},
            gdlabs_metadata={"cause": cause, "result_digest": digest},
        ),
    ]


def build_index(*submissions, materials=MATERIALS):
    """Index `submissions` as s0, s1, ..., in a class with 20 correct answers."""
    index = OverlapIndex(materials)
    others = [make_cells(CORRECT_CODE), make_cells(LONG_CODE.replace("- square", "+ square"))] * 10
    for number, cells in enumerate([*submissions, *others]):
        index.add_submission(f"s{number}", {"lab": cells})
    return index


def list_groups(*submissions):
    return [overlap.submitters for overlap in build_index(*submissions).list_overlaps()]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"#BEGIN SOLUTION\n{CORRECT_CODE}", ["BEGIN SOLUTION"]),
        (f"{CORRECT_CODE}  # {REFERENCE_COMMENT.upper()}!", [f"{REFERENCE_COMMENT.upper()}!"]),
        ("a  # square them\nb  # add up\nc  # halve it", ["square them", "add up", "halve it"]),
        (f"{CORRECT_CODE}  # add up", None),
        (f"# YOUR CODE HERE\n# {TASK}\n{CORRECT_CODE}", None),
    ],
)
def test_reference_text_is_listed_beyond_coincidence(body, expected):
    assert build_index(make_cells(body)).reference_texts == ({"s0": expected} if expected else {})


def test_released_markers_and_comments_are_not_the_references():
    materials = LabMaterials([REFERENCE], [REFERENCE], MATERIALS.markers, frozenset(), {})
    index = build_index(make_cells(REFERENCE), make_cells(REFERENCE), materials=materials)
    assert (index.reference_texts, index.list_overlaps()) == ({}, [])


@pytest.mark.parametrize(
    "copy",
    [
        f"{CORRECT_CODE}  # {OWN_COMMENT}",
        "# Note: " + "\n# ".join(textwrap.wrap(OWN_COMMENT.title(), 30)) + "\nreturn (",
        f'"""{OWN_COMMENT}."""\n{CORRECT_CODE}',
    ],
)
def test_long_comment_is_found_after_reformatting(copy):
    [overlap] = build_index(make_cells(f"# {OWN_COMMENT}"), make_cells(copy)).list_overlaps()
    assert (overlap.submitters, overlap.comments) == (("s0", "s1"), [OWN_COMMENT])


@pytest.mark.parametrize(
    "body",
    [
        CORRECT_CODE,
        f"# Step one: {TASK}",
        "# compute the gradient of the cost with respect to w and b",
        textwrap.indent(LONG_CODE, "# "),
        f"print('# {OWN_COMMENT}')",
        "# " + "- " * 40,
    ],
)
def test_innocent_text_is_not_listed(body):
    assert list_groups(make_cells(body), make_cells(body)) == []


@pytest.mark.parametrize(
    ("first", "second", "cause", "is_listed"),
    [
        (
            "return np.sum(errors) * len(errors)",
            "return len(errors) * sum(errors)",
            "no diagnosis",
            True,
        ),
        (
            "return np.sum(errors**2) / 7.3",
            "return sum(errors * errors) / 7.3",
            "wrong value",
            True,
        ),
        (LONG_CODE, LONG_CODE.replace("total", "acc"), "wrong sign", True),
        ("answer = 0.4172", "answer = 0.4172", "wrong answer", True),
        ("answer = 3", "answer = 3", "wrong answer", False),
        ("return 0", "return 0", "no diagnosis", False),
        ("return np.sum(errors**2) / 2", "return np.sum(errors**2) / 2", "constant factor", False),
        ("return np.mean(errors**2)", "return np.mean(errors**2)", "half left out", False),
        (LONG_CODE, LONG_CODE, "earlier exercise", False),
    ],
)
def test_equal_wrong_results_are_listed_unless_easily_explained(first, second, cause, is_listed):
    groups = list_groups(make_cells(first, cause, "digest"), make_cells(second, cause, "digest"))
    assert groups == ([("s0", "s1")] if is_listed else [])


def test_frequent_or_different_wrong_results_are_not_listed():
    assert list_groups(*[make_cells(LONG_CODE, "no diagnosis", "digest")] * 5) == []
    assert (
        list_groups(*(make_cells(LONG_CODE, "no diagnosis", key) for key in ("a", "b", "", "")))
        == []
    )
    assert [compute_rarity_limit(count) for count in (5, 12, 30, 100, 1000)] == [2, 3, 4, 5, 16]


def test_answer_modules_are_compared():
    sources = [f"# END SOLUTION\n\n# {OWN_COMMENT}", f"# {OWN_COMMENT}"]
    index = build_index(
        *(
            [
                *make_cells("", "wrong sign", "digest"),
                Cell("code", f"{source}\n{LONG_CODE}", gdlabs_metadata={"module": "cost.py"}),
            ]
            for source in sources
        )
    )
    assert index.reference_texts == {"s0": ["END SOLUTION"]}
    assert index.list_overlaps() == [Overlap(("s0", "s1"), [OWN_COMMENT], ["lab/test"])]


def test_comments_of_arbitrary_text_come_from_that_text():
    rng, pieces = (
        random.Random(0),
        ["#", '"', "'", '"""', "\\", "\n", " ", "word ", "(", ":", "\0", "漢"],
    )
    for _ in range(500):
        source = "".join(rng.choices(pieces, k=30))
        for comment in extract_comments(source, ()):
            assert all(word in source for word in comment.words)


@pytest.mark.parametrize("piece", ['"\\', "'''x\"", "# word\n", "a  # b c\n"])
def test_large_cell_is_indexed_quickly(piece):
    start = time.process_time()
    build_index(make_cells(piece * 20_000))
    assert time.process_time() - start < 3
