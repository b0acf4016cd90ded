"""Grade the reference solution with each batch, and refuse to grade a lab that it fails."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from autograder.course.directory import Course
from autograder.course.release_record import ReleaseRecord
from autograder.course.source import find_executed_modules, find_used_files, read_source
from autograder.utils.errors import UserError
from autograder.utils.files import list_files
from autograder.worker.job import GradedNotebook, GradingJob, Submission
from gdutils.notebook.limits import MB


@dataclass(frozen=True)
class ReferenceCheck:
    """Hold the reference solution as a submission, and the tests that it may fail."""

    solution: Submission
    # The notebook name and grade ID of each test of a file that students submit and source/ lacks.
    exempt_tests: Collection[tuple[str, str]]


def plan_reference_check(
    course: Course, lab: str, job: GradingJob, release_record: ReleaseRecord
) -> ReferenceCheck:
    """Return the reference check for `lab`, or raise UserError if a cell uses a withheld file.

    The solution gets the withheld files, since it may depend on them. No test may.
    """
    source, common_files = read_source(course, lab), _find_common_submitted_files(course, lab)
    withheld_files = {
        name: source.files[name] for name in release_record.withheld_files if name in source.files
    }
    private_files = {
        name: path
        for name, path in (source.ignored_files | withheld_files).items()
        if ".ipynb" not in name.lower()
    }
    cells = [
        (template.name, cell)
        for template in job.templates
        for cell in template.cells
        if cell.cell_type == "code"
    ]
    code_sources = [cell.full_source for _, cell in cells]
    # A package may hold a solved backup that nothing imports.
    unused_modules = {name for name in withheld_files if name.endswith(".py") and "/" in name}
    unused_modules -= find_executed_modules(code_sources, source.files)
    used_names = find_used_files(code_sources, source.files) - unused_modules
    unavailable_names = (withheld_files.keys() & private_files.keys()) - common_files.keys()
    if forbidden_names := used_names & (unavailable_names - set(job.answer_modules)):
        name = min(forbidden_names)
        raise UserError(
            f"{lab} cannot be graded, because it uses {name}, which is kept from students' code as "
            "it holds solutions or cannot be inspected. "
            f'Fix the lab, or add "{lab}/{name}" to c.Grading.release_anyway. '
            "If only the tests need it, then delete it from release/ after the next build."
        )
    files = {name: source.notebooks[name].read_bytes() for name in release_record.notebooks}
    remaining_bytes = job.policy.limits.files_mb * MB // 4
    for name, path in sorted(private_files.items(), key=lambda item: item[1].stat().st_size):
        remaining_bytes -= path.stat().st_size
        if remaining_bytes >= 0:
            files[name] = path.read_bytes()
    missing_files = {
        name: path
        for name, path in common_files.items()
        if name not in files and name not in job.files
    }
    exempt_tests = {
        (notebook_name, cell.grade_id)
        for notebook_name, cell in cells
        if cell.is_test and find_used_files([cell.full_source], missing_files)
    }
    return ReferenceCheck(Submission(files), exempt_tests)


def _find_common_submitted_files(course: Course, lab: str) -> dict[str, Path]:
    """Return one path for each filename that at least half of the class submitted."""
    directories = [
        course.get_directory("submitted", lab, name) for name in course.list_submitters(lab)
    ]
    entries = [entry for directory in directories for entry in list_files(directory).items()]
    name_counts = Counter(name for name, _ in entries)
    return {
        name: path
        for name, path in entries
        if 2 * name_counts[name] >= len(directories) and not path.is_symlink()
    }


def validate_reference_solution(
    lab: str, reference_check: ReferenceCheck, notebooks: list[GradedNotebook]
) -> None:
    """Raise UserError if the reference solution fails a test that is not exempt."""
    for notebook in notebooks:
        for grade_id, test in notebook.failed_tests.items():
            # A blank answer is one for which the instructor wrote no solution.
            if test.is_blank or (notebook.name, grade_id) in reference_check.exempt_tests:
                continue
            advice = "Fix that cell or the solution"
            if test.has_environment_error:
                advice = (
                    "Install what it imports (for a container, list it in requirements.txt), put "
                    "its data beside it or in c.Grading.readable, or raise c.Grading.limits"
                )
            raise UserError(
                f"{lab} cannot be graded, because the solution in source/ fails here too "
                f"({' '.join(test.error.split())}), in cell `{grade_id}` of {notebook.name}.ipynb. "
                f"{advice}."
            )
