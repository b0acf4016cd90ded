"""Map each LMS user to a gradebook student, with a student id that is stable between labs."""

import math
import re
from collections import Counter
from contextlib import suppress
from itertools import chain, count

from nbgrader.api import Gradebook, Student

from autograder.course.directory import Course
from autograder.gradebook.enrolment import load_groups
from autograder.gradebook.graded_cells import list_reported_labs
from autograder.gradebook.students import (
    add_student,
    commit_students,
    delete_student,
    find_submission,
    reassign_submission,
)
from autograder.lms.identity_history import load_history, save_history
from autograder.lms.student_index import (
    StudentIndex,
    count_names,
    load_links,
    make_slug,
    save_links,
)
from autograder.lms.submission_store import SubmissionStore, discard_feedback_zip, move_directory
from autograder.lms.users import Lms, LmsUser, has_common_word, is_anagram, make_name_key
from autograder.utils.text import format_full_name, replace_control_characters


def list_labs(course: Course, gradebook: Gradebook) -> list[str]:
    """Return every lab that can have submissions, including those moved out of source/."""
    return sorted({*course.list_labs(), *list_reported_labs(course, gradebook)})


def load_student_index(
    course: Course, gradebook: Gradebook, lms: Lms, lab: str = ""
) -> StudentIndex:
    """Index the gradebook's students, and those that only have a directory in submitted/."""
    students = {
        student_id: Student(id=student_id)
        for lab_name in course.list_labs()
        for student_id in course.list_submitters(lab_name)
    }
    students |= {student.id: student for student in gradebook.students}
    group_ids = {
        group_id
        for groups in load_groups(course).values()
        for group_id, member_ids in groups.items()
        if group_id not in member_ids
    }
    links, history = load_links(course), load_history(course, lms)
    return StudentIndex(students.values(), links, history, lms, lab, group_ids)


class Enrolment:
    """Link LMS users to gradebook students, creating and merging students as needed."""

    def __init__(self, course: Course, gradebook: Gradebook, index: StudentIndex) -> None:
        self.course, self.gradebook, self.index = course, gradebook, index
        self.students, self.lms = index.students, index.lms
        self.new_ids: list[str] = []
        self.ambiguous_ids: list[str] = []  # New students who may duplicate a namesake.
        self._used_ids = {student_id.casefold() for student_id in self.students}
        self._assigned_ids: set[str] = set()

    def enrol_users(self, users: list[LmsUser]) -> dict[LmsUser, str]:
        """Link each of `users` to an existing or new student, and return the student ids."""
        index, name_counts, student_ids = self.index, count_names(users, self.lms), {}
        for user in sorted(users, key=self._rank_evidence):
            linked_id = index.find_linked_student(user)
            scope, lms_ids = index.get_link_keys(user)
            if linked_id and self._is_reused_id(linked_id, user):
                linked_id = None
            if linked_id and not self._is_wrong_link(linked_id, user):
                student_id = linked_id
            else:
                match_id = self._find_existing_student(user, name_counts)
                student_id = match_id or self._generate_id(user, name_counts)
            self._fill_student_details(student_id, user, is_permanent_id=scope == self.lms.name)
            if (
                linked_id
                and linked_id != student_id
                and not self._transfer_student(linked_id, student_id, user)
            ):
                student_id = linked_id
            index.links[scope].update(dict.fromkeys(lms_ids, student_id))
            if user.id:
                index.download_linked_ids.add(student_id)
            student_ids[user] = student_id
            self._assigned_ids.add(student_id)
        commit_students(self.gradebook)
        save_links(self.course, index.links)
        save_history(self.course, self.lms, index.history)
        return student_ids

    def detach_user(self, student_id: str, user: LmsUser) -> str:
        """Move the submissions of `user` from `student_id` to a new student id, and return it."""
        index, student = self.index, self.students[student_id]
        scope, _ = index.get_link_keys(user)
        is_one_lab = scope != self.lms.name
        new_id = self._generate_id(user, Counter())
        self._fill_student_details(new_id, user, is_permanent_id=not is_one_lab)
        for lab in [index.lab] if is_one_lab else list_labs(self.course, self.gradebook):
            metadata = SubmissionStore(self.course, lab, student_id).read_metadata()
            if metadata and (not metadata.sender or metadata.sender.user_id == user.id):
                self._move_submission(student_id, new_id, lab)
        index.links[scope][user.id] = new_id
        if not is_one_lab and student.lms_user_id == user.id:
            student.lms_user_id = None
        commit_students(self.gradebook)
        save_links(self.course, index.links)
        return new_id

    def _is_reused_id(self, student_id: str, user: LmsUser) -> bool:
        """Return whether the Moodle id of `user` was another user's in an earlier download."""
        student = self.students.get(student_id)
        if not self.lms.has_per_lab_ids or not student:
            return False
        metadata = SubmissionStore(self.course, self.index.lab, student_id).read_metadata()
        previous_name = (
            metadata.sender.name if metadata and metadata.sender else format_full_name(student)
        )
        if previous_name == "Participant" or has_common_word(previous_name, user.name):
            return False
        return not user.email or (student.email or user.email).lower() != user.email.lower()

    def _rank_evidence(self, user: LmsUser) -> float:
        """Return a sort key, so that a weak match never takes a student from a stronger one.

        Existing links rank first, because correcting one may free a student for another user.
        """
        evidence = [self.index.find_linked_student(user), *self.index.match_by_ids(user)]
        return next((rank for rank, matches in enumerate(evidence) if matches), math.inf)

    def format_ambiguity_title(self) -> str:
        """Return the heading under which `ambiguous_ids` are reported."""
        return f"Kept apart, as others have the same name ({self.lms.namesake_remedy})"

    def _is_wrong_link(self, student_id: str, user: LmsUser) -> bool:
        """Return whether an email or a username contradicts a link that was made without it."""
        if student_id not in self.students:
            return False
        if self.lms.has_separate_logins and not user.id:
            collected_ids = self.index.download_linked_ids
            return (
                student_id not in collected_ids
                and self._find_unique_id_match(user) in collected_ids
            )
        if self.lms.has_per_lab_ids and user.is_group:
            return not self.index.is_provisional(student_id)
        if not self.lms.has_per_lab_ids or not user.email:
            return False
        if email := self.students[student_id].email:
            return email.casefold() != _sanitize_field(user.email).casefold()
        return self._find_unique_id_match(user) is not None

    def _find_unique_id_match(self, user: LmsUser) -> str | None:
        unique_matches = (
            student_ids[0] for student_ids in self.index.match_by_ids(user) if len(student_ids) == 1
        )
        return next(filter(self._is_available, unique_matches), None)

    def _is_available(self, student_id: str) -> bool:
        return student_id in self.students and student_id not in self._assigned_ids

    def _find_existing_student(self, user: LmsUser, name_counts: Counter[str]) -> str | None:
        id_match = self._find_unique_id_match(user)
        student_id = id_match or self.index.match_by_name(user, name_counts)
        if not student_id or not self._is_available(student_id):
            return None
        if self.lms.has_separate_logins:
            history = self.index.history
            other_ids = set(history.verified_ids) - {student_id}
            history.verified_ids = sorted(other_ids | {student_id} if id_match else other_ids)
        return student_id

    def _generate_id(self, user: LmsUser, name_counts: Counter[str]) -> str:
        """Return an unused student id that is safe in paths, globs, URLs and scripts.

        nbgrader does not escape student ids in any of them.
        """
        slug = make_slug(user.name)
        lms_id = user.id or next(iter(user.logins), "") or user.email.partition("@")[0]
        lms_id = re.sub(r"[^A-Za-z0-9_.@-]", "-", lms_id)[:60].strip(".@-")
        is_unique_name = name_counts[make_name_key(user.name, self.lms)] == 1
        candidates = ["-".join(filter(None, [slug or "student", lms_id]))]
        if self.lms.has_username_ids and lms_id:
            candidates = [lms_id]
        elif self.lms.has_per_lab_ids and slug and is_unique_name:
            candidates = [slug, *candidates]
        numbered_ids = (f"{candidates[-1]}-{number}" for number in count(2))
        student_id = next(
            candidate
            for candidate in chain(candidates, numbered_ids)
            if candidate.casefold() not in self._used_ids
        )
        self._used_ids.add(student_id.casefold())
        self.new_ids.append(student_id)
        namesakes = self.index.find_students_by_name(user)
        available_ids = filter(self._is_available, namesakes)
        has_free_namesake = any(self.index.is_unlinked(match, user) for match in available_ids)
        has_only_name = self.lms.has_per_lab_ids and not user.email
        if has_free_namesake or (has_only_name and (namesakes or not is_unique_name)):
            self.ambiguous_ids.append(student_id)
        return student_id

    def _fill_student_details(self, student_id: str, user: LmsUser, is_permanent_id: bool) -> None:
        """Set the student's empty fields from `user`, keeping the instructor's values."""
        student = self.students.setdefault(student_id, Student(id=student_id))
        add_student(self.gradebook, student)
        stored_name = format_full_name(student)
        if user.last_name and (
            not student.first_name or is_anagram(stored_name, user.first_name + user.last_name)
        ):
            student.first_name = _sanitize_field(user.first_name)
            student.last_name = _sanitize_field(user.last_name)
        elif stored_name != user.name and stored_name in ("", re.sub("['’]", "", user.name)):
            # Moodle's zip drops the apostrophes that its worksheet has.
            student.first_name, _, student.last_name = _sanitize_field(user.name).rpartition(" ")
        if user.email and not student.email:
            student.email = _sanitize_field(user.email)
        if is_permanent_id and not student.lms_user_id:
            student.lms_user_id = _sanitize_field(user.id)

    def _transfer_student(self, source_id: str, target_id: str, user: LmsUser) -> bool:
        """Move submissions, grades and extensions to `target_id`. Return False on a conflict.

        A conflict is a lab for which both students have work. A Moodle link covers one lab, and a
        Brightspace link all labs.
        """
        if self.lms.has_per_lab_ids:
            if not self._move_submission(source_id, target_id, self.index.lab):
                return False
            self.index.download_linked_ids.discard(source_id)
        else:
            labs = list_labs(self.course, self.gradebook)
            if not all([self._move_submission(source_id, target_id, lab) for lab in labs]):
                return False
        scope, lms_ids = self.index.get_link_keys(user)
        self.index.links[scope].update(dict.fromkeys(lms_ids, target_id))
        student = self.students[source_id]
        is_linked = any(source_id in links.values() for links in self.index.links.values())
        is_enrolled = self.lms.has_per_lab_ids and student.email
        if not (is_linked or is_enrolled or student.submissions):
            delete_student(self.gradebook, self.students.pop(source_id))
        return True

    def _move_submission(self, source_id: str, target_id: str, lab: str) -> bool:
        source_row = find_submission(self.students[source_id], lab)
        target_row = find_submission(self.students[target_id], lab)
        source = SubmissionStore(self.course, lab, source_id)
        target = SubmissionStore(self.course, lab, target_id)
        has_work = source.current_directory.exists() or (source_row and source_row.notebooks)
        if has_work and (
            target.current_directory.exists() or (target_row and target_row.notebooks)
        ):
            return False
        if source_row:
            reassign_submission(
                self.gradebook, source_row, self.students[target_id], overwrite=bool(has_work)
            )
        if has_work:
            discard_feedback_zip(self.course, lab)
        moves = {source.attempts_directory: target.attempts_directory}
        for step in ("submitted", "autograded", "feedback"):
            source_path = self.course.get_directory(step, lab, source_id)
            moves[source_path] = self.course.get_directory(step, lab, target_id)
        for source_path, target_path in moves.items():
            if source_path.exists() and not target_path.exists():
                move_directory(source_path, target_path)
                with suppress(OSError):
                    source_path.parent.rmdir()
        return True


def _sanitize_field(text: str) -> str:
    """Replace control characters and angle brackets, because formgrader does not escape names."""
    text = replace_control_characters(" ".join(text.split()))
    return text.translate(str.maketrans("<>", "‹›"))[:128]
