"""Every lab runs in a real kernel, judges correctly, and leaks no solution."""

import inspect
import pkgutil
import sys
from dataclasses import replace
from importlib import import_module

import matplotlib.pyplot as plt
import nbformat
import pytest
from nbclient import NotebookClient
from support.courses import (
    LAB,
    load_auto_scores,
    make_solved_notebook,
    run_command,
    submit_notebook,
)

import gdutils
from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import load_lab
from autograder.authoring.notebook_execution import execute_notebook
from autograder.authoring.shipped_notebooks import load_shipped_notebook
from autograder.authoring.subprocess_runner import run_in_subprocess
from autograder.course.directory import open_course
from autograder.distribution.scaffolding import init_course
from autograder.grading.batch import grade_lab
from autograder.grading.simulation import simulate_class
from autograder.utils.paths import LABS_DIRECTORY, list_shipped_labs
from benchmarks.sweep import classify_mutants, find_grading_errors
from gdutils.checking.arguments import decode_argument
from gdutils.checking.loader import find_case_files, load_suite
from gdutils.diagnostics.evaluation import is_passing

parametrize_labs = pytest.mark.parametrize("lab", list_shipped_labs())
# The quick run takes one lab through these. Its build test runs every lab from top to bottom.
parametrize_labs_as_long = pytest.mark.parametrize(
    "lab",
    [
        pytest.param(lab, marks=() if lab == LAB else pytest.mark.long)
        for lab in list_shipped_labs()
    ],
)


def run_in_kernel(notebook, directory):
    NotebookClient(notebook, resources={"metadata": {"path": directory}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_every_lab_and_exercise_has_generated_files():
    assert list(list_shipped_labs()) == sorted(path.stem for path in LABS_DIRECTORY.glob("*.ipynb"))
    assert (
        len(find_case_files())
        == sum(len(load_lab(lab).exercises) for lab in list_shipped_labs())
        >= 45
    )


@parametrize_labs
def test_each_exercise_has_an_example_and_each_question_a_guide(lab):
    cells = load_lab(lab).cells
    for previous_cell, cell in zip(cells, cells[1:], strict=False):
        if cell.grade_id in load_lab(lab).locations:
            has_example = "Example" in previous_cell.source
            assert has_example, f"The text above {cell.grade_id} needs an *Example*."
    guides = ["Marking guide" in cell.source for cell in load_lab(lab).questions.values()]
    assert guides in ([True], [True, True]), "One or two questions, each with a Marking guide."


@parametrize_labs_as_long
def test_solved_notebook_runs_without_errors(lab, tmp_path):
    cell_outputs = run_in_kernel(nbformat.reads(load_shipped_notebook(lab).decode(), 4), tmp_path)
    assert not [
        output
        for output in cell_outputs
        if output.output_type == "error" or output.get("name") == "stderr"
    ]
    assert not [output for output in cell_outputs if "This cell " in output.get("text", "")]
    assert sum("image/png" in output.get("data", {}) for output in cell_outputs) >= 4


@parametrize_labs_as_long
def test_blank_notebook_fails_only_its_checks(lab, tmp_path):
    cell_outputs = run_in_kernel(nbformat.read(LABS_DIRECTORY / f"{lab}.ipynb", 4), tmp_path)
    errors = [output.traceback for output in cell_outputs if output.output_type == "error"]
    assert len(errors) == len(load_lab(lab).exercises)
    assert all(len(lines) == 1 and "not attempted yet" in lines[0] for lines in errors)
    assert not [
        output
        for output in cell_outputs
        if output.get("name") == "stderr" or "stopped" in output.get("text", "")
    ]


@parametrize_labs_as_long
def test_specs_are_complete_and_misjudge_nothing(lab):
    loaded_lab = load_lab(lab)
    for name in loaded_lab.exercises:
        spec, styles = loaded_lab.exercises[name], len(loaded_lab.load_style_sources(name))
        assert 2 <= len(spec.hints) <= 3, f"{name} needs two or three hints."
        assert spec.mistakes, f"{name} needs a listed mistake."
        assert styles >= (5 if lab == LAB else 3), f"{name} needs more right answers in styles/."
        assert not find_grading_errors(loaded_lab, name, secret_count=2)
    assert (
        "explained" in dict(classify_mutants(loaded_lab, next(iter(loaded_lab.exercises)))).values()
    )


@parametrize_labs_as_long
def test_simulated_class_gets_the_expected_scores(lab, tmp_path):
    init_course(tmp_path, [lab])
    course, loaded_lab = open_course(tmp_path), load_lab(lab)
    course.settings.jobs = 1
    solved_exercises = {
        name: simulated.correct_exercises
        for name, simulated in simulate_class(course, loaded_lab, 8).items()
    }
    submit_notebook(tmp_path, "reference", make_solved_notebook(lab), lab=lab)
    solved_exercises["reference"] = set(loaded_lab.exercises)
    grade_lab(course, lab)
    for student, scores in load_auto_scores(tmp_path, lab).items():
        assert {name: scores[f"check_{name}"] for name in loaded_lab.exercises} == {
            name: points * (name in solved_exercises[student])
            for name, points in loaded_lab.points.items()
        }


@pytest.mark.long
def test_no_callable_in_gdutils_passes_an_exercise():
    names = [module.name for module in pkgutil.walk_packages(gdutils.__path__, "gdutils.")]
    callables = [
        member
        for module in map(import_module, names)
        for member in vars(module).values()
        if callable(member) and getattr(member, "__module__", "") == module.__name__
    ]
    # These start or end processes or cells, and return nothing that could be an answer.
    engine_packages = ("gdutils.interactive.", "gdutils.notebook.", "gdutils.execution.")
    callables = [
        function for function in callables if not function.__module__.startswith(engine_packages)
    ]
    exercises = [load_suite(name) for name in find_case_files()]
    mock_functions = [
        value
        for exercise in exercises
        for value in decode_argument(exercise.cases[0].args).values()
        if inspect.isfunction(value)
    ]
    assert len(callables) > 100 and len(mock_functions) > 10
    for exercise in exercises:
        first_case_suite = replace(exercise, cases=exercise.cases[:1])
        for candidate in callables + mock_functions:
            assert not all(
                is_passing(suite, invoke_on_cases(suite, candidate))
                for suite in (first_case_suite, exercise)
            ), f"{candidate} passes {exercise.name}"
        plt.close("all")


def test_gdutils_imports_neither_autograder_nor_heavy_libraries(tmp_path):
    program = "import sys; from gdutils import check, plt_house_x; print(*sys.modules)"
    loaded_modules = set(run_command(tmp_path, sys.executable, "-c", program).stdout.split())
    assert not loaded_modules & {
        "autograder",
        "nbgrader",
        "matplotlib",
        "ipywidgets",
        "sympy",
        "IPython",
    }


def find_failing_cells(lab, answers):
    cells = list(lab.cells)
    for name, source in answers.items():
        index = lab.locations[name].answer_index
        cells[index] = replace(cells[index], source=source)
    return run_in_subprocess(execute_notebook, replace(lab, cells=cells), 120).cell_errors


@pytest.mark.long
@parametrize_labs
def test_the_demonstrations_work_with_every_style(lab):
    loaded_lab = load_lab(lab)
    styles = {name: loaded_lab.load_style_sources(name) for name in loaded_lab.locations}
    for style_index in range(max(map(len, styles.values()))):
        answers = {
            name: exercise_styles[style_index]
            for name, exercise_styles in styles.items()
            if style_index < len(exercise_styles)
        }
        assert find_failing_cells(loaded_lab, answers) == [], style_index


def make_keyword_calling_answer(lab, name):
    """Return the reference, changed to call each function argument with keywords."""
    source = lab.get_reference_source(name)
    answer_parameters = inspect.signature(lab.evaluate_answer(name)).parameters
    for parameter_name, mock_function in decode_argument(load_suite(name).cases[0].args).items():
        if inspect.isfunction(mock_function) and parameter_name in answer_parameters:
            names = list(inspect.signature(mock_function).parameters)
            keywords = f"lambda *values, f={parameter_name}: f(**dict(zip({names}, values)))"
            source = source.replace(
                "# BEGIN SOLUTION", f"# BEGIN SOLUTION\n    {parameter_name} = {keywords}"
            )
    return source


@pytest.mark.long
@parametrize_labs
def test_demonstrations_accept_the_keywords_of_the_mock_functions(lab):
    loaded_lab = load_lab(lab)
    answers = {name: make_keyword_calling_answer(loaded_lab, name) for name in loaded_lab.locations}
    assert find_failing_cells(loaded_lab, answers) == []
