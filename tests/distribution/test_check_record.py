"""The record of a check survives JupyterLite's saving, and reaches the grader."""

import platform
import sys

import pytest
from distribution.test_jupyterlite import TIMEOUT_MS, NotebookPage, publish_site
from support.courses import LAB, load_references, load_summaries, submit_notebook
from support.handouts import serve_directory
from support.pyodide import build_distribution

from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab


@pytest.mark.long
@pytest.mark.skipif(sys.version_info >= (3, 13), reason="needs an older Python than Pyodide's")
def test_an_answer_that_needs_the_browsers_python_needs_attention(course, browser, tmp_path):
    site = tmp_path / "host" / "course"
    (tmp_path / "pyodide").mkdir()
    publish_site(course, site, build_distribution(tmp_path / "pyodide"))
    page = browser.new_page()
    page.set_default_timeout(TIMEOUT_MS)
    # `count` is a keyword since Python 3.13, and only the record can show that.
    answer = '"a".replace("a", "b", count=1)\n' + load_references()["predict"]
    with serve_directory(site.parent) as url:
        page.goto(f"{url}/course/")
        page.get_by_role("link", name="Fitting a line").click()
        page.get_by_role("link", name="Run in your browser").first.click()
        notebook = NotebookPage(page)
        notebook.run_setup()
        notebook.check_answer("predict", answer, "predict: passed.")
        page.screenshot(path=tmp_path / "passed.png")
        with page.expect_download() as download:
            page.locator(".jp-Toolbar").get_by_text("Download").click()
        submit_notebook(course, "ada", download.value.path().read_bytes())
    page.close()
    grade_lab(open_course(course), LAB)
    result = load_summaries(course)["ada"].results[f"{LAB}/check_predict"]
    assert result.auto_score is None
    student_environment, grader_environment = result.diagnosis_message.split("; the grader has ")
    assert (
        "numpy 2." in student_environment
        and f"Python {platform.python_version()}" in grader_environment
    )
