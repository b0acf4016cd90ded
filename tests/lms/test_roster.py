"""Tests of `gdlabs roster`, before and after submissions are collected."""

import pytest
from support.courses import LAB, load_summaries, open_gradebook, submit_notebook
from support.lms_downloads import (
    NOTEBOOK_NAME,
    WORKSHEET_HEADER,
    collect_download,
    list_submitters,
    load_student_details,
    make_blackboard_rows,
    make_brightspace_path,
    make_brightspace_rows,
    make_canvas_rows,
    make_moodle_path,
    make_worksheet_row,
    read_submitted_files,
    read_tree,
    run_gdlabs,
    set_paris_timezone,
    write_grade_file,
)

from autograder.course.directory import open_course
from autograder.gradebook.enrolment import load_sections
from autograder.utils.errors import UserError

USERS = [("zoe", "Zoë", "O'Hara", ""), ("ns", "No", "Show", "")]
ROSTERS_AND_DOWNLOADS = {
    "canvas": (
        make_canvas_rows(
            (11, "O'Hara, Zoë", "zoe", "A"),
            (12, "Show, No", "ns", "A"),
            (13, "Student, Test", "9f", "A"),
        ),
        {f"oharazoë_11_500_{NOTEBOOK_NAME}": b"z"},
    ),
    "moodle": (
        [
            [*WORKSHEET_HEADER, "Group"],
            [*make_worksheet_row(1, "Zoë O'Hara", "z@x.edu"), "A"],
            [*make_worksheet_row(2, "No Show", "n@x.edu"), "A"],
        ],
        {make_moodle_path("Zoë OHara", 41): b"z"},  # Another assignment's id.
    ),
    "blackboard": (
        make_blackboard_rows(*USERS, ("me_previewuser", "Me", "Me_PreviewUser", "")),
        {f"Lab_zoe_attempt_2025-10-01-10-00-00_{NOTEBOOK_NAME}": b"z"},
    ),
    "brightspace": (
        [*make_brightspace_rows(*USERS), ["Total", "", "", "", "", "9"]],
        {make_brightspace_path("O'Hara, Zoë", 11): b"z"},
    ),
}


def import_roster(root, rows):
    return run_gdlabs(root, "roster", write_grade_file(root, rows))


@pytest.mark.parametrize("roster_first", [True, False])
@pytest.mark.parametrize("lms", ROSTERS_AND_DOWNLOADS)
def test_roster_import_is_idempotent_and_stores_names_and_sections(course, lms, roster_first):
    rows, files = ROSTERS_AND_DOWNLOADS[lms]
    if roster_first:
        assert "2 enrolled, 0 already" in import_roster(course, rows)
    collect_download(course, files)
    if not roster_first:
        assert "1 enrolled, 1 already" in import_roster(course, rows)
    ids = {details[:2]: name for name, details in load_student_details(course).items()}
    assert len(load_student_details(course)) == 2 and list_submitters(course) == [
        ids["Zoë", "O'Hara"]
    ]
    assert load_summaries(course)[ids["No", "Show"]].status == "missing"
    assert load_sections(open_course(course)) == dict.fromkeys(ids.values(), "A")
    initial_state = load_student_details(course), read_tree(course / ".gdlabs")
    assert "0 enrolled, 2 already" in import_roster(course, rows)
    assert (load_student_details(course), read_tree(course / ".gdlabs")) == initial_state


def test_student_without_submission_can_get_an_extension(course):
    import_roster(course, make_canvas_rows((12, "Show, No", "ns@x.edu", "A")))
    run_gdlabs(course, "due", LAB, "2025-10-10 12:00 UTC")
    output = run_gdlabs(course, "due", LAB, "2025-10-12 12:00 UTC", "--student", "ns@x.edu")
    assert "showno-12: Sun 12 Oct" in output


def test_exchange_students_are_matched_by_login_and_keep_entered_names(course):
    submit_notebook(course, "JDoe", b"by hand")
    with open_gradebook(course) as gradebook:
        gradebook.add_student("jo", first_name="Joey", last_name="Roe", email="jo@x.edu")
        gradebook.add_student("gone")
    users = (1, "Doe, Jane <b>", "jdoe", "A"), (2, "Roe, Joseph", "JO@x.edu", "B")
    assert "(they stay):\n  gone" in import_roster(course, make_canvas_rows(*users))
    collect_download(course, {"roejoseph_2_9_a": b""})
    assert list_submitters(course) == ["JDoe", "jo"]
    assert load_student_details(course) == {
        "JDoe": ("Jane ‹b›", "Doe", None),
        "jo": ("Joey", "Roe", "jo@x.edu"),
        "gone": (None, None, None),
    }


def test_login_equal_to_another_canvas_id_is_not_matched(course):
    collect_download(course, {"doejane_4101_9_a": b""})
    import_roster(
        course, make_canvas_rows((7, "Roe, Jo", "4101", "A"), (4101, "Doe, Jane", "j", "A"))
    )
    assert {name: details[0] for name, details in load_student_details(course).items()} == {
        "doejane-4101": "Jane",
        "roejo-7": "Jo",
    }


def test_lms_id_match_takes_priority_over_login(course):
    with open_gradebook(course) as gradebook:
        gradebook.add_student("jane", lms_user_id="4101")
    import_roster(
        course, make_canvas_rows((7, "Roe, Jo", "4101", "A"), (4101, "Doe, Jane", "j", "A"))
    )
    assert load_student_details(course)["jane"][:2] == ("Jane", "Doe")


def test_moodle_name_match_ignores_separators_but_not_order(course):
    rows = [
        make_worksheet_row(1, "Jo van_der_Berg", "j@x.edu"),
        make_worksheet_row(2, "Li Wang", "l@x.edu"),
    ]
    import_roster(course, [WORKSHEET_HEADER, *rows])
    collect_download(
        course, {make_moodle_path("Jo van der Berg", 8): b"", make_moodle_path("Wang Li", 9): b""}
    )
    assert sorted(load_student_details(course)) == ["jo-van-der-berg", "li-wang", "wang-li"]


def test_brightspace_names_are_matched_in_either_order(course):
    import_roster(
        course, make_brightspace_rows(("lm", "明", "李", ""), ("mj", "Mary-Jo", "Roe", ""))
    )
    collect_download(
        course,
        {make_brightspace_path("李明", 1): b"", make_brightspace_path("Roe Mary Jo", 2): b""},
    )
    assert (
        list_submitters(course)
        == sorted(load_student_details(course))
        == ["mary-jo-roe-mj", "student-lm"]
    )


def test_moodle_namesakes_are_matched_by_their_labs_worksheet(course):
    collect_download(
        course, {make_moodle_path("Alex Kim", 1): b"a", make_moodle_path("Alex Kim", 2): b"b"}
    )
    rows = [
        make_worksheet_row(number, "Alex Kim", f"{login}@x.edu")
        for number, login in enumerate("abc", 1)
    ]
    assert "1 enrolled, 2 already" in import_roster(course, [WORKSHEET_HEADER, *rows])
    emails = {name: details[2] for name, details in load_student_details(course).items()}
    assert emails == {"alex-kim-1": "a@x.edu", "alex-kim-2": "b@x.edu", "alex-kim-3": "c@x.edu"}


@pytest.mark.parametrize("roster_first", [True, False])
def test_brightspace_namesakes_are_linked_only_by_explicit_username(course, roster_first):
    rows = make_brightspace_rows(("ak1", "Alex", "Kim", ""), ("ak2", "Alex", "Kim", ""))
    if roster_first:
        import_roster(course, rows)
        run_gdlabs(course, "due", LAB, "2025-10-10 12:00 UTC")
        run_gdlabs(course, "due", LAB, "2025-10-12 12:00 UTC", "--student", "alex-kim-ak2")
        set_paris_timezone(course)
    output = collect_download(course, {make_brightspace_path("Alex Kim", 11): b"2"})
    if not roster_first:
        output = import_roster(course, rows)
        assert list(load_student_details(course)) == ["alex-kim-11"]
    assert "--lms-user-id USERNAME" in output and list_submitters(course) == ["alex-kim-11"]
    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_student("alex-kim-11", lms_user_id="ak2")
    import_roster(course, rows)
    assert sorted(load_student_details(course)) == ["alex-kim-11", "alex-kim-ak1"]
    if roster_first:
        assert "alex-kim-11: Sun 12 Oct" in run_gdlabs(course, "due", LAB)
    collect_download(
        course,
        {make_brightspace_path("Alex Kim", 11): b"2", make_brightspace_path("Alex Kim", 12): b"1"},
    )
    assert read_submitted_files(course, "alex-kim-11")[NOTEBOOK_NAME] == b"2"


def test_rejected_roster_enrols_no_students(course):
    for rows, message in [
        ([["Name", "Mark"], ["Jo", "1"]], "lacks the headings of a grade file"),
        (make_canvas_rows(("1.23457E+11", "Doe, J", "", "")), "Row 3 .* may have altered"),
        (make_canvas_rows(), "lists no students"),
        (make_canvas_rows((1, "Doe, J", "", ""), (1, "Roe, J", "", "")), "Row 4 .* repeats 1"),
        ([["Identifier", "Status"], ["Participant 1", "Submitted"]], "marked anonymously"),
        ([["Username", "End-of-Line Indicator"], ["#jo", "#"]], "Last Name and First Name"),
    ]:
        with pytest.raises(UserError, match=message):
            import_roster(course, rows)
    assert load_student_details(course) == {}
