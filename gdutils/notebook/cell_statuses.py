"""Record whether each cell that a kernel runs passes, from the import of this module onwards.

An imported lab's first cell imports it through `gdutils.testing`.
"""

import sys
from collections.abc import Callable
from typing import Any

_status_by_source: dict[str, str] = {}  # Of each cell that has run, for `progress`.


def register_callback(event_name: str, callback: Callable[[Any], None]) -> None:
    """Register `callback` for an event of the IPython shell, if there is one."""
    ipython = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        shell.events.register(event_name, callback)


def get_cell_status(source: str) -> str | None:
    """Return the status of the last run of the cell `source`, or None if it has not run."""
    return _status_by_source.get(source.strip())


def _record_cell_status(result: Any) -> None:
    if result is not None and result.info is not None:
        error = result.error_before_exec or result.error_in_exec
        status = "passed" if error is None and result.result is not False else "failed"
        is_stub = isinstance(error, NotImplementedError) and not str(error)
        _status_by_source[result.info.raw_cell.strip()] = "not attempted" if is_stub else status


register_callback("post_run_cell", _record_cell_status)
