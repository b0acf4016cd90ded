import logging
import os
import shutil
import sys
from logging.handlers import BufferingHandler

import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

from autograder.cli import disable_rfc3987_grammar

disable_rfc3987_grammar()
plt.switch_backend("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def new_course(tmp_path_factory):
    """Return a function that creates a course with only lab 02."""
    from support.courses import LAB

    from autograder.distribution.scaffolding import init_course

    template_root = tmp_path_factory.mktemp("model") / "course"
    init_course(template_root, [LAB])
    return lambda: shutil.copytree(template_root, tmp_path_factory.mktemp("test") / "the course é")


@pytest.fixture
def course(new_course):
    return new_course()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
    if not path and not os.environ.get("CI"):
        pytest.skip("Chromium is not on the PATH")
    offline_arguments = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=offline_arguments)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def _fail_on_internal_errors():
    """Fail a test if gdutils logged an internal error, which it hides from students."""
    handler = BufferingHandler(capacity=sys.maxsize)
    logging.getLogger("gdutils").addHandler(handler)
    yield
    logging.getLogger("gdutils").removeHandler(handler)
    for record in handler.buffer:
        if record.exc_info:
            raise record.exc_info[1]


@pytest.fixture(scope="session")
def new_custom_course(tmp_path_factory):
    """Return a function that creates a course with only the lab of `gdlabs new ridge`."""
    from support.courses import LAB

    from autograder.course.directory import open_course
    from autograder.distribution.scaffolding import create_lab, init_course

    template_root = tmp_path_factory.mktemp("model") / "course"
    init_course(template_root, [LAB])
    create_lab(open_course(template_root), "ridge")
    for step in ("source", "release"):
        shutil.rmtree(template_root / step / LAB)
    return lambda name="own": shutil.copytree(template_root, tmp_path_factory.mktemp("test") / name)


@pytest.fixture
def custom_course(new_custom_course):
    return new_custom_course()


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    from support.courses import run_command
    from support.documentation import CHECKOUT

    directory = tmp_path_factory.mktemp("wheel")
    run_command(
        CHECKOUT, sys.executable, "-m", "build", "--outdir", directory
    )  # By way of the sdist.
    return next(directory.glob("*.whl"))
