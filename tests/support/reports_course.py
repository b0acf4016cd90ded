"""Build a small graded class, with lab 02 and a plain nbgrader assignment of two notebooks."""

import copy
import json
import shutil
from base64 import b64decode
from contextlib import chdir
from functools import cache

from bs4 import BeautifulSoup
from nbgrader.apps import NbGraderAPI
from typer.testing import CliRunner

from autograder.cli import app
from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab
from autograder.release.builder import update_release
from support.courses import (
    LAB,
    QUESTION,
    append_config,
    find_cell_index,
    make_code_cell,
    make_markdown_cell,
    make_solved_notebook,
    submit_notebook,
)

PLAIN_ASSIGNMENT = "ps1"
HTML_INJECTION = "<img src=x onerror=alert(1)>"
PNG_BASE64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="  # noqa: E501
COST_WITHOUT_HALF = "def compute_cost(x, y, w, b):\n    return np.mean((w * x + b - y) ** 2)"
PREDICT_WITH_WRONG_SIGN = (
    f"def predict(x, w, b):\n    print({HTML_INJECTION!r})\n    return w * x - b"
)
ESSAY = (
    r"It overshoots when $\alpha > 2$. ![](attachment:a.png) ![](my%20plot.png) " + HTML_INJECTION
)
HIDDEN_TEST_SOURCE = """assert double(2) == 4
### BEGIN HIDDEN TESTS
assert double(7654321) == 15308642, "hidden-message"
### END HIDDEN TESTS"""
TASK_SOURCE = (
    "Be tidy, as $x^2$ is.\n=== BEGIN MARK SCHEME ===\nscheme-text\n=== END MARK SCHEME ==="
)
SECRETS = ("7654321", "hidden-message", "scheme-text", "model-answer", "Marking guide")


def _add_nbgrader_metadata(cell, grade_id, points=None, **flags):
    metadata = dict.fromkeys(("grade", "solution", "locked", "task"), False) | flags
    metadata |= {"grade_id": grade_id, "schema_version": 3} | ({"points": points} if points else {})
    return cell | {"id": grade_id, "metadata": {"nbgrader": metadata}}


def _make_notebook(*cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


def _make_plain_notebooks():
    answer = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x  # model-answer\n"
    return {
        "one": _make_notebook(
            _add_nbgrader_metadata(
                make_code_cell(answer + "    ### END SOLUTION"), "double", solution=True
            ),
            _add_nbgrader_metadata(
                make_code_cell(HIDDEN_TEST_SOURCE), "test_double", 2, grade=True, locked=True
            ),
            _add_nbgrader_metadata(
                make_code_cell("print('one of two')\n0.5"), "half", 1, grade=True, locked=True
            ),
        ),
        "two": _make_notebook(
            _add_nbgrader_metadata(
                make_markdown_cell(TASK_SOURCE), "style", 1, task=True, locked=True
            )
        ),
    }


def submit_plain_assignment(root, student, body):
    for name in ("one", "two"):
        notebook = json.loads((root / "release" / PLAIN_ASSIGNMENT / f"{name}.ipynb").read_bytes())
        if name == "one":
            notebook["cells"][0]["source"] = f"def double(x):\n    {body}"
        submit_notebook(root, student, notebook, f"{name}.ipynb", PLAIN_ASSIGNMENT)


def make_essay_notebook(essay=ESSAY, **answers):
    notebook = make_solved_notebook(**answers, **{QUESTION: essay})
    answer_index = find_cell_index(notebook, QUESTION)
    notebook["cells"][answer_index]["attachments"] = {"a.png": {"image/png": PNG_BASE64}}
    notebook["cells"].insert(
        answer_index + 1, make_markdown_cell("And so it goes on.") | {"id": "more"}
    )
    notebook["cells"].append(make_code_cell("print('my own experiment')") | {"id": "own"})
    return notebook


@cache
def _create_graded_course(new_course):
    root = new_course()
    for name, notebook in _make_plain_notebooks().items():
        (root / "source" / PLAIN_ASSIGNMENT).mkdir(exist_ok=True)
        (root / "source" / PLAIN_ASSIGNMENT / f"{name}.ipynb").write_text(json.dumps(notebook))
    update_release(open_course(root), PLAIN_ASSIGNMENT)
    submit_notebook(root, "ada", make_essay_notebook())
    submit_notebook(root, "ada", b64decode(PNG_BASE64), "my plot.png")
    submit_notebook(root, "bo", make_solved_notebook(compute_cost=COST_WITHOUT_HALF))
    blank_answers = dict.fromkeys(("compute_cost", "compute_gradient", "gradient_descent"))
    submit_notebook(
        root, "cy", make_solved_notebook(predict=PREDICT_WITH_WRONG_SIGN, **blank_answers)
    )
    submit_notebook(root, "dee", b"%PDF-1.4")
    for student in ("bo", "cy"):
        submit_notebook(root, student, b"2025-10-11 12:00:00 UTC", "timestamp.txt")
        submit_notebook(root, student, f"secret of {student}".encode(), "submission_secret.txt")
    submit_plain_assignment(root, "ada", "return 2 * x")
    submit_plain_assignment(root, "bo", "print(x)\n    return 4")
    for lab in (LAB, PLAIN_ASSIGNMENT):
        grade_lab(open_course(root), lab)
    return root


def copy_graded_course(new_course, destination):
    """Copy the course: Ada is correct, Bo has one mistake, Cy has many, and Dee sent a PDF."""
    root = shutil.copytree(_create_graded_course(new_course), destination)
    append_config(root, f"c.Exchange.root = {str(destination.parent / 'exchange')!r}")
    return root


def create_formgrader_api(root):
    """Return the API that formgrader's buttons call."""
    course = open_course(root)
    return NbGraderAPI(course.coursedir, config=copy.deepcopy(course.config))


def run_gdlabs(root, *arguments):
    with chdir(root):
        result = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def get_page_path(root, student, lab=LAB, notebook=LAB):
    return root / "feedback" / student / lab / f"{notebook}.html"


def parse_page(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def extract_text(tag):
    return " ".join(tag.text.split())
