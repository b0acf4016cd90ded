"""Base classes for an LMS's grade file, which has a row per user and a column per lab."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

from nbgrader.api import Gradebook

from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.gradebook.graded_cells import QUIZ_SUFFIX
from autograder.gradebook.status import LabSummary
from autograder.lms.grade_column import GradeColumn, write_scores
from autograder.lms.identity_history import load_history
from autograder.lms.student_index import Links, StudentIndex, count_names
from autograder.lms.submission_store import Sender, load_senders
from autograder.lms.users import Lms, LmsUser
from autograder.utils.csv_table import CsvRow, CsvTable
from autograder.utils.errors import UserError
from autograder.utils.storage import JsonFormat, Key
from autograder.utils.text import normalize_name, split_ascii_words
from gdutils.notebook.cells import read_cells

EMAIL_PATTERN = re.compile(r"[^\s@]+@[^\s@]+")
_COLUMN_TITLES_PATH = Path(STATE_DIRECTORY, "lms_columns.json")  # The --column values, by lab.
GROUP_HEADINGS = {"group", "groups", "groupname", "team", "teamname"}
_STOP_WORDS = {"lab", "assignment", "homework", "hw", "and"}
_QUIZ_WORD = "quiz"


@dataclass(frozen=True)
class _ColumnFile:
    titles_by_lab: Annotated[dict[str, str], Key("titles")]


_COLUMN_FORMAT = JsonFormat(_ColumnFile, [lambda titles: {"titles": titles}], "Delete it.")


class GradeFile(ABC):
    """Read users from an LMS's grade file, and write scores into its `table`."""

    lms: ClassVar[Lms]
    description: ClassVar[str]
    upload_menu: ClassVar[str]
    header_priority: ClassVar[int] = 0  # If several classes match a header, the highest wins.
    missing_names_remedy: ClassVar[str] = ""  # Set if a roster cannot do without names.

    def __init__(self, path: Path) -> None:
        self.table = CsvTable(path, self.description, self.is_header)

    @staticmethod
    @abstractmethod
    def is_header(row: CsvRow, next_row: CsvRow) -> bool:
        """Return whether `row`, followed by `next_row`, is this file type's header."""

    @abstractmethod
    def get_users(self) -> dict[CsvRow, LmsUser]:
        """Return the user in each row."""

    def confirm_senders(self, course: Course, gradebook: Gradebook, lab: str = "") -> str:
        """If the file is for one lab, apply it to that lab's collected work, and return the lab.

        `lab` is the lab if the caller knows it. A file for the whole course returns "".
        """
        return ""

    @abstractmethod
    def write_grades(
        self, course: Course, labs: list[LabSummary], links: Links, title: str
    ) -> list[str]:
        """Set the scores in `table`, and return a report. `title` names a single lab's column."""


class CourseGradeFile(GradeFile):
    """Read and update a grade file with a column for each assignment of the course."""

    @abstractmethod
    def parse_users(self) -> dict[CsvRow, LmsUser]:
        """Return the user in each row, without groups."""

    def list_group_columns(self) -> list[int]:
        """Return the indexes of the columns that can hold a group's name."""
        return [i for i, heading in enumerate(self.table.headings) if heading in GROUP_HEADINGS]

    def get_users(self) -> dict[CsvRow, LmsUser]:
        """Return the user in each row, with the groups that the row names."""
        columns = self.list_group_columns()
        return {
            row: replace(user, is_listed=True, groups=tuple((i, row[i]) for i in columns if row[i]))
            for row, user in self.parse_users().items()
        }

    @abstractmethod
    def get_assignment_titles(self) -> dict[int, str]:
        """Return the title of each assignment column, by column index."""

    @abstractmethod
    def get_grade_column(self, index: int) -> GradeColumn:
        """Return the column at `index`, with its maximum points."""

    def add_column(self, lab: LabSummary) -> int | None:
        """Add a column for `lab` and return its index, or None if the LMS would ignore it."""
        return None

    def write_grades(
        self, course: Course, labs: list[LabSummary], links: Links, title: str
    ) -> list[str]:
        """Write each lab's scores into its column, and store `title` for later exports."""
        reports, missing_labs, users = [], [], self.get_users()
        stored = _COLUMN_FORMAT.read_file(course.root / _COLUMN_TITLES_PATH)
        titles_by_lab = stored.titles_by_lab if stored else {}
        if title:
            if not self._find_columns_by_title(title):
                remedy = "Give its heading in full"
                raise UserError(f"{self.table.path} has no column {title!r}. {remedy}.")
            titles_by_lab[labs[0].lab] = title
        for lab in labs:
            column_index = self._find_column(
                lab.lab,
                _read_lab_title(course, lab.lab.removesuffix(QUIZ_SUFFIX)),
                titles_by_lab.get(lab.lab),
            )
            notices = []
            if column_index is None and (column_index := self.add_column(lab)) is not None:
                notices = [
                    f"No column is named for {lab.lab}, so one is added as a new assignment."
                ]
            if column_index is None:
                missing_labs.append(lab.lab)
                continue
            students = (summary.student for summary in lab.students + lab.members)
            index = StudentIndex(students, links, load_history(course, self.lms), self.lms)
            rows, unmatched = _match_rows(users, index)
            unmatched |= _find_regrouped(lab, load_senders(course, lab.lab, self.lms), rows, users)
            individuals = replace(lab, students=lab.individuals)
            reports.append(
                notices
                + write_scores(self.get_grade_column(column_index), individuals, rows, unmatched)
            )
        if missing_labs:
            message = (
                f"No column in {self.table.path} is named for {', '.join(missing_labs)}. "
                f"Make one in {self.lms} and download the file again, "
                "or name one: --lab LAB --column TITLE."
            )
            if not reports:
                raise UserError(message)
            reports.append([message])
        if title:
            _COLUMN_FORMAT.write_file(course.root / _COLUMN_TITLES_PATH, _ColumnFile(titles_by_lab))
        return [line for report in reports for line in ("", *report)][1:]

    def _find_columns_by_title(self, title: str) -> list[int]:
        titles, headings = self.get_assignment_titles(), self.table.headings
        return [
            i for i in titles if normalize_name(title) in (normalize_name(titles[i]), headings[i])
        ]

    def _find_column(self, lab: str, lab_title: str, stored_title: str | None) -> int | None:
        """Return the column whose title has the words of `lab` or `lab_title`, or None.

        Raise UserError if several columns match, or if a title is only similar.
        """
        table, find_columns = self.table, self._find_columns_by_title
        exact_matches = find_columns(stored_title or lab) or find_columns(lab)
        (numbers, name_tokens), (_, title_tokens) = _tokenize_title(lab), _tokenize_title(lab_title)
        is_quiz = lab.endswith(QUIZ_SUFFIX)
        if is_quiz:
            title_tokens.add(_QUIZ_WORD)
        lab_tokens, token_matches, partial_matches = (name_tokens, title_tokens), [], []
        for i, heading in self.get_assignment_titles().items():
            if heading == table.header[i]:  # The LMS has not marked it as an assignment.
                continue
            heading_numbers, heading_tokens = _tokenize_title(heading)
            if is_quiz and _QUIZ_WORD not in heading_tokens:
                continue  # This may be the lab's column, which has all the quiz's other words.
            has_same_tokens = heading_tokens and heading_tokens in lab_tokens
            has_all_tokens = any(tokens and tokens <= heading_tokens for tokens in lab_tokens)
            has_lab_number = numbers and heading_numbers == numbers and "lab" in heading.lower()
            if is_quiz and has_lab_number and heading_tokens == {_QUIZ_WORD}:
                token_matches.append(i)  # Such as "Lab 2 quiz".
            elif has_same_tokens and heading_numbers <= numbers:
                token_matches.append(i)
            elif has_all_tokens or has_lab_number:
                partial_matches.append(i)
        if len(matches := exact_matches or token_matches) == 1:
            return matches[0]
        if matches or partial_matches:
            choices = " or ".join(f'"{table.header[i]}"' for i in matches or partial_matches)
            raise UserError(
                f"Is {choices} the column for {lab}? Say so once: --lab {lab} --column TITLE."
            )
        return None


def _match_rows(
    users: dict[CsvRow, LmsUser], index: StudentIndex
) -> tuple[dict[str, list[CsvRow]], dict[str, str]]:
    """Return each student's best-matching rows, and a reason for each ambiguous student."""
    rows_by_rank: dict[str, dict[int, list[CsvRow]]] = defaultdict(lambda: defaultdict(list))
    name_counts, reasons = count_names(users.values(), index.lms), {}
    for row, user in users.items():
        linked_id = index.find_linked_student(user)
        candidates = [[linked_id] if linked_id else [], *index.match_by_ids(user)]
        if not any(candidates) and (name_match := index.match_by_name(user, name_counts)):
            candidates.append([name_match])
        for rank, student_ids in enumerate(candidates):
            for student_id in student_ids:
                rows_by_rank[student_id][rank].append(row)
        for student_id in index.find_students_by_name(user):
            reasons[student_id] = (
                f"shares a name. Say who it is: `nbgrader db student add {student_id} "
                "--lms-user-id USERNAME`."
            )
    rows = {student_id: matches[min(matches)] for student_id, matches in rows_by_rank.items()}
    return rows, {
        student_id: reason for student_id, reason in reasons.items() if student_id not in rows
    }


def _find_regrouped(
    lab: LabSummary,
    senders: dict[str, Sender],
    rows: dict[str, list[CsvRow]],
    users: dict[CsvRow, LmsUser],
) -> dict[str, str]:
    """Return a reason, by student id, for each member whose row names only other groups."""
    reasons = {}
    for member in lab.members:
        sender = senders.get(member.group)
        names = [name for row in rows.get(member.student.id, []) for _, name in users[row].groups]
        if sender and names and not any(map(sender.is_named, names)):
            reasons[member.student.id] = (
                f"was in {member.group} when {lab.lab} was collected, and is in another group "
                "now. If the new groups apply to it, collect it again with --force."
            )
    return reasons


def _read_lab_title(course: Course, lab: str) -> str:
    """Return the heading of the released notebook, such as `Lab 2: Fitting a line`, or `lab`."""
    path = course.get_directory("release", lab) / f"{lab}.ipynb"
    first_source = read_cells(path.read_bytes())[0].source if path.is_file() else ""
    return first_source.partition("\n")[0] if first_source.startswith("# ") else lab


def _tokenize_title(title: str) -> tuple[set[str], set[str]]:
    tokens = re.findall(r"\d+|[a-z]+", " ".join(split_ascii_words(title)))
    numbers = {token.lstrip("0") for token in tokens if token.isdigit()}
    return numbers, {token for token in tokens if not token.isdigit()} - _STOP_WORDS


def find_first_email(*cells: str) -> str:
    """Return the first of `cells` that is an email address, or ""."""
    return next(filter(EMAIL_PATTERN.fullmatch, cells), "")
