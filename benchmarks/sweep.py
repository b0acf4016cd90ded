"""Measure grading accuracy: `python -m benchmarks.sweep [LAB ...] [--secrets N]`.

Answers are evaluated as in grading: on the public cases, then on each secret's fresh cases. Every
correct style must pass, and so must each reduced-precision form of it that passes the public cases.
Every known mistake must fail, also with the public cases hard-coded, and so must every memoriser.
Then each reference is mutated, to count the mutants that pass and those that get a diagnosis.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from operator import ne
from typing import Any

from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import Lab, load_lab
from autograder.authoring.numerical_stability import generate_stable_suite
from autograder.authoring.timeout import limit_cpu_time
from autograder.utils.paths import list_shipped_labs
from autograder.worker.tolerance import FreshCaseTolerance, passes_fresh_cases
from benchmarks.mutants import generate_mutants
from benchmarks.synthetic_answers import (
    INPUT_CASTS,
    RESULT_PERTURBATIONS,
    Solver,
    hardcode_public_cases,
    make_memorisers,
    map_floats,
)
from gdutils.checking.diagnosis import RAISES_PREFIX
from gdutils.checking.invocation import invoke_answer
from gdutils.checking.limit_errors import CpuTimeoutError
from gdutils.checking.loader import load_suite
from gdutils.checking.models import CallResult, Case, Invocation, TestSuite
from gdutils.diagnostics.detectors import POSITION_ONLY_CODES
from gdutils.diagnostics.evaluation import evaluate_invocation, is_passing

# These mistakes are within the fresh cases' tolerance, so only the public cases can fail them.
MISTAKES_WITHIN_TOLERANCE = {
    "e rounded": ["sigmoid"],
    "spread padded": ["standardize", "standardize_new"],
    "result rounded": ["squared_error", "compute_cost", "largest_stable_rate"],
    "integer buffer": ["gradient_many", "numerical_gradient"],
}


@dataclass
class SweepReport:
    """Count the grading errors on one exercise, and the answers that were tried."""

    error_counts: Counter[str] = field(default_factory=Counter)  # Secrets affected, by error.
    answer_counts: Counter[str] = field(default_factory=Counter)  # By type of answer.

    def __bool__(self) -> bool:
        return bool(self.error_counts)


def find_grading_errors(lab: Lab, name: str, secret_count: int) -> SweepReport:
    """Grade correct and wrong answers to exercise `name` on `secrets` sets of fresh cases."""
    public_suite, report = load_suite(name), SweepReport()
    correct_answers = _collect_correct_answers(lab, public_suite, report)
    wrong_solvers = _collect_wrong_solvers(lab, public_suite, report)
    failing_index_by_label: dict[str, int | None] = {}
    for secret_index in range(secret_count):
        fresh_suite = generate_stable_suite(lab, name, f"secret {secret_index}", public_suite)
        for label, (answer, perturbations) in correct_answers.items():
            invocation = Invocation(
                [_run_case(fresh_suite, answer, case) for case in fresh_suite.cases]
            )
            if not passes_fresh_cases(fresh_suite, invocation):
                report.error_counts[f"{label} fails"] += 1
            for perturbation in perturbations:
                if not passes_fresh_cases(fresh_suite, _perturb_results(invocation, perturbation)):
                    report.error_counts[f"{label}, {perturbation}, fails"] += 1
        tolerance = FreshCaseTolerance(fresh_suite)
        for label, solver in wrong_solvers.items():
            # Try first the case that failed this solver on the previous secret.
            order = sorted(
                range(len(fresh_suite.cases)), key=partial(ne, failing_index_by_label.get(label))
            )
            failing_indices = (
                i for i in order if tolerance.validate_result(i, solver(fresh_suite.cases[i]))
            )
            failing_index_by_label[label] = next(failing_indices, None)
            if failing_index_by_label[label] is None:
                report.error_counts[f"{label} passes"] += 1
    return report


def _collect_correct_answers(
    lab: Lab, public_suite: TestSuite, report: SweepReport
) -> dict[str, tuple[Any, list[str]]]:
    """Return the correct answers, each with the result perturbations that pass the public cases."""
    sources = {
        f"style {i}": source
        for i, source in enumerate(lab.load_style_sources(public_suite.name), 1)
    }
    correct_answers = {}
    for label, source in {
        "the reference": lab.get_reference_source(public_suite.name),
        **sources,
    }.items():
        answer = lab.evaluate_answer(public_suite.name, source)
        invocation = invoke_on_cases(public_suite, answer)
        if not is_passing(public_suite, invocation):
            report.error_counts[f"{label} fails in public"] += 1
        perturbations = [
            description
            for description in RESULT_PERTURBATIONS
            if is_passing(public_suite, _perturb_results(invocation, description))
        ]
        correct_answers[label] = answer, perturbations
        report.answer_counts.update({"right answers": 1, "rounding forms": len(perturbations)})
        for description, add_cast in INPUT_CASTS.items():
            cast_invocation = invoke_on_cases(public_suite, add_cast(answer))
            if is_passing(public_suite, cast_invocation) and _has_different_values(
                cast_invocation, invocation
            ):
                correct_answers[f"{label}, {description},"] = add_cast(answer), []
                report.answer_counts["rounding forms"] += 1
    return correct_answers


def _has_different_values(first: Invocation, second: Invocation) -> bool:
    """Compare the values as text, so that NaN equals NaN."""
    return str([result.value for result in first.call_results]) != str(
        [result.value for result in second.call_results]
    )


def _perturb_results(invocation: Invocation, perturbation: str) -> Invocation:
    transform = RESULT_PERTURBATIONS[perturbation]
    return Invocation(
        [
            replace(result, value=map_floats(result.value, transform))
            for result in invocation.call_results
        ]
    )


def _collect_wrong_solvers(
    lab: Lab, public_suite: TestSuite, report: SweepReport
) -> dict[str, Solver]:
    """Return wrong solvers, by label, that pass the public cases."""
    wrong_solvers = make_memorisers(public_suite)
    report.answer_counts["memorisers"] += len(wrong_solvers)
    for i, (mistake, source) in enumerate(lab.list_wrong_answers(public_suite.name)):
        label, answer = (
            f"mistake {i} ({mistake.name})",
            lab.evaluate_answer(public_suite.name, source),
        )
        invocation = invoke_on_cases(public_suite, answer)
        report.answer_counts["mistakes"] += 1
        if is_passing(public_suite, invocation):
            report.error_counts[f"{label} passes in public"] += 1
        # Fresh cases compare only results, so they pass a mistake that only mutates an argument.
        without_mutations = Invocation(
            [replace(result, mutated_arguments=[]) for result in invocation.call_results]
        )
        if public_suite.name not in MISTAKES_WITHIN_TOLERANCE.get(
            mistake.name, ()
        ) and not is_passing(public_suite, without_mutations):
            wrong_solvers[f"{label}, patched,"] = hardcode_public_cases(
                public_suite, partial(_run_case, public_suite, answer)
            )
            report.answer_counts["patched mistakes"] += 1
    return wrong_solvers


def _run_case(suite: TestSuite, answer: Callable[..., Any], case: Case) -> CallResult:
    # A partial skips the source analysis for diagnoses, which would take half of the time.
    return invoke_answer(
        answer if suite.call else partial(answer), suite.call, [case.args]
    ).call_results[0]


def classify_mutants(lab: Lab, name: str) -> Iterator[tuple[str, str]]:
    """Yield the change and classification of each mutant of exercise `name`'s reference."""
    suite = load_suite(name)
    for change, source in generate_mutants(lab.get_reference_source(name)):
        try:
            with limit_cpu_time(1):
                check_result = evaluate_invocation(
                    suite, invoke_on_cases(suite, lab.evaluate_answer(name, source))
                )
        except CpuTimeoutError:
            yield change, "endless"
            continue
        except Exception:  # Running the cell raises, so Python's own message is the diagnosis.
            yield change, "exception"
            continue
        if check_result.status == "passed":
            yield change, "passes"
        elif not check_result.cause:
            yield change, "no cause"
        elif check_result.cause.name.startswith(RAISES_PREFIX):
            yield change, "exception"
        else:
            yield (
                change,
                "located" if check_result.cause.name in POSITION_ONLY_CODES else "explained",
            )


def main() -> None:
    """Run the sweep, print its counts, and exit with status 1 if any answer was graded wrongly."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labs", nargs="*", default=list_shipped_labs())
    parser.add_argument("--secrets", type=int, default=200)
    parser.add_argument("--list", default="passes", help="List the mutants with this fate.")
    options = parser.parse_args()
    classification_counts: Counter[str] = Counter()
    answer_counts: Counter[str] = Counter()
    error_count = 0
    for lab in map(load_lab, options.labs):
        for name in lab.exercises:
            report = find_grading_errors(lab, name, options.secrets)
            answer_counts += report.answer_counts
            for error, count in report.error_counts.items():
                print(f"{name}: {error} on {count} of {options.secrets} secrets")
                error_count += count
            for change, classification in classify_mutants(lab, name):
                classification_counts[classification] += 1
                if classification == options.list:
                    print(f"{name}: mutant {classification}: {change}")
    rejected_count = classification_counts.total() - classification_counts["passes"]
    print(f"{error_count} misjudgements on {options.secrets} secrets, of {dict(answer_counts)}.")
    print(f"{classification_counts.total()} mutants: {dict(classification_counts)}.")
    undiagnosed_count = classification_counts["no cause"] + classification_counts["endless"]
    print(f"{1 - undiagnosed_count / rejected_count:.0%} of the rejected get a cause.")
    sys.exit(bool(error_count))


if __name__ == "__main__":
    main()
