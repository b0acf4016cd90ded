"""Render the printable sheets, the key and the blank response form."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from autograder.markup import create_environment, render_markdown, render_message
from autograder.quiz.storage import Sheet
from autograder.utils.csv_table import escape_formula
from gdutils.quiz.models import OPTION_LETTERS, QuestionKind, QuizQuestion

# In points: the area within the margins that both A4 and US Letter paper have.
_PAGE_WIDTH, _PAGE_HEIGHT = 520, 724
_HEADER_HEIGHT = 90
_FONT_SIZES = (11, 10.5, 10, 9.5, 9, 8.5, 8, 7.5, 7, 6.5, 6)
_CHARACTER_WIDTH, _LINE_HEIGHT = 0.58, 1.4  # Upper estimates, as multiples of the font size.
_BLANK_FORM = re.compile(rb"code(,\d+)+\r\n([A-Z]{6},+\r\n)*")


@dataclass(frozen=True)
class PrintedSheet:
    """A sheet, with the details of its student."""

    sheet: Sheet
    full_name: str
    section: str

    @property
    def font_size(self) -> float:
        """The largest font size, in points, at which the sheet is expected to fit on one page."""
        questions = self.sheet.questions
        sizes = (size for size in _FONT_SIZES if _estimate_height(questions, size) <= _PAGE_HEIGHT)
        return next(sizes, _FONT_SIZES[-1])


def _measure_text(text: str) -> int:
    """Estimate the printed length of `text`, in which a TeX command is one symbol."""
    return len(re.sub(r"\\[a-zA-Z]+", "x", text).translate(str.maketrans("", "", "`${}")))


def count_option_columns(question: QuizQuestion) -> int:
    """Return the number of columns in which the options of `question` are printed."""
    length = max(_measure_text(option.text) for option in question.options)
    return 4 if length <= 15 else 2 if length <= 36 else 1


def _estimate_height(questions: Sequence[QuizQuestion], font_size: float) -> float:
    line_length = _PAGE_WIDTH / (_CHARACTER_WIDTH * font_size) - 6
    line_count = 0.0
    for listing in filter(None, {question.listing for question in questions}):
        line_count += 2.2 + 0.85 * sum(len(line) // line_length + 1 for line in listing.split("\n"))
    for question in questions:
        rows = [question.text, *(option.text for option in question.options)]
        heights = [
            math.ceil(1.1 * _measure_text(row) / line_length)
            + 0.5 * ("\\frac" in row or "\\sum" in row)
            + row.count("\n")
            + row.count("$$")
            for row in rows
        ]
        line_count += 0.9 + heights[0] + sum(heights[1:]) / count_option_columns(question)
    return _HEADER_HEIGHT + line_count * _LINE_HEIGHT * font_size


@lru_cache(maxsize=4096)
def render_question_text(text: str, kind: QuestionKind) -> Markup:
    """Render one of the texts of a question of `kind`. A student's code is never Markdown."""
    if kind is QuestionKind.CONCEPT:
        return render_markdown(text, allow_html=True, standalone=True)
    return Markup("<p>{}</p>").format(render_message(text))


def render_sheets(lab: str, printed_sheets: Sequence[PrintedSheet]) -> bytes:
    """Return one HTML file that prints as a page for each sheet. It holds no key."""
    environment = create_environment("autograder.quiz")
    environment.filters |= {"question_text": render_question_text, "columns": count_option_columns}
    template = environment.get_template("sheets.html")
    page = template.render(lab=lab, printed_sheets=printed_sheets, letters=OPTION_LETTERS)
    return page.encode(errors="replace")


def render_key(sheets: Iterable[Sheet]) -> bytes:
    """Return key.csv, with a row for each question of each sheet."""
    rows: list[Sequence[object]] = [("student", "code", "question", "kind", "answer")]
    for sheet in sheets:
        rows += [
            (escape_formula(sheet.student_id), sheet.code, number, item.kind, item.answer_letter)
            for number, item in enumerate(sheet.questions, 1)
        ]
    text = _format_csv(rows)
    # Excel needs the BOM for anything but ASCII.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def render_blank_form(sheets: Sequence[Sheet], question_count: int) -> bytes:
    """Return responses.csv, with each sheet's code in the order of printing."""
    column_count = max(question_count, *(len(sheet.question_data) for sheet in sheets))
    rows = [[sheet.code, *[""] * column_count] for sheet in sheets if sheet.question_data]
    return _format_csv([["code", *range(1, column_count + 1)], *rows]).encode()


def is_blank_form(content: bytes) -> bool:
    """Return whether `content` is exactly as `render_blank_form` writes it, for any sheets."""
    return bool(_BLANK_FORM.fullmatch(content))


def _format_csv(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()
