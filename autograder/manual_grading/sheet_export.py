"""Export unmarked answers as anonymous CSV sheets for teaching assistants."""

import csv
import io
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path

from autograder.course.directory import Course
from autograder.gradebook.manual_grades import (
    StoredGrade,
    build_stored_grades,
    get_gradable_submissions,
)
from autograder.gradebook.repository import SheetRow, save_sheet_rows
from autograder.gradebook.rubrics import RubricItem, load_or_create_rubric
from autograder.gradebook.status import Status, load_lab_summary
from autograder.gradebook.transaction import open_transaction
from autograder.manual_grading.answer_groups import AnswerGroup, group_answers, read_answers
from autograder.manual_grading.answers import Answer, Question, load_question
from autograder.manual_grading.similarity import compute_short_digest
from autograder.utils.csv_table import MAX_FILE_MB, escape_formula
from autograder.utils.errors import UserError
from autograder.utils.files import write_atomically
from autograder.utils.storage import to_json_data
from autograder.utils.text import normalize_name
from gdutils.notebook.limits import MB

COLUMNS = (
    *("id", "question", "answer", "points", "out of", "items", "comment"),
    *("notes", "rubric", "guide", "model answer", "asked"),
)
MAX_CELL_LENGTH = 30_000  # Excel's limit is 32,767 characters.


@dataclass(frozen=True)
class SheetExport:
    """Describe the sheets that `write_sheets` wrote, and the answers that it omitted."""

    paths: list[Path]
    answer_count: int
    student_count: int  # Counted once for each question.
    ungraded_count: int
    backup_directory: Path | None  # Where existing sheets were moved.
    unread_count: int  # Answers that only the page can show, because the grader did not read them.


def get_item_letter(item: RubricItem) -> str:
    """Return A, B, ... Z, AA for `item`. A spreadsheet reads a list of numbers as a date."""
    number, label = item.number, ""
    while number:
        number, remainder = divmod(number - 1, 26)
        label = chr(ord("A") + remainder) + label
    return label


def compute_answer_digest(answer: str) -> str:
    """Return a digest of `answer` that ignores a spreadsheet's changes to spacing and quotes."""
    return compute_short_digest(normalize_name(answer))


def write_sheets(course: Course, lab: str, sheet_count: int) -> SheetExport:
    """Split the unmarked answers into at most `sheet_count` files in marking/LAB.

    Each sheet is a contiguous range of rows, so that it has few questions and similar answers.
    """
    rows: list[list[str]] = []
    exported_rows: dict[str, SheetRow] = {}
    unread_count = 0
    with course.open_gradebook() as gradebook:
        lab_summary = load_lab_summary(course, gradebook, lab)
        snapshots = get_gradable_submissions(lab_summary)
        for cell in lab_summary.cells:
            unmarked = {
                student: snapshot
                for student, snapshot in snapshots.items()
                if not snapshot.results[cell.key].is_final
            }
            if cell.is_manually_graded and unmarked:
                grades = build_stored_grades(gradebook, lab, cell, unmarked)
                question = load_question(course, lab, cell)
                answers = read_answers(course, lab, question, grades.values())
                readable_answers = {
                    student: answer
                    for student, answer in answers.items()
                    if not answer.unread_reason
                }
                unread_count += len(answers) - len(readable_answers)
                with open_transaction(course, gradebook, lab, students=()):
                    rubric = load_or_create_rubric(
                        gradebook, lab, cell.key, question.initial_rubric
                    )
                for row, sheet_row in _build_rows(question, rubric, readable_answers, grades):
                    rows.append(row)
                    exported_rows[row[0]] = sheet_row
        with open_transaction(course, gradebook, lab, students=()):
            save_sheet_rows(gradebook, lab, exported_rows)
    sheet_count, directory = min(sheet_count, len(rows)), course.root / "marking" / lab
    boundaries = [len(rows) * i // sheet_count for i in range(sheet_count + 1)] if rows else []
    width = len(str(sheet_count))
    sheets = {
        directory / f"sheet-{number:0{width}}.csv": _serialize_rows(rows[start:end])
        for number, (start, end) in enumerate(pairwise(boundaries), 1)
    }
    # Half of the limit of --import, because a spreadsheet program may save the file as UTF-16.
    if any(len(content) > MAX_FILE_MB * MB / 2 for content in sheets.values()):
        raise UserError(f"A sheet would be over {MAX_FILE_MB // 2} MB. Ask for more sheets.")
    backup_directory = _back_up_sheets(directory, sheets) if sheets else None
    for path, content in sheets.items():
        write_atomically(path, content)
    student_count = sum(len(sheet_row.input_hashes) for sheet_row in exported_rows.values())
    ungraded_count = sum(summary.status is Status.NOT_GRADED for summary in lab_summary.students)
    return SheetExport(
        list(sheets), len(rows), student_count, ungraded_count, backup_directory, unread_count
    )


def _build_rows(
    question: Question,
    rubric: list[RubricItem],
    answers: dict[str, Answer],
    grades: dict[str, StoredGrade],
) -> list[tuple[list[str], SheetRow]]:
    """Return one row per group. Each row repeats the guide, in case the sheet is split."""
    cell = question.cell
    rubric_lines = [
        f"{get_item_letter(item)} ({item.points:g}) {item.description}"
        for item in rubric
        if not item.is_removed
    ]
    guide_texts = (
        " ".join(rubric_lines),
        question.guide.advice,
        question.model_answer.source,
        question.prompt.source,
    )
    guide_columns = [_format_cell(" ".join(text.split())) for text in guide_texts]
    rows, title = [], _format_cell(cell.title)
    for group in group_answers(question, answers):
        group_grades = [grades[student] for student in group.students]
        input_hashes = {grade.submission_id: grade.result.input_hash for grade in group_grades}
        answer = _format_cell(group.answer.text)
        sheet_row = SheetRow(cell.key, cell.points, input_hashes, compute_answer_digest(answer))
        row_id = f"id-{compute_short_digest(to_json_data(sheet_row))[:12]}"
        answer_columns = [row_id, title, answer, "", f"{cell.points:g}", "", ""]
        notes = _format_cell(_format_notes(group, group_grades))
        rows.append(([*answer_columns, notes, *guide_columns], sheet_row))
    return rows


def _format_notes(group: AnswerGroup, group_grades: list[StoredGrade]) -> str:
    notes, answer = list(group.notes), group.answer
    if len(group_grades) > 1:
        notes.insert(0, f"The answer of {len(group_grades)} students.")
    if answer.has_non_text_content or len(answer.text) > MAX_CELL_LENGTH or not answer.text:
        notes.append("Not all of it can be shown here. If in doubt, leave it for the marking page.")
    stale_grades = [grade.result.stale_grade for grade in group_grades if grade.result.stale_grade]
    notes += sorted(
        {f"To mark again. {stale_grade.format_message()}" for stale_grade in stale_grades}
    )
    return " ".join(notes)


def _format_cell(text: str) -> str:
    return escape_formula(text[:MAX_CELL_LENGTH].replace("\0", "").strip())


def _serialize_rows(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *rows])
    return text.getvalue().encode("utf-8-sig")  # Without a BOM, Excel assumes cp1252.


def _back_up_sheets(directory: Path, sheets: dict[Path, bytes]) -> Path | None:
    """Move existing sheets that differ from `sheets`, since they may contain marks."""
    changed_paths = [
        path for path in directory.glob("sheet-*.csv") if path.read_bytes() != sheets.get(path)
    ]
    if not changed_paths:
        return None
    candidates = (directory / f"earlier-{i}" for i in count(1))
    backup_directory = next(path for path in candidates if not path.exists())
    backup_directory.mkdir()
    for path in changed_paths:
        path.rename(backup_directory / path.name)
    return backup_directory
