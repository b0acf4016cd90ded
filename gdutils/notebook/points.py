"""Load lab outlines, and compute the points that a notebook has earned so far.

An outline holds a lab's cells as they were released, and is stored with the lab's case files.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gdutils.checking.answer_files import has_only_imports
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.loader import find_case_files, find_lab_name, get_cases_directory, load_suite
from gdutils.checking.models import CHECK_ERROR
from gdutils.notebook.cells import Cell, read_cells
from gdutils.notebook.check_cells import split_test_source


def find_outline_paths() -> dict[str, Path]:
    """Return the path of each outline, by lab name."""
    return {path.stem: path for path in sorted(get_cases_directory().glob("*.json"))}


def load_outline(lab: str) -> list[Cell]:
    """Return the released cells of `lab`."""
    return read_cells(find_outline_paths()[lab].read_bytes())


def load_provided_code(exercise_names: Iterable[str]) -> list[str]:
    """Return the source of each released code cell in the lab that has `exercise_names`."""
    lab = find_lab_name(exercise_names)
    if lab not in find_outline_paths():
        return []
    return [cell.source for cell in load_outline(lab) if cell.cell_type == "code"]


@dataclass(frozen=True)
class GradedPart:
    """Describe a test cell or a manually graded cell."""

    name: str
    points: float
    checks: dict[str, str]  # The answer expression, by exercise name.
    is_manually_graded: bool
    is_answer: bool
    has_only_checks: bool  # Its checks alone determine its score.
    is_concealed: bool = False  # Its checks test only the form of an answer.
    grade_id: str = ""


@dataclass(frozen=True)
class PointsSummary:
    """Hold a notebook's points so far, and the parts that are not included in them."""

    earned_points: float
    checkable_points: float  # The maximum for parts that have only checks.
    unfinished_parts: list[GradedPart]  # Parts with a failed or unattempted check.
    manual_parts: list[GradedPart]
    other_test_parts: list[GradedPart]
    check_error_parts: list[GradedPart]  # Parts that lack points only because of a check error.
    concealed_parts: Sequence[GradedPart] = ()

    def format_headline(self) -> str:
        """Return the summary line that students see."""
        message = (
            f"{self.earned_points:g} of {format_points(self.checkable_points)} for code so far."
        )
        if self.concealed_parts:
            message += f" {sum_points(self.concealed_parts):g} more will be known after grading."
        if self.manual_parts:
            message += f" {sum_points(self.manual_parts):g} more will be marked by a person."
        if self.other_test_parts:
            message += f" {sum_points(self.other_test_parts):g} more will come from other tests."
        if self.check_error_parts:
            error_points = sum_points(self.check_error_parts)
            message += f" {error_points:g} more could not be checked: tell your instructor."
        return message


def list_graded_parts(cells: Sequence[Cell]) -> list[GradedPart]:
    """Return a part for each test cell and manually graded cell in `cells`."""
    exercise_names, parts = tuple(find_case_files()), []
    for cell in cells:
        if cell.is_test or cell.is_manually_graded:
            checks, other_source = (
                split_test_source(cell.source, exercise_names) if cell.is_test else ({}, "")
            )
            parts.append(
                GradedPart(
                    name=", ".join(checks) or cell.grade_id,
                    points=cell.points,
                    checks=checks,
                    is_manually_graded=cell.is_manually_graded,
                    is_answer=cell.is_answer,
                    has_only_checks=bool(checks) and has_only_imports(other_source),
                    is_concealed=any(map(is_concealed, checks)),
                    grade_id=cell.grade_id,
                )
            )
    return parts


def is_concealed(exercise_name: str) -> bool:
    """Return whether the check of `exercise_name` tests only the form of an answer."""
    with suppress(ValueError):  # The check itself reports a damaged case file.
        return not get_exercise_type(load_suite(exercise_name)).reveals_result
    return False


def summarize_points(parts: Sequence[GradedPart], statuses: Mapping[str, str]) -> PointsSummary:
    """Return the points for `parts`, given the check `statuses` by exercise name."""
    unfinished_parts, error_parts = [], []
    for part in parts:
        failure_statuses = {statuses[name] for name in part.checks} - {"passed"}
        if failure_statuses == {CHECK_ERROR}:
            error_parts.append(part)
        elif failure_statuses:
            unfinished_parts.append(part)
    automatic_parts = [
        part
        for part in parts
        if not (part.is_manually_graded or part.is_concealed or part in error_parts)
    ]
    checkable_parts = [part for part in automatic_parts if part.has_only_checks]
    return PointsSummary(
        earned_points=sum_points(part for part in checkable_parts if part not in unfinished_parts),
        checkable_points=sum_points(checkable_parts),
        unfinished_parts=unfinished_parts,
        manual_parts=[part for part in parts if part.is_manually_graded],
        other_test_parts=[part for part in automatic_parts if not part.has_only_checks],
        check_error_parts=error_parts,
        concealed_parts=[part for part in parts if part.is_concealed],
    )


def find_unanswered_parts(
    parts: Sequence[GradedPart], attempted_ids: Collection[str]
) -> list[GradedPart]:
    """Return the blank, manually graded answers. Tasks have no answer cell, so are excluded."""
    return [
        part
        for part in parts
        if part.is_manually_graded and part.is_answer and part.name not in attempted_ids
    ]


def sum_points(parts: Iterable[GradedPart]) -> float:
    """Return the total points of `parts`."""
    return sum(part.points for part in parts)


def format_points(points: float) -> str:
    """Return `points` with its unit, such as "1 point" or "2.5 points"."""
    return "1 point" if points == 1 else f"{points:g} points"
