"""Build and load a course's public cases, and generate and cache its fresh cases."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.authoring.build import (
    BuildInputs,
    BuildResult,
    are_suites_equivalent,
    build_lab,
    describe_new_cases,
    generate_fresh_suites,
)
from autograder.authoring.case_files import (
    CASES_DIRECTORY,
    compute_code_digest,
    parse_outlines,
    parse_suites,
)
from autograder.authoring.lab import Lab, create_lab
from autograder.authoring.packaging import read_shipped_cases
from autograder.authoring.subprocess_runner import run_in_subprocess
from autograder.course.answer_modules import find_answer_modules
from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.course.release_record import ReleaseRecord
from autograder.course.source import LabSource, read_source
from autograder.release.notebooks import read_source_cells
from autograder.utils.errors import UserError
from autograder.utils.files import list_files, write_atomically
from autograder.utils.paths import SPECS_DIRECTORY
from gdutils.analysis.names import hash_source
from gdutils.checking.loader import deserialize_suite, serialize_suite
from gdutils.checking.models import TestSuite
from gdutils.notebook.cells import read_cells


def read_recorded_cases(course: Course, lab: str) -> dict[str, bytes]:
    """Return the content of the case files from the last build of `lab`, by relative path."""
    paths = list_files(course.get_directory("source", lab) / CASES_DIRECTORY)
    return {f"{CASES_DIRECTORY}/{name}": path.read_bytes() for name, path in paths.items()}


def load_notebooks(course: Course, lab: str, paths: Mapping[str, Path]) -> list[Lab]:
    """Return a `Lab` for each notebook in `paths`. Exercise names must be unique among them."""
    modules = find_answer_modules(course, lab, read_source(course, lab))
    specs_directory = course.get_specs_directory(lab)
    notebooks = [
        create_lab(path.stem, read_source_cells(course, lab, path), specs_directory, modules)
        for path in paths.values()
    ]
    names = [name for notebook in notebooks for name in notebook.locations]
    if duplicate_names := [name for name in names if names.count(name) > 1]:
        raise UserError(
            f"Two notebooks of {lab} have an exercise {duplicate_names[0]}. Rename one."
        )
    return notebooks


def describe_unused_specs(course: Course, lab: str, notebooks: list[Lab]) -> Iterator[str]:
    """Yield a warning for each spec that seems meant for `lab`, but is misnamed or misplaced."""
    used_paths = {
        name: path for notebook in notebooks for name, path in notebook.spec_paths.items()
    }
    spec_directory = course.get_specs_directory(lab)
    lab_directories = set(map(course.get_specs_directory, course.list_labs()))
    for path in list_files(spec_directory.parent).values():
        is_misnamed = path.parent == spec_directory and path.stem not in used_paths
        is_misplaced = path.parent not in lab_directories and path.stem in used_paths
        if path.suffix != ".py" or not re.search(rb"(?m)^exercise\b", path.read_bytes()):
            continue
        message_prefix = f"{course.get_relative_path(path)} is not used"
        if is_misnamed:
            yield f'{message_prefix}: no "Autograded tests" cell has check("{path.stem}", ...).'
        elif is_misplaced and used_paths[path.stem].parent != spec_directory:
            destination = course.get_relative_path(spec_directory)
            yield f"{message_prefix}. If it is for this lab, move it to {destination}/."


@dataclass(frozen=True)
class CaseBuilder:
    """Build the public cases of one lab's notebooks."""

    course: Course
    source: LabSource
    released_files: Collection[str]  # Names of the source files that students get.
    recorded_files: Mapping[str, bytes]
    # Before the first build, the recorded cases do not come from the course's solutions.
    is_first_build: bool

    def reuse_cases(self, notebook: Lab, warnings: list[str]) -> BuildResult:
        """Return the recorded cases of `notebook` as a build result with `warnings`."""
        suites = parse_suites(self.recorded_files)
        demonstrations = parse_outlines(self.recorded_files)[notebook.name]["demonstrations"]
        return BuildResult(
            {name: suites[name] for name in notebook.locations}, demonstrations, warnings
        )

    def build_cases(self, notebook: Lab, student_content: bytes) -> BuildResult:
        """Build the cases of `notebook`, or use the shipped ones if its code is unchanged."""
        previous_suites = parse_suites(self.recorded_files, skip_damaged=True)
        shipped_suites = _load_shipped_suites(notebook)
        outline = parse_outlines(read_shipped_cases(notebook.name)).get(notebook.name, {})
        has_only_shipped_specs = shipped_suites.keys() == notebook.spec_paths.keys()
        if has_only_shipped_specs and outline.get("code") == compute_code_digest(notebook.cells):
            build_result = BuildResult(shipped_suites, outline["demonstrations"])
        else:
            stubs = {cell.grade_id: cell.source for cell in read_cells(student_content)}
            limits = self.course.settings.get_limits()
            inputs = BuildInputs(
                {
                    name: notebook.modules[location.module].stub
                    if location.module
                    else stubs[notebook.cells[location.answer_index].grade_id]
                    for name, location in notebook.locations.items()
                },
                max(120, 2 * limits.cell_seconds),
                self.released_files,
                {} if self.is_first_build else previous_suites,
                shipped_suites,
                limits.check_seconds,
            )
            build_result = run_in_subprocess(
                build_lab, notebook, inputs, **_get_subprocess_files(self.source)
            )
            if not self.is_first_build:
                return build_result
        changes = {
            name: describe_new_cases(previous_suites[name], suite)
            for name, suite in shipped_suites.items()
            if name in previous_suites and not are_suites_equivalent(suite, previous_suites[name])
        }
        return replace(build_result, change_notices=changes | build_result.change_notices)


def differs_from_shipped(notebook: Lab, build_result: BuildResult) -> bool:
    """Return whether any suite in `build_result` is not equivalent to a shipped suite."""
    shipped_suites = _load_shipped_suites(notebook)
    return not all(
        name in shipped_suites and are_suites_equivalent(suite, shipped_suites[name])
        for name, suite in build_result.suites.items()
    )


def _load_shipped_suites(notebook: Lab) -> dict[str, TestSuite]:
    """Return the shipped suite of each exercise of `notebook` that uses a shipped spec."""
    paths = notebook.spec_paths
    names = [name for name in paths if paths[name].is_relative_to(SPECS_DIRECTORY)]
    suites: dict[str, TestSuite] = {}
    for lab in {paths[name].parent.name for name in names}:
        suites |= parse_suites(read_shipped_cases(lab))
    return {name: suites[name] for name in names}


def _get_subprocess_files(source: LabSource) -> dict[str, Mapping[str, Path]]:
    return {"files": source.files | source.ignored_files | source.notebooks, "links": source.links}


def load_fresh_suites(
    course: Course, lab: str, source: LabSource, record: ReleaseRecord
) -> dict[str, TestSuite]:
    """Return the fresh suites of `lab` by exercise name. They are cached, as they run solutions."""
    recorded_files = read_recorded_cases(course, lab)
    outlines = parse_outlines(recorded_files)
    if not outlines:
        return {}
    secret, path = course.load_secret(), course.root / STATE_DIRECTORY / "fresh" / f"{lab}.json"
    cache_key = hash_source(secret + record.build_digest)
    with suppress(FileNotFoundError, ValueError, LookupError):
        return _deserialize_suites(json.loads(path.read_bytes())[cache_key])
    fresh_suites, public_suites = list[TestSuite](), parse_suites(recorded_files)
    paths = {name: source.notebooks[name] for name in record.notebooks}
    for notebook in load_notebooks(course, lab, paths):
        if notebook.locations:
            notebook = replace(notebook, demonstrations=outlines[notebook.name]["demonstrations"])
            fresh_suites += run_in_subprocess(
                generate_fresh_suites,
                notebook,
                secret,
                public_suites,
                **_get_subprocess_files(source),
            ).values()
    content = json.dumps({cache_key: list(map(serialize_suite, fresh_suites))})
    write_atomically(path, content.encode())
    course.restrict_permissions(path)
    return _deserialize_suites(json.loads(content)[cache_key])


def _deserialize_suites(records: list[dict]) -> dict[str, TestSuite]:
    return {record["name"]: deserialize_suite(record) for record in records}
