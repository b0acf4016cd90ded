"""Group equal answers to a question, and order the groups so that similar ones are adjacent."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from autograder.course.directory import Course
from autograder.gradebook.manual_grades import StoredGrade
from autograder.manual_grading.answers import Answer, Question, read_answer
from autograder.manual_grading.similarity import (
    count_shared_words,
    list_ngrams,
    order_by_similarity,
    split_words,
)

_MIN_LONG_ANSWER_WORDS = 20  # Shorter answers may be equal by chance.
_MIN_COPIED_WORDS = 12  # The least overlap with the model answer or the guide that gets a note.
_NEIGHBOUR_COUNT = 2  # Groups to compare on each side.


@dataclass(frozen=True)
class AnswerGroup:
    """Hold the students who gave the same answer, or wrong code with the same results."""

    answer: Answer  # The answer of the first student in the group.
    students: list[str]
    notes: list[str]  # Displayed to the marker. They do not affect any score.


def read_answers(
    course: Course, lab: str, question: Question, grades: Iterable[StoredGrade]
) -> dict[str, Answer]:
    """Return the answer to `question` for each of `grades`, by student id."""
    return {grade.student: read_answer(course, lab, question, grade) for grade in grades}


def group_answers(question: Question, answers: Mapping[str, Answer]) -> list[AnswerGroup]:
    """Group `answers` by `group_key`, ordered by similarity with blank answers last."""
    students_by_key = defaultdict(list)
    for student, answer in answers.items():
        students_by_key[answer.group_key].append(student)
    groups = [  # Sorted by digest, so that the order does not reveal names.
        AnswerGroup(answers[students[0]], students, [])
        for _, students in sorted(students_by_key.items())
    ]
    word_lists = [split_words(group.answer.text) for group in groups]
    order = sorted(order_by_similarity(word_lists), key=lambda i: _is_blank(groups[i].answer))
    groups = [groups[i] for i in order]
    if question.cell.is_manually_graded:
        _add_overlap_notes(question, groups, [word_lists[i] for i in order])
    for group in groups:
        if (variant_count := len({answers[student].content_key for student in group.students})) > 1:
            group.notes.append(
                f"These students wrote {variant_count} different answers, which give the same "
                "result on every public case. One is shown, so do not cite its line numbers."
            )
        if len({answers[student].nearby_hash for student in group.students}) > 1:
            group.notes.append("These students' nearby cells or figures differ.")
    return groups


def _is_blank(answer: Answer) -> bool:
    return not answer.text and not answer.unread_reason


def _add_overlap_notes(
    question: Question, groups: list[AnswerGroup], word_lists: list[list[str]]
) -> None:
    """Note each group's overlap with the guide and with other answers, ignoring the prompt."""
    prompt_ngrams = set(list_ngrams(split_words(f"{question.prompt.source} {question.stub}")))
    guide_texts = [
        question.guide.advice,
        *(description for _, description in question.guide.rubric_items),
    ]
    sources = [
        (name, set(list_ngrams(source)) - prompt_ngrams, min(_MIN_COPIED_WORDS, len(source)))
        for name, source in (
            ("the model answer", split_words(question.model_answer.source)),
            ("the marking guide", split_words(" ".join(guide_texts))),
        )
    ]
    ngram_lists = list(map(list_ngrams, word_lists))
    ngram_sets = [set(ngrams) - prompt_ngrams for ngrams in ngram_lists]
    for i, (group, ngrams) in enumerate(zip(groups, ngram_lists, strict=True)):
        word_count = len(word_lists[i])
        for name, source_ngrams, threshold in sources:
            shared_count = count_shared_words(ngrams, source_ngrams)
            if shared_count and shared_count >= threshold:
                group.notes.append(_format_overlap(shared_count, word_count, name))
        if word_count < _MIN_LONG_ANSWER_WORDS:
            continue
        if len(group.students) > 1:
            note = f"{len(group.students)} students wrote these same {word_count} words."
            group.notes.append(note)
            continue
        neighbours = ngram_sets[max(i - _NEIGHBOUR_COUNT, 0) : i]
        neighbours += ngram_sets[i + 1 : i + 1 + _NEIGHBOUR_COUNT]
        shared_count = max(
            (count_shared_words(ngrams, neighbour) for neighbour in neighbours), default=0
        )
        if shared_count >= 0.8 * word_count:
            note = _format_overlap(shared_count, word_count, "another student's answer")
            group.notes.append(note)


def _format_overlap(shared_count: int, word_count: int, source_name: str) -> str:
    return f"{shared_count} of its {word_count} words are in passages of {source_name}."
