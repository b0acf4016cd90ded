"""Parse Moodle's downloads and its grading worksheet, the only file that identifies their senders.

A group's submission has the group's id where an individual's has the participant id. When feedback
is uploaded, Moodle would read that id as a participant's, and deliver it to the wrong student.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook

from autograder.course.directory import Course
from autograder.course.timestamps import parse_time
from autograder.gradebook.enrolment import load_groups
from autograder.gradebook.status import LabSummary
from autograder.lms.archives import ArchiveMember
from autograder.lms.backend import LmsBackend, NoAddressError
from autograder.lms.downloads import Download, ParsedFilename, ParseFailure, match_path_fields
from autograder.lms.enrolment import Enrolment, list_labs, load_student_index
from autograder.lms.grade_column import GradeColumn, write_scores
from autograder.lms.grade_file import EMAIL_PATTERN, GradeFile, find_first_email
from autograder.lms.identity_check import enrol_participants
from autograder.lms.student_index import Links, get_lab_scope, is_same_person
from autograder.lms.submission_store import (
    Sender,
    SubmissionStore,
    discard_feedback_zip,
    load_senders,
)
from autograder.lms.users import Lms, LmsUser, Participants, has_common_word
from autograder.utils.csv_table import CsvRow, parse_number
from autograder.utils.errors import UserError
from autograder.utils.text import format_full_name, normalize_name, split_ascii_words

_PARTICIPANT_PATTERN = re.compile(r"[^\W\d][^\d]{0,40}?([0-9]+)")
# In every language a draft's status is like `Draft (not submitted)`, and no other has brackets.
_DRAFT_PATTERN = re.compile(r"draft.*|[^\d(（]+[(（][^\d)）]+[)）]", re.IGNORECASE)
# Only one part of a status can hold a date, as in `Extension granted until: Monday, 5 ...`.
_EXTENSION_PATTERN = re.compile(r"(?:\D*[:：]|\D*)\s*(?=.*\d{4})(.+)")
# The heading of the status column in Moodle's most used languages, as `normalize_name` returns it.
_STATUS_HEADINGS = {"status", "statut", "estado", "estatus", "stato", "stav", "tila", "durum"}
_STATUS_HEADINGS |= {"статус", "состояние", "状态", "狀態", "ステータス", "상태"}
_NO_TRANSLATIONS = (
    "no non nein não nee nej nei ei ne nie nem nu false нет ні не όχι hayır tidak không "
    "لا خیر לא 否 不 いいえ 아니오 아니요 ไม่ ไม่ใช่"
)
_PATH_PATTERN = re.compile(
    r"(?P<name>.*?)_(?P<user>[0-9]+)_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?", re.S
)
MOODLE = Lms(
    "Moodle", has_per_lab_ids=True, namesake_remedy="to link them, collect with --moodle WORKSHEET"
)


class Worksheet(GradeFile):
    """Read and update Moodle's grading worksheet.

    Columns are found by their English headings, or else by their contents and Moodle's order:
    identifier, name, the site's custom fields, status, three dates if anyone has an override,
    group, marker, grade, maximum, workflow, whether the grade can be changed, time submitted,
    texts, time graded, comments.
    """

    lms = MOODLE
    header_priority = -1  # In other languages its headings are detected only by the next row.
    missing_names_remedy = "Give the worksheet of an assignment that is not marked anonymously"
    description = "Moodle's grading worksheet"
    upload_menu = "the assignment > Submissions > Upload grading worksheet"

    @staticmethod
    def is_header(row: CsvRow, next_row: CsvRow) -> bool:
        """Match the English heading, or any row above one that starts like `Participant 123`."""
        headings = [cell for cell in row.cells if cell]
        if "identifier" in map(normalize_name, headings):
            return len(headings) > 1
        is_data = [
            bool(_PARTICIPANT_PATTERN.fullmatch(table_row[0])) for table_row in (row, next_row)
        ]
        return len(headings) > 4 and is_data == [False, True]

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        find_column = self.table.find_column
        self._id_column = find_column("Identifier") or 0
        self.rows = [
            row for row in self.table.rows if _PARTICIPANT_PATTERN.fullmatch(row[self._id_column])
        ]
        self._name_column = find_column("Full name", "Name")
        self._email_column = find_column("Email address", "Email")
        self._status_column, self._group_column = find_column("Status"), find_column("Group")
        self._section_column = find_column("Section", "Group")
        self._grade_column = find_column("Grade")
        self._maximum_column = find_column("Maximum Grade")
        self._editable_column = find_column("Grade can be changed")
        self._time_column = find_column("Last modified (submission)")
        self._comment_column = find_column("Feedback comments")
        self._group_candidates: list[int] = []
        if find_column("Identifier") is None:
            self._infer_columns()

    def _infer_columns(self) -> None:
        columns = range(len(self.table.headings))
        cells = [[row[i] for row in self.rows] for i in columns]
        email_columns = (
            i for i in columns if any(cells[i]) and all(map(_is_email_or_blank, cells[i]))
        )
        self._name_column, self._email_column = 1, next(email_columns, None)
        # "Last modified (submission)" and "Last modified (grade)" have the same prefix.
        prefixes = [re.split("[(（]", cell)[0] for cell in self.table.header.cells]
        time_columns = (
            i for i in columns if prefixes[i] and prefixes[i] in prefixes[i + 1 : i + 9]
        )
        if time_column := next(time_columns, None):
            self._time_column, self._editable_column = time_column, time_column - 1
            comment_column = prefixes.index(prefixes[time_column], time_column + 1) + 1
            self._comment_column = comment_column if comment_column in columns else None
        # The maximum is the same number in every row, and follows the grade.
        for i in range(3, self._time_column or len(columns)):
            numbers = set(map(parse_number, cells[i]))
            if len(numbers) == 1 and None not in numbers:
                self._grade_column, self._maximum_column = i - 1, i
        indices_before_grade = range((self._email_column or 1) + 1, self._grade_column or 0)
        text_columns = [
            i
            for i in indices_before_grade
            if all(re.fullmatch(r"\D+", _strip_status_suffix(cell)) for cell in cells[i])
        ]
        # Custom profile fields, such as a department, precede the status and are also text.
        status_columns = [i for i in text_columns if self.table.headings[i] in _STATUS_HEADINGS]
        self._status_column = next(iter(status_columns or text_columns), None)
        self._group_candidates = [i for i in indices_before_grade if i > (self._status_column or 0)]

    def select_group_column(self, sender_names: Collection[str]) -> None:
        """Set a translated worksheet's group column to the one with the most `sender_names`.

        The names must be results of `normalize_name`. The neighbouring columns are optional, so
        the index is not fixed.
        """
        match_counts = {
            index: len({normalize_name(row[index]) for row in self.rows}.intersection(sender_names))
            for index in self._group_candidates
        }
        if any(match_counts.values()):
            self._group_column = max(match_counts, key=match_counts.__getitem__)

    def get_users(self) -> dict[CsvRow, LmsUser]:
        """Return the participant in each row, omitting exact duplicates."""
        return {row: self.parse_user(row) for row in self.get_rows_by_id().values()}

    def parse_user(self, row: CsvRow) -> LmsUser:
        """Return the participant in `row`."""
        participant_id = re.sub(r"\D", "", row[self._id_column]).lstrip("0")
        email = find_first_email(row[self._email_column])
        name, section = row[self._name_column], row[self._section_column]
        return LmsUser(participant_id, name, email, section=section, is_listed=True)

    def get_rows_by_id(self) -> dict[str, CsvRow]:
        """Return the rows by participant id. Raise UserError if two different rows share an id."""
        rows: dict[str, CsvRow] = {}
        for row in self.rows:
            if rows.setdefault(self.parse_user(row).id, row).cells != row.cells:
                raise self.table.create_row_error(
                    row, f"repeats {row[self._id_column]}. Delete one of the two"
                )
        return rows

    def get_group_name(self, row: CsvRow) -> str:
        """Return the group name in `row`, or "" if it has none."""
        return row[self._group_column]

    def is_draft(self, row: CsvRow) -> bool:
        """Return whether the status in `row` is that of a draft."""
        return bool(_DRAFT_PATTERN.fullmatch(_strip_status_suffix(row[self._status_column])))

    def is_name_compatible(self, row: CsvRow, name: str) -> bool:
        """Return whether the sender `name` can be the participant in `row`.

        The id is not enough, because a group's download has its id in place of a participant's.
        """
        if self._is_in_group(row, name):
            return False
        listed_name = row[self._name_column]
        if not (listed_name and split_ascii_words(name)):
            return True
        return has_common_word(name, f"{listed_name} {row[self._id_column]}")

    def _is_in_group(self, row: CsvRow, name: str) -> bool:
        group_name = self.get_group_name(row)
        return bool(group_name) and normalize_name(group_name) == normalize_name(name)

    def parse_submission_time(self, row: CsvRow) -> datetime | None:
        """Return the submission time in `row`, or None if it has none."""
        cell = row[self._time_column]
        return None if cell in ("", "-") else self._parse_time(row, cell)

    def parse_extension(self, row: CsvRow) -> datetime | None:
        """Return the extended due date in the status of `row`, or None if it has none."""
        parts = re.split(r" -(?! \d\d?:)", row[self._status_column][:300])
        match = next(filter(None, map(_EXTENSION_PATTERN.fullmatch, parts)), None)
        return self._parse_time(row, match[1]) if match else None

    def _parse_time(self, row: CsvRow, text: str) -> datetime:
        try:
            return parse_time(text)
        except ValueError as error:
            remedy = "Use the worksheet as Moodle gave it, or write times like 2025-10-31 23:59"
            raise self.table.create_row_error(
                row, f"has {text[:60]!r}, which {error}. {remedy}"
            ) from None

    def confirm_senders(self, course: Course, gradebook: Gradebook, lab: str = "") -> str:
        """Apply the worksheet to `lab`, or else to the lab that it matches; return that lab."""
        worksheet_lab = lab or _find_worksheet_lab(
            course, gradebook, list(self.get_users().values())
        )
        if worksheet_lab:
            _confirm_senders(course, gradebook, worksheet_lab, self, include_groups=bool(lab))
        return worksheet_lab

    def write_grades(
        self, course: Course, labs: list[LabSummary], links: Links, title: str
    ) -> list[str]:
        """Write the scores of the one lab in `labs` whose participant ids match the worksheet's."""
        if title:
            raise UserError("A worksheet has one column for grades. Leave out --column.")
        candidates = []
        for lab in labs:
            lab_links = links[get_lab_scope(self.lms, lab.lab)]
            senders = load_senders(course, lab.lab, self.lms)
            groups = self._find_group_rows(senders)
            rows = self._match_rows(lab, lab_links) | groups
            for student_id, sender in senders.items():
                if student_id not in groups and sender.user_id not in sender.reply_to:
                    rows.pop(student_id, None)  # Its id is, or could be, a group's.
            if len(labs) == 1 or any(map(rows.get, lab_links.values())):
                candidates.append((lab, rows, groups))
        if len(candidates) != 1:
            raise UserError(f"It is not clear which lab {self.table.path} is for. Add --lab LAB.")
        lab, rows, groups = candidates[0]
        return write_scores(self._get_grade_column(), lab, rows, {}, groups)

    def _find_group_rows(self, senders: dict[str, Sender]) -> dict[str, list[CsvRow]]:
        """Return, by each submitting group's student id, the rows of its members when collected."""
        self.select_group_column({normalize_name(sender.name) for sender in senders.values()})
        rows, groups = self.get_rows_by_id(), defaultdict(list)
        for student_id, sender in senders.items():
            for row in filter(None, map(rows.get, sender.reply_to)):
                if self._is_in_group(row, sender.name):
                    groups[student_id].append(row)
        return groups

    def _get_grade_column(self) -> GradeColumn:
        table = self.table
        if self._grade_column is None or table.find_column("Scale") is not None:
            raise UserError(
                f"{table.path} has no column for a grade in points. "
                "Set the assignment's grade type to Point, and download the worksheet again."
            )
        skip_reasons, negative_values = {}, set(_NO_TRANSLATIONS.split())
        for row in self.rows:
            if self.is_draft(row):
                skip_reasons[row] = "is a draft in Moodle, and was never submitted."
            elif row[self._editable_column].casefold() in negative_values:
                skip_reasons[row] = "Moodle would skip it: the grade is locked or overridden there."
        row = next((row for row in self.rows if row[self._maximum_column]), table.header)
        maximum = row[self._maximum_column] if row is not table.header else ""
        return GradeColumn(
            table,
            self._grade_column,
            maximum,
            row,
            is_capped=True,
            skip_reasons=skip_reasons,
            comment_index=self._comment_column,
        )

    def _match_rows(self, lab: LabSummary, links: dict[str, str]) -> dict[str, list[CsvRow]]:
        """Return each student's rows by participant id, or by email for work not from Moodle."""
        rows_by_key: dict[str, list[CsvRow]] = defaultdict(list)
        for row in self.rows:
            user = self.parse_user(row)
            for key in filter(None, (user.id, user.email.casefold())):
                rows_by_key[key].append(row)
        participant_ids = {student: participant for participant, student in links.items()}
        rows = {}
        for student in (summary.student for summary in lab.students):
            email = (student.email or student.id).casefold()
            if student.id in participant_ids:
                rows[student.id] = [
                    row
                    for row in rows_by_key[participant_ids[student.id]]
                    if row in rows_by_key[email]
                    or self.is_name_compatible(row, format_full_name(student))
                ]
            elif "@" in email:
                rows[student.id] = rows_by_key[email]
        return rows


def _is_email_or_blank(cell: str) -> bool:
    return not cell or bool(EMAIL_PATTERN.fullmatch(cell))


def _strip_status_suffix(status: str) -> str:
    """Return the first part of a status such as `Submitted for grading - 2 days late - Graded`."""
    return status.partition(" - ")[0].strip()


def _match_worksheet(senders: list[LmsUser], worksheet: Worksheet) -> Participants:
    """Find the rows of each of `senders`, who are either all groups or all individuals."""
    participants, rows = Participants({user: user for user in senders}), worksheet.get_rows_by_id()
    name_counts = Counter(normalize_name(user.name) for user in senders)
    sender_ids = {user.id for user in senders}
    worksheet.select_group_column(name_counts)
    rows_by_group = defaultdict(list)
    for row in rows.values():
        if group_name := normalize_name(worksheet.get_group_name(row)):
            rows_by_group[group_name].append(row)
    is_group_assignment = not rows_by_group.keys().isdisjoint(name_counts)

    def clear_conflicting_id(user: LmsUser) -> LmsUser:
        """Clear an id that is also a group's, so that `user` is not linked to its submission."""
        return replace(user, id="") if user.id in sender_ids else user

    for user in senders:
        name = normalize_name(user.name)
        if is_group_assignment:
            participants.senders[user], matches = replace(user, is_group=True), rows_by_group[name]
            if name_counts[name] > 1 or len(set(map(worksheet.get_group_name, matches))) != 1:
                continue
            participants.members[user] = [
                clear_conflicting_id(worksheet.parse_user(row)) for row in matches
            ]
        elif user.id in rows and worksheet.is_name_compatible(rows[user.id], user.name):
            matches = [rows.pop(user.id)]
            listed_user = worksheet.parse_user(matches[0])
            # The worksheet has the punctuation, but a spreadsheet may have corrupted accents.
            is_same_name = normalize_name(listed_user.name) == name
            participants.senders[user] = (
                listed_user if is_same_name else replace(listed_user, name=user.name)
            )
        else:
            continue
        participants.times[user] = worksheet.parse_submission_time(matches[0])
        recipients = map(worksheet.parse_user, matches)
        participants.reply_to[user] = {recipient.id: recipient.name for recipient in recipients}
        if worksheet.is_draft(matches[0]):
            participants.drafts.add(user)
        if due_dates := list(filter(None, map(worksheet.parse_extension, matches))):
            participants.extensions[user] = max(due_dates)
    classmates = map(worksheet.parse_user, rows.values())
    participants.classmates = [clear_conflicting_id(user) for user in classmates if user.email]
    return participants


def _confirm_senders(
    course: Course, gradebook: Gradebook, lab: str, worksheet: Worksheet, include_groups: bool
) -> None:
    """Apply the worksheet of `lab` to the work that was collected without it.

    A group has the same id in every lab, so `include_groups` requires that `lab` is certain.
    """
    senders = {
        LmsUser(sender.user_id, sender.name): (student_id, sender)
        for student_id, sender in load_senders(course, lab, MOODLE).items()
    }
    participants = _match_worksheet(list(senders), worksheet)
    known_groups, pending = load_groups(course).get(lab, {}), Participants()
    for user, reply_to in participants.reply_to.items():
        student_id, sender = senders[user]
        is_group = user in participants.members
        # A released version recorded the addresses of a group's members, but not the group.
        is_complete = sender.reply_to and (not is_group or student_id in known_groups)
        if is_complete or (is_group and not include_groups):
            continue
        pending.senders[user] = participants.senders[user]
        pending.reply_to[user] = sender.reply_to or reply_to
        if is_group and pending.reply_to[user].keys() == reply_to.keys():
            pending.members[user] = participants.members[user]
    if not pending.senders:
        return
    enrolment = Enrolment(course, gradebook, load_student_index(course, gradebook, MOODLE, lab))
    student_ids = enrol_participants(enrolment, pending)
    for user, listed_user in pending.senders.items():
        sender = replace(senders[user][1], reply_to=pending.reply_to[user])
        SubmissionStore(course, lab, student_ids[listed_user]).set_sender(sender)
    discard_feedback_zip(course, lab)


def _find_worksheet_lab(course: Course, gradebook: Gradebook, users: list[LmsUser]) -> str:
    """Return the collected lab whose participant ids match most `users`, or "" for a tie."""
    index = load_student_index(course, gradebook, MOODLE)

    def count_matches(lab: str) -> int:
        links = index.links[get_lab_scope(MOODLE, lab)]
        pairs = ((user, index.students.get(links.get(user.id, ""))) for user in users)
        return sum(is_same_person(student, user) for user, student in pairs if student)

    match_counts = {lab: count_matches(lab) for lab in list_labs(course, gradebook)}
    best_labs = [
        lab for lab, count in match_counts.items() if count and count == max(match_counts.values())
    ]
    return best_labs[0] if len(best_labs) == 1 else ""


class MoodleBackend(LmsBackend):
    """Implement the backend for Moodle."""

    lms, grade_file_class = MOODLE, Worksheet
    feedback_instructions = (
        "In Moodle, open the assignment's submissions and choose Upload multiple feedback files "
        "in a zip.",
        "For that, Feedback files must be ticked in the assignment's settings.",
    )

    def matches_path(self, parts: list[str]) -> bool:
        """Return whether the path `parts` is in Moodle's format."""
        return bool(match_path_fields(_PATH_PATTERN, parts))

    def parse_paths(
        self, members: list[ArchiveMember], known_users: Mapping[str, str]
    ) -> Sequence[ParsedFilename | ParseFailure]:
        """Return the parsed path, or a failure, for each of `members`."""
        matches = (match_path_fields(_PATH_PATTERN, member.parts) for member in members)
        return [ParsedFilename(match["user"], match["name"], match["file"]) for match in matches]

    def identify_senders(
        self, download: Download, worksheet_path: Path | None, previous_senders: Collection[Sender]
    ) -> Participants:
        """Match the senders to the worksheet, which also gives each submission's time."""
        senders = list(download.submissions)
        if not worksheet_path:  # Keep the addresses that an earlier worksheet confirmed.
            confirmed = {
                LmsUser(sender.user_id, sender.name): sender.reply_to
                for sender in previous_senders
                if sender.reply_to
            }
            reply_to = {user: confirmed[user] for user in senders if user in confirmed}
            return Participants({user: user for user in senders}, reply_to)
        worksheet = Worksheet(worksheet_path)
        participants = _match_worksheet(senders, worksheet)
        if not participants.reply_to:
            raise UserError(
                f"Nobody in the download is in {worksheet_path}. Give this assignment's worksheet."
            )
        for user, time in participants.times.items():
            download.submissions[user][-1].time = time
        return replace(participants, worksheet_users=list(worksheet.get_users().values()))

    def list_feedback_directories(self, sender: Sender) -> list[str]:
        """Return a directory for each participant that a worksheet confirmed for `sender`."""
        if not sender.reply_to:
            raise NoAddressError(
                "could be a group, whose id is also a participant's. "
                "Collect again with --moodle WORKSHEET."
            )
        # Moodle reads the text after the first underscore as the participant id.
        names = {user_id: re.sub(r"[_/\\]", " ", name) for user_id, name in sender.reply_to.items()}
        return [f"{name}_{user_id}_assignsubmission_file" for user_id, name in names.items()]


BACKEND = MoodleBackend()
