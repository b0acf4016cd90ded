"""Write the pages in feedback/, and remove those that no longer match the gradebook."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from autograder.course.directory import Course, select_names
from autograder.course.manifest import STATE_DIRECTORY
from autograder.gradebook.graded_cells import QUIZ_NOTEBOOK, find_lab, find_quizzed_lab
from autograder.gradebook.rubrics import load_rubric_feedback
from autograder.gradebook.status import LabSummary, Status, load_lab_summary
from autograder.quiz.storage import load_quiz_results
from autograder.reports.feedback.content import (
    Feedback,
    NotebookFeedback,
    ReleasedNotebook,
    RubricFeedback,
    build_notebook_feedback,
)
from autograder.reports.feedback.rendering import is_page_current, render_notebook, render_page
from autograder.utils.errors import UserError
from autograder.utils.files import write_atomically
from autograder.utils.text import format_section
from autograder.worker.job import EXCHANGE_FILENAMES
from gdutils.notebook.cells import NotebookParseError

MAX_LISTED_STUDENTS = 20


@dataclass
class FeedbackReport:
    """Record the pages that were written, and the students without a final page."""

    lab: str
    pages: dict[str, list[Path]] = field(default_factory=dict)  # By student, changed or not.
    changed_count: int = 0
    provisional_students: list[str] = field(default_factory=list)
    ungraded_students: list[str] = field(default_factory=list)
    backup_directory: Path | None = None  # Where files other than feedback were moved.

    def require_pages(self) -> None:
        """Raise UserError if no student has a page."""
        if not self.pages:
            advice = "Check the name, or collect the work first."
            if self.ungraded_students:
                advice = f"Run `gdlabs grade {self.lab}` first."
            raise UserError(f"No graded work in {self.lab} to give feedback on. {advice}")

    def format_lines(self) -> list[str]:
        """Return the summary to print."""
        unchanged_count = sum(map(len, self.pages.values())) - self.changed_count
        backup_paths = [str(self.backup_directory)] if self.backup_directory else []
        return [
            f"{self.lab}: {self.changed_count} written, {unchanged_count} unchanged.",
            *format_section(
                "Not fully marked, as their pages say", _format_students(self.provisional_students)
            ),
            *format_section(
                f"No page until you run `gdlabs grade {self.lab}`",
                _format_students(self.ungraded_students),
            ),
            *format_section("Other files in the students' directories were moved to", backup_paths),
        ]


def _format_students(students: list[str]) -> list[str]:
    omitted_count = len(students) - MAX_LISTED_STUDENTS
    suffix = f", and {omitted_count} more" if omitted_count > 0 else ""
    return [", ".join(students[:MAX_LISTED_STUDENTS]) + suffix] if students else []


class FeedbackWriter:
    """Build and write a lab's feedback, one student at a time to limit memory use."""

    def __init__(
        self,
        course: Course,
        lab: LabSummary,
        notebooks: list[str],
        rubrics: RubricFeedback,
        quizzed_lab: str = "",
    ) -> None:
        """Prepare the feedback on `lab`, which is the quiz on `quizzed_lab` if that is given."""
        self.course, self.lab, self.rubrics = course, lab, rubrics
        self.is_quiz = bool(quizzed_lab)
        self.quiz_results = load_quiz_results(course, quizzed_lab or lab.lab)
        for member in lab.members:  # A group's page is shared, and may have one member's id.
            self.quiz_results.pop(member.group, None)
        self.summaries = {summary.student.id: summary for summary in lab.students}
        release_directory = course.get_directory("release", lab.lab)
        self.released_notebooks = {
            name: ReleasedNotebook(release_directory / f"{name}.ipynb") for name in notebooks
        }
        self.cells_by_notebook = {
            name: [cell for cell in lab.cells if cell.notebook == name] for name in notebooks
        }
        self.file_mode = course.get_file_mode("GenerateFeedback")
        timestamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
        self._backup_directory = (
            course.root / STATE_DIRECTORY / "set-aside" / f"{lab.lab}-{timestamp}"
        )
        # Pages that are known to be current and cover the whole lab, by student.
        self._complete_pages: dict[str, Path] = {}

    def build_feedback(self, student: str) -> Feedback | None:
        """Return the feedback for `student`, or None if the current submission is not graded."""
        summary = self.summaries.get(student)
        if not summary or not summary.is_current:
            return None
        quiz = self.quiz_results.get(student)
        if self.is_quiz:
            page = NotebookFeedback(QUIZ_NOTEBOOK, [], [], [])
            return Feedback(self.lab, summary, [page], False, quiz, is_quiz_only=True)
        directory, notebooks = self.course.get_directory("autograded", self.lab.lab, student), []
        for name, released in self.released_notebooks.items():
            content = _read_optional_file(directory / f"{name}.ipynb")
            if content is None:
                continue  # Stock nbgrader writes nothing for a notebook that was not submitted.
            try:
                notebooks.append(
                    build_notebook_feedback(
                        name, content, released, self.cells_by_notebook[name], summary, self.rubrics
                    )
                )
            except NotebookParseError:
                return None  # It is reported as not graded, and grading rewrites the file.
        if not notebooks:
            return None
        return Feedback(self.lab, summary, notebooks, len(self.released_notebooks) > 1, quiz)

    def render_file(self, student: str, suffix: str) -> bytes | None:
        """Return all of a student's feedback as one file. `suffix` is ".html" or ".ipynb"."""
        if suffix == ".html" and student in self._complete_pages:
            return self._complete_pages[student].read_bytes()
        feedback = (
            None if student in self.course.excluded_students else self.build_feedback(student)
        )
        if feedback is None:
            return None
        return render_notebook(feedback) if suffix == ".ipynb" else render_page(feedback)

    def write_pages(
        self, students: str = "*", notebooks: str = "*", refresh: bool = False
    ) -> FeedbackReport:
        """Write the pages for `students` and `notebooks`, which are names or glob patterns.

        With `refresh`, write only pages that exist and are out of date.
        """
        report = FeedbackReport(self.lab.lab)
        student_ids = sorted(
            {*self.summaries, *self.course.list_students("feedback", self.lab.lab)}
        )
        notebook_names = select_names(list(self.released_notebooks), notebooks)
        for student in select_names(student_ids, students):
            if student not in self.course.excluded_students:
                self._write_student_pages(student, notebook_names, refresh, report)
        return report

    def _write_student_pages(
        self, student: str, notebooks: list[str], refresh: bool, report: FeedbackReport
    ) -> None:
        directory = self.course.get_directory("feedback", self.lab.lab, student)
        if refresh and not directory.is_dir():
            return
        feedback = self.build_feedback(student)
        if feedback is None:
            self._clean_directory(student, (), report)
            with suppress(OSError):
                directory.rmdir()
            if student in self.summaries and self.summaries[student].status is not Status.MISSING:
                report.ungraded_students.append(student)
            return
        if feedback.summary.status is not Status.GRADED:
            report.provisional_students.append(student)
        autograded_directory = self.course.get_directory("autograded", self.lab.lab, student)
        if not refresh:
            page_names = [f"{notebook.name}.html" for notebook in feedback.notebooks]
            self._clean_directory(student, [*page_names, *EXCHANGE_FILENAMES], report)
        for notebook in feedback.notebooks:
            path = directory / f"{notebook.name}.html"
            existing_page = _read_optional_file(path)
            if existing_page is None and (refresh or notebook.name not in notebooks):
                continue
            page = render_page(replace(feedback, notebooks=[notebook]))
            if not (existing_page and is_page_current(existing_page, page)):
                self._write_file(path, page)
                report.changed_count += 1
            if notebook.name in notebooks:
                report.pages.setdefault(student, []).append(path)
            if not feedback.has_multiple_notebooks:
                self._complete_pages[student] = path
        for name in EXCHANGE_FILENAMES:
            if (content := _read_optional_file(autograded_directory / name)) is None:
                (directory / name).unlink(missing_ok=True)
            elif content != _read_optional_file(directory / name):
                self._write_file(directory / name, content)

    def _clean_directory(
        self, student: str, kept_names: Collection[str], report: FeedbackReport
    ) -> None:
        """Delete generated files except `kept_names`, and move other files to the backup.

        Those may be the instructor's files, or solutions that nbgrader copied.
        """
        directory = self.course.get_directory("feedback", self.lab.lab, student)
        generated_names = [
            *(f"{name}.html" for name in self.released_notebooks),
            *EXCHANGE_FILENAMES,
        ]
        for path in list(directory.iterdir()) if directory.is_dir() else ():
            if path.name not in generated_names:
                (self._backup_directory / student).mkdir(parents=True, exist_ok=True)
                shutil.move(path, self._backup_directory / student / path.name)
                report.backup_directory = self._backup_directory
            elif path.name not in kept_names:
                path.unlink()

    def _write_file(self, path: Path, content: bytes) -> None:
        created_directories = [
            directory for directory in path.parents[:3] if not directory.exists()
        ]
        write_atomically(path, content)
        path.chmod(self.file_mode)
        for directory in created_directories if self.course.coursedir.groupshared else ():
            directory.chmod(directory.stat().st_mode | 0o2770)


def read_feedback(course: Course, lab: str) -> FeedbackWriter:
    """Return a writer for `lab`. Hold the course's lock while using it, to exclude grading."""
    with course.open_gradebook() as gradebook:
        notebooks = sorted(notebook.name for notebook in find_lab(gradebook, lab).notebooks)
        lab_summary = load_lab_summary(course, gradebook, lab)
        rubrics = load_rubric_feedback(gradebook, lab_summary)
        return FeedbackWriter(
            course, lab_summary, notebooks, rubrics, find_quizzed_lab(gradebook, lab)
        )


def write_feedback(course: Course, lab: str, students: str = "*") -> FeedbackReport:
    """Lock the course, and write the pages for `students`, a name or a glob pattern."""
    with course.acquire_lock():
        return read_feedback(course, lab).write_pages(students)


def _read_optional_file(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
