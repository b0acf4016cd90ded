"""Releases of labs with realistic content, and of labs that are edited after their release."""

import json
import shutil
from pathlib import Path

import nbgrader
import pytest
from support.courses import (
    append_config,
    list_causes,
    load_auto_scores,
    load_summaries,
    make_code_cell,
    open_gradebook,
    run_command,
    submit_notebook,
)
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    EXERCISE,
    add_exercise,
    add_test,
    build_release,
    edit_notebook,
    get_notebook_path,
    grade_submissions,
    open_course_with_notices,
    replace_in_cell,
    submit_answers,
)

from autograder.authoring.case_generation import generate_fresh_suite, generate_public_suite
from autograder.authoring.student_notebook import generate_student_notebook
from autograder.course.directory import open_course
from autograder.course.source import find_used_files
from autograder.distribution.released_lab import load_released_labs
from autograder.distribution.scaffolding import create_lab
from autograder.gradebook.status import Status
from autograder.release.cases import describe_unused_specs, load_notebooks
from autograder.release.validation import list_withheld_names
from autograder.release.writer import withdraw_solutions
from autograder.utils.errors import UserError
from autograder.worker.job import get_cell_title

SOLUTION = "return np.mean(np.abs(guesses - goals))"


def write_source_file(root, name, text, lab=CUSTOM_LAB):
    path = root / "source" / lab / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def wrap_in_hidden_tests(text):
    return f"### BEGIN HIDDEN TESTS\n{text}\n### END HIDDEN TESTS"


def test_used_files_follow_imports_run_magics_and_path_strings(tmp_path):
    texts = {
        "a.py": "import b.c",
        "b/c.py": "open('d/e.csv')",
        "d/e.csv": "",
        "f.py": "",
        "g.py": "",
    }
    files = {name: write_source_file(tmp_path, name, text) for name, text in texts.items()}
    used_names = find_used_files(["from a import g  # Not g.py.", "%run -i f.py"], files)
    assert used_names == texts.keys() - {"g.py"}


@pytest.mark.long
def test_hidden_test_importing_withheld_file_aborts_grading(plain_course):
    write_source_file(plain_course, "ref.py", CORRECT_ANSWER.replace(".mean()", ""))
    add_test(
        plain_course,
        "same",
        wrap_in_hidden_tests("import ref\nassert ref.mean_miss(1, 4) == mean_miss(1, 4)"),
    )
    submit_answers(plain_course, "ada", mean_miss="def mean_miss(a, b):\n    return abs(a - b)")
    with pytest.raises(UserError, match="ridge cannot be graded, because it uses ref.py"):
        grade_submissions(plain_course)
    append_config(plain_course, "c.Grading.release_anyway = ['ridge/ref.py']")
    grade_submissions(plain_course)
    assert load_auto_scores(plain_course, CUSTOM_LAB)["ada"]["same"] == 1


@pytest.mark.long
def test_students_may_submit_withheld_or_additional_files(plain_course):
    write_source_file(plain_course, "model.py", "# BEGIN SOLUTION\nSIZE = 3\n# END SOLUTION")
    add_test(plain_course, "module", "import model\nassert model.SIZE == 3")
    add_test(plain_course, "table", "assert open('table.csv').read() == '1'")
    build_release(plain_course)
    for name, text in {"model.py": "SIZE = 3", "table.csv": "1"}.items():
        submit_answers(plain_course, "ada", mean_miss=CORRECT_ANSWER).with_name(name).write_text(
            text
        )
    submit_answers(plain_course, "bo")
    grade_submissions(plain_course)
    scores = load_auto_scores(plain_course, CUSTOM_LAB)
    assert (scores["ada"]["module"], scores["ada"]["table"]) == (1, 1)
    assert (scores["bo"]["module"], scores["bo"]["table"]) == (0, 0)


def test_imported_module_may_contain_solution_of_another_lab(custom_course):
    notebook = json.loads(get_notebook_path(custom_course).read_bytes())
    (setup_cell,) = [cell for cell in notebook["cells"] if cell["id"] == "setup_imports"]
    notebook["cells"] = [setup_cell | {"source": "from tools import mean_miss"}]
    write_source_file(custom_course, "next.ipynb", json.dumps(notebook), "next")
    paths = {
        name: write_source_file(custom_course, name, CORRECT_ANSWER, "next")
        for name in ("tools.py", "stray.py")
    }
    assert list_withheld_names(open_course(custom_course), "next", paths) == ["stray.py"]
    replace_in_cell(custom_course, "setup_imports", "import numpy", "import tools\nimport numpy")
    assert list_withheld_names(open_course(custom_course), CUSTOM_LAB, paths) == list(paths)


def test_short_solution_is_detected_in_partly_stubbed_file(custom_course):
    replace_in_cell(custom_course, EXERCISE, SOLUTION, "return guesses - goals")
    text = "def mean_miss(guesses, goals):\n    {}\ndef other():\n    raise NotImplementedError"
    bodies = {"half.py": "return guesses-goals", "starter.py": "raise NotImplementedError"}
    paths = {
        name: write_source_file(custom_course, name, text.format(body))
        for name, body in bodies.items()
    }
    assert list_withheld_names(open_course(custom_course), CUSTOM_LAB, paths) == ["half.py"]


@pytest.mark.long
def test_failing_hidden_test_aborts_grading_despite_missing_model_answer(plain_course):
    edit_notebook(
        plain_course,
        lambda cells, find_index: cells[find_index("why_sizes")].update(source="YOUR ANSWER HERE"),
    )
    add_test(plain_course, "typo", wrap_in_hidden_tests("assert mean_mis(1, 2) == 1"))
    submit_answers(plain_course, "ada", mean_miss=CORRECT_ANSWER)
    with pytest.raises(UserError, match="cannot be graded.*cell `typo`"):
        grade_submissions(plain_course)


def test_student_notebook_with_custom_stub_is_not_withdrawn(plain_course):
    append_config(plain_course, "c.ClearSolutions.code_stub = {'python': '...  # Yours.'}")
    build_release(plain_course)
    withdraw_solutions(open_course(plain_course), CUSTOM_LAB)
    assert get_notebook_path(plain_course, "release").exists()
    shutil.copy(get_notebook_path(plain_course), get_notebook_path(plain_course, "release"))
    withdraw_solutions(open_course(plain_course), CUSTOM_LAB)
    assert not get_notebook_path(plain_course, "release").exists()


def test_model_answer_attachments_and_widget_state_are_removed(custom_course):
    notebook = json.loads(get_notebook_path(custom_course).read_bytes())
    notebook["metadata"]["widgets"] = {"state": "c2VjcmV0"}
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"):
        cell["source"] = "".join(cell["source"]) + "\n![](attachment:a%20b.png)"
        image_data = "c2VjcmV0" if cell["id"] == "why_sizes" else "b3Blbg=="
        cell["attachments"] = {"a b.png": {"image/png": image_data}}
    student_content = generate_student_notebook(json.dumps(notebook).encode(), CUSTOM_LAB)
    assert b"b3Blbg==" in student_content and b"c2VjcmV0" not in student_content


def test_excluded_data_stays_excluded_when_extended_or_recreated(plain_course):
    data_path, release_directory = (
        write_source_file(plain_course, "test.csv", "1"),
        plain_course / "release" / CUSTOM_LAB,
    )
    write_source_file(plain_course, "hidden/a.csv", "2")
    build_release(plain_course)
    (release_directory / "test.csv").unlink()
    shutil.rmtree(release_directory / "hidden")
    build_release(plain_course)
    data_path.unlink()
    build_release(plain_course)
    for name in ("test.csv", "hidden/b.csv", "open/c.csv"):
        write_source_file(plain_course, name, "3")
    assert "hidden/b.csv is not in" in build_release(plain_course)
    assert [path.name for path in release_directory.glob("[ho]*/*")] == ["c.csv"]
    assert not (release_directory / "test.csv").exists()


@pytest.mark.long
def test_deleted_and_restored_cell_keeps_its_score(plain_course):
    submit_answers(plain_course, "ada", mean_miss="def mean_miss(a, b):\n    return abs(a - b)")
    grade_submissions(plain_course)
    original_content = get_notebook_path(plain_course).read_bytes()
    edit_notebook(plain_course, lambda cells, find_index: cells.pop(find_index("check_mean_miss")))
    build_release(plain_course)
    get_notebook_path(plain_course).write_bytes(original_content)
    grade_submissions(plain_course)
    assert load_summaries(plain_course, CUSTOM_LAB)["ada"].final_score == 2

    with open_gradebook(plain_course) as database:
        database.find_comment(EXERCISE, CUSTOM_LAB, CUSTOM_LAB, "ada").manual_comment = "Neat."
        database.db.commit()
    edit_notebook(
        plain_course,
        lambda cells, find_index: [
            cells.pop(find_index(name)) for name in ("check_mean_miss", EXERCISE)
        ],
    )
    with pytest.raises(UserError, match="has to stay"):
        build_release(plain_course)
    get_notebook_path(plain_course).write_bytes(original_content)
    assert load_summaries(plain_course, CUSTOM_LAB)["ada"].final_score == 2


@pytest.mark.long
@pytest.mark.parametrize("setting", ["c.CourseDirectory.ignore = ['model.py']", ""])
def test_editing_private_module_updates_expected_results(custom_course, setting):
    append_config(custom_course, setting)
    write_source_file(custom_course, "model.py", CORRECT_ANSWER)
    replace_in_cell(
        custom_course,
        EXERCISE,
        SOLUTION,
        "import model\n    return model.mean_miss(guesses, goals)",
    )
    submit_answers(custom_course, "ada", mean_miss=CORRECT_ANSWER)
    grade_submissions(custom_course)
    write_source_file(custom_course, "model.py", CORRECT_ANSWER.replace("mean()", "sum()"))
    assert load_summaries(custom_course, CUSTOM_LAB)["ada"].status is Status.NOT_GRADED
    assert "computes something else" in grade_submissions(custom_course)
    assert load_summaries(custom_course, CUSTOM_LAB)["ada"].final_score == 0
    write_source_file(custom_course, "model.py", CORRECT_ANSWER)
    grade_submissions(custom_course)
    assert load_summaries(custom_course, CUSTOM_LAB)["ada"].final_score == 2


def test_misnamed_or_misplaced_spec_is_reported(custom_course):
    spec, paths = (
        custom_course / "specs" / CUSTOM_LAB / "mean_miss.py",
        {"": get_notebook_path(custom_course)},
    )
    (custom_course / "specs" / "rigde").mkdir()
    for name in ("ridge/mean_mis.py", "rigde/other.py"):
        shutil.copy(spec, custom_course / "specs" / name)
    (spec.parent / "helpers.py").write_text("SIZE = 3")
    course = open_course(custom_course)
    (warning,) = describe_unused_specs(
        course, CUSTOM_LAB, load_notebooks(course, CUSTOM_LAB, paths)
    )
    assert "specs/ridge/mean_mis.py is not used" in warning
    moved_path = spec.rename(custom_course / "specs" / "rigde" / spec.name)
    with pytest.raises(UserError, match=f"There is {moved_path}"):
        load_notebooks(course, CUSTOM_LAB, paths)
    # `predict` has a shipped spec.
    replace_in_cell(custom_course, "check_mean_miss", '"mean_miss"', '"predict"')
    moved_path.rename(moved_path.with_name("predict.py"))
    warnings = "".join(
        describe_unused_specs(course, CUSTOM_LAB, load_notebooks(course, CUSTOM_LAB, paths))
    )
    assert "specs/rigde/predict.py is not used. If it is for this lab, move it" in warnings


@pytest.mark.long
def test_random_solution_is_reported_despite_global_seed(custom_course):
    replace_in_cell(custom_course, "setup_imports", "as np", "as np\nnp.random.seed(0)")
    replace_in_cell(custom_course, EXERCISE, "return ", "return np.random.rand() + ")
    assert "only one order of draws can pass" in build_release(custom_course)


@pytest.mark.long
def test_solution_near_time_limit_is_reported(custom_course):
    append_config(custom_course, "c.Grading.limits = {'check_seconds': 1e-6}")
    replace_in_cell(custom_course, EXERCISE, "np.mean", "np.average")
    assert "so a slower right answer would fail" in build_release(custom_course)


@pytest.mark.long
def test_lab_with_magics_classes_generated_ids_and_expected_exception(custom_course, tmp_path):
    write_source_file(
        custom_course, "given.py", "SCALE = 2\ndef use(answer, x):\n    return answer(x).twice()"
    )
    replace_in_cell(
        custom_course,
        "setup_imports",
        "import numpy",
        "%matplotlib inline\n%run given.py\nimport numpy",
    )
    class_source = "class Box:\n    def __init__(self, x):\n        self.twice = lambda: SCALE * x"
    cases = "lambda rng: (Call(x=between(rng, 1, 9)) for _ in range(3))"
    add_exercise(
        custom_course,
        "Box",
        class_source,
        f"from given import use\nexercise = Exercise(call=use, cases={cases})",
    )
    spec = custom_course / "specs" / CUSTOM_LAB / "mean_miss.py"
    spec.write_text(spec.read_text(), "utf-8-sig", newline="\r\n")

    def modify_cells(cells, find_index):
        nbgrader_metadata = cells[find_index("setup_imports")]["metadata"]["nbgrader"]
        metadata = {"nbgrader": dict(nbgrader_metadata), "tags": ["raises-exception"]}
        cells.insert(
            find_index(EXERCISE), make_code_cell("1 / 0") | {"id": "oops", "metadata": metadata}
        )
        for i, cell in enumerate(cells):
            cell["metadata"].get("nbgrader", {})["grade_id"] = f"cell-{i}f3a"

    edit_notebook(custom_course, modify_cells)
    assert build_release(custom_course) == ""
    correct_content = get_notebook_path(custom_course).read_bytes()
    incorrect_content = correct_content.replace(b"np.abs", b"").replace(b"SCALE * x", b"x")
    submit_notebook(custom_course, "ada", correct_content, lab=CUSTOM_LAB)
    submit_notebook(custom_course, "bo", incorrect_content, lab=CUSTOM_LAB)
    grade_submissions(custom_course)
    summaries = load_summaries(custom_course, CUSTOM_LAB)
    assert [summary.raw_score for summary in summaries.values()] == [3, 0]
    assert get_cell_title("cell-4f3a", 'check("Box", Box)') == "Box"
    assert "signs kept" in list_causes(summaries["bo"])
    run_command(custom_course, "gdlabs", "kit", tmp_path)
    (tmp_path / "labs" / "ridge.ipynb").write_bytes(correct_content.replace(b"np.abs", b""))
    output = run_command(tmp_path, "pytest", expect_success=False).stdout
    assert "1 failed, 1 passed" in output and "Your misses can cancel" in output


@pytest.mark.long
def test_autotest_lines_expand_when_checked_solution_changed(custom_course):
    shutil.copy(next(Path(nbgrader.__file__).parent.rglob("autotests.yml")), custom_course)
    replace_in_cell(custom_course, EXERCISE, "np.mean", "np.sum")
    add_test(custom_course, "auto", "### AUTOTEST mean_mis(1, 3)")
    with pytest.raises(UserError, match="cannot release .* raises an error"):
        build_release(custom_course)
    replace_in_cell(custom_course, "auto", "mean_mis(1, 3)", "float(mean_miss(1, 3))")
    submit_answers(
        custom_course, "ada", mean_miss="def mean_miss(a, b):\n    return np.abs(a - b).sum()"
    )
    submit_answers(custom_course, "bo")
    grade_submissions(custom_course)
    assert [
        summary.final_score for summary in load_summaries(custom_course, CUSTOM_LAB).values()
    ] == [3, 0]


def test_directory_without_notebook_is_not_released(custom_course):
    write_source_file(custom_course, "table.csv", "1", "shared data")
    assert [
        released_lab.name for released_lab in load_released_labs(open_course(custom_course))
    ] == [CUSTOM_LAB]


@pytest.mark.long
def test_new_lab_name_may_contain_template_placeholder(custom_course):
    course, notices = open_course_with_notices(custom_course)
    create_lab(course, "LAB1")
    assert (
        notices == []
        and "mean_miss_LAB1(" in get_notebook_path(custom_course, "release", "LAB1").read_text()
    )


def test_check_with_zero_points_is_reported(custom_course):
    edit_notebook(
        custom_course,
        lambda cells, find_index: cells[find_index("check_mean_miss")]["metadata"][
            "nbgrader"
        ].update(points=0),
    )
    assert "mean_miss earns nothing" in build_release(custom_course)


@pytest.mark.long
def test_name_collision_with_shipped_spec_is_reported(custom_course):
    add_exercise(custom_course, "predict", "def predict(days):\n    return days + 1", "")
    (custom_course / "specs" / CUSTOM_LAB / "predict.py").unlink()
    with pytest.raises(UserError, match="that of 02_linear_regression.*write a spec of its own"):
        build_release(custom_course)


def test_boolean_exercise_gets_minimum_case_count(custom_course):
    spec = "exercise = Exercise(cases=lambda rng: [Call(x=rng.normal()) for _ in range(3)])"
    add_exercise(custom_course, "is_up", "def is_up(x):\n    return x > 0", spec)
    (lab,) = load_notebooks(
        open_course(custom_course), CUSTOM_LAB, {"": get_notebook_path(custom_course)}
    )
    assert len(generate_fresh_suite(lab, "is_up", "secret").cases) == 21
    assert len(generate_public_suite(lab, "is_up").cases) == 42
    assert len(generate_fresh_suite(lab, EXERCISE, "secret").cases) == 3
