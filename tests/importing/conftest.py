import pytest

from autograder.course.directory import open_course
from autograder.distribution.templating import render_template


@pytest.fixture
def empty_course(tmp_path):
    root = tmp_path / "course"
    root.mkdir()
    config = render_template("course_config.txt", course_id="course")
    (root / "nbgrader_config.py").write_text(config + "\nc.Grading.jobs = 1\n")
    return open_course(root, allow_empty=True)
