"""Fixtures for the release tests."""

import shutil

import pytest
from support.instructor_labs import replace_in_cell


@pytest.fixture
def plain_course(custom_course):
    """Return a course whose lab is a plain nbgrader assignment, which builds without running."""
    replace_in_cell(
        custom_course,
        "check_mean_miss",
        'check("mean_miss", mean_miss)',
        "assert mean_miss(1, 3) == 2",
    )
    shutil.rmtree(custom_course / "specs")
    return custom_course
