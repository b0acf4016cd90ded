"""Stale grades and due dates in formgrader, in a browser."""

from datetime import datetime

import pytest
from playwright.sync_api import expect
from support.gradebook_course import LAB, CourseDriver, NotebookSources
from support.servers import serve_jupyterlab

from autograder.gradebook.deadlines import set_due_date

pytestmark = pytest.mark.long


def test_formgrader_resolves_stale_grades_and_changes_due_date(tmp_path, browser):
    driver = CourseDriver(tmp_path / "course").create()
    driver.submit_notebook("ada", NotebookSources(), "2027-10-12 12:00:00")
    driver.grade_submissions()
    set_due_date(driver.course, LAB, "2027-10-10 12:00")
    set_due_date(driver.course, LAB, "2027-10-11 12:00", "ada")
    driver.set_grade_columns("ada", "why", manual_score=2)
    driver.set_grade_columns("ada", "test_quad", extra_credit=2)
    driver.submit_notebook(
        "ada", NotebookSources(why="It adds twice.", quad="quad = lambda x: x * 4")
    )

    with serve_jupyterlab(driver.root) as base_url:
        page = browser.new_page()
        page.set_default_timeout(60_000)
        page.on("dialog", lambda dialog: dialog.accept())

        def expect_save_response():
            return page.expect_response(lambda response: response.request.method == "PUT")

        page.goto(f"{base_url}/formgrader/manage_submissions/{LAB}")
        page.wait_for_selector("text=needs autograding")
        listing_url = f"{base_url}/formgrader/api/submitted_notebooks/{LAB}/{LAB}"
        (submitted_notebook,) = page.request.get(listing_url).json()
        page.goto(f"{base_url}/formgrader/submissions/{submitted_notebook['id']}/?index=0")
        page.wait_for_selector("text=This page is out of date")
        expect(page.locator("input#why")).to_have_value("2")
        page.screenshot(path=tmp_path / "outdated.png", full_page=True)

        driver.grade_submissions()  # The page still shows the earlier answer.
        with expect_save_response():
            page.fill("input#why", "1")
            page.locator("input#why").blur()
        expect(page.get_by_role("alert")).to_contain_text("Reload it")
        assert driver.load_result("ada", "why").stale_grade.previous_grade.score == 2

        page.reload()
        page.wait_for_selector("text=The answer has changed since it was marked. It had 2 of 2.")
        page.wait_for_selector("text=It had 2 extra credit.")
        page.screenshot(path=tmp_path / "again.png", full_page=True)
        for remaining_count in (1, 0):
            with expect_save_response():
                page.locator(".mark-graded:visible").first.click()
            expect(page.locator(".gdlabs-notice:visible")).to_have_count(remaining_count)
        assert driver.load_summaries()["ada"].final_score == pytest.approx(6.3)

        page.goto(f"{base_url}/formgrader/manage_assignments")
        page.click("td.edit a")
        page.fill(".modal-duedate", "2027-10-05T12:00")
        with expect_save_response():
            page.click(".modal button.save")

    with driver.course.open_gradebook() as gradebook:
        submission = gradebook.find_submission(LAB, "ada")
        assert gradebook.find_assignment(LAB).duedate == datetime(2027, 10, 5, 12)
        assert submission.duedate == datetime(2027, 10, 11, 12)
        assert submission.late_submission_penalty == pytest.approx(0.7)
        assert not submission.needs_manual_grade and not submission.notebooks[0].flagged
