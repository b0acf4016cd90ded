"""Check identities and groups that were inferred from names against each new LMS file."""

from collections import Counter
from collections.abc import Iterable

from nbgrader.api import Gradebook

from autograder.course.directory import Course
from autograder.gradebook.enrolment import load_groups, save_groups
from autograder.gradebook.students import commit_students
from autograder.lms.enrolment import Enrolment, list_labs, load_student_index
from autograder.lms.identity_history import save_history
from autograder.lms.student_index import StudentIndex, get_lab_scope, save_links
from autograder.lms.submission_store import load_senders
from autograder.lms.users import Lms, LmsUser, Participants, fold_name
from autograder.utils.text import format_full_name, format_section


def recheck_names(
    course: Course, gradebook: Gradebook, lms: Lms, users: Iterable[LmsUser], skip_lab: str = ""
) -> list[str]:
    """Record the names of `users`, and undo each match by a name that is now known to be shared.

    `skip_lab` is a lab whose Moodle worksheet is being read. Return lines for the instructor.
    """
    if not lms.matches_by_name:
        return []
    index = load_student_index(course, gradebook, lms)
    _record_names(index, set(users))
    save_history(course, lms, index.history)
    if not index.history.shared_names:
        return []
    lines = []
    # Brightspace's ids are valid for the course (lab ""), unless a group has the same id.
    for lab in ["", *list_labs(course, gradebook)]:
        enrolment = Enrolment(course, gradebook, load_student_index(course, gradebook, lms, lab))
        if lms.has_separate_logins:
            lines += _unlink_from_logins(enrolment)
        elif lab and lab != skip_lab:
            lines += _unlink_unconfirmed_senders(enrolment)
    remedy = lms.namesake_remedy
    return format_section(f"Matched by a name that two people have, so now apart ({remedy})", lines)


def _record_names(index: StudentIndex, users: set[LmsUser]) -> None:
    """Record a name as shared if two `users` have it, or it reappears with other ids."""
    history, lms = index.history, index.lms
    users = {user for user in users if user.name and not user.is_group}
    name_counts = Counter(fold_name(user.name, lms) for user in users)
    shared_names = {name for name, count in name_counts.items() if count > 1}

    def record_ids(ids_by_name: dict[str, list[str]], name: str, ids: Iterable[str | None]) -> None:
        new_ids = {lms_id.casefold() for lms_id in ids if lms_id}
        known_ids = set(ids_by_name.get(name, []))
        if new_ids and known_ids and new_ids.isdisjoint(known_ids):
            shared_names.add(name)
        ids_by_name[name] = sorted(known_ids | new_ids)

    # Released versions kept no history, so it is seeded from the gradebook and the links.
    linked_ids = {scope: _invert_links(index.links[scope]) for scope in (lms.name, lms.login_scope)}
    for student in index.students.values():
        name = fold_name(format_full_name(student), lms)
        if lms.has_per_lab_ids:
            logins = [student.email] if student.email else []
        else:
            logins = linked_ids[lms.login_scope].get(student.id, [])
            if user_ids := linked_ids[lms.name].get(student.id):
                record_ids(history.ids_by_name, name, user_ids)
        if logins:
            record_ids(history.logins_by_name, name, logins)
    for user in users:
        name = fold_name(user.name, lms)
        if user.is_listed:
            record_ids(history.logins_by_name, name, user.logins or [user.email])
        elif lms.has_separate_logins:  # Moodle's ids differ from lab to lab.
            record_ids(history.ids_by_name, name, [user.id])
    history.shared_names = sorted({*history.shared_names, *shared_names} - {""})


def _invert_links(links: dict[str, str]) -> dict[str, list[str]]:
    ids_by_student: dict[str, list[str]] = {}
    for lms_id, student_id in links.items():
        ids_by_student.setdefault(student_id, []).append(lms_id)
    return ids_by_student


def _unlink_from_logins(enrolment: Enrolment) -> list[str]:
    index, lines = enrolment.index, []
    history, login_links = index.history, index.links[index.lms.login_scope]
    scope = get_lab_scope(index.lms, index.lab) if index.lab else index.lms.name
    for user_id, student_id in list(index.links[scope].items()):
        student = index.students.get(student_id)
        if not student or student_id in {*history.verified_ids, *index.group_ids}:
            continue
        if not index.is_shared_name(format_full_name(student)):
            continue
        logins = [login for login, owner in login_links.items() if owner == student_id]
        if not index.has_generated_id(student_id, user_id):
            new_id = enrolment.detach_user(student_id, LmsUser(user_id, format_full_name(student)))
            lines.append(f"{new_id}: the work that was under {student_id}")
        elif logins and (student.lms_user_id or "").casefold() not in logins:
            for login in logins:
                del login_links[login]
            student.email = None  # It came with the login, and would match the same row again.
            commit_students(enrolment.gradebook)
            save_links(enrolment.course, index.links)
            lines.append(f"{student_id}: no longer {logins[0]}")
    return lines


def _unlink_unconfirmed_senders(enrolment: Enrolment) -> list[str]:
    index, lines = enrolment.index, []
    course, lab = enrolment.course, index.lab
    for student_id, sender in load_senders(course, lab, index.lms).items():
        if sender.reply_to or not index.is_shared_name(sender.name):
            continue
        link_count = sum(student_id in links.values() for links in index.links.values())
        if link_count > 1 or not index.is_provisional(student_id):
            new_id = enrolment.detach_user(student_id, LmsUser(sender.user_id, sender.name))
            lines.append(f"{new_id}: the work for {lab} that was under {student_id}")
    return lines


def enrol_participants(enrolment: Enrolment, participants: Participants) -> dict[LmsUser, str]:
    """Enrol the senders and their classmates, record the groups, and return the student ids."""
    members = [user for users in participants.members.values() for user in users]
    users = [*participants.senders.values(), *members, *participants.classmates]
    student_ids = enrolment.enrol_users(list(dict.fromkeys(users)))
    course, lab = enrolment.course, enrolment.index.lab
    groups = {
        student_ids[participants.senders[group]]: sorted(student_ids[user] for user in users)
        for group, users in participants.members.items()
    }
    if groups:
        save_groups(course, lab, load_groups(course).get(lab, {}) | groups)
    return student_ids


def assign_roster_groups(
    course: Course, gradebook: Gradebook, lms: Lms, lab: str, overwrite: bool = False
) -> list[str]:
    """Record the members of each group that submitted `lab`, from the latest grade file.

    That file has no dates, and groups change between labs. So members that are already recorded
    stay, unless `overwrite` is set. Returns lines for the instructor.
    """
    index = load_student_index(course, gradebook, lms, lab)
    if not index.history.groups:
        return []
    groups, ambiguous_ids = load_groups(course).get(lab, {}), []
    for student_id, sender in load_senders(course, lab, lms).items():
        name = sender.name or sender.user_id
        candidates = {
            tuple(group.member_ids)
            for group in index.history.groups
            if sender.is_named(group.name)
            # Canvas files a group's work under the id of one of its members.
            and (not lms.files_groups_under_member or student_id in group.member_ids)
        }
        is_individual = any(
            match_id in index.login_linked_ids for match_id in index.find_by_name(name)
        )
        if not candidates or is_individual or (groups.get(student_id) and not overwrite):
            continue
        if lms.has_separate_logins and student_id in index.login_linked_ids:
            group = LmsUser(sender.user_id, sender.name, is_group=True)
            student_id = Enrolment(course, gradebook, index).detach_user(student_id, group)
        if len(candidates) > 1:
            ambiguous_ids.append(student_id)
        else:
            groups[student_id] = list(candidates.pop())
    if groups:
        save_groups(course, lab, groups)
    title = f"{lab}: several groups have this name (delete the other group columns, and run roster)"
    return format_section(title, ambiguous_ids)
