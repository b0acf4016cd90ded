"""The gdlabs sections of nbgrader_config.py, and the nbgrader settings that gdlabs ignores."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from traitlets import Bool, Dict, Integer, List, Unicode
from traitlets.config import Config, Configurable

from autograder.utils.errors import UserError
from gdutils.notebook.limits import Limits

CONFIG_FILENAME = "nbgrader_config.py"
_NO_LIMIT_SECONDS = 24 * 3600
_EXECUTE_SECTIONS = ("Execute", "ExecutePreprocessor", "NotebookClient")
_NO_KERNEL_REASON = "grading starts no kernel. Its limits are in c.Grading.limits"
_NO_PREPROCESSORS_REASON = "gdlabs repairs, runs and scores notebooks itself (see docs/grading.md)"
# By "Section" or "Section.name": why the setting has no effect, and what replaces it.
_IGNORED_SETTINGS = {
    **dict.fromkeys(_EXECUTE_SECTIONS, _NO_KERNEL_REASON),
    "LimitOutput": "use output_kb in c.Grading.limits",
    "IgnorePattern": "what a test writes to stderr never costs points",
    "OverwriteCells": "missing cells are always put back, and the student is told",
    "OverwriteKernelspec": _NO_KERNEL_REASON,
    "DeduplicateIds": _NO_PREPROCESSORS_REASON,
    "SaveAutoGrades": _NO_PREPROCESSORS_REASON,
    "Autograde.preprocessors": _NO_PREPROCESSORS_REASON,
    "Autograde.sanitize_preprocessors": _NO_PREPROCESSORS_REASON,
    "Autograde.autograde_preprocessors": _NO_PREPROCESSORS_REASON,
    "Autograde.permissions": "files follow your umask, or c.CourseDirectory.groupshared",
    "GenerateAssignment.no_database": "a lab's tests always go into the gradebook",
}


def validate_setting_names(config: Config, section: type[Configurable]) -> None:
    """Raise UserError for an unknown setting in `section`, which traitlets would ignore."""
    name = section.__name__
    if unknown_names := set(config.get(name, ())) - set(section.class_trait_names(config=True)):
        raise UserError(
            f"Fix {CONFIG_FILENAME}: there is no setting c.{name}.{unknown_names.pop()}."
        )


def is_configured(config: Config) -> bool:
    """Return whether `config` enables the gdlabs patches of nbgrader's commands."""
    return bool(config.get("Grading", {}).get("hooked"))


def describe_ignored_settings(config: Config) -> Iterator[str]:
    """Yield a warning for each nbgrader setting in `config` that has no effect."""
    for section in sorted({key.partition(".")[0] for key in _IGNORED_SETTINGS}):
        for name in config.get(section, ()):
            reason = _IGNORED_SETTINGS.get(f"{section}.{name}") or _IGNORED_SETTINGS.get(section)
            if reason and not (section in _EXECUTE_SECTIONS and name == "timeout"):
                yield f"c.{section}.{name} has no effect: {reason}."
    if config.get("CourseDirectory", {}).get("notebook_id", "*") != "*":
        yield "--notebook has no effect: a lab is released and graded whole."


class Site(Configurable):
    """The `c.Site` settings, for the static site."""

    title = Unicode("", help="The heading of the site's start page.").tag(config=True)
    github = Unicode("", help="The site's GitHub repository, for Colab.").tag(config=True)
    printed_results = List(Unicode(), help="The labs whose pages show text output.").tag(
        config=True
    )


class Grading(Configurable):
    """The `c.Grading` settings."""

    hooked = Bool(False, help="Set by `configure(c)`.").tag(config=True)
    unconfined = Bool(False, help="Run students' code with all your rights.").tag(config=True)
    container = Bool(False, help="Use a container even on Linux.").tag(config=True)
    figures = Bool(False, help="Run the demonstration cells and redraw them.").tag(config=True)
    jobs = Integer(0, min=0, help="Submissions at a time; 0 is one per core.").tag(config=True)
    scheduler = Unicode("", help="The address of a Dask scheduler.").tag(config=True)
    limits = Dict(help="Limits to change, such as {'cell_seconds': 60}.").tag(config=True)
    readable = List(Unicode(), help="Additional directories that students' code may read.").tag(
        config=True
    )
    release_anyway = List(
        Unicode(), help="Files, as LAB/NAME, that students get although they look like solutions."
    ).tag(config=True)
    timezone = Unicode("", help="The course's time zone, such as Europe/Paris.").tag(config=True)

    def get_limits(self) -> Limits:
        """Return the configured resource limits. Raise UserError for an invalid name or value."""
        field_types = {field.name: field.type for field in fields(Limits)}
        for name, value in self.limits.items():
            if name not in field_types:
                raise UserError(f"c.Grading.limits has no {name!r}. Use {', '.join(field_types)}.")
            if not isinstance(value, (int, field_types[name])) or value <= 0:  # type: ignore[arg-type]
                raise UserError(f"c.Grading.limits: {name} must be a positive integer.")
        return Limits(**self._convert_timeout_setting() | self.limits)

    def _convert_timeout_setting(self) -> dict[str, Any]:
        """Convert nbgrader's cell timeout to `Limits` fields. None or -1 means no timeout."""
        sections = [name for name in _EXECUTE_SECTIONS if "timeout" in self.config.get(name, ())]
        if not sections:
            return {}
        timeout = self.config[sections[0]].timeout
        try:
            seconds = float(timeout or -1)
        except (TypeError, ValueError):
            raise UserError(
                f"Fix {CONFIG_FILENAME}: c.{sections[0]}.timeout must be a number."
            ) from None
        seconds = seconds if seconds > 0 else _NO_LIMIT_SECONDS
        total_seconds = max(Limits.total_seconds, 10 * seconds)
        return {"cell_seconds": seconds, "check_seconds": seconds, "total_seconds": total_seconds}
