"""Store each question's rubric and each answer's selected items, and compute scores from them.

A cell key is `notebook/grade_id`. The caller commits.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated

from nbgrader.api import Gradebook, SubmittedAssignment
from sqlalchemy import bindparam, delete, insert, select

from autograder.gradebook.repository import build_submission_filter
from autograder.gradebook.schema import RUBRIC_ITEMS, RUBRIC_SELECTIONS, has_table
from autograder.gradebook.status import LabSummary
from autograder.utils.storage import JsonFormat, Key


@dataclass(frozen=True)
class RubricItem:
    """One criterion of a question's rubric."""

    number: int  # Unique within its question, and never reused.
    points: float
    description: str  # For the student, in Markdown.
    is_removed: bool = False  # A removed item is kept so that the removal can be undone.


@dataclass(frozen=True)
class RubricSelection:
    """The rubric items behind a manual score. It is obsolete once formgrader changes the score."""

    item_numbers: Annotated[list[int], Key("numbers")]
    adjustment: Annotated[float, Key("adjustment")]  # Points beyond the sum of the items.
    points: Annotated[float, Key("points")]  # The resulting score.

    def matches_score(self, score: float | None) -> bool:
        """Return whether `score` equals the points of this selection."""
        return score is not None and abs(score - self.points) < 1e-6


_SELECTION_FORMAT = JsonFormat(RubricSelection, remedy="Restore gradebook.db from a backup.")


def load_rubrics(gradebook: Gradebook, lab: str) -> dict[str, list[RubricItem]]:
    """Return the stored rubrics of `lab`, by cell key.

    A rubric is stored when it is first used or edited. Until then it comes from the marking guide.
    """
    rubrics = defaultdict(list)
    if has_table(gradebook, RUBRIC_ITEMS):
        query = (
            select(RUBRIC_ITEMS).where(RUBRIC_ITEMS.c.lab == lab).order_by(RUBRIC_ITEMS.c.number)
        )
        for row in gradebook.db.execute(query):
            rubrics[row.cell].append(RubricItem(row.number, row.points, row.sentence, row.removed))
    return dict(rubrics)


def save_rubric(gradebook: Gradebook, lab: str, cell_key: str, rubric: list[RubricItem]) -> None:
    """Replace the rubric of `cell_key`."""
    RUBRIC_ITEMS.create(gradebook.db.connection(), checkfirst=True)
    gradebook.db.execute(delete(RUBRIC_ITEMS).filter_by(lab=lab, cell=cell_key))
    if rubric:
        rows = [
            {
                "lab": lab,
                "cell": cell_key,
                "number": item.number,
                "points": item.points,
                "sentence": item.description,
                "removed": item.is_removed,
            }
            for item in rubric
        ]
        gradebook.db.execute(insert(RUBRIC_ITEMS), rows)


def load_rubric_selections(
    gradebook: Gradebook, lab: str, students: Collection[str] | None = None
) -> dict[tuple[str, str], RubricSelection]:
    """Return the selections by student id and cell key, for `students` (None: all)."""
    rows = gradebook.db.execute(
        select(SubmittedAssignment.student_id, RUBRIC_SELECTIONS.c.cell, RUBRIC_SELECTIONS.c.data)
        .join(RUBRIC_SELECTIONS, RUBRIC_SELECTIONS.c.submission_id == SubmittedAssignment.id)
        .where(*build_submission_filter(lab, students))
    )
    return {
        (student, cell_key): _SELECTION_FORMAT.deserialize(
            data, f"The rubric mark of {student} in {cell_key}"
        )
        for student, cell_key, data in rows
    }


def save_rubric_selections(
    gradebook: Gradebook, selections: Mapping[tuple[str, str], RubricSelection | None]
) -> None:
    """Replace the stored `selections`, keyed by submission id and cell key. None deletes one."""
    if keys := [{"id": submission_id, "key": cell_key} for submission_id, cell_key in selections]:
        statement = delete(RUBRIC_SELECTIONS).filter_by(
            submission_id=bindparam("id"), cell=bindparam("key")
        )
        gradebook.db.execute(statement, keys)
    rows = [
        {
            "submission_id": submission_id,
            "cell": cell_key,
            "data": _SELECTION_FORMAT.serialize(selection),
        }
        for (submission_id, cell_key), selection in selections.items()
        if selection
    ]
    if rows:
        gradebook.db.execute(insert(RUBRIC_SELECTIONS), rows)


def get_selected_items(
    rubric: Iterable[RubricItem], item_numbers: Collection[int]
) -> list[RubricItem]:
    """Return the items of `rubric` that are in `item_numbers` and have not been removed."""
    return [item for item in rubric if item.number in item_numbers and not item.is_removed]


def compute_rubric_score(
    items: Iterable[RubricItem], adjustment: float, max_points: float
) -> float:
    """Return the sum of `items` and `adjustment`, clamped to between 0 and `max_points`.

    A sum within rounding of `max_points` counts as `max_points`, so three items of 0.333 give 1.
    """
    points = round(sum(item.points for item in items) + adjustment, 6)
    return max_points if round(points - max_points, 2) >= 0 else max(points, 0.0)


def load_or_create_rubric(
    gradebook: Gradebook, lab: str, cell_key: str, default_rubric: list[RubricItem]
) -> list[RubricItem]:
    """Return the stored rubric, storing `default_rubric` if there is none. Needs a transaction."""
    if stored_rubric := load_rubrics(gradebook, lab).get(cell_key):
        return stored_rubric
    save_rubric(gradebook, lab, cell_key, default_rubric)
    return default_rubric


def load_rubric_feedback(
    gradebook: Gradebook, lab_summary: LabSummary
) -> dict[tuple[str, str], list[tuple[RubricItem, bool]]]:
    """Return (item, is_selected) pairs for feedback, by student id and cell key.

    Omit stale scores, and scores that were entered as a number without the rubric.
    """
    rubrics = load_rubrics(gradebook, lab_summary.lab)
    results = {summary.student.id: summary.results for summary in lab_summary.students}
    feedback = {}
    for (student, cell_key), selection in load_rubric_selections(
        gradebook, lab_summary.lab
    ).items():
        result = results.get(student, {}).get(cell_key)
        items = [item for item in rubrics.get(cell_key, []) if not item.is_removed]
        uses_rubric = get_selected_items(items, selection.item_numbers) or not selection.points
        if result and selection.matches_score(result.manual_score) and items and uses_rubric:
            feedback[student, cell_key] = [
                (item, item.number in selection.item_numbers) for item in items
            ]
    return feedback
