"""Test the marking page in Chromium, against a real server."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.courses import run_command
from support.manual_grading_course import (
    LAB,
    NO_RUBRIC_KEY,
    PNG_BASE64,
    TEST_KEY,
    make_lab_cells,
    read_rows,
)
from support.marking_page import (
    expect,
    go_to_answer,
    open_page,
    press_keys,
    serve_page,
    wait_until_saved,
)
from support.servers import serve_jupyterlab

from autograder import manual_grading as package
from autograder.distribution.student_package import write_kit
from benchmarks.bench import find_free_port

pytestmark = pytest.mark.long


def test_keyboard_marking_persists_across_server_restart(driver, browser):
    keys_by_phrase = {
        "cancels the two": ["2"],
        "square gives": ["1"],
        "calc": ["0"],
        "derivative": ["f"],
    }
    port, delayed_routes = find_free_port(), []
    with serve_page(driver, port) as base_url:
        page = open_page(browser, base_url)
        expect(page.locator("#progress")).to_have_text("1 of 6 students marked, 4 answers to go")
        assert not any(name in page.inner_text("body") for name in ("ada", "cyd", "dee"))
        press_keys(page, "Enter")  # With no item selected, this must not save a mark of 0.
        expect(page.locator("#hint")).to_contain_text("Tick an item")
        for _ in keys_by_phrase:
            page.wait_for_selector("#answer .prose")
            text = page.inner_text("#answer").lower()
            if "calc" in text:
                assert "window.ran=1" in text and page.locator("#answer math").count() == 1
            assert page.evaluate(
                "[document.documentElement, ...document.querySelectorAll('#page, #controls')]"
                ".every(element => element.scrollHeight <= element.clientHeight)"
            )
            press_keys(
                page,
                *next(keys for phrase, keys in keys_by_phrase.items() if phrase in text),
                "Enter",
            )
        expect(page.locator("#progress")).to_have_text("6 of 6 students marked, all done")

        go_to_answer(page, "square gives")
        press_keys(page, "c")
        page.keyboard.type("What <b>then</b>?")
        press_keys(page, "Enter")
        go_to_answer(page, "cancels the two")
        wait_until_saved(page)
        with page.expect_request("**/save_mark"):  # It completes during comment selection.
            page.route("**/save_mark", lambda route: delayed_routes.append(route), times=1)
            press_keys(page, "q", "Enter")
        go_to_answer(page, "calc")
        press_keys(page, "c", "t", "h", "e", "n", "ArrowDown")
        delayed_routes.pop().continue_()
        expect(page.locator("#saving")).to_have_text("Not saved")  # Due to the typed comment.
        press_keys(page, "Enter", "Enter")
        go_to_answer(page, "derivative")
        press_keys(page, "0", "Enter", "z")
        wait_until_saved(page)
        expect(page.locator("#points")).to_have_value("2")
        commented_students = [
            student
            for student, result in driver.load_results().items()
            if result.comment == "What <b>then</b>?"
        ]
        assert commented_students == ["ada", "bob", "cyd", "dee"]

        page.locator("#rubric .edit").first.click()
        page.fill("#item [name=points]", "0,5")
        press_keys(page, "Enter")
        expect(page.locator("#hint")).to_contain_text("2 students")
        expect(page.locator("#points")).to_have_value("1.5")

        page.click("#tabs >> text=plain")
        expect(page.locator("#answer")).to_have_text("Much.")
        press_keys(page, "2", ".", "5", "Enter", "a", "-", "1", "Tab")
        page.keyboard.type("Too short.\n")
        expect(page.locator("#rubric")).to_contain_text("Too short.")
        press_keys(page, "z")
        expect(page.locator("#rubric")).to_be_empty()
        page.click("#tabs >> text=Code")
        page.locator("#listing input").first.fill("1")
        press_keys(page, "Enter")
        expect(page.locator("#listing")).to_contain_text("They get 1 of 2.")
        assert page.evaluate("window.ran") is None and page.errors == []

    with serve_page(driver, port) as base_url:
        page = open_page(browser, base_url)
        expect(page.locator("#progress")).to_have_text("6 of 6 students marked, all done")
        go_to_answer(page, "cancels the two")
        press_keys(page, "n")
        expect(page.locator("#students")).to_have_text("ada, bob")
        expect(page.locator("#rubric [aria-pressed=true]")).to_contain_text("it cancels")
    run_command(driver.root, "gdlabs", "export", "--lab", LAB)
    totals = {row["student_id"]: row["score"] for row in read_rows(driver.root / "grades.csv")}
    assert totals == {"ada": "4.5", "bob": "2", "cyd": "2.5", "dee": "2", "eve": "3.5", "fay": "2"}


def test_deduction_only_rubric_starts_from_max_points(driver, browser):
    with serve_page(driver, find_free_port()) as base_url:
        page = open_page(browser, base_url)
        page.click("#tabs >> text=plain")
        expect(page.locator("#answer")).to_have_text("Much.")
        press_keys(page, "a", "-", "1", "Tab")
        page.keyboard.type("Too short.\n")
        expect(page.locator("#rubric")).to_contain_text("Too short.")
        press_keys(page, "1", "1")
        expect(page.locator("#points")).to_have_value("")
        press_keys(page, "1", "Enter")
        expect(page.locator("#progress")).to_contain_text("all done")
        wait_until_saved(page)
        assert driver.load_scores(NO_RUBRIC_KEY)["ada"] == 2
        page.click("#tabs >> text=Code")
        page.click("#listing >> text=2 students")
        expect(page.locator("#progress")).to_have_text("0 of 2 students marked by hand")
        press_keys(page, "a", "-", ".", "5", "Tab")
        page.keyboard.type("It is not halved.\n")
        expect(page.locator("#rubric")).to_contain_text("not halved")
        press_keys(page, "1", "Enter")
        expect(page.locator("#progress")).to_have_text("2 of 2 students marked by hand")
        wait_until_saved(page)
        assert driver.load_scores(TEST_KEY)["bob"] == 1.5


def test_conflict_and_failed_save_are_reported_without_data_loss(driver, browser):
    with serve_page(driver, find_free_port()) as base_url:
        first_page, second_page = open_page(browser, base_url), open_page(browser, base_url)
        for page in (first_page, second_page):
            go_to_answer(page, "square gives")
        press_keys(second_page, "f", "Enter")
        wait_until_saved(second_page)
        # Polling receives the other mark, but it is not displayed yet.
        with first_page.expect_response("**/get_marks"):
            pass
        press_keys(first_page, "1", "Enter")
        expect(first_page.locator("#alerts")).to_contain_text("Someone else has marked it")
        first_page.click("text=Go to it")
        expect(first_page.locator("#notices")).to_contain_text("someone else gave 2")
        press_keys(first_page, "Enter")
        assert driver.load_scores() == {"cyd": 2}
        first_page.click("text=Replace it with mine")
        wait_until_saved(first_page)
        press_keys(second_page, "z")
        expect(second_page.locator("#alerts")).to_contain_text("Nothing was undone")
        second_page.close()
        assert driver.load_scores() == {"cyd": 1}

        go_to_answer(first_page, "cancels the two")
        with closing(sqlite3.connect(driver.root / "gradebook.db")) as connection:
            connection.execute("BEGIN IMMEDIATE")
            press_keys(first_page, "s", "2", "Enter")
            expect(first_page.locator("#alerts")).to_contain_text("was not saved. The gradebook")
            expect(first_page.locator("#progress")).to_contain_text("2 of 6")
        first_page.click("text=Try again")
        wait_until_saved(first_page)
        assert driver.load_scores() == {"ada": 1, "cyd": 1}
        expect(first_page.locator("#notices")).to_contain_text(
            "The same answer already has this mark"
        )
        press_keys(first_page, "Enter")
        wait_until_saved(first_page)
        assert driver.load_scores() == {"ada": 1, "bob": 1, "cyd": 1} and first_page.errors == []


def test_submission_can_be_marked_from_attention_list(driver, browser):
    driver.save_mark("cyd", item_numbers=[1], comment="Go on.")
    changed_cells = make_lab_cells("See [my working](working.pdf) and ![it](attachment:a)")
    changed_cells[4]["attachments"] = {"a": {"image/png": PNG_BASE64}}
    driver.submit_notebook("cyd", changed_cells, {"working.pdf": b"%PDF-1.4"})
    driver.submit_notebook("gil", [], {f"{LAB}.ipynb": b"%PDF-1.4"})
    driver.grade_submissions()
    with serve_page(driver, find_free_port()) as base_url:
        page = open_page(browser, base_url)
        page.click("#tabs >> text=Attention")
        stale_row = page.locator("tr", has_text="to mark again")
        expect(stale_row).to_contain_text("It had 1 of 2")
        stale_row.locator("a").click()
        expect(page.locator("#notices")).to_contain_text("The answer has changed")
        expect(page.locator("#answer img")).to_be_visible()
        response = page.request.get(base_url + page.get_attribute("#answer a", "href"))
        assert response.body() == b"%PDF-1.4"
        press_keys(page, "v")
        expect(page.locator("#viewer-content")).to_contain_text("def half")
        expect(page.locator("#marked-cell")).to_contain_text("my working")
        press_keys(page, "Escape", "2", "Enter")
        page.click("#tabs >> text=Attention")
        page.locator("tr", has_text="is a PDF").get_by_text("test_half").click()
        page.wait_for_selector("#marking:not([hidden]) #answer:not([data-student=''])")
        press_keys(page, "f", "Enter")
        wait_until_saved(page)
        assert (driver.load_scores()["cyd"], driver.load_scores(TEST_KEY)["gil"]) == (2, 2)
        assert "gil" not in driver.load_scores(NO_RUBRIC_KEY) and page.errors == []


def test_server_requires_login_and_exposes_no_other_routes(driver, browser):
    with serve_page(driver, find_free_port()) as base_url:
        anonymous_page, api_url = browser.new_page(), f"{base_url}/gdlabs/api/{LAB}/get_names"
        anonymous_page.goto(f"{base_url}/gdlabs/mark/{LAB}")
        assert "/login" in anonymous_page.url and anonymous_page.request.post(api_url).status == 403
        page = open_page(browser, base_url)
        assert page.request.post(api_url).status == 403  # Logged in, but without the XSRF token.
        headers = {"X-XSRFToken": page.get_attribute("#top", "data-token")}
        assert page.request.post(api_url, headers=headers).ok
        for path in ("api/kernels", "api/contents", "api/terminals", "files/gradebook.db", "lab"):
            assert page.request.get(f"{base_url}/{path}").status == 404


def test_jupyterlab_extension_is_enabled_only_in_course(course, tmp_path, browser, monkeypatch):
    config_directory = tmp_path / "etc" / "jupyter_server_config.d"
    config_directory.mkdir(parents=True)
    shutil.copy(Path(package.__file__).parent / "jupyter" / "gdlabs.json", config_directory)
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(config_directory.parent))
    page = browser.new_page()
    page.set_default_timeout(120_000)
    with serve_jupyterlab(course) as base_url:
        page.goto(f"{base_url}/lab")
        with page.expect_popup() as popup:
            page.click(".jp-LauncherCard:has-text('Mark answers')")
        popup.value.click("text=02_linear_regression")
        expect(popup.value.locator("#listing")).to_contain_text("no graded work")
    write_kit(tmp_path / "kit")
    with serve_jupyterlab(tmp_path / "kit") as base_url:
        page.goto(f"{base_url}/lab")
        page.wait_for_selector(".jp-LauncherCard")
        settings = json.loads(page.text_content("#jupyter-config-data"))
        assert not any(
            "gdlabs" in extension["name"] for extension in settings["federated_extensions"]
        )
        assert page.request.get(f"{base_url}/gdlabs/mark").status == 404
