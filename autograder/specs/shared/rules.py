"""Helpers for the specs of exercises that a rule judges."""

from autograder.spec import Mistake
from gdutils.checking.models import Cause


def named_by_rule(cause: Cause, *ways: dict[str, str]) -> Mistake:
    """Return a mistake with the name and advice of `cause`, which a rule returns."""
    return Mistake(cause.name, cause.advice, *ways)
