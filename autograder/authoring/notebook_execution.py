"""Execute a lab's notebook to find the cells that raise and the cells that grading can skip."""

import os
import pickle
import random
import sys
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any
from unittest.mock import patch

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist

import gdutils
from autograder.authoring.lab import Lab, is_expected_to_raise
from autograder.authoring.timeout import limit_cpu_time
from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names, compute_demonstration_key, find_skippable_cells
from gdutils.checking.invocation import capture_error
from gdutils.checking.randomness import seed_generators
from gdutils.execution.shell import start_shell
from gdutils.notebook.check_cells import split_test_source

# The real `needs` would hide errors, and the cases for `check` and `hint` are not recorded yet.
_STUBS = {"needs": lambda *_: nullcontext(), "check": lambda *_, **__: None, "hint": print}


@dataclass(frozen=True)
class NotebookRunResult:
    """Hold the classification of a notebook's cells after one run."""

    demonstrations: list[str]  # The keys of the cells that grading can skip.
    cell_errors: list[str]  # A message for each cell without a `grade_id` that raises.
    required_cell_reasons: list[str]  # Why cells without a `grade_id` must run during grading.


def execute_notebook(lab: Lab, cell_seconds: float) -> NotebookRunResult:
    """Run every code cell of `lab`, each for at most `cell_seconds` of CPU time.

    IPython changes process-wide state, so call this via `run_in_subprocess`.
    """
    matplotlib.use("agg")
    shell, cell_errors, required_reasons = start_shell(), [], []
    pure_keys, mutating_keys = set(), set()
    shell.reset()
    code_indices = [i for i, cell in enumerate(lab.cells) if cell.cell_type == "code"]
    with ExitStack() as stack:
        reseed = stack.enter_context(seed_generators())
        reseed()
        for name, stub in _STUBS.items():
            stack.enter_context(patch.object(gdutils, name, stub, create=True))
        for i in code_indices:
            cell = lab.cells[i]
            source = (
                split_test_source(cell.source, tuple(lab.locations))[1]
                if cell.is_test
                else cell.source
            )
            state_before = {} if cell.grade_id else _snapshot_state(shell.user_ns)
            with limit_cpu_time(cell_seconds):
                result = shell.run_cell(source)
            plt.close("all")
            error = result.error_before_exec or result.error_in_exec
            if error and not (
                capture_error(error).is_not_implemented or is_expected_to_raise(cell)
            ):
                problem = f"{lab.describe_cell(i)} raises {type(error).__name__}: {error}."
                if cell.grade_id:
                    tag_advice = " If that is meant, tag it `raises-exception`."
                    if cell.is_answer or cell.is_test:
                        tag_advice = ""
                    raise UserError(f"{problem} Fix it, or a cell above it.{tag_advice}")
                cell_errors.append(problem)
            if cell.grade_id:
                continue
            state_after, bound_names = _snapshot_state(shell.user_ns), analyse_names(source).binds
            altered_keys = [
                key
                for key in state_before
                if key not in bound_names and state_before[key] != state_after.get(key)
            ]
            if altered_keys:
                required_reasons.append(f"{lab.describe_cell(i)} alters {altered_keys[0]}.")
                mutating_keys.add(compute_demonstration_key(source))
            else:
                pure_keys.add(compute_demonstration_key(source))
    pure_keys -= mutating_keys
    sources = [lab.cells[i].source for i in code_indices]
    skipped_positions = find_skippable_cells(sources, pure_keys)
    required_reasons += [
        f"{lab.describe_cell(i)} binds a name that an answer or a setup cell reads."
        for source_index, i in enumerate(code_indices)
        if compute_demonstration_key(sources[source_index]) in pure_keys
        and source_index not in skipped_positions
    ]
    return NotebookRunResult(sorted(pure_keys), cell_errors, required_reasons)


def _snapshot_state(namespace: dict[str, Any]) -> dict[str, Any]:
    """Return the state that a later cell could depend on, other than which names are bound."""
    state: dict[str, Any] = {
        "NumPy's global random state": pickle.dumps(np.random.get_state()),
        "NumPy's settings": [np.geterr(), np.get_printoptions()],
        "the state of `random`": random.getstate(),
        "sys.path": list(sys.path),
        "the working directory": Path.cwd(),
        "the lab's files": {path: path.lstat().st_mtime_ns for path in Path().rglob("*")},
    }
    state |= {f"the environment's {name}": value for name, value in os.environ.items()}
    for name, value in namespace.items():
        if name.startswith("_") or name in ("In", "Out", "get_ipython", "exit", "quit"):
            continue
        if isinstance(value, type):
            state[name] = {key: id(member) for key, member in vars(value).items()}
        elif not isinstance(value, ModuleType | FunctionType | Artist):
            with suppress(Exception):  # Unpicklable values hold functions or figures.
                state[name] = pickle.dumps(value)
    return state
