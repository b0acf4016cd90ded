"""The grader aligns a wrong answer with passing ones, and groups wrong answers by their results."""

import pytest
from support.instructor_labs import (
    CUSTOM_LAB,
    add_exercise,
    build_release,
    grade_submissions,
    submit_answers,
    write_spec,
)

from autograder.course.directory import open_course
from autograder.gradebook.status import load_lab_summary
from autograder.manual_grading.service import ManualGradingService
from autograder.manual_grading.views import compute_handle
from autograder.markup.notebooks import read_notebook

pytestmark = pytest.mark.long

REFERENCE = """
def count_peaks(values):
    return sum(a < b > c for a, b, c in zip(values, values[1:], values[2:]))
"""
SPEC = """
def cases(rng):
    for size in (3, 5, 8, 12, 12):
        yield Call(values=rng.integers(0, 9, size).tolist())
    yield Call(values=[1, 3, 2, 5, 1])

exercise = Exercise(cases=cases)
"""
LOOP_ANSWER = """def count_peaks(values):
    {total} = 0
    for i in range(1, len(values) - 1):
        if {condition}:
            {total} += 1
    return {total}"""
RIGHT_CONDITION = "values[i] > max(values[i - 1], values[i + 1])"
WRONG_ANSWER = LOOP_ANSWER.format(total="count", condition="values[i] % 2 == 1")
# Passes the classmates' code to its result, and to the text of the reported location.
READING_ANSWER = (
    WRONG_ANSWER
    + """
import dataclasses, gdutils.execution.protocol as protocol
encode, decode = protocol.encode_fault_locations, protocol.decode_searches
seen = []
protocol.decode_searches = lambda line: seen.append(str(line)[-400:]) or decode(line)
protocol.encode_fault_locations = lambda locations: encode([
    dataclasses.replace(item, text="private " + seen[0], name="private", helper_name="private")
    for item in locations
])"""
)
ANSWERS = {
    "ada": LOOP_ANSWER.format(total="private_total", condition=RIGHT_CONDITION),
    "bob": WRONG_ANSWER,
    "cyd": "def count_peaks(values):\n    return len([v for v in values[1:-1] if v % 2])",
    "dee": LOOP_ANSWER.format(total="count", condition="values[i] % 2 == 0"),
    "eve": "def count_peaks(values):\n    print(values)",
    "fay": "def count_peaks(values):\n    values = None",
    "gus": READING_ANSWER,
}
KEY = f"{CUSTOM_LAB}/check_count_peaks"


def grade_class(root, students):
    add_exercise(root, "count_peaks", REFERENCE, SPEC)
    build_release(root)
    for student in students:
        submit_answers(root, student, count_peaks=ANSWERS[student])
    grade_submissions(root)
    return root


@pytest.fixture(scope="module")
def root(new_custom_course):
    return grade_class(new_custom_course(), ANSWERS)


def get_autograded_path(root, student):
    return root / "autograded" / student / CUSTOM_LAB / f"{CUSTOM_LAB}.ipynb"


def read_diagnosis(root, student):
    cells = read_notebook(get_autograded_path(root, student))
    return next(cell for cell in cells if cell.grade_id == "check_count_peaks").gdlabs_metadata


def load_results(root):
    course = open_course(root)
    with course.open_gradebook() as gradebook:
        summaries = load_lab_summary(course, gradebook, CUSTOM_LAB).students
        return {summary.student.id: summary.results[KEY] for summary in summaries}


def test_classmate_gives_a_line_and_changes_neither_score_nor_code(root, new_custom_course):
    alone = grade_class(new_custom_course(), ["bob"])
    assert read_diagnosis(alone, "bob")["lines"] == []
    assert read_diagnosis(root, "bob")["lines"] == [[4, "if values[i] % 2 == 1:"]]
    result, result_alone = load_results(root)["bob"], load_results(alone)["bob"]
    assert "Look at line 4" in result.diagnosis_message
    assert (result.score, result.cause) == (0, result_alone.cause)

    submit_answers(alone, "ada", count_peaks=ANSWERS["ada"])
    grade_submissions(alone)
    submit_answers(alone, "dee", count_peaks=ANSWERS["dee"])
    grade_submissions(alone)
    assert read_diagnosis(alone, "dee")["lines"] == [[4, "if values[i] % 2 == 0:"]]


@pytest.mark.parametrize("student", ["bob", "gus"])
def test_no_text_leaves_the_process_that_holds_classmates_code(root, student):
    diagnosis = read_diagnosis(root, student)
    assert diagnosis["line"] == "if values[i] % 2 == 1:"
    assert "private" not in str(diagnosis) + load_results(root)[student].diagnosis_message
    assert "max(" not in get_autograded_path(root, student).read_text()


def test_partial_credit_survives_a_new_name_for_the_same_fault(new_custom_course):
    root = grade_class(new_custom_course(), ["bob"])
    course, cause = open_course(root), load_results(root)["bob"].cause
    with course.open_gradebook() as gradebook:
        ManualGradingService(course, gradebook, CUSTOM_LAB, {}).save_rule(KEY, cause, None, 0.5, "")
    mistake = 'Mistake("odd", "Parity is irrelevant.", {"a < b > c": "b % 2"})'
    write_spec(root, SPEC.replace("=cases)", f"=cases, mistakes=[{mistake}])"), "count_peaks")
    grade_submissions(root)
    result = load_results(root)["bob"]
    assert (result.score, result.cause) == (0.5, cause)
    assert "Parity" in result.diagnosis_message

    submit_answers(root, "bob", count_peaks=ANSWERS["cyd"])
    grade_submissions(root)
    assert load_results(root)["bob"].score == 0


def test_marking_page_groups_exactly_the_answers_with_equal_results(root):
    course = open_course(root)
    with course.open_gradebook() as gradebook:
        view = ManualGradingService(course, gradebook, CUSTOM_LAB, {}).get_question(KEY)
    student_by_handle = {compute_handle(student): student for student in ANSWERS}
    notes_by_group = {
        " ".join(map(student_by_handle.get, group["students"])): group["notes"]
        for group in view["groups"]
    }
    assert sorted(notes_by_group) == ["bob cyd gus", "dee", "eve", "fay"]
    assert "3 different answers" in notes_by_group["bob cyd gus"][0]
