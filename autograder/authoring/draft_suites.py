"""Build the public suite of a spec that has `draft=True`, whose faults are only warnings."""

from dataclasses import replace

from autograder.authoring.case_generation import (
    DEFAULT_RTOL,
    generate_public_suite,
    invoke_on_cases,
    load_answer,
)
from autograder.authoring.lab import Lab
from autograder.authoring.timeout import limit_cpu_time
from autograder.authoring.validation import add_known_mistakes
from autograder.utils.errors import UserError
from gdutils.checking.limit_errors import CpuTimeoutError
from gdutils.checking.models import TestSuite
from gdutils.checking.serialization import describe_unserializable
from gdutils.diagnostics.evaluation import is_passing
from gdutils.notebook.check_cells import split_test_source

ACCEPTED_NOTICE = (
    "its spec is no longer a draft, so the test cells with its check now also require its cases. "
    "Students who have the lab need its new `gdutils`."
)


def generate_draft_suite(lab: Lab, name: str) -> TestSuite:
    """Return the public suite of `name`. Raise UserError unless the reference passes it."""
    suite = generate_public_suite(lab, name)
    if not suite.rule and (
        unsupported_type := describe_unserializable([case.expected for case in suite.cases])
    ):
        raise UserError(f"It returns {unsupported_type}, which cannot be compared.")
    if not is_passing(suite, invoke_on_cases(suite, load_answer(lab, suite))):
        raise UserError("It gives other results when it is called again.")
    return replace(suite, is_draft=True)


def build_draft_suite(lab: Lab, name: str, timeout_seconds: float) -> tuple[TestSuite, list[str]]:
    """Return the suite of the draft `name` and its warnings. An invalid draft gets no cases."""
    _require_tests(lab, name)
    try:
        with limit_cpu_time(timeout_seconds):
            return add_known_mistakes(lab, generate_draft_suite(lab, name))
    except CpuTimeoutError as error:
        reason = f"The solution is {error} on its cases."
    except Exception as error:
        reason = str(error)
    suite = TestSuite(
        name=name,
        lab=lab.name,
        hints=tuple(lab.exercises[name].hints),
        cases=(),
        mistakes=(),
        parts=(),
        dependencies=(),
        call="",
        call_template="",
        rule="",
        rtol=DEFAULT_RTOL,
        atol=0.0,
        is_draft=True,
    )
    return suite, [f"{name}: its drafted spec explains no failure. {reason}"]


def _require_tests(lab: Lab, name: str) -> None:
    """Raise UserError if a cell has points, but no code other than draft checks."""
    for index, cell in enumerate(lab.cells):
        if cell.is_test and cell.points and "AUTOTEST" not in cell.full_source:
            checks, other_source = split_test_source(cell.full_source, tuple(lab.locations))
            has_only_drafts = all(lab.exercises[checked_name].draft for checked_name in checks)
            if name in checks and has_only_drafts and not other_source:
                raise UserError(
                    f"{lab.describe_cell(index)} has points, but only the check of a draft, which "
                    f"passes any answer. Add a test, or delete draft=True in "
                    f"{lab.spec_paths[name]}."
                )
