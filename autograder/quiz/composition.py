"""Decide which kinds of question a sheet has, and assemble it from code and concept questions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice
from random import Random

from autograder.quiz.codes import format_code
from autograder.quiz.concepts import ConceptGenerator, derive_seed, draw_question
from autograder.quiz.storage import Sheet
from gdutils.quiz.models import QuizQuestion, serialize_question
from gdutils.quiz.questions import CODE_KINDS

CONCEPT_SHARE = 0.4
_MAX_DRAWS_PER_QUESTION = 5


@dataclass(frozen=True)
class SheetComposer:
    """Compose the sheets of one lab. The course's `secret` decides every random choice."""

    secret: str
    lab: str
    generators: Sequence[ConceptGenerator]
    question_count: int

    def derive_student_seed(self, student_id: str, *purpose: object) -> int:
        """Return a seed that reveals nothing about the seed for any other `purpose`."""
        return derive_seed(self.secret, self.lab, student_id, *purpose)

    def list_code_kinds(self) -> tuple[str, ...]:
        """Return the kind of each code question that a sheet has if the student's code allows."""
        concept_count = min(int(self.question_count * CONCEPT_SHARE), len(self.generators))
        kinds = islice(cycle(CODE_KINDS), self.question_count - concept_count)
        return tuple(kind.value for kind in kinds)

    def compose_sheet(
        self,
        student_id: str,
        input_digest: str,
        code_questions: Sequence[QuizQuestion],
        existing_sheets: Mapping[str, Sheet],
    ) -> Sheet:
        """Return a sheet with `code_questions`, filled up with concept questions.

        Its code depends on its content, and differs from those of other `existing_sheets`.
        """
        questions = []
        for question in code_questions:
            # The order depends on the content, so an earlier sheet reveals no key of a later one.
            seed = self.derive_student_seed(student_id, "options", serialize_question(question))
            questions.append(question.shuffle_options(Random(seed)))
        questions += self._draw_concept_questions(student_id, self.question_count - len(questions))
        data = list(map(serialize_question, questions))
        for attempt in count():
            code = format_code(
                self.derive_student_seed(student_id, "code", json.dumps(data), attempt)
            )
            other = existing_sheets.get(code)
            if other is None or (other.student_id, other.question_data) == (student_id, data):
                break
        return Sheet(code, student_id, input_digest, data)

    def _draw_concept_questions(self, student_id: str, question_count: int) -> list[QuizQuestion]:
        """Use every generator once before any twice, and never repeat a question."""
        rng = Random(self.derive_student_seed(student_id, "generators"))
        generators = rng.sample(self.generators, len(self.generators))
        questions: dict[str, QuizQuestion] = {}
        draws = islice(cycle(generators), _MAX_DRAWS_PER_QUESTION * question_count)
        for index, generator in enumerate(draws):
            if len(questions) < question_count:
                seed = self.derive_student_seed(student_id, "concept", generator.name, index)
                question = draw_question(generator, seed)
                questions.setdefault(question.text, question)
        return list(questions.values())
