"""Extract the prose of comments and docstrings from code, which need not be valid Python."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from gdutils.analysis.source import try_parse

Words = tuple[str, ...]

_MAX_CODE_LINE_LENGTH = 200
# A closing quote is optional, so that unbalanced quotes take linear time.
_STRING_OR_COMMENT = re.compile(
    r"""(?P<quotes>\"\"\"|''')(?P<docstring>(?s:.*?))(?:(?P=quotes)|\Z)"""
    r"""|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""
    r"|(?P<comment>#.*)"
)
# Chinese and Japanese have no spaces, and about two characters in a word. Single letters and names
# with digits or underscores are left out, since they are variables, which a copy may rename.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|\b[^\W\d_\u3040-\u9fff]{2,}\b")


@dataclass(frozen=True)
class Comment:
    """A docstring, a comment after code, or consecutive lines that hold only comments."""

    text: str
    words: Words


def split_words(text: str) -> Words:
    """Return the casefolded words of `text`, without its punctuation, numbers and variables."""
    return tuple(_WORD.findall(text.casefold()))


def list_ngrams(words: Sequence[str], length: int) -> list[Words]:
    """Return each run of `length` consecutive `words`, in order."""
    return list(zip(*(words[offset:] for offset in range(length)), strict=False))


def remove_comments(source: str) -> str:
    """Return `source` without its comments and docstrings."""
    return _STRING_OR_COMMENT.sub(
        lambda match: "" if match["comment"] or match["quotes"] else match[0], source
    )


def extract_comments(source: str, ignored_lines: Collection[Words]) -> list[Comment]:
    """Return the comments of `source`, without commented-out code and `ignored_lines`."""
    comments = []
    for lines in _iter_comment_lines(source):
        text = " ".join(_select_prose(lines, ignored_lines))
        if words := split_words(text):
            comments.append(Comment(text, words))
    return comments


def _iter_comment_lines(source: str) -> Iterator[list[str]]:
    """Yield the lines of each comment in `source`."""
    lines: list[str] = []
    previous_end = 0
    for match in _STRING_OR_COMMENT.finditer(source):
        if match["docstring"]:
            yield match["docstring"].splitlines()
        elif match["comment"]:
            gap = source[previous_end : match.start()]
            if gap.strip() or gap.count("\n") > 1:
                yield lines
                lines = []
            lines.append(match["comment"].strip("# \t"))
            previous_end = match.end()
    yield lines


def _select_prose(lines: Iterable[str], ignored_lines: Collection[Words]) -> Iterator[str]:
    for line in map(str.strip, lines):
        if line and split_words(line) not in ignored_lines and not _is_code(line):
            yield line


@lru_cache(maxsize=4096)
def _is_code(line: str) -> bool:
    """Return whether `line` is a Python statement or the header of one, and not just words."""
    if len(line) > _MAX_CODE_LINE_LENGTH or not re.search(
        r"[=(\[*/+]|^(import|from|return) ", line
    ):
        return False
    return try_parse(f"{line.removeprefix('el')} pass" if line.endswith(":") else line) is not None
