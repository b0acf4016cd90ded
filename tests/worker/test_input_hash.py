"""Tests of which notebook edits change the input hash of a graded cell."""

import json
from dataclasses import replace

import pytest
from support.gradebook_course import NotebookSources, make_cell, make_notebook

from autograder.worker.input_hash import compute_input_hashes
from gdutils.notebook.cells import read_cells

RELEASED_CELLS = read_cells(make_notebook(NotebookSources(why="YOUR ANSWER HERE")))
DOUBLE_IDS, QUAD_IDS = {"double", "test_double"}, {"quad", "test_quad"}
USES_TABLE = NotebookSources(helper="table = {'k': 2}\ndef factor():\n    return table['k']")
USES_MODULE = NotebookSources(helper="from mine import factor")


def compute_hashes(answers, files=None, added_cells=()):
    notebook_json = json.loads(make_notebook(answers))
    for index, added_cell in added_cells:
        notebook_json["cells"].insert(index, added_cell)
    return compute_input_hashes(
        read_cells(json.dumps(notebook_json).encode()), RELEASED_CELLS, files or {}
    )


def find_changed_ids(before, after):
    return {name for name in before if before[name] != after[name]}


@pytest.mark.parametrize(
    ("answers", "edit", "expected_ids"),
    [
        (NotebookSources(), {"helper": "def factor():\n    return 3"}, DOUBLE_IDS),
        (NotebookSources(), {"helper": "def factor():  # Two.\n\n  return 2"}, set()),
        (NotebookSources(), {"helper": NotebookSources().helper + "\ndef unused(): pass"}, set()),
        (NotebookSources(), {"helper": "def factor(:\n    return 2"}, DOUBLE_IDS),
        (NotebookSources(), {"scratch": "print(factor())\nx = 3"}, set()),
        (NotebookSources(), {"scratch": "factor = lambda: 5"}, DOUBLE_IDS),
        (NotebookSources(), {"double": NotebookSources().double + "  # Times two."}, DOUBLE_IDS),
        (NotebookSources(), {"why": "Because."}, {"why"}),
        (
            NotebookSources(quad="quad = lambda x: double(double(x))"),
            {"helper": ""},
            DOUBLE_IDS | QUAD_IDS,
        ),
        (USES_TABLE, {"scratch": "table['k'] = 3"}, DOUBLE_IDS),
        (USES_TABLE, {"scratch": "table.update(k=3)"}, DOUBLE_IDS),
        (
            NotebookSources(helper="import os\nfactor = lambda: os.X"),
            {"scratch": "os.getcwd()"},
            set(),
        ),
        (
            NotebookSources(helper="import os\nfactor = lambda: os.X"),
            {"scratch": "import os"},
            set(),
        ),
        (
            NotebookSources(helper="factor = lambda: eval('k')", scratch="k = 1"),
            {"scratch": "k = 2"},
            DOUBLE_IDS,
        ),
    ],
)
def test_an_edit_changes_only_the_hashes_of_dependent_cells(answers, edit, expected_ids):
    assert (
        find_changed_ids(compute_hashes(answers), compute_hashes(replace(answers, **edit)))
        == expected_ids
    )


@pytest.mark.parametrize(
    ("answers", "name", "expected_ids"),
    [
        (USES_MODULE, "mine.py", DOUBLE_IDS),
        (USES_MODULE, "deeper.py", DOUBLE_IDS),
        (USES_MODULE, "data/k.txt", DOUBLE_IDS),
        (USES_MODULE, "my working.pdf", set()),
        (NotebookSources(helper="%run mine.py"), "mine.py", DOUBLE_IDS | QUAD_IDS),
        (NotebookSources(why="See [this](my%20working.pdf)."), "my working.pdf", {"why"}),
        (NotebookSources(why="It is mine."), "mine.py", set()),
    ],
)
def test_the_hash_covers_referenced_student_files(answers, name, expected_ids):
    files = {"mine.py": b"import deeper", "deeper.py": b"open('data/k.txt')"}
    files |= {"data/k.txt": b"2", "my working.pdf": b"%PDF"}
    assert (
        find_changed_ids(
            compute_hashes(answers, files), compute_hashes(answers, files | {name: b"other"})
        )
        == expected_ids
    )


@pytest.mark.parametrize(
    ("answer", "index", "expected_ids"),
    [("See below.", 8, {"why"}), ("Because.", 1, set()), ("YOUR ANSWER HERE", 1, {"why"})],
)
def test_the_hash_of_a_written_answer_covers_added_cells(answer, index, expected_ids):
    before, after = (
        [(index, make_cell("own", text, "markdown"))] for text in ("It adds.", "It fails.")
    )
    answers = NotebookSources(why=answer)
    assert (
        find_changed_ids(
            compute_hashes(answers, added_cells=before), compute_hashes(answers, added_cells=after)
        )
        == expected_ids
    )


def test_the_hash_covers_image_attachments():
    before, after = (
        [
            (
                8,
                make_cell("own", "![](attachment:a)", "markdown")
                | {"attachments": {"a": {"p": data}}},
            )
        ]
        for data in "xy"
    )
    assert find_changed_ids(
        compute_hashes(NotebookSources(), added_cells=before),
        compute_hashes(NotebookSources(), added_cells=after),
    ) == {"why"}


def test_the_hash_excludes_a_locked_cell_but_covers_its_dependencies():
    def hash_with_locked_cell(source, helper):
        answers = NotebookSources(helper=helper, double="double = lambda x: given() * x")
        return compute_hashes(answers, added_cells=[(2, make_cell("given", source, locked=True))])

    before = hash_with_locked_cell("given = lambda: k", "k = 2")
    assert find_changed_ids(before, hash_with_locked_cell("given = lambda: +k", "k = 2")) == set()
    assert (
        find_changed_ids(before, hash_with_locked_cell("given = lambda: k", "k = 3")) == DOUBLE_IDS
    )
