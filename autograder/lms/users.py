"""Data model of an LMS and its users, and functions that compare user names."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime

from autograder.utils.text import normalize_name, split_ascii_words


@dataclass(frozen=True)
class Lms:
    """Hold an LMS's name, and describe how its files identify users."""

    name: str
    # Ids are valid for one lab, and may be a group's until that lab's worksheet confirms them.
    has_per_lab_ids: bool = False
    # The grade file has logins. Downloads have other ids, numbered separately for groups.
    has_separate_logins: bool = False
    has_unordered_names: bool = False  # The first and last name come in either order.
    has_username_ids: bool = False  # A download's id is a username, and becomes the student id.
    files_groups_under_member: bool = False  # A group's work has the id of one of its members.
    anonymous_id_prefix: str | None = None  # Ids with this prefix are valid for one lab.
    namesake_remedy: str = ""

    def __str__(self) -> str:
        return self.name

    @property
    def matches_by_name(self) -> bool:
        """Whether names are needed, because no id is common to all of the LMS's files."""
        return self.has_per_lab_ids or self.has_separate_logins

    @property
    def login_scope(self) -> str:
        """The scope of the links from logins to students."""
        return f"{self.name} logins"


@dataclass(frozen=True)
class LmsUser:
    """Describe a user or a group as it appears in an LMS's download or grade file."""

    id: str  # The id in the LMS's downloads. Not every grade file has it.
    name: str
    email: str = ""
    # The remaining fields come only from grade files.
    logins: tuple[str, ...] = ()
    first_name: str = ""
    last_name: str = ""
    section: str = ""
    groups: tuple[tuple[int, str], ...] = ()  # The index of a column, and the group name in it.
    is_listed: bool = False  # True for a row of a grade file.
    is_group: bool = False  # True if a grade file shows that this sender is a group.


@dataclass
class Participants:
    """Hold what is known about a download's senders. The keys are the download's users."""

    senders: dict[LmsUser, LmsUser] = field(default_factory=dict)  # With the worksheet's details.
    reply_to: dict[LmsUser, dict[str, str]] = field(default_factory=dict)  # Names, by Moodle's id.
    members: dict[LmsUser, list[LmsUser]] = field(default_factory=dict)  # By group.
    times: dict[LmsUser, datetime | None] = field(default_factory=dict)  # As Moodle shows them.
    drafts: set[LmsUser] = field(default_factory=set)
    extensions: dict[LmsUser, datetime] = field(default_factory=dict)  # As Moodle shows them.
    classmates: list[LmsUser] = field(default_factory=list)  # The other enrolled users.
    worksheet_users: list[LmsUser] = field(
        default_factory=list
    )  # Every row of the worksheet, if any.


def make_name_key(name: str, lms: Lms) -> str:
    """Return a key that is equal for every spelling of `name` in the files of `lms`.

    Brightspace's files differ in the order of the parts, and Chinese and Korean names have no
    spaces.
    """
    if not lms.has_unordered_names:
        return normalize_name(name)
    name_parts = re.split(r"[\s,_-]+|(?=[\u4e00-\u9fff\uac00-\ud7af])", name)
    return " ".join(sorted(filter(None, map(normalize_name, name_parts))))


def fold_name(name: str, lms: Lms) -> str:
    """Return `make_name_key` without accents. Names with the same result could be confused."""
    decomposed = unicodedata.normalize("NFKD", name)
    return make_name_key(re.sub("[\u0300-\u036f]", "", decomposed), lms)


def is_anagram(name: str, other_name: str) -> bool:
    """Return whether two names have the same letters. Canvas writes Jane Doe as `doejane`."""
    return sorted(normalize_name(name)) == sorted(normalize_name(other_name))


def has_common_word(name: str, other_name: str) -> bool:
    """Return whether two names share a word, or either has no ASCII word.

    The comparison is lenient because spreadsheets corrupt accented letters.
    """
    tokens, other_tokens = (
        {*split_ascii_words(text), *re.sub(r"[^a-z ]", "", text.lower()).split()}
        for text in (name, other_name)
    )
    return not (tokens and other_tokens) or bool(tokens & other_tokens)
