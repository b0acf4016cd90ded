"""Load a question from source/ and release/, and extract a student's answer from autograded/."""

import json
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from itertools import takewhile
from pathlib import Path

from autograder.authoring.marking_guide import MarkingGuide, parse_code_guide, parse_guide
from autograder.course.directory import Course
from autograder.gradebook.graded_cells import GradedCell
from autograder.gradebook.manual_grades import StoredGrade, is_notebook_unread
from autograder.gradebook.rubrics import RubricItem
from autograder.manual_grading.similarity import compute_short_digest, normalize_answer
from autograder.markup.notebooks import find_prompt, read_notebook
from autograder.utils.errors import UserError
from autograder.worker.job import (
    RECEIPT_FILENAME,
    RESERVED_FILENAMES,
    Submission,
    read_submission_directory,
)
from autograder.worker.sanitization import COPIES_DIRECTORY
from gdutils.notebook.cells import Cell, normalize_text
from gdutils.notebook.check_cells import find_tested_answers


@dataclass(frozen=True)
class Question:
    """Hold a graded cell with its prompt, model answer and marking guide."""

    cell: GradedCell
    prompt: Cell
    model_answer: Cell
    guide: MarkingGuide
    is_task: bool
    stub: str  # The source of the answer cell as released.
    provided_sources: frozenset[str]  # The stripped source of every cell of the lab.

    @property
    def initial_rubric(self) -> list[RubricItem]:
        """Return the rubric in the marking guide, which applies until one is stored."""
        return [RubricItem(number, *line) for number, line in enumerate(self.guide.rubric_items, 1)]


def _find_cell_index(cells: list[Cell], grade_id: str) -> int | None:
    return next((i for i, cell in enumerate(cells) if cell.grade_id == grade_id), None)


def _find_answer_index(cells: list[Cell], test_index: int) -> int:
    """Return the index of the last answer that the cell at `test_index` tests, or `test_index`."""
    return max(find_tested_answers(cells, test_index), default=test_index)


def load_question(course: Course, lab: str, graded_cell: GradedCell) -> Question:
    """Return the question for `graded_cell`. Its texts are empty if source/ lacks the cell."""
    source_cells, released_cells = (
        read_notebook(course.get_directory(step, lab) / f"{graded_cell.notebook}.ipynb")
        for step in ("source", "release")
    )
    provided_sources = frozenset(cell.source.strip() for cell in source_cells + released_cells)
    empty_cell = Cell("markdown", "")
    index = _find_cell_index(source_cells, graded_cell.grade_id)
    if index is None:
        return Question(
            graded_cell, empty_cell, empty_cell, parse_guide(""), False, "", provided_sources
        )
    index = index if graded_cell.is_manually_graded else _find_answer_index(source_cells, index)
    cell = source_cells[index]
    guide = parse_code_guide(cell.source) if cell.cell_type == "code" else parse_guide(cell.source)
    if not graded_cell.is_manually_graded:  # The answer cell's guide does not apply to its test.
        guide = replace(guide, advice="", rubric_items=[])
    model_answer = replace(cell, source=guide.model_answer, outputs=[])
    if cell.nbgrader_metadata.get("task"):
        return Question(graded_cell, model_answer, empty_cell, guide, True, "", provided_sources)
    stub_index = _find_cell_index(released_cells, cell.grade_id)
    stub = "" if stub_index is None else released_cells[stub_index].source
    prompt = find_prompt(source_cells, index) or empty_cell
    return Question(graded_cell, prompt, model_answer, guide, False, stub, provided_sources)


@dataclass(frozen=True)
class Excerpt:
    """Hold the cells of a student's notebook that are displayed for one question."""

    answer_cells: list[Cell]  # The answer cell and adjacent cells that the student added.
    nearby_cells: list[Cell]  # Other student cells in the section, and cells with figures.


@dataclass(frozen=True)
class Answer:
    """Hold the part of an answer that stays in memory for the whole class."""

    text: str
    group_key: str  # A digest. Answers with equal keys are marked together.
    content_key: str  # A digest of the work. It varies in a group of code with equal results.
    nearby_hash: int  # A hash of `Excerpt.nearby_cells`.
    has_non_text_content: bool  # An image or a file, which a sheet cannot display.
    unread_reason: str = ""  # Why the answer's cell may not hold the student's work.


def read_autograded_cells(directory: Path, question: Question) -> list[Cell]:
    """Return the cells of a student's autograded notebook, without the grader's notice.

    A missing or corrupt file has no cells. `get_unread_reason` reports that for this student only,
    so that the rest of the class can be marked.
    """
    try:
        cells = read_notebook(directory / f"{question.cell.notebook}.ipynb")
    except UserError:
        return []
    return [cell for cell in cells if not cell.gdlabs_metadata.get("notice")]


def list_attached_files(directory: Path) -> list[str]:
    """Return the paths of the student's attached files, relative to the autograded `directory`."""
    paths = (directory / COPIES_DIRECTORY).glob("[!.]*")
    return sorted(f"{COPIES_DIRECTORY}/{path.name}" for path in paths)


def is_student_cell(question: Question, cell: Cell) -> bool:
    """Return whether the student added `cell`, or edited it although it is not an answer cell."""
    return not cell.grade_id and cell.source.strip() not in question.provided_sources


def extract_excerpt(question: Question, cells: list[Cell]) -> Excerpt:
    """Select the answer to `question` and its nearby cells from a student's `cells`."""
    is_added = partial(is_student_cell, question)

    def is_displayed(cell: Cell) -> bool:
        return bool(cell.source.strip() if is_added(cell) else get_image_outputs(cell))

    module_cells = [cell for cell in cells if cell.gdlabs_metadata.get("module")]
    cells = [cell for cell in cells if cell not in module_cells]
    index = _find_cell_index(cells, question.cell.grade_id)
    if index is None:
        return Excerpt([], [])
    start_index = index if question.cell.is_manually_graded else _find_answer_index(cells, index)
    cells_above = list(takewhile(lambda cell: not cell.is_graded, reversed(cells[:start_index])))
    cells_below = list(takewhile(lambda cell: not cell.is_graded, cells[index + 1 :]))
    if question.is_task:
        answer_cells = list(filter(is_displayed, cells_below))
    else:
        tested_cells = [
            cell for cell in cells[start_index:index] if is_added(cell) or cell.is_answer
        ]
        answer_cells = [*reversed([*takewhile(is_added, cells_above)]), *tested_cells, cells[index]]
        answer_cells += takewhile(is_added, cells_below)
    answer_cells = [
        cell for cell in answer_cells if cell.source.split() not in ([], question.stub.split())
    ]
    if not answer_cells:  # The student may have written the answer in any other cell.
        answer_cells = [cell for cell in cells if is_added(cell) and is_displayed(cell)]
    if not question.cell.is_manually_graded:
        return Excerpt(answer_cells + module_cells, [])
    surrounding_cells = filter(is_displayed, [*reversed(cells_above), *cells_below])
    context_cells = [cell for cell in surrounding_cells if cell not in answer_cells]
    return Excerpt(answer_cells, context_cells + module_cells)


def read_submission(course: Course, lab: str, student: str) -> Submission:
    """Return the student's files in submitted/, without those that gdlabs or an LMS added."""
    directory = course.get_directory("submitted", lab, student)
    if not directory.is_dir():
        return Submission({})
    submission = read_submission_directory(directory, course.settings.get_limits())
    names = submission.files.keys() - {*RESERVED_FILENAMES, RECEIPT_FILENAME}
    return replace(submission, files={name: submission.files[name] for name in sorted(names)})


def get_unread_reason(grade: StoredGrade, cells: list[Cell], excerpt: Excerpt) -> str:
    """Return why the grader may not have read the answer in `cells`, or "" if it did."""
    record, result = grade.snapshot.record, grade.result
    if not cells:
        return "The graded notebook is missing or damaged. Run gdlabs grade."
    if record and is_notebook_unread(grade.snapshot, grade.cell.notebook):
        return f"The notebook was not read. {' '.join(record.attention_reasons)}"
    if not grade.cell.is_manually_graded and result.auto_score is None:
        return f"The grader gave no score. {result.diagnosis_message}".strip()
    if not excerpt.answer_cells and result.auto_score is None:
        return "The answer was not found in its cell. It may be in another cell or file."
    return ""


def read_answer(course: Course, lab: str, question: Question, grade: StoredGrade) -> Answer:
    """Read one student's answer.

    Its `group_key` can equal another's only if all the relevant work was compared. That excludes a
    task, whose work can be in any cell. Code that fails a check is compared by its results.
    """
    directory = course.get_directory("autograded", lab, grade.student)
    cells, files = read_autograded_cells(directory, question), list_attached_files(directory)
    excerpt = extract_excerpt(question, cells)
    unread_reason = get_unread_reason(grade, cells, excerpt)
    text = "\n\n".join(filter(None, map(_extract_text, excerpt.answer_cells)))
    # A file need not be linked to hold the answer, as in "See my PDF".
    submission = read_submission(course, lab, grade.student)
    contents = [(directory / name).read_bytes() for name in files]
    contents += [data for name, data in submission.files.items() if not name.endswith(".ipynb")]
    key_parts = [
        *map(_serialize_content, excerpt.answer_cells),
        *(sha256(data).hexdigest() for data in contents),
    ]
    record = grade.snapshot.record
    has_unread_files = submission.rejected_files or (
        record and grade.cell.notebook in record.notebooks_to_review
    )
    result_digest = _get_result_digest(cells, question)
    if question.is_task or unread_reason or has_unread_files:  # Never grouped.
        key_parts.append(grade.submission_id)
        result_digest = ""
    content_key = compute_short_digest(key_parts)
    return Answer(
        text,
        result_digest or content_key,
        content_key,
        hash(tuple(map(_list_visible_content, excerpt.nearby_cells))),
        bool(files)
        or any(cell.attachments or get_image_outputs(cell) for cell in excerpt.answer_cells),
        unread_reason,
    )


def _get_result_digest(cells: list[Cell], question: Question) -> str:
    index = _find_cell_index(cells, question.cell.grade_id)
    return "" if index is None else cells[index].gdlabs_metadata.get("result_digest", "")


def get_image_outputs(cell: Cell) -> list[dict]:
    """Return the outputs of `cell` that contain an image."""
    return [
        output
        for output in cell.outputs
        if any(mime_type.startswith("image/") for mime_type in output.get("data", ()))
    ]


def _extract_text(cell: Cell) -> str:
    output_texts = [normalize_text(output.get("text")) for output in cell.outputs]
    return "\n".join([cell.source.strip("\n"), *output_texts]).rstrip()


def _serialize_content(cell: Cell) -> str:
    """Serialize `cell` for comparison. Case and whitespace are significant only in code."""
    if cell.cell_type == "code":
        return json.dumps([cell.source.strip(), cell.outputs])
    return json.dumps([normalize_answer(cell.source), cell.attachments])


def _list_visible_content(cell: Cell) -> tuple[str, ...]:
    """Return the source and images of `cell`, faster than `_serialize_content` for large images."""
    bundles = [*(output["data"] for output in get_image_outputs(cell)), *cell.attachments.values()]
    return cell.source, *(str(content) for bundle in bundles for content in bundle.values())
