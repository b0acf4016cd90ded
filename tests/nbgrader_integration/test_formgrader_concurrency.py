"""Formgrader in a browser, while other users change the same submission."""

import pytest
from playwright.sync_api import expect
from support.gradebook_course import LAB, CourseDriver, NotebookSources
from support.servers import serve_jupyterlab, wait_until

from autograder.gradebook.cell_results import ManualGrade

pytestmark = pytest.mark.long
SCORE_INPUT, EXTRA_CREDIT_INPUT, COMMENT_INPUT = "input#why", "#why_extra_credit", "#why-comment"
ERROR_ALERT = ".gdlabs-save-error"
QUESTION_CELL = ".nbgrader_cell:has(input#why)"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    driver = CourseDriver(tmp_path_factory.mktemp("formgrader") / "course").create()
    driver.submit_notebook("ada", NotebookSources(), "2027-10-11 12:00:00")
    driver.submit_notebook("bo", NotebookSources(double="def double(x):\n    return x"))
    driver.grade_submissions()
    return driver


@pytest.fixture(scope="module")
def base_url(driver):
    expect.set_options(timeout=30_000)
    with serve_jupyterlab(driver.root) as base_url:
        yield base_url
    expect.set_options(timeout=None)


@pytest.fixture
def open_page(driver, base_url, browser):
    """Reset ada's score to 1, and return a function that opens a submission in a new tab."""
    driver.write_manual_grade("ada", "why", ManualGrade(1))
    context = browser.new_context()
    context.set_default_timeout(60_000)
    # Formgrader registers its keyboard shortcuts only if MathJax, which is on a CDN, has loaded.
    context.add_init_script("MathJax = {Hub: {Config() {}, Startup: {signal: {Interest() {}}}}}")

    def open_page(student="ada"):
        with driver.course.open_gradebook() as gradebook:
            notebook_id = gradebook.find_submission_notebook(LAB, LAB, student).id
        page = context.new_page()
        page.goto(f"{base_url}/formgrader/submissions/{notebook_id}/?index=0")
        page.wait_for_function("formgrader.comments?.loaded && formgrader.grades.loaded")
        return page

    yield open_page
    context.close()


def enter_value(page, selector, value):
    page.fill(selector, value)
    page.locator(selector).blur()


def wait_for_saves(page, action):
    with page.expect_response(lambda response: response.request.method == "PUT"):
        action()


def load_stored_grade(driver):
    return driver.load_result("ada", "why").manual_grade


def test_saving_extra_credit_does_not_restore_outdated_score(driver, open_page, tmp_path):
    page = open_page()
    driver.write_manual_grade("ada", "why", ManualGrade(2))  # As the marking page does.
    wait_for_saves(page, lambda: enter_value(page, EXTRA_CREDIT_INPUT, "0.5"))
    assert load_stored_grade(driver) == ManualGrade(2)
    expect(page.locator(ERROR_ALERT)).to_contain_text("Not saved")
    expect(page.locator(SCORE_INPUT)).to_have_value("2")
    expect(page.locator(EXTRA_CREDIT_INPUT)).to_have_value("0.5")
    page.locator(QUESTION_CELL).screenshot(path=tmp_path / "conflict.png")
    page.get_by_text("Save mine").click()
    expect(page.locator(ERROR_ALERT)).to_have_count(0)
    assert load_stored_grade(driver) == ManualGrade(2, 0.5)


@pytest.mark.parametrize("button", [".full-credit", ".no-credit"])
def test_buttons_do_not_overwrite_another_tab(driver, open_page, button):
    page, other_page = open_page(), open_page()
    wait_for_saves(other_page, lambda: enter_value(other_page, EXTRA_CREDIT_INPUT, "3"))
    wait_for_saves(page, page.locator(f"{QUESTION_CELL} {button}").click)
    assert load_stored_grade(driver) == ManualGrade(1, 3)
    page.get_by_text("Keep theirs").click()
    expect(page.locator(SCORE_INPUT)).to_have_value("1")
    expect(page.locator(EXTRA_CREDIT_INPUT)).to_have_value("3")
    wait_for_saves(page, page.locator(f"{QUESTION_CELL} .full-credit").click)
    assert load_stored_grade(driver) == ManualGrade(2, 3)


def test_rejected_comment_is_kept_and_blocks_navigation(driver, open_page):
    page = open_page()
    driver.write_manual_grade("ada", "why", ManualGrade(1, comment="<b>Theirs</b>"))
    page.fill(COMMENT_INPUT, "Mine")
    wait_for_saves(page, page.locator("li.next a").click)
    assert load_stored_grade(driver).comment == "<b>Theirs</b>"
    expect(page.locator(ERROR_ALERT)).to_contain_text("<b>Theirs</b>")
    expect(page.locator(COMMENT_INPUT)).to_have_value("Mine")
    with page.expect_event("dialog") as dialog_info:
        page.close(run_before_unload=True)
    dialog_info.value.dismiss()
    page.get_by_text("Save mine").click()
    expect(page.locator(ERROR_ALERT)).to_have_count(0)
    assert load_stored_grade(driver).comment == "Mine"


def test_input_during_slow_save_is_neither_rejected_nor_erased(driver, open_page):
    page, routes = open_page(), []
    notebook_url = page.url.partition("?")[0]
    page.route("**/api/grade/*", lambda route: routes.append(route), times=1)
    enter_value(page, SCORE_INPUT, "1.5")
    enter_value(page, SCORE_INPUT, "0.5")
    page.fill(EXTRA_CREDIT_INPUT, "2")
    wait_until(lambda: page.evaluate("true") and routes)
    routes[0].continue_()
    wait_until(lambda: page.evaluate("true") and load_stored_grade(driver) == ManualGrade(0.5))
    expect(page.locator(f"{QUESTION_CELL} .score-saved.glyphicon-ok")).to_be_attached()
    expect(page.locator(EXTRA_CREDIT_INPUT)).to_have_value("2")
    with page.expect_navigation(url=lambda url: notebook_url not in url):
        page.keyboard.press("Control+.")
    assert load_stored_grade(driver) == ManualGrade(0.5, 2)


def test_invalid_or_failed_save_is_reported(driver, open_page):
    page = open_page()
    enter_value(page, SCORE_INPUT, "15")
    expect(page.locator(ERROR_ALERT)).to_contain_text("from 0 to 2")
    expect(page.locator(SCORE_INPUT)).to_have_value("15")
    page.route("**/api/grade/*", lambda route: route.abort(), times=1)
    enter_value(page, SCORE_INPUT, "1.5")
    expect(page.locator(ERROR_ALERT)).to_contain_text("still running")
    assert load_stored_grade(driver) == ManualGrade(1)
    page.get_by_text("Try again").click()
    expect(page.locator(ERROR_ALERT)).to_have_count(0)
    assert load_stored_grade(driver) == ManualGrade(1.5)


def test_resolve_confirms_only_what_is_displayed(driver, open_page):
    driver.write_manual_grade("bo", "why", ManualGrade(2))
    driver.write_manual_grade("bo", "test_double", ManualGrade(0.5))
    driver.submit_notebook("bo", NotebookSources(why="Another answer."))
    driver.grade_submissions("bo")
    page = open_page("bo")
    driver.write_manual_grade("bo", "why", ManualGrade(0.5))
    wait_for_saves(page, page.locator(f"{QUESTION_CELL} .mark-graded").click)
    assert driver.load_result("bo", "why").score == 0.5
    expect(page.locator(ERROR_ALERT)).to_contain_text("Not saved")

    # The corrected code now passes, so the lower score of the earlier attempt is not offered.
    expect(page.locator("input#test_double")).to_have_value("")
    resolve_button = page.locator(".nbgrader_cell:has(input#test_double) .mark-graded")
    wait_for_saves(page, resolve_button.click)
    assert driver.load_result("bo", "test_double").score == 2


def test_displayed_subtotals_add_up_with_a_late_penalty(driver, base_url, open_page):
    driver.run_db_assignment_add("2027-10-10 12:00:00 UTC")
    page = open_page()
    page.goto(f"{base_url}/formgrader/manage_students/ada")
    cells = page.locator("td.score, td.code-score, td.written-score, td.task-score")
    expect(cells).to_have_text(["3.6 / 5", "2.7 / 3", "0.9 / 2", "0 / 0"])
