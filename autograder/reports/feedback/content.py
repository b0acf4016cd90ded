"""Build the content of one student's feedback, independently of its output format.

An autograded notebook also contains marking schemes, and hidden tests if stock nbgrader wrote it,
so only the student's cells are taken from it. The lab's text always comes from release/.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from textwrap import dedent

from autograder.gradebook.cell_results import CellResult
from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.manual_grades import is_notebook_unread
from autograder.gradebook.rubrics import RubricItem
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary
from autograder.markup.notebooks import find_prompt, read_notebook
from autograder.quiz.storage import QuizResult
from autograder.utils.text import format_full_name, replace_control_characters
from gdutils.analysis.names import parse_cell
from gdutils.checking.models import DEFAULT_ADVICE
from gdutils.notebook.cells import Cell, normalize_text, read_cells
from gdutils.notebook.check_cells import iter_check_calls
from gdutils.notebook.points import format_points

SourceLine = tuple[int, str]  # The line's number in its cell (0 if unknown), and its text.
# Rubric items and whether each is selected, by student id and cell key.
RubricFeedback = Mapping[tuple[str, str], list[tuple[RubricItem, bool]]]
_MANUAL_GRADING_NOTICE = Cell(
    "markdown", "The grader could not run this notebook, so your instructor marked it by hand."
)


@dataclass(frozen=True)
class DisplayedCell:
    """Hold a cell to display, with its faulty lines."""

    cell: Cell
    highlighted_lines: tuple[int, ...] = ()  # Line numbers, counted from 1.


class ReleasedNotebook:
    """Index the cells of a released notebook."""

    def __init__(self, path: Path) -> None:
        self.cells = read_notebook(path)
        self.sources = {cell.source.strip() for cell in self.cells} | {""}
        self.cell_by_id = {cell.grade_id: cell for cell in self.cells if cell.grade_id}
        self.prompt_by_id = {  # A task cell is its own prompt.
            cell.grade_id: find_prompt(self.cells, index) if cell.is_answer else cell
            for index, cell in enumerate(self.cells)
            if cell.is_manually_graded
        }


class StudentCells:
    """Assign the student's cells in an autograded notebook to feedback sections."""

    def __init__(self, content: bytes, released: ReleasedNotebook) -> None:
        self.cells = read_cells(content)
        self.index_by_id = {
            cell.grade_id: index for index, cell in enumerate(self.cells) if cell.grade_id
        }
        self.notices = [cell for cell in self.cells if cell.gdlabs_metadata.get("notice")]
        self.module_highlights: dict[int, set[int]] = {  # By index of an answer module's cell.
            index: set()
            for index, cell in enumerate(self.cells)
            if cell.gdlabs_metadata.get("module") and cell.cell_type == "code"
        }
        self.student_indices = [
            index
            for index, cell in enumerate(self.cells)
            if (cell.is_answer or not cell.grade_id)
            and cell not in self.notices
            and not cell.gdlabs_metadata.get("module")
            and cell.source.strip() not in released.sources
        ]
        self.unassigned_indices = set(self.student_indices)

    def assign_cells(
        self, answer_ids: Collection[str], faulty_lines: Iterable[SourceLine] = ()
    ) -> list[DisplayedCell]:
        """Assign and return the cells in `answer_ids`, adjacent added cells and faulty cells."""
        indices: set[int] = set()
        for grade_id in answer_ids:
            index = self.index_by_id.get(grade_id)
            if index is None:
                continue
            indices |= {index}.intersection(self.student_indices)
            indices.update(takewhile(self._is_added, range(index + 1, len(self.cells))))
            if self.cells[index].is_answer:
                indices.update(takewhile(self._is_added, range(index - 1, -1, -1)))
        # Of two copies of a function, the later one is the one that ran.
        search_order = [*sorted(indices, reverse=True), *reversed(self.student_indices)]
        search_order += self.module_highlights
        highlights: dict[int, set[int]] = defaultdict(set)
        for number, text in faulty_lines:
            matches = [
                (index, line)
                for index in search_order
                for line in _find_line_numbers(self.cells[index], text)
            ]
            # The line number distinguishes between lines with equal text.
            matches = [(index, line) for index, line in matches if line == number] or matches
            if matches:
                index, line = matches[0]
                (self.module_highlights if index in self.module_highlights else highlights)[
                    index
                ].add(line)
        indices.update(highlights)
        self.unassigned_indices -= indices
        return [
            DisplayedCell(self.cells[index], tuple(sorted(highlights[index])))
            for index in sorted(indices)
        ]

    def get_unassigned_cells(self) -> list[DisplayedCell]:
        """Return the student's cells that `assign_cells` has not returned."""
        return [DisplayedCell(self.cells[index]) for index in sorted(self.unassigned_indices)]

    def get_modules(self) -> dict[str, DisplayedCell]:
        """Return the student's answer modules by file name, with the faulty lines of all tests."""
        return {
            self.cells[index].gdlabs_metadata["module"]: DisplayedCell(
                self.cells[index], tuple(sorted(lines))
            )
            for index, lines in self.module_highlights.items()
        }

    def _is_added(self, index: int) -> bool:
        return index in self.unassigned_indices and not self.cells[index].is_answer


def _find_line_numbers(cell: Cell, text: str) -> tuple[int, ...]:
    lines = cell.source.split("\n") if cell.cell_type == "code" else []
    return tuple(number for number, line in enumerate(lines, 1) if line.strip() == text.strip())


@dataclass(frozen=True)
class FailureDetails:
    """Describe a failed test, using only data from the run without hidden inputs."""

    message: str = ""
    failing_call: str = ""
    faulty_lines: Sequence[SourceLine] = ()
    test_cell: Cell | None = None  # A custom test cell as released, with its output.


@dataclass(frozen=True)
class FeedbackSection:
    """Hold the feedback on one graded cell."""

    cell: GradedCell
    title: str
    result: CellResult
    failure: FailureDetails
    prompt: Cell | None
    answer_cells: list[DisplayedCell]
    rubric_items: list[tuple[RubricItem, bool]]  # Each item, and whether it is selected.

    @property
    def rubric_lines(self) -> list[tuple[str, str, bool]]:
        """List each item's points, its Markdown, and whether the student earned it.

        A deduction is never earned, and is listed only if it was applied.
        """
        lines = []
        for item, is_selected in self.rubric_items:
            if is_selected:
                lines.append((f"{item.points:+g}", item.description, item.points >= 0))
            elif item.points > 0:
                lines.append((f"0 of {_format_number(item.points)}", item.description, False))
        return lines

    @property
    def state(self) -> str:
        """Return the section's CSS class: "open" (not final), "full" or "short"."""
        if not self.result.is_final:
            return "open"
        points_after_deduction = self._earned_points + min(self.result.extra_credit, 0.0)
        return "full" if points_after_deduction >= self.cell.points else "short"

    @property
    def points_text(self) -> str:
        """Return the score and the maximum as text."""
        if self.result.score is None:
            return f"? / {_format_number(self.cell.points)}"
        points = f"{_format_number(self.result.score)} / {_format_number(self.cell.points)}"
        return points if self.result.is_final else f"{points} so far"

    @property
    def remarks(self) -> list[str]:
        """Return the diagnosis and the explanations of the score."""
        result, messages = self.result, []
        if result.stale_grade:
            messages.append("Not final: your instructor has yet to mark this again.")
        elif result.score is None:
            messages.append("Not marked yet, so not in the score above.")
        elif (
            result.manual_score is not None
            and result.auto_score is not None
            and not self.cell.is_manually_graded
        ):
            messages.append("Your instructor set this mark, in place of the automatic one.")
        if result.is_blank and result.score is not None and not self._earned_points:
            messages.append("Not attempted.")
        messages += filter(None, [self.failure.message])
        rubric_total = round(
            sum(item.points for item, is_selected in self.rubric_items if is_selected), 9
        )
        if self.rubric_items and rubric_total != self._earned_points:
            messages.append(
                f"The lines below add up to {_format_number(rubric_total)}, "
                f"and the mark was set to {_format_number(self._earned_points)}."
            )
        if result.extra_credit and result.score is not None:
            messages.append(
                f"You earned {_format_points(self._earned_points)} here, "
                f"{_describe_extra_credit(result.extra_credit)}."
            )
        return messages

    @property
    def comments(self) -> list[str]:
        """Return the instructor's comments, in Markdown."""
        return list(filter(None, [self.result.credit_comment, *self.result.comments.values()]))

    @property
    def _earned_points(self) -> float:
        return round((self.result.score or 0.0) - self.result.extra_credit, 9)


@dataclass(frozen=True)
class NotebookFeedback:
    """Hold the feedback on one notebook of the lab."""

    name: str
    notices: list[Cell]
    sections: list[FeedbackSection]
    other_cells: list[DisplayedCell]  # The student's cells that belong to no section.
    modules: dict[str, DisplayedCell] = field(default_factory=dict)  # By file name.


@dataclass(frozen=True)
class Feedback:
    """Hold one student's feedback on a lab."""

    lab: LabSummary
    summary: SubmissionSummary
    notebooks: list[NotebookFeedback]
    has_multiple_notebooks: bool
    quiz: QuizResult | None = None
    is_quiz_only: bool = False  # `lab` is the assignment `LAB-quiz`.

    @property
    def student_name(self) -> str:
        """Return the student's full name, or else their id."""
        return replace_control_characters(
            format_full_name(self.summary.student) or self.summary.student.id
        )

    @property
    def score_text(self) -> str:
        """Return the total score as text, saying if it is not final."""
        summary, max_points = self.summary, _format_number(self.lab.points)
        if summary.final_score is not None:
            return f"{_format_number(summary.final_score)} / {max_points}"
        if summary.status is Status.ATTENTION:
            return "No score yet"
        return f"Not final: {_format_number(summary.net_score)} / {max_points} so far"

    @property
    def remarks(self) -> list[str]:
        """Return the explanations of unmarked points, extra credit and any late penalty."""
        summary, results = self.summary, self.summary.results
        if summary.status is Status.ATTENTION:
            return ["Your instructor has to look at this submission first. It is not a zero."]
        messages = []
        if self.has_multiple_notebooks:
            messages.append(f"This is your score for all the notebooks of {self.lab.lab}.")
        if summary.status is Status.TO_MARK:
            unmarked_points = sum(
                cell.points for cell in self.lab.cells if not results[cell.key].is_final
            )
            messages.append(f"Still to be marked: {_format_points(unmarked_points)}.")
        extra_credit = sum(
            result.extra_credit for result in results.values() if result.score is not None
        )
        if extra_credit:
            messages.append(
                f"You earned {_format_points(summary.raw_score - extra_credit)}, "
                f"{_describe_extra_credit(extra_credit)}."
            )
        if summary.penalty:
            messages.append(
                f"Your work was {summary.lateness_text}, "
                f"so a penalty of {_format_points(summary.penalty)} "
                f"is taken off your {_format_number(summary.raw_score)}."
            )
        elif summary.seconds_late:
            messages.append(
                f"Your work was {summary.lateness_text}. Nothing is taken off for that."
            )
        return messages


def build_notebook_feedback(
    name: str,
    content: bytes,
    released: ReleasedNotebook,
    graded_cells: list[GradedCell],
    summary: SubmissionSummary,
    rubrics: RubricFeedback,
) -> NotebookFeedback:
    """Build the feedback on the autograded notebook `content`, which has `graded_cells`."""
    student_cells, sections = StudentCells(content, released), []
    for cell in graded_cells:
        result, index = summary.results[cell.key], student_cells.index_by_id.get(cell.grade_id)
        failure = FailureDetails()
        if index is not None and not cell.is_manually_graded and not result.is_blank:
            failure = _describe_failure(
                student_cells.cells[index], released.cell_by_id.get(cell.grade_id), cell, result
            )
        answer_ids = [key.partition("/")[2] for key in cell.comment_keys]
        title = cell.title.removeprefix(f"{name}/")
        prompt = released.prompt_by_id.get(cell.grade_id)
        answer_cells = student_cells.assign_cells(answer_ids, failure.faulty_lines)
        rubric_items = rubrics.get((summary.student.id, cell.key), [])
        sections.append(
            FeedbackSection(cell, title, result, failure, prompt, answer_cells, rubric_items)
        )
    notices = student_cells.notices
    is_unread = summary.snapshot is not None and is_notebook_unread(summary.snapshot, name)
    if is_unread and all(section.result.is_final for section in sections):
        notices = [_MANUAL_GRADING_NOTICE]  # The grader's notice says that there is no score.
    return NotebookFeedback(
        name, notices, sections, student_cells.get_unassigned_cells(), student_cells.get_modules()
    )


def _describe_failure(
    test_cell: Cell, released_cell: Cell | None, graded_cell: GradedCell, result: CellResult
) -> FailureDetails:
    if (
        result.auto_score is not None
        and result.auto_score >= graded_cell.points
        and not result.cause
    ):
        return FailureDetails()
    if result.auto_score is None and result.manual_score is not None:
        return FailureDetails("Your instructor marked this by hand.")
    errors = [output for output in test_cell.outputs if output.get("output_type") == "error"]
    # Version 0.1 wrote no metadata. Nor does stock nbgrader, whose errors quote hidden tests.
    if not test_cell.gdlabs_metadata:
        check_messages = [
            normalize_text(error.get("evalue"))
            for error in errors
            if error.get("ename") == "CheckFailed"
        ]
        return FailureDetails(
            "The test does not pass.",
            "".join(check_messages),
            test_cell=None if check_messages else released_cell,
        )
    message, details, line = (
        normalize_text(test_cell.gdlabs_metadata.get(key)) for key in ("advice", "details", "line")
    )
    lines = test_cell.gdlabs_metadata.get("lines") or ([(0, line)] if line else [])
    if details:
        return FailureDetails(message or DEFAULT_ADVICE, dedent(details), lines)
    if released_cell is None or result.auto_score is None or _has_only_checks(released_cell.source):
        return FailureDetails(message, faulty_lines=lines)
    outputs = [
        output
        for output in test_cell.outputs
        if output.get("output_type") in ("stream", "display_data")
    ]
    return FailureDetails(
        message, faulty_lines=lines, test_cell=replace(released_cell, outputs=outputs)
    )


def _has_only_checks(source: str) -> bool:
    tree = parse_cell(source)
    return tree is not None and len(list(iter_check_calls(tree))) == len(tree.body) > 0


def _format_number(points: float) -> str:
    return f"{round(points, 6) + 0.0:g}"


def _format_points(points: float) -> str:
    return format_points(round(points, 6) + 0.0)


def _describe_extra_credit(points: float) -> str:
    if points < 0:
        return f"and your instructor took off {_format_points(-points)}"
    return f"and your instructor added {_format_points(points)} of extra credit"
