"""Grade the one submission in a Gradescope container, and write results.json."""

import json
import os
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.sandbox.policy import Confinement, get_confinement_error
from autograder.sandbox.sandbox import close_idle_sandboxes
from autograder.utils.gc_tuning import reduce_gc_frequency
from autograder.worker.job import (
    CellScore,
    GradedNotebook,
    GradingJob,
    get_cell_title,
    read_submission_directory,
)
from autograder.worker.task import grade_submission
from gdutils.notebook.limits import MB, Limits

DEFAULT_CONTAINER_MB = 768
GRADER_MB = 200  # For this process and the fork server, with a margin.
_CGROUP_LIMIT_PATHS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_UNLIMITED_BYTES = 2**60


def main(root: Path) -> None:
    """Grade the submission under `root`, which is /autograder on Gradescope."""
    private_directory = root / "source" / "private"
    job: GradingJob = pickle.loads((private_directory / "job.pickle").read_bytes())
    (root / "results").mkdir(exist_ok=True)
    limits = cap_memory_limit(job.policy.limits, read_memory_limit_mb())
    policy = replace(
        job.policy,
        confinement=_set_up_confinement(root, private_directory),
        limits=limits,
        uses_matplotlib=False,
    )
    submission = read_submission_directory(root / "submission", policy.limits)
    notebooks = grade_submission(replace(job, policy=policy), submission)
    close_idle_sandboxes()
    if error_messages := [
        notebook.attention_reasons[0] for notebook in notebooks if notebook.has_grader_error
    ]:
        sys.exit(error_messages[0])  # Gradescope then reports a failed autograder, and not a zero.
    report_json = json.dumps(_build_report(job, notebooks), indent=1)
    (root / "results" / "results.json").write_text(report_json, encoding="utf-8")


def read_memory_limit_mb(paths: Sequence[str] = _CGROUP_LIMIT_PATHS) -> int | None:
    """Return the container's memory limit from the cgroup files in `paths`, or None."""
    for path in map(Path, paths):
        with suppress(OSError, ValueError):
            if (limit_bytes := int(path.read_bytes())) < _UNLIMITED_BYTES:
                return limit_bytes // MB
    return None


def cap_memory_limit(limits: Limits, container_limit_mb: int | None) -> Limits:
    """Return `limits` with `memory_mb` below the container's limit, which would kill the grader.

    If `container_limit_mb` is None, the default size is assumed, unless the course sets
    `memory_mb`.
    """
    if container_limit_mb is None and limits.memory_mb != Limits().memory_mb:
        return limits
    available_mb = (container_limit_mb or DEFAULT_CONTAINER_MB) - GRADER_MB
    return replace(limits, memory_mb=min(limits.memory_mb, available_mb))


def _set_up_confinement(root: Path, private_directory: Path) -> Confinement:
    """Use Landlock if available, or else file modes and another user, which needs root."""
    if not get_confinement_error():
        return "kernel"
    if os.geteuid() != 0:
        sys.exit(
            "The student's code cannot be confined: there is no Landlock, and we are not root."
        )
    for path in (private_directory, *root.iterdir()):
        if path.name not in ("source", "venv"):
            path.chmod(0o700)
    return "user"


def _describe_form_check(title: str, interim_score: CellScore) -> dict[str, Any]:
    """Return the visible test, without a score, for a cell whose result is concealed."""
    return {
        "name": f"{title} (form only)",
        "status": "failed" if interim_score.cause else "passed",
        "output": interim_score.message,
        "output_format": "text",
        "visibility": "visible",
    }


def _build_report(job: GradingJob, notebooks: list[GradedNotebook]) -> dict[str, Any]:
    tests: list[dict[str, Any]] = []
    for template, notebook in zip(job.templates, notebooks, strict=True):
        for cell in filter(lambda cell: cell.is_test, template.cells):
            cell_score = notebook.cell_scores[cell.grade_id]
            test: dict[str, Any] = {
                "name": get_cell_title(cell.grade_id, cell.source),
                "max_score": cell_score.points,
                "status": "failed" if cell_score.cause or cell_score.score is None else "passed",
                "output": cell_score.message,
                "output_format": "text",
                "visibility": "visible",
            }
            if cell_score.score is None:  # A test needs no score if the submission has a total.
                test["output"] = f"NEEDS ATTENTION, and has no score yet. {cell_score.message}"
            else:
                test["score"] = cell_score.score
            if interim_score := cell_score.interim_score:
                # Gradescope hides the total too while a test is hidden.
                test["visibility"] = "after_published"
                tests.append(_describe_form_check(test["name"], interim_score))
            tests.append(test)
    lines = [
        f"NEEDS ATTENTION: {reason}"
        for notebook in notebooks
        for reason in notebook.attention_reasons
    ]
    if lines:
        lines.append(
            "That part has no score yet, and is left out of the total. Tell your instructor or, "
            "if the file was not read, submit the saved .ipynb file again."
        )
    lines += [note for notebook in notebooks for note in notebook.repair_notes]
    total_score = sum(test.get("score", 0.0) for test in tests)
    return {
        "score": total_score,
        "output": "\n".join(lines),
        "output_format": "text",
        "tests": tests,
    }


if __name__ == "__main__":
    reduce_gc_frequency()
    main(Path(sys.argv[1]).resolve())
