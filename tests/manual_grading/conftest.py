"""Fixtures that give each test its own copy of a graded course."""

import shutil

import pytest
from support.manual_grading_course import MarkingDriver


@pytest.fixture(scope="session")
def template_course(tmp_path_factory):
    return MarkingDriver(tmp_path_factory.mktemp("model") / "course").create_course().root


@pytest.fixture
def driver(template_course, tmp_path):
    return MarkingDriver(shutil.copytree(template_course, tmp_path / "course"))
