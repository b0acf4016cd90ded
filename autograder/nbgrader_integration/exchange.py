"""The exchange plugin for `nbgrader release_feedback` and formgrader's button for it."""

import shutil
from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from autograder.course.directory import Course
from autograder.nbgrader_integration.feedback import select_labs
from autograder.reports.feedback.writer import read_feedback
from autograder.utils.errors import UserError, format_error
from autograder.utils.text import replace_control_characters
from autograder.worker.job import FEEDBACK_KEY_FILENAME


class ReleaseFeedback(ExchangeReleaseFeedback):
    """Release up-to-date feedback pages to the exchange.

    nbgrader's plugin fails on work that was not submitted through the exchange, treats paths as
    glob patterns, and releases pages that later grades or submissions have made outdated.
    """

    def copy_files(self) -> None:
        """Release the feedback of each selected lab, while holding the course lock."""
        try:
            course = Course(self.config, self.coursedir)
            with course.acquire_lock():
                for lab in select_labs(course):
                    self._release_lab(course, lab)
        except (UserError, OSError) as error:
            self.fail(format_error(error))

    def _release_lab(self, course: Course, lab: str) -> None:
        feedback = read_feedback(course, lab).write_pages(
            course.coursedir.student_id or "*", refresh=True
        )
        for student in feedback.ungraded_students:
            self.log.warning(
                "%s gets nothing yet: grade %s again.", replace_control_characters(student), lab
            )
        released_count = 0
        for student, pages in feedback.pages.items():
            key_path = pages[0].with_name(FEEDBACK_KEY_FILENAME)
            if not (secret := key_path.read_text(errors="replace") if key_path.is_file() else ""):
                self.log.warning(
                    "%s did not hand in through the exchange. Send them the page in %s yourself.",
                    *map(replace_control_characters, (student, str(key_path.parent))),
                )
                continue
            for page in pages:
                name = notebook_hash(secret=secret, notebook_id=page.stem)
                temporary_path = Path(self.dest_path, f"{name}-tmp.html")
                shutil.copy(page, temporary_path)
                temporary_path.replace(temporary_path.with_name(f"{name}.html"))
            released_count += 1
        self.log.info("%s: released feedback to %d.", lab, released_count)
        if not feedback.pages:
            self.log.warning("%s has no pages. Run `nbgrader generate_feedback %s`.", lab, lab)
