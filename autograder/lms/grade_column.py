"""Write one lab's scores into one column of an LMS's grade file, and report skipped rows."""

import html
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from autograder.gradebook.status import LabSummary, Status, SubmissionSummary
from autograder.utils.csv_table import CsvRow, CsvTable, parse_number
from autograder.utils.errors import UserError
from autograder.utils.text import format_section

# Moodle may strip a comment's tags when it is downloaded, so plain text delimits the added part.
_COMMENT_PATTERN = re.compile(r"\[Autograder: [^\[\]]*\]")


@dataclass(frozen=True)
class GradeColumn:
    """Describe a lab's column in a grade file, and the LMS's rules for writing to it."""

    table: CsvTable
    index: int
    maximum: str  # The maximum points, unparsed.
    maximum_row: CsvRow  # The row that contains `maximum`.
    is_capped: bool = False  # Whether the LMS rejects scores above the maximum.
    empty_pattern: re.Pattern[str] = re.compile("-?")  # Matches an ungraded cell.
    skip_reasons: dict[CsvRow, str] = field(default_factory=dict)  # For read-only rows.
    comment_index: int | None = None  # The index of the comment column.
    no_match_hint: str = ""  # The remedy if no row matches a submitter.

    def parse_maximum(self) -> float | None:
        """Return the maximum points, or None if absent. Raise UserError if they are ambiguous."""
        cell = self.maximum
        if re.fullmatch(r"[1-9][.,]\d{3}", cell) or (cell and parse_number(cell) is None):
            remedy = "Write it as a plain number"
            raise self.table.create_row_error(
                self.maximum_row, f"has the unclear maximum {cell[:40]!r}. {remedy}"
            )
        return parse_number(cell)

    def detect_decimal_separator(self) -> str:
        """Return the decimal separator that the column uses, or infer it from the delimiter."""
        cells = [row[self.index] for row in self.table.rows]
        # A spreadsheet that converts numbers to decimal commas does not convert headings.
        if self.maximum_row is not self.table.header:
            cells.insert(0, self.maximum)
        for cell in cells:
            if match := re.fullmatch(r"\d+([.,])\d\d?", cell):
                return match[1]
        return "," if self.table.separator == ";" else "."


def write_scores(
    column: GradeColumn,
    lab: LabSummary,
    rows: dict[str, list[CsvRow]],
    unmatched: dict[str, str],
    groups: Collection[str] = (),
) -> list[str]:
    """Write the final scores of `lab` into `column`, and return lines for the instructor.

    By student id, `rows` has every row that could be the student's, and `unmatched` the reason why
    there is none. Each id in `groups` is a group, whose rows are those of its members.
    """
    table, max_points = column.table, column.parse_maximum()
    decimal_separator = column.detect_decimal_separator()
    submitter_ids = [
        summary.student.id for summary in lab.students if summary.status is not Status.MISSING
    ]
    if submitter_ids and not any(rows.get(name) or name in unmatched for name in submitter_ids):
        hint = column.no_match_hint or (
            "Check that the file is for this course and lab, and from the work's own LMS."
        )
        raise UserError(f"Nobody who submitted {lab.lab} is in {table.path}. {hint}")
    scale = max_points / lab.points if max_points and lab.points else 1.0
    row_counts = Counter(row for name in submitter_ids for row in rows.get(name, []))
    skip_messages, change_messages, untimed_messages, written_count = [], [], [], 0
    recipients = []
    for summary in lab.students:
        if (name := summary.student.id) in groups:
            recipients += [(f"{name}, row {row.number}", summary, [row]) for row in rows[name]]
        else:
            recipients.append((name, summary, rows.get(name, [])))
    # Report row mismatches first, because grading will not fix them.
    recipients.sort(key=lambda recipient: len(recipient[2]) == 1)
    for name, summary, matched_rows in recipients:
        if summary.status is Status.MISSING:
            skip_messages += [
                f"{name}: {column.skip_reasons[row]}"
                for row in matched_rows
                if row in column.skip_reasons
            ]
            continue
        reason = unmatched.get(name) or _get_skip_reason(summary, matched_rows, row_counts, column)
        if reason:
            skip_messages.append(f"{name}: {reason}")
            continue
        score = round((summary.final_score or 0.0) * scale, 2)
        if column.is_capped and max_points and score > max_points:
            change_messages.append(f"{name}: {score:g} is cut to the maximum, {max_points:g}.")
            score = max_points
        (row,) = matched_rows
        previous_score = parse_number(row[column.index])
        if previous_score != score:
            table.set_cell(row, column.index, f"{score:.10g}".replace(".", decimal_separator))
            if previous_score is not None:
                change_messages.append(f"{name}: {previous_score:g} is now {score:g}.")
        if column.comment_index is not None:
            _update_comment(table, row, column.comment_index, _format_breakdown(lab, summary))
        if summary.seconds_late is None:
            untimed_messages.append(f"{name}: {summary.lateness_text}.")
        written_count += 1
    submitter_count = sum(summary.status is not Status.MISSING for _, summary, _ in recipients)
    heading = table.header[column.index]
    lines = [f'{lab.lab}: {written_count} of {submitter_count} filled in, under "{heading}".']
    if scale != 1:
        lines.append(f"The lab's {lab.points:g} points are scaled to the LMS's {max_points:g}.")
    if max_points is None:
        lines.append(f"The file gives no maximum, so the scores are out of {lab.points:g}.")
    lines += format_section("Not filled in", skip_messages)
    lines += format_section("Changed", change_messages)
    return lines + format_section("Filled in with no late penalty (no timestamp)", untimed_messages)


def _get_skip_reason(
    summary: SubmissionSummary,
    matched_rows: list[CsvRow],
    row_counts: Counter[CsvRow],
    column: GradeColumn,
) -> str:
    if not matched_rows:
        return "matches no row."
    if len(matched_rows) > 1:
        return f"matches rows {', '.join(str(row.number) for row in matched_rows)}."
    (row,) = matched_rows
    if row_counts[row] > 1:
        return f"matches row {row.number}, as another student does."
    if row in column.skip_reasons:
        return column.skip_reasons[row]
    cell = row[column.index]
    if column.empty_pattern.fullmatch(cell):
        cell = ""
    if summary.final_score is None:
        reason = " ".join([f"{summary.status}.", *summary.reasons[:1]])
        return f"{reason} The file's {cell} stays." if cell else reason
    if cell and parse_number(cell) is None:
        return f"the file says {cell}, which stays."
    return ""


def _format_breakdown(lab: LabSummary, summary: SubmissionSummary) -> str:
    """Return the score, and each cell that lacks or exceeds its points."""
    parts = [f"{round(summary.final_score or 0, 2):g} of {lab.points:g} points."]
    for cell in lab.cells:
        if (score := summary.results[cell.key].score or 0) != cell.points:
            parts.append(f"{cell.title}: {round(score, 2):g} of {cell.points:g}.")
    if summary.penalty:
        parts.append(f"Late penalty: {round(summary.penalty, 2):g}.")
    return " ".join(parts)


def _update_comment(table: CsvTable, row: CsvRow, column_index: int, text: str) -> None:
    """Add or replace the autograder's part of a comment.

    An upload replaces Moodle's whole comment, so the rest of the cell must be preserved.
    """
    comment = f"[Autograder: {html.escape(text).translate(str.maketrans('[]', '()'))}]"
    cell, replacement_count = _COMMENT_PATTERN.subn(lambda _: comment, row[column_index], count=1)
    if not replacement_count:
        cell = f"{cell} {comment}".strip()
    if cell != row[column_index]:
        table.set_cell(row, column_index, cell)
