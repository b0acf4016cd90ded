"""Build the marking page's JSON responses, including sanitized HTML."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from typing import Any

from markupsafe import Markup

from autograder.gradebook.cell_results import ManualGrade
from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.manual_grades import StoredGrade
from autograder.gradebook.repository import CreditRule, CreditRules
from autograder.gradebook.rubrics import RubricItem
from autograder.gradebook.status import LabSummary, Status
from autograder.manual_grading.answers import Excerpt, Question, get_image_outputs, is_student_cell
from autograder.manual_grading.similarity import compute_short_digest
from autograder.markup.code_cells import render_code, render_outputs
from autograder.markup.markdown import render_markdown, render_message
from autograder.reports.statistics import GENERIC_DIAGNOSES, list_common_mistakes
from autograder.utils.storage import to_json_data
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.notebook.cells import Cell

Json = dict[str, Any]
# A credit rule applies to a mistake that cost all of a test's points, which these are not.
CAUSES_WITHOUT_RULES = ("", DiagnosisCode.PARTIAL_CREDIT, DiagnosisCode.NEEDS_ATTENTION)


@cache
def compute_handle(student: str) -> str:
    """Return a pseudonym for `student`, so that the page receives names only on request."""
    return sha256(os.fsencode(student)).hexdigest()[:16]


def _build_mark_view(grade: StoredGrade) -> Json:
    """Return the mark to display. A save sends `work_digest` and `version` back for comparison."""
    result, selection = grade.result, grade.rubric_selection
    manual_grade = result.manual_grade
    manual_values = (
        manual_grade.score,
        manual_grade.extra_credit,
        manual_grade.comment,
        to_json_data(selection),
    )
    version = compute_short_digest(manual_values, bool(result.stale_grade), result.auto_score)
    stale_reason = result.stale_grade.format_message() if result.stale_grade else ""
    if grade.is_superseded_by_auto_score:  # Enter must confirm the automatic score instead.
        if manual_grade.comment:
            stale_reason += f" The comment was “{manual_grade.comment}”."
        stale_reason += f" The grader now gives it {result.auto_score:g}, and Enter confirms that."
        selection, manual_grade = None, ManualGrade()
    points = result.auto_score if manual_grade.score is None else manual_grade.score
    return {
        "work_digest": compute_short_digest(result.input_hash, grade.cell.points),
        "version": version,
        "points": points,
        "item_numbers": selection.item_numbers if selection else [],
        "adjustment": selection.adjustment if selection else points or 0.0,
        "comment": manual_grade.comment,
        "extra_credit": result.extra_credit,
        "is_automatic": manual_grade.score is None and points is not None,
        "is_final": result.is_final,
        "stale_reason": stale_reason,
    }


def build_marks_view(grades: Mapping[str, StoredGrade]) -> Json:
    """Return the mark to display for each of `grades`, by handle."""
    return {compute_handle(student): _build_mark_view(grade) for student, grade in grades.items()}


def build_rubric_view(rubric: Iterable[RubricItem]) -> list[Json]:
    """Return the items of `rubric`, each with its description as text and as HTML."""
    return [
        {
            "number": item.number,
            "points": item.points,
            "sentence": item.description,
            "is_removed": item.is_removed,
            "html": render_markdown(item.description, standalone=True),
        }
        for item in rubric
    ]


def parse_rubric_item(data: Json) -> RubricItem:
    """Return the item that `build_rubric_view` represented as `data`."""
    return RubricItem(data["number"], data["points"], data["sentence"], data["is_removed"])


def parse_rule(data: Json | None) -> CreditRule | None:
    """Return the partial-credit rule that the overview represented as `data`."""
    return CreditRule(data["fraction"], data["comment"]) if data else None


def build_question_view(question: Question) -> Json:
    """Return the title, points, prompt, model answer and guide of `question`."""
    return {
        "key": question.cell.key,
        "title": question.cell.title,
        "max_points": question.cell.points,
        "is_manual": question.cell.is_manually_graded,
        "prompt_html": _render_cell(question.prompt, is_trusted=True),
        "model_answer_html": _render_cell(question.model_answer, is_trusted=True),
        "guide_html": render_markdown(question.guide.advice, allow_html=True),
    }


def build_overview(lab_summary: LabSummary, rules: CreditRules) -> Json:
    """Return each question's progress, the mistakes in code, and the rows that need attention."""
    questions = []
    for cell in lab_summary.cells:
        if cell.is_manually_graded:
            results = [
                summary.results[cell.key] for summary in lab_summary.students if summary.is_current
            ]
            unmarked_count = sum(not result.is_final for result in results)
            questions.append(
                {"key": cell.key, "title": cell.title, "unmarked_count": unmarked_count}
            )
    return {
        "questions": questions,
        "mistakes": _build_mistake_rows(lab_summary, rules),
        "attention": _build_attention_rows(lab_summary),
    }


def _build_mistake_rows(lab_summary: LabSummary, rules: CreditRules) -> list[Json]:
    mistakes = {
        (mistake.cell.key, mistake.name): mistake for mistake in list_common_mistakes(lab_summary)
    }
    cell_by_key, rows = {cell.key: cell for cell in lab_summary.cells}, []
    for key, cause in mistakes | dict.fromkeys(rules):  # List a rule even if no student matches it.
        if key in cell_by_key and cause not in CAUSES_WITHOUT_RULES:
            mistake, rule = mistakes.get((key, cause)), rules.get((key, cause))
            results = [summary.results[key] for summary in mistake.students] if mistake else []
            rows.append(
                {
                    "key": key,
                    "title": cell_by_key[key].title,
                    "max_points": cell_by_key[key].points,
                    "cause": cause,
                    "name": GENERIC_DIAGNOSES.get(cause, cause),
                    "advice_html": render_message(mistake.message if mistake else ""),
                    "student_count": len(results),
                    "manual_count": sum(
                        result.manual_grade.score is not None for result in results
                    ),
                    "rule": rule and {"fraction": rule.fraction, "comment": rule.comment},
                }
            )
    return rows


def _build_attention_rows(lab_summary: LabSummary) -> list[Json]:
    """Return a row for each submission that needs attention, and for each stale grade.

    Submissions that are ungraded for the same reason share a row.
    """
    rows, ungraded_by_reason = [], defaultdict(list)

    def add_row(
        handles: list[str], status: str, reason: str, cells: list[GradedCell], comment: str = ""
    ) -> None:
        links = [{"key": cell.key, "title": cell.title} for cell in cells]
        row = {"students": handles, "status": status, "reason": reason, "comment": comment}
        rows.append(row | {"questions": links})

    for summary in lab_summary.students:
        student, reasons = compute_handle(summary.student.id), " ".join(summary.reasons)
        if summary.status is Status.NOT_GRADED:
            ungraded_by_reason[reasons].append(student)
        if summary.status is Status.ATTENTION:
            unscored_cells = [
                cell for cell in lab_summary.cells if summary.results[cell.key].score is None
            ]
            add_row([student], summary.status, reasons, unscored_cells)
        for cell in lab_summary.cells:
            if stale_grade := summary.results[cell.key].stale_grade:
                add_row(
                    [student],
                    "to mark again",
                    stale_grade.format_message(),
                    [cell],
                    stale_grade.previous_grade.comment,
                )
    for reasons, students in ungraded_by_reason.items():
        add_row(students, Status.NOT_GRADED, f"{reasons} Run gdlabs grade.".lstrip(), [])
    return sorted(rows, key=lambda row: (row["status"], row["students"]))


def build_notebook_view(cells: list[Cell], graded_cell: GradedCell) -> Json:
    """Render `cells`, wrapping `graded_cell` in the element that the page scrolls to."""
    wrapper = Markup('<div id="marked-cell">{}</div>')
    fragments = (
        wrapper.format(_render_cell(cell))
        if cell.grade_id == graded_cell.grade_id
        else _render_cell(cell)
        for cell in cells
    )
    return {"html": "".join(fragments)}


def _render_cell(cell: Cell, is_trusted: bool = False) -> Markup:
    if not cell.source.strip():
        return Markup()
    if cell.cell_type == "code":
        return render_code(cell.source) + render_outputs(cell.outputs)
    text = render_markdown(cell.source, cell.attachments, allow_html=is_trusted)
    return Markup('<div class="prose">{}</div>').format(text)


def build_excerpt_view(question: Question, excerpt: Excerpt) -> Json:
    """Render `excerpt`. For cells that the lab provides, render only their figures."""

    def render_excerpt_cell(cell: Cell) -> Markup:
        if cell.grade_id or is_student_cell(question, cell):
            return _render_cell(cell)
        return render_outputs(get_image_outputs(cell))

    return {
        "answer_html": "".join(map(render_excerpt_cell, excerpt.answer_cells)),
        "nearby_html": "".join(map(render_excerpt_cell, excerpt.nearby_cells)),
    }
