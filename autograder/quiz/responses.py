"""Read quiz responses from a CSV file or a workbook, as typed or as exported from a form."""

import re
import unicodedata
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder.quiz.codes import normalize_code
from autograder.utils.csv_table import CsvRow, CsvTable, normalize_id
from autograder.utils.workbook import convert_workbook_to_csv
from gdutils.quiz.models import OPTION_LETTERS

_DESCRIPTION = "a file of responses, with the columns code, 1, 2 and so on"
_MAX_HEADING_LENGTH = 200
_QUESTION_WORDS = {"q", "question", "answer", "answers", "response"}
_FILLER_WORDS = {"to", "for", "your", "my", "no", "number"}
# Quiz tools add such columns beside each of a form's own.
_METADATA_WORDS = {"points", "score", "feedback"}
_BLANK_ANSWER = re.compile(r"'?[-–—]*|BLANK|NONE|NO ANSWER")
_LETTER = re.compile(rf"(?:OPTION |ANSWER )?['(\[]?([{OPTION_LETTERS}]) ?[.):\]]?")


@dataclass(frozen=True)
class ResponseRow:
    """One row of a file of responses, as it was typed."""

    location: str  # The file's name and the row number.
    code: str
    cells: dict[int, str]  # By question number, for each question that the file has a column for.


def read_response_rows(path: Path) -> list[ResponseRow]:
    """Return the rows of `path` that have any answer. A row with only a code is an absence."""
    table = CsvTable(path, _DESCRIPTION, _is_header, partial(convert_workbook_to_csv, path))
    headings = table.header.cells
    code_column, *other_columns = _find_code_columns(headings)
    if other_columns:
        raise table.create_row_error(
            table.header, "has several columns for the code. Name the right one just `code`"
        )
    columns: dict[int, int] = {}
    for column, heading in enumerate(headings):
        number = _parse_question_number(heading)
        if number and columns.setdefault(number, column) != column:
            raise table.create_row_error(
                table.header, f"has question {number} twice. Delete one of the columns"
            )
    rows = [
        ResponseRow(
            f"{path}, row {row.number}",
            normalize_code(row[code_column]),
            {number: row[column] for number, column in columns.items()},
        )
        for row in table.rows
        if row.cells != headings  # Files may have been pasted below one another.
    ]
    return [row for row in rows if any(row.cells.values())]


def parse_answer(cell: str) -> str | None:
    """Return the letter in `cell`, "" if it marks a blank answer, or None if it is unreadable."""
    text = " ".join(unicodedata.normalize("NFKC", cell).upper().split())
    if _BLANK_ANSWER.fullmatch(text):
        return ""
    match = _LETTER.fullmatch(text)
    return match[1] if match else None


def _is_header(row: CsvRow, _: CsvRow) -> bool:
    headings = row.cells
    return bool(_find_code_columns(headings)) and any(map(_parse_question_number, headings))


def _split_heading(heading: str) -> list[str]:
    text = unicodedata.normalize("NFKC", heading[:_MAX_HEADING_LENGTH])
    return re.findall(r"[0-9]+|[^\W\d_]+", normalize_id(text).casefold())


def _find_code_columns(headings: list[str]) -> list[int]:
    """Return the columns whose heading is "code", or else those that have it as a word."""
    words_by_column = dict(enumerate(map(_split_heading, headings)))
    return [column for column, words in words_by_column.items() if words == ["code"]] or [
        column
        for column, words in words_by_column.items()
        if "code" in words and _METADATA_WORDS.isdisjoint(words)
    ]


def _parse_question_number(heading: str) -> int | None:
    """Return 2 for a heading such as "2", "Q2", "Answer to question 2" or "Answers [2]"."""
    words = [
        word for word in _split_heading(heading) if word not in _QUESTION_WORDS | _FILLER_WORDS
    ]
    return int(words[0]) if len(words) == 1 and re.fullmatch(r"[0-9]{1,2}", words[0]) else None
