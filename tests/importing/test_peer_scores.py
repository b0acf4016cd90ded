"""An imported lab gives the scores of otter-grader and of stock nbgrader, which both run here."""

import json
import os
import subprocess
import sys
import venv
from collections import Counter
from pathlib import Path

import pytest
from support import assignments
from support.courses import load_auto_scores, load_summaries, run_command, submit_notebook

from autograder.grading.batch import grade_lab
from autograder.importing.importer import import_assignment

pytestmark = pytest.mark.long

OTTER_REQUIREMENT = "otter-grader==7.0.0"
OTTER_SCRIPT = """
import glob, json, sys
from otter.api import grade_submission
from otter.assign import main

master, distribution = sys.argv[1:3]
if len(sys.argv) == 3:
    main(master, distribution, no_pdfs=True, no_run_tests=True)
(archive,) = glob.glob(f"{distribution}/autograder/*.zip")
results = [grade_submission(path, archive, quiet=True).results for path in sys.argv[3:]]
print(json.dumps([{name: test.score for name, test in tests.items()} for tests in results]))
"""
RIGHT_READINGS = {
    "def clip": "def clip(values, limit):\n    return [v if v < limit else limit for v in values]",
    "total = ...": "total = sum(readings)",
    "spread = ...": "spread = sorted(readings)[-1] - sorted(readings)[0]",
    "roll = ...": "roll = random.randint(1, 1000)",
    "count = ...": "count = 4",
    "Type your answer": "Outliers.",
}
READINGS_SUBMISSIONS = {
    "right": RIGHT_READINGS,
    "blank": {},
    "partly": RIGHT_READINGS
    | {
        "def clip": "def clip(values, limit):\n    return [min(abs(v), limit) for v in values]",
        "spread = ...": "spread = max(readings)",
        "roll = ...": "random.random()\nroll = random.randint(1, 1000)",
    },
    "wrong": {
        "def clip": "def clip(values, limit):\n    return [0]",
        "total = ...": "total = 1 / 0",
        "spread = ...": "spread = (",
        "count = ...": "count = 5",
    },
    "printing": RIGHT_READINGS
    | {"def clip": "def clip(v, limit):\n    print(v)\n    return [min(x, limit) for x in v]"},
}
SIGN_SUBMISSIONS = {
    "right": {"def sign": "def sign(x):\n    print(x)\n    return x and x // abs(x)"},
    "partly": {"def sign": "def sign(x):\n    return 1 if x > 0 else -1"},
    "blank": {},
}
MEDIAN_SUBMISSIONS = {
    "right": {"def median": "from statistics import median"},
    "partly": {"def median": "def median(values):\n    return sorted(values)[len(values) // 2]"},
    "wrong": {"def median": "def median(values):\n    return sum(values) + 1"},
    "blank": {},
}


@pytest.fixture(scope="module")
def otter_python():
    cache_directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    directory = cache_directory / "gdlabs-tests" / OTTER_REQUIREMENT.replace("==", "-")
    python, marker = directory / "bin" / "python", directory / "installed"
    if not marker.exists():
        venv.create(directory, symlinks=True, clear=True)
        pip = [sys.executable, "-m", "pip", "--python", python]
        result = subprocess.run(
            [*pip, "install", "--no-compile", OTTER_REQUIREMENT, "ipykernel"],
            capture_output=True,
            text=True,
        )
        if result.returncode:
            pytest.skip(f"{OTTER_REQUIREMENT} cannot be installed: {result.stderr[-200:]}")
        marker.touch()
    return python


def submit_all(root, student_notebook, submissions):
    return [
        submit_notebook(
            root,
            student,
            assignments.write_answers(student_notebook, answers),
            student_notebook.name,
            "lab",
        )
        for student, answers in submissions.items()
    ]


def sum_by_question(scores):
    totals = Counter()
    for grade_id, score in scores.items():
        if "_test" in grade_id:
            totals[grade_id.partition("_test")[0]] += score
    return dict(totals)


@pytest.mark.parametrize(
    "write_master, submissions, expected_totals",
    [
        (assignments.write_otter_master, READINGS_SUBMISSIONS, [15, 1, 8, 1.5, 11]),
        (assignments.write_exception_based_master, SIGN_SUBMISSIONS, [3.5, 1, 0]),
    ],
)
def test_scores_equal_those_of_otter(
    empty_course, tmp_path, otter_python, write_master, submissions, expected_totals
):
    def run_otter(*paths):
        arguments = [otter_python, "-c", OTTER_SCRIPT, master, tmp_path / "dist", *paths]
        search_path = f"{otter_python.parent}:/usr/bin:/bin"
        output = run_command(tmp_path, *arguments, PATH=search_path, PYTHONPATH="").stdout
        return json.loads(output.splitlines()[-1])

    master, root = write_master(tmp_path / "original"), empty_course.root
    run_otter()
    paths = submit_all(root, tmp_path / "dist" / "student" / master.name, submissions)
    expected_scores = dict(zip(submissions, run_otter(*paths), strict=True))
    assert [sum(scores.values()) for scores in expected_scores.values()] == expected_totals

    import_assignment(empty_course, master, "lab")
    new_submissions = {f"new-{student}": answers for student, answers in submissions.items()}
    new_submissions = {
        student: {key.replace("Type your answer", "YOUR ANSWER"): answers[key] for key in answers}
        for student, answers in new_submissions.items()
    }
    submit_all(root, root / "release" / "lab" / master.name, new_submissions)
    grade_lab(empty_course, "lab")
    actual_scores = load_auto_scores(root, "lab")
    for student, scores in actual_scores.items():
        assert sum_by_question(scores) == expected_scores[student.removeprefix("new-")], student
    assert len(actual_scores) == 2 * len(submissions)
    if "Type your answer" in submissions["right"]:
        assert (actual_scores["right"]["q6"], actual_scores["blank"]["q6"]) == (None, 0)
    for student in submissions:
        notebook = (root / "autograded" / student / "lab" / master.name).read_text()
        assert "Notes from the grader" not in notebook and "import otter" not in notebook


def test_scores_equal_those_of_stock_nbgrader(empty_course, tmp_path):
    stock_root, cells = tmp_path / "stock", assignments.make_old_nbgrader_cells()
    original = assignments.write_notebook(tmp_path / "original" / "medians.ipynb", cells)
    assignments.write_notebook(stock_root / "source" / "lab" / original.name, cells)
    (stock_root / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'stock'\n")
    run_command(stock_root, "nbgrader", "update", "source")
    run_command(stock_root, "nbgrader", "generate_assignment", "lab")
    for root in (stock_root, empty_course.root):
        submit_all(root, stock_root / "release" / "lab" / original.name, MEDIAN_SUBMISSIONS)
    run_command(stock_root, "nbgrader", "autograde", "lab")
    expected_scores = load_auto_scores(stock_root, "lab")
    totals = {student: sum(scores.values()) for student, scores in expected_scores.items()}
    assert totals == {"right": 6, "partly": 2, "wrong": 0, "blank": 0}

    run_command(empty_course.root, "gdlabs", "import", original, "--lab", "lab")
    run_command(empty_course.root, "gdlabs", "grade", "lab")
    assert load_auto_scores(empty_course.root, "lab") == expected_scores
    assert load_summaries(empty_course.root, "lab")["right"].final_score == 6
