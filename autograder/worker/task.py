"""Grade one submission. Every executor, and Gradescope, calls this module."""

from collections.abc import Collection, Mapping
from functools import cache, partial
from pathlib import PurePosixPath

from autograder.utils.paths import GDUTILS_DIRECTORY, PACKAGE_DIRECTORY
from autograder.worker.attachments import AttachmentCollector
from autograder.worker.autograded_notebook import render_autograded_notebook
from autograder.worker.environment_errors import is_library
from autograder.worker.input_hash import add_module_digests
from autograder.worker.job import (
    RESERVED_FILENAMES,
    CellScore,
    GradedNotebook,
    GradingJob,
    NotebookTemplate,
    Submission,
    compute_digest,
)
from autograder.worker.job_sandbox import open_launcher, unpickle_job
from autograder.worker.module_selection import ModuleSelection, complete_module, select_modules
from autograder.worker.notebook_selection import (
    NotebookSelection,
    find_documents,
    find_external_answers,
    select_notebooks,
)
from autograder.worker.saved_results import SavedResults
from autograder.worker.scoring import merge_input_hashes, score_attempts, score_notebook
from autograder.worker.shared_directory import SharedDirectory, overlay_files
from gdutils.checking.limit_errors import NotebookLimitError
from gdutils.notebook.limits import MB


def grade_with_pickled_job(
    pickled_job: bytes, version: str, submission: Submission
) -> list[GradedNotebook]:
    """Grade `submission`, unless this worker has other code than the grader."""
    if version != (worker_version := compute_code_version()):
        raise RuntimeError(f"a worker has gdlabs code {worker_version:.12}; expected {version:.12}")
    return grade_submission(unpickle_job(pickled_job), submission)


@cache
def compute_code_version() -> str:
    """Return a digest of all the source code that determines a score."""
    directories = (GDUTILS_DIRECTORY, PACKAGE_DIRECTORY / "worker", PACKAGE_DIRECTORY / "sandbox")
    sources = {
        f"{directory.name}/{path.relative_to(directory).as_posix()}": path.read_bytes()
        for directory in directories
        for path in directory.rglob("*.py")
    }
    return compute_digest(sources)


def grade_submission(job: GradingJob, submission: Submission) -> list[GradedNotebook]:
    """Grade each notebook of `submission`. An exception is reported as a grader error."""
    try:
        selections, modules = select_notebooks(job, submission), select_modules(job, submission)
        shared_directory = SharedDirectory(selections, job.policy.limits)
        return [
            _grade_notebook(
                job, template, selections[template.name], submission, shared_directory, modules
            )
            for template in job.templates
        ]
    except Exception as error:
        return report_grader_error(job, error)


def report_grader_error(job: GradingJob, error: BaseException) -> list[GradedNotebook]:
    """Return an ungraded result for each notebook of `job`, with `error` as the reason."""
    reason = f"The grader failed ({type(error).__name__}: {error}). Grade again."
    return [
        _make_ungraded_notebook(job, template, reason, {}, has_grader_error=True)
        for template in job.templates
    ]


def _grade_notebook(
    job: GradingJob,
    template: NotebookTemplate,
    selection: NotebookSelection,
    submission: Submission,
    shared_directory: SharedDirectory,
    modules: ModuleSelection,
) -> GradedNotebook:
    documents = _omit_files(find_documents(job, submission), modules.candidate_paths)
    repaired = selection.repaired
    if not repaired:
        names = [name for name in selection.unreadable_files if name not in job.files]
        documents = {name: submission.files[name] for name in names} | documents | modules.contents
        return _make_ungraded_notebook(job, template, selection.notes[0], documents)
    files, shadowing_names = collect_working_files(job, selection.path, submission)
    blank_cells = [
        cell
        for cell in repaired.cells
        if cell.is_answer and cell.grade_id not in repaired.attempted_ids
    ]
    working_files = overlay_files(files, shared_directory.files, job.links)
    collect_files = partial(shared_directory.collect_changed_files, template.name, working_files)
    with open_launcher(job, working_files) as launch:
        score_variant = partial(
            score_notebook,
            job,
            launchers=(partial(launch, collect_files), launch),
            external_answers=find_external_answers(documents, blank_cells),
            saved_results=SavedResults(
                repaired.submitted_cells,
                selection.python_version,
                _omit_files(files | modules.contents, modules.missing_names),
            ),
        )
        try:
            attempts, scores = score_attempts(template.cells, repaired, score_variant)
        except NotebookLimitError as error:
            if selection.path in submission.files:
                documents = {selection.path: submission.files[selection.path]} | documents
            documents |= modules.contents
            return _make_ungraded_notebook(job, template, f"{selection.path} {error}.", documents)
    cells = attempts.best_variant.repaired.cells
    repair_notes = selection.notes + modules.notes + attempts.best_variant.repaired.repair_messages
    repair_notes += [f"{name} was ignored: a library has that name." for name in shadowing_names]
    bullet_list = "".join(f"\n- {note}" for note in repair_notes[:20])
    banner = f"**Notes from the grader**\n{bullet_list}" if repair_notes else ""
    collector = AttachmentCollector(
        submission.files | files, documents, job.policy.limits.notebook_mb * MB
    )
    content = render_autograded_notebook(
        job,
        template,
        cells,
        scores.cell_scores,
        scores.step_results,
        banner,
        collector,
        modules.contents,
    )
    student_files = {name: data for name, data in files.items() if data != job.files.get(name)}
    attention_reasons = [
        f"{cell.grade_id}: {scores.cell_scores[cell.grade_id].message}"
        for cell in cells
        if cell.is_test and scores.cell_scores[cell.grade_id].score is None
    ]
    if attention_reasons and modules.missing_names:
        attention_reasons = modules.notes + attention_reasons
    return GradedNotebook(
        template.name,
        content,
        scores.cell_scores,
        {cell.grade_id for cell in blank_cells},
        repair_notes,
        attention_reasons,
        selection.is_ambiguous or modules.is_ambiguous,
        failed_tests=scores.failed_tests,
        input_hashes=add_module_digests(
            merge_input_hashes(attempts, template.cells, student_files),
            cells,
            {name: modules.contents[name] for name in modules.attempted_names},
        ),
        documents=collector.copies,
    )


def _omit_files(files: Mapping[str, bytes], names: Collection[str]) -> dict[str, bytes]:
    return {name: content for name, content in files.items() if name not in names}


def collect_working_files(
    job: GradingJob, notebook_path: str, submission: Submission
) -> tuple[dict[str, bytes], list[str]]:
    """Return the files of the working directory, and the omitted names that shadow a library.

    The lab's files take precedence over those in the submitted notebook's directory, except
    for the answer modules, which may come from anywhere in the submission.
    """
    directory = PurePosixPath(notebook_path).parent
    student_files = {
        PurePosixPath(name).relative_to(directory).as_posix(): content
        for name, content in submission.files.items()
        if PurePosixPath(name).is_relative_to(directory) and name not in RESERVED_FILENAMES
    }
    shadowing_names = [
        name for name in student_files if name not in job.files and _is_shadowing_library(name)
    ]
    excluded_names = {*shadowing_names, *job.files} - set(job.replaceable_files)
    included_files = {
        name: content for name, content in student_files.items() if name not in excluded_names
    }
    files = overlay_files(job.files, included_files, job.links)
    for name, content in select_modules(job, submission).contents.items():
        files[name] = complete_module(content, job.files[name])
    return files, shadowing_names


def _is_shadowing_library(name: str) -> bool:
    return name.endswith(".py") and is_library(name.partition("/")[0].removesuffix(".py"))


def _make_ungraded_notebook(
    job: GradingJob,
    template: NotebookTemplate,
    reason: str,
    documents: dict[str, bytes],
    has_grader_error: bool = False,
) -> GradedNotebook:
    """Return the released notebook under a notice, so that it can be graded in formgrader."""
    cell_scores = {
        cell.grade_id: CellScore(None, cell.points, "Not graded.")
        for cell in template.cells
        if cell.is_test or cell.is_manually_graded
    }
    banner = f"**This submission has no automatic score.** {reason}"
    collector = AttachmentCollector(documents, documents, 0)
    content = render_autograded_notebook(
        job, template, template.cells, cell_scores, {}, banner, collector
    )
    return GradedNotebook(
        template.name,
        content,
        cell_scores,
        attention_reasons=[reason],
        has_grader_error=has_grader_error,
        documents=collector.copies,
    )
