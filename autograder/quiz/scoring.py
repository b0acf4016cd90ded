"""Implement `gdlabs quiz LAB --import`: score responses, and store them as `LAB-quiz`."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

from autograder.course.directory import Course
from autograder.gradebook.quiz_scores import get_quiz_name, save_quiz_scores, validate_quiz_name
from autograder.quiz.responses import ResponseRow, parse_answer, read_response_rows
from autograder.quiz.storage import Response, Sheet, load_quiz_record, save_quiz_record
from autograder.utils.errors import UserError
from autograder.utils.text import format_section
from gdutils.quiz.models import OPTION_LETTERS

_MAX_QUOTED_LENGTH = 20
_MAX_SUGGESTION_COUNT = 50  # Each compares a code with all the others.


@dataclass
class ImportReport:
    """Hold the scores of one import, and the rows that it left out."""

    lab: str
    max_score: int
    scores: dict[str, float] = field(default_factory=dict)  # By student id.
    changes: list[str] = field(default_factory=list)
    rejections: list[str] = field(default_factory=list)
    missing_count: int = 0  # Students with a sheet and no response, over all imports.

    def format_lines(self) -> list[str]:
        """Return the summary to print."""
        summary = f"{get_quiz_name(self.lab)}: {len(self.scores)} scored"
        if self.scores:
            mean = sum(self.scores.values()) / len(self.scores)
            summary += f", with a mean of {mean:.1f} out of {self.max_score}"
        lines = [f"{summary}. {self.missing_count} have no score yet."]
        lines += format_section("Replaced an earlier response", self.changes)
        lines += format_section("Left out. Correct these rows, and import again", self.rejections)
        if self.scores:
            lines += ["", f"Next: `gdlabs feedback {self.lab}` and `gdlabs export`."]
        return lines


class _RowError(Exception):
    """A row cannot be scored. The message says why."""


def import_responses(course: Course, lab: str, paths: Sequence[Path]) -> ImportReport:
    """Score the responses in `paths`. Students who are not in them keep their scores."""
    rows = [
        row
        for path in {path.resolve(): path for path in paths}.values()
        for row in read_response_rows(path)
    ]
    with course.acquire_lock(), course.open_gradebook() as gradebook:
        record = load_quiz_record(course, lab)
        if not record.sheets:
            raise UserError(f"There are no sheets for {lab}. Run `gdlabs quiz {lab}` first.")
        if not rows:
            raise UserError(f"There are no answers in {', '.join(map(str, paths))}.")
        validate_quiz_name(course, gradebook, lab)
        report = ImportReport(lab, record.question_count)
        enrolled_ids = {student.id for student in gradebook.students}
        enrolled_ids.update(course.list_submitters(lab))
        sheets = {sheet.code: sheet for sheet in record.sheets if sheet.question_data}
        responses = _select_responses(rows, sheets, enrolled_ids, report.rejections)
        previous_results = record.compute_results()
        updated_record = replace(record, responses=record.responses | responses)
        results = updated_record.compute_results()
        for student_id, response in sorted(responses.items()):
            report.scores[student_id] = score = results[student_id].score
            if record.responses.get(student_id, response) != response:
                previous_score = previous_results[student_id].score
                report.changes.append(f"{student_id}: {previous_score:g} is now {score:g}.")
        student_ids = {sheet.student_id for sheet in sheets.values()} & enrolled_ids
        report.missing_count = len(student_ids - results.keys())
        if responses:
            # The gradebook is written from the record, so importing again completes a killed run.
            save_quiz_record(course, lab, updated_record)
            scores = {name: results[name].score for name in results.keys() & enrolled_ids}
            save_quiz_scores(course, gradebook, lab, record.question_count, scores)
    return report


def _select_responses(
    rows: list[ResponseRow],
    sheets: Mapping[str, Sheet],
    enrolled_ids: Collection[str],
    rejections: list[str],
) -> dict[str, Response]:
    """Return the unambiguous responses by student id, and add a line for each other row."""
    rows_by_student: dict[str, list[ResponseRow]] = defaultdict(list)
    for row in rows:
        if row.code in sheets:
            rows_by_student[sheets[row.code].student_id].append(row)
        else:
            candidates = sheets if len(rejections) < _MAX_SUGGESTION_COUNT else ()
            rejections.append(f"{row.location}: {_describe_unknown_code(row.code, candidates)}")
    responses = {}
    for student_id, student_rows in rows_by_student.items():
        first_row, *other_rows = student_rows
        try:
            if student_id not in enrolled_ids:
                raise _RowError("the student is no longer in the gradebook under this id.")
            if any(_get_content(row) != _get_content(first_row) for row in other_rows):
                raise _RowError("a duplicate. This student's rows differ, so keep only one.")
            responses[student_id] = _parse_response(first_row, sheets[first_row.code])
            rejected_rows, reason = (
                other_rows,
                f"a duplicate of {first_row.location}, which counts.",
            )
        except _RowError as error:
            rejected_rows, reason = student_rows, str(error)
        rejections += [
            f"{row.location} ({row.code}, {student_id}): {reason}" for row in rejected_rows
        ]
    return responses


def _get_content(row: ResponseRow) -> tuple[str, dict[int, str | None]]:
    answers = {number: parse_answer(cell) for number, cell in row.cells.items()}
    return row.code, {number: answer for number, answer in answers.items() if answer != ""}


def _describe_unknown_code(code: str, known_codes: Collection[str]) -> str:
    if not code:
        return "has no code."
    code = code[:_MAX_QUOTED_LENGTH]
    matches = get_close_matches(code, known_codes, n=1, cutoff=0.8)
    return f"the code {code} is unknown." + "".join(f" Is it {match}?" for match in matches)


def _parse_response(row: ResponseRow, sheet: Sheet) -> Response:
    question_count, letters = len(sheet.question_data), []
    for number in range(1, question_count + 1):
        if number not in row.cells:
            raise _RowError(f"the file has no column for question {number}.")
        if (letter := parse_answer(row.cells[number])) is None:
            raise _RowError(
                f"the answer {row.cells[number][:_MAX_QUOTED_LENGTH]!r} to question {number} is "
                f"unreadable. Type one of {', '.join(OPTION_LETTERS)}, or - for none."
            )
        letters.append(letter)
    for number, cell in row.cells.items():
        if number > question_count and parse_answer(cell) != "":
            raise _RowError(f"it answers question {number}, but the sheet has {question_count}.")
    return Response(sheet.code, letters)
