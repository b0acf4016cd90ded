"""Parse Brightspace's downloads and its grade export, which have no user id in common."""

import re
from collections.abc import Mapping, Sequence

from autograder.course.timestamps import parse_time
from autograder.lms.archives import ArchiveMember
from autograder.lms.backend import LmsBackend
from autograder.lms.downloads import INVALID_DATE, ParsedFilename, ParseFailure, match_path_fields
from autograder.lms.grade_column import GradeColumn
from autograder.lms.grade_file import CourseGradeFile, find_first_email
from autograder.lms.users import Lms, LmsUser
from autograder.utils.csv_table import CsvRow
from autograder.utils.text import normalize_name

# Such as `Lab 2 Points Grade <Numeric MaxPoints:10 Weight:5>`.
_HEADING_PATTERN = re.compile(r"(.+?)[\s_]+Points[\s_]Grade\s*(?:<(.*)>)?", re.IGNORECASE | re.S)
_MAX_POINTS_PATTERN = re.compile(r"Max[\s_]?Points:?[\s_]*([\d.,]+)", re.IGNORECASE)
_GRADE_HEADING_PATTERN = re.compile(
    r"\b(Grade|Symbol|Numerator|Denominator)\s*(<.*>)?$", re.I | re.S
)
_USER_HEADINGS = {"orgdefinedid", "username", "lastname", "firstname", "email"}
_USER_HEADINGS |= {"section", "sections", "sectionmembership", "endoflineindicator"}
_PATH_PATTERN = re.compile(
    r"(?P<directory>(?P<user>[0-9]+)-\d+ - (?P<name>.*?) ?- (?P<day>(?:(?! - ).){6,40}?)\s"
    r"(?P<hour>\d\d?)(?:[:_.]| ?h ?)?(?P<minute>\d\d)(?P<meridiem>\s?[AP]\.?\s?M\.?)?)"
    r"(?: ?- ?(?P<file>.+))?",
    re.S | re.I,
)
BRIGHTSPACE = Lms(
    "Brightspace",
    has_separate_logins=True,
    has_unordered_names=True,
    namesake_remedy="to link them, set the username of each collected student with "
    "`nbgrader db student add ID --lms-user-id USERNAME`, and run `gdlabs roster`",
)


class BrightspaceGrades(CourseGradeFile):
    """Read and update Brightspace's grade export."""

    lms = BRIGHTSPACE
    header_priority = 1  # Blackboard's also has Username and Last Name.
    missing_names_remedy = "Export Last Name and First Name too"
    description = "Brightspace's grade export"
    upload_menu = "Grades > Enter Grades > Import"

    @staticmethod
    def is_header(row: CsvRow, next_row: CsvRow) -> bool:
        """Return whether `row` has the headings of Brightspace's grade file."""
        headings = set(map(normalize_name, row.cells))
        if "username" in headings and any(map(_HEADING_PATTERN.fullmatch, row.cells)):
            return True
        return len(headings) > 1 and bool(headings & {"orgdefinedid", "endoflineindicator"})

    def parse_users(self) -> dict[CsvRow, LmsUser]:
        """Return the user in each row that is a student's."""
        find_column, users = self.table.find_column, {}
        login_columns = find_column("Username"), find_column("OrgDefinedId")
        if login_columns == (None, None):
            raise self.table.create_row_error(
                self.table.header, "has neither Username nor OrgDefinedId"
            )
        first_name_column, last_name_column = find_column("First Name"), find_column("Last Name")
        email_column = find_column("Email")
        section_column = find_column("Sections", "Section", "Section Membership")
        for row in self.table.rows:
            # Brightspace prefixes ids with # so that spreadsheets do not convert them to numbers.
            logins = tuple(filter(None, (row[index].removeprefix("#") for index in login_columns)))
            first_name, last_name = row[first_name_column], row[last_name_column]
            name, email = f"{first_name} {last_name}".strip(), find_first_email(row[email_column])
            has_prefix = any(row[index].startswith("#") for index in login_columns)
            # A row such as "Total" has neither a name nor the # prefix.
            if logins and (name or last_name_column is None or has_prefix):
                section = row[section_column]
                users[row] = LmsUser("", name, email, logins, first_name, last_name, section)
        return users

    def list_group_columns(self) -> list[int]:
        """Return every column except user details and grades: a category can have any name."""
        return [
            index
            for index, heading in enumerate(self.table.headings)
            if heading not in _USER_HEADINGS
            and not _GRADE_HEADING_PATTERN.search(self.table.header[index])
        ]

    def get_assignment_titles(self) -> dict[int, str]:
        """Return the title of each assignment column, by column index."""
        matches = enumerate(map(_HEADING_PATTERN.fullmatch, self.table.header.cells))
        return {i: match[1] for i, match in matches if match}

    def get_grade_column(self, index: int) -> GradeColumn:
        """Return the column at `index`, with its maximum points."""
        header = self.table.header
        match = _MAX_POINTS_PATTERN.search(header[index])
        hint = "Export it with Last Name and First Name, by which its rows are matched."
        lacks_names = self.table.find_column("Last Name") is None
        return GradeColumn(
            self.table,
            index,
            match[1] if match else "",
            header,
            no_match_hint=hint if lacks_names else "",
        )


def _parse_path(parts: list[str]) -> ParsedFilename | ParseFailure:
    fields = match_path_fields(_PATH_PATTERN, parts)
    try:
        time = parse_time("{day} {hour}:{minute}{meridiem}".format(**fields)).replace(tzinfo=None)
    except ValueError:
        return INVALID_DATE
    return ParsedFilename(
        fields["user"], fields["name"], fields["file"], time, reply_to=fields["directory"]
    )


class BrightspaceBackend(LmsBackend):
    """Implement the backend for Brightspace."""

    lms, grade_file_class = BRIGHTSPACE, BrightspaceGrades
    generated_files = ("index.html",)
    feedback_instructions = (
        "In Brightspace, open the assignment's submissions and choose Add Feedback Files.",
        "Do it before you import the grades, which publishes the feedback.",
    )

    def matches_path(self, parts: list[str]) -> bool:
        """Return whether the path `parts` is in Brightspace's format."""
        return bool(match_path_fields(_PATH_PATTERN, parts))

    def parse_paths(
        self, members: list[ArchiveMember], known_users: Mapping[str, str]
    ) -> Sequence[ParsedFilename | ParseFailure]:
        """Return the parsed path, or a failure, for each of `members`."""
        return [_parse_path(member.parts) for member in members]


BACKEND = BrightspaceBackend()
