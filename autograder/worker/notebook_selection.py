"""Match submitted files to a lab's notebooks by content, and find other files with answers."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autograder.worker.job import (
    RECEIPT_FILENAME,
    RESERVED_FILENAMES,
    GradingJob,
    NotebookTemplate,
    Submission,
)
from autograder.worker.module_selection import ModuleSelection, select_modules
from gdutils.checking.loader import find_lab_name
from gdutils.notebook.cells import Cell, NotebookParseError, get_language_version, parse_notebook
from gdutils.notebook.check_records import sanitize_version
from gdutils.notebook.handout_bootstrap import parse_module_cell
from gdutils.notebook.repair import RepairedNotebook, repair_notebook
from gdutils.notebook.stubs import find_stub_names

MAX_CANDIDATES = 20
_TEXT_EXTENSIONS = (".py", ".md", ".qmd", ".rmd", ".txt")
_DOCUMENT_EXTENSIONS = (
    *(".pdf", ".html", ".htm", ".doc", ".docx", ".odt", ".rtf", ".pages", ".tex"),
    *(".png", ".jpg", ".jpeg", ".heic", ".svg", ".zip", ".7z", ".rar", ".tar", ".tgz"),
)
_DEFINITION = re.compile(r"(?m)^(?:def|class) +(\w+).*(?:\n(?:[ \t].*|\).*|\r?))*")


def find_documents(job: GradingJob, submission: Submission) -> dict[str, bytes]:
    """Return the submitted files other than notebooks that may contain answers.

    The lab's files are excluded, as are text files with neither code nor prose, and LMS receipts.
    """
    excluded_names = {PurePosixPath(name).name for name in (*job.files, *job.links)}
    excluded_names |= RESERVED_FILENAMES
    return {
        name: content
        for name, content in submission.files.items()
        if name.lower().endswith(_TEXT_EXTENSIONS + _DOCUMENT_EXTENSIONS)
        and content
        and PurePosixPath(name).name not in excluded_names
        and (not name.lower().endswith(".txt") or _has_code_or_prose(name, content))
    }


def _has_code_or_prose(name: str, content: bytes) -> bool:
    if ".ipynb" in name.lower() or name == RECEIPT_FILENAME:
        return False
    return bool(re.search(rb"(?m)^def \w|[a-z]{2,20} [a-z]{2,20} [a-z]{2}", content[:10_000]))


def find_external_answers(
    files: Mapping[str, bytes], blank_cells: Sequence[Cell]
) -> dict[str, str]:
    """Return a file that may contain the answer to each of `blank_cells`, by grade ID."""
    filenames_by_id = {}
    for name, content in files.items() if blank_cells else []:
        text = content.decode(errors="replace") if name.lower().endswith(_TEXT_EXTENSIONS) else ""
        defined_names = {
            match[1] for match in _DEFINITION.finditer(text) if "NotImplemented" not in match[0]
        }
        for cell in blank_cells:
            if cell.is_manually_graded or defined_names & find_stub_names(cell.source):
                filenames_by_id[cell.grade_id] = name
    return filenames_by_id


@dataclass(frozen=True)
class NotebookSelection:
    """Hold the submitted file that was selected for one notebook of the lab."""

    repaired: RepairedNotebook | None
    path: str
    notes: list[str]  # Without a notebook, the reason why none was found.
    is_ambiguous: bool = False
    python_version: str = ""  # Of the student's last run, if the metadata has it.
    unreadable_files: tuple[str, ...] = ()  # Without a notebook, the rejected files.


def select_notebooks(job: GradingJob, submission: Submission) -> dict[str, NotebookSelection]:
    """Select a submitted file for each notebook in `job`, by notebook name.

    If only answer modules were submitted, the released notebook runs their tests.
    """
    templates, rejection_reasons = job.templates, dict(submission.rejected_files)
    modules = select_modules(job, submission)
    document_names = [
        name for name in find_documents(job, submission) if name not in modules.candidate_paths
    ]
    candidates: dict[str, dict[str, RepairedNotebook]] = defaultdict(dict)  # By template and path.
    names = sorted(submission.files, key=lambda name: not _has_notebook_extension(name))
    candidate_names = [name for name in names if _is_candidate(name)]
    python_versions: dict[str, str] = {}
    for name in candidate_names[:MAX_CANDIDATES]:
        try:
            notebook = parse_notebook(submission.files[name])
        except NotebookParseError as error:
            rejection_reasons[name] = str(error)
            continue
        python_versions[name] = sanitize_version(notebook.python_version)
        # Such a cell would overwrite the selected version of its module.
        cells = [
            cell
            for cell in notebook.cells
            if parse_module_cell(cell.source)[0] not in job.answer_modules
        ]
        repairs = [repair_notebook(template.cells, cells) for template in templates]
        similarities = [
            _compute_similarity(template, cells, repaired, name)
            for template, repaired in zip(templates, repairs, strict=True)
        ]
        best_index = similarities.index(max(similarities))
        if similarities[best_index]:
            candidates[templates[best_index].name][name] = repairs[best_index]
        else:
            rejection_reasons[name] = _describe_unmatched_notebook(cells)
    for name in candidate_names[MAX_CANDIDATES:]:
        rejection_reasons[name] = f"was not opened, as only {MAX_CANDIDATES} files are"
    selections = {}
    for template in templates:
        if _is_ungraded(template):
            repaired = repair_notebook(template.cells, template.cells)
            selections[template.name] = NotebookSelection(repaired, "", [])
            continue
        selection = _select_best_candidate(
            template,
            candidates[template.name],
            rejection_reasons,
            submission,
            document_names,
            modules,
        )
        version = python_versions.get(selection.path, "")
        # An editor such as Colab may leave the version of the released notebook in place.
        if version != get_language_version(template.metadata):
            selection = replace(selection, python_version=version)
        selections[template.name] = selection
    return selections


def _is_ungraded(template: NotebookTemplate) -> bool:
    """Return whether `template` has no graded cell, and so need not be submitted."""
    return not any(cell.is_graded for cell in template.cells)


def _has_notebook_extension(name: str) -> bool:
    return ".ipynb" in name.lower()


def _is_candidate(name: str) -> bool:
    suffixes = ("", ".json", ".txt", ".pdf", ".html", ".htm", ".zip")
    suffix = PurePosixPath(name).suffix.lower()
    return name not in RESERVED_FILENAMES and (_has_notebook_extension(name) or suffix in suffixes)


def _compute_similarity(
    template: NotebookTemplate, cells: list[Cell], repaired: RepairedNotebook, name: str
) -> float:
    """Return how closely `cells` match `template`, or 0 if they are a different notebook."""
    template_ids = {cell.grade_id for cell in template.cells if cell.grade_id}
    answer_ids = {cell.grade_id for cell in template.cells if cell.is_answer}
    unknown_ids = {cell.grade_id for cell in cells if cell.grade_id} - template_ids
    sources = {cell.source.strip() for cell in cells}
    common_cell_count = sum(cell.source.strip() in sources for cell in template.cells)
    similarity = common_cell_count + 0.5 if name == f"{template.name}.ipynb" else common_cell_count
    if _is_ungraded(template):
        return similarity
    if not repaired.matched_ids & (answer_ids or template_ids):
        return 0
    if len(unknown_ids) > len(repaired.matched_ids) and common_cell_count < len(template.cells) / 2:
        return 0
    return len(repaired.matched_ids) + similarity


def _describe_unmatched_notebook(cells: list[Cell]) -> str:
    lab = find_lab_name(cell.grade_id for cell in cells)
    return f"is the notebook of {lab}" if lab else "has none of this lab's exercises"


def _select_best_candidate(
    template: NotebookTemplate,
    candidates: dict[str, RepairedNotebook],
    rejection_reasons: dict[str, str],
    submission: Submission,
    document_names: list[str],
    modules: ModuleSelection,
) -> NotebookSelection:
    """Rank by attempted answers, then by latest upload, expected filename and name order."""
    expected_name = f"{template.name}.ipynb"
    messages = [f"{name} {reason}." for name, reason in sorted(rejection_reasons.items())][:5]
    unreadable_files = tuple(
        name
        for name in rejection_reasons
        if submission.files.get(name) and name != RECEIPT_FILENAME
    )
    rejected_notebooks = [name for name in rejection_reasons if _has_notebook_extension(name)]
    has_answer_cells = any(cell.is_answer for cell in template.cells)
    has_module_work = modules.attempted_names or (modules.contents and not document_names)
    if not candidates and has_module_work and not (has_answer_cells and rejected_notebooks):
        note = f"{expected_name} was not handed in, so its answer cells count as blank."
        return NotebookSelection(
            repair_notebook(template.cells, template.cells),
            (modules.directory / expected_name).as_posix(),
            [note] if has_answer_cells else [],
            is_ambiguous=has_answer_cells,
        )
    if not candidates:
        if not messages:
            listing = ", ".join(sorted(set(submission.files) - RESERVED_FILENAMES)[:5])
            messages = [f"The files are {listing}." if listing else "The folder is empty."]
        if expected_name not in rejection_reasons:
            messages.insert(0, f"There is no {expected_name}.")
        return NotebookSelection(None, "", [" ".join(messages)], unreadable_files=unreadable_files)

    def get_sort_key(name: str) -> tuple[int, bool, bool, str]:
        is_latest = name not in submission.superseded_files
        return len(candidates[name].attempted_ids), is_latest, name == expected_name, name

    path = max(candidates, key=get_sort_key)
    has_attempts = candidates[path].attempted_ids or modules.attempted_names
    is_blank = (has_answer_cells or modules.missing_names or modules.contents) and not has_attempts
    if is_blank and (rejected_notebooks or document_names):
        names = [name for name in document_names if name not in rejection_reasons]
        messages = [f"{path} is blank.", *messages]
        messages += [f"The work may be in {name}." for name in names[:5]]
        return NotebookSelection(None, "", [" ".join(messages)], unreadable_files=unreadable_files)
    notes = [] if path == expected_name else [f"{path} was taken for {expected_name}."]
    if other_names := sorted(set(candidates) - {path}):
        notes = [f"{path} was graded, and not {', '.join(other_names)}."]
    notes += [
        f"{name} {rejection_reasons[name]}."
        for name in sorted({*rejected_notebooks, *submission.rejected_files})[:5]
    ]
    return NotebookSelection(
        candidates[path], path, notes, is_ambiguous=bool(other_names or rejected_notebooks)
    )
