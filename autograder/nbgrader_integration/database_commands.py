"""Update the derived columns when an nbgrader command changes a due date or exports grades."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.apps.dbapp import DbAssignmentAddApp, DbAssignmentImportApp
from nbgrader.apps.exportapp import ExportApp

from autograder.course.directory import Course
from autograder.course.timestamps import parse_submission_time
from autograder.gradebook.transaction import record_superseded_submissions, refresh_lab
from autograder.nbgrader_integration.patching import wrap_method


@contextmanager
def track_date_changes(
    course: Course, gradebook: Gradebook, labs: Collection[str]
) -> Iterator[None]:
    """Update derived columns before and after nbgrader commits a change to the dates of `labs`."""

    def refresh_labs() -> None:
        for lab in {assignment.name for assignment in gradebook.assignments} & set(labs):
            refresh_lab(course, gradebook, lab)

    refresh_labs()
    yield
    refresh_labs()


@wrap_method(DbAssignmentAddApp, "start")
def _add_assignment(course: Course, original: Any, app: Any) -> None:
    with suppress(ValueError):  # nbgrader would read the offset -0800 as 800 seconds.
        if app.duedate:
            app.duedate = str(parse_submission_time(app.duedate.encode(), course))
    with (
        course.open_gradebook() as gradebook,
        track_date_changes(course, gradebook, app.extra_args),
    ):
        original(app)


@wrap_method(DbAssignmentImportApp, "start")
def _import_assignments(course: Course, original: Any, app: Any) -> None:
    with (
        course.open_gradebook() as gradebook,
        track_date_changes(course, gradebook, course.list_labs()),
    ):
        original(app)


@wrap_method(ExportApp, "init_plugin")
def _init_export_plugin(course: Course, original: Any, app: Any) -> None:
    """Refresh the derived columns for another exporter, since manual edits leave them outdated."""
    from autograder.lms.export import GradesExport

    if not issubclass(app.plugin_class, GradesExport):
        with course.open_gradebook() as gradebook:
            for lab in [assignment.name for assignment in gradebook.assignments]:
                record_superseded_submissions(course, gradebook, lab)
                refresh_lab(course, gradebook, lab)
    original(app)
