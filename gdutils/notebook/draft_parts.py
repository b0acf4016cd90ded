"""Count the points of an imported lab by its original tests, and not by its drafted specs."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from gdutils.checking.loader import load_suite
from gdutils.notebook.cells import Cell
from gdutils.notebook.points import GradedPart
from gdutils.notebook.repair.original_notebook import IMPORTED_KEY

# The import sets this field of a test that has no hidden part and gives no partial credit.
PUBLIC_TEST_KEY = "is_public"


def exclude_draft_checks(parts: Sequence[GradedPart]) -> list[GradedPart]:
    """Return `parts` without the checks of drafts, whose cells are scored by their other tests."""
    results = []
    for part in parts:
        checks = {name: part.checks[name] for name in part.checks if not load_suite(name).is_draft}
        has_only_checks = part.has_only_checks and checks == part.checks
        results.append(replace(part, checks=checks, has_only_checks=has_only_checks))
    return results


def list_public_tests(cells: Sequence[Cell]) -> list[Cell]:
    """Return the imported test cells whose result in a student's run determines their score."""
    return [
        cell
        for cell in cells
        if cell.is_test and cell.gdlabs_metadata.get(IMPORTED_KEY, {}).get(PUBLIC_TEST_KEY)
    ]


def include_tests(parts: Sequence[GradedPart], grade_ids: Collection[str]) -> list[GradedPart]:
    """Return `parts`, in which each test cell in `grade_ids` counts as a check with that name."""
    return [
        replace(part, checks=part.checks | {part.grade_id: ""}, has_only_checks=True)
        if part.grade_id in grade_ids
        else part
        for part in parts
    ]
