"""Tests of the exercise columns of the CSV export."""

import json

import pytest
from support.courses import make_code_cell
from support.lms_downloads import read_csv_rows, run_gdlabs


@pytest.mark.long
def test_exercise_column_sums_multiple_check_cells(custom_course):
    source_path = custom_course / "source" / "ridge" / "ridge.ipynb"
    content = json.loads(source_path.read_bytes())
    cells = content["cells"]
    index = next(i for i, cell in enumerate(cells) if "check(" in "".join(cell["source"]))
    metadata = cells[index]["metadata"]["nbgrader"]
    metadata["points"] = 2
    second_check = make_code_cell("".join(cells[index]["source"]))
    second_check["metadata"] = {"nbgrader": metadata | {"grade_id": "again", "points": 5}}
    cells.insert(index + 1, second_check | {"id": "again"})
    submitted_path = custom_course / "submitted" / "ada" / "ridge" / "ridge.ipynb"
    submitted_path.parent.mkdir(parents=True)
    for path in (source_path, submitted_path):
        path.write_text(json.dumps(content))
    run_gdlabs(custom_course, "grade", "ridge", "--jobs", 1)
    run_gdlabs(custom_course, "export", "--lab", "ridge")
    (row,) = read_csv_rows(custom_course)
    first_exercise = list(row)[list(row).index("lms_user_id") + 1]
    assert row[first_exercise] == "7" and "part" not in first_exercise
