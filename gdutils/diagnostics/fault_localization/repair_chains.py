"""Extend partial repairs by further edits, and choose the edit whose fault is the most certain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.edits import (
    COMMON_STAGE,
    INSERTION_STAGE,
    REPLACEMENT_STAGE,
    Edit,
)
from gdutils.diagnostics.fault_localization.evidence import estimate_evidence
from gdutils.diagnostics.fault_localization.search import (
    DELETING_CATEGORIES,
    PartialRepair,
    RepairSearch,
)

INSERTING_CATEGORIES = (
    FaultCategory.MISSING_NEGATION,
    FaultCategory.MISSING_OPERATION,
    FaultCategory.MISSING_TERM,
    FaultCategory.MISSING_UPDATE,
)
_BITS_PER_EDIT = 4  # The evidence that a repair needs for each of its edits.
_BEAM_WIDTH = 4


@dataclass(frozen=True)
class ChainResult:
    """Hold equivalent edits of one fault, most likely first, and the failing cases they fix."""

    edits: list[Edit]
    fixed_indices: tuple[int, ...] = ()


def complete_partial_repairs(
    search: RepairSearch, partial_repairs: list[PartialRepair]
) -> ChainResult | None:
    """Return one fault of a repair of two or three edits that starts with a partial repair."""
    evidence = estimate_evidence(case.expected for case in search.suite.cases)
    if evidence < 2 * _BITS_PER_EDIT:
        return None
    branches = list(_start_searches(search, partial_repairs, _BEAM_WIDTH))
    for stage, branch_count in ((COMMON_STAGE, 4), (REPLACEMENT_STAGE, 3), (INSERTION_STAGE, 1)):
        for first, second_search in branches[:branch_count]:
            if repairs := second_search.find_repairs([stage]):
                # An insertion may only compensate for a fault elsewhere, so prefer a replacement.
                is_second_certain = repairs[0].category in DELETING_CATEGORIES or (
                    repairs[0].category not in INSERTING_CATEGORIES and not first.remaining_mistake
                )
                if first.edit.category in INSERTING_CATEGORIES and is_second_certain:
                    return ChainResult(repairs)
                return _group_equivalent_edits(first, partial_repairs)
    for first, second_search in branches[:2] if evidence >= 4 * _BITS_PER_EDIT else ():
        second_repairs = sorted(
            second_search.find_partial_repairs(), key=PartialRepair.get_sort_key
        )
        for _, third_search in _start_searches(second_search, second_repairs, 2):
            is_repaired = third_search.find_repairs([COMMON_STAGE, REPLACEMENT_STAGE], True)
            if is_repaired and first.edit.category not in INSERTING_CATEGORIES:
                return _group_equivalent_edits(first, partial_repairs)
    return None


def find_common_pair(search: RepairSearch, common_edits: Sequence[Edit]) -> ChainResult | None:
    """Return one fault of a repair by two common edits, neither of which helps alone."""
    if estimate_evidence(case.expected for case in search.suite.cases) < 2 * _BITS_PER_EDIT:
        return None
    for edit in common_edits:
        if edit.category is FaultCategory.UNDER_INDENTED:
            continue  # Repeating an assignment in a loop makes up for many other faults.
        call_results = search.run_edit(edit)
        if not all(search.runner.is_correct(result, i) for i, result in call_results.items()):
            second_search = RepairSearch(search.runner, edit.program, call_results)
            second_search.skip_profile()
            if second_search.find_repairs([COMMON_STAGE], stop_at_first=True):
                return ChainResult([edit])
    return None


def select_conclusive_edits(partial_repairs: list[PartialRepair]) -> ChainResult | None:
    """Return the edits of a partial repair that is conclusive without a further edit."""
    best = next((repair for repair in partial_repairs if repair.is_conclusive), None)
    if best is None or any(
        other.gain > best.gain and other.edit.line != best.edit.line for other in partial_repairs
    ):
        return None
    return _group_equivalent_edits(best, partial_repairs)


def _start_searches(
    search: RepairSearch, partial_repairs: list[PartialRepair], count: int
) -> Iterator[tuple[PartialRepair, RepairSearch]]:
    """Yield a search from each of the best `count` partial repairs that differ in effect."""
    distinct_repairs = [
        repair
        for repair in partial_repairs
        if repair.edit is _group_equivalent_edits(repair, partial_repairs).edits[0]
    ]
    for repair in distinct_repairs[:count]:
        yield repair, RepairSearch(search.runner, repair.edit.program, repair.call_results)


def _group_equivalent_edits(
    partial_repair: PartialRepair, partial_repairs: list[PartialRepair]
) -> ChainResult:
    """Return the edits that have the same effect as `partial_repair`."""
    effect = partial_repair.remaining_mistake, partial_repair.gain, partial_repair.fixed_indices
    edits = [
        other.edit
        for other in partial_repairs
        if (other.remaining_mistake, other.gain, other.fixed_indices) == effect
    ]
    edits.sort(key=lambda edit: edit.category.rank)
    return ChainResult(edits, partial_repair.fixed_indices)
