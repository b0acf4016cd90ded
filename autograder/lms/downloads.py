"""Data model of a parsed LMS download: the fields of each filename, and the submissions."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from autograder.lms.archives import ArchiveMember
from autograder.lms.users import Lms, LmsUser


@dataclass(frozen=True)
class ParsedFilename:
    """Hold one interpretation of a path. Canvas and Blackboard paths can have several."""

    user_id: str
    name: str
    filename: str  # The name under which it was uploaded.
    time: datetime | None = None  # As the LMS shows it.
    is_late: bool | None = None  # None if the LMS does not report lateness.
    upload_id: int | None = None  # Canvas numbers files as they are uploaded.
    reply_to: str = ""  # The upload id or directory by which the LMS delivers feedback.


@dataclass(frozen=True)
class ParseFailure:
    """Explain why a path could not be parsed."""

    reason: str  # Completes a sentence that starts with the path.


INVALID_DATE = ParseFailure("has a date that is impossible or ambiguous")


def match_path_fields(pattern: re.Pattern[str], parts: list[str]) -> dict[str, str]:
    """Return the groups of `pattern` in the first of `parts` that it matches, or {}.

    That part is a directory name or a filename prefix. The parts before it are ignored, and those
    after it are appended to the group `file`.
    """
    for i, part in enumerate(parts):
        if match := pattern.fullmatch(part):
            fields = match.groupdict("")
            if filename := "/".join(filter(None, [fields["file"], *parts[i + 1 :]])):
                return fields | {"file": filename}
    return {}


@dataclass
class LmsSubmission:
    """Hold the files that one user submitted at one time."""

    time: datetime | None = None  # As the LMS shows it.
    is_late: bool | None = None  # None if the LMS does not report lateness.
    uploads: list[tuple[ParsedFilename, ArchiveMember]] = field(
        default_factory=list
    )  # Oldest first.

    @property
    def upload_id(self) -> int | None:
        """The id of the latest upload, if the LMS numbers uploads."""
        return self.uploads[-1][0].upload_id

    @property
    def files(self) -> list[tuple[str, ArchiveMember]]:
        """The files with their original names. Of two with one name, the first keeps it."""
        uploads = reversed(self.uploads) if self.upload_id else self.uploads
        return [(parsed.filename, member) for parsed, member in uploads]

    def find_superseded_members(self) -> set[ArchiveMember]:
        """Return the uploads that have a later upload with the same base name.

        Canvas appends -1 to a repeated name. Both files may be intended, so both are kept.
        """

        def get_base_name(parsed: ParsedFilename) -> tuple[str, str]:
            path = PurePosixPath(parsed.filename)
            return re.sub(r"-\d+$", "", path.stem), path.suffix

        latest = {get_base_name(parsed): member for parsed, member in self.uploads}
        return {
            member
            for parsed, member in self.uploads
            if parsed.upload_id and latest[get_base_name(parsed)] != member
        }


@dataclass(frozen=True)
class Download:
    """Hold a download's submissions by user, and a message for each file that was skipped."""

    lms: Lms
    submissions: dict[LmsUser, list[LmsSubmission]]  # Oldest first.
    skip_messages: list[str]
