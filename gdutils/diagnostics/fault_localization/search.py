"""Search for edits of a wrong answer that make the public cases pass.

No single edit repairs two faults. But an edit that fixes one of them is usually detectable: the
results become those of a known mistake, or more of them become correct. Only such a partial repair
is followed by another edit.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from gdutils.checking.limit_errors import SearchBudgetExceededError
from gdutils.checking.models import CallResult, KnownMistake, TestSuite
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.evaluation import matches_mistake
from gdutils.diagnostics.fault_localization.coincidences import makes_loop_redundant
from gdutils.diagnostics.fault_localization.edits import REPLACEMENT_STAGE, Edit, generate_edits
from gdutils.diagnostics.fault_localization.evidence import (
    collect_passed_checks,
    compute_fingerprint,
    estimate_evidence,
    find_correct_parts,
    list_correct_values,
)
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.scope import Scope, list_scopes
from gdutils.diagnostics.fault_localization.selection import list_rival_categories
from gdutils.diagnostics.fault_localization.trials import TrialRunner

_MAX_PARTIAL_REPAIRS = 24
_MAX_PROBE_COUNT = 5
_MAX_PROBE_WORK = 3000  # The sum of the probes' work limits, unless there is only one.
# The evidence, in bits, that an edit needs if it is reported without a complete repair.
_CONCLUSIVE_BITS = 12
DELETING_CATEGORIES = (
    FaultCategory.EXTRA_OPERATION,
    FaultCategory.EXTRA_STATEMENT,
    FaultCategory.VALUE,
    FaultCategory.CONTROL_FLOW,
)
_UNRELIABLE_CATEGORIES = (*DELETING_CATEGORIES, FaultCategory.STATEMENT_ORDER)
_SPECIAL_RESULTS: tuple[object, ...] = (None, -1, 0, 1, "", [], {}, True, False)


@dataclass(frozen=True)
class PartialRepair:
    """Hold an edit that appears to fix one of several faults."""

    edit: Edit
    call_results: dict[int, CallResult]
    remaining_mistake: KnownMistake | None  # The known mistake that the results now match.
    gain: int  # The increase in the number of correct properties.
    is_conclusive: bool  # Reported even if no further edit is found.
    fixed_indices: tuple[int, ...] = ()  # Of the failing cases that now pass.

    def get_sort_key(self) -> tuple[bool, int, int]:
        """Return a key that sorts the most likely partial repair first."""
        return (
            not self.remaining_mistake,
            self.gain < 0 if self.remaining_mistake else -self.gain,
            self.edit.category.rank,
        )


def _list_special_results(suite: TestSuite) -> list[str]:
    expected_texts = {repr(case.expected) for case in suite.cases}
    return [repr(value) for value in _SPECIAL_RESULTS if repr(value) in expected_texts]


class RepairSearch:
    """Try the edits of one program, and record those that change its result.

    An edit is first run on the probes, which are a few failing cases that take little work.
    """

    def __init__(
        self, runner: TrialRunner, program: Program, call_results: dict[int, CallResult]
    ) -> None:
        """Start from the `call_results` of `program`, which must include a failing case."""
        self.runner, self.program, self.call_results = runner, program, call_results
        self.suite = suite = runner.suite
        self.failing_indices = [
            i for i, call_result in call_results.items() if not runner.is_correct(call_result, i)
        ]
        self.probe_indices = self._select_probes()
        self.case_order = [
            *(i for i in self.failing_indices if i not in self.probe_indices),
            *(i for i in range(len(suite.cases)) if i not in self.failing_indices),
        ]
        self.candidates: list[tuple[Edit, dict[int, CallResult]]] = []
        self.scopes: list[Scope] = []

    def _select_probes(self) -> list[int]:
        cases, work_limits = self.suite.cases, self.runner.work_limit_by_case
        indices = sorted(
            self.failing_indices,
            key=lambda i: (
                bool(cases[i].description or self.runner.list_empty_arguments(i)),
                work_limits[i],
            ),
        )
        probes: list[int] = []
        for i in indices[:_MAX_PROBE_COUNT]:
            # A result that cannot be right by chance shows any progress on its own.
            evidence = estimate_evidence(cases[j].expected for j in probes)
            work = sum(work_limits[j] for j in (*probes, i))
            if probes and (evidence >= 16 or work > _MAX_PROBE_WORK or self.runner.is_slow):
                break
            probes.append(i)
        return probes

    def create_scopes(self, case_indices: Iterable[int] = ()) -> list[Scope]:
        """Set and return `scopes`, with a profile of the probes and of `case_indices`."""
        indices = dict.fromkeys([*case_indices, *self.probe_indices])
        profile = self.runner.record_profile(self.program, indices)
        self.scopes = list_scopes(self.program, profile, _list_special_results(self.suite))
        return self.scopes

    def skip_profile(self) -> None:
        """Set `scopes` without a profile, which costs more than it saves for a few edits."""
        self.scopes = list_scopes(self.program)

    def list_effective_edits(self, stage: int) -> list[Edit]:
        """Return the tried edits of `stage` that change a result, most likely first."""
        edits = [edit for edit, _ in self.candidates if edit.stage == stage]
        return sorted(edits, key=lambda edit: edit.category.rank)

    def find_repairs(
        self,
        stages: Iterable[int],
        stop_at_first: bool = False,
        suspect_lines: Collection[int] = (),
    ) -> list[Edit]:
        """Return the edits of `stages` that make every case pass, most likely first.

        After a repair, only edits that could be reported with it or in its place are tried, which
        includes all those of `suspect_lines`. With `stop_at_first`, only its rivals are tried.
        """
        repairs: list[Edit] = []
        scopes = self.scopes or self.create_scopes()

        def is_relevant(category: FaultCategory, position: tuple[int, int]) -> bool:
            for repair in repairs:
                if repair.position == position and repair.category.rank <= category.rank:
                    return False
            best = min((repair.category for repair in repairs), key=lambda item: item.rank)
            may_precede = category.rank < best.rank or position[1] in suspect_lines
            return category in list_rival_categories(best) or (may_precede and not stop_at_first)

        def may_have_rival(stage: int) -> bool:
            rival_categories = list_rival_categories(repairs[0].category)
            return stage == REPLACEMENT_STAGE and len(rival_categories) > 1

        edits = (
            edit
            for stage in stages
            if not (repairs and stop_at_first) or may_have_rival(stage)
            for edit in generate_edits(
                self.program,
                stage,
                scopes,
                self._runs_on_a_probe,
                lambda *args: not repairs or is_relevant(*args),
            )
        )
        for edit in edits:
            try:
                if self._is_repair(edit):
                    repairs.append(edit)
            except SearchBudgetExceededError:
                if not repairs:
                    raise
                break
        return sorted(
            repairs,
            key=lambda repair: (
                bool(self.program.fragments[repair.fragment_index].helper_name),
                repair.category.rank,
            ),
        )

    def _runs_on_a_probe(self, statement_id: int) -> bool:
        return any(self.scopes[0].profile.may_run(statement_id, i) for i in self.probe_indices)

    def _is_repair(self, edit: Edit) -> bool:
        runner, profile = self.runner, self.scopes[0].profile
        if (answer := runner.define_answer(edit.program)) is None:
            return False
        results, is_changed, correct_count = {}, False, 0
        for i in self.probe_indices:
            result = previous = self.call_results[i]
            if profile.may_run(edit.statement_id, i):
                result = runner.run_case(answer, i)
                if result.error and (not previous.error or runner.limiter.error):
                    return False
                if not result.error and result != previous:
                    is_changed = True
                    correct_count += runner.is_correct(result, i)
            results[i] = result
        if is_changed:
            self.candidates.append((edit, results))
        if correct_count < len(self.probe_indices):
            return False
        for case_index in self.case_order:
            if not runner.is_correct(runner.run_case(answer, case_index), case_index):
                self.case_order.insert(0, self.case_order.pop(self.case_order.index(case_index)))
                return False
        if makes_loop_redundant(runner, edit, [*self.probe_indices, *self.case_order]):
            self.candidates.pop()
            return False
        return True

    def find_partial_repairs(self) -> list[PartialRepair]:
        """Return the partial repairs among the edits tried since the previous call."""
        mistakes_by_fingerprint: dict[str, list[KnownMistake]] = {}
        probe_index = self.probe_indices[0]
        for mistake in self.suite.mistakes:
            fingerprint = compute_fingerprint(mistake.call_results[probe_index].value)
            mistakes_by_fingerprint.setdefault(fingerprint, []).append(mistake)
        probe_results = {i: self.call_results[i] for i in self.probe_indices}
        checks_before = collect_passed_checks(self.suite, probe_results)
        ranked = []
        for edit, results in self.candidates:
            value, mistakes = results[probe_index].value, []
            if value is not None and mistakes_by_fingerprint:
                mistakes = mistakes_by_fingerprint.get(compute_fingerprint(value), [])
            checks_after = collect_passed_checks(self.suite, results)
            if mistakes or len(checks_after - checks_before) > 4 * len(
                checks_before - checks_after
            ):
                is_deletion = edit.category in DELETING_CATEGORIES
                sort_key = not mistakes, is_deletion, -len(checks_after), edit.category.rank
                ranked.append((sort_key, edit, mistakes))
        ranked.sort(key=lambda row: row[0])
        self.candidates = []
        partial_repairs = []
        with suppress(SearchBudgetExceededError):
            for _, edit, mistakes in ranked[:_MAX_PARTIAL_REPAIRS]:
                if partial_repair := self._evaluate_candidate(edit, mistakes):
                    partial_repairs.append(partial_repair)
        return partial_repairs

    def run_edit(self, edit: Edit) -> dict[int, CallResult]:
        """Return the results of `edit` on every case."""
        answer = self.runner.define_answer(edit.program)
        return {i: self.runner.run_case(answer, i) for i in self.call_results}

    def _evaluate_candidate(
        self, edit: Edit, mistakes: Sequence[KnownMistake]
    ) -> PartialRepair | None:
        suite, call_results = self.suite, self.run_edit(edit)
        results = list(call_results.values())
        matches = (mistake for mistake in mistakes if matches_mistake(suite, results, mistake))
        remaining_mistake = next(matches, None)
        failing = [i for i, result in call_results.items() if not self.runner.is_correct(result, i)]
        if not failing:  # The code is random, or it keeps state between calls.
            return None
        # An empty input often needs a case of its own, so it is judged separately.
        ordinary = [i for i in call_results if i not in self._failing_empty_indices]
        checks_before = collect_passed_checks(suite, {i: self.call_results[i] for i in ordinary})
        checks_after = collect_passed_checks(suite, {i: call_results[i] for i in ordinary})
        is_improvement = checks_after > checks_before
        # An edit that discards a calculation can also match a known mistake.
        min_distinct_count = 0.7 * _count_distinct_results(self.call_results)
        if _count_distinct_results(call_results) < min_distinct_count and not is_improvement:
            return None
        fixed_checks, broken_checks = checks_after - checks_before, checks_before - checks_after
        if not remaining_mistake and len(fixed_checks) <= 4 * len(broken_checks):
            return None
        fixed_indices = tuple(i for i in self.failing_indices if i not in failing)
        passing = [i for i in call_results if i not in failing]
        if len(fixed_indices) > 1 and makes_loop_redundant(self.runner, edit, passing):
            return None
        fixed_bits = estimate_evidence(call_results[i].value for i in fixed_indices)
        ordinary_bits = estimate_evidence(call_results[i].value for i in ordinary)
        # Single items of a list are often right by chance, unless they are floats.
        new_floats = [v for v in list_correct_values(suite, fixed_checks) if isinstance(v, float)]
        old_value_count = sum(check[-1] == "value" for check in checks_before)
        has_new_values = len(new_floats) >= 2 * old_value_count + len(call_results)
        is_reliable = edit.category not in _UNRELIABLE_CATEGORIES
        if edit.category is FaultCategory.STATEMENT_ORDER:
            ordinary_bits = 0  # It may only let a correct statement overwrite a faulty one.
        if suite.rule and not is_reliable:  # A rule's verdict is no measure of closeness.
            return None
        is_conclusive = is_improvement and (
            find_correct_parts(suite, call_results) > find_correct_parts(suite, self.call_results)
            or (is_reliable and remaining_mistake is not None)
            or (
                is_reliable and has_new_values and estimate_evidence(new_floats) >= _CONCLUSIVE_BITS
            )
            or (is_reliable and len(fixed_indices) > 2 and fixed_bits >= _CONCLUSIVE_BITS)
            or (set(failing).isdisjoint(ordinary) and ordinary_bits >= _CONCLUSIVE_BITS)
        )
        gain = len(checks_after) - len(checks_before)
        return PartialRepair(
            edit, call_results, remaining_mistake, gain, is_conclusive, fixed_indices
        )

    @cached_property
    def _failing_empty_indices(self) -> list[int]:
        indices = [i for i in self.failing_indices if self.runner.list_empty_arguments(i)]
        return indices if len(indices) < len(self.failing_indices) else []


def _count_distinct_results(call_results: dict[int, CallResult]) -> int:
    return len({compute_fingerprint(call_result.value) for call_result in call_results.values()})
