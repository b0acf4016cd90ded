"""Validate an exercise at build time, and record the results of its known mistakes.

An invalid exercise, such as one that a constant answer passes, raises UserError. An invalid mistake
or alternative solution is dropped with a warning.
"""

import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from autograder.authoring.case_generation import (
    apply_fresh_rule,
    generate_fresh_suite,
    has_varying_key_order,
    invoke_on_cases,
    load_answer,
)
from autograder.authoring.lab import Lab
from autograder.authoring.mistake_edits import EditMismatchError
from autograder.authoring.spec_loader import load_styles, locate_spec_errors
from autograder.authoring.timeout import limit_cpu_time
from autograder.spec import Mistake
from autograder.utils.errors import UserError
from autograder.utils.paths import SPECS_DIRECTORY
from autograder.worker.tolerance import passes_fresh_cases
from gdutils.checking.comparison import is_number, iter_numbers, map_pairs
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.exercise_types.classes import SELF, ClassType
from gdutils.checking.exercise_types.sealing import diagnose_invalid_choice
from gdutils.checking.formatting import format_value
from gdutils.checking.invocation import invoke_suite
from gdutils.checking.labels import tag_labels
from gdutils.checking.limit_errors import CpuTimeoutError
from gdutils.checking.models import (
    CHECK_ERROR,
    CallResult,
    Case,
    Cause,
    Invocation,
    KnownMistake,
    TestSuite,
)
from gdutils.checking.serialization import describe_unserializable
from gdutils.checking.values.tensors import GRADIENT_SUFFIX
from gdutils.diagnostics.evaluation import (
    evaluate_invocation,
    is_passing,
    normalize_result,
    validate_result,
)
from gdutils.notebook.limits import INTERACTIVE_CHECK_SECONDS

ANSWER_TIMEOUT_SECONDS = 10
# Draws that another global seed does not change: the code, an argument or a cell has seeded them.
_SEEDED_DRAW = re.compile(
    r"(?m)^[^#\n]*(\b(rng|generator)\.\w+\(|(seed|default_rng|RandomState|\bRandom)\([^)])"
)
_ANY_DRAW = re.compile(r"(?m)^[^#\n]*\b((random|rng|generator)\.\w+|torch\.rand\w*)\(")

Guess = Callable[[Case], Any]


def find_passing_constant(public_suite: TestSuite, fresh_suites: Sequence[TestSuite]) -> str:
    """Describe a constant result that passes `public_suite` and any fresh suite, or return ""."""
    for description, guess in _list_guesses(public_suite):
        if any(
            validate_result(
                public_suite, case, normalize_result(public_suite, case, _make_outcome(case, guess))
            )
            for case in public_suite.cases
        ):
            continue
        for fresh_suite in fresh_suites:
            if passes_fresh_cases(
                fresh_suite, Invocation([_make_outcome(case, guess) for case in fresh_suite.cases])
            ):
                return description
    return ""


def _make_outcome(case: Case, guess: Guess) -> CallResult:
    return CallResult(guess(case), calls=dict.fromkeys(case.args, 0))


def _list_guesses(suite: TestSuite) -> Iterator[tuple[str, Guess]]:
    expected = [case.expected for case in suite.cases]
    for value in [0, 1, None, *expected]:
        yield format_value(value), _make_constant_guess(value)
    results = list(iter_numbers(expected))
    if not results:
        return
    for number in (0, 1, median(results), min(results) / 2 + max(results) / 2):
        yield f"the expected shape, filled with {format_value(number)},", _make_filled_guess(number)


def _make_constant_guess(value: Any) -> Guess:
    return lambda case: value


def _make_filled_guess(number: float) -> Guess:
    def fill_leaf(leaf: Any, _: Any) -> Any:
        return number if is_number(leaf) else None

    def guess_result(case: Case) -> Any:
        return map_pairs(fill_leaf, case.expected, case.expected)

    return guess_result


def validate_exercise(lab: Lab, suite: TestSuite, stub_source: str) -> None:
    """Raise UserError unless the reference passes `suite`, and stubs and constants do not.

    `stub_source` is the answer cell of the student notebook.
    """
    name, spec = suite.name, lab.exercises[suite.name]
    cell_description = lab.describe_cell(lab.locations[name].answer_index)
    with locate_spec_errors(lab.spec_paths[name], spec.location):
        reference = load_answer(lab, suite)
        invoke_on_cases(suite, reference)  # The next call differs if the reference keeps state.
        # A rule is there to accept other draws than those with which the cases were recorded.
        reference_invocation = invoke_suite(suite, reference, seed=1 if spec.rule else 0)
        check_result = evaluate_invocation(suite, reference_invocation)
        passes_grading = is_passing(apply_fresh_rule(lab, suite), reference_invocation)
    if check_result.status == CHECK_ERROR:
        raise UserError(
            f"{cell_description} cannot be checked ({spec.location}). "
            f"{check_result.diagnosis.details}"
        )
    mutated_arguments = [
        argument
        for outcome in reference_invocation.call_results
        for argument in outcome.mutated_arguments
    ]
    if mutated_arguments and suite.forbid_mutation:
        raise UserError(
            f"{cell_description} changes its argument `{mutated_arguments[0]}`, but "
            f"{spec.location} has forbid_mutation=True. Work on a copy, or remove that field."
        )
    if check_result.status != "passed":
        raise UserError(
            f"{cell_description} does not pass its own check ({spec.location}). If it keeps state, "
            "or depends on the clock or on random numbers that a cell draws without a seed, remove "
            "that dependence, or judge it by a rule that accepts every right result.\n"
            f"{check_result.message}"
        )
    if not passes_grading:
        raise UserError(
            f"{cell_description} does not pass its `fresh_rule` ({spec.location}). "
            "Loosen that rule."
        )
    if all(case.expected is None for case in suite.cases):
        raise UserError(f"{cell_description} returns None for every case. Return the result.")
    if isinstance(get_exercise_type(suite), ClassType) and all(
        item in (None, SELF) for case in suite.cases for item in case.expected
    ):
        raise UserError(
            f"Fix {spec.location}: no method in its cases returns a value. Add a `call_method` "
            "that does, or a `get_attribute`."
        )
    unsupported_type = (
        "" if spec.rule else describe_unserializable([case.expected for case in suite.cases])
    )
    if unsupported_type:
        raise UserError(
            f"{cell_description} returns {unsupported_type}, which cannot be compared. Return "
            "numbers, text, arrays, lists, tuples, sets, dicts or pandas objects, or give "
            f"{spec.location} a `call` that converts it to these. "
            "Test an object with `call_method`."
        )
    if not spec.rule and has_varying_key_order(suite):
        raise UserError(
            f"{cell_description} returns an OrderedDict, whose order cannot be compared. Return a "
            "list of its items if the order counts, or else a dict, or convert it in a `call` at "
            f"{spec.location}."
        )
    invocation = _invoke_source(lab, suite, stub_source)
    if isinstance(invocation, Invocation) and is_passing(suite, invocation):
        raise UserError(
            f"{cell_description} passes as students get it. Put its solution between the markers."
        )
    if spec.cases is None:
        _validate_fixed_value(lab, suite, reference_invocation)
    else:
        _validate_variation(lab, suite)


def _validate_fixed_value(lab: Lab, suite: TestSuite, reference_invocation: Invocation) -> None:
    """Raise UserError unless the reference also passes the suite that students get."""
    spec, exercise_type = lab.exercises[suite.name], get_exercise_type(suite)
    result = evaluate_invocation(exercise_type.publish_suite(suite), reference_invocation)
    if diagnose_invalid_choice(suite.cases[0].expected, suite.type_settings["choices"]):
        raise UserError(f"Fix {spec.location}: the solution's value is not among `choices`.")
    if result.status != "passed":
        raise UserError(
            f"Fix {spec.location}: the solution fails the check that students get, in which a rule "
            f"has None as `expected`.\n{result.message}"
        )


def _validate_variation(lab: Lab, suite: TestSuite) -> None:
    """Raise UserError if memorised or constant results would pass the fresh cases."""
    name, spec = suite.name, lab.exercises[suite.name]
    public_args = [case.args for case in suite.cases]
    fresh_suites = [generate_fresh_suite(lab, name, f"trial {i}") for i in range(3)]
    new_cases = [
        case
        for fresh_suite in fresh_suites
        for case in fresh_suite.cases
        if case.args not in public_args
    ]
    if len({json.dumps(tag_labels(case.expected)) for case in new_cases}) < 2:
        raise UserError(
            f"Fix {spec.location}: the cases and their results must vary with `rng`, or an answer "
            "that has memorised them would earn the points."
        )
    if constant := find_passing_constant(suite, fresh_suites):
        remedy = "Make the rule stricter" if spec.rule else "Set a smaller `rtol` and `atol`"
        raise UserError(
            f"Fix {spec.location}: a constant answer that returns {constant} would earn the "
            f"points. {remedy}, or draw cases whose results differ more."
        )


def find_warnings(
    lab: Lab, suite: TestSuite, reference: Any, check_seconds: float
) -> Iterator[str]:
    """Yield a warning for each failing style, and each risk of a wrong diagnosis or score."""
    name = suite.name
    start_time = time.thread_time()
    reference_invocation = invoke_on_cases(suite, reference)
    limit_seconds = min(check_seconds, INTERACTIVE_CHECK_SECONDS)
    elapsed_seconds = time.thread_time() - start_time
    if elapsed_seconds > limit_seconds / 4:
        can_be_raised = limit_seconds < INTERACTIVE_CHECK_SECONDS
        yield (
            f"{name}: the solution takes {elapsed_seconds:.1f} of the {limit_seconds:g} seconds "
            "that a check has, so a slower right answer would fail. Make the cases smaller"
            + (", or raise check_seconds in c.Grading.limits." if can_be_raised else ".")
        )
    if suite.is_random:
        yield (
            f"{name}: the solution draws random numbers, so only one order of draws can pass. "
            "Say in the task which calls to make, or judge it by a `rule`."
        )
    numbers = list(iter_numbers(suite.cases[0].expected))
    is_default_atol = lab.exercises[name].cases is None and lab.exercises[name].atol is None
    if is_default_atol and 0 < max(map(abs, numbers), default=0) < 100 * suite.atol:
        yield f"{name}: the value is so small that an error of {suite.atol:g} passes. Set `atol`."
    for argument in sorted(
        {
            name
            for outcome in reference_invocation.call_results
            for name in outcome.mutated_arguments
            if not name.endswith(GRADIENT_SUFFIX)
        }
    ):
        yield (
            f"{name}: the solution changes its argument `{argument}`, but only its result is "
            "compared. If that change is part of the task, write a `call` that returns it too."
        )
    for argument in reference_invocation.unused_arguments:
        yield f"{name}: the solution never reads `{argument}`, but students are told to."
    exercise_names = list(lab.locations)
    for dependency in suite.dependencies:
        if exercise_names.index(dependency) >= exercise_names.index(name):
            yield f"{name}: `needs` names {dependency}, which is not above it."
    for style in load_styles(lab.spec_paths[name]):
        invocation = _invoke_source(lab, suite, style.source)
        message_prefix = f"{name}: dropped the other right answer at {style.location}, which"
        if isinstance(invocation, str):
            yield f"{message_prefix} {invocation}."
        elif not is_passing(suite, invocation):
            cause = evaluate_invocation(suite, invocation).cause
            reason = cause.name if cause else "other results"
            if failure := next(
                (outcome for outcome in invocation.call_results if outcome.error), None
            ):
                reason = f"{failure.error}: {failure.message}"
            yield f"{message_prefix} does not pass ({reason})."


def depends_on_draws(lab: Lab, suite: TestSuite, reference: Any) -> bool:
    """Return whether an answer passes `suite` only with the reference's own random numbers."""
    # A shipped lab that passes a generator or a seed prescribes the draws in its task.
    if suite.rule or lab.spec_paths[suite.name].is_relative_to(SPECS_DIRECTORY):
        return False
    pattern = _SEEDED_DRAW if lab.exercises[suite.name].cases else _ANY_DRAW
    if pattern.search(lab.get_reference_source(suite.name)):
        return True
    return not is_passing(suite, invoke_suite(suite, reference, seed=1))


def add_known_mistakes(lab: Lab, suite: TestSuite) -> tuple[TestSuite, list[str]]:
    """Return `suite` with the spec's valid mistakes, and a warning for each invalid one."""
    warnings = []
    for mistake in lab.exercises[suite.name].mistakes:
        problems = []
        for variant_index in range(len(mistake.ways)):
            result = _add_mistake_variant(lab, suite, mistake, variant_index)
            if isinstance(result, TestSuite):
                suite = result
            else:
                problems.append(result)
        if problems:
            qualifier = "" if len(problems) == len(mistake.ways) else "one way of "
            warnings.append(
                f"{suite.name}: dropped {qualifier}the mistake {mistake.name!r} "
                f"({mistake.location}): it {problems[0]}."
            )
    return suite, warnings


def _add_mistake_variant(
    lab: Lab, suite: TestSuite, mistake: Mistake, variant_index: int
) -> TestSuite | str:
    """Return `suite` with one variant of `mistake` added, or the reason why it is invalid."""
    try:
        invocation = _invoke_source(
            lab, suite, lab.apply_mistake(suite.name, mistake, variant_index)
        )
    except EditMismatchError as error:
        return str(error)
    if isinstance(invocation, str):
        return invocation
    if is_passing(suite, invocation):
        if any(outcome.mutated_arguments for outcome in invocation.call_results):
            return "only changes an argument, which passes unless the spec has forbid_mutation=True"
        return "passes every case"
    first_outcome = invocation.call_results[0]
    if first_outcome.error in ("NameError", "AttributeError") and not mistake.error:
        return (
            f"raises {first_outcome.error} ({first_outcome.message}). "
            "If that is meant, give it `error=`"
        )
    with locate_spec_errors(lab.spec_paths[suite.name], mistake.location):
        re.compile(mistake.error)
    # Case files go to students, and `line` would reveal source code of the reference.
    outcomes = [
        replace(outcome, line="", output="", calls={}) for outcome in invocation.call_results
    ]
    known_mistake = KnownMistake(Cause(mistake.name, mistake.advice), outcomes, mistake.error)
    suite = replace(suite, mistakes=(*suite.mistakes, known_mistake))
    diagnosed_cause = evaluate_invocation(suite, invocation).cause
    if not diagnosed_cause or diagnosed_cause.advice != mistake.advice:
        other_name = str(diagnosed_cause.name) if diagnosed_cause else "others"
        return (
            f"cannot be distinguished from {other_name!r}. Add a case on which they "
            "differ, give both the same advice, or look at its `error`"
        )
    return suite


def _invoke_source(lab: Lab, suite: TestSuite, source: str) -> Invocation | str:
    """Call the answer that `source` defines on `suite`, or return why that is impossible."""
    try:
        with limit_cpu_time(ANSWER_TIMEOUT_SECONDS):
            return invoke_on_cases(suite, load_answer(lab, suite, source))
    except SyntaxError as error:
        return f"is not Python ({error.msg})"
    except (Exception, CpuTimeoutError) as error:
        return f"does not run ({type(error).__name__}: {error})"
