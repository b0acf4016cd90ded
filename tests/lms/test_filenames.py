"""Filename parsing never merges two LMS users into one student."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.lms.archives import ArchiveMember
from autograder.lms.download_parser import parse_download

TIMESTAMP = "2026-11-21-20-12-54"


def parse_files(files, known_users=None):
    files = files if isinstance(files, dict) else dict.fromkeys(files, "")
    members = [ArchiveMember(path, len(text), text.encode) for path, text in files.items()]
    return parse_download(members, lambda lms: known_users or {})


def get_files_by_user(files, known_users=None):
    download = parse_files(files, known_users)
    return {
        user.id: sorted(name for submission in attempts for name, _ in submission.files)
        for user, attempts in download.submissions.items()
    }


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("okoro_ada4101_question_880_7001_a li_bo4102_question_880_7002_b", "4101:a 4102:b"),
        ("_4101_question_880_7001_a o-neil_2_jo4102_question_880_7002_2_b", "4101:a 4102:2_b"),
        ("ada4101_question_880_7001_a ada4101_question_881_7002_b", "4101:a,b"),
        ("doe_4101_7001_q1_question_1_2_a", "4101:q1_question_1_2_a"),
        ("red_1_4101_7001_a blue_1_4102_7002_b", "4101:a 4102:b"),
        ("red_1_11_21_a blue_1_12_22_b", "11:a 12:b"),
        ("team_1_4101_7001_a team_2_4102_7002_b team_3_LATE_4103_7003_c", "4101:a 4102:b 4103:c"),
        ("red_1_4101_7001_10_a", "4101:10_a"),
        ("red_1_4101_text.html blue_1_4102_7002_b", "4101:text.html 4102:b"),
        ("class_2026_4101_90001_a solo_4102_90002_b", "4101:a 4102:b"),
        ("team_4102_4101_7001_a doe_4102_7002_b", "4101:a 4102:b"),
        ("2026_4101_7001_a _4102_7002_b anon_4103_7003_c", "4101:a 4102:b 4103:c"),
        # Here the third number begins the student's own name for the file.
        ("doe_1_10_02_a", "1:02_a"),
        ("doe_4101_7001_2_a", "4101:2_a"),
        ("doe_4101_7001_20231234_a roe_4102_7002_20231235_b", "4101:20231234_a 4102:20231235_b"),
        ("doe_1_21_10_a roe_2_22_10_a", "1:10_a 2:10_a"),
        ("doe_11_7001_2026_a roe_12_7002_b", "11:2026_a 12:b"),
        ("doe_LATE_11_7001_7002_a", "11:7002_a"),
        ("doe_4101_7001_text.html", "4101:text.html"),
    ],
)
def test_ambiguous_canvas_filenames_are_resolved_from_other_files(names, expected):
    pairs = (pair.split(":") for pair in expected.split())
    assert get_files_by_user(names.split()) == {user: files.split(",") for user, files in pairs}


def test_ambiguous_canvas_filename_is_resolved_by_roster_or_skipped():
    name = "kim_101_4101_7001_a"
    assert get_files_by_user([name], {"4101": "Jane Doe"}) == {"4101": ["a"]}
    assert get_files_by_user([name], {"4101": "Jane Doe", "101": "Jo Roe"}) == {"4101": ["a"]}
    assert get_files_by_user([name], {"101": "Kim"}) == {"101": ["7001_a"]}
    assert (
        not get_files_by_user([name]) and "user 101 or 4101" in parse_files([name]).skip_messages[0]
    )
    quiz_files = ["tester_no24101_question_880_7001_a", "bo24101_question_880_7002_b"]
    assert (
        not get_files_by_user(quiz_files)
        and "another name" in parse_files(quiz_files).skip_messages[0]
    )
    assert get_files_by_user(quiz_files, {"4101": "No2 Tester", "1": "Al"}) == {
        "4101": ["a"],
        "24101": ["b"],
    }


NAME_PARTS = st.lists(st.sampled_from(["red", "team", "1", "2", "10", "101", "2026"]), max_size=3)


@given(st.lists(st.tuples(NAME_PARTS, NAME_PARTS, st.booleans()), min_size=1, max_size=6))
def test_canvas_files_are_assigned_to_their_owners_given_a_roster(name_specs):
    expected_owners, known_users = {}, {}
    for i, (name, filename_parts, is_late) in enumerate(name_specs):
        user, name = str(4101 + i), re.sub(r"_(\d+)_", r"\1", "_".join(name))
        prefix_parts = [name, "LATE", user] if is_late else [name, user]
        expected_owners[
            "_".join([*prefix_parts, str(70_001 + i), *filename_parts, "lab.ipynb"])
        ] = user
        known_users[user] = name
    download = parse_files(expected_owners, known_users)
    actual_owners = {
        member.path: sender.id
        for sender, attempts in download.submissions.items()
        for _, member in attempts[0].files
    }
    assert actual_owners == expected_owners


@pytest.mark.parametrize(
    "attempt_keyword", ["attempt", "尝试", "poging", "Versuch", "lần thử", "محاولة"]
)
def test_localized_blackboard_filenames_are_parsed(attempt_keyword):
    first_stem, second_stem = (
        f"Lab_2_{user}_{attempt_keyword}_{TIMESTAMP}" for user in ("20231234", "p_b")
    )
    files = {f"{first_stem}_a": "", f"{second_stem}_b": ""}
    assert get_files_by_user(files) == {"20231234": ["a"], "p_b": ["b"]}
    files = {f"{second_stem}_b": "", f"{second_stem}.txt": "名称：李 明（p_b）\n"}
    assert [(user.id, user.name) for user in parse_files(files).submissions] == [("p_b", "李 明")]


def test_ambiguous_blackboard_username_is_resolved_or_skipped():
    name = f"Lab_j_doe_attempt_{TIMESTAMP}_a"
    assert (
        not get_files_by_user([name])
        and "where the username begins" in parse_files([name]).skip_messages[0]
    )
    assert get_files_by_user([name], {"j_doe": ""}) == {"j_doe": ["a"]}
    assert not get_files_by_user([name], {"j_doe": "", "doe": ""})
    group_receipts = {
        f"Lab_{group} (Red)_attempt_{TIMESTAMP}.txt": f"Name: {group} (Red)"
        for group in ("Owls", "Cats")
    }
    assert list(get_files_by_user(group_receipts)) == ["Cats (Red)", "Owls (Red)"]


def test_canvas_filename_resembling_blackboard_is_parsed_as_canvas():
    files = [f"doe_4101_7001_backup_{TIMESTAMP}_a", "roe_4102_7002_b"]
    assert list(get_files_by_user(files)) == ["4101", "4102"]


@pytest.mark.parametrize(
    "timestamp",
    [
        "5 oct. 2026 17 h 59",
        "5 de octubre de 2026 559 p. m.",
        "5 out 2026 1759",
        "Oct 5, 2026 559 PM",
    ],
)
def test_localized_brightspace_timestamps_are_parsed(timestamp):
    ((submission,),) = parse_files([f"11-700 - Jo Roe - {timestamp}/a"]).submissions.values()
    assert str(submission.time) == "2026-10-05 17:59:00"
