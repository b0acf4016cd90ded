"""Tests of `gdlabs collect`: attempts, archive limits, student matching and timestamps."""

import json
import shutil
import zipfile

import pytest
from support.courses import (
    LAB,
    append_config,
    make_code_cell,
    make_markdown_cell,
    open_gradebook,
    submit_notebook,
)
from support.lms_downloads import (
    CORRECT_NOTEBOOK,
    NOTEBOOK_NAME,
    PARTIAL_NOTEBOOK,
    PDF,
    WORKSHEET_HEADER,
    collect_download,
    list_submitters,
    make_moodle_path,
    make_worksheet_row,
    make_zip,
    read_submitted_files,
    read_tree,
    run_gdlabs,
    set_paris_timezone,
    write_grade_file,
)

from autograder.course.directory import open_course
from autograder.lms import archives
from autograder.utils.errors import UserError
from autograder.worker.job import read_submission_directory
from gdutils.notebook.limits import Limits

CANVAS_FILENAME = f"doejane_1_10_{NOTEBOOK_NAME}"
OTHER_LAB = "another_lab"
ATTEMPTS_BY_LMS = {
    "canvas": ({CANVAS_FILENAME: b"old"}, {f"doejane_1_20_{NOTEBOOK_NAME}": b"new"}),
    "moodle": tuple({make_moodle_path("Jane Doe", 1): text} for text in (b"old", b"new")),
    "blackboard": tuple(
        {f"Lab_jdoe_attempt_2025-10-0{day}-10-00-00_{NOTEBOOK_NAME}": text}
        for day, text in ((1, b"old"), (2, b"new"))
    ),
    "brightspace": tuple(
        {f"1-2 - Jane Doe - {day}, 2025 900 AM/{NOTEBOOK_NAME}": text}
        for day, text in (("Sep 30", b"old"), ("Oct 1", b"new"))
    ),
}


def add_lab(root):
    shutil.copytree(root / "source" / LAB, root / "source" / OTHER_LAB)


@pytest.mark.parametrize("lms", ATTEMPTS_BY_LMS)
def test_older_download_does_not_replace_newer_attempt(course, lms):
    old_files, new_files = ATTEMPTS_BY_LMS[lms]
    collect_download(course, new_files, day=2 if lms == "moodle" else 1)
    assert "1 older" in collect_download(course, old_files)
    (student,) = list_submitters(course)
    assert read_submitted_files(course, student)[NOTEBOOK_NAME] == b"new"
    collect_download(course, old_files, "--force")
    assert read_submitted_files(course, student)[NOTEBOOK_NAME] == b"old"
    assert b"new" in read_tree(course / ".gdlabs" / "attempts").values()


def test_replaced_attempt_is_not_restored_without_timestamps(course):
    old_files, new_files = ATTEMPTS_BY_LMS["moodle"]
    for files in (old_files, new_files, old_files):
        collect_download(course, files)
    assert read_submitted_files(course, "jane-doe") == {NOTEBOOK_NAME: b"new"}
    collect_download(course, old_files, day=3)  # The student resubmitted the first version.
    assert read_submitted_files(course, "jane-doe") == {NOTEBOOK_NAME: b"old"}


def test_instructor_edits_and_manually_added_submissions_are_preserved(course):
    collect_download(course, {CANVAS_FILENAME: b"broken"})
    submit_notebook(course, "doejane-1", b"edited")
    collect_download(course, {CANVAS_FILENAME: b"broken"})
    assert read_submitted_files(course, "doejane-1") == {NOTEBOOK_NAME: b"edited"}
    collect_download(course, {f"doejane_1_11_{NOTEBOOK_NAME}": b"again"})
    submit_notebook(course, "jdoe", b"by hand")
    collect_download(course, ATTEMPTS_BY_LMS["blackboard"][1])
    assert {b"edited", b"by hand"} <= set(read_tree(course / ".gdlabs" / "attempts").values())


def test_late_marker_is_removed_when_canvas_clears_it(course):
    late_files = {f"doejane_LATE_1_10_{NOTEBOOK_NAME}": CORRECT_NOTEBOOK}
    collect_download(course, late_files)
    assert "late.txt" in read_submitted_files(course, "doejane-1")
    collect_download(course, {CANVAS_FILENAME: CORRECT_NOTEBOOK}, day=2)
    collect_download(course, late_files)
    assert "late.txt" not in read_submitted_files(course, "doejane-1")


def test_extracted_directory_is_equivalent_to_its_zip(course, tmp_path):
    files = {
        f"submissions_2025_10_10/{CANVAS_FILENAME}": CORRECT_NOTEBOOK,
        "__MACOSX/._x": b"",
        ".DS_Store": b"",
    }
    (tmp_path / "a.zip").write_bytes(make_zip(files))
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "a")
    (tmp_path / "a" / "thief_2_11_lab.ipynb").symlink_to(course / "source" / LAB / NOTEBOOK_NAME)
    assert "thief_2_11_lab.ipynb is a link" in run_gdlabs(course, "collect", LAB, tmp_path / "a")
    assert collect_download(course, files) == f"{LAB} from Canvas: 1 unchanged.\n"
    assert list_submitters(course) == ["doejane-1"]


def test_utf8_filenames_are_decoded_without_the_zip_flag(course, tmp_path):
    name = "núñez_1_10_a.ipynb".encode()
    placeholder = "x" * len(name)
    (tmp_path / "a.zip").write_bytes(
        make_zip({placeholder: CORRECT_NOTEBOOK}).replace(placeholder.encode(), name)
    )
    run_gdlabs(course, "collect", LAB, tmp_path / "a.zip")
    assert list_submitters(course) == ["nunez-1"]


def test_reserved_filenames_and_path_traversal_are_rejected(course):
    nested_files = {name: b"2020-01-01" for name in ("Timestamp.TXT", "late.txt ", "../../up.txt")}
    nested_files |= {"/root.txt": b"", "..\\win.txt": b"", ".on_time": b"", "gdutils/x.py": b""}
    nested_files |= {"a": b"file", "a/b": b"folder", "A": b"case", "x" * 400 + ".txt": b"long"}
    files = {
        "doe_1_10_timestamp.txt": b"2020-01-01",
        "doe_1_11_submission_secret.txt": b"mine",
        "doe_1_12_all.zip": make_zip(
            nested_files | {"deep.zip": make_zip({NOTEBOOK_NAME: CORRECT_NOTEBOOK})}
        ),
        "../evil_2_13_lab.ipynb": CORRECT_NOTEBOOK,
        "\x1b[2Jstray": b"",
    }
    output = collect_download(course, files)
    assert sorted(read_submitted_files(course, "doe-1").values()) == [
        b"case",
        b"file",
        b"folder",
        b"long",
        CORRECT_NOTEBOOK,
    ]
    assert list_submitters(course) == ["doe-1"] and not list(course.parent.rglob("up.txt"))
    assert output.count("leaves the directory") == output.count("reserved by the grader") == 4
    assert "\x1b" not in output


def test_invalid_nested_zip_does_not_affect_other_students(course):
    append_config(course, "c.Grading.limits = {'files_mb': 2}")
    nested_zip = make_zip(
        {"b.zip": make_zip({"c.zip": make_zip({NOTEBOOK_NAME: CORRECT_NOTEBOOK})})}
    )
    files = {
        "bomb_1_10_a.zip": make_zip(
            {"zeros.bin": bytes(3 * 2**20), NOTEBOOK_NAME: CORRECT_NOTEBOOK}
        ),
        "cut_2_11_a.zip": make_zip({NOTEBOOK_NAME: CORRECT_NOTEBOOK})[:-40],
        "deep_3_12_a.zip": nested_zip,
        "many_4_13_a.zip": make_zip(
            {f"venv/{i}.py": b"" for i in range(600)} | {NOTEBOOK_NAME: CORRECT_NOTEBOOK}
        ),
    }
    assert "zeros.bin would take the submission past 1 MB" in collect_download(course, files)
    assert set(read_submitted_files(course, "bomb-1")) == {
        NOTEBOOK_NAME,
        "too large to collect - zeros.bin",
    }
    assert (
        set(read_submitted_files(course, "cut-2")),
        set(read_submitted_files(course, "deep-3")),
    ) == ({"a.zip"}, {"c.zip"})
    assert read_submitted_files(course, "many-4")[NOTEBOOK_NAME] == CORRECT_NOTEBOOK


def test_rejected_download_writes_no_submissions(course, tmp_path, monkeypatch):
    add_lab(course)
    monkeypatch.setattr(archives, "MAX_MB", 1)
    for files, message in [
        ({CANVAS_FILENAME: bytes(2**20 + 1)}, "unpacks to more than"),
        ({"notes.pdf": PDF}, "notes.pdf is not named"),
        ({}, "It is empty"),
        (
            {CANVAS_FILENAME: CORRECT_NOTEBOOK, "roe_2_11_a.ipynb": PARTIAL_NOTEBOOK},
            f"are those of {LAB}",
        ),
    ]:
        with pytest.raises(UserError, match=message):
            collect_download(course, files, lab=OTHER_LAB)
    (tmp_path / "cut.zip").write_bytes(make_zip({CANVAS_FILENAME: CORRECT_NOTEBOOK})[:-30])
    with pytest.raises(UserError, match="not a valid zip"):
        run_gdlabs(course, "collect", LAB, tmp_path / "cut.zip")
    with zipfile.ZipFile(tmp_path / "bz.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr(CANVAS_FILENAME, CORRECT_NOTEBOOK)
    with pytest.raises(UserError, match="unsupported compression"):
        run_gdlabs(course, "collect", LAB, tmp_path / "bz.zip")
    with (
        open_course(course).acquire_lock(),
        pytest.raises(UserError, match="Another gdlabs command"),
    ):
        collect_download(course, {CANVAS_FILENAME: CORRECT_NOTEBOOK})
    assert not list(course.glob("submitted/*"))


def test_timezone_is_required_and_can_be_corrected(course):
    files = ATTEMPTS_BY_LMS["blackboard"][0]
    assert "Set c.Grading.timezone" in collect_download(course, files)
    assert "timestamp.txt" not in read_submitted_files(course, "jdoe")
    run_gdlabs(course, "due", LAB, "2025-10-01 12:00 UTC")
    with pytest.raises(UserError, match="Set c.Grading.timezone"):
        collect_download(course, files)
    for timezone, hour in (("America/Los_Angeles", 17), ("Europe/Paris", 8)):
        append_config(course, f"c.Grading.timezone = {timezone!r}")
        collect_download(course, files)
        timestamp = f"2025-10-01 {hour:02}:00:00.000000 UTC"
        assert read_submitted_files(course, "jdoe")["timestamp.txt"] == timestamp.encode()


def test_moodle_student_ids_are_stable_and_namesakes_stay_separate(course):
    add_lab(course)
    set_paris_timezone(course)

    def collect_lab(lab, zoe_id, first_id, second_id, with_worksheet):
        rows = [make_worksheet_row(zoe_id, "Zoë O'Hara", "z@x.edu")]
        rows += [
            make_worksheet_row(number, "Alex Kim", f"{login}@x.edu")
            for number, login in ((first_id, "a"), (second_id, "b"))
        ]
        files = {
            make_moodle_path("Zoë OHara", zoe_id): b"z",
            make_moodle_path("Alex Kim", first_id): b"a",
        }
        files[make_moodle_path("Alex Kim", second_id)] = b"b"
        options = (
            ["--moodle", write_grade_file(course, [WORKSHEET_HEADER, *rows])]
            if with_worksheet
            else []
        )
        return collect_download(course, files, *options, lab=lab)

    collect_lab(LAB, 1, 2, 3, True)
    assert "Kept apart" in collect_lab(OTHER_LAB, 13, 12, 11, False)
    assert list_submitters(course, OTHER_LAB) == ["alex-kim-11", "alex-kim-12", "zoe-ohara"]
    collect_lab(OTHER_LAB, 13, 12, 11, True)
    assert list_submitters(course, OTHER_LAB) == list_submitters(course)
    assert all(
        read_submitted_files(course, name, OTHER_LAB) == read_submitted_files(course, name)
        for name in list_submitters(course)
    )
    with open_gradebook(course) as gradebook:
        assert sorted(student.id for student in gradebook.students) == list_submitters(course)


def test_grades_move_with_submission_reassigned_to_a_namesake(course):
    with open_gradebook(course) as gradebook:
        gradebook.add_student("kim-a", first_name="Alex", last_name="Kim", email="a@x.edu")
    files = {make_moodle_path("Alex Kim", 2): b"b"}
    collect_download(course, files)
    with open_gradebook(course) as gradebook:
        gradebook.add_submission(LAB, "kim-a").notebooks[0].grades[0].manual_score = 1
        gradebook.db.commit()
    rows = [
        make_worksheet_row(1, "Alex Kim", "a@x.edu"),
        make_worksheet_row(2, "Alex Kim", "b@x.edu"),
    ]
    collect_download(course, files, "--moodle", write_grade_file(course, [WORKSHEET_HEADER, *rows]))
    assert list_submitters(course) == ["alex-kim-2"]
    with open_gradebook(course) as gradebook:
        assert [
            (submission.student_id, submission.score)
            for submission in gradebook.assignment_submissions(LAB)
        ] == [("alex-kim-2", 1)]
        assert gradebook.find_student("kim-a").email == "a@x.edu"


def test_existing_student_is_matched_by_lms_user_id(course):
    with open_gradebook(course) as gradebook:
        gradebook.add_student("jdoe", first_name="Jane", last_name="Doe", lms_user_id="1")
    collect_download(
        course, {CANVAS_FILENAME: CORRECT_NOTEBOOK, "LATE_anon_aB3x9_11_a.ipynb": CORRECT_NOTEBOOK}
    )
    assert list_submitters(course) == ["jdoe", "student-anon_aB3x9"]
    with open_gradebook(course) as gradebook:
        assert gradebook.find_student("jdoe").last_name == "Doe"


def test_canvas_group_and_quiz_files_are_assigned_by_user_id(course):
    assert "2 new" in collect_download(
        course, {"red_1_4101_7001_a": b"r", "blue_1_4102_7002_a": b"b"}
    )
    quiz_files = {
        "okoro_ada4101_question_880_7003_a": b"ada",
        "li_bo4103_question_880_7004_a": b"bo",
    }
    assert "1 new, 1 replaced" in collect_download(course, quiz_files)
    assert {name: read_submitted_files(course, name)["a"] for name in list_submitters(course)} == {
        "blue-1-4102": b"b",
        "li-bo-4103": b"bo",
        "red-1-4101": b"ada",
    }


def test_later_canvas_upload_supersedes_earlier_without_renaming(course):
    collect_download(
        course,
        {
            CANVAS_FILENAME: PARTIAL_NOTEBOOK,
            f"doejane_1_11_{LAB}-1.ipynb": CORRECT_NOTEBOOK,
            "doejane_1_12_b": b"",
        },
    )
    assert set(read_submitted_files(course, "doejane-1")) == {NOTEBOOK_NAME, f"{LAB}-1.ipynb", "b"}
    directory = course / "submitted" / "doejane-1" / LAB
    assert read_submission_directory(directory, Limits()).superseded_files == {NOTEBOOK_NAME}
    collect_download(
        course,
        {
            "doejane_1_13_w.zip": make_zip({"a": b"1"}),
            "doejane_1_14_w-1.zip": make_zip({"b": b"2"}),
        },
    )
    assert read_submission_directory(directory, Limits()).superseded_files == {"a"}


def test_colliding_lms_ids_create_separate_students(course):
    add_lab(course)
    with open_gradebook(course) as gradebook:
        gradebook.add_student("12", first_name="Al", last_name="Poe", lms_user_id="99")
    collect_download(course, {"doejane_11_500_a": b"jane", "roejo_12_501_a": b"jo"})
    collect_download(course, {"11-700 - Bo Li - Oct 1, 2025 900 AM/a": b"bo"})
    collect_download(course, {"11-701 - Team Red - Oct 8, 2025 900 AM/a": b"red"}, lab=OTHER_LAB)
    assert list_submitters(course) == ["bo-li-11", "doejane-11", "roejo-12"]
    assert list_submitters(course, OTHER_LAB) == ["team-red-11"]


def test_anonymous_moodle_participants_are_not_merged(course):
    add_lab(course)
    collect_download(course, {make_moodle_path("Participant", 1): b"a"})
    collect_download(course, {make_moodle_path("Participant", 2): b"b"}, lab=OTHER_LAB)
    assert list_submitters(course) + list_submitters(course, OTHER_LAB) == [
        "participant-1",
        "participant-2",
    ]


@pytest.mark.parametrize("language", ["English", "Portuguese"])
def test_moodle_draft_is_collected_only_with_force(course, language):
    set_paris_timezone(course)
    headings, draft_status, time = (
        WORKSHEET_HEADER,
        "Draft (not submitted) - 1 day late",
        "5 Oct 2026, 17:59",
    )
    if language == "Portuguese":
        headings = ["Identificador", "Nome", "E-mail", "Status", "Nota", "Nota máxima", "Alterável"]
        headings += ["Última modificação (envio)", "Última modificação (nota)", "Comentários"]
        draft_status, time = "Rascunho (não enviado)", "segunda, 5 out 2026, 17:59"
    rows = [
        make_worksheet_row(1, "Jo Roe", "j@x.edu", time),
        make_worksheet_row(2, "Al Poe", "a@x.edu", time),
    ]
    rows[1][3] = draft_status
    files = {make_moodle_path("Jo Roe", 1): b"j", make_moodle_path("Al Poe", 2): b"a"}
    options = "--moodle", write_grade_file(course, [headings, *rows])
    assert "collects them):\n  al-poe" in collect_download(course, files, *options)
    assert list_submitters(course) == ["jo-roe"]
    assert read_submitted_files(course, "jo-roe")["timestamp.txt"].startswith(b"2026-10-05 15:59")
    collect_download(course, files, *options, "--force")
    assert list_submitters(course) == ["al-poe", "jo-roe"]


def test_download_of_another_lab_is_detected_from_course_notebooks(course):
    def make_notebook(topic, name="q1", answer=""):
        cell = make_code_cell(answer) | {
            "metadata": {"nbgrader": {"grade_id": name, "solution": True}}
        }
        return json.dumps({"cells": [make_markdown_cell(f"# {topic}"), cell]}).encode()

    for lab in ("ridge", "lasso"):
        for step in ("source", "release"):
            (course / step / lab).mkdir()
            (course / step / lab / f"{lab}.ipynb").write_bytes(make_notebook(lab))
    for content, other_lab in [
        (make_notebook("lasso", answer="x = 1"), "lasso"),
        (CORRECT_NOTEBOOK, LAB),
        (make_notebook("trees", "depth"), "a lab that this course does not have"),
    ]:
        with pytest.raises(UserError, match=f"those of {other_lab}, not ridge"):
            collect_download(course, {CANVAS_FILENAME: content}, lab="ridge")
    assert "1 new" in collect_download(
        course, {CANVAS_FILENAME: make_notebook("My notes", answer="x = 1")}, lab="ridge"
    )


def test_brightspace_student_with_instructor_entered_name_is_not_duplicated(course):
    with open_gradebook(course) as gradebook:
        gradebook.add_student("s1", first_name="Minnie", last_name="Lee", lms_user_id="11")
    for day in (1, 2):
        collect_download(course, {f"11-700 - Ming Li - Oct {day}, 2025 900 AM/a": b""})
    assert list_submitters(course) == ["s1"]


def test_instructor_edits_survive_timestamp_or_late_marker_change(course):
    set_paris_timezone(course)
    files = {make_moodle_path("Jo Roe", 1): b"broken"}
    collect_download(course, files)
    collect_download(course, {f"doejane_LATE_1_10_{NOTEBOOK_NAME}": b"broken"})
    for student in list_submitters(course):
        submit_notebook(course, student, b"edited")
    worksheet = write_grade_file(
        course, [WORKSHEET_HEADER, make_worksheet_row(1, "Jo Roe", "j@x.edu", "5 Oct 2026, 17:59")]
    )
    assert "1 unchanged but for the time" in collect_download(course, files, "--moodle", worksheet)
    collect_download(course, {CANVAS_FILENAME: b"broken"}, day=2)
    timestamp = b"2026-10-05 15:59:00.000000 UTC"
    assert read_submitted_files(course, "jo-roe") == {
        NOTEBOOK_NAME: b"edited",
        "timestamp.txt": timestamp,
    }
    assert read_submitted_files(course, "doejane-1") == {NOTEBOOK_NAME: b"edited"}
