"""Tests of due dates, extensions and the late policy, checked through the export."""

from datetime import datetime

import pytest
from support.courses import (
    LAB,
    append_config,
    load_summaries,
    open_gradebook,
    set_manual_score,
    submit_notebook,
)
from support.lms_downloads import (
    CORRECT_NOTEBOOK,
    STUDENT_IDS,
    WORKSHEET_HEADER,
    collect_download,
    export_rows,
    make_moodle_path,
    make_worksheet_row,
    run_gdlabs,
    write_grade_file,
)

from autograder.gradebook.late_policy import SECONDS_PER_DAY, LatePolicy
from autograder.utils.errors import UserError


@pytest.mark.parametrize(
    ("seconds", "expected_penalty"),
    [
        (900, None),
        (901, 1),
        (SECONDS_PER_DAY, 1),
        (SECONDS_PER_DAY + 1, 2),
        (9 * SECONDS_PER_DAY, 2.5),
    ],
)
def test_late_policy_applies_grace_period_daily_rate_and_cap(seconds, expected_penalty):
    policy = LatePolicy(grace_minutes=15, percent_per_day=10, cap_percent=25)
    assert policy.late_submission_penalty("ann", 10, seconds) == expected_penalty


def test_penalty_is_recomputed_after_grade_due_date_or_extension_changes(root):
    def get_final_score(name):
        return export_rows(root)[name]["score"]

    assert "Fri 10 Oct 2025, 23:59 CEST" in run_gdlabs(root, "due", LAB, "10 October 2025")
    assert get_final_score("bob") == "8"
    append_config(root, "c.LatePolicy.percent_per_day = 10")
    set_manual_score(root, "cy", 2)
    assert (get_final_score("bob"), get_final_score("cy"), get_final_score("ann")) == (
        "7.2",
        "9",
        "10",
    )
    assert export_rows(root)["ann"]["late"] == "may be late, time unknown"
    run_gdlabs(root, "due", LAB, "2025-10-11 11:00", "--student", "BOB@x.edu")
    assert "bob: Sat 11 Oct 2025, 11:00" in run_gdlabs(root, "due", LAB, "2025-10-09 12:00")
    assert (get_final_score("bob"), get_final_score("cy")) == ("8", "8")
    run_gdlabs(root, "due", LAB, "none", "--student", "bob")
    with open_gradebook(root) as gradebook:
        assert gradebook.find_submission(LAB, "bob").late_submission_penalty == 1.6
    assert "no due date" in run_gdlabs(root, "due", LAB, "none")
    assert get_final_score("bob") == "8"


def test_extension_can_be_granted_before_submission(root):
    append_config(root, "c.LatePolicy.percent_per_day = 10")
    run_gdlabs(root, "due", LAB, "2025-10-10 12:00 UTC+2")
    run_gdlabs(root, "due", LAB, "2025-10-12", "--student", "eve")
    assert load_summaries(root)["eve"].status == "missing"
    submit_notebook(root, "eve", CORRECT_NOTEBOOK)
    submit_notebook(root, "eve", b"2025-10-12 21:59:00 UTC", filename="timestamp.txt")
    run_gdlabs(root, "grade", LAB, "--student", "eve")
    assert load_summaries(root)["eve"].final_score == 10
    with open_gradebook(root) as gradebook:
        assert gradebook.find_assignment(LAB).duedate == datetime(2025, 10, 10, 10)


def test_ambiguous_due_dates_and_invalid_policies_are_rejected(root):
    run_gdlabs(root, "due", LAB, "2025-10-10 12:00")
    for arguments, message in [
        (["01/02/2026 12:00"], "more than one day"),
        (["October 2025"], "more than one day"),
        (["Friday"], "four-digit year"),
        (["2025-10-10 12:00 IST"], "no one time zone"),
        (["2025-10-26 02:30"], "clocks change"),
        (["2026-03-29 02:30"], "clocks change"),
        (["2025-10-01", "--student", "ann"], "before the class"),
        (["2025-11-01", "--student", "anne"], "Did you mean ann"),
    ]:
        with pytest.raises(UserError, match=message):
            run_gdlabs(root, "due", LAB, *arguments)
    for line, message in [
        ("c.LatePolicy.percent_per_day = 200", "percent_per_day"),
        ("c.LatePolicy.percent = 10", "no setting c.LatePolicy.percent"),
        ("c.Grading.timezone = 'Paris'", "no time zone 'Paris'"),
        ("c.Grading.timezone = ''", "has no time zone"),
    ]:
        append_config(root, line)
        with pytest.raises(UserError, match=message):
            run_gdlabs(root, "due", LAB, "2025-10-10")


@pytest.mark.parametrize(
    "extension_status",
    [
        "Extension granted until: Monday, 13 October 2025, 5:00 PM",
        "Extension granted until: Monday, October 13, 2025 - 5:00 PM - ",
        "Prolongation accordée jusqu’au lundi 13 octobre 2025, 17:00",
    ],
)
def test_moodle_extension_applies_unless_stored_one_is_later(root, extension_status):
    rows = [
        make_worksheet_row(number, name, f"{name}@x.edu", "12 Oct 2025, 9:00")
        for number, name in enumerate(STUDENT_IDS, 1)
    ]
    rows[0][3] = rows[1][3] = f"Submitted for grading - Graded - {extension_status}"
    run_gdlabs(root, "due", LAB, "2025-10-10")
    run_gdlabs(root, "due", LAB, "2025-10-20", "--student", "bob")
    files = {
        make_moodle_path(name, number): CORRECT_NOTEBOOK
        for number, name in enumerate(STUDENT_IDS[:3], 1)
    }
    output = collect_download(
        root, files, "--moodle", write_grade_file(root, [WORKSHEET_HEADER, *rows])
    )
    assert "Extensions from Moodle:\n  ann: Mon 13 Oct 2025, 17:00 CEST\n" in output
    assert [summary.extended_due_date for summary in load_summaries(root).values()][:3] == [
        datetime(2025, 10, 13, 15),
        datetime(2025, 10, 20, 21, 59, 59),
        None,
    ]


def test_extension_by_name_requires_a_unique_name(root):
    run_gdlabs(root, "due", LAB, "2025-10-10")
    for name in ("Ann Núñez", "Núñez, Ann"):
        assert "ann: Sun 12 Oct" in run_gdlabs(root, "due", LAB, "2025-10-12", "--student", name)
    with open_gradebook(root) as gradebook:
        gradebook.add_student("ann2", first_name="Ann", last_name="Núñez")
    with pytest.raises(UserError, match="could be ann or ann2"):
        run_gdlabs(root, "due", LAB, "2025-10-12", "--student", "Ann Núñez")


def test_late_policy_without_due_date_prints_a_warning(root):
    append_config(root, "c.LatePolicy.percent_per_day = 10")
    assert "has no due date" in collect_download(
        root, {"Lab_jo_attempt_2025-10-01-10-00-00_a": b""}
    )
