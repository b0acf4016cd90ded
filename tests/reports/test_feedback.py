"""Test the content of feedback pages."""

import json
import shutil

import nbformat
import pytest
from nbgrader.api import Student
from support.courses import (
    LAB,
    QUESTION,
    append_config,
    make_code_cell,
    open_gradebook,
    set_manual_score,
    submit_notebook,
)
from support.reports_course import (
    HTML_INJECTION,
    PLAIN_ASSIGNMENT,
    PNG_BASE64,
    SECRETS,
    copy_graded_course,
    extract_text,
    get_page_path,
    make_essay_notebook,
    parse_page,
    run_gdlabs,
)

from autograder.course.directory import open_course
from autograder.gradebook.cell_results import CellResult
from autograder.gradebook.graded_cells import GradedCell, read_layout
from autograder.gradebook.manual_grades import (
    RubricGrade,
    build_rubric_change,
    read_stored_grades,
    write_grade_changes,
)
from autograder.gradebook.rubrics import RubricItem, load_or_create_rubric
from autograder.gradebook.status import Status, SubmissionSummary
from autograder.gradebook.transaction import open_transaction
from autograder.grading.batch import grade_lab
from autograder.reports.feedback.content import (
    ReleasedNotebook,
    StudentCells,
    build_notebook_feedback,
)
from autograder.reports.feedback.writer import read_feedback, write_feedback


@pytest.fixture
def root(new_course, tmp_path):
    return copy_graded_course(new_course, tmp_path / "course")


def render_page(root, student, lab=LAB, notebook=LAB):
    write_feedback(open_course(root), lab, student)
    return parse_page(get_page_path(root, student, lab, notebook))


def render_canvas_notebook(root, student, lab=LAB):
    notebook = nbformat.reads(
        read_feedback(open_course(root), lab).render_file(student, ".ipynb"), 4
    )
    nbformat.validate(notebook)
    return "\n".join(cell.source for cell in notebook.cells)


def test_wrong_answer_shows_diagnosis_failing_call_and_line(root):
    bo_page = render_page(root, "bo")
    assert extract_text(bo_page.find(id="score")) == "8 / 12"
    cost_section = bo_page.find(id="check_compute_cost")
    assert (
        extract_text(cost_section.h2) == "compute_cost 0 / 2"
        and "exactly twice" in cost_section.text
    )
    assert "np.mean((w * x + b - y) ** 2)" in cost_section.select_one("details[open] .code").text
    assert "expected" in cost_section.select_one(".call").text
    assert not bo_page.find(id="check_predict").select("details[open], .remark")
    assert "Not attempted." in bo_page.find(id=QUESTION).text
    assert "Two houses in your street" not in bo_page.text
    predict_section = render_page(root, "cy").find(id="check_predict")
    assert (
        predict_section.mark.text.strip() == "return w * x - b"
        and HTML_INJECTION in predict_section.text
    )
    assert "x - b  # <-- LOOK AT THIS LINE" in render_canvas_notebook(root, "cy")


def test_helper_cell_with_faulty_line_is_included(tmp_path):
    metadata = {"nbgrader": {"grade_id": "f", "solution": True}}
    cells = [
        {"cell_type": "code", "source": "def helper():\n    a = 1\n    a = 1"},
        {"cell_type": "markdown", "source": ""},
        {"cell_type": "code", "source": "def f():\n    return helper()", "metadata": metadata},
    ]
    student_cells = StudentCells(
        json.dumps({"cells": cells}).encode(), ReleasedNotebook(tmp_path / "none.ipynb")
    )
    faulty_lines = [(3, "a = 1"), (0, "return helper()")]
    assert [
        displayed.highlighted_lines for displayed in student_cells.assign_cells(["f"], faulty_lines)
    ] == [
        (3,),
        (2,),
    ]
    assert student_cells.get_unassigned_cells() == []


@pytest.mark.parametrize(
    ("source", "is_displayed"),
    [('# Run me.\ncheck("f", f)', False), ('check("f", f)\nassert f(1) == 2', True)],
)
def test_failed_test_cell_is_displayed_unless_it_has_only_checks(tmp_path, source, is_displayed):
    def serialize_notebook(**gdlabs_metadata):
        metadata = {"nbgrader": {"grade_id": "t", "grade": True}, "gdlabs": gdlabs_metadata}
        return json.dumps({"cells": [make_code_cell(source) | {"metadata": metadata}]}).encode()

    (tmp_path / "n.ipynb").write_bytes(serialize_notebook())
    graded_cell, released = (
        GradedCell("n/t", "t", 1, is_manually_graded=False),
        ReleasedNotebook(tmp_path / "n.ipynb"),
    )
    summary = SubmissionSummary(
        Student(id="ada"), Status.GRADED, [], {graded_cell.key: CellResult(0)}
    )
    (section,) = build_notebook_feedback(
        "n", serialize_notebook(advice="No."), released, [graded_cell], summary, {}
    ).sections
    assert bool(section.failure.test_cell) == is_displayed


def test_written_answer_includes_formulas_images_and_added_cells(root):
    ada_page = render_page(root, "ada")
    section = ada_page.find(id=QUESTION)
    assert section.select_one(".answer math").text == "α>2"
    assert [img["src"] for img in ada_page.find_all("img")] == [
        f"data:image/png;base64,{PNG_BASE64}"
    ] * 2
    assert "And so it goes on." in section.text and "Every one of those ten steps" in section.text
    assert "my own experiment" in ada_page.select_one(".rest").text


def test_provisional_score_is_labelled(root):
    ada_page, dee_page = render_page(root, "ada"), render_page(root, "dee")
    assert extract_text(ada_page.find(id="score")) == "Not final: 10 / 12 so far"
    assert "Still to be marked: 2 points." in ada_page.text
    assert extract_text(ada_page.find(id=QUESTION).h2) == f"{QUESTION} ? / 2"
    assert extract_text(dee_page.find(id="score")) == "No score yet" and "is a PDF" in dee_page.text
    assert not dee_page.select("[data-final], [data-points], .code, .answer")
    assert "Not final: 10 / 12 so far" in render_canvas_notebook(root, "ada")


def test_page_shows_full_comment_extra_credit_and_current_penalty(root):
    comment = "Look at $w^2$ again. " * 60 + "The end."
    set_manual_score(root, "bo", 1.5, "check_compute_cost")
    with open_gradebook(root) as database:
        database.find_comment("compute_cost", LAB, LAB, "bo").manual_comment = comment
        database.find_grade("check_predict", LAB, LAB, "bo").extra_credit = 0.5
        database.db.commit()
    assert extract_text(render_page(root, "bo").find(id="score")) == "10 / 12"
    append_config(root, "c.LatePolicy.percent_per_day = 10", "c.Grading.timezone = 'UTC'")
    run_gdlabs(root, "due", LAB, "2025-10-10 10:00")
    bo_page = render_page(root, "bo")
    assert extract_text(bo_page.find(id="score")) == "8 / 12"
    for text in (extract_text(bo_page), render_canvas_notebook(root, "bo")):
        assert "1 d 2 h late, so a penalty of 2 points is taken off your 10." in text
        assert "You earned 1 point here, and your instructor added 0.5 points of extra" in text
        assert "Your instructor set this mark" in text and "The end." in text
    assert len(bo_page.select("#check_compute_cost .comment math")) == 60


def test_rubric_lists_earned_and_unearned_items(root):
    rubric = [(1, "It overshoots."), (1, "The slope grows."), (-0.5, "Long."), (-1, "Rude.")]
    rubric = [RubricItem(number, *line) for number, line in enumerate(rubric)]
    course = open_course(root)
    with course.open_gradebook() as database, open_transaction(course, database, LAB):
        graded_cell = read_layout(course, database, LAB).cells[-1]
        load_or_create_rubric(database, LAB, graded_cell.key, rubric)
        grade = read_stored_grades(course, database, LAB, graded_cell, ["ada"])["ada"]
        write_grade_changes(
            course,
            database,
            LAB,
            [build_rubric_change(grade, RubricGrade([0, 2], 0.25, ""), rubric)],
        )
    section = render_page(root, "ada").find(id=QUESTION)
    assert [(line.b.text, extract_text(line.div)) for line in section.select(".rubric li")] == [
        ("+1", "It overshoots."),
        ("0 of 1", "The slope grows."),
        ("-0.5", "Long."),
    ]
    assert "add up to 0.5, and the mark was set to 0.75" in section.text
    assert "The slope grows." in render_canvas_notebook(root, "ada")


def test_stale_grade_is_not_displayed(root):
    set_manual_score(root, "ada", 2, comment="Well put.")
    assert render_page(root, "ada").find(id="score")["data-final"] == "12.0"
    submit_notebook(root, "ada", make_essay_notebook("I have changed my mind."))
    grade_lab(open_course(root), LAB)
    ada_page = render_page(root, "ada")
    assert extract_text(ada_page.find(id="score")) == "Not final: 10 / 12 so far"
    for text in (ada_page.text, render_canvas_notebook(root, "ada")):
        assert "changed my mind" in text and "mark this again" in text and "Well put" not in text


def test_plain_assignment_feedback_omits_hidden_content(root):
    first_page, second_page = (
        render_page(root, "bo", PLAIN_ASSIGNMENT, "one"),
        render_page(root, "bo", PLAIN_ASSIGNMENT, "two"),
    )
    assert (
        extract_text(first_page.find(id="score"))
        == extract_text(second_page.find(id="score"))
        == "Not final: 0.5 / 4 so far"
    )
    assert "a hidden one raises" in first_page.text and "assert double(2) == 4" in first_page.text
    assert "one of two" in first_page.select_one("#half .output").text
    assert second_page.select_one("#style math") and not second_page.find(id="half")
    combined_html = (
        read_feedback(open_course(root), PLAIN_ASSIGNMENT).render_file("bo", ".html").decode()
    )
    assert 'id="half"' in combined_html and 'id="style"' in combined_html
    feedback_texts = [
        combined_html,
        render_canvas_notebook(root, "bo", PLAIN_ASSIGNMENT),
        str(render_page(root, "ada")),
    ]
    assert not [secret for secret in SECRETS for text in feedback_texts if secret in text]


def test_legacy_autograded_notebooks_leak_no_hidden_tests(root):
    """Version 0.1 wrote no `metadata.gdlabs`, and stock nbgrader restores the hidden tests."""
    for lab, name in ((LAB, LAB), (PLAIN_ASSIGNMENT, "one")):
        path = root / "autograded" / "bo" / lab / f"{name}.ipynb"
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            if cell["metadata"].pop("gdlabs", None) and lab == PLAIN_ASSIGNMENT:
                error = {"output_type": "error", "ename": "AssertionError", "evalue": SECRETS[1]}
                cell |= {"source": SECRETS[0], "outputs": [error]}
        path.write_text(json.dumps(notebook))
    assert "exactly twice" in render_page(root, "bo").text
    first_page = render_page(root, "bo", PLAIN_ASSIGNMENT, "one")
    assert "The test does not pass." in first_page.text
    assert not [secret for secret in SECRETS if secret in first_page.text]


def test_removed_lab_leaks_no_marking_scheme(root):
    for step in ("source", "release"):
        shutil.rmtree(root / step / PLAIN_ASSIGNMENT)
    assert "scheme-text" not in render_page(root, "bo", PLAIN_ASSIGNMENT, "two").text


def test_page_fits_narrow_viewport_and_makes_no_requests(root, browser):
    with open_gradebook(root) as database:
        database.update_or_create_student("cy", first_name=HTML_INJECTION, last_name="W" * 80)
    write_feedback(open_course(root), LAB)
    page, requests = browser.new_page(viewport={"width": 340, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    for student in ("cy", "ada"):
        page.goto(get_page_path(root, student).as_uri())
        for summary in page.locator("details:not([open]) > summary").element_handles():
            summary.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        assert not page.locator("script, [onerror]").count()
    assert page.locator(".answer math").bounding_box()["width"] > 20
    assert page.locator("img").first.evaluate("img => img.naturalWidth") == 1
    assert len([url for url in requests if not url.startswith("data:")]) == 2
    page.close()
