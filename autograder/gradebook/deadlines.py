"""Set due dates and extensions in nbgrader's gradebook, for `gdlabs due` and LMS imports."""

from datetime import datetime, tzinfo
from difflib import get_close_matches

from nbgrader.api import Assignment, Gradebook, Student, SubmittedAssignment

from autograder.course.directory import Course
from autograder.course.timestamps import (
    TIMEZONE_HINT,
    convert_to_utc,
    format_time,
    get_course_timezone,
    parse_time,
)
from autograder.gradebook.graded_cells import find_lab
from autograder.gradebook.late_policy import create_extension
from autograder.gradebook.repository import load_extensions, save_extensions
from autograder.gradebook.transaction import open_transaction
from autograder.utils.errors import UserError
from autograder.utils.text import (
    format_for_terminal,
    format_full_name,
    format_section,
    normalize_name,
)


def set_due_date(course: Course, lab: str, date_text: str = "", student: str = "") -> str:
    """Set the due date of `lab`, or an extension for `student`, and return the dates as text.

    An empty `date_text` changes nothing, and "none" removes the date.
    """
    zone = get_course_timezone(course)
    due_date = (
        _parse_deadline(date_text, zone) if date_text and date_text.casefold() != "none" else None
    )
    with course.acquire_lock(), course.open_gradebook() as gradebook:
        assignment = find_lab(gradebook, lab)
        with open_transaction(course, gradebook, lab):
            if date_text and student:
                student_row = _resolve_student(course, gradebook, lab, student)
                if not assignment.duedate:
                    raise UserError(f"{lab} has no due date to extend. Set it without --student.")
                if due_date and due_date < assignment.duedate:
                    raise UserError(
                        "That is before the class's due date. Give a later one, or `none`."
                    )
                _set_extension(gradebook, assignment, student_row, due_date)
            elif date_text:
                assignment.duedate = due_date
        if not assignment.duedate:
            return f"{lab} has no due date."
        extension_lines = sorted(
            f"{submission.student_id}: {format_time(submission.duedate, zone)}"
            for submission in assignment.submissions
            if submission.extension
        )
        lines = [f"{lab} is due on {format_time(assignment.duedate, zone)}."]
        return format_for_terminal(lines + format_section("Extensions", extension_lines))


def import_extensions(
    course: Course, lab: str, due_dates: dict[str, datetime]
) -> dict[str, datetime]:
    """Grant and return those of `due_dates`, by student id, that exceed the stored extensions."""
    with course.open_gradebook() as gradebook, open_transaction(course, gradebook, lab, due_dates):
        assignment, extensions = find_lab(gradebook, lab), load_extensions(gradebook, lab)
        later_dates = {
            student_id: due_date
            for student_id, due_date in due_dates.items()
            if student_id not in extensions or extensions[student_id].due_date < due_date
        }
        for student_id, due_date in later_dates.items():
            _set_extension(gradebook, assignment, gradebook.find_student(student_id), due_date)
    return later_dates


def _parse_deadline(date_text: str, zone: tzinfo | None) -> datetime:
    try:
        time = parse_time(date_text, allow_date_only=True, zones=[zone] if zone else [])
    except ValueError as error:
        raise UserError(f'{date_text!r} {error}. Write it like "2025-10-31 23:59".') from None
    if (utc_time := convert_to_utc(time, zone)) is None:
        raise UserError(f"{date_text!r} has no time zone. {TIMEZONE_HINT}.")
    if utc_time != convert_to_utc(time.replace(fold=1), zone):
        raise UserError(f"The clocks change at {date_text!r}. Add its offset, such as +02:00.")
    return utc_time


def _set_extension(
    gradebook: Gradebook, assignment: Assignment, student: Student, due_date: datetime | None
) -> None:
    submission = next((row for row in student.submissions if row.assignment is assignment), None)
    if not submission:
        # A row without notebooks stores the extension until the work is graded.
        submission = SubmittedAssignment(assignment=assignment, student=student)
        gradebook.db.add(submission)
    extension = create_extension(due_date, assignment.duedate) if due_date else None
    submission.extension = extension.duration if extension else None
    gradebook.db.flush()
    save_extensions(gradebook, {submission.id: extension})


def _resolve_student(course: Course, gradebook: Gradebook, lab: str, name: str) -> Student:
    """Return the student whose id, full name, email or LMS id is `name`, or raise UserError."""
    students = {student.id: student for student in gradebook.students}
    if name in students:
        return students[name]
    if name in course.list_submitters(lab):
        gradebook.db.add(student := Student(id=name))
        return student
    matching_ids = sorted(
        student_id for student_id, student in students.items() if _matches_student(student, name)
    )
    if len(matching_ids) == 1:
        return students[matching_ids[0]]
    if matching_ids:
        raise UserError(f"{name!r} could be {' or '.join(matching_ids)}. Give the id or the email.")
    close_matches = get_close_matches(name, students, n=1)
    suggestion = f"Did you mean {close_matches[0]}? If not, enrol" if close_matches else "Enrol"
    raise UserError(
        f"No student is {name!r}. {suggestion} them with `gdlabs roster FILE` "
        "or `nbgrader db student add ID`."
    )


def _matches_student(student: Student, name: str) -> bool:
    identifiers = {
        identifier.casefold() for identifier in (student.email, student.lms_user_id) if identifier
    }
    reversed_name = f"{student.last_name or ''} {student.first_name or ''}"
    names = {normalize_name(format_full_name(student)), normalize_name(reversed_name)} - {""}
    return name.casefold() in identifiers or normalize_name(name) in names
