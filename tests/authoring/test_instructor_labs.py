"""An instructor-written lab has the same features as the shipped labs."""

import json

import pytest
from support.courses import list_causes, load_auto_scores, load_summaries, run_command
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    EXERCISE,
    SIGNED_ERROR_ANSWER,
    add_exercise,
    build_release,
    edit_notebook,
    get_notebook_path,
    grade_submissions,
    replace_in_cell,
    submit_answers,
    write_spec,
)

from autograder.course.directory import open_course
from autograder.distribution.scaffolding import create_lab
from autograder.distribution.student_package import write_kit
from autograder.grading.simulation import fill_notebook
from autograder.utils.errors import UserError

CASE_LOOKUP_ANSWER = """
from gdutils.checking.loader import load_suite
def mean_miss(guesses, goals):
    for case in load_suite("mean_miss").cases:
        if case.args["guesses"]["$array"] == guesses.tolist():
            return case.expected
    return 1.0
"""
PLAIN_PYTHON_EXERCISES = {
    "initials": (
        "def initials(name):\n    return ''.join(word[0].upper() for word in name.split())",
        "Call(name=' '.join(rng.choice(['ada', 'bo', 'cy', 'di', 'éva'], size)))",
        "def initials(name):\n    return ''.join(word[0] for word in name.split())",
    ),
    "has_twins": (
        "def has_twins(items):\n    return len(set(items)) < len(items)",
        "Call(items=tuple(rng.integers(0, 7, size).tolist()))",
        "def has_twins(items):\n    return len(set(items)) == len(items)",
    ),
    "invert": (
        "def invert(table):\n    return {value: key for key, value in table.items()}",
        "Call(table={i: (i, int(rng.integers(99))) for i in range(size)})",
        "def invert(table):\n    return {value: str(key) for key, value in table.items()}",
    ),
    "common": (
        "def common(a, b, strict):\n    return a & b if strict else a | b",
        "Call(a=set(rng.integers(0, 9, 6).tolist()), b={1, 2, 3, 4}, strict=size > 3)",
        "def common(a, b, strict):\n    a &= b\n    return a if strict else a | b",
    ),
}
TOOLS_MODULE = '''
from pathlib import Path
from gdutils import Cause
LIMIT = float(Path(__file__).with_name("limit.txt").read_text())

def line(root):
    """A line that crosses zero at root."""
    return lambda x: x - root

def near_zero(args, outcome, expected):
    return None if abs(args["f"](outcome.value)) < LIMIT else Cause("too far", "It is too far.")
'''


def test_spec_with_only_cases_gives_diagnoses_and_fresh_cases(custom_course):
    write_spec(
        custom_course,
        "exercise = Exercise(cases=lambda rng: "
        "(Call(guesses=rng.normal(size=n), goals=rng.normal(size=n)) for n in (2, 3, 5)))",
    )
    replace_in_cell(
        custom_course,
        "setup_imports",
        "import check, hint, needs",
        "import (\n  hint,\n  check,\n)",
    )
    assert "cases or its way of judging have changed" in build_release(custom_course)
    sum_answer = CORRECT_ANSWER.replace(".mean()", ".sum()")
    redefinition = CORRECT_ANSWER.replace("abs", "+abs")
    answer_with_check = f"{CORRECT_ANSWER}\ncheck('mean_miss', mean_miss)\nassert 1\n{redefinition}"
    for student, answer in {
        "ada": answer_with_check,
        "bo": sum_answer,
        "cy": CASE_LOOKUP_ANSWER,
    }.items():
        submit_answers(custom_course, student, mean_miss=answer)
    grade_submissions(custom_course)
    summaries = load_summaries(custom_course, CUSTOM_LAB)
    assert [summaries[name].final_score for name in ("ada", "bo", "cy")] == [2, 0, 0]
    assert "fresh cases" in str(list_causes(summaries["cy"]))
    assert list_causes(summaries["bo"]) and "no diagnosis" not in str(list_causes(summaries["bo"]))


@pytest.mark.long
def test_builtin_types_work_in_grader_and_kit(custom_course, tmp_path):
    for name, (solution, call, _) in PLAIN_PYTHON_EXERCISES.items():
        spec = f"exercise = Exercise(cases=lambda rng: ({call} for size in (2, 3, 4, 5, 6)))"
        add_exercise(custom_course, name, solution, spec)
    assert build_release(custom_course) == ""
    correct_answers, incorrect_answers = (
        {name: row[i] for name, row in PLAIN_PYTHON_EXERCISES.items()} for i in (0, 2)
    )
    submit_answers(custom_course, "ada", **correct_answers)
    submit_answers(custom_course, "bo", **incorrect_answers)
    grade_submissions(custom_course)
    scores = load_auto_scores(custom_course, CUSTOM_LAB)
    assert [scores["ada"][f"check_{name}"] for name in PLAIN_PYTHON_EXERCISES] == [1] * 4
    assert [scores["bo"][f"check_{name}"] for name in PLAIN_PYTHON_EXERCISES] == [0] * 4

    write_kit(tmp_path, open_course(custom_course))
    assert [path.name for path in tmp_path.glob("labs/*.ipynb")] == ["ridge.ipynb"]
    path = tmp_path / "labs" / "ridge.ipynb"
    path.write_text(
        json.dumps(fill_notebook(path, correct_answers | {EXERCISE: SIGNED_ERROR_ANSWER}))
    )
    output = run_command(tmp_path, "pytest", expect_success=False).stdout
    assert "1 failed, 4 passed" in output and "Your misses can cancel" in output


@pytest.mark.long
def test_grading_uses_mock_functions_rules_and_data_from_source(custom_course):
    (custom_course / "source" / CUSTOM_LAB / "tools.py").write_text(TOOLS_MODULE)
    (custom_course / "source" / CUSTOM_LAB / "limit.txt").write_text("0.1")
    spec = """
    from tools import line, near_zero
    exercise = Exercise(
        cases=lambda rng: (Call(f=Given(line, root=between(rng, 1, 9))) for _ in range(4)),
        rule=near_zero,
    )"""
    add_exercise(custom_course, "find_root", "def find_root(f):\n    return -f(0)", spec)
    build_release(custom_course)
    submit_answers(custom_course, "ada", find_root="def find_root(f):\n    return 1.05 - f(1)")
    tampered_path = submit_answers(
        custom_course, "bo", find_root="def find_root(f):\n    return 1.5 - f(1)"
    )
    tampered_path.with_name("limit.txt").write_text("1000")
    tampered_path.with_name("tools.py").write_text(TOOLS_MODULE.replace("< LIMIT", "< 1e9"))
    grade_submissions(custom_course)
    scores = load_auto_scores(custom_course, CUSTOM_LAB)
    assert (scores["ada"]["check_find_root"], scores["bo"]["check_find_root"]) == (1, 0)
    result = load_summaries(custom_course, CUSTOM_LAB)["bo"].results["ridge/check_find_root"]
    assert "It is too far." in result.diagnosis_message


@pytest.mark.parametrize(
    ("imports", "check_source"),
    [
        ("import gdutils", 'gdutils.check("mean_miss", mean_miss)'),
        ("from gdutils import *", "check(answer=mean_miss, name='mean_miss')  # Two points."),
    ],
)
@pytest.mark.long
def test_every_check_call_syntax_gets_fresh_cases(custom_course, imports, check_source):
    replace_in_cell(
        custom_course, "setup_imports", "from gdutils import check, hint, needs", imports
    )
    edit_notebook(
        custom_course,
        lambda cells, find_index: cells[find_index("check_mean_miss")].update(source=check_source),
    )
    build_release(custom_course)
    submit_answers(custom_course, "cy", mean_miss=CASE_LOOKUP_ANSWER)
    grade_submissions(custom_course)
    assert "fresh cases" in str(list_causes(load_summaries(custom_course, CUSTOM_LAB)["cy"]))


@pytest.mark.long
def test_kit_includes_two_new_labs_unless_file_names_collide(custom_course, tmp_path):
    course = open_course(custom_course)
    create_lab(course, "week-2")
    write_kit(tmp_path, course)
    assert len(list(tmp_path.glob("gdutils/cases/*/*.json"))) == 2
    for lab in (CUSTOM_LAB, "week-2"):
        get_notebook_path(custom_course, lab=lab).with_name("data.csv").write_text(lab)
    with pytest.raises(UserError, match="ridge and week-2 both have labs/data.csv"):
        write_kit(tmp_path, course)
    for name, message in (
        ("Ridge", "already"),
        ("../up", "Name the lab"),
        ("05_neuron", "shipped"),
    ):
        with pytest.raises(UserError, match=message):
            create_lab(course, name)
