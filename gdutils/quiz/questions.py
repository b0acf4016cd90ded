"""Make trace, fault and consequence questions from one correct answer.

Every option is a value that a run produced. Wrong options come from mutants of the answer, and
preferably from those that behave like one of the exercise's known mistakes.
"""

import ast
import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from gdutils.analysis.source import PARSE_ERRORS, parse_cached
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.invocation import invoke_case, suppress_warnings
from gdutils.checking.models import TestSuite
from gdutils.quiz.adapters import adapt_answer
from gdutils.quiz.execution import MAX_CASE_SIZE, Observation, Program, Run
from gdutils.quiz.inputs import ArgumentGenerator, Arguments, capture_templates
from gdutils.quiz.listing import Listing, UnsuitableAnswerError
from gdutils.quiz.models import DISTRACTOR_COUNT, Option, QuestionKind, QuizQuestion
from gdutils.quiz.mutations import Mutation, list_mutations
from gdutils.quiz.values import (
    NotPlainError,
    format_value,
    get_comparison_key,
    get_structure,
    iter_scalars,
)

CODE_KINDS = (QuestionKind.TRACE, QuestionKind.FAULT, QuestionKind.CONSEQUENCE)
MAX_OPTION_LENGTH = 60
# These bound the search by counts, not by time, so that its result is reproducible.
_MAX_DRAW_COUNT = 40
_MAX_ATTEMPT_COUNT = 6
_MIN_MUTANT_COUNT = 10  # Tried even if fewer give enough options, to find known mistakes.
_MAX_MUTANT_COUNT = 36
_MISTAKE_CASE_COUNT = 3
_MAX_CALL_TEXT_LENGTH = 420
_MAX_EFFORTS = {QuestionKind.TRACE: 20, QuestionKind.FAULT: 20, QuestionKind.CONSEQUENCE: 22}
_MAX_EXPLANATION_STEP_COUNT = 6
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


class _Mutant:
    """A mutated listing, which is compiled and compared with the known mistakes on demand."""

    def __init__(self, mutation: Mutation, listing: Listing, suite: TestSuite) -> None:
        self.mutation, self.listing, self.suite = mutation, listing, suite
        self.has_raised = False  # If so, it is not tried again.

    @cached_property
    def program(self) -> Program | None:
        listing = self.listing
        try:
            return Program(
                self.mutation.apply(listing.text), listing.function_name, listing.namespace
            )
        except PARSE_ERRORS:
            return None

    @cached_property
    def mistake_name(self) -> str:
        """The known mistake whose results on some public cases are this mutant's, or ""."""
        assert self.program
        suite, mistakes, is_wrong = self.suite, self.suite.mistakes, False
        indices = sorted(range(len(suite.cases)), key=lambda i: bool(suite.cases[i].description))
        for index in indices[:_MISTAKE_CASE_COUNT]:
            case = suite.cases[index]
            if not mistakes or _has_large_integer(case.args):
                return ""
            actual = invoke_case(
                self.program.create_function(),
                suite.call,
                case.args,
                exercise_type=get_exercise_type(suite),
            )
            if actual.error:
                return ""
            is_wrong = is_wrong or not suite.matches(actual.value, case.expected)
            mistakes = tuple(
                mistake
                for mistake in mistakes
                if not mistake.call_results[index].error
                and suite.matches(actual.value, mistake.call_results[index].value)
            )
        return mistakes[0].cause.name if mistakes and is_wrong else ""

    def describe_mistake(self) -> str:
        return f' That is a known mistake: "{self.mistake_name}".' if self.mistake_name else ""


@dataclass(frozen=True)
class _Alternative:
    """The value that a mutant has where the original has another."""

    mutant: _Mutant
    run: Run
    value: Any

    def create_option(self) -> Option:
        explanation = f"That is the value with this change: {self.mutant.mutation.description}."
        return Option(_quote_value(self.value), explanation + self.mutant.describe_mistake())


@contextmanager
def _silence_output() -> Iterator[None]:
    with suppress_warnings(), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        yield


class QuestionFactory:
    """Make questions about the loaded `answer`.

    The constructor may raise UnsuitableAnswerError. The correct option of a question is its first.
    """

    def __init__(self, suite: TestSuite, answer: Any, rng: Random) -> None:
        suite, listing = adapt_answer(suite, answer)
        self.suite, self.listing, self.rng = suite, listing, rng
        nodes = ast.walk(parse_cached(listing.text))
        attribute_names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        with _silence_output():
            self.program = Program(listing.text, listing.function_name, listing.namespace)
            templates = capture_templates(suite, self.program, attribute_names, rng)
        if not templates:
            raise UnsuitableAnswerError("takes arguments that cannot be written out in a question")
        self.argument_generator = ArgumentGenerator(templates, rng)
        self.failed_draw_count = 0
        self.used_calls: set[str] = set()  # A question must not reveal the answer to another.

    @cached_property
    def mutants(self) -> list[_Mutant]:
        """A random selection of the listing's mutants."""
        last_line = len(self.listing.lines) - self.listing.generated_line_count
        mutations = [item for item in list_mutations(self.listing.text) if item.line <= last_line]
        self.rng.shuffle(mutations)
        mutations.sort(key=lambda mutation: mutation.is_renaming)
        return [
            _Mutant(mutation, self.listing, self.suite)
            for mutation in mutations[:_MAX_MUTANT_COUNT]
        ]

    def create_question(self, kind: QuestionKind) -> QuizQuestion | None:
        """Return a new question of `kind`, or None if the search finds no fair one."""
        create = {
            QuestionKind.TRACE: self._create_trace_question,
            QuestionKind.FAULT: self._create_fault_question,
            QuestionKind.CONSEQUENCE: self._create_consequence_question,
        }[kind]
        with _silence_output():
            for _, (arguments, run) in zip(
                range(_MAX_ATTEMPT_COUNT), self._generate_runs(kind), strict=False
            ):
                if question := create(arguments, run):
                    self.used_calls.add(self._describe_call(arguments))
                    return question
        return None

    def _generate_runs(self, kind: QuestionKind) -> Iterator[tuple[Arguments, Run]]:
        """Yield runs of the original that suit `kind`. Partial or trivial runs come last."""
        deferred_runs = []
        for _ in range(_MAX_DRAW_COUNT):
            try:
                is_minimal = self.failed_draw_count > 4 and self.rng.random() < 0.8
                arguments = self.argument_generator.draw_arguments(is_minimal)
                values = arguments.create_values()
            except (NotPlainError, ValueError, NameError):  # Such as ragged rows, or `nan`.
                continue
            run = self.program.run(values)
            arguments = arguments.drop_unused_results(values)
            text = self._describe_call(arguments)
            is_quotable = not any("`" in source for source in arguments.sources.values())
            if text in self.used_calls or len(text) > _MAX_CALL_TEXT_LENGTH or not is_quotable:
                continue
            if _has_result(run) and run.effort <= _MAX_EFFORTS[kind]:
                if run.effort >= 2:
                    yield arguments, run
                else:
                    deferred_runs.append((arguments, run))
                continue
            self.failed_draw_count += 1
            if kind is QuestionKind.TRACE and _list_targets(run):
                deferred_runs.append((arguments, run))
                if len(deferred_runs) == 2 * _MAX_ATTEMPT_COUNT:
                    break
        yield from deferred_runs

    def _describe_call(self, arguments: Arguments) -> str:
        return arguments.describe_call(self.listing.function_name)

    def _find_alternatives(
        self,
        arguments: Arguments,
        run: Run,
        target: Observation | None,
        min_count: int,
        tolerated_shortfall: int = 0,
    ) -> list[_Alternative]:
        """Return mutants' distinct values at `target` (None: the result), known mistakes first.

        Return none if there are fewer than `min_count` minus `tolerated_shortfall`.
        """
        original = target.value if target else run.result
        groups: dict[tuple[Any, ...], list[_Alternative]] = {}
        for tried_count, mutant in enumerate(self._list_candidates(target)):
            if tried_count >= _MIN_MUTANT_COUNT and len(groups) >= min_count:
                break
            if mutant.program is None:
                continue
            mutant_run = mutant.program.run(arguments.create_values())
            mutant.has_raised = mutant_run.has_raised
            if target:
                location = mutant.mutation.map_location(target.probe.location)
                values = [
                    observation.value
                    for observation in mutant_run.observations
                    if observation.probe.location == location
                    and observation.occurrence == target.occurrence
                ]
            else:
                is_comparable = mutant_run.is_complete and mutant_run.result_name == run.result_name
                values = [mutant_run.result] if is_comparable else []
            is_trivial = run.effort > 0 and mutant_run.effort == 0  # Such as `return 2`.
            if values and not is_trivial and _is_plausible(values[0], original):
                alternative = _Alternative(mutant, mutant_run, values[0])
                groups.setdefault(get_comparison_key(values[0]), []).append(alternative)
        if len(groups) < min_count - tolerated_shortfall:
            return []
        known, unknown = list[_Alternative](), list[_Alternative]()
        for group in self.rng.sample(list(groups.values()), len(groups)):
            if len(known) < min_count:
                match = next((item for item in group[:2] if item.mutant.mistake_name), None)
                (known if match else unknown).append(match or group[0])
        return known + unknown

    def _list_candidates(self, target: Observation | None) -> list[_Mutant]:
        """Return the mutants that may change `target`, the likeliest first."""
        mutants = [mutant for mutant in self.mutants if not mutant.has_raised]
        line = target.probe.location.line if target else len(self.listing.lines)
        return sorted(mutants, key=lambda mutant: mutant.mutation.line > line)

    def _create_trace_question(self, arguments: Arguments, run: Run) -> QuizQuestion | None:
        targets: list[Observation | None] = [*_list_targets(run)[-4:]]
        if _has_result(run) and run.effort <= _MAX_EFFORTS[QuestionKind.TRACE]:
            targets.append(None)
        target = self.rng.choice(targets)
        value = target.value if target else run.result
        alternatives = self._find_alternatives(arguments, run, target, DISTRACTOR_COUNT, 2)
        options = {get_comparison_key(value): Option(_quote_value(value))}
        options |= {get_comparison_key(item.value): item.create_option() for item in alternatives}
        for other_value, option in _list_other_values(run, target, value, self.listing.text):
            options.setdefault(get_comparison_key(other_value), option)
        if not alternatives or len(options) <= DISTRACTOR_COUNT:
            return None
        observations = run.observations
        if target:
            observations = observations[: observations.index(target) + 1]
        return self._build_question(
            QuestionKind.TRACE,
            f"{self._describe_call(arguments)} {self._ask_for_value(run, target)}",
            list(options.values()),
            _explain_steps(observations, self.listing.text)
            + ("" if target else f"So {_state_result(run)}."),
        )

    def _ask_for_value(self, run: Run, target: Observation | None) -> str:
        if target is None:
            name = run.result_name
            return f"What is `{name}` after the call?" if name else "What does it return?"
        location = target.probe.location
        if not location.variable:
            expression = _read_expression(target, self.listing.text)
            return f"What is the value of `{expression}` in line {location.line}?"
        ordinal = _ORDINALS[target.occurrence - 1]
        suffix = f" for the {ordinal} time" if target.probe.is_repeatable else ""
        return f"What is `{location.variable}` just after line {location.line} has run{suffix}?"

    def _create_fault_question(self, arguments: Arguments, run: Run) -> QuizQuestion | None:
        option_count = DISTRACTOR_COUNT + 1
        alternatives = self._find_alternatives(arguments, run, None, option_count)[:option_count]
        if not alternatives:
            return None
        # Any of the four could be the key, so the wording of an option reveals nothing.
        self.rng.shuffle(alternatives)
        key = alternatives[0]
        options = [
            Option(
                item.mutant.mutation.description,
                "" if item is key else f"With that change, {_state_result(item.run)}.",
            )
            for item in alternatives
        ]
        return self._build_question(
            QuestionKind.FAULT,
            f"{self._describe_call(arguments)} As printed, {_state_result(run)}. "
            f"After one change, {_state_result(key.run)}. Which change was made?",
            options,
            self._explain_mutant(key),
        )

    def _create_consequence_question(self, arguments: Arguments, run: Run) -> QuizQuestion | None:
        alternatives = self._find_alternatives(arguments, run, None, DISTRACTOR_COUNT)
        if not alternatives:
            return None
        key, *others = self.rng.sample(alternatives[:DISTRACTOR_COUNT], DISTRACTOR_COUNT)
        name = run.result_name
        prompt = f"What is `{name}` after the call?" if name else "What does it return then?"
        return self._build_question(
            QuestionKind.CONSEQUENCE,
            f"{self._describe_call(arguments)} Suppose that {key.mutant.mutation.description}. "
            f"{prompt}",
            [
                Option(_quote_value(key.value)),
                Option(_quote_value(run.result), "That is the result without the change."),
                *(item.create_option() for item in others),
            ],
            self._explain_mutant(key),
        )

    def _explain_mutant(self, alternative: _Alternative) -> str:
        mutation, run = alternative.mutant.mutation, alternative.run
        steps = _explain_steps(run.observations, mutation.apply(self.listing.text))
        return (
            f"The change is that {mutation.description}.{alternative.mutant.describe_mistake()} "
            f"{steps}So {_state_result(run)}."
        )

    def _build_question(
        self, kind: QuestionKind, text: str, options: list[Option], explanation: str
    ) -> QuizQuestion:
        selected_options = tuple(options[: DISTRACTOR_COUNT + 1])
        return QuizQuestion(
            kind, self.suite.name, text, selected_options, 0, explanation.strip(), self.listing.text
        )


def _has_large_integer(args: dict[str, Any]) -> bool:
    """Return whether a mutant could use one of `args` as a huge exponent or length."""
    return any(type(item) is int and abs(item) > MAX_CASE_SIZE for item in iter_scalars(args))


def _is_printable(value: Any) -> bool:
    text = format_value(value)
    is_finite = not {math.inf, -math.inf} & set(iter_scalars(value))
    return value is not None and is_finite and len(text) <= MAX_OPTION_LENGTH and "`" not in text


def _has_result(run: Run) -> bool:
    return run.is_complete and _is_printable(run.result)


def _is_plausible(value: Any, original: Any) -> bool:
    return (
        get_structure(value) == get_structure(original)
        and get_comparison_key(value) != get_comparison_key(original)
        and _is_printable(value)
    )


def _list_targets(run: Run) -> list[Observation]:
    """Return the observations to ask about: those of variables, or else those of expressions."""
    observations = [
        observation
        for observation in run.observations
        if observation.probe.is_askable
        and 2 <= observation.effort <= _MAX_EFFORTS[QuestionKind.TRACE]
        and observation.occurrence <= len(_ORDINALS)
        and _is_printable(observation.value)
    ]
    return [item for item in observations if item.probe.location.variable] or observations


def _list_other_values(
    run: Run, target: Observation | None, value: Any, text: str
) -> list[tuple[Any, Option]]:
    """Return wrong options from other points of `run`, for code that has too few useful mutants."""
    location = target.probe.location if target else None
    observations = sorted(run.observations, key=lambda item: item.probe.location != location)
    return [
        (
            item.value,
            Option(
                _quote_value(item.value),
                f"That comes from another step, where {_describe_step(item, text)}.",
            ),
        )
        for item in observations
        if _is_plausible(item.value, value)
    ]


def _quote_value(value: Any) -> str:
    return f"`{format_value(value)}`"


def _state_result(run: Run) -> str:
    subject = f"it leaves `{run.result_name}` as" if run.result_name else "it returns"
    return f"{subject} {_quote_value(run.result)}"


def _read_expression(observation: Observation, text: str) -> str:
    line_number, start, end, _ = observation.probe.location
    return text.encode().split(b"\n")[line_number - 1][start:end].decode()


def _describe_step(observation: Observation, text: str) -> str:
    location, value = observation.probe.location, _quote_value(observation.value)
    if location.variable:
        return f"line {location.line} sets `{location.variable}` to {value}"
    return f"`{_read_expression(observation, text)}` is {value}"


def _explain_steps(observations: Iterable[Observation], text: str) -> str:
    """Return a sentence, with a trailing space, that lists the last intermediate values."""
    observations = [item for item in observations if _is_printable(item.value)]
    variables = [item for item in observations if item.probe.location.variable]
    if len(variables) > 2:
        observations = (
            variables if observations[-1] in variables else [*variables, observations[-1]]
        )
    steps = [_describe_step(item, text) for item in observations]
    prefix = "The last steps" if len(steps) > _MAX_EXPLANATION_STEP_COUNT else "Step by step"
    return f"{prefix}: {'; '.join(steps[-_MAX_EXPLANATION_STEP_COUNT:])}. " if steps else ""
