"""Implement `gdlabs roster`: enrol the class from an LMS's grade file."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from nbgrader.api import Gradebook

from autograder.course.directory import Course
from autograder.gradebook.enrolment import load_sections, save_sections
from autograder.gradebook.term_check import validate_current_term
from autograder.lms.backend import load_backends
from autograder.lms.enrolment import Enrolment, list_labs, load_student_index
from autograder.lms.grade_file import GradeFile
from autograder.lms.identity_check import assign_roster_groups, recheck_names
from autograder.lms.identity_history import RosterGroup, load_history, save_history
from autograder.lms.registry import LMS_NAMES
from autograder.lms.student_index import StudentIndex, count_names, is_same_person
from autograder.lms.submission_store import load_senders
from autograder.lms.users import Lms, LmsUser
from autograder.utils.csv_table import CsvRow, CsvTable
from autograder.utils.errors import UserError
from autograder.utils.text import format_for_terminal, format_section, replace_control_characters


def import_roster(course: Course, path: Path) -> str:
    """Enrol the users in the grade file at `path`, and return the command's output."""
    grade_file = _open_grade_file(path)
    users = _list_unique_users(grade_file)
    with course.acquire_lock(), course.open_gradebook() as gradebook:
        validate_current_term(course, gradebook)
        return format_for_terminal(_enrol_users(course, gradebook, grade_file, users))


def recheck_for_export(
    course: Course, gradebook: Gradebook, grade_file: GradeFile, lab: str
) -> list[str]:
    """Apply the names and groups in `grade_file`, and return lines for the instructor.

    `lab` is the only lab that is being exported, or empty.
    """
    users = list(grade_file.get_users().values())
    grade_file.confirm_senders(course, gradebook, lab)
    group_names = {name for user in users for _, name in user.groups}
    labs = list_labs(course, gradebook) if group_names else []
    senders = (
        sender for lab in labs for sender in load_senders(course, lab, grade_file.lms).values()
    )
    if any(sender.is_named(name) for sender in senders for name in group_names):
        return _enrol_users(course, gradebook, grade_file, _list_unique_users(grade_file))
    return recheck_names(course, gradebook, grade_file.lms, users)


def _enrol_users(
    course: Course, gradebook: Gradebook, grade_file: GradeFile, users: list[LmsUser]
) -> list[str]:
    lab = grade_file.confirm_senders(course, gradebook)
    notices = recheck_names(course, gradebook, grade_file.lms, users, skip_lab=lab)
    index, ambiguous_users = load_student_index(course, gradebook, grade_file.lms, lab), []
    if grade_file.lms.has_per_lab_ids:
        # An inconsistent link is a group's, and a per-lab id is unusable if the lab is unknown.
        users = [
            user if lab and _is_link_consistent(user, index) else replace(user, id="")
            for user in users
        ]
    elif grade_file.lms.has_separate_logins:
        ambiguous_users = _find_ambiguous_users(users, index)
    enrolment = Enrolment(course, gradebook, index)
    student_ids = enrolment.enrol_users([user for user in users if user not in ambiguous_users])
    sections = {
        student_id: replace_control_characters(user.section)
        for user, student_id in student_ids.items()
        if user.section
    }
    if sections:
        save_sections(course, load_sections(course) | sections)
    _save_roster_groups(course, grade_file.lms, student_ids)
    for collected_lab in list_labs(course, gradebook):
        notices += assign_roster_groups(course, gradebook, grade_file.lms, collected_lab)
    group_ids = load_student_index(course, gradebook, grade_file.lms).group_ids
    absent_ids = sorted(index.students.keys() - student_ids.values() - set(group_ids))
    new_count = len(enrolment.new_ids)
    counts = f"{new_count} enrolled, {len(student_ids) - new_count} already in the course"
    lines = [f"From {grade_file.description}: {counts}."]
    if sections:
        lines.append(f"Sections: {', '.join(sorted(set(sections.values())))}.")
    lines += format_section(enrolment.format_ambiguity_title(), enrolment.ambiguous_ids)
    lines += format_section(
        f"Not enrolled, as a namesake's work may be theirs ({grade_file.lms.namesake_remedy})",
        (f"{user.name} ({user.logins[0]})" for user in ambiguous_users),
    )
    notices += format_section("In the course but not found in the file (they stay)", absent_ids)
    return lines + notices


def _save_roster_groups(course: Course, lms: Lms, student_ids: dict[LmsUser, str]) -> None:
    members_by_group = defaultdict(list)
    for user, student_id in student_ids.items():
        for group in user.groups:
            members_by_group[group].append(student_id)
    groups = [RosterGroup(name, sorted(ids)) for (_, name), ids in members_by_group.items()]
    save_history(course, lms, replace(load_history(course, lms), groups=groups))


def _open_grade_file(path: Path) -> GradeFile:
    classes = [backend.grade_file_class for backend in load_backends().values()]
    classes.sort(key=lambda file_class: -file_class.header_priority)

    def detect_class(row: CsvRow, next_row: CsvRow) -> type[GradeFile] | None:
        matches = (candidate for candidate in classes if candidate.is_header(row, next_row))
        return next(matches, None)

    description = f"a grade file from {LMS_NAMES}"
    table = CsvTable(path, description, lambda row, next_row: bool(detect_class(row, next_row)))
    file_class = detect_class(table.header, next(iter(table.rows), CsvRow(0, [], "")))
    assert file_class
    return file_class(path)


def _list_unique_users(grade_file: GradeFile) -> list[LmsUser]:
    users: dict[str, LmsUser] = {}
    for row, user in grade_file.get_users().items():
        key = user.id or user.logins[0]
        if users.setdefault(key.casefold(), user).name != user.name:
            raise grade_file.table.create_row_error(
                row, f"repeats {key} under another name. Fix one of the two"
            )
    if not users:
        raise UserError(f"{grade_file.table.path} lists no students.")
    if grade_file.missing_names_remedy and not any(user.name for user in users.values()):
        raise UserError(f"{grade_file.table.path} has no names. {grade_file.missing_names_remedy}.")
    return list(users.values())


def _is_link_consistent(user: LmsUser, index: StudentIndex) -> bool:
    student = index.students.get(index.find_linked_student(user) or "")
    return not student or is_same_person(student, user)


def _find_ambiguous_users(users: list[LmsUser], index: StudentIndex) -> list[LmsUser]:
    """Return the users who match a submitter only by a name that is not unique."""
    name_counts = count_names(users, index.lms)
    matched_ids = {
        student_id
        for user in users
        for matches in index.match_by_ids(user)
        for student_id in matches
    }
    return [
        user
        for user in users
        if not (index.find_linked_student(user) or any(index.match_by_ids(user)))
        and not index.match_by_name(user, name_counts)
        and any(
            index.is_unlinked(student_id, user) and student_id not in matched_ids
            for student_id in index.find_students_by_name(user)
        )
    ]
