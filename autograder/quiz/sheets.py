"""Implement `gdlabs quiz LAB`: write a sheet for each student, the key and the response form."""

import json
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, field, replace

from nbgrader.api import Gradebook

from autograder.course.directory import Course
from autograder.course.source import is_ignored
from autograder.gradebook.enrolment import load_sections
from autograder.gradebook.quiz_scores import validate_quiz_name
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary, load_lab_summary
from autograder.grading.batch import ProgressCallback, iterate_completed
from autograder.grading.executors import start_workers
from autograder.grading.job_builder import build_job
from autograder.quiz.composition import SheetComposer
from autograder.quiz.concepts import load_course_generators
from autograder.quiz.rendering import (
    PrintedSheet,
    is_blank_form,
    render_blank_form,
    render_key,
    render_sheets,
)
from autograder.quiz.storage import (
    Sheet,
    get_quiz_directory,
    load_quiz_record,
    save_quiz_record,
)
from autograder.release.builder import update_release
from autograder.utils.errors import UserError
from autograder.utils.files import write_files_atomically
from autograder.utils.text import format_full_name, format_section
from autograder.worker.job import compute_digest, read_submission_directory
from autograder.worker.quiz_task import QuizRequest, generate_with_pickled_job
from gdutils.quiz.models import QuizQuestion, deserialize_question

_MAX_LISTED_STUDENTS = 20


@dataclass
class SheetReport:
    """Hold the sheets that were written, and the students that an instructor should know about."""

    lab: str
    question_count: int
    sheets: list[Sheet] = field(default_factory=list)
    replaced_ids: list[str] = field(default_factory=list)  # Their earlier sheet was different.
    ungraded_ids: list[str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)  # By student id.
    has_generators: bool = True
    has_kept_form: bool = False

    def format_lines(self) -> list[str]:
        """Return the summary to print."""
        lab, directory = self.lab, f"quizzes/{self.lab}"

        def list_students(condition: Callable[[list[QuizQuestion]], bool]) -> list[str]:
            return _format_ids([s.student_id for s in self.sheets if condition(s.questions)])

        lines = [
            f"{lab}: wrote {len(self.sheets)} sheets. Print {directory}/sheets.html.",
            f"The answers are in {directory}/key.csv.",
            f"{directory}/responses.csv has been edited, so it was left as it is."
            if self.has_kept_form
            else f"Type the students' letters into {directory}/responses.csv.",
            f"Then run `gdlabs quiz {lab} --import {directory}/responses.csv`.",
            *format_section(
                "Concept questions only, as no passing code can be quizzed",
                list_students(lambda items: bool(items) and not items[0].listing),
            ),
            *format_section(
                f"Fewer than {self.question_count} questions, so the score is scaled",
                list_students(lambda items: 0 < len(items) < self.question_count),
            ),
            *format_section(
                "No questions, as no passing code can be quizzed",
                list_students(lambda items: not items),
            ),
            *format_section(
                "Changed since they were last written. The earlier sheets can still be scored",
                _format_ids(self.replaced_ids),
            ),
            *format_section(
                f"Their latest work is not used until you run `gdlabs grade {lab}`",
                _format_ids(self.ungraded_ids),
            ),
            *format_section(
                "Their code could not be run. Try again",
                [f"{student_id}: {error}" for student_id, error in sorted(self.errors.items())],
            ),
        ]
        if not self.has_generators:
            lines += ["", f"{lab} has no concept questions. They go in specs/{lab}/questions/."]
        return lines


def _format_ids(student_ids: list[str]) -> list[str]:
    omitted_count = len(student_ids) - _MAX_LISTED_STUDENTS
    suffix = f", and {omitted_count} more" if omitted_count > 0 else ""
    return [", ".join(sorted(student_ids)[:_MAX_LISTED_STUDENTS]) + suffix] if student_ids else []


def write_quiz_sheets(
    course: Course,
    lab: str,
    question_count: int | None = None,
    on_progress: ProgressCallback | None = None,
) -> SheetReport:
    """Write the quiz files of `lab`. `question_count` defaults to that of the last run.

    A student's stored sheet is reused while their work and the concept generators are unchanged.
    """
    with course.acquire_lock():
        update_release(course, lab)
        record, generators = load_quiz_record(course, lab), load_course_generators(course, lab)
        composer = SheetComposer(
            course.load_secret(), lab, generators, question_count or record.question_count
        )
        report = SheetReport(lab, composer.question_count, has_generators=bool(generators))
        with course.open_gradebook() as gradebook:
            validate_quiz_name(course, gradebook, lab)
            lab_summary = load_lab_summary(course, gradebook, lab)
            summaries = _select_students(course, lab_summary)
            builder = _SheetBuilder(course, lab_summary, composer, record.sheets, report)
            sheets = builder.build_sheets(gradebook, summaries, on_progress)
            printed_sheets = _sort_for_printing(course, summaries, sheets)
        report.sheets = [printed.sheet for printed in printed_sheets]
        if not any(sheet.question_data for sheet in report.sheets):
            raise UserError(
                "\n".join([*sorted(set(report.errors.values())), _describe_no_questions(lab)])
            )
        all_sheets = list(builder.sheets_by_code.values())
        save_quiz_record(
            course, lab, replace(record, question_count=composer.question_count, sheets=all_sheets)
        )
        _write_files(course, printed_sheets, report)
    return report


def _describe_no_questions(lab: str) -> str:
    return (
        f"No question can be made for {lab}: nobody has a passing answer that can be traced on "
        f"paper, and it has no concept questions. Add some in specs/{lab}/questions/, as "
        "docs/quizzes.md shows."
    )


def _select_students(course: Course, lab_summary: LabSummary) -> list[SubmissionSummary]:
    summaries = [
        summary
        for summary in lab_summary.individuals
        if summary.student.id not in course.excluded_students
    ]
    if not any(summary.is_current for summary in summaries):
        lab = lab_summary.lab
        raise UserError(f"A quiz is made from graded work. Run `gdlabs grade {lab}` first.")
    return summaries


def _sort_for_printing(
    course: Course, summaries: list[SubmissionSummary], sheets: dict[str, Sheet]
) -> list[PrintedSheet]:
    """Return the sheets by section, then by last name or else by id."""
    sections = load_sections(course)
    students = sorted(
        (summary.student for summary in summaries),
        key=lambda row: (sections.get(row.id, ""), (row.last_name or row.id).casefold(), row.id),
    )
    return [
        PrintedSheet(sheets[student.id], format_full_name(student), sections.get(student.id, ""))
        for student in students
    ]


def _write_files(course: Course, printed_sheets: list[PrintedSheet], report: SheetReport) -> None:
    directory = get_quiz_directory(course, report.lab)
    files = {
        directory / "sheets.html": render_sheets(report.lab, printed_sheets),
        directory / "key.csv": render_key(report.sheets),
    }
    form_path = directory / "responses.csv"
    report.has_kept_form = form_path.exists() and not is_blank_form(form_path.read_bytes())
    if not report.has_kept_form:
        files[form_path] = render_blank_form(report.sheets, report.question_count)
    write_files_atomically(files)
    for path in files:
        course.restrict_permissions(path)


class _SheetBuilder:
    """Reuse or generate each student's sheet, and keep all sheets in `sheets_by_code`."""

    def __init__(
        self,
        course: Course,
        lab_summary: LabSummary,
        composer: SheetComposer,
        stored_sheets: list[Sheet],
        report: SheetReport,
    ) -> None:
        self.course, self.lab, self.composer, self.report = course, lab_summary, composer, report
        self.sheets_by_code = {sheet.code: sheet for sheet in stored_sheets}
        self.latest_sheets = {sheet.student_id: sheet for sheet in stored_sheets}
        paths = {path for item in composer.generators for path in item.path.parent.glob("*.py")}
        self.settings_digest = compute_digest(
            {compute_digest({"": path.read_bytes()}): b"" for path in paths}
            | {"": repr([composer.secret, composer.question_count]).encode()}
        )

    def build_sheets(
        self,
        gradebook: Gradebook,
        summaries: list[SubmissionSummary],
        on_progress: ProgressCallback | None,
    ) -> dict[str, Sheet]:
        """Return the current sheet of each student, by student id."""
        pending_summaries = {}
        for summary in summaries:
            student_id, previous = summary.student.id, self.latest_sheets.get(summary.student.id)
            if summary.status is Status.NOT_GRADED:
                self.report.ungraded_ids.append(student_id)
                if previous:
                    continue
            if previous and previous.input_digest == self._compute_input_digest(summary):
                continue
            if self._list_passed_keys(summary):
                pending_summaries[student_id] = summary
            else:
                self._add_sheet(summary, [])
        results = (
            self._generate_questions(gradebook, pending_summaries) if pending_summaries else ()
        )
        for completed_count, (student_id, questions) in enumerate(results, 1):
            self._add_sheet(pending_summaries[student_id], questions)
            if on_progress:
                on_progress(completed_count, len(pending_summaries))
        return self.latest_sheets

    def _list_passed_keys(self, summary: SubmissionSummary) -> list[str]:
        """Return the test cells that passed, without help from a partial-credit rule."""
        results = {cell.key: summary.results[cell.key] for cell in self.lab.cells}
        return [
            cell.key
            for cell in self.lab.cells
            if results[cell.key].auto_score == cell.points and not results[cell.key].cause
        ]

    def _compute_input_digest(self, summary: SubmissionSummary) -> str:
        record = summary.snapshot.record if summary.is_current and summary.snapshot else None
        parts = [
            self.settings_digest,
            record and record.work_digest,
            self._list_passed_keys(summary),
        ]
        return compute_digest({"": repr(parts).encode()})

    def _add_sheet(self, summary: SubmissionSummary, questions: list[QuizQuestion]) -> None:
        student_id = summary.student.id
        digest = "" if student_id in self.report.errors else self._compute_input_digest(summary)
        sheet = self.composer.compose_sheet(student_id, digest, questions, self.sheets_by_code)
        if self.latest_sheets.get(student_id, sheet).code != sheet.code:
            self.report.replaced_ids.append(student_id)
        self.sheets_by_code.pop(sheet.code, None)  # The newest sheet has to be stored last.
        self.sheets_by_code[sheet.code] = self.latest_sheets[student_id] = sheet

    def _create_request(self, summary: SubmissionSummary) -> QuizRequest:
        course, student_id = self.course, summary.student.id
        directory = course.get_directory("submitted", self.lab.lab, summary.group or student_id)
        submission = read_submission_directory(directory, course.settings.get_limits())
        files = {
            name: data for name, data in submission.files.items() if not is_ignored(course, name)
        }
        return QuizRequest(
            replace(submission, files=files),
            frozenset(self._list_passed_keys(summary)),
            self.composer.list_code_kinds(),
            self.composer.derive_student_seed(student_id, "code questions"),
        )

    def _generate_questions(
        self, gradebook: Gradebook, summaries: dict[str, SubmissionSummary]
    ) -> Iterator[tuple[str, list[QuizQuestion]]]:
        """Yield each student's id and code questions, from the workers that grading uses."""
        job = build_job(self.course, gradebook, self.lab.lab)
        preload_modules = (*job.policy.preload_modules, "gdutils.quiz.selection")
        job = replace(
            job, fresh_suites={}, policy=replace(job.policy, preload_modules=preload_modules)
        )
        with start_workers(self.course, job, len(summaries)) as (executor, worker_count, job):
            pickled_job = pickle.dumps(job)

            def submit_task(request: QuizRequest) -> Future:
                return executor.submit(generate_with_pickled_job, pickled_job, request)

            requests = ((name, self._create_request(summaries[name])) for name in summaries)
            for student_id, _, future in iterate_completed(submit_task, requests, 3 * worker_count):
                try:
                    questions = list(map(deserialize_question, json.loads(future.result())))
                except BrokenExecutor:
                    raise
                except Exception as error:
                    questions = []
                    self.report.errors[student_id] = f"{type(error).__name__}: {error}"
                yield student_id, questions
