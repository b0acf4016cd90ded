"""Mark the solutions of a notebook that has no markers, by comparing it with its students' version.

The marked notebook is built from the students' version, so it releases nothing that they lacked.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import takewhile

from nbformat import NotebookNode

from autograder.importing.cells import describe_cell, make_cell
from autograder.importing.marked_solutions import has_markers
from autograder.importing.model import Notes
from autograder.importing.otter.solutions import convert_solution_markers
from autograder.importing.otter.solved_notebook import (
    SOLUTION_MARKER,
    SOLUTION_TAG,
    WRITTEN_PROMPT,
    has_checks,
)
from gdutils.analysis.names import parse_cell

_PLACEHOLDER = re.compile(
    r"(?m)(?:^|=|\breturn)[ \t]*(?:\.\.\.|None|pass)[ \t]*(?:#.*)?$|\braise NotImplementedError"
    r"|(?i:#.*\b(?:your code|todo)\b.*\s*\Z)"
)
_MIN_SIMILARITY = 0.4  # The fraction of cells that both versions have unchanged.
Cells = Sequence[NotebookNode]


def has_marked_solutions(cells: Cells) -> bool:
    """Return whether a code cell has a solution marker of any format."""
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    return any(has_markers(source) or SOLUTION_MARKER.search(source) for source in sources)


def pair_student_versions(notebooks: Mapping[str, Cells]) -> dict[str, str]:
    """Return the name of the students' version of each solved notebook that has no markers.

    A notebook with graded nbgrader cells has no pair, since its metadata identifies its answers.
    """
    counts = {
        name: sum(len(_PLACEHOLDER.findall(c.source)) for c in cells if c.cell_type == "code")
        for name, cells in notebooks.items()
        if not has_marked_solutions(cells) and (has_checks(cells) or not _has_graded_cell(cells))
    }
    pairs: dict[str, str] = {}
    for name in sorted(counts, key=counts.__getitem__):
        similarities = {
            other: _match_cells(notebooks[name], notebooks[other]).ratio()
            for other in counts
            if counts[other] > counts[name]
            and other not in pairs.values()
            and _differs_in_stubs(notebooks[other], notebooks[name])
        }
        versions = [other for other in similarities if similarities[other] >= _MIN_SIMILARITY]
        if versions and name not in pairs.values():
            # A partly solved copy has fewer placeholders than the students' version.
            best_similarity = max(similarities.values())
            versions = [other for other in versions if similarities[other] > best_similarity / 2]
            pairs[name] = max(versions, key=counts.__getitem__)
    return pairs


def _differs_in_stubs(cells: Cells, solved_cells: Cells) -> bool:
    """Return whether most of the code `cells` that `solved_cells` lack have a placeholder.

    Otherwise they are two assignments that share their set-up cells.
    """
    solved_sources = {tuple(cell.source.split()) for cell in solved_cells}
    sources = [
        cell.source
        for cell in cells
        if cell.cell_type == "code" and tuple(cell.source.split()) not in solved_sources
    ]
    return 2 * sum(bool(_PLACEHOLDER.search(source)) for source in sources) > len(sources)


def _has_graded_cell(cells: Cells) -> bool:
    return any("'grade': True" in repr(cell.metadata.get("nbgrader")) for cell in cells)


def _match_cells(solved_cells: Cells, student_cells: Cells) -> SequenceMatcher[tuple[str, ...]]:
    keys = (
        [(cell.cell_type, *cell.source.split()) for cell in cells]
        for cells in (solved_cells, student_cells)
    )
    return SequenceMatcher(None, next(keys), next(keys), autojunk=False)


def _align_cells(
    solved_cells: Cells, student_cells: Cells
) -> Iterator[tuple[NotebookNode | None, NotebookNode | None]]:
    """Yield each students' cell with its solved cell, and each solved cell that has no partner."""
    opcodes = _match_cells(solved_cells, student_cells).get_opcodes()
    for _, solved_start, solved_end, student_start, student_end in opcodes:
        candidates = list(solved_cells[solved_start:solved_end])
        block = student_cells[student_start:student_end]
        for index, cell in enumerate(block):
            matches = [other for other in candidates if other.cell_type == cell.cell_type]
            later_count = sum(other.cell_type == cell.cell_type for other in block[index + 1 :])
            matches = matches[: max(1, len(matches) - later_count)]
            ratios = [SequenceMatcher(None, other.source, cell.source).ratio() for other in matches]
            match = matches[ratios.index(max(ratios))] if matches else None
            candidates = [other for other in candidates if other is not match]
            yield match, cell
        yield from ((cell, None) for cell in candidates)


def mark_differences(solved_cells: Cells, student_cells: Cells, notes: Notes) -> list[NotebookNode]:
    """Return `student_cells`, with what differs in `solved_cells` marked as in an Otter master."""
    cells = []
    for solved_cell, student_cell in _align_cells(solved_cells, deepcopy(student_cells)):
        if student_cell is None:
            if solved_cell and solved_cell.source.strip():
                notes.omissions.append(f"Only the solved version has {describe_cell(solved_cell)}.")
            continue
        student_cell.metadata.pop("nbgrader", None)
        cells.append(student_cell)
        solved_source = (solved_cell or student_cell).source
        if student_cell.cell_type == "code":
            if solved_source.split() != student_cell.source.split():
                student_cell.source = _mark_source(solved_source, student_cell.source)
        elif WRITTEN_PROMPT in student_cell.source and has_checks(student_cells):
            cells.append(make_cell("markdown", solved_source))
            cells[-1].metadata["tags"] = [SOLUTION_TAG]
    return cells


def _mark_source(solved_source: str, student_source: str) -> str:
    """Return one solution, with its prompt, from the first line that differs to the last."""
    solved_lines, student_lines = solved_source.split("\n"), student_source.split("\n")
    prefix = _list_common_lines(solved_lines, student_lines)
    solution, prompt = solved_lines[len(prefix) :], student_lines[len(prefix) :]
    suffix = _list_common_lines(solution[::-1], prompt[::-1])[::-1]
    region = _format_region(
        solution[: len(solution) - len(suffix)], prompt[: len(prompt) - len(suffix)]
    )
    source = "\n".join([*prefix, *region, *suffix])
    trees = [parse_cell(text) for text in (convert_solution_markers(source), solved_source)]
    if len({tree and ast.dump(tree) for tree in trees}) == 1:
        return source
    return "\n".join(_format_region(solved_lines, student_lines))  # A marker was inside a string.


def _list_common_lines(lines: Sequence[str], other_lines: Sequence[str]) -> list[str]:
    pairs = zip(lines, other_lines, strict=False)
    return [line for _, line in takewhile(lambda pair: pair[0].rstrip() == pair[1].rstrip(), pairs)]


def _format_region(solution_lines: Sequence[str], prompt_lines: Sequence[str]) -> list[str]:
    solution = ["# BEGIN SOLUTION NO PROMPT", *solution_lines, "# END SOLUTION"]
    return [*solution, '""" # BEGIN PROMPT', *prompt_lines, '"""; # END PROMPT']
