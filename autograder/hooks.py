"""Integrate gdlabs with nbgrader's commands and formgrader. A course's config calls `configure`."""

from traitlets.config import Config

# These modules register the patches. Importing them changes nothing in nbgrader.
from autograder.nbgrader_integration import (  # noqa: F401
    converters,
    database_commands,
    feedback,
    formgrader,
    listings,
)
from autograder.nbgrader_integration.patching import apply_patches


def configure(config: Config) -> None:
    """Patch nbgrader, and enable the patches for the course that `config` belongs to."""
    apply_patches()
    config.Grading.hooked = True
    config.AssignLatePenalties.plugin_class = "autograder.gradebook.late_policy.LatePolicy"
    config.ExportApp.plugin_class = "autograder.lms.export.GradesExport"
    if "release_feedback" not in config.ExchangeFactory:  # A custom exchange has its own plugin.
        config.ExchangeFactory.release_feedback = (
            "autograder.nbgrader_integration.exchange.ReleaseFeedback"
        )
