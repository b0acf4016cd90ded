"""Tests on submissions collected by version 0.1, whose code is taken from the git history."""

import pytest
from support.courses import LAB, submit_notebook
from support.installations import unpack_format_1_gdlabs
from support.lms_downloads import (
    NOTEBOOK_NAME,
    WORKSHEET_HEADER,
    collect_download,
    list_submitters,
    load_student_details,
    make_brightspace_path,
    make_moodle_path,
    make_worksheet_row,
    make_zip,
    read_submitted_files,
    write_grade_file,
)

from autograder.course.directory import open_course
from autograder.lms.feedback_archive import write_feedback_archive
from autograder.lms.student_index import load_links

pytestmark = pytest.mark.long
DOWNLOADS = {
    "canvas": {
        f"doejane_11_500_{NOTEBOOK_NAME}": b"a",
        f"doejane_11_501_{LAB}-1.ipynb": b"b",
        "kimalex_LATE_412_502_600_notes.ipynb": b"c",
    },
    "moodle": {make_moodle_path("Zoë OHara", 1): b"a", make_moodle_path("Al Poe", 2): b"b"},
    "brightspace": {
        make_brightspace_path("Poe, Al", 11): b"a",
        make_brightspace_path("李 明", 12): b"b",
    },
    "blackboard": {
        f"Lab_2_{x}_attempt_2025-10-01-10-00-00_{NOTEBOOK_NAME}": b"a" for x in ("a_b", "c")
    },
}


@pytest.fixture(scope="module")
def legacy_collect(tmp_path_factory):
    code_directory = tmp_path_factory.mktemp("version")
    run_old_gdlabs = unpack_format_1_gdlabs(code_directory)

    def collect_files(root, files):
        (code_directory / "download.zip").write_bytes(make_zip(files))
        new_format_paths = [root / "nbgrader_config.py", root / ".gdlabs" / "manifest.json"]
        backup_paths = [path.rename(path.with_suffix(".aside")) for path in new_format_paths]
        run_old_gdlabs(root, "collect", LAB, code_directory / "download.zip")
        for path, original_path in zip(backup_paths, new_format_paths, strict=True):
            path.rename(original_path)

    return collect_files


def write_feedback_zip(root):
    return "\n".join(
        write_feedback_archive(open_course(root), LAB, lambda student, file_format: b"feedback")
    )


@pytest.mark.parametrize("lms", DOWNLOADS)
def test_recollecting_adds_ids_and_preserves_students_links_and_edits(course, legacy_collect, lms):
    legacy_collect(course, DOWNLOADS[lms])
    submit_notebook(course, list_submitters(course)[0], b"edited")

    def read_state():
        files = {name: read_submitted_files(course, name) for name in list_submitters(course)}
        links = {scope: ids for scope, ids in load_links(open_course(course)).items() if ids}
        return load_student_details(course), links, files

    initial_state = read_state()
    assert ("takes no zip" if lms == "blackboard" else "Collect again") in write_feedback_zip(
        course
    )
    assert "2 unchanged" in collect_download(course, DOWNLOADS[lms])
    assert read_state() == initial_state
    if lms == "moodle":  # Only the worksheet shows that the ids are not those of groups.
        rows = [
            make_worksheet_row(1, "Zoë OHara", "z@x.edu"),
            make_worksheet_row(2, "Al Poe", "a@x.edu"),
        ]
        collect_download(
            course, DOWNLOADS[lms], "--moodle", write_grade_file(course, [WORKSHEET_HEADER, *rows])
        )
    assert lms == "blackboard" or "for 2 of 2" in write_feedback_zip(course)


def test_recollecting_separates_wrongly_merged_students(course, legacy_collect):
    files = {"red_1_4101_7001_a.ipynb": b"red", "blue_1_4102_7002_a.ipynb": b"blue"}
    legacy_collect(course, files)
    assert list_submitters(course) == ["blue-1"]
    output = collect_download(course, files)
    assert "2 new" in output and "misread" in output and output.endswith("  blue-1\n")
    assert read_submitted_files(course, "red-1-4101") == {"a.ipynb": b"red"}
    assert "for 2 of 3" in write_feedback_zip(course)
