"""Detect infinite `while` loops, so that a student need not wait for the timeout.

A loop is infinite if all the variables on which its conditions depend repeat an earlier state.
`LoopDetector` tests that from trace events. `monitor_loops` lets code run untraced, and enables
tracing for short windows from a timer. Without timers, as on Windows, only the timeout applies.
"""

import ast
import dis
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import cycle
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from gdutils.analysis.source import (
    collect_names,
    find_definition,
    get_cell_source,
    get_function_name,
    iter_student_frames,
    parse_cached,
)

SAMPLE_INTERVAL_SECONDS, TRACE_WINDOW_SECONDS = 0.1, 0.01  # CPU time.
# The results of these built-in functions depend only on their arguments.
_PURE_BUILTINS = {
    "abs",
    "len",
    "min",
    "max",
    "sum",
    "all",
    "any",
    "int",
    "float",
    "round",
    "range",
    "print",
}
_PURE_MODULES = {"math", "numpy", "autograd.numpy"}
# From Python 3.12 on, a comprehension runs in the enclosing frame.
_LOOP_TYPES = (ast.While, ast.For, ast.ListComp, ast.SetComp, ast.DictComp)
_MAX_ITERATIONS = 64
_JUMP_TO_ITSELF = bytes([dis.opmap["JUMP_BACKWARD"], 1])


@dataclass(frozen=True, eq=False)
class _Loop:
    lines: range
    condition_names: tuple[str, ...]  # The names on which its conditions depend.
    all_names: tuple[str, ...]  # The names on which an exception in it could depend.
    has_impure_call: bool  # It calls a function that could change a global variable.


@dataclass
class _History:
    """The states of one execution of a loop, each taken at the same instruction."""

    position: tuple[str, int]
    names: tuple[str, ...]
    states: list[Any] = field(default_factory=list)
    is_active: bool = True


def needs_opcode_events(code: CodeType) -> bool:
    """Return whether `code` has `while True: pass`, for which Python 3.11 reports no line."""
    return code.co_code.find(_JUMP_TO_ITSELF) % 2 == 0


class LoopDetector:
    """A detector of repeated loop states in one frame. Call it with each trace event there."""

    def __init__(self, frame: FrameType) -> None:
        enclosing_nodes = _find_enclosing_nodes(frame.f_code, frame.f_lineno)
        self.is_in_while_loop = any(isinstance(node, ast.While) for node in enclosing_nodes)
        self.caller_catches = self.is_in_while_loop and any(
            _may_catch_exception(caller.f_code, caller.f_lineno)
            for caller in iter_student_frames(frame.f_back)
        )
        self.histories: dict[_Loop, _History] = {}

    def __call__(self, frame: FrameType, event: str) -> bool:
        """Record the state at `event`, and return whether the current loop is infinite."""
        code, line_number, position = frame.f_code, frame.f_lineno, (event, frame.f_lasti)
        if line_number is None:
            return False
        # An outer loop may enter an inner one again in the same state, which proves nothing.
        for exited_loop in [loop for loop in self.histories if line_number not in loop.lines]:
            del self.histories[exited_loop]
        if not (loop := _find_loop(code, line_number)):
            return False
        if loop not in self.histories:
            may_catch = self.caller_catches or _may_catch_exception(code, loop.lines.start)
            names = loop.all_names if may_catch else loop.condition_names
            self.histories[loop] = _History(position, names)
        history = self.histories[loop]
        if not history.is_active or history.position != position:
            return False
        state = [_get_variable_state(name, frame, loop) for name in history.names]
        history.states.append(state)
        history.is_active = all(state) and len(history.states) < _MAX_ITERATIONS
        return history.is_active and history.states.count(state) > 3


def _get_variable_state(name: str, frame: FrameType, loop: _Loop) -> Any:
    variables = frame.f_locals
    if name not in variables and name not in frame.f_globals:
        return name in _PURE_BUILTINS
    value = variables[name] if name in variables else frame.f_globals[name]
    is_local = variables is not frame.f_globals and name in variables
    is_shared = not is_local or name in frame.f_code.co_freevars
    if is_shared and loop.has_impure_call and not isinstance(value, ModuleType):
        return None
    return _snapshot_value(value)


def _snapshot_value(value: Any, depth: int = 0) -> Any:
    """Return a comparable copy of `value`, or a false value if it may have hidden state."""
    if isinstance(value, np.ndarray | np.generic):
        return value.size < 1000 and not value.dtype.hasobject and (value.shape, value.tobytes())
    # A nested list could be changed through another name, but a short nested tuple cannot.
    is_record = depth == 1 and isinstance(value, tuple) and len(value) < 10
    if isinstance(value, list | tuple) and (is_record or (depth == 0 and len(value) < 1000)):
        items = [_snapshot_value(item, depth + 1) for item in value]
        return all(items) and (items,)
    if isinstance(value, ModuleType):
        return value.__name__ in _PURE_MODULES
    if isinstance(value, int | str):
        return (value,)
    return repr(value) if value is None or isinstance(value, float) else None


def _may_catch_exception(code: CodeType, line_number: int | None) -> bool:
    """Return whether a handler or context manager around `line_number` could catch an exception."""
    for node in _find_enclosing_nodes(code, line_number):
        match node:
            case ast.With([ast.withitem(ast.Call(ast.Name("needs")))]):
                pass
            case ast.Try() | ast.TryStar() | ast.With():
                return True
    return False


def _iter_nodes(code: CodeType) -> Iterator[ast.AST]:
    root = (
        parse_cached(get_cell_source(code)) if code.co_name == "<module>" else find_definition(code)
    )
    yield from ast.walk(root) if root else ()


@lru_cache(maxsize=64)
def _find_enclosing_nodes(code: CodeType, line_number: int | None) -> list[ast.AST]:
    """Return the statements and expressions that span `line_number`."""
    nodes = (node for node in _iter_nodes(code) if isinstance(node, ast.stmt | ast.expr))
    return [node for node in nodes if node.lineno <= (line_number or 0) <= (node.end_lineno or 0)]


@lru_cache(maxsize=64)
def _find_loop(code: CodeType, line_number: int | None) -> _Loop | None:
    """Return the innermost loop around `line_number`, if it is a `while` that can be analysed."""
    loops = [
        node for node in _find_enclosing_nodes(code, line_number) if isinstance(node, _LOOP_TYPES)
    ]
    innermost = max(loops, key=lambda loop: (loop.lineno, loop.col_offset), default=None)
    return _analyse_loop(code, innermost) if isinstance(innermost, ast.While) else None


@lru_cache(maxsize=64)
def _analyse_loop(code: CodeType, loop: ast.While) -> _Loop | None:
    if any(isinstance(node, ast.Nonlocal) for node in _iter_nodes(code)):
        return None
    names: set[str] = set()
    changes: list[tuple[set[str], ast.AST]] = []
    for node in ast.walk(loop):
        match node:
            case (
                ast.TryStar()
                | ast.With()
                | ast.Match()
                | ast.Yield()
                | ast.Attribute(attr="random")
            ):
                return None
            case ast.NamedExpr() | ast.YieldFrom() | ast.Await():
                return None
            case ast.Call(ast.Name(name)) if name in code.co_varnames[: code.co_argcount]:
                return None  # The call limit ends this loop, as it does in the grader.
            case ast.While(condition) | ast.If(condition) | ast.For(iter=condition):
                names |= collect_names(condition)
            case ast.Assign(targets) if all(isinstance(target, ast.Name) for target in targets):
                methods = [
                    child for child in ast.walk(node.value) if isinstance(child, ast.Attribute)
                ]
                changes.append((set().union(*map(collect_names, [*targets, *methods])), node))
            case ast.AugAssign(target) | ast.Expr(ast.Call(ast.Attribute(target, "append"))):
                changes.append((collect_names(target), node))
            case ast.Assign() | ast.AnnAssign() | ast.Expr() | ast.Delete():
                changes.append((collect_names(node), node))
    for _ in changes:
        names = names.union(
            *(collect_names(node) for changed_names, node in changes if changed_names & names)
        )
    node_types = set(map(type, ast.walk(loop)))
    changes_condition = any(changed_names & names for changed_names, _ in changes)
    has_exit = changes_condition or node_types & {ast.Break, ast.Return}
    if ast.Try in node_types and has_exit:
        return None  # An exception could decide whether the exit is taken.
    callees = [node.func for node in ast.walk(loop) if isinstance(node, ast.Call)]
    has_impure_call = any(
        isinstance(callee, ast.Name) and callee.id not in _PURE_BUILTINS for callee in callees
    )
    lines = range(loop.lineno, (loop.end_lineno or loop.lineno) + 1)
    return _Loop(lines, tuple(sorted(names)), tuple(sorted(collect_names(loop))), has_impure_call)


@contextmanager
def monitor_loops(
    on_infinite_loop: Callable[[], None], on_sample: Callable[[str], None] = lambda _: None
) -> Iterator[None]:
    """Call `on_infinite_loop` on detection, and `on_sample` with the running function's name."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    detectors: dict[FrameType, LoopDetector] = {}
    thread_count = threading.active_count()
    # Every tenth window is long enough for a loop whose iterations are slow.
    window_seconds = cycle([TRACE_WINDOW_SECONDS] * 9 + [10 * TRACE_WINDOW_SECONDS])

    def on_trace_event(frame: FrameType, event: str, _: Any) -> Any:
        if frame in detectors and detectors[frame](frame, event):
            on_infinite_loop()
        return on_trace_event if frame in detectors else None

    def stop_tracing() -> None:
        if sys.gettrace() is on_trace_event:
            sys.settrace(None)
        for frame in detectors:
            frame.f_trace, frame.f_trace_opcodes = None, False
        detectors.clear()

    def on_timer(_: int, top_frame: FrameType | None) -> None:
        if student_frame := next(iter_student_frames(top_frame), None):
            on_sample(get_function_name(student_frame.f_code))
        if detectors:
            stop_tracing()
        # Another thread could change anything, and a debugger must not be disturbed.
        elif threading.active_count() == thread_count and not sys.gettrace():
            for frame in iter_student_frames(top_frame):
                if (detector := LoopDetector(frame)).is_in_while_loop:
                    detectors[frame] = detector
                    frame.f_trace, frame.f_trace_opcodes = (
                        on_trace_event,
                        needs_opcode_events(frame.f_code),
                    )
                    sys.settrace(on_trace_event)
        signal.setitimer(
            signal.ITIMER_VIRTUAL, next(window_seconds) if detectors else SAMPLE_INTERVAL_SECONDS
        )

    signal.signal(signal.SIGVTALRM, on_timer)
    signal.setitimer(signal.ITIMER_VIRTUAL, SAMPLE_INTERVAL_SECONDS)
    try:
        yield
    finally:
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
        stop_tracing()
