"""Parse Canvas's downloads and gradebook export, and name the feedback files for re-upload.

An assignment's files are named `NAME[_LATE]_USER_UPLOAD_FILE`, and a quiz's
`NAMEUSER_question_QUESTION_UPLOAD_FILE`. A group's name may end in a number, and a file's may begin
with one, so that `red_1_4101_7001_lab.ipynb` is from user 1 or from user 4101.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, takewhile
from pathlib import PurePosixPath

from autograder.course.directory import Course
from autograder.gradebook.status import LabSummary
from autograder.lms.archives import ArchiveMember
from autograder.lms.backend import FeedbackAddress, FeedbackFormat, LmsBackend, NoAddressError
from autograder.lms.downloads import Download, ParsedFilename, ParseFailure
from autograder.lms.grade_column import GradeColumn
from autograder.lms.grade_file import CourseGradeFile, find_first_email
from autograder.lms.student_index import load_links
from autograder.lms.submission_store import Sender, SubmissionStore
from autograder.lms.users import Lms, LmsUser
from autograder.utils.csv_table import CsvRow, escape_formula, normalize_id, parse_number
from autograder.utils.text import format_section, normalize_name

_ASSIGNMENT_ID_PATTERN = re.compile(r"[(（]\d+[)）]$")
_UPLOAD_REGEX = r"(?:(?P<upload>[1-9][0-9]{0,29})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_ANONYMOUS_PATTERN = re.compile(
    rf"(?P<late>LATE_)?(?P<user>anon_[A-Za-z0-9]{{5}})_{_UPLOAD_REGEX}", re.S
)
_AFTER_NAME_PATTERN = re.compile(
    rf"_(?P<late>LATE_|late_)?(?P<user>[1-9][0-9]{{0,29}})_{_UPLOAD_REGEX}", re.S
)
_QUIZ_PATTERN = re.compile(r"(.*?)([0-9]{1,30})_question")
_NAME_CONFLICT = ParseFailure("has the Canvas id of a file with another name")
CANVAS = Lms("Canvas", files_groups_under_member=True, anonymous_id_prefix="anon_")

CandidateLists = list[list[ParsedFilename]]
CandidateFilter = Callable[[ParsedFilename], bool]


class CanvasGrades(CourseGradeFile):
    """Read and update Canvas's gradebook export."""

    lms = CANVAS
    description = "Canvas's gradebook export"
    upload_menu = "Grades > Import"

    @staticmethod
    def is_header(row: CsvRow, next_row: CsvRow) -> bool:
        """Return whether `row` has the headings of Canvas's grade file."""
        headings = set(map(normalize_name, row.cells))
        return "id" in headings and bool(headings & {"student", "lastname"})

    def parse_users(self) -> dict[CsvRow, LmsUser]:
        """Return the user in each row that is a student's."""
        find_column, users = self.table.find_column, {}
        id_column, name_column = find_column("ID"), find_column("Student", "LastName")
        first_name_column = find_column("FirstName")
        login_columns = list(map(find_column, ("SIS Login ID", "SIS User ID", "Integration ID")))
        section_column, email_column = find_column("Section"), find_column("Email")
        for row in self.table.rows:
            logins = tuple(filter(None, (row[index] for index in login_columns)))
            if first_name_column:
                last_name, first_name = row[name_column], row[first_name_column]
            else:
                last_name, first_name = _split_name(row[name_column])
            # Canvas's Student View has a separate account with a generated login.
            is_preview = normalize_name(first_name + last_name) == "teststudent" and len(logins) < 2
            if is_preview or row is self._max_points_row or not re.search(r"\d", row[id_column]):
                continue
            if not (user_id := normalize_id(row[id_column])).isdecimal():
                remedy = "A spreadsheet may have altered it. Use the file as Canvas gave it"
                raise self.table.create_row_error(
                    row, f"has the ID {row[id_column][:40]!r}. {remedy}"
                )
            name = re.sub(r"\W", "", last_name + first_name).lower()  # As in a download.
            details = find_first_email(row[email_column], *logins), logins, first_name, last_name
            users[row] = LmsUser(user_id, name, *details, row[section_column])
        return users

    def get_assignment_titles(self) -> dict[int, str]:
        """Return the title of each assignment column, by column index."""
        return {
            i: _ASSIGNMENT_ID_PATTERN.sub("", cell)
            for i, cell in enumerate(self.table.header.cells)
        }

    def get_grade_column(self, index: int) -> GradeColumn:
        """Return the column at `index`, with its maximum points."""
        row = self._max_points_row or self.table.header
        return GradeColumn(self.table, index, row[index] if self._max_points_row else "", row)

    def add_column(self, lab: LabSummary) -> int:
        """Add a column for `lab`, which Canvas imports as a new assignment; return its index."""
        index = self.table.add_column(escape_formula(lab.lab))
        if self._max_points_row:
            self.table.set_cell(self._max_points_row, index, f"{lab.points:g}")
        return index

    @cached_property
    def _max_points_row(self) -> CsvRow | None:
        """The row labelled Points Possible, or else the first numeric row above the students."""
        table = self.table
        name_column, id_column = table.find_column("Student", "LastName"), table.find_column("ID")
        labelled_rows = [
            row for row in table.rows if normalize_name(row[name_column]) == "pointspossible"
        ]
        leading_rows = takewhile(lambda row: not row[id_column], table.rows)
        section_column = table.find_column("Section")
        numeric_rows = [
            row
            for row in leading_rows
            if not row[section_column] and any(map(parse_number, row.cells))
        ]
        return next(iter(labelled_rows or numeric_rows), None)


def _split_name(name: str) -> tuple[str, str]:
    """Return the last name and the first name in `Doe, Jane` or `Jane Doe`."""
    if "," in name:
        last_name, _, first_name = name.partition(",")
    else:
        first_name, _, last_name = name.rpartition(" ")
    return last_name.strip(), first_name.strip()


def _list_candidates(filename: str) -> list[ParsedFilename]:
    """Return the possible parses of `filename`, which are none if it is not in Canvas's format.

    The first candidate takes the earliest number for the user id.
    """
    if match := _ANONYMOUS_PATTERN.fullmatch(filename):
        return [_build_candidate("", match)]
    offsets = (underscore.start() for underscore in re.finditer("_", filename.partition(" ")[0]))
    matches = (_AFTER_NAME_PATTERN.fullmatch(filename, offset) for offset in offsets)
    match = next(filter(None, matches), None)
    if not match:
        return []
    candidate = _build_candidate(filename[: match.start()], match)
    if quiz_match := _QUIZ_PATTERN.fullmatch(candidate.name):
        # No delimiter separates the name from the id, and a name may end in a digit.
        candidate, digits = replace(candidate, is_late=None, reply_to=""), quiz_match[2]
        split_indices = (i for i in range(len(digits)) if digits[i] != "0")
        return [
            replace(candidate, name=quiz_match[1] + digits[:i], user_id=digits[i:])
            for i in split_indices
        ]
    # Canvas removes any `_12_` from a name, so only the next number can be the user instead.
    group_match = _AFTER_NAME_PATTERN.fullmatch(filename, match.end("user"))
    if group_match and match["late"] != "LATE_":
        return [candidate, _build_candidate(filename[: group_match.start()], group_match)]
    return [candidate]


def _build_candidate(name: str, match: re.Match[str]) -> ParsedFilename:
    upload_id = match["upload"] or ""
    filename, is_late = match["file"] or match["entry"], bool(match["late"])
    return ParsedFilename(
        match["user"], name, filename, None, is_late, int(upload_id or 0) or None, upload_id
    )


def _parse_filenames(
    filenames: list[str], known_users: Mapping[str, str]
) -> list[ParsedFilename | ParseFailure]:
    """Parse `filenames`, resolving ambiguous ones. `known_users` maps Canvas ids to names."""
    candidate_lists = [
        _resolve_quiz_candidates(_list_candidates(filename), known_users) for filename in filenames
    ]
    for make_filter in (
        _make_consistency_filter,
        _make_roster_filter,
        _make_upload_range_filter,
        _make_magnitude_filter,
    ):
        is_plausible = make_filter(candidate_lists, known_users)
        for candidates in candidate_lists:
            if len(candidates) > 1:
                candidates[:] = list(filter(is_plausible, candidates)) or candidates
    names_by_user = defaultdict(set)
    for candidate in _list_unambiguous(candidate_lists):
        names_by_user[candidate.user_id].add(normalize_name(candidate.name))
    results: list[ParsedFilename | ParseFailure] = []
    for first, *alternatives in candidate_lists:
        if alternatives:
            reason = f"could be from user {first.user_id} or {alternatives[0].user_id}"
            results.append(ParseFailure(f"{reason}. Run `gdlabs roster FILE`, and collect again"))
        else:
            results.append(first if len(names_by_user[first.user_id]) == 1 else _NAME_CONFLICT)
    return results


def _list_unambiguous(candidate_lists: CandidateLists) -> list[ParsedFilename]:
    return [candidates[0] for candidates in candidate_lists if len(candidates) == 1]


def _resolve_quiz_candidates(
    candidates: list[ParsedFilename], known_users: Mapping[str, str]
) -> list[ParsedFilename]:
    """Take all of a quiz file's digits for the id, unless a known user's name ends in some."""
    if candidates[0].is_late is not None:
        return candidates
    matches = (candidate for candidate in candidates if _is_known_user(candidate, known_users))
    return [next(matches, candidates[0])]


def _is_known_user(candidate: ParsedFilename, known_users: Mapping[str, str]) -> bool:
    """Compare id and name. Canvas reorders a name's parts and drops its non-ASCII letters."""
    parsed_letters, stored_letters = (
        sorted(re.sub("[^a-z0-9]", "", name.lower()))
        for name in (candidate.name, known_users.get(candidate.user_id, ""))
    )
    return candidate.user_id in known_users and parsed_letters == stored_letters


def _make_consistency_filter(
    candidate_lists: CandidateLists, known_users: Mapping[str, str]
) -> CandidateFilter:
    """Require that a user has one name, and that two groups never share an upload id."""
    names_by_user, groups_by_upload = defaultdict(set), defaultdict(set)
    for candidates in candidate_lists:
        names_by_user[candidates[0].user_id].add(candidates[0].name)
        for candidate in candidates[1:]:
            groups_by_upload[candidate.upload_id].add(candidate.user_id)
    resolved_names = {
        candidate.user_id: candidate.name for candidate in _list_unambiguous(candidate_lists)
    }
    group_candidates = {candidate for candidates in candidate_lists for candidate in candidates[1:]}

    def is_consistent(candidate: ParsedFilename) -> bool:
        if candidate.user_id in resolved_names:
            return resolved_names[candidate.user_id] == candidate.name
        if candidate in group_candidates:
            return not candidate.upload_id or len(groups_by_upload[candidate.upload_id]) == 1
        return len(names_by_user[candidate.user_id]) == 1

    return is_consistent


def _make_roster_filter(
    candidate_lists: CandidateLists, known_users: Mapping[str, str]
) -> CandidateFilter:
    """Require a known user. A group's files have a member's id, but the group's name."""
    group_candidates = {candidate for candidates in candidate_lists for candidate in candidates[1:]}
    return lambda candidate: (
        candidate.user_id in known_users
        if candidate in group_candidates
        else _is_known_user(candidate, known_users)
    )


def _make_upload_range_filter(
    candidate_lists: CandidateLists, known_users: Mapping[str, str]
) -> CandidateFilter:
    """Require an upload id near the others: ids are sequential, so an assignment's are close."""
    resolved = _list_unambiguous(candidate_lists)
    upload_ids = [candidate.upload_id for candidate in resolved if candidate.upload_id]
    min_id, max_id = min(upload_ids, default=0) / 1.5, max(upload_ids, default=math.inf) * 1.5
    return lambda candidate: not candidate.upload_id or min_id <= candidate.upload_id <= max_id


def _make_magnitude_filter(
    candidate_lists: CandidateLists, known_users: Mapping[str, str]
) -> CandidateFilter:
    """Assume, as a last resort, that ids are large and a group's number is small or a year."""
    rejected = set()
    for individual, group in (candidates for candidates in candidate_lists if len(candidates) == 2):
        number, upload_id = int(individual.user_id), group.upload_id or int(group.user_id)
        if upload_id <= number or (number >= 1000 and not 1990 < number < 2100):
            rejected.add(group)
        elif number < 100 and min(int(group.user_id), upload_id) >= 1000:
            rejected.add(individual)
    return lambda candidate: candidate not in rejected


class CanvasBackend(LmsBackend):
    """Implement the backend for Canvas."""

    lms, grade_file_class = CANVAS, CanvasGrades
    path_priority = -1  # A name from Moodle or Blackboard can look like one of Canvas's.
    feedback_instructions = (
        "In Canvas, open the assignment and choose Re-Upload Submissions.",
        "Each upload adds a comment for everyone in it, so upload it once marking is done.",
    )

    def matches_path(self, parts: list[str]) -> bool:
        """Return whether the path `parts` is in Canvas's format."""
        return bool(_list_candidates(parts[-1]))

    def parse_paths(
        self, members: list[ArchiveMember], known_users: Mapping[str, str]
    ) -> Sequence[ParsedFilename | ParseFailure]:
        """Return the parsed path, or a failure, for each of `members`."""
        return _parse_filenames([member.parts[-1] for member in members], known_users)

    def list_notices(self, course: Course, lab: str, download: Download) -> list[str]:
        """List the students whose id is a quiz question's, or the number in a group's name."""
        links = load_links(course)[CANVAS.name]
        submissions = chain.from_iterable(download.submissions.values())
        paths = "/".join(
            member.path for submission in submissions for _, member in submission.uploads
        )
        number_pairs = set(re.findall(r"_([0-9]+)(?=_([0-9]+)_)", paths))
        duplicates = []
        for user_id in links.keys() - {sender.id for sender in download.submissions}:
            metadata = SubmissionStore(course, lab, links[user_id]).read_metadata()
            if metadata and (user_id, str(metadata.upload_id)) in number_pairs:
                duplicates.append(links[user_id])
        title = (
            "Duplicate students, created from misread file names (remove each with "
            "`nbgrader db student remove ID --force`, and its directory in submitted/)"
        )
        return format_section(title, sorted(duplicates))

    def get_feedback_address(self, sender: Sender, lab: str) -> FeedbackAddress:
        """Match the type of the upload, because Canvas shows the file under that name."""
        if not sender.reply_to:
            raise NoAddressError("Canvas takes no file back for a quiz, a text entry or a link.")
        upload_ids_by_suffix = {
            PurePosixPath(name).suffix.lower(): upload_id
            for upload_id, name in sender.reply_to.items()
        }
        suffix = next(filter(upload_ids_by_suffix.get, (".ipynb", ".html", ".zip")), None)
        if not suffix:
            name = next(iter(sender.reply_to.values()))
            raise NoAddressError(f"Canvas would name the feedback {name}, and it would not open.")
        # Canvas reads the first two numbers as ids, and a leading `anon` as anonymous.
        name = re.sub("[^a-z]", "", sender.name.lower())
        if name in ("", "anon"):
            name = "student"
        prefix = "" if sender.user_id.startswith("anon_") else f"{name}_"
        path = f"{prefix}{sender.user_id}_{upload_ids_by_suffix[suffix]}_feedback{suffix}"
        file_format = FeedbackFormat.PAGE if suffix == ".html" else FeedbackFormat.NOTEBOOK
        return FeedbackAddress([path], file_format, is_zipped=suffix == ".zip")


BACKEND = CanvasBackend()
