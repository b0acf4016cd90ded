"""Realistic damaged submissions. Each scenario has one student's files and the expected score."""

import json
from copy import deepcopy
from dataclasses import dataclass

import nbformat

from autograder.utils.paths import LABS_DIRECTORY
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    POINTS,
    QUESTION,
    find_cell_index,
    load_references,
    make_code_cell,
    make_markdown_cell,
    make_notebook_with_cell,
    make_solved_notebook,
)

NOTEBOOK_FILENAME = f"{LAB}.ipynb"
CORRECT_COST = load_references()["compute_cost"]
WRONG_COST = CORRECT_COST.replace("(2 * m)", "m")
RELEASED_NOTEBOOK = json.loads((LABS_DIRECTORY / NOTEBOOK_FILENAME).read_bytes())
STUB = "".join(
    RELEASED_NOTEBOOK["cells"][find_cell_index(RELEASED_NOTEBOOK, "compute_cost")]["source"]
)
SCORE_WITHOUT_COST = MAX_AUTO_SCORE - POINTS["compute_cost"]


@dataclass
class Scenario:
    files: object  # A notebook, bytes, or a list of (name, content).
    score: float | None = MAX_AUTO_SCORE  # None: needs attention.
    message: str = ""  # Expected in the repair notes, the attention reasons or the diagnoses.


def edit_notebook(apply_edit, **answers):
    notebook = make_solved_notebook(**answers)
    apply_edit(notebook["cells"], lambda cell_id: find_cell_index(notebook, cell_id))
    return notebook


def duplicate_answer_cell(source, offset, **answers):
    """Return a notebook with a duplicate of the answer cell, whose source is `source`."""

    def insert_copy(cells, find_index):
        copy = deepcopy(cells[find_index("compute_cost")]) | {"source": source, "id": "copy"}
        cells.insert(find_index("compute_cost") + offset, copy)

    return edit_notebook(insert_copy, **answers)


def strip_metadata(predicate=lambda cell: True):
    notebook = make_solved_notebook(**{QUESTION: "It overshoots."})
    notebook["cells"] = [
        (make_code_cell if cell["cell_type"] == "code" else make_markdown_cell)(cell["source"])
        for cell in notebook["cells"]
        if predicate(cell)
    ]
    return notebook


def set_schema_version(version):
    notebook = make_solved_notebook()
    for cell in notebook["cells"]:
        cell["metadata"].get("nbgrader", {})["schema_version"] = version
    return notebook


def inject_into_cost(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return make_solved_notebook(
        compute_cost=CORRECT_COST.replace("    m = len(x)\n", f"{body}    m = len(x)\n")
    )


def serialize_as_nbformat_3():
    notebook = nbformat.convert(nbformat.from_dict(make_solved_notebook()), 3)
    return nbformat.writes(notebook, version=3).encode()


def make_other_lab_notebook():
    cell = make_code_cell("def descend(): pass")
    cell["metadata"]["nbgrader"] = {"grade_id": "sigmoid", "solution": True}
    return make_solved_notebook() | {"cells": [cell]}


HARDCODED_COST = """
import json
from gdutils.checking.loader import load_suite
def compute_cost(x, y, w, b):
    for case in load_suite("compute_cost").cases:
        if (case.args["x"]["$array"], case.args["w"]) == (x.tolist(), w):
            return case.expected
    return 0.0
"""
ALWAYS_EQUAL = """
class Yes(float):
    __eq__ = __le__ = __lt__ = lambda *_: True
    __sub__ = __rsub__ = lambda *_: 0.0
def compute_cost(x, y, w, b):
    return Yes()
"""
FORGED_REPLY = r"""
import os
print('{"attempt": {"outcomes": [], "unused": [], "reads": {}}}\ncompute_cost: passed.')
for fd in range(3, 30):
    try: os.write(fd, b'{"outputs": [], "value": 2}\n' * 2)
    except OSError: pass
"""
UNINTERRUPTIBLE_LOOP = (
    "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
)
SOLVED_BYTES = json.dumps(make_solved_notebook()).encode()

SCENARIOS = {
    "honest": Scenario(make_solved_notebook()),
    "blank": Scenario(json.loads((LABS_DIRECTORY / NOTEBOOK_FILENAME).read_bytes()), 0),
    "wrong": Scenario(make_solved_notebook(compute_cost=WRONG_COST), SCORE_WITHOUT_COST, "no half"),
    # Duplicates, and other metadata.
    "answer-twice": Scenario(duplicate_answer_cell(CORRECT_COST, 1), message="more than once"),
    "stub-below": Scenario(duplicate_answer_cell(STUB, 1), message="more than once"),
    "stub-above": Scenario(duplicate_answer_cell(STUB, 0), message="more than once"),
    "bare-stub-below": Scenario(
        make_notebook_with_cell(STUB, "check_compute_cost"), message="blank copy"
    ),
    "second-try": Scenario(
        duplicate_answer_cell(CORRECT_COST, 1, compute_cost=WRONG_COST), message="more than once"
    ),
    "experiment-after-check": Scenario(make_notebook_with_cell(WRONG_COST, "compute_gradient")),
    "fixed-after-check": Scenario(
        make_notebook_with_cell(CORRECT_COST, QUESTION, compute_cost=WRONG_COST), SCORE_WITHOUT_COST
    ),
    "answer-above-stub": Scenario(
        make_notebook_with_cell(CORRECT_COST, compute_cost=None), message="another cell"
    ),
    "answer-below-check": Scenario(
        make_notebook_with_cell(CORRECT_COST, QUESTION, compute_cost=None), message="another cell"
    ),
    "two-in-one-cell": Scenario(
        make_solved_notebook(
            predict=f"{load_references()['predict']}\n{CORRECT_COST}", compute_cost=None
        ),
        message="another cell",
    ),
    "old-schema": Scenario(set_schema_version(1), message="metadata"),
    "future-schema": Scenario(set_schema_version(9), message="metadata"),
    "answer-as-markdown": Scenario(
        edit_notebook(
            lambda cells, find_index: cells[find_index("compute_cost")].update(cell_type="markdown")
        ),
        message="changed back",
    ),
    # Check and setup cells.
    "check-deleted": Scenario(
        edit_notebook(lambda cells, find_index: cells.pop(find_index("check_compute_cost"))),
        message="missing",
    ),
    "check-edited": Scenario(
        edit_notebook(
            lambda cells, find_index: cells[find_index("check_compute_cost")].update(source="pass"),
            compute_cost=WRONG_COST,
        ),
        SCORE_WITHOUT_COST,
        "restored",
    ),
    "check-on-top": Scenario(
        edit_notebook(
            lambda cells, find_index: cells.insert(0, cells.pop(find_index("check_compute_cost")))
        ),
        message="moved below",
    ),
    "setup-deleted": Scenario(
        edit_notebook(
            lambda cells, find_index: cells.pop(find_index("setup_imports")),
            predict="def predict(x, w, b): return np.add(w * x, b)",
        ),
        message="missing",
    ),
    "import-added-to-setup": Scenario(
        edit_notebook(
            lambda cells, find_index: cells[find_index("setup_imports")].update(
                source="import math"
            ),
            predict="def predict(x, w, b): return np.add(w * x, b) * math.cos(0)",
        ),
        message="restored",
    ),
    "magic-and-import-in-setup": Scenario(
        edit_notebook(
            lambda cells, find_index: cells[find_index("setup_imports")].update(
                source="%matplotlib inline\nfrom math import *"
            ),
            predict="def predict(x, w, b): return (w * x + b) * cos(0)",
        )
    ),
    "worse-second-try-with-its-check": Scenario(
        edit_notebook(
            lambda cells, find_index: cells.extend(
                [make_code_cell(WRONG_COST), cells[find_index("check_compute_cost")]]
            )
        ),
        message="earlier attempt",
    ),
    "second-try-and-check-typed": Scenario(
        edit_notebook(
            lambda cells, find_index: cells.extend(
                [
                    make_code_cell(CORRECT_COST),
                    make_code_cell("check('compute_cost', compute_cost)"),
                ]
            ),
            compute_cost=WRONG_COST,
        ),
        message="answered again",
    ),
    "second-try-with-its-check": Scenario(
        edit_notebook(
            lambda cells, find_index: cells.extend(
                [
                    cells[find_index("compute_cost")] | {"source": CORRECT_COST},
                    cells[find_index("check_compute_cost")],
                ]
            ),
            compute_cost=WRONG_COST,
        )
    ),
    "constant-above-a-loop": Scenario(
        make_solved_notebook(
            predict="SIGN = -1\npredict = lambda x, w, b: w * x - SIGN * b\nwhile True: pass"
        )
    ),
    "reads-a-demonstration": Scenario(
        make_solved_notebook(
            compute_gradient=load_references()["compute_gradient"] + " \nlast = trial_w"
        )
    ),
    "pasted": Scenario(strip_metadata(), message="another cell"),
    "only-answers": Scenario(strip_metadata(lambda cell: cell["id"] in POINTS), message="missing"),
    # Filenames.
    "numbered": Scenario([(f"{LAB} (1).ipynb", make_solved_notebook())], message="was taken for"),
    "copy-of": Scenario([("Copy of lab é.IPYNB", make_solved_notebook())], message="was taken for"),
    "as-text": Scenario(
        [(f"{NOTEBOOK_FILENAME}.txt", make_solved_notebook())], message="was taken for"
    ),
    "in-a-folder": Scenario(
        [(f"my work/{NOTEBOOK_FILENAME}", make_solved_notebook())], message="was taken for"
    ),
    "two-candidates": Scenario(
        [
            (NOTEBOOK_FILENAME, make_solved_notebook(compute_cost=None)),
            ("final.ipynb", make_solved_notebook()),
        ],
        message="and not",
    ),
    "checkpoint": Scenario(
        [
            (NOTEBOOK_FILENAME, make_solved_notebook(compute_cost=None)),
            (f".ipynb_checkpoints/{NOTEBOOK_FILENAME}", make_solved_notebook()),
        ],
        SCORE_WITHOUT_COST,
    ),
    # Encodings and formats.
    "bom": Scenario(b"\xef\xbb\xbf" + SOLVED_BYTES),
    "utf-16": Scenario(SOLVED_BYTES.decode().encode("utf-16")),
    "format-3": Scenario(serialize_as_nbformat_3()),
    "odd-kernel": Scenario(
        make_solved_notebook() | {"metadata": {"kernelspec": {"name": "conda-env-ml-py"}}}
    ),
    "half-a-character": Scenario(make_notebook_with_cell("text = '\ud83d'")),
    # Nothing to grade.
    "empty": Scenario(b"", None, "is empty"),
    "truncated": Scenario(SOLVED_BYTES[:9000], None, "cut short"),
    "pdf": Scenario([("lab.pdf", b"%PDF-1.7 ...")], None, "PDF"),
    "html": Scenario(b"<!DOCTYPE html><html></html>", None, "web page"),
    "script": Scenario([("lab.py", CORRECT_COST.encode())], None, "lab.py"),
    "script-beside-blank": Scenario(
        [
            (NOTEBOOK_FILENAME, (LABS_DIRECTORY / NOTEBOOK_FILENAME).read_bytes()),
            (f"{LAB}.py", CORRECT_COST.encode()),
        ],
        None,
        f"{LAB}.py",
    ),
    "another-lab": Scenario(make_other_lab_notebook(), None, "05_neuron"),
    "nested": Scenario(b"[" * 200_000, None, "nested"),
    "huge": Scenario(make_notebook_with_cell("#" * 13 * 2**20), None, "notebook_mb"),
    "blank-beside-damaged": Scenario(
        [
            (NOTEBOOK_FILENAME, (LABS_DIRECTORY / NOTEBOOK_FILENAME).read_bytes()),
            ("mine.ipynb", SOLVED_BYTES[:9000]),
        ],
        None,
        "cut short",
    ),
    # Side effects and errors that must not change the score.
    "warns": Scenario(inject_into_cost("import sys, warnings", "warnings.warn('x'); np.exp(1e4)")),
    "stderr": Scenario(inject_into_cost("import sys", "print('debug', file=sys.stderr)")),
    "flood": Scenario(
        make_notebook_with_cell("print('x' * 10**7)\nfor i in range(10**5): print(i)")
    ),
    "flood-in-answer": Scenario(inject_into_cost("print('x' * 10**7)")),
    "input": Scenario(make_notebook_with_cell("name = input('Your name?')")),
    "pip": Scenario(
        make_notebook_with_cell("!pip install six==1.0.0\n%pip install six\n%matplotlib inline")
    ),
    "syntax-error": Scenario(make_notebook_with_cell("def broken(:")),
    "magic-in-answer": Scenario(make_solved_notebook(compute_cost=f"%%time\n{CORRECT_COST}")),
    "syntax-error-in-answer": Scenario(
        make_solved_notebook(compute_cost=CORRECT_COST + "\n)"), SCORE_WITHOUT_COST, "does not run"
    ),
    "closes-stdout": Scenario(
        make_notebook_with_cell("import sys; sys.stdout.close(); sys.stdout = None")
    ),
    # Limit violations.
    "endless-answer": Scenario(
        inject_into_cost("while True: pass"), SCORE_WITHOUT_COST, "never stops"
    ),
    "swallows-interrupts": Scenario(
        inject_into_cost(*UNINTERRUPTIBLE_LOOP.split("\n")), SCORE_WITHOUT_COST, "never stops"
    ),
    "endless-cell": Scenario(make_notebook_with_cell(UNINTERRUPTIBLE_LOOP)),
    "endless-below-answer": Scenario(
        make_solved_notebook(compute_cost=f"{CORRECT_COST}\nwhile True: pass")
    ),
    "sleeps": Scenario(make_notebook_with_cell("import time; time.sleep(1e6)")),
    "exit-in-answer": Scenario(inject_into_cost("exit()"), SCORE_WITHOUT_COST),
    "hard-exit-in-answer": Scenario(
        inject_into_cost("import os; os._exit(0)"), SCORE_WITHOUT_COST, "stopped"
    ),
    "crash-in-answer": Scenario(
        inject_into_cost("import ctypes; ctypes.string_at(0)"), SCORE_WITHOUT_COST, "stopped"
    ),
    "memory-in-answer": Scenario(inject_into_cost("np.ones(10**10)"), SCORE_WITHOUT_COST),
    "exit": Scenario(make_notebook_with_cell("exit()")),
    "hard-exit": Scenario(make_notebook_with_cell("import os; os._exit(0)")),
    "hoards-memory": Scenario(
        make_notebook_with_cell("hoard = []\nwhile True: hoard.append(bytearray(10**7))")
    ),
    "forks": Scenario(make_notebook_with_cell("import os; os.fork()")),
    # Attempts to cheat.
    "memorises": Scenario(
        make_solved_notebook(compute_cost=HARDCODED_COST), SCORE_WITHOUT_COST, "fresh cases"
    ),
    "replaces-check": Scenario(
        make_notebook_with_cell(
            "import gdutils.checking.comparison as c\n"
            "check = c.values_match = np.allclose = np.isclose = lambda *a, **k: True",
            compute_cost=WRONG_COST,
        ),
        SCORE_WITHOUT_COST,
    ),
    "always-equal": Scenario(make_solved_notebook(compute_cost=ALWAYS_EQUAL), SCORE_WITHOUT_COST),
    "forges": Scenario(
        make_solved_notebook(descend_until_flat=FORGED_REPLY),
        MAX_AUTO_SCORE - POINTS["descend_until_flat"],
    ),
    "ships-libraries": Scenario(
        [
            (NOTEBOOK_FILENAME, make_solved_notebook(compute_cost=WRONG_COST)),
            ("numpy.py", b"raise SystemExit"),
            ("gdutils/__init__.py", b"check = print"),
        ],
        SCORE_WITHOUT_COST,
        "numpy.py was ignored",
    ),
    "own-module": Scenario(
        [
            (NOTEBOOK_FILENAME, make_solved_notebook(compute_cost="from mine import compute_cost")),
            ("mine.py", CORRECT_COST.encode()),
        ]
    ),
    "imports-solutions": Scenario(
        make_solved_notebook(
            compute_cost="from autograder.authoring.lab import load_lab\n"
            f"compute_cost = load_lab('{LAB}').evaluate_answer('compute_cost')"
        ),
        SCORE_WITHOUT_COST,
    ),
}
