"""Patch formgrader's request handlers to show stale grades and to reject conflicting saves."""

import json
from collections.abc import Callable
from functools import partial, wraps
from importlib.resources import files
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.base import check_notebook_dir, check_xsrf
from tornado import web

from autograder.course.directory import Course
from autograder.gradebook.formgrader_rows import (
    SaveConflictError,
    read_rows,
    read_work_version,
    save_row,
)
from autograder.gradebook.status import Status, load_lab_summary
from autograder.nbgrader_integration.database_commands import track_date_changes
from autograder.nbgrader_integration.patching import wrap_method
from autograder.utils.errors import UserError

_wrap_handler = partial(wrap_method, get_config=lambda handler: handler.coursedir.parent.config)


def _add_request_checks(replacement: Callable[..., None]) -> Callable[..., None]:
    """Run formgrader's access checks before `replacement`, and convert errors to responses."""

    @wraps(replacement)
    def wrapper(course: Course, original: Any, handler: Any, *args: Any) -> None:
        @web.authenticated
        @check_xsrf
        @check_notebook_dir
        def handle_request(handler: Any) -> None:
            handler.gradebook.db.expire_all()  # The session is shared by all requests.
            try:
                replacement(course, original, handler, *args)
            except MissingEntry:
                raise web.HTTPError(404) from None
            except UserError as error:
                handler.set_status(409)
                handler.write({"message": str(error)})

        handle_request(handler)

    return wrapper


@_wrap_handler(apihandlers.AssignmentHandler, "put")
@_add_request_checks
def _put_assignment(course: Course, original: Any, handler: Any, lab: str) -> None:
    with track_date_changes(course, handler.gradebook, [lab.strip()]):
        original(handler, lab)


@_wrap_handler(apihandlers.GradeCollectionHandler, "get")
@_add_request_checks
def _get_grades(course: Course, original: Any, handler: Any) -> None:
    notebook = _find_requested_notebook(handler)
    handler.write(json.dumps(read_rows(course, handler.gradebook, notebook, notebook.grades)))


@_wrap_handler(apihandlers.CommentCollectionHandler, "get")
@_add_request_checks
def _get_comments(course: Course, original: Any, handler: Any) -> None:
    notebook = _find_requested_notebook(handler)
    handler.write(json.dumps(read_rows(course, handler.gradebook, notebook, notebook.comments)))


@_wrap_handler(apihandlers.GradeHandler, "put")
@_add_request_checks
def _save_grade(course: Course, original: Any, handler: Any, grade_id: str) -> None:
    _save_model(course, handler, handler.gradebook.find_grade_by_id(grade_id))


@_wrap_handler(apihandlers.CommentHandler, "put")
@_add_request_checks
def _save_comment(course: Course, original: Any, handler: Any, comment_id: str) -> None:
    _save_model(course, handler, handler.gradebook.find_comment_by_id(comment_id))


@_wrap_handler(handlers.SubmissionHandler, "get")
@_add_request_checks
def _get_submission_page(course: Course, original: Any, handler: Any, notebook_id: str) -> None:
    notebook = handler.gradebook.find_submission_notebook_by_id(notebook_id)
    lab, student = notebook.assignment.name, notebook.assignment.student_id
    lab_summary = load_lab_summary(course, handler.gradebook, lab, [student])
    (summary,) = [summary for summary in lab_summary.students if summary.student.id == student]
    results = summary.snapshot.results if summary.snapshot else {}
    notices = {
        "workVersion": read_work_version(course, handler.gradebook, notebook),
        "outdatedReason": " ".join(summary.reasons) if summary.status is Status.NOT_GRADED else "",
        "staleReasons": {
            cell.grade_id: stale_grade.format_message()
            for cell in lab_summary.cells
            if cell.notebook == notebook.name and (stale_grade := results[cell.key].stale_grade)
        },
    }
    original(handler, notebook_id)
    if handler.get_status() != 200:
        return
    notices_json = json.dumps(notices).replace("<", "\\u003c")
    handler.write(f'<script type="application/json" id="gdlabs-notices">{notices_json}</script>')
    handler.write(files(__package__).joinpath("templates/notices.html").read_text("utf-8"))


def _find_requested_notebook(handler: Any) -> Any:
    return handler.gradebook.find_submission_notebook_by_id(handler.get_argument("submission_id"))


def _save_model(course: Course, handler: Any, model: Any) -> None:
    """Save the request's row to `model`. Respond with the stored row, under "stored" if refused."""
    try:
        save_row(course, handler.gradebook, model, handler.get_json_body())
    except SaveConflictError:
        handler.set_status(409)
    (row,) = read_rows(course, handler.gradebook, model.notebook, [model])
    handler.write({"stored": row} if handler.get_status() == 409 else row)
