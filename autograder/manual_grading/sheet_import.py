"""Import marks from CSV sheets or workbooks (.xlsx, .xls, .ods), rejecting ambiguous rows."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from autograder.course.directory import Course
from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.manual_grades import (
    RubricGrade,
    StoredGrade,
    build_rubric_change,
    build_stored_grades,
    get_gradable_submissions,
    write_grade_changes,
)
from autograder.gradebook.repository import SheetRow, load_sheet_rows
from autograder.gradebook.rubrics import (
    RubricItem,
    compute_rubric_score,
    get_selected_items,
    load_rubrics,
)
from autograder.gradebook.status import load_lab_summary
from autograder.gradebook.transaction import open_transaction
from autograder.manual_grading.answers import Answer, load_question, read_answer
from autograder.manual_grading.sheet_export import compute_answer_digest, get_item_letter
from autograder.utils.csv_table import CsvRow, CsvTable, parse_number
from autograder.utils.text import normalize_name
from autograder.utils.workbook import convert_workbook_to_csv

_COLUMNS = ("id", "answer", "points", "items", "comment")
_MAX_HEADING_LENGTH = 40  # Cells are truncated to this length when looking for a header row.
_EXPECTED_FORMAT = "a sheet that `gdlabs mark LAB --sheets N` wrote, with its columns id and points"
# The error value that replaces text starting with = or - when it is evaluated as a formula.
_FORMULA_ERROR = re.compile(r"#(?:[A-Z/0]{3,12}[!?]|N/A)|Err:\d{3}")


@dataclass
class SheetImport:
    """Count the imported marks, and list the rejected rows with their reasons."""

    saved_count: int = 0  # Marks, one for each student and question.
    unchanged_count: int = 0  # Marks that were already in the gradebook.
    unmarked_count: int = 0  # Rows with nothing entered.
    rejections: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _InputRow:
    location: str  # The file's path and the row number.
    id: str
    answer: str
    points: str
    items: str
    comment: str


@dataclass(frozen=True)
class _ProposedGrade:
    location: str
    sheet_row: SheetRow
    grade: RubricGrade
    points: float


class _RowError(Exception):
    """Reject one row, with the reason as the message."""


def import_sheets(course: Course, lab: str, paths: list[Path]) -> SheetImport:
    """Write the valid marks from the sheets at `paths` to the gradebook, in one transaction."""
    rows = [row for path in dict.fromkeys(paths) for row in _read_rows(path)]
    filled_rows = [row for row in rows if row.points or row.items or row.comment]
    report = SheetImport(unmarked_count=len(rows) - len(filled_rows))
    with course.open_gradebook() as gradebook, open_transaction(course, gradebook, lab):
        lab_summary = load_lab_summary(course, gradebook, lab)
        exported_rows, rubrics = load_sheet_rows(gradebook, lab), load_rubrics(gradebook, lab)
        cell_by_key = {cell.key: cell for cell in lab_summary.cells}
        proposals_by_key = defaultdict(list)
        answer_digests = {sheet_row.answer_digest for sheet_row in exported_rows.values()}
        answer_digests.discard(compute_answer_digest(""))
        for row in filled_rows:
            try:
                sheet_row = _find_exported_row(row, exported_rows, answer_digests, cell_by_key)
                proposals_by_key[sheet_row.key].append(
                    _parse_grade(row, sheet_row, rubrics.get(sheet_row.key, []))
                )
            except _RowError as error:
                report.rejections.append(f"{row.location}: {error}.")
        snapshots, changes = get_gradable_submissions(lab_summary), []
        for key, proposals in proposals_by_key.items():
            grades = build_stored_grades(gradebook, lab, cell_by_key[key], snapshots)
            question = load_question(course, lab, cell_by_key[key])
            load_answer = partial(read_answer, course, lab, question)
            for grade, rubric_grade in _resolve_grades(grades, proposals, load_answer, report):
                changes.append(build_rubric_change(grade, rubric_grade, rubrics.get(key, [])))
        write_grade_changes(course, gradebook, lab, changes)
        report.saved_count = len(changes)
    return report


def _read_rows(path: Path) -> list[_InputRow]:
    def is_header(row: CsvRow, _: CsvRow) -> bool:
        return {"id", "points"} <= {
            normalize_name(cell[:_MAX_HEADING_LENGTH]) for cell in row.raw_cells
        }

    sheet = CsvTable(path, _EXPECTED_FORMAT, is_header, partial(convert_workbook_to_csv, path))
    input_rows = []
    columns = [sheet.find_column(name) for name in _COLUMNS]
    for row in sheet.rows:
        if is_header(row, row):  # Another sheet starts, whose columns may have been moved.
            headings = list(map(normalize_name, row.cells))
            columns = [headings.index(name) if name in headings else None for name in _COLUMNS]
        else:
            input_rows.append(
                _InputRow(f"{path}, row {row.number}", *(row[column] for column in columns))
            )
    return input_rows


def _find_exported_row(
    row: _InputRow,
    exported_rows: dict[str, SheetRow],
    answer_digests: set[str],
    cell_by_key: dict[str, GradedCell],
) -> SheetRow:
    sheet_row = exported_rows.get(row.id.lower())
    if sheet_row is None or sheet_row.key not in cell_by_key:
        raise _RowError(f"no answer to this lab has the id {row.id[:40]!r}")
    row_digest = compute_answer_digest(row.answer)
    # A spreadsheet may have rewritten a number as another student wrote it.
    if (
        row_digest != sheet_row.answer_digest
        and row_digest in answer_digests
        and parse_number(row.answer) is None
    ):
        raise _RowError("its id is another answer's. Were only some of the columns sorted?")
    max_points = cell_by_key[sheet_row.key].points
    if max_points != sheet_row.points:
        raise _RowError(f"the question is now out of {max_points:g}, not {sheet_row.points:g}")
    return sheet_row


def _parse_grade(row: _InputRow, sheet_row: SheetRow, rubric: list[RubricItem]) -> _ProposedGrade:
    """Parse the mark in `row`. Points entered beside rubric items become an adjustment."""
    item_numbers = _parse_item_numbers(row.items, rubric)
    items, adjustment = get_selected_items(rubric, item_numbers), 0.0
    if row.points:
        points = _parse_points(row.points, sheet_row.points)
        adjustment = round(points - sum(item.points for item in items), 6)
    elif not item_numbers:
        raise _RowError("it has a comment, but no points")
    elif not any(item.points > 0 for item in rubric if not item.is_removed):
        adjustment = sheet_row.points  # The rubric has only deductions.
    if _FORMULA_ERROR.fullmatch(row.comment):
        raise _RowError(f"the spreadsheet took its comment for a formula, and left {row.comment}")
    comment = re.sub(r"\r+\n?", "\n", row.comment)
    rubric_grade = RubricGrade(item_numbers, adjustment, comment)
    return _ProposedGrade(
        row.location,
        sheet_row,
        rubric_grade,
        compute_rubric_score(items, adjustment, sheet_row.points),
    )


def _parse_points(cell: str, max_points: float) -> float:
    # A value with two separators is more likely a date or a list than a number.
    points = parse_number(cell) if re.fullmatch(r"[^.,\s]*[.,]?[^.,\s]*", cell) else None
    if points is None:
        raise _RowError(f"{cell[:40]!r} is not a number of points")
    if not 0 <= points <= max_points:
        raise _RowError(f"{cell} is out of range: give from 0 to {max_points:g}")
    return points


def _parse_item_numbers(cell: str, rubric: list[RubricItem]) -> list[int]:
    """Parse item letters such as `A B`, `a, b` or `AB`."""
    number_by_letter = {
        get_item_letter(item): item.number for item in rubric if not item.is_removed
    }
    labels = re.findall(r"\w+" if len(rubric) > 26 else r"\w", cell.upper())
    if invalid_labels := [label for label in labels if label not in number_by_letter]:
        hint = (
            f"its letters are {', '.join(number_by_letter)}"
            if number_by_letter
            else "fill in the points instead"
        )
        raise _RowError(f"the rubric has no item {invalid_labels[0][:40]}; {hint}")
    return sorted({number_by_letter[label] for label in labels})


def _resolve_grades(
    grades: dict[str, StoredGrade],
    proposals: list[_ProposedGrade],
    load_answer: Callable[[StoredGrade], Answer],
    report: SheetImport,
) -> list[tuple[StoredGrade, RubricGrade]]:
    """Return the grades to write, per student because part of a group may have resubmitted."""
    grade_by_submission = {grade.submission_id: grade for grade in grades.values()}
    proposals_by_submission: dict[str, list[_ProposedGrade]] = defaultdict(list)
    rejection_counts: dict[tuple[str, str], int] = defaultdict(int)
    for proposal in proposals:
        for submission, input_hash in proposal.sheet_row.input_hashes.items():
            grade = grade_by_submission.get(submission)
            if grade is None:
                reason = "the work or the lab has changed, and is not graded yet"
            elif not _is_hash_current(grade, input_hash):
                reason = "the answer has changed since the sheet was written"
            elif _is_wrongly_blank(proposal.sheet_row, grade, load_answer):
                reason = "it did not show the student's work, which is not blank"
            else:
                proposals_by_submission[submission].append(proposal)
                continue
            rejection_counts[proposal.location, reason] += 1
    accepted_grades = []
    for submission, candidates in proposals_by_submission.items():
        # Among copies of a row, prefer one with a comment, then one with rubric items.
        preferred = max(
            candidates,
            key=lambda proposal: (bool(proposal.grade.comment), proposal.grade.item_numbers),
        )
        grade = grade_by_submission[submission]
        result = grade.result
        conflicts = [proposal for proposal in candidates if _are_conflicting(proposal, preferred)]
        if conflicts:
            for proposal in candidates:
                other = preferred if proposal in conflicts else conflicts[0]
                rejection_counts[proposal.location, f"it is in conflict with {other.location}"] += 1
        elif result.manual_score is not None and round(result.manual_score - preferred.points, 6):
            reason = (
                f"its {preferred.points:g} is in conflict with "
                f"{result.manual_score:g} in the gradebook"
            )
            rejection_counts[preferred.location, reason] += 1
        elif (
            result.manual_score is not None
            and result.is_final
            and _contains_lines(result.comment, preferred.grade.comment)
        ):
            report.unchanged_count += 1
        else:
            accepted_grades.append((grade, _merge_grade(preferred, grade)))
    group_sizes = {
        proposal.location: len(proposal.sheet_row.input_hashes) for proposal in proposals
    }
    for (location, reason), rejected_count in rejection_counts.items():
        is_partial = rejected_count < group_sizes[location]
        suffix = (
            f" (for {rejected_count} of its {group_sizes[location]} students)" if is_partial else ""
        )
        report.rejections.append(f"{location}: {reason}{suffix}.")
    return accepted_grades


def _is_hash_current(grade: StoredGrade, input_hash: str) -> bool:
    """Return whether `input_hash` matches the current answer or the whole submission."""
    record = grade.snapshot.record
    return input_hash == grade.result.input_hash or bool(
        record and input_hash == record.submission_digest
    )


def _is_wrongly_blank(
    row: SheetRow, grade: StoredGrade, load_answer: Callable[[StoredGrade], Answer]
) -> bool:
    """Return whether `row` had an empty answer cell for work that the grader had not read."""
    if row.answer_digest != compute_answer_digest(""):
        return False
    answer = load_answer(grade)
    return bool(answer.unread_reason) or compute_answer_digest(answer.text) != row.answer_digest


def _contains_lines(comment: str, lines: str) -> bool:
    """Return whether `lines` is empty, or occurs in `comment` as whole lines."""
    return not lines or f"\n{lines}\n" in f"\n{comment}\n"


def _are_conflicting(first: _ProposedGrade, second: _ProposedGrade) -> bool:
    return first.points != second.points or any(
        left and right and left != right
        for left, right in (
            (first.grade.comment, second.grade.comment),
            (first.grade.item_numbers, second.grade.item_numbers),
        )
    )


def _merge_grade(proposal: _ProposedGrade, grade: StoredGrade) -> RubricGrade:
    """Merge `proposal` into `grade`, keeping its comment and, for an equal score, its items."""
    rubric_grade, stored_comment = proposal.grade, grade.result.comment
    if (
        grade.rubric_selection
        and grade.result.manual_score is not None
        and not rubric_grade.item_numbers
    ):
        rubric_grade = replace(
            rubric_grade,
            item_numbers=grade.rubric_selection.item_numbers,
            adjustment=grade.rubric_selection.adjustment,
        )
    if not _contains_lines(rubric_grade.comment, stored_comment):
        rubric_grade = replace(rubric_grade, comment=f"{stored_comment}\n{rubric_grade.comment}")
    return rubric_grade
