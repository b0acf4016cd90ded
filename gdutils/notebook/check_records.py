"""The record that `check` saves in its output: the result, code digests and library versions.

The record is an attribute of a hidden HTML element, since every editor saves `text/html` output
unchanged. A student can forge a record, so one may trigger manual review but never earns points.
"""

import json
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from html import escape, unescape
from typing import Any

from gdutils.analysis.names import hash_source
from gdutils.notebook.cells import Cell, normalize_text

_ATTRIBUTE_PATTERN = re.compile(r'data-gdlabs-check="([^"]*)"')
_VERSION_PATTERN = re.compile(r"[\w.+-]{1,40}", re.ASCII)
_MAX_LIBRARIES = 10


@dataclass(frozen=True)
class CheckRecord:
    """Hold the result of one `check` call and its dependencies. Digests are of whole cells."""

    exercise: str
    passed: bool
    definitions: dict[str, str]  # By global that the answer uses: the cell that last bound it.
    replaced_digests: list[str]  # The cells that bound one of those globals earlier.
    imported_names: list[str]  # The imported names that the answer uses, from any cell.
    modules: dict[str, str]  # By module in the notebook's directory: the digest of its file.
    python_version: str
    library_versions: dict[str, str]

    def to_html(self) -> str:
        """Return a hidden element from which `read_records` reads this record."""
        data = {
            "format": 1,
            "exercise": self.exercise,
            "passed": self.passed,
            "definitions": self.definitions,
            "replaced": self.replaced_digests,
            "imported": self.imported_names,
            "modules": self.modules,
            "python": self.python_version,
            "libraries": self.library_versions,
        }
        return f'<div hidden data-gdlabs-check="{escape(json.dumps(data))}"></div>'


def compute_code_digest(source: str) -> str:
    """Return a digest that ignores blank lines, comment lines and trailing spaces.

    It uses no syntax tree, so every Python gives the same one, even for code that it cannot parse.
    """
    lines = (line.rstrip() for line in source.splitlines())
    return hash_source(
        "\n".join(line for line in lines if line and not line.lstrip().startswith("#"))
    )


def compute_cell_digests(cells: Iterable[Cell]) -> set[str]:
    """Return the digest of each code cell in `cells`."""
    return {compute_code_digest(cell.source) for cell in cells if cell.cell_type == "code"}


def get_python_version() -> str:
    """Return the version of the running interpreter, such as "3.13.0"."""
    return platform.python_version()


def read_output_texts(cell: Cell, mime_type: str) -> list[str]:
    """Return the text of each saved output of `cell` in `mime_type`. Streams are `text/plain`."""
    texts = []
    for output in cell.outputs:
        match output:
            case {"data": dict(bundle)}:
                texts.append(normalize_text(bundle.get(mime_type)))
            case {"text": text} if mime_type == "text/plain":
                texts.append(normalize_text(text))
    return texts


def read_records(cells: Iterable[Cell]) -> list[CheckRecord]:
    """Return the records in the saved outputs of `cells`, without those that are malformed."""
    records = []
    for html in (text for cell in cells for text in read_output_texts(cell, "text/html")):
        for attribute in _ATTRIBUTE_PATTERN.findall(html):
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                records.append(_parse_record(json.loads(unescape(attribute))))
    return records


def _parse_record(data: dict[str, Any]) -> CheckRecord:
    libraries = list(data["libraries"].items())[:_MAX_LIBRARIES]
    return CheckRecord(
        exercise=str(data["exercise"]),
        passed=data["passed"] is True,
        definitions={name: str(value) for name, value in data["definitions"].items()},
        replaced_digests=list(map(str, data["replaced"])),
        imported_names=list(map(str, data["imported"])),
        modules={name: str(value) for name, value in data["modules"].items()},
        python_version=sanitize_version(data["python"]),
        library_versions={
            name: version
            for name, version in libraries
            if sanitize_version(name) and sanitize_version(version)
        },
    )


def sanitize_version(value: Any) -> str:
    """Return `value` if it is safe to quote in a message as a version, and otherwise ""."""
    return value if isinstance(value, str) and _VERSION_PATTERN.fullmatch(value) else ""
