"""Read and patch the globals of the notebook that defines an answer."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any


def get_answer_globals(answer: Any) -> dict[str, Any]:
    """Return the global namespace of `answer`, looking through wrappers and partials."""
    answer = inspect.unwrap(answer)
    if isinstance(answer, partial):
        return get_answer_globals(answer.func)
    return getattr(answer, "__globals__", {})


def get_notebook_class(answer: Any, fallback: type, name: str) -> Any:
    """Return the notebook's class `name`, so that `isinstance` works, or else `fallback`."""
    candidate = get_answer_globals(answer).get(name)
    return candidate if isinstance(candidate, type) else fallback


@contextmanager
def patch_global(answer: Any, name: str, replacement: Any) -> Iterator[None]:
    """Bind the answer's global `name` to `replacement` within the `with` block."""
    namespace = get_answer_globals(answer)
    saved_binding = {name: namespace[name]} if name in namespace else {}
    namespace[name] = replacement
    try:
        yield
    finally:
        namespace.pop(name, None)
        namespace.update(saved_binding)
