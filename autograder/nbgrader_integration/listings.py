"""Patch `NbGraderAPI`, so that formgrader's lists show the statuses and scores of `LabSummary`."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from functools import partial
from typing import Any

from nbgrader.apps.api import NbGraderAPI
from nbgrader.utils import temp_attrs

from autograder.course.directory import Course
from autograder.course.timestamps import parse_submission_time
from autograder.gradebook.graded_cells import GradedCell, list_reported_labs
from autograder.gradebook.status import LabSummary, Status, SubmissionSummary, load_lab_summary
from autograder.nbgrader_integration.patching import wrap_method
from autograder.worker.job import TIMESTAMP_FILENAME

_wrap_api = partial(wrap_method, get_config=lambda api: api.config or api.coursedir.config)
_original_get_students = NbGraderAPI.get_students
Row = dict[str, Any]
_SCORE_KEYS = ("score", "code_score", "written_score", "task_score")


# nbgrader's versions of the next two methods find nothing if the course's path contains a `[`.
@_wrap_api(NbGraderAPI, "get_source_assignments")
def _get_source_assignments(course: Course, original: Any, api: Any) -> set[str]:
    return set(course.list_labs())


@_wrap_api(NbGraderAPI, "get_submitted_students")
def _get_submitted_students(
    course: Course, original: Any, api: Any, assignment_id: str
) -> set[str]:
    labs = course.list_labs() if assignment_id == "*" else [assignment_id]
    return {student for lab in labs for student in course.list_submitters(lab)}


@_wrap_api(NbGraderAPI, "get_submitted_timestamp")
def _get_submitted_timestamp(
    course: Course, original: Any, api: Any, assignment_id: str, student_id: str
) -> datetime | None:
    path = course.get_directory("submitted", assignment_id, student_id) / TIMESTAMP_FILENAME
    try:
        return parse_submission_time(path.read_bytes(), course)
    except (OSError, ValueError):
        return None


@_wrap_api(NbGraderAPI, "get_autograded_students")
def _get_autograded_students(
    course: Course, original: Any, api: Any, assignment_id: str
) -> set[str]:
    return _LabScores(course, assignment_id).get_graded_students()


@_wrap_api(NbGraderAPI, "get_assignment")
def _get_assignment(
    course: Course, original: Any, api: Any, assignment_id: str, released: set[str] | None = None
) -> Row | None:
    row = original(api, assignment_id, released)
    return row and row | _LabScores(course, assignment_id).compute_averages()


@_wrap_api(NbGraderAPI, "get_notebooks")
def _get_notebooks(course: Course, original: Any, api: Any, assignment_id: str) -> list[Row]:
    scores = _LabScores(course, assignment_id)
    return [row | scores.compute_averages(row["name"]) for row in original(api, assignment_id)]


@_wrap_api(NbGraderAPI, "get_submissions")
def _get_submissions(course: Course, original: Any, api: Any, assignment_id: str) -> list[Row]:
    scores = _LabScores(course, assignment_id)
    graded_students = scores.get_graded_students()
    get_students = partial(_original_get_students, api)  # The term totals are not needed.
    with temp_attrs(
        api, get_autograded_students=lambda _: graded_students, get_students=get_students
    ):
        return [scores.update_row(row) for row in original(api, assignment_id)]


@_wrap_api(NbGraderAPI, "get_submission")
def _get_submission(
    course: Course,
    original: Any,
    api: Any,
    assignment_id: str,
    student_id: str,
    ungraded: set[str] | None = None,
    students: Any = None,
) -> Row | None:
    if ungraded is not None:  # From `get_submissions`, which updates the row itself.
        return original(api, assignment_id, student_id, ungraded, students)
    scores = _LabScores(course, assignment_id, [student_id])
    with temp_attrs(api, get_autograded_students=lambda _: scores.get_graded_students()):
        row = original(api, assignment_id, scores.get_submitter(student_id), students=students)
    return row and scores.update_row(row) | {"student": student_id}


@_wrap_api(NbGraderAPI, "get_student_submissions")
def _get_student_submissions(course: Course, original: Any, api: Any, student_id: str) -> list[Row]:
    """Include the labs that were moved out of source/, as the student's total does."""
    with course.open_gradebook() as gradebook:
        labs = {*course.list_labs(), *list_reported_labs(course, gradebook)}
    with temp_attrs(api, get_source_assignments=lambda: labs):
        return original(api, student_id)


@_wrap_api(NbGraderAPI, "get_notebook_submissions")
def _get_notebook_submissions(
    course: Course, original: Any, api: Any, assignment_id: str, notebook_id: str
) -> list[Row]:
    scores = _LabScores(course, assignment_id)
    return [
        scores.update_row(row, notebook_id) for row in original(api, assignment_id, notebook_id)
    ]


@_wrap_api(NbGraderAPI, "get_student_notebook_submissions")
def _get_student_notebook_submissions(
    course: Course, original: Any, api: Any, student_id: str, assignment_id: str
) -> list[Row]:
    scores = _LabScores(course, assignment_id, [student_id])
    rows = original(api, scores.get_submitter(student_id), assignment_id)
    return [scores.update_row(row, row["name"]) for row in rows]


@_wrap_api(NbGraderAPI, "get_students")
def _get_students(course: Course, original: Any, api: Any) -> list[Row]:
    totals = _compute_totals(course)
    return [row | {"score": totals[row["id"]]} for row in original(api)]


@_wrap_api(NbGraderAPI, "get_student")
def _get_student(
    course: Course, original: Any, api: Any, student_id: str, submitted: set[str] | None = None
) -> Row | None:
    row = original(api, student_id, submitted)
    return row and row | {"score": _compute_totals(course, [student_id])[student_id]}


def _compute_totals(course: Course, students: Collection[str] | None = None) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    with course.open_gradebook() as gradebook:
        for assignment in gradebook.assignments:
            lab_summary = load_lab_summary(course, gradebook, assignment.name, students)
            for summary in lab_summary.students + lab_summary.members:
                student_id = summary.student.id
                totals[student_id] = round(totals[student_id] + summary.net_score, 6)
    return totals


class _LabScores:
    """One lab's scores under formgrader's keys. Empty for a lab that is not in the gradebook."""

    def __init__(self, course: Course, lab: str, students: Collection[str] | None = None) -> None:
        self.lab = LabSummary(lab, None, [], [])
        with course.open_gradebook() as gradebook:
            if lab in {assignment.name for assignment in gradebook.assignments}:
                self.lab = load_lab_summary(course, gradebook, lab, students)
        self.standings = {summary.student.id: summary for summary in self.lab.students}

    def get_graded_students(self) -> set[str]:
        return {name for name, summary in self.standings.items() if summary.is_current}

    def get_submitter(self, student_id: str) -> str:
        """Return the id of the group that submitted for `student_id`, or else `student_id`."""
        groups = {member.student.id: member.group for member in self.lab.members}
        return groups.get(student_id) or student_id

    def update_row(self, row: Row, notebook: str = "") -> Row:
        """Return the row of a submission, or of its `notebook`, with the current scores."""
        if not row["id"] or not (summary := self.standings.get(row["student"])):
            return row
        is_final = all(summary.results[cell.key].is_final for cell in self._get_cells(notebook))
        needs_manual_grade = summary.status is Status.NOT_GRADED or not is_final
        scores = self._compute_scores(summary, notebook)
        return row | scores | {"needs_manual_grade": needs_manual_grade}

    def compute_averages(self, notebook: str = "") -> Row:
        """Return the mean total and subtotals of the graded submissions."""
        summaries = (self.standings[name] for name in self.get_graded_students())
        rows = [self._compute_scores(summary, notebook) for summary in summaries]
        return {
            f"average_{key}": round(sum(row[key] for row in rows) / (len(rows) or 1), 6)
            for key in _SCORE_KEYS
        }

    def _compute_scores(self, summary: SubmissionSummary, notebook: str) -> dict[str, float]:
        """Formgrader has no penalty column, so each subtotal loses its share of the penalty."""
        points = dict.fromkeys(_SCORE_KEYS, 0.0)
        for cell in self._get_cells(notebook):
            for key in ("score", f"{cell.category}_score"):
                points[key] += summary.results[cell.key].score or 0.0
        penalty = summary.penalties.get(notebook, 0.0) if notebook else summary.penalty
        kept_fraction = 1 - penalty / points["score"] if penalty else 1
        return {key: round(value * kept_fraction, 6) for key, value in points.items()}

    def _get_cells(self, notebook: str) -> list[GradedCell]:
        return [cell for cell in self.lab.cells if notebook in ("", cell.notebook)]
