"""Select the attempt that counts, for each test that a notebook checks more than once.

Both the grader and pytest use this module. Only execution shows which attempt passes, so the caller
supplies a function that runs the notebook.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from gdutils.notebook.cells import Cell
from gdutils.notebook.repair import RepairedNotebook, repair_notebook

RunResult = TypeVar("RunResult")


@dataclass(frozen=True)
class NotebookVariant(Generic[RunResult]):
    """Hold a notebook as repaired for one choice of attempts, and the result of running it."""

    repaired: RepairedNotebook
    result: RunResult
    credits: Mapping[str, float]  # By test ID: the fraction of its points that it earned.


@dataclass(frozen=True)
class AttemptSelection(Generic[RunResult]):
    """Hold the variants that were run. The first uses the last checked attempt at every test."""

    variants: list[NotebookVariant[RunResult]]

    @property
    def best_variant(self) -> NotebookVariant[RunResult]:
        """Return the first variant with the most credit, which is the one to display."""
        return max(self.variants, key=lambda variant: sum(variant.credits.values()))

    def get_variant(self, test_id: str) -> NotebookVariant[RunResult]:
        """Return the variant whose result counts for `test_id`. A tie goes to `best_variant`."""
        return max(
            [self.best_variant, *self.variants], key=lambda variant: variant.credits[test_id]
        )


def select_attempts(
    template: Sequence[Cell],
    repaired: RepairedNotebook,
    run_notebook: Callable[[RepairedNotebook], NotebookVariant[RunResult]],
) -> AttemptSelection[RunResult]:
    """Run `repaired`, then its other checked attempts while any test lacks full credit."""
    current_variant = run_notebook(repaired)
    if not repaired.checkpoints or min(current_variant.credits.values()) == 1:
        return AttemptSelection([current_variant])
    variants = {_list_tested_code(repaired): current_variant}

    def run_variant(choices: Mapping[str, int], skip_later: bool) -> NotebookVariant[RunResult]:
        candidate = repair_notebook(template, repaired.submitted_cells, choices, skip_later)
        key = _list_tested_code(candidate)
        if key not in variants:
            variants[key] = run_notebook(candidate)
        return variants[key]

    # First run the notebook in its own order, so whatever passes at the lab's checks is kept.
    default_choices = {test_id: indices[0] for test_id, indices in repaired.checkpoints.items()}
    if min(run_variant(default_choices, skip_later=False).credits.values()) < 1:
        choices: dict[str, int] = {}
        for test_id, indices in repaired.checkpoints.items():
            for index in indices:
                if current_variant.credits[test_id] == 1:
                    break
                variant = run_variant(choices | {test_id: index}, skip_later=True)
                if variant.credits[test_id] > current_variant.credits[test_id]:
                    choices[test_id], current_variant = index, variant
    return AttemptSelection(list(variants.values()))


def _list_tested_code(repaired: RepairedNotebook) -> tuple[tuple[str, str], ...]:
    """Return the cells that can affect a test. Variants with equal cells share one run."""
    cells = repaired.runnable_cells
    last_test_index = max(index for index, cell in enumerate(cells) if cell.is_test)
    return tuple((cell.grade_id, cell.source) for cell in cells[: last_test_index + 1])
