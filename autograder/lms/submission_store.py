"""Extract an LMS submission under safe filenames, and store it with its metadata.

A student's latest attempt goes in submitted/, and every other attempt in .gdlabs/attempts/.
"""

import re
import shutil
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from fnmatch import fnmatch
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.course.timestamps import parse_submission_time
from autograder.lms.archives import (
    ArchiveMember,
    CorruptArchiveError,
    ExtractionQuota,
    list_nested_members,
)
from autograder.lms.downloads import LmsSubmission
from autograder.lms.student_index import get_lab_scope, load_links
from autograder.lms.users import Lms
from autograder.utils.files import write_atomically, write_files_atomically
from autograder.utils.storage import JsonFormat, Key
from autograder.utils.text import normalize_name, replace_control_characters
from autograder.worker.job import (
    IGNORED_PATTERNS,
    LATE_FLAG_FILENAME,
    ON_TIME_FLAG_FILENAME,
    RESERVED_FILENAMES,
    SUPERSEDED_LIST_FILENAME,
    TIMESTAMP_FILENAME,
    compute_digest,
)
from gdutils.notebook.limits import MB, Limits

ATTEMPTS_DIRECTORY = Path(STATE_DIRECTORY, "attempts")
RETURNS_DIRECTORY = "returns"
_METADATA_FILENAME = ".collected.json"  # The grader ignores names that start with a dot.
MAX_NESTING = 2
_MAX_DEPTH, _MAX_STEM_BYTES = 5, 120


class ExtractedSubmission:
    """Extract a submission's files into memory, including nested zips, within `limits`."""

    def __init__(
        self, files: list[tuple[str, ArchiveMember]], limits: Limits, quota: ExtractionQuota
    ) -> None:
        self.files: dict[str, bytes] = {}
        self.uploads: dict[str, ArchiveMember] = {}  # By path: the file, or its outermost zip.
        self.skip_messages: list[str] = []
        self._quota = quota
        # Stay below the grader's limits, leaving a reserve for directories and generated files.
        self._limit_text = f"{limits.files_mb // 2} MB or {limits.files // 4} files"
        self._remaining_bytes = limits.files_mb * MB // 2
        self._remaining_file_count = limits.files // 4
        self._is_directory_by_path: dict[str, bool] = {}  # Keyed by case-folded path.
        self._add_files(files)

    def _add_files(
        self, files: list[tuple[str, ArchiveMember]], parent_zips: tuple[ArchiveMember, ...] = ()
    ) -> None:
        """Add `files`, which are contained in `parent_zips`, outermost first."""
        oversized_names = []
        # Notebooks go first, so that a data set cannot use up the quota before them.
        for name, member in sorted(files, key=lambda file: ".ipynb" not in file[0].lower()):
            parts = [_sanitize_filename(part) for part in name.split("/")]
            if member.rejection_reason:
                self.skip_messages.append(f"{member.path} {member.rejection_reason}.")
            elif any(fnmatch(part, pattern) for part in parts for pattern in IGNORED_PATTERNS):
                if ".ipynb" in name and not {".ipynb_checkpoints", "__MACOSX"} & set(parts):
                    self.skip_messages.append(
                        f"{member.path} is hidden, or in an ignored directory."
                    )
            elif RESERVED_FILENAMES & {part.casefold() for part in parts}:
                self.skip_messages.append(f"{member.path} has a name reserved by the grader.")
            elif member.size > self._remaining_bytes or self._remaining_file_count <= 0:
                oversized_names.append(parts[-1])
            else:
                self._remaining_bytes -= member.size
                self._remaining_file_count -= 1
                content = (self._quota.count_member(member) if parent_zips else member).read()
                zips = (*parent_zips, member)
                if not (name.lower().endswith(".zip") and self._extract_zip(content, zips)):
                    self.uploads[self._store_file(parts, content)] = zips[0]
        if oversized_names:
            subject = oversized_names[0]
            if len(oversized_names) > 1:
                subject += f" and {len(oversized_names) - 1} more"
            message = f"{subject} would take the submission past {self._limit_text}."
            self.skip_messages.append(message)
            # With this marker the grader reports the omission, and does not score a blank 0.
            self._store_file([f"too large to collect - {oversized_names[0]}"], message.encode())

    def _extract_zip(self, content: bytes, parent_zips: tuple[ArchiveMember, ...]) -> bool:
        """Return whether any file was extracted. If not, the grader gets the zip to report."""
        previous_files = dict(self.files)
        try:
            members = list_nested_members(content) if len(parent_zips) <= MAX_NESTING else []
            self._add_files([("/".join(member.parts), member) for member in members], parent_zips)
        except CorruptArchiveError:
            self.files = previous_files
        return len(self.files) > len(previous_files)

    def _store_file(self, parts: list[str], content: bytes) -> str:
        """Store `content` and return its path, unique even on a case-insensitive file system."""
        path = PurePosixPath()
        parts = parts[-_MAX_DEPTH:]
        for depth, part in enumerate(parts, 1):
            is_directory, requested_path, copy_number = depth < len(parts), path / part, 1
            path = requested_path
            while (key := str(path).casefold()) in self._is_directory_by_path:
                if is_directory and self._is_directory_by_path[key]:
                    break
                copy_number += 1
                path = requested_path.with_stem(f"{requested_path.stem} ({copy_number})")
            self._is_directory_by_path[key] = is_directory
        self.files[str(path)] = content
        return str(path)


def _sanitize_filename(part: str) -> str:
    part = re.sub(
        r'[<>:"\\|?*]', "_", replace_control_characters(unicodedata.normalize("NFC", part))
    )
    path = PurePosixPath(part.strip().rstrip(". ") or "_")
    return path.stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") + path.suffix[:12]


class ImportStatus(StrEnum):
    """Describe the result of importing one submission."""

    NEW = "new"
    REPLACED = "replaced"
    UNCHANGED = "unchanged"
    RETIMED = "unchanged but for the time"
    OLDER = "older"


@dataclass(frozen=True)
class Sender:
    """Identify who made a submission, with the ids that the LMS needs to deliver feedback."""

    lms: Annotated[str, Key("lms")]
    user_id: Annotated[str, Key("user")]
    name: Annotated[str, Key("name")]
    # Canvas: filenames by upload id. Brightspace: filenames by directory. Moodle: names by
    # participant id, which is empty while `user_id` could be a group's.
    reply_to: Annotated[dict[str, str], Key("reply_to")] = field(default_factory=dict)

    def is_named(self, group_name: str) -> bool:
        """Return whether this is the group `group_name`. Brightspace may add the uploader."""
        name = self.name or self.user_id
        names = {normalize_name(name), normalize_name(name.rpartition(" - ")[0])} - {""}
        return normalize_name(group_name) in names


@dataclass(frozen=True)
class SubmissionMetadata:
    """Describe a submission as it was collected, before any edits by the instructor."""

    content_digest: Annotated[str, Key("work")] = ""  # Covers the student's files.
    full_digest: Annotated[str, Key("whole")] = ""  # Also covers the timestamp and late flag.
    # As the LMS showed it, so that correcting the time zone reorders nothing.
    lms_time: Annotated[str, Key("time")] = ""
    utc_time: Annotated[str, Key("utc")] = ""
    is_late: Annotated[bool | None, Key("late")] = None
    upload_id: Annotated[int | None, Key("serial")] = None
    modified_time: Annotated[str, Key("packed")] = ""
    sender: Annotated[Sender | None, Key("sender")] = None  # None until it is collected again.

    def compare_recency(self, other: "SubmissionMetadata") -> int:
        """Return 1 if this submission is later than `other`, -1 if earlier, or 0 if unknown."""
        evidence: list[tuple[Any, Any]] = [
            (self.lms_time, other.lms_time) if other.lms_time else (self.utc_time, other.utc_time),
            (self.upload_id, other.upload_id),
            (self.modified_time, other.modified_time),
        ]
        for value, other_value in evidence:
            if value and other_value and value != other_value:
                return 1 if value > other_value else -1
        return 0

    def to_bytes(self) -> bytes:
        """Return the content of the metadata file."""
        return _METADATA_FORMAT.serialize(self).encode()


def _migrate_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Convert version 1 metadata by removing the values that are unreliable."""
    sender = metadata.get("sender")
    if not sender:
        # gdlabs 0.1 renamed superseded uploads, so its digest of numbered uploads differs.
        return metadata | {"whole": ""} if metadata.get("serial") else metadata
    # The address of work that had no worksheet, and so no time, was guessed from the name.
    is_guess = not metadata["time"] and sender["reply_to"] == {sender["user"]: sender["name"]}
    return metadata | {"sender": sender | {"reply_to": {}}} if is_guess else metadata


_METADATA_FORMAT = JsonFormat(
    SubmissionMetadata, [_migrate_metadata], "Delete it, and collect again."
)


@dataclass(frozen=True)
class PreparedSubmission:
    """Hold the files and metadata to write to a submission's directory."""

    files: dict[str, bytes]
    metadata: SubmissionMetadata


def prepare_submission(
    submission: LmsSubmission,
    extracted: ExtractedSubmission,
    utc_time: datetime | None,
    sender: Sender | None,
) -> PreparedSubmission:
    """Add the timestamp, lateness and superseded markers to `extracted`, with its metadata."""
    files = dict(extracted.files)
    if utc_time:
        files[TIMESTAMP_FILENAME] = f"{utc_time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()
    if submission.is_late is not None:
        name, lateness = (
            (LATE_FLAG_FILENAME, "late")
            if submission.is_late
            else (ON_TIME_FLAG_FILENAME, "on time")
        )
        files[name] = f"The LMS counted this as {lateness}.\n".encode()
    lms_time = str(submission.time.replace(tzinfo=None)) if submission.time else ""
    modified_time = max(member.modified_time for _, member in submission.uploads)
    digests = compute_digest(extracted.files), compute_digest(files)
    superseded_members = submission.find_superseded_members()
    superseded_paths = [
        path for path, upload in extracted.uploads.items() if upload in superseded_members
    ]
    if superseded_paths:
        files[SUPERSEDED_LIST_FILENAME] = "\n".join(superseded_paths).encode()
    metadata = SubmissionMetadata(
        *digests,
        lms_time,
        str(utc_time or ""),
        submission.is_late,
        submission.upload_id,
        modified_time,
        sender,
    )
    return PreparedSubmission(files, metadata)


class SubmissionStore:
    """Store one student's attempts at one lab: the current one, and the earlier ones."""

    def __init__(self, course: Course, lab: str, student_id: str) -> None:
        self.course = course
        self.current_directory = course.get_directory("submitted", lab, student_id)
        self.attempts_directory = course.root / ATTEMPTS_DIRECTORY / lab / student_id
        self._staging_directory = course.root / STATE_DIRECTORY / "incoming"

    def import_submission(self, prepared: PreparedSubmission, force: bool = False) -> ImportStatus:
        """Make `prepared` the current attempt, unless unchanged or (without `force`) older."""
        if not self.current_directory.is_dir():
            self._write_submission(prepared, self.current_directory)
            return ImportStatus.NEW
        incoming, stored = prepared.metadata, self.read_metadata() or self._infer_metadata()
        is_same_content = incoming.content_digest == stored.content_digest
        is_same_lateness = incoming.is_late == stored.is_late
        is_same_upload_id = incoming.upload_id == stored.upload_id
        is_same_work = is_same_content and is_same_lateness
        has_compatible_time = incoming.lms_time in ("", stored.lms_time)
        # Without Moodle's worksheet, or without a zone, a download has less data than is stored.
        is_less_detailed = is_same_work and has_compatible_time and not incoming.utc_time
        # Metadata without a digest is compared by the id of its latest upload.
        is_same_upload = (
            not stored.full_digest and incoming.upload_id and is_same_upload_id and is_same_lateness
        )
        is_identical = incoming.full_digest == stored.full_digest and has_compatible_time
        if is_identical or (not force and (is_less_detailed or is_same_upload)):
            self._update_sender(stored, incoming)
            return ImportStatus.UNCHANGED
        order = incoming.compare_recency(stored)
        if not order and self._get_attempt_path(incoming).exists() and not is_same_work:
            order = -1  # An archived attempt is older than the attempt that replaced it.
        if order < 0 and not (force or (is_same_work and incoming.lms_time == stored.lms_time)):
            self.archive_attempt(prepared)
            return ImportStatus.OLDER
        is_same_submission = is_same_content and is_same_upload_id
        if is_same_submission and stored.lms_time in ("", incoming.lms_time) and not force:
            self._update_timestamp(prepared)
            return ImportStatus.RETIMED
        self._write_submission(prepared, self.current_directory, replaced_metadata=stored)
        return ImportStatus.REPLACED

    def archive_attempt(self, prepared: PreparedSubmission) -> None:
        """Store `prepared` among the earlier attempts, unless it is already there."""
        if not self._get_attempt_path(prepared.metadata).exists():
            self._write_submission(prepared, self._get_attempt_path(prepared.metadata))

    def read_metadata(self) -> SubmissionMetadata | None:
        """Return the current metadata, or None for work added manually or by the exchange."""
        return _METADATA_FORMAT.read_file(self.current_directory / _METADATA_FILENAME)

    def set_sender(self, sender: Sender) -> None:
        """Replace the sender in the metadata of the current attempt."""
        if metadata := self.read_metadata():
            content = replace(metadata, sender=sender).to_bytes()
            write_atomically(self.current_directory / _METADATA_FILENAME, content)

    def _infer_metadata(self) -> SubmissionMetadata:
        with suppress(OSError, ValueError, OverflowError):
            timestamp = (self.current_directory / TIMESTAMP_FILENAME).read_bytes()
            return SubmissionMetadata(utc_time=str(parse_submission_time(timestamp, self.course)))
        return SubmissionMetadata()

    def _update_sender(self, stored: SubmissionMetadata, incoming: SubmissionMetadata) -> None:
        """Store the ids of unchanged work, which may have been missing or be a later upload's."""
        if (incoming.upload_id or 0) < (stored.upload_id or 0):
            return
        metadata = replace(stored, upload_id=incoming.upload_id, sender=incoming.sender)
        if metadata != stored:
            write_atomically(self.current_directory / _METADATA_FILENAME, metadata.to_bytes())

    def _update_timestamp(self, prepared: PreparedSubmission) -> None:
        """Rewrite only the generated files, which preserves the instructor's edits."""
        marker_names = {LATE_FLAG_FILENAME, ON_TIME_FLAG_FILENAME}
        generated_files = {
            name: prepared.files[name]
            for name in {TIMESTAMP_FILENAME, *marker_names} & prepared.files.keys()
        }
        for name in marker_names - generated_files.keys():
            (self.current_directory / name).unlink(missing_ok=True)
        generated_files[_METADATA_FILENAME] = prepared.metadata.to_bytes()
        write_files_atomically(
            {self.current_directory / name: content for name, content in generated_files.items()}
        )

    def _get_attempt_path(self, metadata: SubmissionMetadata) -> Path:
        if not metadata.content_digest:
            return self.attempts_directory / "by-hand"
        suffix = "-late" if metadata.is_late else ""
        return self.attempts_directory / f"{metadata.content_digest[:12]}{suffix}"

    def _find_unused_attempt_path(self, metadata: SubmissionMetadata) -> Path:
        base_path = self._get_attempt_path(metadata)
        numbered_paths = (Path(f"{base_path}.{number}") for number in count(2))
        return next(path for path in chain([base_path], numbered_paths) if not path.exists())

    def _write_submission(
        self,
        prepared: PreparedSubmission,
        directory: Path,
        replaced_metadata: SubmissionMetadata | None = None,
    ) -> None:
        """Write through a staging directory, so that a killed run leaves no partial submission."""
        shutil.rmtree(self._staging_directory, ignore_errors=True)
        files = prepared.files | {_METADATA_FILENAME: prepared.metadata.to_bytes()}
        for name, content in files.items():
            (self._staging_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (self._staging_directory / name).write_bytes(content)
        if replaced_metadata:
            move_directory(directory, self._find_unused_attempt_path(replaced_metadata))
        move_directory(self._staging_directory, directory)


def load_senders(course: Course, lab: str, lms: Lms) -> dict[str, Sender]:
    """Return, by student id, the sender of each submission that is still linked to `lms`."""
    links, senders = load_links(course), {}
    owners = links[lms.name] | links[get_lab_scope(lms, lab)]
    for student_id in course.list_submitters(lab):
        metadata = SubmissionStore(course, lab, student_id).read_metadata()
        sender = metadata.sender if metadata else None
        if sender and sender.lms == lms.name and owners.get(sender.user_id) == student_id:
            senders[student_id] = sender
    return senders


def get_feedback_zip_path(course: Course, lab: str) -> Path:
    """Return the path of the feedback zip that goes back to the LMS."""
    return course.root / RETURNS_DIRECTORY / f"{lab}.zip"


def discard_feedback_zip(course: Course, lab: str) -> None:
    """Delete the feedback zip for `lab`, because its contents or addresses are out of date."""
    get_feedback_zip_path(course, lab).unlink(missing_ok=True)


def move_directory(source: Path, target: Path) -> None:
    """Move `source` to `target`, creating the parents of `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
