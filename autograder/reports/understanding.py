"""Compute the pass rates of quiz questions and rubric items, and compare quizzes with code."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.rubrics import RubricItem
from autograder.gradebook.status import LabSummary, SubmissionSummary
from autograder.quiz.storage import QuestionResult, QuizResult
from autograder.reports.feedback.content import RubricFeedback
from gdutils.quiz.models import QuestionKind

CODE_PASS_FRACTION = 0.8  # Of the autograded points.
QUIZ_PASS_FRACTION = 0.5


@dataclass(frozen=True)
class QuestionRate:
    """The responses to all variants of one quiz question."""

    kind: QuestionKind
    topic: str
    results: list[QuestionResult]

    @property
    def correct_count(self) -> int:
        """The number of correct responses."""
        return sum(result.is_correct for result in self.results)

    @property
    def blank_count(self) -> int:
        """The number of students who left the question blank."""
        return sum(not result.letter for result in self.results)


@dataclass(frozen=True)
class RubricItemRate:
    """How many of the answers that were marked with a rubric passed one of its items."""

    item: RubricItem
    pass_count: int  # For a deduction, the answers to which it was not applied.
    marked_count: int


@dataclass(frozen=True)
class QuizDiscrepancy:
    """A student whose code passed and whose quiz did not."""

    summary: SubmissionSummary
    code_score: float
    code_points: float
    quiz: QuizResult


def compute_question_rates(quizzes: Mapping[str, QuizResult]) -> list[QuestionRate]:
    """Return the rate of each kind and topic of question in `quizzes`, lowest first."""
    results = defaultdict(list)
    for quiz in quizzes.values():
        for result in quiz.questions:
            results[result.question.kind, result.question.topic].append(result)
    rates = [QuestionRate(kind, topic, responses) for (kind, topic), responses in results.items()]
    return sorted(
        rates, key=lambda rate: (rate.correct_count / len(rate.results), rate.topic, rate.kind)
    )


def compute_rubric_rates(
    lab: LabSummary, rubric_feedback: RubricFeedback
) -> list[tuple[GradedCell, list[RubricItemRate]]]:
    """Return each cell that was marked with its rubric, with the rate of each item."""
    pass_counts: dict[str, Counter[RubricItem]] = defaultdict(Counter)
    marked_counts: Counter[str] = Counter()
    for (_, cell_key), items in rubric_feedback.items():
        marked_counts[cell_key] += 1
        for item, is_selected in items:
            pass_counts[cell_key][item] += is_selected != (item.points < 0)
    return [
        (
            cell,
            [
                RubricItemRate(item, pass_count, marked_counts[cell.key])
                for item, pass_count in pass_counts[cell.key].items()
            ],
        )
        for cell in lab.cells
        if cell.key in marked_counts
    ]


def list_quiz_discrepancies(
    lab: LabSummary, quizzes: Mapping[str, QuizResult]
) -> list[QuizDiscrepancy]:
    """Return the students whose code passed and whose quiz did not, lowest quiz score first."""
    tests = [cell for cell in lab.cells if not cell.is_manually_graded]
    points, discrepancies = sum(cell.points for cell in tests), []
    for summary in lab.individuals:
        quiz = quizzes.get(summary.student.id)
        score = sum(summary.results[cell.key].score or 0 for cell in tests)
        has_passed = points > 0 and round(score / points, 9) >= CODE_PASS_FRACTION
        if quiz and has_passed and quiz.score < QUIZ_PASS_FRACTION * quiz.max_score:
            discrepancies.append(QuizDiscrepancy(summary, score, points, quiz))
    return sorted(discrepancies, key=lambda discrepancy: discrepancy.quiz.score)
