"""Build the GradingJob of a lab from the course's files, settings and gradebook."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from nbgrader.api import Gradebook, Notebook

from autograder.authoring.case_files import collect_function_names, parse_outlines, parse_suites
from autograder.authoring.packaging import find_imported_modules, list_case_imports
from autograder.course.answer_modules import read_released_stubs, serialize_manifest
from autograder.course.directory import Course
from autograder.course.release_record import ReleaseRecord, read_release_record
from autograder.course.settings import is_configured
from autograder.course.source import list_private_paths, read_source
from autograder.release.cases import load_fresh_suites, read_recorded_cases
from autograder.sandbox.policy import SandboxPolicy
from autograder.utils.errors import UserError
from autograder.worker.job import GradingJob, NotebookTemplate
from gdutils.analysis.names import find_skippable_cells
from gdutils.checking.models import TestSuite
from gdutils.notebook.cells import read_cells
from gdutils.notebook.limits import MB, Limits

# Only libraries that are known to start no threads on import, which a fork would lose.
_SAFE_TO_PRELOAD = {
    *("gdutils", "numpy", "scipy", "sympy", "autograd", "numdifftools", "matplotlib", "pandas"),
    *("sklearn", "torch"),
    *sys.stdlib_module_names - {"antigravity", "this", "test"},
}


def build_job(course: Course, gradebook: Gradebook, lab: str) -> GradingJob:
    """Return the job for `lab`, whose release must be current (see `update_release`)."""
    settings, limits = course.settings, course.settings.get_limits()
    source = read_source(course, lab)
    release_record = read_release_record(course, lab) or ReleaseRecord()
    templates = [
        _load_template(course, lab, notebook)
        for notebook in gradebook.find_assignment(lab).notebooks
    ]
    stubs = read_released_stubs(course, lab, source, release_record)
    case_files = read_recorded_cases(course, lab) | serialize_manifest(lab, stubs)
    public_suites = parse_suites(case_files)
    outlines = parse_outlines(case_files).values()
    demonstration_keys = [key for outline in outlines for key in outline["demonstrations"]]
    code_sources = [
        cell.full_source
        for template in templates
        for cell in template.cells
        if cell.cell_type == "code"
    ]
    skipped_indices = (
        set() if settings.figures else find_skippable_cells(code_sources, demonstration_keys)
    )
    database_path = Path(gradebook.engine.url.database or course.root)
    policy = SandboxPolicy(
        "none" if settings.unconfined else "kernel",
        limits,
        secret_paths=tuple(map(str, [course.root, *list_private_paths(course), database_path])),
        readable_paths=tuple(str(course.root / path) for path in settings.readable),
        preload_modules=_list_preload_modules(
            [text for i, text in enumerate(code_sources) if i not in skipped_indices]
            + [stub.decode(errors="replace") for stub in stubs.values()]
            + list_case_imports(case_files),
            public_suites,
        ),
        uses_matplotlib=settings.figures,
    )
    lab_files = {
        name: path
        for name, path in source.files.items()
        if name not in release_record.withheld_files
    }
    _validate_file_limits(lab, lab_files, limits)
    unreleased_names = sorted({*source.ignored_files, *release_record.withheld_files} - set(stubs))
    return GradingJob(
        templates,
        files={name: path.read_bytes() for name, path in lab_files.items()} | stubs,
        replaceable_files=list(course.config.Autograde.get("exclude_overwriting", {}).get(lab, [])),
        public_suites=public_suites,
        fresh_suites=load_fresh_suites(course, lab, source, release_record),
        demonstration_keys=tuple(demonstration_keys),
        policy=policy,
        shows_marking_schemes=is_configured(course.config),
        case_files=case_files,
        executable_files=tuple(
            name for name, path in lab_files.items() if path.stat().st_mode & 0o100
        ),
        links={name: str(target) for name, target in source.links.items()},
        withheld_files=tuple(name for name in unreleased_names if name.endswith(".py")),
        answer_modules=tuple(stubs),
    )


def _validate_file_limits(lab: str, files: dict[str, Path], limits: Limits) -> None:
    """Raise UserError if `files`, which are copied for each run, exceed half of `limits`."""
    total_bytes = sum(path.stat().st_size for path in files.values())
    if total_bytes > limits.files_mb * MB // 2 or len(files) > limits.files // 2:
        raise UserError(
            f"source/{lab} holds more than {limits.files_mb // 2} MB or {limits.files // 2} files. "
            "Raise files_mb or files in c.Grading.limits, or move the data to a directory in "
            "c.Grading.readable and leave a link to it."
        )


def _load_template(course: Course, lab: str, notebook: Notebook) -> NotebookTemplate:
    """Return the released notebook, with the hidden parts that nbgrader stores in the gradebook."""
    content = (course.get_directory("release", lab) / f"{notebook.name}.ipynb").read_bytes()
    metadata = json.loads(content)["metadata"]
    language = metadata.get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise UserError(f"{lab} is in {language}. Grade it with nbgrader, in a course of its own.")
    full_sources = {cell.name: cell.source for cell in notebook.source_cells}
    cells = []
    for cell in read_cells(content):
        if not any(map(cell.nbgrader_metadata.get, ("grade", "solution", "locked", "task"))):
            cell = replace(cell, nbgrader_metadata={})
        full_source = full_sources.get(cell.grade_id, cell.source)
        cells.append(
            replace(cell, hidden_source=full_source) if full_source != cell.source else cell
        )
    return NotebookTemplate(notebook.name, cells, metadata)


def _list_preload_modules(sources: list[str], suites: dict[str, TestSuite]) -> tuple[str, ...]:
    """Return the modules that every submission imports and that the fork server can preload."""
    function_names = (name for suite in suites.values() for name in collect_function_names(suite))
    modules = find_imported_modules(sources) | {name.rpartition(".")[0] for name in function_names}
    if "torch" in {module.partition(".")[0] for module in modules} and any(
        "optim" in source for source in sources
    ):
        modules.add("torch._dynamo")  # The first optimizer imports it, which takes a second.
    return tuple(
        sorted(module for module in modules if module.partition(".")[0] in _SAFE_TO_PRELOAD)
    )
