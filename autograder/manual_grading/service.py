"""Implement the marking page's queries and commands. Each command commits before it returns."""

import math
import secrets
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from nbgrader.api import Gradebook

from autograder.course.directory import Course
from autograder.gradebook.graded_cells import GradedCell, read_layout
from autograder.gradebook.manual_grades import (
    GradeChange,
    RubricGrade,
    StoredGrade,
    build_restoring_change,
    build_rubric_change,
    build_stored_grades,
    get_gradable_submissions,
    is_notebook_unread,
    list_student_ids,
    read_stored_grades,
    update_credit_rule,
    update_rubric,
    write_grade_changes,
)
from autograder.gradebook.repository import CreditRule, load_credit_rules
from autograder.gradebook.rubrics import (
    RubricItem,
    get_selected_items,
    load_or_create_rubric,
    load_rubrics,
)
from autograder.gradebook.status import load_lab_summary
from autograder.gradebook.transaction import open_transaction
from autograder.manual_grading import views
from autograder.manual_grading.answer_groups import group_answers, read_answers
from autograder.manual_grading.answers import (
    Excerpt,
    Question,
    extract_excerpt,
    get_unread_reason,
    list_attached_files,
    load_question,
    read_autograded_cells,
    read_submission,
)
from autograder.manual_grading.views import Json, compute_handle
from autograder.markup.markdown import render_markdown
from autograder.markup.notebooks import read_notebook
from autograder.utils.errors import UserError
from autograder.utils.text import format_full_name, replace_control_characters

MAX_TEXT_LENGTH = 10_000  # Characters in a comment or a rubric item's description.
MAX_UNDO_RECORDS = 5_000


@dataclass(frozen=True)
class UndoRecord:
    """Hold the grades that a save replaced, by student id."""

    key: str
    previous_grades: dict[str, StoredGrade]


class ManualGradingService:
    """Serve one request about one lab. Requests and responses identify students by handle."""

    def __init__(
        self, course: Course, gradebook: Gradebook, lab: str, undo_records: dict[str, UndoRecord]
    ) -> None:
        self.course, self.gradebook, self.lab = course, gradebook, lab
        self.undo_records = undo_records

    def get_overview(self) -> Json:
        """Return the lab's questions, mistakes and submissions that need attention."""
        lab_summary = load_lab_summary(self.course, self.gradebook, self.lab)
        return views.build_overview(lab_summary, load_credit_rules(self.gradebook, self.lab))

    def get_question(self, key: str = "", cause: str = "") -> Json:
        """Return the overview with one question, its marks and its answer groups.

        `key` defaults to the first question with unmarked answers. For a test cell, the groups
        contain the answers that failed, or with `cause` those that have this diagnosis.
        """
        lab_summary = load_lab_summary(self.course, self.gradebook, self.lab)
        view = views.build_overview(lab_summary, load_credit_rules(self.gradebook, self.lab))
        questions = sorted(view["questions"], key=lambda row: not row["unmarked_count"])
        if not key and not questions:
            return view
        question = self._load_question(key or questions[0]["key"])
        cell = question.cell
        # Read grades before answers, so that no grade refers to newer work than was displayed.
        snapshots = {
            summary.student.id: summary.snapshot
            for summary in lab_summary.students
            if summary.snapshot
        }
        grades = build_stored_grades(self.gradebook, self.lab, cell, snapshots)
        marks = self._build_marks_view(question, grades)
        gradable_grades = [
            grades[student]
            for student in get_gradable_submissions(lab_summary)
            if student in grades
        ]
        listed_grades = [grade for grade in gradable_grades if _is_listed(grade, cause)]
        answers = read_answers(self.course, self.lab, question, listed_grades)
        groups = [
            {"students": list(map(compute_handle, group.students)), "notes": group.notes}
            for group in group_answers(question, answers)
        ]
        return view | marks | {"question": views.build_question_view(question), "groups": groups}

    def get_marks(self, key: str) -> Json:
        """Return every student's mark and the rubric for the question `key`."""
        question = self._load_question(key)
        return self._build_marks_view(question, self._read_grades(question.cell, None))

    def get_answers(self, key: str, handles: list[str]) -> Json:
        """Return the rendered answers to the question `key`, for each of `handles`."""
        question = self._load_question(key)
        grades = self._read_grades(question.cell, self._resolve_handles(handles))
        return {
            compute_handle(student): self._render_answer(question, grade)
            for student, grade in grades.items()
        }

    def get_notebook(self, key: str, student_handle: str) -> Json:
        """Return a student's whole autograded notebook as HTML."""
        (student_id,), cell = self._resolve_handles([student_handle]), self._find_cell(key)
        directory = self.course.get_directory("autograded", self.lab, student_id)
        return views.build_notebook_view(read_notebook(directory / f"{cell.notebook}.ipynb"), cell)

    def read_file(self, student_handle: str, path: str) -> bytes:
        """Return the content of a file that `get_answers` lists for `student_handle`."""
        (student_id,) = self._resolve_handles([student_handle])
        directory = self.course.get_directory("autograded", self.lab, student_id)
        if path in list_attached_files(directory):
            return (directory / path).read_bytes()
        submitted_files = self._read_submitted_files(student_id)
        if path not in submitted_files:
            raise UserError("The student has submitted no such file.")
        return submitted_files[path]

    def render_comment(self, text: str) -> Json:
        """Return the HTML that a feedback page would show for the Markdown `text`."""
        return {"html": render_markdown(_validate_text(text).strip(), standalone=True)}

    def get_names(self) -> Json:
        """Return each student's display name, by handle."""
        names = {student: student for student in self.course.list_submitters(self.lab)}
        for record in self.gradebook.students:
            name = format_full_name(record)
            names[record.id] = f"{name} ({record.id})" if name else record.id
        return {
            compute_handle(student): replace_control_characters(name)
            for student, name in names.items()
        }

    def save_mark(
        self,
        key: str,
        expected_marks: dict[str, Json],
        expected_rubric: list[Json],
        item_numbers: list[int],
        adjustment: float,
        comment: str,
    ) -> Json:
        """Save a mark, unless `expected_marks` or a selected item of `expected_rubric` changed.

        Both are as the page displayed them. On a conflict, return its type and the current state.
        """
        question = self._load_question(key)
        students = self._resolve_handles(expected_marks)
        with self._open_transaction(students):
            rubric = self._load_rubric(question)
            grades = self._read_grades(question.cell, students)
            if conflict := _find_conflict(grades, expected_marks):
                return conflict
            displayed_items = map(views.parse_rubric_item, expected_rubric)
            selected_items = get_selected_items(rubric, item_numbers)
            if get_selected_items(displayed_items, item_numbers) != selected_items:
                return {"conflict": "rubric"} | self._build_marks_view(question, grades)
            valid_numbers = [item.number for item in rubric if item.number in item_numbers]
            rubric_grade = RubricGrade(
                valid_numbers, _validate_points(adjustment), _validate_text(comment)
            )
            changes = [
                build_rubric_change(grade, rubric_grade, rubric) for grade in grades.values()
            ]
            response = self._save_changes(question, changes)
        undo_token = secrets.token_hex(8)
        self.undo_records[undo_token] = UndoRecord(key, grades)
        if len(self.undo_records) > MAX_UNDO_RECORDS:
            del self.undo_records[next(iter(self.undo_records))]
        return response | {"undo_token": undo_token}

    def undo_mark(self, undo_token: str, expected_marks: dict[str, Json]) -> Json:
        """Restore the grades recorded under `undo_token`, unless `expected_marks` changed."""
        if undo_token not in self.undo_records:
            raise UserError("The server has restarted since then. Mark the answer again instead.")
        record = self.undo_records[undo_token]
        question, previous_grades = self._load_question(record.key), record.previous_grades
        with self._open_transaction(previous_grades.keys()):
            rubric = self._load_rubric(question)
            grades = self._read_grades(question.cell, previous_grades.keys())
            if conflict := _find_conflict(grades, expected_marks):
                return conflict
            changes = [
                build_restoring_change(grades[student], previous_grades[student], rubric)
                for student in grades
            ]
            return self._save_changes(question, changes)

    def save_item(
        self,
        key: str,
        expected_item: Json | None,
        points: float,
        description: str,
        is_removed: bool = False,
    ) -> Json:
        """Update the rubric item that the page displayed as `expected_item`, or add one if None."""
        question = self._load_question(key)
        description = " ".join(_validate_text(description).split())
        if not description:
            raise UserError("An item needs a sentence for the student.")
        with self._open_transaction():
            rubric = {item.number: item for item in self._load_rubric(question)}
            number = expected_item["number"] if expected_item else max(rubric, default=0) + 1
            if expected_item and rubric.get(number) != views.parse_rubric_item(expected_item):
                raise UserError("Someone else has changed this item meanwhile. Look at it again.")
            rubric[number] = RubricItem(
                number, _validate_points(points), description, bool(is_removed)
            )
            changed_count = update_rubric(
                self.course, self.gradebook, self.lab, question.cell, list(rubric.values())
            )
        return self.get_marks(key) | {"item_number": number, "changed_count": changed_count}

    def save_rule(
        self, key: str, cause: str, expected_rule: Json | None, points: float | None, comment: str
    ) -> Json:
        """Save the partial-credit rule for `cause`, or delete it if `points` is None."""
        cell = self._find_cell(key)
        if cell.is_manually_graded or not cell.points or cause in views.CAUSES_WITHOUT_RULES:
            raise UserError("A rule is for a mistake that cost all of a test's points.")
        if points is not None and not 0 <= _validate_points(points) <= cell.points:
            raise UserError(f"Give from 0 to {cell.points:g} points.")
        rule = None
        if points is not None:
            rule = CreditRule(points / cell.points, _validate_text(comment).strip())
        with self.course.acquire_lock(), self._open_transaction():
            previous_rule = views.parse_rule(expected_rule)
            update_credit_rule(
                self.course, self.gradebook, self.lab, cell, cause, rule, previous_rule
            )
        return self.get_overview()

    def _render_answer(self, question: Question, grade: StoredGrade) -> Json:
        directory = self.course.get_directory("autograded", self.lab, grade.student)
        cells, files = read_autograded_cells(directory, question), list_attached_files(directory)
        excerpt = extract_excerpt(question, cells)
        if unread_reason := get_unread_reason(grade, cells, excerpt):
            attached_contents = {(directory / path).read_bytes() for path in files}
            submitted_files = self._read_submitted_files(grade.student)
            files += [
                path
                for path, content in submitted_files.items()
                if content not in attached_contents
            ]
        if is_notebook_unread(grade.snapshot, question.cell.notebook):
            excerpt = Excerpt([], [])  # The notebook has only the template's cells.
        view = views.build_excerpt_view(question, excerpt)
        return view | {"files": files, "unread_reason": unread_reason}

    def _read_submitted_files(self, student: str) -> dict[str, bytes]:
        files = read_submission(self.course, self.lab, student).files
        return {
            f"submitted/{replace_control_characters(name)}": content
            for name, content in files.items()
        }

    def _open_transaction(
        self, students: Collection[str] | None = None
    ) -> AbstractContextManager[None]:
        return open_transaction(self.course, self.gradebook, self.lab, students)

    def _find_cell(self, key: str) -> GradedCell:
        for cell in read_layout(self.course, self.gradebook, self.lab).cells:
            if cell.key == key:
                return cell
        raise UserError(f"{self.lab} has no question {key}.")

    def _load_question(self, key: str) -> Question:
        return load_question(self.course, self.lab, self._find_cell(key))

    def _load_rubric(self, question: Question) -> list[RubricItem]:
        return load_or_create_rubric(
            self.gradebook, self.lab, question.cell.key, question.initial_rubric
        )

    def _resolve_handles(self, handles: Iterable[str]) -> list[str]:
        student_by_handle = {
            compute_handle(student): student for student in list_student_ids(self.gradebook)
        }
        try:
            return [student_by_handle[student_handle] for student_handle in handles]
        except KeyError:
            raise UserError("The class has changed. Reload the page.") from None

    def _read_grades(
        self, cell: GradedCell, students: Collection[str] | None
    ) -> dict[str, StoredGrade]:
        return read_stored_grades(self.course, self.gradebook, self.lab, cell, students)

    def _build_marks_view(self, question: Question, grades: dict[str, StoredGrade]) -> Json:
        rubrics = load_rubrics(self.gradebook, self.lab)
        rubric = rubrics.get(question.cell.key, question.initial_rubric)
        return {"marks": views.build_marks_view(grades), "rubric": views.build_rubric_view(rubric)}

    def _save_changes(self, question: Question, changes: list[GradeChange]) -> Json:
        """Write `changes`, and return the resulting marks."""
        write_grade_changes(self.course, self.gradebook, self.lab, changes)
        grades = self._read_grades(
            question.cell, [change.stored_grade.student for change in changes]
        )
        return {"marks": views.build_marks_view(grades)}


def _is_listed(grade: StoredGrade, cause: str) -> bool:
    if cause:
        return grade.result.cause == cause
    return (
        grade.cell.is_manually_graded
        or bool(grade.result.manual_grade)
        or grade.result.auto_score != grade.cell.points
    )


def _find_conflict(grades: dict[str, StoredGrade], expected_marks: dict[str, Json]) -> Json | None:
    """Return a conflict response if the work or the marks differ from `expected_marks`."""
    current_marks = views.build_marks_view(grades)
    if current_marks.keys() != expected_marks.keys():
        return {"conflict": "work", "marks": current_marks}
    for key, conflict_type in (("work_digest", "work"), ("version", "mark")):
        if any(mark[key] != expected_marks[handle][key] for handle, mark in current_marks.items()):
            return {"conflict": conflict_type, "marks": current_marks}
    return None


def _validate_points(value: float) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise UserError("Points must be a number.")
    return float(value)


def _validate_text(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise UserError(f"The text is over the limit of {MAX_TEXT_LENGTH:,} characters.")
    return text.encode(errors="replace").decode()
