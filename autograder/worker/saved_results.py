"""Compare the grader's public results with those that a submitted notebook's outputs record."""

import re
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property

from autograder.worker.environment_errors import TIMEOUT
from autograder.worker.versions import (
    SYNTAX_ERRORS,
    describe_versions,
    is_version_error,
    parse_version,
)
from gdutils.analysis.names import analyse_names, find_imported_names
from gdutils.checking.models import CallResult
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import find_tested_answers
from gdutils.notebook.check_records import (
    CheckRecord,
    compute_cell_digests,
    compute_code_digest,
    read_output_texts,
    read_records,
)

# The errors that a call raises when a library's interface differs between two of its versions.
_INTERFACE_ERROR = re.compile(
    r"AttributeError: (?!'NoneType')|ImportError|TypeError: .*(keyword argument|0-dimensional)"
)


class SavedResults:
    """Query the saved outputs of a submitted notebook, which are parsed only if a test fails."""

    def __init__(
        self, cells: Sequence[Cell], python_version: str, files: Mapping[str, bytes]
    ) -> None:
        self.cells, self.python_version, self.files = cells, python_version, files

    @cached_property
    def _records(self) -> list[CheckRecord]:
        return read_records(self.cells)

    @cached_property
    def _cell_digests(self) -> set[str]:
        return compute_cell_digests(self.cells)

    def is_version_error(self, error: CallResult, source: str) -> bool:
        """Return whether `error`, from the cell `source`, may be due to the grader's versions."""
        python_version = self._get_python_version()
        if error.error not in SYNTAX_ERRORS:
            return is_version_error(error, source, python_version)
        if any(
            _get_error_names(cell) & {*SYNTAX_ERRORS}
            for cell in self.cells
            if cell.source == source
        ):
            return False  # The student's Python raised it too.
        modules = [self.files.get(f"{token}.py", b"") for token in set(re.findall(r"\w+", source))]
        modules += [self.files.get(line.filename, b"") for line in error.traceback[-1:]]
        sources = [source, *(content.decode(errors="replace") for content in modules if content)]
        return any(is_version_error(error, text, python_version) for text in sources)

    def describe_versions(self) -> str:
        """Return a sentence that names the notebook's versions and the grader's."""
        libraries = self._records[-1].library_versions if self._records else {}
        return describe_versions(self._get_python_version(), libraries)

    def has_recorded_failure(self, exercise: str, cells: Sequence[Cell], test_index: int) -> bool:
        """Return whether the student saw `exercise` fail with the code that `cells` test."""
        records = self._find_records(exercise, cells, test_index)
        return bool(records) and not any(record.passed for record in records)

    def describe_pass(
        self, exercise: str, cells: Sequence[Cell], test_index: int, errors: Sequence[CallResult]
    ) -> str:
        """Describe both environments if a failing test passed for the student, or return "".

        `cells` is the repaired notebook, and `errors` are the exceptions behind the failure.
        `exercise` is "" for the part of a test other than `check` calls.
        """
        for record in self._find_records(exercise, cells, test_index):
            if record.passed:
                return describe_versions(record.python_version, record.library_versions)
        if any(record.exercise == exercise for record in self._records):
            return ""
        # Without a record the code may have been edited since, so the failure must also be one
        # that another version or a slower machine can explain.
        has_saved_pass = self._has_saved_pass(exercise, cells, test_index)
        if has_saved_pass and self._is_environment_dependent(errors):
            return self.describe_versions()
        return ""

    def _get_python_version(self) -> str:
        versions = [record.python_version for record in self._records]
        newest_version = max(versions, key=lambda text: parse_version(text) or (0, 0), default="")
        return newest_version or self.python_version

    def _find_records(
        self, exercise: str, cells: Sequence[Cell], test_index: int
    ) -> list[CheckRecord]:
        return [
            record
            for record in self._records
            if record.exercise == exercise and self._is_current(record, cells[:test_index])
        ]

    def _is_current(self, record: CheckRecord, cells_above: Sequence[Cell]) -> bool:
        """Return whether the code of `record` is unedited, and not overridden in `cells_above`."""
        recorded_digests = set(record.definitions.values())
        if not recorded_digests or not recorded_digests <= self._cell_digests:
            return False
        imports = (find_imported_names(cell.source) for cell in self.cells)
        if set(record.imported_names).difference(*imports):
            return False
        for module, digest in record.modules.items():
            content = self.files.get(f"{module}.py")
            if content and compute_code_digest(content.decode(errors="replace")) != digest:
                return False
        defining_cells = {
            name: cell
            for cell in cells_above
            if cell.cell_type == "code"
            for name in analyse_names(cell.source).binds & record.definitions.keys()
        }
        editable_cells = [
            cell for cell in defining_cells.values() if cell.is_answer or not cell.nbgrader_metadata
        ]
        allowed_digests = recorded_digests | set(record.replaced_digests)
        return compute_cell_digests(editable_cells) <= allowed_digests

    def _has_saved_pass(self, exercise: str, cells: Sequence[Cell], test_index: int) -> bool:
        """Return whether a saved output shows a pass that follows the answer's last run."""
        test = cells[test_index]
        execution_counts = [
            cells[index].execution_count for index in find_tested_answers(cells, test_index)
        ]
        last_run_count = max(execution_counts, default=0)
        for cell in self.cells:
            if exercise:
                lines = "\n".join(read_output_texts(cell, "text/plain")).splitlines()
                has_passed = f"{exercise}: passed." in lines
            else:
                is_copy = cell.source.strip() == test.source.strip()
                has_passed = is_copy and bool(cell.execution_count) and not _get_error_names(cell)
            if has_passed and (cell.execution_count or last_run_count) >= last_run_count:
                return True
        return False

    def _is_environment_dependent(self, errors: Sequence[CallResult]) -> bool:
        if any(error.error == TIMEOUT for error in errors):
            return True
        if any(_INTERFACE_ERROR.match(f"{error.error}: {error.message}") for error in errors):
            return True
        if version := parse_version(self._get_python_version()):
            return version != sys.version_info[:2]
        return any(error.error != "AssertionError" for error in errors)


def _get_error_names(cell: Cell) -> set[str]:
    outputs = [output for output in cell.outputs if isinstance(output, dict)]
    return {str(output.get("ename")) for output in outputs if output.get("output_type") == "error"}
