"""Run a converted notebook with its solutions, and record what each cell does."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

from nbformat import NotebookNode

from autograder.authoring.subprocess_runner import run_in_subprocess
from autograder.authoring.timeout import limit_cpu_time
from gdutils import testing
from gdutils.checking.randomness import seed_generators

# Stands for the output of an Otter test that has none saved, until the solved notebook has run.
UNKNOWN_OUTPUT_ARGUMENT = "expected_output=..."
_MAX_OUTPUT_BYTES = 20_000


@dataclass(frozen=True)
class CellRun:
    """Hold the result of running one cell."""

    error: str = ""  # The exception's type and message.
    stdout: str = ""
    value: Any = None  # That of the last expression: a number, a bool, None or else "other".
    cpu_seconds: float = 0
    test_outputs: list[str] = field(default_factory=list)  # One for each `run_test` that returned.


def run_notebook(
    cells: Sequence[NotebookNode], files: Mapping[str, Path], timeout_seconds: float, seed: int = 0
) -> list[CellRun]:
    """Return a result for each of `cells`, from a subprocess that has a copy of `files`."""
    sources = [cell.source if cell.cell_type == "code" else "" for cell in cells]
    return run_in_subprocess(_run_cells, sources, timeout_seconds, seed, files=files)


def _run_cells(sources: Sequence[str], timeout_seconds: float, seed: int) -> list[CellRun]:
    from gdutils.execution.protocol import StepRequest
    from gdutils.execution.shell import start_shell  # IPython is slow to import.

    shell, runs, test_outputs = start_shell(), [], list[str]()
    capture_output = testing.capture_output
    sys.path.insert(0, str(Path.cwd()))

    def record_output(test: Callable[[], Any]) -> str:
        test_outputs.append(capture_output(test))
        return test_outputs[-1]

    with seed_generators(seed) as reseed, patch.object(testing, "capture_output", record_output):
        reseed()
        for source in sources:
            if not source.strip():
                runs.append(CellRun())
                continue
            test_outputs, start_seconds = [], time.process_time()
            source = source.replace(UNKNOWN_OUTPUT_ARGUMENT, "expected_output=None")
            with limit_cpu_time(timeout_seconds):
                result = shell.run_step(StepRequest(source), _MAX_OUTPUT_BYTES)
            failure, value = result.failure, getattr(shell.last_execution_result, "result", None)
            runs.append(
                CellRun(
                    f"{failure.error}: {failure.message}".rstrip(": ") if failure else "",
                    "".join(
                        item["text"] for item in result.outputs if item.get("name") == "stdout"
                    ),
                    _simplify_value(value),
                    time.process_time() - start_seconds,
                    test_outputs,
                )
            )
    return runs


def _simplify_value(value: Any) -> Any:
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        value = value.item()
    return value if type(value) in (bool, int, float, type(None)) else "other"
