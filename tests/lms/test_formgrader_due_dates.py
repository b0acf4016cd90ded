"""A manual grade entered in formgrader is exported with its late penalty."""

import json

import pytest
from support.courses import LAB, QUESTION, append_config, find_cell_index, make_solved_notebook
from support.lms_downloads import (
    NOTEBOOK_NAME,
    collect_download,
    export_rows,
    run_gdlabs,
    set_paris_timezone,
)
from support.servers import serve_jupyterlab


@pytest.mark.long
def test_formgrader_grade_is_exported_with_late_penalty(course, browser):
    set_paris_timezone(course)
    append_config(course, "c.LatePolicy.percent_per_day = 10")
    run_gdlabs(course, "due", LAB, "2025-10-10")
    notebook = make_solved_notebook()
    notebook["cells"][find_cell_index(notebook, QUESTION)]["source"] = (
        "Each step overshoots further."
    )
    stem = "Lab_jdoe_attempt_2025-10-11-08-00-00"
    receipt = b"Name: Jane <svg/onload=window.ran=1> (jdoe)\n"
    collect_download(
        course, {f"{stem}.txt": receipt, f"{stem}_{NOTEBOOK_NAME}": json.dumps(notebook).encode()}
    )

    with serve_jupyterlab(course) as base_url:
        page = browser.new_page()
        page.set_default_timeout(90_000)
        page.goto(f"{base_url}/formgrader/manage_submissions/{LAB}")
        page.click("td.autograde a")
        page.wait_for_selector("#success-modal")
        assert export_rows(course)["jdoe"]["status"] == "to mark"

        api_url = f"{base_url}/formgrader/api/submitted_notebooks/{LAB}/{LAB}"
        (submission,) = page.request.get(api_url).json()
        page.goto(f"{base_url}/formgrader/submissions/{submission['id']}/?index=0")
        page.wait_for_selector(f"input#{QUESTION}.needs_manual_grade")
        page.fill(f"input#{QUESTION}", "1.5")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(f"input#{QUESTION}").blur()
        assert "onload" in page.content() and page.evaluate("window.ran") is None

    row = export_rows(course)["jdoe"]
    assert (row[QUESTION], row["raw_score"], row["score"]) == ("1.5", "11.5", "10.35")
