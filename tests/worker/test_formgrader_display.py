"""Browser test that formgrader shows SVG images and safely opens an answer's linked files."""

import pytest
from playwright.sync_api import expect
from support.courses import (
    LAB,
    QUESTION,
    make_code_cell,
    make_solved_notebook,
    open_gradebook,
    submit_notebook,
)
from support.servers import serve_jupyterlab

from autograder.course.directory import open_course
from autograder.grading.batch import grade_lab

PLOT = "%config InlineBackend.figure_format = 'svg'\n"
PLOT += "import matplotlib.pyplot as plt\nplt.plot([1, 4]);"
ANSWER = (
    "See [my working](working.pdf), [a page](page.html) and [more](lost.pdf).\n\n![](sketch.svg)"
)
SKETCH = b"""<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80" onload="top.ran=1">
<circle cx="40" cy="40" r="30" fill="teal"/></svg>"""
FETCH_LINK = """async link => {
    const response = await fetch(link.href);
    return [response.headers.get('content-type'), await response.text()];
}"""


@pytest.mark.long
def test_images_render_and_links_open_without_running_scripts(course, browser, tmp_path):
    notebook = make_solved_notebook(**{QUESTION: ANSWER})
    notebook["cells"].append(make_code_cell(PLOT))
    submit_notebook(course, "ada", notebook)
    submit_notebook(course, "ada", b"%PDF-1.7", "working.pdf")
    submit_notebook(course, "ada", b"<script>window.ran=1</script>", "page.html")
    submit_notebook(course, "ada", SKETCH, "sketch.svg")
    grade_lab(open_course(course), LAB)
    with open_gradebook(course) as database:
        submission_id = database.find_submission_notebook(LAB, LAB, "ada").id
    page = browser.new_page()
    with serve_jupyterlab(course) as base_url:
        page.goto(f"{base_url}/formgrader/submissions/{submission_id}/")
        images = page.locator('img[src^="data:image/svg+xml"]')
        assert images.evaluate_all("imgs => imgs.map(img => img.naturalWidth > 0)") == [True] * 2
        assert page.evaluate("window.ran") is None
        expect(page.get_by_text("Also handed in")).to_be_visible()
        expect(page.get_by_text("lost.pdf, which was not handed in")).to_be_visible()
        link = page.get_by_role("link", name="my working")
        link.scroll_into_view_if_needed()
        page.screenshot(path=tmp_path / "formgrader.png")
        assert link.evaluate(FETCH_LINK) == ["application/pdf", "%PDF-1.7"]
        page.get_by_role("link", name="a page").click()
        expect(page.get_by_text("<script>")).to_be_visible()
        assert page.evaluate("window.ran") is None
