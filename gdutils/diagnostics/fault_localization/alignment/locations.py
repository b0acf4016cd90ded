"""Select the peers of a wrong answer, and report the fault that a patch from them indicates."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from gdutils.analysis.source import try_parse
from gdutils.checking.limit_errors import SearchBudgetExceededError
from gdutils.checking.models import FaultLocation
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.alignment.changes import Change
from gdutils.diagnostics.fault_localization.alignment.outline import (
    Line,
    build_outline,
    compute_cosine,
    render_source,
)
from gdutils.diagnostics.fault_localization.alignment.patch_search import CaseRunner, PatchSearch
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.trials import TrialRunner

_MAX_PEERS = 40
_CATEGORY_BY_KEYWORD = {
    "if": FaultCategory.WRONG_TEST,
    "elif": FaultCategory.WRONG_TEST,
    "while": FaultCategory.WRONG_TEST,
    "for": FaultCategory.WRONG_ITERABLE,
    "return": FaultCategory.WRONG_RETURN_VALUE,
}


def select_peers(cell_source: str, name: str, peer_sources: Iterable[str]) -> list[str]:
    """Return the definitions of `name` in `peer_sources` that most resemble that in `cell_source`.

    They are normalized, distinct and nearest first. No code is executed.
    """
    if not (answer := build_outline(cell_source, name)):
        return []
    peers = filter(None, (build_outline(source, name) for source in peer_sources))
    similarities = {
        render_source(peer.lines): compute_cosine(answer.features, peer.features) for peer in peers
    }
    return sorted(similarities, key=lambda source: (-similarities[source], source))[:_MAX_PEERS]


def locate_by_alignment(
    runner: TrialRunner, program: Program, peer_sources: Sequence[str]
) -> list[FaultLocation]:
    """Return the line that a small patch from `peer_sources` changes to make `program` pass."""
    names = [getattr(fragment.tree, "name", "") for fragment in program.fragments]
    if program.name not in names:
        return []
    index = names.index(program.name)
    fragment = program.fragments[index]
    if not (answer := build_outline(fragment.cell_source, program.name)):
        return []

    def load_source(source: str) -> CaseRunner:
        module = try_parse(source)
        patched = module and runner.define_answer(program.replace_tree(index, module.body[0]))
        return lambda i: patched is not None and runner.is_correct(runner.run_case(patched, i), i)

    peers = list(filter(None, (build_outline(source, program.name) for source in peer_sources)))
    search = PatchSearch(answer, peers, load_source, len(runner.suite.cases))
    patch = None
    with suppress(SearchBudgetExceededError):
        patch = search.find_patch()
    if not patch:
        return []
    category, line = _classify_change(answer.lines, patch[0])
    if line.number in fragment.provided_line_numbers and not patch[0].is_insertion:
        return []
    case_index = min(
        search.list_fixed_cases(patch[0]),
        key=lambda i: len(repr(runner.suite.cases[i].args)),
        default=None,
    )
    location = fragment.make_location(category, line.number, case_index=case_index)
    return [replace(location, is_partial=len(patch) > 1)]


def _classify_change(lines: Sequence[Line], change: Change) -> tuple[FaultCategory, Line]:
    """Return the category of the fault that `change` repairs, and the line to report."""
    if change.is_insertion:
        first_line = change.new_lines[0]
        is_case = first_line.keyword in ("if", "elif", "else")
        if change.start < len(lines) and lines[change.start].depth >= first_line.depth:
            category = FaultCategory.UNHANDLED_CASE if is_case else FaultCategory.MISSING_STATEMENT
            return category, lines[change.start]
        return FaultCategory.MISSING_AFTER, lines[change.start - 1]
    line = lines[change.start]
    if change.shift:
        is_too_deep = change.shift < 0
        return FaultCategory.OVER_INDENTED if is_too_deep else FaultCategory.UNDER_INDENTED, line
    if not change.new_lines:
        return FaultCategory.EXTRA_STATEMENT, line
    keyword = line.keyword if change.new_lines[0].keyword == line.keyword else ""
    return _CATEGORY_BY_KEYWORD.get(keyword, FaultCategory.WRONG_STATEMENT), line
