"""Property tests: random damage to a solved notebook causes no crash and no unreported loss."""

import json
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.courses import LAB, POINTS, QUESTION, make_solved_notebook

from autograder.course.directory import open_course
from autograder.grading.job_builder import build_job
from autograder.worker.job import Submission
from autograder.worker.task import grade_submission
from gdutils.notebook.cells import NotebookParseError, read_cells
from gdutils.notebook.repair import repair_notebook

# These answers need the setup cell, and one needs the answer above it.
NOTEBOOK = make_solved_notebook(
    predict="def predict(x, w, b):\n    return np.add(w * x, b)",
    compute_cost="def compute_cost(x, y, w, b):\n    return np.mean((predict(x, w, b) - y)**2) / 2",
    **{QUESTION: "It overshoots."},
)
NBGRADER_CELL_INDICES = [
    i for i, cell in enumerate(NOTEBOOK["cells"]) if "nbgrader" in cell["metadata"]
]
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.sampled_from(list(POINTS)),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)
cell_indices = st.sampled_from(NBGRADER_CELL_INDICES) | st.integers(0, 40)
OPERATIONS = (
    "drop",
    "duplicate",
    "move",
    "retype",
    "strip",
    "strip all",
    "corrupt",
    "corrupt a key",
)
mutation_lists = st.lists(
    st.tuples(st.sampled_from(OPERATIONS), cell_indices, cell_indices, json_values),
    min_size=1,
    max_size=5,
)


def apply_mutations(mutations):
    cells = deepcopy(NOTEBOOK["cells"])
    for operation, i, j, value in mutations:
        i, j = i % len(cells), j % len(cells)
        cell = cells[i]
        if operation in ("drop", "move"):
            del cells[i]
        if operation in ("duplicate", "move"):
            cells.insert(j, deepcopy(cell))
        if operation == "retype":
            cell["cell_type"] = ("code", "markdown", "raw")[j % 3]
        for target_cell in {"strip": [cell], "strip all": cells}.get(operation, []):
            target_cell.update(metadata={}, id="")
        if operation == "corrupt":
            cell[("metadata", "id", "outputs", "attachments")[j % 4]] = value
        if operation == "corrupt a key":
            key = ("grade_id", "points", "solution", "grade", "schema_version")[j % 5]
            cell["metadata"] = {"nbgrader": {"grade_id": cell["id"], key: value}}
    return NOTEBOOK | {"cells": cells}


@pytest.fixture(scope="module")
def job(new_course):
    course = open_course(new_course())
    with course.open_gradebook() as gradebook:
        return build_job(course, gradebook, LAB)


@settings(max_examples=150)
@given(mutation_lists)
def test_an_answer_that_is_not_deleted_keeps_its_points(job, mutations):
    notebook = apply_mutations(mutations)
    (result,) = grade_submission(job, Submission({"a.ipynb": json.dumps(notebook).encode()}))
    assert not result.attention_reasons
    text = "\n".join(cell["source"] for cell in notebook["cells"])
    for name, points in POINTS.items():
        required_names = [name, "predict"] if name == "compute_cost" else [name]
        if missing_names := [
            function_name for function_name in required_names if f"def {function_name}(" not in text
        ]:
            assert f"Cell {missing_names[0]} " in " ".join(result.repair_notes)
        else:
            assert result.cell_scores[f"check_{name}"].score == points
    if "It overshoots." in text:
        assert result.cell_scores[QUESTION].score is None


@settings(max_examples=500)
@given(mutation_lists)
def test_each_grade_id_occurs_once_after_repair(job, mutations):
    template = job.templates[0].cells
    cells = repair_notebook(
        template, read_cells(json.dumps(apply_mutations(mutations)).encode())
    ).cells
    grade_ids = [
        sorted(cell.grade_id for cell in cell_list if cell.nbgrader_metadata)
        for cell_list in (cells, template)
    ]
    assert grade_ids[0] == grade_ids[1]


@given(
    st.binary(max_size=20) | json_values.map(lambda value: json.dumps({"cells": value}).encode())
)
def test_arbitrary_bytes_parse_or_raise_a_descriptive_error(content):
    try:
        assert all(isinstance(cell.source, str) for cell in read_cells(content))
    except NotebookParseError as error:
        assert str(error).startswith(("is ", "has "))
