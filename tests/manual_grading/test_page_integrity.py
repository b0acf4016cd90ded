"""Test in Chromium that saved marks equal the displayed ones, and that no input is lost."""

import re
import shutil

import pytest
from support.manual_grading_course import (
    CORRECT_CODE,
    LAB,
    NO_RUBRIC_KEY,
    TEST_KEY,
    WRONG_CODE,
    MarkingDriver,
    make_lab_cells,
    serialize_notebook,
)
from support.marking_page import (
    expect,
    go_to_answer,
    open_page,
    press_keys,
    serve_page,
    wait_until_saved,
)

from autograder.reports.feedback.writer import write_feedback
from benchmarks.bench import find_free_port

pytestmark = pytest.mark.long
API_URL_PATTERN, POLL_URL_PATTERN = "**/api/**", "**/get_marks"


@pytest.fixture(scope="module")
def server(template_course, tmp_path_factory):
    """Serve a class in which Gil's and Hal's files are truncated, and Ivy has fixed her code."""
    driver = MarkingDriver(
        shutil.copytree(template_course, tmp_path_factory.mktemp("served") / "course")
    )
    for student in ("gil", "hal"):
        truncated = serialize_notebook(make_lab_cells(f"The essay of {student}."))[:-400]
        driver.submit_notebook(student, [], {f"{LAB}.ipynb": truncated})
    driver.submit_notebook("ivy", make_lab_cells("No idea.", WRONG_CODE))
    driver.grade_submissions()
    driver.save_mark("ivy", adjustment=0.5, comment="It is not halved.", key=TEST_KEY)
    driver.add_rule(TEST_KEY, "a mistake that nobody makes now", 0.25)
    driver.submit_notebook("ivy", make_lab_cells("No idea.", CORRECT_CODE))
    driver.grade_submissions()
    with serve_page(driver, find_free_port()) as base_url:
        yield driver, base_url, (driver.root / "gradebook.db").read_bytes()


@pytest.fixture
def driver(server):
    driver, _, gradebook = server
    (driver.root / "gradebook.db").write_bytes(gradebook)
    return driver


@pytest.fixture
def page(server, driver, browser):
    page = open_page(browser, server[1])
    yield page
    page.close()
    assert page.errors == []


def type_comment(page, text):
    press_keys(page, "c")
    page.keyboard.type(text)
    press_keys(page, "Escape")


def assert_unsaved(page):
    """Assert the "Not saved" status, and that switching tabs or closing asks for confirmation."""
    expect(page.locator("#saving")).to_have_text("Not saved")
    url, prompts = page.url, []
    page.once("dialog", lambda dialog: (prompts.append(dialog.message), dialog.dismiss()))
    page.evaluate("location.hash = 'view=attention'")
    expect(page).to_have_url(url)
    assert "not saved" in prompts[0]
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def follow_attention_link(page, student, title):
    page.click("#tabs >> text=Attention")
    page.wait_for_selector("#listing table")
    press_keys(page, "n")
    page.locator("tr", has=page.get_by_text(student, exact=True)).get_by_text(title).click()
    page.wait_for_selector("#marking:not([hidden]) #answer:not([data-student=''])")


@pytest.mark.parametrize(("key", "title"), [(TEST_KEY, "test_half"), (NO_RUBRIC_KEY, "plain")])
def test_mark_for_unread_notebook_applies_to_one_student(driver, page, server, key, title):
    follow_attention_link(page, "gil", title)
    expect(page.locator("#students")).to_have_text("gil")
    expect(page.locator("#answer")).to_contain_text("cut short")
    download = page.request.get(server[1] + page.get_attribute("#files a", "href"))
    assert download.body() == (driver.root / f"submitted/gil/{LAB}/{LAB}.ipynb").read_bytes()
    press_keys(page, "1", "Enter")
    wait_until_saved(page)
    assert driver.load_scores(key)["gil"] == 1 and "hal" not in driver.load_scores(key)
    page.reload()
    follow_attention_link(page, "hal", title)
    expect(page.locator("#points")).to_have_value("")


def test_link_to_unlisted_student_opens_no_answer(page):
    page.evaluate(f"location.hash = 'key={NO_RUBRIC_KEY}&student=0123'")
    expect(page.locator("#listing")).to_contain_text("changed")
    expect(page.locator("#marking")).to_be_hidden()


def test_typed_points_are_preserved_after_rubric_update(driver, page):
    go_to_answer(page, "square gives")
    press_keys(page, "1", "p", "1")
    driver.update_item(1, points=1.5)
    expect(page.locator("#rubric")).to_contain_text("+1.5")
    expect(page.locator("#points")).to_have_value("1")
    press_keys(page, "Enter")
    wait_until_saved(page)
    assert driver.load_scores() == {"cyd": 1}


@pytest.mark.parametrize(("keys", "expected"), [(["1", "p", "1"], 1), (["1"], 1.5)])
def test_save_with_outdated_rubric_item_requires_confirmation(driver, page, keys, expected):
    go_to_answer(page, "square gives")
    page.route(POLL_URL_PATTERN, lambda route: route.abort())
    press_keys(page, *keys)
    driver.update_item(1, points=1.5)
    press_keys(page, "Enter")
    expect(page.locator("#saving")).to_have_text("Not saved")
    assert driver.load_scores() == {}
    page.click("text=Go to it")
    expect(page.locator("#rubric")).to_contain_text("+1.5")
    expect(page.locator("#points")).to_have_value(f"{expected:g}")
    press_keys(page, "Enter")
    wait_until_saved(page)
    assert driver.load_scores() == {"cyd": expected}


def test_second_queued_save_does_not_overwrite_concurrent_mark(driver, page):
    go_to_answer(page, "square gives")
    page.route(POLL_URL_PATTERN, lambda route: route.abort())
    driver.save_mark("cyd", item_numbers=[1, 2])
    delayed_routes = []
    page.route("**/save_mark", lambda route: delayed_routes.append(route), times=1)
    press_keys(page, "1", "Enter")
    go_to_answer(page, "square gives")
    press_keys(page, "0", "Enter")
    delayed_routes.pop().continue_()
    expect(page.locator("#saving")).not_to_have_text("Saving ...")
    assert driver.load_scores() == {"cyd": 2}


def test_concurrent_mark_for_equal_answer_is_prefilled(driver, page):
    go_to_answer(page, "cancels the two")
    press_keys(page, "s")
    driver.save_mark("bob", item_numbers=[1])
    expect(page.locator("#points")).to_have_value("1")


def test_reused_comment_is_matched_by_whole_lines(driver, page):
    driver.save_mark("ada", item_numbers=[1], comment="Good start, but ...")
    driver.save_mark("eve", item_numbers=[1], comment="Good")
    page.reload()
    page.wait_for_selector("#answer .prose")
    go_to_answer(page, "square gives")
    page.click("#comments button:has-text('Good start')")
    short_comment = page.locator("#comments button", has_text=re.compile("Good$"))
    short_comment.click()
    expect(page.locator("#comment")).to_have_value("Good start, but ...\nGood")
    short_comment.click()
    expect(page.locator("#comment")).to_have_value("Good start, but ...")


@pytest.mark.parametrize("points", ["", "7"])
def test_incomplete_mark_blocks_navigation(driver, page, points):
    go_to_answer(page, "square gives")
    type_comment(page, "Say more.")
    page.fill("#points", points)
    press_keys(page, "Escape", "ArrowRight")
    expect(page.locator("#comment")).to_have_value("Say more.")
    press_keys(page, "ArrowLeft", "Enter")
    assert_unsaved(page)
    expect(page.locator("#answer")).to_contain_text("square gives")
    expect(page.locator("#points")).to_have_value(points)
    page.fill("#points", "1")
    press_keys(page, "Escape", "ArrowRight")
    wait_until_saved(page)
    assert (driver.load_scores(), driver.load_results()["cyd"].comment) == ({"cyd": 1}, "Say more.")


def test_retrying_a_failed_save_never_stores_invalid_points(driver, page):
    go_to_answer(page, "square gives")
    page.route(API_URL_PATTERN, lambda route: route.abort())
    press_keys(page, "1", "Enter")
    page.click("text=Go to it")
    page.unroute(API_URL_PATTERN)
    page.fill("#points", "7")
    page.click("text=Try again")
    expect(page.locator("#saving")).to_have_text("Not saved")
    assert driver.load_scores() == {}


def test_rubric_dialog_keeps_input_after_failed_save(driver, page):
    page.locator("#rubric button:text-is('Edit')").first.click()
    page.fill("#item [name=sentence]", "My sentence.")
    page.route(API_URL_PATTERN, lambda route: route.abort())
    press_keys(page, "Enter")
    expect(page.locator("#item")).to_contain_text("does not answer")
    assert_unsaved(page)
    page.unroute(API_URL_PATTERN)
    driver.update_item(1, sentence="Their sentence.")
    page.click("#item button:text-is('Save')")
    expect(page.locator("#item")).to_contain_text("Their sentence.")
    expect(page.locator("#item [name=sentence]")).to_have_value("My sentence.")
    page.click("#item button:text-is('Save')")
    wait_until_saved(page)
    expect(page.locator("#rubric")).to_contain_text("My sentence.")


def test_saving_rule_preserves_input_in_other_forms(page):
    page.click("#tabs >> text=Code")
    first_form, last_form = page.locator("#listing form").first, page.locator("#listing form").last
    last_form.locator("input").last.fill("Not yet saved.")
    first_form.locator("input").first.fill("1")
    first_form.get_by_text("Give").click()
    expect(page.locator("#listing")).to_contain_text("They get 1 of 2.")
    page.click("#names")
    expect(page.locator("#names")).to_have_attribute("aria-pressed", "true")
    expect(last_form.locator("input").last).to_have_value("Not yet saved.")
    assert_unsaved(page)


def test_conflicting_rule_is_displayed_and_can_be_overwritten(driver, page):
    page.click("#tabs >> text=Code")
    page.locator("#listing input").first.fill("1")
    driver.add_rule(TEST_KEY, driver.load_results(TEST_KEY)["ada"].cause, 1.5)
    press_keys(page, "Enter")
    expect(page.locator("#listing")).to_contain_text("They get 1.5 of 2.")
    expect(page.locator("#listing input").first).to_have_value("1")
    assert driver.load_scores(TEST_KEY)["ada"] == 1.5
    press_keys(page, "Enter")
    wait_until_saved(page)
    assert driver.load_scores(TEST_KEY)["ada"] == 1


def test_enter_confirms_auto_score_for_fixed_code(driver, page):
    follow_attention_link(page, "ivy", "test_half")
    expect(page.locator("#points")).to_have_value("2")
    expect(page.locator("#notices")).to_contain_text("It had 0.5 of 2")
    press_keys(page, "Enter")
    wait_until_saved(page)
    result = driver.load_results(TEST_KEY)["ivy"]
    assert (result.score, result.manual_score, result.comment, result.is_final) == (
        2,
        None,
        "",
        True,
    )
    press_keys(page, "z")
    expect(page.locator("#notices")).to_contain_text("It had 0.5 of 2")


def test_comment_preview_matches_feedback_html(driver, page):
    go_to_answer(page, "square gives")
    type_comment(page, "Use w*x + b*2, *not* $x^2$")
    expect(page.locator("#comment-preview")).to_have_text("Use w*x + b*2, not x2")
    preview = page.inner_html("#comment-preview")
    press_keys(page, "1", "Enter")
    wait_until_saved(page)
    (path,) = write_feedback(driver.course, LAB, "cyd").pages["cyd"]
    page.set_content(path.read_text())
    assert page.inner_html("#why .comment") == preview


def test_final_feedback_for_corrupt_file_omits_attention_notice(driver, page):
    for key in (TEST_KEY, NO_RUBRIC_KEY, f"{LAB}/why"):
        driver.save_mark("gil", adjustment=1, key=key)
    (path,) = write_feedback(driver.course, LAB, "gil").pages["gil"]
    page.set_content(path.read_text())
    assert page.inner_text("#score") == "3 / 7"
    assert not re.search("attention|automatic", page.inner_text("body"))


def test_feedback_shows_no_check_mark_beside_a_deduction(driver, page):
    driver.update_item(2, points=-0.5)
    driver.save_mark("cyd", item_numbers=[1, 2])
    with driver.course.open_gradebook() as gradebook:
        gradebook.find_grade("test_half", LAB, LAB, "cyd").extra_credit = -0.5
        gradebook.db.commit()
    (path,) = write_feedback(driver.course, LAB, "cyd").pages["cyd"]
    page.set_content(path.read_text())
    assert page.locator("#why .lost b").all_inner_texts() == ["-0.5"]
    points = page.locator("#test_half .points")
    assert points.inner_text() == "1.5 / 2"
    assert points.evaluate("span => getComputedStyle(span, '::before').content") == "none"
