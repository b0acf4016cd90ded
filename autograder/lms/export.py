"""Implement `gdlabs export` and `nbgrader export`: write a CSV table, or update an LMS's file."""

import csv
import io
from dataclasses import replace
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from autograder.course.directory import Course
from autograder.gradebook.graded_cells import find_reported_lab, list_reported_labs
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary, load_lab_summary
from autograder.lms.backend import load_backends
from autograder.lms.roster import recheck_for_export
from autograder.lms.student_index import load_links
from autograder.utils.csv_table import escape_formula
from autograder.utils.errors import UserError
from autograder.utils.files import write_atomically
from autograder.utils.text import format_for_terminal, replace_control_characters

DEFAULT_FILENAME = "grades.csv"
# nbgrader's own columns come first, in its order, for the scripts that read them.
COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
    *("status", "late", "notes", "lms_user_id"),
)


def export_grades(course: Course, output_path: Path | None = None, lab: str = "") -> str:
    """Write the grades of `lab` (default: all labs) as CSV, and return the command's output."""
    target = _validate_output_path(output_path or Path(DEFAULT_FILENAME))
    with course.open_gradebook() as gradebook:
        labs = _load_lab_summaries(course, gradebook, [lab] if lab else [])
        return format_for_terminal(_write_table(target, labs))


def export_to_grade_file(
    course: Course,
    lms: str,
    source: Path,
    output_path: Path | None = None,
    lab: str = "",
    title: str = "",
) -> str:
    """Write a copy of the grade file `source` with the scores, and return the command's output."""
    # Blackboard names its text files .xls.
    target = (
        output_path
        if output_path and output_path.suffix == source.suffix == ".xls"
        else _validate_output_path(output_path or Path(DEFAULT_FILENAME))
    )
    if not output_path and source.resolve() == target.resolve():
        raise UserError(f"That would overwrite {source}. Name the filled-in file with --to FILE.")
    with course.acquire_lock(), course.open_gradebook() as gradebook:
        labs = _load_lab_summaries(course, gradebook, [lab] if lab else [])
        if not (labs := [summary for summary in labs if _has_submissions(summary)]):
            raise UserError("Nothing is submitted yet. Run `gdlabs collect` and `gdlabs grade`.")
        grade_file = load_backends()[lms].grade_file_class(source)
        lab_names = [summary.lab for summary in labs]
        notices = recheck_for_export(
            course, gradebook, grade_file, lab_names[0] if len(lab_names) == 1 else ""
        )
        labs = _load_lab_summaries(course, gradebook, lab_names)
        lines = grade_file.write_grades(course, labs, load_links(course), title) + notices
    is_unchanged = (content := grade_file.table.to_bytes()) == source.read_bytes()
    write_atomically(target, content)
    if is_unchanged:
        return format_for_terminal(
            [*lines, "", "No cell has changed, so there is nothing to upload."]
        )
    lines += ["", f"Upload {target} to {lms}: {grade_file.upload_menu}."]
    lines.append("Where there is no score, the cell is as it was.")
    if grade_file.table.has_title:
        lines.append("First delete the rows above the header, or the LMS will refuse it.")
    if grade_file.table.encoding != "utf-8" and source.suffix != ".xls":
        lines.append(f"Like {source} it is not in UTF-8. If the LMS objects, save it as CSV UTF-8.")
    return format_for_terminal(lines)


class GradesExport(ExportPlugin):
    """Make `nbgrader export` write the same table as `gdlabs export`."""

    def export(self, gradebook: Gradebook) -> None:
        """Write the table for the assignments and students that nbgrader's options select."""
        try:
            course = Course(self.config, self.parent.coursedir)
            lab_names = [find_reported_lab(course, str(name)) for name in self.assignment]
            labs = _load_lab_summaries(course, gradebook, lab_names)
            target = _validate_output_path(Path(self.to or DEFAULT_FILENAME))
            lines = _write_table(target, labs, {str(name) for name in self.student})
        except UserError as error:
            raise SystemExit(str(error)) from None
        self.log.info("%s", format_for_terminal(lines))


def _validate_output_path(target: Path) -> Path:
    if target.suffix.lower() not in (".csv", ".tsv", ".txt") and (target.suffix or target.exists()):
        raise UserError(f"The grades are written as CSV, so {target} must end in .csv.")
    return target


def _load_lab_summaries(course: Course, gradebook: Gradebook, labs: list[str]) -> list[LabSummary]:
    labs = labs or sorted(list_reported_labs(course, gradebook))
    return [load_lab_summary(course, gradebook, lab) for lab in labs]


def _has_submissions(lab: LabSummary) -> bool:
    return any(summary.status is not Status.MISSING for summary in lab.students)


def _write_table(
    target: Path, labs: list[LabSummary], selected_ids: set[str] | None = None
) -> list[str]:
    student_ids = {summary.student.id for lab in labs for summary in lab.students + lab.members}
    if unknown_ids := (selected_ids or set()) - student_ids:
        raise UserError(
            f"There is no student {unknown_ids.pop()!r}. See `nbgrader db student list`."
        )
    titles = {
        cell.exercise: f"{cell.exercise} (exercise)" if cell.exercise in COLUMNS else cell.exercise
        for lab in labs
        for cell in lab.cells
    }
    buffer, lines = io.StringIO(), []
    writer = csv.writer(buffer)
    writer.writerow(map(_format_cell, [*COLUMNS, *titles.values()]))
    for lab in labs:
        students = [
            summary
            for summary in lab.students
            if not selected_ids or summary.student.id in selected_ids
        ]
        members = [
            member
            for member in lab.members
            if not selected_ids or member.student.id in selected_ids
        ]
        for summary in sorted(students + members, key=lambda summary: summary.student.id):
            scores = lab.get_exercise_scores(summary)
            writer.writerow(
                map(_format_cell, [*_build_row(lab, summary), *map(scores.get, titles)])
            )
        counts = [replace(lab, students=students).format_status_counts()]
        if untimed_count := sum(summary.seconds_late is None for summary in students):
            counts.append(f"{untimed_count} unpenalised (no timestamp)")
        if _has_submissions(lab):
            lines.append(f"{lab.lab}: {', '.join(counts)}.")
    write_atomically(target, buffer.getvalue().encode("utf-8-sig"))  # Excel needs the BOM.
    return [*lines, f"Wrote {target}. Only graded work has a score."]


def _build_row(lab: LabSummary, summary: SubmissionSummary) -> list[object]:
    student, is_graded = summary.student, summary.final_score is not None
    group_note = [f"Group: {summary.group}."] if summary.group else []
    return [
        *(lab.lab, lab.duedate, summary.timestamp),
        *(student.id, student.last_name, student.first_name, student.email),
        *((summary.raw_score, summary.penalty) if is_graded else (None, None)),
        *(summary.final_score, lab.points, summary.status, summary.lateness_text),
        *(" ".join(group_note + summary.reasons + summary.repairs), student.lms_user_id),
    ]


def _format_cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{round(value, 6):.12g}"
    return "" if value is None else escape_formula(replace_control_characters(str(value)))
