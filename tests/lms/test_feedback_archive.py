"""Tests of the feedback zip against a model of each LMS's delivery rules.

The rules for Canvas are those of `infer_comment_context_from_filename` in its
abstract_assignment.rb, and for Moodle those of `is_valid_filename_for_import` in importziplib.php.
Brightspace's are from its help pages.
"""

import io
import json
import re
import shutil
from collections import defaultdict
from zipfile import ZipFile

from support.courses import LAB, submit_notebook
from support.lms_downloads import (
    WORKSHEET_HEADER,
    collect_download,
    make_brightspace_path,
    make_moodle_path,
    make_worksheet_row,
    make_zip,
    read_submitted_files,
    run_gdlabs,
    write_grade_file,
)

from autograder.course.directory import open_course
from autograder.lms.feedback_archive import write_feedback_archive


def build_feedback_zip(root, skipped_ids=()):
    """Return the output and the zip's files, each containing its student id and format."""

    def get_feedback(student, file_format):
        return None if student in skipped_ids else f"{student}{file_format}".encode()

    output = "\n".join(write_feedback_archive(open_course(root), LAB, get_feedback))
    path = root / "returns" / f"{LAB}.zip"
    return output, read_zip(path.read_bytes()) if path.exists() else None


def read_zip(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def simulate_canvas_upload(files, uploads, groups=()):
    """Return the filename and content that each user receives. `uploads` is keyed by user id."""
    deliveries = {}
    for path, content in files.items():
        name = path.rpartition("/")[2]
        name = name.removeprefix(
            next((f"{group}_" for group in groups if name.startswith(f"{group}_")), "")
        )
        tokens = [token for token in name.split("_") if token != "LATE"]
        ids = tokens[1:] if tokens[0] == "anon" else [token for token in tokens if token.isdigit()]
        user, upload = [*ids, None, None][:2]
        if not tokens[-1].startswith("link") and upload in uploads.get(user, {}):
            assert user not in deliveries
            deliveries[user] = uploads[user][upload], content
    return deliveries


def simulate_moodle_upload(files, participants):
    deliveries = defaultdict(list)
    for path, content in files.items():
        parts = path.split("/")
        for tokens in (part.split("_", 4) for part in parts if parts[-1][0] not in ".~"):
            if tokens[2:4] == ["assignsubmission", "file"] and tokens[1] in participants:
                deliveries[tokens[1]].append(content)
                break
    return deliveries


def test_canvas_feedback_is_delivered_to_each_uploader(course):
    names = {"11": "doejane", "12": "red_1", "13": "anon", "14": "2026", "15": "李明_LATE"}
    names |= {"16": "zipper", "17": "pdf", "18": "waiting"}
    uploads = {user: {f"7{user}": "10_link.ipynb"} for user in names}
    uploads["11"] = {"700": "lab.ipynb", "701": "lab-1.ipynb", "702": "data.csv"}
    uploads["12"], uploads["16"], uploads["17"] = (
        {"712": "a.ipynb"},
        {"716": "w.zip"},
        {"717": "a.pdf"},
    )
    files = {
        f"{names[user]}_{user}_{upload}_{name}": make_zip({"a.ipynb": b""}) if user == "16" else b""
        for user in uploads
        for upload, name in uploads[user].items()
    }
    files |= {"anon_12345_720_a.ipynb": b"", "texter_19_text.html": b""}
    uploads["12345"] = {"720": "a.ipynb"}
    collect_download(course, files)
    submit_notebook(course, "emailed", b"")
    output, files = build_feedback_zip(course, skipped_ids=["waiting-18"])
    deliveries = simulate_canvas_upload(files, uploads, groups=["red_1", "red", "student"])
    assert len(deliveries) == len(files)
    name, content = deliveries.pop("16")
    assert (name, list(read_zip(content).values())) == ("w.zip", [b"zipper-16.ipynb"])
    assert deliveries == {
        "11": ("lab-1.ipynb", b"doejane-11.ipynb"),
        "12": ("a.ipynb", b"red-1-12.ipynb"),
        "13": ("10_link.ipynb", b"anon-13.ipynb"),
        "14": ("10_link.ipynb", b"2026-14.ipynb"),
        "15": ("10_link.ipynb", b"student-15.ipynb"),
        "12345": ("a.ipynb", b"student-anon_12345.ipynb"),
    }
    assert "for 7 of 11" in output and "Re-Upload Submissions" in output
    assert re.findall(r"^  (\S+):", output, re.M) == [
        "emailed",
        "pdf-17",
        "texter-19",
        "waiting-18",
    ]


def test_canvas_feedback_uses_latest_upload_id_for_identical_content(course):
    for upload in (700, 701, 700):
        collect_download(course, {f"doe_11_{upload}_a.ipynb": b"same"})
    assert list(build_feedback_zip(course)[1]) == ["doe_11_701_feedback.ipynb"]


def test_canvas_quiz_and_shared_uploads_get_no_feedback(course):
    files = {
        "doe_11_700_a.ipynb": b"",
        "roe_12_700_a.ipynb": b"",
        "al13_question_8_701_a.ipynb": b"",
    }
    collect_download(course, files)
    output, files = build_feedback_zip(course)
    assert files is None and output.count("would get this feedback too") == 2 and "a quiz" in output


def test_copied_or_renamed_directory_sends_no_feedback_to_original_sender(course):
    collect_download(course, {"doe_11_700_a.ipynb": b"", "roe_12_701_a.ipynb": b""})
    assert len(build_feedback_zip(course)[1]) == 2
    shutil.copytree(course / "submitted" / "doe-11", course / "submitted" / "partner")
    (course / "submitted" / "roe-12").rename(course / "submitted" / "poe")
    output, files = build_feedback_zip(course)
    assert files == {"doe_11_700_feedback.ipynb": b"doe-11.ipynb"}
    assert output.count("collected for someone else") == 2
    assert build_feedback_zip(course, skipped_ids=["doe-11"])[1] is None  # No stale zip stays.


def test_moodle_feedback_is_delivered_by_participant_id(course):
    names = {"1": "Alex Kim", "2": "Alex Kim", "3": "x_1_y Z", "4": ".dot Com"}
    files = {make_moodle_path(name, number): b"" for number, name in names.items()}
    files["Jo_5_assignsubmission_onlinetext/onlinetext.html"] = b""
    rows = [
        make_worksheet_row(number, name, f"{number}@x.edu")
        for number, name in (names | {"5": "Jo"}).items()
    ]
    collect_download(course, files, "--moodle", write_grade_file(course, [WORKSHEET_HEADER, *rows]))
    output, files = build_feedback_zip(course)
    assert simulate_moodle_upload(files, list("12345")) == {
        "1": [b"alex-kim-1.html"],
        "2": [b"alex-kim-2.html"],
        "3": [b"x-1-y-z.html"],
        "4": [b"dot-com.html"],
        "5": [b"jo.html"],
    }
    assert "Upload multiple feedback files" in output


def test_moodle_group_feedback_is_delivered_to_members_not_group_id(course):
    files = {make_moodle_path("Team Kim", 1): b"", make_moodle_path("Owls", 2): b""}
    members = [("Alex Kim", "Owls"), ("Jo Roe", "Team Kim"), ("Al Poe", "Team Kim")]
    rows = [
        [*make_worksheet_row(number, name, f"{number}@x.edu"), group]
        for number, (name, group) in enumerate(members, 1)
    ]
    worksheet = write_grade_file(course, [[*WORKSHEET_HEADER, "Group"], *rows])
    collect_download(course, {make_moodle_path("Team Kim", 1): b""})
    assert build_feedback_zip(course)[1] is None
    run_gdlabs(course, "roster", worksheet)
    collect_download(course, files)
    output, zip_files = build_feedback_zip(course)
    assert zip_files is None and output.count("Collect again with --moodle") == 2
    collect_download(course, files, "--moodle", worksheet)
    assert simulate_moodle_upload(build_feedback_zip(course)[1], list("123")) == {
        "1": [b"owls.html"],
        "2": [b"team-kim.html"],
        "3": [b"team-kim.html"],
    }


def test_brightspace_feedback_uses_latest_submission_directory(course):
    files = {make_brightspace_path("Alex Kim", 11): b"", make_brightspace_path("Alex Kim", 12): b""}
    files["12-700 - Alex Kim - Oct 2, 2025 900 AM - my - lab.ipynb"] = b"later"
    collect_download(course, files)
    output, files = build_feedback_zip(course)
    assert {path.partition("/")[0]: content for path, content in files.items()} == {
        "11-700 - Alex Kim - Oct 1, 2025 900 AM": b"alex-kim-11.html",
        "12-700 - Alex Kim - Oct 2, 2025 900 AM": b"alex-kim-12.html",
    }
    assert "Add Feedback Files" in output


def test_recollecting_adds_missing_ids_and_preserves_edits(course):
    files = {make_brightspace_path("Jo Roe", 11): b"broken"}
    collect_download(course, files)
    submit_notebook(course, "jo-roe-11", b"edited")
    metadata_path = course / "submitted" / "jo-roe-11" / LAB / ".collected.json"
    metadata_path.write_text(
        json.dumps(
            {
                key: value
                for key, value in json.loads(metadata_path.read_text()).items()
                if key != "sender"
            }
        )
    )
    output, zip_files = build_feedback_zip(course)
    assert zip_files is None and f"Collect again to supply it: `gdlabs collect {LAB}" in output
    assert "1 unchanged" in collect_download(course, files)
    assert list(build_feedback_zip(course)[1].values()) == [b"jo-roe-11.html"]
    assert list(read_submitted_files(course, "jo-roe-11").values()) == [b"edited"]


def test_blackboard_and_manual_submissions_produce_no_zip(course):
    submit_notebook(course, "emailed", b"")
    assert build_feedback_zip(course) == ("", None)
    collect_download(course, {"Lab_jo_attempt_2025-10-01-10-00-00_a": b""})
    output, files = build_feedback_zip(course)
    assert files is None and "Blackboard takes no zip" in output
