"""Find the most general spec for one target that is valid for its reference."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

from autograder.importing.drafting.calls import CallGroups, cut_call, rank_calls
from autograder.importing.drafting.dimensions import Fidelity
from autograder.importing.drafting.generators import Options
from autograder.importing.drafting.recording import RecordedCall
from autograder.importing.drafting.spec_source import (
    DrawFunction,
    format_call_template,
    write_draw_functions,
    write_recorded_call,
    write_spec,
)
from autograder.importing.drafting.targets import Target
from autograder.importing.drafting.validation import (
    InvalidDraftError,
    SpecValidator,
)
from autograder.importing.drafting.values import UnsupportedValueError

MAX_RECORDED_CALLS = 5
MAX_CALL_LENGTH = 250  # In characters, for a recorded call beside drawn ones.
MAX_FALLBACK_CALL_LENGTH = 4000
MAX_EXCLUDED_CALLS = 30


@dataclass
class SpecSearch:
    """Try candidate specs for `target`, from the most general to the recorded calls alone."""

    target: Target
    groups: CallGroups
    validator: SpecValidator
    failure_reason: str = "none of its calls may be shown to students"
    call: str = ""  # The `call` of the candidates.
    has_new_cases: bool = False  # A valid function draws more than the public cases.

    def find_spec(self) -> tuple[str, bool]:
        """Return a spec's source, and whether it has fresh cases, or raise InvalidDraftError."""
        try:
            return self._find_valid_spec()
        except InvalidDraftError:
            if not self.target.fallback_call:
                raise
        self.call = self.target.fallback_call
        return self._find_valid_spec()

    def _find_valid_spec(self) -> tuple[str, bool]:
        functions = self._find_draw_functions()
        calls = self.groups.quotable
        if functions:
            short_calls = [call for call in calls if not call.is_long]
            call_lists = [_write_calls(short_calls, MAX_CALL_LENGTH), []]
        else:
            call_lists = [
                _write_calls(selected_calls, MAX_FALLBACK_CALL_LENGTH)
                for selected_calls in (calls, list(map(cut_call, calls[:MAX_RECORDED_CALLS])))
            ]
        for call_sources in call_lists:
            source = self._write_spec(functions, call_sources)
            if (functions or call_sources) and self._is_valid(source):
                return source, self.has_new_cases
        raise InvalidDraftError(self.failure_reason)

    def _find_draw_functions(self) -> list[DrawFunction]:
        """Return the valid functions of the first attempt whose commonest form is valid."""
        for functions in self._iter_attempts():
            if first_function := self._validate_function(functions[0]):
                return [first_function, *filter(None, map(self._validate_function, functions[1:]))]
        return []

    def _iter_attempts(self) -> Iterator[list[DrawFunction]]:
        groups, statement_lists = self.groups, list[list[str]]()
        samples = groups.visible or groups.private or groups.hidden
        is_long = 2 * sum(call.is_long for call in samples) > len(samples)
        for fidelity, reduces_counts in product(Fidelity, (is_long, not is_long)):
            options = Options(
                fidelity,
                reduces_counts,
                can_quote=bool(groups.visible),
                can_quote_tables=samples is not groups.hidden,
                keywords=self.target.strings,
            )
            try:
                functions = write_draw_functions(samples, options)
            except UnsupportedValueError as error:
                self.failure_reason = f"it takes {error}"
                continue
            if functions and functions[0].statements not in statement_lists:
                statement_lists.append(functions[0].statements)
                yield functions

    def _validate_function(self, function: DrawFunction) -> DrawFunction | None:
        """Return `function`, changed to avoid the protected inputs, or None if it is invalid."""
        function = function.exclude_calls(self.groups.protected[:MAX_EXCLUDED_CALLS])
        return function if self._is_valid(self._write_spec([function], []), True) else None

    def _is_valid(self, source: str, is_drawn: bool = False) -> bool:
        try:
            self.has_new_cases |= self.validator.validate_source(source, is_drawn)
        except InvalidDraftError as error:
            self.failure_reason = str(error)
            return False
        return True

    def _write_spec(self, functions: Sequence[DrawFunction], call_sources: Sequence[str]) -> str:
        target, groups = self.target, self.groups
        fields: dict[str, Any] = {"parts": target.result_names}
        if self.validator.name != target.name and not target.is_class:
            calls = [*groups.visible, *groups.private, *groups.hidden]
            fields["shows"] = format_call_template(target.name, calls)
        return write_spec(target.name, functions, call_sources, fields, self.call)


def _write_calls(calls: Sequence[RecordedCall], max_length: int) -> list[str]:
    sources = []
    for call in rank_calls(calls):
        with suppress(UnsupportedValueError):
            sources.append(write_recorded_call(call))
    short_sources = [source for source in sources if len(" ".join(source.split())) <= max_length]
    return list(dict.fromkeys(short_sources))[:MAX_RECORDED_CALLS]
