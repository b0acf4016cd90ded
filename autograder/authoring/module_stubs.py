"""Generate the stub of an answer module, which is its source without the solution regions.

Inside a function, a region becomes nbgrader's code stub. At module or class level that stub would
raise on import, and one blank answer would fail all the others. There, a region becomes a
placeholder for each of its names that other code uses.
"""

import ast
import re
import textwrap
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass

from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names

# In a solution region: a line of the code that replaces the region.
STUB_LINE_PATTERN = re.compile(r"(?m)^([ \t]*)# STUB: ?(.*)$")
_DEFINITION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class SolutionSyntax:
    """Hold nbgrader's solution delimiters, and the code that replaces a solution."""

    begin_delimiter: str
    end_delimiter: str
    code_stub: str


def generate_stub(
    filename: str, source: str, syntax: SolutionSyntax, external_names: Collection[str]
) -> str:
    """Return `source` without its solutions. Raise UserError if it or its markers are invalid.

    `external_names` are the identifiers in the lab's other code.
    """
    tree, lines = _parse_module(filename, source, ""), source.split("\n")
    regions = _find_regions(filename, lines, syntax)
    hidden_numbers = {number for region in regions for number in region}
    visible_lines = [line for number, line in enumerate(lines, 1) if number not in hidden_numbers]
    used_names = {*external_names, *re.findall(r"\w+", "\n".join(visible_lines))}
    used_names |= _list_header_names(tree, used_names)
    for region in reversed(regions):
        span = slice(region.start - 1, region.stop - 1)
        if custom_lines := STUB_LINE_PATTERN.findall("\n".join(lines[span])):
            lines[span] = [indent + code for indent, code in custom_lines if code]
            continue
        statements = _find_declarations(tree.body, region)
        if statements:
            is_in_class = statements[0] not in tree.body
            text = _generate_placeholders(statements, used_names, syntax.code_stub, is_in_class)
        else:
            text = syntax.code_stub
        first_line = _find_indent_line(lines, region)
        indent = first_line.removesuffix(first_line.lstrip())
        if "\t" in indent:
            text = re.sub(r"(?m)^(?:    )+", lambda match: "\t" * (len(match[0]) // 4), text)
        lines[span] = textwrap.indent(text, indent).split("\n")
    stub = "\n".join(lines)
    _parse_module(filename, stub, " without its solutions")
    return stub


def _parse_module(filename: str, source: str, qualifier: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        advice = "Put whole statements between the markers." if qualifier else "Fix it."
        raise UserError(
            f"{filename}{qualifier} is not valid Python: {error.msg}, at "
            f"`{(error.text or '').strip()}`. {advice}"
        ) from None


def _find_regions(filename: str, lines: list[str], syntax: SolutionSyntax) -> list[range]:
    """Return the line numbers of each solution region, including its two marker lines."""
    regions, begin_number = [], 0
    for number, line in enumerate(lines, 1):
        if syntax.begin_delimiter in line:
            if begin_number:
                break
            begin_number = number
        elif syntax.end_delimiter in line:
            if not begin_number:
                raise UserError(
                    f"Line {number} of {filename} has `{syntax.end_delimiter}` with no "
                    f"`{syntax.begin_delimiter}` above it, so students would get that solution."
                )
            regions.append(range(begin_number, number + 1))
            begin_number = 0
    if begin_number:
        raise UserError(
            f"Line {begin_number} of {filename} has `{syntax.begin_delimiter}` with no matching "
            f"`{syntax.end_delimiter}`. Add it."
        )
    return regions


def _find_indent_line(lines: list[str], region: range) -> str:
    """Return the first code line of `region`, since a comment may have any indentation."""
    region_lines = [lines[number - 1] for number in region]
    code_lines = (line for line in region_lines if line.strip()[:1] not in ("", "#"))
    return next(code_lines, region_lines[0])


def _find_declarations(body: list[ast.stmt], region: range) -> list[ast.stmt]:
    """Return the statements in `region`, if it is at module or class level."""
    for node in (node for node in body if isinstance(node, ast.ClassDef)):
        if node.lineno < region.start and (statements := _find_declarations(node.body, region)):
            return statements
    return [node for node in body if node.lineno in region]


def _list_header_names(tree: ast.Module, used_names: Collection[str]) -> set[str]:
    """Return the names in the parameters and base classes that placeholders will repeat."""
    definitions = [
        child
        for node in tree.body
        if isinstance(node, _DEFINITION_NODES) and node.name in used_names
        for child in (node, *node.body)
        if isinstance(child, _DEFINITION_NODES)
    ]
    headers = (_format_header(node).partition("(")[2] for node in definitions)
    return {name for header in headers for name in re.findall(r"\w+", header)}


def _generate_placeholders(
    statements: list[ast.stmt], used_names: Collection[str], code_stub: str, is_in_class: bool
) -> str:
    """Return code that binds the public methods among `statements`, and their `used_names`."""
    blocks, has_definition = list[str](), False
    for node in statements:
        if isinstance(node, _DEFINITION_NODES):
            is_public_method = is_in_class and not re.fullmatch(r"_\w*(?<!__)", node.name)
            if not (is_public_method or node.name in used_names):
                continue
            body = code_stub
            if isinstance(node, ast.ClassDef):
                body = _generate_placeholders(node.body, used_names, code_stub, is_in_class=True)
            blocks.append(f"{_format_header(node)}\n{textwrap.indent(body, '    ')}")
            has_definition = True
            continue
        source = ast.unparse(node)
        names = sorted(name for name in analyse_names(source).binds if name in used_names)
        if isinstance(node, ast.Import | ast.ImportFrom):
            blocks += [source] if names else []
        else:
            blocks += [f"{name} = None" for name in names]
    if has_definition:
        return ("\n\n" if is_in_class else "\n\n\n").join(blocks)
    comments = [line for line in code_stub.split("\n") if line.startswith("#")]
    return "\n".join([*comments, *(dict.fromkeys(blocks) or ["pass"])])


def _format_header(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> str:
    """Return the `def` or `class` line of `node`, with those decorators that are built in."""
    header = copy(node)
    header.body = [ast.Pass()]
    header.decorator_list = [
        decorator
        for decorator in node.decorator_list
        if ast.unparse(decorator) in ("staticmethod", "classmethod", "property")
    ]
    return ast.unparse(header).rpartition("\n")[0]
