"""Run a lab's solution and cache its figures and, only on request, its text output."""

import os
import tempfile
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Annotated

from autograder.authoring.case_files import list_fixed_variables
from autograder.course.manifest import STATE_DIRECTORY
from autograder.distribution.released_lab import ReleasedLab
from autograder.markup.sanitization import build_image_url
from autograder.utils.errors import UserError
from autograder.utils.files import write_files_atomically
from autograder.utils.storage import JsonFormat, Key
from autograder.worker.job import compute_digest
from gdutils.analysis.names import hash_source
from gdutils.analysis.slicing import find_dependent_cells
from gdutils.checking.limit_errors import NotebookLimitError
from gdutils.execution.process import spawn_process
from gdutils.execution.protocol import StepResult
from gdutils.execution.runner import Step, run_steps
from gdutils.notebook.cells import read_cells
from gdutils.notebook.limits import Limits

_LIMITS = Limits(cell_seconds=300, total_seconds=1800, memory_mb=8192, notebook_mb=200)


@dataclass(frozen=True)
class NotebookFigures:
    """The figures that one solution notebook draws."""

    # By the hash of a cell's source: a list of file names for each cell with that source.
    names_by_cell: dict[str, list[list[str]]]
    files: dict[str, bytes]  # By their paths in the site, including the cache record.
    warnings: list[str]
    # Likewise each cell's text output, which is None if it is withheld as it may reveal an answer.
    texts_by_cell: dict[str, list[str | None]]


@dataclass(frozen=True)
class _CacheRecord:
    input_hash: Annotated[str, Key("key")]
    names_by_cell: Annotated[dict[str, list[list[str]]], Key("cells")]
    texts_by_cell: Annotated[dict[str, list[str | None]], Key("texts")]


_CACHE_FORMAT = JsonFormat(_CacheRecord)


def load_figures(
    lab: ReleasedLab, notebook_name: str, site_directory: Path, include_text: bool
) -> NotebookFigures:
    """Return the figures cached in `site_directory`, or run the solution if its inputs changed."""
    record_name = f"{STATE_DIRECTORY}/pictures/{lab.name}/{notebook_name}.json"
    inputs = {
        notebook_name: lab.solutions[notebook_name],
        "matplotlib": version("matplotlib").encode(),
        "include_text": str(include_text).encode(),
    }
    input_hash = compute_digest(lab.support_files | lab.files | lab.solved_modules | inputs)
    with suppress(OSError, UserError):  # A missing or corrupt cache is rebuilt.
        record = _CACHE_FORMAT.read_file(site_directory / record_name)
        if record and record.input_hash == input_hash:
            names = chain.from_iterable(chain.from_iterable(record.names_by_cell.values()))
            files = {name: (site_directory / name).read_bytes() for name in [record_name, *names]}
            return NotebookFigures(record.names_by_cell, files, [], record.texts_by_cell)
    figures = _run_solution(lab, notebook_name, include_text)
    if not figures.warnings:
        record = _CacheRecord(input_hash, figures.names_by_cell, figures.texts_by_cell)
        figures.files[record_name] = _CACHE_FORMAT.serialize(record).encode()
    return figures


def _run_solution(lab: ReleasedLab, notebook_name: str, include_text: bool) -> NotebookFigures:
    cells = read_cells(lab.solutions[notebook_name])
    steps = [
        Step(index, cell.source)
        for index, cell in enumerate(cells)
        if cell.cell_type == "code" and not cell.is_test
    ]
    with tempfile.TemporaryDirectory(
        prefix="gdlabs-", ignore_cleanup_errors=True
    ) as temporary_directory:
        directory = Path(temporary_directory)
        contents = lab.support_files | lab.files | lab.solved_modules
        write_files_atomically({directory / name: content for name, content in contents.items()})
        try:
            results = run_steps(
                steps,
                partial(spawn_process, directory, os.environ, lab_directory=directory),
                _LIMITS,
            )
        except NotebookLimitError as error:
            raise UserError(f"The solved {notebook_name} of {lab.name} {error}.") from None
    figures = NotebookFigures({}, {}, [], {})
    fixed_names = list_fixed_variables(lab.support_files)
    revealing_positions = find_dependent_cells([step.source for step in steps], fixed_names)
    for position, (step, result) in enumerate(zip(steps, results, strict=True)):
        if reason := _describe_failure(result):
            location = f"Cell {step.cell_index + 1} of {lab.name}/{notebook_name}"
            figures.warnings.append(f"{location} {reason}, so the page may lack a figure.")
        if not cells[step.cell_index].is_answer:
            text = _get_text_output(result)
            is_withheld = text and (not include_text or position in revealing_positions)
            texts = figures.texts_by_cell.setdefault(hash_source(step.source), [])
            texts.append(None if is_withheld else text)
        # A figure of an answer cell, or of a fixed value, would reveal the answer.
        if not cells[step.cell_index].is_answer and position not in revealing_positions:
            files = dict(_iter_image_files(result))
            figures.files.update(files)
            figures.names_by_cell.setdefault(hash_source(step.source), []).append(list(files))
    return figures


def _describe_failure(result: StepResult) -> str:
    if result.violation:
        return result.violation.description
    if result.failure and not result.failure.is_not_implemented:
        return f"raises {result.failure.error}"
    return ""


def _get_text_output(result: StepResult) -> str:
    """Return the standard output in `result`, and its displayed values unless it has a figure."""
    has_figure, texts = any(_iter_image_files(result)), []
    for output in result.outputs:
        if output.get("name") == "stdout":
            texts.append(output["text"])
        elif "data" in output and not has_figure:
            texts.append(f"{output['data'].get('text/plain', '')}\n")
    return "".join(texts).rstrip()


def _iter_image_files(result: StepResult) -> Iterator[tuple[str, bytes]]:
    for output in result.outputs:
        data = output.get("data", {})
        # SymPy also renders a formula as an image, which would reveal a result.
        if "text/latex" not in data and (url := build_image_url(data)):
            subtype, _, encoded = url.removeprefix("data:image/").partition(";base64,")
            content = b64decode(encoded)
            yield (
                f"pictures/{sha256(content).hexdigest()[:16]}.{subtype.partition('+')[0]}",
                content,
            )
