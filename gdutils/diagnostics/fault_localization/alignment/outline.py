"""Represent a definition as normalized lines, so that two answers can be compared line by line."""

import ast
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import sqrt

from gdutils.analysis.source import PARSE_ERRORS, try_parse

_INDENT = "    "
# An f-string is not one token, since it can contain variables. An attribute includes its dot, and
# a keyword argument its `=`, so that neither equals a variable's name.
_TOKEN_PATTERN = re.compile(
    r"""(?<![f\w])b?(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|\.?\w+=?|[-+*/%<>=!&|^]+|\S"""
)
_KEYWORD_PATTERN = re.compile(r"(def|class|if|elif|else|for|while|return|raise|break|continue)\b")
_MIN_VARIABLE_SIMILARITY = 0.1
_SAME_NAME_BONUS = 0.3
_MAX_NODES = 1500


@dataclass(frozen=True)
class Line:
    """One simple statement, or the header of a compound statement, as `ast.unparse` writes it."""

    depth: int
    text: str
    number: int = 0  # In the cell. It is 0 for a line that comes from another answer.

    @cached_property
    def tokens(self) -> list[str]:
        """The names, literals and operators in the line."""
        return _TOKEN_PATTERN.findall(self.text)

    @cached_property
    def keyword(self) -> str:
        """The control-flow keyword that starts the line, or ""."""
        match = _KEYWORD_PATTERN.match(self.text)
        return match[0] if match else ""

    @property
    def is_header(self) -> bool:
        """Whether the line opens a block."""
        return self.text.endswith(":")


@dataclass(frozen=True)
class Outline:
    """The lines of a definition, and the variables that it binds."""

    lines: tuple[Line, ...]
    variables: frozenset[str]

    @cached_property
    def features(self) -> Counter[tuple[str, ...]]:
        """The count of each token pair and control structure, whatever the variables' names."""
        features: Counter[tuple[str, ...]] = Counter()
        for line in self.lines:
            tokens = self._mask_variables(line)
            features.update(zip(tokens, tokens[1:], strict=False))
            features[line.keyword, str(line.depth)] += 3
        return features

    @cached_property
    def usage_by_variable(self) -> dict[str, Counter[tuple[str, ...]]]:
        """The count of each context in which each variable occurs."""
        usage: dict[str, Counter[tuple[str, ...]]] = {name: Counter() for name in self.variables}
        for line in self.lines:
            masked = ["", *self._mask_variables(line), ""]
            names = [(i, token) for i, token in enumerate(line.tokens) if token in self.variables]
            for position, (i, name) in enumerate(names):
                usage[name].update([("before", masked[i]), ("after", masked[i + 2])])
                usage[name]["between", masked[i], masked[i + 2], line.keyword] += 1
                if line.keyword == "def":  # Parameters correspond by position.
                    usage[name]["parameter", line.tokens[1], str(position)] += 20
        return usage

    def _mask_variables(self, line: Line) -> list[str]:
        return ["$" if token in self.variables else token for token in line.tokens]


class _DocstringRemover(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        is_constant = isinstance(node.value, ast.Constant)
        return ast.copy_location(ast.Pass(), node) if is_constant else node


def _find_definition(source: str, name: str) -> ast.FunctionDef | ast.ClassDef | None:
    """Return a new tree of the last top-level function or class `name` in `source`, or None."""
    module = try_parse(source) if name in source else None
    definitions = [
        node
        for node in (module.body if module else [])
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name
    ]
    return definitions[-1] if definitions else None


@lru_cache(maxsize=1000)
def build_outline(cell_source: str, name: str) -> Outline | None:
    """Return the outline of the definition `name`, without docstrings and `pass`, or None."""
    definition = _find_definition(cell_source, name)
    if definition is None or sum(1 for _ in ast.walk(definition)) > _MAX_NODES:
        return None
    with suppress(*PARSE_ERRORS):
        return _outline_tree(_DocstringRemover().visit(definition))
    return None


def _outline_tree(original: ast.stmt) -> Outline:
    source = ast.unparse(original)
    statement_pairs = zip(
        *map(_list_statements, (ast.parse(source).body[0], original)), strict=True
    )
    numbers = {normalized.lineno: statement.lineno for normalized, statement in statement_pairs}
    lines, number = [], 0
    # A clause such as `else:` is no statement, so it takes the number of the line below it.
    for normalized_number, text in reversed([*enumerate(source.split("\n"), 1)]):
        number = numbers.get(normalized_number, number)
        if text.strip() not in ("", "pass"):
            depth = (len(text) - len(text.lstrip())) // len(_INDENT)
            lines.append(Line(depth, text.strip(), number))
    variables = {
        node.arg if isinstance(node, ast.arg) else node.id
        for node in ast.walk(original)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    }
    return Outline(tuple(reversed(lines)), frozenset(variables))


def _list_statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def render_source(lines: Sequence[Line]) -> str:
    """Return `lines` as source code, with `pass` in each empty block."""
    rendered_lines = []
    for index, line in enumerate(lines):
        is_empty_block = line.is_header and find_block_end(lines, index) == index + 1
        rendered_lines.append(_INDENT * line.depth + line.text + " pass" * is_empty_block)
    return "\n".join(rendered_lines)


def find_block_end(lines: Sequence[Line], index: int) -> int:
    """Return the index after the line at `index` and the lines that are nested in it."""
    end_index = index + 1
    while end_index < len(lines) and lines[end_index].depth > lines[index].depth:
        end_index += 1
    return end_index


def compute_cosine(first: Mapping[tuple[str, ...], int], second: Counter[tuple[str, ...]]) -> float:
    """Return the cosine similarity of two sets of feature counts."""
    product = sum(count * second[feature] for feature, count in first.items())
    norms = [sum(count**2 for count in counts.values()) for counts in (first, second)]
    return product and product / sqrt(norms[0] * norms[1])


@lru_cache(maxsize=20_000)
def compute_text_similarity(first: str, second: str) -> float:
    """Return the Dice coefficient of the tokens in two lines."""
    first_counts, second_counts = (
        Counter(_TOKEN_PATTERN.findall(text)) for text in (first, second)
    )
    return 2 * (first_counts & second_counts).total() / (first_counts + second_counts).total()


def adapt_variables(peer: Outline, answer: Outline) -> list[Line]:
    """Return the lines of `peer`, each variable renamed to its counterpart in `answer`, if any."""
    scored_pairs = [
        (
            compute_cosine(usage, answer_usage) + _SAME_NAME_BONUS * (name == answer_name),
            name,
            answer_name,
        )
        for name, usage in peer.usage_by_variable.items()
        for answer_name, answer_usage in answer.usage_by_variable.items()
    ]
    new_names: dict[str, str] = {}
    for similarity, name, answer_name in sorted(scored_pairs, reverse=True):
        is_free = name not in new_names and answer_name not in new_names.values()
        if is_free and similarity >= _MIN_VARIABLE_SIMILARITY:
            new_names[name] = answer_name
    new_names = {name: f"{name}_" for name in peer.variables & answer.variables} | new_names

    def rename_token(match: re.Match[str]) -> str:
        return new_names.get(match[0], match[0])

    return [
        replace(line, text=_TOKEN_PATTERN.sub(rename_token, line.text), number=0)
        for line in peer.lines
    ]
