"""An instructor's edits to the shipped labs, and their selection, reach all generated outputs."""

import json
import shutil

import pytest
from support.courses import (
    LAB,
    MAX_AUTO_SCORE,
    list_causes,
    load_references,
    load_summaries,
    make_solved_notebook,
    run_command,
    submit_notebook,
)
from support.damaged_submissions import SCORE_WITHOUT_COST, WRONG_COST
from support.instructor_labs import (
    build_release,
    edit_notebook,
    get_notebook_path,
    grade_submissions,
    replace_in_cell,
    write_spec,
)

from autograder.course.directory import open_course
from autograder.distribution.scaffolding import init_course
from autograder.distribution.student_package import write_kit
from autograder.gradebook.status import Status
from autograder.grading.simulation import fill_notebook
from autograder.utils.paths import list_shipped_labs


@pytest.mark.long
def test_changed_solution_updates_expected_results(course):
    submit_notebook(course, "as-printed", make_solved_notebook())
    submit_notebook(course, "as-changed", make_solved_notebook(compute_cost=WRONG_COST))
    grade_submissions(course, LAB)
    replace_in_cell(course, "compute_cost", "(2 * m)", "m", LAB)
    output = build_release(course, LAB)
    assert "compute_cost: the solution computes something else" in output
    assert "dropped the mistake 'no half'" in output and "dropped the other right answer" in output
    assert "Hint 3: Divide once" in output and "'errors not squared'" not in output
    assert load_summaries(course)["as-printed"].status is Status.NOT_GRADED
    grade_submissions(course, LAB)
    assert [summary.final_score for summary in load_summaries(course).values()] == [
        MAX_AUTO_SCORE,
        SCORE_WITHOUT_COST,
    ]


@pytest.mark.long
def test_refactored_solution_keeps_known_mistakes(course):
    case_path = course / "release" / LAB / "gdutils" / "cases" / LAB / "predict.json"
    original_suite = json.loads(case_path.read_bytes())
    replace_in_cell(course, "predict", "w * x + b", "np.polyval([w, b], x)", LAB)
    assert build_release(course, LAB) == ""
    assert json.loads(case_path.read_bytes())["mistakes"] == original_suite["mistakes"]


@pytest.mark.long
def test_kit_reflects_deleted_exercise_changed_points_and_custom_spec(course, tmp_path):
    def modify_cells(cells, find_index):
        cells[find_index("check_compute_cost")]["metadata"]["nbgrader"]["points"] = 5
        cells[find_index("why_it_diverges")]["metadata"]["nbgrader"]["points"] = 1
        del cells[find_index("descend_until_flat") : find_index("check_descend_until_flat") + 1]

    edit_notebook(course, modify_cells, LAB)
    spec = """
    from autograder.specs.shared.regression import fits
    exercise = Exercise(cases=fits, hints=["Our own hint."])"""
    write_spec(course, spec, "compute_cost", LAB)
    output = run_command(course, "gdlabs", "kit", tmp_path).output
    assert "raises NameError: name 'descend_until_flat' is not defined" in output
    (path,) = tmp_path.glob("labs/*.ipynb")
    assert "`compute_cost` (5 points)" in path.read_text()
    assert "Written question (1 point)" in path.read_text()
    assert "Our own hint" in (tmp_path / f"gdutils/cases/{LAB}/compute_cost.json").read_text()
    assert not list(course.glob("*/*/gdutils/cases/*/descend_until_flat.json"))
    path.write_text(json.dumps(fill_notebook(path, load_references())))
    output = run_command(tmp_path, "pytest", expect_success=None).stdout
    assert "4 passed" in output and "descend_until_flat" not in output


@pytest.mark.long
def test_renamed_lab_uses_shipped_specs(course):
    directory = (course / "source" / LAB).rename(course / "source" / "week2")
    (directory / f"{LAB}.ipynb").rename(directory / "week2.ipynb")
    assert build_release(course, "week2") == ""
    submit_notebook(course, "ada", make_solved_notebook(compute_cost=WRONG_COST), lab="week2")
    grade_submissions(course, "week2")
    assert list_causes(load_summaries(course, "week2")["ada"]) == ["no half"]


@pytest.mark.long
def test_lab_selection_persists_across_init(course, tmp_path):
    first_lab, third_lab = list_shipped_labs()[0], list_shipped_labs()[2]
    init_course(course)
    assert open_course(course).list_labs() == [LAB]
    init_course(course, [first_lab, third_lab])
    shutil.rmtree(course / "source" / LAB)
    get_notebook_path(course, lab=third_lab).unlink()  # `init` then installs the current version.
    init_course(course)
    assert open_course(course).list_labs() == [first_lab, third_lab]
    assert get_notebook_path(course, lab=third_lab).exists()
    write_kit(tmp_path, open_course(course))
    assert sorted(path.stem for path in tmp_path.glob("labs/*.ipynb")) == [first_lab, third_lab]
    submit_notebook(course, "ada", make_solved_notebook(first_lab), lab=first_lab)
    grade_submissions(course, first_lab)
    run_command(course, "gdlabs", "export")
    assert LAB not in (course / "grades.csv").read_text()
    init_course(course, [LAB])
    assert open_course(course).list_labs() == [first_lab, LAB, third_lab]
