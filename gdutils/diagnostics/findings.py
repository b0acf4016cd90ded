"""The input and the output of the detectors, and helpers for their sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gdutils.checking.models import CallResult, Cause, Invocation, TestSuite
from gdutils.diagnostics.case_arguments import has_empty_argument


@dataclass(frozen=True)
class Failure:
    """Hold the normalized call results of an answer that fails at least one case."""

    suite: TestSuite
    invocation: Invocation
    failing_indices: list[int]  # Of the cases, simplest first.
    rule_causes: dict[int, Cause]  # By case index, where the exercise's rule explains the failure.
    mistaken_values: list[list[Any]]  # For each known mistake, its result on each case.
    _findings: dict[object, "Finding | None"] = field(default_factory=dict, init=False)

    def detect_once(self, detector: Callable[["Failure"], "Finding | None"]) -> "Finding | None":
        """Return `detector(self)`, and cache it, since it is slow for large results."""
        if detector not in self._findings:
            self._findings[detector] = detector(self)
        return self._findings[detector]

    @property
    def call_results(self) -> list[CallResult]:
        """The result of each case."""
        return self.invocation.call_results

    @cached_property
    def empty_indices(self) -> set[int]:
        """The cases in which an argument is an empty string or collection."""
        return {
            i for i, case in enumerate(self.suite.cases) if has_empty_argument(self.suite, case)
        }

    @cached_property
    def mismatch_indices(self) -> list[int]:
        """The failing cases that return a value which differs from the expected one."""
        return [
            i
            for i in self.failing_indices
            if i not in self.rule_causes
            and not self.call_results[i].error
            and not self.suite.matches(self.call_results[i].value, self.suite.cases[i].expected)
        ]


@dataclass(frozen=True)
class Finding:
    """Hold what a detector observed. The message must show one of `case_indices`."""

    code: str  # The name of the Cause, or "" if the observation has none.
    observation: str
    case_indices: Sequence[int]  # The failing cases of which `observation` is true, simplest first.
    suggestion: str = ""  # Where to look. A fault location replaces it.
    is_weak: bool = False  # A fault location replaces the observation too.
    is_complete: bool = False  # It accounts for which calls fail, so no input class is added.


def capitalize_sentence(text: str) -> str:
    """Return `text` with its first character in upper case, and the others unchanged."""
    return text[:1].upper() + text[1:]


def join_phrases(phrases: Sequence[str]) -> str:
    """Join `phrases` as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, in the plural unless `count` is 1."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
