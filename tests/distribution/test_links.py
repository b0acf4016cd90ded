"""Links and formulas in an instructor's prose work on the site as they do in Jupyter."""

import json
import shutil

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support.courses import make_markdown_cell
from support.handouts import serve_directory
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    build_release,
    edit_notebook,
    get_notebook_path,
)

from autograder.course.directory import open_course
from autograder.distribution.static_site import jupyterlite
from autograder.distribution.static_site.writer import write_site

INTRODUCTION = "# Ridge\n\nRead the [overview](#Data) and the [table](data/houses.csv)."
LINKS = r"""
[data](data/houses.csv) [spaces](./my%20notes%231.txt) <a href="data/../data/houses.csv">tag</a>
[section](#Data) [slug](#the-data-again) [named](#old) [identified](#new)
[next](../next/next.ipynb#Later) [kit](next.ipynb) [outside](https://example.org/a?b#c)

[solution](solved.py) [held back](test.csv) [config](../../nbgrader_config.py) [root](/etc/hosts)
[missing](missing.csv) [unpublished](../exam/exam.ipynb) [exam data](../exam/data/houses.csv)

Inline \\(x_1 * y_2\\), and displayed: \\[z^2\\] But `\\(code\\)` and \[1\] are text.
"""
TARGETS = "filler\n\n" * 60 + (
    '## Data\n\n## The `data`, again!\n\n<a name="old"></a>Old <span id="new">new</span>'
)


@pytest.fixture(scope="module")
def site(new_custom_course, tmp_path_factory):
    course, directory = new_custom_course(), tmp_path_factory.mktemp("site")

    def add_prose(cells, _):
        cells[0]["source"] = INTRODUCTION
        cells += [
            make_markdown_cell(LINKS) | {"id": "links"},
            make_markdown_cell(TARGETS) | {"id": "targets"},
        ]

    edit_notebook(course, add_prose)
    source = course / "source" / CUSTOM_LAB
    (source / "data").mkdir()
    files = {"data/houses.csv": "size\n70", "my notes#1.txt": "notes", "solved.py": CORRECT_ANSWER}
    for name, text in (files | {"test.csv": "1", "unlinked.csv": "2"}).items():
        (source / name).write_text(text)
    for lab in ("next", "exam"):
        shutil.copytree(source / "data", course / "source" / lab / "data")
        notebook = json.loads(get_notebook_path(course).read_bytes())
        notebook["cells"] = [make_markdown_cell("# Later") | {"id": "later"}]
        get_notebook_path(course, lab=lab).write_text(json.dumps(notebook))
    build_release(course)
    (course / "release" / CUSTOM_LAB / "test.csv").unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jupyterlite, "is_installed", lambda: False)
        write_site(directory, open_course(course), requested_labs=[CUSTOM_LAB, "next"])
    return directory


def test_only_released_files_are_linked_and_published(site):
    page = BeautifulSoup((site / f"{CUSTOM_LAB}.html").read_text("utf-8"), "html.parser")
    assert [link.text for link in page.select("a:not([href], [name])")] == [
        *("solution", "held back", "config", "root", "missing", "unpublished", "exam data")
    ]
    assert page.find("a", string="outside")["href"] == "https://example.org/a?b#c"
    published = [path.name for path in (site / "files").rglob("*") if path.is_file()]
    assert sorted(published) == ["houses.csv", "my notes#1.txt"]


def test_links_lead_to_their_targets_and_formulas_are_typeset(site, browser, tmp_path):
    def follow_link(name, start_page=f"{CUSTOM_LAB}.html"):
        page.goto(f"{url}/{start_page}")
        page.get_by_role("link", name=name, exact=True).click()

    with serve_directory(site) as url, browser.new_context() as context:
        page = context.new_page()
        for name, start_page in [
            ("data", f"{CUSTOM_LAB}.html"),
            ("tag", f"{CUSTOM_LAB}.html"),
            ("table", ""),
        ]:
            with page.expect_download() as download:
                follow_link(name, start_page)
            assert download.value.path().read_text() == "size\n70"
        follow_link("spaces")
        expect(page.locator("body")).to_have_text("notes")
        targets = {"section": "Data", "slug": "The data, again!", "named": "", "identified": "new"}
        for name, text in (targets | {"next": "Later"}).items():
            follow_link(name)
            expect(page.locator(":target")).to_have_text(text)
        follow_link("kit")
        expect(page.locator("h1")).to_have_text("Later")
        follow_link("overview", "")
        expect(page.locator("h2:target")).to_be_in_viewport()
        paragraph = page.locator("p", has_text="Inline")
        assert paragraph.locator("math msub").count() == 2
        assert paragraph.locator(".display math msup").count() == 1
        expect(paragraph).to_contain_text(r"But \\(code\\) and [1] are text.")
        paragraph.scroll_into_view_if_needed()
        page.screenshot(path=tmp_path / "links.png")
