"""The `gdlabs` command. Each command imports its dependencies lazily, to keep `--help` fast."""

import sys

import typer

from autograder.cli import authoring, distribution, grading, lms, manual_grading, quiz, reports
from autograder.utils.errors import UserError, format_error
from autograder.utils.gc_tuning import reduce_gc_frequency
from autograder.utils.text import format_for_terminal

app = typer.Typer(
    help="An auto-graded lab course on gradient descent.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (authoring, distribution, lms, grading, manual_grading, quiz, reports):
    app.add_typer(module.app)


def disable_rfc3987_grammar() -> None:
    """Stop jsonschema, which nbgrader imports, from spending a second on an unused grammar.

    The grammar is optional, and jsonschema works without it when its import fails.
    """
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def main() -> None:
    """Run the command line, printing a UserError or OSError without a traceback."""
    reduce_gc_frequency()
    disable_rfc3987_grammar()
    try:
        app()
    except (UserError, OSError) as error:
        # A message may quote a student's file name, which can contain terminal control codes.
        sys.exit(format_for_terminal(format_error(error).split("\n")))
