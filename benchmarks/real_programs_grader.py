"""Grade one task's programs as a class, for `benchmarks.real_programs --grader`."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from autograder.authoring.shipped_notebooks import convert_text_to_notebook
from autograder.course.directory import CONFIG_FILENAME, Course, open_course
from autograder.distribution.templating import render_template
from autograder.grading.batch import grade_lab
from autograder.grading.simulation import fill_notebook
from autograder.markup.notebooks import read_notebook
from autograder.utils.files import write_atomically
from gdutils.checking.diagnosis import Diagnosis
from gdutils.diagnostics.evaluation import CheckResult

LAB = "task"
LAB_TEXT = """# %% setup="imports"
from gdutils import check

# %% exercise="{name}" points=1
# BEGIN SOLUTION
{reference}
# END SOLUTION
"""


def grade_class(task_directory: Path, sources: Mapping[str, str]) -> dict[str, CheckResult]:
    """Return the grader's result for each of `sources`, which are keyed by student ID."""
    task = task_directory.name
    with tempfile.TemporaryDirectory() as root:
        course = _create_course(Path(root), task_directory)
        template_path = course.get_directory("source", LAB) / f"{LAB}.ipynb"
        for student, source in sources.items():
            notebook = json.dumps(fill_notebook(template_path, {task: source})).encode()
            path = course.get_directory("submitted", LAB, student) / template_path.name
            write_atomically(path, notebook)
        grade_lab(course, LAB)
        return {student: _read_check_result(course, student) for student in sources}


def _create_course(root: Path, task_directory: Path) -> Course:
    (root / CONFIG_FILENAME).write_text(render_template("course_config.txt", course_id="programs"))
    reference = (task_directory / "reference.py").read_text(encoding="utf-8").strip()
    path = root / "source" / LAB / f"{LAB}.ipynb"
    text = LAB_TEXT.format(name=task_directory.name, reference=reference)
    write_atomically(path, convert_text_to_notebook(text, path))
    (root / "specs" / LAB).mkdir(parents=True)
    shutil.copy(task_directory / "spec.py", root / "specs" / LAB / f"{task_directory.name}.py")
    return open_course(root)


def _read_check_result(course: Course, student: str) -> CheckResult:
    cells = read_notebook(course.get_directory("autograded", LAB, student) / f"{LAB}.ipynb")
    test_cell = next(cell for cell in cells if cell.is_test)
    message = test_cell.outputs[-1].get("evalue", "")
    metadata = test_cell.gdlabs_metadata
    diagnosis = Diagnosis(line=metadata["line"], lines=tuple(map(tuple, metadata["lines"])))
    return CheckResult("failed" if message else "passed", message, diagnosis)
