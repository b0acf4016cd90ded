"""Patches from passing answers indicate the faulty line, and never a line that they only bypass."""

import pytest

from gdutils.diagnostics.fault_localization.alignment.locations import (
    _classify_change,
    select_peers,
)
from gdutils.diagnostics.fault_localization.alignment.outline import build_outline, render_source
from gdutils.diagnostics.fault_localization.alignment.patch_search import PatchSearch

CASES = [[], [3], [-4, -2], [1, 5, 2], [7, 1], [-1, -6, -3]]
PEERS = [
    "def top(xs):\n if not xs:\n  return None\n m = xs[0]\n for x in xs:\n  if x > m:\n   m = x\n return m",  # noqa: E501
    "def top(items):\n    return max(items, default=None)",
]
RIGHT = """def top(values):
    '''Return the largest.'''
    if len(values) == 0:
        return None
    best = values[0]
    for value in values:
        if value > best:
            best = value
    return best"""


def load_source(source):
    def run_case(index):
        namespace = {}
        try:
            exec(source, namespace)
            return namespace["top"](list(CASES[index])) == max(CASES[index], default=None)
        except Exception:
            return False

    return run_case


def locate(source, peer_sources=PEERS):
    answer = build_outline(source, "top")
    peers = [build_outline(peer, "top") for peer in select_peers(source, "top", peer_sources)]
    patch = PatchSearch(answer, peers, load_source, len(CASES)).find_patch()
    changes = [_classify_change(answer.lines, change) for change in patch or ()]
    return sorted((line.number, category.name) for category, line in changes)


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"values[0]": "0"}, [(5, "WRONG_STATEMENT")]),
        ({"value > best": "value % 2"}, [(7, "WRONG_TEST")]),
        ({"    if len(values) == 0:\n        return None\n": ""}, [(3, "UNHANDLED_CASE")]),
        ({"    return best": "        return best"}, [(9, "OVER_INDENTED")]),
        ({"= value\n": "= value\n        break\n"}, [(9, "EXTRA_STATEMENT")]),
        ({"\n    return best": ""}, [(8, "MISSING_AFTER")]),
        ({"values[0]": "0", "> best": "< best"}, [(5, "WRONG_STATEMENT"), (7, "WRONG_TEST")]),
        ({}, []),
    ],
)
def test_patch_indicates_each_faulty_line(edits, expected):
    source = RIGHT
    for old, new in edits.items():
        source = source.replace(old, new)
    assert locate(source) == expected


def test_one_line_solution_does_not_blame_a_correct_return():
    assert locate(RIGHT.replace("values[0]", "0"), PEERS[1:]) != [(9, "WRONG_RETURN_VALUE")]


def test_outline_keeps_the_behaviour_and_the_line_numbers():
    outline = build_outline(f"import math\n{RIGHT}", "top")
    assert [line.number for line in outline.lines] == [2, 4, 5, 6, 7, 8, 9, 10]
    assert all(map(load_source(render_source(outline.lines)), range(len(CASES))))


@pytest.mark.parametrize(
    "source", ["def top(:", "top = 3", "def top(x):\n return " + "x+" * 5000 + "x"]
)
def test_unusable_peer_is_ignored(source):
    assert select_peers(RIGHT, "top", [source]) == []
