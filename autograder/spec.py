"""The classes and helpers for exercise specs. See docs/writing-an-exercise.md."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gdutils.checking.arguments import Given
from gdutils.checking.exercise_types.classes import INSTANCE, STEPS

__all__ = [
    "Call",
    "Exercise",
    "Given",
    "Mistake",
    "Question",
    "QuestionGenerator",
    "Rng",
    "away_from_zero",
    "between",
]

Rng = np.random.Generator


def _get_caller_location() -> str:
    """Return the file and line that is constructing a spec object, for error messages."""
    frame = sys._getframe(2)
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}"


class Call:
    """The arguments of one test case, in the order of the signature.

    For a class they are the constructor's, and for a cell they are the variables that it reads.
    `about` describes an edge case, and follows "your result is right except for".
    """

    def __init__(self, about: str = "", /, **args: Any) -> None:
        self.about, self.args, self.location = about, args, _get_caller_location()

    def call_method(self, name: str, /, **args: Any) -> "Call":
        """Return this case extended by a call of the method `name`, whose result is compared.

        An argument that is a Call stands for another instance of the class.
        """
        for key, value in args.items():
            if isinstance(value, Call):
                if STEPS in value.args:
                    raise ValueError(f"the Call for the argument `{key}` cannot call methods")
                args[key] = {INSTANCE: value.args}
        return self._add_step(name, args)

    def get_attribute(self, name: str, /) -> "Call":
        """Return this case extended by a comparison of the attribute or property `name`."""
        return self._add_step(name, None)

    def _add_step(self, name: str, args: dict[str, Any] | None) -> "Call":
        if not (isinstance(name, str) and name.isidentifier()):
            raise TypeError(f"the name of a method or attribute must be an identifier: {name!r}")
        call = copy(self)
        call.args = self.args | {STEPS: [*self.args.get(STEPS, ()), [name, args]]}
        return call


class Mistake:
    """A known mistake, with its advice for the student and the edits that reproduce it.

    Each of `ways` maps code that occurs exactly once in the answer cell to its replacement. If the
    mistake raises, `error` is a regular expression that matches every variant of the message.
    """

    def __init__(self, name: str, advice: str, *ways: dict[str, str], error: str = "") -> None:
        if not ways or not all(isinstance(edit, dict) and edit for edit in ways):
            raise TypeError('a Mistake takes a name, advice, and edits such as {"old": "new"}')
        self.name, self.advice, self.ways, self.error = name, advice, ways, error
        self.location = _get_caller_location()


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """The spec of one exercise: its cases, hints, known mistakes and comparison settings."""

    # Generates the public and the fresh cases. Without it, the answer is a fixed value.
    cases: Callable[[Rng], Iterable[Call]] | None = None
    reveal_result: bool = True  # If not, only the form of a fixed value is checked before grading.
    choices: Sequence[Any] = ()  # The valid options for a fixed value.
    draw_twice: bool = True  # Call `cases` twice for the public cases. Disable it if slow.
    hints: Sequence[str] = ()
    mistakes: Sequence[Mistake] = ()
    parts: Sequence[str] = ()  # The names of the return values or variables, if there are several.
    rows: Sequence[str] = ()  # Arguments whose rows can be permuted together with no effect.
    needs: Sequence[str] = ()  # Earlier exercises that this answer has to call.
    call: Callable[..., Any] | None = None  # `(answer, **args)`, in place of a direct call.
    shows: str = ""  # The format of that call in messages, as in "slope_of({f})({x})".
    # `(args, outcome, expected)`: a Cause, or None if the result is right.
    rule: Callable[..., Any] | None = None
    fresh_rule: Callable[..., Any] | None = None  # A more lenient rule, for the fresh cases.
    metered: Sequence[str] = ()  # Function arguments whose calls the grader executes and counts.
    forbid_mutation: bool = False  # An answer that changes one of its arguments fails.
    draft: bool = False  # Only explain failures of the other tests in the cells of its check.
    rtol: float | None = None  # By default, both tolerances scale with the results.
    atol: float | None = None
    location: str = field(init=False, default_factory=_get_caller_location)

    def __post_init__(self) -> None:
        if not (self.cases is None or callable(self.cases)):
            raise TypeError("`cases` must be a function that takes `rng` and yields Calls")
        self._validate_combination()
        item_types = dict.fromkeys(("hints", "parts", "rows", "needs", "metered"), str)
        for name, item_type in (item_types | {"mistakes": Mistake}).items():
            items = getattr(self, name)
            is_sequence = isinstance(items, list | tuple)
            if not (is_sequence and all(isinstance(item, item_type) for item in items)):
                raise TypeError(f"`{name}` must be a list, each item a {item_type.__name__}")
        if not all(tolerance is None or tolerance >= 0 for tolerance in (self.rtol, self.atol)):
            raise ValueError("`rtol` and `atol` must be numbers from 0 up")

    def _validate_combination(self) -> None:
        if not isinstance(self.choices, list | tuple):
            raise TypeError("`choices` must be a list")
        if self.cases and (self.choices or not self.reveal_result):
            raise ValueError("`choices` and `reveal_result` are for a fixed value: remove `cases`")
        for name in () if self.cases else ("rows", "call", "shows", "fresh_rule", "metered"):
            if getattr(self, name):
                raise ValueError(f"`{name}` needs `cases`")
        if self.draft and not self.cases:
            raise ValueError("`draft` needs `cases`")
        if self.rule and not self.reveal_result:
            raise ValueError("students can read a `rule`, so it cannot have reveal_result=False")


@dataclass(frozen=True)
class Question:
    """A concept question for a quiz. Its texts are Markdown with TeX. See docs/quizzes.md."""

    text: str
    answer: Any  # The correct option: a number, a string, or a tuple of numbers.
    wrong: Mapping[Any, str]  # At least three wrong options, each with its explanation.
    explanation: str  # Why `answer` is correct.

    def __post_init__(self) -> None:
        if not isinstance(self.wrong, Mapping):
            raise TypeError("`wrong` must be a dict from each wrong option to its explanation")
        texts = [self.text, self.explanation, *self.wrong.values()]
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("`text`, `explanation` and the values of `wrong` must be strings")


@dataclass(frozen=True)
class QuestionGenerator:
    """The decorator for a function in questions/ that returns a Question, or None to draw again."""

    function: Callable[[Rng], Question | None]


def between(rng: Rng, low: float, high: float, digits: int = 2) -> float:
    """Return a uniform random number from `low` to `high`, rounded to `digits` decimals."""
    return round(rng.uniform(low, high), digits)


def away_from_zero(rng: Rng, size: Any = None, low: float = 0.5, high: float = 4.0) -> Any:
    """Return random numbers of either sign and magnitude `low` to `high`, with two decimals."""
    return np.round(rng.uniform(low, high, size) * rng.choice([-1, 1], size), 2)
