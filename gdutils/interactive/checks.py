"""The `check` and `hint` functions, and the display of check results in a notebook."""

import gc
import re
import sys
from collections import Counter
from functools import partial
from html import escape
from typing import Any

from gdutils.checking.loader import find_case_files, load_suite
from gdutils.checking.models import CHECK_ERROR, NOT_ATTEMPTED
from gdutils.diagnostics.evaluation import CheckResult
from gdutils.interactive import session
from gdutils.interactive.draft_checks import defer_check
from gdutils.interactive.history import get_history
from gdutils.interactive.reloading import install_reload_hooks
from gdutils.interactive.result_cache import diagnose_answer

# By status: symbol and RGB colour. A translucent background suits both light and dark themes.
_STATUS_STYLES = {
    "passed": ("✓", "46, 160, 67"),
    "failed": ("✗", "230, 80, 60"),
    NOT_ATTEMPTED: ("○", "210, 153, 34"),
    CHECK_ERROR: ("!", "130, 80, 223"),
}
_CODE_STYLE = "font-family: var(--jp-code-font-family, monospace); color: inherit; background: none"
_PRE_STYLE = (
    f"{_CODE_STYLE}; margin: 8px 0 0; padding: 0; white-space: pre-wrap; word-break: normal; "
    "overflow-wrap: anywhere"
)

_last_hint_numbers: Counter[str] = Counter()


def render_result_html(check_result: CheckResult) -> str:
    """Return `check_result` as an HTML box that is coloured by status."""
    symbol, colour = _STATUS_STYLES[check_result.status]
    first_paragraph, *other_paragraphs = check_result.message.split("\n\n")
    title, _, advice = first_paragraph.partition("\n")
    fragments = [f'<div style="font-weight: 600">{symbol} {render_inline_code(title)}</div>']
    for paragraph in filter(None, [advice, *other_paragraphs]):
        if paragraph.startswith("  "):
            fragments.append(f'<pre style="{_PRE_STYLE}">{escape(paragraph)}</pre>')
        else:
            fragments.append(f'<div style="margin-top: 6px">{render_inline_code(paragraph)}</div>')
    style = (
        f"border-left: 5px solid rgb({colour}); background: rgba({colour}, 0.12); "
        "padding: 8px 12px; margin: 4px 0; border-radius: 3px; line-height: 1.45"
    )
    # The "ignore" classes stop MathJax from interpreting dollar signs.
    classes = "gdlabs-verdict tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}" style="{style}">{"".join(fragments)}</div>'


def render_inline_code(text: str) -> str:
    """Return `text` as HTML, in which only `code` spans are markup."""
    return re.sub(r"`([^`]+)`", rf'<code style="{_CODE_STYLE}">\1</code>', escape(text))


class CheckFailed(AssertionError):  # noqa: N818
    """Signal that an answer did not pass its check.

    `cause` is the diagnosis, and `line` is the text of the faulty line in the student's code.
    Either may be None.
    """

    def __init__(self, check_result: CheckResult, record_html: str = "") -> None:
        super().__init__(check_result.message)
        self.status = check_result.status
        self.cause = check_result.cause.advice if check_result.cause else None
        self.line = check_result.line or None
        self.check_result = check_result
        self.record_html = record_html

    def _render_traceback_(self) -> list[str]:
        """Return the lines that IPython shows instead of a traceback through the checker."""
        return str(self).splitlines()


class _UnknownExerciseError(ValueError):
    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def check(name: str, answer: Any) -> None:
    """Run `answer` on the public cases of exercise `name`. Raise CheckFailed unless it passes.

    If the spec is a draft, only explain a failure of the code that follows in the same cell.
    """
    try:
        suite = load_suite(_get_exercise_name(name))
    except ValueError as error:
        raise _UnknownExerciseError(error) from None
    diagnose = partial(diagnose_answer, suite, answer, sys._getframe(1).f_globals)
    if suite.is_draft:
        if suite.cases:
            defer_check(diagnose, partial(_display_result, record_html=""))
        return
    check_result = diagnose()
    record_html = _record_check(suite.name, check_result)
    if check_result.status != "passed":
        raise CheckFailed(check_result, record_html)
    if session.is_in_editor():
        _display_result(check_result, record_html)
        return
    print(check_result.message)
    if hasattr(session.get_shell(), "kernel"):  # Non-interactive executors also save outputs.
        session.get_shell().display_pub.publish({"text/plain": "", "text/html": record_html})


def _record_check(name: str, check_result: CheckResult) -> str:
    """Add the check to the live kernel's history, and return its record for the saved output."""
    if not session.get_shell() or session.is_unattended():
        return ""
    return (
        get_history(session.get_shell()).add_check(name, check_result.status == "passed").to_html()
    )


def hint(name: str, number: int | None = None) -> None:
    """Print the next hint for exercise `name`, or the hint with the given `number`."""
    name = _get_exercise_name(name)
    try:
        hints = load_suite(name).hints
    except ValueError as error:
        print(error)
        return
    if not hints:
        print(f"{name} has no hints. Its check says what is wrong with an answer.")
        return
    if number is None:
        number = min(_last_hint_numbers[name] + 1, len(hints))
    if number not in range(1, len(hints) + 1):
        print(f"{name} has hints 1 to {len(hints)}.")
        return
    _last_hint_numbers[name] = number
    footer = f'\n\nhint("{name}") gives the next one.' if number < len(hints) else ""
    print(f"Hint {number} of {len(hints)}: {hints[number - 1]}{footer}")


def _get_exercise_name(exercise: Any) -> str:
    """Return the name of `exercise`, which is the function itself if the quotes were omitted."""
    if isinstance(exercise, str):
        return exercise.strip()
    variables = sys._getframe(2).f_globals
    names = [name for name in find_case_files() if variables.get(name, name) is exercise]
    return names[0] if names else getattr(exercise, "__name__", str(exercise))


def _display_result(check_result: CheckResult, record_html: str) -> None:
    html = render_result_html(check_result) + record_html
    session.get_shell().display_pub.publish({"text/plain": check_result.message, "text/html": html})


def _display_failure(
    shell: Any, error_type: type, error: CheckFailed, traceback: Any, tb_offset: int | None = None
) -> None:
    if session.is_in_editor():
        _display_result(error.check_result, error.record_html)
    else:
        shell.showtraceback((error_type, error, traceback))


def _clear_check_failure(result: Any) -> None:
    """Clear a failed check's error in an editor, so that "Run All Cells" continues."""
    if result and isinstance(result.error_in_exec, CheckFailed) and session.is_in_editor():
        result.error_in_exec = None


def install_shell_hooks() -> None:
    """Install the history and error display hooks in the interactive shell, if there is one."""
    if (shell := session.get_shell()) and not session.is_unattended():
        session.track_cell_runs(shell)
        get_history(shell)
        install_reload_hooks(shell)
        shell.set_custom_exc((CheckFailed,), _display_failure)
        shell.events.register("post_run_cell", _clear_check_failure)
        gc.freeze()  # Exclude the libraries loaded so far from garbage collection.


install_shell_hooks()
