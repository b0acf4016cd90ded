"""Select the submitted cell that counts for each answer slot."""

from dataclasses import replace

from gdutils.analysis.names import parse_cell
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import find_answer_test
from gdutils.notebook.repair.draft import RepairState
from gdutils.notebook.repair.written_answers import is_prose
from gdutils.notebook.stubs import is_blank


def assign_answer_cell(state: RepairState, slot: Cell) -> None:
    """Assign the attempt that counts to the answer `slot`, and drop the slot's blank copies."""
    copies = state.find_slot_copies(slot)
    blank_cells = [cell for cell in copies if is_blank(cell, slot)]
    if state.required_names[
        slot.grade_id
    ]:  # An untagged copy of the stub would also override an attempt.
        stub_tokens = slot.source.split()
        blank_cells += [
            cell
            for cell in state.cells
            if cell not in copies and cell.source.split() == stub_tokens
        ]
    attempts = [cell for cell in copies if cell not in blank_cells]
    if len(copies) > 1:
        state.log_repair(slot, "stood more than once")
    defining_cells = [cell for cell in attempts if state.defines_answer(cell, slot)]
    if not defining_cells and (
        misplaced_cells := _find_misplaced_attempts(state, slot, blank_cells, bool(attempts))
    ):
        state.log_repair(slot, "was answered in another cell")
        defining_cells = misplaced_cells
    retry = state.retries.get(slot.grade_id)
    if retry in state.cells and retry not in defining_cells:
        state.log_repair(slot, "was answered again in a later cell, and that answer counts")
        defining_cells = [retry]
    attempts = defining_cells or attempts
    if not attempts and not blank_cells:
        return
    selected_cell = _select_graded_attempt(state, slot, attempts) if attempts else blank_cells[0]
    if attempts and len(blank_cells) > sum(cell in copies for cell in blank_cells):
        state.log_repair(slot, "had a blank copy, which was dropped")
    state.cells = [cell for cell in state.cells if cell is selected_cell or cell not in blank_cells]
    if not attempts:
        state.replace_cell(selected_cell, slot)
        return
    state.attempted_ids.add(slot.grade_id)
    if selected_cell.nbgrader_metadata or state.slot_id_by_cell.get(selected_cell) not in (
        None,
        slot.grade_id,
    ):
        # The cell also belongs to another slot, so this slot gets a placeholder after it.
        state.cell_by_slot_id[slot.grade_id] = replace(slot, source="# Answered in the cell above.")
        state.cells.insert(
            state.cells.index(selected_cell) + 1, state.cell_by_slot_id[slot.grade_id]
        )
        return
    if selected_cell.cell_type != slot.cell_type:
        state.log_repair(slot, f"had become a {selected_cell.cell_type} cell, and was changed back")
    state.replace_cell(
        selected_cell,
        replace(
            selected_cell,
            cell_type=slot.cell_type,
            id=slot.id,
            nbgrader_metadata=slot.nbgrader_metadata,
        ),
    )


def _find_misplaced_attempts(
    state: RepairState, slot: Cell, blank_cells: list[Cell], has_attempt: bool
) -> list[Cell]:
    """Return attempts outside `slot`, identified by their definitions or else by position."""
    if state.required_names[slot.grade_id]:
        return [
            cell
            for cell in state.cells
            if cell.source.strip() not in state.template_sources
            and cell not in blank_cells
            and state.defines_answer(cell, slot)
            and (cell.cell_type == "code" or parse_cell(cell.source))
        ]
    if has_attempt:
        return []
    index = (
        state.cells.index(blank_cells[0]) + 1 if blank_cells else state.find_insertion_index(slot)
    )
    return [
        cell
        for cell in state.cells[index : index + 1]
        if index > 0
        and (
            cell.cell_type == slot.cell_type or (slot.cell_type != "code" and is_prose(cell.source))
        )
        and state.is_student_cell(cell)
        and not state.slot_id_by_cell.get(cell)
        and cell.id not in state.template_cell_ids
    ]


def _select_graded_attempt(state: RepairState, slot: Cell, attempts: list[Cell]) -> Cell:
    """Return the last of `attempts` above the slot's test, or else the last of all."""
    attempts = [cell for cell in attempts if cell.cell_type == slot.cell_type] or attempts
    test_slot = find_answer_test(state.template, state.template.index(slot))
    test = state.cell_by_slot_id.get(test_slot.grade_id) if test_slot else None
    preceding_cells = (
        state.cells[: state.cells.index(test)] if test and slot.cell_type == "code" else []
    )
    return ([cell for cell in attempts if cell in preceding_cells] or attempts)[-1]
