"""Decode, normalize and format text from users and LMSs."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `gdlabs --help` imports this module.
    from bs4 import UnicodeDammit
    from nbgrader.api import Student


def decode_bytes(content: bytes, fallback_encoding: str = "cp1252") -> "UnicodeDammit":
    """Decode `content`. The last fallback is Latin-1, so encoding again restores any bytes."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(content or b"\n", user_encodings=["utf-8", fallback_encoding, "latin-1"])


def replace_control_characters(text: str) -> str:
    """Replace control characters, bidirectional overrides and surrogates with "?"."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", "?", text)


def normalize_name(text: str) -> str:
    """Return the casefolded letters and digits of `text`. Moodle's zips drop apostrophes."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def split_ascii_words(text: str) -> list[str]:
    """Return the lowercase ASCII words of `text`, without accents and apostrophes."""
    ascii_text = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    return re.findall(r"[a-z0-9]+", ascii_text.replace("'", ""))


def mask_code_blocks(markdown: str) -> str:
    """Replace fenced code blocks with spaces, so that a `#` in one is not taken for a heading."""
    return re.sub(r"(?ms)^[ \t]*```.*?```", lambda match: " " * len(match[0]), markdown)


def format_full_name(student: "Student") -> str:
    """Return the first and last name of `student`, omitting any that is missing."""
    return " ".join(filter(None, (student.first_name, student.last_name)))


def format_section(title: str, lines: Iterable[str]) -> list[str]:
    """Return a blank line, `title` and the indented `lines`, or [] if there are no `lines`."""
    indented_lines = [f"  {line}" for line in lines]
    return ["", f"{title}:", *indented_lines] if indented_lines else []


def format_for_terminal(lines: Iterable[str]) -> str:
    """Join `lines` with newlines, replacing the control characters in each."""
    return "\n".join(map(replace_control_characters, lines))
