"""Compute extensions, lateness and late penalties, with a plugin for nbgrader's penalties."""

import math
from datetime import datetime, timedelta
from typing import Any

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets import Float, TraitError
from traitlets.config import Config

from autograder.course.settings import CONFIG_FILENAME, validate_setting_names
from autograder.gradebook.repository import DeadlineExtension
from autograder.utils.errors import UserError

SECONDS_PER_DAY = 24 * 3600


class LatePolicy(LateSubmissionPlugin):
    """Deduct a percentage of the earned points for each started day after the due date."""

    grace_minutes = Float(0, min=0, help="Work no later than this loses nothing.").tag(config=True)
    percent_per_day = Float(0, min=0, max=100, help="Deducted per started day.").tag(config=True)
    cap_percent = Float(100, min=0, max=100, help="The maximum deduction.").tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        """Return the points to deduct from `score`, or None within the grace period."""
        if total_seconds_late <= 60 * self.grace_minutes:
            return None
        if self.penalty_method == "zero":
            return score
        percent = min(
            self.percent_per_day * math.ceil(total_seconds_late / SECONDS_PER_DAY), self.cap_percent
        )
        return round(score * percent / 100, 6)


def load_late_policy(config: Config) -> Any:
    """Return an instance of the configured late-submission plugin, or raise UserError."""
    validate_setting_names(config, LatePolicy)
    # Feedback sets an option for all preprocessors, about which this one would warn.
    config = Config({key: config[key] for key in config if key != "NbConvertBase"})
    try:
        preprocessor = AssignLatePenalties(config=config)
        return preprocessor.plugin_class(parent=preprocessor)
    except TraitError as error:
        raise UserError(f"Fix {CONFIG_FILENAME}: {error}") from error


def compute_penalty(
    policy: Any, student: str, score: float, late_seconds: float | None
) -> float | None:
    """Return the penalty of `policy`, clamped to between 0 and `score`, or None if none applies."""
    penalty = policy.late_submission_penalty(student, score, late_seconds) if late_seconds else None
    return None if penalty is None else max(0.0, min(penalty, score))


def resolve_extension(
    duedate: datetime | None, duration: timedelta | None, stored: DeadlineExtension | None
) -> DeadlineExtension | None:
    """Return the extension that applies, given nbgrader's `duration` and the `stored` one.

    nbgrader stores a duration, but the student was granted a date, which must not move with
    `duedate`. A `duration` that differs from the stored one was granted later, outside gdlabs.
    """
    if stored and stored.duration == duration:
        return create_extension(stored.due_date, duedate)
    if duedate and duration and duration > timedelta():
        return create_extension(duedate + duration, duedate)
    return None


def create_extension(extended_date: datetime, duedate: datetime | None) -> DeadlineExtension:
    """Return an extension to `extended_date`. It has no duration unless `duedate` is earlier."""
    return DeadlineExtension(
        extended_date, extended_date - duedate if duedate and extended_date > duedate else None
    )


def compute_seconds_late(
    timestamp: datetime | None, duedate: datetime | None, extension: timedelta | None
) -> float | None:
    """Return the seconds by which `timestamp` is past the extended due date, or None if unknown."""
    if timestamp is None:
        return None
    if duedate is None:
        return 0.0
    return max(0.0, (timestamp - duedate - (extension or timedelta())).total_seconds())
