"""A minimal lab, and helpers that pass it to the worker without a course."""

import json
from dataclasses import replace

from autograder.sandbox.policy import SandboxPolicy, get_confinement_error
from autograder.worker.job import GradingJob, NotebookTemplate, Submission
from autograder.worker.task import grade_submission
from gdutils.checking.arguments import encode_argument
from gdutils.checking.loader import serialize_suite
from gdutils.checking.models import Case, TestSuite
from gdutils.notebook.cells import Cell
from gdutils.notebook.limits import Limits

POLICY = SandboxPolicy("none" if get_confinement_error() else "kernel", Limits(2, 2))
CORRECT_DOUBLE, WRONG_DOUBLE = "def double(x):\n    return 2 * x", "def double(x):\n    return x"
CORRECT_TRIPLE = "def triple(x):\n    return double(x) + x"
CHECK_DOUBLE = 'check("double", double)'


def make_nbgrader_cell(grade_id, source, cell_type="code", hidden="", **flags):
    return Cell(cell_type, source, grade_id, {"grade_id": grade_id, **flags}, hidden_source=hidden)


def make_stub_cell(name, parameters="x"):
    source = f"def {name}({parameters}):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    return make_nbgrader_cell(name, source, solution=True)


def make_test_cell(name, source, hidden=""):
    return make_nbgrader_cell(name, source, hidden=hidden, grade=True, locked=True, points=1)


def make_suite(name, cases, **overrides):
    cases = tuple(Case(encode_argument(args), expected) for args, expected in cases)
    defaults = {"hints": ("A hint.",), "mistakes": (), "parts": (), "dependencies": ()}
    defaults |= {"call": "", "call_template": "", "rule": "", "rtol": 1e-6, "atol": 1e-9}
    return TestSuite(name=name, lab="tiny", cases=cases, **defaults | overrides)


def make_multiplication_suites(*xs):
    return {
        name: make_suite(name, [({"x": x}, factor * x) for x in xs])
        for name, factor in (("double", 2), ("triple", 3))
    }


LAB_CELLS = [
    make_nbgrader_cell("setup", "from gdutils import check, hint", locked=True),
    Cell("markdown", "## Doubling (1 point)", "about_double"),
    make_stub_cell("double"),
    make_test_cell("check_double", CHECK_DOUBLE),
    make_stub_cell("triple"),
    make_test_cell("check_triple", 'check("triple", triple)'),
    Cell("markdown", "Why?", "about_why"),
    make_nbgrader_cell("why", "YOUR ANSWER HERE", "markdown", solution=True, grade=True, points=2),
    Cell("markdown", "The end.", "end"),
]


def make_job(cells=LAB_CELLS, public=None, fresh=None, **overrides):
    public = make_multiplication_suites(1, 2) if public is None else public
    case_files = {
        f"gdutils/cases/tiny/{name}.json": json.dumps(serialize_suite(suite)).encode()
        for name, suite in public.items()
    }
    job = GradingJob(
        templates=[NotebookTemplate("tiny", cells, {})],
        files={},
        replaceable_files=[],
        public_suites=public,
        fresh_suites=make_multiplication_suites(5, 7) if fresh is None else fresh,
        demonstration_keys=(),
        policy=POLICY,
        shows_marking_schemes=True,
        case_files=case_files,
    )
    return replace(job, **overrides)


def make_code_cell(source):
    return Cell("code", source)


def fill_answers(cells=LAB_CELLS, **answers):
    """Return `cells` with `answers` set by cell ID.

    A list in `answers` replaces its cell with several: a string is a source for that cell, None is
    the unchanged cell, and a Cell is inserted as it is.
    """
    answers = {"double": CORRECT_DOUBLE, "triple": CORRECT_TRIPLE} | answers
    submitted_cells = []
    for cell in cells:
        answer = answers.get(cell.id, cell.source)
        for item in answer if isinstance(answer, list) else [answer]:
            submitted_cells.append(
                replace(cell, source=item) if isinstance(item, str) else item or cell
            )
    return submitted_cells


def serialize_cells(cells):
    entries = [
        {"cell_type": cell.cell_type, "id": cell.id, "source": cell.source, "outputs": cell.outputs}
        | {"metadata": {"nbgrader": cell.nbgrader_metadata}, "attachments": cell.attachments}
        for cell in cells
    ]
    return json.dumps({"cells": entries}).encode()


def grade_cells(cells, job=None, files=None):
    submission = Submission({"tiny.ipynb": serialize_cells(cells)} | (files or {}))
    (result,) = grade_submission(job or make_job(), submission)
    assert not result.has_grader_error, result.attention_reasons
    return result


def get_scores(result):
    return [cell_score.score for cell_score in result.cell_scores.values()]


def get_output_text(result):
    cells = json.loads(result.content)["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return "".join(output.get("text") or output.get("evalue", "") for output in outputs)
