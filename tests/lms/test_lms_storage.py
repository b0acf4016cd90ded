"""Tests of the files that LMS commands store in a course, and of the backend registry."""

import json

import pytest
from support.courses import LAB
from support.lms_downloads import collect_download, list_submitters, run_gdlabs

from autograder.lms.backend import load_backends
from autograder.utils.errors import UserError

DOWNLOAD = {"doejane_1_10_a": b"work"}
METADATA_PATH = f"submitted/doejane-1/{LAB}/.collected.json"


def test_links_without_a_version_are_read(course):
    (course / ".gdlabs" / "lms_ids.json").write_text('{"Canvas": {"1": "jane"}}')
    collect_download(course, DOWNLOAD)
    assert list_submitters(course) == ["jane"]
    stored = json.loads((course / ".gdlabs" / "lms_ids.json").read_text())
    assert stored == {"version": 2, "links": {"Canvas": {"1": "jane"}}}


@pytest.mark.parametrize("path", [METADATA_PATH, ".gdlabs/lms_ids.json"])
def test_unreadable_record_is_an_error(course, path):
    collect_download(course, DOWNLOAD)
    for content in ("{", '{"version": 2, "unknown": 1}'):
        (course / path).write_text(content)
        with pytest.raises(UserError, match="is damaged"):
            collect_download(course, DOWNLOAD)


def test_each_backend_has_an_export_option(course):
    help_text = run_gdlabs(course, "export", "--help")
    for name, backend in load_backends().items():
        assert backend.lms.name == backend.grade_file_class.lms.name == name
        assert f"--{name.lower()}" in help_text
