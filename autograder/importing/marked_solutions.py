"""Rewrite START/END CODE markers as nbgrader's solution delimiters."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from nbformat import NotebookNode

from autograder.authoring.solution_markers import (
    classify_marker,
    find_marked_solution,
    has_solution,
)
from autograder.importing.cells import (
    BEGIN_SOLUTION,
    END_SOLUTION,
    describe_cell,
    format_solution_region,
    get_indent,
    get_role,
    set_role,
)
from autograder.importing.model import AmbiguousSolutionError, Notes
from gdutils.analysis.names import parse_cell

_REGION = re.compile(rf"(?ms)^([ \t]*){BEGIN_SOLUTION}\n(.*?)^[ \t]*{END_SOLUTION}$")
_CODE_PROMPT = re.compile(r"(?i)\s*#.*\b(?:code|solution|answer|implementation) (?:\w+ )?here\b")
_LENGTH_HINT = re.compile(r"\([^()]*\blines?\b[^()]*\)")
_RULE = re.compile(r"\s*#[\s#*=-]*$")
_GRADED_COMMENT = re.compile(r"(?m)^\s*#+\s*GRADED (?:FUNCTION|CLASS|CELL)\b.*")
_ANSWER_LABEL = re.compile(
    r"(?im)^[\s*_#>]*(?:\$\\color\{\w+\}\{\\text\w*[ {])?"
    r"(?:(?:Your |My )(?:answer|explanation|response)|Answer|Solution)[*_]*:[*_}$]*"
)


@dataclass(frozen=True)
class _Region:
    """Hold the line indices of a solution's markers, and of the lines between them."""

    marker_start: int
    body_start: int
    body_end: int
    marker_end: int


def convert_markers(source: str) -> str:
    """Return the code `source` with nbgrader's delimiters around each marked region.

    Raise AmbiguousSolutionError if the markers do not pair up.
    """
    lines = source.split("\n")
    regions = _find_regions(lines)
    converted_source = _replace_regions(lines, regions, uses_default_stub=True)
    stub_source = _REGION.sub(r"\1raise NotImplementedError()", converted_source)
    if regions and parse_cell(source) and not parse_cell(stub_source):
        # A region is inside brackets, or ends with the header of a block.
        return _replace_regions(lines, regions, uses_default_stub=False)
    return converted_source


def list_region_bodies(source: str) -> list[str]:
    """Return the text of each solution region in the converted `source`."""
    return [body for _, body in _REGION.findall(source)]


def has_markers(source: str) -> bool:
    """Return whether the code `source` has a begin marker or an end marker."""
    return any(classify_marker(line) in ("begin", "end") for line in source.split("\n"))


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")


def _find_regions(lines: Sequence[str]) -> list[_Region]:
    regions: list[_Region] = []
    begin_index = prompt_index = None
    for index, line in enumerate(lines):
        kind = classify_marker(line) if line.lstrip().startswith("#") else None
        if kind == "begin" and begin_index is None:
            begin_index = index
        elif kind == "begin" and any(map(_is_code, lines[begin_index:index])):
            if line.upper().count("HERE") or re.search("START|BEGIN", line):
                raise AmbiguousSolutionError(f"`{line.strip()}` follows another start marker")
        elif kind == "end" and begin_index is not None:
            regions.append(_Region(begin_index, begin_index + 1, index, index + 1))
            begin_index = prompt_index = None
        elif kind == "end" and prompt_index is not None:
            # The comments that follow a prompt state the task.
            is_task = re.search("TODO", lines[prompt_index])
            start = prompt_index + 1
            while is_task and start < index and lines[start].lstrip().startswith("#"):
                start += 1
            regions.append(_Region(start if is_task else prompt_index, start, index, index + 1))
            prompt_index = None
        elif kind == "end":
            if not regions or any(map(_is_code, lines[regions[-1].marker_end : index])):
                raise AmbiguousSolutionError(f"`{line.strip()}` has no start marker above it")
        elif prompt_index is None and (kind == "prompt" or _CODE_PROMPT.match(line)):
            prompt_index = index
    # Without capitals, a comment such as "start the code" is no marker.
    if begin_index is not None and re.search("START|BEGIN|(?i:here)|<", lines[begin_index]):
        raise AmbiguousSolutionError(f"`{lines[begin_index].strip()}` has no end marker")
    return regions


def _replace_regions(
    lines: Sequence[str], regions: Sequence[_Region], uses_default_stub: bool
) -> str:
    new_lines, index = list[str](), 0
    for region in regions:
        new_lines += _drop_end_markers(
            lines[index : region.marker_start], is_after_region=index > 0
        )
        body = list(lines[region.body_start : region.body_end])
        while body and (not body[-1].strip() or _RULE.match(body[-1])):
            body.pop()
        # nbgrader would take a repeated marker for a nested region.
        body = [line for line in body if not re.search("(BEGIN|END) SOLUTION", line)]
        indent = get_indent(next(filter(_is_code, body), lines[region.body_end]))
        marker = "".join(lines[region.marker_start : region.body_start])
        if hint := _LENGTH_HINT.search(marker):
            new_lines.append(f"{indent}# {hint[0]}")
        stub_lines = None if uses_default_stub else [f"{indent}...  # YOUR CODE HERE"]
        new_lines += format_solution_region(body or [f"{indent}# No solution."], stub_lines)
        index = region.marker_end
    return "\n".join(new_lines + _drop_end_markers(lines[index:], is_after_region=index > 0))


def _drop_end_markers(lines: Sequence[str], is_after_region: bool) -> list[str]:
    """Return `lines` without the rest of an end marker's banner, at their start."""
    start = 0
    for index, line in enumerate(lines if is_after_region else ()):
        if _RULE.match(line) or classify_marker(line) == "end":
            start = index + 1
        elif line.strip():
            break
    return list(lines[start:])


def convert_marked_cells(cells: Sequence[NotebookNode], is_strict: bool) -> None:
    """Make each code cell that has markers an answer cell.

    With `is_strict`, raise AmbiguousSolutionError for a cell that seems solved but has none.
    """
    for cell in cells:
        if cell.cell_type != "code" or get_role(cell) == "test":
            continue
        if get_role(cell) in ("answer", "manual") and "BEGIN SOLUTION" in cell.source:
            continue
        try:
            source = convert_markers(cell.source)
            if is_strict:
                require_marked_solutions(source)
        except AmbiguousSolutionError as error:
            if get_role(cell) in ("answer", "manual"):
                continue  # All of it is removed.
            raise AmbiguousSolutionError(f"in {describe_cell(cell)}, {error}") from None
        if get_role(cell) in ("answer", "manual") and has_empty_region(source):
            continue  # Its solution may be outside the markers.
        cell.source = source
        if BEGIN_SOLUTION in source and get_role(cell) not in ("answer", "manual"):
            set_role(cell, "answer", name_answer(source))


def name_answer(source: str) -> str:
    """Return a `grade_id` for the answer cell `source`, from its first definition."""
    definition = re.search(r"(?m)^(?:def|class) +(\w+)", source)
    return definition[1] if definition else "answer"


def require_marked_solutions(source: str) -> None:
    """Raise AmbiguousSolutionError if the converted `source` seems solved outside its regions."""
    lines = _REGION.sub(r"\1raise NotImplementedError()", source).split("\n")
    graded_comment = _GRADED_COMMENT.search(source)
    if graded_comment and BEGIN_SOLUTION not in source and has_solution(source):
        raise AmbiguousSolutionError(f"`{graded_comment[0].strip()}` has no start marker below it")
    for index, line in enumerate(lines):
        next_code = (
            next(filter(_is_code, lines[index + 1 :]), "") if _CODE_PROMPT.match(line) else ""
        )
        is_in_block = next_code.startswith(get_indent(line))
        if is_in_block and next_code and has_solution(next_code) and "YOUR" in line.upper():
            raise AmbiguousSolutionError(f"`{line.strip()}` has no end marker")


def has_empty_region(source: str) -> bool:
    """Return whether a region of the converted `source` has only comments and `pass`."""
    return any(map(_is_empty_body, list_region_bodies(source)))


def _is_empty_body(body: str) -> bool:
    return not any(_is_code(line) and line.split()[0] != "pass" for line in body.split("\n"))


def require_solved_functions(source: str) -> None:
    """Raise AmbiguousSolutionError if a function has an empty region, and a loop outside any.

    Such a function was probably solved by editing its given code.
    """
    tree, lines = parse_cell(source), source.split("\n")
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.FunctionDef):
            trailing_lines = takewhile(lambda line: not _is_code(line), lines[node.end_lineno :])
            text = "\n".join([*lines[node.lineno - 1 : node.end_lineno], *trailing_lines])
            given_text = _REGION.sub("", text.replace(ast.get_docstring(node, False) or "\0", ""))
            loop_text = re.search(r"(?ms)^\s*(?:for|while) [^\n]*:\s*\n(.*)", given_text)
            if has_empty_region(text) and loop_text and has_solution(loop_text[1]):
                raise AmbiguousSolutionError(
                    f"`{node.name}` has no code between two markers, so it may be solved elsewhere"
                )


def convert_written_answers(cells: Sequence[NotebookNode]) -> None:
    """Make each Markdown cell with a label such as "Your answer:" a manually graded answer."""
    for cell in cells:
        label = _ANSWER_LABEL.search(cell.source) if cell.cell_type == "markdown" else None
        if label and not get_role(cell) and "<details" not in cell.source:
            other_labels = _ANSWER_LABEL.finditer(cell.source, label.end())
            labels = [label, *(match for match in other_labels if "Your " in match[0])]
            ends = [*(match.start() for match in labels[1:]), len(cell.source)]
            lines = [cell.source[: label.start()] + label[0]]
            for match, end in zip(labels, ends, strict=True):
                lines += [] if match is label else ["", match[0].strip()]
                answer = cell.source[match.end() : end].strip()
                lines += ["", *format_solution_region(["", answer, ""], None)]
            cell.source = "\n".join(lines)
            set_role(cell, "manual", "written_answer")


def clear_prose_solutions(cells: Sequence[NotebookNode], notes: Notes) -> None:
    """Remove the marked code from each text cell that is not an answer."""
    cleared_count = 0
    for cell in cells:
        if cell.cell_type == "code" or get_role(cell) == "manual":
            continue
        if find_marked_solution(cell.source.encode()):
            lines, begin_index = list[str](), None
            for line in cell.source.split("\n"):
                kind = classify_marker(line)
                if kind == "end" and begin_index is not None:
                    lines[begin_index:] = [f"{get_indent(lines[begin_index])}..."]
                    begin_index, cleared_count = None, cleared_count + 1
                    continue
                if kind == "begin" and begin_index is None:
                    begin_index = len(lines)
                lines.append(line)
            cell.source = "\n".join(lines)
        # nbgrader would take a mention of its delimiter in a sentence for a solution.
        cell.source = re.sub(r"(`[# ]*(?:BEGIN|END)) (SOLUTION)", "\\1\u00a0\\2", cell.source)
    if cleared_count:
        notes.changes.append(
            f"Marked code was removed from the text in {cleared_count} places. "
            "Reread the hints: they may give away more."
        )
    if quoted_lines := _find_quoted_solutions(cells):
        notes.tasks.append(f"The text quotes a solution, as in `{quoted_lines[0]}`. Is that meant?")


def _find_quoted_solutions(cells: Sequence[NotebookNode]) -> list[str]:
    """Return the assignments in code solutions that a given text cell also has."""
    text = "\n".join(c.source for c in cells if c.cell_type != "code" and get_role(c) != "manual")
    bodies = [body for c in cells if c.cell_type == "code" for body in list_region_bodies(c.source)]
    lines = [line.strip() for body in bodies for line in body.split("\n") if _is_code(line)]
    return [line for line in lines if re.search(r" = .*\(", line) and line in text]
