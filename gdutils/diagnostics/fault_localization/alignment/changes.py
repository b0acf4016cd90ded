"""Derive the changes that turn a wrong answer into a passing one, and apply a subset of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from gdutils.diagnostics.fault_localization.alignment.outline import (
    Line,
    compute_text_similarity,
    find_block_end,
)

_JUMP_KEYWORDS = ("return", "raise", "break", "continue")
_DEFINITION_KEYWORDS = ("def", "class")


@dataclass(frozen=True)
class Change:
    """Replace the lines from `start` to `end` with `new_lines`, or else indent them by `shift`."""

    start: int
    end: int
    new_lines: tuple[Line, ...] = ()
    shift: int = 0

    @property
    def line_count(self) -> int:
        """The number of lines that the change adds, replaces or deletes. A shift counts as one."""
        return 1 if self.shift else max(self.end - self.start, len(self.new_lines))

    @property
    def is_insertion(self) -> bool:
        """Whether the change only adds lines."""
        return self.start == self.end


def apply_changes(lines: Sequence[Line], changes: Sequence[Change]) -> list[Line]:
    """Return `lines` after `changes`. Only a shift may overlap another change."""
    slots = [[line] for line in lines]
    insertions: list[list[Line]] = [[] for _ in range(len(lines) + 1)]
    for change in sorted(changes, key=lambda change: bool(change.shift)):
        if change.is_insertion:
            insertions[change.start] += change.new_lines
        for i in range(change.start, change.end):
            if change.shift:
                slots[i] = [replace(line, depth=line.depth + change.shift) for line in slots[i]]
            else:
                slots[i] = list(change.new_lines) if i == change.start else []
    pairs = zip(insertions, [*slots, []], strict=True)
    return [line for inserted, kept in pairs for line in inserted + kept]


def list_changes(lines: Sequence[Line], peer_lines: Sequence[Line]) -> list[Change]:
    """Return the changes that together turn `lines` into `peer_lines`, apart from `def` lines."""
    matches = _align_lines(lines, peer_lines)
    changes = [
        make_replacement(lines, i, peer_lines[j])
        for i, j in matches
        if lines[i].text != peer_lines[j].text and lines[i].keyword not in _DEFINITION_KEYWORDS
    ]
    for (previous_i, previous_j), (i, j) in pairwise(
        [(-1, -1), *matches, (len(lines), len(peer_lines))]
    ):
        changes += [Change(*block) for block in _split_blocks(lines, previous_i + 1, i)]
        changes += [
            Change(i, i, tuple(peer_lines[start:end]))
            for start, end in _split_blocks(peer_lines, previous_j + 1, j)
        ]
    shifts = [(peer_lines[j].depth - lines[i].depth, i) for i, j in matches]
    for shift, run in groupby(shifts, key=lambda pair: pair[0]):
        indices = [i for _, i in run]
        if shift:
            changes.append(Change(indices[0], indices[-1] + 1, shift=shift))
    return changes


def list_substitutions(lines: Sequence[Line], peer_lines: Sequence[Line]) -> list[Change]:
    """Return the replacement of each line by each peer line of its kind, wherever that is."""
    return [
        make_replacement(lines, i, peer_line)
        for i, line in enumerate(lines)
        for peer_line in peer_lines
        if line.keyword == peer_line.keyword not in _DEFINITION_KEYWORDS
        and line.is_header == peer_line.is_header
        and compute_text_similarity(line.text, peer_line.text) > 0.4
        and line.text != peer_line.text
    ]


def make_replacement(lines: Sequence[Line], index: int, peer_line: Line) -> Change:
    """Return the change that gives the line at `index` the text of `peer_line`."""
    return Change(index, index + 1, (Line(lines[index].depth, peer_line.text),))


def is_bypass(
    lines: Sequence[Line], patched_lines: Sequence[Line], variables: frozenset[str]
) -> bool:
    """Return whether the patch leaves some of the student's code unreachable or unused.

    Such a patch passes because it brings its own solution, and so does not indicate the fault.
    """
    kept_lines = [line for line in patched_lines if line.number]
    assigned_names = {_get_target(line) for line in kept_lines} & variables
    lost_names = _collect_live_names(lines) - _collect_live_names(patched_lines)
    adds_dead_code = _count_unreachable(patched_lines) > _count_unreachable(lines)
    return bool(assigned_names & lost_names) or adds_dead_code


def _get_target(line: Line) -> str:
    """Return the name that a simple statement assigns to, or calls a method of."""
    return "" if line.keyword else line.tokens[0]


def _collect_live_names(lines: Sequence[Line]) -> set[str]:
    """Return the tokens on which the result depends, through assignments and enclosing headers."""
    dependencies, headers = [], list[Line]()
    for line in lines:
        headers = [header for header in headers if header.depth < line.depth]
        tokens = {token for enclosing in (*headers, line) for token in enclosing.tokens}
        if line.is_header:
            headers.append(line)
        else:
            is_output = line.keyword in _JUMP_KEYWORDS or line.tokens[0] == "yield"
            dependencies.append(("" if is_output else _get_target(line), tokens))
    live_names, previous_count = {"", *lines[0].tokens}, 0  # An argument can be updated in place.
    while len(live_names) > previous_count:
        previous_count = len(live_names)
        live_names.update(*(tokens for target, tokens in dependencies if target in live_names))
    return live_names


def _count_unreachable(lines: Sequence[Line]) -> int:
    return sum(
        line.keyword in _JUMP_KEYWORDS and next_line.depth >= line.depth
        for line, next_line in pairwise(lines)
    )


def _split_blocks(lines: Sequence[Line], start: int, end: int) -> Iterator[tuple[int, int]]:
    """Split a range of `lines` into whole statements. A header stands alone if its body goes on."""
    while start < end:
        block_end = find_block_end(lines, start)
        block_end = block_end if block_end <= end else start + 1
        yield start, block_end
        start = block_end


def _score_match(line: Line, peer_line: Line) -> float:
    """Return how well two lines correspond. A negative score prevents the match."""
    keywords = {line.keyword, peer_line.keyword}
    is_same_kind = len(keywords) == 1 or keywords == {"if", "elif"}
    if line.is_header != peer_line.is_header or (
        not is_same_kind and keywords.intersection(_DEFINITION_KEYWORDS)
    ):
        return -1
    similarity = compute_text_similarity(line.text, peer_line.text)
    return similarity**2 + 0.4 * is_same_kind + 0.3 * (line.depth == peer_line.depth) - 0.25


def _align_lines(lines: Sequence[Line], peer_lines: Sequence[Line]) -> list[tuple[int, int]]:
    """Return the index pairs of the order-preserving matching that has the highest score."""
    totals = [[0.0] * (len(peer_lines) + 1) for _ in range(len(lines) + 1)]
    for i, line in enumerate(lines):
        for j, peer_line in enumerate(peer_lines):
            matched_total = totals[i][j] + _score_match(line, peer_line)
            totals[i + 1][j + 1] = max(matched_total, totals[i][j + 1], totals[i + 1][j])
    matches, i, j = [], len(lines), len(peer_lines)
    while i and j:
        if totals[i][j] == totals[i - 1][j]:
            i -= 1
        elif totals[i][j] == totals[i][j - 1]:
            j -= 1
        else:
            i, j = i - 1, j - 1
            matches.append((i, j))
    return matches[::-1]
