"""Defer the check of a drafted spec until the test below it, in the same cell, has failed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gdutils.checking.models import NOT_ATTEMPTED
from gdutils.diagnostics.evaluation import CheckResult
from gdutils.interactive import session


def defer_check(
    diagnose: Callable[[], CheckResult], display: Callable[[CheckResult], None]
) -> None:
    """If the running cell raises or ends in False, `display` a failure that `diagnose` finds."""
    shell = session.get_shell()
    if not shell or session.is_unattended():
        return

    def explain_failure(result: Any) -> None:
        shell.events.unregister("post_run_cell", explain_failure)
        is_false = isinstance(result.result, bool | np.bool_) and not result.result
        if is_false or isinstance(result.error_in_exec, Exception):
            check_result = diagnose()
            if check_result.status in ("failed", NOT_ATTEMPTED):
                display(check_result)

    shell.events.register("post_run_cell", explain_failure)
