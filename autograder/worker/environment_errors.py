"""Distinguish failures that the grader's environment may cause from faults in the answer.

A correct answer may need a library, a path or a process pool that only the student's machine has.
Such a test needs attention instead of scoring 0. Timeouts are traced in the same way.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath
from sys import stdlib_module_names

from autograder.utils.paths import PACKAGE_DIRECTORY, SOLUTIONS_DIRECTORY
from autograder.worker.job import GradingJob
from autograder.worker.versions import SYNTAX_ERRORS
from gdutils.analysis.names import analyse_names, find_imported_names
from gdutils.analysis.source import is_installed_file
from gdutils.checking.models import CallResult
from gdutils.diagnostics.evaluation import diagnose_violation
from gdutils.execution.protocol import StepResult
from gdutils.execution.runner import Step

VERSION_MISMATCH = "another version"  # The `missing_name` of a version error.
TIMEOUT = "CPU timeout"  # The `error` of a step that exceeded its time limit.
_PRIVATE_PACKAGES = ("autograder", "solutions")
_NON_LOCAL_PATH = re.compile(r"^[/~]|^\.\./|^[A-Za-z]:|\\")


def find_environment_errors(
    steps: Sequence[Step],
    results: Sequence[StepResult],
    job: GradingJob,
    is_version_error: Callable[[CallResult, str], bool],
) -> list[CallResult | None]:
    """Return the environment error or timeout that made each step fail, or None.

    The error may come from an earlier cell that failed to bind a name which the step uses.
    """
    step_errors: list[CallResult | None] = []
    unbound_errors: dict[str, CallResult] = {}  # By name whose cell ended early.
    binding_counts: Counter[str] = Counter()
    for step, result in zip(steps, results, strict=True):
        root_error = None
        if result.violation and result.violation.limit_type == "time":
            root_error = CallResult(
                error=TIMEOUT, message=diagnose_violation(result.violation).advice
            )
        for error in _list_errors(result):
            if is_version_error(error, step.source):
                root_error = root_error or replace(error, missing_name=VERSION_MISMATCH)
            elif error.is_environment_error and not _is_withheld(error, job.withheld_files):
                root_error = root_error or error
            elif error.missing_name and not error.is_environment_error:
                root_error = (
                    root_error or unbound_errors.get(error.missing_name) or unbound_errors.get("*")
                )
        if step.suite:  # It may have checked an earlier attempt that the failed cell replaces.
            used_names = result.invocation.global_types if result.invocation else {}
            for name in sorted({*analyse_names(step.source).reads, *used_names}):
                if binding_counts[name] > 1:
                    root_error = root_error or unbound_errors.get(name)
        else:
            for name in _list_bound_names(step.source, result):
                binding_counts[name] += 1
                if root_error:
                    unbound_errors[name] = root_error
                elif name != "*":
                    unbound_errors.pop(name, None)
        if step.returns_value and root_error and _is_missing_student_work(root_error, job):
            root_error = None
        step_errors.append(root_error)
    return step_errors


def _list_bound_names(source: str, result: StepResult) -> frozenset[str]:
    """Return the names that `source` was to bind, even if it does not parse."""
    names = analyse_names(source).binds
    if re.search(r"(?m)^[ \t]*%run\b", source):  # Like `import *`, it may bind any name.
        names |= {"*"}
    if result.failure and result.failure.error in SYNTAX_ERRORS:
        names |= find_imported_names(source)
    return names


def find_errors(
    index: int, steps: Sequence[Step], results: Sequence[StepResult]
) -> list[CallResult]:
    """Return the errors of step `index`, and of the cells that failed to bind its names."""
    errors = _list_errors(results[index])
    for step, result in reversed(list(zip(steps[:index], results, strict=False))):
        missing_names = {error.missing_name for error in errors}
        if result.failure and not step.suite and missing_names & analyse_names(step.source).binds:
            errors.append(result.failure)
    return errors


def _list_errors(result: StepResult) -> list[CallResult]:
    call_results = result.invocation.call_results if result.invocation else []
    return [call for call in (result.failure, *call_results) if call and call.error]


def _is_withheld(error: CallResult, withheld_files: Collection[str]) -> bool:
    if error.error == "ModuleNotFoundError":
        modules = {PurePosixPath(name).parts[0].removesuffix(".py") for name in withheld_files}
        return error.missing_name.partition(".")[0] in (*_PRIVATE_PACKAGES, *modules)
    path = Path(error.missing_name)
    return path.as_posix() in withheld_files or any(
        map(path.is_relative_to, (PACKAGE_DIRECTORY, SOLUTIONS_DIRECTORY))
    )


def _is_missing_student_work(error: CallResult, job: GradingJob) -> bool:
    """Return whether a plain test lacks a file or module attribute that the student must write."""
    if error.error == "ImportError":
        return not is_library(error.missing_name.partition(".")[0])
    # NumPy has the path only in its message.
    path = error.missing_name or error.message.removesuffix(" not found.")
    may_exist = _NON_LOCAL_PATH.search(path) or path.casefold() in map(str.casefold, job.files)
    return error.error == "FileNotFoundError" and not may_exist


def is_library(module: str) -> bool:
    """Return whether `module` is in the standard library or an installed package."""
    spec = PathFinder.find_spec(module) if module.isidentifier() else None
    return module in stdlib_module_names or bool(spec and is_installed_file(spec.origin or ""))


def describe_environment_error(error: CallResult) -> str:
    """Return the message for a test that needs attention because of `error`."""
    if error.error == "ModuleNotFoundError" and error.missing_name:
        return (
            f"It needs {error.missing_name}, which the grader lacks. Install it (for a container, "
            "list it in the course's requirements.txt) and grade with --force."
        )
    location = f" at `{error.line}`" if error.line else ""
    return (
        f"It stops{location} with {error.error}: {error.message.rstrip('.')}. That may work on "
        "the student's machine, but here code has only its own folder, no network and no pools of "
        "processes. It has to be marked by hand."
    )
