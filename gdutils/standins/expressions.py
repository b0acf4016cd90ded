"""The function arguments that drafted specs pass to an answer, and their ways of calling it."""

import io
import math
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from itertools import islice
from traceback import walk_stack
from typing import Any

import numpy as np

MODULES = {"np": np, "math": math}


def make_function(source: str) -> Callable[..., Any]:
    """The function that `source` gives."""
    return eval(source, dict(MODULES))


def get_lab_function(name: str) -> Callable[..., Any]:
    """The function of that name in your notebook."""

    def call_lab_function(*args: Any, **kwargs: Any) -> Any:
        # Only the calling answer's frame leads to its notebook: a build has no `__main__` module.
        for frame, _ in walk_stack(sys._getframe(1)):
            if frame.f_globals.get("__name__") == "__main__" and name in frame.f_globals:
                return frame.f_globals[name](*args, **kwargs)
        raise NameError(f"name {name!r} is not defined", name=name)

    return call_lab_function


def capture_printed_lines(answer: Callable[..., Any], /, **args: Any) -> list[str]:
    """Return the lines that `answer` prints, without trailing whitespace."""
    with redirect_stdout(io.StringIO()) as output:
        answer(*args.values())
    return [line.rstrip() for line in output.getvalue().rstrip().splitlines()]


def take_first_items(answer: Callable[..., Any], /, **args: Any) -> list[Any]:
    """Return the first ten items of the iterator that `answer` returns."""
    return list(islice(answer(*args.values()), 10))
