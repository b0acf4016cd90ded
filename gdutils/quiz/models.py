"""Data classes for multiple-choice questions."""

from dataclasses import dataclass, replace
from enum import StrEnum
from random import Random
from typing import Any

OPTION_LETTERS = "ABCD"
DISTRACTOR_COUNT = len(OPTION_LETTERS) - 1


class QuestionKind(StrEnum):
    """The kinds of question. The values are stored, and appear in key.csv."""

    TRACE = "trace"
    FAULT = "fault"
    CONSEQUENCE = "consequence"
    CONCEPT = "concept"


@dataclass(frozen=True)
class Option:
    """One option of a question, and the explanation for a student who wrongly chose it."""

    text: str
    explanation: str = ""


@dataclass(frozen=True)
class QuizQuestion:
    """A question with one option for each of OPTION_LETTERS, exactly one of which is correct.

    The texts of a concept question are Markdown. In the other kinds, only `code` spans are markup.
    """

    kind: QuestionKind
    topic: str  # The name of the exercise, or of the concept generator.
    text: str
    options: tuple[Option, ...]
    answer_index: int
    explanation: str
    listing: str = ""  # The student's code, to whose line numbers the texts refer.

    @property
    def answer_letter(self) -> str:
        """The letter of the correct option."""
        return OPTION_LETTERS[self.answer_index]

    def shuffle_options(self, rng: Random) -> "QuizQuestion":
        """Return a copy whose options are in a uniformly random order."""
        order = rng.sample(range(len(self.options)), len(self.options))
        return replace(
            self,
            options=tuple(self.options[index] for index in order),
            answer_index=order.index(self.answer_index),
        )


def serialize_question(question: QuizQuestion) -> dict[str, Any]:
    """Return `question` as JSON data. The keys are stored, so they never change."""
    return {
        "kind": question.kind.value,
        "topic": question.topic,
        "text": question.text,
        "options": [[option.text, option.explanation] for option in question.options],
        "answer": question.answer_letter,
        "explanation": question.explanation,
        "listing": question.listing,
    }


def deserialize_question(data: Any) -> QuizQuestion:
    """Invert `serialize_question`. Raise ValueError, TypeError or LookupError for invalid data."""
    question = QuizQuestion(
        QuestionKind(data["kind"]),
        str(data["topic"]),
        str(data["text"]),
        tuple(Option(str(text), str(explanation)) for text, explanation in data["options"]),
        list(OPTION_LETTERS).index(data["answer"]),
        str(data["explanation"]),
        str(data["listing"]),
    )
    option_count = len({option.text for option in question.options})
    if not option_count == len(question.options) == len(OPTION_LETTERS):
        raise ValueError(f"a question has {option_count} distinct options")
    return question
