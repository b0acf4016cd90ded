"""Convert a submission that was written in the student notebook from before `gdlabs import`.

That notebook has no nbgrader metadata or an older one, and may call Otter. The importer gives each
slot the metadata `gdlabs.imported`, which may have these keys:

- `question`: for a test, the name that `grader.check` was called with.
- `is_added`: whether the original student notebook has no such cell.
- `prompt`: for a written answer, the placeholder in the original student notebook.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gdutils.analysis.names import analyse_names
from gdutils.notebook.cells import Cell
from gdutils.notebook.foreign_calls import remove_foreign_calls

IMPORTED_KEY = "imported"
_MIN_SIMILARITY = 0.6  # For a cell that students do not edit.
_MIN_ALIGNED_FRACTION = 1 / 3  # With fewer unedited cells, it is another notebook.
_OTTER_TEXT = re.compile(
    r"<!--\s*(?:BEGIN|END) QUESTION(?s:.*?)-->|(?m:^_Points:_ [\d.]+$)"
    r"|(?:## Submission|---)\s+(?:Make sure you have run all|To double-check your work)(?s:.*)"
)
_HTML_COMMENT = re.compile(r"(?s)<!--.*?-->")


def convert_original_cells(template: Sequence[Cell], cells: Sequence[Cell]) -> Sequence[Cell]:
    """Return `cells` as they would be in the imported `template`. Other labs' are unchanged."""
    if not any(map(_is_imported, template)) or any(map(_is_imported, cells)):
        return cells
    cells = _replace_foreign_calls(template, cells)
    slots_by_index = _align_cells(template, cells)
    converted_cells = [
        _assign_slot(cell, slots_by_index[index]) if index in slots_by_index else cell
        for index, cell in enumerate(cells)
    ]
    if not any(slot.is_answer or slot.is_test for slot in slots_by_index.values()):
        return converted_cells
    return _insert_added_slots(template, converted_cells)


def _is_imported(cell: Cell) -> bool:
    return IMPORTED_KEY in cell.gdlabs_metadata


def _get_import_field(slot: Cell, key: str) -> Any:
    return slot.gdlabs_metadata.get(IMPORTED_KEY, {}).get(key)


def _replace_foreign_calls(template: Sequence[Cell], cells: Sequence[Cell]) -> list[Cell]:
    """Replace each `grader.check` by its tests, and drop Otter's other code and text."""
    if not any(_get_import_field(slot, "question") for slot in template):
        return list(cells)
    new_cells = []
    for cell in cells:
        if cell.cell_type != "code":
            # Otter's own text would count as the student's, and so as a misplaced answer.
            source = _OTTER_TEXT.sub("", cell.source).strip()
            new_cells += [replace(cell, source=source)] if source or not cell.source.strip() else []
            continue
        source, questions = remove_foreign_calls(cell.source)
        if source or source == cell.source:
            new_cells.append(replace(cell, source=source))
        new_cells += [
            replace(slot) for slot in template if _get_import_field(slot, "question") in questions
        ]
    return new_cells


def _align_cells(template: Sequence[Cell], cells: Sequence[Cell]) -> dict[int, Cell]:
    """Return the template cell that each of `cells` stands for, by index in `cells`."""
    id_counts = Counter(cell.grade_id for cell in cells)
    matches = {}
    for index, cell in enumerate(cells):
        for slot in template:
            has_grade_id = cell.grade_id == slot.grade_id and id_counts[cell.grade_id] == 1
            if slot.grade_id and (has_grade_id or (cell.id and cell.id == slot.id)):
                matches[index] = slot
    matched_slots = set(matches.values())

    def score_pair(slot: Cell, index: int) -> float:
        if index in matches or slot in matched_slots:
            return 3.0 if matches.get(index) is slot else 0.0
        return _compute_similarity(slot, cells[index], words[slot], words[cells[index]])

    words = {cell: _collect_words(cell) for cell in (*template, *cells)}
    scores = [[score_pair(slot, index) for index in range(len(cells))] for slot in template]
    pairs = _find_best_alignment(scores)
    is_anchor = [not (slot.is_answer or _get_import_field(slot, "is_added")) for slot in template]
    anchor_count = sum(is_anchor[slot_index] for slot_index, _ in pairs)
    if anchor_count < _MIN_ALIGNED_FRACTION * sum(is_anchor):
        return matches
    return {index: template[slot_index] for slot_index, index in pairs} | matches


def _collect_words(cell: Cell) -> set[str]:
    text = cell.source if cell.cell_type == "code" else _HTML_COMMENT.sub("", cell.source)
    return set(re.findall(r"\w+", text))


def _compute_similarity(slot: Cell, cell: Cell, slot_words: set[str], words: set[str]) -> float:
    """Return how likely `cell` is to be the template cell `slot`, or 0 if it cannot be."""
    if slot.cell_type != cell.cell_type or _is_imported(cell):
        return 0.0
    similarity = len(slot_words & words) / (len(slot_words | words) or 1)
    if slot.is_answer and slot.cell_type == "code":
        has_same_names = analyse_names(slot.source).binds & analyse_names(cell.source).binds
        return 0.1 + similarity + bool(has_same_names) if words else 0.05
    if slot.is_answer:
        return 0.1 + 0.1 * bool(words) * (not _is_prompt(cell, slot))
    if _get_import_field(slot, "is_added"):
        return 0.0
    if slot.is_test and words and _is_excerpt(cell, slot):
        return 1 + similarity
    return 2 * similarity if similarity >= _MIN_SIMILARITY else 0.0


def _find_best_alignment(scores: list[list[float]]) -> list[tuple[int, int]]:
    """Return the increasing (row, column) pairs of `scores` that have the largest sum."""
    column_count = len(scores[0])
    totals = [[0.0] * (column_count + 1) for _ in range(len(scores) + 1)]
    for row in reversed(range(len(scores))):
        current, below = totals[row], totals[row + 1]
        for column in reversed(range(column_count)):
            paired_total = below[column + 1] + scores[row][column]
            current[column] = max(paired_total, below[column], current[column + 1])
    pairs, row, column = [], 0, 0
    while row < len(scores) and column < column_count:
        score = scores[row][column]
        if score and totals[row][column] == totals[row + 1][column + 1] + score:
            pairs.append((row, column))
            row, column = row + 1, column + 1
        elif totals[row][column] == totals[row + 1][column]:
            row += 1
        else:
            column += 1
    return pairs


def _is_prompt(cell: Cell, slot: Cell) -> bool:
    prompt = _get_import_field(slot, "prompt")
    return bool(prompt) and _HTML_COMMENT.sub("", cell.source).split() == prompt.split()


def _is_excerpt(cell: Cell, slot: Cell) -> bool:
    """Return whether every line of `cell` is in `slot`, to which the importer only adds lines."""
    return {*map(str.strip, cell.source.split("\n"))} <= {
        "",
        *map(str.strip, slot.source.split("\n")),
    }


def _assign_slot(cell: Cell, slot: Cell) -> Cell:
    """Return `cell` with the identity of `slot`, and its source if `cell` is unedited."""
    if slot.is_answer:
        is_unedited = _is_prompt(cell, slot)
    elif slot.cell_type == "code":
        is_unedited = _is_excerpt(cell, slot)
    else:
        is_unedited = _collect_words(cell) == _collect_words(slot)
    source = slot.source if is_unedited and (slot.grade_id or slot.cell_type != "code") else None
    return replace(
        cell, source=source or cell.source, id=slot.id, nbgrader_metadata=slot.nbgrader_metadata
    )


def _insert_added_slots(template: Sequence[Cell], cells: list[Cell]) -> list[Cell]:
    """Insert the slots that the importer added, so that they are not reported as deleted."""
    cells = list(cells)
    previous_slot = None
    for slot in template:
        cell_ids = [cell.id for cell in cells]
        if slot.id not in cell_ids and not slot.is_answer and _get_import_field(slot, "is_added"):
            index = cell_ids.index(previous_slot.id) + 1 if previous_slot else 0
            # A test goes below the student's own cells, which may complete the answer.
            template_ids = {cell.id for cell in template}
            while slot.is_test and index < len(cells) and cell_ids[index] not in template_ids:
                index += 1
            cells.insert(index, replace(slot))
        elif slot.id not in cell_ids:
            if slot.is_answer:
                return cells  # Its tests are placed after the repair has found the answer.
            continue
        previous_slot = slot
    return cells
