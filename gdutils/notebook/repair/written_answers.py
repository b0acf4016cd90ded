"""Recover written answers from code cells, where they are comments, strings or `print` calls.

Also detect whether a blank, manually graded answer may be in another cell.
"""

import ast
import inspect
import re
from dataclasses import replace

from gdutils.analysis.names import parse_cell
from gdutils.notebook.cells import Cell
from gdutils.notebook.repair.draft import RepairState

_DISPLAY_FUNCTIONS = {"print", "display", "Markdown", "Latex", "HTML"}
_TEXT_MAGIC_PATTERN = re.compile(r"\s*%%(?:markdown|latex|html)\b.*\n")
_COMMENT_PATTERN = re.compile(r"(?m)(?:^|\s)#+ ?(.*)")
_MIN_SENTENCE_LENGTH = 20  # Shorter strings and comments in code are treated as labels.


def is_prose(source: str) -> bool:
    """Return whether `source` has only comments, or is not valid Python."""
    tree = parse_cell(source)
    return not (tree and tree.body)


def is_text_only(source: str) -> bool:
    """Return whether `source` only stores or displays text, and computes nothing."""
    tree = parse_cell(source)
    return (
        not tree
        or bool(_TEXT_MAGIC_PATTERN.match(source))
        or all(map(_is_text_statement, tree.body))
    )


def _is_text_statement(node: ast.AST) -> bool:
    match node:
        case ast.Assign(value=ast.Constant(str()) | ast.JoinedStr()):
            return True
        case ast.Expr(ast.Constant() | ast.JoinedStr() | ast.Name()):
            return True
        case ast.Expr(ast.Call(ast.Name(name), arguments)) if name in _DISPLAY_FUNCTIONS:
            return all(_is_text_statement(ast.Expr(argument)) for argument in arguments)
        case ast.ImportFrom(module="IPython.display"):
            return True
    return False


def extract_texts(source: str) -> list[str]:
    """Return the comments and string literals in `source`."""
    tree = parse_cell(source)
    if not tree or _TEXT_MAGIC_PATTERN.match(source):
        return [_TEXT_MAGIC_PATTERN.sub("", source, 1).strip()]
    string_nodes = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    string_nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    texts = [inspect.cleandoc(str(node.value)) for node in string_nodes]
    joined_text = "\n".join(texts)
    comments = [
        text.strip()
        for text in _COMMENT_PATTERN.findall(source)[:200]
        if text[:20] not in joined_text
    ]
    return [text for text in comments + texts if text]


def recover_written_answer(state: RepairState, slot: Cell) -> None:
    """Copy the text of adjacent student code cells into the blank written answer `slot`."""
    slot_index = state.cells.index(state.cell_by_slot_id[slot.grade_id])
    adjacent_cells = [
        *_list_adjacent_student_cells(state, slot_index, -1)[::-1],
        *_list_adjacent_student_cells(state, slot_index, 1),
    ]
    texts = [
        text
        for cell in adjacent_cells
        if cell.cell_type == "code"
        for text in _extract_student_texts(state, cell)
    ]
    if texts:
        state.log_repair(slot, "was answered in a code cell")
        state.attempted_ids.add(slot.grade_id)
        state.replace_cell(state.cells[slot_index], replace(slot, source="\n\n".join(texts)))


def is_possibly_misplaced(state: RepairState, slot: Cell) -> bool:
    """Return whether the answer to `slot` may be in another cell.

    That is any student Markdown cell, or any student code from the previous slot onwards.
    """
    slot_index = state.cells.index(state.cell_by_slot_id[slot.grade_id])
    slot_indices = [i for i, cell in enumerate(state.cells) if cell.nbgrader_metadata]
    start_index = max((i for i in slot_indices if i < slot_index), default=0)
    end_index = min((i for i in slot_indices if i > slot_index), default=len(state.cells))
    nearby_cells, later_cells = state.cells[start_index:end_index], state.cells[end_index:]
    if slot.cell_type == "code":
        return any(map(state.is_student_cell, nearby_cells)) or any(
            map(state.is_student_code, later_cells)
        )
    return (
        any(cell.cell_type != "code" and state.is_student_cell(cell) for cell in state.cells)
        or any(_extract_student_texts(state, cell) for cell in nearby_cells)
        or any(state.is_student_code(cell) and is_text_only(cell.source) for cell in later_cells)
    )


def _list_adjacent_student_cells(state: RepairState, slot_index: int, direction: int) -> list[Cell]:
    student_cells = []
    for cell in (
        state.cells[slot_index + 1 :] if direction > 0 else reversed(state.cells[:slot_index])
    ):
        if cell.source.strip() and (
            cell.id in state.template_cell_ids or not state.is_student_cell(cell)
        ):
            break
        student_cells.append(cell)
    return student_cells


def _extract_student_texts(state: RepairState, cell: Cell) -> list[str]:
    """Return the student's texts in the code `cell`, if they may be a written answer."""
    if not state.is_student_code(cell):
        return []
    if is_text_only(cell.source):
        return extract_texts(cell.source) or [cell.source]
    student_texts = [
        text
        for text in extract_texts(cell.source)
        if not any(text in source for source in state.template_sources)
    ]
    return student_texts if any(len(text) >= _MIN_SENTENCE_LENGTH for text in student_texts) else []
