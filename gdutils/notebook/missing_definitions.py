"""Diagnose why an answer is undefined, or still has an older definition, at its check."""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from gdutils.analysis.names import analyse_names, parse_cell
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.models import CallResult, Cause
from gdutils.diagnostics.evaluation import CheckResult, report_failure, report_not_attempted
from gdutils.notebook.check_cells import iter_check_calls
from gdutils.notebook.points import load_provided_code

DEFAULT_MIN_SIMILARITY = 0.8
STRICT_MIN_SIMILARITY = 0.88


@dataclass(frozen=True)
class ExecutedCell:
    """Hold an executed cell's source, and the error or limit violation that ended it."""

    source: str
    failure: CallResult | None = None
    stop_cause: Cause | None = None


def diagnose_missing_definition(
    name: str,
    variable: str,
    cells: Sequence[ExecutedCell],
    exercise_names: Collection[str],
    min_similarity: float = DEFAULT_MIN_SIMILARITY,
) -> CheckResult | None:
    """Diagnose the latest of `cells` that was meant to define `variable` but did not, if any.

    Neither `exercise_names` nor names that the lab's provided code binds count as misspellings.
    """
    required_names = analyse_names(variable).reads
    for cell in reversed(cells):
        if required_names & analyse_names(cell.source).binds:
            if cell.stop_cause:
                return report_failure(name, cell.stop_cause)
            if error := cell.failure:
                if error.is_not_implemented:
                    return report_not_attempted(name)
                subject = "The cell that defines it stops"
                if error.module_position:
                    subject = f"Its import stops at {error.module_position}"
                advice = f"{subject} with {error.error}: {error.message}"
                cause = Cause(DiagnosisCode.CELL_DOES_NOT_RUN, advice)
                return report_failure(name, cause, f"  {error.line}".rstrip(), line=error.line)
            continue
        for function_name, line in _iter_function_headers(cell.source):
            if function_name in exercise_names or not _is_misspelt(
                function_name, variable, min_similarity
            ):
                continue
            if not any(
                function_name in analyse_names(source).binds
                for source in load_provided_code([name])
            ):
                advice = (
                    f"Your cell defines `{function_name}`, but the check looks for `{variable}`. "
                    "Keep the name that the `def` line was given."
                )
                cause = Cause(DiagnosisCode.NAME_MISSPELT, advice)
                return report_failure(name, cause, f"  {line}", line=line)
    return None


def report_undefined_name(
    name: str, variable: str, cells: Sequence[ExecutedCell] = ()
) -> CheckResult:
    """Return the result of exercise `name` if none of the executed `cells` binds `variable`."""
    failure = next((cell.failure for cell in reversed(cells) if not _is_check(cell.source)), None)
    if failure and failure.is_not_implemented:  # The stub of a variable does not mention it.
        return report_not_attempted(name)
    advice = (
        f"`{variable}` is not defined when its check is reached. "
        "Run the cell that defines it first, and keep the given name."
    )
    return report_failure(name, Cause(DiagnosisCode.NOT_DEFINED, advice))


def _is_check(source: str) -> bool:
    return bool((tree := parse_cell(source)) and any(iter_check_calls(tree)))


def _iter_function_headers(source: str) -> Iterator[tuple[str, str]]:
    tree = parse_cell(source)
    for node in tree.body if tree else []:
        if isinstance(node, ast.FunctionDef):
            yield node.name, source.split("\n")[node.lineno - 1].strip()


def _is_misspelt(actual: str, expected: str, min_similarity: float) -> bool:
    # A name with an extra word or digit, such as `my_cost` or `cost2`, is a different function.
    if min_similarity and (
        f"_{expected}_" in f"_{actual}_" or actual.rstrip("0123456789") == expected
    ):
        return False
    return SequenceMatcher(None, actual.lower(), expected.lower()).ratio() >= min_similarity
