"""Find solutions that are marked for a tool other than nbgrader, and so would be released."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any, Literal

from gdutils.notebook.cells import normalize_text
from gdutils.notebook.limits import MB

_MAX_SOURCE_BYTES = 4 * MB  # Longer text, except for a notebook, is data.

# Markers are matched against a comment's words, in capitals and separated by single spaces.
_SUBJECT = (
    r"(?:(?:OF|YOUR|THE|MY|STUDENT|STUDENTS|MODEL|SAMPLE|REFERENCE) )*"
    r"(?:CODE|CODING|SOLUTIONS?|SOLN?|ANSWERS?|IMPLEMENTATION|PROBLEM|QUESTION|TODO|REMOVE|STRIP)"
)
_BEGIN = re.compile(rf"(?:TODO )?(?:(?:START|BEGIN) {_SUBJECT}|{_SUBJECT} (?:START|BEGIN)S?)\b")
_END = re.compile(rf"(?:(?:END|STOP) {_SUBJECT}|{_SUBJECT} (?:END|STOP)S?)\b")
# These begin a region only if an end marker follows, as in CS231n and CS224n.
_PROMPT = re.compile(r"TODO\b|(?:(?:WRITE|PUT|INSERT|ADD) )?YOUR (?:CODE|SOLUTION|ANSWER)\b")
_XML_MARKER = re.compile(
    r"[#%/\s]*<(?P<slash>/?)(?:sol|soln|solution|answer|cut|strip)>\s*$", re.IGNORECASE
)
_COMMENT_START = re.compile(r"""\s*(?:#|%|//|<!--|\*\*|\"\"\"|''')""")
_TRAILING_MARKER = re.compile(r"(?P<code>\s*[^#\s].*?)#\s*SOLUTION(?: NO PROMPT)?\s*$")
# The rest of the cell or block is the solution.
_SECTION_MARKER = re.compile(
    r"\s*(?:(?:#+|<!--)\s*SOLUTION(?: CELL)?[\s:#>-]*$|\*\*SOLUTION:?\*\*:?"
    r"|#\s*(?:@title |to_remove |@)[Ss]olution\b.*|:::+\s*\{?\.?solution\b.*)(?P<rest>.*)"
)
_SOLUTION_TAG = re.compile(
    r"(?!no)(?:.*[-_ ])?(?:solutions?|soln?|answer[-_ ]?key|instructor|teacher)"
    r"(?:[-_ ](?:cell|only))?|answer",
    re.IGNORECASE,
)

_STRING_OR_COMMENT = re.compile(
    r"""(?s:\"\"\".*?\"\"\"|'''.*?''')|"[^"\n]*"|'[^'\n]*'|(?P<comment>#.*|(?s:<!--.*?-->))"""
)
_SUBSCRIPT = re.compile(r"(?<=[\w)\]])\[[^\[\]]*\]")
_NONES = r"None(?:\s*[-+*/@,]+\s*None)*"
_PLACEHOLDER = re.compile(
    rf"(?:^|[-+*/@=(\[,:]|\breturn)\s*\.\.\.\s*(?:$|[-+*/@)\],])|\(\s*{_NONES}\s*\)"
    rf"|^(?:[^(=]*=|return\b)\s*(?:{_NONES})?$|(?<!\w)_{{3,}}(?!\w)|\?\?\?|<\s*FILL"
    r"|\b(?:TODO|FIXME|FILL_?(?:ME_?)?IN|YOUR_CODE\w*|NotImplemented\w*|raiseNotDefined)\b"
    r"|(?i:\byour (?:answer|code|solution|response)s? (?:goes )?here\b)"
)
_EMPTY_VALUE = r"(?:0?\.?0*|-1|False|None|\"\"|\[\]|\{\}|\(\))"
_SCAFFOLDING = re.compile(
    rf"[\W_]*|```\w*|pass|(?:raise|import|assert) .*|from \S+ import .*|print\(\"\w*\"\)"
    r"|(?:def|class|for|while|if|elif|else|try|except|finally|with)\b.*:"
    rf"|(?:[\w.,\s\[\]\"]+[-+*]?=|return)\s*{_EMPTY_VALUE}(?:\s*,\s*{_EMPTY_VALUE})*"
    r"|return [A-Za-z_]\w*(?:, *[A-Za-z_]\w*)*"
)


@dataclass(frozen=True)
class _Line:
    text: str
    location: str
    cell_index: int = 0
    is_unmarked_code: bool = True  # Not in a Markdown cell, nor in a cell that nbgrader handles.


def find_marked_solution(content: bytes) -> str | None:
    """Return the location and marker of a solution in the notebook or text `content`, or None.

    A blank stub between markers is not a solution.
    """
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_utf16 and b"\0" in content:
        return None
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    lines: list[_Line] = []
    if cells := _parse_cells(text):
        for index, cell in enumerate(cells):
            location, source = f"cell {index + 1}", normalize_text(cell.get("source"))
            metadata = cell.get("metadata") or {}
            if (label := _get_solution_label(metadata)) and has_solution(source):
                return f"{location}, which has {label}"
            is_unmarked_code = cell.get("cell_type") == "code" and not _is_graded(metadata)
            lines += [_Line(line, location, index, is_unmarked_code) for line in source.split("\n")]
    elif len(content) <= _MAX_SOURCE_BYTES:
        lines = [_Line(line, f"line {index + 1}") for index, line in enumerate(text.splitlines())]
    marker = next(_find_solution_markers(lines), None)
    return f"{marker.location}, at `{marker.text.strip()[:80]}`" if marker else None


def _parse_cells(text: str) -> list[dict[str, Any]]:
    if text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
            cells = json.loads(text)["cells"]
            return [cell for cell in cells if isinstance(cell.get("metadata", {}), dict)]
    return []


def _is_graded(metadata: dict[str, Any]) -> bool:
    return any(map(metadata.get("nbgrader", {}).get, ("solution", "grade", "locked")))


def _get_solution_label(metadata: dict[str, Any]) -> str | None:
    """Return the tag or key by which cell `metadata` declares a solution that nbgrader leaves."""
    if metadata.get("nbgrader", {}).get("solution"):
        return None
    for tag in metadata.get("tags") or []:
        if _SOLUTION_TAG.fullmatch(str(tag)):
            return f"the tag `{tag}`"
    for key in ("solution", "solution2", "is_solution"):
        if metadata.get(key) and not metadata.get(f"{key}_first"):  # The first is the question.
            return f"the metadata `{key}`"
    return None


def _get_comment_words(text: str) -> str:
    """Return the words of the comment line `text`, and nothing for any other line."""
    if xml_marker := _XML_MARKER.match(text):
        return "END SOLUTION" if xml_marker["slash"] else "BEGIN SOLUTION"
    if not _COMMENT_START.match(text) or re.match(r"\s*<!--\s*\w+ QUESTION", text):
        return ""  # Otter leaves those HTML comments in the students' version.
    return " ".join(re.findall(r"[A-Z0-9]+", text.upper()))


def classify_marker(text: str) -> Literal["begin", "end", "prompt"] | None:
    """Return the kind of solution marker that the line `text` is, or None."""
    words = _get_comment_words(text)
    if _END.match(words):
        return "end"
    if _BEGIN.match(words):
        return "begin"
    return "prompt" if _PROMPT.match(words) else None


def _find_solution_markers(lines: Sequence[_Line]) -> Iterator[_Line]:
    """Yield each line that marks a solution."""
    open_indices: list[int] = []  # The line indices of unclosed begin markers.
    prompt_index = None
    for index, line in enumerate(lines):
        if index and line.cell_index != lines[index - 1].cell_index:
            open_indices = [begin for begin in open_indices if _is_capitalised(lines[begin])]
            prompt_index = None
        kind = classify_marker(line.text)
        if kind == "end":
            begin_index = open_indices.pop() if open_indices else prompt_index
            prompt_index = None
            if begin_index is not None and _is_solved(lines[begin_index : index + 1]):
                yield lines[begin_index]
        elif kind == "begin":
            open_indices.append(index)
        elif kind == "prompt":
            prompt_index = index
        elif section := _SECTION_MARKER.match(line.text):
            if has_solution(f"{section['rest']}\n{_read_block(lines, index)}"):
                yield line
        elif _is_solution_line(line.text):
            yield line
    for index in open_indices:
        is_marker = _is_capitalised(lines[index]) and "QUESTION" not in lines[index].text
        if is_marker and has_solution(_read_block(lines, index)):
            yield lines[index]


def _is_capitalised(marker: _Line) -> bool:
    """Return whether `marker` has capitals or a tag, which distinguishes it from a comment."""
    return bool(re.search(r"START|BEGIN|<\w", marker.text))


def _is_solution_line(text: str) -> bool:
    """Return whether `text` is code with Otter's `# SOLUTION` at its end, and no placeholder."""
    marker = _TRAILING_MARKER.match(text) if "SOLUTION" in text else None
    statements = _split_statements(marker["code"]) if marker else []
    return not all(map(_PLACEHOLDER.search, statements))


def _read_block(lines: Sequence[_Line], index: int) -> str:
    """Return the text after `lines[index]`, up to the end of its cell or its indented block."""
    marker = lines[index]
    indent = marker.text.removesuffix(marker.text.lstrip())

    def is_in_block(line: _Line) -> bool:
        is_indented = line.text.startswith(indent) or not line.text.strip()
        return line.cell_index == marker.cell_index and is_indented

    return "\n".join(line.text for line in takewhile(is_in_block, lines[index + 1 :]))


def _is_solved(region: Sequence[_Line]) -> bool:
    """Return whether `region`, whose first and last lines are markers, holds a solution."""
    begin, *body, end = region
    if begin.cell_index == end.cell_index or not re.search("QUESTION|PROBLEM", begin.text):
        return has_solution("\n".join(line.text for line in body))
    # An Otter question also has prose and tests, and its stub cells may have starter code.
    code_lines = [line for line in body if line.is_unmarked_code]
    for _, cell_lines in groupby(code_lines, lambda line: line.cell_index):
        source = "\n".join(line.text for line in cell_lines)
        statements = _split_statements(source)
        defines_name = any(re.match(r"def |[\w, ]+=(?!=)", text) for text in statements)
        if defines_name and has_solution(source) and not any(map(_PLACEHOLDER.search, statements)):
            return True
    return False


def has_solution(source: str) -> bool:
    """Return whether `source` has a statement that is neither a placeholder nor scaffolding."""
    return not all(
        _PLACEHOLDER.search(statement) or _SCAFFOLDING.fullmatch(statement)
        for statement in _split_statements(source)
    )


def _split_statements(source: str) -> list[str]:
    """Return the logical lines of `source`, without comments, subscripts and the text of strings.

    A stub is often not valid Python, so no parser can do this.
    """

    def simplify_token(token: re.Match[str]) -> str:
        if token["comment"]:
            return ""
        is_placeholder = len(token[0]) == 2 or _PLACEHOLDER.search(token[0].strip("\"'"))
        return '""' if is_placeholder or token[0][:3] in ('"""', "'''") else '"text"'

    statements, depth = list[str](), 0
    for line in re.split(r"[\n;]", _STRING_OR_COMMENT.sub(simplify_token, source)):
        if depth > 0:
            statements[-1] += f" {line.strip()}"
        elif line.strip():
            statements.append(line.strip())
        depth = max(0, depth + sum(map(line.count, "([{")) - sum(map(line.count, ")]}")))
    return [_SUBSCRIPT.sub("[]", statement.strip()) for statement in statements]
