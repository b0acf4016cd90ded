"""Formgrader and nbgrader's feedback command on malformed and malicious files, in a browser."""

from base64 import b64decode

import pytest
from playwright.sync_api import expect
from support.courses import (
    LAB,
    QUESTION,
    load_summaries,
    make_code_cell,
    make_markdown_cell,
    make_solved_notebook,
    open_gradebook,
    run_command,
    submit_notebook,
)
from support.damaged_submissions import NOTEBOOK_FILENAME, SCENARIOS
from support.servers import serve_jupyterlab

SCRIPT = "window.ran=1"
MALICIOUS_MARKDOWN = [
    f"<script>{SCRIPT}</script>",
    f"<img src=x onerror={SCRIPT}>",
    f"<svg/onload={SCRIPT}>",
    f"# &lt;img src=x onerror={SCRIPT}&gt;",
    f"[press](javascript:{SCRIPT})",
    f"[press][ref]\n\n[ref]: javascript:{SCRIPT}",
    f"<javascript:{SCRIPT}>",
    f"$\\href{{javascript:{SCRIPT}}}{{press}}$",
    f"```mermaid\n</pre><img src=x onerror={SCRIPT}>\n```",
    f'![a" onerror="{SCRIPT}](attachment:a.png)',
    f'```"><img src=x onerror={SCRIPT}>\nx\n```',
]
MALICIOUS_BUNDLES = [
    {"text/html": f"<b>kept</b><img src=x onerror={SCRIPT}><script>{SCRIPT}</script>"},
    {"text/html": f'<a href="javascript:{SCRIPT}">press</a><iframe srcdoc="<script>parent.ran=1">'},
    {"application/javascript": SCRIPT},
    {"image/svg+xml": f"<svg onload='{SCRIPT}'/>"},
    {"text/markdown": f"<script>{SCRIPT}</script>"},
    {"text/plain": f"<script>{SCRIPT}</script>"},
    {"image/png": f'x" onerror="{SCRIPT}'},
]
PNG_BASE64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="  # noqa: E501


def make_malicious_notebook():
    notebook = make_solved_notebook(
        predict=f"def predict(x, w, b): raise Exception('<script>{SCRIPT}</script>')",
        **{QUESTION: "\n\n".join(["It overshoots when $a<b$.", *MALICIOUS_MARKDOWN])},
    )
    saved_outputs = [
        {"output_type": "display_data", "data": data, "metadata": {}}
        for data in [*MALICIOUS_BUNDLES, {"image/png": PNG_BASE64}]
    ]
    next(cell for cell in notebook["cells"] if "plt_house_x(" in cell["source"])["outputs"] = (
        saved_outputs
    )
    notebook["cells"] += [make_markdown_cell(text) for text in MALICIOUS_MARKDOWN]
    attachments = {"attachments": {"a.png": {"image/png": PNG_BASE64}}}
    links = f"![](data:image/png;base64,{PNG_BASE64}) ![](my%20plot.png)"
    notebook["cells"] += [make_markdown_cell(f"{MALICIOUS_MARKDOWN[-2]} {links}") | attachments]
    notebook["cells"] += [make_markdown_cell(MALICIOUS_MARKDOWN[0]) | {"cell_type": "raw"}]
    notebook["cells"] += [
        make_code_cell(f"display({bundle!r}, raw=True)") for bundle in MALICIOUS_BUNDLES
    ]
    return notebook


def assert_page_is_sanitized(page):
    expect(page.get_by_text("It overshoots when")).to_be_visible()
    assert (
        page.locator(f'img[src*="{PNG_BASE64}"]').count() == 4
    )  # Saved, attached, inline, a file.
    assert page.locator("b", has_text="kept").count() == 2
    assert page.locator('#notebook [href^="javascript"], [onerror], [onload]').count() == 0
    assert "\\href" not in page.content()
    assert page.evaluate("window.ran") is None


@pytest.mark.long
def test_formgrader_grades_malformed_files_and_runs_no_script(course, browser):
    submit_notebook(course, "eve", make_malicious_notebook(), f"<img src=x onerror={SCRIPT}>.ipynb")
    submit_notebook(course, "eve", b64decode(PNG_BASE64), "my plot.png")
    students = ["as-text", "answer-twice", "pdf"]
    for student in students:
        files = SCENARIOS[student].files
        for name, content in files if isinstance(files, list) else [(NOTEBOOK_FILENAME, files)]:
            submit_notebook(course, student, content, name)
    page = browser.new_page()
    with serve_jupyterlab(course) as base_url:
        for student in ["eve", *students]:
            page.goto(f"{base_url}/formgrader/manage_submissions/{LAB}")
            page.locator("tr", has_text=student).locator("td.autograde a").click()
            expect(page.get_by_text("Successfully autograded")).to_be_visible(timeout=90_000)
            assert page.evaluate("window.ran") is None
        summaries = load_summaries(course)
        assert [summaries[name].final_score for name in students] == [
            SCENARIOS[name].score for name in students
        ]
        with open_gradebook(course) as gradebook:
            notebook_id = gradebook.find_submission_notebook(LAB, LAB, "eve").id
        page.goto(f"{base_url}/formgrader/submissions/{notebook_id}/")
        assert_page_is_sanitized(page)
    run_command(course, "nbgrader", "generate_feedback", LAB, "--student", "eve")
    page.goto((course / "feedback" / "eve" / LAB / f"{LAB}.html").as_uri())
    expect(page.get_by_text("It overshoots when")).to_be_visible()
    assert page.locator('script, [href^="javascript"], [onerror], [onload]').count() == 0
    assert page.evaluate("window.ran") is None
