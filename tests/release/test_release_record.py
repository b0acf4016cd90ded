"""The release record has fixed keys, and an unreadable record is an error."""

import json

import pytest
from support.instructor_labs import CUSTOM_LAB, build_release

from autograder.course.directory import open_course
from autograder.course.release_record import (
    get_release_record_path,
    read_release_record,
    write_release_record,
)
from autograder.utils.errors import UserError

# As course format 2 stored it, with no version.
UNVERSIONED_RECORD = {
    "written": "1",
    "surroundings": "2",
    "edition": "3",
    "first_edition": "4",
    "built": "5",
    "notebooks": ["ridge.ipynb"],
    "files": ["data.csv"],
    "held_back": ["test.csv"],
    "withheld": ["solved.py"],
    "notes": ["A note."],
}


def test_unversioned_record_round_trips(custom_course):
    course = open_course(custom_course)
    path = get_release_record_path(course, CUSTOM_LAB)
    path.write_text(json.dumps(UNVERSIONED_RECORD))
    record = read_release_record(course, CUSTOM_LAB)
    assert record.deleted_files == ["test.csv"] and record.initial_grading_version == "4"
    write_release_record(course, CUSTOM_LAB, record)
    assert json.loads(path.read_bytes()) == UNVERSIONED_RECORD | {"version": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"written": "1", ', "is damaged"),
        ("{}", "is damaged"),
        ("[]", "is damaged"),
        (json.dumps(UNVERSIONED_RECORD | {"held_back": "test.csv"}), "is damaged"),
        (json.dumps(UNVERSIONED_RECORD | {"renamed": []}), "is damaged"),
        (json.dumps(UNVERSIONED_RECORD | {"version": 99}), "has format version 99"),
    ],
    ids=["truncated", "empty", "list", "wrong type", "unknown key", "newer"],
)
def test_an_unreadable_record_is_an_error_and_is_not_overwritten(custom_course, text, message):
    path = get_release_record_path(open_course(custom_course), CUSTOM_LAB)
    path.write_text(text)
    with pytest.raises(UserError, match=f"ridge.json {message}"):
        build_release(custom_course)
    assert path.read_text() == text
