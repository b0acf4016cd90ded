"""The static site's pages, figures and Colab links."""

import json
import shutil
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support.courses import LAB, append_config, make_code_cell, make_markdown_cell, run_command
from support.documentation import read_shell_commands
from support.handouts import serve_directory
from support.instructor_labs import CUSTOM_LAB, EXERCISE, add_test, edit_notebook, replace_in_cell

from autograder.course.directory import open_course
from autograder.distribution.static_site import figures, jupyterlite
from autograder.distribution.static_site.writer import get_colab_url, write_site
from autograder.utils.errors import UserError
from autograder.utils.paths import list_shipped_labs

PLOT_SOURCE = "import matplotlib.pyplot as plt\nplt.plot([1, {}]); print(6 * 7 * 1001)"
FIND_OVERFLOW_SCRIPT = """[...document.querySelectorAll(".display")]
    .filter(element => element.scrollWidth > element.clientWidth + 1)
    .map(element => element.textContent)"""
FIND_BROKEN_NAMES_SCRIPT = r"""[...document.querySelectorAll("pre, code, code > *")]
    .flatMap(element => [...element.childNodes].filter(node => node.nodeType === Node.TEXT_NODE))
    .flatMap(node => [...node.data.matchAll(/\w+/g)].filter(match => {
        const range = new Range();
        range.setStart(node, match.index);
        range.setEnd(node, match.index + match[0].length);
        return range.getClientRects().length > 1;
    }).map(match => match[0]))"""
COLAB_URL = "https://colab.research.google.com/github"


@pytest.fixture
def without_lite(monkeypatch):
    monkeypatch.setattr(jupyterlite, "is_installed", lambda: False)


def parse_page(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@pytest.mark.long
def test_site_has_figures_but_no_solutions_and_can_be_republished(
    custom_course, tmp_path, without_lite, monkeypatch
):
    prose = make_markdown_cell("$x^2$ <script>alert(1)</script> ![logo](logo.svg)") | {
        "id": "prose"
    }
    prose["source"] += "\n\n$$a = 1 \\qquad b = 2$$\n\n$$c = 3 \\qquad \\text{always}$$"
    prose["source"] += "\n\n$$d = e \\qquad\\text{where}\\qquad e = 4$$"
    edit_notebook(
        custom_course,
        lambda cells, _: cells.extend(
            [make_code_cell(PLOT_SOURCE.format(2)) | {"id": "draws"}, prose]
        ),
    )
    replace_in_cell(
        custom_course, EXERCISE, "# END SOLUTION", f"# END SOLUTION\n{PLOT_SOURCE.format(3)}"
    )
    add_test(custom_course, "secret", "### BEGIN HIDDEN TESTS\nassert 31337\n### END HIDDEN TESTS")
    (custom_course / "source" / CUSTOM_LAB / "logo.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg"/>'
    )
    append_config(custom_course, "c.Site.github = 'ada/labs'", "c.Site.title = 'Ridge <b>101'")
    (tmp_path / "CNAME").write_text("mine")
    shutil.copytree(custom_course / "source" / CUSTOM_LAB, custom_course / "source" / "exam")
    published = write_site(tmp_path, open_course(custom_course), requested_labs=[CUSTOM_LAB])
    assert 'lack "Run in your browser"' in published.notices[0]

    start_page, lab_page = (
        parse_page(tmp_path / "index.html"),
        parse_page(tmp_path / f"{CUSTOM_LAB}.html"),
    )
    assert start_page.h1.text == "Ridge <b>101"
    assert "2 exercises, 1 written question, 4 points" in start_page.text
    links = {anchor["href"] for element in (start_page, lab_page) for anchor in element("a")}
    assert f"{COLAB_URL}/ada/labs/blob/main/handouts/{CUSTOM_LAB}.ipynb" in links
    paths = [unquote(urlsplit(link).path) for link in links if COLAB_URL not in link]
    assert all((tmp_path / path).is_file() for path in paths)
    assert lab_page.msup and not lab_page.body.script and lab_page.find("img", alt="logo")
    formulas = [element.text for element in lab_page.select(".display")]
    assert formulas == ["a=1", "b=2", "c=3always", "d=e", "wheree=4"]
    (figure_path,) = (tmp_path / "pictures").iterdir()  # Not the one that the answer draws.
    assert [element.img["src"] for element in lab_page("figure")] == [
        f"pictures/{figure_path.name}"
    ]
    site_bytes = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for secret in (b"np.abs(guesses", b"would cancel", b"Marking guide", b"31337", b"42042"):
        assert secret not in site_bytes

    with monkeypatch.context() as patch:
        patch.delattr(figures, "_run_solution")
        assert write_site(tmp_path, open_course(custom_course)).changes.written == []
    replace_in_cell(custom_course, "draws", "[1, 2]", "[1, 5]); 1 / (0")
    (tmp_path / "index.html").write_text("my own start page")
    republished = write_site(tmp_path, open_course(custom_course))
    assert (
        republished.changes.skipped == ["index.html"]
        and "ZeroDivisionError" in republished.notices[1]
    )
    assert not figure_path.exists() and (tmp_path / "CNAME").read_text() == "mine"
    assert list(tmp_path.rglob("exam*")) == []


@pytest.mark.long
def test_printed_results_of_a_custom_lab_are_shown_only_on_request(
    custom_course, tmp_path, without_lite
):
    printing_cell = make_code_cell("print(f'<b>{6 * 7}')") | {"id": "prints"}
    edit_notebook(custom_course, lambda cells, _: cells.append(printing_cell))
    replace_in_cell(custom_course, EXERCISE, "# END SOLUTION", "# END SOLUTION\nprint(9)")

    def publish_outputs():
        write_site(tmp_path, open_course(custom_course), requested_labs=[CUSTOM_LAB])
        page = parse_page(tmp_path / f"{CUSTOM_LAB}.html")
        return [element.text for element in page.select(".output")], len(page.select(".omitted"))

    assert publish_outputs() == ([], 1)
    append_config(custom_course, f"c.Site.printed_results = [{CUSTOM_LAB!r}]")
    assert publish_outputs() == (["<b>42"], 0)


@pytest.mark.long
def test_page_is_legible_on_a_phone_in_both_themes(course, tmp_path, without_lite, browser):
    write_site(tmp_path, open_course(course))
    with serve_directory(tmp_path) as url:
        for scheme, background in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(22, 24, 27)")):
            page = browser.new_page(viewport={"width": 360, "height": 740}, color_scheme=scheme)
            page.goto(f"{url}/{LAB}.html")
            expect(page.locator("body")).to_have_css("background-color", background)
            assert page.locator(".output").count() and not page.locator(".omitted").count()
            assert page.evaluate(FIND_BROKEN_NAMES_SCRIPT) == []
            image = page.locator("figure img").first
            assert image.bounding_box()["width"] < 360
            page.get_by_text("Enlarge").first.click()
            assert image.bounding_box()["width"] == image.evaluate("image => image.naturalWidth")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_republishing_a_jupyterlite_site_requires_jupyterlite(tmp_path, without_lite):
    (tmp_path / ".gdlabs").mkdir()
    manifest = {"kind": "site", "format": 2, "files": {"lite/index.html": "0"}}
    (tmp_path / ".gdlabs" / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(UserError, match="needs JupyterLite"):
        write_site(tmp_path, None)


@pytest.mark.parametrize(
    ("github", "expected_path"),
    [
        ("ada/my.labs", "ada/my.labs/blob/main"),
        (" https://github.com/ada/labs/ ", "ada/labs/blob/main"),
        ("git@github.com:ada/labs.git", "ada/labs/blob/main"),
        ("github.com/ada/labs/tree/gh-pages/docs/", "ada/labs/blob/gh-pages/docs"),
    ],
)
def test_colab_url_accepts_github_url_formats(github, expected_path):
    assert get_colab_url(github) == f"{COLAB_URL}/{expected_path}"


@pytest.mark.parametrize("github", ["labs", "https://gitlab.com/ada/labs", "ada/labs/docs"])
def test_invalid_github_repository_is_rejected(github):
    with pytest.raises(UserError, match="c.Site.github must be like"):
        get_colab_url(github)


@pytest.mark.long
def test_documented_publishing_commands_work(course):
    for arguments in read_shell_commands("publishing.md"):
        run_command(course, *arguments)
    handout = f"handouts/{LAB}.ipynb"
    assert (course / handout).read_bytes() == (course / "public" / handout).read_bytes()
    assert "Run in your browser" in parse_page(course / "public" / f"{LAB}.html").text
    assert write_site(course / "public", open_course(course)).changes.written == []
    replace_in_cell(course, "predict", "The line's prediction", "The guess", lab=LAB)
    write_site(course / "public", open_course(course))
    assert "The guess" in (course / f"public/lite/files/{LAB}/{LAB}.ipynb").read_text("utf-8")


@pytest.mark.long
def test_pages_fit_a_mobile_viewport_and_have_formulas_and_figures(tmp_path, without_lite, browser):
    assert write_site(tmp_path, None).notices[1:] == []
    page = browser.new_page(viewport={"width": 360, "height": 740})
    with serve_directory(tmp_path) as url:
        for name in ["index", *list_shipped_labs()]:
            page.goto(f"{url}/{name}.html")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            if name != "index":
                assert page.locator("math").count() and not page.locator("code.tex").count()
                assert page.evaluate(FIND_OVERFLOW_SCRIPT) == []
                widths = page.evaluate("[...document.images].map(element => element.naturalWidth)")
                assert len(widths) >= 3 and all(widths)
        explanation = page.locator("details > blockquote").first
        expect(explanation).to_be_hidden()
        page.locator("summary").first.click()
        expect(explanation).to_be_visible()
