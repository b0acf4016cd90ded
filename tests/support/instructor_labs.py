"""Helpers that edit, build and grade a course with one small instructor-written lab."""

import json
import textwrap

from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab
from autograder.grading.simulation import fill_notebook
from autograder.release.builder import update_release
from support.courses import find_cell_index, make_code_cell, submit_notebook

CUSTOM_LAB = "ridge"
EXERCISE = "mean_miss"
CORRECT_ANSWER = "def mean_miss(guesses, goals):\n    return abs(guesses - goals).mean()"
SIGNED_ERROR_ANSWER = "def mean_miss(guesses, goals):\n    return (guesses - goals).mean()"


def get_notebook_path(root, step="source", lab=CUSTOM_LAB):
    return root / step / lab / f"{lab}.ipynb"


def edit_notebook(root, modify_cells, lab=CUSTOM_LAB):
    """Call `modify_cells(cells, find_index)` on the source notebook, and save the result.

    `find_index` returns the index of the cell with a given id.
    """
    path = get_notebook_path(root, lab=lab)
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    modify_cells(notebook["cells"], lambda name: find_cell_index(notebook, name))
    path.write_text(json.dumps(notebook))


def replace_in_cell(root, cell_id, old_text, new_text, lab=CUSTOM_LAB):
    def modify_cells(cells, find_index):
        assert old_text in cells[find_index(cell_id)]["source"]
        cells[find_index(cell_id)]["source"] = cells[find_index(cell_id)]["source"].replace(
            old_text, new_text
        )

    edit_notebook(root, modify_cells, lab)


def make_graded_cell(make_cell, name, source, points, **roles):
    defaults = {
        "grade": True,
        "solution": False,
        "locked": True,
        "task": False,
        "schema_version": 3,
    }
    metadata = {"nbgrader": defaults | {"grade_id": name, "points": points} | roles}
    return make_cell(source) | {"id": name, "metadata": metadata}


def add_test(root, name, source, points=1, lab=CUSTOM_LAB):
    edit_notebook(
        root,
        lambda cells, _: cells.append(make_graded_cell(make_code_cell, name, source, points)),
        lab,
    )


def add_exercise(root, name, solution, spec, lab=CUSTOM_LAB):
    """Add an exercise with its check and spec. All but the `def` line of `solution` is hidden."""
    signature, _, body = textwrap.dedent(solution).strip().partition("\n")
    answer_cell = make_code_cell(
        f"{signature}\n    # BEGIN SOLUTION\n{body}\n    # END SOLUTION"
    ) | {"id": name}
    roles = {"grade": False, "solution": True, "locked": False, "task": False}
    answer_cell["metadata"]["nbgrader"] = roles | {"grade_id": name, "schema_version": 3}
    edit_notebook(root, lambda cells, _: cells.append(answer_cell), lab)
    add_test(root, f"check_{name}", f'check("{name}", {name})', lab=lab)
    write_spec(root, spec, name, lab)


def write_spec(root, text, name=EXERCISE, lab=CUSTOM_LAB):
    path = root / "specs" / lab / f"{name}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("from autograder.spec import *\n" + textwrap.dedent(text).strip() + "\n")
    return path


def open_course_with_notices(root):
    """Return the course, and the list that collects its notices."""
    course, notices = open_course(root), []
    course.log_warning, course.settings.jobs = notices.append, 1
    return course, notices


def build_release(root, lab=CUSTOM_LAB):
    """Rebuild the release of `lab`, and return the notices."""
    course, notices = open_course_with_notices(root)
    update_release(course, lab, force=True)
    return "\n".join(notices)


def grade_submissions(root, lab=CUSTOM_LAB, **options):
    """Grade `lab`, and return the notices."""
    course, notices = open_course_with_notices(root)
    grade_lab(course, lab, **options)
    return "\n".join(notices)


def submit_answers(root, student, lab=CUSTOM_LAB, **answers):
    return submit_notebook(
        root, student, fill_notebook(get_notebook_path(root, "release", lab), answers), lab=lab
    )


def snapshot_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}
