"""An imported lab is built and graded with no edit, and a failed import leaves nothing."""

import re

import pytest
from support import assignments
from support.assignments import make_code, make_question, make_text, write_notebook
from support.courses import load_auto_scores, open_gradebook, submit_notebook
from support.documentation import read_code_blocks

from autograder.grading.batch import grade_lab
from autograder.importing.importer import import_assignment
from autograder.utils.errors import UserError
from autograder.utils.files import list_files

SCALE = """
def scale(values, factor):
    ### START CODE HERE ### (≈ 1 line)
    scaled = [factor * value for value in values]
    ### END CODE HERE ###
    return scaled
"""
WRONG_SCALE = "def scale(values, factor):\n    return [factor + value for value in values]"


def read_files(directory):
    return {name: path.read_bytes() for name, path in list_files(directory).items()}


def test_failed_import_leaves_nothing(empty_course, tmp_path):
    answer = make_text("The model answer is that it doubles.", tags=["solution"])
    question = make_text("Why?", nbgrader={"task": True, "grade_id": "why", "points": 1})
    path = write_notebook(tmp_path / "hw" / "hw.ipynb", [question, answer])
    with pytest.raises(UserError, match="Nothing was imported.*the tag `solution`"):
        import_assignment(empty_course, path, "lab")
    assert not list(empty_course.root.glob("**/lab*"))
    with open_gradebook(empty_course.root) as gradebook:
        assert not gradebook.assignments

    write_notebook(path, [question])
    assert "1 point to be marked" in import_assignment(empty_course, path, "lab").format_text()
    with pytest.raises(UserError, match="has lab already"):
        import_assignment(empty_course, path, "lab")
    assert (empty_course.root / "release" / "lab" / "hw.ipynb").exists()


@pytest.mark.long
def test_marked_notebook_is_graded_and_diagnosed(empty_course, tmp_path):
    shift = SCALE.replace("scale", "shift").replace("factor * value", "value - factor")
    cells = [
        make_code("from public_tests import *\nfrom testCases import *"),
        make_code(SCALE, output="'a saved output'"),
        make_code("scale_test(scale)"),
        make_code(shift),
        make_code("print('shifted:', shift(*shift_test_case()))"),
        make_text("Why shift?\n\nYour answer: To centre the data."),
    ]
    root, path = empty_course.root, write_notebook(tmp_path / "hw" / "hw.ipynb", cells)
    path.with_name("testCases.py").write_text("def shift_test_case():\n    return [1.5, 4.0], 0.5")
    path.with_name("public_tests.py").write_text(
        "def scale_test(target):\n"
        "    is_right = target([1, 2, 5], 3) == [3, 6, 15] and target([4, 7], 2) == [8, 14]\n"
        "    print('All tests passed' if is_right else 'Wrong result')"
    )
    original_files = read_files(path.parent)
    report = import_assignment(empty_course, path.parent, "lab").format_text()
    assert "earn 2 of 2 points" in report and read_files(path.parent) == original_files
    released_text = (root / "release" / "lab" / "hw.ipynb").read_text()
    assert not re.search(r"factor \*|- factor|saved output|centre", released_text)

    for student, answers in {"right": {}, "wrong": {"def scale": WRONG_SCALE}}.items():
        submit_notebook(root, student, assignments.write_answers(path, answers), path.name, "lab")
    grade_lab(empty_course, "lab")
    assert load_auto_scores(root, "lab") == {
        "right": {"scale_test": 1, "shift_test": 1, "written_answer": None},
        "wrong": {"scale_test": 0, "shift_test": 1, "written_answer": None},
    }
    assert "line 2" in (root / "autograded" / "wrong" / "lab" / "hw.ipynb").read_text()


@pytest.mark.long
def test_module_is_graded_by_its_pytest_and_unittest_files(empty_course, tmp_path):
    root, directory = empty_course.root, tmp_path / "hw"
    (directory / "tests").mkdir(parents=True)
    (directory / "vectors.py").write_text(SCALE, encoding="utf-8")
    (directory / "tests" / "test_vectors.py").write_text(
        "import pytest\nfrom vectors import scale\n\n"
        "@pytest.mark.parametrize('value', [2, 2.0])\n"
        "def test_two(value):\n    assert scale([value], 2) == [4]"
    )
    (directory / "test_hidden.py").write_text(
        "import unittest\nimport vectors\n\nclass Scaling(unittest.TestCase):\n"
        "    def test_many(self):\n        self.assertEqual(vectors.scale([1, 5], 3), [3, 15])"
    )
    import_assignment(empty_course, directory, "lab")
    released_files = read_files(root / "release" / "lab")
    assert (
        "test_hidden.py" not in released_files and b"factor *" not in released_files["vectors.py"]
    )

    modules = {
        "right": SCALE,
        "partly": WRONG_SCALE,
        "blank": released_files["vectors.py"].decode(),
    }
    for student, source in modules.items():
        submit_notebook(root, student, source.encode(), "vectors.py", "lab")
        submit_notebook(root, student, released_files["lab.ipynb"], "lab.ipynb", "lab")
    grade_lab(empty_course, "lab")
    assert load_auto_scores(root, "lab") == {
        "right": {"test_two": 1, "hidden_test": 1},
        "partly": {"test_two": 1, "hidden_test": 0},
        "blank": {"test_two": 0, "hidden_test": 0},
    }


@pytest.mark.long
def test_unsaved_outputs_are_recorded_and_failing_tests_are_listed(empty_course, tmp_path):
    test_cells = [make_code("x + 1"), make_code("x", "3")]
    cells = make_question("name: q1", "Set x.", [make_code("x = 41 # SOLUTION")], test_cells)
    path = write_notebook(tmp_path / "hw" / "hw.ipynb", cells)
    report = import_assignment(empty_course, path, "lab").format_text()
    assert "earn 0.5 of 1 point" in report and "`x` gives 41; expected 3" in report
    assert "expected_output='42'" in (empty_course.root / "source/lab/hw.ipynb").read_text()


@pytest.mark.long
def test_documented_report_is_real(empty_course, tmp_path):
    path = assignments.write_otter_master(tmp_path / "hw3")
    report = import_assignment(empty_course, path, "readings").format_text()
    assert report == read_code_blocks("importing.md", "text")[0].rstrip()
    assert not (empty_course.root / "release" / "readings" / "key.txt").exists()
