"""Write a lab's autograder.zip, which has expected values but no reference, spec or secret."""

import pickle
from dataclasses import replace
from pathlib import Path

from autograder.course.directory import Course
from autograder.grading.container.engine import collect_worker_files
from autograder.grading.job_builder import build_job
from autograder.grading.reference_check import (
    ReferenceCheck,
    plan_reference_check,
    validate_reference_solution,
)
from autograder.release.builder import update_release
from autograder.sandbox.policy import get_confinement_error
from autograder.sandbox.sandbox import close_idle_sandboxes
from autograder.utils.errors import UserError
from autograder.utils.files import create_zip, write_atomically
from autograder.utils.paths import PACKAGE_DIRECTORY
from autograder.worker.job import GradingJob
from autograder.worker.task import grade_submission

_PACKAGE_DIRECTORY = Path(__file__).parent


def write_bundle(course: Course, lab: str) -> Path:
    """Validate the reference solution of `lab`, write its zip file and return the path."""
    with course.acquire_lock():
        release_record = update_release(course, lab)
        with course.open_gradebook() as gradebook:
            job = build_job(course, gradebook, lab).strip_local_paths()
        _reject_symlinks(lab, job)
        _run_reference_check(
            course, lab, job, plan_reference_check(course, lab, job, release_record)
        )
    files = collect_worker_files(course.root, job) | {
        "private/job.pickle": pickle.dumps(job, protocol=5)
    }
    for name in (
        "grading/__init__.py",
        "grading/gradescope/__init__.py",
        "grading/gradescope/run.py",
    ):
        files[f"autograder/{name}"] = (PACKAGE_DIRECTORY / name).read_bytes()
    scripts = {  # Read as text, since Git on Windows may have changed their line endings.
        path.name: path.read_text(encoding="utf-8").encode()
        for path in (_PACKAGE_DIRECTORY / "templates").iterdir()
    }
    path = course.root / "gradescope" / lab / "autograder.zip"
    write_atomically(path, create_zip(files | scripts, executable_names=scripts))
    return path


def _reject_symlinks(lab: str, job: GradingJob) -> None:
    if job.links:
        raise UserError(
            f"source/{lab}/{min(job.links)} is a link into c.Grading.readable, and Gradescope will "
            "not have that directory. Replace the link with the data itself."
        )


def _run_reference_check(
    course: Course, lab: str, job: GradingJob, reference_check: ReferenceCheck
) -> None:
    """Grade the reference solution, unconfined if necessary, since it is the instructor's code."""
    policy = replace(job.policy, confinement="none" if get_confinement_error() else "kernel")
    notebooks = grade_submission(replace(job, policy=policy), reference_check.solution)
    close_idle_sandboxes()
    # No submission exists yet to show which files students supply, so any such file is exempt.
    missing_file_errors = {
        (notebook.name, grade_id): test.error
        for notebook in notebooks
        for grade_id, test in notebook.failed_tests.items()
        if test.is_missing_file
    }
    validate_reference_solution(
        lab, replace(reference_check, exempt_tests=missing_file_errors), notebooks
    )
    for (_, grade_id), error in missing_file_errors.items():
        course.log_warning(
            f"{lab}: cell `{grade_id}` needs a file that students must submit. {error}"
        )
