"""Match a student's cells to the lab's template, preserving their order and all student work.

A slot is a template cell with an nbgrader ID. After repair, each slot occurs exactly once with the
template's metadata, and no other cell has nbgrader metadata. A checkpoint is a cell at which the
student checked an attempt, and at which the test can therefore run.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gdutils.notebook.cells import Cell
from gdutils.notebook.repair.answers import assign_answer_cell
from gdutils.notebook.repair.draft import RepairState
from gdutils.notebook.repair.locked_cells import (
    assign_locked_cell,
    find_renamed_attempts,
    restore_slot_order,
)
from gdutils.notebook.repair.original_notebook import convert_original_cells
from gdutils.notebook.repair.written_answers import is_possibly_misplaced, recover_written_answer

POINTS_SUFFIX_PATTERN = re.compile(r"(?m)\([\d.]+ points?\)(?=[ \t]*$)")


@dataclass(frozen=True)
class RepairedNotebook:
    """Hold a notebook's repaired cells, and a description of the repairs."""

    cells: list[Cell]
    repair_messages: list[str]
    matched_ids: set[str]  # The slots that the submission contained, in any form.
    attempted_ids: set[str]  # The answer slots that contain student work.
    possibly_misplaced_ids: set[str]  # Blank, manually graded slots that may be answered elsewhere.
    renamed_attempts: dict[str, str]  # By test ID: another expression that the student checked.
    submitted_cells: Sequence[Cell]  # The cells before any repair.
    # By ID of a test that is checked more than once: candidate indices in `submitted_cells`.
    checkpoints: dict[str, list[int]]
    skipped_cells: list[Cell]  # Attempts that are shown but not run, since an earlier one counts.

    @property
    def runnable_cells(self) -> list[Cell]:
        """Return `cells`, with an empty source in each of `skipped_cells`."""
        return [
            replace(cell, source="") if cell in self.skipped_cells else cell for cell in self.cells
        ]


def repair_notebook(
    template: Sequence[Cell],
    cells: Sequence[Cell],
    choices: Mapping[str, int] | None = None,
    skip_later: bool = False,
) -> RepairedNotebook:
    """Match `cells` to `template`. `choices` maps test IDs to one of their `checkpoints`.

    With `skip_later`, attempts below a chosen checkpoint do not affect later exercises.
    """
    cells = convert_original_cells(template, cells)
    state = RepairState(template, _update_heading_points(template, cells), choices or {})
    answer_slots = [slot for slot in state.slots.values() if slot.is_answer]
    # Tests come first, because they determine which of several attempts counts.
    for slot in state.slots.values():
        if not slot.is_answer:
            assign_locked_cell(state, slot)
    for slot in answer_slots:
        assign_answer_cell(state, slot)
    matched_ids = set(state.cell_by_slot_id)
    restore_slot_order(state)
    manual_slots = [slot for slot in answer_slots if slot.is_manually_graded]
    for slot in manual_slots:
        if slot.grade_id not in state.attempted_ids and slot.cell_type != "code":
            recover_written_answer(state, slot)
    blank_slots = [slot for slot in manual_slots if slot.grade_id not in state.attempted_ids]
    misplaced_ids = {slot.grade_id for slot in blank_slots if is_possibly_misplaced(state, slot)}
    return RepairedNotebook(
        state.cells,
        state.repair_messages,
        matched_ids,
        state.attempted_ids,
        misplaced_ids,
        find_renamed_attempts(state),
        cells,
        state.checkpoints,
        state.superseded_cells if skip_later else [],
    )


def _update_heading_points(template: Sequence[Cell], cells: Sequence[Cell]) -> list[Cell]:
    """Update the points stated in headings, which may have changed since the lab's release."""
    sources_by_text = {
        POINTS_SUFFIX_PATTERN.sub("", cell.source).strip(): cell.source
        for cell in template
        if cell.cell_type != "code"
    }
    template_sources = {cell.source for cell in template}

    def update_cell(cell: Cell) -> Cell:
        text, match_count = POINTS_SUFFIX_PATTERN.subn("", cell.source)
        if cell.cell_type == "code" or cell.source in template_sources or not match_count:
            return cell
        return replace(cell, source=sources_by_text.get(text.strip(), cell.source))

    return list(map(update_cell, cells))
