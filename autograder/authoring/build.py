"""Build a lab's public and fresh test suites, and describe how they differ from earlier ones."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.authoring.case_files import collect_function_names
from autograder.authoring.case_generation import (
    apply_fresh_rule,
    generate_fresh_suite,
    generate_public_suite,
    invoke_on_cases,
    load_answer,
)
from autograder.authoring.draft_suites import ACCEPTED_NOTICE, build_draft_suite
from autograder.authoring.lab import Lab
from autograder.authoring.numerical_stability import generate_stable_suite
from autograder.authoring.timeout import limit_cpu_time
from autograder.authoring.type_detection import apply_exercise_type
from autograder.authoring.validation import (
    add_known_mistakes,
    depends_on_draws,
    find_warnings,
    validate_exercise,
)
from autograder.utils.errors import UserError
from autograder.utils.paths import SPECS_DIRECTORY
from gdutils.analysis.provided_code import list_provided_lines
from gdutils.analysis.slicing import split_cell
from gdutils.analysis.source import count_stub_statements
from gdutils.checking.comparison import get_tolerance, iter_numbers, values_match
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.exercise_types.cell import CellType
from gdutils.checking.exercise_types.fixed_value import FixedValueType
from gdutils.checking.labels import find_labelled
from gdutils.checking.limit_errors import CpuTimeoutError
from gdutils.checking.models import TestSuite
from gdutils.diagnostics.evaluation import is_passing, normalize_result
from gdutils.notebook.limits import Limits

_CASES_CHANGED_NOTICE = (
    "its cases or its way of judging have changed, so an answer may get another verdict when it "
    "is graded again. Students who have the lab need its new `gdutils`."
)
_FORMER_DEFAULT_ATOL = 1e-10


@dataclass(frozen=True)
class BuildInputs:
    """Hold the inputs of a build other than the lab. All mappings are keyed by exercise name."""

    stub_sources: Mapping[str, str]  # By exercise name: its student answer cell.
    cell_seconds: float = 120
    released_files: Collection[str] = ()  # Names of the source files that students get.
    previous_suites: Mapping[str, TestSuite] = field(default_factory=dict)  # From the last build.
    shipped_suites: Mapping[str, TestSuite] = field(default_factory=dict)  # Of the shipped labs.
    check_seconds: float = Limits.check_seconds


@dataclass(frozen=True)
class BuildResult:
    """Hold the public suites of one notebook, and the messages for its author."""

    suites: dict[str, TestSuite]
    demonstrations: list[str]
    warnings: list[str] = field(default_factory=list)  # Non-fatal problems for the author to fix.
    # By exercise name: how its suite differs from the previous one.
    change_notices: dict[str, str] = field(default_factory=dict)
    # Why cells without nbgrader metadata must run during grading.
    required_cell_reasons: list[str] = field(default_factory=list)


def build_lab(lab: Lab, inputs: BuildInputs) -> BuildResult:
    """Run `lab`, then generate and validate its public suites. Call via `run_in_subprocess`."""
    from autograder.authoring.notebook_execution import (
        execute_notebook,  # Deferred: it imports matplotlib and IPython.
    )

    suites, warnings, changes = {}, list[str](), dict[str, str]()
    specs = lab.exercises  # Report an invalid spec before the slow notebook run.
    run_result = execute_notebook(lab, inputs.cell_seconds)
    lab = replace(lab, demonstrations=run_result.demonstrations)
    for name in specs:
        suites[name], suite_warnings = build_suite(lab, name, inputs)
        warnings += suite_warnings
        previous_suite = inputs.previous_suites.get(name, _get_shipped_suite(lab, name, inputs))
        if specs[name].draft:
            continue
        if previous_suite and previous_suite.is_draft:
            changes[name] = ACCEPTED_NOTICE
        elif previous_suite and not are_suites_equivalent(suites[name], previous_suite):
            changes[name] = _describe_suite_change(lab, suites[name], previous_suite)
    return BuildResult(
        suites,
        run_result.demonstrations,
        run_result.cell_errors + warnings,
        changes,
        run_result.required_cell_reasons,
    )


def build_suite(lab: Lab, name: str, inputs: BuildInputs) -> tuple[TestSuite, list[str]]:
    """Return the validated suite that students get for the exercise `name`, and its warnings."""
    spec, warnings = lab.exercises[name], list[str]()
    if spec.draft:
        suite, warnings = build_draft_suite(lab, name, inputs.cell_seconds)
        _require_released_functions(suite, spec.location, inputs.released_files)
        return _describe_stub(lab, suite, inputs.stub_sources[name]), warnings
    try:
        with limit_cpu_time(inputs.cell_seconds):
            suite = generate_public_suite(lab, name)
    except CpuTimeoutError as error:
        cell_description = lab.describe_cell(lab.locations[name].answer_index)
        raise UserError(f"{cell_description} is {error} on the cases at {spec.location}.") from None
    except UserError as error:
        raise UserError(f"{error}{_describe_spec_origin(lab, name)}") from None
    suite = _describe_stub(lab, suite, inputs.stub_sources[name])
    for checked_suite in (suite, apply_fresh_rule(lab, suite)):
        _require_released_functions(checked_suite, spec.location, inputs.released_files)
    validate_exercise(lab, suite, inputs.stub_sources[name])
    shipped_suite = _get_shipped_suite(lab, name, inputs)
    if shipped_suite and are_suites_equivalent(suite, shipped_suite):
        # The recorded results stay valid even if the edits no longer match the solution.
        suite = replace(suite, mistakes=shipped_suite.mistakes)
    else:
        suite, warnings = add_known_mistakes(lab, suite)
        reference = load_answer(lab, suite)
        suite = replace(suite, is_random=depends_on_draws(lab, suite, reference))
        warnings += find_warnings(lab, suite, reference, inputs.check_seconds)
    return get_exercise_type(suite).publish_suite(suite), warnings


def _get_shipped_suite(lab: Lab, name: str, inputs: BuildInputs) -> TestSuite | None:
    is_shipped = lab.spec_paths[name].is_relative_to(SPECS_DIRECTORY)
    return inputs.shipped_suites.get(name) if is_shipped else None


def _describe_stub(lab: Lab, suite: TestSuite, stub_source: str) -> TestSuite:
    """Return `suite` with what identifies the code that students are given."""
    given_sources = [
        cell.source
        for cell in lab.cells
        if cell.cell_type == "code" and not (cell.is_answer or cell.is_test)
    ]
    given_sources += [module.stub for module in lab.modules.values()]
    location = lab.locations[suite.name]
    answer_names = re.findall(r"\w+", location.expression) if location.module else []
    exercise_type = get_exercise_type(suite)
    if isinstance(exercise_type, CellType):
        exercise_type = replace(exercise_type, stub_size=len(split_cell(stub_source)))
    return replace(
        apply_exercise_type(suite, exercise_type),
        stub_statement_count=count_stub_statements(stub_source, answer_names),
        provided_lines=list_provided_lines(stub_source, given_sources),
    )


def generate_fresh_suites(
    lab: Lab, secret: str, public_suites: Mapping[str, TestSuite]
) -> dict[str, TestSuite]:
    """Return each exercise's fresh suite, seeded by `secret`. Call via `run_in_subprocess`."""
    suites = {}
    for name, spec in lab.exercises.items():
        if not spec.reveal_result:  # The public suite has neither the value nor the mistakes.
            suites[name] = add_known_mistakes(lab, generate_fresh_suite(lab, name, secret))[0]
        elif spec.draft or not spec.cases:
            suites[name] = public_suites[name]
        else:
            suites[name] = generate_stable_suite(lab, name, secret, public_suites[name])
    return suites


def _describe_spec_origin(lab: Lab, name: str) -> str:
    """Return a warning if the spec of `name` is that of another shipped lab, or else "".

    That is intended for a renamed lab, but the names may also match by coincidence.
    """
    spec_directory = lab.spec_paths[name].parent
    if not spec_directory.is_relative_to(SPECS_DIRECTORY) or spec_directory.name == lab.name:
        return ""
    return (
        f" The spec that was used for {name} is that of {spec_directory.name}. If yours is another "
        "exercise, write a spec of its own in the lab's directory in specs/."
    )


def _describe_suite_change(lab: Lab, suite: TestSuite, previous_suite: TestSuite) -> str:
    """Return a notice that says whether the reference's results changed, or only the cases."""
    name = suite.name
    invocation = invoke_on_cases(previous_suite, load_answer(lab, previous_suite))
    outcomes = invocation.call_results
    is_sealed = isinstance(get_exercise_type(previous_suite), FixedValueType)
    if (is_sealed and is_passing(previous_suite, invocation)) or all(
        # A check error means that a mock function of `previous_suite` no longer exists.
        outcome.check_error
        or previous_suite.matches(
            normalize_result(previous_suite, case, outcome).value, case.expected
        )
        for case, outcome in zip(previous_suite.cases, outcomes, strict=True)
    ):
        return describe_new_cases(previous_suite, suite)
    hints = "".join(f"\n  Hint {i}: {hint}" for i, hint in enumerate(suite.hints, 1))
    advice = f" Reread its hints and advice in {lab.spec_paths[name]}." if hints else ""
    if hints and lab.spec_paths[name].is_relative_to(SPECS_DIRECTORY):
        advice += " To change them, copy that file into the lab's directory in specs/."
    return (
        "the solution computes something else than before, and that is now what is "
        f"right. Students who have the lab need its new `gdutils`.{advice}{hints}"
    )


def describe_new_cases(old_suite: TestSuite, new_suite: TestSuite) -> str:
    """Return the notice for an exercise whose cases or comparison changed, but not its solution."""
    return " ".join([_CASES_CHANGED_NOTICE, *describe_judging_changes(old_suite, new_suite)])


def are_suites_equivalent(suite: TestSuite, other_suite: TestSuite) -> bool:
    """Return whether both suites have the same cases and compare results in the same way."""

    def list_compared_fields(source: TestSuite) -> list[object]:
        cases = [[case.args, case.expected] for case in source.cases]
        return [
            cases,
            source.type_name,
            source.call,
            source.rule,
            [*source.parts],
            [*source.metered],
        ]

    fields, other_fields = list_compared_fields(suite), list_compared_fields(other_suite)
    rtol, atol = suite.rtol / 10, max(suite.atol, other_suite.atol) / 10
    is_close = values_match(fields, other_fields, rtol, atol) or values_match(
        other_fields, fields, rtol, atol
    )
    return is_close and not describe_judging_changes(other_suite, suite)


def describe_judging_changes(old_suite: TestSuite, new_suite: TestSuite) -> list[str]:
    """Return a sentence for each way in which `new_suite` compares results differently."""
    changes = []
    if new_suite.forbid_mutation and not old_suite.forbid_mutation:
        changes.append("An answer that changes an argument now fails.")
    if old_suite.forbid_mutation and not new_suite.forbid_mutation:
        changes.append(
            "An answer may now change its arguments, unless you give the spec forbid_mutation=True."
        )
    if _has_changed_tolerances(old_suite, new_suite):
        changes.append(
            "Its tolerances have changed. Unless the spec sets `rtol` and `atol`, they follow the "
            "size of the results."
        )
    if _has_labels(new_suite) and not _has_labels(old_suite):
        changes.append("The labels of its results now count.")
    return changes


def _has_labels(suite: TestSuite) -> bool:
    return any(table.labels for case in suite.cases for table in find_labelled(case.expected))


def _has_changed_tolerances(old_suite: TestSuite, new_suite: TestSuite) -> bool:
    """Return whether a tolerance differs by more than derived ones vary between machines."""
    is_now_derived = {old_suite.atol, new_suite.atol} == {_FORMER_DEFAULT_ATOL, 0}
    has_changed_atol = old_suite.atol != new_suite.atol and not is_now_derived
    if old_suite.rtol != new_suite.rtol or has_changed_atol:
        return True
    for old_case, new_case in zip(old_suite.cases, new_suite.cases, strict=False):
        pairs = zip(iter_numbers(old_case.expected), iter_numbers(new_case.expected), strict=False)
        for old_number, new_number in pairs if old_case.args == new_case.args else ():
            if isinstance(new_number, int) or not old_suite.matches(new_number, old_number):
                continue
            old_tolerance = get_tolerance(old_number, old_suite.rtol, old_suite.atol)
            new_tolerance = get_tolerance(new_number, new_suite.rtol, new_suite.atol)
            if old_tolerance > 50 * new_tolerance or new_tolerance > 5000 * old_tolerance:
                return True
    return False


def _require_released_functions(
    suite: TestSuite, spec_location: str, released_files: Collection[str]
) -> None:
    """Raise UserError if `suite` uses a mock function, call or rule that students do not get."""
    packages = {Path(name).parts[0].removesuffix(".py") for name in released_files} | {"gdutils"}
    for function_name in sorted(collect_function_names(suite)):
        if function_name.partition(".")[0] not in packages:
            raise UserError(
                f"Fix {spec_location}: students need `{function_name.rpartition('.')[2]}` for "
                "their checks. Define it in a .py file beside the notebook, which holds no "
                "solution."
            )
