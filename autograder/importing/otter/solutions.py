"""Rewrite Otter's solution markers as nbgrader regions with Otter's own stubs."""

import re
from dataclasses import dataclass

from autograder.importing.cells import format_solution_region, get_indent
from autograder.importing.model import AmbiguousSolutionError

_BLOCK_MARKER = re.compile(r"#\s*(BEGIN|END) (SOLUTION|PROMPT|IGNORE)\b( NO PROMPT)?")
_LINE_MARKER = re.compile(r"\s*# ?SOLUTION( NO PROMPT)?\b")
_DROPPED_LINE = re.compile(r"# (IGNORE|SEED)\s*$")
_TARGET = r"[\w.]+(?:\[[^=]*\][\w.]*)*"
_ASSIGNMENT = re.compile(rf"\s*{_TARGET}(?:\s*,\s*{_TARGET})*\s*=(?!=)")


@dataclass(frozen=True)
class _Segment:
    """Hold lines of the solved cell, and those that replace them unless they are given."""

    lines: list[str]
    stub_lines: list[str] | None = None


def convert_solution_markers(source: str) -> str:
    """Return the code cell `source` with nbgrader's delimiters, and without ignored lines."""
    merged_segments: list[_Segment] = []
    for segment in _split_segments(source):
        previous = merged_segments[-1] if merged_segments else _Segment([""])
        # A delimiter cannot follow a backslash, so a continued line joins the region.
        can_merge = previous.stub_lines is not None or previous.lines[-1].endswith("\\")
        if segment.stub_lines is None or not can_merge:
            merged_segments.append(segment)
        else:
            stub_lines = previous.lines if previous.stub_lines is None else previous.stub_lines
            merged_segments[-1] = _Segment(
                previous.lines + segment.lines, stub_lines + segment.stub_lines
            )
    lines = []
    for segment in merged_segments:
        is_given = segment.stub_lines is None
        lines += (
            segment.lines if is_given else format_solution_region(segment.lines, segment.stub_lines)
        )
    return "\n".join(lines)


def _split_segments(source: str) -> list[_Segment]:
    segments = []
    lines = iter(source.split("\n"))
    for line in lines:
        marker = _BLOCK_MARKER.search(line)
        if not marker:
            segments += [] if _DROPPED_LINE.search(line) else [_convert_line(line)]
            continue
        if marker[1] == "END":
            raise AmbiguousSolutionError(f"`{line.strip()}` has no BEGIN line above it")
        body = []
        for next_line in lines:
            next_marker = _BLOCK_MARKER.search(next_line)
            if next_marker and next_marker.group(1, 2) == ("END", marker[2]):
                code = next_line[: next_marker.start()].rstrip("# ")
                body += [code] if code.strip() and marker[2] == "SOLUTION" else []
                break
            if next_marker and next_marker[2] == marker[2]:
                raise AmbiguousSolutionError(f"`{line.strip()}` is followed by another BEGIN line")
            body.append(next_line)
        else:
            raise AmbiguousSolutionError(f"`{line.strip()}` has no END line")
        if marker[2] == "SOLUTION":
            segments.append(_Segment(body, [] if marker[3] else [f"{get_indent(line)}..."]))
        elif marker[2] == "PROMPT":
            # A prompt is usually in a string, so that it does not run in the solved notebook.
            is_quoted = bool(line[: marker.start()].strip())
            segments += [_Segment([], body)] if is_quoted else map(_convert_line, body)
    return segments


def _convert_line(line: str) -> _Segment:
    marker = _LINE_MARKER.search(line)
    if not marker:
        return _Segment([line])
    code = line[: marker.start()]
    if marker[1]:
        return _Segment([code], [])
    if not code.strip("# \t"):
        raise AmbiguousSolutionError(f"`{line.strip()}` is on a line without code")
    assignment = _ASSIGNMENT.match(code)
    return _Segment([code], [f"{assignment[0]} ..." if assignment else f"{get_indent(code)}..."])
