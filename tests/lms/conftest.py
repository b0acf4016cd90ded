"""Fixtures for a small class that is graded once and copied for each test that needs scores."""

import shutil

import pytest
from support.courses import (
    LAB,
    QUESTION,
    find_cell_index,
    make_solved_notebook,
    open_gradebook,
    submit_notebook,
)
from support.lms_downloads import (
    CORRECT_NOTEBOOK,
    MARKUP,
    PARTIAL_NOTEBOOK,
    PDF,
    STUDENT_IDS,
    run_gdlabs,
    set_paris_timezone,
)

from autograder.authoring.lab import load_lab


@pytest.fixture(scope="session")
def graded_course_template(new_course):
    root, lab = new_course(), load_lab(LAB)
    set_paris_timezone(root)
    mistake = next(
        mistake for mistake in lab.exercises["compute_cost"].mistakes if mistake.name == "no half"
    )
    notebook = make_solved_notebook(compute_cost=lab.apply_mistake("compute_cost", mistake))
    notebook["cells"][find_cell_index(notebook, QUESTION)]["source"] = "The steps overshoot."
    with open_gradebook(root) as gradebook:
        for lms_id, student_id in enumerate(STUDENT_IDS, 1):
            last_name = {"bob": "=1+1", "cy": f"Doe, {MARKUP}"}.get(student_id, "Núñez")
            details = {"email": f"{student_id}@x.edu", "lms_user_id": str(lms_id)}
            gradebook.add_student(student_id, first_name=student_id, last_name=last_name, **details)
    submit_notebook(root, "ann", CORRECT_NOTEBOOK, filename=f"{MARKUP}.ipynb")
    submit_notebook(root, "bob", PARTIAL_NOTEBOOK)
    submit_notebook(root, "cy", notebook)
    submit_notebook(root, "dee", PDF)
    for student_id in ("bob", "cy"):
        submit_notebook(root, student_id, b"2025-10-11 09:00:00 UTC", filename="timestamp.txt")
    run_gdlabs(root, "grade", LAB, "--jobs", 1)
    return root


@pytest.fixture
def root(graded_course_template, tmp_path):
    return shutil.copytree(graded_course_template, tmp_path / "course")
