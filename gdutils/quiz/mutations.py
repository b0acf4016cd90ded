"""Generate small changes of a listing, each of which can be described in a few words.

A mutation edits the text, so the code that runs is exactly what its description yields. Every
statement keeps its line number.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gdutils.analysis.source import parse_cached, try_parse
from gdutils.diagnostics.fault_localization.syntax_trees import (
    NodeSite,
    get_callee_name,
    iter_sites,
)
from gdutils.quiz.execution import Location

_MAX_FRAGMENT_LENGTH = 44
_OPERATOR_REPLACEMENTS: dict[type, tuple[str, ...]] = {  # The operator's symbol comes first.
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "+"),
    ast.Div: ("/", "*", "//"),
    ast.FloorDiv: ("//", "%"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.MatMult: ("@", "*"),
    ast.Lt: ("<", "<=", ">"),
    ast.LtE: ("<=", "<", ">="),
    ast.Gt: (">", ">=", "<"),
    ast.GtE: (">=", ">", "<="),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
}
_CONFUSED_PAIRS = (
    *(("mean", "sum"), ("min", "max"), ("argmin", "argmax"), ("minimum", "maximum")),
    *(("any", "all"), ("upper", "lower"), ("zeros", "ones"), ("zeros_like", "ones_like")),
    *(("startswith", "endswith"), ("keys", "values"), ("floor", "ceil")),
)
_CALLEE_REPLACEMENTS = dict(_CONFUSED_PAIRS) | {second: first for first, second in _CONFUSED_PAIRS}
_REMOVABLE_CALLS = {
    *("abs", "sorted", "reversed", "sqrt", "square", "round", "sort", "unique", "cumsum"),
    *("lower", "upper", "strip", "copy", "title", "capitalize"),
}


@dataclass(frozen=True)
class Mutation:
    """The replacement of the bytes from `start` to `end` in one line."""

    line: int
    start: int
    end: int
    replacement: str
    description: str  # A clause, such as "line 4 is deleted".
    is_renaming: bool = False  # These are numerous, and less like real mistakes than the others.

    def apply(self, text: str) -> str:
        """Return `text` with this mutation."""
        lines = text.split("\n")
        line = lines[self.line - 1].encode()
        lines[self.line - 1] = (
            line[: self.start].decode() + self.replacement + line[self.end :].decode()
        )
        return "\n".join(lines)

    def map_location(self, location: Location) -> Location:
        """Return where the expression or variable at `location` is in the mutated text."""
        if location.line != self.line or location.variable or location.end <= self.start:
            return location
        shift = len(self.replacement.encode()) - (self.end - self.start)
        start = location.start + shift * (location.start >= self.end)
        return Location(location.line, start, location.end + shift)


def list_mutations(text: str) -> list[Mutation]:
    """Return the mutations of the functions in `text`. Some may raise or not compile."""
    lines = text.encode().split(b"\n")
    mutations: dict[str, Mutation] = {}
    for statement in parse_cached(text).body:
        names = _list_variable_names(statement)
        for site in iter_sites(NodeSite(statement)):
            node = site.node
            if getattr(node, "lineno", 0) != getattr(node, "end_lineno", None):
                continue
            line = lines[node.lineno - 1]
            candidates = list(_generate_statement_mutations(site, lines))
            for start, end, replacement in _generate_replacements(site, line, names):
                if description := _describe_replacement(site, line, start, end, replacement):
                    is_renaming = isinstance(node, ast.Name) and replacement.isidentifier()
                    candidates.append(
                        Mutation(node.lineno, start, end, replacement, description, is_renaming)
                    )
            for mutation in candidates:
                mutations.setdefault(mutation.apply(text), mutation)
    return list(mutations.values())


def _list_variable_names(function: ast.AST) -> list[str]:
    names = [
        node.arg if isinstance(node, ast.arg) else node.id
        for node in ast.walk(function)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    ]
    return [name for name in dict.fromkeys(names) if name != "_"]


def _generate_statement_mutations(site: NodeSite, lines: list[bytes]) -> Iterator[Mutation]:
    node, parent = site.node, site.parent_node
    if not isinstance(node, ast.stmt) or parent is None or site.index is None:
        return
    number, indent = node.lineno, node.col_offset
    line = lines[number - 1]
    if hasattr(node, "body") or len(line.strip()) != len(line[indent : node.end_col_offset]):
        return
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Break | ast.Continue):
        change = "is deleted" if len(site.block) > 1 else "becomes `pass`"
        yield Mutation(number, indent, len(line), "pass", f"line {number} {change}")
    is_last = 0 < site.index == len(site.block) - 1 and site.field == "body"
    if is_last and isinstance(parent, ast.For | ast.While) and not parent.orelse:
        description = f"line {number} is unindented, to run after the loop of line {parent.lineno}"
        yield Mutation(number, parent.col_offset, indent, "", description)
    loop = site.block[site.index - 1] if site.index else None
    if isinstance(loop, ast.For | ast.While) and not loop.orelse:
        body_indent = lines[loop.body[0].lineno - 1][: loop.body[0].col_offset]
        description = f"line {number} is indented, to run last in the loop of line {loop.lineno}"
        if not body_indent.strip():
            yield Mutation(number, 0, indent, body_indent.decode(), description)


def _generate_replacements(
    site: NodeSite, line: bytes, names: list[str]
) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and new text of each replacement in the node at `site`."""
    node = site.node
    start, end = node.col_offset, node.end_col_offset

    def read_text(child: Any) -> str:
        return line[child.col_offset : child.end_col_offset].decode()

    match node:
        case (
            ast.BinOp(left, operator, right)
            | ast.Compare(left, [operator], [right])
            | ast.BoolOp(operator, [left, right])
            | ast.AugAssign(left, operator, right)
        ):
            yield from _generate_operator_replacements(node, left, operator, right, line)
        case ast.UnaryOp(ast.USub() | ast.Invert()):
            yield start, start + 1, ""
        case ast.UnaryOp(ast.Not()):
            yield start, end, read_text(node).removeprefix("not").lstrip()
        case ast.Constant(bool() as value):
            yield start, end, str(not value)
        case ast.Constant(int() | float() as value) if value % 1 == 0 and value < 100:
            yield start, end, repr(value + 1)
            if value == 0 and site.field == "slice":
                yield start, end, "-1"
            if value == 1:
                yield start, end, repr(value - 1)
        case ast.Attribute(value, "T"):
            yield end - len(".T"), end, ""
        case ast.Slice(lower, upper, None) if (lower is None) != (upper is None):
            yield start, end, f"{read_text(upper)}:" if upper else f":{read_text(lower)}"
        case ast.Call():
            yield from _generate_call_replacements(node, line)
            if site.field == "iter" and get_callee_name(node) in ("split", "sorted", "list"):
                yield end, end, "[1:]"
        case ast.Name(name, ast.Load()) if name in names and site.field != "func":
            if site.field == "slice":
                yield from ((start, end, index) for index in ("0", f"{name} - 1"))
            if site.field == "iter":
                yield from ((start, end, name + part) for part in ("[1:]", "[:-1]", "[::-1]"))
            yield from ((start, end, other) for other in names if other != name)


def _generate_operator_replacements(
    node: Any, left: Any, operator: ast.AST, right: Any, line: bytes
) -> Iterator[tuple[int, int, str]]:
    if type(operator) not in _OPERATOR_REPLACEMENTS:
        return
    symbol, *replacements = _OPERATOR_REPLACEMENTS[type(operator)]
    start = line.find(symbol.encode(), left.end_col_offset, right.col_offset)
    if start < 0:
        return
    end = start + len(symbol)
    yield from ((start, end, replacement) for replacement in replacements)
    if isinstance(node, ast.AugAssign):
        yield start, end, ""
    elif isinstance(node, ast.BinOp | ast.BoolOp):
        # These include any parentheses around the operands.
        node_start, node_end = node.col_offset, node.end_col_offset or len(line)
        left_text = line[node_start:start].decode().strip()
        right_text = line[end:node_end].decode().strip()
        yield node_start, node_end, left_text
        if isinstance(operator, ast.Mult | ast.Add | ast.boolop):
            yield node_start, node_end, right_text
        if isinstance(operator, ast.Sub | ast.Div) and not isinstance(left, ast.BinOp):
            yield node_start, node_end, f"{right_text} {symbol} {left_text}"


def _generate_call_replacements(call: Any, line: bytes) -> Iterator[tuple[int, int, str]]:
    name, name_end = get_callee_name(call), call.func.end_col_offset
    if name in _CALLEE_REPLACEMENTS:
        yield name_end - len(name), name_end, _CALLEE_REPLACEMENTS[name]
    arguments = [line[item.col_offset : item.end_col_offset].decode() for item in call.args]
    if name in _REMOVABLE_CALLS and not arguments and isinstance(call.func, ast.Attribute):
        yield name_end - len(name) - 1, call.end_col_offset, ""
    elif name in _REMOVABLE_CALLS and len(arguments) == 1:
        is_atom = isinstance(call.args[0], ast.Name | ast.Call | ast.Subscript)
        yield call.col_offset, call.end_col_offset, arguments[0] if is_atom else f"({arguments[0]})"
    if name == "append" and len(arguments) == 1:
        yield name_end - len(name), call.end_col_offset, f"insert(0, {arguments[0]})"
    if name == "range" and len(arguments) == 1:
        yield name_end, call.end_col_offset, f"(1, {arguments[0]})"
        yield name_end, call.end_col_offset, f"({arguments[0]} - 1)"


def _describe_replacement(site: NodeSite, line: bytes, start: int, end: int, text: str) -> str:
    """Quote the smallest enclosing code that is unambiguous in `line`, or return "" if it is long.

    It occurs once, and its replacement means the same with and without parentheses.
    """
    number = site.node.lineno
    nodes = [ancestor.node for ancestor in (site, *site.iter_ancestors())]
    spans = [
        (node.col_offset, node.end_col_offset)
        for node in nodes
        if getattr(node, "lineno", 0) == number == node.end_lineno
        and not isinstance(node, ast.Name | ast.Constant | ast.Slice)
    ]
    for span_start, span_end in [*spans, (len(line) - len(line.lstrip()), len(line))]:
        old = line[span_start:span_end].decode()
        new = line[span_start:start].decode() + text + line[end:span_end].decode()
        before, after = line[:span_start].decode(), line[span_end:].decode()
        if line.count(old.encode()) == 1 and not _changes_grouping(before, new, after):
            is_printable = len(old) <= _MAX_FRAGMENT_LENGTH and "`" not in old and old != new
            return f"in line {number}, `{old}` becomes `{new}`" if is_printable else ""
    return ""


def _changes_grouping(before: str, fragment: str, after: str) -> bool:
    """Return whether parentheses around `fragment` would change the meaning of its line."""
    lines = [f"{before}{text}{after}".strip() for text in (fragment, f"({fragment})")]
    trees = [try_parse(line) or try_parse(f"{line.removeprefix('el')}\n pass") for line in lines]
    return len({ast.dump(tree) for tree in trees if tree}) > 1
