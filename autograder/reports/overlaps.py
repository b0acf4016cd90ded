"""Find text and wrong results that a submission shares with the reference or with classmates.

These are facts for the instructor, and change no score. Correct code is never compared, since short
correct answers are alike by nature. Each submission is read once into indexes, so no pairs are
compared and the time is linear in the size of the class.
"""

import keyword
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from autograder.reports.comments import (
    Comment,
    Words,
    extract_comments,
    list_ngrams,
    remove_comments,
    split_words,
)
from autograder.reports.lab_materials import LabMaterials
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.models import NOT_ATTEMPTED
from gdutils.notebook.cells import Cell

LONG_COMMENT_WORDS = 12  # Consecutive words that two comments must share.
MIN_OWN_WORDS = 8  # Of those, the words that must not be quoted from the lab.
QUOTATION_WORDS = 4  # Consecutive words that make a quotation from the lab.
REFERENCE_COMMENT_WORDS = 5  # Consecutive words that a comment must share with the reference.
MIN_SHORT_COMMENTS = 3  # Shorter comments of the reference count only in this number.
MIN_ANSWER_TOKENS = 8  # A shorter answer is a placeholder or a choice among few options.
LONG_ANSWER_TOKENS = 40
_TOKEN = re.compile(r"\d[\w.]*|\w+|\*\*|//|\S")
_LONG_NUMBER = re.compile(r"\d[\d.]{3,}")
# With these causes, a failed test does not show that the answer's own result is wrong.
_UNRELATED_CAUSES = {
    NOT_ATTEMPTED,
    DiagnosisCode.ARGUMENT_CHANGED,
    DiagnosisCode.EARLIER_EXERCISE,
    DiagnosisCode.LEFTOVER_RAISE,
    DiagnosisCode.NEEDS_ATTENTION,
    DiagnosisCode.TOO_SLOW,
}


@dataclass(frozen=True)
class Overlap:
    """The comments, and the wrong results of tests, that exactly `submitters` share."""

    submitters: tuple[str, ...]
    comments: list[str] = field(default_factory=list)
    test_keys: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _WrongAnswer:
    submitter: str
    cause: str
    tokens: Words  # Of the lines that the lab did not give out.


class OverlapIndex:
    """Index the submissions of one lab, one at a time, and list what they share."""

    def __init__(self, materials: LabMaterials) -> None:
        """Prepare to compare submissions with `materials` and with each other."""
        self.reference_texts: dict[str, list[str]] = {}  # Markers and comments, by submitter.
        self._materials, self._submission_count = materials, 0
        self._released_texts = set(materials.released_texts)
        released_lines = {line for text in self._released_texts for line in text.split("\n")}
        self._code_lines = {line.partition("#")[0].strip() for line in released_lines}
        self._markers = [
            marker
            for marker in materials.markers
            if marker and not any(marker in line for line in released_lines)
        ]
        self._ignored_lines = set(map(split_words, [*released_lines, *materials.markers]))
        released_words = [split_words(text) for text in self._released_texts]
        reference_comments = [
            comment.words
            for source in materials.reference_sources
            for comment in extract_comments(source, self._ignored_lines)
        ]
        self._quotations = _collect_ngrams(released_words, QUOTATION_WORDS)
        self._reference_ngrams = {
            ngram
            for ngram in _collect_ngrams(reference_comments, REFERENCE_COMMENT_WORDS)
            if not all(self._mark_quoted_words(ngram))
        }
        released_prose = " ".join(word for words in released_words for word in words)
        self._reference_comments = {
            words for words in reference_comments if f" {' '.join(words)} " not in released_prose
        }
        self._quotations |= _collect_ngrams(reference_comments, QUOTATION_WORDS)
        self._reference_tokens = set(self._split_tokens(materials.reference_sources))
        self._comments: dict[Words, dict[str, str]] = defaultdict(dict)  # By n-gram and submitter.
        self._wrong_answers: dict[tuple[str, str], list[_WrongAnswer]] = defaultdict(list)
        self._token_counts: dict[str, Counter[str]] = defaultdict(Counter)  # By test key.

    def add_submission(self, submitter: str, notebooks: Mapping[str, Sequence[Cell]]) -> None:
        """Index the cells of one submission's autograded `notebooks`, which are keyed by name."""
        self._submission_count += 1
        own_cells = [
            cell
            for cells in notebooks.values()
            for cell in cells
            if (cell.is_answer or (cell.cell_type == "code" and not cell.is_test))
            and cell.source not in self._released_texts
        ]
        comments = [
            comment
            for cell in own_cells
            if cell.cell_type == "code"
            for comment in extract_comments(cell.source, self._ignored_lines)
        ]
        markers = [
            marker for marker in self._markers if any(marker in cell.source for cell in own_cells)
        ]
        if texts := markers + self._select_reference_comments(comments):
            self.reference_texts[submitter] = texts
        for comment in comments:
            self._add_comment(submitter, comment)
        for name, cells in notebooks.items():
            self._add_answers(submitter, name, cells)

    def list_overlaps(self) -> list[Overlap]:
        """Return an Overlap for each set of submitters who share something, smallest set first."""
        comments: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for texts in self._comments.values():
            if len(texts) > 1:
                comments[tuple(sorted(texts))][texts[min(texts)]] = None
        test_keys: dict[tuple[str, ...], list[str]] = defaultdict(list)
        max_count = compute_rarity_limit(self._submission_count)
        for (test_key, _), answers in self._wrong_answers.items():
            if 1 < len(answers) <= max_count:
                for group in self._iter_unusual_groups(test_key, answers):
                    test_keys[tuple(sorted(answer.submitter for answer in group))].append(test_key)
        return [
            Overlap(submitters, list(comments[submitters]), test_keys[submitters])
            for submitters in sorted({*comments, *test_keys}, key=lambda ids: (len(ids), ids))
        ]

    def _select_reference_comments(self, comments: Sequence[Comment]) -> list[str]:
        """Return the texts of those `comments` that are the reference's beyond coincidence."""
        long_texts = [
            comment.text
            for comment in comments
            if not self._reference_ngrams.isdisjoint(
                list_ngrams(comment.words, REFERENCE_COMMENT_WORDS)
            )
        ]
        equal_texts = {
            comment.words: comment.text
            for comment in comments
            if comment.words in self._reference_comments
        }
        if not long_texts and len(equal_texts) < MIN_SHORT_COMMENTS:
            return []
        return list(dict.fromkeys([*long_texts, *equal_texts.values()]))

    def _mark_quoted_words(self, words: Words) -> list[bool]:
        """Return, for each of `words`, whether it is part of a quotation from the lab."""
        is_quoted = [False] * len(words)
        for index, ngram in enumerate(list_ngrams(words, QUOTATION_WORDS)):
            if ngram in self._quotations:
                is_quoted[index : index + QUOTATION_WORDS] = [True] * QUOTATION_WORDS
        return is_quoted

    def _add_comment(self, submitter: str, comment: Comment) -> None:
        is_quoted = self._mark_quoted_words(comment.words)
        for index, ngram in enumerate(list_ngrams(comment.words, LONG_COMMENT_WORDS)):
            if is_quoted[index : index + LONG_COMMENT_WORDS].count(False) >= MIN_OWN_WORDS:
                self._comments[ngram].setdefault(submitter, comment.text)

    def _split_tokens(self, sources: Iterable[str]) -> Words:
        lines = (line.strip() for source in sources for line in remove_comments(source).split("\n"))
        return tuple(
            _TOKEN.findall(" ".join(line for line in lines if line not in self._code_lines))
        )

    def _add_answers(self, submitter: str, notebook: str, cells: Sequence[Cell]) -> None:
        sources = {f"{notebook}/{cell.grade_id}": cell.source for cell in cells if cell.is_answer}
        module_tokens = self._split_tokens(
            cell.source
            for cell in cells
            if cell.cell_type == "code" and "module" in cell.gdlabs_metadata
        )
        for cell in cells:
            if not cell.is_test:
                continue
            test_key, metadata = f"{notebook}/{cell.grade_id}", cell.gdlabs_metadata
            answer_keys = self._materials.answer_keys.get(test_key, [])
            tokens = self._split_tokens(sources.get(key, "") for key in answer_keys) + module_tokens
            self._token_counts[test_key].update(set(tokens))
            digest, cause = metadata.get("result_digest"), metadata.get("cause", "")
            if digest and cause not in _UNRELATED_CAUSES:
                self._wrong_answers[test_key, digest].append(_WrongAnswer(submitter, cause, tokens))

    def _iter_unusual_groups(
        self, test_key: str, answers: Sequence[_WrongAnswer]
    ) -> Iterator[Sequence[_WrongAnswer]]:
        """Yield groups of `answers`, whose results are equal, that one easy slip does not explain.

        A slip that the grader can name is easy to make independently. So such answers must also
        share a token that nobody else uses, or be long and equal but for their names.
        """
        if any(answer.cause in self._materials.known_mistakes for answer in answers):
            return
        shared_tokens = set.intersection(*(set(answer.tokens) for answer in answers))
        exclusive_tokens = [
            token
            for token in shared_tokens - self._reference_tokens
            if self._token_counts[test_key][token] == len(answers)
        ]
        is_undiagnosed = all(answer.cause == DiagnosisCode.NO_DIAGNOSIS for answer in answers)
        is_substantial = all(len(answer.tokens) >= MIN_ANSWER_TOKENS for answer in answers)
        if (is_substantial and (is_undiagnosed or exclusive_tokens)) or any(
            map(_LONG_NUMBER.fullmatch, exclusive_tokens)
        ):
            yield answers
            return
        groups = defaultdict(list)
        for answer in answers:
            if len(answer.tokens) >= LONG_ANSWER_TOKENS:
                groups[_number_names(answer.tokens)].append(answer)
        yield from (group for group in groups.values() if len(group) > 1)


def compute_rarity_limit(submission_count: int) -> int:
    """Return the most submissions that can share a result that is still called rare."""
    return max(2, min(submission_count // 4, 4), round(math.sqrt(submission_count) / 2))


def _collect_ngrams(texts: Collection[Words], length: int) -> set[Words]:
    return {ngram for words in texts for ngram in list_ngrams(words, length)}


def _number_names(tokens: Words) -> tuple[str | int, ...]:
    """Replace each name in `tokens` by the order of its first use, which renaming preserves."""
    numbers: dict[str, int] = {}
    return tuple(
        numbers.setdefault(token, len(numbers))
        if token.isidentifier() and not keyword.iskeyword(token)
        else token
        for token in tokens
    )
