"""Common patterns are converted: Colab cells, printed checks and solved copies without markers."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.assignments import make_code, make_text, write_notebook
from support.conversions import convert, join_sources, list_points, release, release_cells

from autograder.importing import inferred_tests
from autograder.importing.cells import get_role, make_cell
from autograder.importing.colab import remove_drive_access
from autograder.importing.model import AmbiguousSolutionError, Notes
from autograder.importing.solved_run import CellRun
from autograder.importing.student_version import mark_differences, pair_student_versions
from autograder.importing.verification import report_errors
from gdutils.testing import are_lines_equivalent, run_test

DRIVE_CELL = r"""# This mounts your Drive.
from google.colab import drive
drive.mount('/content/drive')
FOLDER = 'course/hw1'
assert FOLDER is not None
import sys
sys.path.append('/content/drive/My Drive/{}'.format(FOLDER))
%cd /content/drive/My\ Drive/$FOLDER/data/
!bash unpack.sh"""


def mark(code):
    indent = code.removesuffix(code.lstrip())
    return f"{indent}### START CODE HERE ###\n{code}\n{indent}### END CODE HERE ###"


def write_otter_copy(path, total, body, explanation, extra_cells=()):
    cells = [
        make_code("import otter\ngrader = otter.Notebook()"),
        make_text("Add the values."),
        make_code(f"values = [4, 9]\ntotal = {total}\ntotal", nbgrader={"solution": True}),
        make_code("grader.check('q1')"),
        *extra_cells,
        make_code(f'def halve(x):\n    """Return half of x."""\n    {body}'),
        make_code("grader.check('q2')"),
        make_text("Why?"),
        make_text(explanation),
    ]
    codes = {"q1": ">>> total\n13\n", "q2": ">>> halve(3)\n"}
    tests = {name: {"suites": [{"cases": [{"code": code}]}]} for name, code in codes.items()}
    notebook = json.loads(write_notebook(path, cells).read_text())
    path.write_text(json.dumps(notebook | {"metadata": {"otter": {"tests": tests}}}))


def test_solved_otter_copy_needs_its_student_version(tmp_path):
    directory, notes = tmp_path / "hw", Notes()
    scratch_cell = make_code("print(max(values))")
    write_otter_copy(
        directory / "a.ipynb", "sum(values)", "return x / 2", "Linear.", [scratch_cell]
    )
    with pytest.raises(AmbiguousSolutionError, match="students' version"):
        convert(directory)

    write_otter_copy(directory / "hw.ipynb", "...", "...", "_Type your answer here._")
    (notebook,) = convert(directory, notes).notebooks
    assert notebook.name == "hw.ipynb" and "sum(values)" in join_sources(notebook.cells)
    assert "expected_output=..." in join_sources(notebook.cells)
    cells = release(notebook)
    assert [cell.source for cell in cells if cell.is_answer][:2] == [
        "values = [4, 9]\ntotal = ...\ntotal",
        'def halve(x):\n    """Return half of x."""\n    ...',
    ]
    assert list_points(cells) == {"q1_test": 1, "q2_test": 1, "written": 1}
    assert "Linear" not in join_sources(cells) and "max(" not in join_sources(cells)
    assert "print(max(values))" in notes.omissions[0]


def test_unmarked_notebook_gets_the_stubs_of_its_student_version(tmp_path):
    stub = 'def cube(x):\n    """Return\n    the cube."""\n    # YOUR CODE HERE\n    pass'
    solution = stub.replace("pass", "return x**3").replace("the cube", "a cube")
    for name, source, text in (("hw", stub, ""), ("key", solution, "It is odd.")):
        cells = [
            make_text("# Cubes"),
            make_code(source),
            make_code("assert cube(2) == 8"),
            make_text(f"Your answer: {text}"),
        ]
        write_notebook(tmp_path / "hw" / f"{name}.ipynb", cells)
    cells = release(convert(tmp_path / "hw").notebooks[0])
    assert next(cell.source for cell in cells if cell.is_answer) == stub
    assert list(list_points(cells)) == ["cube_test", "written_answer"]
    assert "odd" not in join_sources(cells)


def test_assignments_that_share_cells_are_not_paired():
    shared_sources = ["import math", "data = [1, 2]", "print(data)"]
    notebooks = {
        name: [make_cell("code", source) for source in [*shared_sources, *sources]]
        for name, sources in {"a": ["best = None", "fit(data)"], "b": ["plot(data)"]}.items()
    }
    assert pair_student_versions(notebooks) == {}


def test_hint_that_quotes_a_solution_is_listed(tmp_path):
    cells = [make_code(mark("x = max(1, 2)")), make_text("Hint: <code>x = max(1, 2)</code>")]
    convert(write_notebook(tmp_path / "hw" / "hw.ipynb", cells), notes := Notes())
    assert "`x = max(1, 2)`" in notes.tasks[-1]


LINES = st.lists(st.sampled_from(["a = 1", "b = ...", "c = 2", "print(a)"]), min_size=1, max_size=4)


@given(st.lists(LINES, max_size=4), st.lists(LINES, max_size=4))
def test_marked_differences_have_one_cell_for_each_student_cell(solved_lines, student_lines):
    solved_cells, student_cells = (
        [make_cell("code", "\n".join(lines)) for lines in line_lists]
        for line_lists in (solved_lines, student_lines)
    )
    cells = mark_differences(solved_cells, student_cells, Notes())
    for cell, expected_lines in zip(cells, student_lines, strict=True):
        before, _, rest = cell.source.partition("# BEGIN SOLUTION")
        lines = (before + rest.partition("# END SOLUTION")[2]).split("\n")
        assert [line for line in lines if line and "PROMPT" not in line] == expected_lines


@pytest.mark.parametrize(
    ("source", "expected_sources"),
    [
        (DRIVE_CELL, []),
        (f"{DRIVE_CELL}\nx = len(FOLDER)", ["FOLDER = 'course/hw1'"]),
        ("open('/content/drive/MyDrive/hw1/data/a.csv')", ["open('data/a.csv')"]),
        ("open('/content/drive/MyDrive/b.csv')", ["open('/content/drive/MyDrive/b.csv')"]),
        ("!ls drive", ["!ls drive"]),
    ],
)
def test_drive_access_is_removed(source, expected_sources):
    cells = remove_drive_access([make_cell("code", source)], ["data/a.csv"], Notes())
    assert [cell.source.partition("\n")[0] for cell in cells] == expected_sources


def test_test_function_is_split_from_an_example_that_needs_another_answer(tmp_path):
    cells = [
        make_code("def halve(x):\n" + mark("    return x / 2")),
        make_code("print(halve(earlier_result))\n\nfrom public_tests import *\nhalve_test(halve)"),
        make_code("half = halve(4)\nhalve_test(half)"),
    ]
    path = write_notebook(tmp_path / "hw" / "hw.ipynb", cells)
    path.with_name("public_tests.py").write_text("def halve_test(target):\n    assert target")
    assert [
        cell.source for cell in convert(path).notebooks[0].cells if get_role(cell) == "test"
    ] == [
        "from public_tests import *\nhalve_test(halve)",
        "half = halve(4)\nhalve_test(half)",
    ]


def test_each_untested_answer_is_graded_by_its_own_output_or_manually(tmp_path):
    outputs = {
        "from model import Model\nmodel = Model()": "",
        "score = model.fit()\nassert score": "",
        "print(model.predict().shape)": "(4, 2)",
        "print(model.predict())": "[0 1]",
        mark("score = 3"): "",
        "score = 5\nprint(score)": "5",
    }
    path = write_notebook(tmp_path / "hw" / "hw.ipynb", list(map(make_code, outputs)))
    methods = [f"    def {name}(self):\n{mark('        return 1')}" for name in ("fit", "predict")]
    source = "\n".join(["from past.builtins import xrange", "class Model:", *methods])
    path.with_name("model.py").write_text(source)
    lab = convert(path)
    runs = [CellRun(stdout=output) for output in outputs.values()]
    inferred_tests.grade_untested_answers(lab.notebooks[0], lab.files, runs, lambda: runs, Notes())
    assert list(map(get_role, lab.notebooks[0].cells)) == ["", "test", "", "test", "manual", ""]
    assert lab.files.read_text("past/builtins.py") == "xrange = range\n"


def test_each_answer_label_is_kept(tmp_path):
    text = make_text("Why?\n\nYour answer: Four.\n\nYour explanation: It is even.")
    cells = release_cells(tmp_path, [make_code(mark("x = 1")), text])
    assert cells[-1].source.split("\n\n") == [
        "Why?",
        "Your answer:",
        "YOUR ANSWER HERE",
        "Your explanation:",
        "YOUR ANSWER HERE",
    ]


def test_failed_import_is_reported_without_its_name_errors():
    notes, errors = Notes(), ["ModuleNotFoundError: No module named 'a'", "NameError: a"]
    report_errors(
        [make_cell("code", "import a"), make_cell("code", "a")],
        [CellRun(error) for error in errors],
        30,
        notes,
    )
    assert len(notes.tasks) == 1 and "No module named 'a'" in notes.tasks[0]


@pytest.mark.parametrize(
    ("expected_line", "actual_line", "is_equivalent"),
    [
        ("dx error: 1.1e-09", "dx error: 6.0e-07", True),
        ("difference: 0.0", "difference: 2e-12", True),
        ("dx error: 1.1e-09", "dx error: 0.001", False),
        ("dx error: 1.1e-09", "dx error: nan", False),
        ("weight: 1.1e-09", "weight: 6.0e-07", False),
    ],
)
def test_printed_rounding_errors_may_differ(expected_line, actual_line, is_equivalent):
    assert are_lines_equivalent(expected_line, actual_line) == is_equivalent


def compute_nothing(x):
    result = ...
    return result


def compute_wrong_result(x):
    ...
    return x + 1


@pytest.mark.parametrize(
    ("answer", "error_type"),
    [
        (..., NotImplementedError),
        (compute_nothing, NotImplementedError),
        (compute_wrong_result, AssertionError),
        (None, TypeError),
    ],
)
def test_otter_stub_is_not_attempted(answer, error_type):
    with pytest.raises(error_type):
        run_test("4")(eval("lambda: answer(2)", {"answer": answer}))
