"""Parse Blackboard's downloads and its grade file (CSV, or tab-separated text named .xls).

Submitted files are named `TITLE_USERNAME_attempt_TIME_FILE`, with "attempt" in the instructor's
language. Both the title and the username may contain underscores. The receipt that comes with each
attempt, `TITLE_USERNAME_attempt_TIME.txt`, shows where the username begins.
"""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from autograder.lms.archives import ArchiveMember
from autograder.lms.backend import LmsBackend
from autograder.lms.downloads import INVALID_DATE, ParsedFilename, ParseFailure
from autograder.lms.grade_column import GradeColumn
from autograder.lms.grade_file import CourseGradeFile, find_first_email
from autograder.lms.users import Lms, LmsUser
from autograder.utils.csv_table import CsvRow
from autograder.utils.text import decode_bytes, normalize_name
from autograder.worker.job import RECEIPT_FILENAME

# Such as `Lab 2 [Total Pts: 45 Score] |409581`. Without that id Blackboard makes a text column.
_HEADING_PATTERN = re.compile(
    r"(?P<title>.*?)\s*(?:\[[^\[\]\d]*(?P<points>\d[\d.,]*)(?P<display>[^\[\]]*)\])?\s*\|\s*\d+",
    re.S,
)
_CALCULATED_PATTERN = re.compile(r"\[total pts: up to", re.IGNORECASE)
_NON_NUMERIC_DISPLAYS = {"percentage", "letter", "text", "completeincomplete"}
_UNGRADED_PATTERN = re.compile(
    r"(needs (grading|marking)|in progress|ready to post).*|-*", re.IGNORECASE
)
_PATH_PATTERN = re.compile(
    r"(?P<stem>.+?)_[^\d_]{1,30}_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))", re.S
)
_RECEIPT_PATTERN = re.compile(r"[^:：]*[:：]\s*(.*?)\s?[(（]([^()（）]+)[)）]\s*")
_MAX_RECEIPT_BYTES = 2**20
_NO_RECEIPT = ParseFailure(
    "does not show where the username begins. Keep Blackboard's .txt files in the download, "
    "or run `gdlabs roster FILE`"
)
BLACKBOARD = Lms("Blackboard", has_username_ids=True)


class BlackboardGrades(CourseGradeFile):
    """Read and update Blackboard's Grade Center download."""

    lms = BLACKBOARD
    description = "Blackboard's Grade Center download"
    upload_menu = "Grade Center > Work Offline > Upload"

    @staticmethod
    def is_header(row: CsvRow, next_row: CsvRow) -> bool:
        """Return whether `row` has the headings of Blackboard's grade file."""
        headings = set(map(normalize_name, row.cells))
        if "username" in headings:
            return not headings & {"identifier", "endoflineindicator", "orgdefinedid"} and (
                "lastname" in headings or any(map(_HEADING_PATTERN.fullmatch, row.cells))
            )
        return any(map(_HEADING_PATTERN.fullmatch, row.cells[3:]))

    def parse_users(self) -> dict[CsvRow, LmsUser]:
        """Return the user in each row that is a student's."""
        find_column = self.table.find_column
        last_name_column, first_name_column = find_column("Last Name"), find_column("First Name")
        username_column = find_column("Username")
        if username_column is None:  # In a translated file, these are the first three columns.
            if last_name_column is not None or first_name_column is not None:
                raise self.table.create_row_error(
                    self.table.header, "has no Username, which Blackboard needs"
                )
            last_name_column, first_name_column, username_column = range(3)
        student_id_column = find_column("Student ID")
        email_column = find_column("Email", "Email Address")
        section_column = find_column("Section", "Child Course ID")
        return {
            row: LmsUser(
                row[username_column],
                f"{row[first_name_column]} {row[last_name_column]}".strip(),
                find_first_email(row[email_column], row[username_column]),
                tuple(filter(None, [row[student_id_column]])),
                *(row[first_name_column], row[last_name_column], row[section_column]),
            )
            for row in self.table.rows
            if row[username_column] and not row[username_column].endswith("_previewuser")
        }

    def _match_headings(self) -> dict[int, re.Match[str]]:
        cells = enumerate(self.table.header.cells)
        matches = {
            i: _HEADING_PATTERN.fullmatch(cell)
            for i, cell in cells
            if not _CALCULATED_PATTERN.search(cell)
        }
        return {i: match for i, match in matches.items() if match}

    def get_assignment_titles(self) -> dict[int, str]:
        """Return the title of each assignment column, by column index."""
        return {i: match["title"] for i, match in self._match_headings().items()}

    def get_grade_column(self, index: int) -> GradeColumn:
        """Return the column at `index`, with its maximum points."""
        table, match = self.table, self._match_headings()[index]
        if normalize_name(display_format := match["display"] or "") in _NON_NUMERIC_DISPLAYS:
            remedy = "Set its primary display to Score, and download the file again"
            raise table.create_row_error(
                table.header, f"shows {match['title']} as {display_format.strip()}. {remedy}"
            )
        return GradeColumn(
            table, index, match["points"] or "", table.header, empty_pattern=_UNGRADED_PATTERN
        )


def _parse_filenames(
    members: list[ArchiveMember], known_usernames: Collection[str]
) -> list[ParsedFilename | ParseFailure]:
    """Parse the name of each of `members`. `known_usernames` are in lower case."""
    matches = list(filter(None, (_PATH_PATTERN.fullmatch(member.parts[-1]) for member in members)))
    users_by_stem: dict[str, tuple[str, str]] = {}
    for match, member in zip(matches, members, strict=True):
        if not match["file"] and (receipt_user := _parse_receipt(member, match["stem"])):
            users_by_stem[match["stem"]] = receipt_user
    titles = {stem[: -len(username)] for stem, (username, _) in users_by_stem.items()}
    titles = titles or _infer_titles({match["stem"] for match in matches}, known_usernames)
    results: list[ParsedFilename | ParseFailure] = []
    for match in matches:
        stem = match["stem"]
        if stem in users_by_stem:
            candidates = [users_by_stem[stem]]
        else:
            candidates = [
                (stem.removeprefix(title), "") for title in titles if stem.startswith(title)
            ]
        if len(candidates) != 1:
            results.append(_NO_RECEIPT)
            continue
        try:
            time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
            results.append(ParsedFilename(*candidates[0], match["file"] or RECEIPT_FILENAME, time))
        except ValueError:
            results.append(INVALID_DATE)
    return results


def _parse_receipt(receipt: ArchiveMember, stem: str) -> tuple[str, str] | None:
    """Return the username and name in `Name: Jane Doe (jdoe)`; None for a group's `Team (Red)`."""
    text = decode_bytes(receipt.read()).unicode_markup if receipt.size <= _MAX_RECEIPT_BYTES else ""
    match = _RECEIPT_PATTERN.fullmatch((text or "").partition("\n")[0][:500])
    # The filename may have substitutes for the username's non-alphanumeric characters.
    if match and re.search(rf"_{re.sub('[^A-Za-z0-9]', '.', match[2])}$", stem, re.IGNORECASE):
        return match[2], match[1]
    return None


def _infer_titles(stems: set[str], known_usernames: Collection[str]) -> set[str]:
    """Return the title prefixes whose removal from `stems` gives the most `known_usernames`.

    If none gives any and there are several `stems`, return their longest common prefix.
    """
    common_prefix = os.path.commonprefix([stem[:-1] for stem in stems])
    titles = [common_prefix[: match.end()] for match in re.finditer("_", common_prefix)] or [""]
    match_counts = {
        title: sum(stem.removeprefix(title).casefold() in known_usernames for stem in stems)
        for title in titles
    }
    if not (max_count := max(match_counts.values())) and len(stems) > 1:
        return {titles[-1]}
    return {title for title in titles if match_counts[title] == max_count}


class BlackboardBackend(LmsBackend):
    """Implement the backend for Blackboard, which accepts no feedback zip."""

    lms, grade_file_class = BLACKBOARD, BlackboardGrades

    def matches_path(self, parts: list[str]) -> bool:
        """Return whether the path `parts` is in Blackboard's format."""
        return bool(_PATH_PATTERN.fullmatch(parts[-1]))

    def parse_paths(
        self, members: list[ArchiveMember], known_users: Mapping[str, str]
    ) -> Sequence[ParsedFilename | ParseFailure]:
        """Return the parsed path, or a failure, for each of `members`."""
        return _parse_filenames(members, known_users)


BACKEND = BlackboardBackend()
