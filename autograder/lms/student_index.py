"""Look up the gradebook students that match an LMS user, and store the links between them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Annotated

from nbgrader.api import Student

from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.lms.identity_history import RosterHistory
from autograder.lms.registry import GRADE_FILE_NAMES
from autograder.lms.users import Lms, LmsUser, fold_name, has_common_word, is_anagram, make_name_key
from autograder.utils.storage import JsonFormat, Key
from autograder.utils.text import format_full_name, normalize_name, split_ascii_words

Links = dict[str, dict[str, str]]  # Student ids by scope, then by LMS user id.
_LINKS_FILENAME = "lms_ids.json"


@dataclass(frozen=True)
class _LinkFile:
    links: Annotated[Links, Key("links")]


_FORMAT = JsonFormat(_LinkFile, [lambda links: {"links": links}])


def load_links(course: Course) -> Links:
    """Return the stored links. A scope without links maps to an empty dict."""
    stored = _FORMAT.read_file(course.root / STATE_DIRECTORY / _LINKS_FILENAME)
    return defaultdict(dict, stored.links if stored else {})


def save_links(course: Course, links: Links) -> None:
    """Store `links`, omitting empty scopes."""
    used_links = {scope: ids for scope, ids in sorted(links.items()) if ids}
    _FORMAT.write_file(course.root / STATE_DIRECTORY / _LINKS_FILENAME, _LinkFile(used_links))


def get_lab_scope(lms: Lms, lab: str) -> str:
    """Return the link scope for the ids of `lms` that are valid only for `lab`."""
    return f"{lms}/{lab}"


def make_slug(name: str) -> str:
    """Return the part of a generated student id that comes from `name`."""
    return "-".join(split_ascii_words(name))[:40].strip("-")


class StudentIndex:
    """Find gradebook students by LMS id, login, email or name, without modifying them."""

    def __init__(
        self,
        students: Iterable[Student],
        links: Links,
        history: RosterHistory,
        lms: Lms,
        lab: str = "",
        group_ids: Collection[str] = (),
    ) -> None:
        self.history, self.group_ids = history, group_ids
        self.students = {student.id: student for student in students}
        self.links, self.lms, self.lab = links, lms, lab
        self._ids_by_field: dict[tuple[str, str], list[str]] = defaultdict(list)
        for student_id, student in self.students.items():
            self._ids_by_field["name", make_name_key(format_full_name(student), lms)].append(
                student_id
            )
            self._ids_by_field["email", (student.email or "").casefold()].append(student_id)
            self._ids_by_field["id", student_id.casefold()].append(student_id)
            if not self._is_another_lms_id(student):
                self._ids_by_field["lms id", (student.lms_user_id or "").casefold()].append(
                    student_id
                )
        # The students already linked to a download's user id, and to a grade file's login.
        self.download_linked_ids = {
            *links[lms.name].values(),
            *links[get_lab_scope(lms, lab)].values(),
        }
        self.login_linked_ids = set(links[lms.login_scope].values())

    def _is_another_lms_id(self, student: Student) -> bool:
        """Return whether `lms_user_id` is from another LMS, whose numbers are unrelated."""
        lms_id, other_names = student.lms_user_id or "", GRADE_FILE_NAMES.keys() - {self.lms.name}
        return lms_id.isdecimal() and any(
            self.links[lms].get(lms_id) == student.id for lms in other_names
        )

    def get_user_names(self) -> dict[str, str]:
        """Return the students' names by each id, in lower case, that this LMS may use for them."""
        student_ids = {
            value: matches[0]
            for (field, value), matches in self._ids_by_field.items()
            if field in ("id", "lms id")
        }
        student_ids |= {
            user_id.casefold(): student_id
            for user_id, student_id in self.links[self.lms.name].items()
        }
        students = {
            user_id: self.students.get(student_id) for user_id, student_id in student_ids.items()
        }
        return {
            user_id: format_full_name(student) if student else ""
            for user_id, student in students.items()
        }

    def get_link_keys(self, user: LmsUser) -> tuple[str, list[str]]:
        """Return the scope of the links for `user`, and the user's ids in that scope."""
        if not user.id:
            logins = user.logins if self.lms.has_separate_logins else ()
            return self.lms.login_scope, [login.casefold() for login in logins]
        prefix = self.lms.anonymous_id_prefix
        is_per_lab = self.lms.has_per_lab_ids or bool(prefix and user.id.startswith(prefix))
        if self.lms.has_separate_logins:
            lab_links = self.links[get_lab_scope(self.lms, self.lab)]
            is_per_lab = user.is_group or user.id in lab_links or self._has_id_collision(user)
        return get_lab_scope(self.lms, self.lab) if is_per_lab else self.lms.name, [user.id]

    def _has_id_collision(self, user: LmsUser) -> bool:
        """Return whether the id of `user` is linked to a student with a different name.

        Brightspace numbers groups and users separately, so only the name distinguishes them. A name
        that the instructor entered is no evidence, because it need not be Brightspace's.
        """
        linked_id = self.links[self.lms.name].get(user.id, "")
        if linked_id not in self.students:
            return False
        is_named_by_lms = linked_id in self.login_linked_ids or linked_id.endswith(f"-{user.id}")
        names = format_full_name(self.students[linked_id]), linked_id.rpartition("-")[0]
        return is_named_by_lms and not any(
            has_common_word(user.name, name) for name in names if name
        )

    def find_linked_student(self, user: LmsUser) -> str | None:
        """Return the student id that is linked to `user`, or None."""
        scope, ids = self.get_link_keys(user)
        return next(filter(None, map(self.links[scope].get, ids)), None)

    def find_by_field(self, field: str, value: str) -> list[str]:
        """Return the ids of the students whose `field` equals `value`, ignoring case."""
        return self._ids_by_field[field, value.casefold()] if value else []

    def is_unlinked(self, student_id: str, user: LmsUser) -> bool:
        """Return whether `student_id` is free for `user`: two LMS users never share a student."""
        return student_id not in (self.download_linked_ids if user.id else self.login_linked_ids)

    def match_by_ids(self, user: LmsUser) -> list[list[str]]:
        """Return lists of unlinked students that share an id with `user`, strongest match first."""
        matches = []
        if not self.lms.has_per_lab_ids:  # Per-lab ids are not stored in the gradebook.
            # A numeric student id is not an LMS id if the student has an `lms_user_id`.
            id_matches = self.find_by_field("id", user.id)
            id_matches = [
                student_id
                for student_id in id_matches
                if not (student_id.isdecimal() and self.students[student_id].lms_user_id)
            ]
            matches += [self.find_by_field("lms id", user.id), id_matches]
        matches.append(self.find_by_field("email", user.email))
        for login in (*user.logins, user.email):
            for field in ("id", "email", "lms id"):
                matches.append(
                    [
                        student_id
                        for student_id in self.find_by_field(field, login)
                        if self._is_valid_login_match(student_id, login, user)
                    ]
                )
        return [
            [student_id for student_id in student_ids if self.is_unlinked(student_id, user)]
            for student_ids in matches
        ]

    def _is_valid_login_match(self, student_id: str, login: str, user: LmsUser) -> bool:
        """Require matching names if `login` is also the student's download id, maybe by chance."""
        if self.links[self.lms.name].get(login) != student_id:
            return True
        return is_anagram(format_full_name(self.students[student_id]), user.name)

    def find_students_by_name(self, user: LmsUser) -> list[str]:
        """Return the students with the name of `user`, except those that an email rules out."""
        if not self.lms.matches_by_name:
            return []
        return [
            student_id
            for student_id in self.find_by_name(user.name)
            if not (user.email and self.students[student_id].email)
            and user.is_group == (student_id in self.group_ids)
        ]

    def find_by_name(self, name: str) -> list[str]:
        """Return the ids of the students who are called `name`."""
        return [
            student_id
            for student_id in self.find_by_field("name", make_name_key(name, self.lms))
            if student_id in self.students
        ]

    def match_by_name(self, user: LmsUser, name_counts: Counter[str]) -> str | None:
        """Return the student with the name of `user`, if unique here and in `name_counts`."""
        key = make_name_key(user.name, self.lms)
        if (
            name_counts[key] > 1
            or len(self.find_by_field("name", key)) != 1
            or self.is_shared_name(user.name)
        ):
            return None
        match = next(
            (
                student_id
                for student_id in self.find_students_by_name(user)
                if self.is_unlinked(student_id, user)
            ),
            None,
        )
        # Only a roster can show that a name in two Moodle downloads belongs to one user.
        is_unlisted = fold_name(user.name, self.lms) not in self.history.logins_by_name
        if match and self.lms.has_per_lab_ids and is_unlisted and not user.is_group:
            return None if self.is_provisional(match) else match
        return match

    def is_shared_name(self, name: str) -> bool:
        """Return whether any file has shown two people called `name`."""
        return fold_name(name, self.lms) in self.history.shared_names

    def has_generated_id(self, student_id: str, user_id: str) -> bool:
        """Return whether `student_id` was generated for the download's user `user_id`."""
        return bool(re.search(rf"-{re.escape(user_id)}(-\d+)?$", student_id))

    def is_provisional(self, student_id: str) -> bool:
        """Return whether the student was created only from a name in a Moodle download."""
        student = self.students[student_id]
        slug = make_slug(format_full_name(student))
        pattern = rf"{slug or 'student'}(-\d+)*"
        return not student.email and bool(re.fullmatch(pattern, student_id))


def count_names(users: Iterable[LmsUser], lms: Lms) -> Counter[str]:
    """Count the distinct `users` by name key."""
    name_counts = Counter(make_name_key(user.name, lms) for user in set(users))
    name_counts["participant"] += 1  # Everyone's name under Moodle's anonymous marking.
    return name_counts


def is_same_person(student: Student, user: LmsUser) -> bool:
    """Return whether `student` has the email or the name of `user`."""
    is_same_email = user.email and user.email.casefold() == (student.email or "").casefold()
    return bool(is_same_email) or normalize_name(format_full_name(student)) == normalize_name(
        user.name
    )
