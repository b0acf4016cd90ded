"""Test the marking page's JSON API, without a browser."""

import json

import pytest
from support.manual_grading_course import (
    ANSWERS,
    LAB,
    NO_RUBRIC_KEY,
    PNG_BASE64,
    RUBRIC_KEY,
    STUB,
    TEST_KEY,
    WRONG_CODE,
    make_cell,
    make_lab_cells,
    serialize_notebook,
)

from autograder.authoring.marking_guide import parse_guide
from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.rubrics import load_rubric_feedback
from autograder.gradebook.status import load_lab_summary
from autograder.manual_grading.answer_groups import group_answers
from autograder.manual_grading.answers import Answer, Question
from autograder.manual_grading.service import ManualGradingService
from autograder.manual_grading.views import compute_handle
from autograder.utils.errors import UserError
from gdutils.notebook.cells import Cell


def test_question_response_has_guide_and_groups_but_no_names(driver):
    view = driver.call_action("get_question")
    question = view["question"]
    assert "<mfrac>" in question["prompt_html"] and "Some prose" not in question["prompt_html"]
    assert "derivative" in question["model_answer_html"]
    assert "convention" not in question["model_answer_html"]
    assert "convention" in question["guide_html"]
    assert [item["sentence"] for item in view["rubric"]][0] == "You name the two."
    assert [row["unmarked_count"] for row in view["questions"]] == [5, 1]
    assert (
        "cyd" not in json.dumps(view)
        and driver.call_action("get_names")[compute_handle("cyd")] == "cyd"
    )
    groups = driver.load_groups()
    assert groups == {"ada bob": [], "cyd": [], "dee": [], "fay": []} | {
        "eve": ["19 of its 19 words are in passages of the model answer."]
    }
    assert list(groups)[-1] == "fay"


def test_prompt_words_are_not_counted_as_overlap():
    prompt_text, explanation = "why does the cost go up", "the step is far too long " * 2
    graded_cell, guide = GradedCell(RUBRIC_KEY, "why", 2, is_manually_graded=True), parse_guide("")
    prompt, model = (
        Cell("markdown", prompt_text),
        Cell("markdown", f"{prompt_text} so {explanation}"),
    )
    question = Question(graded_cell, prompt, model, guide, False, "", frozenset())
    (group,) = group_answers(
        question, {"ada": Answer(f"{prompt_text} as {explanation}", "key", "key", 0, False)}
    )
    assert group.notes == ["12 of its 19 words are in passages of the model answer."]


@pytest.mark.long
def test_answer_includes_images_files_and_added_cells(driver):
    shared_answer, long_answer = ANSWERS["ada"], " ".join(f"word{i}" for i in range(30))
    cells_with_image, extended_cells = make_lab_cells(shared_answer), make_lab_cells(shared_answer)
    cells_with_image[4] |= {
        "source": "![a](attachment:a)",
        "attachments": {"a": {"image/png": PNG_BASE64}},
    }
    extended_cells.insert(5, make_cell("more", "No, it does not."))
    submissions = {
        "gil": cells_with_image,
        "hal": extended_cells,
        "ian": make_lab_cells(shared_answer),
        "jo": make_lab_cells(long_answer),
    }
    submissions |= {
        "kim": make_lab_cells(long_answer.upper()),
        "lee": make_lab_cells(f"{long_answer} too"),
    }
    submissions["max"] = [make_cell("top", "It is up here."), *make_lab_cells(STUB)]
    for student, cells in submissions.items():
        driver.submit_notebook(student, cells, {"working.pdf": b"%PDF"} if student == "ian" else {})
    driver.grade_submissions()
    groups = driver.load_groups(students=[*ANSWERS, *submissions])
    assert {"ada bob", "gil", "hal", "ian"} <= groups.keys()
    assert groups["jo kim"] == ["2 students wrote these same 30 words."]
    assert groups["lee"] == ["30 of its 31 words are in passages of another student's answer."]
    answers = driver.call_action(
        "get_answers", key=RUBRIC_KEY, students=list(map(compute_handle, submissions))
    )
    assert PNG_BASE64 in answers[compute_handle("gil")]["answer_html"]
    assert "No, it does not." in answers[compute_handle("hal")]["answer_html"]
    assert "It is up here." in answers[compute_handle("max")]["answer_html"]
    assert answers[compute_handle("ian")]["files"] == ["handed-in/working.pdf"]
    source_path = f"../../../source/{LAB}/{LAB}.ipynb"
    for name in (f"{LAB}.ipynb", source_path, f"submitted/{source_path}"):
        with (
            driver.course.open_gradebook() as gradebook,
            pytest.raises(UserError, match="no such file"),
        ):
            ManualGradingService(driver.course, gradebook, LAB, {}).read_file(
                compute_handle("ian"), name
            )


@pytest.mark.long
def test_task_displays_following_cells_and_is_never_grouped(driver):
    scheme = "\n=== BEGIN MARK SCHEME ===\n- (1) You drew it.\n=== END MARK SCHEME ==="
    metadata = {"task": True, "locked": True, "points": 1}
    source = [
        *make_lab_cells("Yes.", second_answer="Yes."),
        make_cell("draw", f"Draw it.{scheme}", **metadata),
    ]
    (driver.root / "source" / LAB / f"{LAB}.ipynb").write_bytes(serialize_notebook(source))
    for student in ("ada", "bob"):
        student_cell = make_cell("mine", "print(6 * 7)", "code")
        driver.submit_notebook(
            student,
            [*make_lab_cells(STUB), make_cell("draw", "Draw it.", **metadata), student_cell],
        )
    driver.grade_submissions()
    key = f"{LAB}/draw"
    assert len(driver.load_groups(key)) == len(ANSWERS)
    answers = driver.call_action("get_answers", key=key, students=[compute_handle("ada")])
    assert "42" in answers[compute_handle("ada")]["answer_html"]
    driver.save_mark("ada", item_numbers=[1], key=key)
    assert driver.load_scores(key) == {"ada": 1}


def test_marks_are_written_to_gradebook_and_can_be_undone(driver):
    first_response = driver.save_mark("ada", "bob", item_numbers=[2], comment="Which two?")
    with driver.course.open_gradebook() as gradebook:
        grade = gradebook.find_grade("why", LAB, LAB, "bob")
        assert (grade.score, grade.needs_manual_grade) == (1, False)
        assert gradebook.find_comment("why", LAB, LAB, "bob").comment == "Which two?"
    second_response = driver.save_mark("ada", "bob", item_numbers=[1, 2], adjustment=5)
    assert driver.load_scores() == {"ada": 2, "bob": 2}
    driver.undo_mark(second_response)
    assert driver.get_marks("ada", "bob") == first_response["marks"]
    driver.undo_mark(first_response)
    assert driver.load_scores() == {} and not driver.load_results()["ada"].comment


def test_save_and_undo_detect_concurrent_mark(driver):
    expected_marks = driver.get_marks("ada", "bob")
    driver.set_formgrader_score("bob", 0.5)
    conflict = driver.save_mark(item_numbers=[1], expected_marks=expected_marks)
    assert conflict["conflict"] == "mark" and driver.load_scores() == {"bob": 0.5}
    response = driver.save_mark(item_numbers=[1], expected_marks=conflict["marks"])
    driver.save_mark("ada", item_numbers=[2])  # The same points, for another reason.
    assert driver.undo_mark(response)["conflict"] == "mark"
    assert driver.load_scores() == {"ada": 1, "bob": 1}


def test_rubric_item_update_recomputes_affected_scores(driver):
    driver.save_mark("ada", "bob", item_numbers=[1])
    driver.save_mark("cyd", item_numbers=[1], adjustment=0.25)
    driver.save_mark("dee", item_numbers=[2])
    driver.save_mark("eve", item_numbers=[1, 2])
    driver.set_formgrader_score("bob", 2)
    outdated_item = driver.call_action("get_marks", key=RUBRIC_KEY)["rubric"][0]
    assert driver.update_item(1, points=0.5, sentence="You see the two.")["changed_count"] == 3
    assert driver.load_scores() == {"ada": 0.5, "bob": 2, "cyd": 0.75, "dee": 1, "eve": 1.5}
    with driver.course.open_gradebook() as gradebook:
        lines = load_rubric_feedback(gradebook, load_lab_summary(driver.course, gradebook, LAB))
    assert [(item.description, is_selected) for item, is_selected in lines["ada", RUBRIC_KEY]] == [
        ("You see the two.", True),
        ("You say that it cancels.", False),
    ]
    assert ("bob", RUBRIC_KEY) not in lines
    with pytest.raises(UserError, match="Someone else"):
        driver.call_action(
            "save_item",
            key=RUBRIC_KEY,
            is_removed=False,
            expected_item=outdated_item,
            points=2,
            sentence="Late.",
        )
    driver.update_item(1, is_removed=True)
    assert driver.load_scores()["eve"] == 1
    driver.update_item(1, is_removed=False)
    assert driver.load_scores()["eve"] == 1.5


def test_items_can_be_added_to_empty_rubric(driver):
    assert driver.call_action("get_marks", key=NO_RUBRIC_KEY)["rubric"] == []
    for points in (3, -0.5):
        driver.call_action(
            "save_item",
            key=NO_RUBRIC_KEY,
            is_removed=False,
            expected_item=None,
            points=points,
            sentence="So.",
        )
    driver.save_mark("ada", item_numbers=[1, 2], key=NO_RUBRIC_KEY)
    assert driver.load_scores(NO_RUBRIC_KEY)["ada"] == 2.5
    for invalid_fields in ({"points": None}, {"points": float("nan")}, {"sentence": " "}):
        with pytest.raises(UserError):
            driver.update_item(1, NO_RUBRIC_KEY, **invalid_fields)


def test_changed_answer_makes_grade_stale(driver):
    expected_marks = driver.save_mark("cyd", item_numbers=[1], comment="Go on.")["marks"]
    driver.submit_notebook("cyd", make_lab_cells("It is a new answer."))
    driver.submit_notebook("dee", make_lab_cells("So is this."))
    assert "cyd" not in driver.load_groups()
    (row,) = driver.call_action("get_overview")["attention"]
    assert (row["status"], len(row["students"])) == ("not graded", 2)
    driver.grade_submissions()
    assert driver.save_mark(item_numbers=[2], expected_marks=expected_marks)["conflict"] == "work"
    (row,) = driver.call_action("get_overview")["attention"]
    assert "answer has changed" in row["reason"] and "1 of 2" in row["reason"]
    assert (row["comment"], row["questions"][0]["key"]) == ("Go on.", RUBRIC_KEY)
    driver.update_item(1, points=1.5)
    assert driver.load_scores() == {}
    response = driver.save_mark("cyd", item_numbers=[1])
    assert driver.load_scores() == {"cyd": 1.5}
    driver.undo_mark(response)
    assert driver.load_results()["cyd"].stale_grade


def test_save_clamps_score_and_detects_changed_max_points(driver):
    driver.save_mark("ada", adjustment=-1)
    with pytest.raises(UserError, match="must be a number"):
        driver.save_mark("cyd", adjustment=float("nan"))
    expected_marks = driver.get_marks("cyd")
    with driver.course.open_gradebook() as gradebook:
        gradebook.update_or_create_grade_cell("why", LAB, LAB, max_score=4)
    assert driver.save_mark(item_numbers=[1], expected_marks=expected_marks)["conflict"] == "work"
    assert [mark["points"] for mark in driver.get_marks("ada", "cyd").values()] == [0, None]


def test_credit_rule_applies_to_later_submissions_and_can_be_deleted(driver):
    (mistake,) = driver.call_action("get_overview")["mistakes"]
    rule = {"key": TEST_KEY, "cause": mistake["cause"], "comment": "Nearly."}
    assert mistake["student_count"] == 2 and list(driver.load_groups(TEST_KEY)) == ["ada bob"]
    with pytest.raises(UserError, match="from 0 to 2"):
        driver.call_action("save_rule", expected_rule=None, points=3, **rule)
    driver.set_formgrader_score("bob", 0.25, "test_half")
    (mistake,) = driver.call_action("save_rule", expected_rule=None, points=1, **rule)["mistakes"]
    with pytest.raises(UserError, match="Someone else"):
        driver.call_action("save_rule", expected_rule=None, points=2, **rule)
    driver.submit_notebook("gil", make_lab_cells(STUB, WRONG_CODE))
    driver.grade_submissions()
    full_scores = dict.fromkeys(("cyd", "dee", "eve"), 2)
    assert driver.load_scores(TEST_KEY) == full_scores | {"ada": 1, "bob": 0.25, "gil": 1}
    assert driver.load_results(TEST_KEY)["gil"].credit_comment == "Nearly."
    driver.call_action("save_rule", expected_rule=mistake["rule"], points=None, **rule)
    assert driver.load_scores(TEST_KEY) == full_scores | {"ada": 0, "bob": 0.25, "gil": 0}
