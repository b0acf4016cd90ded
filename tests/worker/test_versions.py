"""Tests that code which fails only with the grader's Python or libraries needs attention."""

import json
import math
import os
import platform
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from support.courses import (
    LAB,
    load_references,
    load_summaries,
    make_solved_notebook,
    run_command,
    submit_notebook,
)
from support.jobs import (
    CHECK_DOUBLE,
    CORRECT_DOUBLE,
    LAB_CELLS,
    WRONG_DOUBLE,
    fill_answers,
    get_scores,
    grade_cells,
    make_code_cell,
    make_job,
    make_nbgrader_cell,
    make_test_cell,
    serialize_cells,
)

from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab
from autograder.utils.paths import GDUTILS_DIRECTORY
from autograder.worker.job import Submission
from autograder.worker.task import grade_submission
from autograder.worker.versions import find_syntax_version

GRADER_PYTHON = platform.python_version()
NESTED_QUOTES = 'def double(x):\n    d = {"m": 2}\n    f"{d["m"]}"\n    return 2 * x'
USES_NEW_FUNCTION = "import numpy as np\ndef double(x):\n    return np.twice(x)"
HELPER = "import numpy as np\ndef helper(x):\n    return np.twice(x)"
USES_HELPER = "def double(x):\n    return helper(x)"
PASSED_OUTPUTS = [{"output_type": "stream", "name": "stdout", "text": ["double: passed.\n"]}]
requires_python_311 = pytest.mark.skipif(sys.version_info >= (3, 12), reason="needs Python 3.11")


@pytest.fixture
def run_with_newer_numpy(editor, monkeypatch):
    """Run cells with a simulated NumPy 9.1.0, which has `np.twice`."""

    def run_cells(cells):
        with monkeypatch.context() as patch:
            patch.setattr(np, "twice", lambda x: 2 * x, raising=False)
            patch.setattr(np, "__version__", "9.1.0")
            return editor.run_cells(cells)

    return run_cells


def grade_with_metadata(cells, python_version=None, job=None, execution_counts=None):
    notebook = json.loads(serialize_cells(cells))
    notebook["metadata"] = {"language_info": {"version": python_version} if python_version else {}}
    for cell in notebook["cells"]:
        cell["execution_count"] = (execution_counts or {}).get(cell["id"])
    submission = Submission({"tiny.ipynb": json.dumps(notebook).encode()})
    (result,) = grade_submission(job or make_job(), submission)
    assert not result.has_grader_error, result.attention_reasons
    return result


def edit_source(cells, old_source, new_source):
    return [
        replace(cell, source=new_source) if cell.source == old_source else cell for cell in cells
    ]


def set_outputs(cells, cell_id, outputs):
    return [replace(cell, outputs=outputs) if cell.id == cell_id else cell for cell in cells]


@pytest.mark.parametrize("answer", [USES_NEW_FUNCTION, [make_code_cell(HELPER), USES_HELPER]])
def test_a_recorded_pass_that_the_grader_fails_needs_attention(run_with_newer_numpy, answer):
    result = grade_cells(run_with_newer_numpy(fill_answers(double=answer)))
    assert get_scores(result) == [None, None, 0]
    for version in ("numpy 9.1.0", f"numpy {np.__version__}", f"Python {GRADER_PYTHON}"):
        assert version in result.attention_reasons[0]


def test_a_recorded_pass_with_another_result_needs_attention(editor, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(math, "e", 2)
        cells = editor.run_cells(fill_answers(double="import math\ndouble = lambda x: math.e * x"))
    assert get_scores(grade_cells(cells))[0] is None


@pytest.mark.parametrize(
    ("old_source", "new_source", "score"),
    [
        (USES_HELPER, WRONG_DOUBLE, 0),
        (HELPER, "def helper(x): return x", 0),
        (HELPER, "", 0),
        (USES_HELPER, f"# Done.\r\n\r\n{USES_HELPER}  \r\n", None),
        ("unrelated = 1", "unrelated = 2", None),
        ("unrelated = 1", "def helper(x): return x", 0),
    ],
)
def test_a_record_is_valid_until_a_dependency_is_edited(
    run_with_newer_numpy, old_source, new_source, score
):
    cells = run_with_newer_numpy(
        fill_answers(double=[make_code_cell(HELPER), make_code_cell("unrelated = 1"), USES_HELPER])
    )
    assert get_scores(grade_cells(edit_source(cells, old_source, new_source)))[0] == score


@pytest.mark.parametrize(
    ("new_source", "score"), [("import numpy as xp\nimport math", None), ("", 0)]
)
def test_a_record_is_valid_while_any_cell_has_its_imports(run_with_newer_numpy, new_source, score):
    cells = run_with_newer_numpy(
        fill_answers(
            double=[make_code_cell("import numpy as xp"), "double = lambda x: xp.twice(x)"]
        )
    )
    assert get_scores(grade_cells(edit_source(cells, "import numpy as xp", new_source)))[0] == score


@requires_python_311
def test_newer_syntax_in_an_imported_file_needs_attention():
    files = {"my_answers.py": NESTED_QUOTES.encode()}
    assert (
        get_scores(grade_cells(fill_answers(double="from my_answers import double"), files=files))[
            0
        ]
        is None
    )


def test_a_script_that_is_run_by_a_magic_and_lacks_a_library_needs_attention():
    files = {"my_answers.py": f"import missing_library\n{CORRECT_DOUBLE}".encode()}
    assert (
        get_scores(grade_cells(fill_answers(double="%run my_answers.py"), files=files))[0] is None
    )


def test_a_record_is_valid_until_an_imported_file_is_edited(
    run_with_newer_numpy, tmp_path, monkeypatch
):
    (tmp_path / "my_answers.py").write_text(USES_NEW_FUNCTION)
    monkeypatch.syspath_prepend(tmp_path)
    cells = run_with_newer_numpy(fill_answers(double="from my_answers import double"))
    for source, score in ((USES_NEW_FUNCTION, None), (WRONG_DOUBLE, 0)):
        assert get_scores(grade_cells(cells, files={"my_answers.py": source.encode()}))[0] == score


def test_a_pass_from_running_cells_out_of_order_needs_attention(editor):
    cells = editor.run_cells([*fill_answers(double=WRONG_DOUBLE), make_code_cell(CORRECT_DOUBLE)])
    cells[3:4] = editor.run_cells(cells[3:4])
    assert get_scores(grade_cells(cells))[0] is None


def test_a_recorded_failure_or_a_failure_on_fresh_cases_scores_zero(editor):
    hardcoded_answer = "def double(x):\n    return {1: 2, 2: 4}.get(x, 0)"
    for cells in (
        fill_answers(double=WRONG_DOUBLE),
        [
            *fill_answers(double=WRONG_DOUBLE),
            make_code_cell(hardcoded_answer),
            make_code_cell(CHECK_DOUBLE),
        ],
    ):
        result = grade_cells(editor.run_cells(cells))
        assert (get_scores(result), result.attention_reasons) == ([0, 0, 0], [])


@pytest.mark.parametrize(
    "payload", ["{", "[]", '{"exercise": "double", "passed": true}', "[" * 5000]
)
def test_a_malformed_record_is_ignored(payload):
    html = f'<div hidden data-gdlabs-check="{payload.replace(chr(34), "&quot;")}"></div>'
    outputs = [{"output_type": "display_data", "data": {"text/html": html}}, None, {"data": 1}]
    assert (
        get_scores(
            grade_cells(set_outputs(fill_answers(double=WRONG_DOUBLE), "check_double", outputs))
        )[0]
        == 0
    )


@pytest.mark.parametrize(
    ("answer", "python_version", "execution_counts", "score"),
    [
        (USES_NEW_FUNCTION, GRADER_PYTHON, {}, None),
        (f"{CORRECT_DOUBLE} $", "3.99.0", {}, None),
        (f"{CORRECT_DOUBLE} $", None, {}, None),
        (f"{CORRECT_DOUBLE} $", GRADER_PYTHON, {}, 0),
        (WRONG_DOUBLE, GRADER_PYTHON, {}, 0),
        (WRONG_DOUBLE, None, {}, 0),
        (WRONG_DOUBLE, "3.99.0", {"double": 5, "check_double": 3}, 0),
        (LAB_CELLS[2].source, "3.99.0", {}, 0),
    ],
)
def test_a_saved_pass_without_a_record_needs_attention_if_versions_may_differ(
    answer, python_version, execution_counts, score
):
    cells = set_outputs(fill_answers(double=answer), "check_double", PASSED_OUTPUTS)
    result = grade_with_metadata(cells, python_version, execution_counts=execution_counts)
    assert get_scores(result)[0] == score
    if score is None:
        assert (python_version or "") in result.attention_reasons[
            0
        ] and GRADER_PYTHON in result.attention_reasons[0]


@pytest.mark.parametrize(
    ("answer", "python_version", "outputs", "score"),
    [
        (USES_NEW_FUNCTION, "3.99.0", [], None),
        (USES_NEW_FUNCTION, "3.99.0", [{"output_type": "error", "ename": "AttributeError"}], 0),
        (WRONG_DOUBLE, GRADER_PYTHON, [], 0),
    ],
)
def test_a_plain_assert_saved_without_an_error_counts_as_a_saved_pass(
    answer, python_version, outputs, score
):
    lab = [
        make_nbgrader_cell("double", "", solution=True),
        make_test_cell("test", "assert double(2) == 4"),
    ]
    cells = set_outputs(fill_answers(lab, double=answer), "test", outputs)
    assert get_scores(
        grade_with_metadata(cells, python_version, make_job(lab), {"double": 1, "test": 2})
    ) == [score]


@requires_python_311
@pytest.mark.parametrize(
    ("answer", "python_version", "score"),
    [
        (NESTED_QUOTES, None, None),
        (NESTED_QUOTES, "3.13.0", None),
        (NESTED_QUOTES, "3.11.2", 0),
        (f"{NESTED_QUOTES} +", "3.13.0", 0),
        ([make_code_cell(NESTED_QUOTES.replace("double", "helper")), USES_HELPER], None, None),
        ([make_code_cell('print(f"{"unrelated"}")'), WRONG_DOUBLE], None, 0),
        ("import math\ndef double(x):\n    return math.sumprod([2], [x])", None, None),
        ("import math\ndef double(x):\n    return math.fma(2, x, 0)", "3.12.1", 0),
        ("import math\ndef double(x):\n    return math.sumprdo([2], [x])", "3.13.0", 0),
        ("import numpy as np\ndef double(x):\n    return np.trapz([x, x, x])", None, None),
    ],
)
def test_code_for_another_version_is_detected_without_saved_outputs(answer, python_version, score):
    if "trapz" in answer and hasattr(np, "trapz"):
        pytest.skip("needs NumPy 2.4 or later")
    result = grade_with_metadata(fill_answers(double=answer), python_version)
    assert get_scores(result)[:2] == [score, score]
    assert (score is None) == (GRADER_PYTHON in "".join(result.attention_reasons))


@requires_python_311
def test_newer_syntax_with_a_recorded_failure_scores_zero(editor):
    assert get_scores(grade_cells(editor.run_cells(fill_answers(double=NESTED_QUOTES))))[0] == 0


@requires_python_311
@pytest.mark.parametrize(
    ("source", "version"),
    [
        ("print(f'{d['m']:.2f} {{x}}')", (3, 12)),
        ('print(f"{"\\n".join(rows)}")', (3, 12)),
        ('print(f"{x:{d["width"]}} {f"{d["m"]!r}"} {x = } {d["a"] != 1}")', (3, 12)),
        ('print(f"{x +\n  y  # sum\n}")', (3, 12)),
        ('%time 1\n# don\'t\nprint(rf"\\d{d["m"]}", "f\'{")', (3, 12)),
        ("type Vector = list[float]", (3, 12)),
        ("def first[T: (int, list[int])](x: T): ...\nclass Box[T]: ...", (3, 12)),
        ('text = t"{x}"', (3, 14)),
        ("try: ...\nexcept KeyError, ValueError: ...", (3, 14)),
        ('print(f"{d["m"}")', None),
        ('print(f"{x +}")', None),
        ('print(f"{x")', None),
        ('print(f"x)', None),
        ('print(f"{}")', None),
        ('print(f"x}")', None),
        ("def f(x)\n    return x", None),
        ('f"{' * 2000, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_newer_syntax_is_distinguished_from_a_syntax_error(source, version):
    assert find_syntax_version(source) == version


@pytest.mark.long
@requires_python_311
def test_answers_run_in_a_python_313_kernel_need_attention(course, tmp_path, monkeypatch):
    candidates = [*Path.home().glob(".pyenv/versions/3.13*/bin/python"), shutil.which("python3.13")]
    if not candidates[0]:
        pytest.skip("Python 3.13 is not installed")
    python_path = tmp_path / "venv" / "bin" / "python"
    run_command(tmp_path, candidates[0], "-m", "venv", "venv")
    run_command(tmp_path, python_path, "-m", "pip", "install", "--no-compile", "numpy", "ipykernel")
    run_command(
        tmp_path, python_path, "-m", "ipykernel", "install", "--prefix", tmp_path, "--name", "new"
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "share" / "jupyter"))
    cost = load_references()["compute_cost"]
    new_syntax_answer = cost.replace("m = len(x)", 'd = {"m": len(x)}; m = int(f"{d["m"]}")')
    # Python 3.13 added this keyword, and no table of the grader's lists it.
    new_keyword_answer = cost.replace("m = len(x)", 'm = len(x); "a".replace("a", "b", count=1)')
    for student, answer in {
        "syntax": new_syntax_answer,
        "keyword": new_keyword_answer,
        "edited": new_keyword_answer,
    }.items():
        notebook = nbformat.from_dict(make_solved_notebook(compute_cost=answer))
        notebook.cells = [
            cell for cell in notebook.cells if "compute_cost" in cell.id or cell.id == "predict"
        ]
        setup = nbformat.v4.new_code_cell("import numpy as np\nfrom gdutils import check")
        notebook.cells.insert(0, setup)
        environment = os.environ | {"PYTHONPATH": str(GDUTILS_DIRECTORY.parent)}
        NotebookClient(notebook, kernel_name="new").execute(env=environment)
        if student == "edited":
            (cell,) = [cell for cell in notebook.cells if cell.id == "compute_cost"]
            cell.source = cost.replace("(2 * m)", "m")
        submit_notebook(course, student, nbformat.writes(notebook).encode())
    grade_lab(open_course(course), LAB)
    summaries, key = load_summaries(course), f"{LAB}/check_compute_cost"
    assert summaries["edited"].results[key].auto_score == 0
    for student in ("syntax", "keyword"):
        result = summaries[student].results[key]
        assert result.auto_score is None
        assert (
            "Python 3.13" in result.diagnosis_message
            and f"Python {GRADER_PYTHON}" in result.diagnosis_message
        )
