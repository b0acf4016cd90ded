"""The benchmark of learners' programs builds a task, lists its messages and counts labels."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long

SOLUTION = """def total(items):
    result = 0
    for item in items:
        result += item
    return result
"""
SPEC = """from autograder.spec import Call, Exercise

def cases(rng):
    for size in (3, 4, 6):
        yield Call(items=rng.integers(2, 50, size).tolist())

exercise = Exercise(cases=cases)
"""


@pytest.fixture
def directory(tmp_path):
    sources = {
        "reference.py": SOLUTION,
        "spec.py": SPEC,
        "right/builtin.py": "def total(items):\n    return sum(items)\n",
        "wrong/operator.py": SOLUTION.replace("+=", "-="),
        "wrong/typo.py": SOLUTION.replace("+= item", "+= itme") + "total([1])\n",
    }
    for name, source in sources.items():
        path = tmp_path / "total" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    return tmp_path


def run_benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks.real_programs", *map(str, arguments)]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def test_labels_of_listed_messages_are_counted(directory):
    output, results, labels = (directory / name for name in ("output", "results", "labels"))
    report = run_benchmark(directory, "--output", output, "--save", results).stdout
    assert "All tasks: a line 2 of 2 (100.0%)" in report
    assert re.search(r"Lines shown: .*'result \+= itme'", output.read_text())

    label_key = re.findall(r"(?m)^## (total/typo .*)", output.read_text())[0]
    labels.write_text(json.dumps({label_key: {"line": True, "message": "useful"}}))
    report = run_benchmark(directory, "--saved", results, "--labels", labels).stdout
    assert (
        "a true line 1 of 2 (50.0%), useful 1 of 2 (50.0%), misleading 0 of 2 (0.0%), "
        "unlabelled 1 of 2 (50.0%)"
    ) in report


def test_verification_names_a_right_program_that_hangs(directory):
    (directory / "total/right/hang.py").write_text("def total(items):\n    return 9**9**9\n")
    process = run_benchmark(directory, "--verify")
    assert process.returncode == 1
    assert process.stdout.splitlines() == [
        "2 wrong programs, 0 misfiled.",
        "2 right programs, 1 misfiled. total/hang",
    ]
