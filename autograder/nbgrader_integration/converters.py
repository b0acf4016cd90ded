"""Patch nbgrader's release and autograde commands, which formgrader's buttons also use.

nbgrader drops a renamed or missing notebook, and skips a resubmission, before any of its hooks run.
The config cannot select other converters, so their methods are replaced.
"""

from collections.abc import Iterator
from typing import Any

from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.converters.base import BaseConverter
from nbgrader.exchange.default import ExchangeReleaseAssignment

from autograder.course.directory import Course, select_names
from autograder.nbgrader_integration.patching import open_converter_course, replace_method
from autograder.utils.errors import UserError


@replace_method(GenerateAssignment, "start")
def _generate_assignment(original: Any, converter: GenerateAssignment) -> None:
    from autograder.release.builder import update_release

    with open_converter_course(converter) as course:
        for lab in _iterate_labs(converter, course):
            with course.acquire_lock():
                update_release(course, lab, force=True)
            converter.log.info("%s is in %s", lab, course.get_directory("release", lab))


@replace_method(Autograde, "start")
def _autograde_submissions(original: Any, converter: Autograde) -> None:
    from autograder.grading.batch import grade_lab
    from autograder.reports.terminal_summary import format_grading_summary

    with open_converter_course(converter) as course:
        for lab in _iterate_labs(converter, course):
            batch = grade_lab(course, lab, course.coursedir.student_id, converter.force)
            converter.log.info("%s", format_grading_summary(course, lab, batch))
            if batch.errored_students:
                raise UserError(
                    f"The grader failed on {', '.join(batch.errored_students)}. Grade again."
                )


@replace_method(ExchangeReleaseAssignment, "copy_files")
def _copy_to_exchange(original: Any, exchange: ExchangeReleaseAssignment) -> None:
    from autograder.release.writer import prepare_for_exchange

    with open_converter_course(exchange) as course:
        prepare_for_exchange(course, course.coursedir.assignment_id)
    original(exchange)


def _iterate_labs(converter: BaseConverter, course: Course) -> Iterator[str]:
    """Yield the labs that match `assignment_id`, each between the pre- and post-convert hooks."""
    pattern = course.coursedir.assignment_id
    for lab in select_names(course.list_labs(), pattern) or [course.resolve_lab(pattern)]:
        converter.run_pre_convert_hook()
        yield lab
        converter.run_post_convert_hook()
