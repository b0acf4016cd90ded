"""The interface that each module in backends/ implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from autograder.course.directory import Course
from autograder.lms.archives import ArchiveMember
from autograder.lms.downloads import Download, ParsedFilename, ParseFailure
from autograder.lms.grade_file import GradeFile
from autograder.lms.registry import GRADE_FILE_NAMES
from autograder.lms.submission_store import Sender
from autograder.lms.users import Lms, Participants
from autograder.utils.errors import UserError
from autograder.utils.text import replace_control_characters


class FeedbackFormat(StrEnum):
    """Name a feedback file's format by its suffix."""

    PAGE = ".html"
    NOTEBOOK = ".ipynb"


@dataclass(frozen=True)
class FeedbackAddress:
    """Hold the paths in the feedback zip that deliver one submission's feedback."""

    paths: list[str]  # A Moodle group has one for each member.
    file_format: FeedbackFormat = FeedbackFormat.PAGE
    is_zipped: bool = False


class NoAddressError(Exception):
    """Feedback cannot be addressed. The message gives the reason and the remedy."""


class LmsBackend(ABC):
    """Handle one LMS's downloads, grade file and feedback zip."""

    lms: ClassVar[Lms]
    grade_file_class: ClassVar[type[GradeFile]]
    # How to upload the feedback zip. Empty if the LMS accepts none.
    feedback_instructions: ClassVar[Sequence[str]] = ()
    path_priority: ClassVar[int] = 0  # If several backends match a path, the highest wins.
    generated_files: ClassVar[Collection[str]] = ()  # Files that the LMS adds to a download.

    @abstractmethod
    def matches_path(self, parts: list[str]) -> bool:
        """Return whether this LMS could name a submitted file with the path `parts`."""

    @abstractmethod
    def parse_paths(
        self, members: list[ArchiveMember], known_users: Mapping[str, str]
    ) -> Sequence[ParsedFilename | ParseFailure]:
        """Return a result for each of `members`. `known_users` maps user ids to names."""

    def identify_senders(
        self, download: Download, worksheet_path: Path | None, previous_senders: Collection[Sender]
    ) -> Participants:
        """Return the users or groups that submitted the files in `download`."""
        if worksheet_path:
            raise UserError(f"This download is from {self.lms}. Leave out --moodle.")
        return Participants({user: user for user in download.submissions})

    def list_notices(self, course: Course, lab: str, download: Download) -> list[str]:
        """Return lines for the instructor about `download`, after it has been collected."""
        return []

    def get_feedback_address(self, sender: Sender, lab: str) -> FeedbackAddress:
        """Return the address of the feedback for `sender`, or raise NoAddressError."""
        directories = self.list_feedback_directories(sender)
        return FeedbackAddress(
            [f"{replace_control_characters(name)}/{lab}-feedback.html" for name in directories]
        )

    def list_feedback_directories(self, sender: Sender) -> list[str]:
        """Return the directories of the feedback zip that the LMS delivers to `sender`."""
        return list(sender.reply_to)


def load_backends() -> dict[str, LmsBackend]:
    """Return every registered backend by the name of its LMS."""
    return {
        name: import_module(f"{__package__}.backends.{name.lower()}").BACKEND
        for name in GRADE_FILE_NAMES
    }
