"""One-time conversions of the gradebook. No other module reads the data of earlier versions."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook, SubmittedAssignment
from sqlalchemy import delete, insert, select

from autograder.course.directory import Course
from autograder.gradebook.cell_results import ManualGrade, serialize_score
from autograder.gradebook.repository import (
    GradeProvenance,
    SubmissionRecord,
    parse_record,
    save_records,
)
from autograder.gradebook.schema import (
    METADATA,
    RECORDS,
    SCHEMA_VERSION,
    acquire_write_lock,
    has_table,
)
from autograder.gradebook.term_check import validate_current_term
from autograder.utils.errors import UserError
from autograder.worker.input_hash import compute_input_hashes, get_answer_digest
from autograder.worker.job import compute_digest
from gdutils.notebook.cells import NotebookParseError, read_cells

# Placeholders for digests. They differ, so that a grade for unknown work matches no record.
_UNKNOWN_DIGEST, _UNKNOWN_GRADED_WORK = "not known", "unknown"


def migrate_gradebook(course: Course, gradebook: Gradebook) -> None:
    """Apply and commit the pending migrations. A current gradebook costs two small queries."""
    if _read_version(gradebook) == len(_MIGRATIONS):
        return
    validate_current_term(course, gradebook)  # Migrations read autograded/.
    try:
        acquire_write_lock(gradebook, lab="")
        version = _read_version(gradebook)  # Another process may have migrated it meanwhile.
        METADATA.create_all(gradebook.db.connection())
        for migrate in _MIGRATIONS[version:]:
            migrate(course, gradebook)
        gradebook.db.execute(delete(SCHEMA_VERSION))
        gradebook.db.execute(insert(SCHEMA_VERSION).values(version=len(_MIGRATIONS)))
        gradebook.db.commit()
    finally:
        gradebook.db.rollback()


def reconstruct_record(
    directory: Path, notebook_names: Iterable[str], legacy_record: SubmissionRecord | None = None
) -> SubmissionRecord:
    """Reconstruct a record from the graded notebooks in `directory`.

    `legacy_record` is the record of version 0.1, or None if stock nbgrader graded them. Neither
    stored the maximum points of a manual score, nor more of its input hash than the answer's
    digest.
    """
    record = legacy_record or SubmissionRecord(_UNKNOWN_DIGEST, _UNKNOWN_DIGEST, "", "")
    paths = {name: directory / f"{name}.ipynb" for name in notebook_names}
    contents = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    # After an internal error or an edit, the notebook is not the one that was graded manually.
    is_trusted = not legacy_record or (
        record.lab_digest and record.autograded_digest == compute_digest(contents)
    )
    input_hashes, max_points = dict(record.input_hashes), {}
    for name, content in contents.items():
        try:
            cells = read_cells(content)
        except NotebookParseError:
            continue
        was_read = not legacy_record or any(
            input_hash
            for key, input_hash in record.input_hashes.items()
            if key.startswith(f"{name}/")
        )
        computed_hashes = compute_input_hashes(cells, cells, {}) if is_trusted and was_read else {}
        for cell in cells:
            key, input_hash = f"{name}/{cell.grade_id}", computed_hashes.get(cell.grade_id)
            if cell.is_test or cell.is_manually_graded:
                max_points[key] = cell.points
            if input_hash and cell.is_manually_graded:  # Its prose was sanitized for autograded/.
                input_hashes.setdefault(key, get_answer_digest(input_hash))
            elif input_hash:
                input_hashes[key] = input_hash
    work_digest = record.submission_digest if record.lab_digest else _UNKNOWN_DIGEST
    return replace(
        record, input_hashes=input_hashes, work_digest=work_digest, max_points=max_points
    )


def _read_version(gradebook: Gradebook) -> int:
    """Return the number of migrations that have been applied."""
    if not has_table(gradebook, SCHEMA_VERSION):
        return 0
    version = gradebook.db.scalar(select(SCHEMA_VERSION.c.version)) or 0
    if version > len(_MIGRATIONS):
        raise UserError(
            f"The gradebook has schema version {version}, but this gdlabs reads versions up to "
            f"{len(_MIGRATIONS)}. Upgrade gdlabs."
        )
    return version


def _convert_records_of_version_0_1(course: Course, gradebook: Gradebook) -> None:
    """Complete the records that have no digest of the student's own files."""
    converted_records = {}
    for submission_id, text in gradebook.db.execute(select(RECORDS)).all():
        record = parse_record(text, f"submission {submission_id}")
        if not record.work_digest and (
            submission := gradebook.db.get(SubmittedAssignment, submission_id)
        ):
            converted_records[submission_id] = _convert_record(
                course, submission, record, json.loads(text)
            )
    save_records(gradebook, converted_records)


def _convert_record(
    course: Course, submission: SubmittedAssignment, record: SubmissionRecord, data: dict[str, Any]
) -> SubmissionRecord:
    """In `data`, "flagged" means that gdlabs set the flag, and "changed" lists the stale scores."""
    directory = course.get_directory("autograded", submission.name, submission.student_id)
    notebooks, stale_keys = submission.notebooks, data.get("changed", [])
    flagged_names = [
        notebook.name for notebook in notebooks if notebook.flagged and data.get("flagged")
    ]
    stale_provenances = {}
    for notebook in notebooks if stale_keys else []:
        for grade in notebook.grades:
            key = f"{notebook.name}/{grade.name}"
            value = serialize_score(ManualGrade(grade.manual_score, grade.extra_credit))
            if value and grade.needs_manual_grade and key in stale_keys:
                placeholder = _UNKNOWN_GRADED_WORK
                stale_provenances[key] = GradeProvenance(
                    value, placeholder, placeholder, grade.max_score, is_stale=True
                )
    return replace(
        reconstruct_record(directory, [notebook.name for notebook in notebooks], record),
        score_provenances=stale_provenances,
        notebooks_to_review=flagged_names if record.attention_reasons or not stale_keys else [],
        flags=dict.fromkeys(flagged_names, True),
    )


_MIGRATIONS = [_convert_records_of_version_0_1]
