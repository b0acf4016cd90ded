"""Write grading results to autograded/, and then to the gradebook.

The gradebook's record has a digest of the files, so if a run is killed between the two steps, the
next run grades that student again.
"""

import time
from dataclasses import replace
from pathlib import Path

from nbgrader import api

from autograder.course.directory import Course
from autograder.course.timestamps import parse_submission_time
from autograder.gradebook.auto_scores import GradedSubmission, save_graded_submissions
from autograder.gradebook.graded_cells import compute_scoring_digest, find_lab
from autograder.gradebook.migrations import reconstruct_record
from autograder.gradebook.repository import SubmissionRecord, load_records, save_records
from autograder.gradebook.snapshot import read_snapshot
from autograder.gradebook.transaction import open_transaction, refresh_lab
from autograder.utils.files import write_atomically
from autograder.worker.job import (
    EXCHANGE_FILENAMES,
    RESERVED_FILENAMES,
    TIMESTAMP_FILENAME,
    GradedNotebook,
    GradingJob,
    Submission,
    compute_digest,
)

COMMIT_INTERVAL_SECONDS = 5.0
MAX_PENDING_SUBMISSIONS = 200


class ResultWriter:
    """Store the results of one lab, and commit them to the gradebook in batches."""

    def __init__(
        self, course: Course, gradebook: api.Gradebook, lab: str, job: GradingJob, version: str
    ) -> None:
        self.course, self.gradebook, self.lab, self.job = course, gradebook, lab, job
        self.version, self.scoring_digest = version, compute_scoring_digest(course, gradebook, lab)
        self.pending_submissions: dict[str, GradedSubmission] = {}
        refresh_lab(course, gradebook, lab)
        self.records, assignment = load_records(gradebook, lab), find_lab(gradebook, lab)
        self.notebook_names = [notebook.name for notebook in assignment.notebooks]
        # Stock nbgrader graded these. Record what their manual grades refer to, before the
        # autograded notebooks are overwritten.
        students = {submission.student_id for submission in assignment.submissions}
        snapshots = read_snapshot(course, gradebook, lab, students - self.records.keys())
        self.legacy_records = {
            student: (
                snapshot.row.id,
                reconstruct_record(self._get_directory(student), snapshot.notebooks),
            )
            for student, snapshot in snapshots.submissions.items()
            if any(result.manual_grade for result in snapshot.results.values())
        }

    def __enter__(self) -> None:
        self.last_commit_time = time.monotonic()

    def __exit__(self, *_: object) -> None:
        """Commit the pending results, even after Ctrl-C during a commit."""
        self._commit_pending()

    def is_current(self, student: str, submission: Submission) -> bool:
        """Return whether the stored result of `student` is up to date for `submission`."""
        record = self.records.get(student)
        if not record or record.is_superseded:
            return False
        stored_digests = record.lab_digest, record.scoring_digest, record.submission_digest
        if stored_digests != (self.version, self.scoring_digest, submission.compute_digest()):
            return False
        paths = [self._get_directory(student) / f"{name}.ipynb" for name in self.notebook_names]
        contents = {path.stem: path.read_bytes() for path in paths if path.is_file()}
        return record.autograded_digest == compute_digest(contents)

    def add_result(
        self, student: str, submission: Submission, notebooks: list[GradedNotebook]
    ) -> None:
        """Write the autograded files of `student`, and queue the scores for the next commit."""
        files = dict(self.job.files)
        for notebook in notebooks:
            files |= {f"{notebook.name}.ipynb": notebook.content} | notebook.documents
        for name in submission.files.keys() & EXCHANGE_FILENAMES:
            files[name] = submission.files[name]
        directory = self._get_directory(student)
        for name, content in files.items():
            write_atomically(directory / name, content)
        for path in directory.rglob("*"):
            if not path.is_dir() and path.relative_to(directory).as_posix() not in files:
                path.unlink()
        timestamp, notes = None, []
        if raw_timestamp := files.get(TIMESTAMP_FILENAME, b"").strip():
            try:
                timestamp = parse_submission_time(raw_timestamp, self.course)
            except ValueError as error:
                notes.append(f"{TIMESTAMP_FILENAME} was ignored: {error}.")
        record = self._build_record(submission, notebooks, notes)
        self.pending_submissions[student] = GradedSubmission(notebooks, record, timestamp)
        is_commit_due = time.monotonic() - self.last_commit_time > COMMIT_INTERVAL_SECONDS
        if is_commit_due or len(self.pending_submissions) >= MAX_PENDING_SUBMISSIONS:
            self._commit_pending()

    def _get_directory(self, student: str) -> Path:
        return self.course.get_directory("autograded", self.lab, student)

    def _build_record(
        self, submission: Submission, notebooks: list[GradedNotebook], notes: list[str]
    ) -> SubmissionRecord:
        cell_scores = {
            f"{notebook.name}/{name}": cell_score
            for notebook in notebooks
            for name, cell_score in notebook.cell_scores.items()
        }
        student_files = {
            name: content
            for name, content in submission.files.items()
            if name not in RESERVED_FILENAMES
        }
        return SubmissionRecord(
            submission.compute_digest(),
            "" if any(notebook.has_grader_error for notebook in notebooks) else self.version,
            self.scoring_digest,
            compute_digest({notebook.name: notebook.content for notebook in notebooks}),
            attention_reasons=[
                reason for notebook in notebooks for reason in notebook.attention_reasons
            ],
            repairs=[note for notebook in notebooks for note in notebook.repair_notes] + notes,
            causes={
                key: cell_score.cause for key, cell_score in cell_scores.items() if cell_score.cause
            },
            diagnosis_messages={
                key: cell_score.diagnosis.advice
                for key, cell_score in cell_scores.items()
                if cell_score.diagnosis.advice
            },
            input_hashes={
                f"{notebook.name}/{name}": input_hash
                for notebook in notebooks
                for name, input_hash in notebook.input_hashes.items()
            },
            work_digest=replace(submission, files=student_files).compute_digest(),
            max_points={key: cell_score.points for key, cell_score in cell_scores.items()},
            notebooks_to_review=[
                notebook.name
                for notebook in notebooks
                if notebook.attention_reasons or notebook.is_ambiguous
            ],
        )

    def _commit_pending(self) -> None:
        if not self.pending_submissions:
            return
        if students := self.pending_submissions.keys() & self.legacy_records.keys():
            with open_transaction(self.course, self.gradebook, self.lab, students):
                save_records(self.gradebook, dict(self.legacy_records[name] for name in students))
        save_graded_submissions(self.course, self.gradebook, self.lab, self.pending_submissions)
        self.pending_submissions.clear()
        self.last_commit_time = time.monotonic()
