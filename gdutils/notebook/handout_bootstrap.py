"""Strip the bootstrap code with which a handout installs its bundled copy of `gdutils`.

The checker has its own copy, so it keeps only the code that the student added to that cell. Each
top-level bootstrap statement contains the payload or a name that starts with `_gdlabs`, so it is
detected even if the cell was split, merged, retyped or untagged.
"""

import ast
import re

from gdutils.analysis.names import analyse_names, parse_cell

BOOTSTRAP_TAG = "gdlabs-handout"
BOOTSTRAP_HEADER = "# gdlabs handout"
_NAME_PREFIX = "_gdlabs"
_MIN_PAYLOAD_LENGTH = 2000
_MIN_PAYLOAD_LINE_LENGTH = 60
_BOOTSTRAP_NAME_PATTERN = re.compile(rf"(?<![\w/.-]){_NAME_PREFIX}")
_MODULE_MAGIC_PATTERN = re.compile(
    r"\s*%%(?:module|writefile|file)[ \t]+(?:\./)?(?P<name>\S+\.py)[ \t]*(?:\n|$)"
)
_STATEMENT_START_PATTERN = re.compile(r"[A-Za-z_@%!#]")


def is_bootstrap_cell(source: str, tags: list[object]) -> bool:
    """Return whether a cell with `source` and `tags` contains bootstrap code."""
    return (
        BOOTSTRAP_TAG in tags
        or BOOTSTRAP_HEADER in source
        or (_NAME_PREFIX in source and bool(_BOOTSTRAP_NAME_PATTERN.search(source)))
    )


def parse_module_cell(source: str) -> tuple[str, str]:
    """Return the path and content of the Python file that the cell `source` writes, or "", "".

    A handout has a `%%module` cell for each answer module. Students may use `%%writefile` too.
    """
    match = _MODULE_MAGIC_PATTERN.match(source)
    return (match["name"], source[match.end() :]) if match else ("", "")


def strip_bootstrap(source: str) -> str:
    """Return `source` without the bootstrap statements and those that depend on them."""
    kept_statements: list[str] = []
    dropped_names: set[str] = set()
    for statement in _split_statements(source):
        # The encoded payload has much longer tokens than code has.
        is_payload = len(statement) > max(_MIN_PAYLOAD_LENGTH, 30 * len(statement.split()))
        is_bootstrap = is_payload or _BOOTSTRAP_NAME_PATTERN.search(statement)
        if (
            is_bootstrap
            or not parse_cell(statement)
            or analyse_names(statement).reads & dropped_names
        ):
            dropped_names |= analyse_names(statement).binds
            # Preceding comments belong to the bootstrap too.
            kept_statements = [text for text in kept_statements if not text.startswith("#")]
        elif BOOTSTRAP_HEADER not in statement:
            kept_statements.append(statement)
    return "\n".join(kept_statements).strip()


def _split_statements(source: str) -> list[str]:
    """Split `source` into top-level statements and comments, by indentation if it is invalid."""
    lines = source.split("\n")
    if tree := parse_cell(source):
        continuation_indices = {
            i
            for node in tree.body
            for i in range(_get_first_line_number(node), node.end_lineno or 0)
        }
        start_indices = [i for i in range(len(lines)) if i not in continuation_indices]
    else:
        start_indices = [
            i for i in range(len(lines)) if not i or _is_statement_start(lines[i], lines[i - 1])
        ]
    return [
        "\n".join(lines[start:end])
        for start, end in zip(start_indices, [*start_indices[1:], None], strict=True)
    ]


def _is_statement_start(line: str, previous_line: str) -> bool:
    is_payload = " " not in line and max(len(line), len(previous_line)) >= _MIN_PAYLOAD_LINE_LENGTH
    return bool(_STATEMENT_START_PATTERN.match(line)) and not is_payload


def _get_first_line_number(node: ast.stmt) -> int:
    return min(child.lineno for child in [node, *getattr(node, "decorator_list", [])])
