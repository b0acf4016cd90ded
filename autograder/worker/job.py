"""The input and output types of a grading worker, and the reading of a submission directory.

A worker needs no course file other than those in its GradingJob.
"""

import os
import re
from dataclasses import dataclass, field, replace
from fnmatch import translate
from hashlib import sha256
from pathlib import Path
from typing import Any

from autograder.sandbox.policy import SandboxPolicy
from gdutils.analysis.names import parse_cell
from gdutils.checking.diagnosis import Diagnosis
from gdutils.checking.models import TestSuite
from gdutils.directories import walk_directory
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import iter_check_calls
from gdutils.notebook.limits import MB, Limits

# The self-check files of a released directory, and the temporary files of editors.
SELF_CHECK_FILENAME = "test_labs.py"
IGNORED_PATTERNS = (
    "gdutils",
    SELF_CHECK_FILENAME,
    ".*",
    "__pycache__",
    "__MACOSX",
    "*.pyc",
    "feedback",
)
_is_ignored = re.compile("|".join(map(translate, IGNORED_PATTERNS))).match
# The files that nbgrader's exchange or `gdlabs collect` adds to a submission.
TIMESTAMP_FILENAME, FEEDBACK_KEY_FILENAME = "timestamp.txt", "submission_secret.txt"
# `nbgrader release_feedback` needs these.
EXCHANGE_FILENAMES = (TIMESTAMP_FILENAME, FEEDBACK_KEY_FILENAME)
LATE_FLAG_FILENAME = "late.txt"  # The LMS flagged the submission as late, without a timestamp.
ON_TIME_FLAG_FILENAME = ".on_time"
SUPERSEDED_LIST_FILENAME = ".superseded"  # Has one line for each file that a later upload replaces.
RECEIPT_FILENAME = "blackboard_receipt.txt"
RESERVED_FILENAMES = {TIMESTAMP_FILENAME, FEEDBACK_KEY_FILENAME, LATE_FLAG_FILENAME}


@dataclass(frozen=True)
class NotebookTemplate:
    """Hold one notebook of a lab as it was released."""

    name: str
    cells: list[Cell]
    metadata: dict[str, Any]


@dataclass(frozen=True)
class GradingJob:
    """Hold everything that a worker needs to grade any submission of one lab."""

    templates: list[NotebookTemplate]
    files: dict[str, bytes]  # The lab's files, which replace any submitted copies.
    replaceable_files: list[str]  # Names in `files` that students may edit.
    public_suites: dict[str, TestSuite]
    fresh_suites: dict[str, TestSuite]
    demonstration_keys: tuple[str, ...]
    policy: SandboxPolicy
    shows_marking_schemes: bool  # Only if feedback generation will remove them again.
    case_files: dict[str, bytes] = field(default_factory=dict)  # Under gdutils/cases/.
    executable_files: tuple[str, ...] = ()  # Names in `files`.
    links: dict[str, str] = field(default_factory=dict)  # The target of each symbolic link.
    withheld_files: tuple[str, ...] = ()  # Lab files that are not released.
    answer_modules: tuple[str, ...] = ()  # Names in `files` of the stubs that students fill in.

    def strip_local_paths(self) -> "GradingJob":
        """Return a copy whose policy has no paths of the local course."""
        return replace(self, policy=replace(self.policy, secret_paths=(), readable_paths=()))


@dataclass(frozen=True)
class Submission:
    """Hold the files that one student submitted, by relative path."""

    files: dict[str, bytes]
    rejected_files: dict[str, str] = field(default_factory=dict)  # The reason, by filename.
    superseded_files: frozenset[str] = frozenset()

    def compute_digest(self) -> str:
        """Return a digest of the files, the rejection reasons and the superseded names."""
        parts = self.files | {name: reason.encode() for name, reason in self.rejected_files.items()}
        if self.superseded_files:
            parts[SUPERSEDED_LIST_FILENAME] = "\n".join(sorted(self.superseded_files)).encode()
        return compute_digest(parts)


@dataclass(frozen=True)
class CellScore:
    """Hold the automatic score of one graded cell, out of `points`."""

    score: float | None  # None if the cell needs manual grading.
    points: float
    message: str = ""
    diagnosis: Diagnosis = Diagnosis()
    result_digest: str = ""  # Of the wrong results on the public cases: see result_digest.py.
    # If the cell has a concealed result: its score from the public run, which checks only the form.
    interim_score: "CellScore | None" = None

    @property
    def cause(self) -> str:
        """Return the diagnosis code, which keys the class report and partial credit."""
        return self.diagnosis.code


@dataclass(frozen=True)
class FailedTest:
    """Describe a test cell that raised, returned False, exceeded a limit or failed a check."""

    error: str  # May quote a hidden test, so it must not be shown to students.
    is_blank: bool  # The code answer above the test, or one that it calls, is blank.
    has_environment_error: bool  # The grader's environment or limits may be the cause.
    is_missing_file: bool  # The test needs a file or module that the student must supply.


@dataclass(frozen=True)
class GradedNotebook:
    """Hold the result of grading one notebook of a submission."""

    name: str
    content: bytes  # For autograded/.
    cell_scores: dict[str, CellScore]
    unanswered_ids: set[str] = field(default_factory=set)
    repair_notes: list[str] = field(default_factory=list)
    attention_reasons: list[str] = field(default_factory=list)  # Why scores are missing.
    is_ambiguous: bool = False  # An instructor should confirm which file was meant.
    has_grader_error: bool = False  # The grader failed, so the next run tries again.
    failed_tests: dict[str, FailedTest] = field(default_factory=dict)
    input_hashes: dict[str, str] = field(default_factory=dict)  # See input_hash.py.
    documents: dict[str, bytes] = field(default_factory=dict)  # To write beside the notebook.


def get_cell_title(grade_id: str, source: str) -> str:
    """Return the names of the exercises that a cell checks, or else its `grade_id`."""
    checks = iter_check_calls(tree) if (tree := parse_cell(source)) else ()
    names = [name for _, name, answer in checks if name == answer or grade_id == f"check_{name}"]
    return ", ".join(dict.fromkeys(names)) or grade_id


def compute_digest(files: dict[str, bytes]) -> str:
    """Return a SHA-256 digest of the names and contents of `files`."""
    hasher = sha256()
    for name in sorted(files):
        hasher.update(os.fsencode(name) + sha256(files[name]).digest())
    return hasher.hexdigest()


def read_submission_directory(directory: Path, limits: Limits) -> Submission:
    """Read the files in `directory`, rejecting those that exceed `limits`.

    Symbolic links are never followed, since one could point to the solutions.
    """
    files: dict[str, bytes] = {}
    rejected_files: dict[str, str] = {}
    superseded_files = _read_superseded_names(directory / SUPERSEDED_LIST_FILENAME)
    remaining_bytes, max_count = limits.files_mb * MB // 2, limits.files // 2
    entries = walk_directory(directory, lambda name: not _is_ignored(name.rpartition("/")[2]))
    included_entries = ((name, entry) for name, entry in entries if not _is_ignored(entry.name))
    for entry_count, (name, entry) in enumerate(included_entries, 1):
        if entry_count > max_count:
            rejected_files[name] = f"and what follows it are past the limit of {max_count} files"
            break
        if entry.is_dir(follow_symlinks=False):
            continue
        if not entry.is_file(follow_symlinks=False):
            rejected_files[name] = "is a link or a device"
        elif ".ipynb" in name.lower() and entry.stat().st_size > limits.notebook_mb * MB:
            rejected_files[name] = f"is over the limit of {limits.notebook_mb} MB (notebook_mb)"
        elif entry.stat().st_size > remaining_bytes:
            rejected_files[name] = (
                f"takes the files past {limits.files_mb // 2} MB (half of files_mb)"
            )
        else:
            try:
                files[name] = Path(entry).read_bytes()
                remaining_bytes -= len(files[name])
            except OSError as error:
                rejected_files[name] = f"cannot be read ({error.strerror})"
    return Submission(files, rejected_files, superseded_files)


def _read_superseded_names(path: Path) -> frozenset[str]:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MB:
        return frozenset()
    return frozenset(path.read_text(encoding="utf-8", errors="replace").splitlines())
