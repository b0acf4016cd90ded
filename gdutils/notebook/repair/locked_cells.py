"""Restore the cells that students must not edit: tests, and provided code or text.

Also reinsert missing slots, and move slots that precede their dependencies.
"""

import ast
import re
from dataclasses import replace
from functools import lru_cache

from gdutils.analysis.names import analyse_names, extract_definitions, parse_cell
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import iter_check_calls
from gdutils.notebook.repair.draft import RepairState
from gdutils.notebook.stubs import is_blank

MAX_ATTEMPTS = 12  # Per test. Each attempt may need another run of the notebook.


def assign_locked_cell(state: RepairState, slot: Cell) -> None:
    """Assign a cell to the locked `slot`, restore its source and drop its duplicates."""

    def is_unmodified(cell: Cell) -> bool:
        if cell.source.strip() == slot.source.strip():
            return True
        may_be_retyped = (
            slot.is_test and state.is_student_cell(cell) and not state.slot_id_by_cell.get(cell)
        )
        return (
            may_be_retyped
            and cell.cell_type == "code"
            and _normalize_source(cell.source) == _normalize_source(slot.source)
        )

    copies = state.find_slot_copies(slot)
    matching_cells = [
        cell for cell in state.unmatched_cells if cell in state.cells and is_unmodified(cell)
    ]
    has_duplicate_slot = sum(is_unmodified(other_slot) for other_slot in state.slots.values()) > 1
    if not copies:
        copies = matching_cells[:1] if has_duplicate_slot else matching_cells
        if not copies:
            return
        state.log_repair(slot, "had lost its metadata, and was recognised by its text")
    elif slot.is_test and not has_duplicate_slot:  # The student may have retyped the test.
        retyped_cells = [
            cell
            for cell in matching_cells
            if cell.cell_type == "code" and cell.id not in state.template_cell_ids
        ]
        copies = sorted(copies + retyped_cells, key=state.cells.index)
    if len(copies) > 1:
        state.log_repair(slot, "stood more than once")
    candidates = [cell for cell in copies if is_unmodified(cell)] or copies
    selected_cell = _select_test_copy(state, slot, candidates) if slot.is_test else candidates[0]
    state.cells = [
        cell
        for cell in state.cells
        if cell is selected_cell or cell not in copies or not is_unmodified(cell)
    ]
    if not is_unmodified(selected_cell) or selected_cell.cell_type != slot.cell_type:
        state.log_repair(slot, "differed from the lab's, and was restored")
        # Keep any import, helper or answer that the student added to the cell. For a test, keep
        # only definitions, since running it twice could change its result.
        kept_source = (
            extract_definitions(selected_cell.source) if slot.is_test else selected_cell.source
        )
        if (
            slot.cell_type == "code"
            and analyse_names(kept_source).binds - analyse_names(slot.source).binds
        ):
            state.cells.insert(state.cells.index(selected_cell), Cell("code", kept_source))
        elif slot.cell_type != "code" and not is_unmodified(selected_cell):
            state.cells.insert(state.cells.index(selected_cell), replace(selected_cell, id=""))
    state.replace_cell(selected_cell, slot)


def _select_test_copy(state: RepairState, test: Cell, copies: list[Cell]) -> Cell:
    """Return the copy of `test` that counts.

    It is at the test's entry in `state.chosen_checkpoints`, or else below the last checked attempt.
    """
    answer = state.get_answer_slot(test)
    checks = _parse_checks(test.source)
    check_indices = [
        i
        for i, cell in enumerate(state.cells)
        if cell in copies or (checks & _parse_checks(cell.source) and state.is_student_code(cell))
    ]
    if answer is None or (len(check_indices) == 1 and state.find_slot_copies(test)):
        return copies[0]
    attempt_indices = [
        i for i in _find_attempt_indices(state, answer, test) if i <= check_indices[-1]
    ]
    if not attempt_indices:
        return copies[0]
    _store_checkpoints(state, test, answer, [i for i in check_indices if i >= attempt_indices[0]])
    candidate_indices = [i for i in check_indices if i >= attempt_indices[-1]]
    selected_cell = state.chosen_checkpoints.get(test.grade_id)
    if selected_cell in state.cells and state.cells.index(selected_cell) >= attempt_indices[0]:
        candidate_indices = [state.cells.index(selected_cell)]
        later_attempts = [state.cells[i] for i in attempt_indices if i > candidate_indices[0]]
        state.superseded_cells += later_attempts
        attempt_indices = [i for i in attempt_indices if i <= candidate_indices[0]]
        if later_attempts:
            state.log_repair(
                test, "was graded on an earlier attempt, which did better than the last"
            )
    elif len(check_indices) == 1:
        return copies[0]
    last_attempt = state.cells[attempt_indices[-1]]
    if check_indices[0] < attempt_indices[-1] and state.defines_answer(last_attempt, answer):
        state.retries[answer.grade_id] = last_attempt
    for i in candidate_indices:
        if state.cells[i] in copies:
            return state.cells[i]
    # The student's check shares a cell with other code, so that cell is kept.
    moved_test = replace(test, nbgrader_metadata={})
    state.cells.insert(candidate_indices[0] + 1, moved_test)
    state.log_repair(test, "was moved below the attempt that counts")
    return moved_test


def _store_checkpoints(
    state: RepairState, test: Cell, answer: Cell, check_indices: list[int]
) -> None:
    """Store the checkpoints of `test`: the lab's own first, then the others from last to first."""
    cells = [state.cells[i] for i in check_indices if state.cells[i] in state.submitted_cells]
    default_cells = [cell for cell in cells if cell in state.find_slot_copies(test)]
    if not state.find_slot_copies(test):  # The deleted test belongs below the lab's answer cell.
        default_cells = [
            cell for cell in state.find_slot_copies(answer) if not is_blank(cell, answer)
        ]
        default_cells = [
            cell for cell in default_cells if state.cells.index(cell) <= check_indices[-1]
        ]
    ordered_cells = list(dict.fromkeys([*(default_cells or cells)[:1], *reversed(cells)]))
    if len(ordered_cells) > 1:
        indices = list(map(state.submitted_cells.index, ordered_cells))
        state.checkpoints[test.grade_id] = indices[:MAX_ATTEMPTS]


def _find_attempt_indices(state: RepairState, answer: Cell, test: Cell) -> list[int]:
    """Return the indices of cells that hold `answer`, or redefine its tested names or helpers."""
    answer_cells = [cell for cell in state.find_slot_copies(answer) if not is_blank(cell, answer)]
    usages = [analyse_names(cell.source) for cell in answer_cells]
    tested_names = state.required_names[answer.grade_id].union(*(usage.binds for usage in usages))
    tested_names &= analyse_names(test.source).reads
    helper_names = {name for usage in usages for name in usage.reads}

    def is_redefinition(cell: Cell) -> bool:
        if not state.is_student_code(cell) or is_blank(cell, answer):
            return False
        function_names = set(re.findall(r"(?m)^def +(\w+)", cell.source))
        return bool(
            tested_names & analyse_names(cell.source).binds or helper_names & function_names
        )

    return [
        i for i, cell in enumerate(state.cells) if cell in answer_cells or is_redefinition(cell)
    ]


def find_renamed_attempts(state: RepairState) -> dict[str, str]:
    """Return, by test ID, another expression that the student checked for the same exercise."""
    student_checks = {
        check
        for cell in state.cells
        if state.is_student_code(cell)
        for check in _parse_checks(cell.source)
    }
    return {
        test.grade_id: expression
        for test in state.slots.values()
        if student_checks and test.is_test
        for exercise, expected_expression in _parse_checks(test.source)
        for name, expression in sorted(student_checks)
        if name == exercise and expression != expected_expression
    }


@lru_cache(maxsize=512)
def _normalize_source(source: str) -> str:
    """Return a key that is equal for sources that differ only in spacing, quotes and comments."""
    tree = parse_cell(source)
    try:
        return ast.dump(tree) if tree and tree.body else source.strip()
    except RecursionError:
        return source.strip()


@lru_cache(maxsize=512)
def _parse_checks(source: str) -> frozenset[tuple[str, str]]:
    """Return the exercise name and answer expression of each check in `source`."""
    tree = parse_cell(source) if "check" in source else None
    try:
        return frozenset(
            (name, answer) for _, name, answer in (iter_check_calls(tree) if tree else [])
        )
    except RecursionError:
        return frozenset()


def restore_slot_order(state: RepairState) -> None:
    """Reinsert missing slots, and move code slots to satisfy their dependencies."""
    expected_ids = [slot_id for slot_id in state.slots if slot_id in state.cell_by_slot_id]
    if expected_ids != [cell.grade_id for cell in state.cells if cell.grade_id]:
        state.repair_messages.append("The lab's cells were in another order.")
    for slot_id, slot in state.slots.items():
        if slot_id not in state.cell_by_slot_id:
            action = "put back blank" if slot.is_answer else "put back"
            state.log_repair(slot, f"was missing, and was {action}")
            _insert_slot(state, slot, state.find_insertion_index(slot))
    _reorder_by_dependency(state)


def _insert_slot(state: RepairState, cell: Cell, index: int) -> None:
    # A test goes below the student's helper cells, but above any redefinition of an answer.
    answer_names = set().union(*state.required_names.values())
    for next_cell in state.cells[index:] if cell.is_test else []:
        bound_names = answer_names & analyse_names(next_cell.source).binds
        is_redefinition = any(
            bound_names & analyse_names(previous.source).binds for previous in state.cells[:index]
        )
        if is_redefinition or not state.is_student_cell(next_cell):
            break
        index += 1
    state.cells.insert(index, cell)
    state.cell_by_slot_id[cell.grade_id] = cell


def _reorder_by_dependency(state: RepairState) -> None:
    code_cells = [
        state.cell_by_slot_id[slot_id]
        for slot_id, slot in state.slots.items()
        if slot.cell_type == "code"
    ]
    if code_cells == [cell for cell in state.cells if cell in code_cells]:
        return
    for i, cell in reversed(list(enumerate(code_cells))):
        first_index = min(state.cells.index(later_cell) for later_cell in code_cells[i:])
        if not (cell.is_answer or cell.is_test) and first_index < state.cells.index(cell):
            state.cells.remove(cell)
            state.cells.insert(first_index, cell)
            state.log_repair(cell, "was moved above the cells that need it")
    for i, cell in enumerate(code_cells):
        last_index = max(
            map(state.cells.index, _find_dependencies(state, cell, code_cells[:i])), default=-1
        )
        if last_index > state.cells.index(cell):
            state.cells.remove(cell)
            _insert_slot(state, cell, last_index)
            state.log_repair(cell, "was moved below the cells that it needs")


def _find_dependencies(state: RepairState, cell: Cell, earlier_cells: list[Cell]) -> list[Cell]:
    answer = state.get_answer_slot(state.slots[cell.grade_id]) if cell.is_test else None
    dependencies = [state.cell_by_slot_id[answer.grade_id]] if answer else []
    read_names = {
        name for reader in [cell, *dependencies] for name in analyse_names(reader.source).reads
    }
    for earlier_cell in reversed(earlier_cells):
        names = analyse_names(earlier_cell.source)
        if (names.binds | state.required_names[earlier_cell.grade_id]) & read_names:
            dependencies.append(earlier_cell)
            read_names |= names.reads
    return dependencies
