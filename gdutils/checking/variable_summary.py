"""Summarize the local variables that a line uses, without running any of the student's code."""

import re
import reprlib
from types import FrameType, ModuleType
from typing import Any

import numpy as np

_MAX_VARIABLES = 6
_ARRAY_PACKAGES = ("numpy", "pandas", "torch", "scipy", "jaxlib")
# A string or a comment is consumed, so that the words in it do not count. Group 1 is a name.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|#.*|(?<![\w.])([^\W\d]\w*)(?!\w|\s*=(?!=))""")


class _ValueFormatter(reprlib.Repr):
    """Format built-in values briefly, arrays by their shape, and all else by its type."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxlist, self.maxtuple = 2, 8, 8

    def repr_int(self, x: int, level: int) -> str:
        return str(x) if x.bit_length() < 100 else "<a very large whole number>"

    def repr_instance(self, x: Any, level: int) -> str:
        if type(x).__module__.partition(".")[0] in _ARRAY_PACKAGES and hasattr(x, "shape"):
            if isinstance(x, np.number | np.bool_ | np.str_) and x.itemsize <= 8:
                return self.repr1(x.item(), level)
            type_name = "array" if type(x) is np.ndarray else type(x).__name__
            return f"<{type_name} of shape {tuple(x.shape)}>"
        if type(x) is float:
            return repr(float(f"{x:.4g}"))
        return repr(x) if x is None or type(x) in (bool, range) else f"<{type(x).__name__}>"


def summarize_variables(frame: FrameType, line: str) -> str:
    """Return "a = 1, b = [2]" for the local variables of `frame` that `line` reads."""
    if frame.f_code.co_name == "<module>":  # A cell's variables may have been restored since.
        return ""
    variables, formatter = frame.f_locals, _ValueFormatter()
    names = [
        name
        for name in dict.fromkeys(_TOKEN.findall(line))
        if name in variables
        and name != "self"
        and not callable(variables[name])
        and not isinstance(variables[name], ModuleType)
    ]
    return ", ".join(
        f"{name} = {formatter.repr(variables[name])}" for name in names[:_MAX_VARIABLES]
    )
