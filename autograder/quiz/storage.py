"""Store every sheet that was written for a lab, and the responses that were imported.

A sheet is never deleted, since it may have been handed out.
"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.utils.storage import JsonFormat, Key
from gdutils.quiz.models import OPTION_LETTERS, Option, QuizQuestion, deserialize_question

DEFAULT_QUESTION_COUNT = 5


@dataclass(frozen=True)
class Sheet:
    """One student's questions, with their options in the printed order."""

    code: Annotated[str, Key("code")]
    student_id: Annotated[str, Key("student")]
    # A digest of the submission and settings that it was made from. It is empty after a failure.
    input_digest: Annotated[str, Key("inputs")]
    question_data: Annotated[list[dict[str, Any]], Key("questions")]

    @cached_property
    def questions(self) -> list[QuizQuestion]:
        """The questions, in order."""
        return list(map(deserialize_question, self.question_data))


@dataclass(frozen=True)
class Response:
    """One student's answers to the sheet with `code`."""

    code: Annotated[str, Key("code")]
    letters: Annotated[list[str], Key("answers")]  # "" for a question that was left blank.


@dataclass(frozen=True)
class QuizRecord:
    """The stored state of a lab's quiz."""

    # The number of questions on a full sheet, which is also the maximum score.
    question_count: Annotated[int, Key("question_count")] = DEFAULT_QUESTION_COUNT
    sheets: Annotated[list[Sheet], Key("sheets")] = field(default_factory=list)  # Newest last.
    # The response that counts, by student id.
    responses: Annotated[dict[str, Response], Key("responses")] = field(default_factory=dict)

    def compute_results(self) -> dict[str, "QuizResult"]:
        """Return the result of each student who has a response, by student id."""
        sheets = {sheet.code: sheet for sheet in self.sheets}
        return {
            student_id: QuizResult(
                response.code,
                list(map(QuestionResult, sheets[response.code].questions, response.letters)),
                self.question_count,
            )
            for student_id, response in self.responses.items()
        }


@dataclass(frozen=True)
class QuestionResult:
    """A question, and the letter that a student chose or "" if they chose none."""

    question: QuizQuestion
    letter: str

    @property
    def is_correct(self) -> bool:
        """Whether `letter` is the key."""
        return self.letter == self.question.answer_letter

    @property
    def chosen_option(self) -> Option | None:
        """The option that the student chose, if any."""
        return self.question.options[OPTION_LETTERS.index(self.letter)] if self.letter else None


@dataclass(frozen=True)
class QuizResult:
    """One student's scored sheet."""

    code: str
    questions: list[QuestionResult]
    max_score: int

    @property
    def correct_count(self) -> int:
        """The number of correct answers."""
        return sum(result.is_correct for result in self.questions)

    @property
    def score(self) -> float:
        """The score out of `max_score`. It is scaled if the sheet has another question count."""
        return round(self.correct_count * self.max_score / len(self.questions), 2)


_RECORD_FORMAT = JsonFormat(
    QuizRecord,
    remedy="Restore it from a backup. If you delete it, `gdlabs quiz` writes the same sheets "
    "again for unchanged work, and the responses have to be imported again.",
)


def get_quiz_directory(course: Course, lab: str) -> Path:
    """Return the directory of the files that an instructor uses for the quiz on `lab`."""
    return course.root / "quizzes" / lab


def _get_record_path(course: Course, lab: str) -> Path:
    return course.root / STATE_DIRECTORY / "quizzes" / f"{lab}.json"


def load_quiz_record(course: Course, lab: str) -> QuizRecord:
    """Return the record of the quiz on `lab`, which is empty if no sheets were written."""
    return _RECORD_FORMAT.read_file(_get_record_path(course, lab)) or QuizRecord()


def save_quiz_record(course: Course, lab: str, record: QuizRecord) -> None:
    """Replace the record of the quiz on `lab`. The caller holds the course's lock."""
    _RECORD_FORMAT.write_file(_get_record_path(course, lab), record)
    course.restrict_permissions(_get_record_path(course, lab))


def load_quiz_results(course: Course, lab: str) -> dict[str, QuizResult]:
    """Return the scored sheets of `lab`, by student id. A group's members each have their own."""
    return load_quiz_record(course, lab).compute_results()
