"""Replace nbgrader methods that have no hook, with effect only in courses that enable gdlabs."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from operator import attrgetter
from typing import Any

from nbgrader.converters.base import BaseConverter, NbGraderException
from traitlets.config import Application

from autograder.course.database import patch_database_setup
from autograder.course.directory import Course
from autograder.course.settings import is_configured
from autograder.gradebook.late_policy import load_late_policy
from autograder.utils.errors import UserError, format_error

log = logging.getLogger(__name__)
Decorator = Callable[[Any], Any]
ConfigGetter = Callable[[Any], Any]  # Returns the config, given the `self` of nbgrader's method.
_DEFAULT_CONFIG_GETTER = attrgetter("config")
_pending_patches: list[tuple[type, str, Callable[..., Any]]] = []


def apply_patches() -> None:
    """Patch nbgrader in this process. Later calls have no further effect."""
    patch_database_setup()
    while _pending_patches:
        setattr(*_pending_patches.pop())


def replace_method(
    owner: type, name: str, get_config: ConfigGetter = _DEFAULT_CONFIG_GETTER
) -> Decorator:
    """Register a replacement for the method `name` of `owner`, for `apply_patches` to install.

    The replacement is called with the original method and that method's arguments.
    """
    original = getattr(owner, name)

    def register_patch(replacement: Any) -> Any:
        @wraps(original)
        def wrapper(instance: Any, *args: Any, **kwargs: Any) -> Any:
            if is_configured(
                get_config(instance)
            ):  # One Jupyter server may serve other courses too.
                return replacement(original, instance, *args, **kwargs)
            return original(instance, *args, **kwargs)

        _pending_patches.append((owner, name, wrapper))
        return replacement

    return register_patch


def wrap_method(
    owner: type, name: str, get_config: ConfigGetter = _DEFAULT_CONFIG_GETTER
) -> Decorator:
    """Register a replacement that is skipped if the config is invalid, so formgrader still works.

    The replacement is called with the course, the original method and that method's arguments.
    """

    def register_patch(replacement: Any) -> Any:
        @replace_method(owner, name, get_config)
        def wrapper(original: Any, instance: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                course = Course(get_config(instance), instance.coursedir)
                course.settings.get_limits()
                load_late_policy(course.config)
            except UserError as error:
                log.error("%s", error)
                return original(instance, *args, **kwargs)
            try:
                return replacement(course, original, instance, *args, **kwargs)
            except UserError as error:
                if isinstance(instance, Application):
                    raise SystemExit(str(error)) from None
                raise

        return replacement

    return register_patch


@contextmanager
def open_converter_course(converter: BaseConverter) -> Iterator[Course]:
    """Yield the course of `converter`, sending warnings and errors to the log for formgrader."""
    try:
        course = Course(converter.config, converter.coursedir)
        course.log_warning = lambda text: converter.log.warning("%s", text)
        yield course
    except (UserError, OSError) as error:
        converter.log.error("%s", format_error(error))
        raise NbGraderException(format_error(error)) from error
