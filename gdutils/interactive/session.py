"""Inspect the IPython session that calls `check`, and track the cells that it runs."""

import ast
import builtins
import sys
from collections import deque
from dataclasses import dataclass
from typing import Any

from gdutils.analysis.names import analyse_names
from gdutils.checking.invocation import capture_error
from gdutils.notebook.check_cells import is_check_function
from gdutils.notebook.missing_definitions import ExecutedCell


@dataclass(frozen=True)
class Undefined:
    """The answer that is passed to `check` in place of one that uses the undefined `name`."""

    name: str


@dataclass(frozen=True)
class _CellRun:
    cell: ExecutedCell
    cell_id: str | None
    functions: dict[str, Any]  # The notebook's callables after the cell ran.


_cell_runs: deque[_CellRun] = deque(maxlen=200)


def get_shell() -> Any:
    """Return the running IPython shell, or None outside IPython."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def is_unattended() -> bool:
    """Return whether pytest or the grader runs the notebook. Both run the checks themselves."""
    return getattr(get_shell(), "is_unattended", False)


def is_in_editor() -> bool:
    """Return whether a notebook editor runs the cell. Batch executors send no cell ID."""
    if not hasattr(get_shell(), "kernel"):
        return False
    is_browser = sys.platform == "emscripten" or "google.colab" in sys.modules
    return is_browser or "cellId" in _get_request_metadata()


def get_cell_id(result: Any) -> str | None:
    """Return the editor's id for the cell whose execution gave `result`, if the editor sent one."""
    if result is None or result.info is None:
        return None
    colab_id = _get_request_metadata().get("colab", {}).get("cell_id")
    return getattr(result.info, "cell_id", None) or colab_id


def _get_request_metadata() -> Any:
    return (getattr(get_shell(), "parent_header", None) or {}).get("metadata") or {}


def track_cell_runs(ipython: Any) -> None:
    """Record each cell that `ipython` runs, and let `check` and `hint` take undefined names."""
    ipython.events.register("post_run_cell", _record_cell_run)
    ipython.ast_transformers.append(_UndefinedNameTransformer())


def get_cells_since_definition(
    name: str, answer: Any
) -> tuple[list[ExecutedCell], list[ExecutedCell]]:
    """Return the cells run since `name` was bound to `answer`, and the defining cell's reruns."""
    if not (callable(answer) or isinstance(answer, Undefined)):
        return [], []  # Only callables are tracked.
    bound_value = None if isinstance(answer, Undefined) else answer
    runs = list(_cell_runs)
    start_index = len(runs)
    while start_index and runs[start_index - 1].functions.get(name) is bound_value:
        start_index -= 1
    if isinstance(answer, Undefined):
        return [run.cell for run in runs[start_index:]], []
    if start_index == len(runs):
        return [], []
    defining_run, later_runs = runs[start_index], runs[start_index + 1 :]
    if not (defining_run.cell_id and name in analyse_names(defining_run.cell.source).binds):
        return [run.cell for run in later_runs], []
    return [run.cell for run in later_runs], [
        run.cell for run in later_runs if run.cell_id == defining_run.cell_id
    ]


def _record_cell_run(result: Any) -> None:
    if result is None or result.info is None:
        return
    error = result.error_before_exec or result.error_in_exec
    cell = ExecutedCell(result.info.raw_cell or "", capture_error(error) if error else None)
    functions = {name: value for name, value in get_shell().user_ns.items() if callable(value)}
    _cell_runs.append(_CellRun(cell, get_cell_id(result), functions))


class _UndefinedNameTransformer(ast.NodeTransformer):
    """Rewrite `check("cost", cost)` and `hint(cost)` so that they run if `cost` is undefined."""

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        for i, statement in enumerate(cell.body):
            match statement:
                case ast.Expr(ast.Call(function, [ast.Constant(), answer]) as call) if (
                    is_check_function(function)
                ):
                    for name in sorted(analyse_names(ast.unparse(answer)).reads, reverse=True):
                        if _is_undefined_argument(name, function, cell.body[:i]):
                            call.args[1] = _build_undefined_node(name, call)
                case ast.Expr(
                    ast.Call(ast.Name("hint") as function, [ast.Name(name), *_]) as call
                ) if _is_undefined_argument(name, function, cell.body[:i]):
                    call.args[0] = ast.copy_location(ast.Constant(name), call)
        return cell


def _build_undefined_node(name: str, location: ast.AST) -> ast.expr:
    source = f"__import__('sys').modules[{__name__!r}].{Undefined.__name__}({name!r})"
    expression = ast.parse(source, mode="eval").body
    for node in ast.walk(expression):
        ast.copy_location(node, location)
    return expression


def _is_undefined_argument(
    name: str, function: ast.expr, previous_statements: list[ast.stmt]
) -> bool:
    variables = get_shell().user_ns
    callee = isinstance(function, ast.Name) and variables.get(function.id)
    is_defined = name in variables or hasattr(builtins, name)
    if is_defined or getattr(callee, "__module__", "") != "gdutils.interactive.checks":
        return False
    return not {name, "*"} & analyse_names(ast.unparse(ast.Module(previous_statements, []))).binds
