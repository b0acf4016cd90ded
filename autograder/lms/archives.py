"""List and read the files of a zip or a directory, within size limits. Writes nothing."""

import io
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from autograder.utils.errors import UserError
from autograder.utils.text import decode_bytes
from gdutils.directories import walk_directory
from gdutils.notebook.limits import MB

MAX_FILES = 100_000
MAX_MB = 4096
MAX_PATH_LENGTH = 1000
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


class CorruptArchiveError(Exception):
    """A zip cannot be opened, or cannot be read to its end."""


@dataclass(frozen=True)
class ArchiveMember:
    """Describe one file of a zip or a directory, with a function that reads it."""

    path: str
    size: int
    read: Callable[[], bytes]
    rejection_reason: str = ""  # Empty if the file may be read.
    modified_time: str = ""  # The zip entry's timestamp, as sortable text.

    @property
    def parts(self) -> list[str]:
        """The components of `path`, without empty ones and "."."""
        return [part for part in self.path.split("/") if part not in ("", ".")]


class ExtractionQuota:
    """Limit the file count and extracted size of one download, including nested zips."""

    def __init__(self) -> None:
        self.file_count = self.total_bytes = 0

    def count_member(self, member: ArchiveMember) -> ArchiveMember:
        """Add `member` to the totals and return it, or raise UserError if a limit is exceeded."""
        self.file_count, self.total_bytes = self.file_count + 1, self.total_bytes + member.size
        if self.file_count > MAX_FILES or self.total_bytes > MAX_MB * MB:
            raise UserError(
                f"The download unpacks to more than {MAX_FILES:,} files or {MAX_MB} MB. "
                "Download a part of the class at a time."
            )
        return member


@contextmanager
def open_download(path: Path, quota: ExtractionQuota) -> Iterator[list[ArchiveMember]]:
    """Yield the files of the zip or directory at `path`, counting them against `quota`."""
    if not path.is_dir() and not path.is_file():
        raise UserError(
            f"There is no file or directory {path}. Name the zip that your LMS gave you."
        )
    try:
        if path.is_dir():
            yield [quota.count_member(member) for member in _list_directory_members(path)]
        else:
            with path.open("rb") as file:
                yield [quota.count_member(member) for member in _list_zip_members(file)]
    except CorruptArchiveError as error:
        raise UserError(f"{path} is not a valid zip ({error}). Download it again.") from None


def list_nested_members(content: bytes) -> list[ArchiveMember]:
    """Return the files of a student's zip, whose bytes are `content`."""
    if content.count(b"PK\x01\x02") > MAX_FILES:  # Counted first, as listing them would be slow.
        raise CorruptArchiveError(f"more than {MAX_FILES:,} files")
    return list(_list_zip_members(io.BytesIO(content)))


def _list_directory_members(root: Path) -> Iterator[ArchiveMember]:
    for name, entry in walk_directory(root):
        if not entry.is_dir(follow_symlinks=False):
            reason = _get_rejection_reason(
                name, is_special_file=not entry.is_file(follow_symlinks=False)
            )
            size = entry.stat(follow_symlinks=False).st_size
            yield ArchiveMember(name, size, Path(entry).read_bytes, reason)


def _list_zip_members(file: io.BufferedIOBase) -> Iterator[ArchiveMember]:
    try:
        archive = ZipFile(file)
    except _ZIP_ERRORS as error:
        raise CorruptArchiveError(error) from None
    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & _UTF8_FLAG and not name.isascii():
            # Many zips have UTF-8 names without setting the flag.
            name = decode_bytes(name.encode("cp437"), "cp437").unicode_markup or name
        name = name.replace("\\", "/")
        if name.endswith("/"):
            continue
        reason = _get_rejection_reason(name, is_special_file=stat.S_ISLNK(info.external_attr >> 16))
        # Other compression methods are decompressed with no memory limit.
        if info.flag_bits & _ENCRYPTED_FLAG or info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            reason = "is encrypted, or uses an unsupported compression method"
        modified_time = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*info.date_time)
        yield ArchiveMember(
            name, info.file_size, partial(_read_zip_entry, archive, info), reason, modified_time
        )


def _read_zip_entry(archive: ZipFile, info: ZipInfo) -> bytes:
    try:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)  # A zip can understate a size.
    except _ZIP_ERRORS as error:
        raise CorruptArchiveError(error) from None


def _get_rejection_reason(name: str, is_special_file: bool) -> str:
    if re.match(r"/|[A-Za-z]:/", name) or ".." in name.split("/"):
        return "has a path that leaves the directory"
    if not 0 < len(name.strip("./")) <= MAX_PATH_LENGTH:
        return f"has no name, or one of over {MAX_PATH_LENGTH} characters"
    return "is a link or a device" if is_special_file else ""
