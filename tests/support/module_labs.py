"""A lab whose answers are in a module of a package, and one that only nbgrader's tests grade."""

import json

from support.courses import make_code_cell, make_markdown_cell
from support.instructor_labs import make_graded_cell, write_spec

MODULE_LAB, PLAIN_LAB = "neighbours", "plain"
MODULE_PATH = "course/classifiers/knn.py"
SOLUTION_LINE = "return np.sqrt(((points - query) ** 2).sum(axis=1))"
SOLVED_MODULE = f'''"""Nearest neighbours."""

import numpy as np

from course.tools import count_votes


def distances(points, query):
    ### BEGIN SOLUTION
    {SOLUTION_LINE}
    ### END SOLUTION


def spread(points):
    # BEGIN SOLUTION
    centre = points.mean(axis=0)
    return np.sqrt(((points - centre) ** 2).sum(axis=1)).max()
    # END SOLUTION


class Classifier:
    def __init__(self, points, labels):
        self.points, self.labels = points, labels

    def predict(self, query, k):
        # BEGIN SOLUTION
        nearest_indices = np.argsort(distances(self.points, query))[:k]
        return count_votes(self.labels[nearest_indices])
        # END SOLUTION
'''
STUDENT_MODULE = "".join(
    line for line in SOLVED_MODULE.splitlines(keepends=True) if "SOLUTION" not in line
).replace("nearest_indices", "my_indices")
WRONG_MODULE = STUDENT_MODULE.replace("(points - query)", "(points + query)")
_TOOLS = "def count_votes(labels):\n    return max(labels, key=list(labels).count)\n"
_SETUP = """import numpy as np
from course.classifiers import Classifier
from course.classifiers.knn import distances
from gdutils import check, progress"""
_CLASS_TEST = """model = Classifier(np.array([[0.0], [1], [9]]), np.array([0, 0, 1]))
assert model.predict(np.array([8.0]), 1) == 1"""
_SPEC = """
def cases(rng):
    for row_count in (3, 5):
        yield Call(points=away_from_zero(rng, (row_count, 2)){arguments})

exercise = Exercise(
    cases=cases, mistakes=[Mistake("no root", "Take the square root.", {{"np.sqrt": "np.array"}})]
)
"""


def write_lab(root, lab, cells, files):
    """Write a source directory with a notebook of `cells`, and `files` as text by path."""
    cells = [cell | {"id": cell.get("id", f"cell-{index}")} for index, cell in enumerate(cells)]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    for name, text in ({f"{lab}.ipynb": json.dumps(notebook)} | files).items():
        path = root / "source" / lab / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def make_test_cell(name, source, points=1):
    return make_graded_cell(make_code_cell, name, source, points)


def write_module_lab(root):
    cells = [
        make_markdown_cell("# Neighbours"),
        make_code_cell(_SETUP),
        make_test_cell("distances", 'check("distances", distances)', 2),
        make_test_cell("spread", 'from course.classifiers import knn\ncheck("spread", knn.spread)'),
        make_test_cell("classifier", _CLASS_TEST, 4),
    ]
    files = {
        MODULE_PATH: SOLVED_MODULE,
        "course/classifiers/__init__.py": "from .knn import *\n",
        "course/tools.py": _TOOLS,
    }
    write_lab(root, MODULE_LAB, cells, files)
    write_spec(
        root, _SPEC.format(arguments=", query=away_from_zero(rng, 2)"), "distances", MODULE_LAB
    )
    write_spec(root, _SPEC.format(arguments=""), "spread", MODULE_LAB)


PLAIN_MODULE = """# BEGIN SOLUTION
def double(number):
    return number + number * 1 - 0 * number


def halve(number):
    return number / 2 + 0 * number * number
# END SOLUTION
"""


def write_plain_lab(root):
    cells = [
        make_code_cell("from arithmetic import halve, double"),
        make_test_cell("double", "assert double(4) == 8"),
        make_test_cell("halve", "assert halve(4) == 2"),
    ]
    write_lab(root, PLAIN_LAB, cells, {"arithmetic.py": PLAIN_MODULE})
