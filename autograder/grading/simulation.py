"""Generate simulated submissions, for the demo, the benchmarks and the tests."""

import json
import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.authoring.lab import Lab
from autograder.authoring.marking_guide import parse_guide
from autograder.course.directory import Course
from gdutils.analysis.names import analyse_names

_VAGUE_ANSWERS = ("I am not sure.", "See the plot above.", "Because of the learning rate.")
_ANSWER_PREFIXES = (
    "",
    "",
    "I think that ",
    "As far as I can tell, ",
    "In short, ",
    "From the picture, ",
)


@dataclass(frozen=True)
class SimulatedStudent:
    """Hold the code answers of a simulated student, and the exercises that they solve."""

    answers: dict[str, str]  # By exercise, without the blank ones.
    correct_exercises: set[str]


def simulate_student(lab: Lab, rng: random.Random) -> SimulatedStudent:
    """Return correct answers, known mistakes and blanks, in proportions set by a random ability."""
    ability = rng.uniform(0.45, 1.1)
    answers: dict[str, str] = {}
    correct_exercises: set[str] = set()
    for name, spec in lab.exercises.items():
        if rng.random() < ability and set(spec.needs) <= correct_exercises:
            unsolved_exercises = set(lab.exercises) - correct_exercises - {name}
            styles = [
                style
                for style in lab.load_style_sources(name)
                if not analyse_names(style).reads & unsolved_exercises
            ]
            source = rng.choice([lab.get_reference_source(name), *styles])
            correct_exercises.add(name)
        elif rng.random() < 0.75 and set(spec.needs) <= correct_exercises:
            # Mistake frequencies follow a power law, and a spec lists the most common first.
            variants = [
                (mistake, variant_index)
                for mistake in spec.mistakes
                for variant_index in range(len(mistake.ways))
            ]
            weights = [1 / rank**1.5 for rank in range(1, len(variants) + 1)]
            source = lab.apply_mistake(name, *rng.choices(variants, weights)[0])
        else:
            continue
        answers[name] = strip_solution_markers(source)
    return SimulatedStudent(answers, correct_exercises)


def strip_solution_markers(solution: str) -> str:
    """Return `solution` without nbgrader's BEGIN SOLUTION and END SOLUTION lines."""
    return "\n".join(line for line in solution.splitlines() if not line.endswith(" SOLUTION"))


def simulate_written_answer(model_answer: str, rng: random.Random) -> str:
    """Return a vague phrase, or some sentences of `model_answer` with a few words dropped."""
    if rng.random() < 0.15:
        phrase = rng.choice(_VAGUE_ANSWERS)
        return rng.choice([phrase, phrase.lower(), phrase.upper()])
    sentences = re.split(r"(?<=[.?!])\s+", model_answer)
    sentence_indices = sorted(rng.sample(range(len(sentences)), rng.randint(1, len(sentences))))
    tokens = [
        token for i in sentence_indices for token in sentences[i].split() if rng.random() < 0.85
    ]
    return rng.choice(_ANSWER_PREFIXES) + " ".join(tokens)


def fill_notebook(template_path: Path, answers: Mapping[str, str]) -> dict[str, Any]:
    """Return the notebook at `template_path`, with the sources in `answers` set by cell ID."""
    notebook = json.loads(template_path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = answers.get(cell["id"]) or "".join(cell["source"])
    return notebook


def simulate_class(
    course: Course,
    lab: Lab,
    student_count: int,
    seed: int = 0,
    template_path: Path | None = None,
    rewrite_answers: Callable[[int, dict[str, str]], dict[str, str]] = lambda _, answers: answers,
) -> dict[str, SimulatedStudent]:
    """Write `student_count` simulated submissions of `lab`, and return them by student ID.

    `rewrite_answers` gets each student's index, from 0, and may change their answers by cell ID.
    """
    rng, prose_rng = random.Random(seed), random.Random(seed)
    template_path = template_path or course.get_directory("release", lab.name) / f"{lab.name}.ipynb"
    model_answers = {
        name: parse_guide(cell.source).model_answer for name, cell in lab.questions.items()
    }
    students = {}
    for index in range(student_count):
        name = f"simulated-{index + 1:02}"
        students[name] = simulate_student(lab, rng)
        written_answers = {
            question: simulate_written_answer(model_answers[question], prose_rng)
            for question in model_answers
            if rng.random() < 0.8
        }
        directory = course.get_directory("submitted", lab.name, name)
        directory.mkdir(parents=True, exist_ok=True)
        notebook = fill_notebook(
            template_path, rewrite_answers(index, students[name].answers | written_answers)
        )
        (directory / f"{lab.name}.ipynb").write_text(
            json.dumps(notebook, indent=1), encoding="utf-8"
        )
    return students
