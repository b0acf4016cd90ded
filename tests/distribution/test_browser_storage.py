"""Work in a browser survives new publications, a second tab and a second computer.

JupyterLite and Chromium are real, and the HTTP cache is on. No test here runs a cell, so the site
serves a Pyodide that never finishes loading.
"""

import json
import os
import shutil
import sys
import tarfile
import time

import pytest
from playwright.sync_api import expect
from support.courses import run_command
from support.documentation import CHECKOUT
from support.handouts import serve_directory
from support.instructor_labs import CUSTOM_LAB, EXERCISE, replace_in_cell

from autograder.course.directory import open_course
from autograder.distribution.static_site.writer import write_site

pytestmark = pytest.mark.long

RELEASED_COMMIT = "bb07364"
TIMEOUT_MS = 120_000
NEW_PROSE = "Corrected on Tuesday"
NOTEBOOK_PATH = f"{CUSTOM_LAB}/{CUSTOM_LAB}.ipynb"
READ_STORAGE_SCRIPT = """async () => {
  const getResult = request =>
    new Promise(resolve => request.onsuccess = () => resolve(request.result));
  const { name } = (await indexedDB.databases()).find(({ name }) => name.includes("JupyterLite"));
  const database = await getResult(indexedDB.open(name));
  const store = database.transaction("files").objectStore("files");
  const files = await getResult(store.getAll());
  database.close();
  return Object.fromEntries(files.map(file => [file.path, JSON.stringify(file.content)]));
}"""


def set_age(directory, days):
    """Browsers cache a file with no cache headers for a tenth of its age."""
    mtime = time.time() - days * 24 * 3600
    for path in directory.rglob("*"):
        os.utime(path, (mtime, mtime))


@pytest.fixture(scope="module")
def pyodide(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pyodide")
    (directory / "pyodide.mjs").write_text("export const loadPyodide = () => new Promise(() => {})")
    return directory


@pytest.fixture(scope="module")
def publications(new_custom_course, pyodide, tmp_path_factory):
    """Two publications of one site. The second corrects the lab `ridge` and adds `lasso`."""
    course, directory = new_custom_course(), tmp_path_factory.mktemp("publications")
    write_site(directory / "first", open_course(course), pyodide)
    shutil.copytree(directory / "first", directory / "second")
    notebook = (course / "source" / CUSTOM_LAB / f"{CUSTOM_LAB}.ipynb").read_text("utf-8")
    (course / "source" / "lasso").mkdir()
    other_lab = (
        notebook.replace(EXERCISE, "other").replace("why_sizes", "why").replace(CUSTOM_LAB, "lasso")
    )
    other_lab = other_lab.replace('check(\\"other\\", other)', "assert other")
    (course / "source" / "lasso" / "lasso.ipynb").write_text(other_lab, "utf-8")
    replace_in_cell(course, "setup_imports", "import numpy", f"# {NEW_PROSE}\nimport numpy")
    write_site(directory / "second", open_course(course))
    set_age(directory / "first", 30)
    set_age(directory / "second", 10)
    return directory


class Host:
    """A web host with no cache headers, and a browser context for each simulated computer."""

    def __init__(self, browser, directory, url):
        self.browser, self.link, self.url = browser, directory / "course", f"{url}/course/"
        self.contexts = []

    def publish(self, site):
        self.link.unlink(missing_ok=True)
        self.link.symlink_to(site)

    def create_context(self):
        context = self.browser.new_context(viewport={"width": 1100, "height": 1300})
        context.set_default_timeout(TIMEOUT_MS)
        self.contexts.append(context)
        return context

    def open_lab(self, context, lab=CUSTOM_LAB):
        page = context.new_page()
        page.goto(self.url)
        page.locator(f'.ways a[href*="path={lab}/"]').click()
        expect(get_answer_cell(page)).to_be_visible()
        return page


@pytest.fixture
def host(browser, publications, tmp_path):
    expect.set_options(timeout=TIMEOUT_MS / 2)
    with serve_directory(tmp_path) as url:
        host = Host(browser, tmp_path, url)
        host.publish(publications / "first")
        yield host
        for context in host.contexts:
            context.close()
    expect.set_options(timeout=5000)


def get_answer_cell(page):
    return page.locator(".jp-CodeCell .cm-content", has_text="(guesses, goals):")


def type_answer(page, text):
    get_answer_cell(page).click()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(f"  # {text}")


def wait_until_stored(page, text, path=NOTEBOOK_PATH):
    deadline = time.monotonic() + TIMEOUT_MS / 4000
    while text not in page.evaluate(READ_STORAGE_SCRIPT).get(path, ""):
        assert time.monotonic() < deadline, page.locator(".jp-Dialog").all_inner_texts()
        page.wait_for_timeout(200)


def save_answer(page, text, path=NOTEBOOK_PATH):
    type_answer(page, text)
    page.keyboard.press("Control+S")
    wait_until_stored(page, text, path)


def find_paths_containing(page, text):
    return [path for path, content in page.evaluate(READ_STORAGE_SCRIPT).items() if text in content]


def download_notebook(page, path):
    with page.expect_download() as download:
        page.locator(".jp-Toolbar").get_by_text("Download").click()
    download.value.save_as(path)
    return path


def continue_from_file(page, path):
    with page.expect_file_chooser() as chooser:
        page.locator(".jp-Toolbar").get_by_text("Continue from a file").click()
    chooser.value.set_files(path)


def test_a_lab_that_is_published_later_opens_and_saves(host, publications):
    context = host.create_context()
    save_answer(page := host.open_lab(context), "first week")
    page.close()
    host.publish(publications / "second")
    page = context.new_page()
    page.goto(f"{host.url}lite/notebooks/index.html?path=lasso/lasso.ipynb")
    save_answer(page, "second week", "lasso/lasso.ipynb")
    assert find_paths_containing(page, "first week") == [NOTEBOOK_PATH]


def test_cached_pages_and_downloads_show_the_latest_publication(host, publications):
    def visit_site(expected_count):
        page = context.new_page()
        page.goto(host.url)
        expect(page.locator("section.lab")).to_have_count(expected_count)
        page.locator(f'h2 a[href="{CUSTOM_LAB}.html"]').click()
        expect(page.get_by_text(NEW_PROSE)).to_have_count(expected_count - 1)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the notebook").first.click()
        assert download.value.suggested_filename == f"{CUSTOM_LAB}.ipynb"
        return download.value.path().read_text("utf-8")

    context = host.create_context()
    assert NEW_PROSE not in visit_site(1)
    host.publish(publications / "second")
    assert NEW_PROSE in visit_site(2)


def test_unpublished_lab_still_saves(host, publications):
    host.publish(publications / "second")
    page = host.open_lab(host.create_context(), "lasso")
    save_answer(page, "while published", "lasso/lasso.ipynb")
    set_age(shutil.copytree(publications / "first", third_site := host.link.with_name("third")), 0)
    host.publish(third_site)
    page.reload()
    save_answer(page, "after removal", "lasso/lasso.ipynb")


@pytest.mark.parametrize(
    ("button_label", "kept_text", "copied_text"),
    [("Keep this tab's", "tab two", "tab one"), ("Load the other tab's", "tab one", "tab two")],
)
def test_conflicting_edits_in_two_tabs_are_both_kept(
    host, tmp_path, button_label, kept_text, copied_text
):
    context = host.create_context()
    save_answer(first_tab := host.open_lab(context), "shared start")
    second_tab = host.open_lab(context)
    type_answer(second_tab, "tab two")
    type_answer(first_tab, "tab one")
    first_tab.keyboard.press("Control+S")
    second_tab.keyboard.press("Control+S")
    deadline = time.monotonic() + TIMEOUT_MS / 4000
    while not (
        dialog_tabs := [tab for tab in (first_tab, second_tab) if tab.locator(".jp-Dialog").count()]
    ):
        assert time.monotonic() < deadline, "No tab reports the conflict."
    if dialog_tabs == [first_tab]:  # The second tab saved first.
        kept_text, copied_text = copied_text, kept_text
    (page,) = dialog_tabs
    page.screenshot(path=tmp_path / "conflict.png")
    page.get_by_role("button", name=button_label).click()
    expect(page.get_by_text("is kept as")).to_be_visible()
    wait_until_stored(page, kept_text)
    expect(get_answer_cell(page)).to_contain_text(kept_text)
    (copy_path,) = find_paths_containing(page, copied_text)
    assert copy_path != NOTEBOOK_PATH


def test_unedited_tab_syncs_and_overlapping_saves_show_no_dialog(host):
    context = host.create_context()
    idle_tab, active_tab = host.open_lab(context), host.open_lab(context)
    for index in range(5):
        type_answer(active_tab, f"edit {index}")
        active_tab.keyboard.press("Control+S")
        active_tab.keyboard.press("Control+S")
    wait_until_stored(active_tab, "edit 4")
    get_answer_cell(idle_tab).click()
    idle_tab.keyboard.press("Control+S")
    expect(get_answer_cell(idle_tab)).to_contain_text("edit 4")
    save_answer(active_tab, "edit 5")
    assert find_paths_containing(active_tab, "edit 4") == [NOTEBOOK_PATH]
    assert active_tab.locator(".jp-Dialog").count() == idle_tab.locator(".jp-Dialog").count() == 0


def test_a_second_computer_continues_from_a_file_and_overwrites_nothing(
    host, publications, tmp_path
):
    type_answer(home_page := host.open_lab(host.create_context()), "at home")
    home_file = download_notebook(home_page, tmp_path / "renamed (1).ipynb")
    home_page.close()
    context = host.create_context()
    continue_from_file(page := host.open_lab(context), home_file)
    wait_until_stored(page, "at home")
    page.close()
    expect(get_answer_cell(page := host.open_lab(context))).to_contain_text("at home")
    assert find_paths_containing(page, "guesses") == [NOTEBOOK_PATH]
    assert page.get_by_text("newer version").count() == 0

    type_answer(page, "at school")
    (tmp_path / "cut.ipynb").write_bytes(home_file.read_bytes()[:500])
    other_lab = publications / "second" / "handouts" / "lasso.ipynb"
    for path, message in [(tmp_path / "cut.ipynb", "not a notebook"), (other_lab, "another lab")]:
        continue_from_file(page, path)
        expect(page.locator(".jp-Dialog")).to_contain_text(message)
        page.locator(".jp-Dialog button.jp-mod-accept").click()
    continue_from_file(page, home_file)
    page.locator(".jp-Dialog").get_by_role("button", name="Cancel").last.click()
    expect(get_answer_cell(page)).to_contain_text("at school")
    continue_from_file(page, home_file)
    page.locator(".jp-Dialog").get_by_role("button", name="Continue from").click()
    expect(page.get_by_text("is kept as")).to_be_visible()
    expect(get_answer_cell(page)).not_to_contain_text("at school")
    with context.expect_page() as page_info:
        page.get_by_role("button", name="Open the copy").click()
    expect(get_answer_cell(page_info.value)).to_contain_text("at school")


def test_a_handout_that_was_solved_elsewhere_gets_the_browsers_first_cell(
    host, publications, tmp_path
):
    notebook = json.loads(
        (publications / "first" / "handouts" / f"{CUSTOM_LAB}.ipynb").read_bytes()
    )
    notebook["cells"][0]["source"].append("\ntyped_in_colab = 1")
    (tmp_path / "colab.ipynb").write_text(json.dumps(notebook))
    continue_from_file(page := host.open_lab(host.create_context()), tmp_path / "colab.ipynb")
    wait_until_stored(page, "typed_in_colab")
    stored = page.evaluate(READ_STORAGE_SCRIPT)[NOTEBOOK_PATH]
    assert stored.count("await _gdlabs_fetch(") == stored.count("def _gdlabs_unpack(") == 1


def test_a_copy_that_was_uploaded_in_the_file_browser_is_offered(host, tmp_path):
    type_answer(home_page := host.open_lab(host.create_context()), "at home")
    home_file = download_notebook(home_page, tmp_path / f"{CUSTOM_LAB}.ipynb")
    home_page.close()
    page = (context := host.create_context()).new_page()
    page.goto(f"{host.url}lite/tree/index.html")
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Upload", exact=True).click()
    chooser.value.set_files(home_file)
    expect(page.locator(".jp-DirListing-item", has_text=home_file.name)).to_be_visible()
    page = host.open_lab(context)
    page.get_by_role("button", name="Continue from it").click()
    wait_until_stored(page, "at home")


def update_and_assert_answer_kept(page, tmp_path):
    expect(get_answer_cell(page)).to_contain_text("my answer")
    expect(page.get_by_text("newer version")).to_be_visible()
    page.screenshot(path=tmp_path / "notice.png")
    page.get_by_role("button", name="Update").click()
    wait_until_stored(page, NEW_PROSE)
    assert NOTEBOOK_PATH in (paths := find_paths_containing(page, "my answer")) and len(paths) == 2
    return paths


def test_a_newer_version_is_announced_and_updating_keeps_the_work(host, publications, tmp_path):
    page = host.open_lab(host.create_context())
    type_answer(page, "my answer")
    for key in ("Escape", "a", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".jp-Notebook.jp-mod-editMode")).to_be_visible()
    page.keyboard.insert_text("my_helper = 1")
    host.publish(publications / "second")  # Perhaps before the first save, which is no conflict.
    page.keyboard.press("Control+S")
    wait_until_stored(page, "my_helper")
    page.reload()
    update_and_assert_answer_kept(page, tmp_path)
    stored = page.evaluate(READ_STORAGE_SCRIPT)[NOTEBOOK_PATH]
    assert stored.index(NEW_PROSE) < stored.index("my_helper") < stored.index("my answer")
    page.reload()
    save_answer(page, "after the update")
    assert page.get_by_text("newer version").count() == 0


def test_work_stored_by_the_released_version_is_preserved(host, publications, pyodide, tmp_path):
    run_command(CHECKOUT, "git", "archive", f"--output={tmp_path / 'old.tar'}", RELEASED_COMMIT)
    with tarfile.open(tmp_path / "old.tar") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    (course := tmp_path / "old course").mkdir()
    for arguments in (
        ["init", ".", "--lab", "01_one_weight"],
        ["new", CUSTOM_LAB],
        ["site", tmp_path / "old site", "--lab", CUSTOM_LAB, "--pyodide", pyodide],
    ):
        main_code = "from autograder.cli import main; main()"
        run_command(
            course, sys.executable, "-c", main_code, *arguments, PYTHONPATH=str(tmp_path / "old")
        )
    assert "lastModifiedCheckMargin" in (tmp_path / "old site/lite/jupyter-lite.json").read_text()
    set_age(tmp_path / "old site", 30)
    host.publish(tmp_path / "old site")
    save_answer(page := host.open_lab(context := host.create_context()), "my answer")
    page.close()
    host.publish(publications / "second")
    page = context.new_page()
    page.goto(f"{host.url}{CUSTOM_LAB}.html")
    page.get_by_role("link", name="Run in your browser").first.click()
    update_and_assert_answer_kept(page, tmp_path)
