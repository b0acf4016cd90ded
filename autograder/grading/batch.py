"""Grade a lab: find the new or changed submissions, run them on workers and store the results."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import islice
from typing import TypeVar

from autograder.course.directory import Course, select_names
from autograder.course.settings import describe_ignored_settings
from autograder.course.source import is_ignored
from autograder.grading.executors import start_workers
from autograder.grading.job_builder import build_job
from autograder.grading.peer_answers import collect_peer_sources
from autograder.grading.reference_check import (
    ReferenceCheck,
    plan_reference_check,
    validate_reference_solution,
)
from autograder.grading.result_writer import ResultWriter
from autograder.release.builder import update_release
from autograder.utils.errors import UserError
from autograder.worker.alignment_task import align_with_pickled_job, list_unlocated_tests
from autograder.worker.job import GradedNotebook, GradingJob, Submission, read_submission_directory
from autograder.worker.task import compute_code_version, grade_with_pickled_job, report_grader_error

ProgressCallback = Callable[[int, int], None]  # Called with the finished and total counts.
TaskInput = TypeVar("TaskInput")
_MAX_HELD_RESULTS = 100


@dataclass(frozen=True)
class BatchResult:
    """Hold the student IDs of one grading run, by outcome."""

    graded_students: list[str]
    unchanged_students: list[str]
    errored_students: list[str]


def grade_lab(
    course: Course,
    lab: str,
    student_pattern: str = "*",
    force: bool = False,
    on_progress: ProgressCallback | None = None,
) -> BatchResult:
    """Grade the submissions of `lab` whose student ID matches `student_pattern`.

    A submission whose stored result is current is skipped, unless `force` is set.
    """
    students = _select_students(course, lab, student_pattern)
    with course.acquire_lock():
        for notice in describe_ignored_settings(course.config):
            course.log_warning(notice)
        release_record = update_release(course, lab)
        with course.open_gradebook() as gradebook:
            job = build_job(course, gradebook, lab)
            lab_digest = _compute_lab_digest(course, job, release_record.grading_version)
            writer = ResultWriter(course, gradebook, lab, job, lab_digest)

            def read_submission(student: str) -> Submission:
                directory = course.get_directory("submitted", lab, student)
                return read_submission_directory(directory, job.policy.limits)

            graded_students = set() if force else writer.records.keys() & set(students)
            unchanged_students = {
                name for name in graded_students if writer.is_current(name, read_submission(name))
            }
            pending_students = [name for name in students if name not in unchanged_students]
            errored_students = []
            if pending_students:
                reference_check = plan_reference_check(course, lab, job, release_record)
                errored_students = _grade_students(
                    course,
                    lab,
                    job,
                    writer,
                    reference_check,
                    pending_students,
                    read_submission,
                    on_progress,
                )
    return BatchResult(pending_students, sorted(unchanged_students), errored_students)


def _select_students(course: Course, lab: str, student_pattern: str) -> list[str]:
    submitters = [
        name for name in course.list_submitters(lab) if name not in course.excluded_students
    ]
    if not submitters:
        raise UserError(
            f"Nothing is submitted for {lab}. Run `gdlabs collect {lab} ARCHIVE` first."
        )
    if not (students := select_names(submitters, student_pattern)):
        raise UserError(
            f"{student_pattern!r} has not submitted {lab}. The ids are the names in submitted/."
        )
    if course.config.Autograde.get("create_student", True) is False:
        with course.open_gradebook() as gradebook:
            enrolled_ids = {student.id for student in gradebook.students}
        for name in sorted(set(students) - enrolled_ids):
            course.log_warning(
                f"{name} is not graded: not in the gradebook, and create_student is off."
            )
        return [name for name in students if name in enrolled_ids]
    return students


def _compute_lab_digest(course: Course, job: GradingJob, grading_version: str) -> str:
    """Return a digest of everything but the submission that determines a result."""
    parts = (
        job.strip_local_paths(),
        course.settings.readable,
        course.coursedir.ignore,
        grading_version,
        compute_code_version(),
    )
    return sha256(repr(parts).encode()).hexdigest()


def _grade_students(
    course: Course,
    lab: str,
    job: GradingJob,
    writer: ResultWriter,
    reference_check: ReferenceCheck,
    students: list[str],
    read_submission: Callable[[str], Submission],
    on_progress: ProgressCallback | None,
) -> list[str]:
    """Grade `students`, and return those for whom the grader raised an error."""
    errored_students = []
    # Results with a wrong answer that has no line yet wait until classmates have been graded.
    held_results: dict[str, tuple[Submission, list[GradedNotebook]]] = {}
    with start_workers(course, job, len(students)) as (executor, worker_count, job), writer:
        pickled_job, version = pickle.dumps(job), compute_code_version()

        def omit_ignored_files(submission: Submission) -> Submission:
            names = [name for name in submission.files if not is_ignored(course, name)]
            return replace(submission, files={name: submission.files[name] for name in names})

        def submit_task(submission: Submission) -> Future:
            return executor.submit(
                grade_with_pickled_job, pickled_job, version, omit_ignored_files(submission)
            )

        def align_held_results() -> None:
            peer_sources = collect_peer_sources(course, lab, job, reference_future.result())

            def submit_alignment(name: str) -> Future:
                submission, notebooks = held_results[name]
                arguments = omit_ignored_files(submission), notebooks, peer_sources
                return executor.submit(align_with_pickled_job, pickled_job, *arguments)

            names = ((name, name) for name in held_results)
            for name, _, future in iterate_completed(submit_alignment, names, 3 * worker_count):
                writer.add_result(name, held_results[name][0], future.result())
            held_results.clear()

        reference_future = executor.submit(
            grade_with_pickled_job, pickled_job, version, reference_check.solution
        )
        # Only a few submissions per worker are in memory at a time, whatever the class size.
        completed_tasks = iterate_completed(
            submit_task, ((name, read_submission(name)) for name in students), 3 * worker_count
        )
        for completed_count, (name, submission, future) in enumerate(completed_tasks, 1):
            if completed_count == 1:
                validate_reference_solution(
                    lab, reference_check, _get_task_result(job, reference_future)
                )
            notebooks = _get_task_result(job, future)
            if any(list_unlocated_tests(job, notebook) for notebook in notebooks):
                held_results[name] = submission, notebooks
            else:
                writer.add_result(name, submission, notebooks)
            if any(notebook.has_grader_error for notebook in notebooks):
                errored_students.append(name)
            is_last = completed_count == len(students)
            if held_results and (is_last or len(held_results) == _MAX_HELD_RESULTS):
                align_held_results()
            if on_progress:
                on_progress(completed_count, len(students))
    return errored_students


def iterate_completed(
    submit_task: Callable[[TaskInput], Future],
    pending_inputs: Iterator[tuple[str, TaskInput]],
    max_running: int,
) -> Iterator[tuple[str, TaskInput, Future]]:
    """Yield tasks as they complete, with at most `max_running` submitted at a time."""
    running_tasks: dict[Future, tuple[str, TaskInput]] = {}
    while True:
        for name, task_input in islice(pending_inputs, max_running - len(running_tasks)):
            running_tasks[submit_task(task_input)] = name, task_input
        if not running_tasks:
            return
        for future in wait(running_tasks, return_when=FIRST_COMPLETED).done:
            yield *running_tasks.pop(future), future


def _get_task_result(job: GradingJob, future: Future) -> list[GradedNotebook]:
    try:
        return future.result()
    except BrokenExecutor:
        raise
    except Exception as error:
        return report_grader_error(job, error)
