"""A drafted spec explains failed tests, and decides nothing until it is accepted."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from support import instructor_labs as labs
from support import jobs, notebook_editors
from support.courses import load_auto_scores, run_command

from autograder.utils.errors import UserError
from gdutils.checking.loader import serialize_suite

VISIBLE_TEST = f"{jobs.CHECK_DOUBLE}\nassert double(2) == 4"
CELLS = [
    *jobs.LAB_CELLS[:3],
    jobs.make_test_cell("test", VISIBLE_TEST, hidden=f"{VISIBLE_TEST}\nassert double(731) == 1462"),
]
SUITES = {
    "double": jobs.make_suite("double", [({"x": x}, 2 * x) for x in (-3, 1, 5)], is_draft=True)
}
FAILS_VISIBLE_TEST = "def double(x):\n    y = 3 * x\n    return y"
FAILS_HIDDEN_TEST = "def double(x):\n    y = x + 2\n    return y"
FAILS_ONLY_DRAFT = "def double(x):\n    return abs(2 * x)"


def grade_answer(source, suites=SUITES):
    job = jobs.make_job(CELLS, suites, suites)
    return jobs.grade_cells(jobs.fill_answers(CELLS, double=source), job).cell_scores["test"]


@pytest.mark.parametrize(
    "source",
    [
        FAILS_ONLY_DRAFT,
        "def double(x):\n    while x < 0: pass\n    return 2 * x",
        "calls = []\ndef double(x):\n    calls.append(x)\n    return 2 * x * (len(calls) < 3)",
    ],
)
def test_an_answer_that_passes_the_tests_earns_the_points(source):
    cell_score = grade_answer(source)
    assert (cell_score.score, cell_score.cause, cell_score.message) == (1, "", "")


@pytest.mark.parametrize("source", [FAILS_VISIBLE_TEST, FAILS_HIDDEN_TEST])
def test_a_failed_test_gets_the_faulty_line(source):
    cell_score = grade_answer(source)
    assert cell_score.score == 0
    assert cell_score.diagnosis.line == source.split("\n")[1].strip()
    assert "AssertionError" in cell_score.diagnosis.details
    assert "731" not in repr(cell_score)


@pytest.mark.long
def test_a_failure_that_the_draft_misses_keeps_its_own_message():
    cell_score = grade_answer("def double(x):\n    return 2 * x if x != 2 else 0")
    assert (cell_score.score, cell_score.cause) == (0, "fails a visible test")


@pytest.mark.long
def test_a_draft_without_cases_changes_nothing():
    suites = {"double": replace(SUITES["double"], cases=())}
    assert grade_answer(FAILS_VISIBLE_TEST, suites).cause == "fails a visible test"


def test_an_exercise_that_passes_its_tests_is_not_edited_as_a_helper():
    test_source = 'check("triple", triple)\nassert triple(2) == 6'
    cells = [*CELLS, jobs.make_stub_cell("triple"), jobs.make_test_cell("last", test_source)]
    suites = {
        name: replace(suite, is_draft=True)
        for name, suite in jobs.make_multiplication_suites(2, 5, 7).items()
    }
    submission = jobs.fill_answers(cells, triple="def triple(x):\n    return double(x)")
    cell_score = jobs.grade_cells(submission, jobs.make_job(cells, suites, suites)).cell_scores[
        "last"
    ]
    assert cell_score.diagnosis.details
    assert "return 2 * x" not in cell_score.message


@pytest.fixture
def run_test_cell(monkeypatch, tmp_path):
    with notebook_editors.open_editor(monkeypatch, tmp_path) as editor:
        case_file = tmp_path / "gdutils/cases/tiny/double.json"
        case_file.write_text(json.dumps(serialize_suite(SUITES["double"])))

        def run(source):
            cells = editor.run_cells(jobs.fill_answers(CELLS, double=source))
            return [output["data"]["text/plain"] for output in cells[-1].outputs]

        yield run


def test_the_notebook_explains_a_failed_test_once(run_test_cell):
    run_test_cell(FAILS_VISIBLE_TEST)
    (message,) = run_test_cell(FAILS_VISIBLE_TEST)
    assert "y = 3 * x" in message


def test_the_notebook_says_nothing_if_the_visible_tests_pass(run_test_cell):
    assert run_test_cell(FAILS_ONLY_DRAFT) == []
    assert run_test_cell(FAILS_HIDDEN_TEST) == []


SPEC = """
def cases(rng):
    for _ in range(4):
        yield Call(x=between(rng, -9, -1))
exercise = Exercise(cases=cases, draft=True)
"""


def add_draft(root, spec=SPEC, test="\nassert double(2) == 4"):
    labs.add_exercise(root, "double", jobs.CORRECT_DOUBLE, spec)
    labs.replace_in_cell(root, "check_double", jobs.CHECK_DOUBLE, jobs.CHECK_DOUBLE + test)


@pytest.mark.long
def test_accepting_a_draft_makes_its_cases_count(custom_course):
    add_draft(custom_course)
    labs.build_release(custom_course)
    answers = {"correct": jobs.CORRECT_DOUBLE, "loose": FAILS_ONLY_DRAFT, "no": FAILS_VISIBLE_TEST}
    for student, source in answers.items():
        labs.submit_answers(custom_course, student, double=source)

    def grade():
        labs.grade_submissions(custom_course)
        scores = load_auto_scores(custom_course, labs.CUSTOM_LAB)
        return [sum(filter(None, scores[student].values())) for student in answers]

    assert grade() == [1, 1, 0]
    run_command(custom_course, "gdlabs", "feedback", labs.CUSTOM_LAB)
    pages = {path.parts[-3]: path.read_text() for path in custom_course.glob("feedback/*/*/*.html")}
    assert "double(x=" in pages["no"]
    assert "double(x=" not in pages["loose"]
    labs.write_spec(custom_course, SPEC.replace(", draft=True", ""), "double")
    assert "no longer a draft" in labs.build_release(custom_course)
    assert grade() == [1, 0, 0]


@pytest.mark.long
def test_pytest_reports_the_visible_tests_with_the_diagnosis(custom_course):
    add_draft(custom_course)
    labs.build_release(custom_course)
    path = labs.get_notebook_path(custom_course, "release")

    def run_pytest(source):
        content = labs.fill_notebook(path, {"double": source})
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        command = [sys.executable, "-m", "pytest", "-k", "double", "-p", "no:cacheprovider"]
        return subprocess.run(command, cwd=path.parent, capture_output=True, text=True)

    assert run_pytest(FAILS_ONLY_DRAFT).returncode == 0
    process = run_pytest(FAILS_VISIBLE_TEST)
    assert process.returncode == 1
    assert "y = 3 * x" in process.stdout


@pytest.mark.long
def test_an_invalid_draft_is_only_a_warning(custom_course):
    add_draft(custom_course, SPEC.replace("between(rng, -9, -1)", "None"))
    assert "its drafted spec explains no failure" in labs.build_release(custom_course)


@pytest.mark.long
def test_points_cannot_rest_on_a_draft_alone(custom_course):
    add_draft(custom_course, test="")
    with pytest.raises(UserError, match="only the check of a draft"):
        labs.build_release(custom_course)
