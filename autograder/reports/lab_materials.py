"""Read what a lab gave out and what it withheld, to tell a student's own text from either."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nbgrader.preprocessors import ClearSolutions

from autograder.authoring.case_files import parse_suites
from autograder.course.answer_modules import list_module_cells
from autograder.course.directory import Course
from autograder.release.cases import read_recorded_cases
from autograder.utils.files import list_files
from gdutils.notebook.cells import Cell, NotebookParseError, read_cells
from gdutils.notebook.check_cells import find_tested_answers
from gdutils.notebook.limits import MB

_TEXT_SUFFIXES = (".py", ".md", ".rst", ".txt", ".html", ".tex")
_LIBRARY_PREFIX = "gdutils/"  # A release has a copy of the checker, which is not the lab's text.
_MAX_TEXT_BYTES = MB  # A longer file is data.


@dataclass(frozen=True)
class LabMaterials:
    """The texts of a lab against which its submissions are compared."""

    released_texts: list[str]  # Cells, files and hints, and those of the course's other labs.
    reference_sources: list[str]  # The code of the reference's answer cells and modules.
    markers: tuple[str, ...]  # The delimiters of a solution region.
    known_mistakes: frozenset[str]  # The names of the mistakes that the specs foresee.
    answer_keys: dict[str, list[str]]  # The keys of the answer cells, by the key of their test.


def load_lab_materials(course: Course, lab: str) -> LabMaterials:
    """Return the materials of `lab`. They are incomplete if it was moved out of the course."""
    suites = parse_suites(read_recorded_cases(course, lab), skip_damaged=True).values()
    released_texts = [hint for suite in suites for hint in suite.hints]
    released_texts += [mistake.cause.advice for suite in suites for mistake in suite.mistakes]
    for name in {lab, *course.list_labs()}:  # Students carry code and comments from lab to lab.
        paths = list_files(course.get_directory("release", name))
        released_texts += _iter_texts(
            path for filename, path in paths.items() if not filename.startswith(_LIBRARY_PREFIX)
        )
    reference_cells, answer_keys = list_module_cells(course, lab), {}
    for path in course.get_directory("source", lab).glob("*.ipynb"):
        cells = read_optional_cells(path)
        reference_cells += cells
        for index, cell in enumerate(cells):
            if cell.is_test:
                answer_keys[f"{path.stem}/{cell.grade_id}"] = [
                    f"{path.stem}/{cells[answer_index].grade_id}"
                    for answer_index in find_tested_answers(cells, index)
                ]
    settings = ClearSolutions(config=course.config)
    return LabMaterials(
        released_texts,
        [cell.source for cell in reference_cells if cell.is_answer and cell.cell_type == "code"],
        (settings.begin_solution_delimeter, settings.end_solution_delimeter),
        frozenset(mistake.cause.name for suite in suites for mistake in suite.mistakes),
        answer_keys,
    )


def read_optional_cells(path: Path) -> list[Cell]:
    """Return the cells of the notebook at `path`, or none if it is missing or damaged."""
    with suppress(FileNotFoundError, NotebookParseError):
        return read_cells(path.read_bytes())
    return []


def _iter_texts(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        if path.suffix == ".ipynb":
            yield from (cell.source for cell in read_optional_cells(path))
        elif path.suffix in _TEXT_SUFFIXES and path.stat().st_size <= _MAX_TEXT_BYTES:
            yield path.read_text(encoding="utf-8-sig", errors="replace")
