"""Detect solutions, hidden tests and marking guides in a file, including inside archives.

Both container formats and hidden content are recognised by content, not by file name.
"""

import bz2
import gzip
import html
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from gdutils.notebook.cells import Cell
from gdutils.notebook.limits import MB

CHUNK_BYTES = 32 * MB
MAX_UNPACKED_BYTES = 2000 * MB  # The total over all members of one file.
MAX_DEPTH = 8
_MIN_MEMBER_BYTES = 2000  # Charged for each member, which bounds their number.
_HEADER_BYTES = 40_000  # Enough for the signature of an ISO image.

# By name, the signatures of the archive, compression and encryption formats that we cannot read.
_OPAQUE_FORMATS = {
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "RAR": rb"Rar!\x1a\x07",
    "Zstandard": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "LZ4": rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18|mozLz40\0",
    "lzip": rb"LZIP\x01",
    "lzop": rb"\x89LZO\0",
    "compress": rb"\x1f\x9d[\x89-\x90]",
    "Snappy": rb"\xff\x06\0\0sNaPpY",
    "cabinet": rb"MSCF\0{4}",
    "xar": rb"xar!\0",
    "ar": rb"!<arch>\n",
    "cpio": rb"07070[12][0-9A-Fa-f]{104}|070707[0-7]{70}",
    "ARJ": rb"\x60\xea..[\x1e-\x22]",
    "LHA": rb"..-l[hz][0-7ds]-",
    "ACE": rb".{7}\*\*ACE\*\*",
    "ZPAQ": rb"7kSt\xa0\x31",
    "StuffIt": rb"StuffIt \(c\)|SIT!\0",
    "Apple Archive": rb"pbz[ex4z]\0{4}|AEA1.\0\0",
    "disk image": rb"hsqs...\0|MSWIM\0|encrcdsa|LUKS\xba\xbe|.{32769}CD001",
    "Git bundle": rb"# v[23] git bundle\n|PACK\0\0\0[\x02\x03]",
    "OpenPGP": rb"-----BEGIN PGP MESSAGE|[\x8c\xc3].[\x04-\x06].[\0-\x04\x09]|\x85..\x03.{8}\x01"
    rb"|[\x84\xc1].\x03.{8}\x12",
    "age": rb"age-encryption\.org/|-----BEGIN AGE ENCRYPTED",
    "OpenSSL": rb"Salted__|U2FsdGVkX1",
    "encrypted Office": rb"\xd0\xcf\x11\xe0.*" + "EncryptedPackage".encode("utf-16-le"),
}
# These have no signature at their start.
_OPAQUE_SUFFIXES = {".br": "Brotli", ".dmg": "disk image", ".gpg": "OpenPGP", ".enc": "encrypted"}
_STREAM_FORMATS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ|\x5d\0\0..(\xff{8}|.{5}\0{3})\0": lzma.open,
}
_ZLIB_HEADER = re.compile(rb"\x78[\x01\x5e\x9c\xda]")

# These lengths are in bytes of normalized text.
_MIN_LINE_LENGTH, _MIN_SIGNATURE_LENGTH, _MIN_MATCH_LENGTH = 8, 14, 25
_ESCAPES_AND_TAGS = re.compile(rb"\\+[nrt]|</?[a-z][^<>]{0,300}>")
_ENTITY = re.compile(rb"&#?\w{2,8};")
# Text that occurs only in a spec, or in a notebook that nbgrader has not cleared.
_INSTRUCTOR_MARKERS = ("from autograder.spec import", "**Marking guide.**")


class UninspectableError(Exception):
    """A container cannot be read to its end. The message is the cause, as a noun phrase."""


def read_chunks(path: Path) -> Iterator[bytes]:
    """Yield the content of `path` and of each member at any depth, in overlapping chunks.

    Content of up to `CHUNK_BYTES` is one chunk. Raises `UninspectableError` on reaching a
    container that cannot be read.
    """
    if format_name := _OPAQUE_SUFFIXES.get(path.suffix.lower()):
        raise UninspectableError(f"{format_name} format")
    with path.open("rb") as file:
        yield from _Unpacker(MAX_UNPACKED_BYTES).read_chunks(file, depth=0)


@dataclass
class _Unpacker:
    remaining_bytes: int

    def read_chunks(self, file: IO[bytes], depth: int) -> Iterator[bytes]:
        overlap = b""
        while chunk := file.read(CHUNK_BYTES):
            yield overlap + chunk
            overlap = chunk[-CHUNK_BYTES // 32 :]
        try:
            for member in _open_members(file):
                if depth == MAX_DEPTH:
                    raise UninspectableError(f"more than {MAX_DEPTH} nested archives")
                with SpooledTemporaryFile(CHUNK_BYTES) as copy:  # Readers need to seek.
                    self._copy_member(member, copy)
                    yield from self.read_chunks(copy, depth + 1)
        except UninspectableError:
            raise
        except Exception as error:  # The readers' errors share no base class.
            raise UninspectableError(f"unreadable content: {error}") from error

    def _copy_member(self, member: IO[bytes], copy: IO[bytes]) -> None:
        self.remaining_bytes -= _MIN_MEMBER_BYTES
        while self.remaining_bytes >= 0 and (chunk := member.read(CHUNK_BYTES)):
            self.remaining_bytes -= copy.write(chunk)
        if self.remaining_bytes < 0:
            raise UninspectableError(f"more than {MAX_UNPACKED_BYTES // MB} MB when unpacked")
        copy.seek(0)


def _open_members(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield each member of the container `file`, and nothing if it is not a container."""
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    file.seek(0)
    for format_name, signature in _OPAQUE_FORMATS.items():
        if re.match(signature, header, re.DOTALL):
            raise UninspectableError(f"{format_name} format")
    for signature, open_stream in _STREAM_FORMATS.items():
        if re.match(signature, header, re.DOTALL):
            yield open_stream(file)
            return
    if header[257:262] == b"ustar":
        with tarfile.open(fileobj=file, mode="r:") as tar:
            yield from filter(None, (tar.extractfile(entry) for entry in tar if entry.isfile()))
    elif header.lstrip().startswith(b"%PDF"):
        yield from map(io.BytesIO, _read_pdf(file))
    elif _is_zlib_stream(header):
        decompressor = zlib.decompressobj()
        yield io.BytesIO(decompressor.decompress(file.read(), 8 * CHUNK_BYTES))
        if not decompressor.eof:
            raise UninspectableError("a zlib stream that is truncated or too large")
    elif header.startswith((b"PK\x03\x04", b"PK\x07\x08")) or zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                if entry.flag_bits & 1:
                    raise UninspectableError("encrypted zip")
                yield archive.open(entry)


def _is_zlib_stream(header: bytes) -> bool:
    """Return whether `header` decompresses, since the two-byte signature alone is ambiguous."""
    if _ZLIB_HEADER.match(header):
        with suppress(zlib.error):
            decompressor = zlib.decompressobj()
            decompressor.decompress(header)
            return decompressor.eof or len(header) == _HEADER_BYTES
    return False


def _read_pdf(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the text of the PDF `file`, and then each of its attachments."""
    from pypdf import PdfReader

    reader = PdfReader(file)
    if reader.is_encrypted and not reader.decrypt(""):
        raise UninspectableError("encrypted PDF")
    yield "\n".join(page.extract_text() for page in reader.pages).encode(errors="ignore")
    for contents in reader.attachments.values():
        yield from contents


@dataclass(frozen=True)
class HiddenContent:
    """Hold the normalized text that students must not see in a set of notebooks."""

    markers: tuple[bytes, ...]
    line_groups: tuple[tuple[bytes, ...], ...]  # Each cell's hidden lines.
    signatures: tuple[bytes, ...]  # The `def` lines of the functions that students write.
    stubs: tuple[bytes, ...]  # The placeholder bodies of those functions.

    def is_leaked_by(self, content: bytes) -> bool:
        """Return whether `content` reveals hidden content. Archives are not unpacked here."""
        text = _normalize_text(content)
        if any(marker in text for marker in self.markers):
            return True
        has_signature = any(signature in text for signature in self.signatures)
        if has_signature and not any(stub in text for stub in self.stubs):
            return True
        # With a matching signature, even a short match indicates a partly solved file.
        min_length = _MIN_LINE_LENGTH if has_signature else _MIN_MATCH_LENGTH
        # Half of a group is sufficient, since a backup may hold an earlier version.
        return any(
            sum(len(line) for line in lines if line in text)
            >= max(min_length, sum(map(len, lines)) / 2)
            for lines in self.line_groups
        )


def extract_hidden_content(
    cells: Iterable[Cell], delimiters: Sequence[tuple[str, str]], stub: str
) -> HiddenContent:
    """Return the content of `cells` that nbgrader removes from the student notebook.

    `delimiters` has nbgrader's begin and end lines for solutions (first), hidden tests and mark
    schemes. `stub` is the code that replaces a solution.
    """
    region_pattern = "|".join(
        rf"{re.escape(begin)}.*?{re.escape(end)}" for begin, end in delimiters
    )
    hidden_texts, visible_texts, signatures = list[str](), list[str](), list[bytes]()
    stubs = [b"NotImplementedError", _normalize_text(stub.encode())]
    for cell in cells:
        if cell.gdlabs_metadata.get("is_stub"):  # A module's, which may have custom placeholders.
            stubs.append(_normalize_text(cell.source.encode()))
        regions = re.findall(region_pattern, cell.source, re.DOTALL)
        parts = [cell.source] if cell.is_answer and not regions else regions
        # In Markdown, a single paragraph counts as a leak.
        hidden_texts += parts if cell.cell_type == "code" else "\n\n".join(parts).split("\n\n")
        if parts is regions:
            visible_texts.append(re.sub(region_pattern, "", cell.source, flags=re.DOTALL))
        for function in re.findall(r"(?ms)^def .*?(?=^[^\s#)]|\Z)", cell.source):
            if cell.is_answer and (not regions or delimiters[0][0] in function):
                signatures.append(_normalize_text(function.partition("\n")[0].encode()))
    public_text = _normalize_text("\n".join(visible_texts).encode())
    begin_delimiters = [begin for begin, _ in delimiters]
    markers = [_normalize_text(text.encode()) for text in (*begin_delimiters, *_INSTRUCTOR_MARKERS)]
    delimiter_lines = {_normalize_text(text.encode()) for pair in delimiters for text in pair}

    def extract_distinctive_lines(part: str) -> tuple[bytes, ...]:
        lines = (line for line in part.splitlines() if not re.match(r"\s*(import|from) ", line))
        normalized_lines = {_normalize_text(line.encode()) for line in lines} - delimiter_lines
        return tuple(
            line
            for line in normalized_lines
            if len(line) >= _MIN_LINE_LENGTH and line not in public_text
        )

    return HiddenContent(
        tuple(marker for marker in markers if marker not in public_text),
        tuple(map(extract_distinctive_lines, hidden_texts)),
        tuple(signature for signature in signatures if len(signature) >= _MIN_SIGNATURE_LENGTH),
        tuple(filter(None, stubs)),
    )


def _normalize_text(content: bytes) -> bytes:
    """Strip whitespace, quotes and markup, so that JSON, source, HTML and UTF-16 compare equal."""
    content = _ESCAPES_AND_TAGS.sub(b"", content.replace(b"\0", b""))
    content = _ENTITY.sub(lambda entity: html.unescape(entity[0].decode()).encode(), content)
    return content.translate(None, b" \t\r\n\\\"'#")
