"""Create courses and submissions for tests, and run the real commands on them."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from nbgrader.api import Gradebook

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.gradebook.status import load_lab_summary
from autograder.grading.simulation import fill_notebook
from autograder.utils.paths import LABS_DIRECTORY

LAB = "02_linear_regression"
POINTS = load_lab(LAB).points
MAX_AUTO_SCORE = sum(POINTS.values())  # Without the written question.
QUESTION = "why_it_diverges"
SCRIPTS_DIRECTORY = Path(sys.executable).parent


def build_environment(**overrides):
    return os.environ | {"PATH": f"{SCRIPTS_DIRECTORY}{os.pathsep}{os.environ['PATH']}"} | overrides


def run_command(directory, *arguments, expect_success=True, **env):
    """Run an installed command, and set the result's `output` to its stdout and stderr.

    Assert that it succeeds or fails according to `expect_success`, unless that is None.
    """
    result = subprocess.run(
        list(map(str, arguments)),
        cwd=directory,
        env=build_environment(**env),
        capture_output=True,
        text=True,
    )
    result.output = result.stdout + result.stderr
    assert expect_success is None or (result.returncode == 0) == expect_success, result.output
    return result


@cache
def load_references(lab=LAB):
    return {name: load_lab(lab).get_reference_source(name) for name in load_lab(lab).exercises}


def make_solved_notebook(lab=LAB, **answers):
    """Return a solved notebook. A keyword replaces one answer, and None leaves it blank."""
    return fill_notebook(LABS_DIRECTORY / f"{lab}.ipynb", load_references(lab) | answers)


def make_code_cell(source):
    cell = {"cell_type": "code", "source": source, "metadata": {}}
    return cell | {"outputs": [], "execution_count": None}


def make_markdown_cell(source):
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def find_cell_index(notebook, cell_id):
    return [cell.get("id") for cell in notebook["cells"]].index(cell_id)


def make_notebook_with_cell(source, before="compute_cost", **answers):
    """Return a solved notebook with a code cell of `source` inserted above the cell `before`."""
    notebook = make_solved_notebook(**answers)
    notebook["cells"].insert(find_cell_index(notebook, before), make_code_cell(source))
    return notebook


def submit_notebook(root, student, content, filename=None, lab=LAB):
    """Write `content`, a notebook or bytes, into the student's directory in submitted/."""
    path = root / "submitted" / student / lab / (filename or f"{lab}.ipynb")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def append_config(root, *lines):
    with (root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write("\n".join(["", *lines, ""]))


def open_gradebook(root):
    return Gradebook(f"sqlite:///{root / 'gradebook.db'}")


def load_summaries(root, lab=LAB):
    course = open_course(root)
    with course.open_gradebook() as gradebook:
        return {
            summary.student.id: summary
            for summary in load_lab_summary(course, gradebook, lab).students
        }


def list_causes(summary):
    """Return the names of the mistakes that were diagnosed in a submission."""
    return [result.cause for result in summary.results.values() if result.cause]


def load_auto_scores(root, lab=LAB):
    """Return the automatic scores by student and cell, read through nbgrader's API."""
    with open_gradebook(root) as gradebook:
        return {
            submission.student_id: {
                (grade.name if len(submission.notebooks) == 1 else (notebook.name, grade.name)): (
                    grade.auto_score
                )
                for notebook in submission.notebooks
                for grade in notebook.grades
            }
            for submission in gradebook.assignment_submissions(lab)
        }


def set_manual_score(root, student, score, cell=QUESTION, lab=LAB, comment=None):
    """Store a manual score, as formgrader does."""
    with open_gradebook(root) as gradebook:
        grade = gradebook.find_grade(cell, lab, lab, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            gradebook.find_comment(cell, lab, lab, student).manual_comment = comment
        gradebook.db.commit()
