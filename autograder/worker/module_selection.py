"""Match submitted files to a lab's answer modules, by name and by content.

A module may be submitted alone, in any directory, or under a name that an LMS or a browser changed.
It may also be in a cell of the notebook, as in a handout.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import PurePosixPath

from autograder.worker.job import GradingJob, Submission
from gdutils.analysis.names import analyse_names
from gdutils.notebook.cells import NotebookParseError, read_cells
from gdutils.notebook.handout_bootstrap import parse_module_cell
from gdutils.notebook.stubs import find_stub_names

_MAX_NOTEBOOKS = 20
_MAX_PARSED_BYTES = 200_000
_DEFINED_NAME = re.compile(rb"(?m)^[ \t]*(?:def|class)[ \t]+(?!__)(\w+)")
_PYTHON_SUFFIX = re.compile(r"\.py(\.txt|[-_ ]?\(?\d+\)?)?$", re.IGNORECASE)


@dataclass(frozen=True)
class ModuleSelection:
    """Hold the student's version of each answer module. The keys are the lab's relative paths."""

    contents: dict[str, bytes] = field(default_factory=dict)  # Of the submitted modules.
    attempted_names: list[str] = field(default_factory=list)  # Those that differ from the stub.
    missing_names: list[str] = field(default_factory=list)
    candidate_paths: frozenset[str] = frozenset()  # Every submitted file that is some version.
    directory: PurePosixPath = PurePosixPath()  # The lab's directory within the submission.
    notes: list[str] = field(default_factory=list)
    is_ambiguous: bool = False  # An instructor should confirm that the right file was graded.


@dataclass(frozen=True)
class _Candidate:
    path: str  # Of the file, or of the notebook that has it in a cell.
    content: bytes
    is_cell: bool = False

    @property
    def label(self) -> str:
        return f"the cell in {self.path}" if self.is_cell else self.path


def select_modules(job: GradingJob, submission: Submission) -> ModuleSelection:
    """Select a submitted file or cell for each answer module of `job`."""
    if not job.answer_modules:
        return ModuleSelection()
    candidates: dict[str, list[_Candidate]] = {name: [] for name in job.answer_modules}
    for path, content in submission.files.items():
        if content.strip() and (name := _identify_module(job, path, content)):
            candidates[name].append(_Candidate(path, content))
    for name, candidate in _iter_cell_candidates(job, submission):
        candidates[name].append(candidate)
    contents, attempted_names, notes, is_ambiguous = {}, [], [], False
    directory = PurePosixPath()
    for name, module_candidates in candidates.items():
        if not module_candidates:
            notes.append(_describe_missing_module(name, submission))
            is_ambiguous = True
            continue
        stub_tokens = _split_tokens(job.files[name])
        attempts = [
            candidate
            for candidate in module_candidates
            if _split_tokens(candidate.content) != stub_tokens
        ]
        best = max(attempts or module_candidates, key=lambda item: _rank(name, item, submission))
        contents[name] = best.content
        if attempts:
            attempted_names.append(name)
            directory = _find_lab_directory(name, best.path)
        best_tokens = _split_tokens(best.content)
        rivals = [rival for rival in attempts if _split_tokens(rival.content) != best_tokens]
        if rivals:
            labels = ", ".join(sorted(rival.label for rival in rivals)[:5])
            notes.append(f"For {name}, {best.label} was graded, and not {labels}.")
            is_ambiguous |= not _is_clear_choice(name, best, rivals, submission)
        elif not best.is_cell and PurePosixPath(best.path).name != PurePosixPath(name).name:
            notes.append(f"{best.path} was taken for {name}.")
        notes += _describe_defects(name, best.content, job.files[name])
    paths = {item.path for items in candidates.values() for item in items if not item.is_cell}
    missing_names = [name for name in candidates if name not in contents]
    return ModuleSelection(
        contents, attempted_names, missing_names, frozenset(paths), directory, notes, is_ambiguous
    )


def _identify_module(job: GradingJob, path: str, content: bytes) -> str:
    """Return the answer module of which the submitted file `path` is a version, or ""."""
    if not _PYTHON_SUFFIX.search(path):
        return ""
    lab_names = [name for name in job.files if _ends_with_path(path, name)]
    if lab_names:
        name = max(lab_names, key=len)
        return name if name in job.answer_modules else ""
    defined_names = set(_DEFINED_NAME.findall(content))
    scores = {}
    for name in job.answer_modules:
        expected_names = set(_DEFINED_NAME.findall(job.files[name]))
        overlap = len(defined_names & expected_names) / max(1, len(expected_names))
        if _get_stem(path) == _get_stem(name) or overlap > 0.5:
            scores[name] = _get_stem(path) == _get_stem(name), overlap
    return max(scores, key=scores.__getitem__, default="")


def _ends_with_path(path: str, name: str) -> bool:
    return f"/{path}".endswith(f"/{name}")


def _get_stem(path: str) -> str:
    """Return the stem of `path` without a copy number, as in `knn-1.py` and `knn (2).py`."""
    stem = _PYTHON_SUFFIX.sub("", PurePosixPath(path).name)
    return re.sub(r"(?:-\d+| ?\(\d+\))+$", "", stem).casefold()


def _iter_cell_candidates(
    job: GradingJob, submission: Submission
) -> Iterator[tuple[str, _Candidate]]:
    paths = [path for path in submission.files if ".ipynb" in path.lower()]
    for path in paths[:_MAX_NOTEBOOKS]:
        with suppress(NotebookParseError):
            # Of two cells for one module, the later one overwrites the file.
            for cell in reversed(read_cells(submission.files[path])):
                name, body = parse_module_cell(cell.source)
                if name in job.answer_modules:
                    yield name, _Candidate(path, body.encode(), is_cell=True)


def _split_tokens(content: bytes) -> list[bytes]:
    return content.removeprefix(b"\xef\xbb\xbf").split()


def _rank(name: str, candidate: _Candidate, submission: Submission) -> tuple[object, ...]:
    """Prefer the latest upload, the expected path or stem, and then the highest copy number."""
    path = candidate.path
    return (
        path not in submission.superseded_files,
        not candidate.is_cell and _ends_with_path(path, name),
        candidate.is_cell or _get_stem(path) == _get_stem(name),
        not candidate.is_cell,
        -path.count("/"),
        [int(number[:9]) for number in re.findall(r"\d+", PurePosixPath(path).name)],
        path,
    )


def _is_clear_choice(
    name: str, best: _Candidate, rivals: list[_Candidate], submission: Submission
) -> bool:
    """Return whether each of `rivals` is an earlier upload, or a backup under another name."""
    return all(
        rival.path in submission.superseded_files
        or (
            _ends_with_path(best.path, name)
            and not rival.is_cell
            and _get_stem(rival.path) != _get_stem(name)
        )
        for rival in rivals
    )


def _find_lab_directory(name: str, path: str) -> PurePosixPath:
    if _ends_with_path(path, name):
        return PurePosixPath(path.removesuffix(name))
    return PurePosixPath(path).parent


def _describe_defects(name: str, content: bytes, stub: bytes) -> list[str]:
    """Return a note if the module cannot be compiled, or lacks definitions of its `stub`."""
    try:
        missing_names = _list_missing_definitions(content, stub)
    except SyntaxError as error:
        position = f" at line {error.lineno}" if error.lineno else ""
        return [f"{name} cannot be imported: it has a SyntaxError{position} ({error.msg})."]
    return [
        f"{name} does not define `{missing}`, which counts as blank." for missing in missing_names
    ]


def _list_missing_definitions(content: bytes, stub: bytes) -> list[str]:
    """Return the blank definitions of `stub` that `content` lacks, or raise SyntaxError."""
    if len(content) > _MAX_PARSED_BYTES:
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            source = ast.unparse(ast.parse(content))
    except (ValueError, RecursionError, MemoryError):
        return []
    bound_names = analyse_names(source).binds
    stub_names = find_stub_names(decode_source(stub))
    return [] if "*" in bound_names else sorted(stub_names - bound_names)


def complete_module(content: bytes, stub: bytes) -> bytes:
    """Return `content` with a placeholder for each definition of `stub` that it lacks.

    Otherwise `from module import a, b` would lose `b` too, if the student has deleted `a`.
    """
    with suppress(SyntaxError):
        for name in _list_missing_definitions(content, stub):
            content += (
                f"\n\ndef {name}(*args, **kwargs):\n    raise NotImplementedError()\n".encode()
            )
    return content


def _describe_missing_module(name: str, submission: Submission) -> str:
    empty_files = {path: "is empty" for path, data in submission.files.items() if not data.strip()}
    for path, reason in (submission.rejected_files | empty_files).items():
        if _PYTHON_SUFFIX.search(path) and _get_stem(path) == _get_stem(name):
            return f"{path} {reason}, so {name} counts as blank."
    return f"{name} was not handed in, so it counts as blank."
