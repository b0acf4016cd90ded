"""Store the grader's results in the gradebook, without changing manual scores or comments."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from nbgrader import api

from autograder.course.directory import Course
from autograder.gradebook.graded_cells import find_lab, read_layout
from autograder.gradebook.repository import (
    BulkWriter,
    CreditRules,
    SubmissionRecord,
    apply_credit_rules,
    load_credit_rules,
    load_records,
    save_records,
)
from autograder.gradebook.transaction import open_transaction
from autograder.worker.job import GradedNotebook
from gdutils.checking.models import Cause


@dataclass(frozen=True)
class GradedSubmission:
    """The grader's result for one student's submission."""

    notebooks: list[GradedNotebook]
    record: SubmissionRecord
    timestamp: datetime | None


def save_graded_submissions(
    course: Course, gradebook: api.Gradebook, lab: str, results: Mapping[str, GradedSubmission]
) -> None:
    """Commit `results`, keyed by student id. Existing manual grades keep their provenance."""
    with open_transaction(course, gradebook, lab, results):
        previous_records, records = load_records(gradebook, lab, results), {}
        rules = load_credit_rules(gradebook, lab)
        results = {
            student: _keep_credited_causes(result, previous_records.get(student), rules)
            for student, result in results.items()
        }
        writer = BulkWriter(gradebook)
        submission_ids = _upsert_submissions(writer, find_lab(gradebook, lab).id, results)
        _upsert_cells(course, gradebook, lab, writer, results, submission_ids)
        writer.flush()
        for student, result in results.items():
            previous = previous_records.get(student, result.record)
            records[submission_ids[student]] = replace(
                result.record,
                score_provenances=previous.score_provenances,
                comment_provenances=previous.comment_provenances,
                flags=previous.flags,
            )
        save_records(gradebook, records)


def _keep_credited_causes(
    result: GradedSubmission, previous: SubmissionRecord | None, rules: CreditRules
) -> GradedSubmission:
    """Keep the cause under which an unchanged wrong answer has partial credit.

    A new version of gdlabs or of a spec may name the same fault differently.
    """
    if previous is None or not rules:
        return result
    causes, notebooks = dict(result.record.causes), []
    for notebook in result.notebooks:
        cell_scores = dict(notebook.cell_scores)
        for grade_id, cell_score in notebook.cell_scores.items():
            key = f"{notebook.name}/{grade_id}"
            cause = previous.causes.get(key, "")
            is_unchanged = previous.input_hashes.get(key) == notebook.input_hashes.get(grade_id, "")
            loses_credit = (key, cause) in rules and (key, cell_score.cause) not in rules
            if is_unchanged and loses_credit and cell_score.score == 0:
                causes[key] = cause
                diagnosis = replace(
                    cell_score.diagnosis, cause=Cause(cause, cell_score.diagnosis.advice)
                )
                cell_scores[grade_id] = replace(cell_score, diagnosis=diagnosis)
        notebooks.append(replace(notebook, cell_scores=cell_scores))
    return replace(result, notebooks=notebooks, record=replace(result.record, causes=causes))


def _upsert_submissions(
    writer: BulkWriter, assignment_id: str, results: Mapping[str, GradedSubmission]
) -> dict[str, str]:
    """Return the ids of the submissions, by student id."""
    students = writer.select_rows(api.Student, id=results)
    submissions = writer.select_rows(
        api.SubmittedAssignment, assignment_id=[assignment_id], student_id=results
    )
    submission_ids = {}
    for student, result in results.items():
        writer.upsert_row(api.Student, students, {"id": student})
        key = {"assignment_id": assignment_id, "student_id": student}
        submission_ids[student] = writer.upsert_row(
            api.SubmittedAssignment, submissions, key, timestamp=result.timestamp
        )
    return submission_ids


def _upsert_cells(
    course: Course,
    gradebook: api.Gradebook,
    lab: str,
    writer: BulkWriter,
    results: Mapping[str, GradedSubmission],
    submission_ids: dict[str, str],
) -> None:
    layout, rules = read_layout(course, gradebook, lab), load_credit_rules(gradebook, lab)
    notebook_ids = {name: notebook_id for notebook_id, name in layout.notebook_names.items()}
    test_keys = {cell.key for cell in layout.cells if not cell.is_manually_graded}
    notebooks = writer.select_rows(
        api.SubmittedNotebook,
        notebook_id=layout.notebook_names,
        assignment_id=submission_ids.values(),
    )
    row_ids = [row.id for row in notebooks.values()]
    grades = writer.select_rows(
        api.Grade, cell_id=layout.grade_cell_ids.values(), notebook_id=row_ids
    )
    comments = writer.select_rows(
        api.Comment, cell_id=layout.comment_cell_ids.values(), notebook_id=row_ids
    )
    for student, result in results.items():
        for notebook in result.notebooks:
            key = {
                "notebook_id": notebook_ids[notebook.name],
                "assignment_id": submission_ids[student],
            }
            row_id = writer.upsert_row(api.SubmittedNotebook, notebooks, key)
            for (
                cell_key,
                cell_id,
            ) in layout.comment_cell_ids.items():  # Every graded cell is among these.
                notebook_name, _, grade_id = cell_key.partition("/")
                if notebook_name != notebook.name:
                    continue
                if cell_key in layout.grade_cell_ids:
                    key = {"cell_id": layout.grade_cell_ids[cell_key], "notebook_id": row_id}
                    score = apply_credit_rules(rules, cell_key, notebook.cell_scores[grade_id])
                    writer.upsert_row(api.Grade, grades, key, auto_score=score)
                if cell_key not in test_keys:
                    key = {"cell_id": cell_id, "notebook_id": row_id}
                    comment = "No response." if grade_id in notebook.unanswered_ids else None
                    writer.upsert_row(api.Comment, comments, key, auto_comment=comment)
