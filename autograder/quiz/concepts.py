"""Load a lab's concept generators from questions/, and draw questions from them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from hashlib import sha256
from numbers import Real
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from autograder.authoring.case_files import parse_suites
from autograder.authoring.spec_loader import import_spec_module, locate_spec_errors
from autograder.course.directory import Course
from autograder.release.cases import read_recorded_cases
from autograder.spec import Question, QuestionGenerator, Rng
from autograder.utils.errors import UserError
from autograder.utils.paths import SPECS_DIRECTORY
from gdutils.quiz.models import DISTRACTOR_COUNT, Option, QuestionKind, QuizQuestion

QUESTIONS_DIRECTORY = "questions"
MAX_DRAW_COUNT = 100


@dataclass(frozen=True)
class ConceptGenerator:
    """A function that returns a Question for a random generator, and the file that defines it."""

    name: str
    function: Callable[[Rng], Question | None]
    path: Path


def derive_seed(*parts: object) -> int:
    """Return a 256-bit seed from which none of `parts`, such as the secret, can be recovered."""
    return int.from_bytes(sha256(repr(tuple(map(str, parts))).encode()).digest())


def load_course_generators(course: Course, lab: str) -> list[ConceptGenerator]:
    """Return the shipped generators of `lab` and those in the course's specs/LAB/questions/."""
    exercise_names = parse_suites(read_recorded_cases(course, lab), skip_damaged=True).keys()
    return load_generators(
        *_find_shipped_directories(lab, exercise_names), course.get_specs_directory(lab)
    )


def _find_shipped_directories(lab: str, exercise_names: Collection[str]) -> list[Path]:
    """Return the spec directory of each shipped lab that is `lab`, or is mostly contained in it."""
    directories = []
    for directory in sorted(SPECS_DIRECTORY.glob("[0-9]*")):
        is_used = [path.stem in exercise_names for path in directory.glob("*.py")]
        if directory.name == lab or 2 * sum(is_used) > len(is_used):
            directories.append(directory)
    return directories


def load_generators(*spec_directories: Path) -> list[ConceptGenerator]:
    """Return the generators in questions/ of `spec_directories`, sorted by name.

    A generator replaces one of the same name in an earlier directory. The list `excluded` in a
    file names generators of earlier directories to leave out.
    """
    generators: dict[str, ConceptGenerator] = {}
    for directory in spec_directories:
        for path in sorted((directory / QUESTIONS_DIRECTORY).glob("[!_.]*.py")):
            module = import_spec_module(path)
            with locate_spec_errors(path):
                excluded_names = list(getattr(module, "excluded", ()))
            for name in excluded_names:
                if generators.pop(name, None) is None:
                    raise UserError(f"Fix {path}: `excluded` has {name!r}, which is no generator.")
            functions = [
                value.function
                for value in vars(module).values()
                if isinstance(value, QuestionGenerator)
                and value.function.__module__ == module.__name__
            ]
            if not functions and not excluded_names:
                raise UserError(
                    f"Fix {path}: it has no function with the decorator @QuestionGenerator. "
                    "If it only holds helpers, start its name with an underscore."
                )
            for function in functions:
                name = function.__name__
                if name in generators and generators[name].path.parent == path.parent:
                    raise UserError(f"Fix {path}: {generators[name].path} also defines {name}.")
                generators[name] = ConceptGenerator(name, function, path)
    return [generators[name] for name in sorted(generators)]


def draw_question(generator: ConceptGenerator, seed: int) -> QuizQuestion:
    """Return the question of `generator` for `seed`, with its options shuffled.

    The generator is called again while it returns None or too few distinct options.
    """
    rng, option_rng = np.random.default_rng(seed), Random(seed)
    for _ in range(MAX_DRAW_COUNT):
        with locate_spec_errors(generator.path):
            question = generator.function(rng)
        if question is None:
            continue
        if not isinstance(question, Question):
            raise UserError(
                f"Fix {generator.path}: {generator.name} returns a {type(question).__name__}; "
                "expected a Question."
            )
        correct_option = Option(format_option(question.answer))
        distractors = {
            format_option(value): explanation for value, explanation in question.wrong.items()
        }
        # If a mistake gives the correct result, the numbers do not test for that mistake.
        if correct_option.text in distractors or len(distractors) < DISTRACTOR_COUNT:
            continue
        selected_items = option_rng.sample(list(distractors.items()), DISTRACTOR_COUNT)
        options = (correct_option, *(Option(*item) for item in selected_items))
        return QuizQuestion(
            QuestionKind.CONCEPT, generator.name, question.text, options, 0, question.explanation
        ).shuffle_options(option_rng)
    raise UserError(
        f"Fix {generator.path}: in {MAX_DRAW_COUNT} calls, {generator.name} never returned a "
        f"Question with {DISTRACTOR_COUNT} distinct `wrong` options that all differ from `answer`."
    )


def format_option(value: Any) -> str:
    """Return the Markdown of an option. Numbers are rounded to 6 significant digits."""
    if isinstance(value, tuple | list | np.ndarray):
        items = ", ".join(map(format_option, value))
        return f"({items})" if isinstance(value, tuple) else f"[{items}]"
    if isinstance(value, Real) and not isinstance(value, bool):
        if isinstance(value, int | np.integer):
            return str(value)
        number = round(float(value), 12) + 0.0  # Removes rounding errors near 0, and -0.0.
        return np.format_float_positional(number, 6, fractional=False, trim="-")
    return str(value).strip()
