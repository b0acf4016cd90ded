import shutil

import pytest
from support.courses import LAB, make_solved_notebook, submit_notebook
from support.instructor_labs import grade_submissions, open_course_with_notices

from autograder.quiz.sheets import write_quiz_sheets


@pytest.fixture(scope="session")
def quiz_template(new_course):
    """Return a course with sheets. Ada solved the lab, Bo one exercise, and Cy sent nothing."""
    root = new_course()
    submit_notebook(root, "ada", make_solved_notebook())
    blanks = dict.fromkeys(("compute_gradient", "gradient_descent", "descend_until_flat"))
    wrong_answer = "def predict(x, w, b):\n    return w * x - b"
    submit_notebook(root, "bo", make_solved_notebook(predict=wrong_answer, **blanks))
    course, _ = open_course_with_notices(root)
    with course.open_gradebook() as gradebook:
        gradebook.add_student("cy", first_name="<b>Cy</b>", last_name="Zed")
    grade_submissions(root, LAB)
    write_quiz_sheets(course, LAB)
    return root


@pytest.fixture
def quiz_root(quiz_template, tmp_path):
    return shutil.copytree(quiz_template, tmp_path / "course")
