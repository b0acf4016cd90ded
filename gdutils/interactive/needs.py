"""The `needs` context manager, which guards cells that demonstrate a student's answers."""

import re
import sys
from types import FrameType, TracebackType
from typing import Any

from gdutils.analysis.names import analyse_names
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.invocation import capture_error
from gdutils.checking.models import CHECK_ERROR, NOT_ATTEMPTED
from gdutils.interactive.result_cache import get_current_result
from gdutils.notebook.points import load_provided_code


class _SkipBlock(BaseException):
    pass


class needs:  # noqa: N801
    """Guard a block that uses the named exercises.

    While one is unfinished, an error is shown as a short message. If one exceeded a resource limit,
    the block is skipped.
    """

    def __init__(self, *names: str) -> None:
        self.names = names

    def __enter__(self) -> None:
        frame = sys._getframe(1)
        self.check_results = {
            name: get_current_result(name, frame.f_globals) for name in self.names
        }
        self.initial_figures = _get_figure_numbers()
        self.nonterminating_names = [
            name for name, result in self.check_results.items() if result and result.was_stopped
        ]
        if self.nonterminating_names:
            # A trace function that raises is the only way to skip a `with` block.
            self.previous_trace = sys.gettrace()
            frame.f_trace, frame.f_trace_opcodes = _skip_block, True
            sys.settrace(lambda *_: None)

    def __exit__(
        self, error_type: Any, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        statuses = {name: result and result.status for name, result in self.check_results.items()}
        if self.nonterminating_names:
            sys.settrace(self.previous_trace)
            sys._getframe(1).f_trace_opcodes = False
            result = self.check_results[self.nonterminating_names[0]]
            is_infinite = result and result.diagnosis.code == DiagnosisCode.INFINITE_LOOP
            reason = "never stops" if is_infinite else "had to be stopped"
            print(f"This cell was not run, because {self.nonterminating_names[0]} {reason}.")
            print("Get its check to pass, then run this cell again.")
            return isinstance(error, _SkipBlock)
        if error is None:
            if failing_names := [name for name, status in statuses.items() if status == "failed"]:
                print(f"Do not trust this yet: {', '.join(failing_names)} does not pass its check.")
            return False
        message = self._explain_error(error, statuses) if isinstance(error, Exception) else ""
        if not message:
            return False
        print(message)
        for figure_number in _get_figure_numbers() - self.initial_figures:
            sys.modules["matplotlib.pyplot"].close(figure_number)
        return True

    def _explain_error(self, error: Exception, statuses: dict[str, Any]) -> str:
        unfinished_names = [
            name for name, status in statuses.items() if status not in ("passed", CHECK_ERROR)
        ]
        unattempted_names = [name for name in unfinished_names if statuses[name] == NOT_ATTEMPTED]
        if unattempted_names or capture_error(error).is_not_implemented:
            names = unattempted_names or unfinished_names or self.names
            return f"This cell needs {', '.join(names)}: not attempted yet."
        if type(error) is NameError and "failed" not in statuses.values():
            missing_name = error.name or ""
            if line := _find_binding_line(missing_name, self.names):
                return (
                    f"This cell needs `{missing_name}`. "
                    f"First run the cell above that has this line:\n\n  {line}"
                )
        if unfinished_names:
            return (
                f"This cell stopped with {type(error).__name__}: {error}\n"
                f"It needs {', '.join(unfinished_names)}: get the check to pass, then run it again."
            )
        return ""


def _skip_block(frame: FrameType, event: str, argument: Any) -> None:
    raise _SkipBlock


def _find_binding_line(name: str, exercise_names: tuple[str, ...]) -> str:
    name_regex = rf"\b{re.escape(name)}\b"
    binding_regex = re.compile(
        rf"(def|class) +{name_regex}|\bimport\b.*{name_regex}|"
        rf"^[\w\s,()]*{name_regex}[\w\s,()]*=(?!=)"
    )
    for source in load_provided_code(exercise_names):
        if name in analyse_names(source).binds:
            lines = source.split("\n")
            mentions = (line for line in lines if re.search(name_regex, line))
            return [*filter(binding_regex.search, lines), *mentions][0].strip()
    return ""


def _get_figure_numbers() -> set[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return set(pyplot.get_fignums()) if pyplot else set()
