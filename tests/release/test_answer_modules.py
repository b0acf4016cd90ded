"""A lab with answers in a module, from its source to its grades and feedback."""

import html
import io
import json
import re
import shutil
import sys
from zipfile import ZipFile

import nbformat
import pytest
from nbclient import NotebookClient
from support.courses import (
    load_auto_scores,
    load_summaries,
    run_command,
    set_manual_score,
    submit_notebook,
)
from support.handouts import make_handout, run_isolated
from support.instructor_labs import build_release, get_notebook_path, grade_submissions
from support.lms_downloads import collect_download, make_zip, run_gdlabs
from support.module_labs import (
    MODULE_LAB,
    MODULE_PATH,
    PLAIN_LAB,
    PLAIN_MODULE,
    SOLUTION_LINE,
    STUDENT_MODULE,
    WRONG_MODULE,
    write_module_lab,
    write_plain_lab,
)

from autograder.authoring.leak_detection import read_chunks
from autograder.course.directory import open_course
from autograder.lms.submission_import import collect_submissions
from autograder.release.writer import prepare_for_exchange
from autograder.utils.errors import UserError

FULL_SCORES = {"distances": 2, "spread": 1, "classifier": 4}
ZERO_SCORES = dict.fromkeys(FULL_SCORES, 0)
WRONG_SCORES = {"distances": 0, "spread": 1, "classifier": 0}


@pytest.fixture(scope="module")
def built_course(new_custom_course):
    root = new_custom_course()
    write_module_lab(root)
    source_directory = root / "source" / MODULE_LAB
    run_command(source_directory, sys.executable, "-m", "compileall", "course")
    for name in (".ipynb_checkpoints/knn-checkpoint.py", "knn_backup.py"):
        path = source_directory / "course/classifiers" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(STUDENT_MODULE)
    notices = build_release(root, MODULE_LAB)
    assert f"{MODULE_PATH} is released without its solutions" in notices
    assert "knn_backup.py is kept from students" in notices
    assert "dropped" not in notices
    return root


@pytest.fixture
def root(built_course, tmp_path):
    return shutil.copytree(built_course, tmp_path / "course")


def read_released_notebook(root):
    return get_notebook_path(root, "release", MODULE_LAB).read_bytes()


def submit_files(root, student, files, lab=MODULE_LAB):
    for name, content in files.items():
        content = content.encode() if isinstance(content, str) else content
        submit_notebook(root, student, content, name, lab)


@pytest.mark.long
def test_no_distributed_file_holds_the_solution(root):
    run_gdlabs(root, "handout", MODULE_LAB)
    run_gdlabs(root, "kit", root / "kit")
    run_gdlabs(root, "gradescope", MODULE_LAB)
    submit_files(root, "ann", {f"{MODULE_LAB}.ipynb": read_released_notebook(root)})
    grade_submissions(root, MODULE_LAB)
    run_gdlabs(root, "feedback", MODULE_LAB)
    for directory in ("release", "handouts", "kit", "gradescope", "autograded", "feedback"):
        paths = [path for path in (root / directory).rglob("*") if path.is_file()]
        assert paths
        for path in paths:
            content = b"".join(read_chunks(path))
            assert not re.search(rb"nearest_indices|my_indices|points - query", content), path
    stub = (root / "release" / MODULE_LAB / MODULE_PATH).read_text()
    assert stub.count("raise NotImplementedError()") == 3
    assert (root / "kit" / "labs" / MODULE_PATH).read_text() == stub


@pytest.mark.long
def test_the_submitted_module_is_graded_wherever_it_is(root):
    notebook = {f"{MODULE_LAB}.ipynb": read_released_notebook(root)}
    stub = (root / "release" / MODULE_LAB / MODULE_PATH).read_text()
    submissions = {
        "in_place": (notebook | {MODULE_PATH: STUDENT_MODULE}, FULL_SCORES),
        "beside": (notebook | {"knn.py": STUDENT_MODULE}, FULL_SCORES),
        "alone": ({"knn.py": STUDENT_MODULE}, FULL_SCORES),
        "renamed": (notebook | {MODULE_PATH: stub, "mine.py": STUDENT_MODULE}, FULL_SCORES),
        "backup": ({"knn.py": WRONG_MODULE, "old.py": STUDENT_MODULE}, WRONG_SCORES),
        "blank": (notebook | {MODULE_PATH: stub}, ZERO_SCORES),
        "missing": (notebook, ZERO_SCORES),
        "invalid": ({"knn.py": STUDENT_MODULE + "def f(:\n"}, ZERO_SCORES),
        "deleted_function": (
            {"knn.py": STUDENT_MODULE.replace("class Classifier", "class Other")},
            FULL_SCORES | {"classifier": 0},
        ),
        "edited_tools": (
            {f"hw/{MODULE_PATH}": STUDENT_MODULE, "hw/course/tools.py": "raise SystemExit"},
            FULL_SCORES,
        ),
    }
    for student, (files, _) in submissions.items():
        submit_files(root, student, files)
    grade_submissions(root, MODULE_LAB)
    expected = {student: scores for student, (_, scores) in submissions.items()}
    assert load_auto_scores(root, MODULE_LAB) == expected

    run_gdlabs(root, "feedback", MODULE_LAB)

    def read_feedback(student):
        page = (root / "feedback" / student / MODULE_LAB / f"{MODULE_LAB}.html").read_text()
        return html.unescape(re.sub(r"<[^>]*>", "", page))

    assert "my_indices" in read_feedback("alone")
    assert f"line 9 of {MODULE_PATH}" in read_feedback("backup")
    assert f"{MODULE_PATH} was not handed in" in read_feedback("missing")
    assert "SyntaxError at line 24" in read_feedback("invalid")
    assert "mine.py was taken for" in read_feedback("renamed")


@pytest.mark.long
def test_collected_modules_are_graded_again_when_they_change(root):
    archive = make_zip({f"hw/{MODULE_PATH}": STUDENT_MODULE})
    files = {"leeann_11_501_knn.py": WRONG_MODULE, "raybo_12_502_hw.zip": archive}
    collect_download(root, files, lab=MODULE_LAB)
    grade_submissions(root, MODULE_LAB)
    ann, bo = sorted(load_auto_scores(root, MODULE_LAB))
    assert load_auto_scores(root, MODULE_LAB) == {ann: WRONG_SCORES, bo: FULL_SCORES}
    set_manual_score(root, ann, 1, "distances", MODULE_LAB)

    collect_download(root, {"leeann_11_503_knn-1.py": STUDENT_MODULE}, day=2, lab=MODULE_LAB)
    grade_submissions(root, MODULE_LAB)
    assert load_auto_scores(root, MODULE_LAB)[ann] == FULL_SCORES
    assert load_summaries(root, MODULE_LAB)[ann].results[f"{MODULE_LAB}/distances"].stale_grade


@pytest.mark.long
def test_a_download_of_another_labs_modules_is_refused(root):
    path = root.parent / "download.zip"
    path.write_bytes(make_zip({"leeann_11_501_knn.py": STUDENT_MODULE}))
    with pytest.raises(UserError, match="are those of neighbours, not ridge"):
        collect_submissions(open_course(root), "ridge", path)


@pytest.mark.long
def test_pytest_checks_the_module_in_the_release(root):
    directory = root / "release" / MODULE_LAB
    (directory / MODULE_PATH).write_text(
        STUDENT_MODULE.replace(SOLUTION_LINE, SOLUTION_LINE.replace("sqrt", "array"))
    )
    output = run_command(directory, sys.executable, "-m", "pytest", expect_success=False).output
    assert re.search(r"failed +neighbours  distances: Take the square root", output)
    assert re.search(r"passed +neighbours  spread", output)


@pytest.mark.long
def test_a_live_kernel_checks_the_file_as_last_saved(root):
    directory = root / "release" / MODULE_LAB
    notebook = nbformat.reads(read_released_notebook(root).decode(), 4)
    check = 'check("distances", distances)'

    def save(source):
        return f"open({MODULE_PATH!r}, 'w').write({source!r});"

    steps = [
        (check, "not attempted"),
        (save(WRONG_MODULE), ""),
        (check, "not yet"),
        ("model = Classifier(np.array([[0.0], [9]]), np.array([0, 1]))", ""),
        (save(STUDENT_MODULE), ""),  # Of the same size, and within the same second.
        ("print('label', model.predict(np.array([8.0]), 1))", "label 1"),
        (check, "distances: passed."),
        (save(WRONG_MODULE) + check, "not yet"),
        ("from course.classifiers import knn", ""),  # The check cell of `spread` does this.
        (save(STUDENT_MODULE) + "progress()", "3 of 3 points"),
        (save("import numpy\ndef distances(:\n"), ""),
        (check, "Line 2 of knn.py stops with SyntaxError"),
        (save(STUDENT_MODULE.replace("def distances", "def other")), ""),
        (check, "not defined"),
    ]
    notebook.cells[2:] = [nbformat.v4.new_code_cell(source) for source, _ in steps]
    NotebookClient(
        notebook, allow_errors=True, resources={"metadata": {"path": directory}}
    ).execute()
    for cell, (source, expected) in zip(notebook.cells[2:], steps, strict=True):
        output = json.dumps(cell.outputs)
        assert expected in output, source
        assert ("distances: passed" in output) == ("passed" in expected), source


@pytest.mark.long
def test_a_handout_has_the_module_in_a_cell_that_is_graded(root, tmp_path):
    answers = {"gdlabs-module-0": f"%%module {MODULE_PATH}\n{STUDENT_MODULE}"}
    solved = make_handout(MODULE_LAB, open_course(root), **answers)
    reports = run_isolated(tmp_path / "cell", sys.executable, solved)
    assert [report["error"] for report in reports] == [""] * 6

    blank, module_path = (
        make_handout(MODULE_LAB, open_course(root)),
        tmp_path / "file" / MODULE_PATH,
    )
    module_path.parent.mkdir(parents=True)
    module_path.write_text(STUDENT_MODULE)
    reports = run_isolated(tmp_path / "file", sys.executable, blank)
    assert [report["error"] for report in reports] == [""] * 6
    assert module_path.read_text() == STUDENT_MODULE

    submit_notebook(root, "cell", solved, lab=MODULE_LAB)
    submit_files(root, "file", {"work.ipynb": json.dumps(blank), "knn.py": STUDENT_MODULE})
    submit_notebook(root, "blank", blank, lab=MODULE_LAB)
    grade_submissions(root, MODULE_LAB)
    expected = {"cell": FULL_SCORES, "file": FULL_SCORES, "blank": ZERO_SCORES}
    assert load_auto_scores(root, MODULE_LAB) == expected


@pytest.mark.long
def test_gradescope_grades_a_module_alone(root, tmp_path):
    run_gdlabs(root, "gradescope", MODULE_LAB)
    container = tmp_path / "autograder"
    content = (root / "gradescope" / MODULE_LAB / "autograder.zip").read_bytes()
    ZipFile(io.BytesIO(content)).extractall(container / "source")
    (container / "submission").mkdir()
    (container / "submission" / "knn.py").write_text(WRONG_MODULE)
    run_command(
        container / "source", sys.executable, "-m", "autograder.grading.gradescope.run", container
    )
    results = json.loads((container / "results" / "results.json").read_bytes())
    assert [test["score"] for test in results["tests"]] == [0, 1, 0]


def test_ordinary_tests_grade_a_partly_written_module(custom_course):
    write_plain_lab(custom_course)
    build_release(custom_course, PLAIN_LAB)
    stub = (custom_course / "release" / PLAIN_LAB / "arithmetic.py").read_text()
    answer = stub.replace("raise NotImplementedError()", "return 2 * number", 1)
    submit_files(custom_course, "ann", {"arithmetic (1).py": answer}, PLAIN_LAB)
    grade_submissions(custom_course, PLAIN_LAB)
    assert load_auto_scores(custom_course, PLAIN_LAB) == {"ann": {"double": 1, "halve": 0}}


def test_a_stub_that_the_instructor_wrote_is_kept_and_a_solved_copy_is_replaced(custom_course):
    write_plain_lab(custom_course)
    path = custom_course / "release" / PLAIN_LAB / "arithmetic.py"
    bytecode_path = path.parent / "__pycache__" / "arithmetic.cpython-311.pyc"
    bytecode_path.parent.mkdir(parents=True)
    bytecode_path.write_bytes(b"solved")
    path.write_text("# Write double and halve.\n")
    build_release(custom_course, PLAIN_LAB)
    assert path.read_text() == "# Write double and halve.\n"
    path.write_text(PLAIN_MODULE)
    build_release(custom_course, PLAIN_LAB)
    assert "NotImplementedError" in path.read_text()
    assert not bytecode_path.exists()


def test_a_stub_with_custom_placeholders_stays_in_the_release(custom_course):
    write_plain_lab(custom_course)
    module = """def double(number):
    # BEGIN SOLUTION
    # STUB: return ...
    return number + number
    # END SOLUTION
halve = lambda number: number / 2
"""
    (custom_course / "source" / PLAIN_LAB / "arithmetic.py").write_text(module)
    build_release(custom_course, PLAIN_LAB)
    prepare_for_exchange(open_course(custom_course), PLAIN_LAB)
    stub = (custom_course / "release" / PLAIN_LAB / "arithmetic.py").read_text()
    assert stub.startswith("def double(number):\n    return ...\nhalve")


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("# BEGIN HIDDEN TESTS\nassert halve(6) == 3\n# END HIDDEN TESTS\n", "a hidden test"),
        ("# BEGIN SOLUTON\nlimit = 3\n# END SOLUTION\n", "Line 11 of arithmetic.py"),
        ("### START CODE HERE\nlimit = max(3, 4)\n### END CODE HERE\n", "would get a solution"),
    ],
)
def test_a_module_that_would_leak_stops_the_build(custom_course, addition, message):
    write_plain_lab(custom_course)
    (custom_course / "source" / PLAIN_LAB / "arithmetic.py").write_text(PLAIN_MODULE + addition)
    with pytest.raises(UserError, match=message):
        build_release(custom_course, PLAIN_LAB)
    assert not (custom_course / "release" / PLAIN_LAB).exists()
