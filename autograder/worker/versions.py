"""Recognise errors that come from the grader's version of Python or NumPy.

To detect newer syntax, each newer construct is rewritten as an older one: source that parses only
after that was written for the newer version. No saved output is needed, so this also works for a
notebook whose outputs were cleared.
"""

import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import metadata

from gdutils.analysis.names import parse_cell
from gdutils.checking.models import CallResult
from gdutils.notebook.check_records import get_python_version

Version = tuple[int, int]

_STRING_START = re.compile(r"""(?<!\w)([A-Za-z]{0,2})('''|\"\"\"|'|")|()('''|\"\"\"|'|")""")
_COMMENT_OR_MAGIC = re.compile(r"#.*|(?m:^[ \t]*[%!][A-Za-z%].*)")
_TYPE_PARAMETERS = re.compile(r"(?m)^([ \t]*(?:async +)?(?:def|class) +\w+) *\[.*?\](?= *[(:])")
_TYPE_ALIAS = re.compile(r"(?m)^([ \t]*)type +(\w+) *(?:\[.*?\])? *=")
_EXCEPTION_LIST = re.compile(r"(?m)^([ \t]*except\*?) +([\w.]+(?: *, *[\w.]+)+) *:")
_MAX_SOURCE_LENGTH = 50_000
SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_ADDED_NAMES: dict[Version, str] = {
    (3, 12): "Fraction.is_integer int.is_integer itertools.batched math.sumprod "
    "random.binomialvariate typing.TypeAliasType typing.override",
    (3, 13): "copy.replace enum.EnumDict math.fma re.PatternError statistics.kde "
    "statistics.kde_random typing.NoDefault typing.ReadOnly typing.TypeIs warnings.deprecated",
    (3, 14): "Decimal.from_number Fraction.from_number complex.from_number float.from_number "
    "functools.Placeholder heapq.heapify_max heapq.heappop_max heapq.heappush_max "
    "heapq.heappushpop_max heapq.heapreplace_max operator.is_none operator.is_not_none",
}
# Each of these is in some releases of NumPy 2, and not in others.
_NUMPY_NAMES = {"trapz", "in1d", "row_stack", "unstack", "matvec", "vecmat"}
_NUMPY_NAMES |= {"cumulative_sum", "cumulative_prod"}
_MISSING_ATTRIBUTE = re.compile(r"'(?:\w+\.)*(\w+)'(?: object)? has no attribute '(\w+)'")
_MISSING_IMPORT = re.compile(r"cannot import name '(\w+)' from '(\w+)'")


def find_syntax_version(source: str) -> Version | None:
    """Return the first newer Python that accepts `source`, or None if this one or none does."""
    if len(source) > _MAX_SOURCE_LENGTH or parse_cell(source):
        return None
    rewrites: dict[Version, list[Callable[[str], str]]] = {
        (3, 12): [partial(_rewrite_strings, prefixes="f"), _rewrite_generics],
        (3, 14): [partial(_rewrite_strings, prefixes="ft"), _rewrite_generics, _rewrite_excepts],
    }
    for version, steps in rewrites.items():
        with suppress(SyntaxError, RecursionError):
            rewritten_source = source
            for rewrite in steps:
                rewritten_source = rewrite(rewritten_source)
            if parse_cell(rewritten_source):
                return version
    return None


def _rewrite_generics(source: str) -> str:
    return _TYPE_ALIAS.sub(r"\1\2 =", _TYPE_PARAMETERS.sub(r"\1", source))


def _rewrite_excepts(source: str) -> str:
    return _EXCEPTION_LIST.sub(r"\1 (\2):", source)


def _rewrite_strings(source: str, prefixes: str) -> str:
    return _StringRewriter(source, prefixes).read_code(in_field=False)


class _StringRewriter:
    """Replace each string with one of `prefixes` by a plain one, after validating its fields."""

    def __init__(self, source: str, prefixes: str) -> None:
        self.source, self.prefixes, self.index = source, set(prefixes), 0

    def read_code(self, in_field: bool) -> str:
        """Read to the end of the source or, if `in_field`, of a replacement field's expression."""
        parts, depth = [], 0
        while self.index < len(self.source):
            if comment := _COMMENT_OR_MAGIC.match(self.source, self.index):
                self.index = comment.end()
                parts.append(comment[0])
            elif start := _STRING_START.match(self.source, self.index):
                parts.append(self._read_string(start))
            else:
                character = self.source[self.index]
                is_conversion = character == "!" and not self.source.startswith("!=", self.index)
                if in_field and depth == 0 and (character in ":}" or is_conversion):
                    break
                depth += (character in "([{") - (character in ")]}")
                parts.append(character)
                self.index += 1
        return "".join(parts)

    def _read_string(self, start: re.Match[str]) -> str:
        prefix, quote = (start[1] or "").lower(), start[2] or start[4]
        has_fields = bool(self.prefixes & set(prefix)) and set(prefix) <= self.prefixes | {"r"}
        self.index = start.end()
        while not self._consume(quote):
            if self.index >= len(self.source) or (len(quote) == 1 and self._consume("\n")):
                raise SyntaxError("unterminated string")
            if self._consume("\\"):
                self.index += not self.source.startswith(("{", "}"), self.index)
            elif has_fields and (self._consume("{{") or self._consume("}}")):
                continue
            elif has_fields and self._consume("{"):
                self._read_field()
            elif has_fields and self._consume("}"):
                raise SyntaxError("single '}' in an f-string")
            else:
                self.index += 1
        return '""' if has_fields else self.source[start.start() : self.index]

    def _read_field(self) -> None:
        expression = self.read_code(in_field=True).strip().removesuffix("=")
        if not expression or not parse_cell(f"({expression}\n)"):
            raise SyntaxError("invalid expression in an f-string")
        while not self._consume("}"):  # The conversion and the format specification.
            if self.index >= len(self.source):
                raise SyntaxError("unterminated field in an f-string")
            if self._consume("{"):
                self._read_field()
            else:
                self.index += 1

    def _consume(self, text: str) -> bool:
        is_match = self.source.startswith(text, self.index)
        self.index += len(text) if is_match else 0
        return is_match


def is_version_error(error: CallResult, source: str, student_python: str) -> bool:
    """Return whether the cell `source` may run without `error` in the student's environment.

    `student_python` is the version that the notebook names, or "" if that is unknown.
    """
    if error.error in SYNTAX_ERRORS:
        required_version = find_syntax_version(source)
    else:
        owner, name = _parse_missing_name(error.message)
        if owner == "numpy":
            return name in _NUMPY_NAMES
        versions = [
            version for version, names in _ADDED_NAMES.items() if f"{owner}.{name}" in names.split()
        ]
        required_version = min(versions, default=None)
    if required_version is None or required_version <= sys.version_info[:2]:
        return False
    return required_version <= (parse_version(student_python) or required_version)


def _parse_missing_name(message: str) -> tuple[str, str]:
    if match := _MISSING_ATTRIBUTE.search(message):
        return match[1], match[2]
    if match := _MISSING_IMPORT.search(message):
        return match[2], match[1]
    return "", ""


def parse_version(text: str) -> Version | None:
    """Return the major and minor numbers of a version such as "3.13.0"."""
    match = re.match(r"(\d+)\.(\d+)", text)
    return (int(match[1]), int(match[2])) if match else None


def describe_versions(student_python: str, student_libraries: Mapping[str, str]) -> str:
    """Return a sentence that names the student's versions and the grader's."""
    python = f"Python {student_python}" if student_python else "an unknown version of Python"
    libraries = [f"{name} {version}" for name, version in student_libraries.items()]
    grader_libraries = map(_describe_library, student_libraries or ["numpy"])
    return (
        f"The notebook was run with {', '.join([python, *libraries])}; "
        f"the grader has Python {get_python_version()}, {', '.join(grader_libraries)}."
    )


def _describe_library(package: str) -> str:
    try:
        return f"{package} {metadata.version({'sklearn': 'scikit-learn'}.get(package, package))}"
    except metadata.PackageNotFoundError:
        return f"no known version of {package}"
