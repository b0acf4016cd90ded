"""Tests that an unreadable notebook is attached for manual grading, and never counts as blank."""

from support.jobs import fill_answers, make_job, serialize_cells

from autograder.worker.job import Submission
from autograder.worker.task import grade_submission


def test_two_truncated_notebooks_are_neither_blank_nor_equal():
    contents = [serialize_cells(fill_answers())[:length] for length in (400, 500)]
    results = [
        grade_submission(make_job(), Submission({"tiny.ipynb": content}))[0] for content in contents
    ]
    assert [list(result.documents.values()) for result in results] == [
        [content] for content in contents
    ]
    assert not any(result.unanswered_ids for result in results)
