"""Search the changes that passing answers suggest for a small patch that passes every case."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

from gdutils.diagnostics.fault_localization.alignment.changes import (
    Change,
    apply_changes,
    is_bypass,
    list_changes,
    list_substitutions,
)
from gdutils.diagnostics.fault_localization.alignment.outline import (
    Outline,
    adapt_variables,
    compute_text_similarity,
    render_source,
)

Patch = tuple[Change, ...]
CaseRunner = Callable[[int], bool]  # Returns whether an answer passes the case at an index.
MAX_CHANGES = 3
MAX_PATCH_LINES = 5
_MAX_COMBINED_PEERS = 12  # The nearest peers, whose changes are also tried together.
_BEAM_WIDTH = 3
_MAX_ADDED_TOKENS = 16
_MAX_PROBES = 4  # The failing cases on which a change gets its chance to improve the answer.


class PatchSearch:
    """Try patches of one answer, smallest first. `peers` are ordered by similarity to it."""

    def __init__(
        self,
        answer: Outline,
        peers: Sequence[Outline],
        load_source: Callable[[str], CaseRunner],
        case_count: int,
    ) -> None:
        self.answer, self.load_source, self.cases = (
            answer,
            load_source,
            frozenset(range(case_count)),
        )
        peer_lines = [adapt_variables(peer, answer) for peer in peers]
        self.changes_by_peer = [list_changes(answer.lines, lines) for lines in peer_lines]
        self.votes = Counter(change for changes in self.changes_by_peer for change in changes)
        for lines in peer_lines:
            self.votes.update(dict.fromkeys(list_substitutions(answer.lines, lines), 0))
        self.tried_sources: set[str] = set()
        self.passing_by_patch: dict[Patch, frozenset[int]] = {}

    def find_patch(self) -> Patch | None:
        """Return the likeliest of the passing patches that have the fewest changes, or None."""
        run_case = self.load_source(render_source(self.answer.lines))
        self.passing_by_patch[()] = frozenset(filter(run_case, self.cases))
        if self.passing_by_patch[()] == self.cases:
            return None
        bases: list[Patch] = [()]
        for size in range(1, MAX_CHANGES + 1):
            improvements = [patch for base in bases for patch in self._iter_improvements(base)]
            improvements.sort(key=self._rank_patch)
            if improvements and self.passing_by_patch[improvements[0]] == self.cases:
                return improvements[0]
            if patch := self._find_peer_patch(size):
                return patch
            bases = self._select_distinct(improvements)[:_BEAM_WIDTH]
        return None

    def list_fixed_cases(self, change: Change) -> list[int]:
        """Return the indices of the cases that `change` is known to fix alone."""
        passing = self.passing_by_patch.get((change,), frozenset())
        return sorted(passing - self.passing_by_patch[()])

    def _iter_improvements(self, base: Patch) -> Iterator[Patch]:
        """Yield each extension of `base` by one change that passes more cases, and loses none."""
        passing = self.passing_by_patch[base]
        failing = sorted(self.cases - passing)
        probes = failing[:: -(-len(failing) // _MAX_PROBES)]
        for change in self.votes:
            if any(_is_conflict(change, other) for other in base):
                continue
            run_case = self._load_patch((*base, change))
            if run_case and any(map(run_case, probes)) and all(map(run_case, passing)):
                self.passing_by_patch[*base, change] = passing | set(filter(run_case, failing))
                yield *base, change

    def _find_peer_patch(self, size: int) -> Patch | None:
        """Return a passing patch of `size` changes from one peer, which may help only together.

        Some of them may merely adapt correct lines to that peer's method. So the first change is
        at the only position that the patches from all of several peers have in common.
        """
        case_order = sorted(self.cases, key=self.passing_by_patch[()].__contains__)
        patches = [
            patch
            for changes in self.changes_by_peer[:_MAX_COMBINED_PEERS]
            for patch in combinations(changes, size)
            if (run_case := self._load_patch(patch)) and all(map(run_case, case_order))
        ]
        start_sets = [{change.start for change in patch} for patch in patches]
        shared_starts = set.intersection(*start_sets) if patches else set()
        if len(shared_starts) != 1:
            return None
        return tuple(sorted(patches[0], key=lambda change: change.start not in shared_starts))

    def _load_patch(self, patch: Patch) -> CaseRunner | None:
        """Return the patched answer, or None if it is too large, a bypass or already tried."""
        line_count = sum(change.line_count for change in patch)
        if line_count > MAX_PATCH_LINES or any(map(self._is_oversized, patch)):
            return None
        lines = apply_changes(self.answer.lines, patch)
        source = render_source(lines)
        if source in self.tried_sources:
            return None
        self.tried_sources.add(source)
        is_own_solution = is_bypass(self.answer.lines, lines, self.answer.variables)
        return None if is_own_solution else self.load_source(source)

    def _is_oversized(self, change: Change) -> bool:
        """Return whether `change` adds so much to a line that it can compute the whole result."""
        old_lines = self.answer.lines[change.start : change.end]
        max_token_count = _MAX_ADDED_TOKENS + sum(len(line.tokens) for line in old_lines)
        return any(len(line.tokens) > max_token_count for line in change.new_lines)

    def _rank_patch(self, patch: Patch) -> tuple[int, float]:
        """Return a sort key that prefers more passing cases, and then smaller, commoner changes."""
        cost = sum(self._measure_distance(change) - 0.01 * self.votes[change] for change in patch)
        return -len(self.passing_by_patch[patch]), cost

    def _measure_distance(self, change: Change) -> float:
        if change.new_lines and not change.is_insertion:
            old_text = self.answer.lines[change.start].text
            return 1 - compute_text_similarity(old_text, change.new_lines[0].text)
        return 0.2 + 0.2 * change.line_count

    def _select_distinct(self, patches: Iterable[Patch]) -> list[Patch]:
        """Return the first of `patches` for each set of changed positions."""
        patch_by_positions: dict[frozenset[tuple[int, int]], Patch] = {}
        for patch in patches:
            positions = frozenset((change.start, change.end) for change in patch)
            patch_by_positions.setdefault(positions, patch)
        return list(patch_by_positions.values())


def _is_conflict(change: Change, other: Change) -> bool:
    is_overlap = change.start < other.end and other.start < change.end
    return change == other or (is_overlap and bool(change.shift) == bool(other.shift))
