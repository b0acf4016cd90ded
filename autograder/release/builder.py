"""Keep release/, the public cases and the gradebook in sync with source/ and specs/.

All validation precedes the first write, so that an error leaves the previous release intact.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from autograder.authoring.build import BuildResult
from autograder.authoring.case_files import compute_code_digest, serialize_case_files
from autograder.authoring.lab import Lab
from autograder.authoring.packaging import (
    compute_package_digest,
    find_imported_modules,
    is_support_file,
    read_support_files,
)
from autograder.course.answer_modules import list_released_modules, serialize_manifest
from autograder.course.directory import Course
from autograder.course.manifest import install_files, read_manifest
from autograder.course.release_record import (
    ReleaseRecord,
    compute_content_digest,
    is_release_current,
    read_release_record,
    write_release_record,
)
from autograder.course.source import (
    LabSource,
    compute_file_digests,
    find_used_files,
    list_course_specs,
    read_source,
)
from autograder.gradebook.migrations import migrate_gradebook
from autograder.gradebook.transaction import refresh_lab
from autograder.release.answer_modules import select_answer_modules, validate_stubs
from autograder.release.cases import (
    CaseBuilder,
    describe_unused_specs,
    differs_from_shipped,
    load_notebooks,
    read_recorded_cases,
)
from autograder.release.notebooks import (
    generate_release_notebook,
    list_recorded_notebooks,
    record_notebooks,
)
from autograder.release.validation import (
    HOLDS_SOLUTIONS,
    describe_unknown_imports,
    find_withheld_files,
    find_withheld_notebooks,
    validate_release,
)
from autograder.release.writer import select_release_files, write_release
from autograder.utils.errors import UserError
from autograder.utils.files import list_files
from autograder.worker.job import compute_digest
from gdutils.notebook.draft_parts import list_public_tests


def update_release(course: Course, lab: str, force: bool = False) -> ReleaseRecord:
    """Release `lab` if it is outdated or `force` is true, and return its release record.

    The caller must hold the course's lock.
    """
    source, previous_record = read_source(course, lab), read_release_record(course, lab)
    if not source.notebooks:
        source_directory = course.get_directory("source", lab)
        raise UserError(
            f"{source_directory} holds no notebook. Put it back, or run `gdlabs init .`"
        )
    with course.open_gradebook() as gradebook:
        migrate_gradebook(course, gradebook)
        recorded_notebooks = list_recorded_notebooks(gradebook, lab)
    if previous_record and sorted(recorded_notebooks) == previous_record.notebooks and not force:
        current_digests = (
            compute_content_digest(course, lab, source),
            _compute_environment_digest(course, lab),
        )
        if current_digests == (previous_record.content_digest, previous_record.environment_digest):
            return previous_record
    record = _build_and_write_release(course, lab, source, previous_record, recorded_notebooks)
    record = replace(
        record,
        content_digest=compute_content_digest(course, lab, source),
        environment_digest=_compute_environment_digest(course, lab),
    )
    write_release_record(course, lab, record)
    with course.open_gradebook() as gradebook:
        refresh_lab(course, gradebook, lab)
    return record


def list_releasable_labs(course: Course) -> list[str]:
    """Return the labs that have a source notebook or a release record.

    source/ may also hold a directory of shared data, or an assignment that is still empty.
    """
    return [
        lab
        for lab in course.list_labs()
        if any(course.get_directory("source", lab).glob("*.ipynb"))
        or read_release_record(course, lab)
    ]


def update_releases(course: Course, labs: list[str], force: bool = False) -> None:
    """Update the release of each of `labs`, then raise one UserError for all that failed."""
    errors = []
    for lab in labs:
        try:
            update_release(course, lab, force)
        except UserError as error:
            errors.append(f"{lab} was not built, and its last release stays. {error}")
    if errors:
        raise UserError("\n".join(errors))


def _build_and_write_release(
    course: Course,
    lab: str,
    source: LabSource,
    previous_record: ReleaseRecord | None,
    recorded_notebooks: list[str],
) -> ReleaseRecord:
    reasons = find_withheld_notebooks(course, lab, source, recorded_notebooks)
    reasons |= find_withheld_files(course, lab, source.get_releasable_files())
    modules = select_answer_modules(course, lab, source, previous_record)
    reasons |= dict.fromkeys(modules, HOLDS_SOLUTIONS)
    withheld_names = list(reasons)
    paths = {name: path for name, path in source.notebooks.items() if name not in withheld_names}
    student_notebooks = {
        name: generate_release_notebook(course, lab, path) for name, path in paths.items()
    }
    source_files, excluded_names = select_release_files(
        course, lab, source, withheld_names, previous_record
    )
    stubs = {name: module.encode_stub() for name, module in modules.items()}
    validate_stubs(course, lab, stubs)
    files: dict[str, bytes | Path] = {**source_files, **stubs}
    validate_release(course, lab, source, student_notebooks, files, reasons)
    notebooks = load_notebooks(course, lab, paths)
    grading_version = _compute_grading_version(
        course, lab, notebooks, source, withheld_names, modules
    )
    initial_version = previous_record.initial_grading_version if previous_record else ""
    if not previous_record and is_release_current(course, lab):
        initial_version = (
            grading_version  # Version 0.1 or nbgrader released it; its scores stay valid.
        )

    recorded_files = read_recorded_cases(course, lab)
    builder = CaseBuilder(
        course, source, list(files), recorded_files, is_first_build=not previous_record
    )
    # An imported notebook without specs still needs an outline, for `progress` and pytest.
    build_results = {
        notebook.name: BuildResult({}, [])
        for notebook in notebooks
        if list_public_tests(notebook.cells)
    }
    build_digest = _compute_build_digest(grading_version, list(files), recorded_files)
    for notebook in filter(lambda notebook: notebook.locations, notebooks):
        if previous_record and previous_record.build_digest == build_digest:
            build_results[notebook.name] = builder.reuse_cases(notebook, previous_record.notes)
        else:
            student_content = student_notebooks[f"{notebook.name}.ipynb"]
            build_results[notebook.name] = builder.build_cases(notebook, student_content)
        if not previous_record and differs_from_shipped(notebook, build_results[notebook.name]):
            initial_version = ""

    if previous_record:
        # Invalidate the record, so that a failure below forces a rebuild even after a revert.
        write_release_record(course, lab, replace(previous_record, environment_digest=""))
    student_notebooks = record_notebooks(course, lab, paths)
    messages = (message for result in build_results.values() for message in result.warnings)
    warnings = list(dict.fromkeys(messages))
    unreleased_reasons = {name: reason for name, reason in reasons.items() if name not in modules}
    notices = list(_generate_notices(course, lab, notebooks, build_results, unreleased_reasons))
    notices += [
        f"{name} is released without its solutions, for students to fill in and submit."
        for name in modules
        if name not in list_released_modules(previous_record)
    ]
    import_notices = describe_unknown_imports(course, lab, source, student_notebooks)
    for message in [*warnings, *notices, *import_notices]:
        course.log_warning(f"{lab}: {message}")
    cases = _serialize_cases(notebooks, build_results, student_notebooks)
    if cases or _uses_gdutils(course, lab, notebooks):
        cases |= serialize_manifest(lab, modules)
        _install_support_files(course, lab, cases)
    released_names = write_release(
        course, lab, student_notebooks, files, withheld_names, previous_record
    )
    return ReleaseRecord(
        grading_version=grading_version,
        initial_grading_version=initial_version,
        build_digest=_compute_build_digest(grading_version, list(files), cases),
        notebooks=sorted(paths),
        files=released_names,
        deleted_files=excluded_names,
        withheld_files=withheld_names,
        notes=warnings,
    )


def _generate_notices(
    course: Course,
    lab: str,
    notebooks: list[Lab],
    build_results: dict[str, BuildResult],
    withheld_reasons: dict[str, str],
) -> Iterator[str]:
    for build_result in build_results.values():
        yield from (f"{name}: {notice}" for name, notice in build_result.change_notices.items())
    for notebook in notebooks:
        for name, points in notebook.points.items():
            if not points:
                yield f"{name} earns nothing. If it should, give its test cell points."
    yield from describe_unused_specs(course, lab, notebooks)
    for name, reason in withheld_reasons.items():
        yield (
            f"{name} is kept from students, as it {reason}. "
            f'If it is meant for them, add "{lab}/{name}" to c.Grading.release_anyway.'
        )


def _compute_grading_version(
    course: Course,
    lab: str,
    notebooks: list[Lab],
    source: LabSource,
    withheld_names: list[str],
    answer_modules: Collection[str],
) -> str:
    """Return a digest of the code, specs and files on which the scores of `lab` depend."""
    released_source = replace(
        source,
        files={name: path for name, path in source.files.items() if name not in withheld_names},
    )
    code_digests = {
        notebook.name: compute_code_digest(notebook.cells).encode() for notebook in notebooks
    }
    spec_digests = {
        f"specs/{name}": file_digest
        for name, file_digest in compute_file_digests(list_course_specs(course, lab)).items()
    }
    texts = [
        cell.source for notebook in notebooks for cell in notebook.cells if cell.cell_type == "code"
    ]
    texts += [
        path.read_text("utf-8-sig", "replace")
        for path in course.get_specs_directory(lab).glob("*.py")
    ]
    available_files = source.files | source.get_ignored_modules()
    private_files = {
        name: available_files[name]
        for name in {*find_used_files(texts, available_files), *answer_modules}
        - released_source.files.keys()
    }
    return compute_digest(
        code_digests
        | spec_digests
        | compute_file_digests(private_files)
        | {"": released_source.compute_files_digest().encode()}
    )


def _compute_build_digest(
    grading_version: str, released_names: list[str], cases: dict[str, bytes]
) -> str:
    return compute_digest(
        cases
        | {"": " ".join([grading_version, compute_package_digest(), *released_names]).encode()}
    )


def _compute_environment_digest(course: Course, lab: str) -> str:
    """Return a digest of the support files, the file sizes in release/ and the gdlabs version."""
    source_files, release_files = (
        list_files(course.get_directory(step, lab)) for step in ("source", "release")
    )
    support_digests = compute_file_digests(
        {name: path for name, path in source_files.items() if is_support_file(name)}
    )
    sizes = [(name, path.stat().st_size) for name, path in release_files.items()]
    other_inputs = str([compute_package_digest(), sizes, course.settings.release_anyway])
    return compute_digest(support_digests | {"": other_inputs.encode(errors="replace")})


def _serialize_cases(
    notebooks: list[Lab], build_results: dict[str, BuildResult], student_notebooks: dict[str, bytes]
) -> dict[str, bytes]:
    cases: dict[str, bytes] = {}
    for notebook in notebooks:
        if build_result := build_results.get(notebook.name):
            cases |= serialize_case_files(
                notebook.name,
                compute_code_digest(notebook.cells),
                build_result.suites,
                build_result.demonstrations,
                student_notebooks[f"{notebook.name}.ipynb"],
            )
    return cases


def _uses_gdutils(course: Course, lab: str, notebooks: list[Lab]) -> bool:
    sources = [
        cell.source for notebook in notebooks for cell in notebook.cells if cell.cell_type == "code"
    ]
    imported_packages = {module.partition(".")[0] for module in find_imported_modules(sources)}
    return (
        "gdutils" in imported_packages or (course.get_directory("source", lab) / "gdutils").is_dir()
    )


def _install_support_files(course: Course, lab: str, cases: dict[str, bytes]) -> None:
    """Install `gdutils` beside the instructor's notebook, so that its checks run there."""
    source_directory = course.get_directory("source", lab)
    prefix = f"{course.get_relative_path(source_directory)}/"
    manifest = read_manifest(course.root, "course")
    for name in read_recorded_cases(course, lab):  # Overwrite case files even if they were edited.
        manifest.file_digests.pop(prefix + name, None)
    files = {prefix + name: content for name, content in (read_support_files() | cases).items()}
    changes = install_files(
        course.root, manifest, files, prune_prefix=f"{prefix}gdutils/", overwrite_untracked=True
    )
    for name in changes.skipped:
        course.log_warning(
            f"Left alone: {name}, which was edited. Delete it to get the current one."
        )
    for name in read_recorded_cases(course, lab).keys() - cases.keys():
        (source_directory / name).unlink()
        with suppress(OSError):
            (source_directory / name).parent.rmdir()
