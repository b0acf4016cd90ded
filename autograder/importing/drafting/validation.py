"""Try a candidate spec on the reference, with the code that a build uses."""

import math
import tempfile
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.authoring.case_generation import generate_fresh_suite, invoke_on_cases, load_answer
from autograder.authoring.draft_suites import generate_draft_suite
from autograder.authoring.lab import ExerciseLocation, Lab
from autograder.authoring.timeout import limit_cpu_time
from autograder.importing.drafting.calls import compute_input_key
from gdutils.checking.arguments import decode_argument
from gdutils.checking.comparison import iter_numbers
from gdutils.checking.exercise_types.classes import STEPS
from gdutils.checking.limit_errors import CpuTimeoutError
from gdutils.checking.models import Case, TestSuite
from gdutils.notebook.cells import Cell

TIMEOUT_SECONDS = 4
MAX_CASE_SECONDS = 0.03  # Fault localization runs a case hundreds of times.
MAX_RESULT_NUMBERS = 1000
FRESH_DRAW_COUNT = 6


class InvalidDraftError(Exception):
    """A candidate spec cannot be used. The message says why."""


@dataclass(frozen=True)
class _RecordedLab(Lab):
    """A lab that has been run, and whose `namespace` is reused for every candidate."""

    namespace: dict[str, Any] = field(default_factory=dict)

    def build_namespace(self, *_: Any, **__: Any) -> dict[str, Any]:
        return self.namespace


@dataclass(frozen=True)
class SpecValidator:
    """Validate the candidate specs of the exercise `name`."""

    name: str
    cells: Sequence[Cell]
    location: ExerciseLocation
    namespace: dict[str, Any]
    protected_keys: Collection[str]  # See `compute_input_key`.

    def validate_source(self, source: str, is_drawn: bool) -> bool:
        """Raise InvalidDraftError unless the spec `source` gives usable public cases.

        If all its cases are drawn, they must also be valid for other seeds, and vary in result.
        Return whether other seeds give cases that are not public, as an accepted spec needs.
        """
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, f"{self.name}.py")
            path.write_text(source, encoding="utf-8")
            lab = _RecordedLab(
                "draft",
                list(self.cells),
                {self.name: self.location},
                {self.name: path},
                namespace=self.namespace,
            )
            try:
                with limit_cpu_time(TIMEOUT_SECONDS):
                    suite = generate_draft_suite(lab, self.name)
                    _require_speed(lab, suite)
                    suites = [
                        generate_fresh_suite(lab, self.name, f"trial {i}")
                        for i in range(FRESH_DRAW_COUNT if is_drawn else 0)
                    ]
            except CpuTimeoutError:
                raise InvalidDraftError("it is too slow on its cases") from None
            except Exception as error:
                raise InvalidDraftError(_shorten_message(str(error))) from None
        if any(_compute_case_key(case) in self.protected_keys for case in suite.cases):
            raise InvalidDraftError("its cases would reveal the result of a hidden test")
        if all(case.expected is None for case in suite.cases):
            raise InvalidDraftError("it returns nothing, and changes no argument")
        if is_drawn:
            results = [case.expected for drawn in (suite, *suites) for case in drawn.cases]
            _require_usable_results(results, allows_nan="np.nan" in source)
        public_args = [case.args for case in suite.cases]
        new_cases = [
            case for drawn in suites for case in drawn.cases if case.args not in public_args
        ]
        return len({repr(case.expected) for case in new_cases}) > 1


def _shorten_message(message: str) -> str:
    """Return a build's error `message` without its cell and its temporary spec's path."""
    text = message.rpartition("`, ")[2] if message.startswith("Cell ") else message
    text = text.partition(" on ")[0] if text.startswith("raises ") else text
    if text.startswith(("raises ", "cannot ", "does not ")):
        text = f"it {text.partition('. Fix it')[0]}"
    return (text[:1].lower() + text[1:200]).rstrip(".")


def _require_speed(lab: Lab, suite: TestSuite) -> None:
    reference, start_time = load_answer(lab, suite), time.thread_time()
    invoke_on_cases(suite, reference)
    if time.thread_time() - start_time > MAX_CASE_SECONDS * len(suite.cases):
        raise InvalidDraftError("it is too slow on its cases")


def _require_usable_results(results: Sequence[Any], allows_nan: bool) -> None:
    if len(set(map(repr, results))) < 2:
        raise InvalidDraftError("it has one result for all drawn inputs")
    for result in results:
        numbers = list(iter_numbers(result))
        if len(numbers) > MAX_RESULT_NUMBERS:
            raise InvalidDraftError("its results are too large")
        if not allows_nan and any(isinstance(x, float) and not math.isfinite(x) for x in numbers):
            raise InvalidDraftError("its results are not finite on drawn inputs")


def _compute_case_key(case: Case) -> str:
    args = decode_argument(case.args)
    step_arguments = [step_args or {} for _, step_args in args.pop(STEPS, ())]
    return compute_input_key([value for item in (args, *step_arguments) for value in item.values()])
