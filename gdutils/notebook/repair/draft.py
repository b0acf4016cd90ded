"""The mutable state that the repair steps share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gdutils.analysis.names import analyse_names
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import find_tested_answers
from gdutils.notebook.stubs import find_stub_names


class RepairState:
    """Hold a student's cells during repair, and their assignment to the template's slots."""

    def __init__(
        self, template: Sequence[Cell], cells: Sequence[Cell], choices: Mapping[str, int]
    ) -> None:
        self.template = template
        self.slots = {cell.grade_id: cell for cell in template if cell.grade_id}
        self.template_sources = {cell.source.strip() for cell in template}
        self.template_cell_ids = {cell.id for cell in template if cell.id}
        stub_names = {slot_id: find_stub_names(slot.source) for slot_id, slot in self.slots.items()}
        name_counts = Counter(name for names in stub_names.values() for name in names)
        # By slot ID: the functions and classes that only this slot requires.
        self.required_names = {
            slot_id: {name for name in names if name_counts[name] == 1}
            for slot_id, names in stub_names.items()
        }
        slot_ids = {slot.id: name for name, slot in self.slots.items() if slot.id}
        self.cells = [replace(cell, nbgrader_metadata={}) for cell in cells]
        self.submitted_cells = list(self.cells)  # In the original order, for checkpoints.
        # By test ID: the cell at which the test is to run.
        self.chosen_checkpoints = {test_id: self.cells[index] for test_id, index in choices.items()}
        self.checkpoints: dict[str, list[int]] = {}
        self.superseded_cells: list[Cell] = []  # Checked attempts below the chosen one.
        # The slot, if any, that each cell's nbgrader metadata or cell ID identifies.
        self.slot_id_by_cell = {
            stripped_cell: cell.grade_id if cell.grade_id in self.slots else slot_ids.get(cell.id)
            for stripped_cell, cell in zip(self.cells, cells, strict=True)
        }
        untagged_sources = self.template_sources - {
            slot.source.strip() for slot in self.slots.values()
        }
        # Cells that identify no slot, but could be a copy of one.
        self.unmatched_cells = [
            cell
            for cell in self.cells
            if not self.slot_id_by_cell[cell] and cell.source.strip() not in untagged_sources
        ]
        self.repair_messages: list[str] = []
        self.cell_by_slot_id: dict[str, Cell] = {}
        self.attempted_ids: set[str] = set()
        self.retries: dict[str, Cell] = {}  # By answer ID: a later attempt with its own check.
        if any(self._has_changed_metadata(*pair) for pair in zip(self.cells, cells, strict=True)):
            self.repair_messages.append("Damaged or outdated cell metadata was replaced.")

    def _has_changed_metadata(self, stripped_cell: Cell, cell: Cell) -> bool:
        slot = self.slots.get(self.slot_id_by_cell[stripped_cell] or "")
        keys = ("grade_id", "schema_version", "grade", "solution")
        return slot is not None and any(
            cell.nbgrader_metadata.get(key) != slot.nbgrader_metadata.get(key) for key in keys
        )

    def is_student_cell(self, cell: Cell) -> bool:
        """Return whether `cell` is non-empty, unassigned and different from every template cell."""
        text = cell.source.strip()
        return bool(text) and not cell.nbgrader_metadata and text not in self.template_sources

    def is_student_code(self, cell: Cell) -> bool:
        """Return whether `cell` is a student cell that contains code."""
        return cell.cell_type == "code" and self.is_student_cell(cell)

    def defines_answer(self, cell: Cell, slot: Cell) -> bool:
        """Return whether `cell` binds one of the `required_names` of `slot`."""
        return bool(self.required_names[slot.grade_id] & analyse_names(cell.source).binds)

    def get_answer_slot(self, test: Cell) -> Cell | None:
        """Return the template's last answer that the slot `test` tests."""
        indices = find_tested_answers(self.template, self.template.index(test))
        return self.template[indices[-1]] if indices else None

    def find_slot_copies(self, slot: Cell) -> list[Cell]:
        """Return the cells whose submitted metadata or cell ID identifies `slot`."""
        return [cell for cell in self.cells if self.slot_id_by_cell.get(cell) == slot.grade_id]

    def find_insertion_index(self, slot: Cell) -> int:
        """Return the index after the nearest template cell before `slot` that the notebook has."""
        sources = [cell.source.strip() for cell in self.cells]
        for predecessor in reversed(self.template[: self.template.index(slot)]):
            if predecessor.grade_id in self.cell_by_slot_id:
                return self.cells.index(self.cell_by_slot_id[predecessor.grade_id]) + 1
            if not predecessor.grade_id and predecessor.source.strip() in sources:
                return sources.index(predecessor.source.strip()) + 1
        return 0

    def log_repair(self, slot: Cell, description: str) -> None:
        """Add a repair message about `slot`. `description` follows the cell's name."""
        self.repair_messages.append(f"Cell {slot.grade_id} {description}.")

    def replace_cell(self, old_cell: Cell, new_cell: Cell) -> None:
        """Replace `old_cell` with `new_cell`, and assign `new_cell` to its slot."""
        self.cells[self.cells.index(old_cell)] = self.cell_by_slot_id[new_cell.grade_id] = new_cell
