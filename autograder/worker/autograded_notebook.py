"""Render the notebook that is stored in autograded/, for formgrader and the feedback pages."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from autograder.worker.attachments import AttachmentCollector
from autograder.worker.job import CellScore, GradingJob, NotebookTemplate
from autograder.worker.sanitization import sanitize_markdown, sanitize_outputs
from autograder.worker.scoring import format_error
from gdutils.execution.protocol import StepResult
from gdutils.notebook.cells import Cell, normalize_text

_STOPPED_ERROR = "Stopped"
_MAX_MODULE_BYTES = 200_000  # For display only.


def render_autograded_notebook(
    job: GradingJob,
    template: NotebookTemplate,
    cells: Sequence[Cell],
    cell_scores: Mapping[str, CellScore],
    step_results: Mapping[int, StepResult],
    banner: str,
    collector: AttachmentCollector,
    modules: Mapping[str, bytes] | None = None,
) -> bytes:
    """Return `cells` as notebook JSON, with scores, sanitized outputs and `banner` on top.

    The student's answer `modules` follow the last cell.
    """
    template_cells = {
        cell.source.strip(): cell for cell in template.cells if cell.cell_type != "code"
    }
    max_bytes = job.policy.limits.output_kb * 1024
    output_cells: list[dict[str, Any]] = []
    for i, cell in enumerate(cells):
        output_cell: dict[str, Any] = {"cell_type": cell.cell_type, "source": cell.source}
        output_cell["metadata"] = {}
        if cell.nbgrader_metadata:
            output_cell["metadata"]["nbgrader"] = cell.nbgrader_metadata
        if cell.cell_type == "code":
            cell_score = cell_scores.get(cell.grade_id) if cell.is_test else None
            if cell_score:  # For the feedback and manual grading pages.
                output_cell["metadata"]["gdlabs"] = _build_score_metadata(cell_score)
            output_cell["execution_count"] = None
            output_cell["outputs"] = _build_outputs(
                cell, step_results.get(i), cell_score, max_bytes
            )
        elif template_cell := template_cells.get(cell.source.strip()):
            marking_scheme = cell.hidden_source if job.shows_marking_schemes else ""
            output_cell["source"] = marking_scheme or template_cell.source
            output_cell["attachments"] = template_cell.attachments
        else:
            output_cell |= collector.render_markdown_cell(cell.source, cell.attachments)
        output_cells.append(output_cell)
    for name, content in (modules or {}).items():
        output_cells += _render_module(name, content)
    notice_parts = [sanitize_markdown(normalize_text(banner)), collector.render_file_links()]
    if source := "\n\n".join(filter(None, notice_parts)):
        metadata = {"gdlabs": {"notice": True, "files": list(collector.copies)}}
        output_cells.insert(0, {"cell_type": "markdown", "source": source, "metadata": metadata})
    for index, output_cell in enumerate(output_cells):
        output_cell["id"] = f"cell-{index}"
    notebook = {
        "cells": output_cells,
        "metadata": template.metadata,
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook).encode()


def _render_module(name: str, content: bytes) -> list[dict[str, Any]]:
    """Return a heading and a code cell that show the file `name`, with its own line numbers."""
    metadata = {"gdlabs": {"module": name}}
    source = normalize_text(content[:_MAX_MODULE_BYTES].decode("utf-8-sig", "replace"))
    code_cell: dict[str, Any] = {
        "cell_type": "code",
        "source": source,
        "execution_count": None,
        "outputs": [],
    }
    return [
        {"cell_type": "markdown", "source": f"## `{name}`", "metadata": metadata},
        code_cell | {"metadata": metadata},
    ]


def update_diagnoses(content: bytes, cell_scores: Mapping[str, CellScore]) -> bytes:
    """Return the autograded notebook `content` with the diagnoses of these failed tests."""
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        if cell_score := cell_scores.get(cell["metadata"].get("nbgrader", {}).get("grade_id")):
            cell["metadata"]["gdlabs"] = _build_score_metadata(cell_score)
            score_outputs = _build_score_outputs(cell_score)
            cell["outputs"][-len(score_outputs) :] = score_outputs
    return json.dumps(notebook).encode()


def is_stopped_cell(cell: Cell) -> bool:
    """Return whether `cell`, of an autograded notebook, exceeded a limit."""
    return any(output.get("ename") == _STOPPED_ERROR for output in cell.outputs)


def _build_score_metadata(cell_score: CellScore) -> dict[str, Any]:
    diagnosis = cell_score.diagnosis
    return {
        "cause": cell_score.cause,
        "advice": diagnosis.advice,
        "details": diagnosis.details,
        "line": diagnosis.line,
        "lines": diagnosis.lines,
        "result_digest": cell_score.result_digest,
    }


def _build_outputs(
    cell: Cell, result: StepResult | None, cell_score: CellScore | None, max_bytes: int
) -> list[Any]:
    if result is None and cell_score is None:  # A skipped demonstration keeps its saved outputs.
        return sanitize_outputs(cell.outputs, max_bytes)
    outputs = sanitize_outputs(result.outputs, max_bytes) if result else []
    if cell_score:
        return outputs + _build_score_outputs(cell_score)
    if result and result.violation:
        outputs.append(
            _build_error_output(_STOPPED_ERROR, f"This cell {result.violation.description}.")
        )
    elif result and result.failure:
        outputs.append(_build_error_output(result.failure.error, format_error(result.failure)))
    return outputs


def _build_score_outputs(cell_score: CellScore) -> list[dict[str, Any]]:
    """Return outputs from which nbgrader computes the same score as `cell_score`."""
    if not cell_score.score and (cell_score.cause or cell_score.score is None):
        return [_build_error_output("CheckFailed", cell_score.message)]
    outputs: list[dict[str, Any]] = [
        {"output_type": "stream", "name": "stdout", "text": cell_score.message or "Passed."}
    ]
    if cell_score.score != cell_score.points:
        result: dict[str, Any] = {
            "output_type": "execute_result",
            "execution_count": None,
            "metadata": {},
        }
        outputs.append(result | {"data": {"text/plain": str(cell_score.score)}})
    return outputs


def _build_error_output(name: str, text: str) -> dict[str, Any]:
    return {"output_type": "error", "ename": name, "evalue": text, "traceback": [text]}
