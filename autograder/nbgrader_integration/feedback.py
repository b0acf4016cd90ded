"""Patch `nbgrader generate_feedback`, which formgrader's button also uses."""

from typing import Any

from nbgrader.converters import GenerateFeedback

from autograder.course.directory import Course, select_names
from autograder.nbgrader_integration.patching import open_converter_course, replace_method
from autograder.utils.text import format_for_terminal

# Ignored settings, each with the values that nbgrader and formgrader assign, which need no warning.
_LAYOUT_SETTINGS = {
    ("GenerateFeedback", "preprocessors"): (),
    ("GenerateFeedback", "exporter_class"): (),
    ("HTMLExporter", "template_file"): (),
    ("HTMLExporter", "template_name"): ("feedback", "formgrade"),
}


@replace_method(GenerateFeedback, "start")
def _generate_feedback(original: Any, converter: GenerateFeedback) -> None:
    from autograder.reports.feedback.writer import read_feedback

    for (section, name), default_values in _LAYOUT_SETTINGS.items():
        if converter.config.get(section, {}).get(name) not in (None, *default_values):
            converter.log.warning("c.%s.%s has no effect: gdlabs lays out the page.", section, name)
    coursedir = converter.coursedir
    with open_converter_course(converter) as course:
        results = []
        for lab in select_labs(course):
            converter.run_pre_convert_hook()
            with course.acquire_lock():
                result = read_feedback(course, lab).write_pages(
                    coursedir.student_id, coursedir.notebook_id
                )
            converter.run_post_convert_hook()
            converter.log.info("%s", format_for_terminal(result.format_lines()))
            results.append(result)
        max(results, key=lambda result: len(result.pages)).require_pages()


def select_labs(course: Course) -> list[str]:
    """Return the labs that match `assignment_id`, including those removed from source/."""
    with course.open_gradebook() as gradebook:
        labs = [assignment.name for assignment in gradebook.assignments]
    return select_names(labs, course.coursedir.assignment_id) or [
        course.resolve_lab(course.coursedir.assignment_id)
    ]
